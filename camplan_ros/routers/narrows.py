"""The bridge test for doors and other narrow passages, in which a random state seldom falls. Metres.

A bridge is a short line from one wall to another. Its middle is free in a passage, but not in a corner.
"""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.triangle_tree import nearest_triangle
from camplan_ros.geometry.vectors import ZERO, Vector, add, along, between, distance, row, set_row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, place_of

_REACH = 2.0  # clearances from a wall; any more, and a bridge over a square corner would have a free middle


@kernel
def bridges_near(cspace: ConfigSpace, states: Array) -> tuple[Array, Array]:
    """Those of the (N, 3) `states` that have a bridge, each moved to its middle; and the bridges' directions.

    The bridges are long enough for the body, but their middles have yet to be checked.
    """
    middles, directions, count = np.empty_like(states), np.empty_like(states), 0
    for index in range(len(states)):
        place = place_of(cspace, row(states, index))
        first, second = _bridge_near(cspace, place)
        if distance(first, second) >= 2 * cspace.clearance:
            set_row(middles, count, add(row(states, index), sub(between(first, second, 0.5), place)))
            set_row(directions, count, unit(sub(second, first)))
            count += 1
    return middles[:count], directions[:count]


@lean_kernel
def _bridge_near(cspace: ConfigSpace, place: Vector) -> tuple[Vector, Vector]:
    """Its ends: on the nearest wall, and on one that stands before that. They are the same if none does."""
    cspace.checks[0] += 1
    reach = _REACH * cspace.clearance
    room, away = nearest_triangle(cspace.tree, place, reach)
    if away == ZERO:
        return place, place
    first = along(place, away, -room)
    probe = along(first, away, reach)
    room, away = nearest_triangle(cspace.tree, probe, reach)
    return first, first if away == ZERO else along(probe, away, -room)
