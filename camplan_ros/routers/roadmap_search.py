"""A* on a roadmap, which checks an edge only when it is the best way into the best node. Metres."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, distance, row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, edge_length, is_edge_free, place_of
from camplan_ros.routers.node_queue import NodeQueue, pop, push
from camplan_ros.routers.roadmap import BLOCKED, Roadmap, is_pair_free

_LINKED, _MOST_TRIED = 12, 600  # nodes, for each end of a query


class _Labels(NamedTuple):
    """What a search knows of each node. The edges that have been offered as ways into it form a list."""

    departures: Array  # the length of its link from the start, or infinity
    arrivals: Array  # and of that to the goal
    lefts: Array  # its straight distance from the goal
    costs: Array  # of the best way to it so far
    entries: Array  # the last edge of that way, or -1 for the link from the start
    settled: Array  # whether that way is free, and so the best of all
    last_offers: Array  # an edge, or -1
    earlier_offers: Array  # for each edge, the one before it in its list

    @staticmethod
    def of(roadmap: Roadmap, departures: Array, arrivals: Array, lefts: Array) -> _Labels:
        entries, last_offers = np.full((2, len(lefts)), -1, np.int32)
        settled, earlier_offers = np.zeros(len(lefts), bool), np.empty(len(roadmap.edges), np.int32)
        costs = departures.copy()
        return _Labels(departures, arrivals, lefts, costs, entries, settled, last_offers, earlier_offers)


def search(cspace: ConfigSpace, roadmap: Roadmap, start: Vector, goal: Vector, near: Array) -> Array | None:
    """The states between `start` and `goal`. `near` is (2, K): the nodes nearest to each."""
    departures = _links(cspace, roadmap.nodes, near[0], start, False)
    arrivals = _links(cspace, roadmap.nodes, near[1], goal, True)
    if not np.isfinite(arrivals).any():
        return None
    labels = _Labels.of(roadmap, departures, arrivals, _distances_to(cspace, roadmap.nodes, goal))
    last = _a_star(cspace, roadmap, labels, NodeQueue.empty(len(roadmap.nodes)))
    return None if last < 0 else roadmap.nodes[_way_to(roadmap, labels, last)]


def _way_to(roadmap: Roadmap, labels: _Labels, last: int) -> list[int]:
    nodes = [last]
    while (entry := labels.entries[nodes[-1]]) >= 0:
        nodes.append(roadmap.edges[entry, 0])
    return nodes[::-1]


@kernel
def _links(cspace: ConfigSpace, nodes: Array, near: Array, end: Vector, arriving: bool) -> Array:
    """For each node, the length of the path between it and one `end` of a query; infinite if it has none."""
    lengths, linked = np.full(len(nodes), np.inf), 0
    for node in near[:_MOST_TRIED]:
        first, second = (row(nodes, node), end) if arriving else (end, row(nodes, node))
        if linked < _LINKED and is_edge_free(cspace, first, second, 0.0):
            lengths[node], linked = edge_length(cspace, first, second), linked + 1
    return lengths


@lean_kernel
def _a_star(cspace: ConfigSpace, roadmap: Roadmap, labels: _Labels, waiting: NodeQueue) -> int:
    """The last node of the shortest path, or -1."""
    for node in range(len(roadmap.nodes)):
        _enqueue(labels, waiting, node)
    last, least = -1, np.inf
    while waiting.ranks[0] < least:
        node = pop(waiting)
        entry = labels.entries[node]
        if entry >= 0 and not is_pair_free(cspace, roadmap, roadmap.edges[entry, 2]):
            _fall_back(roadmap, labels, node)
            _enqueue(labels, waiting, node)
            continue
        labels.settled[node] = True
        if labels.costs[node] + labels.arrivals[node] < least:
            last, least = node, labels.costs[node] + labels.arrivals[node]
        for edge in range(roadmap.firsts[node], roadmap.firsts[node + 1]):
            other = roadmap.edges[edge, 1]
            if not labels.settled[other]:
                labels.earlier_offers[edge], labels.last_offers[other] = labels.last_offers[other], edge
                if _relax(roadmap, labels, edge):
                    _enqueue(labels, waiting, other)
    return last


@lean_kernel
def _enqueue(labels: _Labels, waiting: NodeQueue, node: int) -> None:
    if labels.costs[node] < np.inf:
        push(waiting, node, labels.costs[node] + labels.lefts[node])


@lean_kernel
def _relax(roadmap: Roadmap, labels: _Labels, edge: int) -> bool:
    """Make `edge` the way into its node if it is the best so far, and not known to be blocked."""
    source, node, pair = roadmap.edges[edge, 0], roadmap.edges[edge, 1], roadmap.edges[edge, 2]
    cost = labels.costs[source] + roadmap.lengths[pair]
    if cost >= labels.costs[node] or roadmap.verdicts[pair] == BLOCKED:
        return False
    labels.costs[node], labels.entries[node] = cost, edge
    return True


@lean_kernel
def _fall_back(roadmap: Roadmap, labels: _Labels, node: int) -> None:
    """Take the next best way into a node whose entry is blocked."""
    labels.costs[node], labels.entries[node], edge = labels.departures[node], -1, labels.last_offers[node]
    while edge >= 0:
        _relax(roadmap, labels, edge)
        edge = labels.earlier_offers[edge]


@kernel
def _distances_to(cspace: ConfigSpace, nodes: Array, goal: Vector) -> Array:
    distances = np.empty(len(nodes))
    for node in range(len(nodes)):
        distances[node] = distance(place_of(cspace, row(nodes, node)), place_of(cspace, goal))
    return distances
