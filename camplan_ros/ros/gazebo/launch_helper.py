"""The launch file's helper node: each vehicle's autopilot, its tf for RViz, its take-off and its subject."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from camplan_ros.messages.poses import turn_of
from camplan_ros.ros.gazebo.autopilot import Autopilot, SubjectRelay
from camplan_ros.ros.gazebo.vehicle import SdfVehicle
from camplan_ros.ros.inputs.tf import Broadcaster

_RETRY_TIME = 1.0  # seconds
_SPIN_TIME = 0.1


def run_launch_helper(vehicles: Sequence[SdfVehicle], *, bridge: bool) -> None:
    """Until interrupted. With `bridge`, it also does the work of ros_gz_bridge."""
    with contextlib.ExitStack() as cleanup:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(rclpy.try_shutdown)
        node = Node("camplan_crew", namespace=vehicles[0].ros_namespace, start_parameter_services=False)
        if bridge:
            from camplan_ros.ros.gazebo.bridge import Bridge, Transport

            transport = cleanup.enter_context(contextlib.closing(Transport(node)))
            Bridge(node, transport, vehicles)
            while not transport.has_world:
                time.sleep(_SPIN_TIME)
            transport.connect()
        _broadcast_frames(node, vehicles)
        for vehicle in vehicles:
            Autopilot(node, vehicle)
            set_off = SubjectRelay(node, vehicle).start if vehicle.follows else lambda: None
            if vehicle.config().vehicle.wheeled:
                set_off()
            else:
                _TakeOff(node, vehicle, set_off)
        executor = rclpy.get_global_executor()
        executor.add_node(node)
        while True:
            executor.spin_once(_SPIN_TIME)


class _TakeOff:
    """Asks until the node, which may be compiling or waiting for odometry, agrees. Calls `then` once."""

    def __init__(self, node: Node, vehicle: SdfVehicle, then: Callable[[], None]) -> None:
        self._then = then
        self._client: Any = node.create_client(Trigger, vehicle.ros_name("takeoff"))
        self._answer: Future | None = None
        self._timer = node.create_timer(_RETRY_TIME, self._ask)

    def _ask(self) -> None:
        if self._answer is not None and not self._answer.done():
            return
        if self._answer is not None and getattr(self._answer.result(), "success", False):
            self._timer.cancel()
            self._then()
        elif self._client.service_is_ready():
            self._answer = self._client.call_async(Trigger.Request())


def _broadcast_frames(node: Node, vehicles: Sequence[SdfVehicle]) -> None:
    moving = Broadcaster(node)

    def send(odometry: Odometry) -> None:
        place, attitude = odometry.pose.pose.position, odometry.pose.pose.orientation
        pose = Transform(translation=Vector3(x=place.x, y=place.y, z=place.z), rotation=attitude)
        moving.send(
            [TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id, transform=pose)]
        )

    Broadcaster(node, static=True).send([_mount(vehicle) for vehicle in vehicles])
    for vehicle in vehicles:
        node.create_subscription(Odometry, vehicle.ros_name("odom"), send, 1)


def _mount(vehicle: SdfVehicle) -> TransformStamped:
    mount = vehicle.config().mount
    x, y, z, w = turn_of(mount.roll, mount.pitch, mount.yaw).tolist()
    pose = Transform(
        translation=Vector3(x=mount.x, y=mount.y, z=mount.z), rotation=Quaternion(x=x, y=y, z=z, w=w)
    )
    return TransformStamped(
        header=Header(frame_id=vehicle.body_frame), child_frame_id=mount.frame, transform=pose
    )
