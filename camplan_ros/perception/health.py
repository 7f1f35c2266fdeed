"""Checks a sensor: the faults for which its scans cannot be trusted at all, and its true view and range."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import moved, row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.blindness import is_covered
from camplan_ros.perception.range_image import is_mostly_beyond
from camplan_ros.perception.scan import DROPPED, Scan, ScanSetup
from camplan_ros.perception.sightlines import bin_in_sight, count_passed
from camplan_ros.state import Fault, Status
from camplan_ros.world.seen import BIN, COLUMNS, ROWS, FieldOfView

_TOO_FAR = 400.0  # metres, for most returns; in millimetres that is arm's length
_MOVED, _TURNED = 0.15, 0.05  # metres and radians, from which a cloud should have changed
_SAMPLES, _CONTRADICTED = 2000, 3  # returns of a repeated cloud that are checked, and that must be missing
_SPREAD = 500  # points from all over a cloud, by which it is recognised
_FLAWLESS = 1e-3  # metres off its plane, within which only a simulator's floor lies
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


class SensorHealth:
    """One bad scan is passed over. A second in a row is a fault, as is one before any good scan."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._has_returned = self._was_bad = self._was_silent = False
        self._last, self._first_taken_from = (0, b""), np.eye(4)

    def check(self, cloud: Array, scan: Scan, voxels: Array) -> tuple[bool, Fault | None]:
        """Whether the `scan` that was read from `cloud` may be used; and the sensor's fault, if any."""
        fault = self._fault_of(cloud, scan, voxels)
        lasting, self._was_bad = self._was_bad or not self._has_returned, fault is not None
        self._was_silent = self._was_bad and not scan.returns
        self._has_returned |= fault is None
        return fault is None, fault if lasting else None

    def _fault_of(self, cloud: Array, scan: Scan, voxels: Array) -> Fault | None:
        name = repr(self._name)
        if not (scan.returns or self._has_returned):
            return Status.SENSOR_COVERED, (
                f"Holding: no scan of {name} has had a valid return yet. Uncover it, check its driver, "
                "or start within its range of the ground or a wall."
            )
        if (self._was_silent and not scan.returns) or is_covered(scan, voxels):
            reason = f"Stopping: {name} shows nothing where there must be something. Uncover it."
            return Status.SENSOR_COVERED, reason
        if is_mostly_beyond(scan.image.nearest, _TOO_FAR):
            return Status.SENSOR_FAULT, (
                f"Holding: most returns of {name} are over {_TOO_FAR:g} m away, so its points seem to be in "
                "millimetres. Have the driver send metres."
            )
        if self._is_frozen(cloud, scan):
            reason = f"Stopping: {name} repeats one scan though the vehicle has moved. Restart its driver."
            return Status.SENSOR_FAULT, reason
        return None

    def _is_frozen(self, cloud: Array, scan: Scan) -> bool:
        middle, pose = len(cloud) // 2, scan.setup.world_from_sensor
        sample = cloud[:: len(cloud) // _SPREAD + 1].tobytes() + cloud[middle : middle + _SAMPLES].tobytes()
        if not scan.returns or (scan.returns, sample) != self._last:
            self._last, self._first_taken_from = (scan.returns, sample), pose.copy()
            return False
        motion = self._first_taken_from @ np.linalg.inv(pose)
        shift = math.dist(self._first_taken_from[:3, 3], pose[:3, 3])
        has_moved = shift > _MOVED or np.trace(motion[:3, :3]) < 1 + 2 * math.cos(_TURNED)
        has_returns = bool((scan.bins[:: len(cloud) // _SPREAD + 1] != DROPPED).any())
        return has_returns and (self._was_bad or (has_moved and _should_change(scan, motion)))


def _should_change(scan: Scan, motion: Array) -> bool:
    """Whether a 4x4 `motion` of the world would show. Along a flawless floor or tunnel, none does."""
    points = scan.points
    points = points[:: len(points) // _SAMPLES + 1]
    floor = points[np.argsort(points[:, 2])[len(points) // 10 : len(points) // 5]]  # above any reflections
    can_tell = len(floor) > 3 and not scan.setup.planar
    if can_tell:
        middle = floor.mean(axis=0)
        _, spreads, axes = np.linalg.svd(floor - middle, full_matrices=False)
        if spreads[-1] / math.sqrt(len(floor)) > _FLAWLESS:
            return True
        points = points[(points - middle) @ axes[-1] * np.sign(axes[-1, 2]) > 10 * _FLAWLESS]
    return (
        sum(count_passed(scan, moved(each, points)) for each in (motion, np.linalg.inv(motion)))
        >= _CONTRADICTED
    )


class Coverage:
    """Learns the view and range from what is known to be there, and fails to return.

    A limit that has been drawn in widens again with any return from beyond it.
    """

    def __init__(self, name: str) -> None:
        self._name, self.notice = name, ""
        self._widest, self._reaches = np.full(5, -np.inf), np.full(_RECENT, -np.inf)
        self._learnt, self._failed_scans = np.full(5, np.inf), np.zeros(5, np.int64)
        self._has_learnt = False

    def limited(self, scan: Scan) -> Scan:
        """`scan`, with the limits that are learnt in place of wider ones."""
        if not self._has_learnt:
            return scan
        near, far, wide, low, high = np.minimum(_limits_of(scan.setup), self._learnt).tolist()
        setup = scan.setup._replace(min_range=-near, sure_reach=far, fov=FieldOfView(wide, -low, high))
        return scan._replace(setup=setup)

    def learn(self, scan: Scan, known_places: Array) -> bool:
        """True if space that has counted as seen was not. The (K, 3) `known_places` must return a beam."""
        _widen(scan.image.nearest, self._widest, self._reaches, self._learnt)
        skyward = _HIGH if scan.setup.world_from_sensor[2, 2] >= 0.0 else _LOW
        if not _count_failures(
            _failures(self.limited(scan), known_places, self._widest), skyward, self._failed_scans
        ):
            return False
        failing = self._failed_scans >= _SCANS_IN_A_ROW
        news = failing & np.isinf(self._learnt)
        self._learnt[failing], self._has_learnt = self._widest[failing], True
        self.notice = self._in_words(_limits_of(scan.setup)) if news.any() else self.notice
        return bool(news[_FAR:].any())

    def _in_words(self, stated: Array) -> str:
        limits = [(_WORDS[each], each) for each in np.flatnonzero(self._failed_scans)]
        found = " or ".join(words.format(unit * self._widest[each]) for (words, _, unit), each in limits)
        said = " and ".join(words.format(unit * stated[each]) for (_, words, unit), each in limits)
        return (
            f"The sensor {self._name!r} returns nothing {found}, where its parameters say {said}. "
            "That part counts as unseen until it returns something there. Check its parameters."
        )


def _limits_of(setup: ScanSetup) -> Array:
    half_width, lowest, highest = setup.fov
    return np.array([-setup.min_range, setup.reach, half_width, -lowest, highest])


@lean_kernel
def _count_failures(failures: Array, skyward: int, failed_scans: Array) -> bool:
    """Count against the limits that explain the `failures`. True if one has failed for long enough.

    Several at once are blamed only if none fails by itself. `skyward` is the upper limit in the world.
    """
    alone = together = most = 0
    for limit in range(len(failed_scans)):
        alone |= (failures[1 << limit] >= _FEWEST_PLACES) << limit
    for limits in range(len(failures)):
        together |= limits if failures[limits] >= _FEWEST_PLACES and not limits & alone else 0
    # Level ground cannot tell a short range from a low view, and the second would forbid level flight.
    together &= ~(1 << skyward) if together >> _FAR & 1 else together
    for limit in range(len(failed_scans)):
        failed_scans[limit] = (failed_scans[limit] + 1) * ((alone | together) >> limit & 1)
        most = max(most, failed_scans[limit])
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
