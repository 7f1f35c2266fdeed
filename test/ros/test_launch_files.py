"""Each launch file but Gazebo's starts its real programs, which find each other and end on Ctrl-C."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from diagnostic_msgs.msg import DiagnosticStatus
from rig import COMPILE_TIME, LATCHED
from ros_messages import spin_until
from workspace import ROOT, Workspace, needs_ros2

pytestmark = needs_ros2
DRONE, ROBOT = (f"params_file:={ROOT}/config/{name}.yaml" for name in ("multirotor", "differential"))


@pytest.mark.parametrize(
    ("name", "arguments", "needs", "topic", "words"),
    [
        ("camplan", ["odom:=wheels", "presets:=livox_mid360"], "rclpy", "status", "odometry on /a/wheels"),
        ("nav2", [ROBOT], "rclpy", "status", "odometry on /a/odom"),
        (
            "mavlink",
            [DRONE, "link:=udpout:127.0.0.1:9"],
            "pymavlink",
            "autopilot/status",
            "udpout:127.0.0.1:9",
        ),
        ("mavros", [DRONE], "mavros_msgs", "autopilot/status", "Nothing publishes /a/mavros/state"),
        ("px4", [DRONE], "px4_msgs", "autopilot/status", "Nothing publishes /a/fmu/out/vehicle_status"),
        ("px4_sitl", [], "px4_msgs", "autopilot/status", "use_sim_time is true"),
    ],
)
def test_it_starts_says_what_it_waits_for_and_stops(ros_node, tmp_path, name, arguments, needs, topic, words):
    pytest.importorskip(needs)
    workspace, heard = Workspace(tmp_path), {}
    workspace.install("ros_gz_bridge", "parameter_bridge")
    for each in {"status", topic}:
        ros_node.create_subscription(
            DiagnosticStatus, f"/a/{each}", lambda it, each=each: heard.update({each: it.message}), LATCHED
        )
    with workspace.running(name, "namespace:=a", *arguments) as (launch, log):
        spin_until(
            ros_node, lambda: "status" in heard or launch.poll() is not None, COMPILE_TIME, log.read_text
        )
        spin_until(ros_node, lambda: words in heard.get(topic, ""), explain=log.read_text)
    assert "Stopped." in log.read_text()
    assert "process has died" not in log.read_text()
