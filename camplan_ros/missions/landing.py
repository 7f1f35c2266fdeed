"""A landing looks at its place, steps aside to do so if it must, and then sinks straight down."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import Vector
from camplan_ros.missions.column import Yielding, shifted, was_viewed
from camplan_ros.missions.hold import Hover
from camplan_ros.missions.substitute_goal import is_safe
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.ground import height_at
from camplan_ros.world.space import Space, ground_gap, is_free

_DEEPEST = 8.0  # metres below the vehicle that are looked at, at a time
_UNDERFOOT = 0.25  # metres above the ground, from which the column must have been in view
_SPARE = 0.15  # metres on the margin, at the place from which it looks
_BEARINGS, _STEEPER = (
    12,
    math.radians(3),
)  # to look from; and how far below the steepest path the view reaches
_PATIENCE = 2.0  # seconds for which the place must stay taken or hidden
_OVER, _SAME_GROUND = 0.03, 0.3  # metres
_STILL, _STILL_FOR, _SINKING = 0.08, 0.6, 0.25  # metres that odometry may jitter; seconds; metres of setpoint
_PRESSED, _FIRMLY = 0.15, 0.4  # metres that the setpoint has sunk since the vehicle stopped; or is below it
_AIRBORNE = 0.35  # metres above known ground, at which a vehicle that stops sinking has not landed
_TAKEN = "Not landing: something stands on the place below. Send a target, and land there."
_HIDDEN = (
    "Not landing: the place below cannot be seen from anywhere near. Land on a place that the vehicle has "
    "flown towards, or use the autopilot's land mode."
)


class Landing:
    """The vehicle has landed when it will go no lower, and the ground is seen to be near."""

    kind = "land"

    def __init__(self) -> None:
        self._above: Vector | None = None  # where it began
        self._entry: Vector | None = None  # of the column, below which all has been in view
        self._lookout: Vector | None = None
        self._floor = -math.inf  # down to which that is so, if not to the ground
        self._looked_for = -math.inf  # the ground's z, as it seemed when the lookout was chosen
        self._troubled_at, self._refusal = math.inf, ""
        self._yielding, self._hover = Yielding(), Hover()
        self._is_sinking = self._has_sunk = self._has_landed = False
        self._stopped = math.inf, 0.0, 0.0  # the vehicle's z, the time, and the setpoint's z

    @property
    def under_way(self) -> bool:
        return not (self._refusal or self._has_landed)

    def shift(self, offset: Vector) -> None:
        self._above, self._entry, self._lookout = (
            shifted(self._above, offset),
            shifted(self._entry, offset),
            None,
        )
        self._floor, self._stopped = self._floor + offset[2], (math.inf, 0.0, 0.0)
        self._yielding.shift(offset)
        self._hover = Hover()

    def goal(self, context: Context) -> Goal:
        space, here, self._is_sinking = context.space, context.setpoint, False
        if self._above is None and not context.resting:
            return Goal()
        x, y, _ = above = self._above = self._above or here
        if self._refusal:
            return self._hover.goal(context)._replace(refusal=self._refusal)
        ground = height_at(space.ground, above)
        floor = max(ground, here[2] - _DEEPEST)
        if _is_taken(space, above, floor):
            return self._refuse_if_it_lasts(context, _TAKEN, Goal(here if context.resting else None))
        if self._entry is None or floor < self._floor - _SAME_GROUND:
            top = x, y, min(here[2], above[2])
            is_viewed = ground_gap(space, here) < space.margin or was_viewed(space, top, floor + _UNDERFOOT)
            self._entry, self._floor = top if is_viewed else None, floor if floor > ground else -math.inf
        if self._entry is None:
            return self._look(context, above, floor)
        self._troubled_at = math.inf
        if waiting := self._yielding.goal(context, None):
            return waiting
        if math.dist(here[:2], (x, y)) > (_OVER if here[2] > self._entry[2] - _SAME_GROUND else _FIRMLY):
            return Goal(self._entry)
        self._is_sinking = True
        return Goal((x, y, here[2] - 10.0), vertical=True)

    def touches_down(self, context: Context, was_airborne: bool) -> bool:
        """Call it on each tick of the task, even while the setpoint waits for the vehicle."""
        vehicle, setpoint, (z, since, began) = context.state.position, context.setpoint, self._stopped
        if not self._is_sinking or abs(vehicle[2] - z) > _STILL:
            self._has_sunk |= self._is_sinking and vehicle[2] < z < math.inf
            self._stopped = float(vehicle[2]), context.now, setpoint[2]
            return False
        has_stopped = context.now - since > max(_STILL_FOR, _SINKING / context.config.takeoff.speed)
        depth = vehicle[2] - setpoint[2]
        is_pressed = depth > _FIRMLY or (depth > _PRESSED and began - setpoint[2] > _PRESSED)
        if context.config.sensor.required:
            is_down = ground_gap(context.space, (vehicle[0], vehicle[1], vehicle[2])) < _AIRBORNE
        else:
            is_down = self._has_sunk or not was_airborne
        self._has_landed |= bool(has_stopped and is_pressed and is_down)
        return self._has_landed

    def _look(self, context: Context, above: Vector, floor: float) -> Goal:
        """From beside the place, and low. A path to there is never steeper than the sensor can look."""
        space, here, lookout = context.space, context.setpoint, self._lookout
        if (
            lookout is None
            or abs(self._looked_for - floor) > _SAME_GROUND
            or not is_safe(space, lookout, 0.0)
        ):
            lookout = self._lookout = _lookout_for(context, above, floor)
            self._looked_for = floor
        if lookout is None:
            return self._refuse_if_it_lasts(context, _HIDDEN, Goal())
        goal = Goal(lookout, yaw=math.atan2(above[1] - lookout[1], above[0] - lookout[0]))
        if (
            context.resting
            and math.dist(here, lookout) < _SAME_GROUND
            and math.cos(context.yaw - (goal.yaw or 0.0)) > 0.9
        ):
            return self._refuse_if_it_lasts(context, _HIDDEN, goal)
        self._troubled_at = math.inf
        return goal

    def _refuse_if_it_lasts(self, context: Context, refusal: str, meanwhile: Goal) -> Goal:
        self._troubled_at = min(self._troubled_at, context.now)
        self._refusal = refusal if context.now - self._troubled_at > _PATIENCE else ""
        return meanwhile


def _is_taken(space: Space, above: Vector, floor: float) -> bool:
    lowest = floor + space.radius + space.margin + _SPARE
    return lowest < above[2] and not is_free(
        space.obstacles_alone(), above, (above[0], above[1], lowest), 0.0
    )


def _lookout_for(context: Context, above: Vector, floor: float) -> Vector | None:
    """The nearest low, safe point from which the place on the `floor` is in view."""
    space, points = context.space, []
    clearance = 1.1 * (space.radius + space.margin + _SPARE)
    height = max(floor + clearance, space.fence.low[2] + 0.05)
    dip = min(_STEEPER - math.asin(max(space.seen.slopes[0], -1.0)), 1.0)
    reach = max(
        (height - floor - _UNDERFOOT / 2) / math.tan(dip), context.config.sensor.min_range + space.radius
    )
    for index in range(_BEARINGS):
        turn = context.yaw + math.tau * index / _BEARINGS
        x, y = above[0] + reach * math.cos(turn), above[1] + reach * math.sin(turn)
        point = x, y, max(height, height_at(space.ground, (x, y, 0.0)) + clearance)
        if is_safe(space, point, 0.05) and is_free(
            space.obstacles_alone(), point, (*above[:2], point[2]), 0.0
        ):
            points.append(point)
    return min(points, key=lambda each: round(math.dist(each, context.setpoint), 1), default=None)
