"""Tells from the scans alone whether a wheeled vehicle stands: frozen odometry looks just like a stall."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.perception.scan import ScanSetup

_CHORD = 2  # bearings either side, which give the run of a surface
_ASLANT = 0.8  # the least tangent of the angle between that and the heading
_NEAREST = 1.0  # metres; nearer by, noise hides that run
_SAME, _MOST, _FEWEST = 0.06, 0.6, 4  # metres of range; the share of bearings that must keep it; their number


class Standstill:
    """`since` is the stamp from which what faces the vehicle has kept its range.

    A corridor's walls and open ground look the same from everywhere, and so show nothing.
    """

    def __init__(self) -> None:
        self.since = self._taken_at = math.inf
        self._bearings, self._ranges = np.empty(0, int), np.empty(0)

    def update(self, ranges: Array, setup: ScanSetup, stamp: float) -> None:
        """`ranges` are level, and evenly spread over the world's bearings from -pi."""
        kept = np.abs(ranges[self._bearings] - self._ranges) < _SAME
        if len(kept) >= _FEWEST and kept.mean() > _MOST:
            self.since = min(self.since, self._taken_at)
            return
        angles = (np.arange(len(ranges)) + 0.5) * math.tau / len(ranges) - math.pi
        points = ranges * np.exp(1j * angles) / complex(*setup.facing)  # forward and left
        chords = np.roll(points, _CHORD) - np.roll(points, -_CHORD)
        is_surface = np.abs(chords) < 3 * _CHORD * math.tau / len(ranges) * ranges
        faces = (np.abs(chords.imag) > _ASLANT * np.abs(chords.real)) & (2 * np.abs(points.real) > ranges)
        (self._bearings,) = np.nonzero(is_surface & faces & (ranges > _NEAREST) & (ranges < setup.sure_reach))
        self.since, self._ranges, self._taken_at = math.inf, ranges[self._bearings], stamp
