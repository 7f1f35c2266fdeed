"""Splines that start from the present setpoint and end at rest.

Between knots lies a quintic Hermite piece in the air, and a cubic one in the twist on wheels.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.bounds import LONGEST_STOP
from camplan_ros.geometry.hermite import interpolate
from camplan_ros.geometry.vectors import (
    ZERO,
    Vector,
    add,
    along,
    capped,
    distance,
    dot,
    norm,
    row,
    scale,
    sub,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.motion.knots import KNOT_COLUMNS, STEP, Knot, flying, knot_at, set_knot
from camplan_ros.motion.local_path import (
    FORESIGHT,
    LocalPath,
    Pursuit,
    aim_along,
    off_path,
    point_at,
    progress_of,
)
from camplan_ros.motion.wheels import commanded, driven, halting, pursued, rolled, twist_curve
from camplan_ros.planning.speed_profile import Limits

_RESPONSE = 0.22  # seconds in which an error in velocity decays
_SETTLING = 0.4  # seconds of the last piece
_MOST_KNOTS = round(2 * LONGEST_STOP / STEP)
_HEADROOM = 0.97

# A dodge has two phases, a row each: a velocity to fly, and the time at which that ENDS.
ENDS = 3
NO_DODGE = np.zeros((2, 4))


@kernel
def following(
    start: Knot, local_path: LocalPath, limits: Limits, share: float, seconds: float, dodge: Array
) -> Array:
    """Follow the local path at a `share` of its speeds for some `seconds`, then brake hard along it.

    While a `dodge` lasts it takes the local path's place, and braking is in a straight line.
    """
    spline, knot, progress = np.empty((_MOST_KNOTS, KNOT_COLUMNS)), start, 0.0
    for index in range(_MOST_KNOTS - 1):
        set_knot(spline, index, index * STEP, knot)
        braking = index * STEP > seconds - STEP / 2
        if braking and _can_settle(knot, limits):
            break
        progress = progress_of(local_path, knot.position, progress)
        if braking:
            knot = _braked(knot, local_path, progress, limits, max(dodge[0, ENDS], dodge[1, ENDS]) > 0.0)
        else:
            knot = stepped(knot, local_path, progress, limits, share, dodge, index * STEP)
    while limits.wheels.fitted and index < _MOST_KNOTS - 2:
        knot, index = halting(knot, limits), index + 1
        set_knot(spline, index, index * STEP, knot)
        if _stands(knot):
            return spline[: index + 1]
    set_knot(spline, index + 1, index * STEP + _SETTLING, _rest_after(knot_at(spline, index)))
    return spline[: index + 2]


@kernel
def twisting(start: Knot, twist: Vector, limits: Limits, seconds: float) -> Array:
    """On wheels: approach a `twist` for some `seconds`, then brake on the same arc."""
    spline, knot = np.empty((_MOST_KNOTS, KNOT_COLUMNS)), start
    for index in range(_MOST_KNOTS):
        set_knot(spline, index, index * STEP, knot)
        braking = index * STEP > seconds - STEP / 2
        if braking and _stands(knot):
            break
        knot = halting(knot, limits) if braking else commanded(knot, twist, limits)
    return spline[: index + 1]


@lean_kernel
def _stands(knot: Knot) -> bool:
    return knot.velocity == ZERO and knot.acceleration == ZERO and knot[4:] == (0.0, 0.0)


@lean_kernel
def _can_settle(knot: Knot, limits: Limits) -> bool:
    slow = norm(knot.velocity) < 0.2 * limits.acceleration
    return slow and (limits.wheels.fitted or _is_gentle(knot, _rest_after(knot), _SETTLING, limits))


@lean_kernel
def _rest_after(knot: Knot) -> Knot:
    place = along(along(knot.position, knot.velocity, _SETTLING / 2), knot.acceleration, _SETTLING**2 / 12)
    return flying(place, ZERO, ZERO)


@lean_kernel
def stepped(
    knot: Knot,
    local_path: LocalPath,
    progress: float,
    limits: Limits,
    share: float,
    dodge: Array,
    time: float,
) -> Knot:
    """The next knot of a `dodge` that lasts at `time`, or else along the local path."""
    for phase in range(len(dodge)):
        if time < dodge[phase, ENDS]:
            return steered(knot, capped(row(dodge, phase), limits.speed), local_path.pursuit, limits)
    if limits.wheels.fitted:
        return pursued(knot, local_path, progress, limits, share)
    aim, allowed_ahead = aim_along(local_path, knot, progress)
    allowed = min(point_at(local_path, progress)[1], allowed_ahead)
    speed = share * max(allowed, min(off_path(local_path, knot.position, progress), limits.speed))
    return _flown(knot, scale(unit(sub(aim, knot.position)), speed), limits)


@lean_kernel
def _braked(knot: Knot, local_path: LocalPath, progress: float, limits: Limits, straight: bool) -> Knot:
    velocity, lookahead = knot.velocity, local_path.pursuit.lookahead
    ahead = sub(point_at(local_path, progress + max(lookahead, FORESIGHT * norm(velocity)))[0], knot.position)
    heading = velocity if straight or len(local_path.points) == 1 or dot(ahead, velocity) <= 0.0 else ahead
    slower = max(1e-3 * limits.wheels.fitted, norm(velocity) - 1.25 * _RESPONSE * limits.acceleration)
    facing = knot.yaw if limits.wheels.sideways else math.nan
    return steered(knot, scale(unit(heading), slower), Pursuit(0.0, facing, lookahead), limits)


@lean_kernel
def steered(knot: Knot, wanted: Vector, pursuit: Pursuit, limits: Limits) -> Knot:
    """The next knot, after one step towards the `wanted` velocity."""
    return driven(knot, wanted, pursuit, limits) if limits.wheels.fitted else _flown(knot, wanted, limits)


@lean_kernel
def _flown(knot: Knot, wanted: Vector, limits: Limits) -> Knot:
    """One step of constant jerk."""
    position, velocity, acceleration = knot[:3]
    wanted = _capped_in_z(wanted, _HEADROOM * _vertical_speed(wanted, limits))
    error = sub(wanted, along(velocity, acceleration, STEP * 0.6))
    aim = capped(scale(error, 1 / _RESPONSE), _HEADROOM * limits.acceleration)
    most = _HEADROOM * limits.vertical_acceleration
    aim = aim[0], aim[1], min(max(aim[2], -most), most)
    reached = add(acceleration, capped(sub(aim, acceleration), _HEADROOM * limits.jerk * STEP))
    position = along(along(position, velocity, STEP), along(reached, acceleration, 2.0), STEP**2 / 6)
    return flying(position, along(velocity, add(acceleration, reached), STEP / 2), reached)


@lean_kernel
def _vertical_speed(velocity: Vector, limits: Limits) -> float:
    return limits.climb_speed if velocity[2] > 0.0 else limits.descent_speed


@lean_kernel
def _capped_in_z(vector: Vector, most: float) -> Vector:
    """It keeps its direction."""
    return scale(vector, most / abs(vector[2])) if abs(vector[2]) > most else vector


@kernel
def arriving(start: Knot, end: Vector, limits: Limits, overshoot: bool) -> Array:
    """The quickest single Hermite piece to rest at `end` within the limits; no rows if there is none.

    Unless `overshoot` is allowed, it never passes `end` on the way.
    """
    rest = flying(end, ZERO, ZERO)
    spline = np.empty((2, KNOT_COLUMNS))
    duration = max(_SETTLING, distance(start.position, end) / limits.speed)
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
    fastest = max(limits.speed, norm(start.velocity))
    hardest = max(limits.acceleration, norm(start.acceleration))
    before, samples = start.acceleration, 16
    for index in range(1, samples + 1):
        _, velocity, acceleration = interpolate(start[:3], end[:3], duration, duration * index / samples)
        jerk = distance(acceleration, before) * samples / duration
        if norm(velocity) > fastest or norm(acceleration) > _HEADROOM * hardest or jerk > limits.jerk:
            return False
        if abs(velocity[2]) > max(_vertical_speed(velocity, limits), abs(start.velocity[2])):
            return False
        if abs(acceleration[2]) > max(_HEADROOM * limits.vertical_acceleration, abs(start.acceleration[2])):
            return False
        before = acceleration
    return True


@lean_kernel
def _overshoots(start: Knot, end: Knot, duration: float) -> bool:
    onward, most = unit(sub(end.position, start.position)), -math.inf
    for index in range(1, 12):
        position = interpolate(start[:3], end[:3], duration, duration * index / 12)[0]
        most = max(most, dot(sub(position, end.position), onward))
    return most > 0.002


@lean_kernel
def between_knots(start: Knot, end: Knot, duration: float, time: float, wheeled: bool) -> Knot:
    if wheeled:
        return rolled(start, twist_curve(start, end, duration), time)
    position, velocity, acceleration = interpolate(start[:3], end[:3], duration, time)
    return flying(position, velocity, acceleration)


@lean_kernel
def sample(spline: Array, time: float, wheeled: bool) -> Knot:
    """The state at `time`. Outside the spline's times, its first or last knot holds."""
    if time <= spline[0, 0]:
        return knot_at(spline, 0)
    for index in range(1, len(spline)):
        began, ends = spline[index - 1, 0], spline[index, 0]
        if time < ends:
            start, end = knot_at(spline, index - 1), knot_at(spline, index)
            return between_knots(start, end, ends - began, time - began, wheeled)
    return knot_at(spline, len(spline) - 1)
