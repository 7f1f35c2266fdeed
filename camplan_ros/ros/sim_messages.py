"""The simulated vehicle's odometry and scans, as ROS messages."""

from __future__ import annotations

import array
import math

import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from nav_msgs.msg import Odometry
from numpy.typing import ArrayLike
from sensor_msgs.msg import LaserScan, PointCloud2, PointField

from camplan_ros.files.sensor import SensorModel
from camplan_ros.jit import Array
from camplan_ros.messages.poses import quaternion_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.stamps import header_at
from camplan_ros.sim.patterns import MID360_LASERS
from camplan_ros.sim.sensor import Scan, Sensor
from camplan_ros.sim.simulation import Simulation

WORLD, BODY, SENSOR = "odom", "base_link", "sensor"

_DATATYPES = {
    "u1": PointField.UINT8,
    "u2": PointField.UINT16,
    "u4": PointField.UINT32,
    "f4": PointField.FLOAT32,
    "f8": PointField.FLOAT64,
}


def odometry_message(simulation: Simulation, epoch: float) -> Odometry:
    state, world_from_body = simulation.odometry(), simulation.odometry_pose()[:3, :3]
    message = Odometry(header=header_at(epoch + (state.stamp or 0), WORLD), child_frame_id=BODY)
    message.pose.pose.position = filled(Point, state.position)
    message.pose.pose.orientation = filled(Quaternion, quaternion_of(world_from_body))
    message.twist.twist.linear = filled(Vector3, state.velocity @ world_from_body)
    message.twist.twist.angular = filled(Vector3, state.yaw_rate * world_from_body[2])
    return message


def laser_scan_message(scan: Scan, sensor: Sensor, epoch: float) -> LaserScan:
    """Its stamp is that of its first beam, as the message's definition asks."""
    view, count = sensor.view, len(scan.ranges)
    step = min(view.horizontal_fov, math.tau) / count
    last = step * (count - 1) / 2
    return LaserScan(
        header=header_at(epoch + scan.stamp + (0.0 if scan.times is None else float(scan.times[0])), SENSOR),
        angle_min=-last,
        angle_max=last,
        angle_increment=step,
        time_increment=sensor.model.sweep / count,
        scan_time=1 / sensor.model.rate,
        range_min=view.min_range,
        range_max=view.max_range,
        ranges=array.array("f", scan.ranges),
    )


def cloud_message(scan: Scan, model: SensorModel, epoch: float) -> PointCloud2:
    """Laid out as the device's driver does it."""
    rows = _DRIVERS.get(model.device, _plain)(scan, model, epoch)
    fields = [
        PointField(name=name, offset=offset, datatype=_DATATYPES[kind.str[1:]], count=1)
        for name, (kind, offset, *_) in (rows.dtype.fields or {}).items()
    ]
    height, width = rows.shape
    return PointCloud2(
        header=header_at(epoch + scan.stamp, SENSOR),
        height=height,
        width=width,
        fields=fields,
        point_step=rows.itemsize,
        row_step=rows.itemsize * width,
        data=array.array("B", rows.tobytes()),
        is_dense=bool(np.isfinite(rows["x"]).all()),
    )


def _plain(scan: Scan, model: SensorModel, epoch: float) -> Array:
    if scan.times is None:
        return _rows(scan.points[None], 12)
    return _rows(scan.points[None], 16, time=("<f4", 12, scan.times))


def _velodyne(scan: Scan, model: SensorModel, epoch: float) -> Array:
    """A row for each firing. `time` is in seconds from the stamp."""
    rings = len(model.rings)
    return _rows(
        scan.points.reshape(-1, rings, 3),
        22,
        intensity=("<f4", 12, 0),
        ring=("<u2", 16, np.arange(rings)),
        time=("<f4", 18, _times(scan).reshape(-1, rings)),
    )


def _ouster(scan: Scan, model: SensorModel, epoch: float) -> Array:
    """A row for each ring, from the top. `t` is in nanoseconds from the stamp, and `range` in millimetres."""
    image = np.arange(len(scan.points)).reshape(model.columns, -1).T[::-1]
    return _rows(
        scan.points[image],
        48,
        intensity=("<f4", 16, 0),
        t=("<u4", 20, np.rint(1e9 * _times(scan))[image]),
        reflectivity=("<u2", 24, 0),
        ring=("<u2", 26, np.arange(len(image))[:, None]),
        ambient=("<u2", 28, 0),
        range=("<u4", 32, np.rint(1e3 * np.nan_to_num(scan.ranges, posinf=0, neginf=0))[image]),
    )


def _livox(scan: Scan, model: SensorModel, epoch: float) -> Array:
    """Zeros stand for no return. `timestamp` is in nanoseconds on the stamp's clock."""
    return _rows(
        np.nan_to_num(scan.points)[None],
        26,
        intensity=("<f4", 12, 0),
        tag=("u1", 16, 0),
        line=("u1", 17, np.arange(len(scan.points)) % MID360_LASERS),
        timestamp=("<f8", 18, 1e9 * (epoch + scan.stamp + _times(scan))),
    )


_DRIVERS = {"vlp16": _velodyne, "os1": _ouster, "mid360": _livox}


def _times(scan: Scan) -> Array:
    return np.zeros(len(scan.points)) if scan.times is None else scan.times.astype(float)


def _rows(points: Array, step: int, **further: tuple[str, int, ArrayLike]) -> Array:
    """(H, W) records of `step` bytes, of (H, W, 3) points and each other field's type, offset and values."""
    columns: dict[str, tuple[str, int, ArrayLike]] = {
        name: ("<f4", 4 * axis, points[..., axis]) for axis, name in enumerate("xyz")
    }
    columns |= further
    kinds, offsets, _ = zip(*columns.values(), strict=True)
    layout = np.dtype({"names": list(columns), "formats": kinds, "offsets": offsets, "itemsize": step})
    rows = np.zeros(points.shape[:2], layout)
    for name, (_, _, values) in columns.items():
        rows[name] = values
    return rows
