"""Pairs each cloud with its sensor's pose at the cloud's own stamp."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2

from camplan_ros.config import MountConfig, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.ros.axes import OPTICAL_FROM_FORWARD, Axes, is_optical, turned_forward
from camplan_ros.ros.clouds import check_layout, points_of
from camplan_ros.ros.frames import Frames, NoTransformError
from camplan_ros.ros.odometry import LONGEST_GAP, OdometryHistory
from camplan_ros.ros.poses import moved, pose_of
from camplan_ros.ros.stamps import frame_name, stamp_of

_MOST_WAITING = 16  # a 60 Hz camera's worth, while odometry is a quarter of a second late
_PATIENCE = 0.5  # seconds of clouds that tf may leave unplaced before that is a fault


class Scan(NamedTuple):
    """Points in the sensor's frame with x forward, its 4x4 pose, their time, and the vehicle's place."""

    points: Array
    world_from_sensor: Array
    stamp: float
    body_position: Array


class ScanQueue:
    """Clouds wait here until odometry and tf have caught up with them. Only the newest is ever decoded.

    `missing_transform` says why none can be placed, once that has lasted; else it is "".
    """

    def __init__(self, odometry: OdometryHistory, frames: Frames, mount: MountConfig) -> None:
        self._odometry, self._frames, self._axes = odometry, frames, Axes()
        self._mounted_frame = mount.frame
        turn = Rotation.from_euler("xyz", [mount.roll, mount.pitch, mount.yaw])
        self._body_from_mount = pose_of((mount.x, mount.y, mount.z), turn.as_quat())
        self.forget()

    def forget(self) -> None:
        self.missing_transform = ""
        self._waiting: deque[tuple[float, PointCloud2]] = deque(maxlen=_MOST_WAITING)
        self._unplaced_since = math.inf
        self._tried_at = -math.inf

    def add(self, cloud: PointCloud2, now: float) -> None:
        """Raises CamplanError for a cloud that cannot be used, which so displaces none that can."""
        check_layout(cloud)
        if not frame_name(cloud.header.frame_id):
            raise CamplanError("Its header.frame_id is empty, but must name the sensor's frame. Fill it in.")
        self._waiting.append((stamp_of(cloud.header, now), cloud))
        self._tried_at = -math.inf

    @property
    def has_work(self) -> bool:
        """Whether odometry has reached a cloud. One that lacks tf is tried again with each new pose."""
        newest = self._odometry.newest_stamp
        return bool(self._waiting) and self._waiting[0][0] <= newest and self._tried_at < newest

    @property
    def lacks_odometry(self) -> bool:
        """Whether clouds have run far ahead of the odometry."""
        return bool(self._waiting) and self._waiting[-1][0] > self._odometry.newest_stamp + LONGEST_GAP

    def take(self, sensor: SensorConfig) -> Scan | None:
        """The newest cloud that can be placed, dropping all before it. Raises CamplanError."""
        self._tried_at = newest = self._odometry.newest_stamp
        for index, (stamp, cloud) in reversed(list(enumerate(self._waiting))):
            if stamp > newest:
                continue
            try:
                scan = self._placed(stamp, cloud, sensor)
            except NoTransformError as error:
                self._note_missing(error, stamp, frame_name(cloud.header.frame_id))
                continue
            for _ in range(index + 1):
                self._waiting.popleft()
            self.missing_transform, self._unplaced_since = "", math.inf
            return scan
        return None

    def _note_missing(self, error: NoTransformError, stamp: float, frame: str) -> None:
        self._unplaced_since = min(self._unplaced_since, stamp)
        if stamp - self._unplaced_since >= _PATIENCE:
            cure = f"set mount.frame to {frame!r}, with the sensor's pose on {self._odometry.body_frame!r}"
            self.missing_transform = f"Holding: clouds cannot be placed. {error.or_else(cure)}"

    def _placed(self, stamp: float, cloud: PointCloud2, sensor: SensorConfig) -> Scan | None:
        world_from_body = self._odometry.world_from_body(stamp)
        if world_from_body is None:
            return None
        frame = frame_name(cloud.header.frame_id)
        is_mounted = frame == self._mounted_frame
        body_from_sensor = self._body_from_mount if is_mounted else np.eye(4)
        if frame == self._odometry.world_frame or (not is_mounted and self._is_registered(frame)):
            # A registered cloud. Its frame's origin is not where it was seen from.
            world_from_frame = self._frames.world_from(frame, stamp)
            sensor_from_frame = np.linalg.inv(world_from_body @ body_from_sensor) @ world_from_frame
            points = moved(sensor_from_frame, _returns(points_of(cloud)))
        elif is_mounted or frame == self._odometry.body_frame:
            points, _ = self._looking_forward(cloud, frame, sensor, placed_by_tf=False)
        else:
            body_from_sensor = self._frames.body_from(frame, stamp)
            points, were_optical = self._looking_forward(cloud, frame, sensor, placed_by_tf=True)
            if were_optical or is_optical(frame):
                body_from_sensor = body_from_sensor @ OPTICAL_FROM_FORWARD
        return Scan(points, world_from_body @ body_from_sensor, stamp, world_from_body[:3, 3])

    def _is_registered(self, frame: str) -> bool:
        return not is_optical(frame) and self._frames.is_in_scene(frame)

    def _looking_forward(
        self, cloud: PointCloud2, frame: str, sensor: SensorConfig, *, placed_by_tf: bool
    ) -> tuple[Array, bool]:
        """The points with x forward, and whether they had to be turned for that."""
        points = points_of(cloud)
        optical = self._axes.are_optical(points, frame, sensor, placed_by_tf=placed_by_tf)
        return turned_forward(points) if optical else points, optical


def _returns(points: Array) -> Array:
    """Zeros mean no return, not a thing at the frame's origin."""
    return points[points.any(axis=1) & np.isfinite(points).all(axis=1)]
