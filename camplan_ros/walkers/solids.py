"""The terrain in three dimensions, to draw and to keep the upper body clear of. Metres."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry

from camplan_ros.jit import Array
from camplan_ros.offline.curve import along, stations_of
from camplan_ros.walkers.terrain import Landscape, Passage, disc, polygons_of, rings_of

FAR = 2.0  # metres, beyond which distances are not told apart
COLORS = {
    "grass": "#a9cf86",
    "terrace": "#c9d68c",
    "rock": "#b99b78",
    "water": "#62aee0",
    "barrier": "#5f8f62",
    "trunk": "#7a5a3c",
    "crown": "#4fa35a",
    "wood": "#d9a05b",
}

_CROWN = ((0.0, 0.35, 1.0), (0.35, 0.7, 0.78), (0.7, 1.0, 0.45))  # shares: from, to, and of the radius
_RUNG_SPACING = 0.28
_HANDRAIL = 0.8
_FILM = 0.01  # of water or a deck on the land, so that it shows


class Prism(NamedTuple):
    outline: Geometry
    low: float
    high: float
    material: str


class Solids:
    def __init__(self, terrain: Landscape) -> None:
        self._terrain = terrain
        self._prisms = [one for one in (*_hills(terrain), *_standing(terrain)) if one.outline.area > 0]

    def distances(self, points: Array) -> Array:
        """From (K, 3) points to the nearest obstacle, up to FAR; negative inside. Floors do not count."""
        nearest = np.full(len(points), FAR)
        for outline, low, high, material in self._prisms:
            bounds = np.reshape(outline.bounds, (2, 2))
            top = high if material == "rock" else high + FAR
            near = ((points > (*bounds[0] - FAR, low - FAR)) & (points < (*bounds[1] + FAR, top))).all(axis=1)
            if material != "water" and near.any():
                x, y, z = points[near].T
                aside = shapely.distance(outline.boundary, shapely.points(x, y))
                aside[shapely.contains_xy(outline, x, y)] *= -1
                gaps = np.column_stack([aside, np.maximum(low - z, z - high)])
                distances = np.linalg.norm(gaps.clip(min=0), axis=1) + gaps.max(axis=1).clip(max=0)
                nearest[near] = np.minimum(nearest[near], distances)
        return nearest

    def triangles(self) -> dict[str, Array]:
        """(T, 3, 3) corners for each of the COLORS, anticlockwise from outside."""
        found = defaultdict(list)
        ground = Prism(self._terrain.land.ground, -0.4, 0.0, "rock")
        for prism in (ground, *self._prisms):
            lid = "grass" if prism is ground else "terrace" if prism.material == "rock" else prism.material
            found[lid].append(_lid(prism.outline, prism.high))
            found[prism.material] += [_lid(prism.outline, prism.low)[:, ::-1], *_sides(prism)]
        for passage in self._terrain.passages:
            found["wood"] += _woodwork(passage)
        return {material: np.concatenate(parts) for material, parts in found.items() if parts}


def _hills(terrain: Landscape) -> Iterator[Prism]:
    caves = [passage for passage in terrain.passages if passage.kind == "cave"]
    spans = [(cave.points[0, 2], cave.points[0, 2] + cave.headroom) for cave in caves]
    # A bore runs on past each end, so that a mouth in a slanting face is open.
    bores = [cave.line.buffer(cave.width / 2, cap_style="square") for cave in caves]
    for _, outline, low, high in terrain.land.layers:
        for bore, (floor, roof) in zip(bores, spans, strict=True):
            if floor < high and roof > low:
                for bottom, top in ((low, floor), (roof, high)):
                    if bottom < top:
                        yield Prism(shapely.MultiPolygon(polygons_of(outline & bore)), bottom, top, "rock")
                outline = outline - bore
        yield Prism(outline, low, high, "rock")


def _standing(terrain: Landscape) -> Iterator[Prism]:
    for barrier in terrain.barriers:
        for height, terrace in terrain.land.terraces.items():
            outline = shapely.MultiPolygon(polygons_of(barrier.outline & terrace))
            material = "barrier" if barrier.height else "water"
            yield Prism(outline, height, height + (barrier.height or _FILM), material)
    for tree in terrain.trees:
        yield Prism(disc(tree.foot, tree.trunk), tree.foot[2], tree.low, "trunk")
        for *shares, radius in _CROWN:
            low, high = tree.low + (tree.high - tree.low) * np.array(shares)
            yield Prism(shapely.Point(tree.foot[:2]).buffer(radius * tree.shade, 4), low, high, "crown")


def _lid(outline: Geometry, height: float) -> Array:
    pieces = polygons_of(shapely.constrained_delaunay_triangles(outline))
    corners = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    return np.dstack([corners, np.full((len(corners), 3), height)])


def _sides(prism: Prism) -> Iterator[Array]:
    for ring in rings_of(prism.outline):
        yield band(*(np.column_stack([ring, np.full(len(ring), z)]) for z in (prism.low, prism.high)))


def band(lower: Array, upper: Array) -> Array:
    """The triangles between two closed rings of (N, 3) points, which run anticlockwise as seen from above."""
    halves = (lower[:-1], lower[1:], upper[1:]), (lower[:-1], upper[1:], upper[:-1])
    return np.concatenate([np.stack(half, axis=1) for half in halves])


def _woodwork(passage: Passage) -> list[Array]:
    if passage.kind == "cave":
        return []
    points = passage.points + np.array([0, 0, 2 * _FILM])
    aside = np.cross((0, 0, 1), passage.direction)
    half = passage.width / 2 * aside
    if passage.kind == "bridge":
        return [_beam(*ends, half, 0.1) for ends in pairwise(points)]
    handrail = points[-2:] + np.array([0, 0, _HANDRAIL])
    rail = np.vstack([points[:-1], handrail, points[-1:]])
    rails = rail - half, rail + half
    rungs = along(points, np.arange(_RUNG_SPACING / 2, stations_of(points)[-1], _RUNG_SPACING))
    return [
        *(_beam(*ends, 0.03 * aside, 0.06) for rail in rails for ends in pairwise(rail)),
        *(_beam(at - half, at + half, -0.03 * passage.direction, 0.05) for at in rungs),
    ]


def _beam(start: Array, end: Array, left: Array, depth: float) -> Array:
    """A box whose top runs from `start` to `end`, and reaches out by the vector `left` to each side."""
    top = np.array([start - left, end - left, end + left, start + left, start - left])
    up = np.cross(end - start, left)
    bottom = top - depth * up / np.linalg.norm(up)
    halves = np.array([[0, 1, 2], [0, 2, 3]])
    return np.concatenate([top[halves], bottom[halves[:, ::-1]], band(bottom, top)])
