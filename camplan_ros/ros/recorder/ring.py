"""The last seconds of messages, in bounded memory."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from camplan_ros.ros.recorder.thinning import is_a_scan, thinned

_OVERHEAD = 200  # bytes that Python needs for an entry
_MOST_STANDING = 500
_SPARSEST = 0.19  # seconds between images that are thinned in time


class Entry(NamedTuple):
    """`content` is the message: serialised, as it is, or a function that makes it. `size` is its bytes.

    One with a `latch` holds until the next with the same, however old it grows.
    """

    time: float
    topic: str
    kind: type
    content: Any
    size: int
    latch: str = ""


class Ring:
    """When memory runs short, the older half of it holds thinner scans; only then does it hold less time.

    All is there from `start` on. Scans are whole after `thinned_until`.
    """

    def __init__(self, seconds: float, most_bytes: float) -> None:
        self._seconds, self._most_bytes = seconds, most_bytes
        self._standing: dict[str, Entry] = {}
        self._entries: deque[Entry] = deque()
        self._whole: deque[Entry] = deque()  # large messages, as they came
        self._thinned_at: dict[str, float] = {}
        self.size = self._whole_size = 0
        self.start = self.thinned_until = -math.inf

    def add(self, entry: Entry, *, is_large: bool = False) -> None:
        entry = entry._replace(size=entry.size + _OVERHEAD)
        (self._whole if is_large else self._entries).append(entry)
        self.size, self._whole_size = self.size + entry.size, self._whole_size + is_large * entry.size
        for queue in (self._entries, self._whole):
            while queue and queue[0].time < entry.time - self._seconds:
                self._drop(queue)
        while self.size > self._most_bytes and (self._entries or self._whole):
            if self._whole_size > self._most_bytes / 2 or not self._entries:
                self._thin(self._take(self._whole))
            else:
                self._drop(self._entries)

    def rewind(self) -> None:
        """The clock has been reset."""
        for queue in (self._entries, self._whole):
            while queue:
                self._drop(queue)
        self._standing = {latch: each._replace(time=-math.inf) for latch, each in self._standing.items()}
        self.start = self.thinned_until = -math.inf
        self._thinned_at.clear()

    def entries(self) -> list[Entry]:
        return [*self._standing.values(), *self._entries, *self._whole]

    def _take(self, queue: deque[Entry]) -> Entry:
        entry = queue.popleft()
        self.size -= entry.size
        self._whole_size -= entry.size * (queue is self._whole)
        return entry

    def _drop(self, queue: deque[Entry]) -> None:
        entry = self._take(queue)
        self.start = max(self.start, entry.time)
        if entry.latch in self._standing or (entry.latch and len(self._standing) < _MOST_STANDING):
            self._standing[entry.latch] = entry

    def _thin(self, entry: Entry) -> None:
        elapsed = entry.time - self._thinned_at.get(entry.topic, entry.time - _SPARSEST - 0.01)
        self.thinned_until = entry.time
        if is_a_scan(entry.content):
            sensors = len(self._thinned_at.keys() | {entry.topic})
            share = 0.45 * self._most_bytes * min(elapsed, 1.0) / self._seconds / sensors
            cloud = thinned(entry.content, share)
            entry = entry._replace(content=cloud, size=len(cloud.data) + _OVERHEAD)
        elif elapsed < _SPARSEST:
            return
        self._thinned_at[entry.topic] = entry.time
        self._entries.append(entry)
        self.size += entry.size


def since(start: float, entries: Iterable[Entry]) -> list[Entry]:
    """Those from `start` on, in order of time; and before them, at that time, those that then still held."""
    ordered = sorted(entries, key=lambda entry: entry.time)
    standing = {each.latch: each._replace(time=start) for each in ordered if each.latch and each.time < start}
    return [*standing.values(), *(each for each in ordered if each.time >= start)]
