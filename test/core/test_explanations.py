"""Each stop gives its place, its measure and the parameter at stake."""

import math
import re

import numpy as np
import pytest
from driving import LASER, LIDAR, SMALL, doorway, drive
from flying import Loop, box, pole
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros import Config, Status
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.planning.widest_gap import WidestWay, narrowest
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space


def ended(loop):
    while not loop.run(0.1).setpoint.finished:
        assert loop.simulation.time < 40, loop.setpoint.reason
    return loop.setpoint


@settings(max_examples=30)
@given(st.floats(0.25, 0.6), st.floats(0, math.tau), st.floats(1.5, 4), st.booleans(), st.booleans())
def test_the_widest_of_the_gaps_in_a_ring_is_found_from_either_side(width, bearing, radius, is_outside, flat):
    gaps, angles = (width, 0.7 * width, 0.5 * width), []
    halves = [math.asin((gap + 0.2) / 2 / radius) for gap in gaps]
    for number, half in enumerate(halves):
        first, last = number * math.tau / 3 + half, (number + 1) * math.tau / 3 - halves[(number + 1) % 3]
        angles += list(bearing + np.linspace(first, last, 100))
    rows = [(radius * math.cos(angle), radius * math.sin(angle), 0, 0.1, 0) for angle in angles]
    space = Space.of(Snapshot.empty()._replace(spheres=build_index(rows)), Config())
    space = space._replace(fence=space.fence.between_heights(0.0, 0.0), flat=flat)
    way = WidestWay(space, *((0.0, 0.0, 0.0), (7.0, 0.0, 0.0))[:: 1 - 2 * is_outside], 0.05, 0.55)
    while not way.is_over:
        way.advance(500)
    gap = narrowest(space, way.throat, 1.0)
    assert 2 * gap.room == pytest.approx(width, abs=0.015)
    assert math.dist(gap.middle[:2], (radius * math.cos(bearing), radius * math.sin(bearing))) < 0.1


@pytest.mark.parametrize(
    ("sensor", "width", "y", "depth"),
    [(LASER, 0.4, 0.0, 0.02), (LASER, 0.3, 1.2, 0.3), (LIDAR, 0.45, 0.0, 0.1)],
)
def test_a_narrow_door(sensor, width, y, depth):
    loop = drive(SMALL, sensor=sensor, obstacles=doorway(2, width, y, depth))
    end = ended(loop)
    assert end.status is Status.NO_PATH
    assert end.obstruction.measure == pytest.approx(width, abs=0.03)
    assert math.dist(end.obstruction.place[:2], (2 + depth / 2, y)) < 0.25
    assert (
        f"is {end.obstruction.measure:.2f} m; the robot needs 0.50 m (vehicle.width plus twice" in end.reason
    )
    assert all(each.obstruction for each in loop.setpoints if each.status is Status.NO_PATH)
    assert len({each.reason for each in loop.run(3).setpoints[-100:]}) <= 2  # or the status topic would flap


def test_a_door_too_narrow_for_a_drone():
    walls = [box((2, side * 3.25, 2), (0.1, 6, 4)) for side in (-1, 1)]
    fence = {"fence": {"min_x": -1, "min_y": -2, "max_y": 2, "max_z": 2}}
    end = ended(loop := Loop((5, 0, 1.2), (0, 0, 1.2), obstacles=walls, parameters=fence))
    assert any(each.status is Status.SEARCHING and "The widest gap" in each.reason for each in loop.setpoints)
    assert end.obstruction.measure == pytest.approx(0.5, abs=0.07)
    assert "the drone needs 0.80 m (twice vehicle.radius plus twice safety.margin)" in end.reason


def test_no_door_at_all():
    end = ended(drive(SMALL, obstacles=doorway(2, 0.01)))
    assert "There is no gap of even" in end.reason
    assert end.obstruction.place[0] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    ("goal", "scene", "words"),
    [
        (
            (2, 0, 1.5),
            {"obstacles": [pole(2, 0.35)]},
            r"is 0\.\d\d m from the surface of an obstacle; the drone needs 0\.40 m \(vehicle\.radius",
        ),
        ((2, 0, 1.5), {"parameters": {"fence.keep_out": [2, 0, 0.5]}}, "is in a zone of fence.keep_out"),
        (
            (2, -3, 1.5),
            {"parameters": {"fence.min_y": -1}},
            r"is 2\.00 m past the limit that fence\.min_y sets",
        ),
    ],
)
def test_a_target_where_it_cannot_be(goal, scene, words):
    end = ended(Loop(goal, **scene))
    assert re.search(words, end.reason), end.reason
    assert end.obstruction.place == pytest.approx(goal)


def test_a_joystick_that_is_held_back():
    loop = drive(SMALL, obstacles=doorway(1, 0.01), go=False).run(0.5)
    for _ in range(40):
        loop.navigator.set_velocity((0.5, 0, 0), loop.simulation.time)
        loop.run(0.1)
    assert loop.setpoint.status is Status.BLOCKED
    assert re.search(
        r"An obstacle, 0\.\d m ahead, .* which keeps 0\.05 m \(safety\.margin\)", loop.setpoint.reason
    )
    assert loop.setpoint.obstruction.measure == pytest.approx(loop.clearances[-1], abs=0.04)
