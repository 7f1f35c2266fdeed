"""The fields that the node and the adapters use of types that have no wheel. Usage: interfaces.py FOLDER

Those of px4_msgs are as in its release 1.17, where two topics have a version.
"""

import sys
from pathlib import Path

HEADER, STAMP = "std_msgs/Header header", "uint64 timestamp"


def each(kind, names):
    return [f"{kind} {name}" for name in names.split()]


MAVROS = {
    "msg/State.msg": ([HEADER, *each("bool", "connected armed"), "string mode", "uint8 system_status"],),
    "msg/ExtendedState.msg": (
        [*each("uint8", "LANDED_STATE_UNDEFINED=0 LANDED_STATE_ON_GROUND=1"), HEADER, "uint8 landed_state"],
    ),
    "msg/EstimatorStatus.msg": (
        [HEADER, *each("bool", "pos_horiz_rel_status_flag pos_horiz_abs_status_flag")],
    ),
    "msg/PositionTarget.msg": (
        [
            *(HEADER, *each("uint8", "FRAME_LOCAL_NED=1 coordinate_frame"), "uint16 type_mask"),
            *(
                "geometry_msgs/Point position",
                *each("geometry_msgs/Vector3", "velocity acceleration_or_force"),
            ),
            *each("float32", "yaw yaw_rate"),
        ],
    ),
    "msg/VehicleInfo.msg": (
        [
            *each(
                "uint8", "HAVE_INFO_HEARTBEAT=1 HAVE_INFO_AUTOPILOT_VERSION=2 available_info autopilot type"
            ),
            "uint32 flight_sw_version",
        ],
    ),
    "srv/VehicleInfoGet.srv": (each("uint8", "sysid compid"), ["bool success", "VehicleInfo[] vehicles"]),
    "srv/CommandTOL.srv": (["float32 altitude"], ["bool success"]),
    "srv/MessageInterval.srv": (["uint32 message_id", "float32 message_rate"], ["bool success"]),
    "srv/SetMode.srv": (["uint8 base_mode", "string custom_mode"], ["bool mode_sent"]),
}
PX4 = {
    "msg/OffboardControlMode.msg": ([STAMP, "bool position"],),
    "msg/TrajectorySetpoint.msg": (
        [STAMP, *each("float32[3]", "position velocity acceleration"), *each("float32", "yaw yawspeed")],
    ),
    "msg/VehicleCommand.msg": (
        [
            *(STAMP, "uint16 VEHICLE_CMD_DO_SET_MODE=176", *each("float32", "param1 param2 param3")),
            *("uint32 command", *each("uint8", "target_system target_component source_system")),
            *("uint16 source_component", "bool from_external"),
        ],
    ),
    "msg/VehicleGlobalPosition.msg": ([STAMP, *each("float64", "lat lon"), "float32 eph"],),
    "msg/VehicleLandDetected.msg": ([STAMP, "bool landed"],),
    "msg/VehicleLocalPosition.msg": (
        ["uint32 MESSAGE_VERSION=1", STAMP, *each("bool", "xy_valid z_valid v_xy_valid")],
    ),
    "msg/VehicleOdometry.msg": (
        [
            *("uint32 MESSAGE_VERSION=0", STAMP, "uint64 timestamp_sample", "float32[4] q"),
            *each("uint8", "VELOCITY_FRAME_BODY_FRD=3 pose_frame velocity_frame reset_counter"),
            *each("float32[3]", "position velocity angular_velocity"),
        ],
    ),
    "msg/VehicleStatus.msg": (
        [
            *("uint32 MESSAGE_VERSION=1", STAMP, "bool failsafe"),
            *each("uint8", "ARMING_STATE_ARMED=2 NAVIGATION_STATE_OFFBOARD=14 VEHICLE_TYPE_ROTARY_WING=1"),
            *each("uint8", "arming_state nav_state vehicle_type system_id"),
        ],
    ),
}
VISION = {
    "msg/ObjectHypothesis.msg": (["string class_id", "float64 score"],),
    "msg/ObjectHypothesisWithPose.msg": (
        ["ObjectHypothesis hypothesis", "geometry_msgs/PoseWithCovariance pose"],
    ),
    "msg/BoundingBox3D.msg": (["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],),
    "msg/Detection3D.msg": (
        [HEADER, "ObjectHypothesisWithPose[] results", "BoundingBox3D bbox", "string id"],
    ),
    "msg/Detection3DArray.msg": ([HEADER, "Detection3D[] detections"],),
}


def write(folder, **packages):
    """Each file of a package is given as its parts, and each part as its lines."""
    for package, files in packages.items():
        for name, parts in files.items():
            path = Path(folder, package, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n---\n".join("\n".join(part) for part in parts) + "\n")


if __name__ == "__main__":
    write(sys.argv[1], mavros_msgs=MAVROS, px4_msgs=PX4, vision_msgs=VISION)
