"""What is too near, or was not measured, is not open; and a miss is, however it is written."""

import math

import numpy as np
import pytest
from bag_messages import laser_scan

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import SensorConfig
from camplan_ros.messages.lasers import MissClassifier
from camplan_ros.messages.scans import with_too_near_marked

CAMERA, LIDAR = SensorConfig(horizontal_fov=1.0, vertical_fov=0.6), SensorConfig()
_LEFT, _UP = np.meshgrid(np.linspace(0.8, -0.8, 40), np.linspace(0.6, -0.6, 30))
PIXELS = np.stack([np.ones_like(_UP), _LEFT, _UP], axis=-1)
_AZIMUTH, _ELEVATION = np.meshgrid(np.linspace(-math.pi, math.pi, 91), np.linspace(-0.5, 0.5, 9))
BEAMS = np.stack([np.cos(_AZIMUTH), np.sin(_AZIMUTH), np.tan(_ELEVATION)], axis=-1)


def marked(grid, sensor, rows=None, optical=False):
    """The points, and which of them stand for something too near."""
    points = grid.reshape(-1, 3).astype(np.float32)
    points = points[:, [1, 2, 0]] * (-1, -1, 1) if optical else points
    if optical:
        points[(grid == -np.inf).all(axis=-1).ravel()] = -np.inf
        points[(grid == np.inf).all(axis=-1).ravel()] = np.inf
    points = with_too_near_marked(points, rows or len(grid), sensor, optical=optical)
    return points, np.isclose(np.linalg.norm(points, axis=1), UNSEEN)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("optical", [False, True])
@pytest.mark.parametrize("sensor", [CAMERA, LIDAR], ids=["its view stated", "its view left out"])
def test_a_cameras_points_that_are_too_near_block_their_own_directions(sensor, optical):
    grid, near = 3 * PIXELS, np.zeros((30, 40), bool)
    grid[:8], grid[20, :9], near[5:12, 30:] = np.inf, np.nan, True
    grid[near] = -np.inf
    points, blocked = marked(grid, sensor, optical=optical)
    assert blocked.tolist() == near.ravel().tolist()
    assert unit(points[blocked]) == pytest.approx(unit(PIXELS[near]), abs=1e-4)


@pytest.mark.parametrize("rows", [30, 1])
def test_a_capped_camera_is_blocked_all_over_its_view(rows):
    points, blocked = marked(np.full_like(PIXELS, -np.inf), CAMERA, rows)
    x, y, z = unit(points[blocked]).T
    for angles, half in ((np.arctan2(y, x), 0.5), (np.arcsin(z), 0.3)):
        assert np.histogram(angles, 10, (-half, half))[0].all()


def test_without_a_grid_only_what_did_not_return_is_blocked():
    grid = 3 * PIXELS
    grid[:, 20:] = -np.inf
    points, blocked = marked(grid, CAMERA, rows=1)
    assert np.mean(points[blocked, 1] < 0) > 0.6 < blocked.sum()
    assert points[:20] == pytest.approx(grid[0, :20])


@pytest.mark.parametrize("has_returns", [True, False])
@pytest.mark.parametrize("share", [0.0, 0.2])
def test_gazebos_lidar_is_blocked_where_it_is_too_near_and_never_by_a_miss(has_returns, share):
    ranges = np.where((_ELEVATION < -0.2) & has_returns, 4.0, np.inf)
    near = np.random.default_rng(0).random(ranges.shape) < share
    with np.errstate(invalid="ignore"):
        points, blocked = marked(BEAMS * np.where(near, -np.inf, ranges)[..., None], LIDAR)
    assert blocked.tolist() == near.ravel().tolist()
    assert unit(points[blocked]) == pytest.approx(unit(BEAMS[near]), abs=0.03)


def read(misses, *stretches):
    """What a room's scan, with `stretches` of start, end and reading, shows at beam 100."""
    ranges = np.full(360, 4.0)
    for start, end, reading in stretches:
        ranges[start:end] = reading
    depth = misses.depths_of(laser_scan(ranges, 1.0), 12.0)[100]
    return "open" if math.isnan(depth) else "unseen" if depth == pytest.approx(UNSEEN) else "return"


@pytest.mark.parametrize("code", [0.0, 13.0])
@pytest.mark.parametrize("evidence", [[(0, 300, None)], [(80, 120, None), (120, 125, 11.0)]])
def test_a_laser_that_has_shown_how_it_writes_a_miss_sees_through_a_door(code, evidence):
    misses = MissClassifier()
    assert read(misses, (80, 120, code)) == "unseen"
    assert "never +inf" in misses.warning
    assert read(misses, *((start, end, reading or code) for start, end, reading in evidence)) == "open"
    assert read(misses, (80, 120, code)) == "open"
    assert not misses.warning
    assert read(misses, (80, 120, code), (120, 125, 0.12)) == "unseen", "a wall has come too near"
    assert read(misses, (0, 360, code)) == "unseen", "it is covered"
    assert read(misses, (80, 120, 13.0 - code)) == read(misses, (80, 120, math.nan)) == "unseen"


@pytest.mark.parametrize("code", [0.0, 13.0])
def test_a_laser_that_has_sent_infinity_means_something_else_by_any_other_value(code):
    misses = MissClassifier()
    assert read(misses, (80, 120, math.inf)) == "open"
    assert read(misses, (0, 300, code)) == "unseen"
    assert not misses.warning
