"""When a track counts as moving, and for how long it is kept out of sight."""

from __future__ import annotations

from typing import Any

from camplan_ros.geometry.vectors import (
    Vector,
    distance,
    norm,
    origin_of,
    row,
    set_row,
)
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.perception.outline import ROUND
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sightlines import depth_beyond
from camplan_ros.perception.stirring import (
    CLEARLY,
    CONVINCING,
    PROVEN,
    SLOW,
    stands_clear,
)
from camplan_ros.perception.tracks import (
    has_travelled,
    is_adrift,
    is_sizeable,
    outside,
)

STILL_AFTER, HANDED_OVER = 3.0, 3.6  # seconds since it stirred: its hits enter memory; its spheres go
_COASTING, _WAITING = 2.0, 30.0  # seconds that a hidden mover is kept: at speed, and if it had stopped
_SUSPECTED = 1.0  # seconds after which evidence lapses that has proven nothing
_PARTING = 0.1  # metres outside a mover


@lean_kernel
def stirred_within(track: Any, seconds: float, now: float) -> bool:
    return (
        track.stirrings + track.drifts >= CONVINCING
        and track.travelled
        and min(now, track.seen_at) - track.stirred_at
        < (seconds if track.stirrings >= PROVEN else _SUSPECTED)
    )


@lean_kernel
def is_proven(track: Any, now: float) -> bool:
    return track.stirrings >= PROVEN and stirred_within(track, STILL_AFTER, now)


@lean_kernel
def weigh_evidence(track: Any, points: Array, stirred: bool, scan: Scan, floor: float, now: float) -> None:
    error = scan.sight.tilt_error * distance(row(points, 0), origin_of(scan.sight.world_from_sensor))
    travels = has_travelled(track, error, now)
    if track.stirrings < PROVEN and now - track.stirred_at > _SUSPECTED:
        track.stirrings = track.drifts = 0
    if stirred and (travels or track.sightings < 3 or is_proven(track, now)):
        track.stirrings, track.stirred_at = track.stirrings + 1, now
    elif track.stirrings < PROVEN and is_adrift(track, floor) and stands_clear(track, points, scan):
        track.drifts, track.stirred_at = track.drifts + 1, now
    track.travelled |= travels and track.sightings >= 3 and is_sizeable(track, scan.sight.planar)


@lean_kernel
def inherit(track: Any, elders: Array, stirred: bool, now: float) -> None:
    """What parts from a mover moves too, at first as that did, if it has `stirred` or is just as high."""
    for elder in elders:
        is_alike = (
            abs(track.half_height - elder.half_height) < 0.2 * elder.half_height and track.radius <= ROUND
        )
        if (stirred or is_alike) and is_proven(elder, now) and outside(elder, row(track.state, 0)) < _PARTING:
            set_row(track.state, 1, row(elder.state, 1))
            track.stirrings, track.stirred_at, track.travelled = CONVINCING, now, True


@lean_kernel
def survives_a_miss(track: Any, scan: Scan, now: float) -> bool:
    if not stirred_within(track, STILL_AFTER, now):
        return now - track.seen_at < 0.25
    if track.stirrings + track.drifts < PROVEN:
        return now - track.seen_at < _SUSPECTED / 2
    center: Vector = row(track.state, 0)
    track.misses += depth_beyond(scan, center) > CLEARLY
    if norm(row(track.state, 1)) < SLOW:
        set_row(track.state, 1, (0.0, 0.0, 0.0))
        near = distance(center, scan.sight.body) < 3.0
        return track.misses < 3 and now - track.seen_at < (_WAITING if near else _COASTING)
    return track.misses < 3 and now - track.seen_at < _COASTING
