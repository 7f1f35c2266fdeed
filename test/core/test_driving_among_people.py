"""Wheeled robots dodge, follow and stop through the same code as drones."""

import math

import numpy as np
import pytest
from driving import CAR, LASER, LIDAR, SMALL, WIDE_OMNI, drive, wall
from flying import pole

from camplan_ros import Status, VehicleState

FOLLOWING = {"target.distance": 2.5, "target.radius": 0.35, "shot.height": 3}


def walker(x, y, vx, vy):
    return {"cylinder": {"base": [x, y, 0], "radius": 0.25, "height": 1.75, "velocity": [vx, vy, 0]}}


@pytest.mark.parametrize("sensor", [LASER, LIDAR])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_differential_robot_crosses_a_stream_of_people(sensor, seed):
    rng = np.random.default_rng(seed)
    lanes = [(3.5, 1.2), (5, -1.4), (6.5, 1.0), (8, -1.2)]
    stream = [
        walker(x + rng.uniform(-0.2, 0.2), -math.copysign(4 * n + rng.uniform(0, 1.5), speed), 0, speed)
        for x, speed in lanes
        for n in range(7)
    ]
    loop = drive(SMALL, (11, 0), sensor, obstacles=stream).run(20, until=Status.ARRIVED)
    assert Status.EVADING in loop.statuses
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.1


@pytest.mark.parametrize("vehicle", [SMALL, WIDE_OMNI, CAR])
def test_each_kind_makes_way_for_someone_who_walks_at_it(vehicle):
    loop = drive(vehicle, (10, 0), obstacles=[walker(9, 0, -1.3, 0)]).run(20, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.15


@pytest.mark.parametrize(
    ("vehicle", "sensor"), [(SMALL, LASER), (SMALL, LIDAR), (WIDE_OMNI, LASER), (CAR, LASER)]
)
def test_it_follows_a_walker_round_a_wall_on_the_ground_and_facing_them(vehicle, sensor):
    subject = {"waypoints": [[2.5, 0], [7, 0], [8.5, 1.5], [8.5, 7]], "speed": 0.8}
    loop = drive(
        vehicle, sensor=sensor, parameters=FOLLOWING, subject=subject, obstacles=[wall(3, 6.5, 1.8, 2)]
    )
    ranges, angles = [], []
    for _ in range(42):
        x, y, _ = loop.run(0.5).subject_position - loop.position
        ranges.append(math.hypot(x, y))
        angles.append(math.remainder(math.atan2(y, x) - loop.yaw, math.tau))
    assert np.abs(np.subtract(ranges, 2.5)).max() < 0.9
    assert np.mean(np.abs(angles) < 0.6) > 0.9
    assert min(loop.clearances) > 0.1
    assert {setpoint.position[2] for setpoint in loop.setpoints} == {0}
    assert not loop.twists[-25:].any()


def test_it_backs_away_from_a_subject_who_turns_back():
    subject = {"waypoints": [[2.5, 0], [7, 0], [4, 0]], "speed": 0.45}
    loop = drive(SMALL, parameters=FOLLOWING, subject=subject).run(18)
    assert loop.twists[:, 0].min() < -0.2
    assert min(loop.clearances) > 1.0


def test_a_pause_and_a_silent_or_covered_laser_each_stop_it_until_they_end():
    loop = drive(SMALL, (20, 0), obstacles=[wall(0, 20, 2, 2.2)]).run(1)
    loop.navigator.pause()
    stops = [loop.run(1.2).setpoint]
    loop.navigator.resume()
    for points in (lambda _: None, lambda points: np.full_like(points, np.nan)):
        assert loop.run(1.2).twists[-1, 0] > 1.5
        stops.append(loop.run(1.8, points=points).setpoint)
    assert [stop.status for stop in stops] == [Status.PAUSED, Status.SCAN_STALE, Status.SENSOR_COVERED]
    assert not np.any([stop.twist for stop in stops])
    assert loop.run(12, until=Status.ARRIVED).setpoint.status is Status.ARRIVED


@pytest.mark.parametrize(
    ("state", "status"),
    [
        (VehicleState(np.full(3, np.nan), np.zeros(3)), Status.ODOMETRY_STALE),
        (VehicleState(np.array([30.0, 5, 0]), np.zeros(3), 2.0), Status.ODOMETRY_JUMPED),
    ],
)
def test_bad_odometry_brakes_it_within_its_limits(state, status):
    loop = drive(SMALL, (20, 0)).run(1.5).run(0.4, state=state)
    assert loop.setpoint.status is status
    assert loop.twists[-1, 0] < loop.twists[-21, 0] - 0.9


@pytest.mark.parametrize("goal", [(6, 0), (-6, 0.1)])
def test_a_stuck_robot_stops_pushing_and_says_so_until_it_is_asked_again(goal):
    loop = drive(SMALL, goal, obstacles=[pole(3, 3)]).run(6, stuck=True)
    assert loop.setpoint.status is Status.NOT_FOLLOWING
    assert loop.twists.any()
    assert not loop.run(1).twists[-200:].any()
    loop.navigator.pause()
    loop.run(0.1).navigator.resume()
    assert loop.run(12, until=Status.ARRIVED).setpoint.status is Status.ARRIVED


def test_it_is_found_stuck_through_odometry_that_jitters():
    loop, rng = drive(SMALL), np.random.default_rng(0)
    for _ in range(200):
        loop.run(0.02, stuck=True, state=VehicleState(rng.normal(0, 0.02, 3) * (1, 1, 0), np.zeros(3)))
    assert loop.setpoint.finished
    assert "Free it" in loop.setpoint.reason


def test_a_robot_that_cannot_get_out_of_the_way_is_met_at_rest():
    corridor = [wall(-6, 12, y, y + 0.1) for y in (-0.55, 0.45)]
    loop = drive(SMALL, (11, 0), LIDAR, obstacles=[*corridor, walker(9, 0, -1.5, 0)])
    while min(loop.clearances, default=1) > 0 and len(loop.clearances) < 600:
        loop.run(0.02)
    assert min(loop.clearances) <= 0
    assert abs(loop.setpoint.twist[0]) < 0.1
