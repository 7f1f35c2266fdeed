"""PointCloud2 messages: scans, subjects and spheres.

sensor_msgs_py's read_points would take row padding for points, and swap a big-endian message in place.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from camplan_ros.checks import checked_spheres
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.perception.scan import MAX_POINTS
from camplan_ros.world.snapshot import Spheres

_AXES = ("x", "y", "z")
_BALL, _VELOCITY = (*_AXES, "radius"), ("vx", "vy", "vz")
SPHERE_FIELDS = (*_BALL, *_VELOCITY)
_TYPES = dict(enumerate(map(np.dtype, ("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8")), start=1))
_FLOATS = (7, 8)  # PointField's datatypes
TIME_FIELDS = ("time", "t", "timestamp", "time_stamp", "offset_time", "time_offset")
_INTEGERS = ("id", "interest", *TIME_FIELDS)  # the fields that may be such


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
    check_layout(cloud, names)
    if cloud.width * cloud.height == 0:
        return np.empty((0, len(names)), np.float32)
    record = _record(_fields(cloud, names), cloud.point_step)
    records: Array = np.ndarray(
        (cloud.height, cloud.width),
        record.newbyteorder(">" if cloud.is_bigendian else "<"),
        buffer=cloud.data,
        strides=(_row_step(cloud), cloud.point_step),
    )
    rows = np.empty((*records.shape, len(names)), np.result_type(*(record[name] for name in names)))
    for column, name in enumerate(names):
        rows[..., column] = records[name]
    return rows.reshape(-1, len(names))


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
