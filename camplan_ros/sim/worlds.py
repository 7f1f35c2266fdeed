"""The truth that sensors sample and clearance is judged against. Metres, in the world frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from camplan_ros.config import VehicleConfig
from camplan_ros.files.obstacles import Box, Capsule, Cylinder, SceneGround, Solid
from camplan_ros.jit import Array
from camplan_ros.sim.beams import by_bearing, cast_balls, cast_boxes, cast_ground, cast_points, cast_rods

POINT_RADIUS = 0.06  # metres: how large a recorded point looks to a beam
_CORNERS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
_ROD_STEP = 0.01  # between the balls that approximate a capsule


class SolidWorld:
    """Ground and shapes."""

    def __init__(self, ground: SceneGround | None, solids: Sequence[Solid]) -> None:
        self.ground, self.solids = ground, solids
        boxes = [solid for solid in solids if isinstance(solid, Box)]
        self._box_centers = _vectors([box.center for box in boxes])
        self._box_halves = _vectors([box.size for box in boxes]) / 2
        self._box_yaws = np.array([box.yaw for box in boxes], dtype=float)
        upright = [(*one.base, one.radius, one.height) for one in solids if isinstance(one, Cylinder)]
        self._cylinders = np.array(upright, dtype=float).reshape(-1, 5)

        # A capsule is a rod with a ball on each end.
        rods = [_rod(solid) for solid in solids if not isinstance(solid, Box)]
        rods = [rod for rod in rods if rod.start != rod.end]
        self._rod_starts = _vectors([rod.start for rod in rods])
        self._rod_ends = _vectors([rod.end for rod in rods])
        self._rod_radii = np.array([rod.radius for rod in rods], dtype=float)
        self._capsules = [solid for solid in solids if isinstance(solid, Capsule)]
        balls = sorted({(end, one.radius) for one in self._capsules for end in (one.start, one.end)})
        self._ball_centers = _vectors([center for center, _ in balls])
        self._ball_radii = np.array([radius for _, radius in balls], dtype=float)

    def cast(self, origin: Array, directions: Array, reach: float, *, ground: bool = True) -> Array:
        """The range along each of (N, 3) unit directions; infinite where nothing is within `reach`."""
        order, bearings = by_bearing(directions)
        beams, ranges = directions[order], np.full(len(order), np.inf)
        cast_boxes(beams, bearings, self._box_centers - origin, self._box_halves, self._box_yaws, ranges)
        starts, ends = self._rod_starts - origin, self._rod_ends - origin
        cast_rods(beams, bearings, starts, ends, self._rod_radii, ranges)
        cast_balls(beams, bearings, self._ball_centers - origin, self._ball_radii, ranges)
        if ground and self.ground:
            fold_x, fold_z = self.ground.slope_from_x - origin[0], self.ground.height - origin[2]
            end_x = self.ground.slope_to_x - origin[0]
            cast_ground(beams, fold_x, fold_z, math.tan(self.ground.slope), end_x, ranges)
        return _unsorted(ranges, order, reach)

    def distance(self, point: Array) -> float:
        """To the nearest surface; negative inside a solid or under the ground."""
        to_balls = np.linalg.norm(point - self._ball_centers, axis=1) - self._ball_radii
        to_floor = to_ground(self.ground, point[None]) if self.ground else [math.inf]
        return float(np.concatenate([self._to_boxes(point), self._to_rods(point), to_balls, to_floor]).min())

    def gap(self, body: Footprint) -> float:
        """From a wheeled body to the nearest solid at its height; infinite if there is none."""
        gaps = [
            body.to_boxes(self._box_centers, self._box_halves, self._box_yaws),
            body.to_cylinders(self._cylinders[:, :3], self._cylinders[:, 3], self._cylinders[:, 4]),
            *(body.to_capsule(np.array(one.start), np.array(one.end), one.radius) for one in self._capsules),
        ]
        return float(np.concatenate(gaps).min(initial=math.inf))

    def _to_boxes(self, point: Array) -> Array:
        x, y, z = (point - self._box_centers).T
        cos, sin = np.cos(self._box_yaws), np.sin(self._box_yaws)
        local = np.column_stack([cos * x + sin * y, cos * y - sin * x, z])
        return _beyond_faces(np.abs(local) - self._box_halves)

    def _to_rods(self, point: Array) -> Array:
        runs, offsets = self._rod_ends - self._rod_starts, point - (self._rod_starts + self._rod_ends) / 2
        lengths = np.linalg.norm(runs, axis=1)
        along = (offsets * runs).sum(axis=1) / lengths
        aside = np.linalg.norm(offsets - runs * (along / lengths)[:, None], axis=1)
        return _beyond_faces(np.column_stack([aside - self._rod_radii, np.abs(along) - lengths / 2]))


class CloudWorld:
    """The points of a recorded scan, (N, 3), and nothing between them."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self._tree = cKDTree(points, balanced_tree=False)
        self._visible = thinned(points, POINT_RADIUS)

    def cast(self, origin: Array, directions: Array, reach: float, *, ground: bool = True) -> Array:
        """The range along each of (N, 3) unit directions; infinite where nothing is within `reach`."""
        order, bearings = by_bearing(directions)
        offsets, ranges = self._visible - origin, np.full(len(order), np.inf)
        near = offsets[np.einsum("ij,ij->i", offsets, offsets) <= reach**2]
        cast_points(directions[order], bearings, near, POINT_RADIUS, ranges)
        return _unsorted(ranges, order, reach)

    def distance(self, point: Array) -> float:
        """To the nearest point of the scan."""
        return float(self._tree.query(point)[0])


Scenery = SolidWorld | CloudWorld


class TrueWorld:
    """One instant: what stands still, and the `moving` solids where they then are."""

    def __init__(self, scenery: Scenery, moving: Sequence[Solid]) -> None:
        self.moving = moving
        self._parts = [scenery, SolidWorld(None, moving)] if moving else [scenery]

    def cast(self, origin: Array, directions: Array, reach: float, *, ground: bool = True) -> Array:
        """The range along each of (N, 3) unit directions; infinite where nothing is within `reach`.

        Without `ground`, beams pass through that, and meet only solids.
        """
        return np.min([part.cast(origin, directions, reach, ground=ground) for part in self._parts], axis=0)

    def distance(self, point: Array) -> float:
        """To the nearest surface; negative inside a solid or under the ground."""
        return min(part.distance(point) for part in self._parts)

    def gap(self, body: Footprint) -> float:
        """From a wheeled body to the nearest solid at its height; infinite if there is none."""
        return min(part.gap(body) for part in self._parts if isinstance(part, SolidWorld))


def to_ground(ground: SceneGround, points: Array) -> Array:
    """The distance from each of (N, 3) points; negative under it."""
    x, z = points[:, 0] - ground.slope_from_x, points[:, 2] - ground.height
    cos, sin, run = math.cos(ground.slope), math.sin(ground.slope), ground.slope_to_x - ground.slope_from_x
    along = cos * x + sin * z
    to_slope = np.hypot(along - np.clip(along, 0, run / cos), cos * z - sin * x)
    nearest = np.minimum(np.hypot(np.maximum(x, 0), z), to_slope)
    if math.isfinite(run):
        nearest = np.minimum(nearest, np.hypot(np.minimum(x - run, 0), z - run * sin / cos))
    return np.copysign(nearest, z - np.clip(x, 0, run) * sin / cos)


def thinned(points: Array, spacing: float) -> Array:
    """One of the points from each cube of that side."""
    cells = np.floor(points / spacing)
    order = np.lexsort(cells.T)
    return points[order[np.diff(cells[order], axis=0, prepend=np.inf).any(axis=1)]]


def _vectors(rows: Sequence[Sequence[float]]) -> Array:
    return np.array(rows, dtype=float).reshape(-1, 3)


def _rod(solid: Cylinder | Capsule) -> Capsule:
    if isinstance(solid, Capsule):
        return solid
    x, y, z = solid.base
    return Capsule(solid.base, (x, y, z + solid.height), solid.radius)


def _unsorted(ranges: Array, order: Array, reach: float) -> Array:
    restored = np.empty_like(ranges)
    restored[order] = np.where(ranges <= reach, ranges, np.inf)
    return restored


class Footprint(NamedTuple):
    """A rectangle about the (x, y) `center`, grown by `rounding`. A disc is a point that has been grown.

    It is a wheeled body from above: only what lies between its bottom and top counts. Overlaps are negative.
    """

    center: Array
    halves: Array
    rounding: float
    yaw: float
    bottom: float
    top: float

    @staticmethod
    def of(vehicle: VehicleConfig, position: Array, yaw: float) -> Footprint:
        """On level ground."""
        center = position[:2] + vehicle.offset * np.array([math.cos(yaw), math.sin(yaw)])
        halves = np.array([vehicle.length, vehicle.width]) / 2
        rounding = 0.0 if vehicle.length else vehicle.radius
        return Footprint(center, halves, rounding, yaw, position[2], position[2] + vehicle.standing_height)

    @property
    def corners(self) -> Array:
        """Of the rectangle, (4, 2), anticlockwise from the front left."""
        return self.center + _turned(_CORNERS * self.halves, self.yaw)

    def to_points(self, points: Array) -> Array:
        """From (..., 2) points."""
        return _to_rectangle(_turned(points - self.center, -self.yaw), self.halves) - self.rounding

    def to_boxes(self, centers: Array, halves: Array, yaws: Array) -> Array:
        """From those of the boxes, with (N, 3) centres and half sizes, that are at the body's height."""
        level = self._shares_height(centers[:, 2] - halves[:, 2], centers[:, 2] + halves[:, 2])
        centers, halves, yaws = centers[level, None, :2], halves[level, None, :2], yaws[level, None]
        ours = _turned(self.corners - centers, -yaws)
        theirs = _turned(centers + _turned(_CORNERS * halves, yaws) - self.center, -self.yaw)
        # Two rectangles can cross with no corner of one inside the other.
        apart = np.maximum(_beyond_sides(ours, halves[:, 0]), _beyond_sides(theirs, self.halves))
        nearest = np.minimum(_to_rectangle(ours, halves), _to_rectangle(theirs, self.halves)).min(axis=1)
        return np.where(apart > 0, nearest, apart) - self.rounding

    def to_cylinders(self, bases: Array, radii: Array, heights: Array) -> Array:
        level = self._shares_height(bases[:, 2], bases[:, 2] + heights)
        return self.to_points(bases[level, :2]) - radii[level]

    def to_capsule(self, start: Array, end: Array, radius: float) -> Array:
        """From the balls along it, each cut to the body's height."""
        centers = np.linspace(start, end, min(math.ceil(math.dist(start, end) / _ROD_STEP), 10_000) + 1)
        centers = centers[self._shares_height(centers[:, 2] - radius, centers[:, 2] + radius)]
        outside = centers[:, 2] - np.clip(centers[:, 2], self.bottom, self.top)
        return self.to_points(centers[:, :2]) - np.sqrt(np.maximum(radius**2 - outside**2, 0))

    def _shares_height(self, lows: Array, highs: Array) -> Array:
        return (lows < self.top) & (highs > self.bottom)


def _turned(points: Array, angle: Array | float) -> Array:
    x, y, cos, sin = points[..., 0], points[..., 1], np.cos(angle), np.sin(angle)
    return np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1)


def _beyond_faces(excess: Array) -> Array:
    """Signed distances, from how far points lie beyond each of a shape's perpendicular faces."""
    return np.linalg.norm(np.maximum(excess, 0), axis=-1) + np.minimum(excess.max(axis=-1), 0)


def _to_rectangle(points: Array, halves: Array) -> Array:
    return _beyond_faces(np.abs(points) - halves)


def _beyond_sides(corners: Array, halves: Array) -> Array:
    """How far each of (N, 4, 2) shapes lies wholly beyond one side of a rectangle about the origin."""
    return (np.maximum(corners.min(axis=1), -corners.max(axis=1)) - halves).max(axis=-1)
