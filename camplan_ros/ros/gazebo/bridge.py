"""Carries and converts the vehicles' topics between Gazebo and ROS, where there is no ros_gz_bridge."""

from __future__ import annotations

import array
import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Twist, Vector3
from gz.msgs11.laserscan_pb2 import LaserScan as GazeboScan
from gz.msgs11.odometry_pb2 import Odometry as GazeboOdometry
from gz.msgs11.pointcloud_packed_pb2 import PointCloudPacked
from gz.msgs11.twist_pb2 import Twist as GazeboTwist
from gz.transport14 import Node as GazeboNode
from gz.transport14 import SubscribeOptions
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from std_msgs.msg import Header

from camplan_ros.ros.gazebo.vehicle import CLOCK, BridgedTopic, SdfVehicle

_BACKLOG = 1000  # messages; the oldest give way
_DEPTH = 10


class Transport:
    """Close it before the node: Gazebo's threads must not call into one that has gone."""

    def __init__(self, node: Node) -> None:
        self._gazebo = GazeboNode()
        self._arrived: deque[tuple[str, Callable[[Any], object], Any, bytes]] = deque(maxlen=_BACKLOG)
        self._wake = node.create_guard_condition(self._deliver)
        self._closed = self._is_connected = False
        self._waiting: list[tuple[Any, str, Callable[[Any], object]]] = []
        self._silent: set[str] = set()
        self._publishers: dict[str, Any] = {}

    @property
    def unconnected(self) -> list[str]:
        """The topics on which nothing has come yet, or to which Gazebo does not listen."""
        unsubscribed = [
            topic for topic, publisher in self._publishers.items() if not publisher.has_connections()
        ]
        return sorted([*self._silent, *unsubscribed])

    @property
    def has_world(self) -> bool:
        """Whether Gazebo has loaded one."""
        return any(re.fullmatch(r"/world/[^/]+/control", name) for name in self._gazebo.service_list())

    def connect(self) -> None:
        """Call it once Gazebo `has_world`.

        A subscriber makes itself known in a single datagram, which the flood of those at the start can drop.
        """
        self._is_connected = True
        while self._waiting:
            self.subscribe(*self._waiting.pop())

    def subscribe(self, kind: Any, topic: str, callback: Callable[[Any], object]) -> None:
        """It takes effect with `connect`."""

        def receive(content: bytes, _about: object) -> None:
            if not self._closed:
                self._arrived.append((topic, callback, kind, content))
                self._wake.trigger()

        self._silent.add(topic)
        if self._is_connected:
            self._gazebo.subscribe_raw(topic, receive, kind.DESCRIPTOR.full_name, SubscribeOptions())
        else:
            self._waiting.append((kind, topic, callback))

    def advertise(self, kind: Any, topic: str) -> Any:
        publisher = self._gazebo.advertise(topic, kind)
        self._publishers[topic] = publisher
        return publisher

    def call_async(self, service: str, request: Any) -> None:
        """Call a service, and do not wait: the bindings would hold the GIL that its answer needs."""
        self._gazebo.request_raw(
            service, request.SerializeToString(), request.DESCRIPTOR.full_name, "gz.msgs.Boolean", 0
        )

    def close(self) -> None:
        self._closed = True
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)

    def _deliver(self) -> None:
        while self._arrived:
            topic, callback, kind, content = self._arrived.popleft()
            self._silent.discard(topic)
            callback(kind.FromString(content))


class Bridge:
    """/clock follows the odometry: Gazebo's own ticks too often for Python, even while paused."""

    def __init__(self, node: Node, transport: Transport, vehicles: Sequence[SdfVehicle]) -> None:
        self._node, self._transport = node, transport
        self._clock = node.create_publisher(Clock, CLOCK.ros_topic_name, _DEPTH)
        for vehicle in vehicles:
            for topic in vehicle.topics:
                if topic.direction == "ROS_TO_GZ":
                    self._to_gazebo(topic)
                else:
                    self._to_ros(topic, keeps_time=topic.ros_topic_name == vehicles[-1].ros_name("raw_odom"))

    def _to_gazebo(self, topic: BridgedTopic) -> None:
        gazebo_type, ros_type, convert = _CONVERSIONS[topic.gz_type_name]
        publisher = self._transport.advertise(gazebo_type, topic.gz_topic_name)
        self._node.create_subscription(
            ros_type, topic.ros_topic_name, lambda message: publisher.publish(convert(message)), _DEPTH
        )

    def _to_ros(self, topic: BridgedTopic, keeps_time: bool) -> None:
        gazebo_type, ros_type, convert = _CONVERSIONS[topic.gz_type_name]
        publisher = self._node.create_publisher(ros_type, topic.ros_topic_name, _DEPTH)

        def forward(original: Any) -> None:
            message = convert(original)
            publisher.publish(message)
            if keeps_time:
                self._clock.publish(Clock(clock=message.header.stamp))

        self._transport.subscribe(gazebo_type, topic.gz_topic_name, forward)


def ros_odometry(odometry: Any) -> Odometry:
    pose, twist = odometry.pose, odometry.twist
    message = Odometry(header=_header(odometry), child_frame_id=_frame(odometry, "child_frame_id"))
    orientation = Quaternion(**_xyz(pose.orientation), w=pose.orientation.w)
    message.pose.pose = Pose(position=Point(**_xyz(pose.position)), orientation=orientation)
    message.twist.twist = Twist(linear=Vector3(**_xyz(twist.linear)), angular=Vector3(**_xyz(twist.angular)))
    return message


def ros_cloud(cloud: Any) -> PointCloud2:
    # The two number their data types alike, but Gazebo from 0 and ROS from 1.
    fields = [
        PointField(name=field.name, offset=field.offset, datatype=field.datatype + 1, count=field.count)
        for field in cloud.field
    ]
    return PointCloud2(
        header=_header(cloud),
        height=cloud.height,
        width=cloud.width,
        fields=fields,
        is_bigendian=cloud.is_bigendian,
        point_step=cloud.point_step,
        row_step=cloud.row_step,
        data=array.array("B", cloud.data),
        is_dense=cloud.is_dense,
    )


def ros_scan(scan: Any) -> LaserScan:
    return LaserScan(
        header=_header(scan),
        angle_min=scan.angle_min,
        angle_max=scan.angle_max,
        angle_increment=scan.angle_step,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=array.array("f", scan.ranges),
    )


def gazebo_twist(twist: Twist) -> GazeboTwist:
    return GazeboTwist(linear=_xyz(twist.linear), angular=_xyz(twist.angular))


def _xyz(vector: Any) -> dict[str, Any]:
    return {"x": vector.x, "y": vector.y, "z": vector.z}


def _header(message: Any) -> Header:
    stamp = message.header.stamp
    return Header(stamp=Time(sec=stamp.sec, nanosec=stamp.nsec), frame_id=_frame(message, "frame_id"))


def _frame(message: Any, key: str) -> str:
    return next((entry.value[0] for entry in message.header.data if entry.key == key), "").replace("::", "/")


_CONVERSIONS: dict[str, tuple[Any, Any, Any]] = {
    "gz.msgs.LaserScan": (GazeboScan, LaserScan, ros_scan),
    "gz.msgs.Odometry": (GazeboOdometry, Odometry, ros_odometry),
    "gz.msgs.PointCloudPacked": (PointCloudPacked, PointCloud2, ros_cloud),
    "gz.msgs.Twist": (GazeboTwist, Twist, gazebo_twist),
}
