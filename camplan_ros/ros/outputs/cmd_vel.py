"""A wheeled vehicle's cmd_vel topic: when it is the node's, and when it is left to a joystick."""

from __future__ import annotations

import math

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.duration import Duration
from rclpy.node import Node

from camplan_ros.config import Config
from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.ros.clock import every, header_at
from camplan_ros.state import Setpoint, VehicleState

_STOP_TIME = 0.5  # seconds of zeros, since one alone may be lost
_AT_REST = 1e-3  # m/s and rad/s
_NUDGE = 0.1  # metres and radians, and those a second, beyond which someone else has driven
_DEPTH = 10
_DELIVERY_TIME = 0.2  # seconds that the last message is given to arrive
_LOOK_PERIOD = 1.0  # seconds between looks at the subscribers


def is_at_rest(setpoint: Setpoint) -> bool:
    return bool(np.abs([*setpoint.velocity, setpoint.yaw_rate]).max() < _AT_REST)


class Handover:
    """With nothing to do, the node brakes, sends zeros and falls silent. It starts silent."""

    def __init__(self, rate: float) -> None:
        self._stop_ticks, self._zeros_left = math.ceil(_STOP_TIME * rate), 0
        self._left_at: VehicleState | None = None

    @property
    def is_silent(self) -> bool:
        return not self._zeros_left

    def twist(self, setpoint: Setpoint, state: VehicleState, *, has_work: bool) -> Array | None:
        """What to send on this tick, if anything."""
        if has_work:
            self._zeros_left, self._left_at = self._stop_ticks, None
            return setpoint.twist
        if self.is_silent:
            return None
        if not is_at_rest(setpoint):
            return setpoint.twist
        self._zeros_left -= 1
        self._left_at = state if self.is_silent else None
        return np.zeros(4)

    def was_driven(self, state: VehicleState) -> bool:
        """Whether the vehicle has moved since the node fell silent."""
        if self._left_at is None:
            return False
        moved, turned = math.dist(state.position, self._left_at.position), state.yaw - self._left_at.yaw
        return max(moved, abs(wrapped(turned)), math.hypot(*state.velocity), abs(state.yaw_rate)) > _NUDGE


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
