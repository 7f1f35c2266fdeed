"""Whole flights. Loop holds every setpoint to its limits and to continuity."""

import math

import numpy as np
import pytest
from flying import Loop, box, pole, room

from camplan_ros import Status

CAMERA = {"sensor.horizontal_fov": 1.5, "sensor.vertical_fov": 1.0, "sensor.max_range": 8}


def arrives(loop, seconds=30, gap=0.08):
    loop.run(seconds, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > gap
    return loop


@pytest.mark.parametrize(
    ("speed", "acceleration", "rate"), [(0.3, 0.5, 50), (2, 3, 10), (2, 0.5, 50), (6, 12, 100)]
)
def test_it_brakes_onto_its_goal_without_overshoot_and_holds_quietly(speed, acceleration, rate):
    parameters = {"vehicle.max_speed": speed, "vehicle.max_acceleration": acceleration, "control.rate": rate}
    goal = (3 * speed, 0, 1.5)
    loop = arrives(Loop(goal, parameters=parameters))
    assert max(setpoint.position[0] for setpoint in loop.setpoints) < goal[0] + 0.005
    held = loop.run(1).setpoints[-rate:]
    assert all(tuple(setpoint.position) == goal and not setpoint.velocity.any() for setpoint in held)
    assert {setpoint.status for setpoint in held} == {Status.ARRIVED}


@pytest.mark.parametrize("finder", ["dependable", "thesis"])
def test_it_picks_a_side_of_a_pillar_dead_ahead_and_stays_with_it(finder):
    parameters = {"planner.finder": finder, "fence.max_z": 3}
    loop = arrives(Loop((12, 0, 1.5), obstacles=[pole(6, 0, radius=1)], parameters=parameters))
    sideways = np.array(loop.track)[:, 1]
    assert np.abs(sideways).max() > 1.3
    assert min(sideways.max(), -sideways.min()) < 0.15


@pytest.mark.parametrize("thickness", [0.05, 0.4])
def test_it_takes_a_one_metre_door_rather_than_go_round_the_walls(thickness):
    walls = [box((6, side, 2), (thickness, 10, 4)) for side in (-5.5, 5.5)]
    loop = Loop((11, -2, 1.2), (0, -2, 1.2), obstacles=walls, parameters={"fence.max_z": 2.5})
    assert np.abs(np.array(arrives(loop, gap=0.05).track)[:, 1]).max() < 3


def test_it_flies_up_a_15_degree_slope_without_taking_it_for_a_wall():
    rise = math.tan(math.radians(15))
    loop = Loop((20, 0, 16 * rise + 1), (0, 0, 1), ground={"slope_degrees": 15, "slope_from_x": 4})
    arrives(loop, seconds=14, gap=0.2)
    assert len(loop.navigator.obstacles.radii) < 20
    assert np.abs(np.array(loop.track)[:, 1]).max() < 0.5


def test_it_leaves_a_dead_end():
    walls = [box((7, 0, 2), (0.2, 5, 4)), *(box((4.5, side, 2), (5, 0.2, 4)) for side in (-2.5, 2.5))]
    arrives(Loop((10, 0, 1.5), (5, 0, 1.5), obstacles=walls, parameters={"fence.max_z": 3}))


def test_it_reaches_a_goal_overhead_by_a_way_that_its_lidar_can_see():
    loop = arrives(Loop((0, 0, 4.5)))
    assert np.linalg.norm(np.array(loop.track)[:, :2], axis=1).max() > 1


def test_a_camera_turns_the_short_way_and_looks_before_it_moves():
    loop = Loop((-4, -1, 1.5), parameters=CAMERA, sensor={"kind": "depth", "columns": 96})
    arrives(loop)
    assert max(setpoint.yaw_rate for setpoint in loop.setpoints[:75]) <= 0
    first_far = next(setpoint for setpoint in loop.setpoints if setpoint.position[0] < -0.8)
    assert abs(first_far.yaw) > 2


def test_it_can_always_stop_inside_a_short_sensor_range():
    parameters = {"vehicle.max_speed": 8, "sensor.max_range": 4, "fence.max_z": 3}
    loop = Loop((30, 0, 1.5), obstacles=[box((14, 0, 2), (0.2, 40, 4))], parameters=parameters).run(7)
    assert 2 < max(np.linalg.norm(setpoint.velocity) for setpoint in loop.setpoints) < math.sqrt(2 * 3 * 4)
    assert min(loop.clearances) > 0.08


def test_late_odometry_is_carried_forward():
    loop = arrives(Loop(obstacles=[pole(4, 0.1)], vehicle={"odometry_latency": 0.2}), seconds=7)
    feedback = [np.linalg.norm(s.twist[:3]) - np.linalg.norm(s.velocity) for s in loop.setpoints]
    assert np.abs(feedback).max() < 0.2


def test_it_takes_off_from_the_ground_and_climbs_into_the_fence():
    loop = arrives(Loop(start=(0, 0, 0.31), parameters={"fence.min_z": 1}), gap=0)
    assert min(setpoint.position[2] for setpoint in loop.setpoints) >= 0.31 - 1e-3


def test_the_same_calls_give_the_same_setpoints():
    first, second = (Loop(obstacles=[pole(3, 0), pole(5, 1)]).run(3) for _ in range(2))
    assert np.array_equal(first.track, second.track)


@pytest.mark.parametrize(
    ("goal", "status", "within"),
    [
        ((5, 0, 1.5), Status.TARGET_IN_OBSTACLE, 1.1),
        ((3, 2, -2), Status.TARGET_IN_OBSTACLE, 2.8),
        ((3, 2, 9), Status.TARGET_OUTSIDE_FENCE, 6.6),
    ],
)
def test_a_target_that_cannot_be_occupied_gives_way_to_the_nearest_safe_point(goal, status, within):
    loop = Loop(goal, obstacles=[pole(5, 0, radius=0.3)], parameters={"fence.max_z": 2.5}).run(9)
    assert loop.setpoint.status is status
    assert not loop.setpoint.velocity.any()
    assert math.dist(loop.position, goal) < within
    assert min(loop.clearances) > 0.08


def test_a_sealed_target_is_approached_and_reported():
    loop = Loop((6, 0, 1.5), obstacles=room(6, 0, 3), parameters={"fence.max_z": 2.5}).run(30)
    assert {setpoint.status for setpoint in loop.setpoints[-100:]} == {Status.NO_PATH}
    assert not loop.setpoint.velocity.any()
    assert math.dist(loop.position, (6, 0, 1.5)) < 2.7
    assert min(loop.clearances) > 0.08


def test_a_target_500_m_away_is_headed_for():
    loop = Loop((500, 0, 1.5), obstacles=[pole(4, 0)]).run(5)
    assert loop.setpoint.status is Status.ONWARD
    assert loop.position[0] > 7


def test_from_inside_the_margin_it_waits_for_a_target_then_moves_out_without_getting_closer():
    loop = Loop(go=False, obstacles=[box((0, 0.44, 2), (6, 0.2, 4))], sensor={"speckle": 0}).run(1)
    assert loop.statuses == {Status.IDLE}
    assert tuple(loop.setpoint.position) == (0, 0, 1.5)
    loop.navigator.set_target((6, 0, 1.5), 1.0)
    arrives(loop, gap=0.035)


@pytest.mark.parametrize(
    ("alter", "status"),
    [
        (lambda points: None, Status.SCAN_STALE),
        (np.zeros_like, Status.SENSOR_COVERED),
        (lambda points: points * np.nan, Status.SENSOR_COVERED),
        (lambda points: np.full_like(points, np.inf), Status.SENSOR_COVERED),
        (lambda points: points[:0], Status.SENSOR_COVERED),
    ],
)
def test_a_failed_sensor_brakes_it_to_a_hold_until_scans_return(alter, status):
    loop = Loop((10, 0, 1.5)).run(2).run(2, points=alter)
    assert loop.setpoint.status is status
    assert "'points'" in loop.setpoint.reason
    assert not loop.setpoint.velocity.any()
    assert len(loop.navigator.obstacles.radii) == 0
    arrives(loop)


def test_stale_odometry_brakes_it_to_a_hold_until_it_returns():
    loop = Loop((10, 0, 1.5)).run(2)
    loop.run(2, state=loop.simulation.odometry())
    assert loop.setpoint.status is Status.ODOMETRY_STALE
    assert "odometry" in loop.setpoint.reason
    assert not loop.setpoint.twist.any()
    arrives(loop)


@pytest.mark.parametrize(("flying_first", "farthest"), [(0, 1.2), (2, 1.8)])
def test_the_setpoint_waits_near_a_vehicle_that_is_stuck(flying_first, farthest):
    loop = Loop((12, 0, 1.5)).run(flying_first).run(5, stuck=True)
    assert loop.setpoint.status is Status.NOT_FOLLOWING
    assert max(math.dist(s.position, loop.position) for s in loop.setpoints[-250:]) < farthest
    assert math.dist(loop.setpoint.position, loop.position) < 0.6
    arrives(loop)


def test_it_does_not_stall_at_the_hairpin_of_a_steep_climb():
    arrives(Loop((0, 0, 3), (1.74, 0.55, 1.61)))


def test_the_setpoint_stays_near_a_vehicle_that_is_carried():
    loop = Loop().run(0.5, stuck=True)
    for _ in range(200):
        loop.simulation.vehicle.position = loop.position + np.array([-0.01, 0.01, 0])
        loop.run(0.02, stuck=True)
        assert math.dist(loop.setpoint.position, loop.position) < 1.6
    assert loop.setpoint.status is Status.NOT_FOLLOWING


WALL = box((4, 0, 2), (0.2, 30, 4))


def in_front(points):
    return points[:, 0] > np.abs(points[:, 1])


def capped(points, where):
    return np.where(where[:, None], points / np.linalg.norm(points, axis=1, keepdims=True) * 0.05, points)


def test_a_lens_cap_that_is_on_from_the_start_is_reported():
    loop = Loop(obstacles=[WALL]).run(2, points=lambda points: capped(points, np.ones(len(points), bool)))
    assert loop.setpoint.status is Status.SENSOR_COVERED
    assert math.dist(loop.position, (0, 0, 1.5)) < 0.05


def test_it_does_not_creep_into_a_sector_that_is_blocked():
    loop = Loop(obstacles=[WALL]).run(4, points=lambda points: capped(points, in_front(points)))
    assert loop.position[0] < 0.5


def test_a_sector_that_falls_silent_does_not_erase_a_wall():
    loop = Loop(go=False, obstacles=[WALL]).run(1)
    loop.run(4, points=lambda points: points[~in_front(points)])
    spheres = loop.navigator.obstacles
    assert (np.linalg.norm(spheres.centers - (3.9, 0, 1.5), axis=1) - spheres.radii).min() < 0.05


def test_a_camera_does_not_back_into_a_wall_that_it_starts_beside():
    wall = box((-0.7, 0, 2), (0.2, 6, 4))
    loop = Loop((-0.5, 0, 1.5), obstacles=[wall], parameters=CAMERA, sensor={"kind": "depth", "columns": 96})
    assert min(loop.run(6).clearances) > 0.05


def test_a_stuck_vehicle_whose_scans_stop_is_no_longer_pulled():
    loop = Loop().run(3, stuck=True).run(3, stuck=True, points=lambda points: None)
    assert loop.setpoint.status is Status.SCAN_STALE
    assert np.abs(loop.setpoint.twist).max() < 0.1


@pytest.mark.parametrize("goal", [(6, 0, 3.5), (6, 0, 1.0), (0.5, 0, 3.0)])
def test_a_drone_keeps_its_vertical_limits_and_its_jerk(goal):
    vertical = {"max_climb_speed": 0.4, "max_descent_speed": 0.2, "max_vertical_acceleration": 0.5}
    parameters = {"vehicle": vertical | {"max_jerk": 3.0, "max_speed": 3.0}, "sensor.required": False}
    loop = Loop(goal, (0, 0, 2.0), parameters=parameters)
    loop.run(40)
    assert loop.setpoint.status is Status.ARRIVED
    velocities = np.array([setpoint.velocity for setpoint in loop.setpoints])
    accelerations = np.array([setpoint.acceleration for setpoint in loop.setpoints])
    assert -0.201 < velocities[:, 2].min() <= velocities[:, 2].max() < 0.401
    assert np.abs(accelerations[:, 2]).max() <= 0.5
    assert np.linalg.norm(accelerations, axis=1).max() <= 0.4 * 3.0
    assert np.linalg.norm(np.diff(accelerations, axis=0), axis=1).max() < 1.2 * 3.0 * 0.02
