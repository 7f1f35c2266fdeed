"""Exact distance and collision queries on triangles, through an AABB tree.

A triangle may have shrunk to a segment or a point.
"""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.box_tree import (
    BoxTree,
    build_tree,
    inverse_of,
    meets_box,
    overlaps,
    squared_distance_to_box,
)
from camplan_ros.geometry.vectors import (
    ZERO,
    Vector,
    add,
    along,
    between,
    cross,
    distance,
    dot,
    norm,
    row,
    scale,
    sub,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel

Triangle = tuple[Vector, Vector, Vector]

_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_SLIVER = 1e-9  # the sine of an angle below which a triangle has no face, only edges


def build_triangle_tree(corners: Array) -> BoxTree:
    """Of (T, 3, 3) corners."""
    a, b, c = np.asarray(corners, dtype=float).transpose(1, 0, 2)
    bounds = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
    return build_tree(np.hstack([a, b, c]), bounds)


@lean_kernel
def nearest_triangle(tree: BoxTree, point: Vector, enough: float) -> tuple[float, Vector]:
    """The distance to the nearest triangle and the direction from it; or `enough` and zero."""
    box, away = 0, ZERO
    if len(tree.boxes):
        enough, away = _nearest_in_leaf(tree, _likeliest_leaf(tree, point), point, enough, away)
    while box < len(tree.boxes):
        if squared_distance_to_box(tree.boxes, box, point) >= enough * enough:
            box = tree.links[box, 0]
            continue
        enough, away = _nearest_in_leaf(tree, box, point, enough, away)
        box += 1
    return enough, unit(away)


@kernel
def distances_to_triangles(tree: BoxTree, points: Array, enough: float) -> Array:
    distances = np.empty(len(points))
    for index in range(len(points)):
        distances[index] = nearest_triangle(tree, row(points, index), enough)[0]
    return distances


@lean_kernel
def sweep_is_clear(tree: BoxTree, start: Vector, end: Vector, radius: float) -> bool:
    """Whether a ball can move straight from `start` to `end`."""
    corners, boxes, links = tree
    box, inverse, length = 0, inverse_of(unit(sub(end, start))), distance(start, end)
    while box < len(boxes):
        if not meets_box(boxes, box, start, inverse, length, radius):
            box = links[box, 0]
            continue
        for index in range(links[box, 1], links[box, 2]):
            if sweep_meets_triangle(start, end, radius, triangle_at(corners, index)):
                return False
        box += 1
    return True


@lean_kernel
def box_is_clear(tree: BoxTree, center: Vector, half: Vector) -> bool:
    corners, boxes, links = tree
    box, low, high = 0, sub(center, half), add(center, half)
    while box < len(boxes):
        if not overlaps(boxes, box, low, high):
            box = links[box, 0]
            continue
        for index in range(links[box, 1], links[box, 2]):
            if box_meets_triangle(center, half, triangle_at(corners, index)):
                return False
        box += 1
    return True


@lean_kernel
def _likeliest_leaf(tree: BoxTree, point: Vector) -> int:
    """Its triangles give a first distance, without which the walk would open most boxes."""
    _, boxes, links = tree
    box = 0
    while links[box, 1] == links[box, 2]:
        left, right = box + 1, links[box + 1, 0]
        nearer = squared_distance_to_box(boxes, left, point) <= squared_distance_to_box(boxes, right, point)
        box = left if nearer else right
    return box


@lean_kernel
def _nearest_in_leaf(
    tree: BoxTree, box: int, point: Vector, least: float, away: Vector
) -> tuple[float, Vector]:
    for index in range(tree.links[box, 1], tree.links[box, 2]):
        nearest = nearest_on_triangle(point, triangle_at(tree.items, index))
        if distance(point, nearest) < least:
            least, away = distance(point, nearest), sub(point, nearest)
    return least, away


@lean_kernel
def triangle_at(corners: Array, index: int) -> Triangle:
    """Of a (T, 9) table."""
    return row(corners, index), row(corners, index, 3), row(corners, index, 6)


@lean_kernel
def _nearest_on_segment(point: Vector, start: Vector, end: Vector) -> Vector:
    chord = sub(end, start)
    share = dot(sub(point, start), chord) / max(dot(chord, chord), 1e-300)
    return along(start, chord, min(max(share, 0.0), 1.0))


@lean_kernel
def nearest_on_triangle(point: Vector, triangle: Triangle) -> Vector:
    a, b, c = triangle
    if a == b and a == c:
        return a
    normal = _normal(triangle)
    if _is_over_face(point, triangle, normal):
        return along(point, normal, dot(sub(a, point), normal))
    nearest = _nearest_on_segment(point, a, b)
    for other in (_nearest_on_segment(point, b, c), _nearest_on_segment(point, c, a)):
        if _squared(point, other) < _squared(point, nearest):
            nearest = other
    return nearest


@lean_kernel
def sweep_meets_triangle(start: Vector, end: Vector, radius: float, triangle: Triangle) -> bool:
    """Whether a ball that moves straight from `start` to `end` comes nearer to it than its `radius`."""
    a, b, c = triangle
    if a == b and a == c:
        return distance(a, _nearest_on_segment(a, start, end)) < radius
    normal = _normal(triangle)
    before, after = dot(sub(start, a), normal), dot(sub(end, a), normal)
    if min(before, after) >= radius or max(before, after) <= -radius:
        return False
    if before * after < 0.0 and _is_over_face(
        between(start, end, before / (before - after)), triangle, normal
    ):
        return True
    for point, height in ((start, before), (end, after)):
        if abs(height) < radius and _is_over_face(point, triangle, normal):
            return True
    for first, second in ((a, b), (b, c), (c, a)):
        if _squared_between_segments(start, end, first, second) < radius * radius:
            return True
    return False


@lean_kernel
def box_meets_triangle(center: Vector, half: Vector, triangle: Triangle) -> bool:
    """Whether none of the 13 axes that could part them does. `half` is the box's size from its centre."""
    a, b, c = sub(triangle[0], center), sub(triangle[1], center), sub(triangle[2], center)
    for axis in _AXES:
        if _parts(axis, half, (a, b, c)):
            return False
    for axis in _AXES:
        for edge in (sub(b, a), sub(c, b), sub(a, c)):
            if _parts(cross(axis, edge), half, (a, b, c)):
                return False
    return not _parts(_normal(triangle), half, (a, b, c))


@lean_kernel
def _parts(axis: Vector, half: Vector, triangle: Triangle) -> bool:
    reach = abs(axis[0]) * half[0] + abs(axis[1]) * half[1] + abs(axis[2]) * half[2]
    a, b, c = dot(axis, triangle[0]), dot(axis, triangle[1]), dot(axis, triangle[2])
    return min(a, b, c) > reach or max(a, b, c) < -reach


@lean_kernel
def _normal(triangle: Triangle) -> Vector:
    first, second = sub(triangle[1], triangle[0]), sub(triangle[2], triangle[0])
    normal = cross(first, second)
    has_face = dot(normal, normal) > _SLIVER**2 * dot(first, first) * dot(second, second) + 1e-200
    return scale(normal, 1.0 / norm(normal)) if has_face else ZERO


@lean_kernel
def _is_over_face(point: Vector, triangle: Triangle, normal: Vector) -> bool:
    a, b, c = triangle
    for first, second in ((a, b), (b, c), (c, a)):
        if dot(cross(sub(second, first), sub(point, first)), normal) < 0.0:
            return False
    return normal != ZERO


@lean_kernel
def _squared_between_segments(start: Vector, end: Vector, first: Vector, second: Vector) -> float:
    """From the point of one that is nearest to the other's line, each in turn gives its nearest point."""
    travel, edge = sub(end, start), sub(second, first)
    across = cross(travel, edge)
    share = dot(cross(sub(first, start), edge), across) / max(dot(across, across), 1e-300)
    on_edge = _nearest_on_segment(along(start, travel, min(max(share, 0.0), 1.0)), first, second)
    return _squared(on_edge, _nearest_on_segment(on_edge, start, end))


@lean_kernel
def _squared(a: Vector, b: Vector) -> float:
    return dot(sub(a, b), sub(a, b))
