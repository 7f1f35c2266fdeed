"""From a goal to a plan: finds the path, and judges how the vehicle gets on along it."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.control.safety_gate import Verdict
from camplan_ros.control.tracking import Tracking
from camplan_ros.geometry.angles import turned
from camplan_ros.geometry.vectors import ZERO, Vector, add, as_vector, sub
from camplan_ros.missions.substitute_goal import is_safe
from camplan_ros.missions.task import Context, Goal, Twist
from camplan_ros.motion.collision_check import MOVER
from camplan_ros.motion.sliding import slide, within_limits
from camplan_ros.motion.trajectory import Purpose, Trajectory
from camplan_ros.motion.vehicle import Plan, Vehicle
from camplan_ros.planning.band import extended, length_of
from camplan_ros.planning.finder import Ceiling, PathFinder, PathState
from camplan_ros.planning.speed_profile import CRAWL, GENTLE, resampled
from camplan_ros.world.body import reach_of
from camplan_ros.world.edges import suspects_along
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space, ground_gap

_CAUTIOUS_AFTER = 0.7  # seconds of being held, after which paths nearby may not count on spheres shrinking
_CAUTIOUS_WITHIN = 2.0  # metres round that place
_GIVE_UP_AFTER = 5.0  # seconds of being held, after which the task counts as finished
_CROWDED_OUT = 10.0  # seconds of giving way without getting nearer, likewise
_HELD = 0.05  # the share of a commanded speed, under which it is not obeyed
_LAST_LOOK = 0.35  # seconds that it takes to be sure of an edge, and to answer
_STEADY_FOR, _STEADY = 2.0, 0.05  # seconds for which the vehicle stays within these metres, beside its goal


class Progress(NamedTuple):
    path: PathState
    at_rest: bool
    is_held: bool = False
    is_evading: bool = False
    has_arrived: bool = False
    is_crowded_out: bool = False
    is_stalled: bool = False
    detour: float = 0.0  # metres by which the path to the goal is longer than a straight line
    hazards: int = 0  # that a commanded velocity has run into, as in `collision_check`
    ahead: np.ndarray = np.empty((0, 3))  # the path


class Guidance:
    """Call `plan` and then `progress` on each tick. `latest` is the last plan."""

    def __init__(self, config: Config, vehicle: Vehicle, tracking: Tracking, route: GlobalRoute) -> None:
        self._vehicle, self._tracking, self._route = vehicle, tracking, route
        self.finder = PathFinder(config.planner.finder, config.vehicle.wheeled)
        self.latest: Plan | None = None
        self.begin()

    def begin(self) -> None:
        """A mode or a task begins. The finder keeps its path, in case the goal is much the same."""
        self._ceiling, self._path_state, self._trim = Ceiling(), PathState.COMPLETE, ZERO
        self._free_at = self._nearest = self._nearer_at = math.inf
        self._cautious_at: Vector | None = None
        self._arrived_at: Vector | None = None
        self._detour, self._hazards = 0.0, 0
        self._hovering = ZERO, math.inf  # where the vehicle has stayed, and since when

    def plan(self, goal: Goal, context: Context, current: Trajectory) -> Plan:
        self._path_state, self._detour = PathState.COMPLETE, 0.0
        if goal.position is None or goal.direct or goal.vertical:
            self.finder.reset()
        if goal.twist:
            self.latest = self._guarded(goal.twist, goal.speed, context, current)
        elif goal.position is None:
            self.latest = Plan(context.space)
        elif goal.direct:
            # A drone is there already, be that on the ground, in unseen space or outside the fence.
            path = np.array([current.position, goal.position])
            space = context.space if context.space.flat else context.space.obstacles_alone()
            space = space._replace(margin=space.margin + goal.spare)
            self.latest = Plan(space, path, yaw=goal.yaw, direct=True)
        elif goal.vertical:
            self.latest = self._vertical(goal, goal.position, context)
        else:
            self.latest = self._by_path(goal, goal.position, context, current)
        return self.latest

    def progress(self, goal: Goal, context: Context, current: Trajectory, verdict: Verdict) -> Progress:
        now, purpose, turns = context.now, verdict.purpose, abs(self._vehicle.heading(current)[1]) > 0.05
        if goal.twist:
            is_held = current.speed < _HELD * math.hypot(*goal.twist.linear) or (
                current.at_rest and not turns
            )
            is_held &= bool(self._hazards or verdict.hazards)
            return Progress(
                self._path_state, current.at_rest, is_held, purpose is Purpose.EVADE, hazards=self._hazards
            )
        if goal.position is None or goal.direct:
            self._free_at = now
            return Progress(self._path_state, current.at_rest)
        if purpose is Purpose.CUT:
            self.finder.reset()
        is_evading = purpose is Purpose.EVADE or (purpose is Purpose.HOLD and verdict.hazards == MOVER)
        is_held = (
            not is_evading
            and purpose in (Purpose.HOLD, Purpose.LOOK, Purpose.SEARCH)
            and current.speed <= 0.05
        )
        if not is_held or (purpose is Purpose.LOOK and turns) or self._free_at > now:
            self._free_at = now
        remaining = math.dist(current.position, goal.position)
        if goal.shot or not (is_evading or goal.yielding) or remaining < self._nearest - 0.3:
            self._nearest, self._nearer_at = remaining, now
        has_arrived = not goal.shot and self._has_arrived(goal, goal.position, context, current)
        timeouts = now - self._nearer_at > _CROWDED_OUT, now - self._free_at > _GIVE_UP_AFTER
        progress = Progress(self._path_state, current.at_rest, is_held, is_evading, has_arrived, *timeouts)
        return progress._replace(
            detour=self._detour, ahead=self.latest.path if self.latest else progress.ahead
        )

    def _vertical(self, goal: Goal, end: Vector, context: Context) -> Plan:
        space, here = context.space.for_vertical_flight(), context.setpoint
        if goal.refusal:  # No dodge may climb into the roof.
            space = space._replace(fence=space.fence.between_heights(-math.inf, max(end[2], here[2])))
        if end[2] < here[2] and ground_gap(context.space, as_vector(context.state.position)) < 0.0:
            # It only presses down now. The jolt of a touch-down can turn the floor into obstacles.
            space = space._replace(spheres=Snapshot.empty().spheres)
        path = extended(space, np.array([here]), np.array([end]))
        if math.dist(path[-1], here) < 1.0 and math.dist(path[-1], end) > 1e-6:
            self._path_state = PathState.BLOCKED
        share = min(1.0, context.config.takeoff.speed / self._vehicle.limits.speed)
        return Plan(space, path, share * self._tracking.speed_share, self._excess_error(space), goal.yaw)

    def _by_path(self, goal: Goal, end: Vector, context: Context, current: Trajectory) -> Plan:
        space, here = context.space._replace(optimism=self._optimism(context)), current.position
        if self._trim != ZERO and not is_safe(space, add(end, self._trim), 0.0):
            self._trim = ZERO
        end = add(end, self._trim)
        corners = np.empty((0, 3)) if goal.engaged else self._route.corners_before(end, context)
        if corners is None:
            self._path_state = PathState.SEARCHING
            return Plan(space)
        if goal.engaged:
            self._ceiling = Ceiling()
        path = self._find_path(space, goal, [*map(as_vector, corners), end], current)
        is_there = not len(goal.onward) and math.dist(here, end) <= context.config.target.tolerance
        yaw, share = goal.yaw if is_there else None, self._speed_share(context, path)
        plan = Plan(space, path, share, self._excess_error(space), yaw, goal.shot, goal.engaged)
        return plan._replace(speed=goal.speed, look_at=goal.look_at)

    def _guarded(self, twist: Twist, pace: float, context: Context, current: Trajectory) -> Plan:
        space, here, limits = context.space, current.position, self._vehicle.limits
        twist = within_limits(twist, limits)
        wide = (
            space._replace(radius=reach_of(space.body)) if limits.wheels.sideways else space
        )  # Any corner may lead.
        end, speed, self._hazards = slide(
            wide, current.knot, turned(twist.linear, context.yaw), limits, twist.slides
        )
        path = np.array([here, end])
        share = self._speed_share(context, path)
        return Plan(space, path, share, self._excess_error(space), speed=min(speed, pace), twist=twist)

    def _speed_share(self, context: Context, path: np.ndarray) -> float:
        seen, most = context.space.seen, self._vehicle.limits.speed
        share = min(self._tracking.speed_share, context.speed_limit / most)
        if not seen.everything and math.dist(context.setpoint, seen.views.start) < seen.views.blind:
            share = min(share, CRAWL / most)
        return min(share, self._share_before_edges(context, path)) if len(context.edges) else share

    def _find_path(self, space: Space, goal: Goal, route: list[Vector], current: Trajectory) -> np.ndarray:
        """To the first point of a `route` to the goal, and then straight on as far as is free."""
        end, *onward = route + [as_vector(waypoint) for waypoint in goal.onward]
        searched = self._vehicle.search_space(space, onward[-1] if onward else end, goal.yaw)
        searched = self._ceiling.over(searched, current.position, end)
        state = self.finder.update(
            searched, current.position, current.knot.velocity, end, self._vehicle.limits
        )
        if state is PathState.UNREACHABLE and self._ceiling.lift(space):
            self.finder.retry()
            state = PathState.SEARCHING
        rest = pairwise([as_vector(self.finder.path[-1]), *route])
        length = length_of(self.finder.path) + sum(math.dist(*pair) for pair in rest)
        self._detour = length - math.dist(current.position, route[-1])
        if state is PathState.COMPLETE:
            return extended(space, self.finder.path, np.array(onward)) if onward else self.finder.path
        if not goal.engaged:
            self._path_state = PathState.SEARCHING if len(route) > 1 else state
        return self.finder.path

    def _share_before_edges(self, context: Context, path: np.ndarray) -> float:
        """Of the speed: it must be crawling by the time that it can tell an edge from a crest."""
        limits, body = self._vehicle.limits, context.space.body
        braking, nose = GENTLE * limits.acceleration, reach_of(body) + _LAST_LOOK * limits.speed
        points, spacing = resampled(path, min(length_of(path), nose + limits.speed**2 / braking), 0.2)
        (suspect,) = np.nonzero(suspects_along(context.edges, points[:, :2], context.space.radius + 0.1))
        room = max(suspect[0] * spacing - nose, 0.0) if len(suspect) else math.inf
        return math.sqrt(min(CRAWL, _LAST_LOOK * braking) ** 2 + braking * room) / limits.speed

    def _has_arrived(self, goal: Goal, end: Vector, context: Context, current: Trajectory) -> bool:
        tolerance, vehicle = context.config.target.tolerance, as_vector(context.state.position)
        is_there = not len(goal.onward) and math.dist(current.position, add(end, self._trim)) <= tolerance
        rests = is_there and current.at_rest and (goal.yaw is None or self._vehicle.faces(current, goal.yaw))
        is_near = context.space.flat or math.dist(add(vehicle, self._trim), current.position) <= tolerance
        # Once there, a gust does not undo it.
        self._arrived_at = end if rests and (is_near or self._arrived_at == end) else None
        if not rests or self._arrived_at or math.dist(vehicle, self._hovering[0]) > _STEADY:
            self._hovering = vehicle, context.now
        elif context.now - self._hovering[1] > _STEADY_FOR and not goal.vertical:
            self._trim = sub(current.position, vehicle)  # A steady wind holds it off: aim upwind.
        return self._arrived_at is not None

    def _excess_error(self, space: Space) -> float:
        """Metres by which the vehicle is farther beside its setpoint than the margin allows for."""
        return max(0.0, self._tracking.beside - 0.6 * space.margin - 0.4 * self._tracking.extra_margin)

    def _optimism(self, context: Context) -> float:
        if context.now - self._free_at > _CAUTIOUS_AFTER:
            self._cautious_at = context.setpoint
        place = self._cautious_at
        return float(place is None or math.dist(place, context.setpoint) > _CAUTIOUS_WITHIN)
