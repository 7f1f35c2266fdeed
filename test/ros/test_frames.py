"""Goals, fences and clouds in other frames, on the real node."""

import math
import re
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from rig import PILLAR, START, lidar_scan
from ros_messages import XYZ, cloud, target, transform
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from camplan_ros.geometry.angles import about_z
from camplan_ros.messages.clouds import points_of


def test_it_holds_for_each_missing_transform_and_names_it_once(start):
    rig = start()
    rig.until_ready()
    rig.ask(rig.target, target((-500, 0, 1.5)))
    rig.until_speed(2)
    rig.ask(rig.target, target((0, 9, 1), frame="map"))
    rig.until_status("NO_TRANSFORM", "no transform from 'map' to 'odom'")
    assert "or send the goal in 'odom'" in rig.status["message"]
    rig.until_speed(0)

    rig.ask(rig.target, target((-500, 0, 1.5)))
    rig.until_speed(2)
    rig.next_cloud = lambda: cloud(lidar_scan(rig.position), frame="mast")
    rig.until_status("NO_TRANSFORM", "no transform from 'mast' to 'base_link'")
    rig.until_speed(0)
    # On a busy machine a late input may come between, after which the hold is named again.
    statuses = re.findall(r"\[drone\.camplan\]: [A-Z_]+: .*", rig.log)
    assert all(before != after for before, after in pairwise(statuses))
    assert "from 'map'" in rig.log and "from 'mast'" in rig.log


def test_a_goal_and_the_fence_stay_in_the_map_as_it_steps(tf, start):
    rig = start("-p", "fence.frame:=map", "-p", "fence.max_z:=12", "-r", "/tf:=tf")
    rig.listen(PointCloud2, "/drone/obstacles")
    backwards = transform("base_link", "lidar", (0.1, 0, 0), (0, 0, np.pi))
    tf.fix(backwards)
    rig.next_cloud = lambda: cloud(
        lidar_scan(rig.position + np.array([0.1, 0, 0])) * (-1, -1, 1), frame="lidar"
    )
    rig.until_ready()
    rig.ask(rig.goal_pose, target((20, -5, 0), frame="map"))
    rig.until_status("NO_TRANSFORM", "the fence cannot be placed")
    assert "from 'map' to 'odom' on /drone/tf" in rig.call("takeoff").message
    rig.wait_for("obstacles", 2)
    assert np.abs(rig.flown()[0] - START).max() < 1e-6
    assert np.linalg.norm(points_of(rig.heard["obstacles"][-1])[:, :2] - PILLAR, axis=1).max() < 0.6

    odom_in_map = [20.0, 0, 10]
    rig.node.create_timer(
        0.1, lambda: tf.send(transform("map", "odom", odom_in_map, stamp=rig.now), topic="/drone/tf")
    )
    rig.until(lambda: rig.position[1] < -1)
    odom_in_map[0] += 1
    rig.until_finished()
    assert rig.status["status"] == "ARRIVED"
    assert rig.position + odom_in_map == pytest.approx([20, -5, 11.5], abs=0.25)
    stamps = [each.header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in rig.heard["setpoint"]]
    steps = np.linalg.norm(np.diff(rig.flown()[0], axis=0), axis=1)
    assert (steps <= 2.02 * np.diff(stamps) + 1e-4).all()

    rig.ask(rig.target, target((20, -5, 14), frame="map"))
    rig.until_finished()
    assert rig.status["status"] == "TARGET_OUTSIDE_FENCE"
    assert 1.7 < rig.position[2] <= 2

    here = rig.position
    rig.ask(rig.target, target((1, 0, -0.5), frame="lidar"))
    rig.until_finished()
    assert rig.position - here == pytest.approx([-0.9, 0, -0.5], abs=0.25), "it is placed once, not chased"


def test_it_sees_from_a_turning_joint_and_holds_while_the_localiser_is_dead(tf, start):
    def seen_from_the_turret():
        """With times that are of no use."""
        points = lidar_scan(rig.position) @ about_z(rig.now % math.tau)
        message = cloud(points, (*XYZ, ("time", 12, "f4")), 16, frame="turret")
        np.frombuffer(message.data, "f4")[3::4] = np.linspace(0, 100, len(points))
        return message

    def localise():
        tf.send(transform("map", "odom", (20, 0, 0), stamp=rig.now + 1))

    rig = start()
    rig.listen(PointCloud2, "/drone/obstacles")
    rig.next_cloud = seen_from_the_turret
    turret = partial(transform, "base_link", "turret")
    rig.node.create_timer(0.05, lambda: tf.send(turret(rpy=(0, 0, rig.now % math.tau), stamp=rig.now)))
    localiser = rig.node.create_timer(0.1, localise)
    rig.until_ready()
    rig.wait_for("obstacles", 15)
    assert np.linalg.norm(points_of(rig.heard["obstacles"][-1])[:, :2] - PILLAR, axis=1).max() < 0.6
    rig.ask(rig.target, target((-500, 0, 1.5), frame="map"))
    rig.until_speed(2)
    localiser.cancel()
    rig.until_status("NO_TRANSFORM", "from 'odom' to 'map' has stopped coming")
    rig.until_speed(0)
    localiser.reset()
    rig.until_speed(2)
    assert rig.log.count("has stopped coming") == rig.log.count("Its field 'time' runs from") == 1


def test_the_fence_and_its_zones_turn_with_their_frame(tf, start):
    fence = ["-p", "fence.frame:=map", "-p", "fence.max_y:=14", "-p", "fence.keep_out:=[20, 12, 1]"]
    rig = start("-p", "sensor.required:=false", *fence)
    rig.next_cloud = None
    rig.listen(MarkerArray, "/drone/markers")
    quarter_turn = transform("map", "odom", (20, 10, 0), (0, 0, np.pi / 2))
    tf.fix(quarter_turn)
    rig.until_ready()
    rig.ask(rig.target, target((9, 0, 1.5)))
    rig.until_finished()
    assert rig.status["status"] == "TARGET_OUTSIDE_FENCE"
    assert 3.5 < rig.position[0] <= 4
    assert np.linalg.norm(rig.flown()[0][:, :2] - (2, 0), axis=1).min() > 1.3
    (zone,) = (marker for marker in rig.heard["markers"][-1].markers if marker.ns == "zones")
    assert (zone.pose.position.x, zone.pose.position.y) == pytest.approx((2, 0))
