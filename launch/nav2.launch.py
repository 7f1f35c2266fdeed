"""In place of nav2_bringup's navigation_launch.py, beside AMCL or slam_toolbox.

It takes camplan.launch.py's arguments. `params_file` is this package's, and not Nav2's.
"""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import Action, LaunchContext, LaunchDescription

UNSTAMPED = ("humble", "iron", "jazzy")  # the releases in which Nav2's cmd_vel is a Twist


def generate_launch_description() -> LaunchDescription:
    stamped = str(os.environ.get("ROS_DISTRO") not in UNSTAMPED).lower()
    return LaunchDescription(
        [
            DeclareLaunchArgument("params_file", default_value="", description="Your robot's. Required."),
            DeclareLaunchArgument("map_topic", default_value="map", description="Empty, to use no map."),
            DeclareLaunchArgument("stamped", default_value=stamped, description="cmd_vel is a TwistStamped."),
            DeclareLaunchArgument("path", default_value="plan", description="Where the path goes."),
            OpaqueFunction(function=node),
        ]
    )


def node(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    if not Path(given["params_file"]).is_file():
        example = Path(get_package_share_directory("camplan_ros"), "config", "differential.yaml")
        raise ValueError(
            f"params_file is {given['params_file']!r}, but must be a file. Begin with {example}."
        )
    source = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camplan.launch.py")))
    return [IncludeLaunchDescription(source)]
