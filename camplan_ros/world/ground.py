"""The height of the ground round the vehicle. All that lies below it is solid."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector, along
from camplan_ros.jit import Array, lean_kernel

GROUND_CELL = 0.4  # metres
STEEPEST = 0.4  # rise over run, 22 degrees; anything steeper is an obstacle
NO_GROUND = -1e9
_ABOVE_FLOOR = 0.5  # metres by which a wheeled vehicle's position may be off the ground
_UPRIGHT = 1 / math.hypot(1, STEEPEST)  # distance from the steepest ground, for each metre above it


class Ground(NamedTuple):
    heights: Array  # z at the centre of each cell; it falls away where nothing is known
    x: float  # the lowest corner of the first cell
    y: float

    @staticmethod
    def unknown() -> Ground:
        return Ground(np.full((2, 2), NO_GROUND), 0.0, 0.0)


@lean_kernel
def height_at(ground: Ground, point: Vector) -> float:
    u, v = (point[0] - ground.x) / GROUND_CELL - 0.5, (point[1] - ground.y) / GROUND_CELL - 0.5
    heights = ground.heights
    if not (0.0 <= u < heights.shape[0] - 1 and 0.0 <= v < heights.shape[1] - 1):
        return NO_GROUND
    i, j = int(u), int(v)
    near = heights[i, j] + (v - j) * (heights[i, j + 1] - heights[i, j])
    far = heights[i + 1, j] + (v - j) * (heights[i + 1, j + 1] - heights[i + 1, j])
    return near + (u - i) * (far - near)


@lean_kernel
def gradient_at(ground: Ground, point: Vector) -> tuple[float, float]:
    """The rise for each metre along x and y, over a few cells."""
    (x, y, z), run = point, 2 * GROUND_CELL
    east = height_at(ground, (x + run, y, z)) - height_at(ground, (x - run, y, z))
    north = height_at(ground, (x, y + run, z)) - height_at(ground, (x, y - run, z))
    return east / (2 * run), north / (2 * run)


@lean_kernel
def floor_at(ground: Ground, point: Vector, vehicle: Vector) -> float:
    """The height at which a wheeled `vehicle` would stand at `point`: its own, unless the ground is known."""
    height = height_at(ground, point)
    drivable = STEEPEST * math.hypot(point[0] - vehicle[0], point[1] - vehicle[1]) + _ABOVE_FLOOR
    return height if abs(height - vehicle[2]) < drivable else vehicle[2]


@lean_kernel
def distance_to_ground(ground: Ground, point: Vector) -> float:
    """Metres from `point` to the ground, at least; negative below it."""
    return (point[2] - height_at(ground, point)) * _UPRIGHT


@lean_kernel
def ray_to_ground(
    ground: Ground, origin: Vector, direction: Vector, length: float, clearance: float
) -> float:
    """How much of `length` stays `clearance` off the ground, or no nearer to it than `origin` is."""
    clearance = min(clearance, distance_to_ground(ground, origin) - 1e-3)
    half_width = len(ground.heights) * GROUND_CELL / 2
    reached = trying = 0.0
    while reached < length:
        point = along(origin, direction, trying)
        spare = distance_to_ground(ground, point) - clearance
        if spare < 0.0:
            break
        off_map = (
            max(abs(point[0] - ground.x - half_width), abs(point[1] - ground.y - half_width)) - half_width
        )
        stride = min(spare / (abs(direction[2]) + STEEPEST), max(2.0, off_map, trying / 20))
        reached, trying = trying, min(length, trying + max(stride, GROUND_CELL / 2))
    return reached
