"""A directed graph of free states, and A* on it. An edge is checked for collision once, when it is needed."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, distance, row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, edge_length, is_edge_free, place_of

UNCHECKED, FREE, BLOCKED = range(3)
_LINKED, _MOST_TRIED = 12, 600  # nodes, for each end of a query


class Roadmap(NamedTuple):
    """The edges out of node i are `firsts[i]` up to `firsts[i + 1]`. Each runs along one of the `pairs`."""

    nodes: Array  # (N, 3) states
    pairs: Array  # (P, 2) nodes: an edge from the first to the second, and back if the steering can reverse
    lengths: Array  # (P,)
    verdicts: Array  # (P,)
    firsts: Array
    edges: Array  # (E, 3): the node that it leaves, the one that it reaches, and its pair

    @staticmethod
    def of(cspace: ConfigSpace, nodes: Array, pairs: Array, verdict: int) -> Roadmap:
        edges = np.column_stack([pairs, np.arange(len(pairs))])
        if cspace.steering.may_reverse:
            edges = np.concatenate([edges, edges[:, (1, 0, 2)]])
        edges = np.ascontiguousarray(edges[edges[:, 0].argsort(kind="stable")])
        firsts, verdicts = edges[:, 0].searchsorted(np.arange(len(nodes) + 1)), np.full(len(pairs), verdict)
        return Roadmap(nodes, pairs, _lengths(cspace, nodes, pairs), verdicts, firsts, edges)


def search(cspace: ConfigSpace, roadmap: Roadmap, start: Vector, goal: Vector, near: Array) -> Array | None:
    """The states between `start` and `goal`. `near` is (2, K): the nodes nearest to each."""
    departures = _links(cspace, roadmap.nodes, near[0], start, False)
    arrivals = _links(cspace, roadmap.nodes, near[1], goal, True)
    if not np.isfinite(arrivals).any():
        return None
    nodes = _a_star(cspace, roadmap, departures, arrivals, goal)
    return roadmap.nodes[nodes] if len(nodes) else None


@lean_kernel
def check_pairs(cspace: ConfigSpace, roadmap: Roadmap, first: int, end: int) -> None:
    for pair in range(first, end):
        _is_pair_free(cspace, roadmap, pair)


@lean_kernel
def _is_pair_free(cspace: ConfigSpace, roadmap: Roadmap, pair: int) -> bool:
    if roadmap.verdicts[pair] == UNCHECKED:
        start, end = row(roadmap.nodes, roadmap.pairs[pair, 0]), row(roadmap.nodes, roadmap.pairs[pair, 1])
        roadmap.verdicts[pair] = FREE if is_edge_free(cspace, start, end, 0.0) else BLOCKED
    return roadmap.verdicts[pair] == FREE


@kernel
def _lengths(cspace: ConfigSpace, nodes: Array, pairs: Array) -> Array:
    lengths = np.empty(len(pairs))
    for pair in range(len(pairs)):
        lengths[pair] = edge_length(cspace, row(nodes, pairs[pair, 0]), row(nodes, pairs[pair, 1]))
    return lengths


@kernel
def _links(cspace: ConfigSpace, nodes: Array, near: Array, end: Vector, arriving: bool) -> Array:
    """For each node, the length of the path between it and one `end` of a query; infinite if it has none."""
    lengths, linked = np.full(len(nodes), np.inf), 0
    for node in near[:_MOST_TRIED]:
        first, second = (row(nodes, node), end) if arriving else (end, row(nodes, node))
        if linked < _LINKED and is_edge_free(cspace, first, second, 0.0):
            lengths[node], linked = edge_length(cspace, first, second), linked + 1
    return lengths


@kernel
def _a_star(cspace: ConfigSpace, roadmap: Roadmap, departures: Array, arrivals: Array, goal: Vector) -> Array:
    """The nodes of the shortest path. It queues edges, and checks one only when no better is left."""
    nodes, edges, target = roadmap.nodes, roadmap.edges, place_of(cspace, goal)
    before, costs = np.full(len(nodes), -1), np.full(len(nodes), np.inf)
    assured = departures.copy()  # the least cost by an edge that is known to be free
    waiting = [
        (departures[node] + distance(place_of(cspace, row(nodes, node)), target), node, -1)
        for node in range(len(nodes))
        if departures[node] < np.inf
    ]
    heapq.heapify(waiting)
    last, least = -1, np.inf
    while waiting and waiting[0][0] < least:
        _, node, edge = heapq.heappop(waiting)
        if costs[node] < np.inf or (edge >= 0 and not _is_pair_free(cspace, roadmap, edges[edge, 2])):
            continue
        before[node] = edges[edge, 0] if edge >= 0 else -1
        costs[node] = costs[before[node]] + roadmap.lengths[edges[edge, 2]] if edge >= 0 else departures[node]
        if costs[node] + arrivals[node] < least:
            last, least = node, costs[node] + arrivals[node]
        for onward in range(roadmap.firsts[node], roadmap.firsts[node + 1]):
            other, pair = edges[onward, 1], edges[onward, 2]
            cost, verdict = costs[node] + roadmap.lengths[pair], roadmap.verdicts[pair]
            if costs[other] == np.inf and verdict != BLOCKED and cost < assured[other]:
                assured[other] = cost if verdict == FREE else assured[other]
                left = distance(place_of(cspace, row(nodes, other)), target)
                heapq.heappush(waiting, (cost + left, other, onward))
    return chain_to(before, last)


@kernel
def chain_to(before: Array, last: int) -> Array:
    """The numbers that lead up to `last`, where each has the one `before` it, and the first has -1."""
    count, number = 0, last
    while number >= 0:
        count, number = count + 1, before[number]
    chain = np.empty(count, np.int64)
    for index in range(count - 1, -1, -1):
        chain[index], last = last, before[last]
    return chain
