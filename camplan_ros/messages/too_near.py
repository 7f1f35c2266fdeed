"""Minus infinity in a cloud: something is there, too near to measure (REP 117).

Such a point has lost its direction, which is found again from its place in the grid. A depth camera writes
-inf on every axis. Gazebo's lidar multiplies the beam's direction by its range, so a miss has the signs of
that direction, and a point that is too near has the opposite ones.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import SensorConfig
from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.messages.axes import turned_forward
from camplan_ros.world.seen import BIN


def with_too_near_marked(points: Array, rows: int, sensor: SensorConfig, *, optical: bool) -> Array:
    """A cloud's (N, 3) `points` with x forward, and at range UNSEEN where they were too near.

    `rows` is the cloud's height. With one row there is no grid, and further points are added at the end.
    """
    forward = turned_forward(points) if optical else points
    if not (points == -np.inf).any():
        return forward
    (x, y, z), returned = points.T, np.isfinite(forward[:, 0]) & (forward[:, 0] != 0)
    has_signs = bool((np.isinf(x) & ((x != y) | (x != z)) & np.isinf(y)).any())
    is_camera = (sensor.horizontal_fov < math.pi or not has_signs) and not (forward[returned, 0] < 0).any()
    by_signs = has_signs and not is_camera
    suspects = np.flatnonzero(np.isinf(x) if by_signs else forward[:, 0] == -np.inf)
    if not len(suspects) or (rows == 1 and by_signs):
        return forward
    if rows == 1:
        return np.vstack([forward, UNSEEN * _silent_directions(forward[returned], sensor)])
    grid = np.where(returned[:, None], forward, np.nan).reshape(rows, -1, 3)
    row, column = np.divmod(suspects, grid.shape[1])
    directions = (_pixel_directions if is_camera else _beam_directions)(grid, row, column, sensor)
    if by_signs:
        is_near = (np.sign(np.nan_to_num(forward[suspects])) * directions).sum(axis=1) < 0
        suspects, directions = suspects[is_near], directions[is_near]
    forward[suspects] = UNSEEN * directions
    return forward


def _pixel_directions(grid: Array, row: Array, column: Array, sensor: SensorConfig) -> Array:
    """Unit vectors. Where no returns show otherwise, the image fills the view from its top left."""
    across, down = _one_for_each_column(grid), _one_for_each_column(grid.swapaxes(0, 1))
    half_width = math.tan(min(sensor.horizontal_fov / 2, 1.4))
    low, high = np.tan(np.clip(_elevations(sensor), -1.4, 1.4)) * math.hypot(1, half_width)
    left = _evenly(across[:, 1] / across[:, 0], half_width, -half_width)[column]
    up = _evenly(down[:, 2] / down[:, 0], high, low)[row]
    directions = np.column_stack([np.ones(len(row)), left, up])
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _beam_directions(grid: Array, row: Array, column: Array, sensor: SensorConfig) -> Array:
    """Unit vectors. Where no returns show otherwise, the beams fill the view from its bottom right."""
    across, down = _one_for_each_column(grid), _one_for_each_column(grid.swapaxes(0, 1))
    half_width = sensor.horizontal_fov / 2
    azimuths = _evenly(np.arctan2(across[:, 1], across[:, 0]), -half_width, half_width)
    elevations = _evenly(np.arctan2(down[:, 2], np.hypot(down[:, 0], down[:, 1])), *_elevations(sensor))
    return _direction(azimuths[column], elevations[row])


def _silent_directions(returns: Array, sensor: SensorConfig) -> Array:
    """Unit vectors, a bin apart, to wherever in the view nothing has returned."""
    half_width, (low, high) = sensor.horizontal_fov / 2, _elevations(sensor)
    spans = (-half_width, half_width), (low - 1e-6, high + 1e-6)
    x, y, z = returns.T
    counts, *edges = np.histogram2d(
        np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), [math.ceil((b - a) / BIN) for a, b in spans], spans
    )
    middles = [(each[:-1] + each[1:]) / 2 for each in edges]
    column, row = np.nonzero(counts == 0)
    return _direction(middles[0][column], middles[1][row])


def _one_for_each_column(grid: Array) -> Array:
    """A return, or NaN if the column has none."""
    return grid[np.isfinite(grid[..., 0]).argmax(axis=0), np.arange(grid.shape[1])]


def _evenly(values: Array, first: float, last: float) -> Array:
    """The evenly spaced series of which `values` are known, or failing that one from `first` to `last`."""
    steps = np.diff(values)
    known = np.flatnonzero(np.isfinite(steps))
    if not len(known):
        return np.linspace(first, last, len(values))
    middle = known[len(known) // 2]
    return values[middle] + wrapped(float(np.median(steps[known]))) * (np.arange(len(values)) - middle)


def _elevations(sensor: SensorConfig) -> tuple[float, float]:
    middle, half = sensor.vertical_fov_center, sensor.vertical_fov / 2
    return middle - half, middle + half


def _direction(azimuths: Array, elevations: Array) -> Array:
    level = np.cos(elevations)
    return np.column_stack([level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)])
