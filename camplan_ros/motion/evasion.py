"""Dodges what moves: tries manoeuvres over the next seconds against the movers' predicted places.

A manoeuvre may go any way, backwards too. Each tick tries variations on the last tick's best, so
the choice sharpens but holds.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import (
    Vector,
    along,
    capped,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.motion.collision_check import mover_risk, static_risk
from camplan_ros.motion.costs import STEPS, fixed_danger, fly
from camplan_ros.motion.knots import KNOT_COLUMNS, Knot
from camplan_ros.motion.local_path import LocalPath, point_at
from camplan_ros.motion.rollout import ENDS, NO_DODGE, following
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.space import Space

_TRIES = 96  # a tick
_IMMINENT = 0.3  # seconds; later than that, the manoeuvre goes on where that spline would brake
_NEGLIGIBLE, _UNSAFE = 0.02, 100.0  # seconds of delay, the unit of cost


class Evasion:
    """`dodge` is the manoeuvre under way."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self.dodge = NO_DODGE.copy()

    def advance(self, seconds: float) -> None:
        for phase in range(2):
            self.dodge[phase, ENDS] -= seconds

    def is_needed(
        self, space: Space, start: Knot, local_path: LocalPath, limits: Limits, commitment: float
    ) -> bool:
        """Choose `dodge`. False if following the `local_path` is best."""
        dice = self._random.random((_TRIES, 10))
        return _choose(space, start, local_path, limits, commitment, dice, self.dodge)


@kernel
def _choose(
    space: Space,
    start: Knot,
    local_path: LocalPath,
    limits: Limits,
    commitment: float,
    dice: Array,
    dodge: Array,
) -> bool:
    trial, spline = np.zeros_like(dodge), np.empty((STEPS + 1, KNOT_COLUMNS))
    movers = np.asfortranarray(space.movers)
    delay, danger = fly(space, movers, start, local_path, limits, trial, math.inf, spline)
    if danger < _NEGLIGIBLE:
        dodge.fill(0.0)
        return False
    least = (
        delay
        + danger
        + fixed_danger(space, spline)
        + unsafety(space, start, local_path, limits, commitment, trial)
    )
    least, needed, onward = (
        least - _NEGLIGIBLE,
        False,
        unit(sub(point_at(local_path, 3.0)[0], start.position)),
    )
    for attempt in range(len(dice)):
        _vary(dodge, dice[attempt], attempt, onward, limits.speed, space, trial)
        cost = sum(fly(space, movers, start, local_path, limits, trial, least, spline))
        if cost < least:
            cost += fixed_danger(space, spline)
        if cost < least:
            cost += unsafety(space, start, local_path, limits, commitment, trial)
        if cost < least:
            least, needed = cost, True
            copy_rows(trial, dodge)
    if not needed:
        dodge.fill(0.0)
    return needed


@kernel
def unsafety(
    space: Space, start: Knot, local_path: LocalPath, limits: Limits, commitment: float, dodge: Array
) -> float:
    """A cost above any other, if the spline that begins a manoeuvre would fail its check."""
    spline = following(start, local_path, limits, 1.0, commitment, dodge)
    risk = static_risk(space, spline, 0.0, limits, False)[0] + mover_risk(space, spline, 0.0, _IMMINENT)
    return _UNSAFE * (1.0 + 100 * min(risk, 1.0)) if risk > 0.0 else 0.0


@lean_kernel
def copy_rows(source: Array, target: Array) -> None:
    for line in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[line, column] = source[line, column]


@lean_kernel
def _vary(
    best: Array, dice: Array, attempt: int, onward: Vector, speed: float, space: Space, trial: Array
) -> None:
    """Make `trial` from `best`: the same, a nudge of it, a new second phase, or all new."""
    copy_rows(best, trial)
    kind = attempt % 6 if best[0, ENDS] > 0.0 or best[1, ENDS] > 0.0 else 3 + attempt % 3
    if best[0, ENDS] <= 0.0:
        copy_rows(best[1:], trial)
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
        return 0.0, 0.0, throws[2]  # never down: the ground is not checked then
    return (
        2 * throws[0] - 1,
        2 * throws[1] - 1,
        (2 * throws[2] - 1) * min(0.5, (space.fence.high[2] - space.fence.low[2]) / 6),
    )


@lean_kernel
def _some_velocity(onward: Vector, wobble: Vector, throw: float, speed: float) -> Vector:
    """A swerve at full speed, a slower way on, or any way at all."""
    if throw < 0.45:
        return scale(unit(along(onward, wobble, 0.2 + 2.5 * throw)), speed)
    if throw < 0.75:
        return capped(scale(along(scale(onward, 3 * (throw - 0.45)), wobble, 0.35), speed), speed)
    return capped(scale(wobble, speed), speed)
