"""What scans of one kind have shown: those of sensors that see in 3D, or those of planar lasers."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.perception.clusters import Clusterer
from camplan_ros.perception.ground_fit import GroundFit, awaiting_fit, fit_ground
from camplan_ros.perception.memory import CAPACITY, VoxelMemory
from camplan_ros.perception.occupancy import EMPTY
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sensor_set import SensorSet
from camplan_ros.perception.spheres import TILE_DIAGONAL, SphereCover
from camplan_ros.perception.tracker import Tracker
from camplan_ros.perception.visibility import Visibility, window_width
from camplan_ros.perception.voxel_filter import MOST_HITS, thin
from camplan_ros.world.ground import Ground
from camplan_ros.world.movers import NO_MOVERS

_TIDY_EVERY = 50  # scans
SCANS_TO_GROUND = 2  # after which any ground in view is known
_GROUND_PERIOD = 0.25  # seconds
_MOST_SPHERES = 30_000
_FARTHEST_MEMORY, _NEAREST_MEMORY = 100.0, 10.0  # metres


class VoxelLayer:
    """The two are kept apart, since a laser must not clear what lies above or below its plane."""

    def __init__(self, cluster: Clusterer) -> None:
        self._memory, self._cover, self.visibility = VoxelMemory(), SphereCover(cluster), Visibility()
        self._tracker, self._tracked, self._untidy_scans = Tracker(cluster), NO_MOVERS, 0
        self._sensors, self._cluster = SensorSet(), cluster
        self.fit, self._fitted_at, self._lift = GroundFit.nothing(), -math.inf, 0.0

    @property
    def ground(self) -> Ground:
        return self.fit.ground

    @property
    def voxels(self) -> Array:
        return self._memory.voxels[: self._memory.count]

    @property
    def scans(self) -> int:
        return self._memory.scans

    @property
    def still(self) -> Array:
        return self._lifted(self._cover.spheres)

    @property
    def moving(self) -> Array:
        return self._lifted(self._tracked)

    def drop_tracks(self) -> None:
        self._tracker = Tracker(self._cluster)

    def take_in(self, scan: Scan, stamp: float, config: Config, sensor: str) -> bool:
        """True if what stands still may have changed."""
        memory, sensors = self._memory, self._sensors
        sensors.add(sensor, scan)
        eye, reach = as_vector(scan.setup.world_from_sensor[:3, 3]), sensors.reach
        self._untidy_scans += 1
        tidy = self._untidy_scans > _TIDY_EVERY or memory.count + min(len(scan.beams), MOST_HITS) > CAPACITY
        if tidy:
            self.forget_the_farthest(eye, reach)
        hits = thin(scan, self.ground)
        self._tracker.update(hits, memory, scan, self.visibility.seen, self.ground, stamp, sensor)
        memory.add_hits(hits, eye, stamp)
        nearby = memory.within(eye, reach + TILE_DIAGONAL)
        self._tracker.erase_trails(memory, nearby)
        memory.weigh(scan, sensors.clearable(sensor, memory.voxels, nearby))
        on_ground = self._on_ground(nearby, scan, stamp, config)
        self._tracked, self._lift = self._tracker.movers(), scan.setup.lift
        self.visibility.update(scan, stamp, config, reach, sensor, sensors.primary)
        return self._cover.update(memory.voxels, nearby, on_ground, eye, reach) or tidy or scan.setup.planar

    def forget_the_farthest(self, eye: Vector, reach: float) -> None:
        """Keep memory bounded: drop the ground that is out of reach, then obstacles from afar inwards."""
        self._untidy_scans = 0
        voxels, radius = self.voxels, _FARTHEST_MEMORY
        while True:
            wanted = self._cover.forget_beyond(voxels, eye, radius)
            nearby = self._memory.within(eye, min(radius, reach + TILE_DIAGONAL))
            wanted[nearby] |= (voxels["state"][nearby] != EMPTY) & ~voxels["obstacle"][nearby]
            small = len(self._cover.spheres) <= _MOST_SPHERES and wanted.sum() <= CAPACITY // 3
            if small or radius <= _NEAREST_MEMORY:
                break
            radius *= 0.8
        self._memory.keep(wanted)

    def _on_ground(self, nearby: Array, scan: Scan, stamp: float, config: Config) -> Array:
        """Which `nearby` voxels need no sphere.

        The ground stays where it is, so a drone fits it only now and then, or at once if something shows in
        a new place within its braking distance. Wheels look for edges and low things in every scan.
        """
        voxels, eye = self._memory.voxels, as_vector(scan.setup.world_from_sensor[:3, 3])
        reach, wheeled = self._sensors.reach, config.vehicle.wheeled
        if scan.setup.planar:
            return np.zeros(len(nearby), bool)
        if not wheeled and self.scans > SCANS_TO_GROUND and abs(stamp - self._fitted_at) < _GROUND_PERIOD:
            waiting = awaiting_fit(voxels, nearby, self.fit, eye, window_width(reach, config))
            if waiting is not None:
                return waiting
        wheels, self._fitted_at = scan.setup.body[2] if wheeled else math.nan, stamp
        self.fit = fit_ground(voxels, nearby, eye, reach + TILE_DIAGONAL, self.scans, wheels)
        return self.fit.on_ground

    def _lifted(self, table: Array) -> Array:
        return table + self._lift * np.eye(table.shape[1])[2] if self._lift else table
