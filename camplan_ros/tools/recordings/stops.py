"""The stops in a replay, those that the bag's own statuses tell of, and whether the two agree."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from camplan_ros.messages.condition import FAULTS, SETBACKS
from camplan_ros.state import Status
from camplan_ros.tools.viewer.timeline import Keyframe

_STOPPING = {status.name for status in (*FAULTS, *SETBACKS, Status.LOOKING, Status.SEARCHING)} - {
    "SEEKING",
    "RECOVERING",
}
_SHORTEST, _APART = 0.5, 1.0  # seconds that a stop lasts; and between two, or they are one
_LONG_SEARCH = 3.0  # seconds
MOST_PICTURED = 30


@dataclass
class Stop:
    """Times are seconds from the start. `reason` and `keyframe` are from near its end."""

    start: float
    end: float
    status: str
    reason: str
    keyframe: Keyframe | None = None

    @property
    def heading(self) -> str:
        place = (
            ", at {:.2f}, {:.2f}, {:.2f}".format(*self.keyframe.position.round(2) + 0.0)
            if self.keyframe
            else ""
        )
        return f"{self.status} from {self.start:.1f} to {self.end:.1f} s{place}"


class StopFinder:
    """Only the longest stops keep a picture, so that a long bag needs no more memory."""

    def __init__(self) -> None:
        self._stops: list[Stop] = []
        self._is_open, self._pictured_at = False, -math.inf

    @property
    def stops(self) -> list[Stop]:
        return [
            stop
            for stop in self._stops
            if stop.end - stop.start >= (_LONG_SEARCH if stop.status == "SEARCHING" else _SHORTEST)
        ]

    def note(
        self, time: float, status: str, reason: str, picture: Callable[[], Keyframe] | None = None
    ) -> None:
        """This `status` holds from `time` on."""
        self.end_at(time)
        self._is_open = status in _STOPPING
        if not self._is_open:
            return
        last = self._stops[-1] if self._stops else None
        if not (last and last.status == status and time - last.end < _APART):
            self._stops = [*self.stops, last := Stop(time, time, status, reason)]
            pictured = sorted(
                (each for each in self._stops if each.keyframe), key=lambda each: each.start - each.end
            )
            for stop in pictured[MOST_PICTURED - 1 :]:
                stop.keyframe = None
        last.end = time
        if not picture:
            last.reason = reason
        elif not last.keyframe or time - self._pictured_at >= _SHORTEST / 2:
            self._pictured_at, last.reason, last.keyframe = time, reason, picture()

    def end_at(self, time: float) -> None:
        if self._is_open:
            self._stops[-1].end = time
