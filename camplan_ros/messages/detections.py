"""Brings the spheres of the user's own detector into the world frame."""

from __future__ import annotations

from typing import Any, NamedTuple

from camplan_ros.config import SensorConfig
from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.messages.cloud_queue import CloudQueue, TimedMessage
from camplan_ros.messages.clouds import spheres_of
from camplan_ros.messages.stamps import stamp_of
from camplan_ros.world.snapshot import Spheres


class Detection(NamedTuple):
    """All that the detector knew at `stamp`."""

    spheres: Spheres
    stamp: float


class DetectionQueue(CloudQueue[Detection]):
    """Velocities are over the ground, so a frame turns them, but its own motion adds nothing."""

    contents = "spheres"

    def _stamp_of(self, header: Any, last: float, now: float) -> float:
        return stamp_of(header, now)  # A detector is not the sensor, and has not its clock.

    def _check(self, cloud: Any) -> None:
        spheres_of(cloud)

    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> Detection:
        world_from_frame = self._locator.world_from(timed.frame, timed.stamp, world_from_body, sensor)
        centers, radii, velocities = spheres_of(timed.message)
        turned = velocities @ world_from_frame[:3, :3].T
        return Detection(Spheres(moved(world_from_frame, centers), radii, turned), timed.stamp)
