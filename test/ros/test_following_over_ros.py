"""Subjects, on the real node."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import PoseStamped
from rig import ON_GROUND, values_of
from ros_messages import as_array, subjects, target, transform
from sensor_msgs.msg import PointCloud2

from camplan_ros.messages.poses import rotation_of, xyzw_of
from camplan_ros.messages.stamps import seconds_of

FOLLOW = ("--params-file", str(Path(__file__).parents[2] / "config" / "follow.yaml"))


class Tracker:
    """Publishes what `make` returns, ten times a second."""

    def __init__(self, rig, publisher):
        self.make = None
        rig.until(publisher.get_subscription_count)
        rig.node.create_timer(0.1, lambda: self.make and publisher.publish(self.make()))


def looks_at(rig, place):
    camera = rig.heard["camera_pose"][-1].pose
    sight, axes = place - as_array(camera.position), rotation_of(xyzw_of(camera.orientation, ""))
    return axes[:, 0] @ sight > 0.99 * np.linalg.norm(sight) and axes[2, 2] > 0.8


def started(start, *arguments, **options):
    rig = start(*FOLLOW, *arguments, **options)
    rig.listen(PoseStamped, "/drone/camera_pose")
    rig.until_ready()
    rig.wait_for("camera_pose", 1)
    return rig


def test_it_follows_through_bad_updates_loses_its_subject_and_still_takes_goals(start):
    rig = started(start, "-p", "target.timeout:=1.0")
    tracker, began = Tracker(rig, rig.target), rig.now

    def walker(time):
        return np.array([-4 - min(time - began, 3), 0, 0.8])

    def update(age=0.05, offset=(0, 0, 0), frame="odom"):
        return target(walker(rig.now - age) + offset, frame, stamp=rig.now - age)

    tracker.make = update
    rig.until(lambda: rig.position[0] < -1 and looks_at(rig, walker(rig.now)))
    assert [rig.status[key] for key in ("task", "subject", "requests")] == ["follow", "target", "0"]

    faults = [{"age": 0.6}, {"offset": (0, 30, 0)}, {"offset": (math.nan, 0, 0)}, {"frame": ""}]
    mixed = itertools.cycle([each for fault in faults for each in ({}, fault)])
    tracker.make = lambda: update(**next(mixed))
    rig.wait_for("setpoint", 100)
    assert math.dist(rig.position, walker(rig.now)) == pytest.approx(4, abs=1.5)
    assert "IDLE" not in [each["status"] for each in map(values_of, rig.heard["status"]) if each["subject"]]

    frozen = update()
    tracker.make = lambda: frozen
    rig.until_status("SEEKING", "s old, but a subject is lost after 1 s")
    rig.until_status("SUBJECT_LOST")
    rig.until_finished()
    assert rig.status["subject"] == ""
    tracker.make = lambda: update(age=1000)
    rig.until_status("SUBJECT_LOST", "set use_sim_time alike")
    tracker.make = lambda: update(frame="beacon")
    rig.until_status("SUBJECT_LOST", "or send subjects in 'odom'")
    assert 1 <= rig.log.count("Dropped a message on /drone/target. The subject is (nan") <= 2

    tracker.make = None
    rig.ask(rig.goal_pose, target((rig.position[0] + 0.5, rig.position[1], 0)))
    rig.until_finished()
    assert (rig.status["status"], rig.status["task"]) == ("ARRIVED", "goal")
    stamps = [seconds_of(each.header.stamp) for each in rig.heard["setpoint"]]
    positions, velocities, _ = rig.flown()
    for values, limit in ((positions, 2), (velocities, 3)):
        assert (
            np.linalg.norm(np.diff(values, axis=0), axis=1) <= 1.02 * limit * np.diff(stamps) + 1e-4
        ).all()


def test_it_takes_off_watches_the_most_interesting_and_lands(start):
    settings = "-p", "takeoff.speed:=1.5", "-p", "takeoff.height:=1.0"
    rig = started(start, *settings, position=np.array([0, 0, ON_GROUND]))
    tracker = Tracker(rig, rig.node.create_publisher(PointCloud2, "/drone/subjects", 10))
    left, right = np.array([-2, 3.3, 0.5]), np.array([-2, -3.3, 0.5])
    assert rig.call("takeoff").success
    tracker.make = lambda: subjects([(*left, 7, 2), (*right, 8, 1)])
    rig.until(lambda: rig.status["subject"] == "7" and looks_at(rig, left))
    assert (rig.status["task"], rig.position[2] > 1) == ("follow", True)
    tracker.make = lambda: subjects([(*left, 7, 2), (*right, 8, 3)])
    rig.until(lambda: rig.status["subject"] == "8" and looks_at(rig, right))

    assert rig.call("land").success
    rig.until(lambda: rig.status["status"] == "LANDED")
    rig.wait_for("setpoint", 15)
    assert [rig.status[key] for key in ("status", "task", "subject")] == ["LANDED", "land", ""]

    assert rig.set("shot.height", 0.0).successful and rig.set("target.distance", 0.0).successful
    rig.until(lambda: "/drone/subjects. target.distance is 0" in rig.log)


def test_a_subject_is_placed_by_tf(tf, start):
    rig = started(start)
    frames = [transform("map", "odom", (20, 0, 0)), transform("base_link", "eye", rpy=(0, 0, math.pi / 2))]
    tf.fix(*frames)
    tracker, place = Tracker(rig, rig.target), np.array([0, 4, 0.5])
    tracker.make = lambda: target((place[1] - rig.position[1], rig.position[0], 0.5 - rig.position[2]), "eye")
    rig.until(lambda: looks_at(rig, place))
    tracker.make = lambda: target((16, 0, 0.5), "map")
    rig.until(lambda: looks_at(rig, np.array([-4, 0, 0.5])))
