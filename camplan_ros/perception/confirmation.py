"""When a track counts as moving, for how long it is kept out of sight, and which voxels were its trail."""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.geometry.vectors import Vector, distance, norm, origin_of, row, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.motion_evidence import CLEARLY, CONVINCING, PROVEN, SLOW, stands_clear
from camplan_ros.perception.occupancy import EMPTY
from camplan_ros.perception.outline import ROUND
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sightlines import depth_beyond
from camplan_ros.perception.tracks import (
    has_passed_over,
    has_travelled,
    is_driving,
    is_in_lane,
    is_sizeable,
    moves_steadily,
    outside,
    reach_of_trail,
)
from camplan_ros.perception.voxel_filter import place_of

STILL_AFTER, HANDED_OVER = 3.0, 3.6  # seconds since it shown motion: its hits enter memory; its spheres go
_COASTING, _WAITING = 2.0, 30.0  # seconds that a hidden mover is kept: at speed, and if it had stopped
_SUSPECTED = 1.0  # seconds after which evidence lapses that has proven nothing
_PARTING = 0.1  # metres outside a mover; more for its like, as the middle of a pair is misjudged
_UNDERFOOT = 0.3  # metres
_TRAIL = 1.8  # seconds for which a voxel may be a trail
_JUST_STARTED = 12  # scans with motion, for which any voxel may


@lean_kernel
def moved_within(track: Any, seconds: float, now: float) -> bool:
    return (
        track.motion_count + track.drifts >= CONVINCING
        and track.travelled
        and min(now, track.seen_at) - track.moved_at
        < (seconds if track.motion_count >= PROVEN else _SUSPECTED)
    )


@lean_kernel
def is_proven(track: Any, now: float) -> bool:
    return track.motion_count >= PROVEN and moved_within(track, STILL_AFTER, now)


@lean_kernel
def weigh_evidence(track: Any, points: Array, moved: bool, scan: Scan, floor: float, now: float) -> None:
    error = scan.setup.tilt_error * distance(row(points, 0), origin_of(scan.setup.world_from_sensor))
    travels = has_travelled(track, error, now)
    if track.motion_count < PROVEN and now - track.moved_at > _SUSPECTED:
        track.motion_count = track.drifts = 0
    if moved and (travels or track.detections < 3 or is_proven(track, now)):
        track.motion_count, track.moved_at = track.motion_count + 1, now
    elif track.motion_count < PROVEN and moves_steadily(track, floor) and stands_clear(track, points, scan):
        track.drifts, track.moved_at = track.drifts + 1, now
    track.travelled |= travels and track.detections >= 3 and is_sizeable(track, scan.setup.planar)


@lean_kernel
def inherit(track: Any, parents: Array, moved: bool, now: float) -> None:
    """What parts from a mover moves too, at first as that did, if it has `moved` or is just as high."""
    for parent in parents:
        is_alike = (
            abs(track.half_height - parent.half_height) < 0.2 * parent.half_height and track.radius <= ROUND
        )
        apart = outside(parent, row(track.state, 0)) - _PARTING * (1.5 * is_alike + 1)
        if (moved or is_alike) and is_proven(parent, now) and apart < 0.0:
            set_row(track.state, 1, row(parent.state, 1))
            track.motion_count, track.moved_at, track.travelled = CONVINCING, now, True


@lean_kernel
def survives_a_miss(track: Any, scan: Scan, now: float) -> bool:
    if not moved_within(track, STILL_AFTER, now):
        return now - track.seen_at < 0.25
    if track.motion_count + track.drifts < PROVEN:
        return now - track.seen_at < _SUSPECTED / 2
    center: Vector = row(track.state, 0)
    track.misses += depth_beyond(scan, center) > CLEARLY
    if norm(row(track.state, 1)) < SLOW:
        set_row(track.state, 1, (0.0, 0.0, 0.0))
        near = distance(center, scan.setup.body) < 3.0
        return track.misses < 3 and now - track.seen_at < (_WAITING if near else _COASTING)
    return track.misses < 3 and now - track.seen_at < _COASTING


@kernel
def erase_trails(tracks: Array, voxels: Array, nearby: Array, scan_number: int, now: float) -> None:
    movers, discs, count = np.empty(len(tracks), np.int64), np.empty((len(tracks), 3)), 0
    for index in range(len(tracks)):
        x, y, _ = row(tracks[index].state, 0)
        set_row(discs, count, (x, y, reach_of_trail(tracks[index]) ** 2))
        movers[count], count = index, count + is_proven(tracks[index], now)
    for number in nearby if count else nearby[:0]:
        voxel = voxels[number]
        is_tracked = now - voxel.born < _TRAIL and voxel.track != 0
        for slot in range(count if voxel.obstacle or is_tracked else 0):
            track, (x, y, squared_reach) = tracks[movers[slot]], row(discs, slot)
            is_near = (voxel.x - x) ** 2 + (voxel.y - y) ** 2 < squared_reach
            is_own = is_tracked and voxel.track == track.number
            if is_own or (is_near and _is_trodden(voxel, track, scan_number, now)):
                voxel.state = EMPTY


@lean_kernel
def _is_trodden(voxel: Any, track: Any, scan_number: int, now: float) -> bool:
    recent, starting = now - voxel.born < _TRAIL, track.motion_count < _JUST_STARTED
    # What still returns beams in its wake is someone else.
    is_another = voxel.last_hit == scan_number and outside(track, place_of(voxel)) > _PARTING
    # Beams cannot clear what is underfoot: the ground is too close behind.
    height = 2 * track.half_height + _UNDERFOOT if recent and voxel.track and not is_another else _UNDERFOOT
    if (recent or starting) and has_passed_over(track, place_of(voxel), height):
        return True
    return is_driving(track) and is_in_lane(
        track, place_of(voxel), 0.0, _TRAIL / 2 * norm(row(track.state, 1))
    )
