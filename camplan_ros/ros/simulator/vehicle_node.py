"""A node that plays a simulated vehicle, apart from any other ROS in this process; and its messages."""

from __future__ import annotations

import array
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import rclpy
from geometry_msgs.msg import Point, Quaternion, Vector3
from nav_msgs.msg import Odometry
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan, PointCloud2, PointField

from camplan_ros.files.sensor import SensorModel
from camplan_ros.jit import Array
from camplan_ros.messages.poses import quaternion_of
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.fields import filled
from camplan_ros.sim.sensor import SimScan, SimSensor
from camplan_ros.sim.simulation import Simulation

WORLD, BODY, SENSOR = "odom", "base_link", "sensor"

_DATATYPES = {"uint32": PointField.UINT32, "float32": PointField.FLOAT32, "float64": PointField.FLOAT64}


@contextmanager
def private_node(name: str) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """A node in a context of its own, which leaves signals alone, and the executor that spins it.

    End its peers first. They drop their subscriptions when it goes, and the wheels' Fast DDS can spin for
    ever if it hears of that while it closes.
    """
    with ExitStack() as cleanup:
        context = Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(context.try_shutdown)
        node = Node(name, context=context, start_parameter_services=False)
        cleanup.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        cleanup.callback(executor.shutdown)
        executor.add_node(node)
        yield node, executor


def odometry_message(simulation: Simulation, epoch: float) -> Odometry:
    state, world_from_body = simulation.odometry(), simulation.odometry_pose()[:3, :3]
    message = Odometry(header=header_at(epoch + (state.stamp or 0), WORLD), child_frame_id=BODY)
    message.pose.pose.position = filled(Point, state.position)
    message.pose.pose.orientation = filled(Quaternion, quaternion_of(world_from_body))
    message.twist.twist.linear = filled(Vector3, state.velocity @ world_from_body)
    message.twist.twist.angular = filled(Vector3, state.yaw_rate * world_from_body[2])
    return message


def laser_scan_message(scan: SimScan, sensor: SimSensor, epoch: float) -> LaserScan:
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


def cloud_message(scan: SimScan, model: SensorModel, epoch: float) -> PointCloud2:
    """x, y, z, and a sweep's times as the device's driver writes them.

    A driver's other fields would take it past 512 KB, where Fast DDS loses clouds and holds up odometry.
    """
    columns = _columns(scan, model.device, epoch)
    rows = np.empty(len(scan.points), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    if model.device == "os1":  # as with its driver's `organized: false`
        rows = rows[np.isfinite(scan.ranges)]
    fields = [
        PointField(name=name, offset=offset, datatype=_DATATYPES[kind.name], count=1)
        for name, (kind, offset, *_) in (rows.dtype.fields or {}).items()
    ]
    return PointCloud2(
        header=header_at(epoch + scan.stamp, SENSOR),
        height=1,
        width=len(rows),
        fields=fields,
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        data=array.array("B", rows.tobytes()),
        is_dense=bool(np.isfinite(rows["x"]).all()),
    )


def _columns(scan: SimScan, device: str, epoch: float) -> dict[str, Array]:
    points = np.nan_to_num(scan.points) if device == "mid360" else scan.points  # zeros for no return
    columns = dict(zip("xyz", points.astype("<f4").T, strict=True))
    if scan.times is None:
        return columns
    if device == "os1":  # nanoseconds from the stamp
        return columns | {"t": np.rint(1e9 * scan.times.astype(float)).astype("<u4")}
    if device == "mid360":  # nanoseconds on the stamp's clock
        return columns | {"timestamp": 1e9 * (epoch + scan.stamp + scan.times.astype("<f8"))}
    return columns | {"time": scan.times.astype("<f4")}  # Velodyne's: seconds from the stamp
