"""The space that a sensor has seen to be empty."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.angles import azimuth_and_elevation
from camplan_ros.geometry.lattice import Cell, cell_of
from camplan_ros.geometry.vectors import ZERO, Vector, add, along, distance, norm, origin_of, sub, turned_into
from camplan_ros.jit import Array, lean_kernel

SEEN_CELL = 0.25  # metres
BIN = math.radians(2)  # the side of a bin of direction
COLUMNS, ROWS = 180, 90
CLOSE = 1.0  # metres within which cells are too coarse to tell a direction in view from one outside it
_STANDING = 0.02  # metres of level travel, which have no flanks
_STOREY = 0.4  # metres above or below a viewpoint that count as its own height


class FieldOfView(NamedTuple):
    """A sensor's field of view, in radians about its x axis."""

    half_width: float
    lowest: float
    highest: float


class ViewHistory(NamedTuple):
    """From where the sensors have looked. Distances are in metres."""

    poses: Array  # (N, 4, 4), the newest first; the last row of each holds its View and its range
    stamps: Array  # (N,), in seconds
    flank: float  # to either side of the vehicle's path, which must have been in view
    start: Vector  # where the vehicle was at the first scan
    presumed: float  # from the start, within which nothing can stand
    blind: float  # from the start, within which the body is in space that is too near to have shown


class SeenSpace(NamedTuple):
    cells: Array  # a window on the world's lattice; true where seen
    corner: Cell  # the window's first cell
    fov: FieldOfView
    world_from_sensor: Array  # at the latest scan
    depths: Array  # how far that scan saw in each bin
    slopes: tuple[float, float]  # the least and greatest z of a unit heading that the sensor can look along
    views: ViewHistory
    everything: bool = False  # all space counts as seen
    cell: float = SEEN_CELL

    @property
    def all_round(self) -> bool:
        """Whether the vehicle may go one way and face another."""
        return self.everything or self.fov.half_width > 3.0

    @staticmethod
    def nothing() -> SeenSpace:
        cells, depths = np.zeros((1, 1, 1), bool), np.zeros((COLUMNS, ROWS))
        views = ViewHistory(np.empty((0, 4, 4)), np.empty(0), 0.0, ZERO, 0.0, 0.0)
        return SeenSpace(cells, (0, 0, 0), FieldOfView(0.0, 0.0, 0.0), np.eye(4), depths, (0.0, 0.0), views)


@lean_kernel
def bin_of(azimuth: float, elevation: float) -> tuple[int, int]:
    column, row = int((azimuth + math.pi) * (1 / BIN)), int((elevation + math.pi / 2) * (1 / BIN))
    return min(column, COLUMNS - 1), min(row, ROWS - 1)


@lean_kernel
def in_view(view: FieldOfView, azimuth: float, elevation: float, inset: float) -> bool:
    """Whether a direction lies `inset` radians or more inside the edges of the view."""
    across = (view.half_width > 3.13) | (abs(azimuth) <= view.half_width - inset)
    return across & (view.lowest + inset <= elevation) & (elevation <= view.highest - inset)


@lean_kernel
def is_seen(seen: SeenSpace, point: Vector) -> bool:
    if seen.everything:
        return True
    x, y, z = cell_of(point, seen.cell)
    i, j, k = x - seen.corner[0], y - seen.corner[1], z - seen.corner[2]
    shape = seen.cells.shape
    return 0 <= i < shape[0] and 0 <= j < shape[1] and 0 <= k < shape[2] and seen.cells[i, j, k]


@lean_kernel
def may_enter(seen: SeenSpace, point: Vector, vehicle: Vector) -> bool:
    """Whether `point` has been seen, or is close to the `vehicle` in a direction that is clear now.

    Close by, a narrow view does not hold the whole body, so both flanks must have been looked at too.
    """
    offset = sub(point, vehicle)
    if norm(offset) < CLOSE and not math.isnan(unviewed_flank(seen, point, vehicle, 0.0)[0]):
        return False
    if is_seen(seen, point):
        return True
    azimuth, elevation = azimuth_and_elevation(turned_into(seen.world_from_sensor, offset))
    close = norm(offset) < min(CLOSE, seen.depths[bin_of(azimuth, elevation)])
    return norm(offset) < 1e-6 or (close and in_view(seen.fov, azimuth, elevation, 0.0))


@lean_kernel
def unviewed_flank(seen: SeenSpace, point: Vector, vehicle: Vector, spare: float) -> Vector:
    """A place `spare` metres beside the `vehicle`, were it at `point`, that no sensor has faced; or NaN."""
    x, y, _ = sub(point, vehicle)
    if not (seen.everything or seen.fov.half_width > 3.0 or math.hypot(x, y) < _STANDING):
        width = (seen.views.flank + spare) / math.hypot(x, y)
        for side in (width, -width):
            flank = add(point, (-y * side, x * side, 0.0))
            if not _was_faced(seen.views, flank):
                return flank
    return math.nan, math.nan, math.nan


@lean_kernel
def _was_faced(views: ViewHistory, point: Vector) -> bool:
    for pose in views.poses:
        offset = sub(point, origin_of(pose))
        is_level = abs(offset[2]) < _STOREY + norm(offset) / 2 and norm(offset) < pose[3, 3]
        if is_level and abs(azimuth_and_elevation(turned_into(pose, offset))[0]) <= pose[3, 0]:
            return True
    return distance(point, views.start) < views.presumed


@lean_kernel
def ray_in_sight(seen: SeenSpace, origin: Vector, direction: Vector, length: float, backwards: bool) -> float:
    """How much of `length` the vehicle could see before it got there.

    It can turn to face any heading, but a path too steep for its view has to be seen already.
    `backwards` says that it will travel the ray from its far end.
    """
    slope = -direction[2] if backwards else direction[2]
    if seen.everything or seen.slopes[0] <= slope <= seen.slopes[1]:
        return length
    steps = math.ceil(length / (SEEN_CELL / 2))
    spare = math.copysign(SEEN_CELL / 2, slope)  # the motion strays a little from its path
    for step in range(1, steps + 1):
        x, y, z = along(origin, direction, length * step / steps)
        if not (is_seen(seen, (x, y, z)) and is_seen(seen, (x, y, z + spare))):
            return length * (step - 1) / steps
    return length
