"""What a scan saw in the direction of a given place."""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.vectors import Vector, add, along, norm, origin_of, row, scale, sub, turned_into
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.range_image import bracketing_depth, column_of, flat_bin, in_single, polar_of
from camplan_ros.perception.scan import DROPPED, Scan, ScanSetup
from camplan_ros.world.seen import BIN, bin_of, in_view


@lean_kernel
def _would_show(setup: ScanSetup, depth: float, azimuth: float, elevation: float) -> bool:
    in_range = (setup.min_range + 0.1 < depth) & (depth < 0.97 * setup.sure_reach)
    return in_range & in_view(setup.fov, azimuth, elevation, BIN)


@lean_kernel
def bin_in_sight(scan: Scan, point: Vector) -> tuple[int, int, float]:
    """The bin in which something at `point` would surely show, or -1 twice; and its depth."""
    pose = scan.setup.world_from_sensor
    offset = turned_into(pose, sub(point, origin_of(pose)))
    depth, (azimuth, elevation) = norm(offset), azimuth_and_elevation(offset)
    if not _would_show(scan.setup, depth, azimuth, elevation):
        return -1, -1, depth
    column, line = bin_of(azimuth, elevation)
    return column, line, depth


@kernel
def bins_in_sight(setup: ScanSetup, origin: Vector, offsets: Array, count: int) -> tuple[Array, Array]:
    """The same for `count` columns of `offsets` from a nearby `origin`. A bin is flattened, or DROPPED."""
    bins, depths, pose = np.empty(count, np.int16), np.empty(count, np.float32), setup.world_from_sensor
    xs, ys, zs = in_single(row(pose, 0)), in_single(row(pose, 1)), in_single(row(pose, 2))
    shift = in_single(sub(origin, origin_of(pose)))
    for index in range(count):
        x, y, z = add(column_of(offsets, index), shift)
        depth, azimuth, elevation = polar_of(along(along(scale(xs, x), ys, y), zs, z))
        direction, depths[index] = flat_bin(azimuth, elevation), depth
        bins[index] = direction if _would_show(setup, depth, azimuth, elevation) else DROPPED
    return bins, depths


@lean_kernel
def depth_beyond(scan: Scan, point: Vector) -> float:
    """How far all the beams round `point` went past it: inf if none returned, 0 if it is not in sight."""
    column, line, depth = bin_in_sight(scan, point)
    return 0.0 if column < 0 else passed_by(scan.depths[column, line], depth)


@lean_kernel
def count_passed(scan: Scan, points: Array) -> int:
    """How many of the (N, 3) `points` the scan shows to be empty. Between rings, silence shows nothing."""
    count = 0
    for index in range(len(points)):
        beyond = depth_beyond(scan, row(points, index))
        count += beyond > 0.1 and (scan.setup.planar or beyond < np.inf)
    return count


@lean_kernel
def closely_passed(scan: Scan, offset: Vector, depth: float) -> float:
    """How far the beams next to an `offset` in sight went past it. The ground behind hides less from them."""
    azimuth, elevation = azimuth_and_elevation(turned_into(scan.setup.world_from_sensor, offset))
    return passed_by(bracketing_depth(scan.image.fine, azimuth, elevation), depth)


@lean_kernel
def passed_by(seen_to: float, depth: float) -> float:
    """How far beams that went as far as `seen_to` surely passed a thing at `depth`."""
    return seen_to - 1.01 * depth
