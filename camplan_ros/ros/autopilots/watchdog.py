"""Whether all that a flight needs is coming in, and agrees."""

from __future__ import annotations

import math

from camplan_ros.ros.autopilots.link import Link
from camplan_ros.ros.autopilots.planner import Planner
from camplan_ros.ros.autopilots.vehicle import Vehicle

_CLOCK_STEP = 0.25  # seconds


class Watchdog:
    def __init__(self, vehicle: Vehicle, planner: Planner, link: Link) -> None:
        self._vehicle, self._planner, self._link = vehicle, planner, link
        self._now = math.inf

    def check(self, now: float, odometry_trouble: str = "", setpoint_trouble: str = "") -> str:
        """Poll the link, and return the first fault or "". A `trouble` says why a topic is quiet."""
        if abs(now - self._now) > _CLOCK_STEP:
            self._vehicle.forget_clock()
        self._now, alignment = now, self._planner.alignment
        self._link.poll(now)
        if missing := self._vehicle.missing(now):
            return f"The autopilot does not report its {missing}. {self._link.trouble}"
        if self._vehicle.is_late(now):
            return (
                "The autopilot's position comes ever later. Use a faster link; "
                "beside a simulator, set use_sim_time."
            )
        if alignment and alignment.is_stale(now):
            return f"Your odometry is missing or late. {odometry_trouble or 'Check its estimator.'}"
        if alignment and alignment.fault:
            return alignment.fault
        if self._planner.is_silent(now):
            return f"The planner is silent. {setpoint_trouble or 'See the log of camplan_node.'}"
        return ""
