"""Odometry that drifts: where the vehicle believes that it, and all else, is."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from camplan_ros.files.vehicle import Drift
from camplan_ros.geometry.angles import about_z
from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.state import Setpoint, VehicleState


class Odometer:
    """`odom_from_world` is the 4x4 error that has built up, a shift and a yaw. At the start there is none."""

    def __init__(self, drift: Drift, position: Array) -> None:
        self._drift, self._position = drift, position
        self._corrections, self._yaw = 0, 0.0
        self.odom_from_world: Array = np.eye(4)

    def update(self, position: Array, time: float) -> None:
        """The vehicle has truly come to `position`."""
        believed = moved(self.odom_from_world, self._position) + self._counted(position - self._position)
        self._yaw += self._drift.yaw * math.dist(position, self._position)
        self._position, self.odom_from_world = position, np.eye(4)
        if (due := int(time // self._drift.corrected_every)) > self._corrections:
            self._corrections, self._yaw, believed = due, 0.0, position
        turn = about_z(self._yaw)
        self.odom_from_world[:3, :3], self.odom_from_world[:3, 3] = turn, believed - turn @ position

    def believed(self, state: VehicleState) -> VehicleState:
        """A true state, as odometry reports it."""
        return replace(
            state,
            position=moved(self.odom_from_world, state.position),
            velocity=self._counted(state.velocity),
            yaw=math.remainder(state.yaw + self._yaw, math.tau),
            yaw_rate=state.yaw_rate + self._drift.yaw * math.hypot(*state.velocity),
        )

    def obeyed(self, setpoint: Setpoint) -> Setpoint:
        """Where a setpoint in odometry's frame truly leads. A twist is in the body's frame, and stays."""
        world_from_odom = np.linalg.inv(self.odom_from_world)
        turn = world_from_odom[:3, :3] / (1 + self._drift.scale)
        return replace(
            setpoint,
            position=moved(world_from_odom, setpoint.position),
            velocity=turn @ setpoint.velocity,
            acceleration=turn @ setpoint.acceleration,
            yaw=setpoint.yaw - self._yaw,
        )

    def _counted(self, step: Array) -> Array:
        climb = np.array([0.0, 0.0, self._drift.height * math.hypot(*step)])
        return self.odom_from_world[:3, :3] @ step * (1 + self._drift.scale) + climb
