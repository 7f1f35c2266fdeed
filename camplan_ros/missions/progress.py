"""How far a mission has got, and when one of its steps counts as missed."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

from camplan_ros.state import VehicleState

_NEARER = 0.05  # metres
_ON_THE_SPOT = 0.1  # m/s, under which a new heading counts as a new place
_CELL, _MOST_VISITS = 0.5, 2  # metres and radians; and visits: one into a dead end, and one out of it


@dataclass(frozen=True)
class MissionProgress:
    """`outcome` is "running", "succeeded", "failed" or "cancelled", and the last three are final.

    `step`, `round` and those in `missed` count from 0. `distance_left` is in metres, and infinite for a
    mission that repeats for ever. `reason` says why it failed, or why the latest step was missed.
    """

    outcome: str = "running"
    step: int = 0
    missed: list[int] = field(default_factory=list)
    distance_left: float = 0.0
    round: int = 0
    reason: str = ""
    name: str = ""


class StepWatch:
    """Counts the seconds for which a step has got no nearer, and for which it has tried no new way."""

    def __init__(self) -> None:
        self._nearest, self._not_nearer, self._not_trying, self._given_up = math.inf, 0.0, 0.0, 0.0
        self._visits, self._cell = Counter[tuple[int, ...]](), tuple[int, ...]()

    def update(self, seconds: float, remaining: float, vehicle: VehicleState, has_given_up: bool) -> None:
        self._not_nearer, self._not_trying = self._not_nearer + seconds, self._not_trying + seconds
        self._given_up = self._given_up + seconds if has_given_up else 0.0
        if remaining < self._nearest - _NEARER:
            self._nearest, self._not_nearer, self._not_trying = remaining, 0.0, 0.0
        turning = vehicle.yaw if math.hypot(*vehicle.velocity) < _ON_THE_SPOT else 0.0
        if (cell := tuple(math.floor(each / _CELL) for each in (*vehicle.position, turning))) != self._cell:
            self._cell = cell
            self._visits[cell] += 1
            if self._visits[cell] <= _MOST_VISITS:
                self._not_trying = 0.0

    def has_given_up_for(self, seconds: float) -> bool:
        return self._given_up > seconds

    def is_missed(self, timeout: float) -> bool:
        return self._not_nearer > timeout and (self._given_up > 0.0 or self._not_trying > timeout)
