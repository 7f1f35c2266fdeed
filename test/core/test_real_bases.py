"""Bases that answer late, turn too little, ignore small twists, or run into what no sensor shows."""

import math
from collections import deque

import numpy as np
import pytest
from driving import CAR, SMALL, drive, pen, wall
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros import Status, VehicleState
from camplan_ros.motion.base_response import BaseResponse

SLOW = SMALL | {"vehicle.max_speed": 1.0, "vehicle.max_acceleration": 1.5}
ROOM = pen(-3, 9, -4, 4)


def late_by(seconds):
    under_way = deque([np.zeros(4)] * round(seconds * 50))
    return lambda twist: under_way.append(twist) or under_way.popleft()


def with_dead_band(twist):
    return np.where(np.abs(twist) < (0.1, 0.1, 0.1, 0.3), 0.0, twist)


@pytest.mark.parametrize(
    ("base", "stated"),
    [
        (lambda: late_by(0.3), 0.4),
        (lambda: late_by(0.4), 0.1),
        (lambda: with_dead_band, 0.1),
        (lambda: lambda twist: twist * (1, 1, 1, 0.5), 0.1),
    ],
    ids=["a stated delay", "a delay to learn", "a dead band", "skid steering"],
)
def test_it_settles_on_the_goal_and_its_heading(base, stated):
    parameters = {"vehicle.response_time": stated, "target.tolerance": 0.15}
    loop, obey = drive(SLOW, parameters=parameters, obstacles=ROOM, vehicle={"lag": 0.1}), base()
    loop.navigator.set_target((3, 2, 0), 0.0, yaw=-2.0)
    loop.run(20, until=Status.ARRIVED, obey=obey).run(2, obey=obey)
    assert loop.setpoint.status is Status.ARRIVED
    assert math.dist(loop.position, (3, 2, 0)) < 0.15
    assert abs(math.remainder(loop.yaw + 2.0, math.tau)) < 0.1
    assert Status.NOT_FOLLOWING not in loop.statuses


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 25), st.floats(0.45, 0.9), st.floats(1.5, 3.0))
def test_gain_and_delay_are_learnt_from_turning(ticks, gain, pace):
    response, delayed, yaw, rate = BaseResponse(0.1), late_by(ticks / 50), 0.0, 0.0
    for tick in range(600):
        told = math.sin(pace * tick / 50)
        before, rate = rate, rate + (gain * delayed(np.full(4, told))[3] - rate) * (1 - math.exp(-0.2))
        yaw += (before + rate) / 100
        response.advance(0.02, (0.0, told))
        response.corrected(VehicleState(np.zeros(3), np.zeros(3), math.remainder(yaw, math.tau), rate), 0.0)
    assert response.seconds == pytest.approx(0.1 + ticks / 50, abs=0.07)
    assert response.gain == pytest.approx(gain, rel=0.2)


def aisle(width):
    return [wall(-5, 9, y, y + 0.1) for y in (-width / 2 - 0.1, width / 2)]


@pytest.mark.parametrize("goal", [(7, 0), (-3, 0)], ids=["ahead", "behind"])
def test_it_drives_along_an_aisle_with_10_cm_beyond_each_margin(goal):
    all_round = {"sensor.horizontal_fov": math.tau}
    loop = drive(SLOW, goal, parameters=all_round, obstacles=aisle(0.4 + 2 * 0.15)).run(
        20, until=Status.ARRIVED
    )
    assert loop.setpoint.status is Status.ARRIVED
    assert Status.TARGET_IN_OBSTACLE not in loop.statuses
    assert min(loop.clearances) > 0.05


def test_it_creeps_away_from_a_wall_2_cm_off():
    loop = drive(SLOW, (3, 0), obstacles=[wall(-1, 1, 0.22, 0.32)]).run(20, until=Status.ARRIVED)
    assert (loop.setpoint.status, min(loop.clearances) > 0) == (Status.ARRIVED, True)


def against_glass(loop, half_width):
    """The base stalls when its nose pushes on a pane at x = 3."""

    def obey(twist):
        x, y, _ = loop.position + 0.25 * np.array([math.cos(loop.yaw), math.sin(loop.yaw), 0])
        pushes = 3 < x < 3.3 and abs(y) < half_width and twist[0] * math.cos(loop.yaw) > 0
        if pushes:
            loop.simulation.vehicle.halt()
        return twist * (not pushes)

    return obey


def test_after_a_stall_it_backs_off_and_finds_another_way():
    loop = drive(SLOW, obstacles=ROOM)
    loop.run(40, until=Status.ARRIVED, obey=against_glass(loop, 0.4))
    assert loop.setpoint.status is Status.ARRIVED
    assert min(each.twist[0] for each in loop.setpoints if each.status is Status.RECOVERING) < -0.2


def test_it_gives_up_after_three_tries():
    loop = drive(SLOW, obstacles=ROOM)
    loop.run(90, until=Status.NOT_FOLLOWING, obey=against_glass(loop, 9)).run(2, obey=against_glass(loop, 9))
    recovers = np.array([each.status is Status.RECOVERING for each in loop.setpoints])
    assert np.count_nonzero(recovers[1:] > recovers[:-1]) == 3
    assert (loop.setpoint.status, loop.setpoint.finished) == (Status.NOT_FOLLOWING, True)


@pytest.mark.parametrize(
    "walls", [ROOM, [wall(-40, 40, y, y + 0.1) for y in (-1.2, 1.1)]], ids=["room", "corridor"]
)
def test_frozen_odometry_only_stops_it(walls):
    loop, frozen = drive(SLOW, obstacles=walls), VehicleState(np.zeros(3), np.zeros(3))
    observe, start = loop.navigator.observe, loop.simulation.scan().world_from_sensor
    loop.navigator.observe = lambda points, _, stamp, times: observe(points, start, stamp)
    loop.run(5, state=frozen)
    assert Status.RECOVERING not in loop.statuses
    assert (loop.setpoint.status, loop.setpoint.twist.any()) == (Status.NOT_FOLLOWING, False)


def test_a_delay_is_learnt_before_the_first_turn_in_time_to_stop_at_a_wall():
    loop = drive(SLOW, (8.6, 0), obstacles=ROOM, vehicle={"lag": 0.1})
    loop.run(20, until=Status.ARRIVED, obey=late_by(0.4))
    assert (loop.setpoint.status, min(loop.clearances) > 0.05) == (Status.ARRIVED, True)


def test_a_car_with_a_delay_to_learn_parks():
    loop = drive(CAR, obstacles=ROOM, vehicle={"lag": 0.1})
    loop.navigator.set_target((3, 2, 0), 0.0, yaw=1.5)
    assert loop.run(40, until=Status.ARRIVED, obey=late_by(0.4)).setpoint.status is Status.ARRIVED
