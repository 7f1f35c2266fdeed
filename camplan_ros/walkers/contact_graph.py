"""The graph of contact points, pruned and weighted: steps 3 to 6 of Zhang et al. Metres."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from camplan_ros.jit import Array
from camplan_ros.walkers.bodies import Closed, Posture
from camplan_ros.walkers.obstacle_map import SLACK, Floor, ObstacleMap, Part
from camplan_ros.walkers.terrain import rings_of

START, GOAL = 0, 1  # The other ends are the doorsteps of the passages, in pairs.
FORBIDDEN = 1e9  # the cost of what is closed: above that of any route that is open
_RELUCTANCE = 1e3  # how many metres it walks on rather than change its posture for one


@dataclass(frozen=True, eq=False)
class Edge:
    """An edge from one end to another: across a `floor` by its `contacts`, or else through a passage."""

    first: int
    last: int
    parts: tuple[Part, ...]
    floor: Floor | None = None
    contacts: frozenset[tuple[float, ...]] = frozenset()

    @property
    def cost(self) -> float:
        return sum(_cost(part.posture, part.length) for part in self.parts)

    @property
    def points(self) -> Array:
        return np.vstack([self.parts[0].points[:1], *(part.points[1:] for part in self.parts)])

    def reversed(self) -> Edge:
        parts = tuple(part._replace(points=part.points[::-1]) for part in self.parts[::-1])
        return replace(self, first=self.last, last=self.first, parts=parts)


class ContactGraph:
    """The (N, 3) `ends`, all `contacts`, and the `edges` between ends that are left after pruning."""

    def __init__(self, obstacles: ObstacleMap) -> None:
        doorsteps = [point for one in obstacles.crossings for point in (one[0].points[0], one[-1].points[-1])]
        self.ends = np.array([obstacles.terrain.start, obstacles.terrain.goal, *doorsteps])
        self.contacts = self.ends
        edges = [Edge(2 * n + 2, 2 * n + 3, tuple(parts)) for n, parts in enumerate(obstacles.crossings)]
        for floor in obstacles.floors.values():
            # A terrace that no passage leads to drops out here, with all its contact points.
            if len(ends := np.flatnonzero(self.ends[:, 2] == floor.height)) > 1:
                corners = _corners(floor)
                lifted = np.column_stack([corners[:, 1], np.full(len(corners), floor.height)])
                self.contacts = np.vstack([self.contacts, lifted])
                edges.extend(_edges_across(floor, ends.tolist(), self.ends[ends], corners))
        self.edges = _without_dead_ends(edges)


def _corners(floor: Floor) -> Array:
    """(N, 3, 2): each corner that a taut string can wrap, between its two neighbours."""
    shades = [
        shade.area.buffer(SLACK, join_style="mitre") for shade in floor.shades if shade.posture != floor.gait
    ]
    found = [np.empty((0, 3, 2))]
    for ring in (*rings_of(floor.free), *(ring[::-1] for shade in shades for ring in rings_of(shade))):
        triples = np.stack([np.roll(ring[:-1], shift, axis=0) for shift in (1, 0, -1)], axis=1)
        found.append(triples[_cross(triples[:, 1] - triples[:, 0], triples[:, 2] - triples[:, 1]) < 0])
    corners = np.concatenate(found)
    return corners[shapely.intersects_xy(floor.free, *corners[:, 1].T)]


def _edges_across(floor: Floor, ends: list[int], places: Array, corners: Array) -> Iterator[Edge]:
    """Between each two ends, the cheapest edge and the one that changes posture least.

    Any other meets the same obstacles at greater length, so its edges would never be walked.
    """
    nodes = np.concatenate([places[:, None, :2].repeat(3, axis=1), corners])
    points = np.column_stack([nodes[:, 1], np.full(len(nodes), floor.height)])
    pairs, lines = _sight_lines(floor, nodes)
    taken: set[tuple[int, ...]] = set()
    for weights in _weights(floor, lines):
        graph = csr_matrix((weights + 1e-9, tuple(pairs.T)), shape=(len(nodes),) * 2)
        _, previous = dijkstra(graph, directed=False, indices=range(len(ends)), return_predecessors=True)
        for last, first in combinations(range(len(ends)), 2):
            chain = [first]
            while previous[last, chain[-1]] >= 0:
                chain.append(int(previous[last, chain[-1]]))
            if chain[-1] == last and tuple(chain) not in taken:
                taken.add(tuple(chain))
                parts = floor.parts_along(points[chain]) or [Part(points[chain], floor.gait)]
                contacts = frozenset(map(tuple, points[[node for node in chain if node >= len(ends)]]))
                yield Edge(ends[first], ends[last], tuple(parts), floor, contacts)


def _sight_lines(floor: Floor, nodes: Array) -> tuple[Array, Array]:
    """The (M, 2) pairs of nodes that see each other along a line that grazes both, and those lines."""
    middles, grazes = nodes[:, 1], np.empty((len(nodes),) * 2, dtype=bool)
    for index, (before, middle, after) in enumerate(nodes):
        sight = middles - middle
        grazes[index] = _cross(sight, before - middle) * _cross(sight, after - middle) >= -SLACK
    pairs = np.argwhere(np.triu(grazes & grazes.T, 1))
    lines, free = shapely.linestrings(middles[pairs]), floor.free.buffer(SLACK, join_style="mitre")
    shapely.prepare(free)
    seen = shapely.covers(free, lines)
    return pairs[seen], lines[seen]


def _weights(floor: Floor, lines: Array) -> tuple[Array, Array]:
    """The cost of each line, and the same for a body that would much rather keep its gait."""
    costs, changed = floor.gait.cost * shapely.length(lines), np.zeros(len(lines))
    for shade in floor.shades:
        if shade.posture != floor.gait:
            shapely.prepare(shade.area)
            under = np.flatnonzero(shapely.intersects(shade.area, lines))
            metres = shapely.length(shapely.intersection(shade.area, lines[under]))
            costs[under] += np.array([_cost(shade.posture, one) for one in metres]) - floor.gait.cost * metres
            changed[under] += metres
    costs = costs.clip(min=0)  # Where cheap shades overlap, their savings would count twice.
    return costs, costs + _RELUCTANCE * changed


def _without_dead_ends(edges: list[Edge]) -> list[Edge]:
    """A passage is of use only if an edge leads on from both its doorsteps, and a doorstep only with it."""
    while True:
        edges = [
            edge for edge in edges if edge.floor is None or edge.first // 2 != edge.last // 2 or edge.last < 2
        ]
        onward = Counter(end for edge in edges if edge.floor for end in (edge.first, edge.last))
        passages = [edge for edge in edges if not edge.floor and onward[edge.first] and onward[edge.last]]
        useful = {START, GOAL, *(end for edge in passages for end in (edge.first, edge.last))}
        kept = [edge for edge in edges if {edge.first, edge.last} <= useful]
        if len(kept) == len(edges):
            return kept
        edges = kept


def _cost(posture: Posture | Closed, metres: float) -> float:
    return FORBIDDEN + metres if isinstance(posture, Closed) else posture.cost * metres


def _cross(first: Array, second: Array) -> Array:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
