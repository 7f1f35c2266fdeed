"""The Snapshot: all that Perception knows, and all that the Controller may read."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.sphere_index import NO_SPHERES, RADIUS, SphereIndex
from camplan_ros.jit import Array
from camplan_ros.state import Fault
from camplan_ros.world.edges import NO_EDGES
from camplan_ros.world.ground import Ground
from camplan_ros.world.movers import NO_MOVERS, VELOCITY
from camplan_ros.world.seen import SeenSpace

NO_RETURNS = np.empty((0, 2))


class Spheres(NamedTuple):
    """Obstacles in the world frame, not inflated by the vehicle's size. The arrays are read-only."""

    centers: Array  # (M, 3), metres
    radii: Array  # (M,), metres
    velocities: Array  # (M, 3), metres a second


class SensorReport(NamedTuple):
    name: str
    stamp: float  # of its latest scan, in seconds
    fault: Fault | None = None
    scans: bool = True  # or else it feeds spheres
    notice: str = ""  # how it differs from its parameters, for the log


class Snapshot(NamedTuple):
    """Never changed once it is made, bounded in size, and flat enough to cross a pipe quickly."""

    spheres: SphereIndex  # what stands still
    movers: Array
    ground: Ground
    seen: SeenSpace
    sensors: tuple[SensorReport, ...]
    since: float = math.inf  # the stamp of the oldest input that went into it
    edges: Array = NO_EDGES  # for wheels
    still_since: float = math.inf  # the stamp from which the scans show that wheels have not moved
    returns: Array = NO_RETURNS  # (K, 2): the latest at a wheeled body's height nearby, to measure gaps by

    @staticmethod
    def empty() -> Snapshot:
        """What is known before the first scan."""
        return Snapshot(NO_SPHERES, NO_MOVERS, Ground.unknown(), SeenSpace.nothing(), ())

    @property
    def obstacles(self) -> Spheres:
        still = self.spheres.table
        table = np.zeros((len(still) + len(self.movers), VELOCITY + 3))
        table[: len(still), :VELOCITY] = still[:, :VELOCITY]
        table[len(still) :] = self.movers[:, : VELOCITY + 3]
        table.flags.writeable = False
        return Spheres(table[:, :3], table[:, RADIUS], table[:, VELOCITY:])
