"""Parts people who walk side by side. As one thing, their outline would keep changing."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.lattice import cell_of, key_of, new_table, store
from camplan_ros.geometry.vectors import Vector, add, bounds, distance, row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.clusters import Clusterer, grouped
from camplan_ros.perception.voxel_filter import HIT, VOXEL

_NARROWEST, _WIDEST, _PAIR, _GROUP = 0.25, 0.75, 1.5, 6.0  # metres across: a person; and several
_SHORTEST, _TALLEST = 0.8, 2.2  # metres of a person that are in view
_NEAR = 9.0  # metres; farther away, beams lie too far apart to show a gap


def parted(hits: Array, points: Array, starts: Array, eye: Vector, cluster: Clusterer) -> tuple[Array, Array]:
    """The segments of `points`, with those that may be groups clustered again: finely, as seen from above."""
    column_of, columns = _columns_of_groups(points, starts, eye)
    pieces = np.where(column_of >= 0, cluster(columns)[column_of], -1) if len(columns) else column_of
    labels, count = _relabelled(points, starts, pieces, len(columns))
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
def _relabelled(points: Array, starts: Array, pieces: Array, most: int) -> tuple[Array, int]:
    """A segment falls into its pieces if one has a person's size, and none is a car's side or a wall.

    Slivers go with the nearest wider piece: beams leave gaps where they graze a flank.
    """
    count, labels, boxes = len(starts) - 1, np.empty(len(points), np.int64), _boxes(points, pieces, most)
    for segment in range(len(starts) - 1):
        first, end = starts[segment], starts[segment + 1]
        labels[first:end] = segment
        wide = _people_among(boxes, _distinct(pieces[first:end], most)) if pieces[first] >= 0 else pieces[:0]
        for index in range(first, end if len(wide) > 1 else first):
            nearest = _nearest_box(boxes, wide, pieces[index])
            labels[index] = count + nearest - 1 if nearest else segment
        count += max(len(wide) - 1, 0)
    return labels, count


@kernel
def _distinct(pieces: Array, most: int) -> Array:
    is_known, distinct, count = np.zeros(most, np.bool_), np.empty_like(pieces), 0
    for piece in pieces:
        distinct[count], count, is_known[piece] = piece, count + (not is_known[piece]), True
    return distinct[:count]


@kernel
def _boxes(points: Array, pieces: Array, most: int) -> Array:
    """The lowest corner of each piece, and then its highest."""
    boxes = np.empty((most, 6))
    boxes[:, :3], boxes[:, 3:] = np.inf, -np.inf
    for index, piece in enumerate(pieces):
        for axis in range(3 if piece >= 0 else 0):
            boxes[piece, axis] = min(boxes[piece, axis], points[index, axis])
            boxes[piece, 3 + axis] = max(boxes[piece, 3 + axis], points[index, axis])
    return boxes


@kernel
def _people_among(boxes: Array, pieces: Array) -> Array:
    wide, count, has_a_person = np.empty_like(pieces), 0, False
    for piece in pieces:
        width, height = _size(row(boxes, piece), row(boxes, piece, 3))
        if width > _PAIR:
            return wide[:0]
        has_a_person |= _NARROWEST < width < _WIDEST and height > _SHORTEST
        wide[count], count = piece, count + (width > _NARROWEST)
    return wide[: count * has_a_person]


@lean_kernel
def _nearest_box(boxes: Array, among: Array, piece: int) -> int:
    """Its place `among` them."""
    nearest, least = 0, math.inf
    for place, other in enumerate(among):
        x, y, _ = add(
            sub(row(boxes, piece), row(boxes, other)), sub(row(boxes, piece, 3), row(boxes, other, 3))
        )
        if x * x + y * y < least:
            nearest, least = place, x * x + y * y
    return nearest
