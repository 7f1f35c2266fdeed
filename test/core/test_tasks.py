"""Routes, pauses, frames, tuning in flight, take-off and landing."""

import math

import numpy as np
import pytest
from flying import Loop, box, pole

from camplan_ros import CamplanError, Config, ConfigError, Navigator, Status

CAMERA = {"sensor.horizontal_fov": 1.5, "sensor.vertical_fov": 1.0, "sensor.max_range": 8}


def shifted(x=0.0, y=0.0, z=0.0):
    pose = np.eye(4)
    pose[:3, 3] = x, y, z
    return pose


def speeds(setpoints):
    return np.linalg.norm([setpoint.velocity for setpoint in setpoints], axis=1)


def retune(loop, **changes):
    values = loop.scene.config.to_dict() | {name.replace("__", "."): value for name, value in changes.items()}
    loop.navigator.reconfigure(Config.from_dict(values))


def settle(loop, seconds, until):
    """Fly, with the ground holding the vehicle up."""
    vehicle = loop.simulation.vehicle
    for _ in range(seconds * 50):
        if loop.run(0.02).setpoint.status is until and loop.setpoint.finished:
            break
        if vehicle.position[2] < 0.1:
            vehicle.position = np.array([*vehicle.position[:2], 0.1])
            vehicle.halt()
    assert loop.setpoint.status is until
    assert loop.setpoint.finished


@pytest.mark.parametrize("points_a_leg", [1, 60])
def test_a_route_is_flown_through_its_waypoints_without_stopping(points_a_leg):
    corners = np.array([(0, 0, 1.5), (4, 0, 1.5), (8, 3, 2), (8, 8, 2), (3, 8, 1.5)])
    route = np.linspace(corners[:-1], corners[1:], points_a_leg + 1, axis=1)[:, 1:].reshape(-1, 3)
    loop = Loop(go=False, obstacles=[pole(8, 5.5)])
    loop.navigator.set_route(route)
    loop.run(25, until=Status.ARRIVED)
    assert loop.setpoint.finished
    assert not any(setpoint.finished for setpoint in loop.setpoints[:-1])
    misses = np.linalg.norm(np.array(loop.track)[:, None] - corners, axis=2)
    assert misses.min(axis=0).max() < 0.45
    assert (np.diff(misses.argmin(axis=0)) > 0).all()
    assert speeds(loop.setpoints[75:-75]).min() > 0.4
    assert min(loop.clearances) > 0.1


def test_a_route_out_and_back_along_one_line_goes_all_the_way_out():
    loop = Loop(go=False)
    loop.navigator.set_route([(1, 0, 1.5), (4, 0, 1.5), (2, 0, 1.5), (5, 0, 1.5)])
    x = np.array(loop.run(20, until=Status.ARRIVED).track)[:, 0]
    assert (np.maximum.accumulate(x) - x).max() > 1.3


@pytest.mark.parametrize(
    ("route", "message"),
    [
        ([], "1 to 20,000 rows"),
        (np.zeros((20_001, 3)), "20001"),
        ([(0, 0, 0), (1, math.nan, 0)], "Waypoint 1"),
    ],
)
def test_a_bad_route_is_refused(route, message):
    with pytest.raises(CamplanError, match=message):
        Navigator().set_route(route)


def test_pause_holds_resume_goes_on_and_cancel_forgets():
    loop = Loop((14, 0, 1.5)).run(1.5)
    loop.navigator.pause()
    assert (loop.run(2).setpoint.status, loop.setpoint.velocity.any()) == (Status.PAUSED, False)
    loop.navigator.resume()
    assert loop.run(1.5).setpoint.velocity[0] > 1.5
    loop.navigator.cancel()
    assert (loop.run(2).setpoint.status, loop.setpoint.velocity.any()) == (Status.IDLE, False)
    assert len(loop.navigator.path) == 0


def test_a_final_heading_is_reached_before_arrival_is_reported():
    loop = Loop(go=False)
    loop.navigator.set_target((2, 0, 1.5), 0.0, yaw=-2.0)
    assert loop.run(10, until=Status.ARRIVED).setpoint.yaw == pytest.approx(-2, abs=0.05)


def test_a_goal_and_a_fence_move_with_their_frames_but_not_with_their_jitter():
    loop, rng = Loop((5, 0, 1.5), parameters={"fence.max_z": 2}).run(2), np.random.default_rng(0)
    for _ in range(300):
        loop.navigator.place_task(shifted(y=1 + rng.normal(0, 0.005)))
        loop.run(0.02)
    assert loop.setpoint.status is Status.ARRIVED
    assert loop.position == pytest.approx((5, 1, 1.5), abs=0.07)
    loop.navigator.place_fence(shifted(z=-1))
    assert loop.run(5).setpoint.position[2] == pytest.approx(0.95, abs=0.06)


def test_a_repeated_target_stays_in_its_frame():
    loop = Loop((2, 0, 1.5))
    loop.navigator.place_task(shifted(y=1))
    loop.navigator.set_target((2, 0, 1.5), 0.0)
    assert loop.run(6, until=Status.ARRIVED).position == pytest.approx((2, 1, 1.5), abs=0.2)


def test_a_change_built_on_the_config_in_force_keeps_the_fence():
    navigator = Navigator(Config.from_dict({"fence.max_z": 2}))
    navigator.reconfigure(Config.from_dict(navigator.config.to_dict() | {"vehicle.max_speed": 1}))
    assert (navigator.config.fence.max_z, navigator.config.vehicle.max_speed) == (2, 1)
    with pytest.raises(ConfigError, match=r"Use Config\.from_dict"):
        navigator.reconfigure({"vehicle.max_speed": 2})


def test_limits_and_margins_change_smoothly_in_flight():
    loop = Loop((9, 0, 1.5), obstacles=[box((9.8, 0, 2), (0.2, 4, 4))]).run(2)
    retune(loop, vehicle__max_speed=1, safety__margin=0.8)
    assert speeds(loop.run(3).setpoints[-75:]) == pytest.approx(1, abs=0.02)
    assert loop.run(9).setpoint.status is Status.TARGET_IN_OBSTACLE
    assert loop.clearances[-1] > 0.8
    with pytest.raises(ConfigError, match=r"control\.rate cannot change"):
        retune(loop, control__rate=20)


def test_a_clock_that_is_reset_stops_it_and_one_that_slips_does_not():
    loop = Loop().run(1)
    state = loop.simulation.odometry()
    assert loop.navigator.step(state, 0.97).status is Status.MOVING
    state = type(state)(state.position, state.velocity)
    assert loop.navigator.step(state, 0.0).status is Status.CLOCK_JUMPED
    for tick in range(1, 30):
        setpoint = loop.navigator.step(state, tick / 50)
        state = type(state)(setpoint.position, setpoint.velocity)
    assert setpoint.status is Status.SCAN_STALE


def test_a_drone_with_a_forward_camera_goes_from_the_ground_to_the_ground():
    parameters = CAMERA | {"fence.min_z": 0.8}
    loop = Loop(start=(0, 0, 0.1), go=False, parameters=parameters, sensor={"kind": "depth", "columns": 96})
    with pytest.raises(CamplanError, match="without fresh odometry"):
        loop.navigator.take_off()
    loop.run(0.5).navigator.take_off()
    settle(loop, 10, Status.ARRIVED)
    assert loop.position == pytest.approx((0, 0, 1.6), abs=0.1)
    assert speeds(loop.setpoints).max() <= 0.5
    loop.navigator.set_target((9, 0, 1.6), 0.0)
    loop.run(2).navigator.land()
    sinking = len(loop.run(2).track)
    settle(loop, 10, Status.LANDED)
    assert loop.position[2] == pytest.approx(0.1, abs=0.02)
    assert np.ptp(np.array(loop.track[sinking:])[:, :2], axis=0).max() < 0.05


@pytest.mark.parametrize("latency", [0.0, 0.04, 0.08, 0.15])
def test_a_fast_landing_stays_landed_however_late_the_odometry(latency):
    loop = Loop(go=False, parameters={"takeoff.speed": 1.5}, vehicle={"odometry_latency": latency}).run(1)
    loop.navigator.land()
    settle(loop, 10, Status.LANDED)
    first = len(loop.setpoints)
    for _ in range(150):
        loop.simulation.vehicle.position = np.array([*loop.position[:2], 0.1])
        loop.simulation.vehicle.halt()
        loop.run(0.02)
    assert {setpoint.status for setpoint in loop.setpoints[first:]} == {Status.LANDED}


def test_what_shows_beside_a_drone_as_it_touches_down_does_not_keep_it_from_landing():
    loop = Loop(go=False).run(1)
    loop.navigator.land()
    while loop.position[2] > 0.25:
        loop.run(0.02)
    for _ in range(250):
        loop.simulation.vehicle.position = np.array([0.0, 0.0, 0.2])
        loop.simulation.vehicle.halt()
        loop.navigator.observe_spheres([[0.0, 0.38, 0.0]], [0.04], None, loop.simulation.time)
        loop.run(0.02)
    assert loop.setpoint.status is Status.LANDED


def test_a_fast_landing_on_late_odometry_ends_landed():
    loop = Loop(go=False, parameters={"takeoff.speed": 1.5}, vehicle={"odometry_latency": 0.06}).run(1)
    loop.navigator.land()
    settle(loop, 8, Status.LANDED)
    assert Status.NOT_FOLLOWING in loop.statuses


def test_a_landing_stops_above_a_known_obstacle():
    loop = Loop((5, 0, 2), (0, 0, 2), obstacles=[pole(5, 0, 0.15, height=0.8)]).run(8, until=Status.ARRIVED)
    loop.navigator.land()
    settle(loop, 8, Status.BLOCKED)
    assert min(loop.clearances) > 0.08


@pytest.mark.parametrize("height", [1.5, 20])
def test_a_vehicle_that_hangs_in_the_air_has_not_landed(height):
    loop = Loop(start=(0, 0, height), go=False).run(1)
    loop.navigator.land()
    assert loop.run(4, stuck=True).setpoint.status is Status.NOT_FOLLOWING
    assert Status.LANDED not in loop.statuses


def test_a_spool_up_is_not_taken_for_being_stuck_until_it_has_lasted_too_long():
    loop = Loop(start=(0, 0, 0.31), go=False).run(0.2)
    loop.navigator.take_off()
    assert loop.run(6, stuck=True).setpoint.status is Status.TAKING_OFF
    assert Status.NOT_FOLLOWING not in loop.statuses
    assert loop.run(5, stuck=True).setpoint.status is Status.NOT_FOLLOWING


def test_a_take_off_first_brings_the_setpoint_back_onto_a_vehicle_that_was_carried():
    loop = Loop(start=(0, 0, 0.31), go=False).run(0.2)
    for _ in range(30):
        loop.simulation.vehicle.position = np.add(loop.position, (0.02, 0, 0))
        loop.run(0.1, stuck=True)
    assert loop.setpoint.position[0] < 0.1
    loop.navigator.take_off()
    asked = len(loop.setpoints)
    after = loop.run(4, stuck=True).setpoints[asked:]
    assert {setpoint.status for setpoint in after} == {Status.TAKING_OFF}
    risen = [setpoint.position[0] for setpoint in after if setpoint.position[2] > 0.4]
    assert risen and risen == pytest.approx([0.6] * len(risen), abs=0.05)


def test_a_take_off_is_refused_in_flight_and_under_a_fence_that_is_too_low():
    with pytest.raises(CamplanError, match="below already"):
        Loop(go=False).run(1).navigator.take_off()
    with pytest.raises(CamplanError, match=r"Raise fence\.max_z"):
        Loop(start=(0, 0, 0.31), go=False, parameters={"fence.max_z": -3}).run(0.2).navigator.take_off()
