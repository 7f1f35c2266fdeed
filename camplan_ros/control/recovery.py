"""After a stall: marks what the robot may have met, and backs it off, so that it can try another way."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import turned
from camplan_ros.geometry.vectors import Vector, add, as_vector, scale, unit
from camplan_ros.jit import Array
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.body import Body, reach_of

MOST_TRIES = 3
_SAME_PLACE = 4.0  # metres
_MARK, _SPARE = 0.2, 0.03  # metres: a mark's radius, and its gap to the body
_MOST_MARKS = 48
_BACK, _THERE, _LONGEST = 0.3, 0.06, 4.0  # metres beyond half the body's reach; from that place; seconds


class Stalls:
    """The marks of one attempt at a task."""

    def __init__(self) -> None:
        self.marks, self.tries, self._place = np.empty((0, 3)), 0, (math.inf, 0.0, 0.0)

    def may_try_again(self, vehicle: Array) -> bool:
        return self.tries < MOST_TRIES or math.dist(vehicle[:2], self._place[:2]) > _SAME_PLACE

    def mark(self, body: Body, position: Vector, yaw: float, pushing: Vector) -> None:
        """Along the sides that lead. `pushing` is the twist: forward, left and the yaw rate."""
        self.tries = self.tries + 1 if math.dist(position, self._place) <= _SAME_PLACE else 1
        self._place, (rim, normals) = position, _outline(body)
        velocities = np.add(pushing[:2], pushing[2] * rim[:, ::-1] * (-1, 1))
        outward = (velocities * normals).sum(axis=1)
        leading = (rim + (_MARK + _SPARE) * normals)[outward > 0.6 * outward.max() + 1e-6]
        marks = [(*add(position, turned((x, y, 0.0), yaw))[:2], _MARK) for x, y in leading.tolist()]
        self.marks = np.vstack([self.marks, *marks])[-_MOST_MARKS:]


class BackOff:
    """Goes straight against the twist that it was `pushing` with, as far as is safe."""

    def __init__(self, stalls: Stalls, pushing: Vector) -> None:
        self._stalls, self._pushing, self._until = stalls, pushing, math.inf
        self._place: Vector | None = None
        self.is_over = False

    def goal(self, context: Context) -> Goal:
        if self._place is None:
            (x, y, _), yaw, body = as_vector(context.state.position), context.state.yaw, context.space.body
            self._stalls.mark(body, (x, y, 0.0), yaw, self._pushing)
            back = unit((-self._pushing[0] - 0.01, -self._pushing[1], 0.0))
            may_move = back[0] >= 0.0 or context.config.vehicle.max_reverse_speed > 0.0
            length = (reach_of(body) / 2 + _BACK) * may_move
            self._place, self._until = (
                add((x, y, 0.0), turned(scale(back, length), yaw)),
                context.now + _LONGEST,
            )
        if math.dist(context.setpoint, self._place) < _THERE:
            self._until = -math.inf
        self.is_over = context.now > self._until and context.resting
        return Goal() if context.now > self._until else Goal(self._place, direct=True)


def _outline(body: Body) -> tuple[Array, Array]:
    """Three points on each side, in the body's frame, and their outward normals."""
    normals = np.repeat([(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)], 3, axis=0)
    shares = normals + np.tile([-1, 0, 1], 4)[:, None] * normals[:, ::-1]
    rim = shares * np.where(shares > 0, (body.ahead, body.side), (body.behind, body.side))
    if body.rounding:
        normals = normals + (shares - normals) / 2
        normals /= np.hypot(*normals.T)[:, None]
    return rim + body.rounding * normals, normals
