"""Small vectors as tuples, which cost a kernel no allocation; tables of them; and changes of frame."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from camplan_ros.jit import Array, lean_kernel

Vector = tuple[float, float, float]
ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 0.0, 1.0)


def as_vector(values: Array) -> Vector:
    x, y, z = values.tolist()
    return x, y, z


@lean_kernel
def row(table: Array, index: int, column: int = 0) -> Vector:
    return table[index, column], table[index, column + 1], table[index, column + 2]


@lean_kernel
def set_row(table: Array, index: int, vector: Vector, column: int = 0) -> None:
    table[index, column], table[index, column + 1], table[index, column + 2] = vector


@lean_kernel
def swap_rows(table: Array, first: int, second: int) -> None:
    for column in range(table.shape[1]):
        table[first, column], table[second, column] = table[second, column], table[first, column]


@lean_kernel
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@lean_kernel
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@lean_kernel
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@lean_kernel
def along(origin: Vector, direction: Vector, amount: float) -> Vector:
    """origin + amount * direction."""
    return add(origin, scale(direction, amount))


@lean_kernel
def between(a: Vector, b: Vector, share: float) -> Vector:
    return along(a, sub(b, a), share)


@lean_kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@lean_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@lean_kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@lean_kernel
def distance(a: Vector, b: Vector) -> float:
    return norm(sub(a, b))


@lean_kernel
def unit(a: Vector) -> Vector:
    """`a` at length 1; zero stays zero."""
    return scale(a, 1.0 / max(norm(a), 1e-12))


@lean_kernel
def level(a: Vector) -> Vector:
    return a[0], a[1], 0.0


@lean_kernel
def capped(a: Vector, limit: float) -> Vector:
    """`a`, shortened to `limit` if it is longer."""
    length = norm(a)
    return a if length <= limit else scale(a, limit / length)


@lean_kernel
def left_and_up(forward: Vector) -> tuple[Vector, Vector]:
    """The axes that complete the unit vector `forward` to a frame with a level horizon."""
    left = unit(cross(UP, forward)) if abs(forward[2]) < 1.0 - 1e-9 else (0.0, 1.0, 0.0)
    return left, cross(forward, left)


@lean_kernel
def to_world(pose: Array, point: Vector) -> Vector:
    """`point` of a frame whose 4x4 `pose` is given."""
    turned = dot(row(pose, 0), point), dot(row(pose, 1), point), dot(row(pose, 2), point)
    return add(turned, origin_of(pose))


@lean_kernel
def turned_into(pose: Array, direction: Vector) -> Vector:
    """A world `direction` in the axes of a 4x4 `pose`."""
    x, y, z = direction
    return along(along(scale(row(pose, 0), x), row(pose, 1), y), row(pose, 2), z)


@lean_kernel
def origin_of(pose: Array) -> Vector:
    return pose[0, 3], pose[1, 3], pose[2, 3]


@lean_kernel
def bounds(points: Array, first: int, end: int) -> tuple[Vector, Vector]:
    """Lowest and highest corner of the box round the rows from `first` up to `end`."""
    low = high = row(points, first)
    for index in range(first + 1, end):
        x, y, z = row(points, index)
        low = min(low[0], x), min(low[1], y), min(low[2], z)
        high = max(high[0], x), max(high[1], y), max(high[2], z)
    return low, high


@lean_kernel
def bisect(points: Array, first: int, end: int, low: Vector, high: Vector) -> int:
    """Part two or more rows in place across the longest side of their box. Neither part is empty.

    Returns the row where the second part starts.
    """
    x, y, z = sub(high, low)
    axis = 0 if x >= max(y, z) else 1 if y >= z else 2
    middle, split = (low[axis] + high[axis]) / 2, first
    for index in range(first, end):
        is_lower = points[index, axis] < middle
        swap_rows(points, index, split)  # even if it is not: a branch could not be guessed
        split += is_lower
    return split if first < split < end else (first + end) // 2


def moved(a_from_b: Array, points: ArrayLike) -> Array:
    """One point or (N, 3) `points` of frame b, in frame a. `a_from_b` is 4x4."""
    return np.asarray(points) @ a_from_b[:3, :3].T + a_from_b[:3, 3]
