"""Poses and setpoints, and the frames that they pass through. SI units; z is up unless a name says NED."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from camplan_ros.geometry.angles import about_z, wrapped, yaw_of
from camplan_ros.jit import Array

# Each is its own inverse.
_ENU_FROM_NED = np.array([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
_FLU_FROM_FRD = np.diag([1.0, -1.0, -1.0])


class FlightSetpoint(NamedTuple):
    """What a position controller is to follow at one instant."""

    position: Array
    velocity: Array
    acceleration: Array
    yaw: float
    yaw_rate: float

    @classmethod
    def at_rest(cls, position: Array, yaw: float) -> FlightSetpoint:
        return cls(position, np.zeros(3), np.zeros(3), yaw, 0.0)

    def in_ned(self) -> FlightSetpoint:
        """From east, north, up. Its yaw then runs clockwise from north."""
        position, velocity, acceleration = (_ENU_FROM_NED @ vector for vector in self[:3])
        return FlightSetpoint(
            position, velocity, acceleration, wrapped(math.pi / 2 - self.yaw), -self.yaw_rate
        )


class PoseEstimate(NamedTuple):
    """`rotation` is the 3x3 world from body, x forward. `velocity` is in the world, `rates` in the body."""

    stamp: float
    position: Array
    rotation: Array
    velocity: Array
    rates: Array

    @classmethod
    def from_ned(
        cls, stamp: float, position: Any, ned_from_frd: Array, velocity: Any, rates: Any
    ) -> PoseEstimate:
        """From a world of north, east, down and a body of forward, right, down."""
        rotation = _ENU_FROM_NED @ ned_from_frd @ _FLU_FROM_FRD
        return cls(stamp, _ENU_FROM_NED @ position, rotation, _ENU_FROM_NED @ velocity, _FLU_FROM_FRD @ rates)

    @property
    def yaw(self) -> float:
        return yaw_of(self.rotation)

    def carried_to(self, stamp: float) -> PoseEstimate:
        elapsed = stamp - self.stamp
        rotation = self.rotation @ Rotation.from_rotvec(self.rates * elapsed).as_matrix()
        return PoseEstimate(
            stamp, self.position + self.velocity * elapsed, rotation, self.velocity, self.rates
        )


class LevelTransform(NamedTuple):
    """From one level frame to another: a `turn` about z, and then an `offset`."""

    turn: float = 0.0
    offset: Array = np.zeros(3)

    @classmethod
    def taking(cls, point: Array, to: Array, turn: float) -> LevelTransform:
        return cls(wrapped(turn), to - about_z(turn) @ point)

    def point(self, point: Array) -> Array:
        return about_z(self.turn) @ point + self.offset

    def target(self, target: FlightSetpoint) -> FlightSetpoint:
        position, velocity, acceleration = (about_z(self.turn) @ vector for vector in target[:3])
        yaw = wrapped(target.yaw + self.turn)
        return FlightSetpoint(position + self.offset, velocity, acceleration, yaw, target.yaw_rate)
