"""What the tick asks of a router, and what it is told, whenever that is ready."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.world.space import Space

ASKED_EVERY = 0.25  # seconds


class RouteRequest(NamedTuple):
    """In the world frame. It comes with no `goal` too, so that the router is ready for the first."""

    space: Space
    config: Config
    now: float
    vehicle: Vector  # at its true height, even on wheels
    goal: Vector | None
    map_from_world: Array
    boundaries: Array = np.empty((0, 3))  # the x, y and radius of all their circles


class RouteReply(NamedTuple):
    """In the map's frame: (N, 3) `waypoints` from the vehicle to `goal`. With none, `trouble` may say why."""

    goal: Vector | None = None
    waypoints: Array = np.empty((0, 3))
    trouble: str = ""
