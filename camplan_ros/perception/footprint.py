"""Follows a long thing by the edges of its footprint. It needs no heading, and no view of all its sides.

The footprint is how far the thing reaches from its centre in each of some level directions. An edge that
borders on space seen empty moves with the thing; one that borders on a shadow moves with the shadow.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.vectors import Vector, along, distance, dot, origin_of, row, set_row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import Scan
from camplan_ros.perception.sightlines import bin_in_sight
from camplan_ros.perception.tracks import EDGES, NORMALS, position_sigma
from camplan_ros.world.seen import BIN

_SHADOWED = 0.05  # the weight of an edge that may be a shadow's
_ROUGH = 0.1  # metres off its place at which an edge counts half, if the track's own place is sure
_DAMPING = 0.02  # keeps the prediction along any direction that no edge speaks for


@kernel
def edges_of(points: Array, center: Vector, scan: Scan) -> Array:
    """(EDGES, 2): the reach of the `points` from the `center` along each of the NORMALS, and its weight."""
    edges, eye = np.empty((EDGES, 2)), origin_of(scan.sight.world_from_sensor)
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
