"""A manoeuvre as segments: stretches in one gear, each of which starts and ends at rest."""

from __future__ import annotations

import math
from itertools import groupby

import numpy as np

from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector, as_vector, scale
from camplan_ros.jit import Array
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import LocalPath, Pursuit, progress_of
from camplan_ros.motion.wheels import THERE
from camplan_ros.planning.moves import SPINNING, gear_of, moved
from camplan_ros.planning.speed_profile import SPEED, Limits

_SPACING, _UNDER_WAY = 0.04, 0.15  # metres
_RUN_OUT = 0.6  # metres that the local path goes on past the end, so that the heading is right there too
_SPEED, _CAR_SPEED = 0.7, 1.2  # metres a second
_BRAKING = 0.4  # of the acceleration
_LONGEST_SPIN = 2.0  # radians; it takes the short way round
_TURNED = 0.015  # radians


class Segment:
    def __init__(self, start: Vector, moves: list[Vector], limits: Limits) -> None:
        wheels, (forward, left, turn) = limits.wheels, moves[-1]
        self.end, self._spinning, self._progress = start, not (forward or left), 0.0
        poses = [start]
        for move in moves:
            poses += _poses_along(self.end, move)
            self.end = poses[-1]
        self._forward = forward > 0.0
        if self._spinning:
            pursuit = Pursuit(1.0, self.end[2], _SPACING)
            self._length, self._local_path = (
                0.0,
                LocalPath(np.array([(*start[:2], 0, 0)], float), 1.0, True, False, pursuit),
            )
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
            return here if abs(wrapped(self.end[2] - knot.yaw)) > _TURNED else None
        self._progress = progress_of(local_path, knot.position, self._progress)
        ahead = local_path._replace(points=local_path.points[int(self._progress / _SPACING) :])
        return ahead if self._progress < self._length - THERE else None

    def _points(self, poses: Array, top: float, limits: Limits) -> Array:
        passed = np.append(0.0, np.hypot(*np.diff(poses[:, :2], axis=0).T).cumsum())
        marks = np.arange(0.0, passed[-1], _SPACING)
        points = np.zeros((len(marks), 4))
        points[:, 0], points[:, 1] = (
            np.interp(marks, passed, poses[:, 0]),
            np.interp(marks, passed, poses[:, 1]),
        )
        braking = np.sqrt(2 * _BRAKING * limits.acceleration * np.maximum(self._length - marks, 0.0))
        points[:, SPEED] = np.minimum(braking, top)
        return points


def segments_of(start: Vector, moves: Array, limits: Limits) -> list[Segment]:
    """`start` is a pose, and `moves` are those of planning/moves.py."""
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
