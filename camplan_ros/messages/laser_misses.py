"""Learns what a laser sends for a beam that met nothing. REP 117 asks for +inf, but not all obey."""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.jit import Array

_MOSTLY = 2 / 3  # of the beams, which is more than a filter masks
_FADING = 0.85  # of the reach, beyond which a wall is about to pass out of range
_CLOSE = 0.1  # metres beyond range_min, within which a wall is about to come too near
_FEW = 0.02  # of the beams, which are bridged


class Misses:
    """0 and too large a range also stand for masked and failed beams, so each is a miss only on evidence.

    That is a laser that has never sent +inf, and that sends the value where a wall passes out of its range,
    or for most of its beams while others return. `doubt` tells of beams that were left unseen for lack of it.
    """

    def __init__(self) -> None:
        self.doubt = ""
        self._follows_the_standard = False
        self._proven: set[str] = set()

    def depths_of(self, scan: Any, reach: float) -> Array:
        """The ranges, with NaN for a beam that met nothing and UNSEEN for one that measured nothing.

        A miss is not given as a far return, which would clear memory at once: some drivers also send
        infinity for a dark surface, and for a covered window.
        """
        ranges = np.asarray(scan.ranges, np.float32)
        nearest, farthest = np.float32(scan.range_min), np.float32(scan.range_max)
        missed = (ranges == np.inf) | (ranges == farthest)
        measured = (ranges >= nearest) & (ranges > UNSEEN) & (ranges < farthest)
        self._follows_the_standard |= bool(missed.any())
        self.doubt = ""
        if not self._follows_the_standard:
            fading = measured & (ranges > _FADING * reach)
            close = (ranges == -np.inf) | ((ranges > UNSEEN) & (ranges < nearest + _CLOSE))
            for name, sent in (("0", ranges == 0), ("more than its range_max", ranges > farthest)):
                if (sent & _beside(fading)).any() or (measured.any() and sent.mean() > _MOSTLY):
                    self._proven.add(name)
                if name not in self._proven:
                    self._note_doubt(name, sent)
                elif measured.any():  # A covered laser sends the same, but on every beam.
                    missed |= sent & ~_runs_with(sent, _beside(close))
            self._note_doubt("NaN", np.isnan(ranges))
        return np.where(missed, np.nan, np.where(measured, ranges, UNSEEN))

    def _note_doubt(self, name: str, sent: Array) -> None:
        if not self.doubt and sent.mean() > _FEW:
            self.doubt = (
                f"The laser sends {name} for some beams and never +inf, so they count as unseen. If they met "
                "nothing, have the driver or a filter send +inf."
            )


def _beside(beams: Array) -> Array:
    return np.roll(beams, 1) | np.roll(beams, -1)


def _runs_with(beams: Array, seeds: Array) -> Array:
    """Those of `beams` in an unbroken run that holds one of `seeds`. The last beam is beside the first."""
    runs = np.cumsum(~beams)
    runs[runs == runs[-1]] = 0
    return beams & np.isin(runs, runs[beams & seeds])
