"""When wheels should stand. They cannot make small corrections, so each verdict holds until clearly wrong."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector, as_vector, sub
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.motion.knots import Knot
from camplan_ros.planning.band import length_of

_NOWHERE = math.inf, 0.0, 0.0
_CLOSE = 0.05  # metres from the end of a path
_STANDING, _STOOD_FOR = 0.25, 1.5  # metres that a subject may sway, and seconds
_FRAMED = 0.2  # radians, or the share of the distance


class Settling:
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
