"""Finds floor that should have shown and has not: a beam skims the last of it, and goes on below its plane.

On a hilltop the last beams that land only graze the ground, so the next pierce nothing. A beam that goes
under floor that is known has been mirrored, and says nothing.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.angles import quick_atan2
from camplan_ros.geometry.vectors import Vector, dot, origin_of, row, scale
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.scan import DROPPED, Scan
from camplan_ros.world.seen import BIN, COLUMNS, ROWS

CELL, SIZE = 0.1, 141  # metres; and cells across the window round the vehicle
SEEN_FROM_AFAR, SEEN_AT_BEST = 1, 2  # the second by the steepest beams, so that going nearer shows no more
PROVEN = 5  # at once, by the lower ground beyond
_STRIDE = 0.07  # metres along a beam
_MOST_BEAMS = 6000
_UPHILL, _STEEPEST_BEAM = 0.1, -6.0  # rise over run, of the beams that are followed
_SKIMMING = 0.5  # metres past the last floor, within which a beam must meet its plane
_GRAZING, _SQUARELY = 0.03, 0.08  # rise over run of that plane to a beam: for any gap; and at best
_STEEPEST_FEW = 0.035  # radians
_MARKED = 4  # strides past the last floor
_FADING = math.exp(-_STRIDE / 0.35)  # of the floor's weight in its slope, for each stride
_BASELINE, _LEVEL_CHANGE = 0.08, 0.15  # metres: the least spread that gives a slope; a jump to other floor
_TILT_ERROR, _SLOPE_ERROR = 0.005, 0.02
_SECTORS, _RING = 128, 0.25  # and metres
_RISE, _RUN = 2, 3  # the columns of a beam, after its level direction


class FloorWindow(NamedTuple):
    """Arrays of SIZE by SIZE cells, of which the first begins at `x` and `y`."""

    heights: Array  # NaN where no floor has shown
    x: float
    y: float


class Gaps(NamedTuple):
    seen: Array  # 0, SEEN_FROM_AFAR, SEEN_AT_BEST or PROVEN
    heights: Array  # at which the floor should have been, if it sloped down all that it may


@lean_kernel
def cell_in(floor: FloorWindow, x: float, y: float) -> tuple[int, int, bool]:
    i, j = math.floor((x - floor.x) * (1 / CELL)), math.floor((y - floor.y) * (1 / CELL))
    return i, j, 0 <= i < SIZE and 0 <= j < SIZE


@kernel
def floor_gaps(scan: Scan, floor: FloorWindow, max_step: float, max_slope: float) -> Gaps:
    """Wheels take `max_step` metres, and a rise of `max_slope` for each."""
    beams, eye = _beams(scan), origin_of(scan.setup.world_from_sensor)
    gaps, steepest = Gaps(np.zeros((SIZE, SIZE), np.uint8), np.empty((SIZE, SIZE))), np.full(COLUMNS, np.inf)
    for beam in beams:
        if beam[_RUN] < math.inf:
            steepest[_bearing_of(beam)] = min(steepest[_bearing_of(beam)], beam[_RISE])
    highest = _highest_floor(floor, eye)
    for beam in beams:
        length = min(beam[_RUN], SIZE * CELL)
        over = highest[_sector_of(beam[0], beam[1]) % _SECTORS, int(length / _RING)]
        if over - min(length * beam[_RISE], 0.0) <= max_step:  # It pierces nothing, as is true of most.
            continue
        run, height, slope = _last_floor(floor, eye, beam, max_step, max_slope)
        if run > 0.0:
            is_steepest = math.atan(beam[_RISE]) < math.atan(steepest[_bearing_of(beam)]) + _STEEPEST_FEW
            is_steepest |= beam[_RISE] < -max_slope and beam[_RUN] < math.inf  # it would have met any ramp
            seen = SEEN_AT_BEST if is_steepest and slope - beam[_RISE] > _SQUARELY else SEEN_FROM_AFAR
            for stride in range(1, _MARKED + 1):
                along = run + stride * _STRIDE
                i, j, inside = cell_in(floor, eye[0] + along * beam[0], eye[1] + along * beam[1])
                lowest = height - max_slope * (stride - 1) * _STRIDE
                if inside and not floor.heights[i, j] > lowest - max_step:
                    gaps.seen[i, j], gaps.heights[i, j] = max(gaps.seen[i, j], seen), lowest
    return gaps


@kernel
def _highest_floor(floor: FloorWindow, eye: Vector) -> Array:
    """Over the `eye`, in each sector round it, out to each ring."""
    highest = np.full((_SECTORS, int(SIZE * CELL / _RING) + 1), -np.inf)
    for i in range(SIZE):
        for j in range(SIZE):
            if not math.isnan(floor.heights[i, j]):
                x, y = floor.x + (i + 0.5) * CELL - eye[0], floor.y + (j + 0.5) * CELL - eye[1]
                near = max(math.sqrt(x * x + y * y) - CELL, 1e-6)
                middle, ring = _sector_of(x, y), min(int(near / _RING), highest.shape[1] - 1)
                spread = 1 + int(min(CELL / near / math.tau, 0.5) * _SECTORS)
                for sector in range(middle - spread, middle + spread + 1):
                    rings = highest[sector % _SECTORS]
                    rings[ring] = max(rings[ring], floor.heights[i, j] - eye[2])
    for rings in highest:
        for ring in range(1, len(rings)):
            rings[ring] = max(rings[ring], rings[ring - 1])
    return highest


@lean_kernel
def _sector_of(x: float, y: float) -> int:
    return int((quick_atan2(y, x) + math.pi) * (_SECTORS / math.tau))


@lean_kernel
def _bearing_of(beam: Array) -> int:
    return int((quick_atan2(beam[1], beam[0]) + math.pi) / BIN) % COLUMNS


@kernel
def _beams(scan: Scan) -> Array:
    """(K, 4): some of those that returned, and two for each bin that was silent, whose run is inf."""
    pose, (half_width, lowest, highest) = scan.setup.world_from_sensor, scan.setup.fov
    beams, count = np.empty((2 * _MOST_BEAMS + 2 * COLUMNS * ROWS, 4)), 0
    share = _MOST_BEAMS / max(scan.returns, 1)
    for index in range(len(scan.bins)):
        is_picked = index * 0.6180339887 % 1.0 < 1.5 * share  # A stride could fall on a few rings alone.
        if is_picked and scan.bins[index] != DROPPED and count < 2 * _MOST_BEAMS:
            count += _put(pose, scale(row(scan.beams, index), 1.0), 1.0, beams[count])
    for line in range(ROWS):
        elevation = (line + 0.5 - ROWS / 2) * BIN
        for half in range(2 * COLUMNS if lowest - BIN / 4 < elevation < highest + BIN / 4 else 0):
            azimuth, level = (half + 0.5 - COLUMNS) * BIN / 2, math.cos(elevation)
            if scan.depths[half // 2, line] == math.inf and abs(azimuth) < half_width - BIN:
                direction = level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)
                count += _put(pose, direction, math.inf, beams[count])
    return beams[:count]


@lean_kernel
def _put(world_from_sensor: Array, offset: Vector, times: float, beam: Array) -> bool:
    x, y = dot(row(world_from_sensor, 0), offset), dot(row(world_from_sensor, 1), offset)
    run = math.sqrt(x * x + y * y) + 1e-9
    beam[0], beam[1] = x / run, y / run
    beam[_RISE], beam[_RUN] = dot(row(world_from_sensor, 2), offset) / run, run * times
    return _STEEPEST_BEAM < beam[_RISE] < _UPHILL


@lean_kernel
def _last_floor(floor: FloorWindow, eye: Vector, beam: Array, max_step: float, max_slope: float) -> Vector:
    """The run, height and slope of the floor that a beam skims and then pierces; or a run of 0."""
    n = t = z = tt = tz = 0.0
    last = found = (0.0, 0.0, math.nan)
    for stride in range(1, int(min(beam[_RUN], SIZE * CELL) / _STRIDE) + 1):
        run = stride * _STRIDE
        i, j, inside = cell_in(floor, eye[0] + run * beam[0], eye[1] + run * beam[1])
        if not inside:
            break
        height, own = floor.heights[i, j] - eye[2], run * beam[_RISE]
        if height > own + max_step and run < beam[_RUN] - 2 * CELL:
            return 0.0, 0.0, 0.0
        n, t, z, tt, tz = _FADING * n, _FADING * t, _FADING * z, _FADING * tt, _FADING * tz
        off = height - last[1] - last[2] * (run - last[0])  # NaN with no floor, or no slope
        joins = run - last[0] < 1.5 * _STRIDE and height > last[1] - max_slope * 2 * _STRIDE
        if joins or not (math.isnan(height) or (off < -max_step / 2 and _skims(last, beam))):
            kept = 0.0 if abs(off) > _LEVEL_CHANGE else 1.0
            n, t, z = kept * n + 1.0, kept * t + run, kept * z + height
            tt, tz = kept * tt + run * run, kept * tz + run * height
            spread = tt / n - (t / n) ** 2
            slope = (tz / n - t * z / n**2) / spread if spread > _BASELINE**2 else math.nan
            last = run, height, slope
        elif not found[0] and _pierces(last, beam, run, max_step):
            found = last
    if not found[0] and _pierces(last, beam, min(beam[_RUN], SIZE * CELL), max_step):
        found = last
    return found[0], found[1] + eye[2], found[2]


@lean_kernel
def _tolerance(since: float, run: float, max_step: float) -> float:
    return max_step + _TILT_ERROR * since + _SLOPE_ERROR * (run - since)


@lean_kernel
def _skims(floor: Vector, beam: Array) -> bool:
    run, height, slope = floor
    incidence = slope - beam[_RISE]
    return incidence > _GRAZING and run * beam[_RISE] - height < _SKIMMING * incidence


@lean_kernel
def _pierces(floor: Vector, beam: Array, run: float, max_step: float) -> bool:
    """At that `run`. Floor that climbs may level off."""
    since, height, slope = floor
    depth = height + min(slope, 0.0) * (run - since) - run * beam[_RISE]
    return _skims(floor, beam) and depth > _tolerance(since, run, max_step)
