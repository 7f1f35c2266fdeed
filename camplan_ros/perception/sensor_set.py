"""The sensors that feed one memory, which may differ in view, reach and rate."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.perception.occupancy import PENDING, PENDING_SCANS
from camplan_ros.perception.scan import Scan, ScanSetup

_MOST_BEHIND = 100  # scans of the others, after which a sensor counts as silent
_AHEAD = math.radians(10)  # how far inside its view the heading must lie, for a sensor to look ahead


class SensorSet:
    """Scans are numbered from 1, as memory numbers them."""

    def __init__(self) -> None:
        self._count = 0
        self._setups: dict[str, ScanSetup] = {}
        self._numbers: dict[str, deque[int]] = {}

    def add(self, sensor: str, scan: Scan) -> None:
        self._count += 1
        self._setups[sensor] = scan.setup
        self._numbers.setdefault(sensor, deque(maxlen=PENDING_SCANS + 1)).append(self._count)
        for name in [name for name, each in self._numbers.items() if each[-1] < self._count - _MOST_BEHIND]:
            del self._setups[name], self._numbers[name]

    @property
    def reach(self) -> float:
        """Metres that the farthest-seeing sensor reaches."""
        return max(setup.reach for setup in self._setups.values())

    @property
    def primary(self) -> str:
        """The sensor that the vehicle looks with, as it turns its nose.

        Of those that face ahead, it is the widest; but any that sees in 3D comes before a laser.
        """
        names = sorted(self._setups)
        return names[0] if len(names) == 1 else max(names, key=lambda name: _rank(self._setups[name]))

    def setup_of(self, sensor: str) -> ScanSetup:
        return self._setups[sensor]

    def clearable(self, sensor: str, voxels: Array, nearby: Array) -> Array:
        """Those of `nearby` that this sensor's scan may weaken.

        A fast sensor must neither erase what only a slow one can see, nor use up its time to see that again.
        """
        others = [numbers for name, numbers in self._numbers.items() if name != sensor]
        if not others:
            return nearby
        last_hit = voxels["last_hit"][nearby]
        confirmed = np.isin(last_hit, [numbers[-1] for numbers in others])
        earlier = [number for each in others for number in each if number < self._count - PENDING_SCANS]
        awaited = (voxels["state"][nearby] == PENDING) & np.isin(last_hit, earlier)
        return nearby[~(confirmed | awaited)]


def _rank(setup: ScanSetup) -> tuple[bool, bool, bool, float, float]:
    x, y, z = (*setup.facing, 0.0) @ setup.world_from_sensor[:3, :3]
    half_width, lowest, highest = setup.fov
    ahead = half_width > 3.13 or abs(math.atan2(y, x)) <= max(half_width - _AHEAD, half_width / 2)
    # The vehicle's own tilt must not change the primary sensor, so a view need only come near to level.
    level = lowest - 3 * _AHEAD <= math.atan2(z, math.hypot(x, y)) <= highest + 3 * _AHEAD
    return ahead and level, ahead, not setup.planar, half_width, highest - lowest
