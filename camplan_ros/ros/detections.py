"""Brings the spheres of the user's own detector into the world frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import PointCloud2

from camplan_ros.config import SensorConfig
from camplan_ros.jit import Array
from camplan_ros.ros.axes import OPTICAL_FROM_FORWARD, is_optical
from camplan_ros.ros.cloud_queue import CloudQueue
from camplan_ros.ros.clouds import spheres_of
from camplan_ros.ros.poses import moved
from camplan_ros.ros.stamps import frame_name
from camplan_ros.world.snapshot import Spheres


class Detection(NamedTuple):
    """All that the detector knew at `stamp`."""

    spheres: Spheres
    stamp: float


class DetectionQueue(CloudQueue[Detection]):
    """Velocities are over the ground, so a frame turns them, but its own motion adds nothing."""

    contents = "spheres"

    def _check(self, cloud: PointCloud2) -> None:
        spheres_of(cloud)

    def _placed(
        self, stamp: float, cloud: PointCloud2, world_from_body: Array, sensor: SensorConfig
    ) -> Detection:
        frame = frame_name(cloud.header.frame_id)
        if self._stays_behind(frame):
            world_from_frame = self._frames.world_from(frame, stamp)
        else:
            world_from_frame = world_from_body @ self._body_from(frame, stamp, sensor)
        centers, radii, velocities = spheres_of(cloud)
        turned = velocities @ world_from_frame[:3, :3].T
        return Detection(Spheres(moved(world_from_frame, centers), radii, turned), stamp)

    def _body_from(self, frame: str, stamp: float, sensor: SensorConfig) -> Array:
        if frame != self._mounted_frame:
            return self._frames.body_from(frame, stamp)
        # A few spheres cannot show which way they look, as a scan's points do.
        optical = is_optical(frame) if sensor.axes == "auto" else sensor.axes == "optical"
        return self._body_from_mount @ (OPTICAL_FROM_FORWARD.T if optical else np.eye(4))
