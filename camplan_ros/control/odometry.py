"""Brings odometry up to the present, and notices when it is stale or frozen, or it or the clock jumps."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.bounds import CLOCK_SLIP, FARTHEST
from camplan_ros.control.input_checks import ODOMETRY_TIMEOUT, lateness
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, along, as_vector, between, sub
from camplan_ros.motion.trajectory import Trajectory
from camplan_ros.motion.vehicle import Vehicle
from camplan_ros.state import Fault, Status, VehicleState

_STEP, _TURN = 0.5, 0.5  # metres and radians that odometry may differ by from one tick to the next
_GAP = 0.25  # seconds between ticks
_REPORTED_FOR = 0.5  # seconds
_SPIKE = 20.0  # radians a second; Gazebo reports far more where its quaternion changes sign
_FROZEN_FOR, _MOVING = 0.5, 0.1  # seconds of the very same position, at a reported speed above this
_FROZEN = f"{Status.ODOMETRY_FAULT.value} It is frozen: it reports a speed, but its position does not change."


class Estimate(NamedTuple):
    """The vehicle's `state` as it must be `now`."""

    state: VehicleState
    now: float
    fault: Fault | None  # why that cannot be relied on
    shift: Vector | None = None  # of the frame, if that is new at this tick, or has jumped


class OdometryMonitor:
    """What was perceived before `valid_since` lies in a frame that is gone."""

    def __init__(self, virtual: bool) -> None:
        self.valid_since = self.jumped_at = -math.inf
        self.now, self.rewinds = math.inf, 0
        self.state: VehicleState | None = None  # at the last tick, if odometry was sound
        self._virtual, self._jump = virtual, Status.ODOMETRY_JUMPED
        self._position, self._moved_at = ZERO, 0.0

    @property
    def has_started(self) -> bool:
        return self.now < math.inf

    @property
    def recent_jump(self) -> Fault | None:
        return (self._jump, self._jump.value) if self.now - self.jumped_at < _REPORTED_FOR else None

    def update(self, measured: VehicleState, now: float, current: Trajectory, vehicle: Vehicle) -> Estimate:
        """`current` has been advanced to `now`. Raises CamplanError if the first state is not finite."""
        state, fault = _carried_forward(measured, now, current.knot.acceleration)
        if not self.has_started and not np.isfinite(state.position).all():
            raise CamplanError("The vehicle's state is not finite, and there is no earlier one to hold at.")
        elapsed, fault = now - self.now, fault or self._frozen(measured, now)
        shift, setpoint = None, vehicle.in_world(current.position)
        if not fault:
            state = vehicle.predicted(state, 0.0 if measured.stamp is None else now - measured.stamp)
        if not self.has_started:
            shift, elapsed = ZERO, 0.0
        elif self._virtual:
            state = VehicleState(
                np.array(setpoint), np.array(current.knot.velocity), *vehicle.heading(current)
            )
        elif not fault and self._has_jumped(state, max(elapsed, 0.0), current, vehicle):
            shift = sub(as_vector(state.position), setpoint)
            self._jump, self.jumped_at, self.valid_since = Status.ODOMETRY_JUMPED, now, now
        if elapsed < -CLOCK_SLIP:
            self._jump, self.jumped_at, self.valid_since = Status.CLOCK_JUMPED, now, -math.inf
            self.rewinds += 1
        fault = None if self._virtual else fault
        self.now, self.state = now, None if fault else state
        return Estimate(state, now, fault, shift)

    def _frozen(self, measured: VehicleState, now: float) -> Fault | None:
        position = as_vector(measured.position)
        if position != self._position or math.hypot(*measured.velocity) < _MOVING or now < self._moved_at:
            self._position, self._moved_at = position, now
        return (
            (Status.ODOMETRY_FAULT, _FROZEN)
            if self.has_started and now - self._moved_at > _FROZEN_FOR
            else None
        )

    def _has_jumped(self, state: VehicleState, elapsed: float, current: Trajectory, vehicle: Vehicle) -> bool:
        last, limits, position = self.state, vehicle.limits, as_vector(state.position)
        error = math.dist(position, vehicle.in_world(current.position))
        if error > 3.0 + limits.speed**2 / limits.acceleration:
            return True
        if last is None or elapsed > _GAP:  # nothing to compare with but the setpoint
            return error > _STEP + 0.3 * current.speed
        step = math.dist(position, along(as_vector(last.position), as_vector(last.velocity), elapsed))
        turn = abs(wrapped(state.yaw - last.yaw - last.yaw_rate * elapsed))
        return step > _STEP + 0.15 * current.speed or turn > _TURN + 0.15 * abs(vehicle.heading(current)[1])


def _carried_forward(
    state: VehicleState, now: float, acceleration: Vector
) -> tuple[VehicleState, Fault | None]:
    """`state` as it must be `now`, under the setpoint's `acceleration`; and its fault, if it has one."""
    position, velocity = as_vector(state.position), as_vector(state.velocity)
    if not all(abs(value) <= FARTHEST for value in (*position, *velocity, state.yaw, state.yaw_rate)):
        fault = Status.ODOMETRY_STALE, "Stopping: odometry is not finite."
        return VehicleState(np.full(3, math.nan), state.velocity), fault
    age = 0.0 if state.stamp is None else now - state.stamp
    if words := lateness(age, ODOMETRY_TIMEOUT):
        fault = Status.ODOMETRY_STALE, f"Stopping: the newest odometry {words}"
        return VehicleState(state.position, np.zeros(3), state.yaw), fault
    yaw_rate = state.yaw_rate if abs(state.yaw_rate) < _SPIKE else 0.0
    later = along(velocity, acceleration, age)
    place = along(position, between(velocity, later, 0.5), age)
    return VehicleState(np.array(place), np.array(later), state.yaw + yaw_rate * age, yaw_rate), None
