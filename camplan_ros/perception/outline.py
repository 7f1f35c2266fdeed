"""The extent of some points as the sensor sees them."""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.geometry.vectors import (
    Vector,
    along,
    bounds,
    dot,
    left_and_up,
    norm,
    row,
    sub,
    unit,
)
from camplan_ros.jit import Array, lean_kernel

ROUND = 0.7  # metres; a narrower thing is taken to be as deep as it is wide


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
