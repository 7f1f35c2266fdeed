"""The safe point that is substituted for a goal where the vehicle cannot be."""

from __future__ import annotations

import math

from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.geometry.sphere_index import RADIUS, SLACK
from camplan_ros.geometry.vectors import Vector, along, distance, dot, row, sub, unit
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.world.fence import fence_gap, inside_fence, nearest_zone
from camplan_ros.world.space import Space, gap_and_normal, ground_gap

_SPARE = 0.05  # metres on the margin, so that the choice stays put while the spheres settle
_STAND_OFF = 0.15  # metres on the margin at a substitute, where the vehicle may hover for long
_WORTH_MOVING = 0.2  # metres by which a new substitute must beat the old one
_RETRY_TICKS = 10


class SubstituteGoal:
    """Keeps its choice from tick to tick, so that the vehicle can come to rest."""

    def __init__(self) -> None:
        self._substitute: Vector | None = None
        self._ticks = 0

    def safe_point(self, space: Space, wanted: Vector, vehicle: Vector) -> Vector:
        """`wanted` if the vehicle may be there, or else the nearest point where it may."""
        if fence_gap(space.fence, wanted, 0.0) < 0.0:
            wanted = inside_fence(space.fence, wanted, _SPARE)
        self._ticks += 1
        held = self._substitute
        spare = 0.0 if held is None else _SPARE
        if is_safe(space, wanted, spare) or _may_prove_safe(space, wanted, spare):
            self._substitute = None
            return wanted
        if held is None or not is_safe(space, held, 0.0):
            held = _nearest_safe_point(space, wanted, vehicle, icosphere(1))
        elif self._ticks % _RETRY_TICKS == 0:
            found = _nearest_safe_point(space, wanted, vehicle, icosphere(1))
            held = found if math.dist(found, wanted) < math.dist(held, wanted) - _WORTH_MOVING else held
        self._substitute = held
        return held


@lean_kernel
def is_safe(space: Space, point: Vector, spare: float) -> bool:
    needed = space.margin + spare + 0.005
    return (
        fence_gap(space.fence, point, 0.0) > -1e-6 and gap_and_normal(space, point, 2 * needed)[0] >= needed
    )


@lean_kernel
def _may_prove_safe(space: Space, point: Vector, spare: float) -> bool:
    """Whether only far, loose spheres are too near, as in an aisle: they shrink as the vehicle comes."""
    spheres, needed = space.spheres.table, space.margin + spare + 0.005
    gap = min(ground_gap(space, point), nearest_zone(space.fence, point)[0] - space.radius)
    for index in range(len(spheres)):
        radius = spheres[index, RADIUS] - spheres[index, SLACK]
        gap = min(gap, distance(point, row(spheres, index)) - radius - space.radius)
    return gap >= needed and fence_gap(space.fence, point, 0.0) > -1e-6


@lean_kernel
def _nearest_safe_point(space: Space, wanted: Vector, vehicle: Vector, directions: Array) -> Vector:
    """Search in growing shells, favouring the vehicle's side: the far side of a surface may be solid."""
    lift = max(0.0, 1.1 * (space.margin + 1.1 * _STAND_OFF - ground_gap(space, wanted)))
    wanted = inside_fence(space.fence, (wanted[0], wanted[1], wanted[2] + lift), 0.0)
    if is_safe(space, wanted, _STAND_OFF):
        return wanted
    back = unit(sub(vehicle, wanted))
    best, least, shell = vehicle, distance(vehicle, wanted), _SPARE
    while 0.7 * shell < least:
        for index in range(len(directions)):
            cost = shell * (1.0 - 0.3 * dot(row(directions, index), back))
            point = inside_fence(space.fence, along(wanted, row(directions, index), shell), 0.0)
            if cost < least and is_safe(space, point, _STAND_OFF):
                best, least = point, cost
        shell = max(shell + _SPARE, 1.2 * shell)
    return best
