"""The link to an autopilot: what each wire format must do, and what must be asked for over it."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

from camplan_ros.ros.autopilots.autopilot_state import AutopilotState
from camplan_ros.ros.autopilots.frames import FlightSetpoint

LIFT_HEIGHT = 1.0  # metres that ArduPilot is told to climb; the planner takes over on the way
# MAVLink's HEARTBEAT, ATTITUDE, LOCAL_POSITION_NED, EXTENDED_SYS_STATE, GLOBAL_POSITION_INT and GPS_RAW_INT,
# in Hz. At its usual 1 Hz, the heartbeat could miss a short take-over.
_STREAMS = {0: 10.0, 30: 50.0, 32: 50.0, 245: 10.0, 33: 5.0, 24: 1.0}
_ESTIMATOR_STATUS, _EKF_STATUS_REPORT = {230: 5.0}, {193: 5.0}  # PX4's, and ArduPilot's
_ASKING_PERIOD, _REFRESH_PERIOD = 1.0, 5.0  # seconds, while something is missing; and otherwise


class Link(Protocol):
    """Setpoints are east, north and up in the autopilot's local frame. No call waits, or raises."""

    @property
    def trouble(self) -> str:
        """Where to look for the cause when reports are missing, in words."""

    def poll(self, now: float) -> None:
        """Called at the start of each tick."""

    def offer(self, target: FlightSetpoint) -> None:
        """Show that setpoints are to be had, which PX4 wants before it enters Offboard."""

    def send(self, target: FlightSetpoint) -> None: ...

    def lift(self) -> None:
        """Start ArduPilot's own take-off: on the ground it ignores setpoints."""

    def land(self) -> None:
        """Switch to the Land mode."""


class Questions(NamedTuple):
    streams: dict[int, float]  # rates by MAVLink's message id
    parameters: list[str]
    version: bool


class Polling:
    """When to ask for what. It never ends: a ground station may change a rate, or a limit."""

    def __init__(self, vehicle: AutopilotState) -> None:
        self._vehicle, self._asked_at = vehicle, -math.inf

    def due(self, now: float) -> Questions:
        firmware, missing = self._vehicle.firmware, self._vehicle.missing(now)
        period = _ASKING_PERIOD if missing or firmware.untold else _REFRESH_PERIOD
        if abs(now - self._asked_at) < period or missing == "mode" or not firmware.is_a_multirotor:
            return Questions({}, [], False)
        self._asked_at = now
        streams = _STREAMS | (_ESTIMATOR_STATUS if firmware.is_px4 else _EKF_STATUS_REPORT)
        return Questions(streams, firmware.parameter_names, firmware.version is None)
