"""gazebo.launch.py under the real `ros2 launch`."""

import contextlib
import math
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from camplan_ros.ros.loopback import private_network

ROOT = Path(__file__).parents[2]
ROS2 = shutil.which("ros2")
LAUNCH = [ROS2, "launch", "camplan_ros", "gazebo.launch.py"]

pytestmark = pytest.mark.skipif(ROS2 is None, reason="needs the ros2 command of a ROS 2 installation")


@pytest.fixture(autouse=True)
def workspace(tmp_path):
    """This checkout, laid out as colcon would. A copy would have to compile its kernels again."""
    index, commands = tmp_path / "share/ament_index/resource_index/packages", tmp_path / "lib/camplan_ros"
    for folder in (index, commands):
        folder.mkdir(parents=True)
    (index / "camplan_ros").touch()
    (tmp_path / "share/camplan_ros").mkdir()
    for name in ("launch", "config"):
        shutil.copytree(ROOT / name, tmp_path / "share/camplan_ros" / name)
    for name, module in (("camplan", "cli.main"), ("camplan_node", "ros.node")):
        python = shlex.quote(sys.executable)
        (commands / name).write_text(f'#!/bin/sh\nexec {python} -m camplan_ros.{module} "$@"\n')
        (commands / name).chmod(0o755)
    with private_network():
        for variable, folder in (("AMENT_PREFIX_PATH", tmp_path), ("PYTHONPATH", ROOT)):
            os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))
        yield


def refusal(*arguments, **environment):
    result = subprocess.run(
        [*LAUNCH, *arguments], capture_output=True, text=True, env=os.environ | environment
    )
    assert result.returncode != 0
    return result.stdout + result.stderr


def test_without_gazebo_it_says_what_to_install(tmp_path):
    text = refusal(PATH=str(tmp_path), ROS_DISTRO="jazzy")
    assert "gz is not on PATH: sudo apt install ros-jazzy-ros-gz" in text


@pytest.mark.usefixtures("gazebo")
def test_a_bad_argument_is_refused_before_anything_starts():
    text = refusal("headless:=true", "bridge:=camplan", "namespace:=a;b")
    assert "The namespace is 'a;b'" in text
    assert "process started" not in text


@contextlib.contextmanager
def launched(world, sensor):
    """Yields a node, and a function that waits until the sensor's place meets a condition."""
    from rclpy.time import Time
    from tf2_ros import Buffer, TransformListener

    from camplan_ros.ros.simulator.vehicle_node import private_node

    def wait_until(condition):
        """Through tf, as RViz places the sensor's cloud."""
        route, deadline = ("odom", f"uav/base_link/{sensor}", Time()), time.monotonic() + 600
        while launch.poll() is None and time.monotonic() < deadline:
            executor.spin_once(0.1)
            if frames.can_transform(*route):
                place = frames.lookup_transform(*route).transform.translation
                if condition((place.x, place.y, place.z)):
                    return
        pytest.fail("The vehicle never came there.")

    arguments = [
        f"world:={world}",
        f"sensor:={sensor}",
        "namespace:=uav",
        "headless:=true",
        "bridge:=camplan",
    ]
    with (
        private_node("test") as (node, executor),
        subprocess.Popen([*LAUNCH, *arguments], start_new_session=True) as launch,
    ):
        frames = Buffer()
        listener = TransformListener(frames, node)
        try:
            yield node, wait_until
        finally:
            os.killpg(launch.pid, signal.SIGINT)
            listener.unregister()
    assert launch.returncode == 0


@pytest.mark.usefixtures("gazebo")
def test_it_takes_off_by_itself_and_flies_to_rviz_s_goal_at_its_height():
    from geometry_msgs.msg import PoseStamped

    with launched("hall", "depth") as (node, wait_until):
        goals = node.create_publisher(PoseStamped, "/uav/goal_pose", 1)
        wait_until(lambda place: math.dist(place, (0.1, 0, 1.66)) < 0.2)
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x = "odom", 6.0
        goals.publish(goal)
        wait_until(lambda place: math.dist(place, (6.1, 0, 1.56)) < 0.2)


@pytest.mark.usefixtures("gazebo")
def test_it_takes_off_by_itself_and_follows_the_walker_in_the_park():
    from geometry_msgs.msg import PoseStamped

    with launched("park", "lidar") as (node, wait_until):
        updates = []
        node.create_subscription(PoseStamped, "/uav/target", updates.append, 1)
        wait_until(lambda place: place[2] > 1.4 and updates)

        def is_with_the_walker_far_from_the_start(place):
            walker = updates[-1].pose.position
            return math.dist(place[:2], (4.5, -1.8)) > 8 and math.dist(place[:2], (walker.x, walker.y)) < 5

        wait_until(is_with_the_walker_far_from_the_start)
