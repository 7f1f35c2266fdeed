"""Puts one recorded cloud through Perception, as a sensor that stands still would show it.

The origin of a map is not where a sensor stood, so a viewpoint is found in it. Metres, with z up.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.spatial import cKDTree

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.scan import LONGEST_REACH, MAX_POINTS
from camplan_ros.sim.cloud_scene import HEIGHT, REACH, fit_floor
from camplan_ros.tools.recordings.log import clearance_of
from camplan_ros.tools.viewer.timeline import Keyframe, Timeline, at_most
from camplan_ros.world.ground import GROUND_CELL, Ground

SCANS, PERIOD = 3, 0.1  # a lone return turns solid when it has come three times
_NEAR = 0.1  # metres from a sphere or from the ground within which a point belongs to it: one voxel
_MOST_JUDGED = 300_000  # points
_FARTHEST_SCAN = 100.0  # no scan has its nearest return farther from its origin
_FEWEST = 100
_ROOM, _STEP = 3.0, 0.5


class PointLabel(Enum):
    """What became of a point."""

    COVERED = "in spheres"
    GROUND = "ground"
    TOO_NEAR = "too near"
    TOO_FAR = "too far"
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class Inspection:
    """Metres, with z up. `by_label` holds the (N, 3) points that met each; of a large cloud, a sample.

    `scan_time` is the seconds of computing that the first scan took, which has to fit every sphere.
    """

    sensor: Array
    reach: float
    by_label: dict[PointLabel, Array]
    timeline: Timeline
    clearance: float
    scan_time: float

    @property
    def spheres(self) -> Array:
        """(M, 7), as x, y, z, radius, vx, vy, vz."""
        return self.timeline.keyframes[-1].spheres

    def share(self, label: PointLabel) -> float:
        return len(self.by_label[label]) / sum(map(len, self.by_label.values()))


def inspect_cloud(
    points: Array, world_from_sensor: Array, body: Array, config: Config, title: str
) -> Inspection:
    """(N, 3) `points` of the sensor's frame, seen from a vehicle at `body`. Raises CamplanError."""
    reach, ranges = min(config.sensor.max_range, LONGEST_REACH), np.linalg.norm(points, axis=1)
    if ranges.min() > reach:
        raise CamplanError(
            f"Its nearest point is {ranges.min():,.0f} m from the sensor, which sees {reach:g} m. "
            "Are they in metres? If so, raise sensor.max_range in --params."
        )
    scan = points if len(points) <= MAX_POINTS else at_most(MAX_POINTS, points[ranges <= reach])
    perception, keyframes, seconds = Perception(config), [], []
    for number in range(SCANS):
        began = time.perf_counter()
        snapshot = perception.observe(
            scan, world_from_sensor, number * PERIOD, body_position=body, body_yaw=0
        )
        seconds.append(time.perf_counter() - began)
        spheres = np.column_stack(snapshot.obstacles)
        caption = f"After scan {number + 1} of {SCANS}: {len(spheres):,} spheres"
        keyframes.append(Keyframe(number * PERIOD, caption, body, 0.0, spheres))
    sensor = world_from_sensor[:3, 3]
    placed = at_most(_MOST_JUDGED, points) @ world_from_sensor[:3, :3].T + sensor
    ranges = np.linalg.norm(placed - sensor, axis=1)
    on_body = np.linalg.norm(placed - body, axis=1) < config.vehicle.body_radius
    tests = {
        PointLabel.TOO_FAR: ranges > reach,
        PointLabel.COVERED: _is_covered(placed, spheres),
        PointLabel.TOO_NEAR: (ranges < config.sensor.min_range) | on_body,
        PointLabel.GROUND: placed[:, 2] < _heights(snapshot.ground, placed) + 2 * _NEAR,
    }
    timeline = Timeline(title, config.vehicle, keyframes, placed[ranges <= reach])
    clearance = clearance_of(config.vehicle, body, 0.0, snapshot.obstacles)
    return Inspection(sensor, reach, _sorted(placed, tests), timeline, clearance, seconds[0])


def _sorted(points: Array, tests: dict[PointLabel, Array]) -> dict[PointLabel, Array]:
    """Each point gets the first label whose test it passes."""
    first = np.argmax([*tests.values(), np.ones(len(points), bool)], axis=0)
    return {label: points[first == index] for index, label in enumerate([*tests, PointLabel.LEFT_OUT])}


def _is_covered(points: Array, spheres: Array) -> Array:
    if not len(spheres):
        return np.zeros(len(points), bool)
    # In a fourth dimension that makes up for the radii, the nearest centre decides.
    grown = spheres[:, 3] + _NEAR
    lifted = np.column_stack([spheres[:, :3], np.sqrt(grown.max() ** 2 - grown**2)])
    flat = np.column_stack([points, np.zeros(len(points))])
    return cKDTree(lifted).query(flat, distance_upper_bound=grown.max())[0] < math.inf


def _heights(ground: Ground, points: Array) -> Array:
    cells = ((points[:, :2] - (ground.x, ground.y)) // GROUND_CELL).astype(int)
    return ground.heights[tuple(np.clip(cells, 0, np.array(ground.heights.shape) - 1).T)]


def is_map(points: Array) -> bool:
    return bool(np.linalg.norm(points, axis=1).min() > _FARTHEST_SCAN)


def viewpoint_in(points: Array) -> Array:
    """At flying height over the floor of the (N, 3) `points`, and as near their middle as there is room."""
    some = at_most(200_000, points)
    middle = some[np.linalg.norm(some - np.median(some, axis=0), axis=1).argmin()]
    near = some[np.linalg.norm(some[:, :2] - middle[:2], axis=1) < REACH] - middle
    if len(near) < _FEWEST:
        raise CamplanError(f"Too few of its points are within {REACH:g} m of its middle. Are they in metres?")
    floor = fit_floor(near)
    xy = np.mgrid[-REACH:REACH:_STEP, -REACH:REACH:_STEP].reshape(2, -1).T
    xy = xy[xy[:, 0] <= -np.abs(xy[:, 1])]  # so that the middle is ahead
    places = np.column_stack([xy, xy @ floor[:2] + floor[2] + HEIGHT])
    room = np.minimum(cKDTree(near).query(places)[0], _ROOM)
    return middle + places[np.lexsort((np.linalg.norm(xy, axis=1), -room))[0]]
