"""What the planner has published, brought into the autopilot's frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence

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


class PlannerState:
    """It has an `alignment` if it flies on the user's own odometry.

    `status`, `task` and `limits` are as on the node's status topic. `asked_at` is when it last took
    a request, or was told to resume.
    """

    def __init__(self, alignment: Alignment | None = None) -> None:
        self.alignment = alignment
        self.plan = SetpointPlan(-math.inf, [FlightSetpoint.at_rest(np.zeros(3), 0.0)])
        self.status, self.task, self.limits, self.asked_at = "", "none", "", -math.inf
        self._counts: tuple[int, int] | None = None  # of requests, and of resumes

    @property
    def has_work(self) -> bool:
        return self.task != "none" and self.status not in _RESTING

    @property
    def prompts(self) -> int:
        return sum(self._counts or ())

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
        counts = values.get("requests", ""), values.get("resumes", "")
        if not ({"status", "task"} <= values.keys() and all(map(str.isdecimal, counts))):
            return
        (requests, resumes), before = map(int, counts), self._counts
        if before and ((requests > before[0] and not values.get("refusal")) or resumes > before[1]):
            self.asked_at = now
        self.status, self.task, self.limits = values["status"], values["task"], values.get("limits", "")
        self._counts = requests, resumes

    def is_silent(self, now: float) -> bool:
        return abs(now - self.plan.stamp) > _PLAN_TIMEOUT
