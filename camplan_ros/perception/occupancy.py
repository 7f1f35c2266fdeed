"""Confirms the voxels that a scan bears out, and weakens those that it sees through."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import (
    NO_KEY,
    Table,
)
from camplan_ros.geometry.vectors import Vector, as_vector, distance, origin_of, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.clutter import returns_needed
from camplan_ros.perception.directions import column_of, new_columns, set_column
from camplan_ros.perception.pooling import VOXEL
from camplan_ros.perception.range_image import SHELL, SHELLS
from camplan_ros.perception.scan import DROPPED, Scan, Sight, gap_to_body
from camplan_ros.perception.sightlines import bins_in_sight, closely_passed, passed_by
from camplan_ros.perception.voxel_filter import place_of
from camplan_ros.perception.voxels import (
    EMPTY,
    HIT_EVIDENCE,
    NEIGHBORS,
    PENDING,
    SOLID,
    neighbor,
)

PENDING_SCANS = 10  # for which a voxel may wait to be borne out
_PASSED = 1.5 * VOXEL  # metres that beams must go beyond a voxel to weaken it


def update_occupancy(voxels: Array, table: Table, nearby: Array, scan: Scan, scan_number: int) -> None:
    """Of the voxels that are numbered in `nearby`. The scan's hits must be in them already."""
    pending, missed, offsets = _sort_out(voxels, nearby, scan.sight, scan_number)
    _weaken(voxels, missed, offsets, scan)
    eye = as_vector(scan.sight.world_from_sensor[:3, 3])
    _confirm(voxels, pending, table, eye, returns_needed(scan.image.specks, scan.sight.fov))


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
        other = neighbor(table, voxels[number].key, index, 1)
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
