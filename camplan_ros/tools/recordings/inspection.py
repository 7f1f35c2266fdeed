"""Puts one recorded cloud through Perception, as a sensor that stands still would show it."""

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
from camplan_ros.tools.recordings.clearance import clearance_of
from camplan_ros.tools.viewer.reel import Moment, Reel, at_most
from camplan_ros.world.ground import GROUND_CELL, Ground

SCANS, PERIOD = 3, 0.1  # a lone return turns solid when it has come three times
_NEAR = 0.1  # metres from a sphere or from the ground within which a point belongs to it: one voxel
_MOST_JUDGED = 300_000  # points


class Fate(Enum):
    """What became of a point."""

    COVERED = "in spheres"
    GROUND = "ground"
    TOO_NEAR = "too near"
    TOO_FAR = "too far"
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class Inspection:
    """Metres, with z up. `fates` holds the (N, 3) points that met each; of a large cloud, a sample.

    `scan_time` is the seconds of computing that the first scan took, which has to fit every sphere.
    """

    sensor: Array
    reach: float
    fates: dict[Fate, Array]
    reel: Reel
    clearance: float
    scan_time: float

    @property
    def spheres(self) -> Array:
        """(M, 7), as x, y, z, radius, vx, vy, vz."""
        return self.reel.moments[-1].spheres

    def share(self, fate: Fate) -> float:
        return len(self.fates[fate]) / sum(map(len, self.fates.values()))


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
    perception, moments, seconds = Perception(config), [], []
    for number in range(SCANS):
        began = time.perf_counter()
        snapshot = perception.observe(
            scan, world_from_sensor, number * PERIOD, body_position=body, body_yaw=0
        )
        seconds.append(time.perf_counter() - began)
        spheres = np.column_stack(snapshot.obstacles)
        caption = f"After scan {number + 1} of {SCANS}: {len(spheres):,} spheres"
        moments.append(Moment(number * PERIOD, caption, body, 0.0, spheres))
    sensor = world_from_sensor[:3, 3]
    placed = at_most(_MOST_JUDGED, points) @ world_from_sensor[:3, :3].T + sensor
    ranges = np.linalg.norm(placed - sensor, axis=1)
    on_body = np.linalg.norm(placed - body, axis=1) < config.vehicle.body_radius
    tests = {
        Fate.TOO_FAR: ranges > reach,
        Fate.COVERED: _is_covered(placed, spheres),
        Fate.TOO_NEAR: (ranges < config.sensor.min_range) | on_body,
        Fate.GROUND: placed[:, 2] < _heights(snapshot.ground, placed) + 2 * _NEAR,
    }
    reel = Reel(title, config.vehicle.body_radius, moments, placed[ranges <= reach])
    clearance = clearance_of(config.vehicle, body, 0.0, snapshot.obstacles)
    return Inspection(sensor, reach, _sorted(placed, tests), reel, clearance, seconds[0])


def _sorted(points: Array, tests: dict[Fate, Array]) -> dict[Fate, Array]:
    """Each point meets the first fate whose test it passes."""
    first = np.argmax([*tests.values(), np.ones(len(points), bool)], axis=0)
    return {fate: points[first == index] for index, fate in enumerate([*tests, Fate.LEFT_OUT])}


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
