"""Turns each scan into a Snapshot."""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.checks import checked_number, checked_spheres
from camplan_ros.config import Config
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.perception.blindness import is_covered, with_blind_sectors
from camplan_ros.perception.clusters import clusterer
from camplan_ros.perception.feeds import Feeds
from camplan_ros.perception.ground_fit import fit_ground
from camplan_ros.perception.memory import CAPACITY, EMPTY, VoxelMemory
from camplan_ros.perception.scan import Scan, read_scan
from camplan_ros.perception.spheres import TILE_DIAGONAL, SphereCover
from camplan_ros.perception.thin import MOST_HITS, thin
from camplan_ros.perception.tracker import Tracker
from camplan_ros.perception.visibility import Visibility
from camplan_ros.world.movers import NO_MOVERS, index_at
from camplan_ros.world.snapshot import SensorReport, Snapshot

_OVERDUE, _MOST_OVERDUE = 2.0, 5  # seconds behind the newest, and inputs in a row: the newest was wrong
_TIDY_EVERY = 50  # scans
_MOST_SPHERES = 30_000
_FARTHEST_MEMORY, _NEAREST_MEMORY = 100.0, 10.0  # metres


class Perception:
    """Knows nothing of targets. `snapshot` is the latest that `observe` made."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._cluster = clusterer(config.perception.clusterer)
        self.snapshot, self._valid_since = Snapshot.empty(), -np.inf
        self._compile()
        self.reset()

    def reset(self) -> None:
        """Forget everything, but for which sources must keep sending."""
        silent = tuple(report._replace(stamp=-np.inf) for report in self.snapshot.sensors)
        self.snapshot = Snapshot.empty()._replace(sensors=silent)
        self._overdue: dict[str, int] = {}
        self._memory, self._cover, self._visibility = VoxelMemory(), SphereCover(self._cluster), Visibility()
        self._tracker, self._tracked, self._feeds, self._untidy_scans = Tracker(), NO_MOVERS, Feeds(), 0

    def observe(
        self,
        points: Any,
        world_from_sensor: Any,
        stamp: float,
        *,
        sensor: str = "points",
        body_position: Any = None,
    ) -> Snapshot:
        """Take in (N, 3) `points` of the sensor's frame. A repeated or overtaken scan changes nothing.

        `body_position` is the vehicle's at `stamp`, and by default the sensor's. Raises CamplanError.
        """
        stamp = checked_number("stamp", stamp)
        scan = read_scan(points, world_from_sensor, body_position, self.config)
        if self._is_news(sensor, stamp):
            voxels = self._memory.voxels[: self._memory.count]
            covered = is_covered(scan, voxels)
            if not covered:
                self._take_in(with_blind_sectors(scan, voxels), stamp)
            self._report(SensorReport(sensor, stamp, covered))
        return self.snapshot

    def observe_spheres(
        self, centers: Any, radii: Any, velocities: Any, stamp: float, *, source: str = "spheres"
    ) -> Snapshot:
        """Take in all the spheres that a `source` knows at `stamp`. Raises CamplanError."""
        stamp, spheres = checked_number("stamp", stamp), checked_spheres(centers, radii, velocities)
        if self._is_news(source, stamp):
            self._gather_spheres(reindex=self._feeds.take(source, spheres, stamp))
            self._report(SensorReport(source, stamp, covered=False, scans=False))
        return self.snapshot

    def forget_before(self, stamp: float) -> None:
        """Odometry jumped at `stamp`: drop what came before, and ignore what is stamped before."""
        self._valid_since = stamp
        if self.snapshot.since < stamp:
            self.reset()

    def _is_news(self, name: str, stamp: float) -> bool:
        latest = next((report.stamp for report in self.snapshot.sensors if report.name == name), -np.inf)
        self._overdue[name] = self._overdue.get(name, 0) + 1 if stamp < latest - _OVERDUE else 0
        if self._overdue[name] > _MOST_OVERDUE:
            latest, self._tracker = -np.inf, Tracker()
        return stamp > latest and stamp >= self._valid_since

    def _report(self, report: SensorReport) -> None:
        others = [other for other in self.snapshot.sensors if other.name != report.name]
        self.snapshot = self.snapshot._replace(
            sensors=(*others, report), since=min(self.snapshot.since, report.stamp)
        )

    def _gather_spheres(self, reindex: bool) -> None:
        if reindex:
            still = np.concatenate([self._cover.spheres, *self._feeds.still])
            self.snapshot = self.snapshot._replace(spheres=build_index(still))
        self.snapshot = self.snapshot._replace(movers=np.concatenate([self._tracked, *self._feeds.moving]))

    def _take_in(self, scan: Scan, stamp: float) -> None:
        memory = self._memory
        eye, reach = as_vector(scan.sight.world_from_sensor[:3, 3]), scan.sight.reach
        self._untidy_scans += 1
        tidy = self._untidy_scans > _TIDY_EVERY or memory.count + min(len(scan.points), MOST_HITS) > CAPACITY
        if tidy:
            self._forget_the_farthest(eye, reach)
        hits = thin(scan, self.snapshot.ground)
        new = memory.new_among(hits, index_at(self._tracked, stamp), stamp)
        self._tracker.update(hits, new, scan, self.snapshot, stamp)
        memory.add_hits(hits, eye, stamp)
        nearby = memory.within(eye, reach + TILE_DIAGONAL)
        self._tracker.erase_trails(memory.voxels, nearby)
        memory.weigh(scan, nearby)
        ground, on_ground = fit_ground(memory.voxels, nearby, eye, reach + TILE_DIAGONAL)
        self._tracked = self._tracker.movers()
        self._gather_spheres(reindex=self._cover.update(memory.voxels, nearby, on_ground, eye, reach) or tidy)
        self._visibility.update(scan, self.config)
        self.snapshot = self.snapshot._replace(ground=ground, seen=self._visibility.seen)

    def _forget_the_farthest(self, eye: Vector, reach: float) -> None:
        """Keep memory bounded: drop the ground that is out of reach, then obstacles from afar inwards."""
        self._untidy_scans = 0
        voxels, radius = self._memory.voxels[: self._memory.count], _FARTHEST_MEMORY
        while True:
            wanted = self._cover.forget_beyond(voxels, eye, radius)
            nearby = self._memory.within(eye, min(radius, reach + TILE_DIAGONAL))
            wanted[nearby] |= (voxels["state"][nearby] != EMPTY) & ~voxels["obstacle"][nearby]
            small = len(self._cover.spheres) <= _MOST_SPHERES and wanted.sum() <= CAPACITY // 3
            if small or radius <= _NEAREST_MEMORY:
                break
            radius *= 0.8
        self._memory.keep(wanted)

    def _compile(self) -> None:
        """Run every kernel once, on a wall, so that no scan waits for the compiler."""
        self.reset()
        y, z = np.meshgrid(np.linspace(-0.3, 0.3, 20), np.linspace(-0.3, 0.3, 20))
        wall = np.column_stack([np.full(y.size, 2.0), y.ravel(), z.ravel()])
        scan = read_scan(wall, np.eye(4), None, Config())
        self._take_in(scan, 0.0)
        self._take_in(scan, 0.1)
        is_covered(scan._replace(returns=0), self._memory.voxels[: self._memory.count])
        self._forget_the_farthest((0.0, 0.0, 0.0), scan.sight.reach)
