"""Decides which of a scan's new hits belong to which track."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.lattice import NO_KEY, Table, cell_of, key_of, lookup, new_table, store
from camplan_ros.geometry.vectors import Vector, distance, level, norm, row, set_row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.clusters import NOBODY
from camplan_ros.perception.outline import ROUND, center_of, outline_of
from camplan_ros.perception.tracks import is_alongside, is_round, may_be_two, outside, position_sigma
from camplan_ros.perception.voxel_filter import FLUSH, VOXEL, place_of

_LARGEST = 8.0  # metres from the middle to the end of anything that is tracked
_TOUCHING, _KNEE = 0.2, 0.8  # metres


@kernel
def assign(
    tracks: Array, moving: Array, points: Array, starts: Array, eye: Vector, intruding: Array
) -> tuple[Array, int]:
    """The track of each point, and how many tracks there are then: an unclaimed segment begins a new one.

    Each track claims the segment that suits it best. Where movers have merged into one segment,
    each takes the points that lie in its predicted shape.
    """
    owners, count = np.full(len(points), NOBODY, np.int64), len(tracks)
    shapes = _shapes(points, starts, eye)
    claims, misfits = np.empty(len(tracks), np.int64), np.empty(len(tracks))
    for track in range(len(tracks)):
        claims[track], misfits[track] = _best_segment(tracks, track, points, starts, shapes)
        misfits[track] += 0.0 if moving[track] else 0.5
    for segment in range(len(shapes)):
        first, end = starts[segment], starts[segment + 1]
        owner = _best_claimant(claims, misfits, segment)
        for car in range(len(tracks) if owner == NOBODY or not moving[owner] else 0):
            if moving[car] and is_alongside(tracks[car], row(shapes, segment)):
                owner = car
        if owner == NOBODY:
            owner = _container(tracks, row(points, (first + end) // 2), row(shapes, segment))
        if owner == NOBODY and shapes[segment, 3] < _LARGEST:
            owner, count = count, count + 1
        owners[first:end] = owner
        for rival in range(len(tracks)):
            if claims[rival] == segment and rival != owner and moving[rival]:
                _take_share(tracks, rival, points, owners, first, end)
        if 0 <= owner < len(tracks) and moving[owner] and tracks[owner].radius <= ROUND:
            taker = _best_claimant(np.where(moving, NOBODY, claims), misfits, segment)
            taker = count if taker == NOBODY else taker
            shed = _shed_excess(
                tracks[owner], owner, points[first:end], owners[first:end], intruding[first:end], taker
            )
            count += shed and taker == count
    return owners, count


@kernel
def _shapes(points: Array, starts: Array, eye: Vector) -> Array:
    """Each segment's centre, and a radius that holds it."""
    shapes = np.empty((len(starts) - 1, 4))
    for segment in range(len(shapes)):
        outline = outline_of(points, starts[segment], starts[segment + 1], eye)
        set_row(shapes, segment, center_of(outline, outline.half_width))
        shapes[segment, 3] = math.hypot(outline.half_width + outline.half_depth, outline.half_height)
    return shapes


@lean_kernel
def _best_segment(
    tracks: Array, number: int, points: Array, starts: Array, shapes: Array
) -> tuple[int, float]:
    track, best, least = tracks[number], NOBODY, math.inf
    gate, center = min(0.15 + 2.5 * position_sigma(track), 1.2), row(track.state, 0)
    for segment in range(len(shapes)):
        apart = distance(row(shapes, segment), center)
        if (
            apart < shapes[segment, 3] + track.radius + track.half_height + gate
            and shapes[segment, 3] < _LARGEST
        ):
            gap = math.inf
            for index in range(starts[segment], starts[segment + 1]):
                gap = min(gap, max(outside(track, row(points, index)), 0.0))
            x, y, z = sub(row(shapes, segment), center)
            misfit = math.sqrt(x * x + y * y + z * z / 4) + 2 * gap
            if gap < gate and misfit < least:
                best, least = segment, misfit
    return best, least


@lean_kernel
def _best_claimant(claims: Array, misfits: Array, segment: int) -> int:
    best = NOBODY
    for track in range(len(claims)):
        if claims[track] == segment and (best == NOBODY or misfits[track] < misfits[best]):
            best = track
    return best


@lean_kernel
def _container(tracks: Array, point: Vector, center: Vector) -> int:
    """The track of which a segment is a fragment, as when something in front cuts it in two."""
    for track in range(len(tracks)):
        holds = outside(tracks[track], center) < 0.05 and outside(tracks[track], point) < _TOUCHING
        if holds and not may_be_two(tracks[track]):
            return track
    return NOBODY


@lean_kernel
def _take_share(tracks: Array, rival: int, points: Array, owners: Array, first: int, end: int) -> None:
    ours, theirs = tracks[rival].state, tracks[owners[first]].state
    if distance(row(ours, 0), row(theirs, 0)) < _TOUCHING and distance(row(ours, 1), row(theirs, 1)) < 0.7:
        return  # a second track of the same thing, which is left to starve
    for index in range(first, end):
        gap = outside(tracks[rival], row(points, index))
        if gap < _TOUCHING and gap < outside(tracks[owners[index]], row(points, index)):
            owners[index] = rival


@lean_kernel
def _shed_excess(track: Any, owner: int, points: Array, owners: Array, intruding: Array, taker: int) -> bool:
    """Give the track `taker` what lies well beside a narrow one: something else has come close to it.

    If that is most of it, the track is more likely off its prediction, unless it is a wall coming into view.
    """
    reach = track.radius + _TOUCHING / 2 + position_sigma(track)
    inside, beside, moving, farthest = 0, 0, 0, 0.0
    for index in range(len(points)):
        apart = _level_distance(track, row(points, index))
        if owners[index] == owner and apart > reach:
            beside, moving, farthest = beside + 1, moving + intruding[index], max(farthest, apart)
        inside += owners[index] == owner and apart <= reach
    wall = inside > 0 and farthest > reach + ROUND / 2 and moving < 0.15 * beside
    if not (wall or (is_round(track) and 0.15 < beside / max(inside + beside, 1) < 0.8)):
        return False
    for index in range(len(points)):
        if owners[index] == owner and _level_distance(track, row(points, index)) > reach:
            owners[index] = taker
    return True


@lean_kernel
def _level_distance(track: Any, point: Vector) -> float:
    return norm(level(sub(point, row(track.state, 0))))


@kernel
def adopt_feet(hits: Array, tracked: Array) -> None:
    """Give a hit that is too low to be told from the ground to the track right above it, if there is one."""
    knees, count = np.empty(len(tracked), np.int64), 0
    for number in tracked:
        knees[count], count = number, count + ((hits[number].track != 0) & (hits[number].height < _KNEE))
    columns = new_table(4 * count)  # a roomy table misses quickly
    for number in knees[:count]:
        store(columns, key_of(cell_of((hits[number].x, hits[number].y, 0.0), VOXEL)), number)
    for number in range(len(hits) if count else 0):
        hit = hits[number]
        above = _hit_above(columns, hit) if hit.height > FLUSH and not hit.raised else NO_KEY
        if above != NO_KEY:
            hit.track, hit.moving = hits[above].track, hits[above].moving


@lean_kernel
def _hit_above(columns: Table, hit: Any) -> int:
    x, y, _ = cell_of(place_of(hit), VOXEL)
    for i in range(x - 1, x + 2):
        for j in range(y - 1, y + 2):
            above = lookup(columns, key_of((i, j, 0)))
            if above != NO_KEY:
                return above
    return NO_KEY
