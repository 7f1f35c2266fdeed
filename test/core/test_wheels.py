"""Laws of wheeled motion and footprints."""

import math

import numpy as np
import pytest
from driving import CAR, LONG, ROUND, SMALL, WIDE_OMNI
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros import Config
from camplan_ros.geometry.angles import about_z
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.geometry.vectors import ZERO
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import FREELY, local_path_along
from camplan_ros.motion.rollout import following, sample
from camplan_ros.motion.wheels import driven, twist_of
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.flat import Flattener, footprint_gap
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

generators = st.integers(0, 2**32).map(np.random.default_rng)
configs = st.sampled_from([SMALL, LONG, WIDE_OMNI, CAR, ROUND]).map(Config.from_dict)


def floor(config, spheres=()):
    space = Space.of(Snapshot.empty()._replace(spheres=build_index(np.array(spheres))), config)
    return Flattener().flat(space, ZERO, False, 1.0)


@given(generators, configs)
def test_any_way_and_any_dodge_keep_the_limits_of_the_kind_and_end_at_rest(rng, config):
    vehicle, limits = config.vehicle, Limits.of(config)
    path = np.vstack([ZERO, rng.uniform(-4, 4, (3, 3)) * (1, 1, 0)])
    dodge = np.column_stack([rng.uniform(-2, 2, (2, 2)), (0, 0), np.sort(rng.uniform(-1, 2, 2))])
    local_path = local_path_along(floor(config), path, limits, 0.0, 1.0)
    spline = following(
        Knot(ZERO, ZERO, ZERO, rng.uniform(-3, 3), 0.0, 0.0), local_path, limits, 1.0, 3.0, dodge
    )
    times = np.linspace(0, spline[-1, 0], 600)
    knots = [sample(spline, time, True) for time in times]
    forward, left, rate = np.array([twist_of(knot) for knot in knots]).T
    positions, velocities, accelerations = np.array([knot[:3] for knot in knots]).transpose(1, 0, 2)
    assert (forward[-1], left[-1], rate[-1]) == ZERO
    assert np.hypot(forward, left).max() <= vehicle.max_speed + 1e-9
    assert forward.min() >= -vehicle.max_reverse_speed - 1e-9
    assert vehicle.kind == "omni" or np.abs(left).max() < 1e-9
    assert np.abs(rate).max() <= vehicle.max_yaw_rate + 1e-9
    assert (np.abs(rate) * vehicle.min_turning_radius - np.abs(forward)).max() <= 0.03
    assert np.linalg.norm(accelerations, axis=1).max() <= vehicle.max_acceleration
    rates = np.diff([forward, left, rate]) / times[1]
    assert np.abs(np.diff(rates[:2])).max() <= 21 * vehicle.max_acceleration * times[1]
    assert np.abs(np.diff(rates[2])).max() <= 120 * vehicle.max_yaw_rate * times[1]
    travelled = (velocities[1:] + velocities[:-1]) / 2 * times[1]
    assert np.diff(positions, axis=0) == pytest.approx(travelled, abs=2e-4)


@given(generators, st.floats(-4, 4))
def test_the_gap_of_a_footprint_is_that_of_its_outline(rng, yaw):
    circles = np.column_stack(
        [rng.uniform(-3, 3, (40, 2)), np.full(40, 0.2), rng.uniform(0, 0.2, 40), [0] * 40]
    )
    x, y = np.meshgrid(np.linspace(-0.2, 0.7, 91), np.linspace(-0.275, 0.275, 56))
    body = np.column_stack([x.ravel(), y.ravel()]) @ about_z(yaw)[:2, :2].T
    gap = (np.linalg.norm(body[:, None] - circles[:, :2], axis=2) - circles[:, 3]).min()
    found = footprint_gap(floor(Config.from_dict(CAR), circles), ZERO, yaw, math.inf)
    assert max(found, 0) == pytest.approx(max(gap, 0), abs=0.008)


def test_a_car_that_all_but_stands_changes_gear_without_waiting():
    limits, creeping = Limits.of(Config.from_dict(CAR)), Knot(ZERO, (-0.005, 0.0, 0.0), ZERO, 0.0, 0.0, 0.0)
    assert driven(creeping, (1.0, 0.0, 0.0), FREELY, limits).velocity[0] > 0.1


def test_only_what_reaches_the_height_of_the_body_stands_in_the_plane():
    spheres = [(2, 0, 0.2, 0.5, 0), (3, 0, 0.65, 0.5, 0), (4, 0, 0.9, 0.5, 0), (5, 0, -3, 0.5, 0)]
    table = floor(Config.from_dict(SMALL), spheres).spheres.table
    assert table[:, :4] == pytest.approx(np.array([(2, 0, 0, 0.5), (3, 0, 0, 0.4)]))
