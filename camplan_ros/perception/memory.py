"""Voxel evidence of what stands still: hit, seen through, or unknown."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.lattice import NO_KEY, cell_of, key_of, lookup, neighbor_key, new_table, store
from camplan_ros.geometry.vectors import Vector, between, distance, norm, origin_of, row, sub, turned_into
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import BIN, Scan, bin_of
from camplan_ros.world.ground import Ground, height_at
from camplan_ros.world.seen import in_view

VOXEL = 0.1  # metres
CAPACITY = 600_000
EMPTY, PENDING, SOLID = 0, 1, 2

VOXEL_RECORD = np.dtype(
    [
        ("key", np.int64),
        *((axis, np.float64) for axis in "xyz"),  # the mean of its returns
        ("returns", np.float32),
        ("evidence", np.float32),
        ("last_hit", np.int32),  # a scan's number
        ("nearest", np.float32),  # the least distance that the vehicle's body has had from it
        ("fitted_nearest", np.float32),  # the same, when its sphere was fitted
        ("drift", np.float32, 3),  # how far its mean has moved since then
        ("state", np.uint8),
        ("obstacle", np.bool_),  # solid and not ground, so that a sphere covers it
    ],
    align=True,
)

_HIT, _MOST_EVIDENCE = 3.0, 8.0
_MOST_RETURNS = 30.0  # the mean stays this nimble
_PENDING_SCANS = 10
_GROUND_VOXELS = 4  # a side of the patch that returns from the ground share
_FLUSH = 0.03  # metres
_FEWEST_EXPECTED = 3  # bins that should have had a return, before their silence means a covered sensor


class VoxelMemory:
    """`voxels[:count]` are in use, the ground's included."""

    def __init__(self) -> None:
        self.voxels = np.zeros(CAPACITY, VOXEL_RECORD)
        self.count = 0
        self._table = new_table(CAPACITY)
        self._scans = 0

    def within(self, center: Vector, radius: float) -> Array:
        """The numbers of the voxels within `radius` of `center`."""
        return _within(self.voxels[: self.count], center, radius)

    def contradicts(self, scan: Scan) -> bool:
        """Whether `scan` is next to empty where solid things should have shown."""
        if scan.returns * 50 > scan.depths.size:
            return False
        expected = _expected_bins(self.voxels[: self.count], scan)
        return expected >= _FEWEST_EXPECTED and scan.returns * 50 < expected

    def add_hits(self, scan: Scan, ground: Ground) -> None:
        """Thin the scan's returns into voxels; more coarsely where they lie on the known `ground`."""
        self._scans += 1
        self.count = _add_hits(self.voxels, self.count, self._table, scan.points, ground, self._scans)

    def weigh(self, scan: Scan, nearby: Array) -> None:
        """Confirm the `nearby` voxels that `scan` bears out, and weaken those that it saw through."""
        confirmed = _weigh(self.voxels, nearby, self._table, scan, self._scans)
        self.voxels["state"][confirmed] = SOLID

    def keep(self, wanted: Array) -> None:
        """Forget all but the voxels that the mask `wanted` names. This renumbers them."""
        self._table.fill(NO_KEY)
        self.count = _keep(self.voxels, wanted, self._table)


@lean_kernel
def place_of(voxel: Any) -> Vector:
    return voxel.x, voxel.y, voxel.z


@kernel
def _within(voxels: Array, center: Vector, radius: float) -> Array:
    numbers, count = np.empty(len(voxels), np.int64), 0
    for number in range(len(voxels)):
        voxel = voxels[number]
        if (voxel.state != EMPTY or voxel.obstacle) and distance(place_of(voxel), center) <= radius:
            numbers[count] = number
            count += 1
    return numbers[:count]


@lean_kernel
def _keep(voxels: Array, wanted: Array, table: Array) -> int:
    count = 0
    for number in range(len(wanted)):
        if wanted[number]:
            voxels[count] = voxels[number]
            store(table, voxels[count].key, count)
            count += 1
    return count


@lean_kernel
def _add_hits(
    voxels: Array, count: int, table: Array, points: Array, ground: Ground, scan_number: int
) -> int:
    last_key, number = NO_KEY, NO_KEY
    for index in range(len(points)):
        point = row(points, index)
        x, y, z = cell_of(point, VOXEL)
        if -VOXEL < point[2] - height_at(ground, point) < _FLUSH:
            x, y = x - x % _GROUND_VOXELS, y - y % _GROUND_VOXELS
        key = key_of((x, y, z))
        if key != last_key:
            last_key, number = key, store(table, key, count) if count < len(voxels) else lookup(table, key)
        if number == count:
            voxels[number].key, voxels[number].state, voxels[number].obstacle = key, EMPTY, False
            count += 1
        if number != NO_KEY:
            _hit(voxels[number], point, scan_number)
    return count


@lean_kernel
def _hit(voxel: Any, point: Vector, scan_number: int) -> None:
    if voxel.state == EMPTY:
        voxel.state, voxel.returns, voxel.evidence, voxel.nearest = PENDING, 0.0, 0.0, math.inf
        voxel.x, voxel.y, voxel.z = point
    if voxel.last_hit != scan_number or voxel.returns == 0.0:
        voxel.last_hit, voxel.evidence = scan_number, min(voxel.evidence + _HIT, _MOST_EVIDENCE)
    voxel.returns = min(voxel.returns + 1.0, _MOST_RETURNS)
    before = place_of(voxel)
    after = between(before, point, 1.0 / voxel.returns)
    voxel.x, voxel.y, voxel.z = after
    for axis in range(3):
        voxel.drift[axis] += after[axis] - before[axis]


@kernel
def _weigh(voxels: Array, nearby: Array, table: Array, scan: Scan, scan_number: int) -> Array:
    confirmed, count = np.empty(len(nearby), np.int64), 0
    sensor = origin_of(scan.sight.world_from_sensor)
    for number in nearby:
        voxel = voxels[number]
        offset = sub(place_of(voxel), sensor)
        from_body = distance(place_of(voxel), scan.sight.body) - scan.sight.body_radius
        voxel.nearest = min(voxel.nearest, max(from_body, 0.0))
        if voxel.last_hit != scan_number:
            voxel.evidence -= _doubt(scan, offset)
            expired = voxel.state == PENDING and scan_number - voxel.last_hit > _PENDING_SCANS
            if expired or voxel.evidence <= 0.0 or from_body < 0.0:
                voxel.state = EMPTY
        elif voxel.state == PENDING and _has_support(voxels, table, number, norm(offset)):
            confirmed[count] = number
            count += 1
    return confirmed[:count]


@lean_kernel
def _has_support(voxels: Array, table: Array, number: int, depth: float) -> bool:
    """Whether enough new returns agree with a voxel to rule out speckle, which is densest near the sensor.

    Solid neighbours do not count, or speckle would grow on every surface.
    """
    missing = (6.0 if depth < 1.5 else 4.0 if depth < 3.0 else 3.0) - voxels[number].returns
    for neighbor in range(27):
        if missing <= 0.0:
            break
        other = lookup(table, neighbor_key(voxels[number].key, neighbor))
        if other != NO_KEY and other != number and voxels[other].state == PENDING:
            missing -= voxels[other].returns
    return missing <= 0.0


@lean_kernel
def _bin_in_sight(scan: Scan, offset: Vector) -> tuple[int, int]:
    """The bin in which something at `offset` from the sensor would surely show, or (-1, -1)."""
    if scan.sight.min_range + VOXEL < norm(offset) < 0.9 * scan.sight.reach:
        azimuth, elevation = azimuth_and_elevation(turned_into(scan.sight.world_from_sensor, offset))
        if in_view(scan.sight.fov, azimuth, elevation, BIN):
            return bin_of(azimuth, elevation)
    return -1, -1


@lean_kernel
def _doubt(scan: Scan, offset: Vector) -> float:
    """The evidence that a scan takes from a voxel that it did not hit.

    Far away, beams pass either side of a thin thing, and a silent direction may not have been sampled.
    """
    direction, depth = _bin_in_sight(scan, offset), norm(offset)
    if direction[0] < 0 or scan.depths[direction] < 1.01 * depth + 1.5 * VOXEL:
        return 0.0
    return min(2.0, 3.0 / depth) * (0.5 if scan.depths[direction] == math.inf else 1.0)


@kernel
def _expected_bins(voxels: Array, scan: Scan) -> int:
    taken, count = np.zeros(scan.depths.shape, np.bool_), 0
    sensor = origin_of(scan.sight.world_from_sensor)
    for voxel in voxels:
        direction = _bin_in_sight(scan, sub(place_of(voxel), sensor))
        if voxel.state == SOLID and direction[0] >= 0 and not taken[direction]:
            taken[direction] = True
            count += 1
    return count
