"""Spheres as a PointCloud2."""

from __future__ import annotations

import array
import sys

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from camplan_ros.jit import Array
from camplan_ros.messages.clouds import SPHERE_FIELDS


def sphere_cloud(header: Header, centers: Array, radii: Array, velocities: Array) -> PointCloud2:
    """One point a sphere, with the float32 fields x y z radius vx vy vz."""
    rows = np.column_stack([centers, radii, velocities]).astype(np.float32)
    fields = [
        PointField(name=name, offset=4 * column, datatype=PointField.FLOAT32, count=1)
        for column, name in enumerate(SPHERE_FIELDS)
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=fields,
        is_bigendian=sys.byteorder == "big",
        point_step=4 * len(fields),
        row_step=rows.nbytes,
        data=array.array("B", rows.tobytes()),
        is_dense=True,
    )
