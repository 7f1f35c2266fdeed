"""The box that the setpoint stays in, and the upright cylinders that the vehicle stays out of."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import FenceConfig
from camplan_ros.geometry.angles import yaw_of
from camplan_ros.geometry.sphere_index import ray_to_sphere
from camplan_ros.geometry.vectors import ZERO, Vector, unit
from camplan_ros.jit import Array, lean_kernel

_NO_ZONES = np.empty((0, 3))


class Fence(NamedTuple):
    """The box is in a level frame whose origin is at `x`, `y`, turned by the angle of `cos` and `sin`."""

    low: Vector
    high: Vector
    x: float
    y: float
    cos: float
    sin: float
    zones: Array  # (K, 3): x and y in the world frame, and radius

    @staticmethod
    def placed(fence: FenceConfig, world_from_frame: Array, vehicle: Vector) -> Fence:
        """Where the frame is not level, its heights are taken as they stand at the `vehicle`."""
        rows = world_from_frame.tolist()
        yaw = yaw_of(world_from_frame)
        lift = round(
            vehicle[2] - sum((vehicle[axis] - rows[axis][3]) * rows[axis][2] for axis in range(3)), 3
        )
        zones = _NO_ZONES
        if fence.keep_out:
            zones = np.array(fence.keep_out, float).reshape(-1, 3)
            zones[:, :2] = zones[:, :2] @ world_from_frame[:2, :2].T + world_from_frame[:2, 3]
        low = float(fence.min_x), float(fence.min_y), fence.min_z + lift
        high = float(fence.max_x), float(fence.max_y), fence.max_z + lift
        return Fence(low, high, rows[0][3], rows[1][3], math.cos(yaw), math.sin(yaw), zones)

    def with_zone(self, center: Vector, radius: float) -> Fence:
        return self._replace(zones=np.array([*self.zones.tolist(), (center[0], center[1], radius)]))

    def with_zones(self, *more: Array) -> Fence:
        """Each is (K, 3)."""
        return self._replace(zones=np.vstack([self.zones, *more])) if any(map(len, more)) else self

    def without_zone(self, center: Vector) -> Fence:
        others = [zone for zone in self.zones.tolist() if (zone[0], zone[1]) != center[:2]]
        return self._replace(zones=np.array(others) if others else _NO_ZONES)

    def between_heights(self, lowest: float, highest: float) -> Fence:
        return self._replace(low=(*self.low[:2], lowest), high=(*self.high[:2], highest))


@lean_kernel
def _in_frame(fence: Fence, point: Vector) -> Vector:
    x, y = point[0] - fence.x, point[1] - fence.y
    return fence.cos * x + fence.sin * y, fence.cos * y - fence.sin * x, point[2]


@lean_kernel
def fence_gap(fence: Fence, point: Vector, inset: float) -> float:
    """Metres from `point` to the box shrunk by `inset`, negative outside. A narrow box shrinks less."""
    local, gap = _in_frame(fence, point), math.inf
    for axis in range(3):
        low, high = fence.low[axis], fence.high[axis]
        gap = min(gap, min(local[axis] - low, high - local[axis]) - min(inset, (high - low) / 4))
    return gap


@lean_kernel
def inside_fence(fence: Fence, point: Vector, inset: float) -> Vector:
    """The nearest point of the box shrunk by `inset`."""
    local = _in_frame(fence, point)
    x, y = _overstep(fence, local, 0, inset), _overstep(fence, local, 1, inset)
    z = point[2] - _overstep(fence, local, 2, inset)
    return point[0] - fence.cos * x + fence.sin * y, point[1] - fence.sin * x - fence.cos * y, z


@lean_kernel
def _overstep(fence: Fence, local: Vector, axis: int, inset: float) -> float:
    inset = min(inset, (fence.high[axis] - fence.low[axis]) / 4)
    return local[axis] - min(max(local[axis], fence.low[axis] + inset), fence.high[axis] - inset)


@lean_kernel
def nearest_zone(fence: Fence, point: Vector) -> tuple[float, Vector]:
    """The distance to the nearest keep-out zone, negative inside it, and the outward normal."""
    nearest, away = math.inf, ZERO
    for zone in range(len(fence.zones)):
        x, y = point[0] - fence.zones[zone, 0], point[1] - fence.zones[zone, 1]
        if math.hypot(x, y) - fence.zones[zone, 2] < nearest:
            nearest, away = math.hypot(x, y) - fence.zones[zone, 2], unit((x, y, 0.0))
    return nearest, away


@lean_kernel
def ray_to_zones(fence: Fence, origin: Vector, direction: Vector, length: float, clearance: float) -> float:
    """How much of `length` stays `clearance` off the zones."""
    level = math.hypot(direction[0], direction[1])
    start, heading = (origin[0], origin[1], 0.0), unit((direction[0], direction[1], 0.0))
    for zone in range(len(fence.zones)):
        center, radius = (fence.zones[zone, 0], fence.zones[zone, 1], 0.0), fence.zones[zone, 2]
        length = min(length, ray_to_sphere(start, heading, center, radius + clearance) / level)
    return length
