"""Learns a sensor's true view and range from what is known to be there, and fails to return."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import Scan, Sight
from camplan_ros.perception.sightlines import bin_in_sight
from camplan_ros.world.seen import BIN, COLUMNS, ROWS, View

# The limits are near, far, wide, low and high. Each has the sign that makes it grow as the sensor sees more.
_FAR, _LOW, _HIGH = 1, 3, 4
_WORDS = (
    ("nearer than {:.1f} m", "{:.1f} m", -1.0),
    ("beyond {:.1f} m", "{:.1f} m", 1.0),
    ("outside {:.0f}° of width", "{:.0f}°", math.degrees(2)),
    ("below {:.0f}°", "{:.0f}°", math.degrees(-1)),
    ("above {:.0f}°", "{:.0f}°", math.degrees(1)),
)
_RECENT = 20  # scans, whose returns show how far the sensor can see
_FEWEST_PLACES, _SCANS_IN_A_ROW = 6, 3  # that must fail, before a limit is drawn in


class Coverage:
    """A limit that has been drawn in widens again with any return from beyond it."""

    def __init__(self, name: str) -> None:
        self._name, self.notice = name, ""
        self._widest, self._reaches = np.full(5, -np.inf), np.full(_RECENT, -np.inf)
        self._learnt, self._strikes = np.full(5, np.inf), np.zeros(5, np.int64)
        self._has_learnt = False

    def limited(self, scan: Scan) -> Scan:
        """`scan`, with the limits that are learnt in place of wider ones."""
        if not self._has_learnt:
            return scan
        near, far, wide, low, high = np.minimum(_limits_of(scan.sight), self._learnt).tolist()
        sight = scan.sight._replace(min_range=-near, sure_reach=far, fov=View(wide, -low, high))
        return scan._replace(sight=sight)

    def learn(self, scan: Scan, known_places: Array) -> bool:
        """True if space that has counted as seen was not. The (K, 3) `known_places` must return a beam."""
        _widen(scan.image.nearest, self._widest, self._reaches, self._learnt)
        skyward = _HIGH if scan.sight.world_from_sensor[2, 2] >= 0.0 else _LOW
        if not _strike(_failures(self.limited(scan), known_places, self._widest), skyward, self._strikes):
            return False
        failing = self._strikes >= _SCANS_IN_A_ROW
        news = failing & np.isinf(self._learnt)
        self._learnt[failing], self._has_learnt = self._widest[failing], True
        self.notice = self._in_words(_limits_of(scan.sight)) if news.any() else self.notice
        return bool(news[_FAR:].any())

    def _in_words(self, stated: Array) -> str:
        limits = [(_WORDS[each], each) for each in np.flatnonzero(self._strikes)]
        found = " or ".join(words.format(unit * self._widest[each]) for (words, _, unit), each in limits)
        said = " and ".join(words.format(unit * stated[each]) for (_, words, unit), each in limits)
        return (
            f"The sensor {self._name!r} returns nothing {found}, where its parameters say {said}. "
            "That part counts as unseen until it returns something there. Check its parameters."
        )


def _limits_of(sight: Sight) -> Array:
    half_width, lowest, highest = sight.fov
    return np.array([-sight.min_range, sight.reach, half_width, -lowest, highest])


@lean_kernel
def _strike(failures: Array, skyward: int, strikes: Array) -> bool:
    """Count against the limits that explain the `failures`. True if one has failed for long enough.

    Several at once are blamed only if none fails by itself. `skyward` is the upper limit in the world.
    """
    alone = together = most = 0
    for limit in range(len(strikes)):
        alone |= (failures[1 << limit] >= _FEWEST_PLACES) << limit
    for limits in range(len(failures)):
        together |= limits if failures[limits] >= _FEWEST_PLACES and not limits & alone else 0
    # Level ground cannot tell a short range from a low view, and the second would forbid level flight.
    together &= ~(1 << skyward) if together >> _FAR & 1 else together
    for limit in range(len(strikes)):
        strikes[limit] = (strikes[limit] + 1) * ((alone | together) >> limit & 1)
        most = max(most, strikes[limit])
    return most >= _SCANS_IN_A_ROW


@lean_kernel
def _widen(nearest: Array, widest: Array, reaches: Array, learnt: Array) -> None:
    """Make `widest` and `learnt` hold every return. Only the range may shrink, as in fog: see `reaches`."""
    widest[_FAR] = -math.inf
    for column in range(COLUMNS):
        for line in range(ROWS):
            if nearest[column, line] < math.inf:
                for limit, value in enumerate(_limits_for(column, line, nearest[column, line])):
                    widest[limit] = max(widest[limit], value)
    for age in range(len(reaches) - 1, 0, -1):
        reaches[age] = reaches[age - 1]
    reaches[0] = widest[_FAR]
    for reach in reaches:
        widest[_FAR] = max(widest[_FAR], reach)
    for limit in range(len(learnt)):
        learnt[limit] = max(learnt[limit], widest[limit])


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
            counts[beyond] += (beyond > 0) & (extent[_FAR] > 0.0)
    return counts
