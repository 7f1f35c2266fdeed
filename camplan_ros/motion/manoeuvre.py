"""Gets a wheeled vehicle on where steering cannot: three-point turns, tight corners, parking."""

from __future__ import annotations

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector, as_vector, scale
from camplan_ros.jit import Array
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import LocalPath, Pursuit, progress_of
from camplan_ros.motion.wheels import THERE
from camplan_ros.planning.band import length_of
from camplan_ros.planning.manoeuvre_search import (
    SPINNING,
    ManoeuvreSearch,
    SearchGoal,
    gear_of,
    joining,
    moved,
    stride_of,
)
from camplan_ros.planning.speed_profile import SPEED, Limits, resampled
from camplan_ros.world.body import reach_of
from camplan_ros.world.flat import footprint_gap
from camplan_ros.world.space import Space

_SPACING, _UNDER_WAY = 0.04, 0.15  # metres
_RUN_OUT = 0.6  # metres that the local path goes on past the end, so that the heading is right there too
_SPEED, _CAR_SPEED = 0.7, 1.2  # metres a second
_BRAKING = 0.4  # of the acceleration
_LONGEST_SPIN = 2.0  # radians; it takes the short way round
_TURNED, _PAST = 0.025, 0.04  # radians: short of a spin's end; and past it, for the motors' dead band
ALIGNED = 0.1  # radians from the final heading
_POSES = 60  # a tick
_ERROR = 0.012  # metres that the vehicle may stray from a manoeuvre
_LEAST_MARGIN = -0.032  # spheres are padded by more
_SAME_PLACE, _TRIES = 0.5, 4  # metres; and manoeuvres from there, after which the path is at fault
_MOST_DEAD_ENDS, _DEAD_END = 16, 0.05  # and the radius of each, in metres
_RETRY, _BARRED_FOR = 1.0, 30.0  # seconds after a failure: to try again; and to trust that path again


class Segment:
    """A stretch of a manoeuvre in one gear, which starts and ends at rest."""

    def __init__(self, start: Vector, moves: list[Vector], limits: Limits) -> None:
        wheels, (forward, left, turn) = limits.wheels, moves[-1]
        self.end, self._spinning, self._progress = start, not (forward or left), 0.0
        poses = [start]
        for move in moves:
            poses += _poses_along(self.end, move)
            self.end = poses[-1]
        self._forward, self._sense = forward > 0.0, math.copysign(1.0, turn)
        if self._spinning:
            pursuit = Pursuit(1.0, self.end[2] + self._sense * _PAST, _SPACING)
            self._length = 0.0
            self._local_path = LocalPath(np.array([(*start[:2], 0, 0)], float), 1.0, True, False, pursuit)
            return
        self._length = sum(math.hypot(*move[:2]) for move in moves)
        poses += _poses_along(self.end, scale((forward, left, turn), _RUN_OUT / math.hypot(forward, left)))
        top = min(limits.speed, _CAR_SPEED if wheels.turning_radius else _SPEED)
        lookahead = max(0.15, 0.2 * wheels.turning_radius)
        pursuit = Pursuit(math.copysign(1.0, forward), start[2] if wheels.sideways else math.nan, lookahead)
        self._local_path = LocalPath(
            self._points(np.array(poses), top, limits), _SPACING, True, False, pursuit
        )

    @property
    def is_going_forward(self) -> bool:
        return self._forward and self._progress > _UNDER_WAY

    def local_path_from(self, knot: Knot) -> LocalPath | None:
        """What is left of it; None once the vehicle is at its end."""
        local_path = self._local_path
        if self._spinning:
            here = local_path._replace(points=np.array([(*knot.position, 0.0)]))
            return here if self._sense * wrapped(self.end[2] - knot.yaw) > _TURNED else None
        self._progress = progress_of(local_path, knot.position, self._progress)
        ahead = local_path._replace(points=local_path.points[int(self._progress / _SPACING) :])
        return ahead if self._progress < self._length - THERE else None

    def _points(self, poses: Array, top: float, limits: Limits) -> Array:
        passed = np.append(0.0, np.hypot(*np.diff(poses[:, :2], axis=0).T).cumsum())
        marks = np.arange(0.0, passed[-1], _SPACING)
        points = np.zeros((len(marks), 4))
        points[:, 0] = np.interp(marks, passed, poses[:, 0])
        points[:, 1] = np.interp(marks, passed, poses[:, 1])
        braking = np.sqrt(2 * _BRAKING * limits.acceleration * np.maximum(self._length - marks, 0.0))
        points[:, SPEED] = np.minimum(braking, top)
        return points


def segments_of(start: Vector, moves: Array, limits: Limits) -> list[Segment]:
    """`start` is a pose, and `moves` are those of planning/manoeuvre_search.py."""
    segments: list[Segment] = []
    for gear, run in groupby(map(as_vector, moves), gear_of):
        group = list(run)
        turn = sum(move[2] for move in group)
        count = math.ceil(abs(turn) / _LONGEST_SPIN)
        for part in [[(0.0, 0.0, turn / count)]] * count if abs(gear) == SPINNING else [group]:
            segments.append(Segment(segments[-1].end if segments else start, part, limits))
    return segments


def _poses_along(start: Vector, move: Vector) -> list[Vector]:
    count = max(math.ceil(math.hypot(*move[:2]) / _SPACING), 1)
    return [moved(start, scale(move, step / count)) for step in range(1, count + 1)]


class GoalCriteria(NamedTuple):
    """How a path is to be finished."""

    tolerance: float
    yaw: float  # NaN for any


class Manoeuvre:
    """`margin` holds meanwhile: to get out of the usual one, a corner may have to swing nearer first."""

    def __init__(self) -> None:
        self._search, self.margin, self.final, self._parking = ManoeuvreSearch(), 0.0, False, False
        self.forget()

    def forget(self) -> None:
        self._dead_ends: list[Vector] = []
        self._since_failure = math.inf
        self._tried_at, self._tries = (math.inf, 0.0, 0.0), 0
        self.drop()

    def advance(self, seconds: float) -> None:
        self._since_failure += seconds
        if self._since_failure > _BARRED_FOR:
            self._dead_ends = []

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
        if not self._dead_ends:
            return space
        return space._replace(
            fence=space.fence._replace(zones=np.vstack([space.fence.zones, self._dead_ends]))
        )

    def begin(self, space: Space, knot: Knot, path: Array, limits: Limits, ending: GoalCriteria) -> None:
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
            self._aim = SearchGoal(guide, spacing, len(guide) - 1, max(ending.tolerance / 2, 0.05), turn)
        else:
            self._aim = joining(guide, spacing, round(ahead / spacing), stride_of(space.body, wheels), wheels)
        gap = footprint_gap(space, knot.position, knot.yaw, 1.0)
        self.margin = min(space.margin, max(gap - 2 * _ERROR, _LEAST_MARGIN))
        self._search_margin = max(min(self.margin + _ERROR, gap - _ERROR / 2), self.margin)
        self._search.begin(self._start, self._aim)
        self.searching, self._segments = True, []
        again = math.dist(knot.position, self._tried_at) < _SAME_PLACE
        self._tried_at, self._tries = (self._tried_at, self._tries + 1) if again else (knot.position, 0)

    def search_on(self, space: Space, limits: Limits) -> bool:
        """False once it is clear that there is no manoeuvre."""
        moves = self._search.advance(space._replace(margin=self._search_margin), limits.wheels, _POSES)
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
        guide, clearance = self._aim.guide, space.radius + space.margin + _DEAD_END
        beyond = reached + math.ceil(clearance / self._aim.spacing) + 1
        last = len(guide) - 1 - (clearance / self._aim.spacing if self.final else 0)
        if beyond <= last:
            self._dead_ends = [
                *self._dead_ends[1 - _MOST_DEAD_ENDS :],
                (guide[beyond, 0], guide[beyond, 1], _DEAD_END),
            ]
            self._tries = 0


def _guide(path: Array, length: float, yaw: float) -> tuple[Array, float]:
    """(N, 3) poses along the first `length` metres, and their spacing."""
    points, spacing = resampled(path, length, 0.1)
    x, y = np.gradient(points[:, :2], axis=0).T
    return np.column_stack([points[:, :2], np.arctan2(y, x) if length else [yaw] * len(x)]), spacing
