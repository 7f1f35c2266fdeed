"""Keeps a near subject in view: tries manoeuvres round it, and moves before the view is lost.

Each tick tries variations on the last tick's best, so the choice sharpens but holds.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector, norm, row, set_row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.missions.shot import Shot
from camplan_ros.motion.evasion import STEPS, SamplingProblem, collision_penalty, copy_rows
from camplan_ros.motion.framing import (
    BEARING,
    FUTURE_COLUMNS,
    cost_of,
    predict_subject,
    velocity_for,
    watching,
)
from camplan_ros.motion.knots import STEP, Knot
from camplan_ros.motion.local_path import NO_PATH, LocalPath
from camplan_ros.motion.rollout import ENDS
from camplan_ros.planning.band import length_of
from camplan_ros.planning.speed_profile import Limits, resampled
from camplan_ros.world.space import Space

_TRIES = 30  # a tick
_WORTH_CHANGING = 0.003
_PATH_LEAD = 1.0  # seconds for which a manoeuvre heads along the path
_KEPT, _PLAIN, _BY_PATH, _STAYING, _NUDGED, _NEW, _NEW_OPENING = range(7)  # tries; the first four come once
_ROUND = (_NUDGED, _NUDGED, _NEW, _NEW_OPENING)  # and these in turn


class Chase:
    """`dodge` is the velocity that the manoeuvre under way begins with."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._manoeuvre, self._futures = np.zeros((2, 4)), np.zeros((STEPS + 1, FUTURE_COLUMNS))
        self._rate, self.dodge = 0.0, np.zeros((2, 4))

    def advance(self, seconds: float) -> None:
        for phase in range(2):
            self._manoeuvre[phase, BEARING] += self._rate * seconds
        self._manoeuvre[0, ENDS] -= seconds

    def update(
        self, space: Space, start: Knot, shot: Shot, path: Array, limits: Limits, commitment: float
    ) -> LocalPath:
        """Choose `dodge`, with the finder's `path` to a viewpoint among the tries. Returns how to steer."""
        noise, self._rate = 2 * self._random.random((_TRIES, 7)) - 1, shot.rate
        later = space._replace(fence=space.fence.without_zone(shot.subject.place))  # it will have moved on
        predict_subject(space, shot, start.position, self._futures)
        local_path = NO_PATH._replace(pursuit=watching(row(self._futures, 2), start.position))
        by_path = _along_path(path, self._futures, limits.speed)
        problem = SamplingProblem(space, start, local_path, limits, commitment, limits.speed)
        _choose(problem, later, shot, self._futures, noise, by_path, self._manoeuvre, self.dodge)
        return local_path


@kernel
def _along_path(path: Array, futures: Array, speed: float) -> Array:
    """The manoeuvre that heads along `path`, and then keeps the offset at which that ends."""
    manoeuvre, subject = np.zeros((2, 4)), row(futures, round(_PATH_LEAD / STEP))
    lead = resampled(path, min(length_of(path), _PATH_LEAD * speed / 2), math.inf)[0]
    for phase, point in enumerate((row(lead, len(lead) - 1), row(path, len(path) - 1))):
        x, y, z = sub(point, subject)
        set_row(manoeuvre, phase, (math.atan2(y, x), math.hypot(x, y), z))
    manoeuvre[0, ENDS] = _PATH_LEAD / 2
    return manoeuvre


@kernel
def _choose(
    problem: SamplingProblem,
    later: Space,
    shot: Shot,
    futures: Array,
    noise: Array,
    by_path: Array,
    best: Array,
    dodge: Array,
) -> None:
    space, start, _, limits, commitment, _ = problem
    trial, opening, least = np.zeros_like(best), np.zeros_like(dodge), math.inf
    opening[0, ENDS], movers = commitment + 1.0, np.asfortranarray(space.movers)
    for attempt in range(len(noise)):
        _vary(best, noise[attempt], attempt, shot, sub(start.position, shot.subject.place), trial)
        if attempt == _BY_PATH:
            copy_rows(by_path, trial)
        cost = cost_of(later, movers, start, shot, futures, trial, limits, least)
        if cost < least:
            set_row(opening, 0, velocity_for(space, shot, futures, trial, 0, start, limits))
            cost += collision_penalty(problem, opening)
        if cost < least:
            least = cost - _WORTH_CHANGING
            copy_rows(trial, best)
            copy_rows(opening, dodge)


@lean_kernel
def _vary(best: Array, noise: Array, attempt: int, shot: Shot, offset: Vector, trial: Array) -> None:
    """Make `trial`: `best` itself, the plain shot, staying put, a nudge of `best`, or something new."""
    bearing = math.atan2(offset[1], offset[0])
    wake = math.atan2(-shot.subject.velocity[1], -shot.subject.velocity[0])
    reach = math.sqrt(shot.distance**2 - shot.height**2)
    copy_rows(best, trial)
    if best[0, ENDS] <= 0.0:
        set_row(trial, 0, row(best, 1))
    kind = attempt if attempt <= _STAYING else _ROUND[attempt % len(_ROUND)]
    if kind == _KEPT:
        return
    in_wake = attempt // len(_ROUND) % 2 == 1 and norm(shot.subject.velocity) > 0.0  # every other round
    for phase in range(2):
        draws = noise[3 * phase], noise[3 * phase + 1], noise[3 * phase + 2]
        if kind == _PLAIN:
            set_row(trial, phase, (bearing if math.isnan(shot.bearing) else shot.bearing, reach, shot.height))
        elif kind == _STAYING:
            set_row(trial, phase, (bearing, math.hypot(offset[0], offset[1]), offset[2]))
        elif kind == _NUDGED:
            set_row(trial, phase, _moved(row(trial, phase), draws, 0.2 * abs(noise[6]), shot))
        elif kind == _NEW or phase == 0:
            around = wake if in_wake else bearing
            set_row(trial, phase, _moved((around, reach, shot.height), draws, 1.0, shot))
    if kind == _NUDGED:
        trial[0, ENDS] = max(trial[0, ENDS], 0.2) + 0.2 * noise[6]
    elif kind in (_NEW, _NEW_OPENING):
        trial[0, ENDS] = 0.9 + 0.7 * noise[6]


@lean_kernel
def _moved(aim: Vector, draws: Vector, share: float, shot: Shot) -> Vector:
    bearing, reach, height = aim
    reach = max(reach + 0.7 * shot.distance * share * draws[1], 0.1 * shot.distance)
    return bearing + 1.4 * share * draws[0], reach, height + 0.35 * shot.distance * share * draws[2] ** 3
