"""The vehicle's shape: a ball, or on wheels an upright box or disc that turns with its heading."""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.vectors import Vector, norm, sub
from camplan_ros.jit import lean_kernel

Facing = tuple[float, float]  # the cosine and sine of a heading
LOWEST_TOP = 0.25  # metres; however low a robot is, what is this high stops it, for less may pass for ground


class Body(NamedTuple):
    """Metres from the position. The outline is a rectangle, grown all round by `rounding`."""

    ahead: float
    behind: float
    side: float
    rounding: float
    height: float  # 0 for a ball

    @staticmethod
    def of(vehicle: VehicleConfig) -> Body:
        height = float(vehicle.standing_height) if vehicle.wheeled else 0.0
        if not (vehicle.wheeled and vehicle.length):
            return Body(0.0, 0.0, 0.0, float(vehicle.body_radius), height)
        half = vehicle.length / 2
        return Body(half + vehicle.offset, half - vehicle.offset, vehicle.width / 2, 0.0, height)


@lean_kernel
def facing_of(yaw: float) -> Facing:
    return math.cos(yaw), math.sin(yaw)


@lean_kernel
def reach_of(body: Body) -> float:
    """The radius of the circle that it sweeps as it turns on the spot."""
    return math.hypot(max(body.ahead, body.behind), body.side) + body.rounding


@lean_kernel
def distance_to_body(body: Body, position: Vector, facing: Facing, point: Vector) -> float:
    """Negative inside it. What is underneath a wheeled body counts as inside: its wheels are there."""
    if body.height == 0.0:
        return norm(sub(point, position)) - body.rounding
    x, y, z = sub(point, position)
    forward, left = facing[0] * x + facing[1] * y, facing[0] * y - facing[1] * x
    past_end, past_side = max(forward - body.ahead, -body.behind - forward), abs(left) - body.side
    outside = math.sqrt(max(past_end, 0.0) ** 2 + max(past_side, 0.0) ** 2)
    level = outside + min(max(past_end, past_side), 0.0) - body.rounding
    return level if z <= body.height else math.sqrt(max(level, 0.0) ** 2 + (z - body.height) ** 2)
