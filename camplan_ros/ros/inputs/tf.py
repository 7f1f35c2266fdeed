"""/tf and /tf_static, by their message alone: tf2_ros is missing from some installations that have it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.poses import quaternion_of
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.inputs.subscription import LATCHED

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

_DEPTH = 100  # as tf2's own listener has
_WARNING_PERIOD = 5.0  # seconds


class TfListener(TransformTree):
    """Listens to tf while the node spins; unless `moving`, only to the static transforms."""

    def __init__(self, node: Node, *, moving: bool = True) -> None:
        advice = f"on {node.resolve_topic_name('/tf')}. Publish one"
        super().__init__(lambda: now_of(node), advice if TFMessage else "without tf2_msgs. Install that")
        self._node = node
        if TFMessage:
            latched = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            node.create_subscription(TFMessage, "/tf_static", lambda each: self._take(each, True), latched)
            if moving:
                node.create_subscription(TFMessage, "/tf", lambda each: self._take(each, False), _DEPTH)

    def _take(self, message: Any, static: bool) -> None:
        try:
            self.add(message, static=static)
        except CamplanError as error:
            text = f"Dropped a transform. {error}"
            self._node.get_logger().warning(text, throttle_duration_sec=_WARNING_PERIOD)


class Broadcaster:
    """Publishes on /tf, or for good on /tf_static. Without tf2_msgs it does nothing."""

    def __init__(self, node: Node, *, static: bool = False) -> None:
        topic, qos = ("/tf_static", LATCHED) if static else ("/tf", _DEPTH)
        self._publisher = node.create_publisher(TFMessage, topic, qos) if TFMessage else None

    def send(self, transforms: Iterable[TransformStamped]) -> None:
        """A static message replaces the last, so send all static transforms in one."""
        if self._publisher:
            self._publisher.publish(TFMessage(transforms=list(transforms)))


def turn_between(parent: str, child: str, parent_from_child: Array, stamp: float) -> TransformStamped:
    """`child` has the origin of `parent`, and is turned so."""
    message = TransformStamped(header=header_at(stamp, parent), child_frame_id=child)
    message.transform.rotation = filled(Quaternion, quaternion_of(parent_from_child))
    return message
