"""gazebo.launch.py under the real `ros2 launch`."""

import contextlib
import math
import sys
import time
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "ros"))

from workspace import Workspace, needs_ros2

from camplan_ros.errors import CamplanError
from camplan_ros.ros.loopback import private_network

pytestmark = needs_ros2


@pytest.fixture
def workspace(gazebo, tmp_path):
    with private_network():
        yield Workspace(tmp_path)


def test_a_bad_argument_is_refused_before_anything_starts(workspace):
    text = workspace.run("gazebo", "headless:=true", "bridge:=camplan", "namespace:=a;b")
    assert "The namespace is 'a;b'" in text
    assert "process started" not in text


@contextlib.contextmanager
def launched(workspace, world, sensor):
    """Yields a node, and a function that waits until the sensor's place meets a condition."""
    pytest.importorskip("tf2_msgs.msg", reason="needs tf2_msgs")
    from camplan_ros.ros.inputs.tf import TfListener
    from camplan_ros.ros.simulator.vehicle_node import private_node

    def wait_until(condition):
        """Through tf, as RViz places the sensor's cloud."""
        deadline = time.monotonic() + 600
        while launch.poll() is None and time.monotonic() < deadline:
            executor.spin_once(0.1)
            with contextlib.suppress(CamplanError):
                if condition(frames.look_up("odom", f"uav/base_link/{sensor}").pose[:3, 3]):
                    return
        pytest.fail(f"The vehicle never came there.\n{log.read_text()}")

    arguments = f"world:={world}", f"sensor:={sensor}", "namespace:=uav", "headless:=true", "bridge:=camplan"
    with private_node("test") as (node, executor), workspace.running("gazebo", *arguments) as (launch, log):
        frames = TfListener(node)
        yield node, wait_until


def test_it_takes_off_by_itself_and_flies_to_rviz_s_goal_at_its_height(workspace):
    from geometry_msgs.msg import PoseStamped

    with launched(workspace, "hall", "depth") as (node, wait_until):
        goals = node.create_publisher(PoseStamped, "/uav/goal_pose", 1)
        wait_until(lambda place: math.dist(place, (0.1, 0, 1.66)) < 0.2)
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x = "odom", 6.0
        goals.publish(goal)
        wait_until(lambda place: math.dist(place, (6.1, 0, 1.56)) < 0.2)


def test_it_takes_off_by_itself_and_follows_the_walker_in_the_park(workspace):
    from geometry_msgs.msg import PoseStamped

    with launched(workspace, "park", "lidar") as (node, wait_until):
        updates = []
        node.create_subscription(PoseStamped, "/uav/target", updates.append, 1)
        wait_until(lambda place: place[2] > 1.4 and updates)

        def is_with_the_walker_far_from_the_start(place):
            walker = updates[-1].pose.position
            return math.dist(place[:2], (4.5, -1.8)) > 8 and math.dist(place[:2], (walker.x, walker.y)) < 5

        wait_until(is_with_the_walker_far_from_the_start)
