"""The odom topic, as the tick reads it."""

from __future__ import annotations

from collections.abc import Callable

from nav_msgs.msg import Odometry
from rclpy.node import Node

from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.inputs.tf import Broadcaster, turn_between

_WARNING_PERIOD = 30.0  # seconds


class OdometryFeed:
    """Fills `history`, and tells tf of the level frame that replaces a tilted one."""

    def __init__(self, node: Node, history: OdometryHistory, now: Callable[[], float]) -> None:
        self._node, self._history, self._now = node, history, now
        self._announced = self._faced = ""
        self.source = Input(node, Odometry, "odom", self._take)

    def _take(self, message: Odometry) -> None:
        history = self._history
        history.add(message, self._now())
        if history.world_frame not in (history.frame, self._announced):
            self._announced = history.world_frame
            level = turn_between(history.frame, history.world_frame, history.levelling.T, self._now())
            Broadcaster(self._node, static=True).send([level])
            self._node.get_logger().info(f"The world frame is {history.world_frame!r}, which is level.")
        if history.base_frame not in (history.body_frame, self._faced):
            self._faced = history.base_frame
            text = f"The odometry places {history.body_frame!r}. The vehicle faces as {self._faced!r} does."
            self._node.get_logger().info(text)
        if history.twist_is_wrong:
            self._node.get_logger().warning(
                f"The twist on {self.source.topic} disagrees with the change in its pose. Set odometry.twist "
                "to the frame that it is in, body or world; or to none, if it is not filled in.",
                throttle_duration_sec=_WARNING_PERIOD,
            )
