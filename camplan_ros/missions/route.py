"""Waypoints to pass in order, the last of which is a goal. A lone goal is a route of one."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.space import is_free

_DISTANT = 100.0  # metres
_REACHED, _BRUSHED = 0.3, 1.0  # metres from a waypoint: passed; and passed if getting no nearer
_STRAIGHT = 0.05  # metres off the line within which a waypoint adds nothing
_SAME_END = 0.5  # metres between the ends of two routes, within which one is the other planned again
_PATIENCE = 2.0  # seconds at rest short of a waypoint, after which it is passed over
_MOST_NAMED = 10  # such waypoints
_LOOKAHEAD = 16  # waypoints


class Route:
    """`waypoints` and `yaw` are in the frame that `world_from_frame` places. It never times out.

    `missed` names the waypoints that were passed over, in a sentence. If it `is_dense`, as a planner's is,
    only its corners are flown.
    """

    kind = "route"

    def __init__(self, waypoints: Array, yaw: float | None, *, is_dense: bool = True) -> None:
        self.world_from_frame, self.destination, self._is_dense = np.eye(4), waypoints[-1], is_dense
        self.start_with(waypoints, yaw)

    def start_with(self, waypoints: Array, yaw: float | None) -> None:
        self.waypoints, self.yaw = waypoints, yaw
        self._numbers = _corners(waypoints) if self._is_dense else np.arange(len(waypoints))  # that are flown
        self.ahead, self._missed, self.missed = waypoints[self._numbers], list[int](), ""
        self._lengths = np.append(0.0, np.linalg.norm(np.diff(self.ahead[::-1], axis=0), axis=1).cumsum())
        self._is_in_range = False
        self._vehicle: Vector | None = None
        self._has_just_passed = False
        self._flat, self.is_done, self._held_since = False, False, math.inf
        self._placed = np.empty((0, 3))
        self._placed_from = self._placed, self.world_from_frame
        self._substitute, self._nearest = SubstituteGoal(), math.inf

    @property
    def remaining(self) -> float:
        """Metres, in straight lines from the vehicle."""
        to_next = math.dist(self._vehicle, self._placed[0]) if self._vehicle else 0.0
        return to_next + float(self._lengths[len(self.ahead) - 1 + self._has_just_passed])

    def replans(self, other: object) -> bool:
        """Whether `other` is a route to the same place."""
        return isinstance(other, Route) and math.dist(self.destination, other.destination) < _SAME_END

    def join(self, other: Route) -> None:
        """Leave out the first waypoints, as far as they lie in order on what is done of `other`."""
        done, axes = other._done(), 2 if other._flat else 3
        while len(self.ahead) > 1 and len(
            done := _from_nearest(done[:, :axes], self.ahead[0, :axes], _REACHED)
        ):
            self.ahead = self.ahead[1:]
        if self.replans(other) and len(self.waypoints) == len(other.waypoints):
            self._missed, self.missed, self._held_since = other._missed, other.missed, other._held_since

    def ends_here(self, has_given_up: bool, now: float) -> bool:
        """Whether it is finished, once the vehicle is as near to its goal as it can get; or else go on."""
        self._held_since = min(self._held_since, now) if has_given_up else math.inf
        is_last = len(self._placed) == 1 or not self._is_in_range
        if len(self.ahead) > 1 and self._is_in_range and now - self._held_since > _PATIENCE:
            self._pass(is_missed=True)
        self.is_done |= has_given_up and is_last
        return has_given_up and is_last

    def goal(self, context: Context) -> Goal:
        space, vehicle, tolerance = context.space, context.setpoint, context.config.target.tolerance
        self._vehicle, self._flat, self._has_just_passed = vehicle, space.flat, False
        self._place(tolerance, space.flat)
        if not self._is_in_range:
            placed = moved(self.world_from_frame, self.ahead) * (1, 1, not space.flat)
            if refusal := too_far("The target", placed, vehicle, context.config):
                return Goal(refusal=refusal)
            self._is_in_range = True
        wanted = as_vector(self._placed[0])
        end = self._substitute.safe_point(space, wanted, vehicle)
        if len(self.ahead) > 1:
            if self._passes(end, context):
                self._pass(is_missed=math.dist(wanted, vehicle) > _brushed(context) + _REACHED)
            return Goal(end, self._placed[1:])
        if math.dist(end, wanted) > tolerance:
            outside = fence_gap(space.fence, wanted, 0.0) < 0.0
            return Goal(end, yaw=self._yaw(), in_obstacle=not outside, outside_fence=outside, wanted=wanted)
        return Goal(end, yaw=self._yaw(), distant=math.dist(end, vehicle) > _DISTANT)

    def _passes(self, waypoint: Vector, context: Context) -> bool:
        """Call it on each tick. A detour round a wall leads away too, but has passed nothing."""
        apart, space = math.dist(waypoint, context.setpoint), context.space
        self._nearest = min(self._nearest, apart)
        return apart < _REACHED or (
            self._nearest + 0.02 < apart < _brushed(context)
            and is_free(space.obstacles_alone(), context.setpoint, waypoint, -space.margin)
        )

    def _pass(self, *, is_missed: bool) -> None:
        if is_missed:
            self._missed.append(int(self._numbers[-len(self.ahead)]) + 1)
            named = ", ".join(map(str, self._missed[-_MOST_NAMED:]))
            self.missed = (
                f"It could not reach {len(self._missed)} of {len(self.waypoints)} waypoints, and passed over "
                f"number {named}."
            )
        self.ahead, self._substitute = self.ahead[1:], SubstituteGoal()
        self._nearest = self._held_since = math.inf
        self._has_just_passed = True

    def _done(self) -> Array:
        """The corners that are passed, and the place on the present leg that the vehicle has got to."""
        corners = self.waypoints[self._numbers[: len(self._numbers) - len(self.ahead) + 1]]
        if len(corners) > 1 and self._vehicle:
            vehicle, axes = moved(np.linalg.inv(self.world_from_frame), self._vehicle), 2 if self._flat else 3
            # On a detour it may be abreast of the waypoint, which is not done for that.
            leg = corners[-1] - corners[-2]
            corners[-1] -= leg * min(1.0, 1.1 * _REACHED / max(math.hypot(*leg[:axes]), 1e-9))
            corners[-1, :axes] = _from_nearest(corners[-2:, :axes], vehicle[:axes], math.inf)[0]
            return corners
        return corners[:-1]

    def _place(self, tolerance: float, flat: bool) -> None:
        """Follow the frame, but not its jitter: the vehicle would never come to rest."""
        if self._placed_from[0] is self.ahead and self._placed_from[1] is self.world_from_frame:
            return
        self._placed_from = self.ahead, self.world_from_frame
        placed = moved(self.world_from_frame, self.ahead[:_LOOKAHEAD])
        if flat:
            placed[:, 2] = 0.0
        if len(placed) > 1 or len(self._placed) != 1 or math.dist(placed[0], self._placed[0]) > tolerance / 4:
            self._placed = placed

    def _yaw(self) -> float | None:
        if self.yaw is None:
            return None
        x, y = self.world_from_frame[:2, :2] @ (math.cos(self.yaw), math.sin(self.yaw))
        return math.atan2(y, x)


def _brushed(context: Context) -> float:
    """A car would circle for ever round a waypoint inside its turning circle."""
    return max(_BRUSHED, 1.5 * context.config.vehicle.min_turning_radius)


def too_far(name: str, points: Array, vehicle: Vector, config: Config) -> str:
    """Why (N, 3) `points` are refused, or ""."""
    farthest, limit = np.linalg.norm(points - vehicle, axis=1).max(initial=0.0), config.target.max_distance
    if farthest <= limit:
        return ""
    return (
        f"{name} is {farthest:,.0f} m from the vehicle, but target.max_distance is {limit:,.0f} m. Check its "
        "frame, as for UTM coordinates, or raise that."
    )


def _from_nearest(line: Array, point: Array, within: float) -> Array:
    """The rest of a `line`, from where it first passes `within` some metres of a `point`; or nothing."""
    for index, (start, end) in enumerate(pairwise(line)):
        chord = end - start
        nearest = start + chord * min(max((point - start) @ chord / max(chord @ chord, 1e-12), 0.0), 1.0)
        if math.dist(nearest, point) < within:
            return np.vstack([nearest, line[index + 1 :]])
    return line[:0]


def _corners(waypoints: Array) -> Array:
    """The numbers of those that shape the route (Douglas and Peucker): a planner gives hundreds.

    One that stands well apart from both its neighbours was meant to be visited.
    """
    is_far = np.linalg.norm(np.diff(waypoints, axis=0), axis=1) > _BRUSHED + _REACHED
    keep = np.ones(len(waypoints), bool)
    keep[1:-1] = is_far[1:] & is_far[:-1]
    spans = [span for span in pairwise(np.flatnonzero(keep).tolist()) if span[1] > span[0] + 1]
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
    return np.flatnonzero(keep)
