"""Keeps the setpoint near a vehicle that lags, is stuck or is being carried."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.motion.knots import Knot
from camplan_ros.state import VehicleState
from camplan_ros.world.fence import fence_gap, inside_fence
from camplan_ros.world.space import Space

_SLACK, _TAUT = 0.35, 0.8  # metres of lag at which the setpoint starts to slow, and stops
_WAITING, _CAUGHT_UP = 0.45, 0.3  # metres from the vehicle at which the setpoint waits, and goes on again
_LET_GO = 0.05  # metres from the vehicle to which a setpoint with nowhere to go returns
_FORESIGHT = 0.25  # seconds for which a difference in velocity counts as lag


class Leash:
    """After `measure`: `error` in metres, the `speed_share` that it allows, and whether it is `taut`."""

    final_words = ""  # the reason to give, if a taut leash ends the task

    def __init__(self) -> None:
        self.error, self.speed_share, self.taut = 0.0, 1.0, False
        self.waiting_at: Vector | None = None
        self._pulled = False

    def measure(self, setpoint: Knot, state: VehicleState, pulling: bool) -> None:
        position, velocity = as_vector(state.position), as_vector(state.velocity)
        lag = math.dist(_foreseen(setpoint.position, setpoint.velocity), _foreseen(position, velocity))
        lag -= 0.05 * math.hypot(*velocity)
        self.error = math.dist(setpoint.position, position)
        self.speed_share = min(max((_TAUT - lag) / (_TAUT - _SLACK), 0.0), 1.0)
        stopping = self.speed_share < 0.1
        returned = self.waiting_at is not None and math.dist(setpoint.position, self.waiting_at) < _LET_GO
        near = self.error <= _CAUGHT_UP if pulling else returned or self.error <= _LET_GO
        self.taut = (stopping or self.taut) and (not near or lag > _SLACK)
        if not self.taut or math.dist(position, self.waiting_at or position) > _TAUT:
            self.waiting_at = None

    def waiting_place(self, space: Space, setpoint: Vector, state: VehicleState, pulling: bool) -> Vector:
        """On the vehicle, or a little way off if it is to go on `pulling`. It does not leave the fence.

        It is kept while the vehicle stays near, or a steady wind would draw the two on for ever.
        """
        if self.waiting_at is None or pulling != self._pulled:
            self._pulled = pulling
            share = min(1.0, _WAITING / max(self.error, 1e-9)) if pulling else 0.0
            place = as_vector(state.position + share * (setpoint - state.position))
            inside = fence_gap(space.fence, setpoint, 0.0) > -0.02
            self.waiting_at = inside_fence(space.fence, place, 0.0) if inside else place
        return self.waiting_at


def _foreseen(position: Vector, velocity: Vector) -> list[float]:
    return [place + _FORESIGHT * speed for place, speed in zip(position, velocity, strict=True)]
