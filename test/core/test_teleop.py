"""A commanded velocity is obeyed where that is safe."""

import math

import numpy as np
import pytest
from driving import CAR, LIDAR, SMALL, WIDE_OMNI, drive, wall
from flying import Loop

from camplan_ros import CamplanError, Mission, Status
from camplan_ros.missions.steps import DriveOnHeading, Spin

WALL = [wall(4, 4.2, -30, 30, 8)]
VEHICLES = {"drone": None, "differential": SMALL, "omni": WIDE_OMNI, "car": CAR}


def standing(kind, **scene):
    loop = drive(VEHICLES[kind], sensor=LIDAR, **scene) if VEHICLES[kind] else Loop(go=False, **scene)
    loop.navigator.cancel()
    return loop.run(0.5)


def held(loop, seconds, velocity, yaw_rate=0.0):
    for _ in range(round(seconds * 10)):
        loop.navigator.set_velocity(velocity, loop.simulation.time, yaw_rate=yaw_rate)
        loop.run(0.1)
    return loop


@pytest.mark.parametrize("kind", VEHICLES)
def test_in_the_open_it_obeys_and_brakes_when_the_commands_stop(kind):
    loop = held(standing(kind), 4, (0.8, 0, 0), 0.4)
    assert loop.setpoint.status is Status.MANUAL
    assert (np.linalg.norm(loop.setpoint.velocity), loop.setpoint.yaw_rate) == pytest.approx(
        (0.8, 0.4), abs=0.05
    )
    assert np.linalg.norm(loop.run(0.3).setpoint.velocity) > 0.7
    assert (loop.run(2).setpoint.status, loop.setpoint.velocity.any()) == (Status.IDLE, False)


@pytest.mark.parametrize("kind", VEHICLES)
def test_it_stops_at_a_wall_says_why_and_can_be_backed_off(kind):
    loop = held(standing(kind, obstacles=WALL), 7, (2, 0, 0))
    assert (0.05 < loop.clearances[-1] < 0.6, abs(loop.position[1]) < 0.5) == (True, True)
    assert (loop.setpoint.status, "an obstacle" in loop.setpoint.reason) == (Status.BLOCKED, True)
    assert held(loop, 3, (-0.4, 0, 0)).clearances[-1] > 0.9


@pytest.mark.parametrize("kind", ["drone", "differential", "omni"])
def test_it_slides_along_a_wall_that_it_meets_aslant(kind):
    loop = held(standing(kind, obstacles=WALL, yaw=0.9), 12, (1, 0, 0))
    assert (min(loop.clearances) > 0.05, loop.position[1] > 7.5) == (True, True)


def test_a_drone_levels_off_over_the_ground_and_stops_at_the_fence():
    loop = held(standing("drone", parameters={"fence.max_x": 9}), 10, (1.5, 0, -0.5))
    assert (0.05 < min(loop.clearances) < 0.4, 8.5 < loop.position[0] < 9.05) == (True, True)
    assert "the fence" in loop.setpoint.reason


def test_a_drone_climbs_only_as_steeply_as_it_can_see():
    loop = held(standing("drone"), 3, (0, 0, 1))
    assert (loop.position[2] < 2.2, "unseen space" in loop.setpoint.reason) == (True, True)
    assert held(loop, 4, (1, 0, 1)).position[2] > 3


@pytest.mark.parametrize("kind", ["drone", "differential"])
def test_it_is_not_steered_into_a_walker(kind):
    walker = {"cylinder": {"base": [4, -4, 0], "radius": 0.25, "height": 2, "velocity": [0, 1.2, 0]}}
    loop = held(standing(kind, obstacles=[walker]), 7, (1.6, 0, 0))
    assert (min(loop.clearances) > 0.05, loop.position[0] > 6) == (True, True)


def test_a_resting_stick_and_a_late_command_leave_a_task_alone():
    loop = held(Loop(), 1, (0, 0, 0))
    loop.navigator.set_velocity((0, 1, 0), -5.0)
    assert loop.run(0.1).setpoint.status is Status.MOVING
    loop.navigator.cancel()
    loop.navigator.set_velocity((0, 1, 0), 1.8e9)
    assert "another clock" in loop.run(0.1).setpoint.reason
    with pytest.raises(CamplanError, match="forward, left and up"):
        loop.navigator.set_velocity((math.nan, 0, 0), 0.0)


def test_a_speed_limit_holds_for_the_stick_and_for_a_goal():
    loop = standing("differential")
    loop.navigator.set_speed_limit(0.4)
    held(loop, 2, (2, 0, 0)).navigator.set_target((9, 0, 0), 0.0)
    assert 0.35 < loop.run(2).twists[:, 0].max() < 0.405
    loop.navigator.set_speed_limit(None)
    assert loop.run(2).setpoint.twist[0] > 1


@pytest.mark.parametrize("kind", ["drone", "differential"])
def test_it_spins_by_more_than_a_turn_and_drives_on_its_heading_until_it_is_blocked(kind):
    loop = standing(kind, obstacles=WALL)
    steps = Spin(-math.tau), DriveOnHeading(1.0, 0.5), DriveOnHeading(9.0, 1.0)
    loop.navigator.set_mission(Mission(steps, on_miss="abort"))
    while loop.navigator.progress.step < 2 and loop.simulation.time < 20:
        loop.run(0.02)
    assert np.unwrap([each.yaw for each in loop.setpoints])[-1] == pytest.approx(-math.tau, abs=0.08)
    assert loop.position[0] == pytest.approx(1, abs=0.08)
    assert (loop.run(9).navigator.progress.outcome, min(loop.clearances) > 0.05) == ("failed", True)


@pytest.mark.parametrize("velocity", [(1e-170, 0, 0), (0.004, 0, 0), (0, 1, 1)])
def test_a_sticks_noise_and_what_wheels_cannot_do_leave_a_task_alone(velocity):
    assert held(drive(SMALL).run(0.5), 0.5, velocity).setpoint.status is Status.MOVING


@pytest.mark.parametrize("yaw_rate", [0, -1.0, -2.0])
def test_a_full_stick_sideways_keeps_within_the_top_speed(yaw_rate):
    loop = held(standing("omni"), 1.5, (0, 2.6, 0), yaw_rate)
    assert 0.9 < np.hypot(*loop.twists[:, :2].T).max() <= 1 + 1e-9
