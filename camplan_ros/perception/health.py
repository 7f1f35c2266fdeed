"""Finds the faults for which a sensor's scans cannot be trusted at all."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.perception.blindness import is_covered
from camplan_ros.perception.range_image import is_mostly_beyond
from camplan_ros.perception.scan import DROPPED, Scan
from camplan_ros.perception.sightlines import count_passed
from camplan_ros.state import Fault, Status

_TOO_FAR = 400.0  # metres, for most returns; in millimetres that is arm's length
_MOVED, _TURNED = 0.15, 0.05  # metres and radians, from which a cloud should have changed
_SAMPLES, _CONTRADICTED = 2000, 3  # returns of a repeated cloud that are checked, and that must be missing
_SPREAD = 500  # points from all over a cloud, by which it is recognised
_FLAWLESS = 1e-3  # metres off its plane, within which only a simulator's floor lies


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
        middle, pose = len(cloud) // 2, scan.sight.world_from_sensor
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
    missing = sum(count_passed(scan, moved(each, points)) for each in (motion, np.linalg.inv(motion)))
    if missing >= _CONTRADICTED or len(points) < 40 or scan.sight.planar:
        return missing >= _CONTRADICTED
    floor = points[np.argsort(points[:, 2])[: len(points) // 10]]
    spread = np.linalg.svd(floor - floor.mean(axis=0), compute_uv=False)[-1] / math.sqrt(len(floor))
    return bool(spread > _FLAWLESS)
