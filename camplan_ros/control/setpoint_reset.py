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
_RESPONDED, _STILL, _SETTLED = 0.15, 0.1, 0.6  # metres that show it to be free; m/s; seconds at rest
_PUSHING = 1.0  # seconds
_GROWN = 0.3  # metres of error more, which show that the vehicle is still being moved
_ALIGNED = 0.05  # radians


class SetpointReset:
    """The place is kept while the error does not grow, or a steady wind would draw the two on for ever.

    If it `leads`, it stays a little way off for as long as there is a task, to see whether the vehicle comes.
    """

    def __init__(self, tracking: Tracking, *, leads: bool) -> None:
        self.is_over = False
        self._tracking, self._may_lead, self._leads = tracking, leads, False
        self._place: Vector | None = None
        self._probe: tuple[Vector, Vector] | None = None  # a setpoint, and the vehicle's offset from it
        self._vehicle, self._yaw, self._has_moved = ZERO, 0.0, False
        self._least_error = self._placed_at = self._moved_at = self._pushed = 0.0
        self._now = math.inf

    def goal(self, context: Context) -> Goal:
        tracking = self._tracking
        leads = self._may_lead and context.task is not None and not tracking.strikes
        if self._place is None and not (context.resting or tracking.exceeds_limit or self._may_lead):
            return Goal()
        if self._place is None or leads != self._leads or tracking.error > self._least_error + _GROWN:
            self._choose_place(context, leads)
        self._watch(context)
        spools_up = isinstance(context.task, TakeOff) and context.task.may_be_spooling_up(context.now)
        yaw = context.state.yaw if self._may_lead else self._yaw
        return Goal(self._place, yaw=yaw, direct=True, zero_twist=not (spools_up or self._pushes(context)))

    def _pushes(self, context: Context) -> bool:
        """Whether the twist draws the vehicle on. If that does not bring it, its odometry may be at fault."""
        state, elapsed, self._now = context.state, max(context.now - self._now, 0.0), context.now
        recedes = state.velocity @ (state.position - context.setpoint) > _STILL * self._tracking.error
        pushes = self._leads and not recedes and self._pushed < _PUSHING
        self._pushed += elapsed * pushes
        return bool(pushes)

    def _choose_place(self, context: Context, leads: bool) -> None:
        fence, error = context.space.fence, self._tracking.error
        self._vehicle, self._yaw, self._leads = as_vector(context.state.position), context.state.yaw, leads
        place = between(self._vehicle, context.setpoint, min(1.0, _LEADING / max(error, 1e-9)) * leads)
        self._place = (
            inside_fence(fence, place, 0.0) if fence_gap(fence, context.setpoint, 0.0) > -0.02 else place
        )
        self._least_error, self._placed_at, self._moved_at = error, context.now, context.now

    def _watch(self, context: Context) -> None:
        tracking, state, now = self._tracking, context.state, context.now
        self._least_error = min(self._least_error, tracking.error)
        self._has_moved |= math.dist(state.position, self._vehicle) > _RESPONDED
        if not context.resting or math.hypot(*state.velocity) > _STILL:
            self._moved_at = now
        has_settled, is_back = now - self._moved_at > _SETTLED, context.resting and now > self._placed_at
        if not self._may_lead:
            self.is_over = is_back and abs(wrapped(context.yaw - self._yaw)) < _ALIGNED
        elif self._leads:
            has_come = tracking.error <= CAUGHT_UP and tracking.lag <= SLACK
            self.is_over = has_come or (self._has_moved and has_settled and tracking.lag < LIMIT - 0.1)
        else:
            self.is_over = is_back and not tracking.exceeds_limit
        if has_settled and tracking.lag >= LIMIT - 0.1:
            self._probe_for_wind(context)

    def _probe_for_wind(self, context: Context) -> None:
        """A vehicle that keeps its offset as the setpoint moves does follow, in a steady wind."""
        offset, probe = sub(as_vector(context.state.position), context.setpoint), self._probe
        has_moved = probe is not None and math.dist(probe[0], context.setpoint) > _RESPONDED
        if probe and has_moved and math.dist(probe[1], offset) < math.dist(probe[0], context.setpoint) / 2:
            self._tracking.offset = offset
        else:
            self._probe = context.setpoint, offset
            self._choose_place(context, self._leads)
