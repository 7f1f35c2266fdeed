"""The camera movement space of Hamazaki et al.: the free cells that a camera can get to. Metres."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.box_tree import BoxTree, list_overlapping, overlaps, squared_distance_to_box
from camplan_ros.geometry.vectors import Vector, add, along, as_vector, distance, row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, is_edge_free, is_state_free
from camplan_ros.routers.octree import CellGraph, divided, free_cells, linked, nearest_in_cell, parts_of
from camplan_ros.routers.router import Progress

_SIDE = 2.0  # clearances: the greatest cell, where the space is small enough
_MOST_PIECES = 60_000  # cells of the greatest size
_ROUNDING = (1e-7, 1e-7, 1e-7)  # by which a point may miss a cell
_OVERSHOOT = 1e-8  # by which a line may end outside: less, so that its end is still found
_MOST_TRIED = 400


def movement_space(
    cspace: ConfigSpace, start: Vector, least_span: float, progress: Progress
) -> tuple[CellGraph, Vector]:
    """The cells that are connected to `start`, and the point of them that is nearest to it.

    Large cells are divided, or one small box would exclude half a room.
    """
    where = "The camera's start, ({:g}, {:g}, {:g}),".format(*start)
    if not is_state_free(cspace, start):
        raise CamplanError(
            f"{where} is in a wall or nearer to one than {cspace.clearance:g} m, which is vehicle.radius "
            "and safety.margin. Move it."
        )
    graph = linked(free_cells(cspace, progress))
    progress("Linking the cells", 0.0)
    boxes, parts = graph.cells.items, parts_of(graph)
    first = next(
        (cell for cell in _nearest_first(boxes, start) if _leads_to(cspace, start, boxes, cell)), None
    )
    own = boxes[:0] if first is None else boxes[parts == parts[first]]
    if first is None or math.dist(own[:, :3].min(axis=0), own[:, 3:].max(axis=0)) < least_span:
        raise CamplanError(
            f"{where} has less than {least_span:g} m of room to move in, as inside a pillar or a thick wall. "
            "Move it, or check map.units and the fence."
        )
    volume = float((own[:, 3:] - own[:, :3]).prod(axis=1).sum())
    graph = linked(divided(own, max(_SIDE * cspace.clearance, (volume / _MOST_PIECES) ** (1 / 3))))
    progress("Linking the cells", 1.0)
    return graph, nearest_in_cell(boxes, first, start)


def _nearest_first(boxes: Array, point: Vector) -> Array:
    gaps = np.linalg.norm(np.clip(point, boxes[:, :3], boxes[:, 3:]) - point, axis=1)
    return gaps.argsort(kind="stable")[:_MOST_TRIED]


def _leads_to(cspace: ConfigSpace, point: Vector, boxes: Array, cell: int) -> bool:
    return is_edge_free(cspace, point, nearest_in_cell(boxes, cell, point), 0.0)


def cells_near(cells: BoxTree, point: Array, reach: float) -> Array:
    """The numbers of the cells within `reach` along each axis, the nearest first."""
    found = np.empty(len(cells.items), np.int32)
    found = found[: list_overlapping(cells, as_vector(point - reach), as_vector(point + reach), found)]
    return found[_nearest_first(cells.items[found], as_vector(point))]


@kernel
def exclude(cells: BoxTree, boxes: Array, excluded: Array) -> None:
    """Mark the cells that touch any of the (M, 6) `boxes`, and restore all others."""
    found = np.empty(len(excluded), np.int32)
    excluded.fill(False)
    for box in range(len(boxes)):
        for index in range(list_overlapping(cells, row(boxes, box), row(boxes, box, 3), found)):
            excluded[found[index]] = True


@lean_kernel
def nearest_cell(cells: BoxTree, excluded: Array, point: Vector, reach: float) -> int:
    """Of those that are not excluded; -1 if none is within `reach`."""
    items, boxes, links = cells
    box, nearest, least = 0, -1, reach * reach
    while box < len(boxes):
        if squared_distance_to_box(boxes, box, point) >= least:
            box = links[box, 0]
            continue
        for cell in range(links[box, 1], links[box, 2]):
            if not excluded[cell] and squared_distance_to_box(items, cell, point) < least:
                nearest, least = cell, squared_distance_to_box(items, cell, point)
        box += 1
    return nearest


@lean_kernel
def stays_in_cells(cells: BoxTree, excluded: Array, start: Vector, end: Vector) -> bool:
    """Whether all of the straight line lies in cells that are not excluded."""
    direction, length, gone = unit(sub(end, start)), distance(start, end) - _OVERSHOOT, 0.0
    while True:
        further = _longest_run(cells, excluded, along(start, direction, gone), direction)
        gone += further
        if gone >= length or further <= _OVERSHOOT:
            return gone >= length


@lean_kernel
def last_in_reach(cells: BoxTree, excluded: Array, start: Vector, points: Array) -> int:
    """The last of the (K, 3) `points` to which a straight line stays in the cells, or -1."""
    for index in range(len(points) - 1, -1, -1):
        if stays_in_cells(cells, excluded, start, row(points, index)):
            return index
    return -1


@lean_kernel
def _longest_run(cells: BoxTree, excluded: Array, point: Vector, direction: Vector) -> float:
    """How far a ray gets in one of the cells that hold its origin; negative if none does."""
    items, boxes, links = cells
    box, longest, low, high = 0, -1.0, sub(point, _ROUNDING), add(point, _ROUNDING)
    while box < len(boxes):
        if not overlaps(boxes, box, low, high):
            box = links[box, 0]
            continue
        for cell in range(links[box, 1], links[box, 2]):
            if not excluded[cell] and overlaps(items, cell, low, high):
                longest = max(longest, _run(items, cell, point, direction))
        box += 1
    return longest


@lean_kernel
def _run(boxes: Array, cell: int, point: Vector, direction: Vector) -> float:
    run = math.inf
    for axis in range(3):
        if direction[axis] != 0.0:
            face = boxes[cell, axis + 3 * (direction[axis] > 0.0)]
            run = min(run, (face - point[axis]) / direction[axis])
    return run
