"""How the node stands, and the latched topic on which a mission script reads that."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from camplan_ros.errors import CamplanError
from camplan_ros.messages.transforms import NoTransformError
from camplan_ros.state import Status


class Lack(Enum):
    """The statuses that only the node has: the Controller knows neither frames nor clocks."""

    NO_TRANSFORM = auto()
    NO_CLOCK = auto()


_FAULTS = {
    Status.SCAN_STALE,
    Status.SENSOR_COVERED,
    Status.SENSOR_FAULT,
    Status.ODOMETRY_STALE,
    Status.ODOMETRY_FAULT,
    *Lack,
}
_SETBACKS = {
    Status.BLOCKED,
    Status.CLOCK_JUMPED,
    Status.NO_PATH,
    Status.NOT_FOLLOWING,
    Status.ODOMETRY_JUMPED,
    Status.RECOVERING,
    Status.SEEKING,
    Status.SUBJECT_LOST,
    Status.TARGET_IN_OBSTACLE,
    Status.TARGET_OUTSIDE_FENCE,
}


class Condition(NamedTuple):
    """`source` names the topic, frame or process at fault, if one is."""

    status: Status | Lack
    reason: str
    source: str = ""
    finished: bool = False

    @property
    def is_routine(self) -> bool:
        return not (self.source or self.status in _FAULTS or self.status in _SETBACKS)


def blaming(source: str, trouble: str, status: Status, reason: str) -> Condition:
    return Condition(status, f"{reason} {trouble or f'Check {source}.'}", source)


def unplaced(what: str, frame: str, error: CamplanError, cure: str) -> Condition:
    """The hold for a `frame` that is missing. `cure` is the way out that needs no tf."""
    why = error.or_else(cure) if isinstance(error, NoTransformError) else error
    return Condition(Lack.NO_TRANSFORM, f"Holding: the {what} cannot be placed. {why}", source=frame)


def status_message(node: Node, condition: Condition, values: Mapping[str, object]) -> DiagnosticStatus:
    level = DiagnosticStatus.OK if condition.is_routine else DiagnosticStatus.WARN
    values = {"status": condition.status.name, **values}
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if condition.status in _FAULTS else level,
        name=node.get_fully_qualified_name(),
        message=condition.reason,
        hardware_id="camplan",
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )


class StatusTopic:
    """Each message holds the whole state, so a reader that misses some loses nothing."""

    def __init__(self, node: Node) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._node, self._publisher = node, node.create_publisher(DiagnosticStatus, "status", latched)
        self._last: tuple[Condition, Mapping[str, object]] | None = None

    def update(self, condition: Condition, task: Mapping[str, object]) -> None:
        """Publish, if anything has changed. `condition` must have been reached under this `task`."""
        if (condition, task) != self._last:
            self._last = condition, task
            values = {"finished": str(condition.finished).lower(), **task}
            self._publisher.publish(status_message(self._node, condition, values))
