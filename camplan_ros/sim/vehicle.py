"""A multirotor under its own position controller."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.sim.wind import Air
from camplan_ros.state import Setpoint

GRAVITY = 9.81
POSITION_GAIN = 6.0  # 1/s^2
VELOCITY_GAIN = 5.0  # 1/s
YAW_GAIN = 5.0  # 1/s
TRIM_TIME = 4.5  # seconds in which the controller learns a steady drag, as PX4's integrator does
LONGEST_STEP = 0.01  # seconds


class Multirotor:
    """Its thrust follows the controller `lag` seconds late, and its body leans along the thrust.

    With no `air` there is no drag. `thrust` is an acceleration, less that which bears the weight.
    """

    def __init__(self, position: Array, yaw: float, lag: float, air: Air | None = None) -> None:
        self.position, self.yaw = position, yaw
        self._lag, self._air = lag, air
        self._trim = -air.drag_on(np.zeros(3), 0.0) if air else np.zeros(3)  # as after a long hover
        self.halt()

    def halt(self) -> None:
        self.velocity: Array = np.zeros(3)
        self.thrust: Array = self._trim
        self.yaw_rate = 0.0

    def follow(self, setpoint: Setpoint, duration: float, time: float) -> None:
        """Fly for `duration` seconds from `time`, after a setpoint that holds then."""
        steps = max(1, math.ceil(duration / LONGEST_STEP))
        step = duration / steps
        response = 1 - math.exp(-step / self._lag) if self._lag else 1.0
        for age in np.arange(steps) * step:
            velocity = setpoint.velocity + setpoint.acceleration * age
            position = setpoint.position + (setpoint.velocity + velocity) / 2 * age
            feedback = POSITION_GAIN * (position - self.position) + VELOCITY_GAIN * (velocity - self.velocity)
            shortfall = setpoint.acceleration + feedback + self._trim - self.thrust
            acceleration = self.thrust = self.thrust + response * shortfall
            if self._air:
                drag = self._air.drag_on(self.velocity, time + age)
                self._trim = self._trim - (drag + self._trim) * step / TRIM_TIME
                acceleration = self.thrust + drag
            self.position = self.position + (self.velocity + acceleration * step / 2) * step
            self.velocity = self.velocity + acceleration * step

            yaw_error = math.remainder(setpoint.yaw + setpoint.yaw_rate * age - self.yaw, math.tau)
            self.yaw_rate += response * (setpoint.yaw_rate + YAW_GAIN * yaw_error - self.yaw_rate)
            self.yaw = math.remainder(self.yaw + self.yaw_rate * step, math.tau)

    @property
    def world_from_body(self) -> Array:
        """The 4x4 pose, x forward and z along the thrust."""
        up = np.append(self.thrust[:2], max(self.thrust[2] + GRAVITY, 0.1 * GRAVITY))
        return pose_of(self.position, self.yaw, up)


def pose_of(position: Array, yaw: float, up: Array) -> Array:
    """The 4x4 pose whose z is along `up`, and whose x has that yaw as seen from above."""
    forward = np.cross([-math.sin(yaw), math.cos(yaw), 0.0], up)
    axes = np.column_stack([forward, np.cross(up, forward), up])
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes / np.linalg.norm(axes, axis=0), position
    return pose
