"""A take-off: slow, straight up, and never into a known obstacle or a likely roof."""

from __future__ import annotations

import math

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector
from camplan_ros.missions.column import UNKNOWN_GAP, Yielding, roof_over, shifted
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Context, Goal
from camplan_ros.state import VehicleState
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.space import Space, ground_gap, is_free

SPOOL_UP = 10.0  # seconds that motors may take to lift the vehicle
_INSIDE = 0.2  # metres from the fence, at the top of a take-off
_BESIDE, _STANDING = 0.1, 0.2  # metres beside the column, and m/s, of a vehicle that was put elsewhere
_FLYING = 0.8  # metres above the ground: too high to take off from
_RISEN, _LOOKING = 0.15, 0.3  # metres up: the vehicle has lifted off; and turns to look for a roof
_HEADROOM = 0.1  # metres on the margin, under a roof
_BLOCKED = "The take-off has stopped early: something is in the way above."
_ROOFED = "The take-off has stopped early: what the sensor sees round the vehicle may be a roof over it."


def check_take_off(space: Space, position: Vector) -> None:
    """Raises CamplanError where a climb into unseen space would be no take-off."""
    if _FLYING < (gap := ground_gap(space, position)) < UNKNOWN_GAP:
        raise CamplanError(
            f"Cannot take off: the ground is {gap:.1f} m below already. Send a target instead."
        )
    if space.fence.high[2] - position[2] < 2 * _INSIDE:
        raise CamplanError(
            f"Cannot take off from z = {position[2]:.2f} under a fence at z = {space.fence.high[2]:.2f}. "
            "Raise fence.max_z: it is a z of its frame, not a height above the ground."
        )


class TakeOff:
    """Climbs `height` metres, or else takeoff.height. Once up, it hovers as on any goal."""

    kind = "takeoff"

    def __init__(self, height: float | None = None) -> None:
        self.under_way, self.has_risen, self._height = True, False, height
        self._start: Vector | None = None
        self._turned, self._yaw, self._first_yaw = 0.0, 0.0, 0.0
        self._top: Vector | None = None
        self._hover, self._yielding = SubstituteGoal(), Yielding()
        self._began, self._refusal = math.inf, ""

    def shift(self, offset: Vector) -> None:
        self._top, self._hover = shifted(self._top, offset), SubstituteGoal()
        self._start = shifted(self._start, offset)
        self._yielding.shift(offset)

    def may_be_spooling_up(self, now: float) -> bool:
        """Whether a vehicle that does not follow need not be stuck."""
        return self.under_way and now - self._began < SPOOL_UP

    def is_beside(self, state: VehicleState) -> bool:
        """Whether the vehicle stands beside the column, so that asking again must give a new one."""
        is_off = self._top is not None and math.dist(state.position[:2], self._top[:2]) > _BESIDE
        return is_off and math.hypot(*state.velocity) < _STANDING

    def goal(self, context: Context) -> Goal:
        (x, y, z), space = context.setpoint, context.space
        self._began = min(self._began, context.now)
        if self._top is None or self._start is None:
            climb_by = self._height or context.config.takeoff.height
            height = inside_fence(space.fence, (x, y, z + climb_by), _INSIDE)[2]
            self._start, self._top = (x, y, z), (x, y, max(z, height))
            self._yaw = self._first_yaw = context.yaw
        self.has_risen |= bool(context.state.position[2] > self._start[2] + _RISEN)
        if self.under_way:
            self._top = self._lowered(context, self._top)
            if look := self._look_round(context, self._start, self._top):
                return look
        self.under_way &= not (context.resting and math.dist(context.setpoint, self._top) < 0.01)
        yaw = None if space.seen.all_round else self._first_yaw
        if not (self.under_way or self._refusal):
            return Goal(self._hover.safe_point(space, self._top, context.setpoint), yaw=yaw)
        climb = Goal(self._top, yaw=yaw, vertical=True, refusal=self._refusal)
        return self._yielding.goal(context, Goal(yielding=True)) or climb

    def _lowered(self, context: Context, top: Vector) -> Vector:
        """For good: what is overhead leaves the view as the vehicle nears it."""
        space, here = context.space, context.setpoint
        highest = roof_over(space, here) - space.radius - space.margin - _HEADROOM
        if highest < top[2] - 0.01 and here[2] < top[2]:
            self._refusal = _ROOFED
            return top[0], top[1], max(highest, here[2])
        ahead = here[0], here[1], min(here[2] + _LOOKING / 2, top[2])
        if self.has_risen and not is_free(space.obstacles_alone(), here, ahead, 0.0):
            self._refusal = _BLOCKED
            return here
        return top

    def _look_round(self, context: Context, start: Vector, top: Vector) -> Goal | None:
        """A narrow view shows a roof only on the side that it faces."""
        seen, self._yaw, last = context.space.seen, context.yaw, self._yaw
        self._turned += wrapped(context.yaw - last)
        if (
            seen.all_round
            or not self.has_risen
            or self._refusal
            or self._turned > math.tau - 1.5 * seen.fov.half_width
        ):
            return None
        return Goal((top[0], top[1], min(start[2] + _LOOKING, top[2])), yaw=context.yaw + 1.0, vertical=True)
