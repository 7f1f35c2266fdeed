"""The topics that perception listens to, each with the queue in which its messages wait."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from camplan_ros.config import Config
from camplan_ros.messages.depth import DepthQueue
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.message_queue import MessageQueue
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import queue_for
from camplan_ros.ros.clock import every, now_of
from camplan_ros.ros.inputs.subscription import Input, type_name_of
from camplan_ros.ros.node.perception_process import (
    DEPTH,
    POINTS,
    SCAN,
    TopicHealth,
    info_of,
    main_sensor,
    topic_of,
)

SENSOR_TYPES = {type_name_of(kind): kind for kind in (PointCloud2, LaserScan, Image)}
_LOOK_PERIOD = 0.25  # seconds


class SensorFeed:
    """`name` is the sensor's. A message is passed over while `is_ignored`."""

    def __init__(
        self,
        node: Node,
        name: str,
        kind: type,
        queue: MessageQueue[Any],
        *,
        optional: bool = False,
        is_ignored: Callable[[], bool] = lambda: False,
    ) -> None:
        self.name, self.queue = name, queue
        self._node, self._is_ignored = node, is_ignored
        self.source = Input(node, kind, topic_of(name), self._take, optional=optional)
        self._info: Input | None = None

    def health(self, odometry_topic: str) -> TopicHealth:
        source, queue = self.source, self.queue
        trouble = queue.missing_transform or source.trouble
        if self._info and isinstance(queue, DepthQueue) and not queue.has_intrinsics:
            trouble = f"Images on {source.topic} wait for {self._info.topic}. {self._info.trouble}".strip()
        if not trouble and queue.lacks_odometry:
            trouble = f"Messages on {source.topic} wait for odometry of their time on {odometry_topic}."
        return TopicHealth(
            source.received, source.refused, trouble, bool(queue.missing_transform), queue.unseen_hint
        )

    def _take(self, message: Any) -> None:
        if isinstance(self.queue, DepthQueue) and not self.queue.has_intrinsics:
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


class SensorFeeds:
    """A further sensor's topic is subscribed to once a publisher shows what it carries."""

    def __init__(self, node: Node, odometry: OdometryHistory, frames: Frames, config: Config) -> None:
        self._node, self._config, self._placing = node, config, (odometry, frames)
        self._feeds: deque[SensorFeed] = deque()
        self._awaited = dict.fromkeys((sensor.name for sensor in config.sensors), "")  # and why
        for name, kind in ((POINTS, PointCloud2), (SCAN, LaserScan), (DEPTH, Image)):
            is_expected = config.sensor.required and name in (main_sensor(config), DEPTH)
            self._subscribe(name, kind, optional=not is_expected)
        every(_LOOK_PERIOD, node, self._look)

    def __iter__(self) -> Iterator[SensorFeed]:
        return iter(self._feeds)

    def next_with_work(self) -> SensorFeed | None:
        """The one that was served longest ago, so that a fast sensor starves no other."""
        feed = next((feed for feed in self._feeds if feed.queue.has_work), None)
        if feed:
            self._feeds.remove(feed)
            self._feeds.append(feed)
        return feed

    def topic_health(self, odometry_topic: str) -> dict[str, TopicHealth]:
        awaited = {name: TopicHealth(trouble=trouble) for name, trouble in self._awaited.items()}
        return awaited | {feed.name: feed.health(odometry_topic) for feed in self._feeds}

    def _subscribe(self, name: str, kind: type, *, optional: bool) -> None:
        def is_ignored() -> bool:
            # A drone that sees in 3D need not be warned of a laser that is there for another node.
            if name != SCAN or self._config.vehicle.wheeled:
                return False
            return any(feed.source.received for feed in self._feeds if feed.name != SCAN)

        topic = self._node.resolve_topic_name(topic_of(name))
        queue = queue_for(type_name_of(kind), name, *self._placing, self._config, topic)
        self._feeds.append(
            SensorFeed(self._node, name, kind, queue, optional=optional, is_ignored=is_ignored)
        )

    def _look(self) -> None:
        for name in list(self._awaited):
            type_name, self._awaited[name] = published_type(self._node, name)
            if type_name:
                del self._awaited[name]
                self._subscribe(name, SENSOR_TYPES[type_name], optional=False)
