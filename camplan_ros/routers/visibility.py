"""Picks the nodes of a visibility roadmap, which keeps a sample only if it adds something.

The usual one is a tree, and so knows one door of two. Here a sample that cuts a long detour is kept as well.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, distance, row, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, is_edge_free, place_of

_LOOKED_AT = 24  # the nodes nearest to a sample; farther ones count as out of its sight
_DETOUR, _WORTH_CUTTING = 1.6, 8.0  # times the path through a sample; and clearances more
_MOST_NODES = 2500


class Guards(NamedTuple):
    """A sample that sees no node becomes a guard, and one that joins two becomes a connector."""

    nodes: Array
    pairs: Array  # free from the first node to the second, and back if the steering can reverse
    apart: Array  # metres along the roadmap from each node to each; infinite where it has no path
    counts: Array  # of the nodes and the pairs in use

    @staticmethod
    def none() -> Guards:
        nodes, pairs = np.empty((_MOST_NODES, 3)), np.empty((2 * _MOST_NODES, 2), np.int64)
        return Guards(nodes, pairs, np.empty((_MOST_NODES, _MOST_NODES), np.float32), np.zeros(2, np.int64))


@kernel
def offer(cspace: ConfigSpace, guards: Guards, samples: Array) -> None:
    nearest, gaps = np.empty(_LOOKED_AT, np.int64), np.empty(_LOOKED_AT)
    for index in range(len(samples)):
        sample, nodes = row(samples, index), guards.nodes[: guards.counts[0]]
        if len(nodes) == _MOST_NODES:
            return
        near = nearest[: _list_nearest(cspace, nodes, sample, nearest, gaps)]
        source = _first_linked(cspace, nodes, near, sample, True)
        target = source if cspace.steering.may_reverse else _first_linked(cspace, nodes, near, sample, False)
        if source >= 0 and target >= 0:
            source, target = _worth_joining(cspace, guards, near, sample, source, target)
            if source < 0:
                continue
        _add(cspace, guards, sample, source, target)


@lean_kernel
def _first_linked(cspace: ConfigSpace, nodes: Array, near: Array, sample: Vector, arriving: bool) -> int:
    """The nearest node with a free edge to `sample`, or from it; -1 if there is none."""
    for node in near:
        start, end = (row(nodes, node), sample) if arriving else (sample, row(nodes, node))
        if is_edge_free(cspace, start, end, 0.0):
            return node
    return -1


@lean_kernel
def _worth_joining(
    cspace: ConfigSpace, guards: Guards, near: Array, sample: Vector, source: int, target: int
) -> tuple[int, int]:
    """Two nodes that `sample` would bring much nearer, of which one is `source` or `target`; or -1 twice."""
    for node in near:
        state = row(guards.nodes, node)
        if _is_detour(cspace, guards, source, sample, node) and is_edge_free(cspace, sample, state, 0.0):
            return source, node
        one_way = not cspace.steering.may_reverse and _is_detour(cspace, guards, node, sample, target)
        if one_way and is_edge_free(cspace, state, sample, 0.0):
            return node, target
    return -1, -1


@lean_kernel
def _is_detour(cspace: ConfigSpace, guards: Guards, source: int, sample: Vector, target: int) -> bool:
    through = _gap(cspace, guards.nodes, source, sample) + _gap(cspace, guards.nodes, target, sample)
    return guards.apart[source, target] > _DETOUR * through + _WORTH_CUTTING * cspace.clearance


@lean_kernel
def _add(cspace: ConfigSpace, guards: Guards, sample: Vector, source: int, target: int) -> None:
    """With an edge from `source` and one to `target`, unless those are -1."""
    new, apart = guards.counts[0], guards.apart
    set_row(guards.nodes, new, sample)
    guards.counts[0] += 1
    for node in range(new):
        apart[node, new] = apart[new, node] = np.inf
    apart[new, new] = 0.0
    for first, second in ((source, new), (new, target)):
        if first >= 0 and second >= 0:
            guards.pairs[guards.counts[1], 0], guards.pairs[guards.counts[1], 1] = first, second
            guards.counts[1] += 1
            length = _gap(cspace, guards.nodes, min(first, second), sample)
            _note_edge(apart, new + 1, first, second, length)
            if cspace.steering.may_reverse:
                _note_edge(apart, new + 1, second, first, length)


@lean_kernel
def _note_edge(apart: Array, count: int, first: int, second: int, length: float) -> None:
    for start in range(count):
        reached = apart[start, first] + length
        for end in range(count if reached < apart[start, second] else 0):
            apart[start, end] = min(apart[start, end], reached + apart[second, end])


@lean_kernel
def _gap(cspace: ConfigSpace, nodes: Array, node: int, sample: Vector) -> float:
    return distance(place_of(cspace, sample), place_of(cspace, row(nodes, node)))


@lean_kernel
def _list_nearest(cspace: ConfigSpace, nodes: Array, sample: Vector, nearest: Array, gaps: Array) -> int:
    """Fill `nearest` and their `gaps` in order, and return their count."""
    count = 0
    for node in range(len(nodes)):
        gap, rank = _gap(cspace, nodes, node, sample), count
        while rank and gaps[rank - 1] > gap:
            if rank < len(gaps):
                nearest[rank], gaps[rank] = nearest[rank - 1], gaps[rank - 1]
            rank -= 1
        if rank < len(gaps):
            nearest[rank], gaps[rank], count = node, gap, min(count + 1, len(gaps))
    return count
