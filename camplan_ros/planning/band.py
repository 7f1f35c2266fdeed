"""A path as an elastic band: it shortens itself, and eases away from what comes near.

Small changes in the world bend the path instead of replacing it, so the vehicle keeps its side.
A path is an (N, 3) array of waypoints; a change never turns a free segment into a blocked one.
"""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.vectors import Vector, along, between, distance, row, set_row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.fence import fence_gap, inside_fence
from camplan_ros.world.space import Space, free_length, gap_and_normal, is_free

_ELASTIC_WAYPOINTS = 24  # the rest of the path stays as it was found
_FENCE_INSET = 0.15  # metres
_SHORT = 0.1  # metres that a straight path ends before what blocks it
_SPARE = 0.25  # metres
_PIECES = 4  # of a segment, where a short cut may join it
_PASSES = 3  # more make it hug an obstacle so closely that the vehicle has to slow down


@lean_kernel
def length_of(path: Array) -> float:
    length = 0.0
    for index in range(1, len(path)):
        length += distance(row(path, index - 1), row(path, index))
    return length


@lean_kernel
def _free_waypoints(space: Space, path: Array) -> int:
    """How many waypoints come before the first blocked segment."""
    for index in range(1, len(path)):
        if not is_free(space, row(path, index - 1), row(path, index), 0.0):
            return index
    return len(path)


@kernel
def carried_on(space: Space, path: Array, vehicle: Vector, comfort: float) -> Array:
    """What is left of `path` from the `vehicle`, relaxed towards a gap of `comfort` metres."""
    spacing = max(0.4, 1.3 * (space.radius + space.margin))
    band = np.empty((len(path) + _ELASTIC_WAYPOINTS, 3))
    count = _respace(space, path, vehicle, spacing, band)
    for _ in range(2):
        for index in range(1, min(count - 1, _ELASTIC_WAYPOINTS)):
            _relax(space, band, index, comfort)
    return band[:count]


@kernel
def free_part(space: Space, path: Array, vehicle: Vector, comfort: float, rounds: int) -> Array:
    """`path`, carried on for some `rounds`, as far as it is free. It keeps two waypoints at least."""
    for _ in range(rounds):
        path = carried_on(space, path, vehicle, comfort)
    count = _free_waypoints(space, path)
    if count == 1:
        set_row(path, 1, vehicle)
    return path[: max(count, 2)]


@lean_kernel
def _respace(space: Space, path: Array, vehicle: Vector, spacing: float, band: Array) -> int:
    set_row(band, 0, vehicle)
    count = 1
    for index in range(1, len(path)):
        last, waypoint = row(band, count - 1), row(path, index)
        if index < len(path) - 1:
            following = row(path, index + 1)
            passed = distance(last, following) < max(distance(waypoint, following), distance(last, waypoint))
            if (passed or distance(last, waypoint) < spacing / 2) and is_free(space, last, following, 0.0):
                continue
        while count < _ELASTIC_WAYPOINTS and distance(last, waypoint) > 1.6 * spacing:
            last = between(last, waypoint, spacing / distance(last, waypoint))
            set_row(band, count, last)
            count += 1
        set_row(band, count, waypoint)
        count += 1
    return count


@lean_kernel
def _relax(space: Space, band: Array, index: int, comfort: float) -> None:
    """Move one waypoint downhill in `_energy`."""
    before, here, after = row(band, index - 1), row(band, index), row(band, index + 1)
    behind, ahead = distance(before, here), distance(here, after)
    taut = between(before, after, behind / max(behind + ahead, 1e-9))
    gap, away = gap_and_normal(space, here, comfort)
    wanted = inside_fence(
        space.fence, along(taut, away, 2.0 * (comfort - gap) ** 3 / comfort**2), _FENCE_INSET
    )
    if distance(wanted, here) < 0.002:
        return
    energy = _energy(space, here, taut, gap, comfort)
    for share in (0.8, 0.3, 0.08):
        moved = between(here, wanted, share)
        eased = _energy(space, moved, taut, gap_and_normal(space, moved, comfort)[0], comfort) < energy
        if eased and (_passable(space, before, moved, after) or not _passable(space, before, here, after)):
            set_row(band, index, moved)
            return


@lean_kernel
def _energy(space: Space, point: Vector, taut: Vector, gap: float, comfort: float) -> float:
    crowding, straying = comfort - gap, max(0.0, -fence_gap(space.fence, point, _FENCE_INSET))
    return distance(point, taut) ** 2 + crowding**4 / comfort**2 + 4.0 * straying**2


@lean_kernel
def _passable(space: Space, before: Vector, here: Vector, after: Vector) -> bool:
    return is_free(space, before, here, 0.0) and is_free(space, here, after, 0.0)


@kernel
def extended(space: Space, path: Array, waypoints: Array) -> Array:
    """`path`, and then straight on through the `waypoints` until something is in the way."""
    longer, count = np.empty((len(path) + len(waypoints), 3)), len(path)
    for index in range(count):
        set_row(longer, index, row(path, index))
    for index in range(len(waypoints)):
        last, waypoint = row(longer, count - 1), inside_fence(space.fence, row(waypoints, index), 0.0)
        direction, length = unit(sub(waypoint, last)), distance(last, waypoint)
        free = free_length(space, last, direction, length, 0.0, False)
        set_row(
            longer, count, waypoint if free >= length else along(last, direction, max(free - _SHORT, 0.0))
        )
        count += 1
        if free < length:
            break
    return longer[:count]


@kernel
def straightened(space: Space, path: Array) -> Array:
    """`path`, with the longest of a few short cuts from its start that leaves room to spare."""
    for index in (len(path) - 1, _ELASTIC_WAYPOINTS, 2 * _ELASTIC_WAYPOINTS // 3, _ELASTIC_WAYPOINTS // 3):
        if 1 < index < len(path) and is_free(space, row(path, 0), row(path, index), _SPARE):
            shorter = path[index - 1 :].copy()
            set_row(shorter, 0, row(path, 0))
            return shorter
    return path


def tightened(space: Space, path: Array) -> Array:
    """`path` with its corners cut from both ends, wherever that leaves room to spare."""
    extra = 0.3 * (space.radius + space.margin)
    for number in range(_PASSES):
        pieces, backwards = _PIECES if number else 1, number % 2 == 1
        path = _cut_corners(space, path[::-1].copy() if backwards else path, pieces, extra, backwards)
        path = path[::-1].copy() if backwards else path
    return path


@kernel
def _cut_corners(space: Space, path: Array, pieces: int, extra: float, backwards: bool) -> Array:
    last = (len(path) - 1) * pieces
    cut, count, at = np.empty((last + 1, 3)), 1, 0
    set_row(cut, 0, row(path, 0))
    while at < last:
        start, reached = row(cut, count - 1), (at // pieces + 1) * pieces
        for trying in range(min(last, reached + 8), reached, -1):
            end = _at_piece(path, trying, pieces)
            if is_free(space, end, start, extra) if backwards else is_free(space, start, end, extra):
                reached = trying
                break
        set_row(cut, count, _at_piece(path, reached, pieces))
        count, at = count + 1, reached
    return cut[:count]


@lean_kernel
def _at_piece(path: Array, piece: int, pieces: int) -> Vector:
    index = piece // pieces
    return between(row(path, index), row(path, min(index + 1, len(path) - 1)), piece % pieces / pieces)
