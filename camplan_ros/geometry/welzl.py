"""The smallest ball round a set of points, by Welzl's algorithm."""

from __future__ import annotations

from camplan_ros.geometry.vectors import (
    Vector,
    add,
    along,
    between,
    cross,
    distance,
    dot,
    row,
    scale,
    sub,
    swap_rows,
)
from camplan_ros.jit import Array, lean_kernel

Ball = tuple[Vector, float]
_ROUNDING = 1e-8  # metres; without it, points on a common sphere push each other out for ever


@lean_kernel
def enclosing_ball(points: Array, first: int, end: int) -> Ball:
    """Centre and radius for the rows from `first` up to `end`, which it reorders.

    The farthest point is always taken next, so that Welzl's recursion sees only a handful. The
    radius is measured afterwards: the ball encloses even where degenerate input spoils its centre.
    """
    center, radius = row(points, first), 0.0
    for taken in range(first + 1, end):
        farthest = _farthest(points, taken, end, center)
        if not _outside(row(points, farthest), (center, radius)):
            break
        swap_rows(points, taken, farthest)
        center, radius = _touching_one(points, first, taken)
    return center, distance(center, row(points, _farthest(points, first, end, center)))


@lean_kernel
def _farthest(points: Array, first: int, end: int, center: Vector) -> int:
    best, most = first, -1.0
    for index in range(first, end):
        offset = sub(row(points, index), center)
        if dot(offset, offset) > most:
            best, most = index, dot(offset, offset)
    return best


@lean_kernel
def _outside(point: Vector, ball: Ball) -> bool:
    offset = sub(point, ball[0])
    return dot(offset, offset) > (ball[1] + _ROUNDING) ** 2


@lean_kernel
def _touching_one(points: Array, first: int, end: int) -> Ball:
    """The smallest ball round the rows before `end` with row `end` on its surface."""
    a = row(points, end)
    ball = a, 0.0
    for index in range(first, end):
        if _outside(row(points, index), ball):
            ball = _touching_two(points, first, index, a)
    return ball


@lean_kernel
def _touching_two(points: Array, first: int, end: int, a: Vector) -> Ball:
    b = row(points, end)
    ball = between(a, b, 0.5), distance(a, b) / 2
    for index in range(first, end):
        if _outside(row(points, index), ball):
            ball = _touching_three(points, first, index, a, b)
    return ball


@lean_kernel
def _touching_three(points: Array, first: int, end: int, a: Vector, b: Vector) -> Ball:
    """Every ball through three points has its centre on their circle's axis: slide along that."""
    c = row(points, end)
    ab, ac = sub(b, a), sub(c, a)
    axis = cross(ab, ac)
    if dot(axis, axis) <= 1e-20 * dot(ab, ab) * dot(ac, ac):
        far = a if distance(a, c) > distance(b, c) else b
        return between(far, c, 0.5), distance(far, c) / 2
    to_center = add(scale(cross(axis, ab), dot(ac, ac)), scale(cross(ac, axis), dot(ab, ab)))
    center = along(a, to_center, 0.5 / dot(axis, axis))
    for index in range(first, end):
        d = row(points, index)
        radius, height = distance(center, a), dot(axis, sub(d, a))
        if _outside(d, (center, radius)) and height**2 > 1e-20 * dot(axis, axis) * radius**2:
            center = along(center, axis, (distance(center, d) ** 2 - radius**2) / (2 * height))
    return center, distance(center, a)
