"""Finds a place from which to look at a map, whose origin is not where a sensor stood. Metres, with z up."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.sim.crossing import HEIGHT, REACH, fit_floor
from camplan_ros.tools.viewer.reel import at_most

_FARTHEST_SCAN = 100.0  # no scan has its nearest return farther from its origin
_FEWEST = 100
_ROOM, _STEP = 3.0, 0.5


def is_map(points: Array) -> bool:
    return bool(np.linalg.norm(points, axis=1).min() > _FARTHEST_SCAN)


def viewpoint_in(points: Array) -> Array:
    """At flying height over the floor of the (N, 3) `points`, and as near their middle as there is room."""
    some = at_most(200_000, points)
    middle = some[np.linalg.norm(some - np.median(some, axis=0), axis=1).argmin()]
    near = some[np.linalg.norm(some[:, :2] - middle[:2], axis=1) < REACH] - middle
    if len(near) < _FEWEST:
        raise CamplanError(f"Too few of its points are within {REACH:g} m of its middle. Are they in metres?")
    floor = fit_floor(near)
    xy = np.mgrid[-REACH:REACH:_STEP, -REACH:REACH:_STEP].reshape(2, -1).T
    xy = xy[xy[:, 0] <= -np.abs(xy[:, 1])]  # so that the middle is ahead
    places = np.column_stack([xy, xy @ floor[:2] + floor[2] + HEIGHT])
    room = np.minimum(cKDTree(near).query(places)[0], _ROOM)
    return middle + places[np.lexsort((np.linalg.norm(xy, axis=1), -room))[0]]
