"""Voxel evidence of what stands still: hit, seen through, or unknown."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import (
    NEIGHBORS,
    NO_KEY,
    Table,
    clear,
    key_sum,
    lookup,
    new_table,
    store,
    table_of,
)
from camplan_ros.geometry.sphere_index import SphereIndex, nearest_surface
from camplan_ros.geometry.vectors import Vector, between, distance, dot, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.occupancy import (
    EMPTY,
    HIT_EVIDENCE,
    PENDING,
    SOLID,
    VOXEL_RECORD,
    update_occupancy,
)
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.voxel_filter import VOXEL, place_of

CAPACITY, _USUAL_VOXELS = 600_000, 60_000
_MOST_EVIDENCE = 8.0
_MOST_RETURNS = 30.0  # the mean stays this nimble
_LONGEST_PENDING = 2.0  # seconds, or rain would add up for ever
_FARTHEST_SLIP = 4  # voxels
_SETTLED = 0.9  # seconds after which a voxel is known to stand still
_FLEETING = 0.35  # seconds for which something that passes hits one voxel


class VoxelMemory:
    """`voxels[:count]` are in use, the ground's included."""

    def __init__(self) -> None:
        self.voxels = np.zeros(CAPACITY, VOXEL_RECORD)
        self.voxels["key"][:_USUAL_VOXELS] = NO_KEY  # so that no scan waits for the system to find the pages
        self.count = 0
        self._table, self._room = new_table(0), 0  # it grows with them: a small one stays in the cache
        self.scans, self._oldest = 0, math.inf  # no voxel was born before that stamp

    def within(self, center: Vector, radius: float) -> Array:
        """The numbers of the voxels within `radius` of `center`."""
        return _within(self.voxels[: self.count], center, radius)

    def new_among(self, hits: Array, movers: SphereIndex, stamp: float) -> Array:
        """Which `hits` are off the ground, and on `movers` or on nothing known to stand still.

        It notes the `voxel` of each, and marks those that are `repeated`.
        """
        self._make_room(self.count + _look_up(self._table, hits))
        return _new_among(self.voxels, self._table, hits, movers, stamp, stamp - self._oldest > _SETTLED)

    def beside_still(self, hits: Array, numbers: Array, stamp: float) -> Array:
        """Those `numbers` whose `hits` could be returns from what stands still, but misplaced."""
        settled = len(numbers) if stamp - self._oldest > _SETTLED else 0
        return numbers[:settled][_beside_still(self.voxels, self._table, hits, numbers[:settled], stamp)]

    def add_hits(self, hits: Array, eye: Vector, stamp: float) -> None:
        """Remember those that are not moving. They must have been through `new_among`."""
        self.scans, self._oldest = self.scans + 1, min(self._oldest, stamp)
        self.count = _add_hits(self.voxels, self.count, self._table, hits, eye, stamp, self.scans)

    def weigh(self, scan: Scan, nearby: Array) -> None:
        """Confirm the `nearby` voxels that `scan` bears out, and weaken those that it saw through."""
        update_occupancy(self.voxels, self._table, nearby, scan, self.scans)

    def keep(self, wanted: Array) -> None:
        """Forget all but the voxels that the mask `wanted` names. This renumbers them."""
        clear(self._table)
        self.count = _keep(self.voxels, wanted, self._table)

    def _make_room(self, count: int) -> None:
        if self._room < min(count, CAPACITY):
            self._room = min(2 * count, CAPACITY)
            self._table = table_of(self.voxels[: self.count], self._room)


@kernel
def _within(voxels: Array, center: Vector, radius: float) -> Array:
    numbers, count = np.empty(len(voxels), np.uint32), 0
    for number in range(len(voxels)):
        voxel, numbers[count] = voxels[number], number
        offset = sub(place_of(voxel), center)
        count += ((voxel.state != EMPTY) | voxel.obstacle) & (dot(offset, offset) <= radius * radius)
    return numbers[:count]


@lean_kernel
def _keep(voxels: Array, wanted: Array, table: Table) -> int:
    count = 0
    for number in range(len(wanted)):
        if wanted[number]:
            voxels[count] = voxels[number]
            store(table, voxels[count].key, count)
            count += 1
    return count


@lean_kernel
def _look_up(table: Table, hits: Array) -> int:
    """Returns how many have no voxel yet."""
    unknown = 0
    for index in range(len(hits)):
        hits[index].voxel = lookup(table, hits[index].key)
        unknown += hits[index].voxel == NO_KEY
    return unknown


@kernel
def _new_among(
    voxels: Array, table: Table, hits: Array, movers: SphereIndex, stamp: float, any_settled: bool
) -> Array:
    numbers, count = np.empty(len(hits), np.int64), 0
    for index in range(len(hits)):
        hit = hits[index]
        if not hit.raised:
            continue
        settled = any_settled and (
            _is_settled(voxels, hit.voxel, stamp) or _touches_settled(voxels, table, hit.key, stamp)
        )
        if not settled or (len(movers.table) and nearest_surface(movers, place_of(hit), 0.1)[0] < 0.1):
            numbers[count], count = index, count + 1
            hit.repeated = hit.voxel != NO_KEY and voxels[hit.voxel].state != EMPTY
    return numbers[:count]


@kernel
def _beside_still(voxels: Array, table: Table, hits: Array, numbers: Array, stamp: float) -> Array:
    beside = np.zeros(len(numbers), np.bool_)
    for index, number in enumerate(numbers):
        reach = min(2 + round(hits[number].error / VOXEL), _FARTHEST_SLIP)
        beside[index] = _has_still_within(voxels, table, hits[number].key, reach, stamp)
    return beside


@lean_kernel
def _has_still_within(voxels: Array, table: Table, key: int, steps: int, stamp: float) -> bool:
    """Whether a lasting obstacle lies within so many `steps`, towards any of the NEIGHBORS."""
    for index in range(len(NEIGHBORS)):
        probe = key
        for _ in range(steps):
            probe = key_sum(probe, NEIGHBORS[index])
            other = lookup(table, probe)
            if _is_settled(voxels, other, stamp) and voxels[other].obstacle and voxels[other].lasting:
                return True
    return False


@lean_kernel
def _is_settled(voxels: Array, number: int, stamp: float) -> bool:
    return number != NO_KEY and voxels[number].state == SOLID and stamp - voxels[number].born > _SETTLED


@lean_kernel
def _touches_settled(voxels: Array, table: Table, key: int, stamp: float) -> bool:
    face = 0
    while face < 6 and not _is_settled(voxels, lookup(table, key_sum(key, NEIGHBORS[face])), stamp):
        face += 1
    return face < 6


@lean_kernel
def _add_hits(
    voxels: Array, count: int, table: Table, hits: Array, eye: Vector, stamp: float, scan_number: int
) -> int:
    for index in range(len(hits)):
        hit = hits[index]
        if hit.moving or count == len(voxels):
            continue
        voxel = voxels[store(table, hit.key, count) if hit.voxel == NO_KEY else hit.voxel]
        if hit.voxel == NO_KEY:
            voxel.key, voxel.state, voxel.obstacle, count = hit.key, EMPTY, False, count + 1
            voxel.born, voxel.lasting, voxel.patched = stamp, False, False
        voxel.lasting |= stamp - voxel.born > _FLEETING
        if voxel.state == EMPTY or (voxel.state == PENDING and stamp - voxel.born > _LONGEST_PENDING):
            voxel.state, voxel.returns, voxel.evidence, voxel.nearest = PENDING, 0.0, 0.0, math.inf
            voxel.x, voxel.y, voxel.z = place_of(hit)
            voxel.born, voxel.track, voxel.bulky_within = stamp, hit.track, 0.0
            voxel.error = hit.error
        if hit.bulky:
            voxel.bulky_within = max(voxel.bulky_within, 1.5 * distance(place_of(hit), eye))
        voxel.error = min(voxel.error, hit.error)
        voxel.last_hit, voxel.evidence = scan_number, min(voxel.evidence + HIT_EVIDENCE, _MOST_EVIDENCE)
        _average_in(voxel, hit)
    return count


@lean_kernel
def _average_in(voxel: Any, hit: Any) -> None:
    before = place_of(voxel)
    after = between(before, place_of(hit), hit.returns / (voxel.returns + hit.returns))
    voxel.returns = min(voxel.returns + hit.returns, _MOST_RETURNS)
    voxel.x, voxel.y, voxel.z = after
    for axis in range(3):
        voxel.drift[axis] += after[axis] - before[axis]
