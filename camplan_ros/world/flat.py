"""The world as a wheeled vehicle meets it: circles in the plane z = 0, and where its footprint fits."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.box_tree import squared_distance_to_box
from camplan_ros.geometry.sphere_index import RADIUS, SphereIndex, build_index
from camplan_ros.geometry.vectors import Vector, row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.body import LOWEST_TOP, distance_to_body, facing_of, reach_of
from camplan_ros.world.fence import Fence
from camplan_ros.world.ground import STEEPEST, Ground, floor_at, gradient_at
from camplan_ros.world.movers import STAMP, VELOCITY
from camplan_ros.world.seen import is_seen
from camplan_ros.world.space import Space

_LEEWAY = 0.02  # metres on the half width that a path keeps, since steering strays from it
_SUNKEN = 0.3  # metres below the floor, from which a thing is on another level
_LEVEL = 0.08  # rise over run that may be the error of the ground's heights
_OCCUPIED = 0.003  # metres outside the body that count as its own


class Flattener:
    """Keeps the circles of the last Snapshot: they change with each scan, not with each tick."""

    def __init__(self) -> None:
        self._made_from: tuple[Array, float] | None = None
        self._circles, self._no_ground = build_index(np.empty((0, 5))), Ground.unknown()

    def flat(self, space: Space, vehicle: Vector, sideways: bool, seconds: float) -> Space:
        """What is at the body's height, or will be within some `seconds`.

        Paths take the body for a circle as wide as it is, or as narrow as it gets if it can go `sideways`.
        Movers grow to make up for that: which way it will face when they meet is not known.
        """
        body, top = space.body, max(space.body.height + space.margin, LOWEST_TOP)
        half = min(body.side, (body.ahead + body.behind) / 2) if sideways else body.side
        radius = half + body.rounding + _LEEWAY
        movers = _moving_circles(space.movers, space.ground, vehicle, top, seconds)
        movers[:, RADIUS] += max(reach_of(body) - radius, 0.0)
        return space._replace(
            spheres=self._still(space, vehicle, top),
            movers=movers,
            ground=self._no_ground,
            fence=_level_and_inset(space.fence, reach_of(body) + _LEEWAY),
            radius=radius,
            flat=True,
        )

    def _still(self, space: Space, vehicle: Vector, top: float) -> SphereIndex:
        table, last = space.spheres.table, self._made_from
        if last is None or last[0] is not table or abs(last[1] - vehicle[2] - top) > _LEEWAY:
            self._made_from = table, vehicle[2] + top
            self._circles = build_index(_still_circles(table, space.ground, vehicle, top))
        return self._circles


def _level_and_inset(fence: Fence, inset: float) -> Fence:
    """Where the position may be, for the whole body to be inside the `fence` at any heading."""
    x, y = (min(inset, (fence.high[axis] - fence.low[axis]) / 2) for axis in range(2))
    return fence._replace(
        low=(fence.low[0] + x, fence.low[1] + y, 0.0), high=(fence.high[0] - x, fence.high[1] - y, 0.0)
    )


@lean_kernel
def _section(
    sphere: Vector, radius: float, rise: float, ground: Ground, vehicle: Vector, top: float
) -> float:
    """The radius of a sphere where it is widest at the body's height, as it rises by `rise`; or 0."""
    floor = floor_at(ground, sphere, vehicle)
    above = sphere[2] + min(rise, 0.0) - max(floor, vehicle[2]) - top
    below = min(floor, vehicle[2]) - _SUNKEN - sphere[2] - max(rise, 0.0)
    return math.sqrt(max(radius**2 - max(above, below, 0.0) ** 2, 0.0))


@lean_kernel
def _lean(point: Vector, ground: Ground, vehicle: Vector, top: float) -> tuple[float, float]:
    """How far uphill of `point` the wheels are, when the tilted body meets it."""
    x, y = gradient_at(ground, point)
    slope, height = math.hypot(x, y), min(max(point[2] - floor_at(ground, point, vehicle), 0.0), top)
    share = height if _LEVEL < slope < STEEPEST else 0.0
    return (share * x, share * y) if share else (0.0, 0.0)


@kernel
def _still_circles(spheres: Array, ground: Ground, vehicle: Vector, top: float) -> Array:
    circles, count = np.empty_like(spheres), 0
    for sphere in range(len(spheres)):
        radius = _section(row(spheres, sphere), spheres[sphere, RADIUS], 0.0, ground, vehicle, top)
        if _put(spheres, sphere, radius, circles, count):
            x, y = _lean(row(spheres, sphere), ground, vehicle, top)
            circles[count, 0], circles[count, 1] = circles[count, 0] + x / 2, circles[count, 1] + y / 2
            circles[count, RADIUS], count = radius + math.hypot(x, y) / 2, count + 1
    return circles[:count]


@kernel
def _moving_circles(movers: Array, ground: Ground, vehicle: Vector, top: float, seconds: float) -> Array:
    circles, count = np.empty_like(movers), 0
    for mover in range(len(movers)):
        rise = movers[mover, VELOCITY + 2] * (seconds - movers[mover, STAMP])
        radius = _section(row(movers, mover), movers[mover, RADIUS], rise, ground, vehicle, top)
        count += _put(movers, mover, radius, circles, count)
    for circle in range(count):
        circles[circle, VELOCITY + 2] = 0.0
    return circles[:count]


@lean_kernel
def _put(spheres: Array, sphere: int, radius: float, circles: Array, count: int) -> bool:
    for column in range(spheres.shape[1]):
        circles[count, column] = spheres[sphere, column]
    circles[count, 2], circles[count, RADIUS] = 0.0, radius
    return radius > 0.0


@lean_kernel
def footprint_gap(space: Space, position: Vector, yaw: float, enough: float) -> float:
    """Metres between the footprint and still circles or zones, up to `enough`."""
    (circles, boxes, links), zones, body = space.spheres, space.fence.zones, space.body
    box, gap, facing, reach = 0, enough, facing_of(yaw), reach_of(body)
    while box < len(boxes):
        if squared_distance_to_box(boxes, box, position) > (reach + max(gap, 0.0)) ** 2:
            box = links[box, 0]
            continue
        for circle in range(links[box, 1], links[box, 2]):
            apart = distance_to_body(body, position, facing, row(circles, circle))
            gap = min(gap, apart - circles[circle, RADIUS])
        box += 1
    for zone in range(len(zones)):
        apart = distance_to_body(body, position, facing, (zones[zone, 0], zones[zone, 1], 0.0))
        gap = min(gap, apart - zones[zone, 2])
    return gap


@lean_kernel
def is_on_seen_floor(space: Space, position: Vector, yaw: float, vehicle: Vector, vehicle_yaw: float) -> bool:
    """Whether the corners and the middles of the sides are over seen floor, or where the `vehicle` is now."""
    body, (cos, sin), present = space.body, facing_of(yaw), facing_of(vehicle_yaw)
    for end in (1, 0, -1):
        for side in (1, 0, -1):
            rim = body.rounding / max(math.sqrt(end * end + side * side), 1.0)
            forward = end * (rim + (body.ahead if end > 0 else body.behind))
            left = side * (rim + body.side)
            point = position[0] + cos * forward - sin * left, position[1] + sin * forward + cos * left, 0.0
            if not (
                is_seen(space.seen, point) or distance_to_body(body, vehicle, present, point) < _OCCUPIED
            ):
                return False
    return True
