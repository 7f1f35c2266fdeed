"""How much room the planner believes a vehicle to have."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.jit import Array
from camplan_ros.sim.footprint import Footprint
from camplan_ros.world.snapshot import Spheres


def clearance_of(vehicle: VehicleConfig, position: Array, yaw: float, spheres: Spheres) -> float:
    """Metres from the body to the nearest sphere; on wheels, to the nearest at its height. Else infinite."""
    centers, radii, _ = spheres
    if vehicle.wheeled:
        bases = centers - np.outer(radii, (0, 0, 1))
        gaps = Footprint.of(vehicle, position, yaw).to_cylinders(bases, radii, 2 * radii)
    else:
        gaps = np.linalg.norm(centers - position, axis=1) - radii - vehicle.body_radius
    return float(gaps.min(initial=math.inf))
