"""Spheres from the user's own detector, or from a simulator's truth."""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.jit import Array
from camplan_ros.world.movers import MOVER_COLUMNS, SPREAD, STAMP, UNTIL, VELOCITY

_SLOW = 0.2  # metres a second; paths go round what is slower, as round anything that stands
_SPREAD = 0.2  # metres a second


class Feeds:
    """Each source's latest spheres replace its last."""

    def __init__(self) -> None:
        self._still: dict[str, Array] = {}
        self._moving: dict[str, Array] = {}

    @property
    def still(self) -> list[Array]:
        return list(self._still.values())

    @property
    def moving(self) -> list[Array]:
        return list(self._moving.values())

    def take(self, source: str, spheres: Array, stamp: float) -> bool:
        """Take (M, 7) centres, radii and velocities. True if what stands still has changed."""
        speeds = np.linalg.norm(spheres[:, VELOCITY:], axis=1)
        still = np.zeros((np.count_nonzero(speeds < _SLOW), 5))
        still[:, : RADIUS + 1] = spheres[speeds < _SLOW, : RADIUS + 1]
        still[:, RADIUS] += speeds[speeds < _SLOW]  # where it may creep within a second
        moving = np.empty((len(spheres) - len(still), MOVER_COLUMNS))
        moving[:, :SPREAD] = spheres[speeds >= _SLOW]
        moving[:, SPREAD], moving[:, STAMP], moving[:, UNTIL] = _SPREAD, stamp, np.inf
        changed = source not in self._still or not np.array_equal(still, self._still[source])
        self._still[source], self._moving[source] = still, moving
        return changed
