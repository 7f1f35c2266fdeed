"""Tells a sensor that sees nothing from one that has nothing to see.

The invalid pixels of a depth image, its holes, are open sky unless something should have shown there.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.vectors import dot, norm, origin_of, row, set_row, sub, turned_into
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.occupancy import SOLID
from camplan_ros.perception.range_image import depths_round
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sightlines import bin_in_sight
from camplan_ros.perception.voxel_filter import VOXEL, place_of
from camplan_ros.world.ground import GROUND_CELL, Ground, ray_to_ground
from camplan_ros.world.seen import BIN, COLUMNS, ROWS, bin_of

_FEWEST_EXPECTED = 3  # bins that should have had a return, before their silence means anything
_SHORT_RANGE = 0.5  # metres; what is nearer than so short a least range is at the body
_WIDEST_SHADOW = 5  # bins either side of a voxel
_SAMPLES = 8000  # voxels
_NEXT_TO_NONE = 50  # times fewer returns than bins
_MOST_HOLES = 40_000  # of an image's, which are enough to find the bins that they fill


def is_covered(scan: Scan, voxels: Array) -> bool:
    """Whether `scan` is next to empty, though its view is blocked or solid things should have shown."""
    if scan.returns * _NEXT_TO_NONE > scan.depths.size:
        return False
    expected = int(_expected(voxels, scan, 0.9, False).sum())
    return _is_capped(scan) or (expected >= _FEWEST_EXPECTED and scan.returns * _NEXT_TO_NONE < expected)


def with_blind_sectors(scan: Scan, voxels: Array) -> Scan:
    """`scan`, seeing nothing at the bearings where all is silent, even the ground that it knows nearby."""
    silent = np.isinf(scan.depths).all(axis=1)
    if np.count_nonzero(silent) <= COLUMNS - 2 * scan.setup.fov.half_width / BIN:
        return scan
    ground = _expected(voxels, scan, 0.6, True).sum(axis=1) * silent
    # Remembered ground is sparse, so it speaks for the silent bearings beside it too.
    expected = sum(np.roll(ground, shift) for shift in range(-4, 5))
    blind = np.logical_or.reduce(
        [np.roll(silent & (expected >= _FEWEST_EXPECTED), shift) for shift in (-1, 0, 1)]
    )
    return scan._replace(depths=np.where(blind[:, None] & np.isinf(scan.depths), 0.0, scan.depths))


def with_blind_range(scan: Scan, voxels: Array) -> Scan:
    """`scan`, seeing nothing behind what is known to be too near to return."""
    if scan.setup.min_range < _SHORT_RANGE:
        return scan
    shadows = shadows_of(voxels, scan, scan.setup.min_range + 0.1, False)
    return scan._replace(depths=np.where(np.isinf(scan.depths), shadows, scan.depths))


@kernel
def shadows_of(voxels: Array, scan: Scan, reach: float, only_walls: bool) -> Array:
    """The range of the nearest known obstacle within `reach` in each bin, or inf."""
    pose, shadows = scan.setup.world_from_sensor, np.full((COLUMNS, ROWS), np.inf)
    for voxel in voxels:
        offset = sub(place_of(voxel), origin_of(pose))
        if voxel.obstacle and dot(offset, offset) < reach**2 and (is_wall(voxel) or not only_walls):
            (column, line), depth = bin_of(*azimuth_and_elevation(turned_into(pose, offset))), norm(offset)
            half = min(int(0.7 * VOXEL / (depth * BIN) + 0.5), _WIDEST_SHADOW)
            for beside in range(column - half, column + half + 1):
                for above in range(max(line - half, 0), min(line + half + 1, ROWS)):
                    shadows[beside % COLUMNS, above] = min(shadows[beside % COLUMNS, above], depth)
    return shadows


@kernel
def known_places(voxels: Array, ground: Ground, known: Array) -> Array:
    """(K, 3): some places that are sure to return a beam, on walls and on the `known` cells of the ground."""
    stride, cell_stride = 1 + len(voxels) // _SAMPLES, 1 + len(known) // 64
    places, count = np.empty((_SAMPLES + 65**2, 3)), 0
    for voxel in voxels[::stride]:
        set_row(places, count, place_of(voxel))
        count += is_wall(voxel)
    for i in range(0, len(known), cell_stride):
        for j in range(0, len(known), cell_stride):
            x, y = ground.x + (i + 0.5) * GROUND_CELL, ground.y + (j + 0.5) * GROUND_CELL
            set_row(places, count, (x, y, ground.heights[i, j]))
            count += known[i, j]
    return places[:count]


@lean_kernel
def is_wall(voxel: Any) -> bool:
    """Whether it has stood for a while, on a surface that beams cannot miss."""
    return voxel.obstacle & voxel.lasting & (voxel.bulky_within > 0.0)


def _is_capped(scan: Scan) -> bool:
    """A laser must be blocked nearly all round: users mask whole sectors of one."""
    half_width, lowest, highest = scan.setup.fov
    columns, rows = 2 * half_width / BIN, (min(highest, math.pi / 2) - max(lowest, -math.pi / 2)) / BIN
    blocked, many = (
        (scan.blocked / rows, 0.9 * columns) if scan.setup.planar else (scan.blocked, 0.1 * columns * rows)
    )
    return blocked > max(_NEXT_TO_NONE * scan.returns, many)


@kernel
def _expected(voxels: Array, scan: Scan, share_of_reach: float, only_ground: bool) -> Array:
    """The bins in which something solid is remembered."""
    expected = np.zeros(scan.depths.shape, np.bool_)
    for voxel in voxels:
        if voxel.state == SOLID and not (only_ground and voxel.obstacle):
            column, row, depth = bin_in_sight(scan, place_of(voxel))
            if column >= 0 and depth < share_of_reach * scan.setup.sure_reach:
                expected[column, row] = True
    return expected


def with_holes(scan: Scan, holes: Array, voxels: Array, ground: Ground | None) -> Scan:
    """`scan`, seeing into its `holes` only as far as the surfaces round them, or those known to be there.

    `holes` are (K, 3) directions in the sensor's frame. Until the `ground` has been looked for, none is sky.
    """
    sample = np.array(holes[:: len(holes) // _MOST_HOLES + 1], float).reshape(-1, 3)
    is_hole = _bins_of(sample) & np.isinf(scan.image.nearest)
    known = np.where(is_hole, shadows_of(voxels, scan, scan.setup.sure_reach, True), np.inf)
    limits = np.minimum(known, _limits(is_hole, scan, ground) if ground else np.where(is_hole, 0.0, np.inf))
    return scan._replace(depths=np.minimum(scan.depths, depths_round(limits, np.zeros_like(is_hole), 1)))


@kernel
def _bins_of(directions: Array) -> Array:
    bins = np.zeros((COLUMNS, ROWS), np.bool_)
    for index in range(len(directions)):
        bins[bin_of(*azimuth_and_elevation(row(directions, index)))] = True
    return bins


@kernel
def _limits(is_hole: Array, scan: Scan, ground: Ground) -> Array:
    """How far each bin of a hole was seen; inf for sky. A column is read from the ground upwards."""
    limits, step = np.full((COLUMNS, ROWS), np.inf), 1 if scan.setup.world_from_sensor[2, 2] > 0.0 else -1
    for column in range(COLUMNS):
        holes, nearest, first = is_hole[column, ::step], scan.image.nearest[column, ::step], 1
        for line in range(1, ROWS):
            if not holes[line - 1]:
                first = line
            elif not holes[line]:
                below, above = nearest[first - 1], nearest[line]
                if above < math.inf:
                    limits[column, ::step][first:line] = min(below, above)
                elif _meets_the_ground(scan, ground, column, first if step > 0 else ROWS - 1 - first):
                    limits[column, ::step][first:line] = below if below < math.inf else 0.0
    return limits


@lean_kernel
def _meets_the_ground(scan: Scan, ground: Ground, column: int, line: int) -> bool:
    """Whether the ground should have shown in a bin. If it has not, something without depth hides it."""
    azimuth, elevation = (column + 0.5 - COLUMNS / 2) * BIN, (line + 0.5 - ROWS / 2) * BIN
    level = math.cos(elevation)
    beam = level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)
    pose, reach = scan.setup.world_from_sensor, scan.setup.sure_reach
    direction = dot(row(pose, 0), beam), dot(row(pose, 1), beam), dot(row(pose, 2), beam)
    return ray_to_ground(ground, origin_of(pose), direction, reach, 0.0) < reach
