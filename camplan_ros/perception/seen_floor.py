"""Marks the floor over which each scan shows a wheeled vehicle's path to be clear."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.angles import azimuth_and_elevation, quick_atan2
from camplan_ros.geometry.lattice import Cell, cell_of
from camplan_ros.geometry.sphere_index import RADIUS, SphereIndex, nearest_surface
from camplan_ros.geometry.vectors import Vector, distance, level, origin_of, row, sub, turned_into
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import Scan, ScanSetup, gap_to_body
from camplan_ros.perception.sensor_set import SensorSet
from camplan_ros.perception.standstill import Standstill
from camplan_ros.perception.visibility import Viewpoints, moved_window, window_width
from camplan_ros.perception.voxel_filter import RAISED
from camplan_ros.world.body import LOWEST_TOP, Body, distance_to_body, reach_of
from camplan_ros.world.ground import Ground, floor_at
from camplan_ros.world.seen import SeenSpace, bin_of, in_view
from camplan_ros.world.snapshot import Snapshot

_CELL = 0.05  # metres
_BEARINGS = 360
_RUN_UP = 0.6  # metres straight ahead that count as seen at the start, when a sensor cannot look so near
_SET_OFF, _MOST_PRESUMED = 0.3, 3.0  # metres from the start; and round it, that no turn can show
_UNEVEN = 1.8  # times the blind range on level ground, which a slope may hide
_THICKNESS = 0.3  # metres
_ANY_SLOPE = -2.0, 2.0


class SeenFloor:
    """`seen` is a window one cell high, at z = 0, that moves with the vehicle."""

    def __init__(self) -> None:
        self.seen, self._viewpoints = SeenSpace.nothing(), Viewpoints()
        self._laser_is_primary: bool | None = None
        self.standstill = Standstill()

    def update(
        self, scan: Scan, known: Snapshot, config: Config, sensors: SensorSet, sensor: str, stamp: float
    ) -> None:
        """If the primary sensor sees in 3D, a laser clears only the floor that is too near for that one."""
        setup, ground, primary = scan.setup, known.ground, sensors.setup_of(sensors.primary)
        starting, self._laser_is_primary = primary.planar is not self._laser_is_primary, primary.planar
        if starting:
            self.seen, self._viewpoints = SeenSpace.nothing(), Viewpoints()
        half = math.ceil((window_width(sensors.reach, config) + reach_of(setup.shape)) / _CELL)
        x, y, _ = cell_of(setup.body, _CELL)
        corner = x - half, y - half, 0
        cells = moved_window(self.seen.cells, self.seen.corner, corner, (2 * half + 1, 2 * half + 1, 1))
        ranges = _clear_ranges(scan.points, setup, ground)
        _shade(ranges, known.spheres.table, setup)
        if setup.planar and not primary.planar:
            ranges = np.minimum(ranges, _blind_range(primary, _pitch_of(primary)))
        views = self.seen.views
        is_at_start = starting or math.dist(views.start[:2], setup.body[:2]) < _SET_OFF
        # Looking down may be the ground's doing, and then shows no more of it.
        blind = min(_blind_range(setup, max(_pitch_of(setup), 0.0)), _MOST_PRESUMED)
        blind *= sensor == sensors.primary and not setup.planar
        _mark(cells, corner, scan, ground, known.spheres, ranges, starting, _UNEVEN * blind * is_at_start)
        if sensor != sensors.primary:
            self.seen = self.seen._replace(cells=cells, corner=corner)
            return
        self.standstill.update(ranges, setup, stamp)
        pose = setup.world_from_sensor
        views = self._viewpoints.add(sensor, setup, 0.0, float(config.safety.margin))
        views = views._replace(blind=max(views.blind, blind - reach_of(setup.shape)))
        self.seen = SeenSpace(cells, corner, setup.fov, pose, scan.depths, _ANY_SLOPE, views, False, _CELL)


def _pitch_of(setup: ScanSetup) -> float:
    """Radians by which the sensor looks up."""
    return math.asin(min(max(setup.world_from_sensor[2, 0], -1.0), 1.0))


def _blind_range(setup: ScanSetup, pitch: float) -> float:
    """Metres within which the body's top is under the sensor's view, however the vehicle turns."""
    pose, (_, lowest, highest) = setup.world_from_sensor, setup.fov
    dip = (-lowest if pose[2, 2] > 0.0 else highest) - pitch
    above = max(pose[2, 3] - setup.body[2] - setup.shape.height, 0.0)
    return above / math.tan(min(max(dip, 0.02), 1.5))


@lean_kernel
def _bearing_of(offset: Vector) -> int:
    return int((quick_atan2(offset[1], offset[0]) + math.pi) * (_BEARINGS / math.tau)) % _BEARINGS


@kernel
def _clear_ranges(points: Array, setup: ScanSetup, ground: Ground) -> Array:
    """For each bearing in the world, the level range of the first return that the body would hit."""
    ranges = np.full(_BEARINGS, setup.sure_reach)
    for index in range(len(points)):
        point = row(points, index)
        if setup.planar or RAISED < point[2] - floor_at(ground, point, setup.body) < max(
            setup.shape.height, LOWEST_TOP
        ):
            offset = sub(point, origin_of(setup.world_from_sensor))
            bearing, level = _bearing_of(offset), math.sqrt(offset[0] ** 2 + offset[1] ** 2)
            for beside in (bearing - 1, bearing, (bearing + 1) % _BEARINGS):
                ranges[beside] = min(ranges[beside], level)
    return ranges


@lean_kernel
def _shade(ranges: Array, spheres: Array, setup: ScanSetup) -> None:
    """Shorten the `ranges` behind what is known at the sensor's height, but is too near to return."""
    x, y, z = origin_of(setup.world_from_sensor)
    for sphere in range(len(spheres)):
        offset, radius = sub(row(spheres, sphere), (x, y, z + setup.lift)), spheres[sphere, RADIUS] + _CELL
        depth = math.hypot(offset[0], offset[1])
        if radius < depth < setup.min_range and abs(offset[2]) < radius:
            half = math.ceil(math.asin(radius / depth) * _BEARINGS / math.tau)
            for bearing in range(_bearing_of(offset) - half, _bearing_of(offset) + half + 1):
                ranges[bearing % _BEARINGS] = min(ranges[bearing % _BEARINGS], depth)


@lean_kernel
def _mark(
    cells: Array,
    corner: Cell,
    scan: Scan,
    ground: Ground,
    spheres: SphereIndex,
    ranges: Array,
    starting: bool,
    presumed: float,
) -> None:
    """Within `presumed` metres, what lies under the view counts as seen."""
    setup = scan.setup
    for i in range(cells.shape[0]):
        for j in range(cells.shape[1]):
            if not cells[i, j, 0]:
                center = (corner[0] + i + 0.5) * _CELL, (corner[1] + j + 0.5) * _CELL, setup.body[2]
                offset = sub(center, origin_of(setup.world_from_sensor))
                clear = offset[0] ** 2 + offset[1] ** 2 < ranges[_bearing_of(offset)] ** 2
                is_near = offset[0] ** 2 + offset[1] ** 2 < presumed**2
                cells[i, j, 0] = (
                    (
                        clear
                        and (_is_in_view(scan, ground, center) or (is_near and _is_faced(scan, center)))
                        and not _may_hide_more(setup, spheres, center)
                    )
                    or gap_to_body(setup, center) < -_CELL
                    or (starting and _is_granted(scan, center))
                )


@lean_kernel
def _may_hide_more(setup: ScanSetup, spheres: SphereIndex, place: Vector) -> bool:
    """Whether `place` is too near to return anything, and beside a thing whose far side may reach there."""
    middle = place[0], place[1], place[2] + setup.lift + setup.shape.height / 2
    is_blind = distance(level(place), level(origin_of(setup.world_from_sensor))) < setup.min_range
    return is_blind and nearest_surface(spheres, middle, _THICKNESS)[0] < _THICKNESS


@lean_kernel
def _is_in_view(scan: Scan, ground: Ground, place: Vector) -> bool:
    """Whether the sensor looks over `place` at some height that the body would take up."""
    setup, floor = scan.setup, floor_at(ground, place, scan.setup.body)
    for share in (1.0, 0.6, 0.2):
        point = place[0], place[1], floor + share * setup.shape.height
        offset = turned_into(setup.world_from_sensor, sub(point, origin_of(setup.world_from_sensor)))
        azimuth, elevation = azimuth_and_elevation(offset)
        if in_view(setup.fov, azimuth, elevation, 0.0) and scan.depths[bin_of(azimuth, elevation)] > 0.0:
            return True
    return False


@lean_kernel
def _is_faced(scan: Scan, place: Vector) -> bool:
    pose = scan.setup.world_from_sensor
    azimuth, elevation = azimuth_and_elevation(turned_into(pose, level(sub(place, origin_of(pose)))))
    return abs(azimuth) <= scan.setup.fov.half_width and scan.depths[bin_of(azimuth, elevation)] > 0.0


@lean_kernel
def _is_granted(scan: Scan, place: Vector) -> bool:
    """At the start there is room to turn on the spot, and to set off unless the view ahead is blocked."""
    setup, shape = scan.setup, scan.setup.shape
    (x, y, _), offset = sub(place, setup.body), level(sub(place, origin_of(setup.world_from_sensor)))
    azimuth, elevation = azimuth_and_elevation(turned_into(setup.world_from_sensor, offset))
    if (
        x * setup.facing[0] + y * setup.facing[1] > shape.ahead
        and scan.depths[bin_of(azimuth, elevation)] == 0.0
    ):
        return False
    run_up = Body(shape.ahead + _RUN_UP, 0.0, shape.side, shape.rounding, shape.height)
    turning = distance(place, setup.body) < reach_of(shape) + _CELL
    return turning or distance_to_body(run_up, setup.body, setup.facing, place) < 2 * _CELL
