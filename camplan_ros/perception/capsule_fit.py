"""Places a thing of known size from any part of its surface, where its outline would mislead."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import Vector, add, along, cross, dot, norm, row, scale, sub, unit
from camplan_ros.jit import Array, lean_kernel

_ROUGH = 0.08  # metres off the surface at which a point counts half
_DAMPING = 0.03  # keeps the guess along any direction that the points say nothing about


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
