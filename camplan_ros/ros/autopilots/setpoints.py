"""The planner's setpoints between its messages, and the blend from the vehicle's own motion into them."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence

import numpy as np

from camplan_ros.geometry.angles import wrapped
from camplan_ros.ros.autopilots.frames import FlightSetpoint

BRAKING = 3.0  # m/s^2, unless the autopilot allows less, or a plan has more
_TURNS_FOR = 0.2  # seconds for which the first yaw rate holds
_REACH, _SLOW = 1.0, 0.8  # metres and m/s within which a plan is joined
_STEP = 0.4  # metres from one plan to the next that make a discontinuity
_QUICKEST = 0.2  # seconds for a join


class SetpointPlan:
    """A few of the planner's setpoints in time. Past the last, it brakes to rest in a straight line.

    `offsets` are seconds after `stamp`, rising from 0.
    """

    def __init__(
        self,
        stamp: float,
        targets: Sequence[FlightSetpoint],
        offsets: Sequence[float] = (0.0,),
        braking: float = BRAKING,
    ) -> None:
        self.stamp, self._targets, self._offsets = stamp, targets, offsets
        self._braking = max(braking, *(math.hypot(*target.acceleration) for target in targets))
        self._stop_time = math.hypot(*targets[-1].velocity) / self._braking

    @property
    def rests_from(self) -> float:
        return self.stamp + self._offsets[-1] + self._stop_time

    def at(self, now: float) -> FlightSetpoint:
        age, first = max(now - self.stamp, 0.0), self._targets[0]
        index = bisect.bisect_right(self._offsets, age)
        target = self._between(index - 1, age) if index < len(self._targets) else self._beyond(age)
        yaw = wrapped(first.yaw + first.yaw_rate * min(age, _TURNS_FOR))
        return target._replace(yaw=yaw, yaw_rate=first.yaw_rate if age < _TURNS_FOR else 0.0)

    def _between(self, index: int, age: float) -> FlightSetpoint:
        """A cubic Hermite curve."""
        start, end = self._targets[index : index + 2]
        span, time = self._offsets[index + 1] - self._offsets[index], age - self._offsets[index]
        mean = (end.position - start.position) / span
        square = (3 * mean - 2 * start.velocity - end.velocity) / span
        cube = (start.velocity + end.velocity - 2 * mean) / span**2
        return start._replace(
            position=start.position + (start.velocity + (square + cube * time) * time) * time,
            velocity=start.velocity + (2 * square + 3 * cube * time) * time,
            acceleration=start.acceleration + (end.acceleration - start.acceleration) * time / span,
        )

    def _beyond(self, age: float) -> FlightSetpoint:
        last, time = self._targets[-1], age - self._offsets[-1]
        if time >= self._stop_time:
            return FlightSetpoint.at_rest(last.position + last.velocity * self._stop_time / 2, last.yaw)
        acceleration = np.divide(last.velocity, -self._stop_time)
        position = last.position + (last.velocity + acceleration * time / 2) * time
        return FlightSetpoint(position, last.velocity + acceleration * time, acceleration, last.yaw, 0.0)


class SetpointBlender:
    """Makes the setpoints that the autopilot gets, which never step.

    It brakes from `start`, and holds until a plan is offered that it can blend into.
    """

    _plan: SetpointPlan | None
    _broken: bool

    def __init__(self, start: FlightSetpoint, now: float, braking: float = BRAKING) -> None:
        self._braking = braking
        self._hold(start, now)

    @property
    def has_plan(self) -> bool:
        return self._plan is not None and not self._broken

    @property
    def rests_from(self) -> float:
        """When it will be at rest, if no more plans come."""
        if self._plan is None:
            return self._stop.rests_from
        return max(self._plan.rests_from, self._joined_at + self._join_time)

    def offer(self, plan: SetpointPlan, now: float, *, may_join: bool) -> None:
        if self._plan is None:
            if may_join:
                self._join(plan, now)
        elif self._broken or math.dist(plan.at(now).position, self._plan.at(now).position) > _STEP:
            self._broken = True  # The last sound plan runs out, and the new one is joined from rest.
            if now >= self.rests_from:
                self._hold(self.at(now), now)
        else:
            self._plan = plan

    def at(self, now: float) -> FlightSetpoint:
        if self._plan is None:
            return self._stop.at(now)
        planned = self._plan.at(now)
        if now >= self._joined_at + self._join_time:
            return planned
        own = self._stop.at(now)
        share, rate, change = _smoothstep(now - self._joined_at, self._join_time)
        gap, closing = planned.position - own.position, planned.velocity - own.velocity
        acceleration = own.acceleration + share * (planned.acceleration - own.acceleration)
        self._turn += wrapped(planned.yaw - own.yaw - self._turn)  # It must not change sides at half a turn.
        return FlightSetpoint(
            own.position + share * gap,
            own.velocity + share * closing + rate * gap,
            acceleration + 2 * rate * closing + change * gap,
            wrapped(own.yaw + share * self._turn),
            share * planned.yaw_rate + rate * self._turn,
        )

    def _hold(self, start: FlightSetpoint, now: float) -> None:
        self._stop, self._broken = (
            SetpointPlan(now, [start._replace(yaw_rate=0.0)], braking=self._braking),
            False,
        )
        self._plan = None

    def _join(self, plan: SetpointPlan, now: float) -> None:
        own, planned = self._stop.at(now), plan.at(now)
        gap, turn = math.dist(own.position, planned.position), wrapped(planned.yaw - own.yaw)
        if gap < _REACH and max(math.hypot(*own.velocity), math.hypot(*planned.velocity)) < _SLOW:
            self._plan, self._joined_at, self._turn = plan, now, turn
            self._join_time = max(_QUICKEST, 2 * math.sqrt(gap), 1.5 * abs(turn))  # 1.5 m/s^2, 1.3 rad/s


def _smoothstep(time: float, span: float) -> tuple[float, float, float]:
    """The quintic from 0 to 1, with its first two derivatives in time."""
    s = max(time / span, 0.0)
    return (
        s**3 * (10 - 15 * s + 6 * s**2),
        30 * (s * (1 - s)) ** 2 / span,
        60 * s * (1 - s) * (1 - 2 * s) / span**2,
    )
