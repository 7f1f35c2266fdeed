"""Finds kerbs, planks and other things too low to be told from the ground, but too high for wheels.

Their edges rise more abruptly than ground does. Each scan is compared with itself alone, so an error in
the sensor's tilt makes no step. Their far sides sink under the view before the robot is round them, so each
is taken to go on into its own shadow, until something returns from there.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector, add, distance, row, set_row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.voxel_filter import RAISED
from camplan_ros.world.ground import STEEPEST

_CELL, _SIZE = 0.1, 81  # metres; and cells across the window round the vehicle
_TALL = 0.3  # metres; what is higher is an obstacle anyway, and may be someone who moves on
_FOOT, _EVIDENCE, _COLUMNS = 3, 4, 5  # of a step, after the place of its top
_SEVERAL, _FEWEST_CELLS = 4, 50  # returns in a cell, and such cells, that show a floor's noise
_SIGMAS = 7.0  # of that noise, from its lowest return to its highest
_DETECTION, _SURE, _MOST_EVIDENCE = 2.0, 3.0, 8.0
_FLAT = 0.02  # metres above a step's foot, within which the floor shows that it is gone
_RADIUS = 0.08  # metres, of the sphere on each
_SHADOW = 0.15, 0.3, 0.45  # metres behind a step
_MOST_STEPS, _FARTHEST = 5_000, 50.0  # and metres


class StepDetector:
    def __init__(self) -> None:
        self._steps, self._shadows = np.empty((0, _COLUMNS)), np.empty((0, 3))
        self.spheres = np.empty((0, 5))

    def update(self, scan: Scan, most: float) -> bool:
        """Wheels climb `most` metres. True if the spheres have changed."""
        x, y = ((math.floor(value / _CELL) - _SIZE // 2) * _CELL for value in scan.setup.body[:2])
        before, corner = self.spheres, (x, y, 0.0)
        lowest, highest, runners_up, spreads = _extremes(scan.points, scan.setup.body, corner)
        noise = float(np.quantile(spreads, 0.75)) if len(spreads) >= _FEWEST_CELLS else 0.0
        feet = _feet(lowest, highest, runners_up, max(most, min(_SIGMAS * noise, RAISED)))
        steps, is_new = _weighed(self._steps, corner, feet, highest, scan.setup.body)
        behind = _behind(steps[is_new, :3], scan.setup.world_from_sensor[:3, 3])
        shadows = _unshown(np.concatenate([self._shadows, behind]), corner, highest, scan.setup.body)
        self._steps, self._shadows = steps[-_MOST_STEPS:], shadows[-_MOST_STEPS:]
        tops = np.concatenate([self._steps[self._steps[:, _EVIDENCE] >= _SURE, :3], self._shadows])
        self.spheres = np.column_stack([tops, np.full(len(tops), _RADIUS), np.zeros(len(tops))])
        return not np.array_equal(before, self.spheres)


def _behind(tops: Array, eye: Array) -> Array:
    away = (tops - eye) * (1, 1, 0)
    away /= np.linalg.norm(away, axis=1, keepdims=True).clip(_CELL)
    return np.concatenate([tops + depth * away for depth in _SHADOW])


@kernel
def _unshown(shadows: Array, corner: Vector, highest: Array, vehicle: Vector) -> Array:
    """The first of the `shadows` in each cell that has returned nothing."""
    kept, count, is_taken = np.empty_like(shadows), 0, highest[:, :, 2] > -math.inf
    for shadow in range(len(shadows)):
        place = row(shadows, shadow)
        i, j, inside = _cell_of(place, corner)
        if not (inside and is_taken[i, j]) and distance(place, vehicle) < _FARTHEST:
            set_row(kept, count, place)
            count += 1
        if inside:
            is_taken[i, j] = True
    return kept[:count]


@lean_kernel
def _cell_of(point: Vector, corner: Vector) -> tuple[int, int, bool]:
    i, j = math.floor((point[0] - corner[0]) / _CELL), math.floor((point[1] - corner[1]) / _CELL)
    return i, j, 0 <= i < _SIZE and 0 <= j < _SIZE


@kernel
def _extremes(points: Array, body: Vector, corner: Vector) -> tuple[Array, Array, Array, Array]:
    """Each cell's lowest and highest return, but for what is overhead; the z of the next highest; and noise.

    That is one sigma of the heights in each low cell with several returns.
    """
    lowest, highest = np.full((_SIZE, _SIZE, 3), np.inf), np.full((_SIZE, _SIZE, 3), -np.inf)
    runners_up = np.full((_SIZE, _SIZE), -np.inf)
    moments, spreads, count = np.zeros((_SIZE, _SIZE, 3)), np.empty(_SIZE**2), 0
    for index in range(len(points)):
        point = row(points, index)
        (i, j, inside), height = _cell_of(point, corner), point[2] - body[2]
        if inside and height < 2 * _TALL + STEEPEST * distance(point, body):
            set_row(moments[i], j, add(row(moments[i], j), (1.0, height, height**2)))
            if point[2] < lowest[i, j, 2]:
                set_row(lowest[i], j, point)
            runners_up[i, j] = max(runners_up[i, j], min(point[2], highest[i, j, 2]))
            if point[2] > highest[i, j, 2]:
                set_row(highest[i], j, point)
    for i in range(_SIZE):
        for j in range(_SIZE):
            returns, total, squares = row(moments[i], j)
            if returns >= _SEVERAL and highest[i, j, 2] - lowest[i, j, 2] < RAISED:
                spreads[count] = math.sqrt(max(squares - total**2 / returns, 0.0) / (returns - 1))
                count += 1
    return lowest, highest, runners_up, spreads[:count]


@kernel
def _feet(lowest: Array, highest: Array, runners_up: Array, most: float) -> Array:
    """The height of the floor beside each cell that holds a step; else NaN."""
    feet = np.full((_SIZE, _SIZE), np.nan)
    for i in range(2, _SIZE - 2):
        for j in range(2, _SIZE - 2):
            if highest[i, j, 2] > -math.inf and _has_neighbor(highest, runners_up[i, j], i, j, most):
                feet[i, j] = _foot(lowest, highest, i, j, most)
    return feet


@lean_kernel
def _has_neighbor(highest: Array, runner_up: float, i: int, j: int, most: float) -> bool:
    """Whether another return in or next to a cell is nearly as high as its highest. A speck stands alone."""
    for a in range(i - 1, i + 2):
        for b in range(j - 1, j + 2):
            runner_up = runner_up if (a, b) == (i, j) else max(runner_up, highest[a, b, 2])
    return runner_up > highest[i, j, 2] - 0.7 * most


@lean_kernel
def _foot(lowest: Array, highest: Array, i: int, j: int, most: float) -> float:
    """Several cells must be that low, since one may hold a reflection."""
    feet, tallest, abrupt, lower, present = 0.0, -math.inf, False, 0, 0
    for a in range(i - 2, i + 3):
        for b in range(j - 2, j + 3):
            x, y, rise = sub(row(highest[i], j), row(lowest[a], b))
            if rise > most:
                feet, lower = feet + lowest[a, b, 2], lower + 1
                abrupt |= rise > most + STEEPEST * math.sqrt(x * x + y * y)
            tallest, present = max(tallest, highest[a, b, 2]), present + (rise > -math.inf)
    return feet / lower if abrupt and lower > present // 7 and tallest - feet / lower < _TALL else math.nan


@kernel
def _weighed(
    steps: Array, corner: Vector, feet: Array, highest: Array, vehicle: Vector
) -> tuple[Array, Array]:
    """The known `steps` that are still there, and then the new ones; and which have just become sure.

    It uses up `feet`.
    """
    kept, count = np.empty((len(steps) + _SIZE**2, _COLUMNS)), 0
    is_new = np.zeros(len(kept), np.bool_)
    for step in range(len(steps)):
        (i, j, inside), evidence = _cell_of(row(steps, step), corner), steps[step, _EVIDENCE]
        if inside and not math.isnan(feet[i, j]):
            evidence, feet[i, j] = min(evidence + _DETECTION, _MOST_EVIDENCE), math.nan
        elif inside and -math.inf < highest[i, j, 2] < steps[step, _FOOT] + _FLAT:
            evidence -= 1.0
        if evidence > 0.0 and distance(row(steps, step), vehicle) < _FARTHEST:
            is_new[count] = steps[step, _EVIDENCE] < _SURE <= evidence
            count = _put(kept, count, row(steps, step), steps[step, _FOOT], evidence)
    for i in range(_SIZE):
        for j in range(_SIZE):
            if not math.isnan(feet[i, j]):
                count = _put(kept, count, row(highest[i], j), feet[i, j], _DETECTION)
    return kept[:count], is_new[:count]


@lean_kernel
def _put(steps: Array, count: int, top: Vector, foot: float, evidence: float) -> int:
    set_row(steps, count, top)
    steps[count, _FOOT], steps[count, _EVIDENCE] = foot, evidence
    return count + 1
