"""Depth images, read as REP 118 defines them, and the CameraInfo that says where their pixels look."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.frames import OPTICAL_FROM_FORWARD, is_optical
from camplan_ros.messages.message_queue import TimedMessage
from camplan_ros.messages.scans import PosedScan, SensorQueue
from camplan_ros.perception.scan import MAX_POINTS

_ENCODINGS = {"16UC1": ("u2", 1e-3), "mono16": ("u2", 1e-3), "32FC1": ("f4", 1.0)}  # and metres a unit
_NARROWEST, _WIDEST = math.radians(3), math.radians(80)  # from the optical axis to each edge


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Radians from the optical axis to the image's left, right, top and bottom."""
        left, top = self.cx + 0.5, self.cy + 0.5
        across = math.atan2(left, self.fx), math.atan2(self.width - left, self.fx)
        return *across, math.atan2(top, self.fy), math.atan2(self.height - top, self.fy)


def intrinsics_of(info: Any, size: tuple[int, int] | None = None) -> Intrinsics:
    """By the projection of the rectified image, or else by the camera's matrix. Raises CamplanError.

    Both are for the whole sensor, of which the image is the `roi`, reduced by `binning`. Some drivers state
    the reduced size, or matrices, as well; so of the readings that fit the `size`, the most central wins.
    """
    projection, matrix = (info.p, info.k) if hasattr(info, "k") else (info.P, info.K)  # ROS 1 has capitals
    values = [projection[i] for i in (0, 5, 2, 6)] if projection[0] else [matrix[i] for i in (0, 4, 2, 5)]
    whole, roi = Intrinsics(info.width, info.height, *map(float, values)), info.roi
    across, down = max(info.binning_x, 1), max(info.binning_y, 1)
    reduced = Intrinsics(
        (roi.width or whole.width) // across,
        (roi.height or whole.height) // down,
        whole.fx / across,
        whole.fy / down,
        (whole.cx - roi.x_offset) / across,
        (whole.cy - roi.y_offset) / down,
    )
    readings = reduced, reduced._replace(width=whole.width, height=whole.height), whole
    sound = [lens for lens in readings if all(_NARROWEST <= edge <= _WIDEST for edge in lens.edges)]
    if not sound:
        raise CamplanError(
            f"Its fx, fy, cx and cy are {[*reduced[2:]]} for {reduced.width} x {reduced.height} pixels, but "
            "must put each edge 3 to 80 degrees from the optical axis. Calibrate the camera."
        )
    fitting = [lens for lens in sound if lens[:2] == size] or sound[:1]
    return min(fitting, key=lambda lens: math.hypot(lens.cx - lens.width / 2, lens.cy - lens.height / 2))


def check_image(image: Any, lens: Intrinsics) -> None:
    """Raise CamplanError unless `points_of_depth` can read the image. Touches none of the data."""
    if image.encoding not in _ENCODINGS:
        raise CamplanError(
            f"Its encoding is {image.encoding!r}, but must be 16UC1, in millimetres, or 32FC1, in metres. "
            "Send the camera's depth image."
        )
    if (count := image.width * image.height) > MAX_POINTS:
        raise CamplanError(f"It has {count:,} pixels, and the limit is {MAX_POINTS:,}. Lower the resolution.")
    if (image.width, image.height) != lens[:2]:
        raise CamplanError(
            f"It has {image.width} x {image.height} pixels, but its camera_info is for {lens.width} x "
            f"{lens.height}. Send the camera_info of the depth image, not of the colour image."
        )
    row = image.width * np.dtype(_ENCODINGS[image.encoding][0]).itemsize
    if image.step < row or len(image.data) < image.height * image.step:
        raise CamplanError(
            f"It is truncated: {image.height} rows need {row:,} bytes each, but its step is {image.step:,} "
            f"and it has {len(image.data):,} in all. Check the driver."
        )


def points_of_depth(image: Any, lens: Intrinsics) -> tuple[Array, Array]:
    """The (N, 3) points of a checked image, with x forward and z up; and the (K, 3) directions of its holes.

    A hole is a pixel of 0 or NaN, which is invalid. Its point is NaN, as is one with nothing in range.
    """
    kind, unit = _ENCODINGS[image.encoding]
    pixel = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    shape = image.height, image.width
    pixels: Array = np.ndarray(shape, pixel, buffer=image.data, strides=(image.step, pixel.itemsize))
    rays = _rays_of(lens)
    with np.errstate(invalid="ignore", over="ignore"):
        depths = (pixels * np.float32(unit)).ravel()
        is_hole = ~(np.abs(depths) > 0)
        holes = rays.take(np.flatnonzero(is_hole), axis=0)
        depths[depths < 0] = UNSEEN
        depths[is_hole | (depths == np.inf)] = np.nan
        points = np.empty_like(rays)
        for axis in range(3):
            points[:, axis] = depths * rays[:, axis]
    return points, holes


@lru_cache(maxsize=8)
def _rays_of(lens: Intrinsics) -> Array:
    """(N, 3): each pixel's point at a depth of 1."""
    rays = np.ones((lens.height, lens.width, 3), np.float32)
    rays[..., 1] = (lens.cx - np.arange(lens.width)) / lens.fx
    rays[..., 2] = ((lens.cy - np.arange(lens.height)) / lens.fy)[:, None]
    return rays.reshape(-1, 3)


def view_of(lens: Intrinsics, sensor: SensorConfig) -> SensorConfig:
    """The widest view that the image fills. Its corners reach less high and low than its middle does."""
    left, right, *vertical = lens.edges
    half_width = min(left, right)
    up, down = (math.atan(math.tan(edge) * math.cos(half_width)) for edge in vertical)
    return replace(
        sensor,
        min_range=max(sensor.min_range, 1.01 * UNSEEN * math.hypot(1, *map(math.tan, lens.edges))),
        horizontal_fov=2 * half_width,
        vertical_fov=up + down,
        vertical_fov_center=(up - down) / 2,
    )


class DepthQueue(SensorQueue):
    """The latest CameraInfo serves for all images."""

    contents = "depth images"
    _info: Any = None

    @property
    def has_intrinsics(self) -> bool:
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

    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> PosedScan:
        lens = self._intrinsics_for(timed.message)
        body_from_camera = self._body_from(timed.frame, timed.stamp, sensor)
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
