"""Compares what the vehicle does with what it was told: it may lag, be stuck, or go another way."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.angles import turned, wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, along, as_vector, between, dot, sub
from camplan_ros.jit import Array
from camplan_ros.motion.knots import Knot
from camplan_ros.state import VehicleState

SLACK, LIMIT = 0.35, 0.8  # metres of tracking error at which the setpoint starts to slow, and stops
CAUGHT_UP = 0.3  # metres
_FORESIGHT = 0.25  # seconds for which a difference in velocity counts as error
_DRIFTING, _DRIFT_TIME = 0.1, 2.0  # metres of steady error that the margin allows for; seconds to learn it
_STRETCH, _TURN = 0.25, 0.6  # metres and radians of a command, after which it is compared with odometry
_STRIKES = 2  # such comparisons in a row that must fail
_MOVED, _OWED = 0.04, 0.12  # metres that a rim must move; and that it must be told to, to count as stuck
_SLIPPING = 0.15  # the least share of what it is told that it must move
_SMOOTHING = 0.3  # seconds over which odometry's jitter is evened out
_PATIENCE = 0.8  # seconds, on top of a few response times
_LEAD = 0.5  # metres a second by which a command may outrun the wheels, on top of their lag


class _DirectionCheck:
    """Counts the stretches in a row in which the vehicle moved, but not at all as it was told."""

    def __init__(self, stretch: float) -> None:
        self.strikes, self._stretch = 0, stretch
        self.begin()

    def begin(self) -> None:
        self._told = self._moved = ZERO

    def add(self, told: Vector, moved: Vector) -> None:
        self._told, self._moved = along(self._told, told, 1.0), along(self._moved, moved, 1.0)
        if told == ZERO:
            self.begin()
        elif math.hypot(*self._told) > self._stretch:
            self.end()

    def end(self) -> None:
        length = math.hypot(*self._told)
        if dot(self._told, self._moved) > 0.25 * length**2:
            self.strikes *= length < self._stretch
        elif 2 * math.hypot(*self._moved) > length > self._stretch / 4:
            self.strikes += 1
        self.begin()


class Tracking(ABC):
    """What `measure` has found. Distances are in metres."""

    error = lag = 0.0  # from the setpoint; and as that will be in a moment, less any `offset`
    beside = 0.0  # the part of the error that lies across the setpoint's velocity
    offset: Vector = ZERO  # at which the vehicle has been shown to follow, though it is past the LIMIT
    extra_margin, speed_share = 0.0, 1.0
    is_stuck = False
    stuck_for, pushing = 0.0, ZERO  # seconds; and the twist that wheels were told meanwhile, in all

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._last: VehicleState | None = None
        self._travel, self._turning = _DirectionCheck(_STRETCH), _DirectionCheck(_TURN)
        self.offset, self.is_stuck = ZERO, False

    @property
    def exceeds_limit(self) -> bool:
        return self.lag > 0.9 * LIMIT + 0.1 * SLACK

    @property
    def strikes(self) -> int:
        return max(self._travel.strikes, self._turning.strikes)

    @property
    def is_contradicted(self) -> bool:
        return self.strikes >= _STRIKES

    def clear_strikes(self) -> None:
        """The vehicle has come back by itself, so it was the wind that moved it."""
        self._travel.strikes = 0

    @abstractmethod
    def measure(
        self, setpoint: Knot, state: VehicleState, seconds: float, vehicle: VehicleConfig, commanded: bool
    ) -> None:
        """Call it with sound odometry. For the last `seconds`, a task was `commanded` or not."""

    def _compare(self, setpoint: Knot, state: VehicleState, seconds: float) -> None:
        if last := self._last:
            moved, turned = as_vector(state.position - last.position), wrapped(state.yaw - last.yaw)
            x, y, _ = setpoint.velocity
            self._travel.add((x * seconds, y * seconds, 0.0), (moved[0], moved[1], 0.0))
            self._turning.add((setpoint.yaw_rate * seconds, 0.0, 0.0), (turned, 0.0, 0.0))
        self._last = state


class PositionTracking(Tracking):
    """For what flies. One gust can carry it against its setpoint, so each start counts one strike at most."""

    def reset(self) -> None:
        super().reset()
        self._drift, self._strikes_at_start = ZERO, 0

    def measure(
        self, setpoint: Knot, state: VehicleState, seconds: float, vehicle: VehicleConfig, commanded: bool
    ) -> None:
        velocity, error = as_vector(state.velocity), sub(as_vector(state.position), setpoint.position)
        soon = along(error, sub(velocity, setpoint.velocity), _FORESIGHT)
        self.error = math.hypot(*error)
        self.offset = ZERO if self.error < CAUGHT_UP else self.offset
        self.lag = min(math.hypot(*soon), math.dist(soon, self.offset)) - 0.05 * math.hypot(*velocity)
        self.speed_share = min(max((LIMIT - self.lag) / (LIMIT - SLACK), 0.0), 1.0)
        behind = min(dot(error, setpoint.velocity), 0.0) / max(
            dot(setpoint.velocity, setpoint.velocity), 1e-4
        )
        across = along(error, setpoint.velocity, -behind)
        self.beside = math.hypot(*across)
        if not self.exceeds_limit:
            self._drift = between(self._drift, across, min(seconds / _DRIFT_TIME, 1.0))
        if commanded:
            self._compare(setpoint, state, seconds)
        else:
            self._last = None
            self._travel.end()
        self._travel.strikes = min(self._travel.strikes, self._strikes_at_start + 1)
        self._strikes_at_start = min(self._strikes_at_start, self.strikes) if commanded else self.strikes
        drift = math.hypot(*self._drift)
        self.extra_margin = drift * min(max(drift / _DRIFTING - 1.0, 0.0), 1.0)


class WheelTracking(Tracking):
    """A wheeled vehicle's setpoint is always on it, so it has no error, but it may not move."""

    def reset(self) -> None:
        super().reset()
        self._pose = self._mark = np.full(3, math.nan)
        self._owed, self.stuck_for = np.zeros(3), 0.0

    def measure(
        self, setpoint: Knot, state: VehicleState, seconds: float, vehicle: VehicleConfig, commanded: bool
    ) -> None:
        self._compare(setpoint, state, seconds)
        pose = np.array([*state.position[:2], state.yaw])
        self._pose = pose if math.isnan(self._pose[0]) else self._pose
        change = np.array([*(pose - self._pose)[:2], wrapped(pose[2] - self._pose[2])])
        self._pose = self._pose + change * min(seconds / _SMOOTHING, 1.0)
        moved = _rim_travel(self._pose - self._mark, vehicle)
        if math.isnan(moved) or moved > max(_MOVED, _SLIPPING * _rim_travel(self._owed, vehicle)):
            self._mark, self._owed, self.stuck_for = self._pose, np.zeros(3), 0.0
        self._owed += np.multiply((*setpoint.velocity[:2], setpoint.yaw_rate), seconds)
        is_owing = commanded and _rim_travel(self._owed, vehicle) > _OWED
        self.stuck_for = self.stuck_for + seconds if is_owing else 0.0
        self.is_stuck = self.stuck_for > _PATIENCE + 3 * vehicle.response_time
        self.pushing = turned(as_vector(self._owed), -state.yaw) if self.is_stuck else ZERO
        lead = _LEAD + 2 * vehicle.response_time * vehicle.max_acceleration
        self.speed_share = min(1.0, (math.hypot(*state.velocity) + lead) / vehicle.max_speed)


def _rim_travel(step: Array, vehicle: VehicleConfig) -> float:
    """Metres, for a change in x, y and yaw."""
    return math.hypot(step[0], step[1]) + vehicle.body_radius * abs(step[2])
