"""Turns shapes into the spheres that the ray finder takes. Metres, in the world frame.

Spheres sit on a grid over each surface. They leave holes, but none once they are grown by the vehicle's
reach, and so a wall needs few of them and keeps its edges.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from camplan_ros.files.obstacles import Box, Capsule, Cylinder, SceneGround, Solid
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.offline.world import solid_table, to_solids

_FINEST = 0.03  # how far a sphere may stick out, as a share of the reach
_NEAR = 15.0  # metres from the straight line within which that holds
_COARSENING = 0.02  # metres more for each metre beyond
_MOST_CELLS = 150_000
_NONE = np.zeros(3)


class _Patch(NamedTuple):
    """For u and v from 0 to 1: origin + u along + v across, plus a level circle that u goes round."""

    origin: Array
    along: Array = _NONE
    across: Array = _NONE
    ring: tuple[float, float] = (0.0, 0.0)  # that circle's radius at v = 0 and at v = 1
    thickness: float = 0.0  # the surface lies this far out


def cover(
    solids: Sequence[Solid], ground: SceneGround | None, ends: Array, box: Array, reach: float
) -> Array:
    """(N, 5) spheres: whatever stays `reach` off them does so off the surfaces, too.

    They are finest near the line between the (2, 3) `ends`, and serve inside the (2, 3) corners of `box`.
    """
    patches = [patch for solid in solids for patch in _patches(solid)]
    patches.extend(_ground_patches(ground, box) if ground else ())
    if not patches:
        return np.empty((0, 5))
    table = _Patch._make(np.array(column, dtype=float) for column in zip(*patches, strict=True))
    looseness = 1.0
    while (spheres := _spheres(table, ends, box, reach, looseness)) is None:
        looseness *= 2
    return spheres


def _patches(solid: Solid) -> Iterator[_Patch]:
    if isinstance(solid, Box):
        edges = (about_z(solid.yaw) * solid.size).T
        corner = solid.center - edges.sum(axis=0) / 2
        for axis, side in product(range(3), range(2)):
            yield _Patch(corner + side * edges[axis], edges[axis - 1], edges[axis - 2])
    elif isinstance(solid, Cylinder):
        base, up = np.array(solid.base), np.array([0, 0, solid.height])
        yield _Patch(base, across=up, ring=(solid.radius, solid.radius))
        yield from (_Patch(middle, ring=(0, solid.radius)) for middle in (base, base + up))
    else:
        yield _Patch(np.array(solid.start), np.subtract(solid.end, solid.start), thickness=solid.radius)


def _ground_patches(ground: SceneGround, box: Array) -> Iterator[_Patch]:
    (first, right, _), (last, left, _) = box
    folds = [min(max(x, first), last) for x in (ground.slope_from_x, ground.slope_to_x) if math.isfinite(x)]
    corners = [np.array([x, right, ground.height_at(x)]) for x in (first, *folds, last)]
    for near, far in pairwise(corners):
        yield _Patch(near, far - near, np.array([0, left - right, 0]))


def _spheres(patches: _Patch, ends: Array, box: Array, reach: float, looseness: float) -> Array | None:
    """Halve the patches' cells until they are fine enough. None if that takes too many."""
    line = solid_table([Capsule(tuple(ends[0]), tuple(ends[1]), 0.0)])
    ring = np.max(patches.ring, axis=1)
    spans = np.column_stack(
        [
            np.linalg.norm(patches.along, axis=1) + math.tau * np.sqrt(ring * (ring + reach)),
            np.linalg.norm(patches.across, axis=1) + np.ptp(patches.ring, axis=1),
        ]
    )
    owner = np.arange(len(spans))
    middle, half = np.full((len(owner), 2), 0.5), np.full((len(owner), 2), 0.5)
    spheres, count = [], 0
    while len(owner):
        if count + len(owner) > _MOST_CELLS + len(spans):
            return None
        center, sides = _place(patches, owner, middle), half * spans[owner]
        diagonal, thickness = np.hypot(*sides.T), np.asarray(patches.thickness)[owner]
        radius = np.hypot(reach + thickness, diagonal) - reach
        outside = np.maximum(box[0] - center, center - box[1]).max(axis=1)
        matters = outside < diagonal + thickness + reach - 1e-6
        beyond = np.maximum(to_solids(line, center, math.inf) - diagonal - thickness - _NEAR / looseness, 0)
        fine = radius - thickness <= looseness * (_FINEST * reach + _COARSENING * beyond)
        done, split = matters & fine, matters & ~fine
        count += int(done.sum())
        for corner in product((-1, 1), repeat=2):
            places = _place(patches, owner[done], middle[done] + corner * half[done])
            spheres.append(np.column_stack([places, radius[done], np.zeros(len(places))]))
        shift = half[split] / 2 * np.eye(2)[sides[split].argmax(axis=1)]
        owner, half = np.tile(owner[split], 2), np.tile(half[split] - shift, (2, 1))
        middle = np.vstack([middle[split] - shift, middle[split] + shift])
    table = np.vstack(spheres).round(9)
    table = table[np.lexsort(table.T)]
    return table[np.diff(table, axis=0, prepend=np.inf).any(axis=1)]


def _place(patches: _Patch, owner: Array, uv: Array) -> Array:
    (u, v), (inner, outer) = uv.T, np.asarray(patches.ring)[owner].T
    circle = np.column_stack([np.cos(math.tau * u), np.sin(math.tau * u), np.zeros_like(u)])
    flat = patches.origin[owner] + u[:, None] * patches.along[owner] + v[:, None] * patches.across[owner]
    return flat + (inner + v * (outer - inner))[:, None] * circle
