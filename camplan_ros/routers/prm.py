"""The four probabilistic roadmaps of Sánchez et al., section 4."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.routers.config_space import ConfigSpace, are_states_free
from camplan_ros.routers.narrows import bridges_near
from camplan_ros.routers.roadmap import FREE, UNCHECKED, Roadmap, check_pairs
from camplan_ros.routers.roadmap_search import search
from camplan_ros.routers.router import Progress, Router, unreported
from camplan_ros.routers.visibility import Guards, offer

_MOST_BATCHES = 30  # A map may have next to no room, or next to no walls.
_SPACING, _FLAT_SPACING = 2.2, 1.3  # clearances between two nodes
_HEADINGS = 4  # a car's nodes at each place
_FEWEST, _MOST = 1_500, 25_000
_IN_THE_OPEN = 0.15  # the share of a Gaussian roadmap's nodes that link walls which stand far apart
_NEIGHBORS = 12
_NEAR_AN_END = 600  # nodes that it may be linked to
_GROWTH = (2, 5)  # times the usual count of samples, after each search that fails
_ROUND_AN_END = 500  # more samples then
_BRIDGE_ROUNDS = 2  # in all the life of a lazy roadmap
_BRIDGE_TRIES = 4  # in a round: times the usual count of samples
_FOR_A_BRIDGE, _FROM_A_BRIDGE = 5, 2.0  # samples; and their spread from its middle, in clearances
_STEPS = 20  # that a stage of the build is reported in


class Sampler:
    """Random free states. Seeded, so that the same map gives the same roadmap."""

    def __init__(self, cspace: ConfigSpace) -> None:
        self._cspace, self._random = cspace, np.random.default_rng(0)
        self._low, self._high = np.array(cspace.low), np.array(cspace.high)
        if cspace.steering.radius:
            self._low[2], self._high[2] = -math.pi, math.pi

    @property
    def usual_count(self) -> int:
        """About as many nodes as it takes for one to fall in each door."""
        cspace = self._cspace
        size = np.subtract(cspace.high, cspace.low) / cspace.clearance
        count = np.maximum(size / (_SPACING if size[2] else _FLAT_SPACING), 1).prod()
        return int(np.clip(count * (_HEADINGS if cspace.steering.radius else 1), _FEWEST, _MOST))

    def uniform(self, count: int) -> Array:
        return _gathered(count, lambda: self._free_among(self._anywhere(count)))

    def gaussian(self, count: int) -> Array:
        """Of two states a Gaussian distance apart, the free one is kept if the other collides."""

        def near_walls() -> Array:
            first = self._anywhere(count)
            second = self._strayed(first, self._cspace.clearance)
            first_free, second_free = (self._are_free(each) for each in (first, second))
            return np.where(first_free[:, None], first, second)[first_free != second_free]

        found = _gathered(round((1 - _IN_THE_OPEN) * count), near_walls)
        return np.concatenate([found, self.uniform(count - len(found))])

    def round_about(self, state: Vector, count: int) -> Array:
        """For an end in a nook. Most fall within a few clearances of it."""
        spreads = self._cspace.clearance * self._random.uniform(0.5, 6.0, (count, 1))
        return self._free_among(self._strayed(np.tile(state, (count, 1)), spreads))

    def in_narrows(self, tries: int) -> Array:
        """In the middle of narrow passages, and straight before and behind them. At most the usual count."""
        middles, directions = bridges_near(self._cspace, self._anywhere(tries))
        free = self._are_free(middles)
        middles, across = middles[free, None], directions[free, None]
        spread = _FROM_A_BRIDGE * self._cspace.clearance
        steps = self._random.normal(0.0, spread, (len(middles), _FOR_A_BRIDGE, 3))
        steps -= (steps * across).sum(axis=2, keepdims=True) * across
        states = np.concatenate([middles, middles + steps], axis=1).reshape(-1, 3)
        return self._free_among(np.clip(states, self._low, self._high))[: self.usual_count]

    def _anywhere(self, count: int) -> Array:
        return self._random.uniform(self._low, self._high, (count, 3))

    def _strayed(self, states: Array, spread: float | Array) -> Array:
        return np.clip(states + spread * self._random.normal(size=states.shape), self._low, self._high)

    def _free_among(self, states: Array) -> Array:
        return states[self._are_free(states)]

    def _are_free(self, states: Array) -> Array:
        """A car that cannot reverse has no use for a pose that faces a wall, or has one at its back."""
        free, (radius, may_reverse) = are_states_free(self._cspace, states), self._cspace.steering
        for run in () if may_reverse else (-radius, -radius / 2, radius / 2, radius):
            yaws = states[free, 2]
            moves = run * np.column_stack([np.cos(yaws), np.sin(yaws), 0 * yaws])
            free[free] = are_states_free(self._cspace, states[free] + moves)
        return free


def _gathered(count: int, batch: Callable[[], Array]) -> Array:
    found = batch()
    for _ in range(_MOST_BATCHES):
        if len(found) >= count:
            break
        found = np.concatenate([found, batch()])
    return found[:count]


class Prm(Router):
    """Uniform samples, each linked to its nearest. Where a search fails, more are added near the walls."""

    def __init__(self, cspace: ConfigSpace, progress: Progress = unreported) -> None:
        super().__init__(cspace, progress)
        self._sampler = Sampler(cspace)
        self._samples = self._sampled(self._sampler.usual_count)
        self._build(self._samples)

    @property
    def size(self) -> int:
        return len(self.roadmap.nodes)

    def _sampled(self, count: int) -> Array:
        return self._sampler.uniform(count)

    def _linked(self, samples: Array) -> Roadmap:
        roadmap = self._unchecked(samples)
        ends = np.linspace(0, len(roadmap.pairs), _STEPS + 1).astype(int).tolist()
        for step in range(_STEPS):
            check_pairs(self.cspace, roadmap, ends[step], ends[step + 1])
            self._progress("Checking the roadmap's edges", (step + 1) / _STEPS)
        return roadmap

    def _unchecked(self, samples: Array) -> Roadmap:
        # Neighbours in space become neighbours in memory, which a search reads faster.
        nodes = samples[cKDTree(self._embedded(samples)).indices]
        return Roadmap.of(self.cspace, nodes, self._near_pairs(nodes), UNCHECKED)

    def _build(self, samples: Array) -> None:
        self.roadmap = self._linked(samples)
        self._index = cKDTree(self._embedded(self.roadmap.nodes))

    def _search(self, start: Vector, goal: Vector) -> Array | None:
        found = self._search_once(start, goal)
        for growth in _GROWTH:
            if found is None:
                lacking = max(growth * self._sampler.usual_count - len(self._samples), 0)
                self._samples = np.concatenate([self._samples, self._sampler.gaussian(lacking)])
                nooks = [self._sampler.round_about(end, growth * _ROUND_AN_END) for end in (start, goal)]
                self._build(np.concatenate([self._samples, *nooks]))
                found = self._search_once(start, goal)
        return found

    def _search_once(self, start: Vector, goal: Vector) -> Array | None:
        if not self.size:
            return None
        ends = np.vstack([self._embedded(np.array([start]), 1.0), self._embedded(np.array([goal]), -1.0)])
        near = self._index.query(ends, min(_NEAR_AN_END, self.size))[1].reshape(2, -1)
        return search(self.cspace, self.roadmap, start, goal, near)

    def _near_pairs(self, nodes: Array, first: int = 0) -> Array:
        """Each of the `nodes` from the `first` on, with its nearest among them all."""
        count = min(_NEIGHBORS + 1, len(nodes))
        if count < 2:
            return np.empty((0, 2), np.int64)
        others = cKDTree(self._embedded(nodes)).query(self._embedded(nodes[first:], 1.0), count)[1].ravel()
        own = np.arange(first, len(nodes)).repeat(count)
        if self.cspace.steering.may_reverse:
            own, others = np.minimum(own, others), np.maximum(own, others)
        keys = np.sort((own * len(nodes) + others)[own != others])
        return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(nodes)))

    def _embedded(self, states: Array, ahead: float = 0.0) -> Array:
        """Points that lie close where the path between the states is short.

        What lies beside a car that cannot reverse is a whole circle away, so it looks `ahead` for neighbours.
        """
        radius, may_reverse = self.cspace.steering
        if not radius:
            return states
        headings = radius * np.column_stack([np.cos(states[:, 2]), np.sin(states[:, 2])])
        return np.hstack([states[:, :2] + (0.0 if may_reverse else 1.5 * ahead) * headings, headings])


class GaussianPrm(Prm):
    """Samples near the walls, and so finds narrow gaps."""

    def _sampled(self, count: int) -> Array:
        return self._sampler.gaussian(count)


class LazyPrm(Prm):
    """Checks an edge only when a search needs it, and so is built at once.

    Where a search fails, it first adds nodes to the narrow passages alone, which spares it a new build.
    """

    def __init__(self, cspace: ConfigSpace, progress: Progress = unreported) -> None:
        self._in_narrows: list[Array] = []  # the nodes of each round
        super().__init__(cspace, progress)
        self._sampler.in_narrows(0)  # Or else the first search that fails would wait for the compiler.

    def _linked(self, samples: Array) -> Roadmap:
        self._progress("Linking the roadmap's nodes", 0.0)
        roadmap = self._unchecked(np.concatenate([samples, *self._in_narrows]))
        self._progress("Linking the roadmap's nodes", 1.0)
        return roadmap

    def _search_once(self, start: Vector, goal: Vector) -> Array | None:
        found = super()._search_once(start, goal)
        while found is None and len(self._in_narrows) < _BRIDGE_ROUNDS:
            self._in_narrows.append(self._sampler.in_narrows(_BRIDGE_TRIES * self._sampler.usual_count))
            self._extend(self._in_narrows[-1])
            found = super()._search_once(start, goal)
        return found

    def _extend(self, samples: Array) -> None:
        nodes = np.concatenate([self.roadmap.nodes, samples])
        self.roadmap = self.roadmap.extended(self.cspace, samples, self._near_pairs(nodes, self.size))
        self._index = cKDTree(self._embedded(nodes))


class VisibilityPrm(Prm):
    """Keeps only the samples that see something new, and so is small."""

    def _linked(self, samples: Array) -> Roadmap:
        guards = Guards.none()
        for step, batch in enumerate(np.array_split(samples, _STEPS)):
            offer(self.cspace, guards, batch)
            self._progress("Placing guards", (step + 1) / _STEPS)
        nodes, pairs = guards.counts
        return Roadmap.of(self.cspace, guards.nodes[:nodes].copy(), guards.pairs[:pairs].copy(), FREE)
