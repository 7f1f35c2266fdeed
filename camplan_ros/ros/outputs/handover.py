"""When a wheeled vehicle's cmd_vel is the node's, and when it is left to a joystick."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.state import Setpoint, VehicleState

_STOP_TIME = 0.5  # seconds of zeros, since one alone may be lost
_AT_REST = 1e-3  # m/s and rad/s
_NUDGE = 0.1  # metres and radians, and those a second, beyond which someone else has driven


def is_at_rest(setpoint: Setpoint) -> bool:
    return bool(np.abs([*setpoint.velocity, setpoint.yaw_rate]).max() < _AT_REST)


class Handover:
    """With nothing to do, the node brakes, sends zeros and falls silent. It starts silent."""

    def __init__(self, rate: float) -> None:
        self._stop_ticks, self._zeros_left = math.ceil(_STOP_TIME * rate), 0
        self._left_at: VehicleState | None = None

    @property
    def is_silent(self) -> bool:
        return not self._zeros_left

    def twist(self, setpoint: Setpoint, state: VehicleState, *, has_work: bool) -> Array | None:
        """What to send on this tick, if anything."""
        if has_work:
            self._zeros_left, self._left_at = self._stop_ticks, None
            return setpoint.twist
        if self.is_silent:
            return None
        if not is_at_rest(setpoint):
            return setpoint.twist
        self._zeros_left -= 1
        self._left_at = state if self.is_silent else None
        return np.zeros(4)

    def was_driven(self, state: VehicleState) -> bool:
        """Whether the vehicle has moved since the node fell silent."""
        if self._left_at is None:
            return False
        moved, turned = math.dist(state.position, self._left_at.position), state.yaw - self._left_at.yaw
        return max(moved, abs(wrapped(turned)), math.hypot(*state.velocity), abs(state.yaw_rate)) > _NUDGE
