"""Reads the invalid pixels of a depth image. They are open sky, unless something should have shown there."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.vectors import dot, origin_of, row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.blindness import shadows_of
from camplan_ros.perception.range_image import depths_round
from camplan_ros.perception.scan import Scan
from camplan_ros.world.ground import Ground, ray_to_ground
from camplan_ros.world.seen import BIN, COLUMNS, ROWS, bin_of

_MOST_HOLES = 40_000  # of an image's, which are enough to find the bins that they fill


def with_holes(scan: Scan, holes: Array, voxels: Array, ground: Ground | None) -> Scan:
    """`scan`, seeing into its `holes` only as far as the surfaces round them, or those known to be there.

    `holes` are (K, 3) directions in the sensor's frame. Until the `ground` has been looked for, none is sky.
    """
    sample = np.array(holes[:: len(holes) // _MOST_HOLES + 1], float).reshape(-1, 3)
    is_hole = _bins_of(sample) & np.isinf(scan.image.nearest)
    known = np.where(is_hole, shadows_of(voxels, scan, scan.sight.sure_reach, True), np.inf)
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
    limits, step = np.full((COLUMNS, ROWS), np.inf), 1 if scan.sight.world_from_sensor[2, 2] > 0.0 else -1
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
    beam = (
        math.cos(elevation) * math.cos(azimuth),
        math.cos(elevation) * math.sin(azimuth),
        math.sin(elevation),
    )
    pose, reach = scan.sight.world_from_sensor, scan.sight.sure_reach
    direction = dot(row(pose, 0), beam), dot(row(pose, 1), beam), dot(row(pose, 2), beam)
    return ray_to_ground(ground, origin_of(pose), direction, reach, 0.0) < reach
