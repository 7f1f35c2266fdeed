"""Following in closed loop: the distance, the view, the shots, and subjects that misbehave."""

import math

import numpy as np
import pytest
from flying import Loop, box, pole
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros import CamplanError, Config, ConfigError, Navigator, Status, VehicleState

FOLLOWER = {"target.distance": 3, "target.radius": 0.3, "vehicle.max_speed": 4, "vehicle.max_acceleration": 6}


def following(waypoints, start=(0, 0, 1.3), parameters=None, subject=None, **scene):
    parameters = FOLLOWER | {"shot.height": 0.4} | (parameters or {})
    return Loop(
        start=start, subject={"waypoints": waypoints} | (subject or {}), parameters=parameters, **scene
    )


def in_the_open(waypoints, parameters=None, **options):
    """No scans are taken, which makes it quick."""
    loop = following(waypoints, parameters={"sensor.required": False} | (parameters or {}), **options)
    loop.simulation.new_scans = list
    return loop


def offset(loop):
    return loop.position - loop.subject_position


def bearing(loop):
    return math.atan2(offset(loop)[1], offset(loop)[0])


def ranges(loop, since=0.0):
    places = [loop.simulation.subject.place_at((tick + 1) / 50) for tick in range(len(loop.track))]
    return np.linalg.norm(np.subtract(loop.track, places), axis=1)[round(50 * since) :]


@pytest.mark.parametrize(("rate", "noise"), [(1, 0.05), (10, 0.05), (30, 0.0), (10, 0.3)])
def test_it_keeps_the_distance_at_any_rate_of_updates(rate, noise):
    loop = in_the_open([[3, 0], [14, 0], [20, 6]], subject={"rate": rate, "noise": noise}).run(14)
    assert np.abs(ranges(loop, 4) - 3).max() < 1.0
    assert loop.statuses <= {Status.IDLE, Status.FOLLOWING}
    assert abs(math.remainder(bearing(loop) + math.pi - loop.setpoint.yaw, math.tau)) < 0.25


def test_it_backs_away_from_a_subject_that_walks_at_it():
    loop = following([[3, 0], [-6, 0]]).run(9)
    assert ranges(loop).min() > 1.8


@pytest.mark.parametrize("start", [(-30, 4, 6), (3.2, 0.9, 1.3), (3, 0, 4)], ids=["far", "near", "overhead"])
def test_it_engages_from_any_distance_without_overshooting(start):
    loop = in_the_open([[3, 0]], start=start).run(15)
    assert ranges(loop, 13) == pytest.approx(3, abs=0.3)
    assert ranges(loop).min() > min(ranges(loop)[0], 2.6) - 0.5


@pytest.mark.parametrize(
    ("waypoints", "speed"), [([[3, 0]], 1), ([[3, 0], [3, 0.6], [3.5, 0], [3, -0.5]], 0.15)]
)
@pytest.mark.parametrize("kind", ["free", "travel"])
def test_a_slow_or_standing_subject_does_not_swing_it_round(waypoints, speed, kind):
    loop = in_the_open(waypoints, {"shot.kind": kind}, subject={"speed": speed}).run(15)
    assert np.linalg.norm(np.subtract(loop.track, loop.track[0]), axis=1).max() < (1.0 if speed < 1 else 0.3)


def test_a_standing_subject_does_not_hide_itself_but_a_pole_beside_it_does():
    alone, beside = following([[3, 0]]).run(4), following([[3, 0]], obstacles=[pole(2.4, 0, 0.1)]).run(5)
    assert math.dist(alone.position, alone.track[0]) < 0.3
    assert abs(beside.position[1]) > 0.6
    assert beside.simulation.sees_subject()


def test_a_subject_with_no_radius_given_does_not_hide_itself_and_may_be_near():
    loop = following([[3, 0]], parameters={"target.radius": 0}).run(5)
    assert math.dist(loop.position, loop.track[0]) < 0.3
    near = in_the_open([[3, 0]], {"target.radius": 0, "target.distance": 0.75, "shot.height": 0}).run(8)
    assert ranges(near)[-1] == pytest.approx(0.75, abs=0.2)


def test_it_moves_before_a_corner_hides_the_subject():
    loop = following([[3, 0], [8, 0], [8, 6]], obstacles=[box((5.8, 2, 2), (2.6, 2.6, 4))]).run(9)
    assert loop.watch.share_in_view > 0.97
    assert min(loop.clearances) > 0.08


def test_it_goes_round_a_wall_to_a_subject_that_is_hidden():
    loop = following(
        [[4, 0]], obstacles=[box((1.5, 0, 3), (0.2, 7, 6))], parameters={"fence.max_z": 2.5}
    ).run(9)
    assert loop.simulation.sees_subject()
    assert ranges(loop)[-1] == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize(
    ("shot", "wanted"),
    [
        ({"shot.kind": "world", "shot.bearing": 0.0}, 0.0),
        ({"shot.kind": "travel", "shot.bearing": 1.57}, 3.14),
    ],
)
def test_a_shot_holds_its_bearing_and_height(shot, wanted):
    loop = in_the_open([[3, 0], [3, 20]], shot | {"shot.height": 1.5}).run(10)
    assert abs(math.remainder(bearing(loop) - wanted, math.tau)) < 0.15
    assert offset(loop)[2] == pytest.approx(1.5, abs=0.25)
    assert ranges(loop).min() > 2.0


def test_an_orbit_goes_round_at_its_rate_and_past_a_pole():
    shot = {"shot.kind": "orbit", "shot.orbit_rate": -0.5}
    loop = following([[3, 0]], parameters=shot, obstacles=[pole(3, 1.7, 0.1)]).run(12)
    angles = np.unwrap([math.atan2(y, x - 3) for x, y, _ in loop.track])
    assert angles[-1] - angles[0] == pytest.approx(-6, abs=0.8)
    assert np.abs(ranges(loop) - 3).max() < 0.9


def test_a_shot_gives_way_to_the_view():
    shot = {"shot.kind": "world", "shot.bearing": 1.57, "fence.max_z": 2.5}
    loop = following([[3, 0]], parameters=shot, obstacles=[box((3, 1.5, 2), (2, 0.2, 4))]).run(7)
    assert loop.watch.share_in_view > 0.95
    assert 1.57 < bearing(loop) < 2.8


def test_a_lost_subject_is_sought_where_it_was_heading_and_found_again():
    loop = in_the_open([[3, 0], [40, 0]]).run(5)
    last = loop.subject_position
    loop.run(12, updates=lambda update: None)
    assert Status.SEEKING in loop.statuses
    assert (loop.setpoint.status, loop.setpoint.finished, loop.setpoint.subject) == (
        Status.SUBJECT_LOST,
        True,
        "",
    )
    assert loop.setpoint.gaze.center[0] - last[0] == pytest.approx(1.4 * 1.5, abs=0.5)
    assert loop.run(9).setpoint.status is Status.FOLLOWING
    assert ranges(loop)[-1] < 4


def level_ranges(loop, place):
    return np.linalg.norm(np.subtract(loop.track, place)[:, :2], axis=1)


@pytest.mark.parametrize(("speed", "rate", "height"), [(1.4, 10, 0.4), (2.5, 10, 2.0), (1.4, 1, 0.4)])
def test_it_keeps_off_a_subject_that_stopped_when_its_updates_did(speed, rate, height):
    subject = {"speed": speed, "rate": rate}
    loop = in_the_open([[3, 0], [3 + 6 * speed, 0]], {"shot.height": height}, subject=subject)
    loop.run(13, updates=lambda update: update if update[1] <= 6 else None)
    assert Status.SEEKING in loop.statuses
    assert level_ranges(loop, loop.subject_position).min() > 0.6


def test_the_place_where_a_subject_was_lost_does_not_bar_a_later_goal():
    loop = in_the_open([[3, 0]]).run(1).run(2, updates=lambda update: None)
    loop.navigator.set_route([(3, 0, 1.3)])
    assert loop.run(5, updates=lambda update: None).setpoint.status is Status.ARRIVED


@pytest.mark.parametrize("stray", [3, 5])
def test_a_stray_update_at_a_low_rate_does_not_send_it_at_the_subject(stray):
    loop = in_the_open([[3, 0]], subject={"rate": 1})
    loop.run(10, updates=lambda update: (update[0] + (stray * (update[1] == 5), 0, 0), update[1]))
    assert level_ranges(loop, loop.subject_position).min() > 2.5
    assert loop.statuses <= {Status.IDLE, Status.FOLLOWING}


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 2**32))
def test_updates_that_jump_freeze_or_come_out_of_order_never_make_the_setpoint_jump(seed):
    random = np.random.default_rng(seed)
    loop = in_the_open([[3, 0], [20, 0]]).run(2)  # which checks every setpoint
    for _ in range(6):
        shift, delay = (
            random.normal(0, 10.0 ** random.integers(-1, 4), 3),
            random.choice([0, 0, 0.3, -5, 100]),
        )
        loop.run(random.uniform(0.1, 0.7), updates=lambda u, s=shift, d=delay: (u[0] + s, u[1] - d))
    assert loop.run(1).setpoint.subject == "target"
    assert np.isfinite(loop.setpoint.gaze.world_from_camera).all()


def test_a_subject_neither_interrupts_a_landing_nor_moves_a_paused_vehicle():
    loop = in_the_open([[3, 0], [20, 0]]).run(0.1)
    loop.navigator.pause()
    assert math.dist(loop.run(3).position, loop.track[0]) < 0.1
    assert loop.setpoint.gaze.center == pytest.approx(loop.subject_position, abs=0.5)
    loop.navigator.resume()
    loop.navigator.land()
    assert loop.run(1).setpoint.status is Status.LANDING


def test_a_subject_on_another_clock_is_reported_and_not_followed():
    navigator = Navigator(Config.from_dict(FOLLOWER | {"sensor.required": False}))
    navigator.set_target((9, 0, 0), 1.8e9)
    setpoint = navigator.step(VehicleState(np.zeros(3), np.zeros(3)), 0.0)
    assert setpoint.status is Status.IDLE
    assert "another clock" in setpoint.reason


@pytest.mark.parametrize("stamp", [0.5, -100, 100], ids=["repeated", "old", "future"])
def test_an_ignored_update_neither_replaces_a_route_nor_undoes_cancel(stamp):
    loop = in_the_open([[3, 0]]).run(1)
    loop.navigator.set_route([(-9, 0, 1.3)])
    assert loop.run(0.4, updates=lambda update: (update[0], stamp)).setpoint.status is Status.MOVING
    loop.navigator.cancel()
    assert loop.run(0.4, updates=lambda update: (update[0], stamp)).setpoint.status is Status.IDLE
    assert loop.run(0.4).setpoint.status is Status.FOLLOWING


def test_of_an_update_and_a_command_in_one_tick_the_later_stands():
    navigator = Navigator(Config.from_dict(FOLLOWER | {"sensor.required": False}))
    state = VehicleState(np.zeros(3), np.zeros(3))
    navigator.set_target((3, 0, 0), 0.0)
    navigator.cancel()
    assert navigator.step(state, 0.0).status is Status.IDLE
    navigator.cancel()
    navigator.set_target((3, 0, 0), 0.02)
    assert navigator.step(state, 0.02).status is Status.FOLLOWING


def test_a_subject_that_leaves_the_fence_far_behind_is_reported():
    loop = in_the_open([[3, 0], [11, 0], [4, 0]], {"fence.max_x": 2})
    assert loop.run(1).setpoint.status is Status.FOLLOWING
    assert loop.run(4).setpoint.status is Status.TARGET_OUTSIDE_FENCE
    assert not loop.setpoint.finished and loop.position[0] > 1.5
    assert loop.run(6).setpoint.status is Status.FOLLOWING


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("", (0, 0, 0), 0), "name"),
        (("a", (0, math.nan, 0), 0), "Subject 'a'"),
        (("a", (0, 0, 0), None), "stamp"),
    ],
)
def test_a_bad_update_is_refused(arguments, text):
    with pytest.raises(CamplanError, match=text):
        Navigator(Config.from_dict(FOLLOWER)).observe_subject(*arguments)


def test_parameters_that_leave_no_place_to_be_are_refused():
    with pytest.raises(ConfigError, match=r"target.distance is 0.5, but must be over 0.7"):
        Config.from_dict(FOLLOWER | {"target.distance": 0.5})
    with pytest.raises(ConfigError, match=r"shot.height is 4, but must be less"):
        Config.from_dict(FOLLOWER | {"shot.height": 4})
    with pytest.raises(CamplanError, match=r"target.distance is 0"):
        Navigator().observe_subject("a", (0, 0, 0), 0.0)


def test_a_spike_in_the_measured_yaw_rate_is_no_jump_of_odometry():
    navigator = Navigator(Config.from_dict({"sensor.required": False}))
    for tick, rate in enumerate((0, 150, 0)):
        setpoint = navigator.step(VehicleState(np.zeros(3), np.zeros(3), 0.0, rate), 0.02 * tick)
    assert setpoint.status is Status.IDLE


def test_following_ends_when_the_distance_is_set_to_zero():
    loop = in_the_open([[4, 0], [9, 0]]).run(1)
    loop.navigator.reconfigure(Config.from_dict(loop.navigator.config.to_dict() | {"target.distance": 0}))
    assert loop.run(2, updates=lambda _: None).setpoint.status is Status.IDLE


def test_one_sighting_does_not_draw_it_far():
    loop = Loop(go=False, parameters={"target.distance": 4}).run(0.5)
    loop.navigator.set_target((30, 0, 1.5), loop.simulation.time)
    assert loop.run(8).setpoint.status is Status.SUBJECT_LOST
    assert Status.SEEKING in loop.statuses and 1 < loop.position[0] < 5
