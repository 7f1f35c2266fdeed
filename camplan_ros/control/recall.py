"""Brings a setpoint that has been left behind back onto the vehicle, before a new task starts from it."""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import wrapped
from camplan_ros.missions.task import Situation, Task
from camplan_ros.missions.vertical import TakeOff
from camplan_ros.motion.base import AT_REST, Motion
from camplan_ros.state import VehicleState

_ALIGNED = 0.05  # radians
_LEFT = 0.3  # metres from the place, at which the vehicle is no longer standing there


class Recall:
    """For every take-off, and for any task that finds the setpoint pulling at a multirotor at rest."""

    def __init__(self) -> None:
        self._started: Task | None = None
        self._place: VehicleState | None = None  # taken once: neither noise nor wind may draw the setpoint on

    def steer(self, task: Task | None, situation: Situation, motion: Motion) -> bool:
        """Whether it has set the motion going for this tick. `task` is None while none is carried out."""
        if task is None or task is self._started:
            self._place = None
            return False
        if self._place is None and _is_due(task, situation, motion):
            self._place, motion.leash.waiting_at = situation.state, None
        elif self._place is None and isinstance(task, TakeOff):
            return False  # It brakes first.
        elif self._place is None or _is_over(self._place, situation, motion):
            self._started, self._place = task, None
            return False
        motion.wait(situation.space, self._place, pulling=False)
        return True


def _is_due(task: Task, situation: Situation, motion: Motion) -> bool:
    if isinstance(task, TakeOff):
        return situation.resting or motion.leash.taut
    stands = math.hypot(*situation.state.velocity) < AT_REST
    return motion.leash.taut and stands and not situation.config.vehicle.wheeled


def _is_over(place: VehicleState, situation: Situation, motion: Motion) -> bool:
    is_aligned = abs(wrapped(motion.heading_in(0.0)[0] - place.yaw)) < _ALIGNED
    return (situation.resting and is_aligned) or math.dist(situation.state.position, place.position) > _LEFT
