"""What the planner has published, brought into the autopilot's frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.ros.autopilots.alignment import Alignment
from camplan_ros.ros.autopilots.frames import FlightSetpoint
from camplan_ros.ros.autopilots.setpoints import BRAKING, SetpointPlan

_PLAN_TIMEOUT = 0.5  # seconds
_MOST = 100.0  # m/s, m/s^2 and rad/s
_LONGEST = 2.0  # seconds
_RESTING = (
    *("", "IDLE", "PAUSED", "LANDED", "SUBJECT_LOST", "NO_TRANSFORM", "NO_CLOCK"),
    *("SCAN_STALE", "SENSOR_COVERED", "SENSOR_FAULT", "ODOMETRY_STALE", "ODOMETRY_JUMPED", "CLOCK_JUMPED"),
)


class _Counts(NamedTuple):
    tasks: int
    resumes: int
    cancels: int


class PlannerState:
    """It has an `alignment` if it flies on the user's own odometry.

    `status`, `task`, `step` and `limits` are as on the node's status topic. The times are those of the last
    new task, `resume` and `cancel`.
    """

    def __init__(self, alignment: Alignment | None = None) -> None:
        self.alignment = alignment
        self.plan = SetpointPlan(-math.inf, [FlightSetpoint.at_rest(np.zeros(3), 0.0)])
        self.status, self.task, self.step, self.limits = "", "none", "none", ""
        self._counts: _Counts | None = None
        self.forget_times()

    @property
    def has_work(self) -> bool:
        return self.task != "none" and self.status not in _RESTING

    @property
    def asked_at(self) -> float:
        return max(self.tasked_at, self.resumed_at)

    @property
    def prompts(self) -> int:
        return self._counts.tasks + self._counts.resumes if self._counts else 0

    def forget_times(self) -> None:
        self.tasked_at = self.resumed_at = self.cancelled_at = -math.inf

    def take_plan(
        self,
        stamp: float,
        targets: Sequence[FlightSetpoint],
        offsets: Sequence[float],
        braking: float = BRAKING,
    ) -> None:
        """`targets` are in the planner's frame, `offsets` seconds after `stamp`. Raises CamplanError."""
        rises = all(early < late for early, late in itertools.pairwise(offsets))
        if not (offsets and offsets[0] == 0 and rises and offsets[-1] <= _LONGEST):
            raise CamplanError(
                f"Its times are {list(offsets)}, but must rise from 0 to {_LONGEST:g} s at most."
            )
        for target in targets:
            rates = np.abs([*target.velocity, *target.acceleration, target.yaw_rate])
            if not ((np.abs(target.position) <= FARTHEST).all() and (rates <= _MOST).all()):
                raise CamplanError(f"Its values must be finite, and its rates at most {_MOST:g}.")
        if self.alignment:
            targets = [self.alignment.shift.target(target) for target in targets]
        self.plan = SetpointPlan(stamp, targets, offsets, braking)

    def take_status(self, values: Mapping[str, str], now: float) -> None:
        """The `values` of the node's status topic. Any others are passed over."""
        texts = [values.get(key, "") for key in ("requests", "resumes", "cancels")]
        if not ({"status", "task", "step"} <= values.keys() and all(map(str.isdecimal, texts))):
            return
        requests, resumes, cancels = map(int, texts)
        counts = _Counts(requests - cancels, resumes, cancels)
        before, self._counts = self._counts or counts, counts
        self.tasked_at = now if counts.tasks > before.tasks and not values.get("refusal") else self.tasked_at
        self.resumed_at = now if resumes > before.resumes else self.resumed_at
        self.cancelled_at = now if cancels > before.cancels else self.cancelled_at
        self.status, self.task, self.step = values["status"], values["task"], values["step"]
        self.limits = values.get("limits", "")

    def is_silent(self, now: float) -> bool:
        return abs(now - self.plan.stamp) > _PLAN_TIMEOUT
