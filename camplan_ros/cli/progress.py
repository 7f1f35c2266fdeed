"""Progress bars."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from tqdm import tqdm

if TYPE_CHECKING:
    from camplan_ros.sim.flight import Flight


def redraw_interval() -> float:
    """Seconds between two drawings of a bar. A log keeps them all, and so gets few."""
    return 0.1 if sys.stderr.isatty() else 3.0


class ProgressBar:
    """It appears when it is first shown, which is after compiling."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def show(self, stage: str, share: float) -> None:
        """The share of a named stage that is done. Each stage gets a bar of its own."""
        if self._bar is None or self._bar.desc != stage:
            self._bar = self._open("{desc}: {percentage:3.0f}%|{bar}| {elapsed}", 1.0, stage)
        self._bar.n = share
        self._bar.update(0)

    def show_flight(self, flight: Flight) -> None:
        """The metres made good."""
        if self._bar is None:
            layout = "{percentage:3.0f}%|{bar}| {n:.1f} of {total:.1f} m{postfix}"
            self._bar = self._open(layout, max(flight.remaining, 0.1))
        self._bar.n = self._bar.total if flight.arrived else max(0.0, self._bar.total - flight.remaining)
        self._bar.set_postfix_str(f"{flight.time:.1f} s", refresh=False)
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _open(self, layout: str, total: float, stage: str | None = None) -> tqdm:
        self.close()
        return tqdm(desc=stage, total=total, bar_format=layout, miniters=0, mininterval=redraw_interval())
