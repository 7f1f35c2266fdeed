"""What the vehicle does with nowhere to go: it stands, hovers, or stays on the ground."""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector, add, as_vector
from camplan_ros.missions.substitute_goal import SubstituteGoal, is_safe
from camplan_ros.missions.task import Context, Goal

_BACK = 0.05  # metres and radians from where it hovered
_LIGHTLY, _FIRMLY, _TOO_HARD = 0.2, 0.3, 0.9  # metres that the setpoint is below a landed vehicle
_STANDING, _MOVED = 0.1, 0.5  # m/s that are odometry's drift; metres, after which a vehicle has left its seat


class Stand:
    def __init__(self, *, has_failed: bool = False) -> None:
        self._has_failed = has_failed

    def goal(self, context: Context) -> Goal:
        return Goal(zero_twist=self._has_failed and not context.space.flat)


class Hover:
    """Keeps the place where it came to rest, and so gives way to what moves and comes back."""

    def __init__(self) -> None:
        self._place: Vector | None = None
        self._yaw, self._substitute = 0.0, SubstituteGoal()

    def goal(self, context: Context) -> Goal:
        if self._place is None and context.resting:
            self._place, self._yaw = context.setpoint, context.yaw
        if self._place is None:
            return Goal()
        is_blown = context.space.margin > context.config.safety.margin  # A steady wind has widened it.
        if math.dist(context.setpoint, self._place) > _BACK or (
            is_blown and not is_safe(context.space, self._place, 0.0)
        ):
            return Goal(
                self._substitute.safe_point(context.space, self._place, context.setpoint), yaw=self._yaw
            )
        is_back = context.resting and abs(wrapped(context.yaw - self._yaw)) < _BACK
        return Goal() if is_back and not len(context.space.movers) else Goal(self._place, yaw=self._yaw)


class Seat:
    """Keeps the setpoint just below a landed vehicle, as its odometry drifts."""

    def __init__(self, vehicle: Vector, setpoint: Vector) -> None:
        self._stood_at, self._place = vehicle, add(setpoint, (0.0, 0.0, _LIGHTLY - _FIRMLY))
        self.has_left = self.has_sunk = False

    def shift(self, offset: Vector) -> None:
        self._stood_at, self._place = add(self._stood_at, offset), add(self._place, offset)

    def goal(self, context: Context) -> Goal:
        x, y, z = vehicle = as_vector(context.state.position)
        if math.hypot(*context.state.velocity) < _STANDING:
            self._stood_at = vehicle
        self.has_left = math.dist(vehicle, self._stood_at) > _MOVED
        self.has_sunk = z < self._stood_at[2] - _MOVED / 2
        # It follows upwards only from far below: a vehicle with too much thrust would climb after it.
        depth = z - self._place[2]
        if not _LIGHTLY <= depth <= _TOO_HARD or math.dist(self._place[:2], (x, y)) > _BACK:
            self._place = x, y, z - min(max(depth, _FIRMLY), _TOO_HARD - _LIGHTLY)
        return Goal(self._place, direct=True)
