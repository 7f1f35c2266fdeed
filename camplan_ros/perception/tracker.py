"""Keeps the tracks: tells what moves from what stands, and gives it a velocity."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS, build_index
from camplan_ros.geometry.vectors import (
    ZERO,
    Vector,
    add,
    as_vector,
    distance,
    norm,
    origin_of,
    row,
    scale,
    set_row,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.association import adopt_feet, assign
from camplan_ros.perception.clusters import Clusterer, grouped, segments_of
from camplan_ros.perception.confirmation import (
    HANDED_OVER,
    STILL_AFTER,
    erase_trails,
    inherit,
    is_proven,
    moved_within,
    survives_a_miss,
    weigh_evidence,
)
from camplan_ros.perception.detections import correct, edges_of, keep_edges
from camplan_ros.perception.groups import parted
from camplan_ros.perception.memory import VoxelMemory
from camplan_ros.perception.motion_evidence import (
    ATTACHED,
    INTRUDING,
    SLOW,
    ScanHistory,
    has_intruded,
    has_left,
    is_detached,
    is_solid,
    without_walls,
)
from camplan_ros.perception.outline import outline_of
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sightlines import bin_in_sight
from camplan_ros.perception.tracks import (
    MOST_CIRCLES,
    MOST_LEVELS,
    TRACK_RECORD,
    begin,
    fit_footprint,
    is_sizeable,
    keep_level,
    predict,
    write_spheres,
)
from camplan_ros.perception.voxel_filter import HIT
from camplan_ros.world.ground import Ground, height_at
from camplan_ros.world.movers import MOVER_COLUMNS, index_at
from camplan_ros.world.seen import BIN, SeenSpace

_MOST_TRACKS, _FEWEST_RETURNS = 512, 3


class Tracker:
    def __init__(self, cluster: Clusterer) -> None:
        self._cluster, self._tracks = cluster, np.zeros(_MOST_TRACKS, TRACK_RECORD)
        self._count = self._numbered = 0
        self._now = -math.inf
        self._histories: dict[str, ScanHistory] = {}  # by sensor: another's scans may all look elsewhere

    def update(
        self,
        hits: Array,
        memory: VoxelMemory,
        scan: Scan,
        seen: SeenSpace,
        ground: Ground,
        stamp: float,
        sensor: str,
    ) -> None:
        """Follow the hits that are new to the `memory`, and set their `track` and `moving`."""
        new = memory.new_among(hits, index_at(self.movers(), stamp), stamp)
        elapsed, self._now = max(stamp - self._now, 0.0), max(stamp, self._now)
        history = self._histories.setdefault(sensor, ScanHistory())
        if history.scans:
            tracks, eye = self._tracks[: self._count], as_vector(scan.setup.world_from_sensor[:3, 3])
            moving = _predict(tracks, elapsed, self._now)
            points, starts = segments_of(
                hits, new, build_index(_balls(tracks)), scan.image.row_gap, self._cluster
            )
            points, starts = parted(hits, points, starts, eye, self._cluster)
            numbers = points[:, HIT].astype(np.int64)
            verdicts = history.verdicts(hits, numbers, eye, seen, self._now)
            owners, count = assign(tracks, moving, points, starts, eye, verdicts[numbers] == INTRUDING)
            points, starts = grouped(hits, numbers, owners, count)
            suspects = _hits_of_suspects(tracks, points, starts, verdicts, self._now)
            verdicts[memory.beside_still(hits, suspects, stamp)] = ATTACHED
            counts = self._count, self._numbered
            self._count, self._numbered = _follow(
                self._tracks, *counts, points, starts, hits, verdicts, scan, ground, self._now
            )
            adopt_feet(hits, new)
        history.remember(scan, self._now)

    def movers(self) -> Array:
        """A table of the spheres that move."""
        return _spheres(self._tracks[: self._count], self._now)

    def erase_trails(self, memory: VoxelMemory, nearby: Array) -> None:
        """Empty the `nearby` voxels that a mover left before it was known to move."""
        erase_trails(self._tracks[: self._count], memory.voxels, nearby, memory.scans, self._now)


@kernel
def _predict(tracks: Array, seconds: float, now: float) -> Array:
    moving = np.empty(len(tracks), np.bool_)
    for index in range(len(tracks)):
        predict(tracks[index], seconds)
        moving[index] = moved_within(tracks[index], STILL_AFTER, now)
    return moving


@kernel
def _balls(tracks: Array) -> Array:
    """A table of the spheres that hold those with any sign of motion. The rest are pieces of walls."""
    balls, count = np.zeros((len(tracks), 5)), 0
    for track in tracks:
        set_row(balls, count, row(track.state, 0))
        balls[count, RADIUS] = math.hypot(track.radius, track.half_height)
        count += track.motion_count + track.drifts > 0 or norm(row(track.state, 1)) > SLOW / 2
    return balls[:count]


@kernel
def _hits_of_suspects(tracks: Array, points: Array, starts: Array, verdicts: Array, now: float) -> Array:
    """The numbers of the hits in each group that may be about to count as moving."""
    numbers, count = np.empty(len(points), np.int64), 0
    for group in range(len(starts) - 1):
        own, is_old = points[starts[group] : starts[group + 1]], group < len(tracks)
        is_suspect = is_old and tracks[group].detections > 1 and norm(row(tracks[group].state, 1)) > SLOW / 2
        for index in range(len(own)):
            numbers[count + index] = own[index, HIT]
            is_suspect |= verdicts[numbers[count + index]] >= INTRUDING
        count += len(own) * (is_suspect and not (is_old and is_proven(tracks[group], now)))
    return numbers[:count]


@kernel
def _follow(
    tracks: Array,
    old: int,
    numbered: int,
    points: Array,
    starts: Array,
    hits: Array,
    verdicts: Array,
    scan: Scan,
    ground: Ground,
    now: float,
) -> tuple[int, int]:
    """Correct the `old` tracks, drop the lost and begin the new. Returns their count and the last number."""
    count, eye = 0, origin_of(scan.setup.world_from_sensor)
    for group in range(len(starts) - 1):
        first = starts[group]
        moves = group < old and moved_within(tracks[group], STILL_AFTER, now)
        end = without_walls(points, first, starts[group + 1], hits, verdicts, tracks[group : group + moves])
        bulky = _a_bulky_point(points, first, end, hits)
        if group < old:
            tracks[count] = tracks[group]
        elif bulky < 0 or count == len(tracks):
            continue
        track = tracks[count]
        if first == end or (group < old and _is_speckle(track, points[first:end], hits, eye)):
            count += survives_a_miss(track, scan, now)
            continue
        outline = outline_of(points, first, end, eye)
        floor = height_at(ground, outline.front)
        if group < old:
            correct(track, points, first, end, scan, _is_cut(points, first, end, scan))
            keep_level(track, floor)
            track.seen_at = now
        else:
            begin(track, outline, now)
            keep_edges(track, edges_of(points[first:end], row(track.state, 0), scan), ZERO)
            numbered = track.number = numbered % 2_000_000_000 + 1
        left = has_left(track, scan, points, bulky, now)
        moved = left or has_intruded(track, points, first, starts[group + 1], verdicts)
        is_body = is_solid(points[first:end], hits) and is_detached(
            points[first : starts[group + 1]], verdicts
        )
        if is_body or is_proven(track, now):
            weigh_evidence(track, points[first:end], moved, scan, floor, now)
        if group >= old and is_sizeable(track, scan.setup.planar):
            inherit(track, tracks[:count], moved and is_body, now)
        for index in range(first, end):
            hit = hits[int(points[index, HIT])]
            hit.track, hit.moving = track.number, is_proven(track, now)
        if moved_within(track, HANDED_OVER, now):
            fit_footprint(track, points, first, end)
        count += 1
    return count, numbered


@lean_kernel
def _a_bulky_point(points: Array, first: int, end: int, hits: Array) -> int:
    """The row of the one nearest to their middle, which beams are least likely to slip past; or -1."""
    total, best, least = ZERO, -1, math.inf
    for index in range(first, end):
        total = add(total, row(points, index))
    for index in range(first, end):
        apart = distance(row(points, index), scale(total, 1 / (end - first)))
        if apart < least and hits[int(points[index, HIT])].bulky:
            best, least = index, apart
    return best


@lean_kernel
def _is_speckle(track: Any, points: Array, hits: Array, eye: Vector) -> bool:
    """Whether these are a stray return or two, where the track would fill several bins."""
    returns = 0.0
    for index in range(min(len(points), _FEWEST_RETURNS)):
        returns += hits[int(points[index, HIT])].returns
    return returns < _FEWEST_RETURNS and 2 * track.half_width > 3 * BIN * distance(row(points, 0), eye)


@lean_kernel
def _is_cut(points: Array, first: int, end: int, scan: Scan) -> bool:
    """Whether the points reach the edge of the view."""
    edge = False
    for index in range(first, end):
        edge = edge or bin_in_sight(scan, row(points, index))[0] < 0
    return edge


@kernel
def _spheres(tracks: Array, now: float) -> Array:
    movers, count = np.empty((len(tracks) * MOST_CIRCLES * MOST_LEVELS, MOVER_COLUMNS)), 0
    for track in tracks:
        if moved_within(track, HANDED_OVER, now):
            count = write_spheres(track, now, movers, count)
    return movers[:count].copy()
