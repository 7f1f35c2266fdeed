"""Solids that move without turning. Metres and seconds, in the world frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from camplan_ros.files.obstacles import Box, Capsule, Cylinder, Numbers, Solid
from camplan_ros.jit import Array

PlaceAt = Callable[[float], Sequence[float] | Array]

_INSTANT = 1e-4  # seconds


@dataclass(frozen=True)
class Mover:
    """A solid, and what is added to its place at each time."""

    solid: Solid
    offset_at: PlaceAt

    @staticmethod
    def ball(radius: float, center_at: PlaceAt) -> Mover:
        return Mover(Capsule((0, 0, 0), (0, 0, 0), radius), center_at)

    def solid_at(self, time: float) -> Solid:
        solid, (dx, dy, dz) = self.solid, self.offset_at(time)

        def moved(place: Numbers) -> Numbers:
            return place[0] + dx, place[1] + dy, place[2] + dz

        if isinstance(solid, Box):
            return Box(moved(solid.center), solid.size, solid.yaw)
        if isinstance(solid, Cylinder):
            return Cylinder(moved(solid.base), solid.radius, solid.height)
        return Capsule(moved(solid.start), moved(solid.end), solid.radius)

    def center_at(self, time: float) -> Array:
        solid = self.solid_at(time)
        if isinstance(solid, Box):
            return np.array(solid.center, dtype=float)
        if isinstance(solid, Cylinder):
            return np.add(solid.base, (0, 0, solid.height / 2))
        return np.add(solid.start, solid.end) / 2

    def velocity_at(self, time: float) -> Array:
        return np.subtract(self.offset_at(time + _INSTANT), self.offset_at(time - _INSTANT)) / (2 * _INSTANT)
