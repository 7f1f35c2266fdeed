"""Groups a scan's new hits into objects, by DBSCAN on coarse voxels.

Cells that touch, even by a corner, share a label.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from camplan_ros.errors import ConfigError
from camplan_ros.geometry.lattice import (
    NO_KEY,
    Table,
    block_key,
    cell_of,
    key_of,
    key_sum,
    lookup,
    new_table,
    store,
)
from camplan_ros.geometry.sphere_index import SphereIndex, nearest_surface
from camplan_ros.geometry.vectors import Vector, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.voxel_filter import HIT, place_of

Clusterer = Callable[[Array], Array]  # (N, 3) distinct integer cells to (N,) labels from 0
_TOUCHING = 1.8  # cells: past a corner's diagonal, and short of the next cell but one
_MIDDLE = 1 << 20  # of the range of keys, where a step to a neighbour is a plain sum
NOBODY = -1
_CELL = 0.22  # metres; cells are higher than that, as a lidar's rows lie farther apart than its columns
_BLOCK = 8  # voxels a side
_FRESH = 0.2  # the share of a block's hits that must be in voxels of their own, for it to have changed
_STRAYS = 2.0  # returns past that share, which noise may explain: the blocks about it are left out
_NEAR_A_TRACK = 0.5  # metres


def clusterer(name: str) -> Clusterer:
    """The clusterer that `perception.clusterer` names."""
    if name == "numba":
        return touching_labels
    try:
        import open3d
    except ImportError as error:
        raise ConfigError(
            f"perception.clusterer is 'open3d', but Open3D does not import ({error}). Install it and its "
            "libraries (apt install libegl1 libgl1 libusb-1.0-0), or set perception.clusterer to 'numba'."
        ) from error

    def dbscan(cells: Array) -> Array:
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(cells.astype(float)))
        return np.asarray(cloud.cluster_dbscan(_TOUCHING, min_points=1)).astype(np.int64)

    return dbscan


@kernel
def touching_labels(cells: Array) -> Array:
    """Labels in the order of each cluster's first cell, by union and find."""
    table, parents = new_table(2 * len(cells)), np.arange(len(cells))  # a roomy table misses quickly
    keys = np.empty(len(cells), np.int64)
    for index in range(len(cells)):
        x, y, z = cells[index, 0] - cells[0, 0], cells[index, 1] - cells[0, 1], cells[index, 2] - cells[0, 2]
        keys[index] = key_of((x + _MIDDLE, y + _MIDDLE, z + _MIDDLE))
        store(table, keys[index], index)
    for index in range(len(cells)):
        _join_neighbors(table, keys[index], index, parents)
    labels, count = np.empty(len(cells), np.int64), 0
    for index in range(len(cells)):
        labels[index] = count if parents[index] == index else labels[parents[index]]
        count += parents[index] == index
    return labels


@lean_kernel
def _join_neighbors(table: Table, key: int, index: int, parents: Array) -> None:
    """Join a cell to those ahead of it. One that is level with it is joined to those above and below."""
    x, y, root = key_of((1, 0, 0)), key_of((0, 1, 0)), _root(parents, index)
    root = _join(parents, root, lookup(table, key + 1))
    for step in (y, x - y, x, x + y):
        level = lookup(table, key + step)
        if level != NO_KEY:
            root = _join(parents, root, level)
        else:
            root = _join(parents, root, lookup(table, key + step - 1))
            root = _join(parents, root, lookup(table, key + step + 1))


@lean_kernel
def _join(parents: Array, root: int, other: int) -> int:
    """The root of both, which is the earlier of their two."""
    if other == NO_KEY:
        return root
    other = _root(parents, other)
    parents[max(root, other)] = min(root, other)
    return min(root, other)


@lean_kernel
def _root(parents: Array, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


def segments_of(
    hits: Array, new: Array, tracked: SphereIndex, row_gap: int, cluster: Clusterer
) -> tuple[Array, Array]:
    """Those of the `new` hits that may move, as `grouped` gives them. `row_gap` is the scan's."""
    chosen = _amid_change(hits, new, tracked)
    cell_of_hit, cells = _cells_of(hits, chosen, _CELL * max(2, row_gap))
    labels = cluster(cells) if len(cells) else cell_of_hit
    return grouped(hits, chosen, labels[cell_of_hit], int(labels.max(initial=-1)) + 1)


@kernel
def grouped(hits: Array, chosen: Array, groups: Array, group_count: int) -> tuple[Array, Array]:
    """(N, 4) points of the `chosen` hits or voxels, sorted by their `groups`; and the first row of each."""
    starts = np.zeros(group_count + 2, np.int64)
    for group in groups:
        starts[group + 2] += group != NOBODY
    for group in range(group_count):
        starts[group + 2] += starts[group + 1]
    points = np.empty((starts[-1], 4))
    for index in range(len(chosen)):
        if groups[index] != NOBODY:
            set_row(points, starts[groups[index] + 1], place_of(hits[chosen[index]]))
            points[starts[groups[index] + 1], HIT] = chosen[index]
            starts[groups[index] + 1] += 1
    return points, starts[:-1]


@kernel
def _amid_change(hits: Array, new: Array, tracked: SphereIndex) -> Array:
    """The `new` hits in or next to a block that has changed or is near a track: these need clustering."""
    blocks, block_of = new_table(len(new)), np.empty(len(new), np.int64)
    balance, bulky = np.zeros(len(new)), np.zeros(len(new), np.bool_)
    for index, number in enumerate(new):
        hit = hits[number]
        block = block_of[index] = store(blocks, block_key(hit.key, _BLOCK), index)
        balance[block] += hit.returns * ((not hit.repeated) - _FRESH)
        bulky[block] |= hit.bulky
    wanted = np.zeros(len(new), np.bool_)
    for block in range(len(new)):
        if block_of[block] == block:
            hit = hits[new[block]]
            wanted[block] |= bulky[block] and balance[block] > 0.0
            if (bulky[block] and balance[block] > _STRAYS) or _is_near(tracked, place_of(hit)):
                _want_about(blocks, block_key(hit.key, _BLOCK), wanted)
    return new[wanted[block_of]]


@lean_kernel
def _is_near(tracked: SphereIndex, place: Vector) -> bool:
    return len(tracked.table) > 0 and nearest_surface(tracked, place, _NEAR_A_TRACK)[0] < _NEAR_A_TRACK


@lean_kernel
def _want_about(blocks: Table, key: int, wanted: Array) -> None:
    for step in range(27):
        offset = _BLOCK * (step // 9 - 1), _BLOCK * (step // 3 % 3 - 1), _BLOCK * (step % 3 - 1)
        other = lookup(blocks, key_sum(key, key_of(offset)))
        if other != NO_KEY:
            wanted[other] = True


@kernel
def _cells_of(hits: Array, chosen: Array, height: float) -> tuple[Array, Array]:
    """The number of each chosen hit's cell, and the (K, 3) integer cells."""
    table, cells, count = new_table(len(chosen)), np.empty((len(chosen), 3), np.int64), 0
    numbers = np.empty(len(chosen), np.int64)
    for index in range(len(chosen)):
        x, y, z = place_of(hits[chosen[index]])
        cell = cell_of((x, y, z * _CELL / height), _CELL)
        numbers[index] = store(table, key_of(cell), count)
        if numbers[index] == count:
            cells[count, 0], cells[count, 1], cells[count, 2] = cell
            count += 1
    return numbers, cells[:count]
