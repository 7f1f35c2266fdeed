"""An AABB tree over anything that has a box.

The boxes are in depth-first order, so that a query needs no stack: it steps on, or skips a subtree.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, bisect, bounds
from camplan_ros.jit import Array, kernel, lean_kernel

_LEAF_SIZE = 4


class BoxTree(NamedTuple):
    items: Array  # a row for each, in the order of the leaves
    boxes: Array  # (M, 6): lowest and highest corner
    links: Array  # (M, 3): the box after this one's subtree; a leaf's first item and its end


def build_tree(items: Array, corners: Array) -> BoxTree:
    """`corners` is (N, 6): the lowest and the highest corner of each row of `items`."""
    centers = np.column_stack([(corners[:, :3] + corners[:, 3:]) / 2, np.arange(len(corners))])
    links = split_into_leaves(centers, _LEAF_SIZE)
    order = centers[:, 3].astype(np.int64)
    return BoxTree(items[order], fit_boxes(corners[order], False, links), links)


@kernel
def split_into_leaves(points: Array, leaf_size: int) -> Array:
    """Reorder rows that begin with x, y and z. Returns the `links`, with only the leaves' items set."""
    links, waiting = np.zeros((2 * len(points), 3), np.int64), np.empty((len(points) + 1, 2), np.int64)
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
    return links[:count].copy()


@kernel
def fit_boxes(items: Array, are_spheres: bool, links: Array) -> Array:
    """The boxes round rows of two corners, or of a centre and a radius. It completes the `links`."""
    boxes = np.empty((len(links), 6))
    for box in range(len(links) - 1, -1, -1):
        first, end, left = links[box, 1], links[box, 2], box + 1
        right = box if first < end else links[left, 0]
        links[box, 0] = box + 1 if first < end else links[right, 0]
        for axis in range(3):
            low = math.inf if first < end else min(boxes[left, axis], boxes[right, axis])
            high = -math.inf if first < end else max(boxes[left, 3 + axis], boxes[right, 3 + axis])
            for item in range(first, end):
                low = min(low, items[item, axis] - items[item, 3] if are_spheres else items[item, axis])
                high = max(high, items[item, axis] + items[item, 3] if are_spheres else items[item, 3 + axis])
            boxes[box, axis], boxes[box, 3 + axis] = low, high
    return boxes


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
def overlaps(boxes: Array, box: int, low: Vector, high: Vector) -> bool:
    for axis in range(3):  # noqa: SIM110 (numba has no generators)
        if boxes[box, axis] > high[axis] or boxes[box, 3 + axis] < low[axis]:
            return False
    return True


@kernel
def overlapping(tree: BoxTree, low: Vector, high: Vector) -> Array:
    """The numbers of the items that touch a box, in a tree whose items are boxes themselves."""
    found = np.empty(len(tree.items), np.int32)
    return found[: list_overlapping(tree, low, high, found)].copy()


@lean_kernel
def list_overlapping(tree: BoxTree, low: Vector, high: Vector, found: Array) -> int:
    """As `overlapping`, but into `found`. Returns their count."""
    items, boxes, links = tree
    box = count = 0
    while box < len(boxes):
        if not overlaps(boxes, box, low, high):
            box = links[box, 0]
            continue
        for item in range(links[box, 1], links[box, 2]):
            if overlaps(items, item, low, high):
                found[count] = item
                count += 1
        box += 1
    return count
