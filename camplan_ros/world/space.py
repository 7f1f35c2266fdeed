"""Where one vehicle may be: a Snapshot, seen with the vehicle's size, margin and fence."""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.geometry.sphere_index import SphereIndex, cast_ray, nearest_surface
from camplan_ros.geometry.vectors import UP, Vector, distance, sub, unit
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.world.ground import Ground, distance_to_ground, ray_to_ground
from camplan_ros.world.movers import NO_MOVERS
from camplan_ros.world.seen import SeenSpace, ray_in_sight
from camplan_ros.world.snapshot import Snapshot


class Space(NamedTuple):
    spheres: SphereIndex
    movers: Array  # those that matter, with times counted from now
    ground: Ground
    seen: SeenSpace
    radius: float
    margin: float
    min_z: float
    max_z: float
    hope: float  # 1 lets rays count on far, loose spheres shrinking on approach; 0 does not
    vertical: bool = False  # a take-off or a landing

    @staticmethod
    def of(snapshot: Snapshot, config: Config) -> Space:
        sizes = config.vehicle.body_radius, config.safety.margin, config.fence.min_z, config.fence.max_z
        radius, margin, min_z, max_z = map(float, sizes)
        return Space(
            snapshot.spheres, NO_MOVERS, snapshot.ground, snapshot.seen, radius, margin, min_z, max_z, 1.0
        )

    def fenced_in(self, world_from_fence: Array, vehicle: Vector) -> Space:
        """With the fence's heights taken in another frame, as they stand where the `vehicle` is."""
        height_in_frame = float((vehicle - world_from_fence[:3, 3]) @ world_from_fence[:3, 2])
        lift = round(vehicle[2] - height_in_frame, 3)
        return self._replace(min_z=self.min_z + lift, max_z=self.max_z + lift)

    def for_vertical_flight(self) -> Space:
        """Only spheres and the top of the fence remain."""
        seen = self.seen._replace(everything=True)
        return self._replace(ground=Ground.unknown(), seen=seen, min_z=-math.inf, hope=0.0, vertical=True)


@lean_kernel
def sphere_gap(space: Space, point: Vector, enough: float) -> float:
    """Metres between the spheres and the vehicle's body at `point`, up to `enough`."""
    return nearest_surface(space.spheres, point, space.radius + enough)[0] - space.radius


@lean_kernel
def ground_gap(space: Space, point: Vector) -> float:
    return distance_to_ground(space.ground, point) - space.radius


@lean_kernel
def fence_gap(space: Space, point: Vector) -> float:
    """Metres from `point` to the fence, negative outside it."""
    return min(point[2] - space.min_z, space.max_z - point[2])


@lean_kernel
def gap_and_way_out(space: Space, point: Vector, enough: float) -> tuple[float, Vector]:
    """The body's gap to spheres and ground, up to `enough`, and the direction that widens it."""
    nearest, away = nearest_surface(space.spheres, point, space.radius + enough)
    below = ground_gap(space, point)
    return (below, UP) if below < nearest - space.radius else (nearest - space.radius, away)


@lean_kernel
def inside_fence(space: Space, point: Vector, inset: float) -> Vector:
    """The nearest point that lies `inset` inside the fence, or as far inside as its height allows."""
    inset = min(inset, (space.max_z - space.min_z) / 4)
    return point[0], point[1], min(max(point[2], space.min_z + inset), space.max_z - inset)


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
    return cast_ray(space.spheres, origin, direction, length, clearance + extra, space.hope)


@lean_kernel
def is_free(space: Space, start: Vector, end: Vector, extra: float) -> bool:
    """Whether a path may run straight from `start` to `end`."""
    length = distance(start, end)
    return free_length(space, start, unit(sub(end, start)), length, extra, False) >= length
