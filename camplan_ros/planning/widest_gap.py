"""Finds the gap that keeps a vehicle from its goal: the narrowest place on the widest way there.

A flood spreads from each end, roomiest place first, in steps that shrink with the room. The one that is shut
in fills its enclosure, and leaks out where that is widest. Both can stop, and go on at the next tick.
"""

from __future__ import annotations

import heapq
import math
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from camplan_ros.geometry.lattice import Table, cell_of, key_of, new_table, store
from camplan_ros.geometry.vectors import Vector, along, distance, row, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.fence import fence_gap, inside_fence
from camplan_ros.world.space import Space, gap_and_normal

_MOST_PLACES = 160_000
_FARTHEST = 12.0  # metres of room that are told from more
_NEAR = 0.5  # metres round the leak, in which the gap is measured
_ALIKE = 0.03  # metres of room; of places up a doorway that differ by less, the most direct is taken
_PROBE = 0.005  # metres
_AXES = (
    *((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 1.0, 0.0)),
    *((0.0, -1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)),
)
_ROOM, _LEVEL = 3, 4  # columns of a place, after x, y and z: its own room, and the least on the way to it
_UNFINISHED, _SHUT, _FULL = -1, -2, -3


class Gap(NamedTuple):
    """The ball that just fits: its middle and radius, and the direction across. A fence may be one side."""

    middle: Vector
    room: float
    across: Vector
    is_fenced: bool


class _Flood(NamedTuple):
    places: Array
    parents: Array
    visited: Table


_Heap = Any  # of minus the level, the distance to go, and the place


class WidestWay:
    """Room is metres from the surfaces. It tells apart none over `ample`, and passes none under `least`.

    Call `advance` until `is_over`. The (K, 3) `throat` is then the way's narrowest stretch. It is empty if
    the way `is_ample`, if all `is_shut`, or if the floods grew too large to tell.
    """

    def __init__(self, space: Space, start: Vector, goal: Vector, least: float, ample: float) -> None:
        self._space, self._least, self._ample = space, least, ample
        ends = [_eased(space, end, ample) for end in (start, goal)]
        self._floods = [(*_flood_from(space, ends[side], ample), ends[1 - side]) for side in (0, 1)]
        self.throat, self.is_ample, self.is_shut = np.empty((0, 3)), False, False

    @property
    def is_over(self) -> bool:
        return not self._floods

    def advance(self, count: int) -> None:
        """Spread from that many more places."""
        flood, waiting, end = self._floods.pop(0)
        outcome = _spread(self._space, flood, waiting, end, self._least, count)
        if outcome == _UNFINISHED:
            self._floods.append((flood, waiting, end))
        elif outcome != _FULL:
            self._floods.clear()
            self.is_shut = outcome == _SHUT
            self.is_ample = not self.is_shut and flood.places[outcome, _LEVEL] >= self._ample
            if not (self.is_shut or self.is_ample):
                self.throat = _throat(self._space, flood, outcome)


def _throat(space: Space, flood: _Flood, place: int) -> Array:
    """The way may hug a wall as closely as it passes the gap, so the gap is where it has two sides."""
    way = [place]
    while way[-1]:
        way.append(int(flood.parents[way[-1]]))
    places, most = flood.places[way[::-1]], 1.5 * flood.places[place, _LEVEL] + _ALIKE
    gap = narrowest(space, places[places[:, _ROOM] < most, :3].copy(), most)
    leak = gap.middle if gap.room < most else places[places[:, _LEVEL].argmin(), :3]
    near = places[np.linalg.norm(places[:, :3] - leak, axis=1) < _NEAR, :3]
    return np.vstack([near, (near[1:] + near[:-1]) / 2])


@lean_kernel
def room_at(space: Space, point: Vector) -> tuple[float, Vector]:
    """Metres to the nearest sphere, zone or ground, and the direction away from it."""
    gap, away = gap_and_normal(space, point, _FARTHEST)
    return gap + space.radius, away


@lean_kernel
def _eased(space: Space, point: Vector, ample: float) -> Vector:
    """An end that is merely beside a wall must not pass for the gap."""
    for _ in range(40):
        room, away = room_at(space, point)
        onward = inside_fence(space.fence, along(point, away, 0.02), 0.0)
        if room >= ample or room_at(space, onward)[0] <= room:
            break
        point = onward
    return point


@kernel
def _flood_from(space: Space, root: Vector, ample: float) -> tuple[_Flood, _Heap]:
    places, waiting = np.empty((_MOST_PLACES, 5)), List([(0.0, 0.0, 0)])
    set_row(places, 0, root)
    places[0, _ROOM] = room_at(space, root)[0]
    places[0, _LEVEL] = min(places[0, _ROOM], ample)
    return _Flood(places, np.empty(_MOST_PLACES, np.int64), new_table(_MOST_PLACES)), waiting


@kernel
def _spread(space: Space, flood: _Flood, waiting: _Heap, end: Vector, least: float, count: int) -> int:
    """The place from which `end` is in reach, or else an outcome."""
    for _ in range(count):
        if not len(waiting):
            return _SHUT
        place = heapq.heappop(waiting)[2]
        origin, room = row(flood.places, place), flood.places[place, _ROOM]
        if flood.places[place, _LEVEL] < least:
            return _SHUT
        if distance(origin, end) <= room:
            return place
        if flood.visited.entries[0].key + len(_AXES) >= _MOST_PLACES:
            return _FULL
        power = math.floor(math.log2(room * (0.5 if space.flat else 0.75)))
        for axis in _AXES:
            new = _step(space, flood, place, along(origin, axis, 2.0**power), power)
            if new:
                level = flood.places[new, _LEVEL]
                rank = (
                    -(level if space.flat else level - level % _ALIKE),
                    distance(row(flood.places, new), end),
                )
                heapq.heappush(waiting, (*rank, new + 0))  # The sum widens it to the type of the heap.
    return _UNFINISHED


@lean_kernel
def _step(space: Space, flood: _Flood, parent: int, point: Vector, power: int) -> int:
    """The new place at `point`, or 0 if its cell, two to that `power` wide, has one."""
    point, new = inside_fence(space.fence, point, 0.0), flood.visited.entries[0].key + 1
    x, y, z = cell_of(point, 2.0**power)
    if store(flood.visited, key_of((x, y, 16 * z + power)), new) != new:
        return 0
    (room, away), level = room_at(space, point), flood.places[parent, _LEVEL]
    best = room
    for share in (0.25, 0.5):  # A gap's middle seldom lies on the lattice.
        if best < level:
            aside = inside_fence(space.fence, along(point, away, share * min(2.0**power, room)), 0.0)
            best = max(best, room_at(space, aside)[0])
    set_row(flood.places, new, point)
    flood.places[new, _ROOM], flood.places[new, _LEVEL] = room, min(level, best)
    flood.parents[new] = parent
    return new


@lean_kernel
def narrowest(space: Space, points: Array, most: float) -> Gap:
    """The narrowest gap that the (K, 3) `points` lie in; its room is `most` if none has less."""
    gap = Gap((0.0, 0.0, 0.0), most, (0.0, 0.0, 0.0), False)
    for index in range(len(points)):
        found = _gap_at(space, row(points, index), gap.room)
        gap = found if found.room < gap.room else gap
    return gap


@lean_kernel
def _gap_at(space: Space, point: Vector, most: float) -> Gap:
    """Go away from the nearest surface, until the other side is as near."""
    room, away = room_at(space, point)
    for _ in range(int(2 * most / _PROBE)):
        onward = along(point, away, _PROBE)
        if fence_gap(space.fence, onward, 0.0) < -_PROBE / 2:
            return Gap(point, room, away, True)
        more = room_at(space, onward)[0]
        if room >= most or more <= room:
            break
        point, room = onward, more
    return Gap(point, room, away, False)
