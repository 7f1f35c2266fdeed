"""The tick's side of a prior map: what to ask its router, and which corner of the answer to head for."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Context
from camplan_ros.routers.route_request import RouteReply, RouteRequest
from camplan_ros.world.boundary import Boundary

_NO_CORNERS = np.empty((0, 3))
_REACHED = 0.3  # metres from a corner
_AWAITED = 1.5  # seconds
_SAME_GOAL = 2.0  # metres; a subject walks on while its route is sought


class GlobalRoute:
    """Until a reply for the goal has come, the ray finder is on its own. `has_map` says that one was sent."""

    def __init__(self) -> None:
        self._reply, self._passed, self._substitute = RouteReply(), 0, SubstituteGoal()
        self._tick: tuple[Context, Vector, Array] | None = None
        self._goal: Vector | None = None
        self._boundaries: list[Boundary] = []
        self._unanswered_since, self.has_map = math.inf, False

    def begin_tick(
        self, context: Context | None, vehicle: Vector, world_from_map: Array, boundaries: list[Boundary]
    ) -> None:
        """`context` is None where the vehicle's place is not known. `vehicle` is at its true height."""
        if self._goal is None:
            self._unanswered_since = math.inf
        self._boundaries = boundaries
        self._tick, self._goal = context and (context, vehicle, world_from_map), None

    @property
    def request(self) -> RouteRequest | None:
        """What the last tick would like to know."""
        if self._tick is None:
            return None
        context, vehicle, world_from_map = self._tick
        space, config, goal = context.space, context.config, self._goal
        zones = space.fence.zones[: len(config.fence.keep_out) // 3]  # without the subjects
        goal = (goal[0], goal[1], vehicle[2]) if goal and space.flat else goal
        return RouteRequest(
            space._replace(fence=space.fence._replace(zones=zones), margin=float(config.safety.margin)),
            config,
            context.now,
            vehicle,
            goal,
            np.linalg.inv(world_from_map),
            np.vstack([_NO_CORNERS, *(each.in_world() for each in self._boundaries)]),
        )

    @property
    def trouble(self) -> str:
        """Why the last tick had no route from the map, if the router has said."""
        return self._reply.trouble if self._goal else ""

    def take(self, reply: RouteReply) -> None:
        self._reply, self._passed = reply, 0

    def corners_before(self, goal: Vector, context: Context) -> Array | None:
        """(K, 3): where to go before `goal`, in the world frame. The first is a safe place.

        None asks a vehicle at rest to wait a moment for a reply, and not to set off in the wrong direction.
        """
        if self._tick is None or not (context.config.map.file or self.has_map):
            return _NO_CORNERS
        self._goal, answered = goal, self._reply.goal
        world_from_map, flattening = self._tick[2], (1, 1, not context.space.flat)
        if answered is None or math.dist(moved(world_from_map, answered) * flattening, goal) > _SAME_GOAL:
            self._unanswered_since = min(self._unanswered_since, context.now)
            waits = context.resting and context.now - self._unanswered_since < _AWAITED
            return None if waits else _NO_CORNERS
        self._unanswered_since, vehicle = math.inf, context.setpoint
        route = moved(world_from_map, self._reply.waypoints[self._passed :]) * flattening
        while len(route) > 2:
            corner = self._substitute.safe_point(context.space, as_vector(route[1]), vehicle)
            if not _is_past(vehicle, as_vector(route[0]), corner, as_vector(route[2])):
                return np.vstack([corner, route[2:-1]])
            route, self._passed, self._substitute = route[1:], self._passed + 1, SubstituteGoal()
        return _NO_CORNERS


def _is_past(vehicle: Vector, before: Vector, corner: Vector, after: Vector) -> bool:
    """Whether it is at the corner, or no farther from the segment out of it than from the one in."""
    segments = np.subtract((before, after), corner)
    offset = np.subtract(vehicle, corner)
    shares = np.clip(segments @ offset / np.maximum((segments * segments).sum(axis=1), 1e-12), 0, 1)
    from_in, from_out = np.linalg.norm(offset - shares[:, None] * segments, axis=1)
    return bool(math.dist(vehicle, corner) < _REACHED or (from_out < from_in and shares[1] > 0))
