import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros.geometry.angles import quick_atan2
from camplan_ros.geometry.hermite import interpolate
from camplan_ros.geometry.icosphere import icosphere, ordered_directions
from camplan_ros.geometry.lattice import NO_KEY, key_of, lookup, new_table, store
from camplan_ros.geometry.sphere_index import build_index, cast_ray, nearest_surface, ray_to_sphere
from camplan_ros.geometry.welzl import enclosing_ball

generators = st.integers(0, 2**32).map(np.random.default_rng)


def ball(points):
    return enclosing_ball(np.array(points, float), 0, len(points))


def smallest_radius_by_trial(points):
    radii = []
    for count in range(1, 5):
        for first, *others in combinations(points, count):
            edges = np.reshape(others, (-1, 3)) - first
            center = first + np.linalg.lstsq(edges, (edges**2).sum(axis=1) / 2, rcond=None)[0]
            radii.append(np.linalg.norm(points - center, axis=1).max())
    return min(radii)


@pytest.mark.parametrize(
    ("points", "center", "radius"),
    [
        ([(1, 2, 3)] * 4, (1, 2, 3), 0),
        ([(0, 0, 0), (1, 0, 0), (4, 0, 0), (2, 0, 0)], (2, 0, 0), 2),
        ([(0, 0, 0), (6, 0, 0), (3, 1, 0)], (3, 0, 0), 3),
        (list(np.ndindex(3, 3, 3)), (1, 1, 1), math.sqrt(3)),
        (icosphere(2) + 551155, (551155,) * 3, 1),
    ],
)
def test_known_balls(points, center, radius):
    found_center, found_radius = ball(points)
    assert found_center == pytest.approx(center, abs=1e-6)
    assert found_radius == pytest.approx(radius, abs=1e-6)


@given(generators, st.integers(1, 8), st.sampled_from(["general", "lattice", "coplanar"]))
def test_a_ball_encloses_its_points_and_none_is_smaller(rng, count, kind):
    points = rng.integers(0, 3, (count, 3)) * 0.1 if kind == "lattice" else rng.normal(size=(count, 3))
    points[:, 2] *= kind != "coplanar"
    center, radius = ball(points)
    assert np.linalg.norm(points - center, axis=1).max() <= radius + 1e-12
    assert radius == pytest.approx(smallest_radius_by_trial(points), abs=1e-6)


def test_icospheres_have_the_thesis_sizes_and_are_evenly_spread():
    assert [len(icosphere(level)) for level in range(4)] == [12, 42, 162, 642]
    nearest = np.arccos(np.sort(icosphere(3) @ icosphere(3).T, axis=1)[:, -2])
    assert nearest.max() < 1.25 * nearest.min()


def test_directions_stray_ever_farther_and_thin_out_by_region():
    full, thinned = ordered_directions(3, thinned=False), ordered_directions(3, thinned=True)
    assert full[0] == pytest.approx((1, 0, 0))
    assert (np.diff(thinned[:, 0]) < 1e-9).all()
    assert np.array_equal(thinned[:214], full[:214])
    assert len(thinned) == 214 + 214 // 2 + 214 // 4


def test_a_ray_stops_at_a_sphere_and_may_only_leave_one_that_it_starts_in():
    center = (5.0, 0.0, 0.0)
    assert ray_to_sphere((0.0, 0.6, 0.0), (1.0, 0.0, 0.0), center, 1.0) == pytest.approx(4.2)
    assert ray_to_sphere((0.0, 1.1, 0.0), (1.0, 0.0, 0.0), center, 1.0) == math.inf
    assert ray_to_sphere((4.5, 0.0, 0.0), (1.0, 0.0, 0.0), center, 1.0) == 0
    assert ray_to_sphere((4.5, 0.0, 0.0), (-1.0, 0.0, 0.0), center, 1.0) == math.inf


@given(generators, st.integers(0, 300), st.booleans())
def test_the_index_answers_as_a_loop_over_all_spheres_does(rng, count, along_an_axis):
    table = np.column_stack([rng.integers(-8, 8, (count, 3)), rng.uniform(0.05, 1.5, count), np.zeros(count)])
    index, origin = build_index(table), tuple(rng.uniform(-9, 9, 3))
    direction = tuple(np.eye(3)[rng.integers(3)] if along_an_axis else rng.choice(icosphere(2)))
    hits = [ray_to_sphere(origin, direction, tuple(sphere[:3]), sphere[3] + 0.3) for sphere in table]
    assert cast_ray(index, origin, direction, 12.0, 0.3, 0.0) == pytest.approx(min([12.0, *hits]))
    gaps = np.linalg.norm(table[:, :3] - origin, axis=1) - table[:, 3]
    assert nearest_surface(index, origin, 2.0)[0] == pytest.approx(gaps.min(initial=2.0))


@given(generators, st.floats(0.1, 5))
def test_a_hermite_piece_meets_both_knots_and_its_derivatives_agree(rng, duration):
    start, end = (tuple(map(tuple, knot)) for knot in rng.normal(size=(2, 3, 3)))

    def at(time):
        return np.array(interpolate(start, end, duration, time))

    assert at(0.0) == pytest.approx(np.array(start))
    assert at(duration) == pytest.approx(np.array(end), abs=1e-8)
    time = rng.uniform(0, duration)
    assert (at(time + 1e-6) - at(time - 1e-6))[:2] / 2e-6 == pytest.approx(at(time)[1:], abs=1e-4)


@given(st.floats(-math.pi + 0.01, math.pi - 0.01), st.floats(1e-3, 1e3))
def test_quick_atan2_is_within_its_stated_error(angle, length):
    assert quick_atan2(length * math.sin(angle), length * math.cos(angle)) == pytest.approx(angle, abs=0.002)


@given(generators)
def test_the_table_keeps_the_first_value_of_each_cell(rng):
    table, expected = new_table(200), {}
    for value, cell in enumerate(map(tuple, rng.integers(-3, 3, (200, 3)).tolist())):
        assert store(table, key_of(cell), value) == expected.setdefault(cell, value)
    assert lookup(table, key_of((9, 9, 9))) == NO_KEY
