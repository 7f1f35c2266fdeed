"""What each wire format must do. It also reports what it hears to a `Vehicle`."""

from __future__ import annotations

from typing import Protocol

from camplan_ros.ros.autopilots.frames import Target

LIFT_HEIGHT = 1.0  # metres that ArduPilot is told to climb; the planner takes over on the way
# MAVLink's ATTITUDE, LOCAL_POSITION_NED and EXTENDED_SYS_STATE, in Hz. ArduPilot sends none unasked.
STREAMS = {30: 50.0, 32: 50.0, 245: 5.0}
ASKING_PERIOD = 2.0  # seconds between requests for streams that do not come


class Link(Protocol):
    """Targets are east, north and up in the autopilot's local frame. No call waits, or raises."""

    @property
    def trouble(self) -> str:
        """Where to look for the cause when reports are missing, in words."""

    def poll(self, now: float) -> None:
        """Called at the start of each tick."""

    def offer(self, target: Target) -> None:
        """Show that setpoints are to be had, which PX4 wants before it enters Offboard."""

    def send(self, target: Target) -> None: ...

    def lift(self) -> None:
        """Start ArduPilot's own take-off: on the ground it ignores setpoints."""

    def land(self) -> None:
        """Switch to the Land mode."""
