"""Erases the voxels that a mover left before it was known to move."""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.vectors import (
    norm,
    row,
)
from camplan_ros.jit import Array, kernel
from camplan_ros.perception.confirmation import (
    is_proven,
)
from camplan_ros.perception.tracks import (
    has_passed_over,
    is_driving,
    is_in_lane,
)
from camplan_ros.perception.voxel_filter import place_of
from camplan_ros.perception.voxels import EMPTY

_UNDERFOOT = 0.3  # metres
_TRAIL, _JUST_STARTED = (
    1.8,
    12,
)  # seconds for which a voxel may be a trail; scans with motion for which any may


@kernel
def erase_trails(tracks: Array, voxels: Array, nearby: Array, now: float) -> None:
    movers, count = np.empty(len(tracks), np.int64), 0
    for index in range(len(tracks)):
        movers[count], count = index, count + is_proven(tracks[index], now)
    for number in nearby if count else nearby[:0]:
        voxel = voxels[number]
        recent = now - voxel.born < _TRAIL
        for index in movers[:count] if voxel.obstacle or (recent and voxel.track) else movers[:0]:
            track = tracks[index]
            # Beams cannot clear what is underfoot: the ground is too close behind.
            height = 2 * track.half_height + _UNDERFOOT if recent and voxel.track else _UNDERFOOT
            starting = track.motion_count < _JUST_STARTED
            trodden = (recent or starting) and has_passed_over(track, place_of(voxel), height)
            lane = _TRAIL / 2 * norm(row(track.state, 1))
            trodden |= is_driving(track) and is_in_lane(track, place_of(voxel), 0.0, lane)
            if trodden or (recent and voxel.track == track.number):
                voxel.state = EMPTY
