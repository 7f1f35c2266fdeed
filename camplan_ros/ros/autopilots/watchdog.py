"""Finds the first reason why nothing may be flown."""

from __future__ import annotations

import json
import math

from camplan_ros.ros.autopilots.autopilot_state import AutopilotState
from camplan_ros.ros.autopilots.link import Link
from camplan_ros.ros.autopilots.planner_state import PlannerState

_UNTOLD = "The autopilot does not answer when it is asked for"
STALL = 0.5  # seconds between ticks
_CLOCK_STEP = 0.25  # seconds
_ADOPTION_TIME = 2.0  # seconds that the planner has to take up limits that have changed


class Stalls:
    """After one, what the autopilot sent meanwhile passes for new, until the queue is empty."""

    def __init__(self) -> None:
        self._last, self._stalled_at, self._woke_at = (math.inf, math.inf), -math.inf, -math.inf

    def is_recent(self, now: float, wall_time: float) -> bool:
        """Both clocks must have leapt: one alone has been stepped, or is a paused simulator's.

        Simulated time comes through a queue too, and so may leap a tick or two after the wall's.
        """
        if wall_time - self._last[1] > STALL:
            self._woke_at = wall_time
        if now - self._last[0] > STALL and wall_time - self._woke_at < STALL:
            self._stalled_at = now
        self._last = now, wall_time
        return 0 <= now - self._stalled_at < STALL


class Watchdog:
    """Whether all that a flight needs is coming in, and agrees."""

    def __init__(self, vehicle: AutopilotState, planner: PlannerState, link: Link) -> None:
        self._vehicle, self._planner, self._link = vehicle, planner, link
        self._now, self._fitted_at = math.inf, -math.inf

    def check(self, now: float, odometry_trouble: str = "", setpoint_trouble: str = "") -> str:
        """Poll the link, and return the first fault or "". A `trouble` says why a topic is quiet."""
        if abs(now - self._now) > _CLOCK_STEP:
            self._vehicle.forget_clock()
        self._now, alignment = now, self._planner.alignment
        self._link.poll(now)
        if fault := self._of_autopilot(now):
            return fault
        if alignment and alignment.is_stale(now):
            return f"Your odometry is missing or late. {odometry_trouble or 'Check its estimator.'}"
        if alignment and alignment.fault:
            return alignment.fault
        if self._planner.is_silent(now):
            return f"The planner is silent. {setpoint_trouble or 'See the log of camplan_node.'}"
        if self._planner.limits == self.limits:
            self._fitted_at = now
        elif abs(now - self._fitted_at) > _ADOPTION_TIME:
            return "The planner has not taken up the autopilot's limits. See the log of camplan_node."
        return ""

    @property
    def limits(self) -> str:
        """As they are sent to the planner, or "" while some are unknown."""
        return json.dumps(self._vehicle.firmware.limits) if self._vehicle.firmware.limits else ""

    def _of_autopilot(self, now: float) -> str:
        vehicle, firmware, missing = self._vehicle, self._vehicle.firmware, self._vehicle.missing(now)
        if missing != "mode" and firmware.fault:
            return firmware.fault
        if missing != "mode" and firmware.untold:
            return f"{_UNTOLD} {firmware.untold[0]}. Check that the link works both ways, with MAVLink 2."
        if missing != "mode" and vehicle.has_estimate is False:
            return "The autopilot's estimator has no valid position. It needs GPS or another source."
        if missing:
            return f"The autopilot does not report its {missing}. {self._link.trouble}"
        if vehicle.is_late:
            return (
                "The autopilot's position comes ever later. Use a faster link; "
                "beside a simulator, set use_sim_time."
            )
        return ""
