import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros import Config
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.geometry.vectors import ZERO
from camplan_ros.motion.collision_check import static_risk
from camplan_ros.motion.heading import Heading
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import local_path_along
from camplan_ros.motion.rollout import NO_DODGE, arriving, following, sample
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.ground import Ground
from camplan_ros.world.seen import FieldOfView
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

LIMITS = Limits.of(Config())
REST = Knot(ZERO, ZERO, ZERO, 0.0, 0.0, 0.0)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def open_space(*spheres):
    """All within 10 m has been seen."""
    empty = Snapshot.empty()
    seen = empty.seen._replace(
        cells=np.ones((80, 80, 80), bool), fov=FieldOfView(math.pi, -1.0, 1.0), corner=(-40, -40, -40)
    )
    return Space.of(empty._replace(spheres=build_index(np.array(spheres)), seen=seen), Config())


def hop(*end):
    return arriving(REST, tuple(map(float, end)), LIMITS, False)


def risk(space, spline, limits=LIMITS):
    return static_risk(space, spline, 0.0, limits, False)[0]


@given(generators, st.floats(0.3, 6), st.floats(1, 12), st.floats(0, 1))
def test_a_candidate_continues_its_start_keeps_the_limits_and_ends_at_rest(rng, speed, acceleration, share):
    limits, path = (
        Limits(speed, acceleration, 5 * acceleration),
        np.vstack([ZERO, rng.uniform(-6, 6, (3, 3))]),
    )
    start = REST._replace(velocity=tuple(rng.uniform(-0.57, 0.57, 3) * speed))
    local_path = local_path_along(open_space(), path, limits._replace(speed=0.995 * speed), 0.0, 0.0)
    spline = following(start, local_path, limits, share, 0.2, NO_DODGE)
    times = np.linspace(0, spline[-1, 0], 400)
    states = np.array([sample(spline, time, False)[:3] for time in times])
    assert np.array_equal(states[0], start[:3])
    assert not states[-1, 1:].any()
    assert np.linalg.norm(states[:, 1], axis=1).max() <= speed * 1.001
    assert np.linalg.norm(states[:, 2], axis=1).max() <= acceleration * 1.001
    assert np.linalg.norm(np.diff(states[:, 2], axis=0), axis=1).max() <= 1.2 * limits.jerk * times[1]


def test_verification_passes_a_clear_spline_and_fails_each_kind_of_fault():
    space, spline = open_space(), hop(3, 0, 0)
    assert risk(space, spline) == 0
    assert risk(open_space((1.5, 0.55, 0, 0.1, 0)), spline) == 0
    assert risk(open_space((1.5, 0.45, 0, 0.1, 0)), spline) > 0
    assert risk(space._replace(fence=space.fence.between_heights(-1.0, 1.0)), hop(0, 0, 1.1)) > 0
    assert risk(space._replace(ground=Ground(np.full((20, 20), -1.0), -4.0, -4.0)), hop(0, 0, -0.7)) > 0
    assert risk(space, hop(10.5, 0, 0)) > 0
    assert risk(space, spline, LIMITS._replace(speed=1.0)) == math.inf
    assert risk(space, spline, LIMITS._replace(acceleration=1.0)) == math.inf


def test_from_inside_the_margin_only_ways_that_get_no_closer_pass():
    space = open_space((0.45, 0, 0, 0.1, 0))
    assert risk(space, hop(-1, 0, 0)) == risk(space, hop(0, 0, 0)) == 0
    assert risk(space, hop(0.01, 0, 0)) > 0


@given(st.floats(-3.1, 3.1), st.floats(-3, 3), st.floats(0.2, 8), st.sampled_from([0.005, 0.02, 0.1]))
def test_the_heading_turns_the_short_way_within_its_rate(start, turn, max_rate, period):
    heading, turned = Heading(start), 0.0
    heading.aim = math.remainder(start + turn, math.tau)
    for _ in range(round((abs(turn) / max_rate + 3) / period)):
        before = heading.yaw
        heading.advance(period, max_rate)
        assert abs(heading.rate) <= max_rate
        turned += math.remainder(heading.yaw - before, math.tau)
    assert turned == pytest.approx(turn, abs=0.01)
