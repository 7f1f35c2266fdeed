"""A mission's fences: circles and polygons on the Earth, to keep in or out of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.missions.georeference import east_north
from camplan_ros.missions.steps import GeoPoint
from camplan_ros.world.boundary import Boundary

_SIDES = 360  # of a circle


class Area(NamedTuple):
    """A polygon; or with a `radius`, a circle round its one point."""

    keeps_in: bool
    points: tuple[GeoPoint, ...]
    radius: float = 0.0


class Geofence:
    """`outlines` are (N, 2) corners, in metres east and north of `origin`. The vehicle obeys every area."""

    def __init__(self, areas: Sequence[Area]) -> None:
        self.areas, self.origin = areas, areas[0].points[0]._replace(height=0.0)
        self.outlines = [_outline(area, self.origin) for area in areas]
        self.boundary = Boundary.along(self.outlines)

    def breached_at(self, points: Array) -> str:
        """Words for the first area that any of the (N, 2) `points` is on the wrong side of, or ""."""
        for index, (area, outline) in enumerate(zip(self.areas, self.outlines, strict=True)):
            if (_are_inside(points, outline) != area.keeps_in).any():
                return f"{'outside' if area.keeps_in else 'inside'} fences[{index}]"
        return ""


def _outline(area: Area, origin: GeoPoint) -> Array:
    corners = np.array([east_north(origin, point._replace(height=0.0)) for point in area.points])
    if area.radius:  # The polygon's sides must not cut into what is forbidden.
        reach = area.radius / (1.0 if area.keeps_in else math.cos(math.pi / _SIDES))
        corners = corners + reach * np.exp(1j * np.linspace(0, math.tau, _SIDES, endpoint=False))
    return np.column_stack([corners.real, corners.imag])


def _are_inside(points: Array, outline: Array) -> Array:
    """The outline winds round such a point."""
    offsets = (outline @ (1, 1j))[None] - (points @ (1, 1j))[:, None]
    return np.abs(np.angle(np.roll(offsets, -1, axis=1) * offsets.conj()).sum(axis=1)) > math.pi
