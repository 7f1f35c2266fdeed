"""The route of one step of a mission, and the trail by which home can be found again."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.route import Route
from camplan_ros.missions.task import Context, Goal
from camplan_ros.planning.band import length_of

_CRUMB, _MOST_CRUMBS = 0.5, 1000  # metres apart


class Leg(Route):
    """With waypoints `beyond` it, in its own frame as `look_at` is, the last one is passed at speed.

    A `refusal` holds the vehicle.
    """

    def __init__(self, waypoints: Array, yaw: float | None, *, is_dense: bool) -> None:
        self.speed, self.beyond, self.is_passed, self.refusal = math.inf, np.empty((0, 3)), False, ""
        self.look_at: Vector | None = None
        super().__init__(waypoints, yaw, is_dense=is_dense)

    def goal(self, context: Context) -> Goal:
        if self.refusal:
            return Goal(refusal=self.refusal)
        goal = super().goal(context)
        look_at = self.look_at and as_vector(moved(self.world_from_frame, self.look_at))
        goal = goal._replace(speed=self.speed, look_at=look_at)
        is_last = goal.position and not (len(goal.onward) or goal.in_obstacle or goal.outside_fence)
        if goal.position and is_last and len(self.beyond):
            apart = math.dist(goal.position, context.setpoint)
            self.is_passed |= self._passes(goal.position, context) or apart < context.config.target.tolerance
            onward = moved(self.world_from_frame, self.beyond) * (1, 1, not context.space.flat)
            return goal._replace(onward=onward)
        return goal


class Trail:
    """Where the vehicle has been, with every loop cut out."""

    def __init__(self) -> None:
        self.crumbs = np.empty((0, 3))

    @property
    def length(self) -> float:
        return length_of(self.crumbs)

    def add(self, place: Vector) -> None:
        if len(self.crumbs) and math.dist(place, self.crumbs[-1]) < _CRUMB:
            return
        (near,) = np.nonzero(np.linalg.norm(self.crumbs - place, axis=1) < _CRUMB)
        self.crumbs = self.crumbs[: near[0] + 1] if len(near) else np.vstack([self.crumbs, place])
        if len(self.crumbs) > _MOST_CRUMBS:
            self.crumbs = self.crumbs[::2].copy()
