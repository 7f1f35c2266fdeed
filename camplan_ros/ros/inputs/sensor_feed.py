"""One topic that perception listens to, with the queue in which its messages wait."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from camplan_ros.messages.cloud_queue import CloudQueue
from camplan_ros.messages.depth_queue import DepthQueue
from camplan_ros.ros.inputs.subscription import Input, type_name_of
from camplan_ros.ros.node.pipe import Supply, info_of, topic_of
from camplan_ros.ros.stamps import now_of

SENSOR_TYPES = {type_name_of(kind): kind for kind in (PointCloud2, LaserScan, Image)}


class SensorFeed:
    """`name` is the sensor's. A message is passed over while `is_ignored`."""

    def __init__(
        self,
        node: Node,
        name: str,
        kind: type,
        queue: CloudQueue[Any],
        *,
        optional: bool = False,
        is_ignored: Callable[[], bool] = lambda: False,
    ) -> None:
        self.name, self.queue = name, queue
        self._node, self._is_ignored = node, is_ignored
        self.source = Input(node, kind, topic_of(name), self._take, optional=optional)
        self._info: Input | None = None

    def supply(self, odometry_topic: str) -> Supply:
        source, queue = self.source, self.queue
        trouble = queue.missing_transform or source.trouble
        if self._info and isinstance(queue, DepthQueue) and not queue.has_lens:
            trouble = f"Images on {source.topic} wait for {self._info.topic}. {self._info.trouble}".strip()
        if not trouble and queue.lacks_odometry:
            trouble = f"Messages on {source.topic} wait for odometry of their time on {odometry_topic}."
        return Supply(source.received, source.refused, trouble, bool(queue.missing_transform), queue.doubt)

    def _take(self, message: Any) -> None:
        if isinstance(self.queue, DepthQueue) and not self.queue.has_lens:
            # Not before the first image: with no depth camera, the topic may be a colour camera's.
            self._info = self._info or Input(self._node, CameraInfo, info_of(self.name), self.queue.add_info)
        elif not self._is_ignored():
            self.queue.add(message, now_of(self._node))


def published_type(node: Node, name: str) -> tuple[str, str]:
    """Which of SENSOR_TYPES the named sensor's topic carries; or "", and why none."""
    topic = node.resolve_topic_name(topic_of(name))
    types = sorted({each.topic_type for each in node.get_publishers_info_by_topic(topic)})
    if usable := [each for each in types if each in SENSOR_TYPES]:
        return usable[0], ""
    if types:
        return "", f"{topic} carries {types[0]}, but must carry one of {', '.join(SENSOR_TYPES)}."
    return "", f"Nothing publishes {topic}."
