"""The free cells of a loose octree, their graph, and A* on it (Hamazaki et al., sections 2.1 and 2.2).

Metres, in the map's frame.
"""

from __future__ import annotations

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.box_tree import BoxTree, build_tree, list_overlapping, overlapping
from camplan_ros.geometry.triangle_tree import box_is_clear, nearest_triangle
from camplan_ros.geometry.vectors import (
    Vector,
    add,
    along,
    as_vector,
    between,
    distance,
    norm,
    row,
    set_row,
    sub,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, clamped, is_edge_free
from camplan_ros.routers.districts import Districts
from camplan_ros.routers.router import Progress, Router, unreported

_LOOSENESS = 1.25  # a cell's side, once it is enlarged
_COARSE, _FINEST = 2.0, 0.125  # sides, in clearances: down to which all cells are divided, and tight ones
_MOST_DIVIDED = 160_000  # cells on one level
_MOST_CELLS = 600_000
_OCTANTS = np.array(list(itertools.product((0.0, 1.0), repeat=3)))
_FREE, _SOLID, _BY_A_WALL, _TIGHT = range(4)
_GREED = 1.3  # the weight on the distance to the goal; shortening takes out the detours that it causes
_LOOKING = (2.0, 8.0, math.inf)  # clearances from an end, within which cells are sought, in turn
_DISTRICT = 4.0  # clearances: its least side
_SOON = 2_000  # cells, which take about as long to visit as the districts do to search
_TRIED_A_PART, _MOST_TRIED = 24, 400


def free_cells(cspace: ConfigSpace, progress: Progress) -> Array:
    """(N, 6): the lowest and highest corner of boxes, anywhere in which the body's position may be.

    The paper divides every cell that meets an obstacle, down to one depth. Here the last levels divide
    only those in tight places, so that a door opens without a million cells along the walls.
    """
    low, high = np.array(cspace.low), np.array(cspace.high)
    depth = math.ceil(math.log2(max((high - low).max() / (_FINEST * cspace.clearance), 2.0)))
    side, corners, found = _FINEST * cspace.clearance * 2**depth, low[None], [np.empty((0, 6))]
    for level in range(depth):
        progress("Dividing the map into cells", level / depth)
        side /= 2
        corners = (corners[:, None] + side * _OCTANTS).reshape(-1, 3)
        corners = corners[((corners < high) | (corners == low)).all(axis=1)]
        growth = (_LOOSENESS - 1) / 2 * side
        boxes = np.hstack([np.maximum(corners - growth, low), np.minimum(corners + side + growth, high)])
        kinds = _classified(cspace, boxes, side)
        found.append(boxes[kinds == _FREE])
        everywhere = side > _COARSE * cspace.clearance and (kinds >= _BY_A_WALL).sum() < _MOST_DIVIDED / 16
        corners = corners[kinds >= (_BY_A_WALL if everywhere else _TIGHT)]
        if len(corners) > _MOST_DIVIDED or sum(map(len, found)) + 2 * len(corners) > _MOST_CELLS:
            break
    progress("Dividing the map into cells", 1.0)
    return np.concatenate(found)


def divided(boxes: Array, side: float) -> Array:
    """The same space, in loose cells of which none is longer than `side` before it is enlarged."""
    sizes = boxes[:, 3:] - boxes[:, :3]
    counts = np.maximum(np.ceil((sizes / side - (_LOOSENESS - 1)).round(6)), 1).astype(int)
    totals = counts.prod(axis=1)
    whole = np.repeat(np.arange(len(boxes)), totals)
    number, counts = np.arange(len(whole)) - (totals.cumsum() - totals)[whole], counts[whole]
    places = number[:, None] // (counts.cumprod(axis=1) // counts) % counts
    steps = sizes[whole] / (counts + _LOOSENESS - 1)
    return boxes[whole] + np.hstack([places * steps, (places + 1 - counts) * steps])


@kernel
def _classified(cspace: ConfigSpace, boxes: Array, side: float) -> Array:
    kinds = np.empty(len(boxes), np.int8)
    for box in range(len(boxes)):
        center = between(row(boxes, box), row(boxes, box, 3), 0.5)
        kinds[box] = _kind(cspace, center, sub(center, row(boxes, box)), side)
    return kinds


@lean_kernel
def _kind(cspace: ConfigSpace, center: Vector, half: Vector, side: float) -> int:
    cspace.checks[0] += 1
    clearance = cspace.clearance
    room, away = nearest_triangle(cspace.tree, center, clearance + norm(half))
    if room >= clearance + norm(half):
        return _FREE
    if room > clearance and box_is_clear(cspace.tree, center, add(half, (clearance, clearance, clearance))):
        return _FREE
    if room < clearance - norm(half) / _LOOSENESS:
        return _SOLID
    # Away from a lone wall, each metre gains a metre of room.
    wanted = max(room, clearance) + 1.7 * side
    probe = clamped(along(center, away, wanted - room + 0.3 * side), cspace.low, cspace.high)
    return _TIGHT if nearest_triangle(cspace.tree, probe, wanted)[0] < wanted else _BY_A_WALL


class CellGraph(NamedTuple):
    """Cells that overlap are adjacent: those of cell i are `neighbors[firsts[i] : firsts[i + 1]]`."""

    cells: BoxTree  # its items are their lowest and highest corners
    firsts: Array
    neighbors: Array


class Corridor(NamedTuple):
    """Adjacent cells. From one portal to the next, the straight line lies within one of them."""

    cells: Array  # (K,) numbers
    portals: Array  # (K + 1, 3): where each is entered, and where the last is left


def linked(boxes: Array) -> CellGraph:
    """Of (N, 6) cells, which it numbers anew."""
    cells = build_tree(boxes, boxes)
    return CellGraph(cells, *_adjacency(cells))


def parts_of(graph: CellGraph) -> Array:
    """For each cell, the number of its connected part."""
    links, count = (np.ones(len(graph.neighbors)), graph.neighbors, graph.firsts), len(graph.cells.items)
    return np.asarray(connected_components(csr_matrix(links, shape=(count, count)), connection="strong")[1])


def corridor(
    graph: CellGraph, excluded: Array, starts: Array, ends: Array, line: tuple[Vector, Vector], most: int
) -> Corridor | None:
    """From any of the cells `starts` to any of `ends`, for a `line` from one point to another.

    It leaves out the cells that `excluded` marks, and gives up after the `most` that it may visit.
    """
    is_end = np.zeros(len(excluded), bool)
    is_end[ends] = True
    cells, entries = _a_star(graph, excluded, starts.astype(np.int32), is_end, *line, most)
    if not len(cells):
        return None
    return Corridor(
        cells, np.vstack([entries[cells], nearest_in_cell(graph.cells.items, cells[-1], line[1])])
    )


class OctreeRouter(Router):
    def __init__(self, cspace: ConfigSpace, progress: Progress = unreported) -> None:
        if cspace.steering.radius:
            raise CamplanError("The octree cannot steer a car. Choose one of the roadmaps, such as 'prm'.")
        super().__init__(cspace, progress)
        boxes = free_cells(cspace, progress)
        progress("Linking the cells", 0.0)
        self.graph = linked(boxes)
        self._parts = parts_of(self.graph)
        cells, firsts, neighbors = self.graph
        centers = (cells.items[:, :3] + cells.items[:, 3:]) / 2
        self._districts = Districts.of(centers, firsts, neighbors, _DISTRICT * cspace.clearance)
        progress("Linking the cells", 1.0)

    @property
    def size(self) -> int:
        return len(self._parts)

    def _search(self, start: Vector, goal: Vector) -> Array | None:
        for looking in _LOOKING:
            starts, ends = (self._entrances(end, looking * self.cspace.clearance) for end in (start, goal))
            if np.isin(self._parts[starts], self._parts[ends]).any():
                found = self._corridor(starts, ends, (start, goal))
                return None if found is None else found.portals
        return None

    def _corridor(self, starts: Array, ends: Array, line: tuple[Vector, Vector]) -> Corridor | None:
        """Left to itself, a search that has a long way round would flood every room nearer to the goal."""
        found = corridor(self.graph, np.zeros(self.size, bool), starts, ends, line, _SOON)
        if found is None:
            excluded = self._districts.out_of_the_way(starts, ends)
            found = corridor(self.graph, excluded, starts, ends, line, self.size)
        return found

    def _entrances(self, point: Vector, reach: float) -> Array:
        """For each connected part of the graph, the nearest cell that `point` is in or can go straight to."""
        near = overlapping(
            self.graph.cells, as_vector(np.subtract(point, reach)), as_vector(np.add(point, reach))
        )
        boxes = self.graph.cells.items[near]
        nearest_first = np.linalg.norm(np.clip(point, boxes[:, :3], boxes[:, 3:]) - point, axis=1).argsort()
        return _first_in_sight(self.cspace, self.graph.cells.items, near[nearest_first], self._parts, point)


@lean_kernel
def nearest_in_cell(boxes: Array, cell: int, point: Vector) -> Vector:
    return clamped(point, row(boxes, cell), row(boxes, cell, 3))


@kernel
def _first_in_sight(cspace: ConfigSpace, boxes: Array, cells: Array, parts: Array, point: Vector) -> Array:
    tries, found = np.zeros(len(boxes), np.int8), np.empty(_MOST_TRIED, np.int64)
    count = tried = 0
    for cell in cells:
        if tries[parts[cell]] < _TRIED_A_PART and tried < _MOST_TRIED:
            tries[parts[cell]], tried = tries[parts[cell]] + 1, tried + 1
            if is_edge_free(cspace, point, nearest_in_cell(boxes, cell, point), 0.0):
                tries[parts[cell]], found[count], count = _TRIED_A_PART, cell, count + 1
    return found[:count]


@kernel
def _adjacency(cells: BoxTree) -> tuple[Array, Array]:
    boxes = cells.items
    firsts, neighbors = np.zeros(len(boxes) + 1, np.int32), np.empty(32 * len(boxes), np.int32)
    for cell in range(len(boxes)):
        if firsts[cell] + len(boxes) > len(neighbors):
            neighbors = np.concatenate((neighbors, neighbors))
        count = list_overlapping(cells, row(boxes, cell), row(boxes, cell, 3), neighbors[firsts[cell] :])
        firsts[cell + 1] = firsts[cell] + count
    return firsts, neighbors[: firsts[-1]].copy()


@kernel
def _a_star(
    graph: CellGraph, excluded: Array, starts: Array, is_end: Array, start: Vector, goal: Vector, most: int
) -> tuple[Array, Array]:
    """A cell is entered at its point nearest to the last entry, and ranked from there to `goal`."""
    boxes, closed = graph.cells.items, excluded.copy()
    ranks, costs, entries = np.full(len(boxes), np.inf), np.empty(len(boxes)), np.empty((len(boxes), 3))
    before, waiting = np.empty(len(boxes), np.int64), [(math.inf, -1)]
    cell, here, cost, adjacent = -1, start, 0.0, starts
    for _ in range(most):
        for other in adjacent:
            if closed[other]:
                continue
            entry = nearest_in_cell(boxes, other, here)
            rank = cost + distance(here, entry) + _GREED * distance(entry, goal)
            if rank < ranks[other]:
                ranks[other], costs[other], before[other] = rank, cost + distance(here, entry), cell
                set_row(entries, other, entry)
                heapq.heappush(waiting, (rank, other + 0))  # The sum widens it to the type of the heap.
        cell = heapq.heappop(waiting)[1]
        while cell >= 0 and closed[cell]:
            cell = heapq.heappop(waiting)[1]
        if cell < 0 or is_end[cell]:
            return _chain_to(before, cell), entries
        closed[cell], here, cost = True, row(entries, cell), costs[cell]
        adjacent = graph.neighbors[graph.firsts[cell] : graph.firsts[cell + 1]]
    return _chain_to(before, -1), entries


@kernel
def _chain_to(before: Array, last: int) -> Array:
    """The numbers that lead up to `last`, where each has the one `before` it, and the first has -1."""
    count, number = 0, last
    while number >= 0:
        count, number = count + 1, before[number]
    chain = np.empty(count, np.int64)
    for index in range(count - 1, -1, -1):
        chain[index], last = last, before[last]
    return chain
