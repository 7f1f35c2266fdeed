"""Takes the vehicle along one leg of its task: finds the path, follows it, and judges how that goes."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.task import Leg, Situation, Task
from camplan_ros.motion.base import Motion
from camplan_ros.planning.band import extended
from camplan_ros.planning.ceiling import Ceiling
from camplan_ros.planning.finder import PathFinder
from camplan_ros.state import Status
from camplan_ros.world.movers import NO_MOVERS
from camplan_ros.world.space import Space

_DOUBT_AFTER = 0.7  # seconds of being held, after which paths nearby may not count on spheres shrinking
_DOUBTED = 2.0  # metres round that place
_GIVE_UP_AFTER = 5.0  # seconds of being held, after which the task counts as finished
_CROWDED_OUT = 10.0  # seconds of giving way without getting nearer, likewise
_UNDER_WAY = (Status.TAKING_OFF, Status.EVADING)
_FACING = 0.5  # metres from a viewpoint, within which a sensor need not look along the way


class Guidance:
    def __init__(self, config: Config, global_route: GlobalRoute) -> None:
        self._global_route = global_route
        self._finder = PathFinder(config.planner.finder, config.vehicle.wheeled)
        self.forget()

    def forget(self) -> None:
        self._finder.reset()
        self.path = np.empty((0, 3))
        self._begin(None)

    def _begin(self, task: Task | None) -> None:
        self._task, self._ceiling, self._unheld_at = task, Ceiling(), math.inf
        self._nearest, self._nearer_at = math.inf, math.inf
        self._doubting_at: Vector | None = None
        self._arrived_at: Vector | None = None

    @property
    def rays(self) -> Array:
        return self._finder.rays

    def steer(self, task: Task, situation: Situation, motion: Motion) -> tuple[Status, bool]:
        """Set the motion going. Returns the status, and whether the task can get no farther."""
        if task is not self._task:
            self._begin(task)
        leg = task.leg(situation)
        if leg.end is None:
            motion.stop(situation.space)
            self.path = np.empty((0, 3))
            return leg.status, leg.status is Status.SUBJECT_LOST and motion.at_rest
        if leg.shot:
            return self._watch(leg, leg.shot, leg.end, situation, motion), False
        short, held = self._move(leg, leg.end, situation, motion)
        if held in (None, Status.EVADING):
            self._unheld_at = situation.now
        if self._has_arrived(leg, situation, motion):
            return (
                Status.ARRIVED if leg.status is Status.MOVING else leg.status,
                leg.status not in _UNDER_WAY,
            )
        if self._is_crowded_out(
            Status.EVADING in (held, leg.status), math.dist(motion.position, leg.end), situation.now
        ):
            return Status.BLOCKED, True
        gave_up = short is Status.NO_PATH or (leg.vertical and short is Status.BLOCKED)
        stuck = situation.now - self._unheld_at > _GIVE_UP_AFTER
        self._unheld_at = min(self._unheld_at, situation.now)
        status = held if held is Status.EVADING else short or held or leg.status
        return status, motion.at_rest and (gave_up or stuck)

    def _watch(self, leg: Leg, shot: Shot, end: Vector, situation: Situation, motion: Motion) -> Status:
        """Following has no end: it goes on trying, whatever holds it up."""
        if status := motion.take_over(situation.space, shot.subject):
            self.forget()
            return status if status is Status.CUT else leg.status
        if leg.engaged:
            self._finder.reset()
            self.path, self._ceiling = np.empty((0, 3)), Ceiling()
            short, held = None, motion.chase(situation.space, shot)
        else:
            short, held = self._move(leg, end, situation, motion)
        if held in (None, Status.EVADING) or self._unheld_at > situation.now:
            self._unheld_at = situation.now
        if leg.engaged or situation.space.seen.all_round or math.dist(motion.position, end) < _FACING:
            motion.face(shot.subject)
        return leg.status if leg.status is Status.SEEKING else short or held or leg.status

    def _move(
        self, leg: Leg, end: Vector, situation: Situation, motion: Motion
    ) -> tuple[Status | None, Status | None]:
        """Why the path ends short of `end`, and why the motion does not follow it, if so."""
        space, share = situation.space._replace(optimism=self._optimism(situation)), 1.0
        if leg.vertical:
            space = space.for_vertical_flight()
            space = space._replace(movers=NO_MOVERS) if leg.status is Status.LANDED else space
            share = min(1.0, situation.config.takeoff.speed / motion.limits.speed)
            self._finder.reset()
            self.path = extended(space, np.array([motion.position]), np.array([end]))
            near_end = math.dist(self.path[-1], motion.position) < 1.0
            short = Status.BLOCKED if near_end and math.dist(self.path[-1], end) > 1e-6 else None
        else:
            if (corners := self._global_route.corners_before(end, situation)) is None:
                motion.stop(space)
                return Status.SEARCHING, None
            short = self._find_path(space, leg, [*map(as_vector, corners), end], motion)
        return short, motion.follow(space, self.path, share)

    def _find_path(self, space: Space, leg: Leg, route: list[Vector], motion: Motion) -> Status | None:
        """To the first point of a `route` to the leg's end, and then straight on as far as is free."""
        end, *onward = route + [as_vector(waypoint) for waypoint in leg.onward]
        goal = onward[-1] if onward else end
        lowered = self._ceiling.over(motion.head_for(space, goal, leg.yaw), motion.position, end)
        short = self._finder.update(lowered, motion.position, motion.knot.velocity, end, motion.limits)
        if short is Status.NO_PATH and self._ceiling.lift(space):
            self._finder.retry()
            short = Status.SEARCHING
        self.path = (
            extended(space, self._finder.path, np.array(onward))
            if onward and not short
            else self._finder.path
        )
        return Status.SEARCHING if short and len(route) > 1 else short

    def _has_arrived(self, leg: Leg, situation: Situation, motion: Motion) -> bool:
        tolerance = situation.config.target.tolerance
        there = (
            leg.end is not None and not len(leg.onward) and math.dist(motion.position, leg.end) <= tolerance
        )
        if there and leg.yaw is not None:
            there = motion.turn_to(leg.yaw)
        # Once there, a gust does not undo it.
        arrived = (
            there and motion.at_rest and (motion.leash.error <= tolerance or self._arrived_at == leg.end)
        )
        self._arrived_at = leg.end if arrived else None
        return arrived

    def _is_crowded_out(self, evading: bool, remaining: float, now: float) -> bool:
        if not evading or remaining < self._nearest - 0.3:
            self._nearest, self._nearer_at = remaining, now
        return now - self._nearer_at > _CROWDED_OUT

    def _optimism(self, situation: Situation) -> float:
        if situation.now - self._unheld_at > _DOUBT_AFTER:
            self._doubting_at = situation.setpoint
        return float(self._doubting_at is None or math.dist(self._doubting_at, situation.setpoint) > _DOUBTED)
