"""A node whose every incoming message can be overheard, and those messages as entries of a Ring."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.serialization import serialize_message

from camplan_ros.ros.recorder.ring import Entry

_LATCHED_KINDS = "CameraInfo", "NavSatFix"


class TappedNode(Node):
    """`tap` gets the topic and the message, before the subscription's own callback does."""

    tap: Callable[[str, Any], None] | None = None

    def create_subscription(self, msg_type: Any, topic: str, callback: Any, *qos: Any, **options: Any) -> Any:
        def overheard(message: Any) -> None:
            if self.tap:
                self.tap(resolved, message)
            callback(message)

        resolved = self.resolve_topic_name(topic)
        wrapped = callback if msg_type.__name__ == "Clock" else overheard
        return super().create_subscription(msg_type, topic, wrapped, *qos, **options)


def entry_of(time: float, topic: str, message: Any, latch: str = "") -> Entry:
    content, kind = serialize_message(message), type(message)
    return Entry(time, topic, kind, content, len(content), latch or topic * (kind.__name__ in _LATCHED_KINDS))
