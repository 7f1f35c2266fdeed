"""Terraced land and what stands on it: step 1 of Zhang et al. Metres, in the world frame, with z up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from camplan_ros.jit import Array
from camplan_ros.offline.curve import along, stations_of


class HillLayer(NamedTuple):
    """A slab of a hill, from the height `low` of what it lies on to `high`."""

    label: str
    outline: Polygon
    low: float
    high: float


class Barrier(NamedTuple):
    """Nobody passes it. It rises by `height` from every terrace under it; at 0 it is water."""

    label: str
    outline: Polygon
    height: float


class Tree(NamedTuple):
    """Its `trunk` and `shade` are radii, and its crown lies between the heights `low` and `high`."""

    label: str
    foot: Array
    trunk: float
    shade: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Passage:
    """A ladder, bridge or cave along (N, 3) `points`, straight from above. `kind` is a table's column."""

    label: str
    kind: str
    points: Array
    width: float
    headroom: float = np.inf

    @cached_property
    def line(self) -> LineString:
        return LineString(self.points[[0, -1], :2])

    @cached_property
    def strip(self) -> Polygon:
        return self.line.buffer(self.width / 2, cap_style="flat")

    @property
    def direction(self) -> Array:
        return (self.points[-1] - self.points[0]) * (1, 1, 0) / self.line.length

    def samples(self) -> Array:
        """Points along it, 5 cm apart at most."""
        stations = stations_of(self.points)
        return along(self.points, np.linspace(0, stations[-1], int(stations[-1] / 0.05) + 2))


@dataclass(frozen=True, eq=False)
class Land:
    """The ground, at height 0, and the hills on it."""

    ground: Polygon
    layers: tuple[HillLayer, ...]

    @cached_property
    def terraces(self) -> dict[float, Geometry]:
        """What is open to the sky at each height, from the top down."""
        terraces, higher = {}, Polygon()
        for height in sorted({layer.high for layer in self.layers}, reverse=True):
            level = shapely.union_all([layer.outline for layer in self.layers if layer.high == height])
            terraces[height], higher = level - higher, level | higher
        terraces[0.0] = self.ground - higher
        return {height: area for height, area in terraces.items() if not area.is_empty}

    def height_at(self, place: Array) -> float:
        """An edge belongs to the terrace above it."""
        return max((one.high for one in self.layers if one.outline.covers(Point(place[:2]))), default=0.0)


@dataclass(frozen=True, eq=False)
class Landscape:
    """A walker's scene. `start` and `goal` are (3,), each on its terrace."""

    land: Land
    start: Array
    goal: Array
    passages: tuple[Passage, ...]
    trees: tuple[Tree, ...]
    barriers: tuple[Barrier, ...]

    @cached_property
    def posts(self) -> tuple[Barrier, ...]:
        """The barriers, and each tree's trunk as one more."""
        trunks = (Barrier(one.label, disc(one.foot, one.trunk), one.low - one.foot[2]) for one in self.trees)
        return (*self.barriers, *trunks)


def disc(center: Array, radius: float, corners: int = 8) -> Polygon:
    """A regular polygon that holds the circle."""
    return Point(center[:2]).buffer(radius / np.cos(np.pi / corners), quad_segs=corners // 4)


def polygons_of(geometry: Geometry) -> list[Polygon]:
    """Each with its inside to the left of its rings."""
    parts = shapely.get_parts(shapely.orient_polygons(geometry))
    return [part for part in parts if isinstance(part, Polygon) and not part.is_empty]


def rings_of(geometry: Geometry) -> list[Array]:
    """Closed, (N, 2), with the inside to the left."""
    return [shapely.get_coordinates(ring) for one in polygons_of(geometry) for ring in shapely.get_rings(one)]
