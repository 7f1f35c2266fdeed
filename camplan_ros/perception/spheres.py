"""Covers the voxels with Welzl balls, split until they hug them (the thesis's sphere tree, section 3.1.2).

Only the tiles that changed are fitted again.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import NO_KEY, Table, block_key, cell_from, key_of, lookup, new_table, store
from camplan_ros.geometry.sphere_index import RADIUS, SLACK
from camplan_ros.geometry.vectors import (
    Vector,
    along,
    bisect,
    bounds,
    dot,
    left_and_up,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from camplan_ros.geometry.welzl import enclosing_ball
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.clusters import Clusterer, grouped
from camplan_ros.perception.occupancy import SOLID
from camplan_ros.perception.voxel_filter import HIT, VOXEL, place_of
from camplan_ros.world.surfaces import PADDING, TIGHTEST

_TILE, _COARSE = 16, 4  # voxels a side
TILE_DIAGONAL = 1.75 * _TILE * VOXEL
_MOST_DRIFT = 0.02  # metres that a voxel's mean may move under its sphere
_NEARER = 0.7  # a tile is fitted again when the vehicle comes this much nearer
_MOST_PATCHES = 8  # in one tile and scan; more have it fitted at once
_TURNS = 10  # scans, within which a patched tile is fitted again
NEAREST = 3  # the column of a point's least distance from the vehicle so far, after x, y and z
CLOSEST_FIT = 0.4  # metres from the body, within which spheres get no tighter
_MOST_SLACK = 0.12


class SphereCover:
    """`spheres` is an (N, 5) table that covers every voxel marked as an obstacle.

    Noise adds or moves a few voxels of nearly every tile in every scan. Each that is left outside gets a
    patch at once, a small sphere of its own, and the tiles take turns to be fitted again.
    """

    def __init__(self, cluster: Clusterer) -> None:
        self._cluster = cluster
        self.spheres = np.empty((0, 5))
        self._tiles, self._turn = np.empty(0, np.int64), 0

    def update(self, voxels: Array, nearby: Array, on_ground: Array, eye: Vector, reach: float) -> bool:
        """Follow the changes within `reach`; `nearby` must go a TILE_DIAGONAL farther. True if any."""
        self._turn = (self._turn + 1) % _TURNS
        changed, count, loose = _changes(voxels, nearby, on_ground, eye, reach, self._turn)
        loose = _uncovered(voxels, loose, self.spheres, self._tiles)
        count = _add_crowded_tiles(voxels, loose, changed, count)
        self._add(*_patches(voxels, loose, changed))
        if count:
            self._keep(~_among(self._tiles, changed))
            self._fit(voxels, _members(voxels, nearby, changed), eye)
        return count + len(loose) > 0

    def forget_beyond(self, voxels: Array, center: Vector, radius: float) -> Array:
        """Drop the tiles with no sphere within `radius`. Returns the mask of `voxels` that stay covered."""
        near = np.unique(self._tiles[np.linalg.norm(self.spheres[:, :3] - center, axis=1) <= radius])
        self._keep(np.isin(self._tiles, near))
        return voxels["obstacle"] & np.isin(_tiles_of(voxels), near)

    def _fit(self, voxels: Array, members: Array, eye: Vector) -> None:
        if len(members):
            coarse_of, cells, tiles = _coarsen(voxels, members)
            group_of, tile_of_group = _groups(tiles, self._cluster(cells))
            spheres, groups = cover(*_gather(voxels, members, group_of[coarse_of], len(tile_of_group)), eye)
            self._add(spheres, tile_of_group[groups])

    def _add(self, spheres: Array, tiles: Array) -> None:
        self.spheres = np.concatenate([self.spheres, spheres])
        self._tiles = np.concatenate([self._tiles, tiles])

    def _keep(self, wanted: Array) -> None:
        self.spheres, self._tiles = self.spheres.compress(wanted, axis=0), self._tiles[wanted]


@kernel
def _changes(
    voxels: Array, nearby: Array, on_ground: Array, eye: Vector, reach: float, turn: int
) -> tuple[Table, int, Array]:
    """Mark the obstacles. Returns a table of the tiles to fit again, their count, and the loose voxels."""
    changed, count = new_table(int((2 * reach / (_TILE * VOXEL) + 2) ** 3)), 0
    loose, loose_count = np.empty(len(nearby), np.int64), 0
    for index in range(len(nearby)):
        voxel = voxels[nearby[index]]
        obstacle, offset = (voxel.state == SOLID) & (not on_ground[index]), sub(place_of(voxel), eye)
        if not (obstacle | voxel.obstacle) or dot(offset, offset) > reach * reach:
            continue
        if voxel.obstacle and (not obstacle or _is_due(voxel, turn)):
            count += store(changed, block_key(voxel.key, _TILE), count) == count
        elif not voxel.obstacle or _has_drifted(voxel):
            loose[loose_count], loose_count = nearby[index], loose_count + 1
        voxel.obstacle = obstacle
    return changed, count, loose[:loose_count]


@lean_kernel
def _is_due(voxel: Any, turn: int) -> bool:
    """Whether the vehicle has come much nearer, or the voxel is patched and it is its tile's `turn`."""
    if voxel.nearest < max(_NEARER * voxel.fitted_nearest, CLOSEST_FIT) < voxel.fitted_nearest:
        return True
    x, y, z = cell_from(voxel.key)
    return voxel.patched and (x // _TILE + 2 * (y // _TILE) + z // _TILE) % _TURNS == turn


@lean_kernel
def _has_drifted(voxel: Any) -> bool:
    return voxel.drift[0] ** 2 + voxel.drift[1] ** 2 + voxel.drift[2] ** 2 > _MOST_DRIFT**2


@lean_kernel
def _note_fitted(voxel: Any, patched: bool) -> None:
    voxel.fitted_nearest, voxel.patched = voxel.nearest, patched
    voxel.drift[0] = voxel.drift[1] = voxel.drift[2] = 0.0


@kernel
def _uncovered(voxels: Array, loose: Array, spheres: Array, tiles: Array) -> Array:
    """Those `loose` voxels that no sphere of their own tile holds. The others count as fitted."""
    firsts, following, count = new_table(len(tiles)), np.full(len(tiles), NO_KEY), 0
    for sphere in range(len(tiles) if len(loose) else 0):  # Chain the spheres of each tile to its first.
        first = store(firsts, tiles[sphere], sphere)
        if first != sphere:
            following[sphere], following[first] = following[first], sphere
    for number in loose:
        voxel = voxels[number]
        sphere = lookup(firsts, block_key(voxel.key, _TILE))
        while sphere != NO_KEY and not _holds(spheres, sphere, place_of(voxel)):
            sphere = following[sphere]
        if sphere == NO_KEY:
            loose[count], count = number, count + 1
        else:
            _note_fitted(voxel, voxel.patched)
    return loose[:count]


@lean_kernel
def _holds(spheres: Array, sphere: int, point: Vector) -> bool:
    offset = sub(point, row(spheres, sphere))
    return dot(offset, offset) < (spheres[sphere, RADIUS] - PADDING) ** 2


@kernel
def _add_crowded_tiles(voxels: Array, loose: Array, changed: Table, count: int) -> int:
    """Add to the `count` tiles in `changed` those with too many `loose` voxels. Returns the new count."""
    firsts, tallies = new_table(len(loose)), np.zeros(len(loose), np.int64)
    for index in range(len(loose)):
        tile = block_key(voxels[loose[index]].key, _TILE)
        first = store(firsts, tile, index)
        tallies[first] += 1
        if tallies[first] == _MOST_PATCHES + 1:
            count += store(changed, tile, count) == count
    return count


@kernel
def _patches(voxels: Array, loose: Array, changed: Table) -> tuple[Array, Array]:
    """A sphere on each `loose` voxel outside the `changed` tiles, and the tile of each."""
    spheres, tiles, count = np.zeros((len(loose), 5)), np.empty(len(loose), np.int64), 0
    for number in loose:
        tiles[count] = block_key(voxels[number].key, _TILE)
        if lookup(changed, tiles[count]) == NO_KEY:
            set_row(spheres, count, place_of(voxels[number]))
            spheres[count, RADIUS], count = PADDING, count + 1
            _note_fitted(voxels[number], True)
    return spheres[:count], tiles[:count]


@kernel
def _tiles_of(voxels: Array) -> Array:
    tiles = np.empty(len(voxels), np.int64)
    for number in range(len(voxels)):
        tiles[number] = block_key(voxels[number].key, _TILE)
    return tiles


@kernel
def _among(keys: Array, table: Table) -> Array:
    found = np.empty(len(keys), np.bool_)
    for index in range(len(keys)):
        found[index] = lookup(table, keys[index]) != NO_KEY
    return found


@kernel
def _members(voxels: Array, nearby: Array, tiles: Table) -> Array:
    members, count = np.empty(len(nearby), np.int64), 0
    for number in nearby:
        voxel = voxels[number]
        members[count] = number
        count += voxel.obstacle & (lookup(tiles, block_key(voxel.key, _TILE)) != NO_KEY)
    return members[:count]


@kernel
def _coarsen(voxels: Array, members: Array) -> tuple[Array, Array, Array]:
    """The coarse cell of each member; and of each coarse cell, its integer place and its tile."""
    table, coarse_of = new_table(len(members)), np.empty(len(members), np.int64)
    cells, tiles, count = np.empty((len(members), 3), np.int64), np.empty(len(members), np.int64), 0
    for index in range(len(members)):
        key = voxels[members[index]].key
        coarse_of[index] = store(table, block_key(key, _COARSE), count)
        if coarse_of[index] == count:
            x, y, z = cell_from(key)
            cells[count, 0], cells[count, 1], cells[count, 2] = x // _COARSE, y // _COARSE, z // _COARSE
            tiles[count] = block_key(key, _TILE)
            count += 1
    return coarse_of, cells[:count], tiles[:count]


@kernel
def _groups(tiles: Array, clusters: Array) -> tuple[Array, Array]:
    """The group of each coarse cell, and the tile of each group. A ball never spans two tiles or clusters."""
    firsts, pairs, count = new_table(len(tiles)), new_table(len(tiles)), 0
    group_of, tile_of_group = np.empty(len(tiles), np.int64), np.empty(len(tiles), np.int64)
    for cell in range(len(tiles)):
        group_of[cell] = store(pairs, key_of((store(firsts, tiles[cell], cell), clusters[cell], 0)), count)
        if group_of[cell] == count:
            tile_of_group[count], count = tiles[cell], count + 1
    return group_of, tile_of_group[:count]


@kernel
def _gather(voxels: Array, members: Array, groups: Array, group_count: int) -> tuple[Array, Array]:
    """The members' points, sorted by group, and where each group starts. They count as fitted from now."""
    points, starts = grouped(voxels, members, groups, group_count)
    for index in range(len(points)):
        voxel = voxels[int(points[index, HIT])]
        points[index, NEAREST] = voxel.nearest
        _note_fitted(voxel, False)
    return points, starts


@kernel
def cover(points: Array, starts: Array, eye: Vector) -> tuple[Array, Array]:
    """Spheres round each group of rows `starts[g]:starts[g + 1]` of (N, 4) `points`, which it reorders.

    Returns an (M, 5) table of spheres, and the group of each.
    """
    spheres, groups = np.empty((len(points), 5)), np.empty(len(points), np.int64)
    ends, count = np.empty(len(points) + 1, np.int64), 0
    for group in range(len(starts) - 1):
        first, ends[0], depth = starts[group], starts[group + 1], 1
        while depth:
            end = ends[depth - 1]
            low, high = bounds(points, first, end)
            if _fit(points, first, end, max(sub(high, low)), eye, spheres, count):
                groups[count] = group
                first, depth, count = end, depth - 1, count + 1
            else:
                ends[depth] = bisect(points, first, end, low, high)
                depth += 1
    return spheres[:count], groups[:count]


@lean_kernel
def _fit(points: Array, first: int, end: int, extent: float, eye: Vector, spheres: Array, slot: int) -> bool:
    """Put the ball of these rows into `spheres[slot]` if it hugs them: tighter, the nearer they have been."""
    nearest = math.inf
    for index in range(first, end):
        nearest = min(nearest, points[index, NEAREST])
    beyond = max(0.0, nearest - CLOSEST_FIT)
    largest = TIGHTEST + min(0.12 * beyond, 0.17 + 0.035 * beyond)
    if extent > 2 * largest:
        return False
    center, radius = enclosing_ball(points, first, end)
    if radius > largest or _overhang(points, first, end, center, radius, eye) > 0.06 + 0.011 * beyond:
        return False
    set_row(spheres, slot, center)
    spheres[slot, RADIUS] = radius + PADDING
    spheres[slot, SLACK] = min(radius, _MOST_SLACK) if beyond > 0.0 else 0.0
    return True


@lean_kernel
def _overhang(points: Array, first: int, end: int, center: Vector, radius: float, eye: Vector) -> float:
    """How far a ball sticks out past its points as the `eye` sees them. This is what would close a door."""
    left, up = left_and_up(unit(sub(center, eye)))
    diagonal = math.sqrt(0.5)
    worst = 0.0
    for side in (left, up, scale(along(left, up, 1.0), diagonal), scale(along(left, up, -1.0), diagonal)):
        least = most = 0.0
        for index in range(first, end):
            offset = dot(sub(row(points, index), center), side)
            least, most = min(least, offset), max(most, offset)
        worst = max(worst, radius - most, radius + least)
    return worst
