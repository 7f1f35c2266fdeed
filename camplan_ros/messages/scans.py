"""Pairs each cloud with its sensor's pose at the time of each of its points.

Minus infinity in a cloud means that something is there, too near to measure (REP 117).

Such a point has lost its direction, which is found again from its place in the grid. A depth camera writes
-inf on every axis. Gazebo's lidar multiplies the beam's direction by its range, so a miss has the signs of
that direction, and a point that is too near has the opposite ones.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import Config, SensorConfig
from camplan_ros.geometry.angles import wrapped, yaw_of
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import check_layout, points_of, times_of
from camplan_ros.messages.frames import OPTICAL_FROM_FORWARD, AxesDetector, Frames, is_optical, turned_forward
from camplan_ros.messages.message_queue import MessageQueue, TimedMessage
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.stamps import frame_name
from camplan_ros.perception.deskew import Sweep
from camplan_ros.perception.pipeline import Perception
from camplan_ros.world.seen import BIN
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


def with_too_near_marked(points: Array, rows: int, sensor: SensorConfig, *, optical: bool) -> Array:
    """A cloud's (N, 3) `points` with x forward, and at range UNSEEN where they were too near.

    `rows` is the cloud's height. With one row there is no grid, and further points are added at the end.
    """
    forward = turned_forward(points) if optical else points
    if not (points == -np.inf).any():
        return forward
    (x, y, z), returned = points.T, np.isfinite(forward[:, 0]) & (forward[:, 0] != 0)
    has_signs = bool((np.isinf(x) & ((x != y) | (x != z)) & np.isinf(y)).any())
    is_camera = (sensor.horizontal_fov < math.pi or not has_signs) and not (forward[returned, 0] < 0).any()
    by_signs = has_signs and not is_camera
    suspects = np.flatnonzero(np.isinf(x) if by_signs else forward[:, 0] == -np.inf)
    if not len(suspects) or (rows == 1 and by_signs):
        return forward
    if rows == 1:
        return np.vstack([forward, UNSEEN * _silent_directions(forward[returned], sensor)])
    grid = np.where(returned[:, None], forward, np.nan).reshape(rows, -1, 3)
    row, column = np.divmod(suspects, grid.shape[1])
    directions = (_pixel_directions if is_camera else _beam_directions)(grid, row, column, sensor)
    if by_signs:
        is_near = (np.sign(np.nan_to_num(forward[suspects])) * directions).sum(axis=1) < 0
        suspects, directions = suspects[is_near], directions[is_near]
    forward[suspects] = UNSEEN * directions
    return forward


def _pixel_directions(grid: Array, row: Array, column: Array, sensor: SensorConfig) -> Array:
    """Unit vectors. Where no returns show otherwise, the image fills the view from its top left."""
    across, down = _one_for_each_column(grid), _one_for_each_column(grid.swapaxes(0, 1))
    half_width = math.tan(min(sensor.horizontal_fov / 2, 1.4))
    low, high = np.tan(np.clip(_elevations(sensor), -1.4, 1.4)) * math.hypot(1, half_width)
    left = _evenly(across[:, 1] / across[:, 0], half_width, -half_width)[column]
    up = _evenly(down[:, 2] / down[:, 0], high, low)[row]
    directions = np.column_stack([np.ones(len(row)), left, up])
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _beam_directions(grid: Array, row: Array, column: Array, sensor: SensorConfig) -> Array:
    """Unit vectors. Where no returns show otherwise, the beams fill the view from its bottom right."""
    across, down = _one_for_each_column(grid), _one_for_each_column(grid.swapaxes(0, 1))
    half_width = sensor.horizontal_fov / 2
    azimuths = _evenly(np.arctan2(across[:, 1], across[:, 0]), -half_width, half_width)
    elevations = _evenly(np.arctan2(down[:, 2], np.hypot(down[:, 0], down[:, 1])), *_elevations(sensor))
    return _direction(azimuths[column], elevations[row])


def _silent_directions(returns: Array, sensor: SensorConfig) -> Array:
    """Unit vectors, a bin apart, to wherever in the view nothing has returned."""
    half_width, (low, high) = sensor.horizontal_fov / 2, _elevations(sensor)
    spans = (-half_width, half_width), (low - 1e-6, high + 1e-6)
    x, y, z = returns.T
    counts, *edges = np.histogram2d(
        np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), [math.ceil((b - a) / BIN) for a, b in spans], spans
    )
    middles = [(each[:-1] + each[1:]) / 2 for each in edges]
    column, row = np.nonzero(counts == 0)
    return _direction(middles[0][column], middles[1][row])


def _one_for_each_column(grid: Array) -> Array:
    """A return, or NaN if the column has none."""
    return grid[np.isfinite(grid[..., 0]).argmax(axis=0), np.arange(grid.shape[1])]


def _evenly(values: Array, first: float, last: float) -> Array:
    """The evenly spaced series of which `values` are known, or failing that one from `first` to `last`."""
    steps = np.diff(values)
    known = np.flatnonzero(np.isfinite(steps))
    if not len(known):
        return np.linspace(first, last, len(values))
    middle = known[len(known) // 2]
    return values[middle] + wrapped(float(np.median(steps[known]))) * (np.arange(len(values)) - middle)


def _elevations(sensor: SensorConfig) -> tuple[float, float]:
    middle, half = sensor.vertical_fov_center, sensor.vertical_fov / 2
    return middle - half, middle + half


def _direction(azimuths: Array, elevations: Array) -> Array:
    level = np.cos(elevations)
    return np.column_stack([level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)])
