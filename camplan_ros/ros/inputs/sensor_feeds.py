"""All the sensors' topics, served in turn."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from rclpy.node import Node
from sensor_msgs.msg import Image, LaserScan, PointCloud2

from camplan_ros.config import Config
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import queue_for
from camplan_ros.ros.clock import every
from camplan_ros.ros.inputs.sensor_feed import SENSOR_TYPES, SensorFeed, published_type
from camplan_ros.ros.inputs.subscription import type_name_of
from camplan_ros.ros.node.pipe import DEPTH, POINTS, SCAN, Supply, main_sensor, topic_of

_LOOK_PERIOD = 0.25  # seconds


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

    def supplies(self, odometry_topic: str) -> dict[str, Supply]:
        awaited = {name: Supply(trouble=trouble) for name, trouble in self._awaited.items()}
        return awaited | {feed.name: feed.supply(odometry_topic) for feed in self._feeds}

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
