import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import minimum_filter
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from camplan_ros import Config
from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.lattice import key_of, key_sum
from camplan_ros.perception.clusters import clusterer
from camplan_ros.perception.layer import VoxelLayer
from camplan_ros.perception.range_image import depths_round
from camplan_ros.perception.scan import DROPPED, read_scan
from camplan_ros.perception.sightlines import bin_in_sight, bins_in_sight
from camplan_ros.perception.voxel_filter import VOXEL, thin
from camplan_ros.world.ground import Ground
from camplan_ros.world.seen import COLUMNS, ROWS, bin_of

generators = st.integers(0, 2**32).map(np.random.default_rng)
CONFIG = Config.from_dict({"sensor.min_range": 0.5, "sensor.max_range": 20.0})


def scan_of(points):
    return read_scan(points, np.eye(4), None, CONFIG)


def places(records):
    return np.column_stack([records[axis] for axis in "xyz"])


cells = st.tuples(*[st.integers(-(2**22), 2**22) | st.integers(-2, 2)] * 3)


@given(cells, cells)
def test_keys_add_as_their_cells_do(cell, step):
    assert key_sum(key_of(cell), key_of(step)) == key_of(tuple(np.add(cell, step).tolist()))


def test_returns_fall_into_the_bins_that_the_controller_looks_up():
    points = np.random.default_rng(0).normal(0, 8, (3000, 3)).astype(np.float32)
    points[::7, 1] = np.nan
    bins, ranges = scan_of(points).bins, np.linalg.norm(points, axis=1)
    kept = (ranges >= 0.5) & (ranges <= 20)
    assert np.array_equal(bins != DROPPED, kept)
    expected = np.array([bin_of(*azimuth_and_elevation(tuple(point))) for point in points[kept].tolist()])
    assert np.array_equal(bins[kept], expected @ (ROWS, 1))


@settings(max_examples=10)
@given(generators)
def test_many_sight_lines_are_those_of_each_place_alone(rng):
    pose, origin = np.eye(4), rng.uniform(-1e5, 1e5, 3)
    pose[:3, :3] = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
    pose[:3, 3] = origin + rng.normal(size=3)
    scan, offsets = read_scan(np.empty((0, 3)), pose, None, CONFIG), rng.normal(0, 9, (3, 500)).astype("f4")
    bins, depths = bins_in_sight(scan.setup, tuple(origin.tolist()), offsets, 500)
    alone = np.array([bin_in_sight(scan, tuple(place)) for place in (origin + offsets.T).tolist()])
    assert depths == pytest.approx(alone[:, 2], abs=1e-4)
    assert 0.05 < np.mean(bins != DROPPED) < 0.95
    assert np.mean(bins == np.maximum(alone[:, :2] @ (ROWS, 1), DROPPED)) > 0.99  # but for a bin's very edge


@settings(max_examples=10)
@given(generators)
def test_a_bin_sees_as_far_as_the_nearest_return_about_it(rng):
    nearest = np.where(rng.random((COLUMNS, ROWS)) < 0.1, rng.uniform(1, 30, (COLUMNS, ROWS)), np.inf)
    blocked = rng.random(nearest.shape) < 0.05
    expected = minimum_filter(nearest, 3, mode=("wrap", "nearest"))
    expected[np.isinf(expected) & ~minimum_filter(~blocked, 3, mode=("wrap", "nearest"))] = 0
    assert np.array_equal(depths_round(nearest, blocked, 1), expected)


@pytest.mark.parametrize(("count", "stride"), [(5, 0.01), (5000, 0.01), (60_000, 0.1)])
def test_each_hit_is_the_mean_of_the_returns_in_its_voxel(count, stride):
    wander = np.random.default_rng(0).normal(0, stride, (count, 3)).cumsum(axis=0) % 8 + (2, -4, -4)
    on_a_border = (np.abs(wander / VOXEL - np.round(wander / VOXEL)) < 1e-3).any(axis=1)
    wander[2::11] = wander[on_a_border] = np.nan
    scan = scan_of(wander)
    _, voxel, returns = np.unique(
        np.floor(scan.points / VOXEL), axis=0, return_inverse=True, return_counts=True
    )
    means = np.column_stack([np.bincount(voxel.ravel(), axis) / returns for axis in scan.points.T])
    hits = thin(scan, Ground.unknown())
    gaps, which = cKDTree(means).query(places(hits))
    assert len(hits) == len(means)
    assert gaps.max() < 1e-4
    assert np.array_equal(hits["returns"], returns[which])


def test_returns_from_known_ground_share_patches_far_from_the_origin():
    pose, (x, y) = np.eye(4), np.mgrid[2.025:4:0.05, 0.025:2:0.05]
    pose[:3, 3] = 500_000, -4_000_000, 1.55
    floor = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, -1.5)])
    scan = read_scan(np.vstack([floor, (3.05, 1.05, -1.3)]), pose, None, CONFIG)
    hits = thin(scan, Ground(np.full((40, 40), 0.05), 500_000 - 8.0, -4_000_000 - 8.0))
    assert hits["returns"].tolist() == [64] * 25 + [1]
    first_and_last = places(hits)[[0, -1]] - pose[:3, 3]
    assert first_and_last == pytest.approx(np.array([(2.2, 0.2, -1.5), (3.05, 1.05, -1.3)]), abs=1e-4)


@settings(max_examples=10)
@given(generators)
def test_rough_ground_gives_no_two_hits_one_key_and_loses_no_return(rng):
    grass = rng.uniform((2, -1, -0.05), (4, 1, 0.15), (2000, 3))
    hits = thin(scan_of(grass), Ground(np.zeros((40, 40)), -8.0, -8.0))
    assert len(set(hits["key"].tolist())) == len(hits)
    assert hits["returns"].sum() == len(grass)


def test_a_growing_wall_is_covered_in_every_scan_and_its_patches_do_not_last():
    y, z = np.meshgrid(np.arange(0.05, 1.6, VOXEL), np.arange(0.05, 1.6, VOXEL))
    wall = np.column_stack([np.full(y.size, 5.05), y.ravel(), z.ravel()])
    layer, patches = VoxelLayer(clusterer("numba")), []
    for number, count in enumerate([*range(200, 256, 4), *[256] * 11]):
        # A scan a second: if it grew faster, it would pass for a mover.
        layer.take_in(scan_of(wall[:count].repeat(6, axis=0)), float(number), CONFIG, "points")
        raised = wall[2 * len(y) : count]  # its foot passes for ground
        gaps = np.linalg.norm(raised[:, None] - layer.still[:, :3], axis=2) - layer.still[:, 3]
        assert gaps.min(axis=1).max() < 0
        patches.append(np.count_nonzero(layer.voxels["patched"]))
    assert max(patches) > 0
    assert patches[-1] == 0
