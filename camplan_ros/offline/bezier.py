"""Routes as chains of cubic Bézier curves (Sánchez et al., sections 3 and 5). Metres and radians."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BPoly

from camplan_ros.geometry.steering import along_arc
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.offline.curve import STATIONS_A_PIECE, Curve
from camplan_ros.routers.config_space import ConfigSpace, edge_length, is_route_free

ROUNDING = 0.001  # metres by which a curve may come nearer to the map than its route's clearance
_STATION_SPACING = 0.1
_WIDEST_ARC = math.radians(20)  # of one piece, which is then within a millionth of the radius
_NEGLIGIBLE = 1e-5  # metres


class GearSegment(NamedTuple):
    """What a car drives between two stops."""

    curve: Curve
    backwards: bool


def rounded(cspace: ConfigSpace, route: Array) -> Curve:
    """A route of straight lines, with each corner cut by the widest curve that is checked to be free.

    Both inner control points lie on the corner, so the curvature has no step.
    """
    route = route[np.append(True, np.linalg.norm(np.diff(route, axis=0), axis=1) > _NEGLIGIBLE)]
    lengths = np.linalg.norm(np.diff(route, axis=0), axis=1)
    shares = np.full(len(lengths), 0.5)
    shares[[0, -1]] = 0.9  # no other corner needs these lines
    pieces, reached = [], route[0]
    for corner in range(1, len(route) - 1):
        cut = _cut(cspace, route[corner - 1 : corner + 2], (shares * lengths)[corner - 1 : corner + 1].min())
        pieces += [np.linspace(reached, cut[0], 4), cut]
        reached = cut[-1]
    return _chained([*pieces, np.linspace(reached, route[-1], 4)])


def car_segments(cspace: ConfigSpace, route: Array) -> list[GearSegment]:
    """A car's route of (x, y, yaw) states, in the plane z = 0."""
    pieces: list[tuple[bool, Array]] = []
    for start, end in itertools.pairwise(route):
        pose = as_vector(start)
        edge_length(cspace, pose, as_vector(end))
        for curvature, length in cspace.arcs[np.abs(cspace.arcs[:, 1]) > _NEGLIGIBLE].tolist():
            count = max(math.ceil(abs(curvature * length) / _WIDEST_ARC), 1)
            for _ in range(count):
                pieces.append((length < 0, _arc(pose, curvature, length / count)))
                pose = along_arc(pose, curvature, length / count)
    segments = itertools.groupby(pieces, key=lambda piece: piece[0])
    return [GearSegment(_chained([piece for _, piece in group]), backwards) for backwards, group in segments]


def lifted(level: Curve, first: float, last: float) -> Curve:
    """The curve in the plane z = 0, made to climb evenly from the height `first` to `last`."""
    climb = np.array([0, 0, (last - first) / level.length])
    points = level.points + np.array([0, 0, first]) + level.stations[:, None] * climb
    thirds, slopes = np.diff(level.stations)[:, None] / 3, level.tangents + climb
    controls = [points[:-1], points[:-1] + thirds * slopes[:-1], points[1:] - thirds * slopes[1:], points[1:]]
    return Curve(BPoly(np.array(controls), level.stations), level.stations)


def _cut(cspace: ConfigSpace, corner: Array, size: float) -> Array:
    """The (4, 3) control points of a curve that begins and ends at most `size` from the middle waypoint."""
    sides = corner[[0, 2]] - corner[1]
    before, after = sides / np.linalg.norm(sides, axis=1, keepdims=True)
    while True:
        controls = corner[1] + size * np.array([before, 0 * before, 0 * after, after])
        chords = math.ceil(math.sqrt(0.75 * size / (ROUNDING / 2)))  # so that none is half of that off
        points = BPoly(controls[:, None], (0, 1))(np.linspace(0, 1, chords + 1))
        if size <= ROUNDING or is_route_free(cspace, points):
            return controls
        size *= 0.75


def _arc(pose: Vector, curvature: float, length: float) -> Array:
    turn = curvature * length
    handle = length / 3 if abs(turn) < 1e-9 else 4 / 3 * math.tan(turn / 4) / curvature
    end = along_arc(pose, curvature, length)
    return np.array([pose, along_arc(pose, 0.0, handle), along_arc(end, 0.0, -handle), end]) * (1, 1, 0)


def _chained(pieces: list[Array]) -> Curve:
    """Each piece's parameter runs at 1 a metre at both of its ends, so that the chain's speed has no step."""
    controls = np.array([piece for piece in pieces if math.dist(piece[0], piece[1]) > _NEGLIGIBLE / 10])
    controls[1:, 0] = controls[:-1, -1]  # over what was too short to keep
    joints = np.append(0, 3 * np.linalg.norm(controls[:, 1] - controls[:, 0], axis=1).cumsum())
    parameters = [
        np.linspace(first, last, STATIONS_A_PIECE + int((last - first) / _STATION_SPACING), endpoint=False)
        for first, last in itertools.pairwise(joints)
    ]
    return Curve(BPoly(controls.transpose(1, 0, 2), joints), np.concatenate([*parameters, joints[-1:]]))
