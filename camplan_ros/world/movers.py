"""Spheres that move, as rows of a table. Each keeps its velocity from its STAMP until its UNTIL."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.sphere_index import NO_SPHERES, RADIUS, SphereIndex, build_index
from camplan_ros.geometry.vectors import Vector, along, distance, row
from camplan_ros.jit import Array, kernel, lean_kernel

# The columns after the centre and the radius. SPREAD is how fast its place grows uncertain, in m/s.
VELOCITY, SPREAD, STAMP, UNTIL, MOVER_COLUMNS = 4, 7, 8, 9, 10
NO_MOVERS = np.empty((0, MOVER_COLUMNS))


def index_at(movers: Array, time: float) -> SphereIndex:
    """An index of the spheres at their places at `time`."""
    if not len(movers):
        return NO_SPHERES
    centers = movers[:, :3] + movers[:, VELOCITY:SPREAD] * (time - movers[:, STAMP, None])
    return build_index(np.column_stack([centers, movers[:, RADIUS], np.zeros(len(movers))]))


@lean_kernel
def predicted(movers: Array, mover: int, time: float) -> Vector:
    return along(row(movers, mover), row(movers, mover, VELOCITY), time - movers[mover, STAMP])


@lean_kernel
def is_present(movers: Array, mover: int, time: float) -> bool:
    return (movers[mover, STAMP] <= time) & (time <= movers[mover, UNTIL])


@kernel
def within_reach(movers: Array, now: float, vehicle: Vector, reach: float, seconds: float) -> Array:
    """The movers that come within `reach` of the `vehicle` in the next `seconds`, with times from `now`."""
    near, count = np.empty_like(movers), 0
    for mover in range(len(movers)):
        first, last = max(now, movers[mover, STAMP]), min(now + seconds, movers[mover, UNTIL])
        start, end = predicted(movers, mover, first), predicted(movers, mover, last)
        nearest = (distance(start, vehicle) + distance(end, vehicle) - distance(start, end)) / 2
        if first <= last and nearest < reach + movers[mover, RADIUS]:
            for column in range(MOVER_COLUMNS):
                near[count, column] = movers[mover, column] - (now if column >= STAMP else 0.0)
            count += 1
    return near[:count]


@lean_kernel
def distance_to_movers(movers: Array, point: Vector, time: float) -> float:
    nearest = math.inf
    for mover in range(len(movers)):
        if is_present(movers, mover, time):
            nearest = min(nearest, distance(point, predicted(movers, mover, time)) - movers[mover, RADIUS])
    return nearest
