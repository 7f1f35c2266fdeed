"""The laws of routes that are made into curves."""

import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from camplan_ros.offline.bezier import ROUNDING, car_segments, lifted, rounded
from camplan_ros.routers.config_space import ConfigSpace, Steering, densified, route_length
from camplan_ros.world.prior_map import PriorMap

SEEDS = st.integers(0, 10_000)
CLEARANCE = 0.3
FAR_OFF = PriorMap.of_points(np.array([(99.0, 99, 0)]))


def wandering(random, flatten=1):
    """Legs from a centimetre to some metres long."""
    legs = random.normal(size=(random.integers(2, 8), 3)) * (1, 1, flatten)
    return (legs * 10 ** random.uniform(-2, 0.5, (len(legs), 1))).cumsum(axis=0)


def along(curve, count=2000):
    return curve.at(np.linspace(0, curve.length, count))


@given(SEEDS)
def test_a_rounded_route_keeps_its_ends_and_its_clearance_and_is_no_longer(seed):
    random = np.random.default_rng(seed)
    route, open_air = wandering(random), ConfigSpace.of(FAR_OFF, CLEARANCE)
    points = np.repeat(route, 300, axis=0) + random.normal(0, 0.4, (300 * len(route), 3))
    points = points[cKDTree(densified(open_air, route, 0.005)).query(points)[0] > CLEARANCE + 1e-4]
    curve = rounded(ConfigSpace.of(PriorMap.of_points(points), CLEARANCE), route)
    places = along(curve)
    assert places[[0, -1]] == pytest.approx(route[[0, -1]], abs=1e-9)
    assert cKDTree(points).query(places)[0].min() >= CLEARANCE - ROUNDING
    assert curve.length <= route_length(open_air, route) + 1e-6
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).sum() == pytest.approx(curve.length, rel=0.01)


def test_a_corner_is_cut_widely_in_the_open_with_no_step_in_the_curvature_and_tightly_at_a_post():
    route = np.array([(0, 0, 0), (4, 0, 0), (4, 4, 0.0)])
    wide = rounded(ConfigSpace.of(FAR_OFF, CLEARANCE), route)
    tight = rounded(ConfigSpace.of(PriorMap.of_points(np.array([(3.65, 0.35, 0)])), CLEARANCE), route)
    assert wide.length < 7.5 < tight.length < 8
    assert wide.turning == pytest.approx(math.pi / 2, rel=0.01)
    assert np.abs(np.diff(wide.curvatures)).max() < 0.1 * wide.curvatures.max()


def test_waypoints_that_repeat_change_nothing():
    route, cspace = np.array([(0, 0, 0), (4, 0, 0), (4, 4, 0.0)]), ConfigSpace.of(FAR_OFF, CLEARANCE)
    assert rounded(cspace, route.repeat(2, axis=0)).length == rounded(cspace, route).length


@given(SEEDS)
@example(5628)  # a hairpin
def test_a_lifted_curve_climbs_evenly_over_the_same_ground(seed):
    level = rounded(ConfigSpace.of(FAR_OFF, CLEARANCE), wandering(np.random.default_rng(seed), flatten=0))
    places = along(lifted(level, 1.0, 1.0 + level.length / 2))
    assert places[:, 2] == pytest.approx(np.linspace(1, 1 + level.length / 2, len(places)), abs=2e-3)
    assert places[:, :2] == pytest.approx(along(level)[:, :2], abs=5e-3)


@given(SEEDS, st.floats(0.3, 3), st.booleans())
def test_a_cars_segments_follow_its_steering_and_keep_its_heading_at_each_stop(seed, radius, may_reverse):
    route = np.random.default_rng(seed).uniform(-3, 3, (4, 3))
    cspace = ConfigSpace.of(FAR_OFF, CLEARANCE, Steering(radius, may_reverse))
    segments = car_segments(cspace, route)
    poses = np.array(
        [
            np.hstack([curve.points[[0, -1], :2], curve.tangents[[0, -1], :2] * (-1 if backwards else 1)])
            for curve, backwards in segments
        ]
    ).reshape(-1, 4)
    first, last = ((x, y, math.cos(yaw), math.sin(yaw)) for x, y, yaw in route[[0, -1]])
    assert np.vstack([first, poses[1::2]]) == pytest.approx(np.vstack([poses[::2], last]), abs=1e-4)
    assert sum(curve.length for curve, _ in segments) == pytest.approx(route_length(cspace, route), abs=1e-3)
    assert max(curve.curvatures.max() for curve, _ in segments) <= 1.002 / radius
    assert may_reverse or [backwards for _, backwards in segments] == [False]
