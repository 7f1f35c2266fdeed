import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros.files.obstacles import Box, Capsule, Cylinder, SceneGround
from camplan_ros.sim.worlds import CloudWorld, SolidWorld

REACH = 12.0


def random_world(random):
    def place():
        return tuple(random.uniform(-5, 5, 3))

    center = place()
    solids = [
        Box(place(), tuple(random.uniform(0.2, 4, 3)), random.uniform(-3, 3)),
        Cylinder(place(), random.uniform(0.1, 2), random.uniform(0.1, 4)),
        Capsule(place(), place(), random.uniform(0.1, 1)),
        Capsule(center, center, random.uniform(0.1, 2)),
    ]
    fold, run = random.uniform(-3, 3), random.choice([2, math.inf])
    return SolidWorld(SceneGround(-4, random.uniform(-0.5, 0.5), fold, fold + run), solids)


@given(st.integers(0, 2**32))
def test_a_beam_is_free_up_to_its_range_and_ends_on_a_surface(seed):
    random = np.random.default_rng(seed)
    world, origin = random_world(random), random.uniform(-3, 3, 3)
    directions = random.normal(size=(30, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    ranges = world.cast(origin, directions, REACH)
    if world.distance(origin) < 0:
        assert not ranges.any()
        return
    for direction, length in zip(directions, ranges, strict=True):
        steps = np.linspace(0, min(length, REACH), 12)
        distances = [world.distance(origin + step * direction) for step in steps]
        assert min(distances) > -1e-6
        assert math.isinf(length) or distances[-1] < 1e-6


@pytest.mark.parametrize("side", [1.0, -1.0])
@pytest.mark.parametrize(
    "solid",
    [
        lambda x: Box((x, 0, 0), (4, 2, 2), math.pi / 2),
        lambda x: Cylinder((x, 0, -1), 1, 2),
        lambda x: Capsule((x, -2, 0), (x, 2, 0), 1),
        lambda x: Capsule((x, 0, 0), (x, 0, 0), 1),
    ],
)
def test_known_ranges_ahead_and_behind(solid, side):
    world, beams = SolidWorld(None, [solid(5 * side)]), np.array([[side, 0, 0], [-side, 0, 0], [0, 0, 1]])
    assert world.cast(np.zeros(3), beams, REACH) == pytest.approx([4, math.inf, math.inf])
    assert world.distance(np.zeros(3)) == pytest.approx(4)
    assert world.distance(np.array([5 * side, 0, 0])) == pytest.approx(-1)


def test_the_distance_to_a_slope_is_measured_square_to_it():
    world = SolidWorld(SceneGround(0, math.radians(30), 2), [])
    assert world.distance(np.array([-5, 0, 1])) == pytest.approx(1)
    assert world.distance(np.array([2, 0, 1])) == pytest.approx(math.cos(math.radians(30)))


def test_a_ramp_ends_in_a_level():
    world, above = SolidWorld(SceneGround(0, math.radians(45), 2, 3), []), np.array([9.0, 0, 3])
    assert world.distance(above) == pytest.approx(2)
    assert world.cast(above, np.array([[0, 0, -1.0], [1.0, 0, 0]]), REACH) == pytest.approx([2, math.inf])


def test_a_recorded_wall_hides_what_is_behind_it():
    wall = np.mgrid[3:4, -1:1:0.05, -1:1:0.05].reshape(3, -1).T
    world = CloudWorld(np.vstack([wall, wall + np.array([2, 0, 0])]))
    beams = np.array([[1.0, 0, 0], [0, 1.0, 0]])
    assert world.cast(np.zeros(3), beams, REACH) == pytest.approx([3, math.inf])
    assert world.cast(np.array([4.0, 0, 0]), beams, REACH) == pytest.approx([1, math.inf])


def test_clearance_counts_every_recorded_point_though_beams_see_fewer():
    points = np.random.default_rng(0).uniform(0, 0.2, (2000, 3))
    assert CloudWorld(points).distance(np.ones(3)) == pytest.approx(np.linalg.norm(points - 1, axis=1).min())
