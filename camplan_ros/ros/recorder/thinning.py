"""Makes a cloud smaller."""

from __future__ import annotations

import array
import sys
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from camplan_ros.errors import CamplanError
from camplan_ros.messages.clouds import TIME_FIELDS, records_of

_FEWEST = 2000  # points, under which a scan would no longer show a room


def is_a_scan(message: Any) -> bool:
    """A cloud of which any point can be spared, unlike one of spheres."""
    is_cloud = isinstance(message, PointCloud2) and message.width * message.height > 0
    return is_cloud and all(field.name != "radius" for field in message.fields)


def thinned(cloud: PointCloud2, most_bytes: float) -> PointCloud2:
    """Some of its returns, with only the fields that the node reads. One that is malformed has none."""
    given = {field.name: field for field in cloud.fields}
    names = ("x", "y", "z", *[name for name in TIME_FIELDS if name in given][:1])
    try:
        records = records_of(cloud, names)
    except CamplanError:
        return PointCloud2(header=cloud.header)
    packed: Any = np.dtype([(name, records.dtype[name].newbyteorder("=")) for name in names])
    (returns,) = np.nonzero((np.isfinite(records["x"]) & (records["x"] != 0)).ravel())
    count = min(len(returns), max(int(most_bytes / packed.itemsize), _FEWEST))
    # A stride would keep only some of a lidar's beams.
    chosen = np.sort(np.random.default_rng(0).choice(returns, count, replace=False, shuffle=False))
    data = records[np.divmod(chosen, records.shape[1])].astype(packed).tobytes()
    return PointCloud2(
        header=cloud.header,
        height=1,
        width=count,
        fields=[
            PointField(name=name, offset=packed.fields[name][1], datatype=given[name].datatype, count=1)
            for name in names
        ],
        is_bigendian=sys.byteorder == "big",
        point_step=packed.itemsize,
        row_step=len(data),
        data=array.array("B", data),
    )
