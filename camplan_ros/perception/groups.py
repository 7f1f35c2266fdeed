"""Parts people who walk side by side. As one thing, their outline and so their velocity would keep changing."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.lattice import cell_of, key_of, new_table, store
from camplan_ros.geometry.vectors import Vector, bounds, distance, row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.clusters import Clusterer, grouped
from camplan_ros.perception.voxel_filter import HIT, VOXEL

_NARROWEST, _WIDEST, _PAIR, _GROUP = 0.25, 0.75, 1.5, 6.0  # metres across: a person; and several
_SHORTEST, _TALLEST = 0.8, 2.2  # metres of a person that are in view
_NEAR = 9.0  # metres; farther away, beams lie too far apart to show a gap


def parted(hits: Array, points: Array, starts: Array, eye: Vector, cluster: Clusterer) -> tuple[Array, Array]:
    """The segments of `points`, with those that may be groups clustered again: finely, as seen from above."""
    column_of, columns = _columns_of_groups(points, starts, eye)
    if not len(columns):
        return points, starts
    pieces = np.where(column_of >= 0, cluster(columns)[column_of], -1)
    labels, count = _relabelled(points, starts, pieces)
    return grouped(hits, points[:, HIT].astype(np.int64), labels, count)


@lean_kernel
def _size(low: Vector, high: Vector) -> tuple[float, float]:
    x, y, z = sub(high, low)
    return math.hypot(x, y), z


@kernel
def _columns_of_groups(points: Array, starts: Array, eye: Vector) -> tuple[Array, Array]:
    """The number of each point's column, or -1; and their cells, with each segment on a level of its own."""
    table, columns, count = new_table(len(points)), np.empty((len(points), 3), np.int64), 0
    column_of, level = np.full(len(points), -1), 0
    for segment in range(len(starts) - 1):
        first, end = starts[segment], starts[segment + 1]
        width, height = _size(*bounds(points, first, end))
        if (
            _WIDEST < width < _GROUP
            and _SHORTEST < height < _TALLEST
            and distance(row(points, first), eye) < _NEAR
        ):
            level += 2
            for index in range(first, end):
                x, y, _ = cell_of(sub(row(points, index), row(points, first)), 1.05 * VOXEL)
                column_of[index] = store(table, key_of((x, y, level)), count)
                if column_of[index] == count:
                    columns[count, 0], columns[count, 1], columns[count, 2] = x, y, level
                    count += 1
    return column_of, columns[:count]


@kernel
def _relabelled(points: Array, starts: Array, pieces: Array) -> tuple[Array, int]:
    """A segment falls into its pieces if one has a person's size, and none is a car's side or a wall."""
    count, labels = len(starts) - 1, np.empty(len(points), np.int64)
    lows, highs = np.full((pieces.max() + 1, 3), np.inf), np.full((pieces.max() + 1, 3), -np.inf)
    for index in range(len(points)):
        for axis in range(3 if pieces[index] >= 0 else 0):
            lows[pieces[index], axis] = min(lows[pieces[index], axis], points[index, axis])
            highs[pieces[index], axis] = max(highs[pieces[index], axis], points[index, axis])
    numbers = np.full(len(lows), -1)
    for segment in range(len(starts) - 1):
        first, end, has_a_person, widest = starts[segment], starts[segment + 1], False, 0.0
        for piece in pieces[first:end] if pieces[first] >= 0 else pieces[:0]:
            width, height = _size(row(lows, piece), row(highs, piece))
            has_a_person |= _NARROWEST < width < _WIDEST and height > _SHORTEST
            widest = max(widest, width)
        for index in range(first, end):
            labels[index], piece = segment, pieces[index]
            if has_a_person and widest < _PAIR and piece != pieces[first]:
                if numbers[piece] < 0:
                    numbers[piece], count = count, count + 1
                labels[index] = numbers[piece]
    return labels, count
