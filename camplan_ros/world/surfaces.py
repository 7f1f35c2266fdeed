"""Where the true surfaces are, as far as the spheres that cover them tell."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS, SLACK
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.world.space import Space

PADDING = 0.035  # metres by which returns lie beyond the means of their voxels
TIGHTEST = 0.03  # metres of radius, before the padding, of the spheres that have no slack
_BULGE = 0.4  # the share of its slack by which a sphere usually sticks out past its points
_DOUBT = 0.15  # metres by which spheres may mistake a gap
_MOST = 200  # returns on each side


def width_between(returns: Array, middle: Vector, across: Vector, estimate: float) -> float:
    """Of a level gap, by the (K, 2) `returns` on its two sides; or the `estimate`, if they hardly show those.

    Spheres lie on the means of voxels, and so tell an edge only to half a voxel.
    """
    offsets = returns - middle[:2]
    offsets = offsets[np.linalg.norm(offsets, axis=1) < estimate / 2 + 2 * _DOUBT]
    sides = offsets @ across[:2]
    one, other = offsets[sides > estimate / 4], offsets[sides < -estimate / 4]
    width = float(np.linalg.norm(one[:_MOST, None] - other[:_MOST], axis=2).min(initial=math.inf))
    return width if -_DOUBT < width - estimate < _DOUBT / 2 else estimate


def unpadded(space: Space) -> Space:
    """For measuring, never for planning. A detector's spheres are larger with no slack, and stay so."""
    table = space.spheres.table.copy()
    is_fitted = (table[:, SLACK] > 0.0) | (table[:, RADIUS] <= TIGHTEST + PADDING)
    table[:, RADIUS] = np.maximum(table[:, RADIUS] - PADDING * is_fitted - _BULGE * table[:, SLACK], 0.0)
    return space._replace(spheres=space.spheres._replace(table=table))
