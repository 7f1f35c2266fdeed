"""Voxel evidence of what stands still: hit, seen through, or unknown."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import (
    NO_KEY,
    Table,
    cell_from,
    clear,
    key_of,
    lookup,
    new_table,
    store,
    table_of,
)
from camplan_ros.geometry.sphere_index import SphereIndex, nearest_surface
from camplan_ros.geometry.vectors import Vector, as_vector, between, distance, dot, origin_of, row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.clutter import returns_needed
from camplan_ros.perception.directions import column_of, new_columns, set_column
from camplan_ros.perception.pooling import VOXEL
from camplan_ros.perception.range_image import SHELL, SHELLS
from camplan_ros.perception.scan import DROPPED, Scan, Sight, gap_to_body
from camplan_ros.perception.sightlines import bins_in_sight, closely_passed, passed_by
from camplan_ros.perception.thin import place_of

CAPACITY, _USUAL_VOXELS = 600_000, 60_000
EMPTY, PENDING, SOLID = 0, 1, 2

VOXEL_RECORD = np.dtype(
    [
        ("key", np.int64),
        *((axis, np.float64) for axis in "xyz"),  # the mean of its returns
        ("born", np.float64),  # the stamp of its first hit
        ("track", np.int32),  # the track that gave that hit, or 0
        ("bulky_within", np.float32),  # the range from which beams cannot miss it
        ("error", np.float32),  # metres by which the best of its hits may be misplaced
        ("returns", np.float32),
        ("evidence", np.float32),
        ("last_hit", np.int32),  # a scan's number
        ("nearest", np.float32),  # the least distance that the vehicle's body has had from it
        ("fitted_nearest", np.float32),  # the same, when its sphere was fitted
        ("drift", np.float32, 3),  # how far its mean has moved since then
        ("state", np.uint8),
        ("lasting", np.bool_),  # it has been hit again after a while
        ("obstacle", np.bool_),  # solid and not ground, so that a sphere covers it
        ("patched", np.bool_),  # that sphere is its own, until its tile is fitted again
    ],
    align=True,
)

_HIT, _MOST_EVIDENCE = 3.0, 8.0
_MOST_RETURNS = 30.0  # the mean stays this nimble
PENDING_SCANS = 10  # for which a voxel may wait to be borne out
_LONGEST_PENDING = 2.0  # seconds, or rain would add up for ever
_PASSED = 1.5 * VOXEL  # metres that beams must go beyond a voxel to weaken it
_FARTHEST_SLIP = 4  # voxels
_SETTLED = 0.9  # seconds after which a voxel is known to stand still
_FLEETING = 0.35  # seconds for which something that passes hits one voxel
_NEIGHBORS = np.array(sorted(product((-1, 0, 1), repeat=3), key=np.count_nonzero)[1:])  # the six faces first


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
        pending, missed, offsets = _sort_out(self.voxels, nearby, scan.sight, self.scans)
        _weaken(self.voxels, missed, offsets, scan)
        eye = as_vector(scan.sight.world_from_sensor[:3, 3])
        _confirm(self.voxels, pending, self._table, eye, returns_needed(scan.image.specks, scan.sight.fov))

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
        for probe in range(len(_NEIGHBORS) * min(2 + round(hits[number].error / VOXEL), _FARTHEST_SLIP)):
            other = _neighbor(table, hits[number].key, probe % len(_NEIGHBORS), 1 + probe // len(_NEIGHBORS))
            if _is_settled(voxels, other, stamp) and voxels[other].obstacle and voxels[other].lasting:
                beside[index] = True
                break
    return beside


@lean_kernel
def _neighbor(table: Table, key: int, which: int, steps: int) -> int:
    """The number of the voxel so many `steps` in the direction of one of the _NEIGHBORS, or NO_KEY."""
    (x, y, z), (i, j, k) = cell_from(key), row(_NEIGHBORS, which)
    return lookup(table, key_of((int(x + steps * i), int(y + steps * j), int(z + steps * k))))


@lean_kernel
def _is_settled(voxels: Array, number: int, stamp: float) -> bool:
    return number != NO_KEY and voxels[number].state == SOLID and stamp - voxels[number].born > _SETTLED


@lean_kernel
def _touches_settled(voxels: Array, table: Table, key: int, stamp: float) -> bool:
    face = 0
    while face < 6 and not _is_settled(voxels, _neighbor(table, key, face, 1), stamp):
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
            voxel.born, voxel.lasting = stamp, False
        voxel.lasting |= stamp - voxel.born > _FLEETING
        if voxel.state == EMPTY or (voxel.state == PENDING and stamp - voxel.born > _LONGEST_PENDING):
            voxel.state, voxel.returns, voxel.evidence, voxel.nearest = PENDING, 0.0, 0.0, math.inf
            voxel.x, voxel.y, voxel.z = place_of(hit)
            voxel.born, voxel.track, voxel.bulky_within = stamp, hit.track, 0.0
            voxel.error = hit.error
        if hit.bulky:
            voxel.bulky_within = max(voxel.bulky_within, 1.5 * distance(place_of(hit), eye))
        voxel.error = min(voxel.error, hit.error)
        voxel.last_hit, voxel.evidence = scan_number, min(voxel.evidence + _HIT, _MOST_EVIDENCE)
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


@kernel
def _sort_out(voxels: Array, nearby: Array, sight: Sight, scan_number: int) -> tuple[Array, Array, Array]:
    """The pending voxels that the scan hit; all that it missed; and their offsets from the sensor."""
    pending, missed, offsets = np.empty_like(nearby), np.empty_like(nearby), new_columns(len(nearby))
    sensor, pending_count, missed_count = origin_of(sight.world_from_sensor), 0, 0
    for number in nearby:
        voxel = voxels[number]
        from_body, age = gap_to_body(sight, place_of(voxel)), scan_number - voxel.last_hit
        voxel.nearest = min(voxel.nearest, max(from_body, 0.0))
        if ((age > 0) & (from_body < 0.0)) | ((age > PENDING_SCANS) & (voxel.state == PENDING)):
            voxel.state = EMPTY
        # Each is written, and kept only if it counts: a branch could not be guessed.
        pending[pending_count] = missed[missed_count] = number
        set_column(offsets, missed_count, sub(place_of(voxel), sensor))
        pending_count += (age == 0) & (voxel.state == PENDING)
        missed_count += age > 0
    return pending[:pending_count], missed[:missed_count], offsets


@kernel
def _weaken(voxels: Array, missed: Array, offsets: Array, scan: Scan) -> None:
    sensor, seen_to = origin_of(scan.sight.world_from_sensor), scan.depths.ravel()
    bins, depths = bins_in_sight(scan.sight, sensor, offsets, len(missed))
    for index, number in enumerate(missed):
        if bins[index] == DROPPED:
            continue
        voxel, depth = voxels[number], depths[index]
        beyond = passed_by(seen_to[bins[index]], depth)
        is_near_it = seen_to[bins[index]] > depth / 2  # else it is well hidden
        close = (
            closely_passed(scan, column_of(offsets, index), depth) if voxel.obstacle and is_near_it else 0.0
        )
        if depth < voxel.bulky_within or not voxel.lasting:
            beyond = close if close >= _PASSED else beyond
        if beyond >= _PASSED:
            voxel.evidence -= _doubt(voxel, depth, beyond, close >= _PASSED)
            voxel.state = EMPTY if voxel.evidence <= 0.0 else voxel.state


@kernel
def _confirm(voxels: Array, pending: Array, table: Table, sensor: Vector, needed: Array) -> None:
    supported = np.empty(len(pending), np.bool_)
    for index, number in enumerate(pending):
        alone, together = needed[min(int(distance(place_of(voxels[number]), sensor) / SHELL), SHELLS)]
        supported[index] = voxels[number].returns >= alone or _has_support(voxels, table, number, together)
    for index, number in enumerate(pending):
        voxels[number].state = SOLID if supported[index] else PENDING


@lean_kernel
def _has_support(voxels: Array, table: Table, number: int, needed: float) -> bool:
    """Whether so many new returns lie in or next to a voxel.

    Solid neighbours do not count, or speckle would grow on every surface.
    """
    missing = needed - voxels[number].returns
    for index in range(len(_NEIGHBORS)):
        if missing <= 0.0:
            break
        other = _neighbor(table, voxels[number].key, index, 1)
        if other != NO_KEY and voxels[other].state == PENDING:
            missing -= voxels[other].returns
    return missing <= 0.0


@lean_kernel
def _doubt(voxel: Any, depth: float, beyond: float, densely: bool) -> float:
    """The evidence that a voxel at `depth` loses when beams go so far `beyond` it.

    Beams pass either side of a thin thing, less often if they lie `densely`, and a silent direction may not have been sampled.
    """
    doubt = (
        _HIT
        if depth < voxel.bulky_within
        else min(1.5, (5.0 if densely else 2.0) / depth)
        if voxel.lasting
        else 1.5
    )
    return doubt * (0.4 if beyond == math.inf else 1.0)
