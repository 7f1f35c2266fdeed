"""Ray and distance queries on spheres, through a hierarchy of boxes (thesis, section 2.5.1)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import ZERO, Vector, bisect, bounds, dot, row, set_row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel

RADIUS, SLACK = 3, 4  # columns of a table of spheres, after x, y and z
_LEAF_SIZE = 12


class SphereIndex(NamedTuple):
    """Boxes in depth-first order, so that a query needs no stack: it steps on, or skips a subtree."""

    table: Array  # (N, 5): centre, radius, and the slack that a closer look may take off the radius
    boxes: Array  # (M, 6): lowest and highest corner
    links: Array  # (M, 3): the box after this one's subtree; a leaf's first sphere and its end


NO_SPHERES = SphereIndex(np.empty((0, 5)), np.empty((0, 6)), np.empty((0, 3), np.int64))


def build_index(spheres: Array) -> SphereIndex:
    """Index a copy of an (N, 5) table of spheres."""
    spheres = np.array(spheres, dtype=float, order="C").reshape(-1, 5)
    boxes, links = np.empty((2 * len(spheres), 6)), np.zeros((2 * len(spheres), 3), np.int64)
    count = split_into_leaves(spheres, links, _LEAF_SIZE)
    _fit_boxes(spheres, boxes, links, count)
    return SphereIndex(spheres, boxes[:count].copy(), links[:count].copy())


@kernel
def split_into_leaves(points: Array, links: Array, leaf_size: int) -> int:
    """Reorder rows that begin with x, y and z, and note each leaf's in `links`. Returns the box count."""
    waiting = np.empty((len(points) + 1, 2), np.int64)
    waiting[0, 0], waiting[0, 1] = 0, len(points)
    depth, count = min(len(points), 1), 0
    while depth:
        depth -= 1
        first, end = waiting[depth, 0], waiting[depth, 1]
        if end - first <= leaf_size:
            links[count, 1], links[count, 2] = first, end
        else:
            low, high = bounds(points, first, end)
            middle = bisect(points, first, end, low, high)
            waiting[depth, 0], waiting[depth + 1, 0], waiting[depth + 1, 1] = middle, first, middle
            depth += 2
        count += 1
    return count


@lean_kernel
def begin_box(boxes: Array, links: Array, box: int) -> None:
    """Link a box, and fit it round its two children, which must be done. A leaf's is left inside out."""
    if links[box, 1] < links[box, 2]:
        links[box, 0] = box + 1
        set_row(boxes, box, (math.inf, math.inf, math.inf))
        set_row(boxes, box, (-math.inf, -math.inf, -math.inf), 3)
        return
    left, right = box + 1, links[box + 1, 0]
    links[box, 0] = links[right, 0]
    for axis in range(3):
        boxes[box, axis] = min(boxes[left, axis], boxes[right, axis])
        boxes[box, 3 + axis] = max(boxes[left, 3 + axis], boxes[right, 3 + axis])


@lean_kernel
def _fit_boxes(spheres: Array, boxes: Array, links: Array, count: int) -> None:
    for box in range(count - 1, -1, -1):
        begin_box(boxes, links, box)
        for sphere in range(links[box, 1], links[box, 2]):
            for axis in range(3):
                center, radius = spheres[sphere, axis], spheres[sphere, RADIUS]
                boxes[box, axis] = min(boxes[box, axis], center - radius)
                boxes[box, 3 + axis] = max(boxes[box, 3 + axis], center + radius)


@lean_kernel
def ray_to_sphere(origin: Vector, direction: Vector, center: Vector, radius: float) -> float:
    """How far a ray of unit `direction` is free of one sphere. From inside, it may only move away."""
    offset = sub(center, origin)
    ahead = dot(offset, direction)
    depth_squared = radius * radius - dot(offset, offset) + ahead * ahead
    if ahead <= 0.0 or depth_squared <= 0.0:
        return math.inf
    return max(0.0, ahead - math.sqrt(depth_squared))


@lean_kernel
def cast_ray(
    index: SphereIndex, origin: Vector, direction: Vector, length: float, inflation: float, optimism: float
) -> float:
    """How much of `length` is free, with each radius plus `inflation`, less `optimism` times its slack."""
    spheres, boxes, links = index
    box, inverse = 0, inverse_of(direction)
    while box < len(boxes):
        if not meets_box(boxes, box, origin, inverse, length, inflation):
            box = links[box, 0]
            continue
        for sphere in range(links[box, 1], links[box, 2]):
            radius = spheres[sphere, RADIUS] + inflation - optimism * spheres[sphere, SLACK]
            length = min(length, ray_to_sphere(origin, direction, row(spheres, sphere), radius))
        box += 1
    return length


@lean_kernel
def meets_box(
    boxes: Array, box: int, origin: Vector, inverse: Vector, length: float, inflation: float
) -> bool:
    """Whether a ray, given by the `inverse_of` its direction, meets a box grown by `inflation`."""
    enter, leave = 0.0, length
    for axis in range(3):
        low = (boxes[box, axis] - inflation - origin[axis]) * inverse[axis]
        high = (boxes[box, 3 + axis] + inflation - origin[axis]) * inverse[axis]
        enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
    return enter <= leave


@lean_kernel
def inverse_of(direction: Vector) -> Vector:
    return _inverse(direction[0]), _inverse(direction[1]), _inverse(direction[2])


@lean_kernel
def _inverse(value: float) -> float:
    return 1.0 / value if abs(value) > 1e-12 else 1e12


@lean_kernel
def squared_distance_to_box(boxes: Array, box: int, point: Vector) -> float:
    outside = 0.0
    for axis in range(3):
        outside += max(boxes[box, axis] - point[axis], point[axis] - boxes[box, 3 + axis], 0.0) ** 2
    return outside


@lean_kernel
def nearest_surface(index: SphereIndex, point: Vector, reach: float) -> tuple[float, Vector]:
    """The distance to the nearest sphere, negative inside it, and the way out; or `reach` and zero."""
    spheres, boxes, links = index
    box, away = 0, ZERO
    while box < len(boxes):
        if squared_distance_to_box(boxes, box, point) > max(reach, 0.0) ** 2:
            box = links[box, 0]
            continue
        for sphere in range(links[box, 1], links[box, 2]):
            offset = sub(point, row(spheres, sphere))
            if dot(offset, offset) < max(reach + spheres[sphere, RADIUS], 0.0) ** 2:
                reach, away = math.sqrt(dot(offset, offset)) - spheres[sphere, RADIUS], offset
        box += 1
    return reach, unit(away)
