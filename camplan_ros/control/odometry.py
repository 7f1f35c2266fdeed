"""Notices when odometry or the clock jumps, and carries the motion across the jump."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.bounds import CLOCK_SLIP
from camplan_ros.config import Config
from camplan_ros.control.input_checks import carried_forward
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import ZERO, along, as_vector, sub
from camplan_ros.motion.base import Motion
from camplan_ros.motion.kinds import motion_for
from camplan_ros.state import Fault, Status, VehicleState

_STEP, _TURN = 0.5, 0.5  # metres and radians that odometry may differ by from one tick to the next
_GAP = 0.25  # seconds between ticks
_REPORTED_FOR = 0.5  # seconds


class Continuity:
    """Owns the `motion`. What was perceived before `valid_since` lies in a frame that is gone."""

    def __init__(self) -> None:
        self.motion: Motion | None = None
        self.valid_since = self._now = self.jumped_at = -math.inf
        self.rewinds = 0
        self.shift = ZERO  # by which the setpoint moved at this tick, along with the odometry
        self.state: VehicleState | None = None  # at the last tick, if odometry was sound
        self._jump = Status.ODOMETRY_JUMPED

    def advance(
        self, state: VehicleState, now: float, config: Config
    ) -> tuple[Motion, VehicleState, Fault | None]:
        """The motion and the vehicle's state as they are `now`, and the fault of its odometry, if any."""
        measured = state
        state, lost = carried_forward(state, now, self.motion.knot.acceleration if self.motion else ZERO)
        if self.motion is None:
            if not np.isfinite(state.position).all():
                raise CamplanError(
                    "The vehicle's state is not finite, and there is no earlier one to hold at."
                )
            self.motion, self._now = motion_for(config, state), now
        elapsed, self._now, self.shift = now - self._now, now, ZERO
        self.motion.advance(max(elapsed, 0.0))
        if not lost and measured.stamp is not None:
            state = self.motion.caught_up(state, now - float(measured.stamp))
        if config.vehicle.virtual:
            position, velocity = np.array(self.motion.knot[:2])
            state, lost = VehicleState(position, velocity, *self.motion.heading_in(0.0)), None
        elif not lost and self._has_jumped(self.motion, state, max(elapsed, 0.0)):
            self.shift = sub(as_vector(state.position), self.motion.world_position)
            self.motion.restart_at(state)
            self._jump, self.jumped_at, self.valid_since = Status.ODOMETRY_JUMPED, now, now
        if elapsed < -CLOCK_SLIP:
            self._jump, self.jumped_at, self.valid_since = Status.CLOCK_JUMPED, now, -math.inf
            self.rewinds += 1
        self.state = None if lost else state
        return self.motion, state, lost

    def recent_jump(self) -> Fault | None:
        return (self._jump, self._jump.value) if self._now - self.jumped_at < _REPORTED_FOR else None

    def _has_jumped(self, motion: Motion, state: VehicleState, elapsed: float) -> bool:
        last, limits, position = self.state, motion.limits, as_vector(state.position)
        if math.dist(position, motion.world_position) > 3.0 + limits.speed**2 / limits.acceleration:
            return True
        if last is None or elapsed > _GAP:  # nothing to compare with but the setpoint
            return math.dist(position, motion.world_position) > _STEP + 0.3 * motion.speed
        step = math.dist(position, along(as_vector(last.position), as_vector(last.velocity), elapsed))
        turn = abs(wrapped(state.yaw - last.yaw - last.yaw_rate * elapsed))
        return step > _STEP + 0.15 * motion.speed or turn > _TURN + 0.15 * abs(motion.heading_in(0.0)[1])
