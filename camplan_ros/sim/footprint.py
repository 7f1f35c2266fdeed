"""The body of a wheeled vehicle, and its gaps to solids as seen from above. Metres, in the world frame.

Only what lies between the body's bottom and top counts. A gap is negative where the two overlap.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.jit import Array

_CORNERS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
_ROD_STEP = 0.01  # between the balls that approximate a capsule


class Footprint(NamedTuple):
    """A rectangle about the (x, y) `center`, grown by `rounding`. A disc is a point that has been grown."""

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


def _to_rectangle(points: Array, halves: Array) -> Array:
    excess = np.abs(points) - halves
    return np.linalg.norm(np.maximum(excess, 0), axis=-1) + np.minimum(excess.max(axis=-1), 0)


def _beyond_sides(corners: Array, halves: Array) -> Array:
    """How far each of (N, 4, 2) shapes lies wholly beyond one side of a rectangle about the origin."""
    return (np.maximum(corners.min(axis=1), -corners.max(axis=1)) - halves).max(axis=-1)
