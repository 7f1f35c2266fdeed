"""One voxel of the memory, and how to find those next to it."""

from __future__ import annotations

from itertools import product

import numpy as np

from camplan_ros.geometry.lattice import (
    Table,
    cell_from,
    key_of,
    lookup,
)
from camplan_ros.geometry.vectors import row
from camplan_ros.jit import lean_kernel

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
NEIGHBORS = np.array(sorted(product((-1, 0, 1), repeat=3), key=np.count_nonzero)[1:])  # the six faces first


@lean_kernel
def neighbor(table: Table, key: int, which: int, steps: int) -> int:
    """The number of the voxel so many `steps` in the direction of one of the NEIGHBORS, or NO_KEY."""
    (x, y, z), (i, j, k) = cell_from(key), row(NEIGHBORS, which)
    return lookup(table, key_of((int(x + steps * i), int(y + steps * j), int(z + steps * k))))
