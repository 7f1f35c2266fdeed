"""DBSCAN on coarse voxels: cells that touch, even by a corner, share a label."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from camplan_ros.errors import ConfigError
from camplan_ros.geometry.lattice import NO_KEY, key_of, lookup, neighbor_key, new_table, store
from camplan_ros.jit import Array, kernel

Clusterer = Callable[[Array], Array]  # (N, 3) distinct integer cells to (N,) labels from 0
_TOUCHING = 1.8  # cells: past a corner's diagonal, and short of the next cell but one


def clusterer(name: str) -> Clusterer:
    """The clusterer that `perception.clusterer` names."""
    if name == "numba":
        return flood_labels
    try:
        import open3d
    except ImportError as error:
        raise ConfigError(
            f"perception.clusterer is 'open3d', but Open3D does not import ({error}). Install it and its "
            "libraries (apt install libegl1 libgl1 libusb-1.0-0), or set perception.clusterer to 'numba'."
        ) from error

    def dbscan(cells: Array) -> Array:
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(cells.astype(float)))
        return np.array(cloud.cluster_dbscan(_TOUCHING, min_points=1), np.int64)

    return dbscan


@kernel
def flood_labels(cells: Array) -> Array:
    table, labels = new_table(len(cells)), np.full(len(cells), -1, np.int64)
    keys, waiting = np.empty(len(cells), np.int64), np.empty(len(cells), np.int64)
    for index in range(len(cells)):
        keys[index] = key_of((cells[index, 0], cells[index, 1], cells[index, 2]))
        store(table, keys[index], index)
    label = 0
    for seed in range(len(cells)):
        if labels[seed] >= 0:
            continue
        labels[seed], waiting[0], count = label, seed, 1
        while count:
            count -= 1
            key = keys[waiting[count]]
            for neighbor in range(27):
                other = lookup(table, neighbor_key(key, neighbor))
                if other != NO_KEY and labels[other] < 0:
                    labels[other], waiting[count] = label, other
                    count += 1
        label += 1
    return labels
