"""Scans as the node would place them, and the ground in each, however it is tilted."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.geometry.angles import about_z, yaw_of
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.tools.doctor.capture import Stream

LEVEL = math.radians(3)  # the most that level ground may seem to tilt
BAND = 0.06  # metres from the plane, within which a return is on it
_STEEPEST = math.radians(55)  # A plane that is steeper is taken for a wall.
_CELL = 0.15  # metres. One return a cell counts, or the densely sampled foreground would decide.
_REACH = 12.0  # metres
_SAMPLES, _TRIALS = 1500, 400
_LEAST_RETURNS, _LEAST_SHARE = 30, 0.1
_MOST_BENEATH = 0.03  # of the returns; a table top has more under it
_LEAST_WIDTH = 0.2  # metres of standard deviation across; a line lies in many planes
_RIVAL = 0.25  # of the largest plane's returns


@dataclass(frozen=True)
class PlacedScan:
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
        return about_z(self.yaw)

    @cached_property
    def world_points(self) -> Array:
        return moved(self.world_from_sensor, self.points)

    @cached_property
    def ground(self) -> Plane | None:
        """In the world frame."""
        return None if self.planar else ground_in(self.world_points, self.world_from_sensor[:3, 3])

    @property
    def sees_level_ground(self) -> bool:
        return self.ground is not None and self.ground.normal[2] > math.cos(LEVEL)


@dataclass(frozen=True)
class SensorScans:
    """A sensor's scans, of which there is at least one. No mount has a part in `placed_by_odometry`.

    `child_from_body` is the 3x3 turn of the vehicle in the odometry's child frame.
    """

    stream: Stream
    scans: list[PlacedScan]
    placed_by_odometry: bool = False
    child_from_body: Array = field(default_factory=lambda: np.eye(3))

    @property
    def topic(self) -> str:
        return self.stream.topic


def turn_among(scans: list[PlacedScan]) -> Array:
    """Radians between the vehicle's headings, for each pair."""
    headings = np.exp(1j * np.array([scan.yaw for scan in scans]))
    return np.abs(np.angle(headings / headings[:, None]))


class Plane(NamedTuple):
    """`normal` points to the sensor's side, and `offset` is `normal @ point` for all points on it."""

    normal: Array
    offset: float

    def heights(self, points: Array) -> Array:
        return points @ self.normal - self.offset


def ground_in(points: Array, sensor: Array) -> Plane | None:
    """The most level of the large planes that nothing lies beneath. (N, 3) `points`, seen from `sensor`."""
    generator = np.random.default_rng(0)
    offsets = _one_a_cell(points - sensor)
    offsets = generator.permutation(offsets)[:_SAMPLES]
    if len(offsets) < _LEAST_RETURNS:
        return None
    normals, levels = _planes_through(offsets[generator.integers(len(offsets), size=(_TRIALS, 3))])
    heights = np.einsum("pk,nk->pn", normals, offsets) - levels[:, None]
    support = (np.abs(heights) < BAND).sum(axis=1)
    support[(heights < -3 * BAND).mean(axis=1) > _MOST_BENEATH] = 0
    support[support < max(_LEAST_RETURNS, _LEAST_SHARE * len(offsets))] = 0
    if not support.any():
        return None
    most_level = normals[np.argmax(np.where(support > _RIVAL * support.max(), normals[:, 2], -1))]
    best = np.argmax(support * (normals @ most_level > math.cos(0.2)))
    plane = _refined(Plane(normals[best], levels[best]), offsets)
    return plane and Plane(plane.normal, plane.offset + float(plane.normal @ sensor))


def _one_a_cell(offsets: Array) -> Array:
    offsets = offsets[np.linalg.norm(offsets, axis=1) < _REACH]
    keys = np.floor(offsets / _CELL).astype(np.int64) @ (1, 1 << 10, 1 << 20)
    return offsets[np.unique(keys, return_index=True)[1]]


def _planes_through(triples: Array) -> tuple[Array, Array]:
    """Normals and offsets of those planes that could be the ground under the origin."""
    normals = np.cross(triples[:, 1] - triples[:, 0], triples[:, 2] - triples[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
    normals *= np.sign(normals[:, 2:])
    levels = (normals * triples[:, 0]).sum(axis=1)
    possible = (normals[:, 2] > math.cos(_STEEPEST)) & (levels < -BAND)
    return normals[possible], levels[possible]


def _refined(plane: Plane, offsets: Array) -> Plane | None:
    """Fitted to the returns on it. None if those are only a line, or the rim of a room."""
    for band in (BAND, BAND, BAND / 2):
        inliers = offsets[np.abs(plane.heights(offsets)) < band]
        if len(inliers) < _LEAST_RETURNS / 2:
            return None
        variances, axes = np.linalg.eigh(np.cov(inliers.T))
        normal = axes[:, 0] * np.sign(axes[2, 0])
        plane = Plane(normal, float(normal @ inliers.mean(axis=0)))
    return plane if variances[1] > _LEAST_WIDTH**2 and plane.offset < 0 else None
