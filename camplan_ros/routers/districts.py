"""A coarse copy of a graph, which tells a search where it need not look. Metres."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from camplan_ros.jit import Array, kernel

_MOST_CUBES = 6_000  # so that the districts stay quick to search in a large map
_COARSER = 1.5
_STRIDES = (1, 2**21, 2**42)  # that give each cube one number


class Districts(NamedTuple):
    """A district is those nodes in one cube of a grid that are connected within it."""

    numbers: Array  # (N,): the district of each node
    links: csr_matrix  # the distances between the middles of adjacent districts
    side: float  # of a cube

    @staticmethod
    def of(places: Array, firsts: Array, neighbors: Array, side: float) -> Districts:
        """Node i lies at `places[i]`, and is linked both ways to `neighbors[firsts[i] : firsts[i + 1]]`.

        The cubes have that `side`, or a greater one if they would be too many.
        """
        while len(np.unique(cubes := _cubes(places, side))) > _MOST_CUBES:
            side *= _COARSER
        numbers, pairs = _flooded(cubes, firsts, neighbors)
        sizes = np.bincount(numbers)
        middles = np.column_stack([np.bincount(numbers, along_axis) / sizes for along_axis in places.T])
        lengths = np.linalg.norm(middles[pairs[:, 0]] - middles[pairs[:, 1]], axis=1)
        both_ways = lengths.repeat(2), (pairs.ravel(), pairs[:, ::-1].ravel())
        return Districts(numbers, csr_matrix(both_ways, shape=(len(sizes), len(sizes))), side)

    def out_of_the_way(self, starts: Array, ends: Array) -> Array:
        """For each node, whether its district is a detour of over a `side` from the nodes `starts` to `ends`.

        If there is a way between them, then there is one through the other nodes.
        """
        through = self._distances_from(starts) + self._distances_from(ends)
        return np.asarray((through > through.min() + self.side)[self.numbers])

    def _distances_from(self, nodes: Array) -> Array:
        return np.asarray(dijkstra(self.links, indices=np.unique(self.numbers[nodes]), min_only=True))


def _cubes(places: Array, side: float) -> Array:
    return np.asarray(((places - places[:1]) / side).round().astype(np.int64) @ _STRIDES)


@kernel
def _flooded(cubes: Array, firsts: Array, neighbors: Array) -> tuple[Array, Array]:
    """Each node's district, and the (P, 2) pairs of districts that are adjacent."""
    numbers, last_met = np.full(len(cubes), -1, np.int32), np.full(len(cubes), -1, np.int32)
    district, pairs = 0, []
    for seed in range(len(cubes)):
        if numbers[seed] >= 0:
            continue
        numbers[seed], waiting = district, [seed]
        while waiting:
            node = waiting.pop()
            for other in neighbors[firsts[node] : firsts[node + 1]]:
                if numbers[other] < 0 and cubes[other] == cubes[seed]:
                    numbers[other] = district
                    waiting.append(other)
                elif 0 <= numbers[other] < district and last_met[numbers[other]] != district:
                    last_met[numbers[other]] = district
                    pairs.append(district)
                    pairs.append(int(numbers[other]))
        district += 1
    return numbers, np.array(pairs).reshape(len(pairs) // 2, 2)
