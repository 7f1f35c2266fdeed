"""A trajectory, which always ends at rest; and a candidate for one, which the safety gate has yet to pass."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

from camplan_ros.geometry.vectors import ZERO, Vector
from camplan_ros.jit import Array
from camplan_ros.motion.knots import Knot, knot_at
from camplan_ros.motion.local_path import NO_PATH, LocalPath
from camplan_ros.motion.rollout import sample
from camplan_ros.planning.speed_profile import Limits


class Purpose(Enum):
    FOLLOW = auto()  # the path, or a subject
    ARRIVE = auto()  # at the path's end
    EVADE = auto()
    CUT = auto()  # a virtual camera, to another place
    STOP = auto()  # as it was asked to
    HOLD = auto()  # for want of anything better that is safe
    LOOK = auto()  # until the path ahead is seen
    SEARCH = auto()  # until a manoeuvre is found


class Candidate(NamedTuple):
    spline: Array | None  # None keeps the current trajectory
    purpose: Purpose
    local_path: LocalPath = NO_PATH  # along which it would brake
    braking: bool = False  # from its start
    roomy: bool = False  # it is to keep more than the margin at speed, where the vehicle follows less exactly
    margin: float | None = None  # metres, in place of safety.margin: a manoeuvre may begin inside that
    unchecked: bool = False  # for a virtual camera only


class Trajectory(NamedTuple):
    """`knot` is the setpoint, `age` seconds along the `spline`."""

    spline: Array
    limits: Limits  # that it was made for
    knot: Knot
    purpose: Purpose = Purpose.STOP
    local_path: LocalPath = NO_PATH
    braking: bool = True
    age: float = 0.0

    @staticmethod
    def of(spline: Array, limits: Limits) -> Trajectory:
        return Trajectory(spline, limits, knot_at(spline, 0))

    @property
    def position(self) -> Vector:
        return self.knot.position

    @property
    def speed(self) -> float:
        return math.hypot(*self.knot.velocity)

    @property
    def at_rest(self) -> bool:
        knot = self.knot
        stands = knot.velocity == ZERO and not knot.yaw_rate and abs(self.spline[-1, 10] - knot.yaw) < 1e-6
        return bool(stands) and self.ends_at(knot.position)

    def ends_at(self, point: Vector, within: float = 1e-6) -> bool:
        return math.dist(self.spline[-1, 1:4], point) < within

    def knot_in(self, seconds: float) -> Knot:
        return sample(self.spline, self.age + seconds, self.limits.wheels.fitted)
