"""What the planner has said, in the frame of the `Vehicle`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.ros.autopilots.alignment import Alignment
from camplan_ros.ros.autopilots.frames import Target
from camplan_ros.ros.autopilots.trajectory import Trajectory

_TIMEOUT = 0.5  # seconds
_MOST = 100.0  # m/s, m/s^2 and rad/s
_LONGEST = 2.0  # seconds
_RESTING = (
    *("", "IDLE", "PAUSED", "LANDED", "SUBJECT_LOST", "NO_TRANSFORM", "NO_CLOCK"),
    *("SCAN_STALE", "SENSOR_COVERED", "SENSOR_FAULT", "ODOMETRY_STALE", "ODOMETRY_JUMPED", "CLOCK_JUMPED"),
)


class Planner:
    """It has an `alignment` if it flies on the user's own odometry.

    `status` and `task` are as on the node's status topic. `asked_at` is when it last took a request.
    """

    def __init__(self, alignment: Alignment | None = None) -> None:
        self.alignment = alignment
        self.plan = Trajectory(-math.inf, [Target.at_rest(np.zeros(3), 0.0)])
        self.status, self.task, self.asked_at = "", "none", -math.inf
        self._requests = math.inf
        self._has_finished = self._is_spent = self.was_disarmed = False  # each since the last request

    @property
    def has_work(self) -> bool:
        return self.task != "none" and self.status not in _RESTING

    @property
    def may_be_joined(self) -> bool:
        """Whether a vehicle that holds is to take up its task."""
        return self.has_work and not (self._is_spent or self.was_disarmed)

    def note_hand_back(self) -> None:
        """A task that has finished must not fetch the vehicle from where the pilot has left it."""
        self._is_spent = self._has_finished

    def take_plan(self, stamp: float, targets: Sequence[Target], offsets: Sequence[float]) -> None:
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
        self.plan = Trajectory(stamp, targets, offsets)

    def take_status(
        self, status: str, task: str, requests: int, now: float, *, finished: bool, refused: bool = False
    ) -> None:
        if requests > self._requests and not refused:
            self.asked_at = now
            self._has_finished = self._is_spent = self.was_disarmed = False
        self._has_finished |= finished  # The node takes it back as the vehicle is flown away.
        if task == "follow":
            self._has_finished = self._is_spent = False
        self.status, self.task, self._requests = status, task, requests

    def is_silent(self, now: float) -> bool:
        return abs(now - self.plan.stamp) > _TIMEOUT
