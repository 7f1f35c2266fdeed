"""Turns each scan into a Snapshot."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from camplan_ros.checks import checked_number, checked_pose, checked_spheres
from camplan_ros.config import Config, SensorConfig
from camplan_ros.geometry.sphere_index import RADIUS, build_index
from camplan_ros.geometry.vectors import as_vector
from camplan_ros.jit import Array
from camplan_ros.perception.blindness import (
    is_covered,
    known_places,
    with_blind_range,
    with_blind_sectors,
    with_holes,
)
from camplan_ros.perception.clusters import clusterer
from camplan_ros.perception.deskew import Sweep
from camplan_ros.perception.edges import EdgeDetector
from camplan_ros.perception.health import Coverage, SensorHealth
from camplan_ros.perception.layer import SCANS_TO_GROUND, VoxelLayer
from camplan_ros.perception.scan import Scan, checked_points, read_scan
from camplan_ros.perception.seen_floor import SeenFloor
from camplan_ros.perception.sensor_set import SensorSet
from camplan_ros.perception.sightlines import count_passed
from camplan_ros.perception.steps import StepDetector
from camplan_ros.perception.visibility import Visibility
from camplan_ros.world.body import LOWEST_TOP
from camplan_ros.world.ground import height_at
from camplan_ros.world.movers import MOVER_COLUMNS, NO_MOVERS, SPREAD, STAMP, UNTIL, VELOCITY
from camplan_ros.world.snapshot import SensorReport, Snapshot

_OVERDUE, _MOST_OVERDUE = 2.0, 5  # seconds behind the newest, and inputs in a row: the newest was wrong
_SLOW = 0.2  # metres a second; paths go round what is slower, as round anything that stands
_PAST_THE_GROUND = 2.0  # times the range at which the lowest beam lands
_SPREAD = 0.2  # metres a second
_AT_HAND, _MOST_AT_HAND = 4.0, 4000  # metres, and returns
ONLY_PLANAR = (
    "A planar laser cannot see edges, holes or stairs. Keep the robot from them with fence.*, or add a "
    "sensor that sees the floor."
)


class Perception:
    """Knows nothing of targets. `snapshot` is the latest that `observe` made.

    `most_range` cuts every sensor's range to so many metres, for a computer that cannot keep up.
    """

    def __init__(self, config: Config) -> None:
        self.config, self.most_range = config, np.inf
        self._cluster = clusterer(config.perception.clusterer)
        self.snapshot, self._valid_since = Snapshot.empty(), -np.inf
        self._healths: dict[str, SensorHealth] = {}
        self._coverages: dict[str, Coverage] = {}
        self._compile()
        self.reset()
        self._layers[config.sensor.vertical_fov == 0] = VoxelLayer(self._cluster)  # ahead of the first scan

    def reset(self) -> None:
        """Forget everything, but for which sources must keep sending."""
        silent = tuple(report._replace(stamp=-np.inf) for report in self.snapshot.sensors)
        self.snapshot = Snapshot.empty()._replace(sensors=silent)
        self._overdue: dict[str, int] = {}
        self._layers: dict[bool, VoxelLayer] = defaultdict(
            lambda: VoxelLayer(self._cluster)
        )  # by whether planar
        self._floor, self._steps, self._sources = SeenFloor(), StepDetector(), SphereSources()
        self._edges, self._returns = EdgeDetector(), dict[str, Array]()
        self._sensors = SensorSet()  # of both layers, which share the floor

    def observe(
        self,
        points: Any,
        world_from_sensor: Any,
        stamp: float,
        *,
        sensor: str = "points",
        body_position: Any = None,
        body_yaw: float | None = None,
        view: SensorConfig | None = None,
        sweep: Sweep | None = None,
        holes: Array | None = None,
    ) -> Snapshot:
        """Take in (N, 3) `points` of the sensor's frame. A repeated or overtaken scan changes nothing.

        `body_position` and `body_yaw` are the vehicle's at `stamp`, and by default the sensor's. `view`
        describes this sensor, in place of its parameters. A `sweep` deskews the points. `holes` are the
        (K, 3) directions of a depth image's invalid pixels. Raises CamplanError.
        """
        stamp, points = checked_number("stamp", stamp), checked_points(points)
        view = view or self.config.view_of(sensor)
        if view.max_range > self.most_range:
            view = self._cut_short(view, checked_pose("world_from_sensor", world_from_sensor))
        scan = read_scan(points, world_from_sensor, body_position, self.config, body_yaw, view, sweep)
        if self._is_news(sensor, stamp):
            if sensor not in self._healths:
                self._healths[sensor], self._coverages[sensor] = SensorHealth(sensor), Coverage(sensor)
            health, coverage = self._healths[sensor], self._coverages[sensor]
            usable, fault = health.check(
                points, coverage.limited(scan), self._layers[scan.setup.planar].voxels
            )
            if usable:
                scan = self._as_far_as_seen(scan, coverage, holes)
                self._take_in(scan, stamp + (sweep.middle if sweep else 0.0), sensor)
            self._report(SensorReport(sensor, stamp, fault, notice=coverage.notice or self._planar_notice()))
        return self.snapshot

    def observe_spheres(
        self, centers: Any, radii: Any, velocities: Any, stamp: float, *, source: str = "spheres"
    ) -> Snapshot:
        """Take in all the spheres that a `source` knows at `stamp`. Raises CamplanError."""
        stamp, spheres = checked_number("stamp", stamp), checked_spheres(centers, radii, velocities)
        if self._is_news(source, stamp):
            self._gather_spheres(reindex=self._sources.take(source, spheres, stamp))
            self._report(SensorReport(source, stamp, scans=False))
        return self.snapshot

    def forget_before(self, stamp: float) -> None:
        """Odometry jumped at `stamp`: drop what came before, and ignore what is stamped before."""
        self._valid_since = stamp
        if self.snapshot.since < stamp:
            edges = self._edges
            self.reset()
            self._edges = EdgeDetector(edges)

    def forget_obstacles(self) -> None:
        """All but the edges, which could not be found again from close by."""
        edges = self._edges
        self.reset()
        self._edges = edges

    def _cut_short(self, view: SensorConfig, pose: Array) -> SensorConfig:
        """To `most_range`, but not short of the ground: edges and landing places show only there."""
        dip = view.vertical_fov / 2 - view.vertical_fov_center - math.asin(min(max(pose[2, 0], -1), 1))
        height = pose[2, 3] - height_at(self.snapshot.ground, as_vector(pose[:3, 3]))
        needed = _PAST_THE_GROUND * height / math.sin(min(dip, math.pi / 2)) if dip > 0 else math.inf
        return replace(view, max_range=min(view.max_range, max(self.most_range, needed)))

    def _is_news(self, name: str, stamp: float) -> bool:
        latest = next((report.stamp for report in self.snapshot.sensors if report.name == name), -np.inf)
        self._overdue[name] = self._overdue.get(name, 0) + 1 if stamp < latest - _OVERDUE else 0
        if self._overdue[name] > _MOST_OVERDUE:
            latest = -np.inf
            for layer in self._layers.values():
                layer.drop_tracks()
        return stamp > latest and stamp >= self._valid_since

    def _planar_notice(self) -> str:
        have_all_scanned = len(self._healths) > len(self.config.sensors)
        is_planar = all(planar or not layer.scans for planar, layer in self._layers.items())
        return ONLY_PLANAR if have_all_scanned and is_planar and True in self._layers else ""

    def _report(self, report: SensorReport) -> None:
        others = [other for other in self.snapshot.sensors if other.name != report.name]
        self.snapshot = self.snapshot._replace(
            sensors=(*others, report), since=min(self.snapshot.since, report.stamp)
        )

    def _gather_spheres(self, reindex: bool) -> None:
        layers = self._layers.values()
        if reindex:
            still = [
                self._steps.spheres,
                self._edges.spheres,
                *(layer.still for layer in layers),
                *self._sources.still,
            ]
            self.snapshot = self.snapshot._replace(spheres=build_index(np.concatenate(still)))
        moving = [NO_MOVERS, *(layer.moving for layer in layers), *self._sources.moving]
        self.snapshot = self.snapshot._replace(movers=np.concatenate(moving))

    def _as_far_as_seen(self, scan: Scan, coverage: Coverage, holes: Array | None) -> Scan:
        """`scan`, claiming no open space where its silence has another cause."""
        layer = self._layers[scan.setup.planar]
        if coverage.learn(scan, known_places(layer.voxels, layer.ground, layer.fit.known)):
            layer.visibility, self._floor = Visibility(), SeenFloor()
        scan = with_blind_range(with_blind_sectors(coverage.limited(scan), layer.voxels), layer.voxels)
        ground = layer.ground if layer.scans >= SCANS_TO_GROUND else None
        return scan if holes is None else with_holes(scan, holes, layer.voxels, ground)

    def _take_in(self, scan: Scan, stamp: float, sensor: str) -> None:
        layer, vehicle = self._layers[scan.setup.planar], self.config.vehicle
        changed = layer.take_in(scan, stamp, self.config, sensor)
        if vehicle.wheeled and not scan.setup.planar:
            changed |= self._steps.update(scan, float(vehicle.max_step))
            changed |= self._edges.update(scan, layer.fit, vehicle, sensor)
        self._gather_spheres(reindex=changed)
        if not scan.setup.planar:
            self.snapshot = self.snapshot._replace(ground=layer.ground, seen=layer.visibility.seen)
        if vehicle.wheeled:
            self._sensors.add(sensor, scan)
            self._floor.update(
                scan, self.snapshot._replace(ground=layer.ground), self.config, self._sensors, sensor, stamp
            )
            self._returns[sensor] = _returns_at_hand(scan)
            self.snapshot = self.snapshot._replace(
                seen=self._floor.seen,
                edges=self._edges.edges,
                still_since=self._floor.standstill.since,
                returns=np.vstack(list(self._returns.values())),
            )

    def _compile(self) -> None:
        """Run every kernel once, on a wall, so that no scan waits for the compiler."""
        self.reset()
        y, z = np.meshgrid(np.linspace(-0.3, 0.3, 20), np.linspace(-0.3, 0.3, 20))
        wall = np.column_stack([np.full(y.size, 2.0), y.ravel(), z.ravel()])
        scan, layer = read_scan(wall, np.eye(4), None, Config()), self._layers[False]
        still = Sweep.of(np.zeros(len(wall), np.float32), lambda _: np.eye(4))
        self._take_in(read_scan(wall, np.eye(4), None, Config(), sweep=still), 0.0, "")
        self._take_in(self._as_far_as_seen(scan, Coverage(""), None), 0.1, "")
        self._take_in(scan, 0.2, "")
        with_holes(scan, wall, layer.voxels, layer.ground)
        count_passed(scan, scan.points)
        self._cut_short(Config().sensor, np.eye(4))
        SensorHealth("").check(scan.beams, scan, layer.voxels)
        is_covered(scan._replace(returns=0), layer.voxels)
        layer.forget_the_farthest((0.0, 0.0, 0.0), scan.setup.reach)


def _returns_at_hand(scan: Scan) -> Array:
    points, setup = scan.points, scan.setup
    if not setup.planar:
        heights = points[:, 2] - setup.body[2]
        points = points[(heights > LOWEST_TOP / 2) & (heights < max(setup.shape.height, LOWEST_TOP))]
    offsets = points[:, :2] - setup.body[:2]
    near = points[np.einsum("ij,ij->i", offsets, offsets) < _AT_HAND**2, :2]
    return near[:: len(near) // _MOST_AT_HAND + 1]


class SphereSources:
    """From the user's own detector, or a simulator's truth. Each source's latest replace its last."""

    def __init__(self) -> None:
        self._still: dict[str, Array] = {}
        self._moving: dict[str, Array] = {}

    @property
    def still(self) -> list[Array]:
        return list(self._still.values())

    @property
    def moving(self) -> list[Array]:
        return list(self._moving.values())

    def take(self, source: str, spheres: Array, stamp: float) -> bool:
        """Take (M, 7) centres, radii and velocities. True if what stands still has changed."""
        speeds = np.linalg.norm(spheres[:, VELOCITY:], axis=1)
        still = np.zeros((np.count_nonzero(speeds < _SLOW), 5))
        still[:, : RADIUS + 1] = spheres[speeds < _SLOW, : RADIUS + 1]
        still[:, RADIUS] += speeds[speeds < _SLOW]  # where it may creep within a second
        moving = np.empty((len(spheres) - len(still), MOVER_COLUMNS))
        moving[:, :SPREAD] = spheres[speeds >= _SLOW]
        moving[:, SPREAD], moving[:, STAMP], moving[:, UNTIL] = _SPREAD, stamp, np.inf
        changed = source not in self._still or not np.array_equal(still, self._still[source])
        self._still[source], self._moving[source] = still, moving
        return changed
