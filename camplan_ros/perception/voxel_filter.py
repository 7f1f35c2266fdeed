"""Thins a scan to one point a voxel: its returns are summed in pools, and each pool becomes a hit.

Summing touches every return, so it works in single precision, on a small lattice round the sensor.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import NO_KEY, Cell, Table, cell_of, key_of, new_table, store, table_of
from camplan_ros.geometry.vectors import Vector, add, between, distance, dot, origin_of, row, scale
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.range_image import BATCH, RangeImage, column_of, flat_row, new_columns, set_column
from camplan_ros.perception.scan import DROPPED, Scan
from camplan_ros.world.ground import Ground, height_at
from camplan_ros.world.seen import COLUMNS, ROWS

VOXEL = 0.1  # metres
_BITS = 10  # of each axis of the lattice, whose edge so lies beyond LONGEST_REACH
_MIDDLE, _LAST = 1 << _BITS - 1, (1 << _BITS) - 1
_USUAL_POOLS = 20_000  # a table for more would only crowd the processor's cache
_MOST_POOLS = 1_000_000  # the rest of a scan that has more is left out

_POOL_RECORD = np.dtype(
    [
        *((axis, np.float32) for axis in "xyz"),  # the sum of its returns, in voxels from its lowest corner
        ("returns", np.float32),
        ("key", np.int32),
        ("bin", np.int32),  # of its first return
    ],
    align=True,
)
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


@kernel
def pools_of(flat: Array, scan: Scan) -> tuple[Array, Cell]:
    """A pool for each voxel with a return among the `flat` beams; and the first cell of their lattice."""
    corner, lattice_from_sensor = _lattice_round(scan.setup.world_from_sensor)
    pools, count, room = np.empty(len(scan.bins), _POOL_RECORD), 0, min(len(scan.bins), _USUAL_POOLS)
    table, offsets, keys = new_table(room), new_columns(BATCH), np.empty(BATCH, np.int32)
    for first in range(0, len(scan.bins), BATCH):
        bins = scan.bins[first : first + BATCH]
        if room < count + len(bins):
            room *= 4
            table = table_of(pools[:count], room)
        _locate(flat[3 * first : 3 * (first + BATCH)], bins, lattice_from_sensor, offsets, keys)
        count = _accumulate(offsets, keys, bins, table, pools, count)
        if count > _MOST_POOLS:
            break
    return pools[:count], corner


@lean_kernel
def cell_and_mean(pool: Any, corner: Cell) -> tuple[Cell, Vector]:
    """A pool's voxel, and the mean of its returns, in the world frame."""
    x, y, z = pool.key >> 2 * _BITS, pool.key >> _BITS & _LAST, pool.key & _LAST
    cell = corner[0] + x, corner[1] + y, corner[2] + z
    return cell, scale(add(cell, scale((pool.x, pool.y, pool.z), 1.0 / pool.returns)), VOXEL)


@kernel
def _lattice_round(world_from_sensor: Array) -> tuple[Cell, Array]:
    x, y, z = cell_of(origin_of(world_from_sensor), VOXEL)
    corner, lattice_from_sensor = (x - _MIDDLE, y - _MIDDLE, z - _MIDDLE), np.empty((3, 4), np.float32)
    for axis in range(3):
        for column in range(4):
            shift = corner[axis] if column == 3 else 0
            lattice_from_sensor[axis, column] = world_from_sensor[axis, column] / VOXEL - shift
    return corner, lattice_from_sensor


@lean_kernel
def _locate(flat: Array, bins: Array, lattice_from_sensor: Array, offsets: Array, keys: Array) -> None:
    """Fill `keys` with the voxel of each return, and the columns of `offsets` with its place in that."""
    xs, ys, zs = row(lattice_from_sensor, 0), row(lattice_from_sensor, 1), row(lattice_from_sensor, 2)
    origin, single = origin_of(lattice_from_sensor), np.float32
    for index in range(len(bins)):
        beam = flat_row(flat, index)
        place = add((dot(xs, beam), dot(ys, beam), dot(zs, beam)), origin)
        x, y, z = origin if bins[index] == DROPPED else place
        i, j, k = np.int32(x), np.int32(y), np.int32(z)
        keys[index] = i << 2 * _BITS | j << _BITS | k
        set_column(offsets, index, (x - single(i), y - single(j), z - single(k)))


@lean_kernel
def _accumulate(offsets: Array, keys: Array, bins: Array, table: Table, pools: Array, count: int) -> int:
    """Add each return to its pool. Returns how many pools there are then."""
    for index in range(len(bins)):
        if bins[index] != DROPPED:
            number = store(table, keys[index], count)
            pool = pools[np.uint32(number)]
            if number == count:
                pool.key, pool.bin, count = keys[index], bins[index], count + 1
                pool.x = pool.y = pool.z = pool.returns = 0.0
            pool.x, pool.y, pool.z = add((pool.x, pool.y, pool.z), column_of(offsets, index))
            pool.returns += np.float32(1)
    return count


@kernel
def thin(scan: Scan, ground: Ground) -> Array:
    """The scan's hits. They are coarser where they lie on the known `ground`."""
    return _hits_of(*pools_of(scan.beams.ravel(), scan), scan, ground)


@lean_kernel
def place_of(record: Any) -> Vector:
    return record.x, record.y, record.z


@kernel
def _hits_of(pools: Array, corner: Cell, scan: Scan, ground: Ground) -> Array:
    """In short loops: the processor overlaps the rounds of one, but not past a wrong guess."""
    hits, eye = np.empty(len(pools), HIT_RECORD), origin_of(scan.setup.world_from_sensor)
    for index in range(len(hits)):
        cell, mean = cell_and_mean(pools[index], corner)
        _begin(hits[index], key_of(cell), mean, pools[index].returns)
    for index in range(len(hits)):
        hits[index].height = hits[index].z - height_at(ground, place_of(hits[index]))
    for index in range(len(hits)):
        hit, depth = hits[index], distance(place_of(hits[index]), eye)
        hit.error = scan.setup.tilt_error * depth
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
    column, line = np.uint16(direction) // ROWS, np.uint16(direction) % ROWS
    if not image.row_gap < line < ROWS - 1 - image.row_gap:
        return False
    down, up = line - 1, line + 1
    for _ in range(image.row_gap):
        down, up = down - (_at(image, column, down) == np.inf), up + (_at(image, column, up) == np.inf)
    below, above, is_bulky = _at(image, column, down), _at(image, column, up), False
    for side in (column - 1 if column else COLUMNS - 1, column + 1 if column < COLUMNS - 1 else 0):
        beside = _at(image, side, line)
        is_bulky |= _agree(beside, below, _at(image, side, down), depth)
        is_bulky |= _agree(beside, above, _at(image, side, up), depth)
    return is_bulky


@lean_kernel
def _at(image: RangeImage, column: Any, line: Any) -> float:
    return image.nearest[np.uint64(column), np.uint64(line)]  # Unsigned, they are not checked for wrapping.


@lean_kernel
def _agree(a: float, b: float, c: float, depth: float) -> bool:
    """Whether three depths lie on one surface with this `depth`, and it does not stand proud of them all."""
    front, back = min(a, b, c) - depth, max(a, b, c) - depth
    return (front > -_SAME_SURFACE) & (front < _PROUD) & (back < _SAME_SURFACE)
