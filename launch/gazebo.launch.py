"""Starts Gazebo, the bridge, the node and RViz. The vehicle follows, or waits for a goal.

This file may run in a Python that lacks numba, so it reaches the package only through its commands.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_prefix, get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from launch import Action, LaunchContext, LaunchDescription

SWITCH = ["true", "false"]
ARGUMENTS = [
    DeclareLaunchArgument(
        "world",
        default_value="",
        description="forest, hall, plaza, park, depot, dock or a file; empty for the usual.",
    ),
    DeclareLaunchArgument("vehicle", default_value="quadrotor", description="quadrotor or rover."),
    DeclareLaunchArgument(
        "sensor", default_value="", description="lidar, depth or laser; empty for the usual."
    ),
    DeclareLaunchArgument("params_file", default_value="", description="Laid over the vehicle's parameters."),
    DeclareLaunchArgument("namespace", default_value="", description="Two, as in a,b, make two vehicles."),
    DeclareLaunchArgument(
        "headless", default_value="false", choices=SWITCH, description="No window or RViz."
    ),
    DeclareLaunchArgument("rviz", default_value="true", choices=SWITCH, description="RViz, unless headless."),
    DeclareLaunchArgument(
        "bridge", default_value="ros_gz", choices=["ros_gz", "camplan"], description="Whose."
    ),
    DeclareLaunchArgument(
        "loopback", default_value="true", choices=SWITCH, description="Keep all traffic on this machine."
    ),
]
# As in camplan_ros/ros/loopback.py.
WAYS_OUT = (
    *("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "ROS_LOCALHOST_ONLY", "GZ_RELAY"),
    *("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_ENVIRONMENT_FILE"),
    "CYCLONEDDS_URI",
)
CONFINABLE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
SIMULATED_TIME = {"use_sim_time": True}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*ARGUMENTS, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    headless, own_bridge = given["headless"] == "true", given["bridge"] == "camplan"
    with_rviz = given["rviz"] == "true" and not headless
    confinement = loopback() if given["loopback"] == "true" else []
    check_installation(own_bridge, with_rviz)
    camplan = ExecutableInPackage("camplan", "camplan_ros").perform(context)
    choices = [f"--{name}={given[name]}" for name in ("vehicle", "sensor", "namespace")]
    choices += [f"--params={given['params_file']}"] if given["params_file"] else []
    folder = export(camplan, given["world"], choices)
    namespaces = ["/" + name.strip().strip("/") for name in given["namespace"].split(",")]

    tidy = OnShutdown(on_shutdown=lambda _event, _context: shutil.rmtree(folder, ignore_errors=True))
    actions = [RegisterEventHandler(tidy), *confinement]
    server = [
        "gz",
        "sim",
        "-s",
        "-r",
        *(["--headless-rendering"] if headless else []),
        str(folder / "world.sdf"),
    ]
    actions.append(vital("gazebo", server))
    crew = [camplan, "gazebo", "crew", *choices, *(["--bridge"] if own_bridge else []), "--", given["world"]]
    actions.append(vital("crew", crew))
    actions += [camplan_node(name, folder / f"parameters_{n}.yaml") for n, name in enumerate(namespaces, 1)]
    if not own_bridge:
        actions.append(ros_gz_bridge(namespaces[0], folder / "bridge.yaml"))
    if not headless:
        actions.append(ExecuteProcess(name="window", cmd=["gz", "sim", "-g"]))
    if with_rviz:
        actions.append(rviz(namespaces[0]))
    return actions


def check_installation(own_bridge: bool, with_rviz: bool) -> None:
    distro = os.environ.get("ROS_DISTRO", "$ROS_DISTRO")
    ros_gz = f"sudo apt install ros-{distro}-ros-gz"
    if distro == "humble":  # Its own ros_gz is for Fortress.
        ros_gz = "install ros-humble-ros-gzharmonic from Gazebo's own apt repository"
    missing = []
    if shutil.which("gz") is None:
        missing.append(f"Gazebo Harmonic or later is missing, as gz is not on PATH: {ros_gz}.")
    if not own_bridge and not is_installed("ros_gz_bridge"):
        missing.append(f"ros_gz_bridge is missing: {ros_gz}.")
    if with_rviz and not is_installed("rviz2"):
        missing.append(f"RViz is missing: sudo apt install ros-{distro}-rviz2, or give rviz:=false.")
    if missing:
        raise RuntimeError("\n".join([*missing, "In a clone, `make gazebo` flies with none of these."]))


def is_installed(package: str) -> bool:
    try:
        return bool(get_package_prefix(package))
    except PackageNotFoundError:
        return False


def export(camplan: str, world: str, choices: list[str]) -> Path:
    """A new folder with the files that the processes start from. This checks the arguments too."""
    folder = Path(tempfile.mkdtemp(prefix="camplan_"))
    command = [camplan, "gazebo", "export", *choices, "--", world, str(folder)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        shutil.rmtree(folder)
        raise RuntimeError(result.stderr.strip())
    return folder


def loopback() -> list[Action]:
    """A simulated drone's take-off and cmd_vel must not reach a real one on the same network."""
    settings = {"GZ_IP": "127.0.0.1", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "SKIP_DEFAULT_XML": "1"}
    ways_out = [name for name in WAYS_OUT if name in os.environ]
    if os.environ.get("ROS_DISTRO") == "humble":
        settings["ROS_LOCALHOST_ONLY"] = "1"
    if (middleware := os.environ.get("RMW_IMPLEMENTATION")) and middleware not in CONFINABLE:
        raise RuntimeError(
            f"RMW_IMPLEMENTATION is {middleware}, which cannot be kept on this machine, so the simulation "
            "could steer a real robot. Unset it in every terminal that takes part, or give loopback:=false."
        )
    return [
        *map(UnsetEnvironmentVariable, ways_out),
        *(SetEnvironmentVariable(*pair) for pair in settings.items()),
    ]


def vital(name: str, command: list[str]) -> Action:
    return ExecuteProcess(name=name, cmd=command, output="screen", on_exit=Shutdown(reason=f"{name} ended"))


def camplan_node(namespace: str, parameters: Path) -> Action:
    return Node(
        package="camplan_ros",
        executable="camplan_node",
        namespace=namespace,
        parameters=[parameters, SIMULATED_TIME],
        output="screen",
        sigterm_timeout="60",  # seconds; launch would kill it after 10, but a stop may take 20
    )


def ros_gz_bridge(namespace: str, configuration: Path) -> Action:
    return Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        namespace=namespace,
        parameters=[{"config_file": str(configuration)}],
        output="screen",
    )


def rviz(namespace: str) -> Action:
    layout = Path(get_package_share_directory("camplan_ros"), "config", "gazebo.rviz")
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(layout)],
        parameters=[SIMULATED_TIME],
    )
