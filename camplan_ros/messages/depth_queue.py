"""Pairs each depth image with its camera's pose at the image's own stamp."""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.axes import OPTICAL_FROM_FORWARD, is_optical
from camplan_ros.messages.cloud_queue import TimedMessage
from camplan_ros.messages.depth import Intrinsics, check_image, intrinsics_of, points_of_depth, view_of
from camplan_ros.messages.scans import Scan, SensorQueue


class DepthQueue(SensorQueue):
    """The latest CameraInfo serves for all images."""

    contents = "depth images"
    _info: Any = None

    @property
    def has_lens(self) -> bool:
        return self._info is not None

    def add_info(self, info: Any) -> None:
        """Raises CamplanError."""
        intrinsics_of(info)
        self._info = info

    def _check(self, image: Any) -> None:
        self._intrinsics_for(image)

    def _intrinsics_for(self, image: Any) -> Intrinsics:
        if self._info is None:
            raise CamplanError("No camera_info has come to say where its pixels look. Publish or remap it.")
        lens = intrinsics_of(self._info, (image.width, image.height))
        check_image(image, lens)
        return lens

    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> Scan:
        lens, body_from_camera = (
            self._intrinsics_for(timed.message),
            self._body_from(timed.frame, timed.stamp, sensor),
        )
        points, holes = points_of_depth(timed.message, lens)
        scan = self._scan_of(timed, points, lambda _: body_from_camera, view_of(lens, sensor))
        return scan._replace(holes=holes)

    def _body_from(self, frame: str, stamp: float, sensor: SensorConfig) -> Array:
        """The camera's pose with x forward. Unlike a cloud, an image cannot show its frame's axes."""
        if frame == self._locator.mounted_frame:
            return self._locator.body_from_mount
        body_from_frame = self._frames.body_from(frame, stamp)
        optical = is_optical(frame) or sensor.axes == "optical"
        if not optical and sensor.axes == "auto" and frame != self._odometry.body_frame:
            raise CamplanError(
                f"Its frame {frame!r} has no 'optical' in its name, so either x or z may look forward. "
                f"Set {self._group}.axes to forward or to optical."
            )
        return body_from_frame @ (OPTICAL_FROM_FORWARD if optical else np.eye(4))
