"""Builds the messages that drivers and estimators send. Importing it skips a test where ROS is absent."""

import array
import math
import time

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import Point, PoseStamped, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2, PointField

from camplan_ros.ros.clock import header_at
from camplan_ros.ros.outputs.display import sphere_cloud

DATATYPES = {"u1": 2, "u2": 4, "u4": 6, "f4": 7, "f8": 8}
XYZ = (("x", 0, "f4"), ("y", 4, "f4"), ("z", 8, "f4"))


def cloud(points, fields=XYZ, step=12, *, height=1, padding=0, order="<", stamp=0.0, frame="base_link"):
    """Every byte that is not x, y or z is 0xFF, which reads as NaN."""
    points = np.asarray(points).reshape(height, -1, 3)
    width = points.shape[1]
    row_step = width * step + padding
    data = bytearray(b"\xff" * (height * row_step))
    for name, offset, kind in fields:
        if name in ("x", "y", "z") and width:
            column = np.ndarray((height, width), order + kind, data, offset, (row_step, step))
            column[:] = points[..., "xyz".index(name)]
    return PointCloud2(
        header=header_at(stamp, frame),
        height=height,
        width=width,
        fields=[PointField(name=n, offset=at, datatype=DATATYPES[kind], count=1) for n, at, kind in fields],
        is_bigendian=order == ">",
        point_step=step,
        row_step=row_step,
        data=array.array("B", data),
    )


def laser_scan(ranges, first=-math.pi, step=math.pi / 180, *, stamp=0.0, frame="base_link", **fields):
    fields = {"angle_max": first + step * (len(ranges) - 1), "range_min": 0.1, "range_max": 12.0, **fields}
    ranges = array.array("f", np.asarray(ranges, np.float32).tobytes())
    message = LaserScan(header=header_at(stamp, frame), angle_min=first, angle_increment=step, **fields)
    message.ranges.extend(ranges)  # The setter of some releases refuses infinity.
    return message


def camera_info(width, height, focal, frame="optical"):
    cx, cy = (width - 1) / 2, (height - 1) / 2
    matrix = [focal, 0.0, cx, 0.0, focal, cy, 0.0, 0.0, 1.0]
    return CameraInfo(header=header_at(0.0, frame), width=width, height=height, k=matrix)


def depth_image(metres, frame="optical"):
    rows = np.nan_to_num(1e3 * metres, posinf=0).round().astype("<u2")
    (height, width), data = rows.shape, array.array("B", rows.tobytes())
    layout = {"height": height, "width": width, "step": 2 * width, "encoding": "16UC1"}
    return Image(header=header_at(0.0, frame), data=data, **layout)


def ranges_to(discs, world_from_laser, angles):
    """How far each beam goes before it meets one of the upright cylinders: rows of x, y and radius."""
    beams = np.column_stack([np.cos(angles), np.sin(angles)]) @ world_from_laser[:2, :2].T
    offsets, radii = np.array(discs)[:, :2] - world_from_laser[:2, 3], np.array(discs)[:, 2]
    along = beams @ offsets.T
    with np.errstate(invalid="ignore"):
        ranges = along - np.sqrt(radii**2 - (offsets**2).sum(axis=1) + along**2)
    return np.where(ranges > 0, ranges, np.inf).min(axis=1)


def spheres(rows, stamp=0.0, frame="odom"):
    """Rows of x, y, z, radius, vx, vy and vz."""
    rows = np.reshape(rows, (-1, 7))
    return sphere_cloud(header_at(stamp, frame), rows[:, :3], rows[:, 3], rows[:, 4:])


def subjects(rows, stamp=0.0, frame="odom", id_type="u4"):
    """Rows of x, y, z, id and interest."""
    kinds = {"x": "f4", "y": "f4", "z": "f4", "id": id_type, "interest": "f4"}
    records = np.array([tuple(row) for row in rows], list(kinds.items()))
    fields = [(name, records.dtype.fields[name][1], kind) for name, kind in kinds.items()]
    message = cloud(np.zeros((len(rows), 3)), fields, records.itemsize, stamp=stamp, frame=frame)
    message.data = array.array("B", records.tobytes())
    return message


def _xyz(kind, values):
    return kind(**{axis: float(value) for axis, value in zip("xyz", values, strict=True)})


def odometry(stamp, position=(0, 0, 0), yaw=0.0, velocity=(0, 0, 0), frame="odom", child="base_link"):
    message = Odometry(header=header_at(stamp, frame), child_frame_id=child)
    message.pose.pose.position = _xyz(Point, position)
    message.pose.pose.orientation = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    message.twist.twist.linear = _xyz(Vector3, velocity)
    return message


def target(position, frame="odom", yaw=0.0, stamp=0.0):
    message = PoseStamped(header=header_at(stamp, frame))
    message.pose.position = _xyz(Point, position)
    message.pose.orientation = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return message


def route(waypoints, frame="odom"):
    return Path(header=header_at(0.0, frame), poses=[target(waypoint, frame="") for waypoint in waypoints])


def transform(parent, child, position=(0, 0, 0), rpy=(0, 0, 0), stamp=0.0):
    message = TransformStamped(header=header_at(stamp, parent), child_frame_id=child)
    message.transform.translation = _xyz(Vector3, position)
    xyzw = Rotation.from_euler("xyz", rpy).as_quat().tolist()
    message.transform.rotation = Quaternion(**dict(zip("xyzw", xyzw, strict=True)))
    return message


class Tf:
    """With the QoS of tf2's broadcasters, and apart from the code under test."""

    def __init__(self, node):
        from tf2_msgs.msg import TFMessage

        self._node, self._kind, self._fixed, self._publishers = node, TFMessage, [], {}

    def fix(self, *transforms):
        self._fixed += transforms
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher("/tf_static", latched).publish(self._kind(transforms=self._fixed))

    def send(self, *transforms, topic="/tf"):
        self._publisher(topic, 100).publish(self._kind(transforms=list(transforms)))

    def until_heard(self):
        spin_until(self._node, self._publisher("/tf", 100).get_subscription_count)

    def _publisher(self, topic, qos):
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(self._kind, topic, qos)
        return self._publishers[topic]


def as_array(vector):
    return np.array([vector.x, vector.y, vector.z])


def spin_until(node, condition, patience=60.0, explain=str):
    """The patience only ends a failed test; it is no measure of speed."""
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, f"It never happened.\n{explain()}"
        node.executor.spin_once(0.02)


def grid(boxes, value=100, frame="odom"):
    """20 m across, with that `value` in each box of least and greatest x, and least and greatest y."""
    x, y = np.meshgrid(*[np.arange(-9.95, 10, 0.1)] * 2)
    inside = np.any([(x > x0) & (x < x1) & (y > y0) & (y < y1) for x0, x1, y0, y1 in boxes], axis=0)
    message = OccupancyGrid(header=header_at(0.0, frame), data=(value * inside).ravel().tolist())
    message.info.resolution, message.info.width, message.info.height = 0.1, 200, 200
    message.info.origin.position = Point(x=-10.0, y=-10.0)
    return message
