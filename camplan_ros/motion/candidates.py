"""Hermite splines that start from the present setpoint and end at rest."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import LONGEST_STOP
from camplan_ros.geometry.hermite import KNOT_COLUMNS, Knot, interpolate, set_knot
from camplan_ros.geometry.vectors import (
    ZERO,
    Vector,
    add,
    along,
    capped,
    distance,
    dot,
    norm,
    scale,
    sub,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.motion.course import Course, point_at, progress_of
from camplan_ros.planning.pace import Limits

_STEP = 0.1  # seconds between knots
_RESPONSE = 0.22  # seconds in which an error in velocity decays
_FORESIGHT = 2 * _RESPONSE  # steering this far ahead cuts a bend by as much as the response widens it
_SETTLING = 0.4  # seconds of the last piece
_MOST_KNOTS = round(1.6 * LONGEST_STOP / _STEP)
_HEADROOM = 0.97


@kernel
def following(start: Knot, course: Course, limits: Limits, share: float, seconds: float) -> Array:
    """Follow the course at a `share` of its speeds for some `seconds`, then brake hard along it.

    With a course of one point, it brakes in a straight line.
    """
    spline, knot, progress = np.empty((_MOST_KNOTS, KNOT_COLUMNS)), start, 0.0
    for index in range(_MOST_KNOTS - 1):
        set_knot(spline, index, index * _STEP, knot)
        braking = index * _STEP > seconds - _STEP / 2
        rest = _rest_after(knot)
        if (
            braking
            and norm(knot[1]) < 0.2 * limits.acceleration
            and _is_gentle(knot, rest, _SETTLING, limits)
        ):
            break
        progress = progress_of(course, knot[0], progress)
        knot = _steered(knot, _wanted_velocity(knot, course, progress, limits, share, braking), limits)
    set_knot(spline, index + 1, index * _STEP + _SETTLING, rest)
    return spline[: index + 2]


@lean_kernel
def _rest_after(knot: Knot) -> Knot:
    return along(along(knot[0], knot[1], _SETTLING / 2), knot[2], _SETTLING**2 / 12), ZERO, ZERO


@lean_kernel
def _wanted_velocity(
    knot: Knot, course: Course, progress: float, limits: Limits, share: float, braking: bool
) -> Vector:
    position, velocity, _ = knot
    speed = norm(velocity)
    aim, allowed = point_at(course, progress + max(0.25, _FORESIGHT * speed))
    if not braking:
        return scale(unit(sub(aim, position)), share * min(allowed, point_at(course, progress)[1]))
    onward = len(course.points) > 1 and dot(sub(aim, position), velocity) > 0.0
    heading = unit(sub(aim, position) if onward else velocity)
    return scale(heading, max(0.0, speed - 1.25 * _RESPONSE * limits.acceleration))


@lean_kernel
def _steered(knot: Knot, wanted: Vector, limits: Limits) -> Knot:
    """The next knot, after one step of constant jerk towards the `wanted` velocity."""
    position, velocity, acceleration = knot
    error = sub(wanted, along(velocity, acceleration, _STEP * 0.6))
    aim = capped(scale(error, 1 / _RESPONSE), _HEADROOM * limits.acceleration)
    reached = add(acceleration, capped(sub(aim, acceleration), _HEADROOM * limits.jerk * _STEP))
    return (
        along(along(position, velocity, _STEP), along(reached, acceleration, 2.0), _STEP**2 / 6),
        along(velocity, add(acceleration, reached), _STEP / 2),
        reached,
    )


@kernel
def arriving(start: Knot, end: Vector, limits: Limits, overshoot: bool) -> Array:
    """The quickest single piece to rest at `end` within the limits; no rows if there is none.

    Unless `overshoot` is allowed, it never passes `end` on the way.
    """
    rest, duration = (end, ZERO, ZERO), max(_SETTLING, distance(start[0], end) / limits.speed)
    spline = np.empty((2, KNOT_COLUMNS))
    for _ in range(24):
        if _is_gentle(start, rest, duration, limits) and (
            overshoot or not _overshoots(start, rest, duration)
        ):
            set_knot(spline, 0, 0.0, start)
            set_knot(spline, 1, duration, rest)
            return spline
        duration *= 1.1
    return spline[:0]


@lean_kernel
def _is_gentle(start: Knot, end: Knot, duration: float, limits: Limits) -> bool:
    """Whether a piece keeps within the limits, or at least within what it starts with."""
    fastest, hardest = max(limits.speed, norm(start[1])), max(limits.acceleration, norm(start[2]))
    before, samples = start[2], 16
    for index in range(1, samples + 1):
        _, velocity, acceleration = interpolate(start, end, duration, duration * index / samples)
        jerk = distance(acceleration, before) * samples / duration
        if norm(velocity) > fastest or norm(acceleration) > _HEADROOM * hardest or jerk > limits.jerk:
            return False
        before = acceleration
    return True


@lean_kernel
def _overshoots(start: Knot, end: Knot, duration: float) -> bool:
    onward, most = unit(sub(end[0], start[0])), -math.inf
    for index in range(1, 12):
        most = max(
            most, dot(sub(interpolate(start, end, duration, duration * index / 12)[0], end[0]), onward)
        )
    return most > 0.002
