"""The stretch of path just ahead, with the speed that each point of it allows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, between, distance, dot, norm, row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.motion.knots import Knot
from camplan_ros.planning.band import length_of
from camplan_ros.planning.speed_profile import GENTLE, SPEED, Limits, resampled, set_speeds
from camplan_ros.world.seen import may_enter
from camplan_ros.world.space import Space

FORESIGHT = 0.44  # seconds; steering so far ahead cuts a bend by as much as a vehicle's response widens it
_SPACING, _ON_PATH = 0.2, 0.3  # metres


class Pursuit(NamedTuple):
    """How a local path is to be driven."""

    gear: float  # on wheels, 1 forward, -1 in reverse, and 0 for either
    facing: float  # on wheels, the yaw to keep; NaN to face along the path
    lookahead: float  # metres ahead that it steers for, at least


FREELY = Pursuit(0.0, math.nan, 0.25)


class LocalPath(NamedTuple):
    points: Array  # (N, 4), evenly spaced; the last has speed 0
    spacing: float
    whole: bool  # it runs to the end of the path
    blind: bool  # it stops short, where the space ahead has not been seen
    pursuit: Pursuit


NO_PATH = LocalPath(np.zeros((1, 4)), 1.0, False, False, FREELY)


@kernel
def local_path_along(space: Space, path: Array, limits: Limits, error: float, seconds: float) -> LocalPath:
    """`error`, in metres, narrows every gap.

    It ends where the seen space does; unless it is an outlook of some `seconds`, which runs on.
    """
    total = length_of(path)
    length = min(
        total, limits.speed**2 / (2 * GENTLE * limits.acceleration) + max(1.2, seconds) * limits.speed + 2.0
    )
    points, spacing = resampled(path, length, _SPACING)
    seen = 1
    while seen < len(points) and (seconds > 0.0 or may_enter(space.seen, row(points, seen), row(points, 0))):
        seen += 1
    set_speeds(space, points[:seen], spacing, limits, error)
    return LocalPath(
        points[:seen], spacing, seen == len(points) and length == total, seen < len(points), FREELY
    )


@lean_kernel
def point_at(local_path: LocalPath, progress: float) -> tuple[Vector, float]:
    """The place and the allowed speed `progress` metres along, or at the end."""
    points = local_path.points
    at = min(progress / local_path.spacing, len(points) - 1.0)
    before, after = int(at), min(int(at) + 1, len(points) - 1)
    speed = points[before, SPEED] + (at - before) * (points[after, SPEED] - points[before, SPEED])
    return between(row(points, before), row(points, after), at - before), speed


@lean_kernel
def off_path(local_path: LocalPath, position: Vector, progress: float) -> float:
    """Metres by which `position` is too far off the local path."""
    return max(0.0, distance(position, point_at(local_path, progress)[0]) - _ON_PATH)


@lean_kernel
def aim_along(local_path: LocalPath, knot: Knot, progress: float) -> tuple[Vector, float]:
    """The place to steer for, and the speed that it allows."""
    lookahead = max(local_path.pursuit.lookahead, FORESIGHT * norm(knot.velocity))
    return point_at(local_path, progress + lookahead + 3 * off_path(local_path, knot.position, progress))


@lean_kernel
def progress_of(local_path: LocalPath, point: Vector, since: float) -> float:
    """How many metres along `point` lies, if it has come `since` metres at least."""
    for index in range(int(since / local_path.spacing), len(local_path.points) - 1):
        start = row(local_path.points, index)
        past = dot(sub(point, start), unit(sub(row(local_path.points, index + 1), start)))
        if past < local_path.spacing:
            return max(since, index * local_path.spacing + past)
    return (len(local_path.points) - 1) * local_path.spacing
