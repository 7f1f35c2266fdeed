"""Spheres that move, as rows of a table. Each keeps its velocity from its STAMP until its UNTIL."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.checks import checked_trajectory
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.sphere_index import NO_SPHERES, RADIUS, SphereIndex, build_index
from camplan_ros.geometry.vectors import Vector, along, distance, row
from camplan_ros.jit import Array, kernel, lean_kernel

# The columns after the centre and the radius. SPREAD is how fast its place grows uncertain, in m/s.
VELOCITY, SPREAD, STAMP, UNTIL, MOVER_COLUMNS = 4, 7, 8, 9, 10
NO_MOVERS = np.empty((0, MOVER_COLUMNS))
MAX_PEERS = 100
_SILENT_FOR = 5.0  # seconds after its trajectory ends for which a peer is taken to wait there
_SPREAD = 0.15  # metres a second: it may change its mind
_EARLY = 0.5  # seconds by which a peer's clock may be ahead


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


class Peers:
    """Other vehicles, known by the trajectories that they share."""

    def __init__(self) -> None:
        self._tables: dict[str, Array] = {}
        self._now = math.inf

    def observe(self, name: str, times: Any, positions: Any, radius: float) -> None:
        times, positions, radius = checked_trajectory(times, positions, radius)
        if name not in self._tables and len(self._tables) == MAX_PEERS:
            raise CamplanError(f"Peer {name!r} is past the limit of {MAX_PEERS}. Give each vehicle one name.")
        if len(times) == 0 or self._is_overtaken(name, times[0]):
            return
        times = np.concatenate([[times[0] - _EARLY], times, [times[-1] + _SILENT_FOR]])
        positions = positions[[0, *range(len(positions)), -1]]
        table = np.empty((len(times) - 1, MOVER_COLUMNS))
        table[:, :3], table[:, RADIUS], table[:, SPREAD] = positions[:-1], radius, _SPREAD
        table[:, VELOCITY:SPREAD] = np.diff(positions, axis=0) / np.diff(times)[:, None]
        table[:, STAMP], table[:, UNTIL] = times[:-1], times[1:]
        self._tables[name] = table

    def forget(self) -> None:
        self._tables = {}

    def added_to(self, movers: Array, now: float) -> Array:
        """`movers`, and a row for each piece of each trajectory that has not run out."""
        self._now = now
        self._tables = {name: table for name, table in self._tables.items() if table[-1, UNTIL] >= now}
        return np.concatenate([movers, *self._tables.values()]) if self._tables else movers

    def _is_overtaken(self, name: str, start: float) -> bool:
        """Whether a newer trajectory is known. One stamped far ahead must not shut out all that follow."""
        return name in self._tables and start < self._tables[name][0, UNTIL] < self._now + _SILENT_FOR
