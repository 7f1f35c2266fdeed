"""Corrects a track by the points that a scan gives it, which may show only a part of the thing.

A long thing is followed by the edges of its footprint, which needs no heading and no view of all its sides.
The footprint is how far the thing reaches from its centre in each of some level directions. An edge that
borders on space seen empty moves with the thing; one that borders on a shadow moves with the shadow.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.vectors import (
    Vector,
    along,
    distance,
    dot,
    left_and_up,
    origin_of,
    row,
    set_row,
    sub,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.outline import ROUND, Outline, center_of, fit_capsule, outline_of
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sightlines import bin_in_sight
from camplan_ros.perception.tracks import EDGES, LEVEL, NORMALS, VERTICAL, position_sigma, weigh_in
from camplan_ros.world.seen import BIN

_LONG_FOR = 5  # detections
_UPRIGHT, _STOUT = 1.8, 0.4  # height over width; and metres of radius, past which it took in a neighbour
_FITS = 0.7  # the share of points that must lie on a capsule
_SHADOWED = 0.05  # the weight of an edge that may be a shadow's
_ROUGH = 0.1  # metres off its place at which an edge counts half, if the track's own place is sure
_DAMPING = 0.02  # keeps the prediction along any direction that no edge speaks for


@kernel
def correct(track: Any, points: Array, first: int, end: int, scan: Scan, cut: bool) -> None:
    """A detection that is smaller than the track, or `cut` by the view's edge, says less."""
    eye, center = origin_of(scan.setup.world_from_sensor), row(track.state, 0)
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


@kernel
def edges_of(points: Array, center: Vector, scan: Scan) -> Array:
    """(EDGES, 2): the reach of the `points` from the `center` along each of the NORMALS, and its weight."""
    edges, eye = np.empty((EDGES, 2)), origin_of(scan.setup.world_from_sensor)
    for edge in range(EDGES):
        normal, most, outermost = row(NORMALS, edge), -math.inf, 0
        for index in range(len(points)):
            reach = dot(sub(row(points, index), center), normal)
            outermost, most = index if reach > most else outermost, max(reach, most)
        x, y, _ = along(row(points, outermost), normal, 0.1 + 1.2 * BIN * distance(center, eye))
        column, line, depth = bin_in_sight(scan, (x, y, center[2]))
        is_open = column >= 0 and scan.image.nearest[column, line] > depth
        edges[edge, 0], edges[edge, 1] = most, 1.0 if is_open else _SHADOWED
    return edges


@lean_kernel
def offset_of_edges(track: Any, edges: Array) -> Vector:
    """The level shift that best lays the track's footprint on the `edges`."""
    offset, rough = (0.0, 0.0, 0.0), _ROUGH + 2 * position_sigma(track)
    for _ in range(4):
        xx, xy, yy, pull = _DAMPING, 0.0, _DAMPING, (0.0, 0.0, 0.0)
        for edge in range(EDGES):
            normal, moved = row(NORMALS, edge), edges[edge, 0] - track.edges[edge, 0]
            weight = min(edges[edge, 1], track.edges[edge, 1]) / (
                1 + ((moved - dot(normal, offset)) / rough) ** 2
            )
            x, y, _ = normal
            xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
            pull = along(pull, normal, weight * moved)
        size = xx * yy - xy * xy
        offset = (pull[0] * yy - pull[1] * xy) / size, (pull[1] * xx - pull[0] * xy) / size, 0.0
        rough = max(rough / 2, _ROUGH)
    return offset


@lean_kernel
def keep_edges(track: Any, edges: Array, offset: Vector) -> None:
    """Take them for the footprint, as seen from a centre that is `offset` from the one that they have."""
    for edge in range(EDGES):
        track.edges[edge, 0] = edges[edge, 0] - dot(row(NORMALS, edge), offset)
        track.edges[edge, 1] = edges[edge, 1]


@lean_kernel
def recenter(track: Any) -> None:
    """Move the centre to the middle of the footprint. What is seen of it changes, and that is no speed."""
    middle = (0.0, 0.0, 0.0)
    for edge in range(EDGES):
        middle = along(middle, row(NORMALS, edge), 2 * track.edges[edge, 0] / EDGES)
    set_row(track.state, 0, along(row(track.state, 0), middle, 1.0))
    keep_edges(track, track.edges, middle)
