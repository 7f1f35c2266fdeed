"""From where a subject should be watched (thesis, section 3.3), and what any other place costs."""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.geometry.angles import quick_atan2, turn_between, wrapped
from camplan_ros.geometry.vectors import Vector, norm
from camplan_ros.jit import lean_kernel
from camplan_ros.world.sight import Subject

_TRAVELLING = 0.5  # metres a second, below which a subject has no direction of travel
_SWING = 1.0  # radians a second with which the shot follows a turn of the subject
_ORBIT_LEAD = 1.2  # radians that an orbit runs ahead of a vehicle that is held up
# Costs a second, for being off by a third of the distance, or by a radian.
_TOO_NEAR, _TOO_FAR, _FAR_OFF, _HEIGHT, _BEARING = 0.55, 1.6, 25.0, 1.0, 0.8
_NEAR_ENOUGH = 0.6  # thirds of the distance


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
