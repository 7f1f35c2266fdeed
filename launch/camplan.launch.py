"""Starts the node alone, beside your own robot or simulation."""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription

INPUTS = {
    "points": "The sensor_msgs/PointCloud2 topic.",
    "odom": "The nav_msgs/Odometry topic.",
    "target": "The geometry_msgs/PoseStamped topic.",
}


def generate_launch_description() -> LaunchDescription:
    multirotor = PathJoinSubstitution([FindPackageShare("camplan_ros"), "config", "multirotor.yaml"])
    arguments = [
        DeclareLaunchArgument("params_file", default_value=multirotor, description="The parameter file."),
        DeclareLaunchArgument("namespace", default_value="", description="The namespace of node and topics."),
        *(DeclareLaunchArgument(name, default_value=name, description=text) for name, text in INPUTS.items()),
    ]
    node = Node(
        package="camplan_ros",
        executable="camplan_node",
        namespace=LaunchConfiguration("namespace"),
        # Given as `parameters`, a missing file would only be warned of, and the vehicle fly on defaults.
        ros_arguments=["--params-file", LaunchConfiguration("params_file")],
        remappings=[(name, LaunchConfiguration(name)) for name in INPUTS],
        output="screen",
    )
    return LaunchDescription([*arguments, node])
