"""Where wheels cannot go though nothing stands there, as rows of x, y, z and a kind."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array

KIND = 3
SUSPECT, DROP, SLOPE = range(3)  # The last two have spheres. A suspect may yet turn out to be floor.
NO_EDGES = np.empty((0, KIND + 1))


def to_nearest(edges: Array, kind: int, place: Vector) -> float:
    """Level metres from `place` to an edge of that `kind`; inf if there is none."""
    return float(np.hypot(*(edges[edges[:, KIND] == kind, :2] - place[:2]).T).min(initial=math.inf))


def suspects_along(edges: Array, points: Array, width: float) -> Array:
    """The mask of the (N, 2) `points` that have a suspect within `width` metres."""
    suspects = edges[edges[:, KIND] == SUSPECT, :2]
    if len(suspects):
        is_near = (suspects > points.min(axis=0) - width) & (suspects < points.max(axis=0) + width)
        suspects = suspects[is_near.all(axis=1)]
    return (((points[:, None] - suspects) ** 2).sum(axis=2) < width**2).any(axis=1)
