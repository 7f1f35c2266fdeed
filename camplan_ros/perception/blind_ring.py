"""Finds an edge that lies under a sensor's lowest beams, where the floor before it has never shown.

That is so at the start, and round a corner. Those beams draw a ring on the floor. Where an edge cuts it, an
arc of it drops away.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import quick_atan2
from camplan_ros.geometry.vectors import Vector, as_vector, origin_of, row, set_row, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.floor_gaps import CELL, PROVEN, FloorWindow, Gaps, cell_in
from camplan_ros.perception.scan import ScanSetup
from camplan_ros.world.body import reach_of
from camplan_ros.world.seen import BIN, COLUMNS

_STEADY_FOR, _STEADY = 12, 0.03  # bearings of floor before the break; and metres of height between two
_SPARE = 0.22  # metres from the turning body, at least: an edge's sphere and the margin
_SHORTEST_ARC = 4  # bearings
_BASELINE = 0.3  # metres between the two returns that give the slope of the lower ground
_HIDDEN = 0.5  # metres of floor that have not shown; floor_gaps.py finds what lies within less
_SLOPE_ERROR = 0.03
_STRETCH = 4  # cells, at least, that give a slope of the floor


def edges_on_chords(points: Array, setup: ScanSetup, max_step: float) -> Array:
    """(K, 3) places on the chords of such arcs: a straight edge lies there, and a corner farther away."""
    eye = setup.world_from_sensor[:3, 3]
    runs, heights = _ring(points, as_vector(eye)).T
    places = [np.empty((0, 3))]
    for sense in (1, -1):
        for last in _breaks(heights[::sense], max_step):
            order = (np.arange(COLUMNS)[::sense])[(last + np.arange(COLUMNS)) % COLUMNS]
            level, count = (
                heights[order[0]],
                np.argmax(heights[np.roll(order, -1)] > heights[order[0]] - max_step),
            )
            if (
                count >= _SHORTEST_ARC
                and level + eye[2] < setup.body[2] + max_step + _STEADY * runs[order[0]]
            ):
                turns = np.linspace(0.0, count * BIN, 2 * count)
                chord = max(math.cos(turns[-1] / 2), 0.0) / np.maximum(np.cos(turns - turns[-1] / 2), 1e-3)
                reach = np.maximum(runs[order[0]] * chord, reach_of(setup.shape) + _SPARE)
                bearings = (order[0] + 0.5) * BIN - math.pi + sense * turns
                offsets = reach * np.cos(bearings), reach * np.sin(bearings), np.full(len(turns), level)
                places.append(eye + np.column_stack(offsets))
    return np.concatenate(places)


@kernel
def add_hidden_drops(
    points: Array,
    setup: ScanSetup,
    floor: FloorWindow,
    known: Array,
    tilt: Vector,
    limits: Vector,
    gaps: Gaps,
) -> None:
    """Mark the last floor before lower ground that no slope could join to it, and no `known` edge explains.

    `tilt` is the floor's gradient at the vehicle, and `limits` begins with its greatest step and slope.
    """
    eye, places = origin_of(setup.world_from_sensor), np.full((COLUMNS, 3), np.nan)
    lowest = _ring(points, eye)
    slopes = _slopes_beyond(points, eye, lowest, limits[1])
    for column in range(COLUMNS):
        run, height = lowest[column]
        if height < 0.0:
            angle = (column + 0.5) * BIN - math.pi
            beam = math.cos(angle), math.sin(angle), height / run
            set_row(
                places, column, _hidden_drop(setup, floor, known, beam, run, slopes[column], tilt, limits[0])
            )
    for column in range(COLUMNS):
        if not np.isnan(places[np.arange(column, column + _SHORTEST_ARC) % COLUMNS, 0]).any():
            for each in range(column, column + _SHORTEST_ARC):
                x, y, z = places[each % COLUMNS]
                i, j, inside = cell_in(floor, x, y)
                if inside:
                    gaps.seen[i, j], gaps.heights[i, j] = PROVEN, z


@lean_kernel
def _hidden_drop(
    setup: ScanSetup,
    floor: FloorWindow,
    known: Array,
    beam: Vector,
    run: float,
    lower_slope: float,
    tilt: Vector,
    max_step: float,
) -> Vector:
    """Its place, or NaN. The `beam` is a level direction and a rise, and lands after that `run`."""
    (x, y, z), upper_slope = (
        origin_of(setup.world_from_sensor),
        min(beam[0] * tilt[0] + beam[1] * tilt[1], 0.0),
    )
    to_body = beam[0] * (setup.body[0] - x) + beam[1] * (setup.body[1] - y)
    since, level = max(to_body + reach_of(setup.shape) + _SPARE, 0.0), setup.body[2]
    level += upper_slope * (since - to_body)
    landing, none = z + run * beam[2], (math.nan, math.nan, math.nan)
    for stride in range(1, int(run / (CELL / 2))):
        along = stride * CELL / 2
        i, j, inside = cell_in(floor, x + along * beam[0], y + along * beam[1])
        if not inside or known[i, j]:
            return none
        if along > since and floor.heights[i, j] > landing + max_step:
            since, level = along, floor.heights[i, j]
    hidden, pierced_at = run - since, (level - z) / beam[2]
    last_slope = _slope_before(floor, (x + since * beam[0], y + since * beam[1], level), beam)
    drop = level - landing + min(upper_slope, lower_slope, last_slope) * hidden
    is_edge = pierced_at - since > _HIDDEN and drop > max_step + _SLOPE_ERROR * hidden
    return (x + (since + CELL) * beam[0], y + (since + CELL) * beam[1], level) if is_edge else none


@lean_kernel
def _slope_before(floor: FloorWindow, place: Vector, beam: Vector) -> float:
    """Of the floor that leads along the `beam` to `place`. A lip is no slope: it must have begun earlier."""
    middle = _floor_before(floor, place, beam)
    first = _floor_before(floor, middle, beam)
    return max(2 * _rise(first, middle), _rise(middle, place))


@lean_kernel
def _floor_before(floor: FloorWindow, place: Vector, beam: Vector) -> Vector:
    """A stretch back along the `beam`; or `place`, if no floor has shown there."""
    for stride in range(_STRETCH, 3 * _STRETCH):
        x, y = place[0] - stride * CELL * beam[0], place[1] - stride * CELL * beam[1]
        i, j, inside = cell_in(floor, x, y)
        if inside and not math.isnan(floor.heights[i, j]):
            return x, y, floor.heights[i, j]
    return place


@lean_kernel
def _rise(start: Vector, end: Vector) -> float:
    x, y, z = sub(end, start)
    return z / max(math.sqrt(x * x + y * y), CELL)


@kernel
def _ring(points: Array, eye: Vector) -> Array:
    """(COLUMNS, 2): the run and the height from the `eye` of the steepest return at each bearing; or inf."""
    ring, rises = np.full((COLUMNS, 2), np.inf), np.full(COLUMNS, np.inf)
    for index in range(len(points)):
        column, run, z = _polar(sub(row(points, index), eye))
        if z < rises[column] * run:
            ring[column, 0], ring[column, 1], rises[column] = run, z, z / run
    return ring


@kernel
def _slopes_beyond(points: Array, eye: Vector, ring: Array, max_slope: float) -> Array:
    """Downhill, of the ground on which the `ring` lies. It is level at a wall, and steep if nothing shows."""
    slopes, nearest = np.full(COLUMNS, -max_slope), np.full(COLUMNS, np.inf)
    for index in range(len(points)):
        column, run, z = _polar(sub(row(points, index), eye))
        farther, rise = run - ring[column, 0], z - ring[column, 1]
        if _BASELINE < math.hypot(farther, rise) < nearest[column] and farther > -_BASELINE:
            nearest[column] = math.hypot(farther, rise)
            slopes[column] = min(max(rise / max(farther, CELL), -max_slope), 0.0)
    return slopes


@lean_kernel
def _polar(offset: Vector) -> tuple[int, float, float]:
    x, y, z = offset
    return int((quick_atan2(y, x) + math.pi) / BIN) % COLUMNS, math.sqrt(x * x + y * y), z


def _breaks(heights: Array, max_step: float) -> list[int]:
    """The last bearings of steady floor, before one that is much lower."""
    with np.errstate(invalid="ignore"):
        changes = np.roll(heights, -1) - heights
    is_steady = np.all([np.abs(np.roll(changes, ago)) < _STEADY for ago in range(1, _STEADY_FOR)], axis=0)
    return np.flatnonzero(is_steady & (changes < -max_step - _STEADY)).tolist()
