"""Starts the node alone, beside your own robot or simulation.

This file may run in a Python that lacks numba, so it repeats the rules of camplan_ros/files/parameters.py.
"""

import json
from pathlib import Path

import yaml
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node, SetParameter
from launch_ros.substitutions import FindPackageShare

from launch import LaunchContext, LaunchDescription

TOPICS = {
    "points": "The sensor_msgs/PointCloud2 topic.",
    "scan": "The sensor_msgs/LaserScan topic, on wheels.",
    "depth": "The sensor_msgs/Image topic of a depth camera.",
    "camera_info": "The sensor_msgs/CameraInfo topic of those images.",
    "spheres": "The sensor_msgs/PointCloud2 topic of your own detector's spheres, if you have one.",
    "odom": "The nav_msgs/Odometry topic.",
    "target": "The geometry_msgs/PoseStamped topic of goals, or of a subject's updates.",
    "subjects": "The sensor_msgs/PointCloud2 topic of several subjects, if you follow more than one.",
    "detections": "The vision_msgs/Detection3DArray topic of subjects, if a detector finds them.",
    "goal_pose": "The geometry_msgs/PoseStamped topic of goals whose height is ignored, as from RViz.",
    "route": "The nav_msgs/Path topic; route:=plan follows Nav2's planner.",
    "fix": "The sensor_msgs/NavSatFix topic, for missions with GPS steps.",
    "cmd_vel_teleop": "A joystick's Twist or TwistStamped topic, which is obeyed as far as is safe.",
    "path": "Where the path goes.",
    "cmd_vel": "Where the velocity command goes.",
    "setpoint": "Where the trajectory goes.",
    "/fleet": "Where vehicles share their trajectories, if fleet.frame is set.",
    "/tf": "Give tf:=tf for a robot that keeps its transforms in its namespace.",
    "/tf_static": "Likewise, tf_static:=tf_static.",
}
MAP_PARAMETERS = {"map": "map.file", "router": "map.router", "map_topic": "map.topic"}
PRESETS = "Names in config/sensors, or files, with commas between. They override params_file."


def generate_launch_description() -> LaunchDescription:
    multirotor = PathJoinSubstitution([FindPackageShare("camplan_ros"), "config", "multirotor.yaml"])
    arguments = [
        DeclareLaunchArgument("params_file", default_value=multirotor, description="The parameter file."),
        DeclareLaunchArgument("presets", default_value="", description=PRESETS),
        DeclareLaunchArgument("map", default_value="", description="A prior map, in place of map.file."),
        DeclareLaunchArgument("router", default_value="", description="Its router, in place of map.router."),
        DeclareLaunchArgument(
            "map_topic", default_value="", description="A map's topic, in place of map.topic."
        ),
        DeclareLaunchArgument(
            "stamped", default_value="", description="In place of control.stamped_cmd_vel."
        ),
        DeclareLaunchArgument("namespace", default_value="", description="The namespace of node and topics."),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="True runs on /clock."),
        *(
            DeclareLaunchArgument(topic.lstrip("/"), default_value=topic, description=text)
            for topic, text in TOPICS.items()
        ),
    ]
    # Only when asked for, so that the default leaves the parameter file's own choice standing.
    clock = SetParameter("use_sim_time", True, condition=IfCondition(LaunchConfiguration("use_sim_time")))
    return LaunchDescription([*arguments, GroupAction([clock, OpaqueFunction(function=_node)])])


def _node(context: LaunchContext) -> list[Node]:
    files = [LaunchConfiguration("params_file"), *_presets(context)]
    node = Node(
        package="camplan_ros",
        executable="camplan_node",
        namespace=LaunchConfiguration("namespace"),
        # Given as `parameters`, a missing file would only be warned of, and the vehicle fly on defaults.
        ros_arguments=[word for file in files for word in ("--params-file", file)] + _overrides(context),
        remappings=[(topic, LaunchConfiguration(topic.lstrip("/"))) for topic in TOPICS],
        output="screen",
        sigterm_timeout="60",  # seconds; launch would kill it after 10, but a stop may take 20
    )
    return [node]


def _overrides(context: LaunchContext) -> list[str]:
    """Each text is quoted, since ROS reads it as YAML."""
    given = {name: LaunchConfiguration(word).perform(context) for word, name in MAP_PARAMETERS.items()}
    settings = [f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in given.items() if value]
    if stamped := LaunchConfiguration("stamped").perform(context):
        settings.append(f"control.stamped_cmd_vel:={stamped}")
    return [word for setting in settings for word in ("-p", setting)]


def _presets(context: LaunchContext) -> list[str]:
    folder = Path(FindPackageShare("camplan_ros").perform(context)) / "config" / "sensors"
    shipped = {path.stem: str(path) for path in sorted(folder.glob("*.yaml"))}
    names = [name.strip() for name in LaunchConfiguration("presets").perform(context).split(",")]
    for name in names:
        if name and name not in shipped and not Path(name).is_file():
            raise ValueError(
                f"presets has {name!r}, which is neither a file nor one of {', '.join(shipped)}."
            )
    files = {name: shipped.get(name, name) for name in names if name}
    sensors = [name for name, file in files.items() if _sets_sensor(yaml.safe_load(Path(file).read_bytes()))]
    if len(sensors) > 1:
        raise ValueError(
            f"presets has {sensors[0]!r} and {sensors[1]!r}, which both set the group `sensor` and would "
            'merge into one sensor. Keep one, and add the other as in "Several sensors" in docs/sensors.md.'
        )
    return list(files.values())


def _sets_sensor(tree: object) -> bool:
    if not isinstance(tree, dict):
        return False
    if isinstance(section := tree.get("ros__parameters"), dict):
        return any(str(key).partition(".")[0] == "sensor" for key in section)
    return any(map(_sets_sensor, tree.values()))
