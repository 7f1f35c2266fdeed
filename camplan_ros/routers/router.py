"""What every router does, and how its route is shortened (Sánchez et al., section 5) and eased off walls.

A route is (N, 3) states, free from each to the next. It stays so, and its ends stay put.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from camplan_ros.geometry.triangle_tree import nearest_triangle
from camplan_ros.geometry.vectors import Vector, along, as_vector, row, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import (
    ConfigSpace,
    clamped,
    densified,
    is_edge_free,
    is_state_free,
    route_length,
)

Progress = Callable[[str, float], None]  # takes a stage of the build, and the share of it that is done
_CUTS = (0.5, 0.35, 0.65, 0.2, 0.8, 0.45, 0.58, 0.5)  # where each round parts a stretch that is not free
_MOST_STATES = 400
_EASING_ROUNDS = 3
_KEPT_ROOM = 0.7  # the share of a stretch's spare room that its short cut must have


def unreported(stage: str, share: float) -> None:
    """The Progress that nobody watches."""


class Router(ABC):
    """Constructing one builds its graph, which takes up to seconds. The same calls give the same routes."""

    def __init__(self, cspace: ConfigSpace, progress: Progress = unreported) -> None:
        self.cspace, self._progress = cspace, progress

    @property
    @abstractmethod
    def size(self) -> int:
        """How many nodes or cells its graph has."""

    def route(self, start: Vector | Array, goal: Vector | Array) -> Array | None:
        """(N, 3) states from `start` to `goal`, free from each to the next; or None if it finds none."""
        start, goal = (as_vector(np.array(end, dtype=float)) for end in (start, goal))
        if not (is_state_free(self.cspace, start) and is_state_free(self.cspace, goal)):
            return None
        if is_edge_free(self.cspace, start, goal, 0.0):
            return np.array([start, goal])
        between = self._search(start, goal)
        return None if between is None else shortened(self.cspace, np.vstack([start, between, goal]))

    @abstractmethod
    def _search(self, start: Vector, goal: Vector) -> Array | None:
        """The (N, 3) states between two free ones."""


def shortened(cspace: ConfigSpace, route: Array) -> Array:
    """By dichotomy."""
    length = route_length(cspace, route)
    for cut in _CUTS:
        states = densified(cspace, route, max(cspace.clearance / 2, length / _MOST_STATES))
        shorter = _by_dichotomy(cspace, states, cut)
        if len(shorter) and route_length(cspace, shorter) <= length:
            route, length = shorter, route_length(cspace, shorter)
    return _thinned(cspace, route, np.zeros(len(route)))


def eased(cspace: ConfigSpace, route: Array, spare: float) -> Array:
    """A route of straight lines, with up to `spare` metres more clearance where there is room for that."""
    spacing = max(cspace.clearance / 2, route_length(cspace, route) / (4 * _MOST_STATES))
    states = densified(cspace, route, spacing)
    for _ in range(_EASING_ROUNDS):
        spares = _push_off(cspace, states, spare, spacing)
    return _thinned(cspace, states, _KEPT_ROOM * spares)


def _thinned(cspace: ConfigSpace, route: Array, spares: Array) -> Array:
    """Less the states that a short cut can skip, if it has the least of their `spares` on its clearance."""
    kept, first = [0], 0
    while first < len(route) - 1:
        kept.append(first := _farthest_in_sight(cspace, route, spares, first))
    return route[kept]


@kernel
def _by_dichotomy(cspace: ConfigSpace, states: Array, cut: float) -> Array:
    """Join the ends of a stretch if that is free, and else do so in its two parts. Empty if that fails."""
    kept, count = states.copy(), 1
    first, lasts = 0, [len(states) - 1]
    while lasts:
        last = lasts[-1]
        if is_edge_free(cspace, row(states, first), row(states, last), 0.0):
            set_row(kept, count, row(states, last))
            first, count = lasts.pop(), count + 1
        elif last == first + 1:
            return kept[:0]
        else:
            lasts.append(first + max(int(cut * (last - first)), 1))
    return kept[:count]


@lean_kernel
def _farthest_in_sight(cspace: ConfigSpace, states: Array, spares: Array, first: int) -> int:
    spare = min(spares[first], spares[first + 1])
    for last in range(first + 2, len(states)):
        spare = min(spare, spares[last])
        if not is_edge_free(cspace, row(states, first), row(states, last), spare):
            return last - 1
    return len(states) - 1


@kernel
def _push_off(cspace: ConfigSpace, states: Array, spare: float, stride: float) -> Array:
    """Move each inner state away from what is nearest, if that gains room. Returns the spare room of all."""
    spares, wanted = np.empty(len(states)), cspace.clearance + spare
    for index in range(len(states)):
        here = row(states, index)
        room, away = nearest_triangle(cspace.tree, here, wanted)
        for share in (1.0, 0.4, 0.15):
            if room >= wanted or index == 0 or index == len(states) - 1:
                break
            moved = clamped(along(here, away, share * min(wanted - room, stride)), cspace.low, cspace.high)
            gained = nearest_triangle(cspace.tree, moved, wanted)[0]
            if gained > room and _is_passable(cspace, row(states, index - 1), moved, row(states, index + 1)):
                set_row(states, index, moved)
                room = gained
                break
        spares[index] = max(room - cspace.clearance, 0.0)
    return spares


@lean_kernel
def _is_passable(cspace: ConfigSpace, before: Vector, here: Vector, after: Vector) -> bool:
    return is_edge_free(cspace, before, here, 0.0) and is_edge_free(cspace, here, after, 0.0)
