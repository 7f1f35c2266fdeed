"""How wheels can steer along a local path, the best first; and when they should stand."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from camplan_ros.geometry.angles import turned, wrapped
from camplan_ros.geometry.vectors import Vector, as_vector, sub
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.motion.collision_check import static_risk
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import LocalPath, point_at
from camplan_ros.motion.manoeuvre import ALIGNED, GoalCriteria
from camplan_ros.motion.rollout import NO_DODGE, following
from camplan_ros.planning.band import length_of
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.flat import footprint_gap
from camplan_ros.world.space import Space

Option = tuple[LocalPath, float]  # and the share of its speeds
SHARES = (1.0, 0.8, 0.6, 0.4, 0.2)
_FAIR_SHARES = (1.0, 0.6)
_LOOKAHEADS = (0.5, 0.25, 0.9)  # a car's, in turning radii
_FORESEEN, _LONGEST_FORESEEN = 1.2, 10.0  # seconds
_NOWHERE = math.inf, 0.0, 0.0
_TAIL = 0.5  # metres along the path, which say where it leads
_CLOSE = 0.05  # metres from the end of a path
_STANDING, _STOOD_FOR = 0.25, 1.5  # metres that a subject may sway, and seconds
_FRAMED = 0.2  # radians, or the share of the distance


def options_along(
    space: Space, knot: Knot, local_path: LocalPath, limits: Limits, ending: GoalCriteria
) -> Iterator[Option]:
    if limits.wheels.turning_radius:
        yield from _options_of_a_car(space, knot, local_path, limits, ending)
        return
    if _must_back_out(space, knot, local_path, limits):
        backwards = local_path._replace(pursuit=local_path.pursuit._replace(gear=-1.0))
        yield from ((backwards, share) for share in SHARES)
    elif not (limits.wheels.sideways and space.seen.all_round):  # nose first, it sees where it goes
        yield from ((local_path, share) for share in SHARES)
    for share, facing in product(SHARES, (math.nan, knot.yaw)) if limits.wheels.sideways else ():
        yield local_path._replace(pursuit=local_path.pursuit._replace(gear=0.0, facing=facing)), share


def _must_back_out(space: Space, knot: Knot, local_path: LocalPath, limits: Limits) -> bool:
    """Whether the path leads behind it, and there is no room to turn round."""
    forward, left, _ = turned(sub(point_at(local_path, _TAIL)[0], knot.position), -knot.yaw)
    if not (limits.wheels.reverse_speed and -forward > abs(left) + _CLOSE):
        return False
    needed = space.margin + _CLOSE / 2
    turns = (knot.yaw + math.copysign(turn, left) for turn in np.linspace(0.3, 2.4, 8).tolist())
    return any(footprint_gap(space, knot.position, yaw, 2 * needed) < needed for yaw in turns)


def _options_of_a_car(
    space: Space, knot: Knot, local_path: LocalPath, limits: Limits, ending: GoalCriteria
) -> Iterator[Option]:
    """Only those that work out at a fair speed: it must know in good time that it cannot make a bend."""
    if local_path.whole and _misses(knot, local_path, limits, ending):
        return
    for fair, lookahead in product(_FAIR_SHARES, _LOOKAHEADS):
        steered = local_path._replace(
            pursuit=local_path.pursuit._replace(lookahead=lookahead * limits.wheels.turning_radius)
        )
        if works_out(space._replace(margin=0.0), knot, (steered, fair), limits):
            yield from ((steered, share) for share in SHARES if share <= fair)


def works_out(space: Space, knot: Knot, option: Option, limits: Limits) -> bool:
    """Whether an option is clear for some seconds of all that is known to stand still."""
    local_path, share = option
    seconds = max(_FORESEEN, 0.4 + 1.2 * limits.wheels.turning_radius / (share * limits.speed))
    spline = following(knot, local_path, limits, share, min(seconds, _LONGEST_FORESEEN), NO_DODGE)
    optimistic = space._replace(seen=space.seen._replace(everything=True))
    return not static_risk(optimistic, spline, 0.0, limits, False)[1]


def _misses(knot: Knot, local_path: LocalPath, limits: Limits, ending: GoalCriteria) -> bool:
    """Whether steering would take a car past the local path's end, a long way round, or there askew."""
    radius = limits.wheels.turning_radius
    if local_path.spacing * (len(local_path.points) - 1) > 4 * radius:
        return False
    forward, left, _ = turned(sub(as_vector(local_path.points[-1, :3]), knot.position), -knot.yaw)
    turn = wrapped(ending.yaw - knot.yaw)  # NaN for any
    askew = abs(turn) > ALIGNED / 2 or abs(turn - math.atan2(left, forward)) > ALIGNED / 2
    behind = forward < 0.0 and limits.wheels.reverse_speed > 0.0
    return askew or behind or math.hypot(forward, abs(left) - radius) < radius - ending.tolerance / 2


class Settling:
    """Wheels cannot make small corrections, so each verdict to stand holds until it is clearly wrong."""

    def __init__(self) -> None:
        self._parked_at: Vector = _NOWHERE
        self._subject_at: Vector = _NOWHERE
        self._subject_stood, self._framed = 0.0, False

    def advance(self, seconds: float) -> None:
        self._subject_stood += seconds

    def is_at_the_end(self, path: Array, knot: Knot, at_rest: bool, tolerance: float) -> bool:
        end, remaining = as_vector(path[-1]), length_of(path)
        closing = not at_rest and np.dot(sub(end, knot.position), knot.velocity) >= 0.0
        near = min(_CLOSE, tolerance / 2) if closing else 0.7 * tolerance
        there = remaining < (tolerance if math.dist(end, self._parked_at) < _CLOSE else near)
        self._parked_at = end if there else _NOWHERE
        return there

    def has_its_shot(self, shot: Shot, knot: Knot, turns_on_the_spot: bool) -> bool:
        """Whether the subject stands, and is framed well enough."""
        if math.dist(shot.subject.place, self._subject_at) > _STANDING:
            self._subject_at, self._subject_stood = shot.subject.place, 0.0
        x, y, _ = sub(shot.subject.place, knot.position)
        errors = (
            math.hypot(x, y) / shot.distance - 1,
            wrapped(math.atan2(y, x) - knot.yaw) * turns_on_the_spot,
            wrapped(shot.bearing - math.atan2(-y, -x)),  # NaN for any
        )
        off = any(abs(error) > _FRAMED * (1.0 if self._framed else 0.5) for error in errors)
        self._framed = self._subject_stood > _STOOD_FOR and not (off or shot.rate)
        return self._framed
