"""Finds what holds the vehicle back, and adds that to the reason."""

from __future__ import annotations

import math
from collections import deque
from statistics import median

import numpy as np

from camplan_ros.control import obstructions
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.missions.task import Context, Goal, Report
from camplan_ros.motion.collision_check import FENCE, GROUND, MOVER, OBSTACLE, UNSEEN
from camplan_ros.motion.vehicle import AT_REST
from camplan_ros.planning.band import length_of
from camplan_ros.planning.speed_profile import resampled
from camplan_ros.planning.widest_gap import Gap, WidestWay, narrowest
from camplan_ros.state import Obstruction, Status
from camplan_ros.world.surfaces import unpadded, width_between

_EXPLAINED = (
    *(Status.NO_PATH, Status.BLOCKED, Status.LOOKING),
    *(Status.TARGET_IN_OBSTACLE, Status.TARGET_OUTSIDE_FENCE),
)
_MEASURED_EVERY, _SOUGHT_EVERY = 0.25, 3.0  # seconds
_PLACES_UNDER_WAY, _PLACES_AT_REST = 100, 800  # of the floods, in a tick
_LONG_SEARCH = 1.0  # seconds at rest, from which the vehicle counts as stopped
_SAME_GOAL = 1.0  # metres
_AMPLE = 0.15  # metres on the margin, from which a gap is not what stops the vehicle
_LEAST = 0.2  # of the room that the vehicle needs
_AHEAD, _SPACING = 1.5, 0.04  # metres of the path that are looked along
_SAME_MEASURE, _SAME_PLACE, _SAME_POSE = 0.015, 0.5, 0.1  # metres; the last is radians too


class Explainer:
    """`obstruction` is that of the last report. Its words stay until something has really changed."""

    def __init__(self) -> None:
        self.obstruction: Obstruction | None = None
        self._status: Status | None = None  # that was explained last
        self._told: Context | None = None
        self._measured_at = -math.inf
        self._search: WidestWay | None = None
        self._found: tuple[WidestWay, float] | None = None  # and when
        self._sought, self._searching_since = (math.inf, 0.0, 0.0), math.inf
        self._widths: deque[tuple[Vector, float]] = deque(maxlen=5)

    def explained(self, report: Report, goal: Goal, path: Array, hazards: int, context: Context) -> Report:
        """NO_PATH waits for its cause, as SEARCHING. `path` is the plan's; `hazards` stopped the vehicle."""
        status, stands = report.status, math.hypot(*context.state.velocity) < AT_REST
        is_searching = status is Status.SEARCHING
        self._searching_since = (
            min(self._searching_since, context.now) if is_searching and stands else math.inf
        )
        is_long = context.now - self._searching_since > _LONG_SEARCH
        if not (goal.position and (is_searching or status is Status.NO_PATH)):
            self._search = self._found = None
        elif is_long or not is_searching:
            places = _PLACES_UNDER_WAY if self._found or not stands else _PLACES_AT_REST // (1 + is_searching)
            if not self._has_sought(goal.position, context, places) and not (
                is_searching and report.finished
            ):
                self.obstruction = self._status = None
                return report if is_searching else Report(Status.SEARCHING, Status.SEARCHING.value)
        is_going = goal.position is not None or goal.twist is not None
        if goal.refusal or not (
            is_going and (status in _EXPLAINED or is_long or (is_searching and report.finished))
        ):
            self.obstruction = self._status = None
            return report
        is_new, self._status = self._status is not status, status
        if is_new or not 0 <= context.now - self._measured_at < _MEASURED_EVERY:
            self._measured_at, latest = context.now, self._measure(status, goal, path, hazards, context)
            if is_new or self._has_changed(latest, context):
                self.obstruction, self._told = latest, context
        return (
            report._replace(reason=f"{report.reason} {self.obstruction.text}") if self.obstruction else report
        )

    def _has_sought(self, goal: Vector, context: Context, places: int) -> bool:
        """Flood that many more `places`, and anew now and then. Returns whether there is an answer."""
        if not math.dist(goal, self._sought) < _SAME_GOAL:
            self._sought, self._search, self._found = goal, None, None
        if not self._search and not (self._found and 0 <= context.now - self._found[1] < _SOUGHT_EVERY):
            needed = context.space.radius + context.space.margin
            self._search = WidestWay(context.space, context.setpoint, goal, _LEAST * needed, needed + _AMPLE)
        if self._search:
            self._search.advance(places)
            if self._search.is_over:
                self._found, self._search = (self._search, context.now), None
        return self._found is not None

    def _measure(
        self, status: Status, goal: Goal, path: Array, hazards: int, context: Context
    ) -> Obstruction | None:
        if self._found and goal.position:
            way = self._found[0]
            if status is Status.SEARCHING and not (way.is_shut or len(way.throat)):
                return None
            return self._of_no_path(way, goal.position, context)
        if status in (Status.TARGET_IN_OBSTACLE, Status.TARGET_OUTSIDE_FENCE):
            is_taken = status is Status.TARGET_IN_OBSTACLE
            explain = obstructions.taken_target if is_taken else obstructions.fenced_target
            return explain(goal.wanted, context) if goal.wanted else None
        return self._of_hold(UNSEEN if status is Status.LOOKING else hazards, path, context)

    def _has_changed(self, latest: Obstruction | None, context: Context) -> bool:
        if not (latest and self.obstruction and self._told):
            return True
        then = self._told
        motion = max(math.dist(then.setpoint, context.setpoint), abs(wrapped(then.yaw - context.yaw)))
        return (
            motion > _SAME_POSE
            or then.config is not context.config
            or abs(latest.measure - self.obstruction.measure) > _SAME_MEASURE
            or math.dist(latest.place, self.obstruction.place) > _SAME_PLACE
        )

    def _of_no_path(self, way: WidestWay, goal: Vector, context: Context) -> Obstruction:
        needed = context.space.radius + context.space.margin
        if len(way.throat):
            gap = narrowest(unpadded(context.space), way.throat, needed + 3 * _AMPLE)
            if gap.room < needed + 3 * _AMPLE:
                return obstructions.narrow_gap(self._refined(gap, context), "The widest gap", context)
        if way.is_ample or len(way.throat):
            return obstructions.unused_room(goal, context)
        straight = np.linspace(context.setpoint, obstructions.first_contact(goal, context, _AHEAD), 60)
        gap = narrowest(unpadded(context.space), straight, needed + _AMPLE)
        if not way.is_shut and _LEAST * needed < gap.room < needed + _AMPLE:
            return obstructions.narrow_gap(
                self._refined(gap, context), "The gap on the straight way", context
            )
        return obstructions.enclosure(goal, _LEAST * needed if way.is_shut else None, context)

    def _of_hold(self, hazards: int, path: Array, context: Context) -> Obstruction | None:
        """On wheels it may also be held with no hazard, by finding no way to steer."""
        space, length = context.space, min(length_of(path), _AHEAD) if len(path) > 1 else 0.0
        way = resampled(path, length, _SPACING)[0] if length else np.array([context.setpoint])
        if hazards & (OBSTACLE | GROUND) or not hazards:
            ample = space.radius + space.margin + _AMPLE
            gap = narrowest(unpadded(space), np.ascontiguousarray(way[:, :3]), ample)
            if gap.room < ample:
                return obstructions.narrow_gap(self._refined(gap, context), "The gap on its path", context)
            nearest = obstructions.nearest_thing(context)
            return nearest if nearest.measure < _AHEAD else None
        if hazards & FENCE:
            return obstructions.fence_at_hand(context)
        if hazards & MOVER and len(space.movers):
            return obstructions.nearest_mover(context)
        return obstructions.unseen_space(way[:, :3], context) if hazards & UNSEEN else None

    def _refined(self, gap: Gap, context: Context) -> Gap:
        """By the sensor's own returns, over the last few looks."""
        if gap.is_fenced or not len(context.returns):
            return gap
        width = width_between(context.returns, gap.middle, gap.across, 2 * gap.room)
        self._widths.append((gap.middle, width))
        widths = [each for place, each in self._widths if math.dist(place, gap.middle) < _SAME_PLACE]
        return gap._replace(room=median(widths) / 2)
