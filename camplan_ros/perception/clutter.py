"""How many returns it takes to rule out rain, dust and speckle, at a constant rate of false alarms.

Those fall at random, and a scan's specks show how densely. A wire's returns fall in the same voxels.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.pooling import VOXEL
from camplan_ros.perception.range_image import SHELL, SHELLS
from camplan_ros.world.seen import View

_EXPOSURE = 24  # scans for which a speck may wait for others, doubled where beams lie closest
_FALSE_ALARMS = 2e-4  # a scan and shell
_NARROWEST = 0.1  # steradians of view
_MOST_NEEDED = 200
_DEPTHS = (np.arange(SHELLS) + 0.5) * SHELL


@kernel
def returns_needed(specks: Array, view: View) -> Array:
    """For each SHELL of range, the new returns that confirm a voxel: in itself, or in the 27 about it."""
    band = math.sin(min(view.highest, math.pi / 2)) - math.sin(max(view.lowest, -math.pi / 2))
    needed = np.full((SHELLS + 1, 2), 3.0)
    density = specks / (max(2 * view.half_width * band, _NARROWEST) * _DEPTHS**2 * SHELL)
    for shell in range(SHELLS):
        depth, beside = _DEPTHS[shell], min(shell + 1, SHELLS - 1)  # The least range may cut this one short.
        by_chance = _EXPOSURE * max(density[shell], density[beside]) * VOXEL**3
        least = 6 if depth < 1.5 else 4 if depth < 3.0 else 3  # speckle is densest near the sensor
        for column, voxels in enumerate((1, 27)):
            others = _unlikely_count(
                voxels * by_chance, _FALSE_ALARMS / max(specks[shell], specks[beside], 1.0)
            )
            needed[shell, column] = max(least, 1 + others)
    return needed


@lean_kernel
def _unlikely_count(mean: float, chance: float) -> int:
    """The least count that a Poisson variable of this `mean` reaches with no more than that `chance`."""
    count, term, tail = 0, math.exp(-mean), 1.0
    while tail > chance and count < _MOST_NEEDED:
        count, tail = count + 1, tail - term
        term *= mean / count
    return count
