"""Routes that come back, are sent again, or hold a waypoint out of reach; and a goal below the view."""

import math

import numpy as np
import pytest
from driving import SMALL, drive, pen, wall
from flying import Loop, box

from camplan_ros import Status

ROUND = [(4, 0, 1.5), (4, 4, 1.5), (0, 4, 1.5), (0, 0, 1.5)]
BLIND = {"sensor.required": False}


def nearest(loop, place, since=0):
    return np.linalg.norm(np.array(loop.track[since:]) - place, axis=1).min()


def test_a_route_that_ends_where_it_begins_is_flown():
    loop = Loop(go=False).run(0.5)
    loop.navigator.set_route(ROUND)
    assert loop.run(20, until=Status.ARRIVED).setpoint.status is Status.ARRIVED
    assert max(nearest(loop, corner) for corner in ROUND) < 1


@pytest.mark.parametrize("end", [(0, 0.02, 1.5), (-3, 0, 1.5)], ids=["nudged", "with another end"])
def test_a_route_that_is_sent_again_is_joined_where_the_vehicle_has_got_to(end):
    loop = Loop(go=False, parameters=BLIND)
    loop.navigator.set_route([(0, 0, 1.5), *ROUND])
    since = len(loop.run(4).track)
    assert loop.position[1] > 1
    loop.navigator.set_route([(0, 0, 1.5), *ROUND[:-1], end])
    loop.run(20, until=Status.ARRIVED)
    assert nearest(loop, ROUND[0], since) > 1
    assert max(nearest(loop, corner, since) for corner in (*ROUND[1:-1], end)) < 1


def test_a_new_waypoint_before_the_old_ones_is_not_left_out():
    loop = Loop(go=False, parameters=BLIND)
    loop.navigator.set_route(ROUND)
    loop.run(4).navigator.set_route([(7, -2, 1.5), *ROUND])
    assert nearest(loop.run(8), (7, -2, 1.5)) < 1


def test_a_waypoint_that_cannot_be_reached_is_passed_over_and_reported():
    loop = drive(SMALL, obstacles=pen(2, 4, 2, 4))
    loop.navigator.set_route([(1, 0, 0), (3, 3, 0), (7, 0, 0)])
    loop.run(60, until=Status.ARRIVED)
    assert math.dist(loop.position, (7, 0, 0)) < 0.3
    assert "could not reach 1 of 3 waypoints, and passed over number 2" in loop.setpoint.reason
    assert not any(setpoint.finished for setpoint in loop.setpoints[:-1])


def test_a_drone_whose_lidar_looks_up_reaches_a_goal_below_it():
    upright = {"sensor.min_range": 0.1, "sensor.vertical_fov": 1.03, "sensor.vertical_fov_center": 0.393}
    scene = {
        "parameters": upright,
        "obstacles": [box((0, 9, 5), (10, 0.2, 10))],
        "sensor": {"device": "mid360"},
    }
    assert (
        Loop((0, 0, 1.5), (0, 0, 3), **scene).run(30, until=Status.ARRIVED).setpoint.status is Status.ARRIVED
    )


def sent_each_second(loop, route):
    for second in range(50):
        loop.navigator.set_route(np.add(route, (0.01 * (second % 2), 0, 0)))
        if loop.run(1, until=Status.ARRIVED).setpoint.finished:
            break
    return loop


def test_a_route_that_is_sent_again_keeps_a_waypoint_that_a_detour_has_come_abreast_of():
    bay = [wall(3, 3.1, -1.5, 1.5), wall(3, 6, 1.5, 1.6), wall(3, 6, -1.6, -1.5)]
    loop = sent_each_second(drive(SMALL, obstacles=bay), [(0, 0, 0), (4, 0, 0), (9, 5, 0)])
    assert nearest(loop, (4, 0, 0)) < 0.5


def test_a_missed_waypoint_in_line_with_its_neighbours_is_reported_though_the_route_is_sent_again():
    route = [(1, 0, 0), (4, 0, 0), (12, 0, 0)]
    loop = sent_each_second(drive(SMALL, obstacles=pen(2.5, 5.5, -1.5, 1.5)), route)
    assert "passed over number 2" in loop.setpoint.reason


@pytest.mark.parametrize("jitter", [0.001, 0.01])
def test_a_goal_that_is_sent_on_every_tick_with_jitter_is_arrived_at(jitter):
    loop, random = Loop((2, 0, 1.5)), np.random.default_rng(0)
    for _ in range(250):
        loop.navigator.set_target(random.normal((2, 0, 1.5), jitter), 0.0, yaw=random.normal(0.5, jitter))
        loop.run(0.02)
    assert {each.status for each in loop.setpoints[-25:]} == {Status.ARRIVED}
    loop.run(1).navigator.set_target((2.04, 0, 1.5), 0.0, yaw=0.5)  # A lone nudge is meant.
    assert loop.run(2).setpoint.position == pytest.approx((2.04, 0, 1.5), abs=0.005)
