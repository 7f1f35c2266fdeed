"""Dodges what moves: tries manoeuvres over the next seconds against the movers' predicted places.

Movers repel (thesis, section 3.2), more widely the farther ahead, and a manoeuvre may go any way,
backwards too. Each tick tries variations on the last tick's best, so the choice sharpens but holds.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.hermite import KNOT_COLUMNS, Knot, knot_at, set_knot
from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import (
    Vector,
    add,
    along,
    capped,
    distance,
    dot,
    norm,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.motion.candidates import ENDS, NO_DODGE, STEP, following, steered, wanted_velocity
from camplan_ros.motion.course import Course, point_at, progress_of
from camplan_ros.motion.verify import risk_of
from camplan_ros.planning.pace import Limits
from camplan_ros.world.movers import SPREAD, STAMP, UNTIL, VELOCITY, predicted
from camplan_ros.world.space import Space, fence_gap, gap_and_way_out

HORIZON = 2.2  # seconds
_STEPS = round(HORIZON / STEP)
_TRIES = 48  # a tick
_ROOM = 0.3  # metres on the margin at which a mover starts to repel, before any doubt
_OVERHEAD = 0.6  # more of that room above and below, where a sensor is blind
_LEAD = 0.15  # seconds of its travel by which a mover reaches forward, so that passing behind is cheaper
# Costs are in seconds of delay.
_DANGER, _DANGER_FADES = 70.0, 0.55  # for each second at the bare margin; and the seconds in which that fades
_NEGLIGIBLE, _UNSAFE = 0.02, 100.0


class Evasion:
    """`dodge` is the manoeuvre under way, and `outlook` the spline of where it leads."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self.dodge, self.outlook = NO_DODGE.copy(), np.zeros((_STEPS + 1, KNOT_COLUMNS))

    def advance(self, seconds: float) -> None:
        self.dodge[:, ENDS] -= seconds

    def is_needed(self, space: Space, start: Knot, course: Course, limits: Limits, commitment: float) -> bool:
        """Choose `dodge`. False if following the `course` is best."""
        dice = self._random.random((_TRIES, 10))
        return _choose(space, start, course, limits, commitment, dice, self.dodge, self.outlook)


@kernel
def _choose(
    space: Space,
    start: Knot,
    course: Course,
    limits: Limits,
    commitment: float,
    dice: Array,
    dodge: Array,
    outlook: Array,
) -> bool:
    trial, spline = np.zeros_like(dodge), np.empty_like(outlook)
    delay, danger = _fly(space, start, course, limits, trial, math.inf, outlook)
    least, needed = delay + danger - _NEGLIGIBLE, False
    onward = unit(sub(point_at(course, 3.0)[0], start[0]))
    for attempt in range(len(dice) if danger > _NEGLIGIBLE else 0):
        _vary(dodge, dice[attempt], attempt, onward, limits.speed, space, trial)
        delay, danger = _fly(space, start, course, limits, trial, least, spline)
        cost = delay + danger
        if cost < least:
            cost += _fixed_danger(space, spline)
        if cost < least:
            risk = risk_of(
                space, following(start, course, limits, 1.0, commitment, trial), 0.0, limits, False
            )
            cost += _UNSAFE * (1.0 + risk) if risk > 0.0 else 0.0
        if cost < least:
            least, needed = cost, True
            _copy(trial, dodge)
            _copy(spline, outlook)
    if not needed:
        dodge.fill(0.0)
    return needed


@lean_kernel
def _copy(source: Array, target: Array) -> None:
    for line in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[line, column] = source[line, column]


@lean_kernel
def _vary(
    best: Array, dice: Array, attempt: int, onward: Vector, speed: float, space: Space, trial: Array
) -> None:
    """Make `trial` from `best`: the same, a nudge of it, a new second phase, or all new."""
    _copy(best, trial)
    kind = attempt % 6 if best[0, ENDS] > 0.0 or best[1, ENDS] > 0.0 else 3 + attempt % 3
    if best[0, ENDS] <= 0.0:
        _copy(best[1:], trial)
    for phase in range(2 if attempt else 0):
        throws = dice[5 * phase :]
        wobble = _wobble(throws, space)
        began = trial[0, ENDS] if phase else 0.0
        if kind < 2:
            set_row(trial, phase, capped(along(row(trial, phase), wobble, 0.25 * speed * throws[3]), speed))
            trial[phase, ENDS] += 0.4 * (throws[4] - 0.5)
        elif kind > 2 or phase == 1:
            set_row(trial, phase, _some_velocity(onward, wobble, throws[3], speed))
            trial[phase, ENDS] = began + (0.0 if phase and kind > 3 else 0.25 + 1.3 * throws[4])


@lean_kernel
def _wobble(throws: Array, space: Space) -> Vector:
    """A vector in the unit cube, flattened as the fence and the view are."""
    if space.vertical:
        return 0.0, 0.0, 2 * throws[2] - 1
    return (
        2 * throws[0] - 1,
        2 * throws[1] - 1,
        (2 * throws[2] - 1) * min(0.5, (space.max_z - space.min_z) / 6),
    )


@lean_kernel
def _some_velocity(onward: Vector, wobble: Vector, throw: float, speed: float) -> Vector:
    """A swerve at full speed, a slower way on, or any way at all."""
    if throw < 0.45:
        return scale(unit(along(onward, wobble, 0.2 + 2.5 * throw)), speed)
    if throw < 0.75:
        return capped(scale(along(scale(onward, 3 * (throw - 0.45)), wobble, 0.35), speed), speed)
    return capped(scale(wobble, speed), speed)


@lean_kernel
def _fly(
    space: Space, start: Knot, course: Course, limits: Limits, dodge: Array, enough: float, spline: Array
) -> tuple[float, float]:
    """Fill `spline` with a manoeuvre. Returns its delay and its danger, unfinished once they pass `enough`."""
    knot, progress, delay, danger = start, 0.0, 0.0, 0.0
    length = course.spacing * (len(course.points) - 1)
    set_knot(spline, 0, 0.0, knot)
    for step in range(1, _STEPS + 1):
        time, before = step * STEP, knot[0]
        knot = steered(knot, wanted_velocity(knot, course, progress, limits, 1.0, dodge, time - STEP), limits)
        progress = progress_of(course, knot[0], progress)
        set_knot(spline, step, time, knot)
        ahead = min(progress + 4.0, length)
        remaining = length - ahead + distance(knot[0], point_at(course, ahead)[0])
        behind = max(0.0, remaining - max(0.0, length - limits.speed * time)) / limits.speed
        delay += (
            behind * (0.5 / _STEPS + (step == _STEPS)) + 0.025 * (norm(knot[2]) / limits.acceleration) ** 2
        )
        danger += (
            _DANGER * math.exp(-time / _DANGER_FADES) * STEP * _crowding(space, before, knot[0], time) ** 2
        )
        if delay + danger > enough:
            break
    return delay, danger


@lean_kernel
def _crowding(space: Space, start: Vector, end: Vector, time: float) -> float:
    """How near the worst mover comes in the step that ends at `time`: 0 is far enough, 1 the bare margin."""
    movers, worst = space.movers, 0.0
    for mover in range(len(movers)):
        if not movers[mover, STAMP] <= time - STEP / 2 <= movers[mover, UNTIL]:
            continue
        offset, velocity = sub(start, predicted(movers, mover, time - STEP)), row(movers, mover, VELOCITY)
        closing = along(sub(end, start), velocity, -STEP)
        room, touching = (
            _ROOM + movers[mover, SPREAD] * time,
            movers[mover, RADIUS] + space.radius + space.margin,
        )
        if norm(offset) > touching + (1.0 + _OVERHEAD) * room + norm(closing) + _LEAD * norm(velocity):
            continue
        offset = _nearest_to_zero(_nearest_to_zero(offset, closing), scale(velocity, -_LEAD * min(time, 1.0)))
        room *= 1.0 + _OVERHEAD * abs(unit(offset)[2])
        worst = max(worst, 1.0 - (norm(offset) - touching) / room)
    return worst


@lean_kernel
def _nearest_to_zero(start: Vector, span: Vector) -> Vector:
    return add(start, scale(span, min(max(-dot(start, span) / max(dot(span, span), 1e-12), 0.0), 1.0)))


@lean_kernel
def _fixed_danger(space: Space, spline: Array) -> float:
    """The danger from what stands still, the ground and the fence."""
    danger, room = 0.0, _ROOM / 2
    for step in range(1, len(spline)):
        position = knot_at(spline, step)[0]
        gap = gap_and_way_out(space, position, space.margin + room)[0] - space.margin
        crowding = 1.0 - min(gap, fence_gap(space, position) + room) / room
        danger += _DANGER * math.exp(-spline[step, 0] / _DANGER_FADES) * STEP * max(crowding, 0.0) ** 2
    return danger
