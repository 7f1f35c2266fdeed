"""The fields of the Nav2 interfaces that the node uses, as in Kilted. Usage: nav2_interfaces.py FOLDER

`make test-nav2` compares them with the originals.
"""

import sys

from interfaces import write

POSE, TIME, EMPTY = "geometry_msgs/PoseStamped", "builtin_interfaces/Duration", "std_msgs/Empty"
ERROR = ["uint16 error_code", "string error_msg"]
TRAVEL = [
    f"{POSE} current_pose",
    f"{TIME} navigation_time",
    f"{TIME} estimated_time_remaining",
    "int16 number_of_recoveries",
    "float32 distance_remaining",
]
STATUSES = "WaypointStatus[] waypoint_statuses"
ALLOWANCE, UNCHECKED = f"{TIME} time_allowance", "bool disable_collision_checks"


def codes(first, names):
    return ["uint16 NONE=0", *(f"uint16 {name}={first + n}" for n, name in enumerate(names.split()))]


def navigation(first):
    return [*codes(first, "UNKNOWN FAILED_TO_LOAD_BEHAVIOR_TREE TF_ERROR TIMEOUT"), *ERROR]


def waypoints(poses, empty, error):
    names = f"UNKNOWN TASK_EXECUTOR_FAILED {empty} STOP_ON_MISSED_WAYPOINT"
    result = [*codes(600, names), "WaypointStatus[] missed_waypoints", *error]
    return ["uint32 number_of_loops", "uint32 goal_index", poses], result, ["uint32 current_waypoint"]


def behavior(goal, first, more, feedback):
    return (
        goal,
        [*codes(first, f"UNKNOWN TIMEOUT TF_ERROR {more}"), f"{TIME} total_elapsed_time", *ERROR],
        [feedback],
    )


def straight(first, more):
    goal = ["geometry_msgs/Point target", "float32 speed", ALLOWANCE, UNCHECKED]
    return behavior(goal, first, more, "float32 distance_traveled")


CONTROLLER = "INVALID_PATH PATIENCE_EXCEEDED FAILED_TO_MAKE_PROGRESS NO_VALID_CONTROL CONTROLLER_TIMED_OUT"
PLANNER = "START_OUTSIDE_MAP GOAL_OUTSIDE_MAP START_OCCUPIED GOAL_OCCUPIED TIMEOUT NO_VALID_PATH"
COMMANDS = "STARTUP PAUSE RESUME RESET SHUTDOWN CONFIGURE CLEANUP"
GEOGRAPHIC = {
    "msg/GeoPoint.msg": (["float64 latitude", "float64 longitude", "float64 altitude"],),
    "msg/GeoPose.msg": (["GeoPoint position", "geometry_msgs/Quaternion orientation"],),
}
NAV2 = {
    "msg/WaypointStatus.msg": (
        [
            *(f"uint8 {name}={n}" for n, name in enumerate(("PENDING", "COMPLETED", "SKIPPED", "FAILED"))),
            *("uint8 waypoint_status", "uint32 waypoint_index", f"{POSE} waypoint_pose", *ERROR),
        ],
    ),
    "msg/SpeedLimit.msg": (["std_msgs/Header header", "bool percentage", "float64 speed_limit"],),
    "msg/CostmapFilterInfo.msg": (
        [
            "std_msgs/Header header",
            "uint8 type",
            "string filter_mask_topic",
            "float32 base",
            "float32 multiplier",
        ],
    ),
    "srv/ClearEntireCostmap.srv": ([f"{EMPTY} request"], [f"{EMPTY} response"]),
    "srv/ManageLifecycleNodes.srv": (
        [*(f"uint8 {name}={n}" for n, name in enumerate(COMMANDS.split())), "uint8 command"],
        ["bool success"],
    ),
    "action/NavigateToPose.action": ([f"{POSE} pose", "string behavior_tree"], navigation(9000), TRAVEL),
    "action/NavigateThroughPoses.action": (
        ["nav_msgs/Goals poses", "string behavior_tree"],
        [*navigation(9100), STATUSES],
        [*TRAVEL, "int16 number_of_poses_remaining", STATUSES],
    ),
    "action/FollowWaypoints.action": waypoints(f"{POSE}[] poses", "NO_VALID_WAYPOINTS", ERROR),
    "action/FollowGPSWaypoints.action": waypoints(
        "geographic_msgs/GeoPose[] gps_poses", "NO_WAYPOINTS_GIVEN", ["int16 error_code", "string error_msg"]
    ),
    "action/FollowPath.action": (
        [
            "nav_msgs/Path path",
            *(f"string {each}_id" for each in ("controller", "goal_checker", "progress_checker")),
        ],
        [*codes(100, f"UNKNOWN INVALID_CONTROLLER TF_ERROR {CONTROLLER}"), f"{EMPTY} result", *ERROR],
        ["float32 distance_to_goal", "float32 speed"],
    ),
    "action/ComputePathToPose.action": (
        [f"{POSE} goal", f"{POSE} start", "string planner_id", "bool use_start"],
        [
            *codes(200, f"UNKNOWN INVALID_PLANNER TF_ERROR {PLANNER}"),
            *("nav_msgs/Path path", f"{TIME} planning_time", *ERROR),
        ],
        [],
    ),
    "action/Spin.action": behavior(
        ["float32 target_yaw", ALLOWANCE, UNCHECKED],
        700,
        "COLLISION_AHEAD",
        "float32 angular_distance_traveled",
    ),
    "action/BackUp.action": straight(710, "INVALID_INPUT COLLISION_AHEAD"),
    "action/DriveOnHeading.action": straight(720, "COLLISION_AHEAD INVALID_INPUT"),
    "action/AssistedTeleop.action": behavior([ALLOWANCE], 730, "", f"{TIME} current_teleop_duration"),
}


if __name__ == "__main__":
    write(sys.argv[1], geographic_msgs=GEOGRAPHIC, nav2_msgs=NAV2)
