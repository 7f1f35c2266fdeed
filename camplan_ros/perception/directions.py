"""Bins of direction, for many points at once.

Loops that only do arithmetic are kept apart from those that branch or look things up,
so that the compiler can run them on several points at a time.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.range_image import FINE_BIN, FINE_COLUMNS, FINE_ROWS
from camplan_ros.world.seen import BIN, COLUMNS, ROWS

BATCH = 1024  # points, whose working arrays fit the processor's first cache


@lean_kernel
def flat_row(flat: Array, index: int) -> Vector:
    """One of the points of an array that is `flat`: x, y, z, x, y, z and so on."""
    return flat[3 * index], flat[3 * index + 1], flat[3 * index + 2]


@kernel
def new_columns(count: int) -> Array:
    """Room for points in single precision, a column each: the layout that the compiler does best with."""
    return np.empty((3, count), np.float32)


@lean_kernel
def column_of(points: Array, index: int) -> Any:
    return points[0, index], points[1, index], points[2, index]


@lean_kernel
def set_column(points: Array, index: int, point: Any) -> None:
    points[0, index], points[1, index], points[2, index] = point


@lean_kernel
def in_single(point: Vector) -> Any:
    return np.float32(point[0]), np.float32(point[1]), np.float32(point[2])


@lean_kernel
def polar_of(offset: Any) -> tuple[float, float, float]:
    """The depth, azimuth and elevation of an `offset` in single precision."""
    x, y, z = offset
    return math.sqrt(x * x + y * y + z * z), _atan2(y, x), _atan2(z, math.sqrt(x * x + y * y))


@lean_kernel
def _atan2(y: Any, x: Any) -> Any:
    """`quick_atan2` in single precision, in which division is three times as fast."""
    single = np.float32
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), single(1e-30))
    angle = ratio * (single(math.pi / 4) + (single(1) - ratio) * (single(0.2447) + single(0.0663) * ratio))
    angle = single(math.pi / 2) - angle if abs(y) > abs(x) else angle
    return math.copysign(single(math.pi) - angle if x < 0.0 else angle, y)


@lean_kernel
def flat_bin(azimuth: Any, elevation: Any) -> Any:
    """`bin_of` in single precision, as a place in a flattened table of COLUMNS by ROWS. NaN gets any."""
    return np.int16(_step_of(azimuth, BIN, COLUMNS) * ROWS + _step_of(elevation, BIN, ROWS))


@lean_kernel
def flat_bins(azimuth: Any, elevation: Any) -> tuple[Any, Any]:
    """The same, and the place in the table of fine bins."""
    column, line = _step_of(azimuth, FINE_BIN, FINE_COLUMNS), _step_of(elevation, FINE_BIN, FINE_ROWS)
    column, line, half = np.uint16(column), np.uint16(line), np.uint16(1)
    return np.int16((column >> half) * ROWS + (line >> half)), np.uint16(column * FINE_ROWS + line)


@lean_kernel
def _step_of(angle: Any, size: float, steps: int) -> Any:
    single = np.float32
    step = angle * single(1 / size) + single(steps / 2)
    return np.int32(min(max(single(0), step), single(steps - 1)))
