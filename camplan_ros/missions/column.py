"""The upright column that a take-off or a landing flies: what crosses it, roofs it, or has shown it."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.sphere_index import RADIUS, cast_ray, nearest_surface
from camplan_ros.geometry.vectors import Vector, add, norm, origin_of, row, sub, turned_into, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.movers import STAMP, UNTIL, VELOCITY
from camplan_ros.world.seen import FieldOfView, in_view, is_seen
from camplan_ros.world.space import Space, ground_gap

UNKNOWN_GAP = 1e3  # metres above the ground, past which no ground is known
_WARNING, _BERTH = 6.0, 0.4  # seconds ahead, and metres on the margin, in which a mover crosses the column
_BACK = 0.2  # metres from where it waited
_EDGE = math.radians(5)  # below the steepest path, from where returns are at the view's upper edge
_OVERHEAD, _SLAB = 0.2, 0.15  # metres: above the vehicle; and between the returns from one roof
_SURROUNDING = math.radians(120)  # of bearings, or half the view if that is less
_SPACING, _FARTHEST = 0.3, 20.0  # metres: between the places that are looked for; and from a viewpoint


class Yielding:
    """Waits while something is about to cross the column: straight up or down is no way to dodge it."""

    def __init__(self) -> None:
        self._waiting_at: Vector | None = None

    def shift(self, offset: Vector) -> None:
        self._waiting_at = shifted(self._waiting_at, offset)

    def goal(self, context: Context, near_the_ground: Goal | None) -> Goal | None:
        """None if it need not wait. Too low to dodge, it is `near_the_ground`."""
        space, here = context.space, context.setpoint
        crossed = is_crossed(space, self._waiting_at or here)
        if crossed and self._waiting_at is None and ground_gap(space, here) < space.margin:
            return near_the_ground
        if crossed or (self._waiting_at and math.dist(here, self._waiting_at) > _BACK):
            self._waiting_at = self._waiting_at or here
            return Goal(self._waiting_at, yielding=True)
        self._waiting_at = None
        return None


def shifted(point: Vector | None, offset: Vector) -> Vector | None:
    return point and add(point, offset)


def is_crossed(space: Space, point: Vector) -> bool:
    """Whether a mover is about to pass below or above `point`."""
    if not len(movers := space.movers):
        return False
    velocities = movers[:, VELOCITY : VELOCITY + 2]
    offsets = movers[:, :2] - velocities * movers[:, STAMP, None] - point[:2]
    nearest_at = -(offsets * velocities).sum(axis=1) / np.maximum((velocities**2).sum(axis=1), 1e-9)
    nearest_at = np.clip(nearest_at, np.maximum(movers[:, STAMP], 0), np.minimum(movers[:, UNTIL], _WARNING))
    misses = np.linalg.norm(offsets + velocities * nearest_at[:, None], axis=1) - movers[:, RADIUS]
    return bool((misses < space.radius + space.margin + _BERTH).any())


def roof_over(space: Space, vehicle: Vector) -> float:
    """The z of the lowest thing that may reach over the `vehicle` from outside the view; or inf.

    It overhangs, as walls do not, and lies well round the column.
    """
    overhangs = _overhangs(space, vehicle)
    needed = min(_SURROUNDING, space.seen.fov.half_width)
    for height in np.unique(overhangs[:, 2].round(1)):
        slab = overhangs[abs(overhangs[:, 2] - height) < _SLAB]
        bearings = np.sort(np.arctan2(slab[:, 1], slab[:, 0]))
        if math.tau - np.diff(bearings, append=bearings[0] + math.tau).max() >= needed:
            return vehicle[2] + float(slab[:, 2].min())
    return math.inf


@kernel
def _overhangs(space: Space, vehicle: Vector) -> Array:
    """The offsets of the spheres at or above the view's upper edge, with open space beneath them."""
    table, steepest = space.spheres.table, math.sin(math.asin(min(space.seen.slopes[1], 1.0)) - _EDGE)
    offsets, count = np.empty((0 if space.seen.everything else len(table), 3)), 0
    for sphere in range(len(offsets)):
        x, y, z = offset = sub(row(table, sphere), vehicle)
        beneath = vehicle[0] + x, vehicle[1] + y, vehicle[2]
        if z > _OVERHEAD and unit(offset)[2] > steepest and is_seen(space.seen, beneath):
            offsets[count] = offset
            halfway = beneath[0], beneath[1], beneath[2] + z / 2
            count += nearest_surface(space.spheres, halfway, 0.1)[0] >= min(0.1, z / 8)
    return offsets[:count]


@lean_kernel
def was_viewed(space: Space, top: Vector, bottom: float, since: float) -> bool:
    """Whether all the column from `top` down to the z of `bottom` has been in clear view `since` a time."""
    steps = 0 if space.seen.everything else max(math.ceil((top[2] - bottom) / _SPACING), 1)
    for step in range(steps):
        if not _was_in_view(space, (top[0], top[1], bottom + (top[2] - bottom) * step / steps), since):
            return False
    return True


@lean_kernel
def _was_in_view(space: Space, point: Vector, since: float) -> bool:
    for index in range(len(space.seen.views.poses)):
        if space.seen.views.stamps[index] < since:
            continue
        pose = space.seen.views.poses[index]
        offset = sub(point, origin_of(pose))
        azimuth, elevation = azimuth_and_elevation(turned_into(pose, offset))
        depth, view = norm(offset), FieldOfView(pose[3, 0], pose[3, 1], pose[3, 2])
        if depth < space.radius + space.margin:  # The vehicle has been there.
            return True
        is_in_view = depth < min(pose[3, 3], _FARTHEST) and in_view(view, azimuth, elevation, 0.0)
        if is_in_view and cast_ray(space.spheres, origin_of(pose), unit(offset), depth, 0.0, 1.0) >= depth:
            return True
    return False
