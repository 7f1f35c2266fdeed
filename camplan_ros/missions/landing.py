"""A landing looks at its place, steps aside to do so if it must, and then sinks straight down."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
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
    math.radians(3.5),
)  # to look from; and how far below the steepest path the view reaches
_PATIENCE = 2.0  # seconds for which the place must stay taken
_OVER, _SAME_GROUND = 0.03, 0.3  # metres
_STILL, _STILL_FOR, _SINKING = 0.08, 0.6, 0.25  # metres that odometry may jitter; seconds; metres of setpoint
_PRESSED, _FIRMLY = 0.15, 0.4  # metres that the setpoint has sunk since the vehicle stopped; or is below it
_ON_THE_GROUND, _NEAR_IT = 0.05, 0.6  # metres from the vehicle's ball to the seen ground
_SURELY, _SURELY_FOR = 0.65, 2.5  # the same as _FIRMLY and _STILL_FOR, unless it is seen to be on the ground
_REMEMBERED, _STALLED = 30.0, 6.0  # seconds: for which a view of the place holds; and of getting nowhere
_TAKEN = "Not landing: something stands on the place below. Send a target, and land there."
_HIDDEN = (
    "Not landing: the place below cannot be seen from anywhere near. Land on a place that the vehicle has "
    "flown towards, or use the autopilot's land mode."
)


class Landing:
    """The vehicle has landed when it will go no lower, and the ground is seen to be near."""

    kind = "land"

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """From wherever the vehicle is at the next tick."""
        self._above: Vector | None = None  # where it began
        self._entry: Vector | None = None  # of the column, below which all has been in view
        self._lookout: Vector | None = None
        self._floor = -math.inf  # down to which that is so, if not to the ground
        self._looked_for = -math.inf  # the ground's z, as it seemed when the lookout was chosen
        self._troubled_at, self._refusal = math.inf, ""
        self._yielding, self._hover = Yielding(), Hover()
        self._is_sinking = self._has_sunk = self.has_landed = self._was_crossed = False
        self._deepest = 0.0  # that the setpoint has been below it since it stopped
        self._progress = ZERO, math.inf  # where the setpoint was on its way to look, and when
        self._stopped = math.inf, 0.0, 0.0  # the vehicle's z, the time, and the setpoint's z

    @property
    def under_way(self) -> bool:
        return not (self._refusal or self.has_landed)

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
            self._troubled_at = min(self._troubled_at, context.now)
            self._refusal = _TAKEN if context.now - self._troubled_at > _PATIENCE else ""
            return Goal(here if context.resting else None)
        if self._entry and (waiting := self._yielding.goal(context, None)):
            self._was_crossed = True
            return waiting
        if self._entry is None or self._was_crossed or floor < self._floor - _SAME_GROUND:
            # What has crossed may have stopped out of sight.
            top, since = (x, y, min(here[2], above[2])), max(context.crossed_at, context.now - _REMEMBERED)
            is_viewed = ground_gap(space, here) < space.margin or was_viewed(
                space, top, floor + _UNDERFOOT, since
            )
            self._was_crossed = False
            self._entry, self._floor = top if is_viewed else None, floor if floor > ground else -math.inf
        if self._entry is None:
            return self._look(context, above, floor)
        self._troubled_at, self._lookout, self._progress = math.inf, None, (ZERO, math.inf)
        if math.dist(here[:2], (x, y)) > (_OVER if here[2] > self._entry[2] - _SAME_GROUND else _FIRMLY):
            return Goal(self._entry)
        self._is_sinking = True
        return Goal((x, y, here[2] - 10.0), vertical=True)

    def touches_down(self, context: Context, was_airborne: bool) -> bool:
        """Call it on each tick of the task, even while the setpoint waits for the vehicle."""
        vehicle, setpoint, (z, since, began) = context.state.position, context.setpoint, self._stopped
        if not self._is_sinking or abs(vehicle[2] - z) > _STILL:
            self._has_sunk |= self._is_sinking and vehicle[2] < z < math.inf
            self._stopped, self._deepest = (float(vehicle[2]), context.now, setpoint[2]), 0.0
            return False
        gap, depth = ground_gap(context.space, as_vector(vehicle)), vehicle[2] - setpoint[2]
        self._deepest, stood = max(self._deepest, depth), context.now - since
        if gap < _ON_THE_GROUND:
            is_pressed = depth > _FIRMLY or (depth > _PRESSED and began - setpoint[2] > _PRESSED)
            is_down = is_pressed and stood > max(_STILL_FOR, _SINKING / context.config.takeoff.speed)
        else:  # In an updraught it would have risen again as the setpoint came back to wait for it.
            may_be_down = (
                gap < _NEAR_IT if context.config.sensor.required else self._has_sunk or not was_airborne
            )
            is_down = (
                may_be_down
                and self._deepest > _SURELY
                and stood > _SURELY_FOR + _SURELY / context.config.takeoff.speed
            )
        self.has_landed |= bool(is_down)
        return self.has_landed

    def _look(self, context: Context, above: Vector, floor: float) -> Goal:
        """From beside the place. A path to there is never steeper than the sensor can look."""
        space, here, lookout = context.space, context.setpoint, self._lookout
        if lookout is None or floor > self._looked_for + _SAME_GROUND or not is_safe(space, lookout, 0.0):
            lookout, self._looked_for = _lookout_for(context, above, floor), floor
        self._lookout, self._troubled_at = lookout, math.inf
        if math.dist(here, self._progress[0]) > _SAME_GROUND or context.now < self._progress[1]:
            self._progress = here, context.now
        if context.now - self._progress[1] > _STALLED:
            self._refusal = _HIDDEN
        if lookout is None:
            return Goal()
        yaw = math.atan2(above[1] - lookout[1], above[0] - lookout[0])
        if (
            context.resting
            and math.dist(here, lookout) < _SAME_GROUND
            and floor < self._looked_for - _SAME_GROUND
        ):
            self._lookout = None  # The ground is lower than it seemed.
        return Goal(lookout, yaw=yaw)


def _is_taken(space: Space, above: Vector, floor: float) -> bool:
    lowest = floor + space.radius + space.margin + _SPARE
    return lowest < above[2] and not is_free(
        space.obstacles_alone(), above, (above[0], above[1], lowest), 0.0
    )


def _lookout_for(context: Context, above: Vector, floor: float) -> Vector | None:
    """The nearest safe point from which the place on the `floor` is in view.

    It lies on a straight glide from the vehicle if there is room for that, and else as low as is safe.
    """
    space, here = context.space, context.setpoint
    clearance, glide = (
        1.1 * (space.radius + space.margin + _SPARE),
        -math.asin(max(space.seen.slopes[0], -1.0)),
    )
    lowest = max(floor + clearance, space.fence.low[2] + 0.05) - floor
    dip, glide = math.tan(min(glide + _STEEPER, 1.0)), 0.7 * math.tan(min(glide, 1.0))
    for height in (max((here[2] - floor) * dip / (dip + glide), lowest), lowest):
        reach = max((height - _UNDERFOOT / 2) / dip, context.config.sensor.min_range + space.radius)
        turns = (context.yaw + math.tau * index / _BEARINGS for index in range(_BEARINGS))
        ring = (
            (above[0] + reach * math.cos(turn), above[1] + reach * math.sin(turn), floor) for turn in turns
        )
        points = [
            (x, y, max(floor + height, height_at(space.ground, (x, y, z)) + clearance)) for x, y, z in ring
        ]
        bare = space.obstacles_alone()
        clear = [
            at for at in points if is_safe(space, at, 0.05) and is_free(bare, at, (*above[:2], at[2]), 0.0)
        ]
        if clear and reach < context.config.sensor.max_range:
            return min(clear, key=lambda each: round(math.dist(each, here), 1))
    return None
