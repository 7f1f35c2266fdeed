"""Where the frame of a measurement was at the time that it was made."""

from __future__ import annotations

import numpy as np

from camplan_ros.config import MountConfig, SensorConfig
from camplan_ros.jit import Array
from camplan_ros.messages.axes import OPTICAL_FROM_FORWARD, is_optical
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import pose_of, turn_of


def mount_pose(mount: MountConfig) -> Array:
    """The sensor's 4x4 pose on the vehicle."""
    return pose_of((mount.x, mount.y, mount.z), turn_of(mount.roll, mount.pitch, mount.yaw))


class FrameLocator:
    """Places a frame by the `mount` parameters if they name it, and else by tf."""

    def __init__(self, odometry: OdometryHistory, frames: Frames, mount: MountConfig) -> None:
        self._odometry, self._frames = odometry, frames
        self.mounted_frame, self.body_from_mount = mount.frame, mount_pose(mount)

    def stays_behind(self, frame: str) -> bool:
        """Whether `frame` belongs to the scene, and not to the vehicle."""
        if frame in (self._odometry.world_frame, self._odometry.frame):
            return True
        return frame != self.mounted_frame and not is_optical(frame) and self._frames.is_in_scene(frame)

    def body_from(self, frame: str, stamp: float) -> Array:
        """The 4x4 pose at `stamp` of a `frame` on the vehicle. Raises NoTransformError."""
        return self.body_from_mount if frame == self.mounted_frame else self._frames.body_from(frame, stamp)

    def world_from(self, frame: str, stamp: float, world_from_body: Array, sensor: SensorConfig) -> Array:
        """The 4x4 pose of a detector's `frame` at `stamp`, given the vehicle's. Raises NoTransformError."""
        if self.stays_behind(frame):
            return self._frames.world_from(frame, stamp)
        if frame != self.mounted_frame:
            return world_from_body @ self._frames.body_from(frame, stamp)
        # A few detections cannot show which way they look, as a scan's points do.
        optical = is_optical(frame) if sensor.axes == "auto" else sensor.axes == "optical"
        return world_from_body @ self.body_from_mount @ (OPTICAL_FROM_FORWARD.T if optical else np.eye(4))
