"""Goals, routes, services, the status topic and tuning, on the real node."""

import math
import os
import signal

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.parameter import Parameter
from rig import START, values_of
from ros_messages import route, target
from sensor_msgs.msg import PointCloud2

from camplan_ros.config import PARAMETERS


def test_the_status_tells_each_target_from_the_last(start):
    rig = start("-p", "target.use_heading:=true")
    rig.sends_odometry = False
    rig.until_ready()
    refused = rig.call("takeoff")
    assert not refused.success and "without fresh odometry" in refused.message
    rig.until(lambda: "without fresh odometry" in rig.status.get("refusal", ""))
    rig.sends_odometry = True

    rig.ask(rig.goal_pose, target((0, 1, 0), yaw=1.0, stamp=12.25))
    rig.until_finished()
    sent = [rig.status[key] for key in ("status", "task", "frame", "stamp", "x", "y", "z", "refusal")]
    assert sent == ["ARRIVED", "goal", "odom", "12.250000000", "0.0", "1.0", "0.0", ""]
    rig.wait_for("setpoint", 10)
    assert rig.position == pytest.approx([0, 1, START[2]], abs=0.25)
    assert 2 * math.asin(rig.heard["setpoint_pose"][-1].pose.orientation.z) == pytest.approx(1.0, abs=0.06)

    rig.ask(rig.target, target((math.nan, 0, 0), stamp=13.0))
    assert "must be finite" in rig.status["refusal"]
    assert (rig.status["refused_stamp"], rig.status["stamp"]) == ("13.000000000", "12.250000000")

    rig.ask(rig.route, route([(-1, 1, 0), (-2, 0, 0), (-2, -1, 0)]))
    rig.until_finished()
    of_route = [values for values in map(values_of, rig.heard["status"]) if values["task"] == "route"]
    assert (of_route[0]["finished"], of_route[-1]["status"], of_route[-1]["y"]) == (
        "false",
        "ARRIVED",
        "-1.0",
    )
    assert np.abs(rig.flown()[0][:, 2] - START[2]).max() < 0.25, "a flat route is flown at the present height"
    assert np.linalg.norm(rig.flown()[0] - (-2, 0, START[2]), axis=1).min() < 0.6

    published = len(rig.heard["status"])
    rig.wait_for("setpoint", 10)
    assert len(rig.heard["status"]) == published


def test_it_pauses_resumes_cancels_and_warns_of_dead_scans_while_idle(start):
    rig = start()
    rig.until_ready()
    rig.ask(rig.target, target((-500, 0, 1.5)))
    rig.until_speed(2)
    assert rig.call("pause").success
    rig.until_status("PAUSED")
    rig.until_speed(0)
    rig.ask(rig.target, target((0, -500, 1.5)))
    assert (rig.status["status"], rig.status["y"]) == ("PAUSED", "-500.0")
    assert rig.call("resume").success
    rig.until(lambda: rig.velocity[1] < -1)
    assert rig.call("cancel").success
    rig.until(lambda: (rig.status["status"], rig.status["task"], rig.status["x"]) == ("IDLE", "none", ""))
    rig.until(lambda: rig.diagnostics["level"] == DiagnosticStatus.OK)

    rig.next_cloud = None
    rig.until_status("IDLE", "Scans are stale")
    assert rig.diagnostics["level"] == DiagnosticStatus.WARN
    assert "/drone/lidar" in rig.diagnostics["message"]


def test_it_is_tuned_in_flight(start):
    rig = start("-p", "vehicle.max_speed:=3", "-p", "fence.max_z:=5")
    rig.listen(PointCloud2, "/drone/obstacles")
    rig.until_ready()
    rig.until(lambda: rig.heard["obstacles"] and rig.heard["obstacles"][-1].width)
    assert rig.set("sensor.max_range", 2).successful
    os.kill(int(rig.diagnostics["perception_pid"]), signal.SIGKILL)
    rig.until(lambda: rig.heard["obstacles"][-1].width == 0)
    assert rig.set("sensor.max_range", 20.0).successful
    rig.until(lambda: rig.heard["obstacles"][-1].width)

    rig.send_target((-500, 0, 1.5))
    rig.until(lambda: np.linalg.norm(rig.velocity) > 2)
    assert rig.set("vehicle.max_speed", 1).successful
    for name, value, complaint in [
        ("vehicle.max_speed", 99.0, "30"),
        ("vehicle.max_speed", "fast", "is 'fast', but must be a number from 0.05 to 30 m/s"),
        ("vehicle.max_speed", math.nan, "vehicle.max_speed"),
        ("vehicle.max_speed", None, "is None"),
        ("fence.min_z", 6.0, "must not be above fence.max_z"),
        ("control.rate", 20.0, "read-only"),
        ("use_sim_time", True, "Restart the node"),
    ]:
        result = rig.set(name, value)
        assert not result.successful and complaint in result.reason
    rig.until(lambda: np.linalg.norm(rig.velocity) < 1.01)
    assert np.linalg.norm(rig.flown()[2], axis=1).max() < 3.03
    values = rig.call(
        "camplan/get_parameters", GetParameters, names=["vehicle.max_speed", "fence.min_z"]
    ).values
    assert [values[0].double_value or values[0].integer_value, values[1].double_value] == [1, -1e7]

    described = rig.call("camplan/describe_parameters", DescribeParameters, names=list(PARAMETERS))
    for parameter, descriptor in zip(PARAMETERS.values(), described.descriptors, strict=True):
        assert (descriptor.description, descriptor.read_only) == (parameter.description, not parameter.live)
        example = [0.0] if parameter.default == () else parameter.default
        assert descriptor.type == Parameter.Type.from_parameter_value(example).value
        ranges = [(each.from_value, each.to_value) for each in descriptor.floating_point_range]
        assert ranges == [parameter.for_kind("multirotor").limits] * isinstance(parameter.default, float)
