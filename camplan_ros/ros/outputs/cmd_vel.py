"""The cmd_vel topic."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.duration import Duration
from rclpy.node import Node

from camplan_ros.config import Config
from camplan_ros.jit import Array
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.ros.clock import every, header_at
from camplan_ros.ros.outputs.handover import Handover
from camplan_ros.state import Setpoint, VehicleState

_DEPTH = 10
_DELIVERY_TIME = 0.2  # seconds that the last message is given to arrive
_LOOK_PERIOD = 1.0  # seconds between looks at the subscribers


class CmdVel:
    """What flies gets a twist on every tick, as it must hold its place. Wheels get one only when needed."""

    def __init__(self, node: Node, odometry: OdometryHistory, config: Config) -> None:
        self._node, self._odometry, self._stamped = node, odometry, config.control.stamped_cmd_vel
        self._publisher = node.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", _DEPTH)
        self._handover = Handover(config.control.rate) if config.vehicle.wheeled else None
        every(_LOOK_PERIOD, node, self._check_subscribers)

    def was_taken_over(self, state: VehicleState) -> bool:
        """Whether someone else has driven the vehicle since the topic fell silent."""
        return self._handover is not None and self._handover.was_driven(state)

    def send(self, setpoint: Setpoint, state: VehicleState, now: float, *, has_work: bool) -> None:
        twist = self._handover.twist(setpoint, state, has_work=has_work) if self._handover else setpoint.twist
        if twist is not None:
            self._publish(twist, now)

    def send_stop(self, now: float) -> None:
        """Many controllers obey their last message for ever. A topic that is silent stays so."""
        if not (self._handover and self._handover.is_silent):
            self._publish(np.zeros(4), now)

    def wait_for_delivery(self) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=_DELIVERY_TIME))

    def _publish(self, command: Array, now: float) -> None:
        x, y, z, yaw_rate = command.tolist()
        twist = Twist(linear=Vector3(x=x, y=y, z=z), angular=Vector3(z=yaw_rate))
        header = header_at(now, self._odometry.base_frame)
        self._publisher.publish(TwistStamped(header=header, twist=twist) if self._stamped else twist)

    def _check_subscribers(self) -> None:
        """The type differs from one ROS release to the next, and a mismatch is otherwise silent."""
        topic, (ours, other) = self._publisher.topic_name, ("Twist", "TwistStamped")
        if self._stamped:
            ours, other = other, ours
        wanted = {each.topic_type for each in self._node.get_subscriptions_info_by_topic(topic)}
        if wanted == {f"geometry_msgs/msg/{other}"}:
            self._node.get_logger().warning(
                f"{topic} carries {ours}, but its subscribers take {other}, and so get nothing. "
                f"Set control.stamped_cmd_vel to {str(not self._stamped).lower()}.",
                once=True,
            )
