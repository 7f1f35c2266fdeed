"""Brings late odometry up to date with the turns that wheels have been told to make since."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

from camplan_ros.state import VehicleState

_REMEMBERED = 0.5  # seconds; older odometry is stale


class YawPrediction:
    """Steering on a heading that lacks those turns would swing to and fro."""

    def __init__(self) -> None:
        self._time = self._rate = self._turned = 0.0
        self._history: deque[tuple[float, float, float]] = deque([(0.0, 0.0, 0.0)])

    def advance(self, seconds: float, told: float, response_time: float) -> None:
        """The wheels were `told` this yaw rate for some `seconds`."""
        before = self._rate
        self._rate += (told - before) * (1.0 - math.exp(-seconds / response_time) if response_time else 1.0)
        self._time, self._turned = self._time + seconds, self._turned + (before + self._rate) / 2 * seconds
        self._history.append((self._time, self._rate, self._turned))
        while len(self._history) > 1 and self._history[1][0] < self._time - _REMEMBERED:
            self._history.popleft()

    def corrected(self, state: VehicleState, age: float) -> VehicleState:
        """`state` has been carried forward by `age` seconds, at the rate that it had then."""
        then, rate, turned = min(self._history, key=lambda past: abs(self._time - age - past[0]))
        missed = self._turned - turned - rate * (self._time - then)
        return replace(state, yaw=state.yaw + missed, yaw_rate=state.yaw_rate + self._rate - rate)
