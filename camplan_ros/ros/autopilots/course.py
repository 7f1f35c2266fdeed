"""The targets that the autopilot gets: they start on the vehicle, pass over to the plan, and never step."""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import wrapped
from camplan_ros.ros.autopilots.frames import Target
from camplan_ros.ros.autopilots.trajectory import Trajectory

_REACH, _SLOW = 1.0, 0.8  # metres and m/s within which a plan is joined
_STEP = 0.4  # metres from one plan to the next that break the course
_QUICKEST = 0.2  # seconds for a join


class Course:
    """Brakes from `start`, and holds until a plan is offered that it can join."""

    _plan: Trajectory | None
    _broken: bool

    def __init__(self, start: Target, now: float) -> None:
        self._hold(start, now)

    @property
    def has_plan(self) -> bool:
        return self._plan is not None and not self._broken

    @property
    def rests_from(self) -> float:
        """When it will be at rest, if no more plans come."""
        if self._plan is None:
            return self._own.rests_from
        return max(self._plan.rests_from, self._joined_at + self._join_time)

    def offer(self, plan: Trajectory, now: float, *, may_join: bool) -> None:
        if self._plan is None:
            if may_join:
                self._join(plan, now)
        elif self._broken or math.dist(plan.at(now).position, self._plan.at(now).position) > _STEP:
            self._broken = True  # The last sound plan runs out, and the new one is joined from rest.
            if now >= self.rests_from:
                self._hold(self.at(now), now)
        else:
            self._plan = plan

    def at(self, now: float) -> Target:
        if self._plan is None:
            return self._own.at(now)
        planned = self._plan.at(now)
        if now >= self._joined_at + self._join_time:
            return planned
        own = self._own.at(now)
        share, rate, change = _smoothstep(now - self._joined_at, self._join_time)
        gap, closing = planned.position - own.position, planned.velocity - own.velocity
        acceleration = own.acceleration + share * (planned.acceleration - own.acceleration)
        self._turn += wrapped(planned.yaw - own.yaw - self._turn)  # It must not change sides at half a turn.
        return Target(
            own.position + share * gap,
            own.velocity + share * closing + rate * gap,
            acceleration + 2 * rate * closing + change * gap,
            wrapped(own.yaw + share * self._turn),
            share * planned.yaw_rate + rate * self._turn,
        )

    def _hold(self, start: Target, now: float) -> None:
        self._own, self._broken = Trajectory(now, [start._replace(yaw_rate=0.0)]), False
        self._plan = None

    def _join(self, plan: Trajectory, now: float) -> None:
        own, planned = self._own.at(now), plan.at(now)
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
