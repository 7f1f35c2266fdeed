"""What wheels can do: one step towards a wanted velocity, within the limits of their kind.

A twist is a Vector in the body's frame: forward, left and the yaw rate.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import turn_between, turned
from camplan_ros.geometry.vectors import (
    ZERO,
    Vector,
    add,
    along,
    capped,
    distance,
    level,
    norm,
    scale,
    sub,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.motion.knots import STEP, Knot, knot_at, set_knot
from camplan_ros.motion.local_path import FORESIGHT, LocalPath, Pursuit, aim_along, off_path, point_at
from camplan_ros.planning.speed_profile import Limits

Curve = tuple[Vector, Vector, Vector]  # of a twist: its terms in time, time squared and time cubed
STEADY = ZERO, ZERO, ZERO
THERE = 0.02  # metres from the end of a local path
_RESPONSE = 0.15  # seconds in which an error in speed decays
_SPIN_UP, _SPIN_GAIN = 0.4, 4.0  # seconds from rest to the full yaw rate; per second, close to the aim
_HEADROOM, _CORNERING = 0.97, 0.65  # shares of the acceleration: in all; and to the side
_ON_PATH, _ASKEW = 0.5, 1.1  # radians off the path: it drives at full speed; it only turns
_BEHIND = -0.35  # the cosine of the angle to a velocity that is better reached in reverse
_LEAN = 0.25  # metres a second of wanted velocity that weigh as much as a wanted heading
_ALL_BUT_STILL = 0.03  # metres a second
_SHORTEST_LOOKAHEAD = 0.1  # metres


@lean_kernel
def twist_of(knot: Knot) -> Vector:
    forward, left, _ = turned(knot.velocity, -knot.yaw)
    return forward, left, knot.yaw_rate


@lean_kernel
def twist_rate_of(knot: Knot) -> Vector:
    (forward, left, rate), (x, y, _) = twist_of(knot), turned(knot.acceleration, -knot.yaw)
    return x + rate * left, y - rate * forward, knot.yaw_acceleration


@lean_kernel
def twist_curve(start: Knot, end: Knot, duration: float) -> Curve:
    """The cubic Hermite piece that joins two knots' twists, and their rates of change."""
    first, last = twist_rate_of(start), twist_rate_of(end)
    mean = scale(sub(twist_of(end), twist_of(start)), 1 / duration)
    square = scale(sub(along(scale(mean, 3.0), first, -2.0), last), 1 / duration)
    return first, square, scale(along(add(first, last), mean, -2.0), 1 / duration**2)


@lean_kernel
def rolled(knot: Knot, curve: Curve, seconds: float) -> Knot:
    """The state after some `seconds` in which the twist follows `curve`."""
    middle, midway = _twist_and_yaw(knot, curve, seconds / 2)
    end, yaw = _twist_and_yaw(knot, curve, seconds)
    rate = along(along(curve[0], curve[1], 2 * seconds), curve[2], 3 * seconds**2)
    velocity = turned(level(end), yaw)
    travel = along(add(knot.velocity, velocity), turned(level(middle), midway), 4.0)  # Simpson's rule
    acceleration = turned((rate[0] - end[2] * end[1], rate[1] + end[2] * end[0], 0.0), yaw)
    return Knot(along(knot.position, travel, seconds / 6), velocity, acceleration, yaw, end[2], rate[2])


@lean_kernel
def _twist_and_yaw(knot: Knot, curve: Curve, time: float) -> tuple[Vector, float]:
    linear, square, cube = curve
    turn = knot.yaw_rate + time * (linear[2] / 2 + time * (square[2] / 3 + time * cube[2] / 4))
    return along(twist_of(knot), along(linear, along(square, cube, time), time), time), knot.yaw + time * turn


@lean_kernel
def _control_point(knot: Knot) -> Vector:
    """The twist is a quadratic B-spline, so it keeps any limit that its control points keep."""
    return along(twist_of(knot), twist_rate_of(knot), STEP / 2)


@lean_kernel
def _towards(knot: Knot, control_point: Vector) -> Knot:
    """The next knot, given the next control point."""
    rate, last = twist_rate_of(knot), scale(sub(control_point, _control_point(knot)), 1 / STEP)
    return rolled(knot, (rate, scale(sub(last, rate), 0.5 / STEP), ZERO), STEP)


@lean_kernel
def halting(knot: Knot, limits: Limits) -> Knot:
    """The next knot of a twist that fades evenly. It comes to exactly nothing."""
    twist = _control_point(knot)
    turning = _SPIN_UP * abs(twist[2]) / limits.wheels.yaw_rate
    seconds = max(STEP, norm(level(twist)) / _spare_acceleration(twist, twist[2], limits), turning)
    after = _towards(knot, scale(twist, 1.0 - STEP / seconds))
    return Knot(after.position, ZERO, ZERO, after.yaw, 0.0, 0.0) if norm(twist) < 1e-9 else after


@lean_kernel
def posed(knot: Knot, position: Vector, yaw: float) -> Knot:
    """`knot` with the same twist, at another pose."""
    velocity, acceleration = turned(knot.velocity, yaw - knot.yaw), turned(knot.acceleration, yaw - knot.yaw)
    return Knot(position, velocity, acceleration, yaw, knot.yaw_rate, knot.yaw_acceleration)


@kernel
def moved_onto(spline: Array, knot: Knot, anchor: Knot) -> Array:
    """A whole `spline`, shifted and turned so that its `knot` has the pose of the `anchor`."""
    moved, turn = np.empty_like(spline), anchor.yaw - knot.yaw
    for index in range(len(spline)):
        old = knot_at(spline, index)
        place = add(anchor.position, turned(sub(old.position, knot.position), turn))
        set_knot(moved, index, spline[index, 0], posed(old, place, old.yaw + turn))
    return moved


@lean_kernel
def pursued(knot: Knot, local_path: LocalPath, progress: float, limits: Limits, share: float) -> Knot:
    """One step of pure pursuit: on the arc to a point of the `local_path` ahead."""
    aim, soon = aim_along(local_path, knot, progress)[0], progress + _RESPONSE * norm(knot.velocity)
    apart = distance(aim, knot.position)
    allowed = min(point_at(local_path, progress)[1], point_at(local_path, soon)[1])
    returning = min(off_path(local_path, knot.position, progress), limits.speed)
    speed = share * max(allowed, returning) if apart > THERE else 0.0
    wanted = scale(unit(sub(aim, knot.position)), speed)
    return _driven(knot, wanted, local_path.pursuit, max(apart, _SHORTEST_LOOKAHEAD), limits)


@lean_kernel
def driven(knot: Knot, wanted: Vector, pursuit: Pursuit, limits: Limits) -> Knot:
    """One step towards a `wanted` velocity, in whichever gear suits it."""
    lookahead = max(pursuit.lookahead, FORESIGHT * norm(knot.velocity))
    return _driven(knot, wanted, Pursuit(0.0, pursuit.facing, pursuit.lookahead), lookahead, limits)


@lean_kernel
def commanded(knot: Knot, twist: Vector, limits: Limits) -> Knot:
    """One step towards a `twist`."""
    return _towards(knot, _approached(_control_point(knot), twist, limits))


@lean_kernel
def _driven(knot: Knot, wanted: Vector, pursuit: Pursuit, lookahead: float, limits: Limits) -> Knot:
    twist, yaw, wheels = _control_point(knot), knot.yaw + knot.yaw_rate * STEP / 2, limits.wheels
    local, turn = turned(wanted, -yaw), turn_between(yaw, pursuit.facing)
    if wheels.sideways and not (pursuit.gear and math.isnan(turn)):
        aim = _sliding(local, turn, limits)
    else:
        behind = wheels.reverse_speed > 0.0 and local[0] < _BEHIND * norm(local)
        gear = pursuit.gear if pursuit.gear else -1.0 if behind else 1.0
        if wheels.turning_radius > 0.0 or math.isnan(turn):
            aim = _curving(twist[0], scale(local, gear), gear, lookahead, limits)
        else:
            aim = _watching(scale(local, gear), gear, turn, limits)
    return _towards(knot, _approached(twist, aim, limits))


@lean_kernel
def _sliding(wanted: Vector, turn: float, limits: Limits) -> Vector:
    """The twist of an omnidirectional base. With no `turn` asked for, it turns to look along its path."""
    if math.isnan(turn):
        turn = math.atan2(wanted[1], wanted[0]) * min(1.0, norm(wanted) / 0.1)
    share = limits.wheels.reverse_speed / -wanted[0] if -wanted[0] > limits.wheels.reverse_speed else 1.0
    return share * wanted[0], share * wanted[1], _spin(turn, limits)


@lean_kernel
def _curving(forward: float, leading: Vector, gear: float, lookahead: float, limits: Limits) -> Vector:
    """The twist onto the arc towards `leading`: the wanted velocity, as the end that leads sees it."""
    wheels, off = limits.wheels, math.atan2(leading[1], leading[0]) if norm(leading) > 1e-6 else 0.0
    bend = 2 * math.sin(min(abs(off), math.pi / 2)) / lookahead + 1e-9
    bend = min(bend, 1 / max(wheels.turning_radius, 1e-9))
    speed = min(norm(leading), wheels.yaw_rate / bend, math.sqrt(_CORNERING * limits.acceleration / bend))
    speed = speed if gear > 0.0 else min(speed, wheels.reverse_speed)
    off_path_share = _clamped((abs(off) - _ON_PATH) / (_ASKEW - _ON_PATH), 0.0, 1.0)
    askew = 0.0 if wheels.turning_radius else off_path_share
    speed *= 1.0 - askew
    soon = gear * forward + _clamped(speed - gear * forward, -0.1, STEP * limits.acceleration) * 2 / 3
    rate = max(bend * max(soon, 0.0), askew * abs(_spin(off, limits)))
    return gear * speed, 0.0, math.copysign(rate, off)


@lean_kernel
def _watching(leading: Vector, gear: float, turn: float, limits: Limits) -> Vector:
    """The twist of a differential base that is asked to `turn` too: the slower it goes, the more it does."""
    x, y, _ = along(leading, (math.cos(turn), math.sin(turn), 0.0), _LEAN)
    speed = _clamped(leading[0], 0.0, limits.speed if gear > 0.0 else limits.wheels.reverse_speed)
    return gear * speed, 0.0, _spin(math.atan2(y, x), limits)


@lean_kernel
def _spin(turn: float, limits: Limits) -> float:
    most = limits.wheels.yaw_rate
    return math.copysign(min(most, math.sqrt(most / _SPIN_UP * abs(turn)), _SPIN_GAIN * abs(turn)), turn)


@lean_kernel
def _approached(twist: Vector, aim: Vector, limits: Limits) -> Vector:
    """The twist one step on. Cornering has first call on the acceleration."""
    wheels, speed = limits.wheels, math.hypot(twist[0], twist[1])
    fastest = min(speed + STEP * limits.acceleration, max(speed, math.hypot(aim[0], aim[1])))
    most = min(wheels.yaw_rate, _CORNERING * limits.acceleration / max(fastest, 1e-9))
    swing = wheels.yaw_rate / _SPIN_UP * STEP
    rate = _clamped(_clamped(aim[2], -most, most), twist[2] - swing, twist[2] + swing)
    error = scale((aim[0] - twist[0], aim[1] - twist[1], 0.0), 1 / _RESPONSE)
    spare = _spare_acceleration((fastest, 0.0, 0.0), max(abs(rate), abs(twist[2])), limits)
    forward, left, _ = along(twist, capped(error, spare), STEP)
    if wheels.turning_radius and forward * twist[0] < 0.0:  # a car changes gear with its wheels straight
        return ZERO if speed > _ALL_BUT_STILL else (forward, 0.0, 0.0)
    steerable = abs(forward) / wheels.turning_radius if wheels.turning_radius else math.inf
    return forward, left, _clamped(rate, -steerable, steerable)


@lean_kernel
def _spare_acceleration(twist: Vector, yaw_rate: float, limits: Limits) -> float:
    """What cornering leaves for a change of speed. Without sliding, the two are square to each other."""
    most = _HEADROOM * limits.acceleration
    cornering = min(math.hypot(twist[0], twist[1]) * abs(yaw_rate), 0.9 * most)
    return most - cornering if limits.wheels.sideways else math.sqrt(most**2 - cornering**2)


@lean_kernel
def _clamped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
