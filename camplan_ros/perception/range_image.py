"""How far a scan saw in each direction: coarse bins that absorb a pose's error, and fine ones that do not.

Loops that only do arithmetic are kept apart from those that branch or look things up,
so that the compiler can run them on several points at a time.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.seen import BIN, COLUMNS, ROWS

FINE_BIN, FINE_COLUMNS, FINE_ROWS = BIN / 2, 2 * COLUMNS, 2 * ROWS
SHELL, SHELLS = 0.5, 16  # metres of range to a count of clutter; and how many there are
_WIDEST_GAP = 5  # bins between a lidar's rings
_RARE = 0.04  # the share of gaps that may be wider: those are holes in the scene
_HIDDEN = 1e300  # farther than any return, but short of none
_TOGETHER = 0.1  # metres, and share of the range, between returns of one thing in neighbouring bins
BATCH = 1024  # points, whose working arrays fit the processor's first cache


class RangeImage(NamedTuple):
    fine: Array  # the nearest return in each fine bin, or inf
    nearest: Array  # the same for each bin, without the specks
    row_gap: int  # bins from one of the sensor's rows to the next
    specks: Array  # how many bins held a return that stands alone, as rain and dust do, by SHELL of range


@kernel
def range_image(fine: Array, planar: bool) -> RangeImage:
    nearest, specks = np.empty((COLUMNS, ROWS)), np.zeros(SHELLS)
    for column in range(COLUMNS):
        left, right = fine[2 * column], fine[2 * column + 1]
        for row in range(ROWS):
            nearest[column, row] = min(left[2 * row], left[2 * row + 1], right[2 * row], right[2 * row + 1])
    if planar:  # to a laser, a table's leg is a lone return too
        return RangeImage(fine, nearest, 1, specks)
    row_gap = _row_gap(nearest)
    return RangeImage(fine, _without_specks(nearest, row_gap, specks), row_gap, specks)


@kernel
def _row_gap(nearest: Array) -> int:
    """The gap that nearly all keep within, of those between two returns of a column from one surface."""
    counts = np.zeros(_WIDEST_GAP + 1, np.int64)
    for column in range(0, COLUMNS, 2):
        last, below = -ROWS, 0.0
        for row in range(ROWS):
            depth = nearest[column, row]
            if depth < math.inf:
                is_pair = row - last <= _WIDEST_GAP and 0.8 * below < depth < 2.2 * below
                counts[row - last if is_pair else 0] += 1
                last, below = row, depth
    gap, total, wider = _WIDEST_GAP, counts[1:].sum(), 0
    while gap > 1 and wider + counts[gap] < max(_RARE * total, COLUMNS / 18):
        gap, wider = gap - 1, wider + counts[gap]
    return gap


@kernel
def _without_specks(nearest: Array, row_gap: int, specks: Array) -> Array:
    cleaned = nearest.copy()
    for column in range(COLUMNS):
        for row in range(ROWS):
            depth = nearest[column, row]
            if depth < SHELL * SHELLS and _stands_alone(nearest, column, row, row_gap):
                cleaned[column, row] = math.inf
                specks[int(depth / SHELL)] += 1
    return cleaned


@lean_kernel
def _stands_alone(nearest: Array, column: int, row: int, row_gap: int) -> bool:
    depth, neighbors = nearest[column, row], -1
    for beside in (column - 1, (column + 1) % COLUMNS, column):
        for line in range(max(row - row_gap, 0), min(row + row_gap + 1, ROWS)):
            neighbors += abs(nearest[beside, line] - depth) < _TOGETHER * (1.0 + 0.5 * depth)
        if neighbors > 0:
            return False
    return True


@kernel
def depths_round(nearest: Array, blocked: Array, row_gap: int) -> Array:
    """The nearest return in the bins about each; 0 where there is none and one of them is `blocked`.

    Where rows lie farther apart than bins, the next row above and the next below count.
    """
    depths, across = np.empty_like(nearest), np.empty(ROWS)
    for column in range(COLUMNS):
        left, right, here = (column - 1) % COLUMNS, (column + 1) % COLUMNS, depths[column]
        for row in range(ROWS):
            hidden = blocked[left, row] | blocked[column, row] | blocked[right, row]
            depth = min(nearest[left, row], nearest[column, row], nearest[right, row])
            across[row] = here[row] = min(depth, _HIDDEN if hidden else math.inf)
        _spread(across, here, row_gap)
        _spread(across[::-1], here[::-1], row_gap)
        for row in range(ROWS):
            here[row] = 0.0 if here[row] == _HIDDEN else here[row]
    return depths


@lean_kernel
def _spread(returns: Array, depths: Array, row_gap: int) -> None:
    """Lower each of a column's `depths` to the last of the `returns` before it, if that is near enough."""
    last, age = math.inf, 0
    for row in range(len(depths)):
        depths[row] = min(depths[row], last if age < max(row_gap - 1, 1) else math.inf)
        last, age = (returns[row], 0) if returns[row] < math.inf else (last, age + 1)


@lean_kernel
def is_mostly_beyond(nearest: Array, depth: float) -> bool:
    balance = 0
    for column in range(COLUMNS):
        for row in range(ROWS):
            balance += int(depth < nearest[column, row] < math.inf) - int(nearest[column, row] <= depth)
    return balance > 0


@lean_kernel
def bracketing_depth(fine: Array, azimuth: float, elevation: float) -> float:
    """The nearest return in the four fine bins about a direction; 0 unless there are some on all sides."""
    column = int(azimuth * (1 / FINE_BIN) + FINE_COLUMNS / 2 + 0.5) % FINE_COLUMNS
    row = min(max(int(elevation * (1 / FINE_BIN) + FINE_ROWS / 2 + 0.5), 1), FINE_ROWS - 1)
    rising = fine[column - 1, row - 1], fine[column, row]
    falling = fine[column - 1, row], fine[column, row - 1]
    return min(min(rising), min(falling)) if min(max(rising), max(falling)) < math.inf else 0.0


@lean_kernel
def flat_row(flat: Array, index: int) -> Vector:
    """One of the points of an array that is `flat`: x, y, z, x, y, z and so on."""
    return flat[3 * index], flat[3 * index + 1], flat[3 * index + 2]


@kernel
def new_columns(count: int) -> Array:
    """Room for points in single precision, a column each: the layout that the compiler does best with."""
    return np.empty((3, count), np.float32)


@lean_kernel
def column_of(points: Array, index: int) -> Any:
    return points[0, index], points[1, index], points[2, index]


@lean_kernel
def set_column(points: Array, index: int, point: Any) -> None:
    points[0, index], points[1, index], points[2, index] = point


@lean_kernel
def in_single(point: Vector) -> Any:
    return np.float32(point[0]), np.float32(point[1]), np.float32(point[2])


@lean_kernel
def polar_of(offset: Any) -> tuple[float, float, float]:
    """The depth, azimuth and elevation of an `offset` in single precision."""
    x, y, z = offset
    return math.sqrt(x * x + y * y + z * z), _atan2(y, x), _atan2(z, math.sqrt(x * x + y * y))


@lean_kernel
def _atan2(y: Any, x: Any) -> Any:
    """`quick_atan2` in single precision, in which division is three times as fast."""
    single = np.float32
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), single(1e-30))
    angle = ratio * (single(math.pi / 4) + (single(1) - ratio) * (single(0.2447) + single(0.0663) * ratio))
    angle = single(math.pi / 2) - angle if abs(y) > abs(x) else angle
    return math.copysign(single(math.pi) - angle if x < 0.0 else angle, y)


@lean_kernel
def flat_bin(azimuth: Any, elevation: Any) -> Any:
    """`bin_of` in single precision, as a place in a flattened table of COLUMNS by ROWS. NaN gets any."""
    return np.int16(_step_of(azimuth, BIN, COLUMNS) * ROWS + _step_of(elevation, BIN, ROWS))


@lean_kernel
def flat_bins(azimuth: Any, elevation: Any) -> tuple[Any, Any]:
    """The same, and the place in the table of fine bins."""
    column, line = _step_of(azimuth, FINE_BIN, FINE_COLUMNS), _step_of(elevation, FINE_BIN, FINE_ROWS)
    column, line, half = np.uint16(column), np.uint16(line), np.uint16(1)
    return np.int16((column >> half) * ROWS + (line >> half)), np.uint16(column * FINE_ROWS + line)


@lean_kernel
def _step_of(angle: Any, size: float, steps: int) -> Any:
    single = np.float32
    step = angle * single(1 / size) + single(steps / 2)
    return np.int32(min(max(single(0), step), single(steps - 1)))
