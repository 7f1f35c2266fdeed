"""Missions in closed loop: their steps, their progress, and outcomes that are final."""

import math

import numpy as np
import pytest
from driving import CAR, LIDAR, SMALL, drive, pen, wall
from flying import Loop, box, pole
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros import CamplanError, Config, Mission, Navigator, Status, VehicleState
from camplan_ros.missions.leg import Trail

BRIEF = {"mission.timeout": 4}
BLIND = {"sensor.required": False}
PENNED = pen(3, 5, 2, 4)


def go(*position, **more):
    return {"go": {"position": list(position), **more}}


def mission(*steps, **more):
    return Mission.from_dict({"version": 1, "steps": list(steps), **more})


def started(loop, *steps, **more):
    loop.navigator.cancel()
    loop.run(0.5).navigator.set_mission(mission(*steps, **more))
    return loop


def to_the_end(loop, seconds=60, **options):
    for _ in range(seconds * 10):
        if loop.run(0.1, **options).navigator.progress.outcome != "running":
            break
    return loop.navigator.progress


def speed_at(loop, place):
    nearest = np.linalg.norm(np.array(loop.track) - place, axis=1).argmin()
    assert math.dist(loop.track[nearest], place) < 0.5
    return np.linalg.norm(loop.setpoints[nearest].velocity)


def test_a_drone_takes_off_orbits_comes_home_and_stays_landed():
    orbit = {"orbit": {"center": [5, 0, 2], "radius": 2.5, "direction": "clockwise"}}
    loop = Loop(start=(0, 0, 0.15), go=False, obstacles=[pole(5, 0, 0.4)])
    vehicle, advance = loop.simulation.vehicle, loop.simulation.advance

    def advance_on_legs(setpoint):
        advance(setpoint)
        if vehicle.position[2] < 0.15:
            vehicle.position, vehicle.velocity = np.append(vehicle.position[:2], 0.15), np.zeros(3)

    loop.simulation.advance = advance_on_legs
    started(loop, {"take_off": {"height": 1.8}}, orbit, "home", "land")
    progress = to_the_end(loop)
    assert (progress.outcome, progress.missed, progress.step, progress.distance_left) == (
        "succeeded",
        [],
        3,
        0,
    )
    x, y = (np.array(loop.track)[:, :2] - (5, 0)).T
    assert np.unwrap(np.arctan2(y, x))[-1] - math.pi == pytest.approx(-math.tau, abs=0.2)
    on_orbit = loop.setpoints[int(np.argmax(x))]
    assert math.cos(on_orbit.yaw - math.pi) > 0.95
    assert not any(each.finished for each in loop.setpoints[:-5])
    assert (loop.run(1).setpoint.status, loop.setpoint.finished) == (Status.LANDED, True)
    with pytest.raises(CamplanError, match="no take_off"):
        loop.navigator.set_mission(mission(go(1, 0, 2)))


@pytest.mark.parametrize(
    ("make", "z"), [(lambda: Loop(go=False), 1.5), (lambda: drive(SMALL, sensor=LIDAR), 0)]
)
def test_it_passes_through_a_plain_go_and_stops_at_one_that_waits(make, z):
    loop = started(make(), go(4, 0), go(8, 1, wait=2), go(12, 1, speed=0.7))
    left = [loop.run(0.5).navigator.progress.distance_left for _ in range(12)]
    assert to_the_end(loop).outcome == "succeeded"
    assert speed_at(loop, (4, 0, z)) > 1.2
    assert 0.6 < speed_at(loop, (10.5, 1, z)) < 0.71
    assert 95 < sum(each.status is Status.ARRIVED for each in loop.setpoints) < 115
    assert left[0] == pytest.approx(12, abs=0.5)
    assert (np.diff(left) < 0.05).all()


def test_a_narrow_view_faces_its_path_and_leaves_the_point_to_the_camera():
    loop = Loop(go=False, parameters={"sensor.horizontal_fov": 1.5})
    started(loop, go(8, 0, 1.5, look_at=[4, 5, 1.5], speed=1))
    assert to_the_end(loop).outcome == "succeeded"
    abreast = next(each for each in loop.setpoints if each.position[0] > 4)
    assert (abs(abreast.yaw) < 0.2, abreast.gaze.world_from_camera[1, 0] > 0.95) == (True, True)
    assert loop.yaw == pytest.approx(math.atan2(5, -4), abs=0.1)


def test_a_slow_step_does_not_hold_back_a_drones_dodge():
    walker = {"cylinder": {"base": [7, 0, 0], "radius": 0.25, "height": 2.5, "velocity": [-1.6, 0, 0]}}
    loop = started(Loop(go=False, obstacles=[walker]), go(3, 0, 1.5, speed=0.1)).run(6)
    assert min(loop.clearances) > 0.1


def test_a_missed_step_is_listed_once_and_the_rounds_go_on():
    loop = started(drive(SMALL, parameters=BRIEF, obstacles=PENNED), go(4, 3), go(1, 0), repeat=2)
    progress = to_the_end(loop, 120)
    assert (progress.outcome, progress.missed, progress.round) == ("succeeded", [0], 1)
    assert "steps[0] was missed. No path" in progress.reason


def test_a_step_is_not_missed_while_it_is_paused_or_a_long_way_round_is_left():
    cup = [wall(3, 3.2, -5, 5), wall(-2, 3, 5, 5.2), wall(-2, 3, -5.2, -5)]
    loop = started(drive(SMALL, parameters=BRIEF | {"vehicle.max_speed": 1}, obstacles=cup), go(5, 0))
    loop.navigator.pause()
    loop.run(5).navigator.resume()
    assert (to_the_end(loop).outcome, loop.navigator.progress.missed) == ("succeeded", [])


def test_a_step_that_is_taken_for_a_while_is_waited_for():
    loop = drive(SMALL, parameters=BLIND)
    loop.navigator.set_mission(mission(go(4, 0), go(8, 0)))
    for tick in range(100):
        count = int(tick < 70)
        loop.navigator.observe_spheres([(4, 0, 0.2)] * count, [0.5] * count, None, loop.simulation.time)
        loop.run(0.1, points=lambda _: None)
    assert (loop.navigator.progress.step, loop.navigator.progress.missed) == (1, [])
    assert speed_at(loop, (4, 0, 0)) > 0


@pytest.mark.parametrize(
    "make", [lambda: drive(SMALL, parameters=BRIEF), lambda: Loop(go=False, parameters=BRIEF)]
)
def test_a_vehicle_that_does_not_follow_fails_the_mission_even_with_skip(make):
    loop = started(make(), go(4, 0), go(4, 4))
    progress = to_the_end(loop, 30, stuck=True)
    assert (progress.outcome, progress.step, progress.missed) == ("failed", 0, [0])
    assert math.dist(loop.run(4).position[:2], (0, 0)) < 1
    assert "The mission has failed" in loop.setpoint.reason


@pytest.mark.parametrize(
    "request_",
    [
        lambda it: it.cancel(),
        lambda it: it.set_target((0, 1, 1.5), 0.0),
        lambda it: it.land(),
        lambda it: it.set_velocity((0, 1, 0), 1.5),
    ],
)
def test_any_other_request_cancels_it_for_good(request_):
    loop = started(Loop(go=False, parameters=BLIND), go(20, 0), repeat=0).run(1)
    assert loop.navigator.progress.distance_left == math.inf
    request_(loop.navigator)
    assert (loop.run(5).navigator.progress.outcome, loop.position[0] < 4) == ("cancelled", True)


def test_home_is_found_by_the_trail_when_no_shorter_way_is_known():
    walls = [wall(-30, 3, 1, 1.2), wall(-30, 6, -1.2, -1)]
    loop = drive(SMALL, parameters={"sensor.max_range": 4, "vehicle.max_speed": 1}, obstacles=walls)
    started(loop, go(4.5, 0), go(4.5, 2.5), go(-3, 2.5), "home")
    assert (to_the_end(loop, 50).outcome, loop.navigator.progress.missed) == ("succeeded", [])
    assert min(x for x, _, _ in loop.track) > -8


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 1)), max_size=200))
def test_a_trail_leads_from_the_start_to_the_vehicle_without_a_loop(moves):
    trail, places = Trail(), np.cumsum([(0, 0), *moves], axis=0) * 0.2
    for x, y in places.tolist():
        trail.add((x, y, 0.0))
    apart = np.linalg.norm(trail.crumbs[:, None] - trail.crumbs, axis=2)
    assert not trail.crumbs[0].any() and math.dist(trail.crumbs[-1, :2], places[-1]) < 0.5
    assert (np.diag(apart, 1) < 0.8).all() and (apart[np.triu_indices(len(apart), 1)] >= 0.5 - 1e-9).all()


def test_home_moves_with_a_jump_of_odometry():
    navigator, position = Navigator(Config.from_dict(BLIND)), np.array([0, 0, 2.0])
    navigator.set_mission(mission(go(3, 0, wait=3), "home"))
    velocity = np.zeros(3)
    for tick in range(1000):
        setpoint = navigator.step(
            VehicleState(np.add(position, (0, 5 * (tick == 200), 0)), velocity), tick / 50
        )
        position, velocity = setpoint.position, setpoint.velocity
    assert navigator.progress.outcome == "succeeded"
    assert position == pytest.approx((0, 5, 2), abs=0.1)


@pytest.mark.parametrize(
    ("vehicle", "step", "words"),
    [
        (SMALL, "land", r"steps\[1\] is land.*differential"),
        (CAR, {"orbit": {"center": [5, 0], "radius": 1}}, r"steps\[1\].*min_turning_radius"),
        (SMALL, go(465_000, 5_249_000), r"steps\[1\] is 5,269,5.. m.*target.max_distance"),
        (SMALL, {"go": {"latitude": 47.4, "longitude": 8.5}}, r"steps\[1\] needs GPS. There has been no"),
    ],
)
def test_a_mission_is_refused_whole_and_the_last_task_stands(vehicle, step, words):
    loop = drive(vehicle, (3, 0)).run(0.2)
    with pytest.raises(CamplanError, match=words):
        loop.navigator.set_mission(mission(go(0, 3), step))
    assert loop.navigator.progress is None
    assert loop.run(8, until=Status.ARRIVED).position[0] > 2.5


def test_one_that_is_sent_before_any_odometry_is_checked_before_it_moves():
    loop = Loop(go=False)
    loop.navigator.set_mission(mission(go(3, 0), go(465_000, 0)))
    assert (loop.run(2).navigator.progress.outcome, math.hypot(*loop.position[:2]) < 0.1) == ("failed", True)


def test_a_plain_target_in_utm_coordinates_is_not_flown_towards():
    loop = Loop(go=False, obstacles=[box((9, 9, 1), (1, 1, 1))])
    loop.navigator.set_target((465_000, 5_249_000, 1.5), 0.0)
    assert "target.max_distance" in loop.run(2).setpoint.reason
    assert (loop.setpoint.finished, math.hypot(*loop.position[:2]) < 0.1) == (True, True)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"steps": [go(1, 0), go(2, 0, sped=1)]}, r"steps\[1\].go.sped.*Did you mean 'speed'"),
        ({"steps": [{"goto": {}}]}, r"steps\[0\].goto"),
        ({"steps": [{"go": None, "position": [1, 2, 3]}]}, r"steps\[0\].*indented"),
        ({"steps": [{"go": {}}]}, r"steps\[0\].go.position is missing"),
        ({"steps": [go(1, 0, latitude=4)]}, "both given"),
        ({"steps": [go(1, 0, yaw=90)]}, r"steps\[0\].go.yaw is 90"),
        ({"steps": [go(1, math.nan)]}, r"steps\[0\].go.position"),
        ({"steps": ["land", go(1, 0)]}, r"steps\[1\] comes after the landing"),
        ({"steps": [go(1, 0), "land"], "repeat": 2}, "in the next round"),
        ({"steps": []}, "one step or more"),
        ({"steps": ["home"] * 1001}, "up to 1,000"),
        ({"steps": ["home"], "version": 2}, "version is 2"),
        ({"steps": ["home"], "on_miss": "retry"}, "skip or abort"),
        ({"steps": ["home"], "fences": [{"corners": [[1, 2], [3, 4], [100, 5]]}]}, r"fences\[0\].*latitude"),
    ],
)
def test_an_error_names_the_step_and_the_key(values, words):
    with pytest.raises(CamplanError, match=words):
        Mission.from_dict({"version": 1} | values)


KEYS = st.sampled_from(
    ["go", "orbit", "home", "land", "position", "center", "radius", "look_at", "latitude", "corners"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
)


@given(JUNK, JUNK)
def test_any_values_are_read_or_refused_with_our_own_error(step, fence):
    try:
        read = mission(step, "home", fences=[fence])
    except CamplanError as error:
        assert "steps[" in str(error) or "fences[" in str(error)
    else:
        assert 1 <= len(read.steps) <= 2


def test_a_slow_turn_to_the_final_heading_is_no_miss():
    loop = started(drive(SMALL, parameters=BRIEF | {"vehicle.max_yaw_rate": 0.3}), go(1, 0, yaw=3))
    assert to_the_end(loop).missed == []


@pytest.mark.parametrize("radius", [1.5, 3])
def test_a_car_that_joins_an_orbit_head_on_does_not_circle_one_of_its_waypoints(radius):
    loop = drive(CAR, parameters=BLIND | {"vehicle.max_yaw_rate": 1.5})
    assert (
        to_the_end(started(loop, {"orbit": {"center": [8, 0], "radius": radius}}), 40).outcome == "succeeded"
    )


def test_a_place_behind_a_thin_wall_is_not_passed_from_this_side():
    loop = started(drive(SMALL, obstacles=[wall(-2, 1.5, 0.42, 0.47)]), go(0, 0.9), go(4, 0))
    assert to_the_end(loop).missed == []
    assert np.hypot(*(np.array(loop.track)[:, :2] - (0, 0.9)).T).min() < 0.5


def test_a_drone_that_starts_on_the_ground_must_take_off_first():
    loop = Loop(start=(0, 0, 0.15), go=False).run(1)
    with pytest.raises(CamplanError, match="no take_off"):
        loop.navigator.set_mission(mission(go(5, 0, 2)))
    with pytest.raises(CamplanError, match="Take off first"):
        loop.navigator.set_velocity((1, 0, 0), 1.0)
