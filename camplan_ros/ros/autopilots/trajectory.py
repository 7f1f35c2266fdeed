"""A few targets in time, which end at rest however long they are left to run."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence

import numpy as np

from camplan_ros.geometry.angles import wrapped
from camplan_ros.ros.autopilots.frames import Target

_BRAKING = 3.0  # m/s^2, at least
_TURNS_FOR = 0.2  # seconds for which the first yaw rate holds


class Trajectory:
    """The planner's own points are a checked way to stop. Past the last, it brakes in a straight line.

    `offsets` are seconds after `stamp`, rising from 0.
    """

    def __init__(self, stamp: float, targets: Sequence[Target], offsets: Sequence[float] = (0.0,)) -> None:
        self.stamp, self._targets, self._offsets = stamp, targets, offsets
        self._braking = max(_BRAKING, *(math.hypot(*target.acceleration) for target in targets))
        self._stop_time = math.hypot(*targets[-1].velocity) / self._braking

    @property
    def rests_from(self) -> float:
        return self.stamp + self._offsets[-1] + self._stop_time

    def at(self, now: float) -> Target:
        age, first = max(now - self.stamp, 0.0), self._targets[0]
        index = bisect.bisect_right(self._offsets, age)
        target = self._between(index - 1, age) if index < len(self._targets) else self._beyond(age)
        yaw = wrapped(first.yaw + first.yaw_rate * min(age, _TURNS_FOR))
        return target._replace(yaw=yaw, yaw_rate=first.yaw_rate if age < _TURNS_FOR else 0.0)

    def _between(self, index: int, age: float) -> Target:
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

    def _beyond(self, age: float) -> Target:
        last, time = self._targets[-1], age - self._offsets[-1]
        if time >= self._stop_time:
            return Target.at_rest(last.position + last.velocity * self._stop_time / 2, last.yaw)
        acceleration = np.divide(last.velocity, -self._stop_time)
        position = last.position + (last.velocity + acceleration * time / 2) * time
        return Target(position, last.velocity + acceleration * time, acceleration, last.yaw, 0.0)
