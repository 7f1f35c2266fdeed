"""Learns a sensor's true view and range from what is known to be there, and fails to return."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from camplan_ros.geometry.vectors import row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import Scan, Sight
from camplan_ros.perception.sightlines import bin_in_sight
from camplan_ros.world.seen import BIN, COLUMNS, ROWS, View

# The limits are near, far, wide, low and high. Each has the sign that makes it grow as the sensor sees more.
_FAR = 1
_WORDS = (
    ("nearer than {:.1f} m", "{:.1f} m", -1.0),
    ("beyond {:.1f} m", "{:.1f} m", 1.0),
    ("outside {:.0f}° of width", "{:.0f}°", math.degrees(2)),
    ("below {:.0f}°", "{:.0f}°", math.degrees(-1)),
    ("above {:.0f}°", "{:.0f}°", math.degrees(1)),
)
_RECENT = 20  # scans, whose returns show what the sensor can see
_FEWEST_PLACES, _SCANS_IN_A_ROW = 6, 3  # that must fail, before a limit is drawn in


class Coverage:
    """A limit that has been drawn in widens again with any return from beyond it."""

    def __init__(self, name: str) -> None:
        self._name, self.notice = name, ""
        self._extents: deque[Array] = deque(maxlen=_RECENT)
        self._learnt, self._strikes = np.full(5, np.inf), np.zeros(5, int)

    def limited(self, scan: Scan) -> Scan:
        """`scan`, with the limits that are learnt in place of wider ones."""
        near, far, wide, low, high = np.minimum(_limits_of(scan.sight), self._learnt).tolist()
        sight = scan.sight._replace(min_range=-near, sure_reach=far, fov=View(wide, -low, high))
        return scan._replace(sight=sight)

    def learn(self, scan: Scan, known_places: Array) -> bool:
        """True if space that has counted as seen was not. The (K, 3) `known_places` must return a beam."""
        self._extents.append(_extent_of(scan.image.nearest))
        self._learnt = np.maximum(self._learnt, self._extents[-1])
        extent = np.max(self._extents, axis=0)
        failures = _failures(self.limited(scan), known_places, extent)
        self._strikes = (self._strikes + 1) * (_to_blame(failures) & np.isfinite(extent))
        failing = self._strikes >= _SCANS_IN_A_ROW
        news = failing & np.isinf(self._learnt)
        self._learnt[failing] = extent[failing]
        if news.any() and not self.notice:
            self.notice = self._in_words(_limits_of(scan.sight), np.flatnonzero(self._strikes), extent)
        return bool(news[_FAR:].any())

    def _in_words(self, stated: Array, limits: Array, extent: Array) -> str:
        found = " or ".join(_WORDS[each][0].format(_WORDS[each][2] * extent[each]) for each in limits)
        said = " and ".join(_WORDS[each][1].format(_WORDS[each][2] * stated[each]) for each in limits)
        return (
            f"The sensor {self._name!r} returns nothing {found}, where its parameters say {said}. "
            "That part counts as unseen. Correct its parameters."
        )


def _limits_of(sight: Sight) -> Array:
    half_width, lowest, highest = sight.fov
    return np.array([-sight.min_range, sight.reach, half_width, -lowest, highest])


def _to_blame(failures: Array) -> Array:
    """The limits that explain the `failures`. Several at once are blamed only if none does by itself."""
    blamed = 0
    for limits in sorted(np.flatnonzero(failures >= _FEWEST_PLACES).tolist(), key=int.bit_count):
        blamed |= 0 if limits & blamed else limits
    return (blamed >> np.arange(5) & 1).astype(bool)


@kernel
def _extent_of(nearest: Array) -> Array:
    """The least limits that hold every return."""
    extent = np.full(5, -np.inf)
    for column in range(COLUMNS):
        for line in range(ROWS):
            if nearest[column, line] < math.inf:
                for limit, value in enumerate(_limits_for(column, line, nearest[column, line])):
                    extent[limit] = max(extent[limit], value)
    return extent


@lean_kernel
def _limits_for(column: int, line: int, depth: float) -> tuple[float, float, float, float, float]:
    elevation = (line + 0.5 - ROWS / 2) * BIN
    return -depth, depth, abs(column + 0.5 - COLUMNS / 2) * BIN, -elevation, elevation


@kernel
def _failures(scan: Scan, places: Array, extent: Array) -> Array:
    """How many `places` in sight are silent, by the set of the `extent`'s limits that they lie beyond."""
    counts = np.zeros(1 << len(extent), np.int64)
    for index in range(len(places)):
        column, line, depth = bin_in_sight(scan, row(places, index))
        if column >= 0 and scan.depths[column, line] == math.inf:
            beyond = 0
            for limit, value in enumerate(_limits_for(column, line, depth)):
                beyond |= (value > extent[limit]) << limit
            counts[beyond] += beyond > 0
    return counts
