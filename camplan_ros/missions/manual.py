"""Tasks that ask for a velocity and not a place: a joystick's, and Nav2's spin and straight drive."""

from __future__ import annotations

import math

from camplan_ros.bounds import FUTURE
from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.missions.task import Context, Goal, Twist

SILENCE = 0.5  # seconds without a command, after which the vehicle brakes
_DEAD_BAND = 0.01  # m/s and rad/s
_GAIN = 2.0  # per second, close to the end
_THERE = 0.015  # metres or radians
_MISTIMED = "The velocity commands are ignored: they are late, or on another clock."


def twist_for(vehicle: VehicleConfig, velocity: Vector, yaw_rate: float) -> Twist:
    """Without what that kind cannot do, or what a stick at rest may send."""
    forward, left, up, rate = (each if abs(each) >= _DEAD_BAND else 0.0 for each in (*velocity, yaw_rate))
    if vehicle.wheeled:
        forward = forward if vehicle.max_reverse_speed else max(forward, 0.0)
        left, up = left if vehicle.kind == "omni" else 0.0, 0.0
        rate = rate if forward or not vehicle.min_turning_radius else 0.0
    return Twist((forward, left, up), rate)


def is_timely(stamp: float, now: float) -> bool:
    return -FUTURE < now - stamp < SILENCE


class Teleop:
    """Obeys the latest command. It is over once that is zero or none has come, and the vehicle rests."""

    kind = "teleop"

    def __init__(self) -> None:
        self._twist, self._stamp, self._heard_at = Twist(ZERO, 0.0), -math.inf, math.inf

    def command(self, twist: Twist, stamp: float) -> None:
        self._twist, self._stamp, self._heard_at = twist, stamp, math.inf

    def is_over(self, context: Context) -> bool:
        self._heard_at = min(self._heard_at, context.now)
        return context.resting and (self._twist.is_zero or context.now - self._heard_at >= SILENCE)

    def goal(self, context: Context) -> Goal:
        if is_timely(self._stamp, context.now):
            return Goal() if self._twist.is_zero else Goal(twist=self._twist)
        return Goal(refusal="" if is_timely(self._stamp, min(self._heard_at, context.now)) else _MISTIMED)


class RelativeMove:
    """Turns by an `angle`, or goes a `distance` along its heading at up to `speed`, and swerves for nothing.

    `covered` is how much of that odometry has shown.
    """

    kind = "mission"

    def __init__(self, *, angle: float = 0.0, distance: float = 0.0, speed: float = math.inf) -> None:
        self.covered, self.is_done = 0.0, False
        self._amount, self._turns, self._speed = angle or distance, bool(angle), speed
        self._last: tuple[Vector, float] | None = None
        self._is_there = False

    @property
    def remaining(self) -> float:
        return max(abs(self._amount) - self.covered, 0.0)

    def goal(self, context: Context) -> Goal:
        vehicle, sense = context.config.vehicle, math.copysign(1.0, self._amount)
        here, yaw = as_vector(context.state.position), context.state.yaw
        (x, y, _), last_yaw = self._last or (here, yaw)
        ahead = (here[0] - x) * math.cos(yaw) + (here[1] - y) * math.sin(yaw)
        self.covered += sense * (wrapped(yaw - last_yaw) if self._turns else ahead)
        self._last, self._is_there = (here, yaw), self._is_there or self.remaining < _THERE
        if self._is_there:
            self.is_done = context.resting
            return Goal()
        rate = _GAIN * self.remaining / (1 + 2 * _GAIN * vehicle.response_time)
        if self._turns:
            return Goal(twist=Twist(ZERO, sense * min(rate, vehicle.max_yaw_rate), slides=False))
        rate = min(rate, self._speed, math.sqrt(vehicle.max_acceleration * self.remaining))
        return Goal(twist=Twist((sense * rate, 0.0, 0.0), 0.0, slides=False))

    def shift(self, offset: Vector) -> None:
        self._last = None
