"""Headers as plain seconds and frame names, and stamps from a device's own clock brought onto the node's."""

from __future__ import annotations

from collections import deque
from typing import Any

from camplan_ros.errors import CamplanError

OLDEST = 5.0  # seconds behind the node's clock
NEWEST = 0.25  # seconds ahead of it: two machines' clocks never quite agree
_WINDOW = 3.0  # seconds; long enough to hold a prompt message, and short enough to follow a drift


def seconds_of(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def frame_name(frame_id: str) -> str:
    """Without the leading slash that drivers from ROS 1 still write."""
    return frame_id.lstrip("/")


def stamp_of(header: Any, now: float, parameter: str = "") -> float:
    """When a message was measured, in seconds; `now` if it has no stamp. Refuses another clock's stamp."""
    return checked_stamp(seconds_of(header.stamp) or now, now, parameter)


def checked_stamp(stamp: float, now: float, parameter: str = "") -> float:
    """Raises CamplanError for one on another clock. `parameter` is the one that would allow that."""
    if not now - OLDEST <= stamp <= now + NEWEST:
        side = "behind" if stamp < now else "ahead of"
        own = f" If the device has a clock of its own, set {parameter} to own." if parameter else ""
        raise CamplanError(
            f"Its stamp is {abs(now - stamp):.2f} s {side} this node's clock, and must be on that clock. "
            f"Have the driver stamp with the host's time, or set use_sim_time alike on every node.{own}"
        )
    return stamp


class DeviceClock:
    """The message that came soonest after its stamp is taken to have come at once.

    So a varying delay is measured, but the least delay is not. Stamps that stand still or step back grow old.
    """

    def __init__(self) -> None:
        self._lags: deque[tuple[float, float]] = deque()  # arrivals, each with a lag below all later ones

    @property
    def offset(self) -> float | None:
        """Seconds to add to a stamp; None before the first."""
        return self._lags[0][1] if self._lags else None

    def forget(self) -> None:
        self._lags.clear()

    def note(self, stamp: float, now: float) -> float:
        """Learn from a message that has come `now`, and return the offset."""
        while self._lags and self._lags[-1][1] >= now - stamp:
            self._lags.pop()
        self._lags.append((now, now - stamp))
        while self._lags[0][0] < now - _WINDOW:
            self._lags.popleft()
        return self._lags[0][1]
