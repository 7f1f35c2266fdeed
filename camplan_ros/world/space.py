"""Where one vehicle may be: a Snapshot, seen with the vehicle's size, margin and fence."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.sphere_index import SphereIndex, cast_ray, nearest_surface
from camplan_ros.geometry.vectors import UP, ZERO, Vector, distance, sub, unit
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.world.body import Body
from camplan_ros.world.fence import Fence, nearest_zone, ray_to_zones
from camplan_ros.world.ground import Ground, distance_to_ground, ray_to_ground
from camplan_ros.world.movers import NO_MOVERS
from camplan_ros.world.seen import SeenSpace, ray_in_sight
from camplan_ros.world.snapshot import Snapshot


class Space(NamedTuple):
    spheres: SphereIndex
    movers: Array  # those that matter, with times counted from now
    ground: Ground
    seen: SeenSpace
    fence: Fence
    body: Body
    radius: float  # of the ball that paths make room for
    margin: float
    optimism: float  # 1 lets rays count on far, loose spheres shrinking on approach; 0 does not
    vertical: bool = False  # a take-off or a landing
    flat: bool = False  # all lies in the plane z = 0, for a vehicle on wheels

    @staticmethod
    def of(
        snapshot: Snapshot, config: Config, fence: Fence | None = None, movers: Array = NO_MOVERS
    ) -> Space:
        fence = fence or Fence.placed(config.fence, np.eye(4), ZERO)
        seen = snapshot.seen if config.sensor.required else snapshot.seen._replace(everything=True)
        radius, margin = float(config.vehicle.body_radius), float(config.safety.margin)
        body = Body.of(config.vehicle)
        return Space(snapshot.spheres, movers, snapshot.ground, seen, fence, body, radius, margin, 1.0)

    def for_vertical_flight(self) -> Space:
        """Without the ground, the floor of the fence, or the need to have seen the path."""
        seen = self.seen._replace(everything=True)
        fence = self.fence.between_heights(-math.inf, self.fence.high[2])
        return self._replace(ground=Ground.unknown(), seen=seen, fence=fence, optimism=0.0, vertical=True)

    def obstacles_alone(self) -> Space:
        """Only the still spheres and the zones."""
        fence = self.fence._replace(low=(-math.inf,) * 3, high=(math.inf,) * 3)
        return self.for_vertical_flight()._replace(fence=fence, movers=NO_MOVERS)


@lean_kernel
def obstacle_gap(space: Space, point: Vector, enough: float) -> tuple[float, Vector]:
    """The gap between the body at `point` and still spheres or zones, up to `enough`; and the normal."""
    nearest, away = nearest_surface(space.spheres, point, space.radius + enough)
    zone, out_of_zone = nearest_zone(space.fence, point)
    return (zone - space.radius, out_of_zone) if zone < nearest else (nearest - space.radius, away)


@lean_kernel
def ground_gap(space: Space, point: Vector) -> float:
    return distance_to_ground(space.ground, point) - space.radius


@lean_kernel
def gap_and_normal(space: Space, point: Vector, enough: float) -> tuple[float, Vector]:
    """As `obstacle_gap`, with the ground included."""
    (gap, away), below = obstacle_gap(space, point, enough), ground_gap(space, point)
    return (below, UP) if below < gap else (gap, away)


@lean_kernel
def free_length(
    space: Space, origin: Vector, direction: Vector, length: float, extra: float, backwards: bool
) -> float:
    """How much of a ray a path may use, with `extra` metres on the margin. Mind the fence at its end.

    `backwards` says that the vehicle will travel towards `origin`.
    """
    clearance = space.radius + space.margin
    length = ray_in_sight(space.seen, origin, direction, length, backwards)
    length = ray_to_ground(space.ground, origin, direction, length, clearance)
    length = ray_to_zones(space.fence, origin, direction, length, clearance + extra)
    return cast_ray(space.spheres, origin, direction, length, clearance + extra, space.optimism)


@lean_kernel
def is_free(space: Space, start: Vector, end: Vector, extra: float) -> bool:
    """Whether a path may run straight from `start` to `end`."""
    length = distance(start, end)
    return free_length(space, start, unit(sub(end, start)), length, extra, False) >= length
