"""Gazebo's topics and services, with each message handed to the thread that spins a ROS node."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from gz.transport14 import Node as GazeboNode
from gz.transport14 import SubscribeOptions
from rclpy.node import Node

_BACKLOG = 1000  # messages; the oldest give way


class Transport:
    """Close it before the node: Gazebo's threads must not call into one that has gone."""

    def __init__(self, node: Node) -> None:
        self._gazebo = GazeboNode()
        self._arrived: deque[tuple[str, Callable[[Any], object], Any, bytes]] = deque(maxlen=_BACKLOG)
        self._wake = node.create_guard_condition(self._deliver)
        self._closed = False
        self._unheard: set[str] = set()
        self._publishers: dict[str, Any] = {}

    @property
    def unconnected(self) -> list[str]:
        """The topics on which nothing has come yet, or to which Gazebo does not listen."""
        deaf = [topic for topic, publisher in self._publishers.items() if not publisher.has_connections()]
        return sorted([*self._unheard, *deaf])

    def subscribe(self, kind: Any, topic: str, callback: Callable[[Any], object]) -> None:
        def receive(content: bytes, _about: object) -> None:
            if not self._closed:
                self._arrived.append((topic, callback, kind, content))
                self._wake.trigger()

        self._unheard.add(topic)
        self._gazebo.subscribe_raw(topic, receive, kind.DESCRIPTOR.full_name, SubscribeOptions())

    def advertise(self, kind: Any, topic: str) -> Any:
        publisher = self._gazebo.advertise(topic, kind)
        self._publishers[topic] = publisher
        return publisher

    def offers(self, service: str) -> bool:
        return service in self._gazebo.service_list()

    def tell(self, service: str, request: Any) -> None:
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
            self._unheard.discard(topic)
            callback(kind.FromString(content))
