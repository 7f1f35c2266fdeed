"""Odometry that contradicts the commands, and a robot that is jammed."""

import math

import numpy as np
import pytest
from point_mass import PointMass

from camplan_ros import Status

KINDS = ["multirotor", "differential", "omni"]


def stands(vehicle):
    return not any(np.abs(setpoint.twist).max() > 0.01 for setpoint in vehicle.setpoints[-100:])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("error", [math.pi, math.pi / 2, -math.pi / 2])
def test_a_wrong_heading_stops_it_and_is_named(kind, error):
    vehicle = PointMass(kind, by_twist=True)
    vehicle.heading_error, start = error, vehicle.position
    vehicle.navigator.set_target(start + 9 * np.array([math.cos(error), math.sin(error), 0]), 0.0)
    vehicle.run(15)
    assert (vehicle.setpoint.status, vehicle.setpoint.finished) == (Status.ODOMETRY_FAULT, True)
    assert "odometry.yaw" in vehicle.setpoint.reason
    assert stands(vehicle)
    assert math.dist(vehicle.position, start) < (3 if kind == "multirotor" else 1.3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("moving", [True, False])
def test_frozen_odometry_stops_it(kind, moving):
    vehicle = PointMass(kind, by_twist=True)
    vehicle.navigator.set_target((30, 0, 2), 0.0)
    vehicle.frozen = vehicle.run(2 * moving).odometry()
    assert stands(vehicle.run(8))
    assert math.dist(vehicle.position, vehicle.frozen.position) < 2.5
    assert "frozen" in vehicle.setpoint.reason


def test_a_jammed_robot_pushes_again_only_when_it_is_asked_anew():
    robot = PointMass("differential")
    robot.jammed = True
    for second in range(6):
        if second % 2:
            robot.navigator.cancel()
        robot.navigator.set_route([(0.01 * second, 0, 0), (5, 0, 0)])
        robot.run(1)
    assert stands(robot)
    assert (robot.setpoint.status, robot.setpoint.finished) == (Status.NOT_FOLLOWING, True)
    robot.jammed = False
    robot.navigator.pause()
    robot.navigator.resume()
    assert robot.run(8).setpoint.status is Status.ARRIVED
