"""Pairs each cloud with its sensor's pose at the time of each of its points."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import Config, SensorConfig
from camplan_ros.geometry.angles import yaw_of
from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.messages.axes import OPTICAL_FROM_FORWARD, AxesDetector, is_optical
from camplan_ros.messages.clouds import check_layout, points_of, times_of
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.message_queue import MessageQueue, TimedMessage
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.stamps import frame_name
from camplan_ros.messages.too_near import with_too_near_marked
from camplan_ros.perception.deskew import Sweep
from camplan_ros.perception.pipeline import Perception
from camplan_ros.world.snapshot import Snapshot

_NEAREST = 1.5 * UNSEEN  # metres; with a lesser min_range, what marks a direction unseen would be a return
_FAST_LIO = ("camera_init", "body")  # its frames; a cloud in the second is one that it has deskewed


class PosedScan(NamedTuple):
    """Points in the sensor's frame with x forward, their time, and the 4x4 poses of sensor and vehicle.

    `view` is the sensor's own, if the message states one. With a `sweep`, `stamp` is the middle of that.
    `holes` are the (K, 3) directions of a depth image's invalid pixels.
    """

    points: Array
    world_from_sensor: Array
    stamp: float
    world_from_body: Array
    view: SensorConfig | None = None
    sweep: Sweep | None = None
    holes: Array | None = None

    @property
    def body_position(self) -> Array:
        return self.world_from_body[:3, 3]

    @property
    def body_yaw(self) -> float:
        return yaw_of(self.world_from_body)

    def world_points(self, chosen: Array) -> Array:
        """(K, 3): the points with those indices in the world frame, each placed at its own time."""
        points, sweep = self.points[chosen], self.sweep
        if sweep is None or sweep.first == sweep.last:
            return moved(self.world_from_sensor, points)
        knots = np.linspace(sweep.first, sweep.last, len(sweep.poses))
        weights = [np.interp(sweep.times[chosen], knots, one) for one in np.eye(len(knots))]
        return np.einsum("kn,kni->ni", weights, [moved(pose, points) for pose in sweep.poses])

    def feed_to(self, perception: Perception, sensor: str) -> Snapshot:
        """Raises CamplanError."""
        return perception.observe(
            self.points,
            self.world_from_sensor,
            self.stamp,
            sensor=sensor,
            body_position=self.body_position,
            body_yaw=self.body_yaw,
            view=self.view,
            sweep=self.sweep,
            holes=self.holes,
        )


class SensorQueue(MessageQueue[PosedScan]):
    """What the queues of clouds, laser scans and depth images share."""

    def _scan_of(
        self,
        timed: TimedMessage,
        points: Array,
        body_from_sensor: Callable[[float], Array],
        view: SensorConfig | None,
    ) -> PosedScan:
        """`body_from_sensor` gives the 4x4 pose at a stamp. Raises NoTransformError."""

        def pose_at(offset: float) -> Array:
            stamp = timed.stamp + min(max(offset, -timed.half), timed.half)
            return self._world_from_body(stamp) @ body_from_sensor(stamp)

        world_from_body = self._world_from_body(timed.stamp)
        world_from_sensor = world_from_body @ body_from_sensor(timed.stamp)
        sweep = None if timed.times is None else Sweep.of(timed.times, pose_at)
        return PosedScan(
            points, world_from_sensor, timed.stamp, self._odometry.upright(world_from_body), view, sweep
        )


class PointCloudQueue(SensorQueue):
    """Only the newest cloud's points are ever decoded."""

    contents = "clouds"

    def __init__(self, odometry: OdometryHistory, frames: Frames, config: Config, sensor: str = "") -> None:
        super().__init__(odometry, frames, config, sensor)
        self._axes = AxesDetector()

    def _check(self, cloud: Any) -> None:
        check_layout(cloud)

    def _times_of(self, cloud: Any) -> Array | None:
        frame = frame_name(cloud.header.frame_id)
        is_deskewed = (self._odometry.frame, frame) == _FAST_LIO or self._locator.stays_behind(frame)
        return None if is_deskewed else times_of(cloud)

    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> PosedScan:
        cloud, frame, stamp = timed.message, timed.frame, timed.stamp
        is_mounted = frame == self._locator.mounted_frame
        if self._locator.stays_behind(frame):
            # A registered cloud. Its frame's origin is not where it was seen from.
            world_from_frame = self._frames.world_from(frame, stamp)
            world_from_sensor = world_from_body @ (self._locator.body_from_mount if is_mounted else np.eye(4))
            points = moved(np.linalg.inv(world_from_sensor) @ world_from_frame, _returns(points_of(cloud)))
            return PosedScan(points, world_from_sensor, stamp, self._odometry.upright(world_from_body))
        by_tf = not is_mounted and frame != self._odometry.body_frame
        self._locator.body_from(frame, timed.end)  # A cloud that must wait for tf is not worth decoding.
        points = points_of(cloud)
        optical = self._axes.are_optical(points, frame, sensor, placed_by_tf=by_tf)
        turn = OPTICAL_FROM_FORWARD if by_tf and (optical or is_optical(frame)) else np.eye(4)

        def body_from_sensor(moment: float) -> Array:
            return self._locator.body_from(frame, moment) @ turn

        points = with_too_near_marked(points, cloud.height, sensor, optical=optical)
        if timed.times is not None and len(points) > len(timed.times):
            timed = timed._replace(times=np.pad(timed.times, (0, len(points) - len(timed.times))))
        view = replace(sensor, min_range=_NEAREST) if sensor.min_range < _NEAREST else None
        return self._scan_of(timed, points, body_from_sensor, view)


def _returns(points: Array) -> Array:
    """Zeros mean no return, not a thing at the frame's origin."""
    return points[points.any(axis=1) & np.isfinite(points).all(axis=1)]
