"""Ray and distance queries on spheres, through a hierarchy of boxes (thesis, section 2.5.1)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.box_tree import (
    fit_boxes,
    inverse_of,
    meets_box,
    split_into_leaves,
    squared_distance_to_box,
)
from camplan_ros.geometry.vectors import ZERO, Vector, dot, row, sub, unit
from camplan_ros.jit import Array, lean_kernel

RADIUS, SLACK = 3, 4  # columns of a table of spheres, after x, y and z
_LEAF_SIZE = 12


class SphereIndex(NamedTuple):
    """Laid out as a BoxTree is."""

    table: Array  # (N, 5): centre, radius, and the slack that a closer look may take off the radius
    boxes: Array
    links: Array


NO_SPHERES = SphereIndex(np.empty((0, 5)), np.empty((0, 6)), np.empty((0, 3), np.int64))


def build_index(spheres: Array) -> SphereIndex:
    """Index a copy of an (N, 5) table of spheres."""
    spheres = np.array(spheres, dtype=float, order="C").reshape(-1, 5)
    links = split_into_leaves(spheres, _LEAF_SIZE)
    return SphereIndex(spheres, fit_boxes(spheres, True, links), links)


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
def nearest_surface(index: SphereIndex, point: Vector, reach: float) -> tuple[float, Vector]:
    """The distance to the nearest sphere, negative inside it, and its normal; or `reach` and zero."""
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
