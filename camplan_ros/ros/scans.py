"""Pairs each cloud with the vehicle's pose at the cloud's own stamp."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import PointCloud2

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.ros.clouds import check_layout, points_of
from camplan_ros.ros.odometry import LONGEST_GAP, OdometryHistory
from camplan_ros.ros.stamps import frame_name, stamp_of

_MOST_WAITING = 16  # a 60 Hz camera's worth, while odometry is a quarter of a second late


class Scan(NamedTuple):
    """Points in the sensor's frame, its 4x4 pose, and their time in seconds."""

    points: Array
    world_from_sensor: Array
    stamp: float


class ScanQueue:
    """Clouds wait here until odometry has caught up with them. Only the newest is ever decoded."""

    def __init__(self, odometry: OdometryHistory) -> None:
        self._odometry = odometry
        self._waiting: deque[tuple[float, PointCloud2]] = deque(maxlen=_MOST_WAITING)

    def add(self, cloud: PointCloud2, now: float) -> None:
        """Raises CamplanError for a cloud that cannot be used, which so displaces none that can."""
        check_layout(cloud)
        if self._odometry:
            self._check_frame(cloud)
        self._waiting.append((stamp_of(cloud.header, now), cloud))

    def take(self) -> Scan | None:
        """The newest cloud that odometry has reached, dropping all before it. Raises CamplanError."""
        reached = None
        while self._waiting and self._waiting[0][0] <= self._odometry.newest_stamp:
            reached = self._waiting.popleft()
        return None if reached is None else self._placed(*reached)

    @property
    def lacks_odometry(self) -> bool:
        """Whether clouds have run far ahead of the odometry."""
        return bool(self._waiting) and self._waiting[-1][0] > self._odometry.newest_stamp + LONGEST_GAP

    def _placed(self, stamp: float, cloud: PointCloud2) -> Scan | None:
        self._check_frame(cloud)
        world_from_body = self._odometry.world_from_body(stamp)
        if world_from_body is None:
            return None
        points = points_of(cloud)
        if frame_name(cloud.header.frame_id) == self._odometry.world_frame:
            points = _seen_from(world_from_body, points)
        return Scan(points, world_from_body, stamp)

    def _check_frame(self, cloud: PointCloud2) -> None:
        frame, odometry = frame_name(cloud.header.frame_id), self._odometry
        if not frame or frame not in (odometry.body_frame, odometry.world_frame):
            raise CamplanError(
                f"It is in frame {frame!r}, which has no known transform to {odometry.body_frame!r}. "
                f"Publish it in odometry's child frame {odometry.body_frame!r}, "
                f"or in its world frame {odometry.world_frame!r}."
            )


def _seen_from(world_from_body: Array, world_points: Array) -> Array:
    """World points in the body's frame. Zeros mean no return, not a thing at the world's origin."""
    returns = world_points[world_points.any(axis=1) & np.isfinite(world_points).all(axis=1)]
    return (returns - world_from_body[:3, 3]) @ world_from_body[:3, :3]
