"""Waypoints to pass in order, the last of which is a goal. A lone goal is a route of one."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.fence import fence_gap

_DISTANT = 100.0  # metres
_REACHED, _BRUSHED = 0.3, 1.0  # metres from a waypoint: passed; and passed if getting no nearer
_STRAIGHT = 0.05  # metres off the line within which a waypoint adds nothing
_SAME_END = 0.5  # metres between the ends of two routes, within which one is the other planned again
_LOOKAHEAD = 16  # waypoints


class Route:
    """`waypoints` and `yaw` are in the frame that `world_from_frame` places. It never times out."""

    kind = "route"

    def __init__(self, waypoints: Array, yaw: float | None) -> None:
        self.world_from_frame, self.destination = np.eye(4), waypoints[-1]
        self.start_with(waypoints, yaw)

    def start_with(self, waypoints: Array, yaw: float | None) -> None:
        self.waypoints, self.yaw = waypoints, yaw
        self._ahead = _corners(waypoints)
        self._placed = np.empty((0, 3))
        self._placed_from = self._placed, self.world_from_frame
        self._substitute, self._nearest = SubstituteGoal(), math.inf

    def replans(self, other: object) -> bool:
        """Whether `other` is a route to the same place."""
        return isinstance(other, Route) and math.dist(self.destination, other.destination) < _SAME_END

    def goal(self, context: Context) -> Goal:
        space, vehicle, tolerance = context.space, context.setpoint, context.config.target.tolerance
        self._place(tolerance, space.flat)
        wanted = as_vector(self._placed[0])
        end = self._substitute.safe_point(space, wanted, vehicle)
        if len(self._ahead) > 1:
            apart = math.dist(end, vehicle)
            if apart < _REACHED or self._nearest + 0.02 < apart < _BRUSHED:
                self._ahead, self._substitute, self._nearest = self._ahead[1:], SubstituteGoal(), math.inf
            else:
                self._nearest = min(self._nearest, apart)
            return Goal(end, self._placed[1:])
        if math.dist(end, wanted) > tolerance:
            outside = fence_gap(space.fence, wanted, 0.0) < 0.0
            return Goal(end, yaw=self._yaw(), in_obstacle=not outside, outside_fence=outside)
        return Goal(end, yaw=self._yaw(), distant=math.dist(end, vehicle) > _DISTANT)

    def _place(self, tolerance: float, flat: bool) -> None:
        """Follow the frame, but not its jitter: the vehicle would never come to rest."""
        if self._placed_from[0] is self._ahead and self._placed_from[1] is self.world_from_frame:
            return
        self._placed_from = self._ahead, self.world_from_frame
        placed = moved(self.world_from_frame, self._ahead[:_LOOKAHEAD])
        if flat:
            placed[:, 2] = 0.0
        if len(placed) > 1 or len(self._placed) != 1 or math.dist(placed[0], self._placed[0]) > tolerance / 4:
            self._placed = placed

    def _yaw(self) -> float | None:
        if self.yaw is None:
            return None
        x, y = self.world_from_frame[:2, :2] @ (math.cos(self.yaw), math.sin(self.yaw))
        return math.atan2(y, x)


def _corners(waypoints: Array) -> Array:
    """The waypoints that shape the route (Douglas and Peucker): a planner gives one every few centimetres."""
    keep, spans = np.zeros(len(waypoints), bool), [(0, len(waypoints) - 1)]
    keep[[0, -1]] = True
    while spans:
        first, last = spans.pop()
        offsets, chord = waypoints[first : last + 1] - waypoints[first], waypoints[last] - waypoints[first]
        shares = np.clip(offsets @ chord / max(chord @ chord, 1e-12), 0, 1)
        off = np.linalg.norm(offsets - np.outer(shares, chord), axis=1)
        off = np.maximum(off, (np.maximum.accumulate(shares) - shares) * math.hypot(*chord))  # doubling back
        if off.max() > _STRAIGHT:
            corner = first + min(max(int(off.argmax()), 1), last - first - 1)
            keep[corner] = True
            spans += [(first, corner), (corner, last)]
    return waypoints[keep]
