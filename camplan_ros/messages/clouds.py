"""PointCloud2 messages: scans, subjects and spheres.

sensor_msgs_py's read_points would take row padding for points, and swap a big-endian message in place.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from camplan_ros.checks import checked_spheres
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.perception.deskew import LONGEST_SWEEP
from camplan_ros.perception.scan import MAX_POINTS
from camplan_ros.world.snapshot import Spheres

_AXES = ("x", "y", "z")
_BALL, _VELOCITY = (*_AXES, "radius"), ("vx", "vy", "vz")
SPHERE_FIELDS = (*_BALL, *_VELOCITY)
_TYPES = dict(enumerate(map(np.dtype, ("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8")), start=1))
_FLOATS = (7, 8)  # PointField's datatypes
TIME_FIELDS = ("time", "t", "timestamp", "time_stamp", "offset_time", "time_offset")
_INTEGERS = ("id", "interest", *TIME_FIELDS)  # the fields that may be such
_DESKEWED_TOPIC = re.compile("deskew|undistort|registered|rectified", re.IGNORECASE)
_SHORTEST = 1e-3  # seconds; nanoseconds that end sooner are some other unit


def points_of(cloud: Any) -> Array:
    """The (N, 3) points in the cloud's own frame, invalid returns included. Raises CamplanError."""
    return columns_of(cloud, _AXES)


def spheres_of(cloud: Any) -> Spheres:
    """In the cloud's own frame, and at rest if it has no velocities. Raises CamplanError."""
    has_velocities = any(field.name in _VELOCITY for field in cloud.fields)
    rows = columns_of(cloud, SPHERE_FIELDS if has_velocities else _BALL)
    rows = checked_spheres(rows[:, :3], rows[:, 3], rows[:, 4:] if has_velocities else None)
    return Spheres(rows[:, :3], rows[:, 3], rows[:, 4:])


def check_layout(cloud: Any, names: tuple[str, ...] = _AXES) -> None:
    """Raise CamplanError unless the fields with those `names` can be read. Touches none of the data."""
    count = cloud.width * cloud.height
    if count > MAX_POINTS:
        raise CamplanError(f"It has {count:,} points, and the limit is {MAX_POINTS:,}. Thin it first.")
    if count == 0:
        return
    for field in _fields(cloud, names):
        _check_field(field, cloud.point_step)
    needed = (cloud.height - 1) * _row_step(cloud) + cloud.width * cloud.point_step
    if len(cloud.data) < needed:
        raise CamplanError(
            f"It is truncated: {cloud.width} x {cloud.height} points need {needed:,} bytes, "
            f"but it has {len(cloud.data):,}. Check the driver's width, height and steps."
        )


def columns_of(cloud: Any, names: tuple[str, ...]) -> Array:
    """A row for each point, and a column for each named field. Raises CamplanError."""
    if cloud.width * cloud.height == 0:
        return np.empty((0, len(names)), np.float32)
    records = records_of(cloud, names)
    kinds = (records.dtype[name].newbyteorder("=") for name in names)
    rows = np.empty((*records.shape, len(names)), np.result_type(*kinds))
    for column, name in enumerate(names):
        rows[..., column] = records[name]
    return rows.reshape(-1, len(names))


def records_of(cloud: Any, names: tuple[str, ...]) -> Array:
    """Those fields in the cloud's own bytes, by row and column. Raises CamplanError."""
    check_layout(cloud, names)
    return np.ndarray(
        (cloud.height, cloud.width),
        _record(_fields(cloud, names), cloud.point_step).newbyteorder(">" if cloud.is_bigendian else "<"),
        buffer=cloud.data,
        strides=(_row_step(cloud), cloud.point_step),
    )


def _record(fields: list[Any], point_step: int) -> np.dtype:
    layout = {field.name: (_TYPES[field.datatype], field.offset) for field in fields}
    formats, offsets = zip(*layout.values(), strict=True)
    return np.dtype({"names": list(layout), "formats": formats, "offsets": offsets, "itemsize": point_step})


def _row_step(cloud: Any) -> int:
    """Bytes from row to row. Some publishers leave it at zero."""
    return max(cloud.row_step, cloud.width * cloud.point_step)


def _fields(cloud: Any, names: tuple[str, ...]) -> list[Any]:
    given = {field.name: field for field in cloud.fields}
    for name in (name for name in names if name not in given):
        wanted = f"{', '.join(names[:-1])} and {names[-1]}"
        raise CamplanError(f"It has no field {name!r}, only {list(given)}. Have the driver publish {wanted}.")
    return [given[name] for name in names]


def _check_field(field: Any, point_step: int) -> None:
    if field.datatype not in (_TYPES if field.name in _INTEGERS else _FLOATS):
        raise CamplanError(
            f"Its field {field.name!r} has datatype {field.datatype}, but must be FLOAT32 (7) or "
            "FLOAT64 (8). Have the driver publish metres as floats."
        )
    if field.offset + _TYPES[field.datatype].itemsize > point_step:
        raise CamplanError(
            f"Its field {field.name!r}, at offset {field.offset}, does not fit in a point_step of "
            f"{point_step}. Check the driver's layout."
        )


def is_deskewed(topic: str) -> bool:
    """Whether its name says so. A node that corrects a cloud often leaves the times in it."""
    return bool(_DESKEWED_TOPIC.search(topic))


def times_of(cloud: Any) -> Array | None:
    """(N,) seconds from the stamp; None if it has none, or only one for all. Raises CamplanError.

    Velodyne's `time` is seconds from the stamp, which is by default the last packet's. Ouster's `t` is
    nanoseconds from it. Hesai's `timestamp` is seconds, and Livox's nanoseconds, on the stamp's clock.
    FAST-LIO keeps times in `curvature`, which is not read, as it has moved the points already.
    """
    given = {field.name for field in cloud.fields}
    if not (name := next((each for each in TIME_FIELDS if each in given), "")):
        return None
    values = columns_of(cloud, (name,))[:, 0]
    # A slot with no return may hold 0 or NaN, whatever the clock.
    filled = values[np.isfinite(values) & (values != 0)]
    if not len(filled) or values.min() == values.max():
        return None
    low, high = float(filled.min()), float(filled.max())
    unit, origin = _scale_of(name, low, high, seconds_of(cloud.header.stamp), values.dtype.kind == "f")
    low, high = (low, high) if origin else (min(low, 0.0), max(high, 0.0))
    # NaN comes out of fmax as `low`.
    times = np.fmin(np.fmax(values, low, dtype=float), high)
    return ((times - origin / unit) * unit).astype(np.float32)


def _scale_of(name: str, low: float, high: float, stamp: float, is_float: bool) -> tuple[float, float]:
    """The seconds in a unit, and the stamp's time on the points' clock. Raises CamplanError."""
    scales = [(1.0, 0.0), (1.0, stamp), (1e-9, stamp)] if is_float else []
    scales += [(1e-9, 0.0)] * (1e-9 * max(high, -low) >= _SHORTEST)

    def reach(scale: tuple[float, float]) -> float:
        first, last = low * scale[0] - scale[1], high * scale[0] - scale[1]
        return max(last - first, -first, last)

    if fitting := [scale for scale in scales if reach(scale) <= LONGEST_SWEEP]:
        return min(fitting, key=reach)
    raise CamplanError(
        f"Its field {name!r} runs from {low:.12g} to {high:.12g}, but must be seconds or nanoseconds, from "
        f"the stamp or on its clock, and within {LONGEST_SWEEP:g} s of the stamp and of each other."
    )
