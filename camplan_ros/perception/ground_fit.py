"""Finds the ground among the remembered voxels, however it slopes and wherever it lies."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.lattice import cell_of
from camplan_ros.geometry.vectors import Vector, distance, level, norm, row, scale, set_row, sub
from camplan_ros.jit import Array, kernel, lean_kernel, wide_kernel
from camplan_ros.perception.ground_cells import (
    BORDER,
    JOINED,
    RISE,
    GroundCells,
    add_terraces,
    flatten_to_slope,
    ground_candidates,
)
from camplan_ros.perception.occupancy import EMPTY, SOLID
from camplan_ros.perception.range_image import column_of, set_column
from camplan_ros.perception.voxel_filter import place_of
from camplan_ros.world.ground import GROUND_CELL, NO_GROUND, STEEPEST, Ground, height_at

_BAND = 0.1  # metres above the local plane that still count as ground
_STRAY, _WELL_MEASURED = 0.06, 6  # metres more for a voxel with fewer returns: a grazing beam errs
_DRIFT, _MOST_DRIFT = 0.002, 0.15  # metres a scan by which odometry's height may wander, and in all
_ROUGHNESS = 0.05  # metres
_BARE = 0.25  # metres above a cell's lowest point, from which something stands in it
_WINDOW, _WIDE_WINDOW = 2, 6  # cells either side that share in a plane; the second where the first fails
_WELL_SUPPORTED = 12  # cells
_WIDEST_HOLE = 4.0  # metres from seen ground over which its height is carried on, as under a lidar
_LOW = 0.4  # metres above the plane, under which a voxel waits for the next fit
_DUSTY = 4.0  # metres, within which ground is solid at once, and dust could make a slope of a wire
_NO_PLANE = math.nan, math.nan, math.nan


class GroundFit(NamedTuple):
    ground: Ground
    known: Array  # the cells whose height is seen, or carried on from near by
    on_ground: Array  # the voxels that need no sphere, as they are on the ground or under it
    planes: Array  # of each cell, or NaN; over its place from the first corner, and from the height `z`
    z: float
    slopes: Array  # rise over run, of the cells whose plane is well supported; else 0
    lowest: Array  # each cell's lowest surface, from the height `z`; inf if it held nothing solid

    @staticmethod
    def nothing() -> GroundFit:
        planes, slopes = np.full((2, 2, 3), np.nan, np.float32), np.zeros((2, 2))
        nowhere, lowest = np.zeros((2, 2), bool), np.full((2, 2), np.inf, np.float32)
        return GroundFit(Ground.unknown(), nowhere, np.zeros(0, bool), planes, 0.0, slopes, lowest)


@lean_kernel
def height_over(fit: GroundFit, point: Vector) -> float:
    """Metres from the plane of its cell up to `point`; NaN if that has none."""
    place = sub(point, (fit.ground.x, fit.ground.y, fit.z))
    i, j = math.floor(place[0] / GROUND_CELL), math.floor(place[1] / GROUND_CELL)
    if not (0 <= i < len(fit.planes) and 0 <= j < len(fit.planes)):
        return math.nan
    return _above((fit.planes[i, j, 0], fit.planes[i, j, 1], fit.planes[i, j, 2]), place)


def fit_ground(
    voxels: Array, nearby: Array, sensor: Vector, reach: float, scan_number: int, wheels: float = math.nan
) -> GroundFit:
    """The ground within `reach` of the `sensor`, among the `nearby` voxels. Reflections are erased.

    Ground is the lowest thing in its cell, rises no faster than STEEPEST from all that is lower
    (the sensor included), and is seen from above. For a vehicle whose `wheels` stand at that height, all
    that joins ground without a step is ground too, as a ramp and its platform are.
    """
    half = math.ceil(reach / GROUND_CELL) + BORDER + 1
    x, y = ((math.floor(value / GROUND_CELL) - half) * GROUND_CELL for value in sensor[:2])
    corner = x, y, sensor[2]
    places = _places(voxels, nearby, corner, sensor, scan_number)
    lowest, solid, bare, footed = _lowest_points(places, 2 * half + 1)
    cells = ground_candidates(lowest[..., 2].copy(), bare, footed)
    terraced = not math.isnan(wheels)
    if terraced:
        add_terraces(cells, lowest[..., 2].copy(), bare, wheels - sensor[2])
    planes, slopes = _planes(lowest, solid, cells, sub(sensor, corner), terraced)
    heights = np.full(planes.shape[:2], np.inf, np.float32)
    on_ground = _classify(voxels, nearby, places, planes, cells, heights)
    _fill(heights)
    ground = Ground(heights.astype(float) + sensor[2], x, y)
    surfaces = np.where(solid, lowest[..., 2], np.float32(np.inf))
    return GroundFit(ground, cells.known, on_ground, planes, sensor[2], slopes, surfaces)


@kernel
def awaiting_fit(voxels: Array, nearby: Array, fit: GroundFit, sensor: Vector, near: float) -> Array | None:
    """The `nearby` voxels that an earlier `fit` cannot tell from ground, in place of its `on_ground`.

    None if one of them cannot wait: it stands out so `near` the `sensor`, where the fit had seen nothing.
    """
    waiting = np.zeros(len(nearby), np.bool_)
    for index in range(len(nearby)):
        voxel, point = voxels[nearby[index]], place_of(voxels[nearby[index]])
        if voxel.state != SOLID or voxel.obstacle:
            continue
        if _is_surveyed(fit, point):
            waiting[index] = height_over(fit, point) < max(_LOW, _BAND + _MOST_DRIFT + voxel.error)
        elif point[2] > height_at(fit.ground, point) + _BAND and distance(point, sensor) < near:
            return None
        else:
            waiting[index] = True
    return waiting


@lean_kernel
def _is_surveyed(fit: GroundFit, point: Vector) -> bool:
    """Whether its cell had something as low when it was fitted. A ceiling says nothing of the floor."""
    place = sub(point, (fit.ground.x, fit.ground.y, fit.z))
    i, j, _ = cell_of(place, GROUND_CELL)
    return 0 <= i < len(fit.lowest) and 0 <= j < len(fit.lowest) and place[2] > fit.lowest[i, j] - _BARE


_PLACE_RECORD = np.dtype(
    [
        *((axis, np.float32) for axis in "xyz"),  # from the grid's corner and the sensor's height
        ("error", np.float32),  # metres by which its height may be wrong
        ("band", np.float32),  # metres above the plane, within which it is ground
        ("i", np.uint16),
        ("j", np.uint16),
        ("returns", np.float32),
        ("state", np.uint8),
    ],
    align=True,
)


@kernel
def _places(voxels: Array, nearby: Array, corner: Vector, sensor: Vector, scan_number: int) -> Array:
    """What the fit needs of each voxel, packed: it is read several times."""
    places = np.empty(len(nearby), _PLACE_RECORD)
    for index in range(len(nearby)):
        voxel, place = voxels[nearby[index]], places[index]
        place.x, place.y, place.z = sub(place_of(voxel), corner)
        place.i, place.j = place.x * (1 / GROUND_CELL), place.y * (1 / GROUND_CELL)
        is_speck = (voxel.state != SOLID) & (distance(place_of(voxel), sensor) < _DUSTY)
        place.returns, place.state = voxel.returns, EMPTY if is_speck else voxel.state
        tilt, drift = voxel.error, min(_DRIFT * (scan_number - voxel.last_hit), _MOST_DRIFT)
        place.error = tilt + drift + _BARE * (voxel.state != SOLID)
        stray = _STRAY * (voxel.returns < _WELL_MEASURED)
        # What is an obstacle already must sink well into the band, or it would flicker.
        place.band = max(_BAND + stray, math.sqrt(_BAND**2 + tilt**2)) + (-0.02 if voxel.obstacle else drift)
    return places


@kernel
def _lowest_points(places: Array, size: int) -> tuple[Array, Array, Array, Array]:
    """Each cell's lowest surface; whether it holds more than speckle; is bare; and something rises from it.

    A voxel that was seen from near by beats a slightly lower one from afar. The surface is the mean of
    all that is level with it, since the lowest return of a noisy floor is well below that floor.
    """
    bound, height = np.full((size, size), np.inf, np.float32), np.empty((size, size), np.float32)
    for place in places:
        if place.state != EMPTY and place.z + place.error < bound[place.i, place.j]:
            bound[place.i, place.j], height[place.i, place.j] = place.z + place.error, place.z
    sums, solid = np.zeros((size, size, 4), np.float32), np.zeros((size, size), np.bool_)
    bare, footed = bound < math.inf, np.zeros_like(solid)
    for place in places:
        i, j, is_there = place.i, place.j, place.state != EMPTY
        is_level = place.z + place.error < bound[i, j] + _BAND and place.z > height[i, j] - _BAND
        weight = place.returns if is_there and is_level else 0.0
        for axis, value in enumerate((place.x, place.y, place.z, np.float32(1))):
            sums[i, j, axis] += weight * value
        solid[i, j] |= place.state == SOLID
        footed[i, j] |= is_there and 1.5 * _BAND < place.z - height[i, j] < _BARE + _BAND
        bare[i, j] &= not (
            place.state == SOLID
            and height[i, j] + _BARE + place.error < place.z < max(height[i, j], 0.0) + 2 * _BARE
        )
    for i in range(size):
        for j in range(size):
            total = sums[i, j, 3]
            set_row(sums[i], j, scale(row(sums[i], j), 1 / total) if total > 0.0 else (0.0, 0.0, math.inf))
    return sums, solid, bare, footed


@lean_kernel
def _above(plane: Vector, point: Vector) -> float:
    return point[2] - plane[0] - plane[1] * point[0] - plane[2] * point[1]


@lean_kernel
def _height_of(plane: Vector, i: int, j: int) -> float:
    """In the middle of a cell."""
    return -_above(plane, ((i + 0.5) * GROUND_CELL, (j + 0.5) * GROUND_CELL, 0.0))


@wide_kernel
def _fit_plane(points: Array, count: int, under: Vector) -> tuple[Vector, int]:
    """z = a + b x + c y through the points that are not above the plane `under`, and their number."""
    n = x = y = z = xx = xy = yy = xz = yz = 0.0
    for index in range(count):
        weight = 1.0 if _above(under, column_of(points, index)) < _ROUGHNESS else 0.0
        u, v, w = scale(column_of(points, index), weight)
        n, x, y, z = n + weight, x + u, y + v, z + w
        xx, xy, yy, xz, yz = xx + u * u, xy + u * v, yy + v * v, xz + u * w, yz + v * w
    ridge = 0.03  # keeps the plane level across a single ring of a lidar
    xx, xy, yy = xx - x * x / n + ridge, xy - x * y / n, yy - y * y / n + ridge
    xz, yz = xz - x * z / n, yz - y * z / n
    b, c = (xz * yy - yz * xy) / (xx * yy - xy * xy), (yz * xx - xz * xy) / (xx * yy - xy * xy)
    return ((z - b * x - c * y) / n, b, c), int(n)


@lean_kernel
def _window(lowest: Array, candidates: Array, i: int, j: int, half: int, points: Array) -> int:
    count = 0
    for a in range(i - half, i + half + 1):
        line, wanted = lowest[a, j - half : j + half + 1], candidates[a, j - half : j + half + 1]
        for b in range(len(line)):
            set_column(points, count, row(line, b))
            count += wanted[b]
    return count


@lean_kernel
def _own_terrace(lowest: Array, likely: Array, i: int, j: int, points: Array) -> int:
    """As `_window`, but only the cells that join this one, directly or by the one between."""
    count, own = 0, lowest[i, j, 2]
    for a in range(-_WINDOW, _WINDOW + 1):
        for b in range(-_WINDOW, _WINDOW + 1):
            height, between = lowest[i + a, j + b, 2], lowest[i + int(a / 2), j + int(b / 2), 2]
            joins = min(abs(height - own), max(abs(height - between), abs(between - own))) < JOINED
            set_column(points, count, row(lowest[i + a], j + b))
            count += likely[i + a, j + b] and joins
    return count


@kernel
def _planes(
    lowest: Array, solid: Array, cells: GroundCells, sensor: Vector, terraced: bool
) -> tuple[Array, Array]:
    """A plane for each cell that has ground about it, or else NaN; and the slopes of a GroundFit.

    The likely cells come first: the foot of a wall lies above the ground, or in a puddle below it.
    """
    size = len(lowest)
    planes, slopes = np.full((size, size, 3), np.nan, np.float32), np.zeros((size, size))
    points = np.empty((3, (2 * _WIDE_WINDOW + 1) ** 2))
    for i in range(_WIDE_WINDOW, size - _WIDE_WINDOW):
        for j in range(_WIDE_WINDOW, size - _WIDE_WINDOW):
            if terraced and solid[i, j] and cells.likely[i, j]:
                count = _own_terrace(lowest, cells.likely, i, j, points)
                plane = _ground_plane(points, count if count >= _WELL_SUPPORTED // 2 else 0, sensor)
                set_row(planes[i], j, plane)
                slopes[i, j] = math.hypot(plane[1], plane[2]) if count >= _WELL_SUPPORTED else 0.0
            if solid[i, j] and math.isnan(planes[i, j, 0]):
                for chosen, half in (
                    (cells.likely, _WINDOW),
                    (cells.likely, _WIDE_WINDOW),
                    (cells.possible, _WINDOW),
                ):
                    plane = _ground_plane(points, _window(lowest, chosen, i, j, half, points), sensor)
                    if _height_of(plane, i, j) < cells.ceiling[i, j] + 2 * _BAND:
                        set_row(planes[i], j, plane)
                        break
    return planes, slopes


@lean_kernel
def _ground_plane(points: Array, count: int, sensor: Vector) -> Vector:
    """The plane of `points` without what stands on it, if that is gentle and seen from above; else NaN."""
    if count < 3:
        return _NO_PLANE
    plane, _ = _fit_plane(points, count, (math.inf, 0.0, 0.0))
    if _any_above(points, count, plane):
        plane, _ = _fit_plane(points, count, plane)
        plane, count = _fit_plane(points, count, plane)
    tilt_error = 0.03 * norm(level(sub(column_of(points, 0), sensor)))
    gentle = plane[1] ** 2 + plane[2] ** 2 < (1.2 * STEEPEST) ** 2
    return plane if count >= 3 and gentle and _above(plane, sensor) > -tilt_error else _NO_PLANE


@lean_kernel
def _any_above(points: Array, count: int, plane: Vector) -> bool:
    above = 0
    for index in range(count):
        above += _above(plane, column_of(points, index)) >= _ROUGHNESS
    return above > 0


@kernel
def _classify(
    voxels: Array, nearby: Array, places: Array, planes: Array, cells: GroundCells, heights: Array
) -> Array:
    """Which voxels are ground, or under it. Each cell's height is set to clear them."""
    on_ground = np.empty(len(places), np.bool_)
    for index in range(len(places)):
        place = places[index]
        i, j = place.i, place.j
        plane = planes[i, j, 0], planes[i, j, 1], planes[i, j, 2]
        above = _above(plane, place_of(place))
        is_solid_below = (above > -2 * _BAND) | (place.z < cells.road[i, j] < math.inf)
        on_ground[index] = (place.state != EMPTY) & (above < place.band) & is_solid_below
        if on_ground[index]:
            middle = _height_of(plane, i, j)
            top = middle + min(max(above, 0.0), _BAND)
            heights[i, j] = top if heights[i, j] == math.inf else max(heights[i, j], top)
        if place.z < cells.deepest[i, j]:
            voxels[nearby[index]].state = EMPTY
    return on_ground


@kernel
def _fill(heights: Array) -> None:
    """Give each unknown cell the middle of the heights that the slope allows, or less far from any."""
    size = len(heights)
    highest, negated_lowest = heights.copy(), heights.copy()
    for i in range(size):
        for j in range(size):
            if heights[i, j] < math.inf:
                negated_lowest[i, j] = -heights[i, j]
    highest[size // 2, size // 2] = min(highest[size // 2, size // 2], 0.0)
    flatten_to_slope(highest, RISE)
    flatten_to_slope(negated_lowest, RISE)
    for i in range(size):
        for j in range(size):
            low, uncertainty = -negated_lowest[i, j], (highest[i, j] + negated_lowest[i, j]) / 2
            if uncertainty == math.inf:
                heights[i, j] = NO_GROUND
            elif heights[i, j] == math.inf:
                heights[i, j] = low + uncertainty - 4.0 * max(0.0, uncertainty - STEEPEST * _WIDEST_HOLE)
