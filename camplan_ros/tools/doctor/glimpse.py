"""One scan as the node would place it, with what the checks of its geometry share."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.geometry.angles import yaw_of
from camplan_ros.jit import Array
from camplan_ros.tools.doctor.heard import Stream
from camplan_ros.tools.doctor.planes import Plane, ground_in

LEVEL = math.radians(3)  # the most that level ground may seem to tilt


@dataclass(frozen=True)
class Glimpse:
    """(N, 3) valid `points` in the sensor's frame with x forward, from a message in `frame`; 4x4 poses."""

    frame: str
    points: Array
    world_from_sensor: Array
    world_from_body: Array
    view: SensorConfig

    @property
    def planar(self) -> bool:
        return self.view.vertical_fov == 0

    @property
    def body_from_sensor(self) -> Array:
        return np.linalg.inv(self.world_from_body) @ self.world_from_sensor

    @property
    def yaw(self) -> float:
        return yaw_of(self.world_from_body)

    @property
    def world_from_heading(self) -> Array:
        cosine, sine = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])

    @cached_property
    def world_points(self) -> Array:
        return self.points @ self.world_from_sensor[:3, :3].T + self.world_from_sensor[:3, 3]

    @cached_property
    def ground(self) -> Plane | None:
        """In the world frame."""
        return None if self.planar else ground_in(self.world_points, self.world_from_sensor[:3, 3])

    @property
    def sees_level_ground(self) -> bool:
        return self.ground is not None and self.ground.normal[2] > math.cos(LEVEL)


@dataclass(frozen=True)
class Sighting:
    """A sensor's glimpses, of which there is at least one. No mount has a part in `placed_by_odometry`.

    `child_from_body` is the 3x3 turn of the vehicle in the odometry's child frame.
    """

    stream: Stream
    glimpses: list[Glimpse]
    placed_by_odometry: bool = False
    child_from_body: Array = field(default_factory=lambda: np.eye(3))

    @property
    def topic(self) -> str:
        return self.stream.topic


def turn_among(glimpses: list[Glimpse]) -> Array:
    """Radians between the vehicle's headings, for each pair."""
    headings = np.exp(1j * np.array([glimpse.yaw for glimpse in glimpses]))
    return np.abs(np.angle(headings / headings[:, None]))
