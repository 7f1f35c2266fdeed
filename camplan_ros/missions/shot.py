"""From where a subject should be watched (thesis, section 3.3), and the nearest safe place for that."""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.geometry.angles import quick_atan2, turn_between, wrapped
from camplan_ros.geometry.vectors import Vector, add, distance, norm, scale, sub
from camplan_ros.jit import lean_kernel
from camplan_ros.missions.substitute_goal import is_safe
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.sight import Subject, is_hidden, walked
from camplan_ros.world.space import Space

_TRAVELLING = 0.5  # metres a second, below which a subject has no direction of travel
_SWING = 1.0  # radians a second with which the shot follows a turn of the subject
_ORBIT_LEAD = 1.2  # radians that an orbit runs ahead of a vehicle that is held up
# Costs a second, for being off by a third of the distance, or by a radian.
_TOO_NEAR, _TOO_FAR, _FAR_OFF, _HEIGHT, _BEARING = 0.55, 1.6, 25.0, 1.0, 0.8
_NEAR_ENOUGH = 0.6  # thirds of the distance
_BEARINGS = 24
_LEAD = 1.0  # seconds of the subject's travel: a path ends at rest
_HIDDEN, _KEPT = 12.0, 0.6  # the cost of having no view; and what a new choice must save
_THIN = 0.7  # radians
_ROOM = 0.15  # metres on the margin


class Shot(NamedTuple):
    """`bearing` is the direction from the subject to the vehicle, and NaN for any. It turns at `rate`."""

    subject: Subject
    distance: float
    height: float
    bearing: float
    rate: float
    insistent: bool = False  # the bearing is worth losing sight of the subject for a moment


class Director:
    """Gives the shot that the parameters ask for, tick by tick."""

    def __init__(self) -> None:
        self._bearing, self._kind, self._now = math.nan, "", math.inf

    def shot(self, subject: Subject, vehicle: Vector, config: Config, now: float) -> Shot:
        wanted, elapsed, self._now = config.shot, max(now - self._now, 0.0), now
        present = math.atan2(vehicle[1] - subject.place[1], vehicle[0] - subject.place[0])
        if wanted.kind != self._kind:
            self._kind, self._bearing = wanted.kind, math.nan
        last = present if math.isnan(self._bearing) else self._bearing
        if wanted.kind == "world":
            self._bearing = wanted.bearing
        elif wanted.kind == "orbit":
            self._bearing = present + _within(last + wanted.orbit_rate * elapsed - present, _ORBIT_LEAD)
        elif wanted.kind == "travel" and math.hypot(*subject.velocity[:2]) > _TRAVELLING:
            travel = math.atan2(subject.velocity[1], subject.velocity[0])
            self._bearing = last + _within(travel + wanted.bearing - last, _SWING * elapsed)
        rate = wanted.orbit_rate if wanted.kind == "orbit" else 0.0
        height = 0.0 if config.vehicle.wheeled else wanted.height
        return Shot(subject, float(config.target.distance), float(height), self._bearing, float(rate))


def _within(angle: float, most: float) -> float:
    return min(max(wrapped(angle), -most), most)


@lean_kernel
def misframing(shot: Shot, offset: Vector, time: float) -> float:
    """The cost of each second at an `offset` from the subject, `time` seconds from now."""
    third = shot.distance / 3
    off_range, off_height = abs(norm(offset) - shot.distance) / third, abs(offset[2] - shot.height) / third
    cost = (_TOO_FAR if norm(offset) > shot.distance else _TOO_NEAR) * _soft(off_range)
    cost += _FAR_OFF * _soft(max(0.0, off_range - _NEAR_ENOUGH))
    cost += _HEIGHT * _soft(off_height)
    if not math.isnan(shot.bearing):
        turn = turn_between(shot.bearing + shot.rate * time, quick_atan2(offset[1], offset[0]))
        cost += _BEARING * _soft(4 * turn) / 4
    return cost


@lean_kernel
def _soft(error: float) -> float:
    """Grows with the square of a small error and evenly with a large one, so that none outweighs safety."""
    return 2 * (math.sqrt(1.0 + error * error) - 1.0)


@lean_kernel
def viewpoint(space: Space, shot: Shot, vehicle: Vector, kept: Vector) -> tuple[Vector, Vector]:
    """The place, which is unsafe only if all are; and its offset from the subject, to be `kept` next time."""
    subject = shot.subject
    ahead = walked(space, subject, subject.place, scale(subject.velocity, _LEAD))
    best, least = kept, _cost(space, shot, ahead, kept, vehicle, math.inf) - _KEPT
    for nearness, rise in ((1.0, 0.0), (0.7, 0.0), (1.0, 0.35)):
        reach = nearness * shot.distance
        height = min(max(shot.height + rise * reach, -0.95 * reach), 0.95 * reach)
        level = math.sqrt(reach**2 - height**2)
        for index in range(_BEARINGS):
            bearing = math.tau * index / _BEARINGS
            offset = level * math.cos(bearing), level * math.sin(bearing), height
            cost = _cost(space, shot, ahead, offset, vehicle, least)
            if cost < least:
                best, least = offset, cost
    return inside_fence(space.fence, add(ahead, best), _ROOM), best


@lean_kernel
def is_past_a_thin_shadow(space: Space, shot: Shot, vehicle: Vector) -> bool:
    """Whether the shot's bearing has a view, and the way round to it nearly all along."""
    subject, reach = shot.subject, math.sqrt(shot.distance**2 - shot.height**2)
    present = math.atan2(vehicle[1] - subject.place[1], vehicle[0] - subject.place[0])
    turn = turn_between(present, shot.bearing)
    steps, shadow, hidden = math.ceil(abs(turn) / 0.05), 0.0, False
    for step in range(1, steps + 1):
        bearing = present + turn * step / steps
        eye = add(subject.place, (reach * math.cos(bearing), reach * math.sin(bearing), shot.height))
        hidden = is_hidden(space, subject, eye, subject.place, 0.0)
        shadow += hidden * abs(turn) / steps
    return not hidden and 0.0 < shadow < _THIN


@lean_kernel
def _cost(space: Space, shot: Shot, ahead: Vector, offset: Vector, vehicle: Vector, enough: float) -> float:
    place = inside_fence(space.fence, add(ahead, offset), _ROOM)
    cost = 3 * distance(place, vehicle) / shot.distance + misframing(shot, sub(place, ahead), _LEAD)
    if cost < enough and not is_safe(space, place, _ROOM):
        cost += 4 * _HIDDEN
    if cost < enough and is_hidden(space, shot.subject, place, ahead, _LEAD):
        cost += _HIDDEN
    return cost
