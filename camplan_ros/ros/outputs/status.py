"""The latched topic on which a mission script reads how the node stands."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from camplan_ros.messages.condition import FAULTS, Condition


def status_message(node: Node, condition: Condition, values: Mapping[str, object]) -> DiagnosticStatus:
    level = DiagnosticStatus.OK if condition.is_routine else DiagnosticStatus.WARN
    values = {"status": condition.status.name, **values}
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if condition.status in FAULTS else level,
        name=node.get_fully_qualified_name(),
        message=condition.reason,
        hardware_id="camplan",
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )


class StatusTopic:
    """Each message holds the whole state, so a reader that misses some loses nothing."""

    def __init__(self, node: Node, on_publish: Callable[[str, Any], None]) -> None:
        self._on_publish = on_publish
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._node, self._publisher = node, node.create_publisher(DiagnosticStatus, "status", latched)
        self._last: tuple[Condition, Mapping[str, object]] | None = None

    def update(self, condition: Condition, task: Mapping[str, object]) -> None:
        """Publish, if anything has changed. `condition` must have been reached under this `task`."""
        if (condition, task) != self._last:
            self._last = condition, task
            values = {"finished": str(condition.finished).lower(), **task}
            self._publisher.publish(message := status_message(self._node, condition, values))
            self._on_publish(self._publisher.topic_name, message)
