"""Dodges what moves: tries manoeuvres over the next seconds against the movers' predicted places.

A manoeuvre may take any direction, backwards too. Each tick tries variations on the last tick's best, so
the choice sharpens but holds.

Its cost is in seconds of delay: lost time, effort, blindness, and danger.
Movers repel (thesis, section 3.2), more widely the farther ahead, and danger fades with the time
that is left to think again.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import (
    ZERO,
    Vector,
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
from camplan_ros.jit import Array, kernel, lean_kernel, wide_kernel
from camplan_ros.motion.collision_check import mover_risk, rolling_risk, static_risk
from camplan_ros.motion.knots import KNOT_COLUMNS, STEP, Knot, knot_at, set_knot
from camplan_ros.motion.local_path import LocalPath, point_at, progress_of
from camplan_ros.motion.rollout import ENDS, NO_DODGE, following, stepped
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.movers import SPREAD, VELOCITY, is_present, predicted
from camplan_ros.world.space import Space, gap_and_normal

_TRIES, _WAITS = 96, 3  # a tick; and those of them in which a robot on wheels just waits
_IMMINENT = 0.3  # seconds; later than that, the manoeuvre goes on where that spline would brake
_NEGLIGIBLE, _UNSAFE = 0.02, 100.0  # seconds of delay, the unit of cost
HORIZON = 2.2  # seconds
STEPS = round(HORIZON / STEP)
_ROOM = 0.38  # metres on the margin at which a mover starts to repel, before any uncertainty
_OVERHEAD = 0.6  # more of that room above and below, where a sensor is blind
_LANE = 1.8  # seconds of its travel for which the lane ahead of a mover is its own
_RACING = 1.5  # for each second spent there, so that yielding or passing behind is cheaper
_PARKING = 1.5  # metres from the goal, within which there is no lane to cross: it stays until one comes near
_DANGER = 70.0  # for each second at the bare margin
_STANDING, _ROLLING = 0.45, 0.3  # the share of its crowding that a robot minds at rest; m/s for all of it
_WALKED_INTO = 0.8  # the most that it minds then, which is less than losing the margin on the move
_MET = 12.0  # for wheels that lose the margin at any time: they are too slow to put off getting away
_FADING = 0.55  # seconds
_EFFORT, _SHAKING = 0.25, 3.5  # for each second at full acceleration; and at full jerk, if that is soon
_BLINDNESS = 3.0  # for each second, and each radian, that the sensor looks off the path
_GRAVITY = 9.81
_GRAIN = 1e-6


class Evasion:
    """`dodge` is the manoeuvre under way."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self.dodge = NO_DODGE.copy()

    def advance(self, seconds: float) -> None:
        for phase in range(2):
            self.dodge[phase, ENDS] -= seconds

    def is_needed(self, problem: SamplingProblem) -> bool:
        """Choose `dodge`. False if following the local path is best."""
        return _choose(problem, self._random.random((_TRIES, 10)), self.dodge)


@kernel
def _choose(problem: SamplingProblem, noise: Array, dodge: Array) -> bool:
    space, start, local_path, limits, _, _ = problem
    trial, spline = np.zeros_like(dodge), np.empty((STEPS + 1, KNOT_COLUMNS))
    movers = np.asfortranarray(space.movers)
    delay, danger = fly(problem, movers, trial, math.inf, spline)
    if danger < _NEGLIGIBLE:
        dodge.fill(0.0)
        return False
    least = delay + danger + fixed_danger(space, spline) + collision_penalty(problem, trial) - _NEGLIGIBLE
    needed, onward = False, unit(sub(point_at(local_path, 3.0)[0], start.position))
    for attempt in range(len(noise)):
        _vary(dodge, noise[attempt], attempt, onward, limits.speed, space, trial)
        cost = sum(fly(problem, movers, trial, least, spline))
        if cost < least:
            cost += fixed_danger(space, spline)
        if cost < least:
            cost += collision_penalty(problem, trial)
        if cost < least:
            least, needed = cost, True
            copy_rows(trial, dodge)
    if not needed:
        dodge.fill(0.0)
    return needed


@kernel
def collision_penalty(problem: SamplingProblem, dodge: Array) -> float:
    """A cost above any other, if the spline that begins a manoeuvre would fail its check."""
    space, start, local_path, limits, commitment, _ = problem
    spline = following(start, local_path, limits, 1.0, commitment, dodge)
    risk = mover_risk(space, spline, 0.0, _IMMINENT)
    if risk and space.flat:
        risk = rolling_risk(space, spline, 0.0)
    risk += static_risk(space, spline, 0.0, limits, False)[0]
    return _UNSAFE * (1.0 + 100 * min(risk, 1.0)) if risk > 0.0 else 0.0


@lean_kernel
def copy_rows(source: Array, target: Array) -> None:
    for line in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[line, column] = source[line, column]


@lean_kernel
def _vary(
    best: Array, noise: Array, attempt: int, onward: Vector, speed: float, space: Space, trial: Array
) -> None:
    """Make `trial` from `best`: the same, a nudge of it, a new second phase, or all new."""
    copy_rows(best, trial)
    kind = attempt % 6 if best[0, ENDS] > 0.0 or best[1, ENDS] > 0.0 else 3 + attempt % 3
    if best[0, ENDS] <= 0.0:
        copy_rows(best[1:], trial)
    for phase in range(2 if attempt else 0):
        draws = noise[5 * phase :]
        jitter = _jitter(draws, space)
        began = trial[0, ENDS] if phase else 0.0
        if space.flat and attempt <= _WAITS:  # No draw would be exactly that.
            set_row(trial, phase, ZERO)
            trial[phase, ENDS] = attempt * HORIZON / _WAITS
        elif kind < 2:
            set_row(trial, phase, capped(along(row(trial, phase), jitter, 0.25 * speed * draws[3]), speed))
            trial[phase, ENDS] += 0.4 * (draws[4] - 0.5)
        elif kind > 2 or phase == 1:
            set_row(trial, phase, _some_velocity(onward, jitter, draws[3], speed))
            trial[phase, ENDS] = began + (0.0 if phase and kind > 3 else 0.25 + 1.3 * draws[4])


@lean_kernel
def _jitter(draws: Array, space: Space) -> Vector:
    """A vector in the unit cube, flattened as the fence and the view are."""
    if space.vertical:
        return 0.0, 0.0, draws[2]  # never down: the ground is not checked then
    flatness = min(0.5, (space.fence.high[2] - space.fence.low[2]) / 6)
    return 2 * draws[0] - 1, 2 * draws[1] - 1, (2 * draws[2] - 1) * flatness


@lean_kernel
def _some_velocity(onward: Vector, jitter: Vector, draw: float, speed: float) -> Vector:
    """A swerve at full speed, a slower advance, or any velocity at all."""
    if draw < 0.45:
        return scale(unit(along(onward, jitter, 0.2 + 2.5 * draw)), speed)
    if draw < 0.75:
        return capped(scale(along(scale(onward, 3 * (draw - 0.45)), jitter, 0.35), speed), speed)
    return capped(scale(jitter, speed), speed)


class SamplingProblem(NamedTuple):
    """What the manoeuvres that are tried on one tick share, in dodging and in chasing alike."""

    space: Space
    start: Knot
    local_path: LocalPath
    limits: Limits
    commitment: float  # seconds of a manoeuvre before its spline brakes
    pace: float  # m/s along the path, beyond which no time is gained


@lean_kernel
def fly(
    problem: SamplingProblem, movers: Array, dodge: Array, enough: float, spline: Array
) -> tuple[float, float]:
    """Fill `spline` with a manoeuvre. Returns its delay and its danger, cut short past `enough` in all."""
    space, knot, local_path, limits, _, pace = problem
    progress = delay = danger = met = 0.0
    end = point_at(local_path, math.inf)[0]
    set_knot(spline, 0, 0.0, knot)
    for step in range(1, STEPS + 1):
        time, before, acceleration = step * STEP, knot.position, knot.acceleration
        knot = stepped(knot, local_path, progress, limits, 1.0, dodge, time - STEP)
        progress = progress_of(local_path, knot.position, progress)
        set_knot(spline, step, time, knot)
        late = _lateness(local_path, knot.position, progress, time, pace)
        delay += late * (0.5 / STEPS + (step == STEPS))
        delay += STEP * _EFFORT * (norm(knot.acceleration) / limits.acceleration) ** 2
        jerk = distance(knot.acceleration, acceleration) / STEP
        delay += STEP * _SHAKING * (jerk / limits.jerk) ** 2 * math.exp(-time / _IMMINENT)
        delay += STEP * _BLINDNESS * out_of_sight(space, knot)
        crowding, racing = encounter(movers, space.radius + space.margin, before, knot.position, time)
        parking = local_path.whole and distance(knot.position, end) < _PARKING
        if space.flat:
            met = max(met, min(max(crowding - _WALKED_INTO, 0.0) / 0.4, 1.0) * math.exp(-time / HORIZON))
            crowding, racing = _on_wheels(crowding, racing, norm(knot.velocity))
        danger += danger_of(crowding, time) + (0.0 if parking else STEP * _RACING * racing)
        if delay + danger + _MET * met > enough:
            break
    return delay, danger + _MET * met


@lean_kernel
def _on_wheels(crowding: float, racing: float, speed: float) -> tuple[float, float]:
    """People walk round a robot that stands. So it would rather wait than flee through a crowd."""
    rolling = min(speed / _ROLLING, 1.0)
    standing = min(_STANDING * crowding, _WALKED_INTO)
    return standing + rolling * (crowding - standing), racing * (_STANDING + rolling * (1.0 - _STANDING))


@lean_kernel
def fixed_danger(space: Space, spline: Array) -> float:
    """The danger from what stands still, the ground and the fence. Among movers, it may be one too."""
    danger, room = 0.0, _ROOM
    for step in range(1, len(spline)):
        position = knot_at(spline, step).position
        gap = gap_and_normal(space, position, space.margin + room)[0] - space.margin
        danger += danger_of(
            1.0 - min(gap, 2 * fence_gap(space.fence, position, 0.0) + room) / room, spline[step, 0]
        )
    return danger


@lean_kernel
def danger_of(crowding: float, time: float) -> float:
    return STEP * _DANGER * math.exp(-time / _FADING) * max(crowding, 0.0) ** 2


@lean_kernel
def _lateness(local_path: LocalPath, position: Vector, progress: float, time: float, speed: float) -> float:
    """Seconds behind a vehicle that flew the local path at full speed."""
    length = local_path.spacing * (len(local_path.points) - 1)
    ahead = min(progress + 4.0, length)
    remaining = length - ahead + distance(position, point_at(local_path, ahead)[0])
    return max(0.0, remaining - max(0.0, length - speed * time)) / speed


@lean_kernel
def out_of_sight(space: Space, knot: Knot) -> float:
    """The angle by which the velocity nears the view's edge. The view tilts with the acceleration."""
    velocity, acceleration = knot.velocity, knot.acceleration
    slope = unit(velocity)[2] + dot(acceleration, unit((velocity[0], velocity[1], 0.0))) / _GRAVITY
    least, most = 0.8 * space.seen.slopes[0], 0.8 * space.seen.slopes[1]
    return 0.0 if space.seen.everything else min(norm(velocity), 1.0) * max(0.0, slope - most, least - slope)


@wide_kernel
def encounter(
    movers: Array, clearance: float, start: Vector, end: Vector, time: float
) -> tuple[float, float]:
    """How near the worst mover comes in the step that ends at `time`, and how squarely it is crossed ahead.

    For both, 0 is far enough; and 1 is the bare margin. It has no branch, so that with `movers` stored
    column by column it takes several at once.
    """
    worst, racing, stride = np.int32(0), np.int32(0), sub(end, start)
    for mover in range(len(movers)):
        offset, velocity = sub(start, predicted(movers, mover, time - STEP)), row(movers, mover, VELOCITY)
        touching, present = movers[mover, RADIUS] + clearance, is_present(movers, mover, time - STEP / 2)
        lane = scale(velocity, _LANE)
        ahead = dot(offset, lane) / max(dot(lane, lane), 1e-9)
        aside = along(offset, lane, -ahead)
        crosses = present & (ahead > 0.0) & (dot(aside, aside) < (touching + _ROOM) ** 2)
        racing = max(racing, _in_grains(1.0 - ahead if crosses else 0.0))
        closing = along(stride, velocity, -STEP)
        share = min(max(-dot(offset, closing) / max(dot(closing, closing), 1e-12), 0.0), 1.0)
        nearest = along(offset, closing, share)
        apart = math.sqrt(dot(nearest, nearest)) + 1e-12
        room = (_ROOM + movers[mover, SPREAD] * time) * (apart + _OVERHEAD * abs(nearest[2]))
        worst = max(worst, _in_grains(1.0 - (apart - touching) * apart / room if present else 0.0))
    return worst * _GRAIN, racing * _GRAIN


@wide_kernel
def _in_grains(share: float) -> np.int32:
    """The compiler takes the greatest of several whole numbers at once, but not of several floats."""
    return np.int32(min(max(share, 0.0), 1000.0) / _GRAIN)
