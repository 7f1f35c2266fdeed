"""Brings a setpoint back to a drone that does not follow it, as it is disarmed, stuck, carried or blown."""

from __future__ import annotations

import math

from camplan_ros.control.tracking import CAUGHT_UP, LIMIT, SLACK, Tracking
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector, between, sub
from camplan_ros.missions.take_off import TakeOff
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.fence import fence_gap, inside_fence

_LEADING = 0.45  # metres from the vehicle at which the setpoint waits, while there is a task
_GUST, _GUST_TIME = 1.5, 3.0  # metres and seconds, within which it just holds while there is none
_NUDGE = 0.3  # metres that it moves, to see whether the vehicle does too
_RESPONDED, _STILL, _SETTLED = 0.15, 0.1, 0.6  # metres that show it to be free; m/s; seconds at rest
_PUSHING = 1.0  # seconds
_GROWN = 0.3  # metres of error more, which show that the vehicle is still being moved
_ALIGNED = 0.05  # radians


class SetpointReset:
    """Puts the setpoint on the vehicle, once it has braked."""

    def __init__(self, tracking: Tracking) -> None:
        self.is_over, self._tracking = False, tracking
        self._goal: Goal | None = None

    def goal(self, context: Context) -> Goal:
        state = context.state
        if self._goal:
            self.is_over = context.resting and abs(wrapped(context.yaw - (self._goal.yaw or 0.0))) < _ALIGNED
        elif context.resting or self._tracking.exceeds_limit:
            place = _inside_the_fence(context, as_vector(state.position))
            self._goal = Goal(place, yaw=state.yaw, direct=True, zero_twist=True)
        return self._goal or Goal()


class Wait:
    """Keeps the setpoint near the vehicle. With a task it leads a little, to see whether the vehicle comes.

    Its place is kept while the error does not grow, or a steady wind would draw the two on for ever.
    """

    def __init__(self, tracking: Tracking) -> None:
        self.is_over, self._tracking = False, tracking
        self._place: Vector | None = None
        self._probe: tuple[Vector, Vector] | None = None  # a setpoint, and the vehicle's offset from it
        self._leads = self._has_moved = False
        self._vehicle, self._least_error, self._pushed = ZERO, 0.0, 0.0
        self._began = self._now = self._moved_at = math.inf
        self._placed_at = -math.inf

    def goal(self, context: Context) -> Goal:
        tracking, state, now = self._tracking, context.state, context.now
        leads = context.task is not None and not tracking.strikes
        self._began, elapsed, self._now = min(self._began, now), max(now - self._now, 0.0), now
        if self._moved_at > now or not context.resting or math.hypot(*state.velocity) > _STILL:
            self._moved_at = now
        closing = state.velocity @ (context.setpoint - state.position) / max(tracking.error, _NUDGE)
        if closing > _RESPONDED:
            tracking.clear_strikes()
        sits_out_a_gust = not leads and self._place is None and now - self._began < _GUST_TIME
        is_short = (
            self._probe is not None and not leads and tracking.offset == ZERO and tracking.error > CAUGHT_UP
        )
        if self._has_settled and (tracking.lag >= LIMIT - 0.1 or (is_short and not self._has_moved)):
            self._probe_for_wind(context, leads)
        elif sits_out_a_gust and tracking.error < _GUST:
            pass
        elif self._place is None or leads != self._leads or tracking.error > self._least_error + _GROWN:
            self._move(context, tracking.error - _LEADING * leads, leads)
        self._least_error = min(self._least_error, tracking.error)
        self.is_over = self._is_over(context)
        # If the twist does not bring the vehicle, its odometry may be at fault.
        pushes = leads and closing > -_STILL and self._pushed < _PUSHING
        self._pushed += elapsed * pushes
        pushes |= isinstance(context.task, TakeOff) and context.task.may_be_spooling_up(now)
        spare = 0.0 if self._probe or math.hypot(*state.velocity) < _STILL else _LEADING
        return Goal(self._place, yaw=state.yaw, direct=True, zero_twist=not pushes, spare=spare)

    @property
    def _has_settled(self) -> bool:
        return self._now - self._moved_at > _SETTLED

    def _is_over(self, context: Context) -> bool:
        tracking = self._tracking
        self._has_moved |= (
            self._place is not None and math.dist(context.state.position, self._vehicle) > _RESPONDED
        )
        if not self._leads:
            is_back = context.resting and self._placed_at != context.now
            is_calm = self._has_settled or (is_back and not tracking.strikes and self._probe is None)
            return is_calm and tracking.lag < LIMIT - 0.1
        has_come = tracking.error <= CAUGHT_UP and tracking.lag <= SLACK
        return has_come or (self._has_moved and self._has_settled and tracking.lag < LIMIT - 0.1)

    def _move(self, context: Context, metres: float, leads: bool) -> None:
        """Towards the vehicle."""
        error, self._vehicle = self._tracking.error, as_vector(context.state.position)
        place = between(context.setpoint, self._vehicle, max(metres, 0.0) / max(error, 1e-9))
        self._place, self._leads = _inside_the_fence(context, place), leads
        self._least_error, self._moved_at, self._placed_at = error, context.now, context.now

    def _probe_for_wind(self, context: Context, leads: bool) -> None:
        """A vehicle that keeps its offset as the setpoint moves does follow, in a steady wind."""
        offset, probe = sub(as_vector(context.state.position), context.setpoint), self._probe
        moved = math.dist(probe[0], context.setpoint) if probe else 0.0
        if probe and moved > _RESPONDED and math.dist(probe[1], offset) < moved / 2:
            self._tracking.offset, self._has_moved = offset, True
        else:
            self._move(context, self._tracking.error - _LEADING * leads if probe else _NUDGE, leads)
            self._probe = context.setpoint, offset


def _inside_the_fence(context: Context, place: Vector) -> Vector:
    fence = context.space.fence
    return inside_fence(fence, place, 0.0) if fence_gap(fence, context.setpoint, 0.0) > -0.02 else place
