"""Keeps a path to the goal from tick to tick, and searches when it is blocked or could be beaten."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.planning.band import carried_on, free_waypoints, length_of, tightened
from camplan_ros.planning.search import DualSearch
from camplan_ros.planning.thesis import ThesisSearch
from camplan_ros.state import Status
from camplan_ros.world.space import Space, is_free

_URGENT_RAYS, _SPARE_RAYS = 400, 100  # a tick: with no path, and with one
_CLEARLY_SHORTER = 0.88
_WORTH_CHANGING = 0.5  # metres
_COMMITTED = 0.5  # seconds of travel that a new path shares with the old
_SAME_GOAL = 1.0  # metres
_LEFT_BEHIND = 4.0  # metres from its start at which a search is begun again


class PathFinder:
    """`path` is (N, 3), from the vehicle onward and free all the way. It may end short of the goal."""

    def __init__(self, config: Config) -> None:
        self._search = DualSearch() if config.planner.finder == "dependable" else ThesisSearch()
        self.reset()

    def reset(self) -> None:
        self.path = np.empty((0, 3))
        self._goal = ZERO
        self._lead_in: Array | None = None  # from the vehicle to the start of the search under way
        self._was_whole = self._unreachable = False

    @property
    def rays(self) -> Array:
        return self._search.rays

    def update(
        self, space: Space, vehicle: Vector, speed: float, goal: Vector, comfort: float
    ) -> Status | None:
        """Bring `path` up to date. Returns why it ends short of the goal, if it does."""
        if not len(self.path) or math.dist(goal, self._goal) > _SAME_GOAL:
            self.reset()
            self.path = np.array([vehicle, vehicle])
            self._goal = goal
        if self._was_whole:
            self.path[-1] = self._goal = goal
        self.path = self._free_part(space, carried_on(space, self.path, vehicle, comfort))
        if not self._reaches(goal) and is_free(space, vehicle, goal, 0.0):
            self.path = np.array([vehicle, goal])
        self._search_on(space, speed, goal, comfort)
        self._was_whole = self._reaches(goal)
        self._unreachable &= not self._was_whole
        return None if self._was_whole else Status.NO_PATH if self._unreachable else Status.SEARCHING

    def _reaches(self, goal: Vector) -> bool:
        return as_vector(self.path[-1]) == goal

    def _search_on(self, space: Space, speed: float, goal: Vector, comfort: float) -> None:
        whole, vehicle = self._reaches(goal), as_vector(self.path[0])
        to_beat = _CLEARLY_SHORTER * length_of(self.path) - _WORTH_CHANGING if whole else math.inf
        if to_beat <= math.dist(vehicle, goal):
            self._lead_in = None
            return
        left_behind = self._lead_in is not None and math.dist(vehicle, self._lead_in[0]) > _LEFT_BEHIND
        if self._lead_in is None or whole != self._was_whole or (whole and left_behind):
            self._lead_in = self._committed_part(speed)
            self._search.begin(as_vector(self._lead_in[-1]), goal, to_beat - length_of(self._lead_in))
        found = self._search.advance(space, _SPARE_RAYS if whole or self._unreachable else _URGENT_RAYS)
        if found is None and not self._search.gave_up:
            return
        lead_in, self._lead_in = self._lead_in[:-1], None
        if found is None and whole:
            return
        if found is None:
            found, self._unreachable = self._search.nearest_approach(space), True
        else:
            found[-1] = goal
        path = carried_on(space, np.vstack([lead_in, tightened(space, found)]), vehicle, comfort)
        self._consider(self._free_part(space, path), goal, to_beat)

    def _consider(self, path: Array, goal: Vector, to_beat: float) -> None:
        if as_vector(path[-1]) == goal:
            better = length_of(path) < to_beat
        else:
            better = math.dist(path[-1], goal) < math.dist(self.path[-1], goal) - _WORTH_CHANGING / 2
        if better:
            self.path = path

    def _committed_part(self, speed: float) -> Array:
        ahead = np.linalg.norm(np.diff(self.path[:-1], axis=0), axis=1).cumsum()
        return self.path[: 1 + np.searchsorted(ahead, speed * _COMMITTED)].copy()

    @staticmethod
    def _free_part(space: Space, path: Array) -> Array:
        count = free_waypoints(space, path)
        return path[:count] if count > 1 else path[[0, 0]]
