"""What crosses the pipe between the recorder's two halves."""

from __future__ import annotations

from typing import NamedTuple

from camplan_ros.ros.recorder.ring import Entry

TICKS_SHARE = 0.1  # of recorder.max_memory


class SaveRequest(NamedTuple):
    """`entries` are those of the tick's process. `node` is its full name, and `cause` names the file."""

    number: int
    node: str
    cause: str
    entries: list[Entry]
    start: float  # from which they are all there


class Saved(NamedTuple):
    number: int
    path: str = ""
    seconds: float = 0.0
    trouble: str = ""
