"""The extent of some points as the sensor sees them.

Where that would mislead, a capsule fit places a thing of known size from any part of its surface.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.geometry.vectors import (
    Vector,
    add,
    along,
    bounds,
    cross,
    dot,
    left_and_up,
    norm,
    row,
    scale,
    sub,
    unit,
)
from camplan_ros.jit import Array, lean_kernel

ROUND = 0.7  # metres; a narrower thing is taken to be as deep as it is wide
_ROUGH = 0.08  # metres off the surface at which a point counts half
_DAMPING = 0.03  # keeps the guess along any direction that the points say nothing about


class Outline(NamedTuple):
    """Points as the sensor sees them. The middle of a silhouette, unlike a centroid, ignores the view."""

    front: Vector  # the middle of their width and height, at their least depth
    forward: Vector  # level, away from the sensor
    half_width: float
    half_height: float
    half_depth: float
    range: float


@lean_kernel
def outline_of(points: Array, first: int, end: int, eye: Vector) -> Outline:
    low, high = bounds(points, first, end)
    forward = unit(((low[0] + high[0]) / 2 - eye[0], (low[1] + high[1]) / 2 - eye[1], 0.0))
    left, _ = left_and_up(forward)
    near, far, right, leftmost = math.inf, -math.inf, math.inf, -math.inf
    for index in range(first, end):
        offset = sub(row(points, index), eye)
        near, far = min(near, dot(offset, forward)), max(far, dot(offset, forward))
        right, leftmost = min(right, dot(offset, left)), max(leftmost, dot(offset, left))
    x, y, _ = along(along(eye, forward, near), left, (right + leftmost) / 2)
    front = x, y, (low[2] + high[2]) / 2
    depth = norm(sub(front, eye))
    half_width, half_height = (leftmost - right) / 2, (high[2] - low[2]) / 2
    # The true edge lies about half a beam's spacing beyond the last return.
    half_width, half_height = half_width + 0.02 + 0.004 * depth, half_height + 0.02 + 0.01 * depth
    return Outline(front, forward, half_width, half_height, (far - near) / 2, depth)


@lean_kernel
def center_of(outline: Outline, half_width: float) -> Vector:
    return along(outline.front, outline.forward, max(outline.half_depth, min(half_width, ROUND)))


@lean_kernel
def fit_capsule(
    points: Array, first: int, end: int, guess: Vector, radius: float, half_height: float
) -> tuple[Vector, float]:
    """The centre of an upright capsule through the points, by Gauss-Newton; and the share that lie on it."""
    center, shaft, share = guess, max(half_height - radius, 0.0), 0.0
    for _ in range(5):
        xs, ys, zs, pull, total = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0
        for index in range(first, end):
            x, y, z = sub(row(points, index), center)
            offset = x, y, math.copysign(max(abs(z) - shaft, 0.0), z)
            normal, error = unit(offset), norm(offset) - radius
            weight = 1.0 / (1.0 + (error / _ROUGH) ** 2)
            x, y, z = scale(normal, weight)
            xs, ys, zs = along(xs, normal, x), along(ys, normal, y), along(zs, normal, z)
            pull, total = along(pull, normal, weight * error), total + weight
        damping, share = _DAMPING * total, total / (end - first)
        xs, ys, zs = add(xs, (damping, 0.0, 0.0)), add(ys, (0.0, damping, 0.0)), add(zs, (0.0, 0.0, damping))
        center = add(center, _solved(xs, ys, zs, pull))
    return center, share


@lean_kernel
def _solved(a: Vector, b: Vector, c: Vector, sums: Vector) -> Vector:
    """The weights of three columns that give `sums`, by Cramer's rule."""
    return scale(
        (dot(sums, cross(b, c)), dot(sums, cross(c, a)), dot(sums, cross(a, b))), 1 / dot(a, cross(b, c))
    )
