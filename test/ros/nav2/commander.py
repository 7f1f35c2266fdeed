"""Nav2's own nav2_simple_commander, unchanged, against the real node. `make test-nav2` runs this."""

import math
import os
import re
import threading
import time
from pathlib import Path

import pytest
import rclpy
from geographic_msgs.msg import GeoPoint, GeoPose
from geometry_msgs.msg import Twist, Vector3
from nav2_interfaces import NAV2
from nav2_simple_commander.robot_navigator import BasicNavigator, TaskResult
from nav_msgs.msg import Goals
from ros_messages import target, transform
from rover import DIFFERENTIAL, POST, Rover
from sensor_msgs.msg import NavSatFix
from std_msgs.msg import Empty
from test_gps import degrees
from test_nav2_actions import several

from camplan_ros.ros.inputs.subscription import LATCHED


@pytest.mark.skipif(os.environ["NAV2_RELEASE"] != "kilted", reason="the lists are of Kilted's types")
@pytest.mark.parametrize("name", NAV2)
def test_our_list_of_fields_is_the_originals(name):
    original = re.sub("#.*", "", Path(os.environ["NAV2_SOURCE"], "nav2_msgs", name).read_text())
    parts = [
        [line.replace(" = ", "=").split()[:2] for line in part.splitlines()] for part in original.split("---")
    ]
    assert [[" ".join(words) for words in part if words] for part in parts] == list(NAV2[name])


@pytest.fixture
def rover(start, tf):
    """It spins on a thread, since the commander's calls block."""
    rover, is_over = start(*DIFFERENTIAL, "-p", "mission.timeout:=4", kind=Rover), threading.Event()
    tf.fix(transform("map", "odom"))
    latitude, longitude = degrees(0, 0)
    origin = NavSatFix(latitude=latitude, longitude=longitude)
    rover.node.create_publisher(NavSatFix, "/rover/gps_origin", LATCHED).publish(origin)
    rover.stick = rover.node.create_publisher(Twist, "/rover/cmd_vel_teleop", 1)
    rover.preempt = rover.node.create_publisher(Empty, "/rover/preempt_teleop", 1)
    rover.until_ready()
    thread = threading.Thread(target=rover.until, args=(is_over.is_set, 600))
    thread.start()
    yield rover
    is_over.set()
    thread.join()


@pytest.fixture
def navigator(rover):
    rclpy.init(args=[])
    navigator = BasicNavigator(namespace="rover")
    yield navigator
    navigator.destroy_node()
    rclpy.shutdown()


def pose(x, y, yaw=0.0):
    return target((x, y, 0), "map", yaw)


def test_every_action(rover, navigator, monkeypatch):
    # Kilted's goThroughPoses logs len() of its Goals, and so raises before it has sent anything.
    monkeypatch.setattr(Goals, "__len__", lambda self: len(self.goals), raising=False)

    def result(meanwhile=lambda: None):
        deadline = time.monotonic() + 90
        while not navigator.isTaskComplete():
            assert time.monotonic() < deadline, rover.log
            meanwhile()
        return navigator.getResult()

    def succeeds_at(x, y):
        assert result() is TaskResult.SUCCEEDED, rover.log
        assert math.dist(rover.pose[:2], (x, y)) < 0.2

    navigator.waitUntilNav2Active(localizer="bt_navigator")
    navigator.goToPose(pose(3, 0))
    succeeds_at(3, 0)
    assert navigator.getFeedback().distance_remaining < 0.3
    navigator.goThroughPoses(several(pose(2, 1.5), pose(0, 1, math.pi)))
    succeeds_at(0, 1)
    navigator.followWaypoints([pose(*POST[:2]), pose(0, 0)])
    succeeds_at(0, 0)
    assert len(navigator.result_future.result().result.missed_waypoints) == 1
    latitude, longitude = degrees(0, -1.5)
    navigator.followGpsWaypoints([GeoPose(position=GeoPoint(latitude=latitude, longitude=longitude))])
    succeeds_at(0, -1.5)
    navigator.followPath(navigator.getPath(pose(0, 0), pose(2, -1.5)))
    succeeds_at(2, -1.5)
    x, y, yaw = rover.pose
    navigator.spin(math.pi / 2 - yaw)
    succeeds_at(x, y)
    navigator.backup(0.5, 0.2)
    succeeds_at(x, y - 0.5)
    navigator.driveOnHeading(0.9, 0.3)
    succeeds_at(x, y + 0.4)

    def steer():
        rover.stick.publish(Twist(linear=Vector3(x=-0.3)))
        if rover.pose[1] < y:
            rover.preempt.publish(Empty())

    navigator.assistedTeleop(30)
    assert result(steer) is TaskResult.SUCCEEDED
    navigator.clearAllCostmaps()
    navigator.goToPose(pose(*POST[:2]))
    assert result() is TaskResult.FAILED
    navigator.goToPose(pose(-50, 0))
    navigator.cancelTask()
    assert result() is TaskResult.CANCELED
    navigator.lifecycleShutdown()
