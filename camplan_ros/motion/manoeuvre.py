"""Gets a wheeled vehicle on where steering cannot: three-point turns, tight corners, parking."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import LocalPath
from camplan_ros.motion.segments import Segment, segments_of
from camplan_ros.planning.band import length_of
from camplan_ros.planning.manoeuvre_search import Aim, ManoeuvreSearch, joining
from camplan_ros.planning.moves import stride_of
from camplan_ros.planning.speed_profile import Limits, resampled
from camplan_ros.world.body import reach_of
from camplan_ros.world.footprint import footprint_gap
from camplan_ros.world.space import Space

ALIGNED = 0.1  # radians from the final heading
_POSES = 60  # a tick
_ERROR = 0.012  # metres that the vehicle may stray from a manoeuvre
_LEAST_MARGIN = -0.025  # spheres are padded by more
_SAME_PLACE, _TRIES = 0.5, 4  # metres; and manoeuvres from there, after which the path is at fault
_MOST_IMPASSES, _IMPASSE = 16, 0.05  # and the radius of each, in metres
_RETRY, _BARRED_FOR = 1.0, 30.0  # seconds after a failure: to try again; and to trust that way again


class Ending(NamedTuple):
    """How a path is to be finished."""

    tolerance: float
    yaw: float  # NaN for any


class Manoeuvre:
    """`margin` holds meanwhile: to get out of the usual one, a corner may have to swing nearer first."""

    def __init__(self) -> None:
        self._search, self.margin, self.final, self._parking = ManoeuvreSearch(), 0.0, False, False
        self.forget()

    def forget(self) -> None:
        self._impasses: list[Vector] = []
        self._since_failure = math.inf
        self._tried_at, self._tries = (math.inf, 0.0, 0.0), 0
        self.drop()

    def advance(self, seconds: float) -> None:
        self._since_failure += seconds
        if self._since_failure > _BARRED_FOR:
            self._impasses = []

    def drop(self) -> None:
        self.searching = False
        self._segments: list[Segment] = []

    @property
    def under_way(self) -> bool:
        return self.searching or bool(self._segments)

    @property
    def has_just_failed(self) -> bool:
        return self._since_failure < _RETRY

    @property
    def may_be_left(self) -> bool:
        """Whether it is well into a forward segment, and is not needed to end on the goal."""
        return bool(self._segments) and self._segments[0].is_going_forward and not self._parking

    def barred(self, space: Space) -> Space:
        """`space` without the places that are wide enough, but that no manoeuvre gets through."""
        if not self._impasses:
            return space
        return space._replace(
            fence=space.fence._replace(zones=np.vstack([space.fence.zones, self._impasses]))
        )

    def begin(self, space: Space, knot: Knot, path: Array, limits: Limits, ending: Ending) -> None:
        """From rest. It is `final` if it takes the vehicle to the end of the path."""
        self._start, wheels = (*knot.position[:2], knot.yaw), limits.wheels
        reach, total = reach_of(space.body), length_of(path)
        ahead = max(3 * reach, 1.0, 2.5 * wheels.turning_radius)
        self.final = total < 1.7 * ahead
        self._parking = self.final and (wheels.turning_radius > 0.0 or not math.isnan(ending.yaw))
        guide, spacing = _guide(path, min(total, 1.7 * ahead), knot.yaw)
        if self.final:
            guide[-1, 2] = guide[-1, 2] if math.isnan(ending.yaw) else ending.yaw
            turn = math.pi if math.isnan(ending.yaw) else ALIGNED / 2
            self._aim = Aim(guide, spacing, len(guide) - 1, max(ending.tolerance / 2, 0.05), turn)
        else:
            self._aim = joining(guide, spacing, round(ahead / spacing), stride_of(space.body, wheels), wheels)
        gap = footprint_gap(space, knot.position, knot.yaw, 1.0)
        self.margin = min(space.margin, max(gap - 2 * _ERROR, _LEAST_MARGIN))
        self._search.begin(self._start, self._aim)
        self.searching, self._segments = True, []
        again = math.dist(knot.position, self._tried_at) < _SAME_PLACE
        self._tried_at, self._tries = (self._tried_at, self._tries + 1) if again else (knot.position, 0)

    def search_on(self, space: Space, limits: Limits) -> bool:
        """False once it is clear that there is no manoeuvre."""
        moves = self._search.advance(space._replace(margin=self.margin + _ERROR), limits.wheels, _POSES)
        if self._search.gave_up or (moves is not None and self._tries >= _TRIES):
            self._bar(space, self._search.farthest if moves is None else 0)
            self.drop()
            self._since_failure = 0.0
            return False
        if moves is not None:
            self.searching, self._segments = False, segments_of(self._start, moves, limits)
        return True

    def local_path_from(self, knot: Knot, at_rest: bool) -> LocalPath | None:
        """The segment under way; None while the vehicle is to stop between two, or after the last."""
        while self._segments:
            local_path = self._segments[0].local_path_from(knot)
            if local_path is not None or not at_rest:
                return local_path
            self._segments.pop(0)
        return None

    def _bar(self, space: Space, reached: int) -> None:
        guide, clearance = self._aim.guide, space.radius + space.margin + _IMPASSE
        beyond = reached + math.ceil(clearance / self._aim.spacing) + 1
        last = len(guide) - 1 - (clearance / self._aim.spacing if self.final else 0)
        if beyond <= last:
            self._impasses = [
                *self._impasses[1 - _MOST_IMPASSES :],
                (guide[beyond, 0], guide[beyond, 1], _IMPASSE),
            ]
            self._tries = 0


def _guide(path: Array, length: float, yaw: float) -> tuple[Array, float]:
    """(N, 3) poses along the first `length` metres, and their spacing."""
    points, spacing = resampled(path, length, 0.1)
    x, y = np.gradient(points[:, :2], axis=0).T
    return np.column_stack([points[:, :2], np.arctan2(y, x) if length else [yaw] * len(x)]), spacing
