"""Marks the space that each scan shows to be empty."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.lattice import Cell, cell_of
from camplan_ros.geometry.vectors import Vector, add, distance, origin_of, row, scale, sub, turned_into
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.range_image import (
    column_of,
    flat_bin,
    in_single,
    new_columns,
    polar_of,
    set_column,
)
from camplan_ros.perception.scan import Scan, ScanSetup
from camplan_ros.world.body import reach_of
from camplan_ros.world.seen import SEEN_CELL, FieldOfView, SeenSpace, ViewHistory, in_view

_START_BUBBLE = 0.2  # metres that the vehicle may move any way at the start
_SLOPE_INSET = math.radians(5)  # a path keeps this far inside the view's upper and lower edge
_PITCH_SCANS = 50  # a vehicle tilts to accelerate; over this many scans only the mount's pitch remains
_MOST = 128
_MOVED, _TURNED = 0.25, 0.06  # metres and radians from one viewpoint to the next

Shape = tuple[int, ...]


class Visibility:
    """`seen` is a window that moves with the vehicle, wide enough to stop in from full speed."""

    def __init__(self) -> None:
        self.seen = SeenSpace.nothing()
        self._started, self._viewpoints = False, Viewpoints()
        self._primary, self._scans, self._pitch = "", 0, 0.0

    def update(
        self, scan: Scan, stamp: float, config: Config, reach: float, sensor: str, primary: str
    ) -> None:
        """`reach` is the farthest of any sensor. Only the `primary` says where the vehicle can look."""
        setup, width = scan.setup, window_width(reach, config)
        across, up = math.ceil(width / SEEN_CELL), math.ceil(min(width, 4.0) / SEEN_CELL)
        x, y, z = cell_of(setup.body, SEEN_CELL)
        x, y, z = x - across, y - across, z - up
        cells = moved_window(
            self.seen.cells, self.seen.corner, (x, y, z), (2 * across + 1, 2 * across + 1, 2 * up + 1)
        )
        _mark(cells.reshape(len(cells), -1), cells.shape[2], (x, y, z), setup, scan.depths.ravel())
        if not self._started:
            _mark_bubble(cells, (x, y, z), setup.body)
        cells[across, across, up] = self._started = True
        views = self._viewpoints.add(sensor, setup, stamp, float(config.safety.margin))
        if sensor != primary:
            self.seen = self.seen._replace(cells=cells, corner=(x, y, z), views=views)
            return
        self._primary, self._scans = sensor, self._scans + 1 if sensor == self._primary else 1
        self.seen = SeenSpace(
            cells, (x, y, z), setup.fov, setup.world_from_sensor, scan.depths, self._slopes(scan), views
        )

    def _slopes(self, scan: Scan) -> tuple[float, float]:
        view, forward_z = scan.setup.fov, scan.setup.world_from_sensor[2, 0]
        self._pitch += (math.asin(min(max(forward_z, -1), 1)) - self._pitch) / min(self._scans, _PITCH_SCANS)
        lowest, highest = view.lowest + self._pitch, view.highest + self._pitch
        inset = min(_SLOPE_INSET, (highest - lowest) / 4)
        # A view that barely dips below level must leave some way down.
        edges = (
            max(lowest + min(inset, abs(lowest) / 3), -1.571),
            min(highest - min(inset, abs(highest) / 3), 1.571),
        )
        # Level flight is always planned: if it cannot be seen, the vehicle waits and says so.
        return min(math.sin(edges[0]), -0.02) - 1e-6, max(math.sin(edges[1]), 0.02) + 1e-6


def window_width(reach: float, config: Config) -> float:
    """Metres from the vehicle to the window's edge."""
    braking = config.vehicle.max_speed**2 / config.vehicle.usable_acceleration
    return min(max(6.0, 2.0 + 1.2 * braking), reach, 20.0)


def moved_window(
    old_cells: Array, old_corner: Shape, corner: Shape, shape: Shape, fill: float = False
) -> Array:
    """A new window at `corner`, holding what it shares with the old one."""
    cells = np.full(shape, fill, old_cells.dtype)
    new, old = [], []
    for start, size, old_start, old_size in zip(corner, shape, old_corner, old_cells.shape, strict=True):
        first, end = max(start, old_start), min(start + size, old_start + old_size)
        if first >= end:
            return cells
        new.append(slice(first - start, end - start))
        old.append(slice(first - old_start, end - old_start))
    cells[tuple(new)] = old_cells[tuple(old)]
    return cells


@lean_kernel
def _center_of(corner: Cell, i: int, j: int, k: int) -> Vector:
    return scale((corner[0] + i + 0.5, corner[1] + j + 0.5, corner[2] + k + 0.5), SEEN_CELL)


@lean_kernel
def _mark_bubble(cells: Array, corner: Cell, body: Vector) -> None:
    """It is narrower than a cell, so it lies in the 27 about the window's middle."""
    for cell in range(27):
        i, j = cells.shape[0] // 2 + cell // 9 - 1, cells.shape[1] // 2 + cell // 3 % 3 - 1
        k = cells.shape[2] // 2 + cell % 3 - 1
        cells[i, j, k] |= distance(_center_of(corner, i, j, k), body) < _START_BUBBLE


@kernel
def _mark(slices: Array, layers: int, corner: Cell, setup: ScanSetup, clear: Array) -> None:
    """Mark the cells where the view would hold the whole body, with no return before them.

    Each of the `slices` is the window at one x, flattened. `clear` is how far each bin was seen.
    """
    pose, size = setup.world_from_sensor, slices.shape[1]
    offsets, bins, depths = new_columns(size), np.empty(size, np.int16), np.empty(size, np.float32)
    for cell in range(size):
        offset = sub(_center_of(corner, 0, cell // layers, cell % layers), origin_of(pose))
        set_column(offsets, cell, turned_into(pose, offset))
    for i in range(len(slices)):
        _look_at(setup, offsets, scale(row(pose, 0), i * SEEN_CELL), bins, depths)
        cells = slices[i]
        for cell in range(size):
            cells[cell] |= depths[cell] < clear[np.uint16(bins[cell])]


@lean_kernel
def _look_at(setup: ScanSetup, offsets: Array, shift: Vector, bins: Array, depths: Array) -> None:
    """Fill in the bin and depth of each column of `offsets`; inf where the view would not hold the body."""
    view, radius, shift = FieldOfView(*in_single(setup.fov)), reach_of(setup.shape), in_single(shift)
    widest_inset = 0.7 * min(view.half_width, (view.highest - view.lowest) / 2)
    radius, most_inset, farthest = in_single((radius, widest_inset, setup.sure_reach - radius - SEEN_CELL))
    for index in range(len(bins)):
        depth, azimuth, elevation = polar_of(add(column_of(offsets, index), shift))
        inside = in_view(view, azimuth, elevation, min(radius / depth, most_inset))
        depths[index] = depth if inside & (depth < farthest) else np.float32(math.inf)
        bins[index] = flat_bin(azimuth, elevation)


class Viewpoints:
    """From where the sensors have looked, for the places that the seen cells are too coarse for."""

    def __init__(self) -> None:
        self._kept: deque[tuple[Array, float]] = deque(maxlen=_MOST)
        self._last: dict[str, Array] = {}  # that was kept, for each sensor
        self._start: tuple[float, float, float] | None = None

    def add(self, sensor: str, setup: ScanSetup, stamp: float, margin: float) -> ViewHistory:
        viewpoint, (x, y, z), body = setup.world_from_sensor.copy(), setup.body, setup.shape
        viewpoint[3] = *setup.fov, setup.sure_reach
        if body.height:  # Wheels plan in the plane z = 0.
            viewpoint[2, 3] = z = 0.0
        self._start = self._start or (x, y, z)
        poses, stamps = zip((viewpoint, stamp), *self._kept, strict=True)
        last = self._last.get(sensor)
        if last is None or _differ(viewpoint, last):
            self._last[sensor] = viewpoint
            self._kept.appendleft((viewpoint, stamp))
        flank, blind = body.side + body.rounding + margin / 2, setup.min_range - reach_of(body)
        return ViewHistory(
            np.array(poses), np.array(stamps), flank, self._start, reach_of(body) + margin, blind
        )


def _differ(one: Array, other: Array) -> bool:
    has_turned = one[3, 0] < 3.0 and one[:3, 0] @ other[:3, 0] < math.cos(_TURNED)
    return bool(has_turned) or math.dist(one[:3, 3], other[:3, 3]) > _MOVED
