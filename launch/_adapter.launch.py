"""What the adapters' launch files share. They set `adapter`, and take camplan.launch.py's arguments."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    node = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camplan.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "odom", default_value="autopilot/odom", description="The autopilot's estimate, or your own."
            ),
            DeclareLaunchArgument(
                "fix", default_value="autopilot/fix", description="The autopilot's, or another."
            ),
            DeclareLaunchArgument(
                "autopilot_file",
                default_value="",
                description="The adapter's parameters; empty for the usual.",
            ),
            # With no default, launch would demand it of each file that includes this one.
            DeclareLaunchArgument(
                "params_file", default_value="", description="Your vehicle's parameter file. Required."
            ),
            OpaqueFunction(function=require_parameters),
            IncludeLaunchDescription(node),
            OpaqueFunction(function=adapter),
        ]
    )


def require_parameters(context: LaunchContext) -> None:
    """A real vehicle must not fly on the example's size, speed and sensor."""
    file = context.launch_configurations["params_file"]
    if not Path(file).is_file():
        raise ValueError(f"params_file is {file!r}, but must be a file. Give params_file:=my_robot.yaml.")


def adapter(context: LaunchContext) -> list[Action]:
    """Neither node ends the other: the adapter must outlive the planner to stop the vehicle."""
    given = context.launch_configurations
    usual = Path(get_package_share_directory("camplan_ros"), "config", f"autopilot_{given['adapter']}.yaml")
    arguments = ["--params-file", given["autopilot_file"] or str(usual)]
    if given["adapter"] == "mavlink" and given["link"]:
        arguments += ["-p", f"link:={given['link']}"]
    if given["use_sim_time"].lower() in ("true", "1"):
        arguments += ["-p", "use_sim_time:=true"]
    return [
        Node(
            package="camplan_ros",
            executable="camplan_autopilot",
            namespace=given["namespace"],
            arguments=[given["adapter"]],
            ros_arguments=arguments,
            remappings=[("odom", given["odom"]), ("setpoint", given["setpoint"]), ("/tf", given["tf"])],
            output="screen",
            sigterm_timeout="60",  # seconds; launch would kill it after 10, but a stop may take 20
        )
    ]
