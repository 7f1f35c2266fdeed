"""How far a scan saw in each direction: coarse bins that absorb a pose's error, and fine ones that do not."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.seen import BIN, COLUMNS, ROWS

FINE_BIN, FINE_COLUMNS, FINE_ROWS = BIN / 2, 2 * COLUMNS, 2 * ROWS
SHELL, SHELLS = 0.5, 16  # metres of range to a count of clutter; and how many there are
_WIDEST_GAP = 5  # bins between a lidar's rings
_RARE = 0.04  # the share of gaps that may be wider: those are holes in the scene
_HIDDEN = 1e300  # farther than any return, but short of none
_TOGETHER = 0.1  # metres, and share of the range, between returns of one thing in neighbouring bins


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
    depth, company = nearest[column, row], -1
    for beside in (column - 1, (column + 1) % COLUMNS, column):
        for line in range(max(row - row_gap, 0), min(row + row_gap + 1, ROWS)):
            company += abs(nearest[beside, line] - depth) < _TOGETHER * (1.0 + 0.5 * depth)
        if company > 0:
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
