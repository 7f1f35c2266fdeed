"""What there is to say about the sensors, once."""

from __future__ import annotations

from collections.abc import Callable

from camplan_ros.world.snapshot import Snapshot


def without_figures(text: str) -> str:
    """Its letters: figures change from message to message, while the fault is the same."""
    return "".join(filter(str.isalpha, text))


class Notices:
    """Hands each notice to `tell` the first time. Two that differ only in their figures are the same."""

    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell = tell
        self._told: set[tuple[str, str]] = set()

    def add(self, topic: str, notice: str) -> None:
        if notice and (key := (topic, without_figures(notice))) not in self._told:
            self._told.add(key)
            self._tell(f"{topic}: {notice}")

    def add_learnt(self, topic: str, sensor: str, snapshot: Snapshot) -> None:
        """How Perception has found `sensor` to differ from its parameters."""
        self.add(topic, next((report.notice for report in snapshot.sensors if report.name == sensor), ""))
