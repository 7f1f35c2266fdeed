"""Decides which cells' lowest points could be ground, whatever returns come from below it.

Ground rises no faster than STEEPEST, so a low cell rules out the high ones near it. Reflections off
puddles and cars would rule out the road. So only witnesses count: cells that are bare, have level
company, and are not outvoted by the higher ones that they would rule out.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.ground import GROUND_CELL, STEEPEST

RISE = STEEPEST * GROUND_CELL
BORDER = 8  # empty cells round the grid, so that no window leaves it
_SLACK = 0.1  # metres by which rough ground may break the limit on the slope
_LEVEL_WITH = 0.2  # metres
_COMPANY = 2  # cells, of the 24 about a witness
_MAJORITY = 1.5  # higher cells to each one that is not, to outvote a witness


@kernel
def ground_candidates(lowest: Array, bare: Array) -> tuple[Array, Array]:
    """The cells that could be ground, and the height below which a return is a reflection.

    `lowest` is each cell's lowest z, from the sensor in the middle, or inf. A `bare` cell holds nothing more.
    """
    size = len(lowest)
    witnesses = _with_company(lowest, bare)
    _drop_the_outvoted(witnesses)
    ceiling, depth = witnesses.copy(), np.full_like(witnesses, np.inf)
    ceiling[size // 2, size // 2] = min(ceiling[size // 2, size // 2], 0.0)
    flatten_to_slope(ceiling)
    for i in range(size):
        for j in range(size):
            if witnesses[i, j] < min(ceiling[i, j] + _SLACK, 0.0):
                depth[i, j] = -witnesses[i, j]
    flatten_to_slope(depth)
    possible = np.empty((size, size), np.bool_)
    for i in range(size):
        for j in range(size):
            depth[i, j] = -depth[i, j] - 2 * _SLACK
            possible[i, j] = depth[i, j] < lowest[i, j] < ceiling[i, j] + _SLACK
    return possible, depth


@kernel
def _with_company(lowest: Array, bare: Array) -> Array:
    """The heights of the bare cells that have others near their height; inf for the rest."""
    heights = np.full_like(lowest, np.inf)
    for i in range(BORDER, len(lowest) - BORDER):
        for j in range(BORDER, len(lowest) - BORDER):
            if bare[i, j]:
                company = -1
                for a in range(i - 2, i + 3):
                    for b in range(j - 2, j + 3):
                        company += bare[a, b] & (abs(lowest[a, b] - lowest[i, j]) < _LEVEL_WITH)
                heights[i, j] = lowest[i, j] if company >= _COMPANY else math.inf
    return heights


@kernel
def _drop_the_outvoted(witnesses: Array) -> None:
    """Only what is below the sensor votes: a ceiling must not outvote the floor."""
    size = len(witnesses)
    voters, depth = np.empty_like(witnesses), np.empty_like(witnesses)
    for i in range(size):
        for j in range(size):
            voters[i, j] = witnesses[i, j] if witnesses[i, j] < 0.0 else math.inf
            depth[i, j] = -witnesses[i, j] if witnesses[i, j] < 0.0 else math.inf
    flatten_to_slope(depth)
    for i in range(size):
        for j in range(size):
            too_deep = -depth[i, j] - witnesses[i, j] - _SLACK
            if too_deep > 0.0 and _is_outvoted(voters, i, j, 1 + int(too_deep / (BORDER * RISE))):
                witnesses[i, j] = math.inf


@lean_kernel
def _is_outvoted(voters: Array, i: int, j: int, stride: int) -> bool:
    """The deeper a cell, the more it would rule out, so the wider the `stride` between those that vote."""
    half, higher, present, level = BORDER * min(stride, 4), 0, 0, voters[i, j] + _LEVEL_WITH
    for a in range(max(i - half, 0), min(i + half + 1, len(voters)), min(stride, 4)):
        for height in voters[a, max(j - half, 0) : j + half + 1]:
            present += height < math.inf
            higher += (height < math.inf) & (height > level)
    return higher > _MAJORITY * (present - higher)


@lean_kernel
def flatten_to_slope(heights: Array) -> None:
    """Lower each cell until it rises no faster than STEEPEST from any other."""
    size = len(heights)
    for i in range(1, size - 1):
        _flatten_row(heights[i], heights[i - 1])
    for i in range(size - 2, 0, -1):
        _flatten_row(heights[i], heights[i + 1])
    for step, first in ((1, 1), (-1, size - 2)):
        for j in range(first, size - 1 - first + step, step):
            for i in range(size - 2):
                heights[i + 1, j] = min(heights[i + 1, j], heights[i + 1, j - step] + np.float32(RISE))


@lean_kernel
def _flatten_row(heights: Array, beside: Array) -> None:
    for j in range(len(heights) - 2):
        diagonal = min(beside[j], beside[j + 2]) + np.float32(math.sqrt(2) * RISE)
        heights[j + 1] = min(heights[j + 1], diagonal, beside[j + 1] + np.float32(RISE))
