"""The stretch of path just ahead, with the speed that each point of it allows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, between, distance, dot, row, set_row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.planning.band import length_of
from camplan_ros.world.seen import may_enter
from camplan_ros.world.space import Space, gap_and_way_out

SPEED = 3  # the column after x, y and z
CRAWL = 0.5  # metres a second that the bare margin allows
GAP_PER_SPEED = 0.06  # metres more for each metre a second above that
GENTLE = 0.55  # the share of the acceleration that a course plans to brake or turn with
_SPACING, _MOST_POINTS = 0.2, 120


class Limits(NamedTuple):
    speed: float
    acceleration: float
    jerk: float


class Course(NamedTuple):
    points: Array  # (N, 4), evenly spaced; the last has speed 0
    spacing: float
    whole: bool  # it runs to the end of the path
    blind: bool  # it stops short, where the space ahead has not been seen


@kernel
def course_along(space: Space, path: Array, limits: Limits, error: float) -> Course:
    """`error` is how far the vehicle is off its setpoint, which narrows every gap."""
    total = length_of(path)
    length = min(total, limits.speed**2 / (2 * GENTLE * limits.acceleration) + 1.2 * limits.speed + 2.0)
    count = min(max(math.ceil(length / _SPACING), 1), _MOST_POINTS) + 1
    points, spacing = np.empty((count, 4)), max(length / (count - 1), 1e-6)
    _resample(path, spacing, points)
    seen = 1
    while seen < count and may_enter(space.seen, row(points, seen), row(points, 0)):
        seen += 1
    _set_speeds(space, points, seen, spacing, limits, error)
    return Course(points[:seen], spacing, seen == count and length == total, seen < count)


@lean_kernel
def _resample(path: Array, spacing: float, points: Array) -> None:
    segment, passed = 1, 0.0
    for index in range(len(points)):
        length = distance(row(path, segment - 1), row(path, segment))
        while segment < len(path) - 1 and passed + length < index * spacing:
            segment, passed = segment + 1, passed + length
            length = distance(row(path, segment - 1), row(path, segment))
        share = min((index * spacing - passed) / max(length, 1e-9), 1.0)
        set_row(points, index, between(row(path, segment - 1), row(path, segment), share))


@lean_kernel
def _set_speeds(
    space: Space, points: Array, count: int, spacing: float, limits: Limits, error: float
) -> None:
    gentle, roomy = GENTLE * limits.acceleration, space.margin + error + GAP_PER_SPEED * limits.speed
    points[count - 1, SPEED] = 0.0
    for index in range(count - 2, -1, -1):
        gap = gap_and_way_out(space, row(points, index), roomy)[0]
        narrow = CRAWL + max(0.0, gap - space.margin - error) / GAP_PER_SPEED
        turning = math.sqrt(gentle / max(_curvature(points, index, spacing), 1e-9))
        braking = math.sqrt(points[index + 1, SPEED] ** 2 + 2 * gentle * spacing)
        points[index, SPEED] = min(limits.speed, narrow, turning, braking)


@lean_kernel
def _curvature(points: Array, index: int, spacing: float) -> float:
    """Over most of a metre either way, since the motion rounds off any shorter kink."""
    span = math.ceil(0.8 / max(spacing, 0.1))
    first, last = max(index - span, 0), min(index + span, len(points) - 1)
    if first == index:
        return 0.0
    here = row(points, index)
    cosine = dot(unit(sub(here, row(points, first))), unit(sub(row(points, last), here)))
    return math.acos(min(max(cosine, -1.0), 1.0)) / (span * spacing)


@lean_kernel
def point_at(course: Course, progress: float) -> tuple[Vector, float]:
    """The place and the allowed speed `progress` metres along, or at the end."""
    points = course.points
    at = min(progress / course.spacing, len(points) - 1.0)
    before, after = int(at), min(int(at) + 1, len(points) - 1)
    speed = points[before, SPEED] + (at - before) * (points[after, SPEED] - points[before, SPEED])
    return between(row(points, before), row(points, after), at - before), speed


@lean_kernel
def progress_of(course: Course, point: Vector, since: float) -> float:
    """How many metres along `point` lies, if it has come `since` metres at least."""
    for index in range(int(since / course.spacing), len(course.points) - 1):
        start = row(course.points, index)
        past = dot(sub(point, start), unit(sub(row(course.points, index + 1), start)))
        if past < course.spacing:
            return max(since, index * course.spacing + past)
    return (len(course.points) - 1) * course.spacing
