"""A directed graph of free states. An edge is checked for collision once, when it is needed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, edge_length, is_edge_free

UNCHECKED, FREE, BLOCKED = range(3)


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
        lengths, verdicts = _lengths(cspace, nodes, pairs), np.full(len(pairs), verdict, np.int8)
        firsts, edges = _edges(pairs, len(nodes), cspace.steering.may_reverse)
        return Roadmap(nodes, pairs, lengths, verdicts, firsts, edges)

    def extended(self, cspace: ConfigSpace, nodes: Array, pairs: Array) -> Roadmap:
        """With more `nodes`, numbered after its own, and unchecked `pairs`. What it has checked stays so."""
        nodes = np.concatenate([self.nodes, nodes])
        lengths = np.concatenate([self.lengths, _lengths(cspace, nodes, pairs)])
        verdicts = np.concatenate([self.verdicts, np.full(len(pairs), UNCHECKED, np.int8)])
        pairs = np.concatenate([self.pairs, pairs])
        firsts, edges = _edges(pairs, len(nodes), cspace.steering.may_reverse)
        return Roadmap(nodes, pairs, lengths, verdicts, firsts, edges)


@lean_kernel
def check_pairs(cspace: ConfigSpace, roadmap: Roadmap, first: int, end: int) -> None:
    for pair in range(first, end):
        is_pair_free(cspace, roadmap, pair)


@lean_kernel
def is_pair_free(cspace: ConfigSpace, roadmap: Roadmap, pair: int) -> bool:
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
def _edges(pairs: Array, node_count: int, both_ways: bool) -> tuple[Array, Array]:
    """A roadmap's `firsts` and `edges`, by a counting sort."""
    ways, firsts = 2 if both_ways else 1, np.zeros(node_count + 1, np.int64)
    for pair in range(len(pairs)):
        for way in range(ways):
            firsts[pairs[pair, way]] += 1
    for node in range(node_count):
        firsts[node + 1] += firsts[node]
    edges = np.empty((ways * len(pairs), 3), np.int32)
    for pair in range(len(pairs)):
        for way in range(ways):
            node = pairs[pair, way]
            firsts[node] -= 1
            edge = firsts[node]
            edges[edge, 0], edges[edge, 1], edges[edge, 2] = node, pairs[pair, 1 - way], pair
    return firsts, edges
