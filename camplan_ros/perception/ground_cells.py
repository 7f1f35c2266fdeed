"""Decides which cells' lowest points could be ground, whatever returns come from below it.

Ground rises no faster than STEEPEST, so a low cell rules out the high ones near it. Reflections off
puddles and cars would rule out the road. So only seeds count: cells that are bare, have level
neighbours, are not seen through higher ones, and are not outvoted by those that they would rule out.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.ground import GROUND_CELL, STEEPEST

RISE = STEEPEST * GROUND_CELL
JOINED = RISE  # metres between the lowest points of neighbouring cells, with no step between them
BORDER = 8  # empty cells round the grid, so that no window leaves it
_SLACK = 0.1  # metres by which rough ground may break the limit on the slope
_CAMBER = 0.05  # rise over run, of ground that can hold a puddle
_SUSPECT = 0.15  # rise over run, from a low cell to others, at which they vote on it
_KNOWN_WITHIN = 4.0  # metres
_LEVEL_WITH = 0.2  # metres
_NEIGHBORS = 2  # cells, of the 24 about a seed
_MAJORITY = 1.5  # higher cells to each one that is not, to outvote a seed


class GroundCells(NamedTuple):
    """Heights are from the sensor's, which is over the middle cell."""

    possible: Array  # its lowest point could be ground
    likely: Array  # and is bare, and not under the road
    ceiling: Array  # the height above which no ground can lie
    road: Array  # the lowest level of the seeds about it; what is under ground and under this is mirrored
    deepest: Array  # the height below which no ground can lie
    known: Array  # it is near a seed


@kernel
def ground_candidates(lowest: Array, bare: Array, footed: Array) -> GroundCells:
    """`lowest` is each cell's lowest height, or inf.

    A `bare` cell holds nothing more. In a `footed` one, something rises from that height.
    """
    size = len(lowest)
    seeds, ceiling = _with_neighbors(lowest, bare), _with_neighbors(lowest, lowest < math.inf)
    _drop_reflections(seeds, ceiling, footed)
    road = seeds.copy()
    flatten_to_slope(road, _CAMBER * GROUND_CELL)
    for i in range(size):
        for j in range(size):  # The foot of a hedge rules out its top, but goes no lower than the road.
            ceiling[i, j] = max(ceiling[i, j], road[i, j]) if road[i, j] < math.inf else ceiling[i, j]
            ceiling[i, j] = seeds[i, j] if bare[i, j] else ceiling[i, j]
    ceiling[size // 2, size // 2] = min(ceiling[size // 2, size // 2], 0.0)
    flatten_to_slope(ceiling, RISE)
    depths = _depths_below(seeds, ceiling, RISE)
    cells = GroundCells(np.empty_like(bare), np.empty_like(bare), ceiling, road, depths, np.empty_like(bare))
    for i in range(size):
        for j in range(size):
            cells.known[i, j] = abs(road[i, j] + depths[i, j]) < _KNOWN_WITHIN * (STEEPEST + _CAMBER)
            cells.deepest[i, j] = min(-depths[i, j], road[i, j]) - 2 * _SLACK
            cells.possible[i, j] = cells.deepest[i, j] < lowest[i, j] < ceiling[i, j] + _SLACK
            cells.likely[i, j] = (
                cells.possible[i, j] and bare[i, j] and lowest[i, j] > road[i, j] - 2 * _SLACK
            )
    return cells


@kernel
def add_terraces(cells: GroundCells, lowest: Array, bare: Array, wheels: float) -> None:
    """Make likely the `bare` cells that join likely ones, or lie beside and no higher than the `wheels`."""
    size, likely = len(lowest), cells.likely
    stack, count = np.empty((size * size, 2), np.int64), 0
    for i in range(BORDER, size - BORDER):
        for j in range(BORDER, size - BORDER):
            is_beside = max(abs(i - size // 2), abs(j - size // 2)) <= 2
            likely[i, j] |= is_beside and bare[i, j] and -3 * _SLACK < lowest[i, j] - wheels < _SLACK / 2
            stack[count, 0], stack[count, 1] = i, j
            count += likely[i, j]
    while count:
        count -= 1
        i, j = stack[count, 0], stack[count, 1]
        cells.possible[i, j], cells.ceiling[i, j] = True, max(cells.ceiling[i, j], lowest[i, j])
        cells.deepest[i, j] = min(cells.deepest[i, j], lowest[i, j] - 2 * _SLACK)
        for a, b in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
            if bare[a, b] and not likely[a, b] and abs(lowest[a, b] - lowest[i, j]) < 0.8 * JOINED:
                likely[a, b], stack[count, 0], stack[count, 1] = True, a, b
                count += 1


@kernel
def _depths_below(seeds: Array, ceiling: Array, rise: float) -> Array:
    """How deep ground can lie, at this `rise` a cell, given the `seeds` under sensor and `ceiling`."""
    depths = np.empty_like(seeds)
    for i in range(len(depths)):
        for j in range(len(depths)):
            depths[i, j] = -seeds[i, j] if seeds[i, j] < min(ceiling[i, j] + _SLACK, 0.0) else math.inf
    flatten_to_slope(depths, rise)
    return depths


@kernel
def _with_neighbors(lowest: Array, chosen: Array) -> Array:
    """The heights of the `chosen` cells that have others near their height; inf for the rest."""
    heights = np.full_like(lowest, np.inf)
    for i in range(BORDER, len(lowest) - BORDER):
        for j in range(BORDER, len(lowest) - BORDER):
            neighbors = -1
            for a in range(i - 2, i + 3 if chosen[i, j] else 0):
                for b in range(j - 2, j + 3):
                    neighbors += chosen[a, b] & (abs(lowest[a, b] - lowest[i, j]) < _LEVEL_WITH)
                if neighbors >= _NEIGHBORS:
                    heights[i, j] = lowest[i, j]
                    break
    return heights


@kernel
def _drop_reflections(seeds: Array, others: Array, footed: Array) -> None:
    """Take from both the heights that lie too deep for the `seeds` about them, and seem mirrored."""
    voters, depths = seeds.copy(), _depths_below(seeds, seeds, _SUSPECT * GROUND_CELL)
    for i in range(BORDER, len(voters) - BORDER):
        for j in range(BORDER, len(voters) - BORDER):
            too_deep = -depths[i, j] - others[i, j] - _SLACK
            if too_deep <= 0.0 or others[i, j] == math.inf:
                continue
            if voters[i, j] == math.inf:
                others[i, j] = math.inf if _is_pit(voters, i, j, others[i, j], footed[i, j]) else others[i, j]
            elif _is_seen_through(voters, i, j) or _is_outvoted(
                voters, i, j, 1 + int(too_deep / (BORDER * RISE))
            ):
                seeds[i, j] = math.inf


@lean_kernel
def _is_seen_through(voters: Array, i: int, j: int) -> bool:
    """Whether the line from the sensor to a cell runs well under the ground of another."""
    middle = len(voters) // 2
    steps = max(abs(i - middle), abs(j - middle))
    for step in range(1, steps):
        share = step / steps
        height = voters[middle + round(share * (i - middle)), middle + round(share * (j - middle))]
        if max(share * voters[i, j] + _SLACK, voters[i, j] + _LEVEL_WITH) < height < 0.0:
            return True
    return False


@lean_kernel
def _is_pit(voters: Array, i: int, j: int, height: float, is_foot: bool) -> bool:
    """Whether higher ground lies about a cell. For a foot, evenly all round: a step has it on one side."""
    count = x = y = 0
    for a in range(-BORDER // 2, BORDER // 2 + 1):
        for b in range(-BORDER // 2, BORDER // 2 + 1):
            is_higher = height + _LEVEL_WITH < voters[i + a, j + b] < math.inf
            count, x, y = count + is_higher, x + a * is_higher, y + b * is_higher
    return count >= BORDER and (not is_foot or math.hypot(x, y) < 1.5 * count)


@lean_kernel
def _is_outvoted(voters: Array, i: int, j: int, stride: int) -> bool:
    """The deeper a cell, the more it would rule out, so the wider the `stride` between those that vote.

    Only what is below the sensor votes: a ceiling must not outvote the floor.
    """
    half, higher, present, level = BORDER * min(stride, 4), 0, 0, voters[i, j] + _LEVEL_WITH
    for a in range(max(i - half, 0), min(i + half + 1, len(voters)), min(stride, 4)):
        for height in voters[a, max(j - half, 0) : j + half + 1]:
            present += height < 0.0
            higher += (height < 0.0) & (height > level)
    return higher > _MAJORITY * (present - higher)


@lean_kernel
def flatten_to_slope(heights: Array, rise: float) -> None:
    """Lower each cell until it is no more than `rise` above the next."""
    size = len(heights)
    for i in range(1, size - 1):
        _flatten_row(heights[i], heights[i - 1], rise)
    for i in range(size - 2, 0, -1):
        _flatten_row(heights[i], heights[i + 1], rise)
    for step, first in ((1, 1), (-1, size - 2)):
        for j in range(first, size - 1 - first + step, step):
            for i in range(size - 2):
                heights[i + 1, j] = min(heights[i + 1, j], heights[i + 1, j - step] + np.float32(rise))


@lean_kernel
def _flatten_row(heights: Array, beside: Array, rise: float) -> None:
    for j in range(len(heights) - 2):
        diagonal = min(beside[j], beside[j + 2]) + np.float32(math.sqrt(2) * rise)
        heights[j + 1] = min(heights[j + 1], diagonal, beside[j + 1] + np.float32(rise))
