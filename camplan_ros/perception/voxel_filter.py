"""Thins a scan to one point a voxel."""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import NO_KEY, Cell, key_of, new_table, store
from camplan_ros.geometry.vectors import Vector, between, distance, origin_of
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.pooling import VOXEL, cell_and_mean, pools_of
from camplan_ros.perception.range_image import RangeImage
from camplan_ros.perception.scan import Scan
from camplan_ros.world.ground import Ground, height_at
from camplan_ros.world.seen import COLUMNS, ROWS

HIT = 3  # in a table of points, the column of each one's number among the hits, after x, y and z
MOST_HITS = 300_000
_GROUND_VOXELS = 4  # a side of the patch that returns from the ground share
FLUSH, RAISED = 0.03, 0.15  # metres above the known ground: part of it; and surely not
_PROUD = 0.12  # metres; a return that is farther in front of all its neighbours is speckle
_SAME_SURFACE = 0.35  # metres between the depths of neighbouring bins

HIT_RECORD = np.dtype(
    [
        ("key", np.int64),
        *((axis, np.float64) for axis in "xyz"),  # the mean of its returns
        ("returns", np.float32),
        ("height", np.float32),  # above the known ground
        ("error", np.float32),  # metres by which it may be misplaced
        ("track", np.int32),  # the number of the track that it belongs to, or 0
        ("voxel", np.int32),  # its number in memory, or NO_KEY, once memory has looked it up
        ("raised", np.bool_),  # it is surely not on the ground
        ("bulky", np.bool_),  # its surface is too wide and too high for beams to miss
        ("repeated", np.bool_),  # an earlier scan hit its voxel too
        ("moving", np.bool_),
    ],
    align=True,
)


def thin(scan: Scan, ground: Ground) -> Array:
    """The scan's hits. They are coarser where they lie on the known `ground`."""
    return _hits_of(*pools_of(scan.beams.ravel(), scan), scan, ground)


@lean_kernel
def place_of(record: Any) -> Vector:
    return record.x, record.y, record.z


@kernel
def _hits_of(pools: Array, corner: Cell, scan: Scan, ground: Ground) -> Array:
    """In short loops: the processor overlaps the rounds of one, but not past a wrong guess."""
    hits, eye = np.empty(len(pools), HIT_RECORD), origin_of(scan.sight.world_from_sensor)
    for index in range(len(hits)):
        cell, mean = cell_and_mean(pools[index], corner)
        _begin(hits[index], key_of(cell), mean, pools[index].returns)
    for index in range(len(hits)):
        hits[index].height = hits[index].z - height_at(ground, place_of(hits[index]))
    for index in range(len(hits)):
        hit, depth = hits[index], distance(place_of(hits[index]), eye)
        hit.error = scan.sight.tilt_error * depth
        hit.raised = hit.height > max(RAISED, FLUSH + 1.5 * hit.error)
        hit.bulky = hit.raised and _is_bulky(scan.image, pools[index].bin, depth)
    return _coarser_on_the_ground(hits)[:MOST_HITS]


@kernel
def _coarser_on_the_ground(hits: Array) -> Array:
    patches, count = new_table(len(hits)), 0
    for index in range(len(hits)):
        hit = hits[index]
        patch = hit.key & ~key_of((_GROUND_VOXELS - 1, _GROUND_VOXELS - 1, 0))
        if (hit.height > -VOXEL) & (hit.height < FLUSH) | (hit.key == patch):  # no two hits may have one key
            hit.key, number = patch, store(patches, patch, count)
            if number < count:
                _merge(hits[number], place_of(hit), hit.returns)
                continue
        hits[count], count = hit, count + 1
    return hits[:count]


@lean_kernel
def _begin(hit: Any, key: int, place: Vector, returns: float) -> None:
    hit.key, hit.returns = key, returns
    hit.x, hit.y, hit.z = place
    hit.track, hit.voxel, hit.repeated, hit.moving = 0, NO_KEY, False, False


@lean_kernel
def _merge(hit: Any, place: Vector, returns: float) -> None:
    hit.returns += returns
    hit.x, hit.y, hit.z = between(place_of(hit), place, returns / hit.returns)


@lean_kernel
def _is_bulky(image: RangeImage, direction: int, depth: float) -> bool:
    """Whether two by two bins about a `direction` all hold a return at this `depth`."""
    column, line, nearest = np.uint16(direction) // ROWS, np.uint16(direction) % ROWS, image.nearest
    if not image.row_gap < line < ROWS - 1 - image.row_gap:
        return False
    here, left, right = nearest[column], nearest[(column - 1) % COLUMNS], nearest[(column + 1) % COLUMNS]
    down, up = line - 1, line + 1
    while here[down] == np.inf and line - down <= image.row_gap:
        down -= 1
    while here[up] == np.inf and up - line <= image.row_gap:
        up += 1
    return (
        _agree(left[line], here[down], left[down], depth)
        | _agree(left[line], here[up], left[up], depth)
        | _agree(right[line], here[down], right[down], depth)
        | _agree(right[line], here[up], right[up], depth)
    )


@lean_kernel
def _agree(a: float, b: float, c: float, depth: float) -> bool:
    """Whether three depths lie on one surface with this `depth`, and it does not stand proud of them all."""
    front, back = min(a, b, c) - depth, max(a, b, c) - depth
    return (front > -_SAME_SURFACE) & (front < _PROUD) & (back < _SAME_SURFACE)
