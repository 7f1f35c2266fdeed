"""Real nodes share their trajectories. They have no sensor, so nothing else keeps them apart."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from rig import START
from ros_messages import as_array, target, transform
from visualization_msgs.msg import Marker

from camplan_ros.ros.inputs.fleet import intent_marker

BLIND = ("-p", "sensor.required:=false")
FAR_END = np.array([8.0, 0.0, 1.5])


def peer(rig, name="/other", frame="odom", place=(0.0, 30.0, 1.5), late=0.0):
    return intent_marker(name, frame, rig.now - late + np.arange(2.0), np.array([place, place]), 0.3)


def test_two_meet_head_on_and_pass_but_hold_for_one_that_they_cannot_place(start):
    ends = {"/west": START, "/east": FAR_END}
    west, east = rigs = [
        start(*BLIND, "-p", "fleet.frame:=odom", namespace=name, position=end) for name, end in ends.items()
    ]
    west.next_cloud = east.next_cloud = None
    west.listen(Marker, "/fleet")
    for rig in rigs:
        rig.until_ready()
    west.until(lambda: len({marker.ns for marker in west.heard["fleet"][-4:]}) == 2)
    idle = next(marker for marker in west.heard["fleet"] if marker.ns == "/east/camplan")
    assert (as_array(idle.points[-1]).tolist(), idle.scale.x) == (FAR_END.tolist(), 0.6)

    gaps = []
    west.node.create_timer(0.02, lambda: gaps.append(math.dist(west.position, east.position)))
    west.send_target(FAR_END)
    east.send_target(START)
    west.until(lambda: west.status["status"] == east.status["status"] == "ARRIVED")
    assert 0.6 < min(gaps) < 4
    assert "Dropped" not in west.log + east.log

    fleet, sent = west.node.create_publisher(Marker, "/fleet", 10), {}
    west.node.create_timer(0.1, lambda: fleet.publish(peer(west, **sent)))
    for fault, complaint in [
        ({"frame": "map"}, "Give all vehicles one fleet.frame"),
        ({"late": 60.0}, "behind this node's clock"),
        ({"name": "/west/camplan"}, "Give each vehicle its own namespace"),
    ]:
        sent = fault
        west.until_status("NO_TRANSFORM", complaint)
    for fault, complaint in [({"name": ""}, "Its ns is empty"), ({"place": (math.nan, 0, 0)}, "a finite x")]:
        sent = fault
        west.until(lambda complaint=complaint: complaint in west.log)
    west.until_status("ARRIVED")


def test_the_shared_frame_is_placed_through_tf(tf, start):
    rig = start(*BLIND, "-p", "fleet.frame:=map", "-r", "/fleet:=/team")
    rig.next_cloud = None
    rig.listen(Marker, "/team")
    rig.until_ready()
    rig.until_status("NO_TRANSFORM", "the fleet cannot be placed")
    assert not rig.heard["team"]

    team = rig.node.create_publisher(Marker, "/team", 10)
    quarter_turn = transform("map", "odom", (20, 10, 0), (0, 0, np.pi / 2))
    tf.fix(quarter_turn)
    rig.until(lambda: rig.heard["team"])
    assert as_array(rig.heard["team"][0].points[0]) == pytest.approx([20, 10, 1.5])
    rig.node.create_timer(0.1, lambda: team.publish(peer(rig, frame="map", place=(20.0, 14.0, 1.5))))
    rig.wait_for("team", 10)
    rig.ask(rig.target, target(FAR_END))
    rig.until_status("ARRIVED")
    assert np.linalg.norm(rig.flown()[0] - (4, 0, 1.5), axis=1).min() > 0.6
