"""Whether odometry and scans are fresh enough to move on."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.bounds import FARTHEST, FUTURE
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import Vector, along, as_vector, between
from camplan_ros.state import Fault, Status, VehicleState
from camplan_ros.world.snapshot import Snapshot

ODOMETRY_TIMEOUT = 0.3  # seconds
_SPIKE = 20.0  # radians a second; Gazebo reports far more where its quaternion changes sign


def carried_forward(
    state: VehicleState, now: float, acceleration: Vector
) -> tuple[VehicleState, Fault | None]:
    """`state` as it must be `now`, under the setpoint's `acceleration`; and its fault, if it has one."""
    try:
        position, velocity = (
            np.array(vector, float).reshape(3) for vector in (state.position, state.velocity)
        )
        yaw, yaw_rate = float(state.yaw), float(state.yaw_rate)
        age = 0.0 if state.stamp is None else now - float(state.stamp)
    except (AttributeError, TypeError, ValueError) as error:
        raise CamplanError(
            f"state is {state!r}, but must be a VehicleState of numbers and 3-vectors."
        ) from error
    if not all(abs(value) <= FARTHEST for value in (*position.tolist(), *velocity.tolist(), yaw, yaw_rate)):
        return VehicleState(np.full(3, math.nan), velocity), (
            Status.ODOMETRY_STALE,
            "Stopping: odometry is not finite.",
        )
    if not -FUTURE <= age <= ODOMETRY_TIMEOUT:
        reason = f"Stopping: the newest odometry {_in_words(age, ODOMETRY_TIMEOUT)}"
        return VehicleState(position, np.zeros(3), yaw), (Status.ODOMETRY_STALE, reason)
    yaw_rate = yaw_rate if abs(yaw_rate) < _SPIKE else 0.0
    later = along(as_vector(velocity), acceleration, age)
    place = along(as_vector(position), between(as_vector(velocity), later, 0.5), age)
    return VehicleState(np.array(place), np.array(later), yaw + yaw_rate * age, yaw_rate), None


def sensor_fault(snapshot: Snapshot, now: float, config: Config) -> Fault | None:
    ailing = ailing_sensor(snapshot, now, config)
    return ailing[1] if ailing else None


def ailing_sensor(snapshot: Snapshot, now: float, config: Config) -> tuple[str, Fault] | None:
    """The name and fault of a sensor that is missing, stale or covered. A missing first sensor is ""."""
    further = [sensor.name for sensor in config.sensors]
    scanning = {report.name for report in snapshot.sensors if report.scans}
    if config.sensor.required and not scanning.difference(further):
        which = " of the first sensor" if further else ""
        return "", (Status.SCAN_STALE, f"Holding: no scan{which} has come yet.")
    for name in (name for name in further if name not in scanning):
        return name, (Status.SCAN_STALE, f"Holding: no scan of {name!r} has come yet.")
    for report in snapshot.sensors:
        name, age, timeout = report.name, now - report.stamp, config.view_of(report.name).timeout
        if not -FUTURE <= age <= timeout:
            return name, (
                Status.SCAN_STALE,
                f"Stopping: the newest scan of {name!r} {_in_words(age, timeout)}",
            )
        if report.fault:
            return name, report.fault
    return None


def _in_words(age: float, timeout: float) -> str:
    if age > 0:
        return f"is over {timeout:g} s old."
    return "is stamped in the future. Give all sources one clock."
