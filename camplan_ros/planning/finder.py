"""Keeps a path to the goal from tick to tick, and searches when it is blocked or could be beaten."""

from __future__ import annotations

import math
from enum import Enum, auto

import numpy as np

from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.planning.band import extended, free_part, straightened, tightened
from camplan_ros.planning.search import FLAT_LEVELS, DualSearch
from camplan_ros.planning.speed_profile import Limits, comfortable_gap, travel_time
from camplan_ros.planning.thesis import ThesisSearch
from camplan_ros.world.ground import Ground
from camplan_ros.world.space import Space

_URGENT_RAYS, _SPARE_RAYS = 450, 200  # a tick: with no path, and with one
_CLEARLY_QUICKER = 0.98  # a new path must take this share of the time,
_WORTH_CHANGING = 0.15  # less these seconds
_WORTH_MOVING = 0.3  # metres nearer to a goal that cannot be reached
_COMMITTED = 0.4  # seconds of travel that a new path shares with the old
_RUN_UP = 5.0  # metres before a blockage from which the detour is sought
_SAME_GOAL = 1.0  # metres
_LEFT_BEHIND = 3.0  # metres from its start at which a search for a better path begins again
_SHOWN_TICKS = 25
_RELAXING = 3  # rounds that a new path gets before it is timed
_FIRST_HEADROOM, _MOST_HEADROOM = 3.0, 40.0  # metres above both ends, and above the ground
_PER_DETOUR = 0.15  # metres more for each metre flown that brought the goal no nearer


class PathState(Enum):
    COMPLETE = auto()
    SEARCHING = auto()
    UNREACHABLE = auto()
    BLOCKED = auto()  # it may only be straight


class PathFinder:
    """`path` is (N, 3), from the vehicle onward and free all the way. It may end short of the goal.

    `rays` is (R, 2, 3): the ray straight at the goal, and the last that a recent search cast.
    """

    def __init__(self, finder: str, flat: bool = False) -> None:
        dependable = DualSearch(FLAT_LEVELS) if flat else DualSearch()
        self._search = dependable if finder == "dependable" else ThesisSearch()
        self._limits = Limits(0.0, 0.0, 0.0)
        self._scanned: Array | None = None
        self._has_rested = False
        self.is_content = False  # with any path that reaches the goal
        self.reset()

    def reset(self) -> None:
        self.path = np.empty((0, 3))
        self._space: Space | None = None
        self._idle_ticks = _SHOWN_TICKS
        self._goal = ZERO
        self._lead_in: Array | None = None  # from the vehicle to the start of the search under way
        self._found: Array | None = None  # by that search, to be weighed on the next tick
        self._was_whole = self._unreachable = False

    def retry(self) -> None:
        """Take back the verdict that there is no path: the space has grown."""
        self._lead_in, self._unreachable = None, False

    @property
    def rays(self) -> Array:
        if self._space is None:
            return np.empty((0, 2, 3))
        direct = extended(self._space, self.path[:1], np.array([self._goal]))[None]
        return np.concatenate([direct, self._search.rays]) if self._idle_ticks < _SHOWN_TICKS else direct

    def update(
        self, space: Space, vehicle: Vector, velocity: Vector, goal: Vector, limits: Limits
    ) -> PathState:
        """Bring `path` up to date."""
        if not len(self.path) or math.dist(goal, self._goal) > _SAME_GOAL:
            self.reset()
            self.path = np.array([vehicle, vehicle])
            self._goal = goal
        self._idle_ticks += 1
        self._limits, self._space = limits, space
        if self._was_whole:
            self.path[-1] = self._goal = goal
        if len(space.movers):  # After a dodge, the band would lead back to where the vehicle left it.
            self.path = straightened(space, self.path)
        self.path = self._carried_on(space, self.path, vehicle, rounds=1)
        if not _reaches(self.path, goal) and _reaches(extended(space, self.path[:1], np.array([goal])), goal):
            self.path = np.array([vehicle, goal])
        if not self._rests(space, goal):
            self._search_on(space, velocity, goal)
        self._was_whole = _reaches(self.path, goal)
        self._unreachable &= not self._was_whole
        if self._was_whole:
            return PathState.COMPLETE
        return PathState.UNREACHABLE if self._unreachable else PathState.SEARCHING

    def _rests(self, space: Space, goal: Vector) -> bool:
        """The tick after a scan is the slowest, since all that it reads is new. A better path can wait."""
        is_new, self._scanned = space.seen.cells is not self._scanned, space.seen.cells
        can_wait = self._was_whole and _reaches(self.path, goal)
        self._has_rested = can_wait and (self.is_content or (is_new and not self._has_rested))
        return self._has_rested

    def _search_on(self, space: Space, velocity: Vector, goal: Vector) -> None:
        whole, vehicle = _reaches(self.path, goal), as_vector(self.path[0])
        present = travel_time(space, self.path, velocity, self._limits) if whole else math.inf
        to_beat = _CLEARLY_QUICKER * present - _WORTH_CHANGING
        if to_beat * self._limits.speed <= math.dist(vehicle, goal):
            self._lead_in = None
            return
        left_behind = self._lead_in is not None and math.dist(vehicle, self._lead_in[0]) > _LEFT_BEHIND
        if self._lead_in is None or whole != self._was_whole or (whole and left_behind):
            self._lead_in = self._kept_part(math.hypot(*velocity), whole)
            self._search.begin(as_vector(self._lead_in[-1]), goal, 1.05 * to_beat * self._limits.speed)
            self._found = None
        found, self._found, self._idle_ticks = self._found, None, 0
        if found is None:
            found = self._search.advance(space, _SPARE_RAYS if whole or self._unreachable else _URGENT_RAYS)
            if found is not None and whole:
                self._found = found
                return
        if found is not None:
            found[-1] = goal
            path = self._joined(space, self._lead_in, found)
            if _reaches(path, goal) and travel_time(space, path, velocity, self._limits) < to_beat:
                self.path, self._lead_in = path, None
            elif whole:
                self._search.lose_patience()
            else:
                self._lead_in = None
        elif self._search.gave_up:
            if not whole:
                self._settle_for(
                    self._joined(space, self._lead_in, self._search.nearest_approach(space)), goal
                )
            self._lead_in = None

    def _settle_for(self, path: Array, goal: Vector) -> None:
        nearer = math.dist(path[-1], goal) < math.dist(self.path[-1], goal) - _WORTH_MOVING
        self.path, self._unreachable = path if nearer or not self._unreachable else self.path, True

    def _kept_part(self, speed: float, whole: bool) -> Array:
        """What a new path shares with this one. A repair keeps more, and so keeps to its side."""
        ahead = np.linalg.norm(np.diff(self.path, axis=0), axis=1).cumsum()
        kept = max(speed * _COMMITTED, 0.0 if whole or self._unreachable else ahead[-1] - _RUN_UP)
        return self.path[: 1 + np.searchsorted(ahead[:-1], kept)].copy()

    def _joined(self, space: Space, lead_in: Array, found: Array) -> Array:
        path = np.vstack([lead_in[:-1], tightened(space, found)])
        return self._carried_on(space, path, as_vector(self.path[0]), _RELAXING)

    def _carried_on(self, space: Space, path: Array, vehicle: Vector, rounds: int) -> Array:
        """The free part of `path` from the vehicle, relaxed."""
        return free_part(space, path, vehicle, comfortable_gap(space, self._limits), rounds)


def _reaches(path: Array, goal: Vector) -> bool:
    return as_vector(path[-1]) == goal


class Ceiling:
    """Keeps paths low at first: above what has been seen of a tall thing, there always seems to be room.

    It rises as the detour grows long, and by leaps when there is none.
    """

    def __init__(self) -> None:
        self._headroom, self._height = _FIRST_HEADROOM, -math.inf
        self._base = -math.inf
        self._last: Vector | None = None
        self._ground: Ground | None = None
        self._summit = -math.inf

    def over(self, space: Space, vehicle: Vector, goal: Vector) -> Space:
        """`space`, with its fence no higher than the ceiling."""
        last = self._last or vehicle
        self._base = max(self._base if self._last else vehicle[2], goal[2])
        detour = math.dist(last, vehicle) - math.dist(last, goal) + math.dist(vehicle, goal)
        self._last, self._headroom = vehicle, self._headroom + _PER_DETOUR * detour
        if space.ground is not self._ground:
            self._ground, self._summit = space.ground, float(space.ground.heights.max())
        self._height = max(self._base, self._summit) + space.radius + self._headroom
        low, high = space.fence.low[2], space.fence.high[2]
        return space._replace(fence=space.fence.between_heights(low, min(high, max(self._height, low))))

    def lift(self, space: Space) -> bool:
        """False if that can open no further path."""
        if self._headroom >= _MOST_HEADROOM or self._height >= space.fence.high[2]:
            return False
        self._headroom *= 4
        return True
