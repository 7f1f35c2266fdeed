"""The voxels of the memory: a scan confirms those that it bears out, and weakens those it sees through.

A voxel needs enough returns to rule out rain, dust and speckle, at a constant rate of false alarms.
Those fall at random, and a scan's specks show how densely. A wire's returns fall in the same voxels.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import NEIGHBORS, NO_KEY, Table, key_sum, lookup
from camplan_ros.geometry.vectors import Vector, distance, origin_of, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.range_image import SHELL, SHELLS, column_of, new_columns, set_column
from camplan_ros.perception.scan import DROPPED, Scan, ScanSetup, gap_to_body
from camplan_ros.perception.sightlines import bins_in_sight, closely_passed, passed_by
from camplan_ros.perception.voxel_filter import VOXEL, place_of
from camplan_ros.world.seen import FieldOfView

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

HIT_EVIDENCE = 3.0  # that one hit adds
PENDING_SCANS = 10  # for which a voxel may wait to be borne out
_PASSED = 1.5 * VOXEL  # metres that beams must go beyond a voxel to weaken it
_EXPOSURE = 24  # scans for which a speck may wait for others, doubled where beams lie closest
_FALSE_ALARMS = 2e-4  # a scan and shell
_NARROWEST = 0.1  # steradians of view
_MOST_NEEDED = 200
_DEPTHS = (np.arange(SHELLS) + 0.5) * SHELL


@kernel
def update_occupancy(voxels: Array, table: Table, nearby: Array, scan: Scan, scan_number: int) -> None:
    """Of the voxels that are numbered in `nearby`. The scan's hits must be in them already."""
    pending, missed, offsets = _sort_out(voxels, nearby, scan.setup, scan_number)
    _weaken(voxels, missed, offsets, scan)
    eye = origin_of(scan.setup.world_from_sensor)
    _confirm(voxels, pending, table, eye, returns_needed(scan.image.specks, scan.setup.fov))


@kernel
def _sort_out(voxels: Array, nearby: Array, setup: ScanSetup, scan_number: int) -> tuple[Array, Array, Array]:
    """The pending voxels that the scan hit; all that it missed; and their offsets from the sensor."""
    pending, missed, offsets = np.empty_like(nearby), np.empty_like(nearby), new_columns(len(nearby))
    sensor, pending_count, missed_count = origin_of(setup.world_from_sensor), 0, 0
    for number in nearby:
        voxel = voxels[number]
        from_body, age = gap_to_body(setup, place_of(voxel)), scan_number - voxel.last_hit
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
    sensor, seen_to = origin_of(scan.setup.world_from_sensor), scan.depths.ravel()
    bins, depths = bins_in_sight(scan.setup, sensor, offsets, len(missed))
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
            voxel.evidence -= _miss_weight(voxel, depth, beyond, close >= _PASSED)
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
    for index in range(len(NEIGHBORS)):
        if missing <= 0.0:
            break
        other = lookup(table, key_sum(voxels[number].key, NEIGHBORS[index]))
        if other != NO_KEY and voxels[other].state == PENDING:
            missing -= voxels[other].returns
    return missing <= 0.0


@lean_kernel
def _miss_weight(voxel: Any, depth: float, beyond: float, densely: bool) -> float:
    """The evidence that a voxel at `depth` loses when beams go so far `beyond` it.

    Beams pass either side of a thin thing, less often if they lie `densely`, and a silent direction may
    not have been sampled.
    """
    if depth < voxel.bulky_within:
        weight = HIT_EVIDENCE
    else:
        weight = min(1.5, (5.0 if densely else 2.0) / depth) if voxel.lasting else 1.5
    return weight * (0.4 if beyond == math.inf else 1.0)


@kernel
def returns_needed(specks: Array, view: FieldOfView) -> Array:
    """For each SHELL of range, the new returns that confirm a voxel: in itself, or in the 27 about it."""
    band = math.sin(min(view.highest, math.pi / 2)) - math.sin(max(view.lowest, -math.pi / 2))
    needed = np.full((SHELLS + 1, 2), 3.0)
    density = specks / (max(2 * view.half_width * band, _NARROWEST) * _DEPTHS**2 * SHELL)
    for shell in range(SHELLS):
        depth, beside = _DEPTHS[shell], min(shell + 1, SHELLS - 1)  # The least range may cut this one short.
        by_chance = _EXPOSURE * max(density[shell], density[beside]) * VOXEL**3
        least = 6 if depth < 1.5 else 4 if depth < 3.0 else 3  # speckle is densest near the sensor
        for column, voxels in enumerate((1, 27)):
            others = _unlikely_count(
                voxels * by_chance, _FALSE_ALARMS / max(specks[shell], specks[beside], 1.0)
            )
            needed[shell, column] = max(least, 1 + others)
    return needed


@lean_kernel
def _unlikely_count(mean: float, chance: float) -> int:
    """The least count that a Poisson variable of this `mean` reaches with no more than that `chance`."""
    count, term, tail = 0, math.exp(-mean), 1.0
    while tail > chance and count < _MOST_NEEDED:
        count, tail = count + 1, tail - term
        term *= mean / count
    return count
