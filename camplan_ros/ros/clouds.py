"""PointCloud2 messages: scans in, spheres out."""

from __future__ import annotations

import array
import sys

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.perception.scan import MAX_POINTS

_AXES = ("x", "y", "z")
_SPHERE_FIELDS = (*_AXES, "radius", "vx", "vy", "vz")
_FLOATS: dict[int, np.dtype] = {PointField.FLOAT32: np.dtype("f4"), PointField.FLOAT64: np.dtype("f8")}
_HOST_IS_BIG_ENDIAN = sys.byteorder == "big"


def _stand_in_for_dtype_from_fields(fields: list[PointField], point_step: int) -> np.dtype:
    """For the ROS wheels, which lack sensor_msgs_py."""
    layout = {field.name: (_FLOATS[field.datatype], field.offset) for field in fields}
    formats, offsets = zip(*layout.values(), strict=True)
    return np.dtype({"names": list(layout), "formats": formats, "offsets": offsets, "itemsize": point_step})


# Not its read_points, which takes row padding for points and swaps a big-endian message in place.
try:
    from sensor_msgs_py.point_cloud2 import dtype_from_fields
except ImportError:
    dtype_from_fields = _stand_in_for_dtype_from_fields


def points_of(cloud: PointCloud2) -> Array:
    """The (N, 3) points in the cloud's own frame, invalid returns included. Raises CamplanError."""
    check_layout(cloud)
    if cloud.width * cloud.height == 0:
        return np.empty((0, 3), np.float32)
    record = dtype_from_fields([_field(cloud, axis) for axis in _AXES], point_step=cloud.point_step)
    records: Array = np.ndarray(
        (cloud.height, cloud.width),
        record.newbyteorder(">" if cloud.is_bigendian else "<"),
        buffer=cloud.data,
        strides=(_row_step(cloud), cloud.point_step),
    )
    points = np.empty((*records.shape, 3), np.result_type(*(record[axis] for axis in _AXES)))
    for column, axis in enumerate(_AXES):
        points[..., column] = records[axis]
    return points.reshape(-1, 3)


def check_layout(cloud: PointCloud2) -> None:
    """Raise CamplanError unless `points_of` can read the cloud. Touches none of its data."""
    count = cloud.width * cloud.height
    if count > MAX_POINTS:
        raise CamplanError(f"It has {count:,} points, and the limit is {MAX_POINTS:,}. Thin it first.")
    if count == 0:
        return
    for axis in _AXES:
        _check_field(_field(cloud, axis), cloud.point_step)
    needed = (cloud.height - 1) * _row_step(cloud) + cloud.width * cloud.point_step
    if len(cloud.data) < needed:
        raise CamplanError(
            f"It is truncated: {cloud.width} x {cloud.height} points need {needed:,} bytes, "
            f"but it has {len(cloud.data):,}. Check the driver's width, height and steps."
        )


def sphere_cloud(header: Header, centers: Array, radii: Array, velocities: Array) -> PointCloud2:
    """One point a sphere, with the float32 fields x y z radius vx vy vz."""
    rows = np.column_stack([centers, radii, velocities]).astype(np.float32)
    fields = [
        PointField(name=name, offset=4 * column, datatype=PointField.FLOAT32, count=1)
        for column, name in enumerate(_SPHERE_FIELDS)
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=fields,
        is_bigendian=_HOST_IS_BIG_ENDIAN,
        point_step=4 * len(fields),
        row_step=rows.nbytes,
        data=array.array("B", rows.tobytes()),
        is_dense=True,
    )


def _row_step(cloud: PointCloud2) -> int:
    """Bytes from row to row. Some publishers leave it at zero."""
    return max(cloud.row_step, cloud.width * cloud.point_step)


def _field(cloud: PointCloud2, axis: str) -> PointField:
    for field in cloud.fields:
        if field.name == axis:
            # Some publishers leave the count at zero, which sensor_msgs_py refuses.
            return PointField(name=axis, offset=field.offset, datatype=field.datatype, count=1)
    names = [field.name for field in cloud.fields]
    raise CamplanError(f"It has no field {axis!r}, only {names}. Have the driver publish x, y and z.")


def _check_field(field: PointField, point_step: int) -> None:
    if field.datatype not in _FLOATS:
        raise CamplanError(
            f"Its field {field.name!r} has datatype {field.datatype}, but must be FLOAT32 (7) or "
            "FLOAT64 (8). Have the driver publish metres as floats."
        )
    if field.offset + _FLOATS[field.datatype].itemsize > point_step:
        raise CamplanError(
            f"Its field {field.name!r}, at offset {field.offset}, does not fit in a point_step of "
            f"{point_step}. Check the driver's layout."
        )
