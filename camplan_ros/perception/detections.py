"""Corrects a track by the points that a scan gives it, which may show only a part of the thing."""

from __future__ import annotations

import math
from typing import Any

from camplan_ros.geometry.vectors import (
    Vector,
    along,
    dot,
    left_and_up,
    origin_of,
    row,
    sub,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.capsule_fit import fit_capsule
from camplan_ros.perception.footprint import edges_of, keep_edges, offset_of_edges, recenter
from camplan_ros.perception.outline import ROUND, Outline, center_of, outline_of
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.tracks import LEVEL, VERTICAL, weigh_in

_LONG_FOR = 5  # detections
_UPRIGHT, _STOUT = 1.8, 0.4  # height over width; and metres of radius, past which it took in a neighbour
_FITS = 0.7  # the share of points that must lie on a capsule


@kernel
def correct(track: Any, points: Array, first: int, end: int, scan: Scan, cut: bool) -> None:
    """A detection that is smaller than the track, or `cut` by the view's edge, says less."""
    eye, center = origin_of(scan.sight.world_from_sensor), row(track.state, 0)
    outline, edges = outline_of(points, first, end, eye), edges_of(points[first:end], center, scan)
    is_long = max(outline.half_width, outline.half_depth) > ROUND
    track.long_for = _LONG_FOR if is_long else max(track.long_for - 1, 0) * (track.state[1, 2] == 0.0)
    narrower, shorter = track.half_width - outline.half_width, track.half_height - outline.half_height
    whole = abs(narrower) < 0.06 + 0.004 * outline.range and abs(shorter) < 0.08 + 0.02 * outline.range
    level, vertical = 0.03 + 0.004 * outline.range, 0.04 + 0.012 * outline.range  # sigmas, in metres
    fitted, share = center, 0.0
    if track.radius <= ROUND and track.detections > 2 and (cut or not whole):
        fitted, share = fit_capsule(points, first, end, center, track.half_width, track.half_height)
    rise = _beyond(outline.front[2] - center[2], shorter)
    if track.long_for:
        x, y, _ = offset_of_edges(track, edges)
        level, vertical = 1.5 * level, 2 * vertical
    elif share > _FITS:
        x, y, rise = sub(fitted, center)
        level, vertical = 1.7 * level, 1.7 * vertical
    else:
        x, y, _ = _offset_of_outline(track, outline)
        level, vertical = math.hypot(level, narrower), math.hypot(vertical, shorter) + (0.15 if cut else 0.0)
    weigh_in(track, LEVEL, (x, y, 0.0), level)
    weigh_in(track, VERTICAL, (0.0, 0.0, rise), vertical)
    keep_edges(track, edges, (x, y, 0.0))
    if track.long_for:
        recenter(track)
    _learn_size(track, outline, cut, 0.4 if whole else 0.02 if cut or share > _FITS else 0.2)
    track.detections, track.misses = track.detections + 1, 0


@lean_kernel
def _learn_size(track: Any, outline: Outline, cut: bool, shrinking: float) -> None:
    """It grows readily, and shrinks by the share `shrinking`: what seems smaller may be hidden."""
    narrower, shorter = track.half_width - outline.half_width, track.half_height - outline.half_height
    track.steady = min(track.steady + 1, 8) if abs(narrower) < 0.08 else max(track.steady - (not cut), 0)
    upright = outline.half_height > _UPRIGHT * outline.half_width  # as wide wherever the view cuts it
    wide = upright and track.half_width > _STOUT
    track.half_width -= narrower * (0.4 if narrower < 0.0 or wide else shrinking)
    track.half_height -= shorter * (shrinking / 2 if shorter > 0.0 else 0.4)
    track.radius = max(track.half_width, outline.half_depth)


@lean_kernel
def _offset_of_outline(track: Any, outline: Outline) -> Vector:
    offset = sub(center_of(outline, max(track.half_width, outline.half_width)), row(track.state, 0))
    left, _ = left_and_up(outline.forward)
    across = dot(offset, left)
    return along(offset, left, _beyond(across, track.half_width - outline.half_width) - across)


@lean_kernel
def _beyond(offset: float, hidden: float) -> float:
    """The part of an `offset` that `hidden` metres of the shape cannot explain."""
    return math.copysign(max(abs(offset) - max(hidden - 0.03, 0.0), 0.0), offset)
