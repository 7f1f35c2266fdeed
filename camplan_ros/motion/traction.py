"""Notices a wheeled vehicle that does not move as it is told."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.missions.task import Task
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.leash import Leash
from camplan_ros.state import VehicleState

_MOVED, _OWED = 0.04, 0.12  # metres that its rim must move; and that it must be told to, to count as stuck
_SLIPPING = 0.15  # the least share of what it is told that it must move
_SMOOTHING = 0.3  # seconds over which odometry's jitter is evened out
_PATIENCE = 0.8  # seconds, on top of a few response times
_LEAD = 0.5  # metres a second by which a command may outrun the wheels, on top of their lag


class Traction(Leash):
    """A stuck vehicle's leash stays taut until its task is replaced or paused."""

    final_words = (
        "The robot is stuck, and has stopped pushing. Free it; then send a new target, or pause and resume."
    )

    def __init__(self, state: VehicleState) -> None:
        super().__init__()
        self._task: Task | None = None
        self.start_over(state)

    def start_over(self, state: VehicleState) -> None:
        self._pose = self._mark = np.array([*state.position[:2], state.yaw])
        self._owed, self._overdue = np.zeros(3), 0.0

    def watch(
        self, command: Knot, state: VehicleState, task: Task | None, seconds: float, vehicle: VehicleConfig
    ) -> None:
        """`command` has held for the last `seconds`."""
        change = np.array([*(state.position[:2] - self._pose[:2]), wrapped(state.yaw - self._pose[2])])
        self._pose = self._pose + change * min(seconds / _SMOOTHING, 1.0)
        moved, owed = (_rim_travel(step, vehicle) for step in (self._pose - self._mark, self._owed))
        if moved > max(_MOVED, _SLIPPING * owed) or (self.taut and task is not self._task):
            self._mark, self._owed, self._overdue = self._pose, np.zeros(3), 0.0
        self._owed += np.multiply((*command.velocity[:2], command.yaw_rate), seconds)
        self._overdue = self._overdue + seconds if _rim_travel(self._owed, vehicle) > _OWED else 0.0
        stuck = self._overdue > _PATIENCE + 3 * vehicle.response_time
        self.taut, self._task = task is not None and (stuck or (self.taut and task is self._task)), task
        lead = _LEAD + 2 * vehicle.response_time * vehicle.max_acceleration
        self.speed_share = min(1.0, (math.hypot(*state.velocity) + lead) / vehicle.max_speed)


def _rim_travel(step: Array, vehicle: VehicleConfig) -> float:
    """Metres, for a change in x, y and yaw."""
    return math.hypot(step[0], step[1]) + vehicle.body_radius * abs(step[2])
