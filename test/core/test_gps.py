"""Placing the world frame on the Earth, and the steps and fences that need it."""

import cmath
import math

import numpy as np
import pytest
from driving import LIDAR, SMALL, drive
from flying import Loop
from geographiclib.geodesic import Geodesic
from hypothesis import given
from hypothesis import strategies as st
from test_missions import BLIND, go, mission, started, to_the_end

from camplan_ros import CamplanError, Config, Navigator, VehicleState
from camplan_ros.config import GpsConfig
from camplan_ros.missions.georeference import Georeference, east_north
from camplan_ros.missions.steps import GeoPoint
from camplan_ros.world.boundary import Boundary

ZURICH = 47.3977, 8.5456


def degrees(east, north, origin=ZURICH):
    line = Geodesic.WGS84.Direct(*origin, math.degrees(math.atan2(east, north)), math.hypot(east, north))
    return line["lat2"], line["lon2"]


def at(east, north, **more):
    return dict(zip(("latitude", "longitude"), degrees(east, north), strict=True)) | more


def test_a_thousandth_of_a_degree_has_its_known_length():
    origin = GeoPoint(45, 0)
    assert east_north(origin, GeoPoint(45.001, 0)) == pytest.approx(111.132j, abs=0.01)
    assert east_north(origin, GeoPoint(45, 0.001)) == pytest.approx(78.847, abs=0.01)


@given(st.floats(-80, 80), st.sampled_from([-179.9999, 0, 100]), st.floats(-3, 3), st.integers(0, 100))
def test_noisy_fixes_along_a_line_give_the_heading_and_outliers_do_not_move_it(
    latitude, longitude, heading, seed
):
    georeference, noise = Georeference(), np.random.default_rng(seed).normal(0, 1, (150, 2))
    for index, (east, north) in enumerate(noise):
        earth = 0.3 * index * cmath.rect(1, -heading) + complex(east + 500 * (index % 40 == 39), north)
        fix = GeoPoint(*degrees(earth.real, earth.imag, (latitude, longitude)))
        georeference.observe(fix, np.array([0.3 * index, 7, 0]), index, 1.0, GpsConfig())
        assert index > 15 or "north" in georeference.trouble(GpsConfig())
    assert georeference.trouble(GpsConfig(), 150) == ""
    assert math.dist(georeference.world_from(GeoPoint(latitude, longitude))[:2, 3], (0, 7)) < 1.8
    assert "s old" in georeference.trouble(GpsConfig(), 200)


def with_fixes(loop, seconds, heading, accuracy=0.3):
    for _ in range(seconds * 5):
        earth = complex(*loop.run(0.2).position[:2]) * cmath.rect(1, -heading)
        loop.navigator.observe_fix(*degrees(earth.real, earth.imag), loop.simulation.time, accuracy=accuracy)
    return loop


def test_a_gps_step_is_refused_until_the_heading_is_known_and_then_reached():
    loop, there = drive(SMALL, (0, 0), LIDAR), mission({"go": at(-3, 4)})
    with pytest.raises(CamplanError, match=r"accurate to 9\.0 m.*gps\.max_error"):
        with_fixes(loop, 1, 2.0, accuracy=9).navigator.set_mission(there)
    with pytest.raises(CamplanError, match="move the vehicle about 4 m"):
        with_fixes(loop, 1, 2.0).navigator.set_mission(there)
    loop.navigator.set_target((5, 0, 0), 0.0)
    with_fixes(loop, 5, 2.0).navigator.set_mission(there)
    assert with_fixes(loop, 10, 2.0).navigator.progress.outcome == "succeeded"
    assert abs(complex(*loop.position[:2]) - (-3 + 4j) * cmath.rect(1, 2.0)) < 0.4


def test_an_aligned_frame_needs_no_motion_and_heights_are_above_home():
    loop = Loop(start=(2, 1, 3), go=False, parameters=BLIND | {"gps.aligned": True})
    with_fixes(loop, 2, 0.0).navigator.set_mission(mission({"go": at(6, 5, height=2, yaw=1.0)}))
    assert with_fixes(loop, 7, 0.0).navigator.progress.outcome == "succeeded"
    assert (*loop.position, loop.yaw) == pytest.approx((6, 5, 5, 1), abs=0.2)


def test_it_keeps_to_its_fences_on_the_way_and_refuses_a_step_beyond_them():
    corners = [degrees(*each) for each in ((-2, -2), (12, -2), (12, 12), (8, 12), (8, 2), (-2, 2))]
    fences = [{"keep": "in", "corners": corners}, {"keep": "out", **at(4, 0, radius=0.5)}]
    loop = Loop(go=False, parameters=BLIND)
    loop.navigator.set_origin(*ZURICH)
    with pytest.raises(CamplanError, match=r"steps\[1\] is outside fences\[0\]"):
        started(loop, go(1, 0), go(4, 8), fences=fences)
    assert to_the_end(started(loop, {"go": at(10, 10)}, fences=fences)).missed == []
    x, y, _ = np.array(loop.track).T
    assert (y[-1] > 9.5, ((x > 8.3) | (y < 1.7)).all(), np.hypot(x - 4, y).min() > 0.8) == (True, True, True)


@given(st.integers(0, 100), st.sampled_from([0.03, 0.05, 0.2]))
def test_a_masks_boundary_covers_every_forbidden_cell_that_borders_on_a_free_one(seed, resolution):
    forbidden = np.kron(np.random.default_rng(seed).random((5, 7)) < 0.4, np.ones((4, 4), bool))
    circles = Boundary.round_cells(forbidden, resolution, (1.0, -2.0)).circles
    rows, columns = np.nonzero(forbidden[:, :-1] & ~forbidden[:, 1:])
    for corner in np.column_stack([columns + 1, rows]) * resolution + (1, -2):
        assert (np.hypot(*(circles[:, :2] - corner).T) - circles[:, 2]).min() < 1e-9


@pytest.mark.parametrize(("outage", "outcome", "end"), [(2, "succeeded", (2, 5)), (9, "failed", (0, 0))])
def test_after_odometry_resets_it_holds_until_it_is_placed_anew_or_fails(outage, outcome, end):
    navigator = Navigator(Config.from_dict(BLIND | {"gps.aligned": True, "mission.timeout": 4}))
    position, velocity, shift = np.array([0, 0, 2.0]), np.zeros(3), np.zeros(3)
    for tick in range(1200):
        if tick == 250:
            shift = position * (1, 1, 0)
        setpoint = navigator.step(VehicleState(position - shift, velocity), tick / 50)
        position, velocity = setpoint.position + shift, setpoint.velocity
        if not 250 <= tick < 250 + 50 * outage:
            navigator.observe_fix(*degrees(*position[:2]), tick / 50, accuracy=0.3)
        if tick == 5:
            navigator.set_mission(mission({"go": at(4, 0, wait=2)}, {"go": at(6, 5)}))
    assert navigator.progress.outcome == outcome
    assert setpoint.position[:2] == pytest.approx(end, abs=0.3)


def test_a_mission_that_is_sent_again_in_the_air_keeps_its_heights():
    loop, there = Loop(start=(0, 0, 0.15), go=False), {"go": at(5, 0, height=2)}
    loop.navigator.set_origin(*ZURICH)
    for _ in range(2):
        assert to_the_end(started(loop, "take_off", there)).outcome == "succeeded"
        assert loop.position[2] == pytest.approx(2.2, abs=0.2)
