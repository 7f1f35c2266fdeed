"""Tells the user how things stand: in the log when that changes, and on /diagnostics all the time."""

from __future__ import annotations

from collections import deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from camplan_ros.ros.inputs import every
from camplan_ros.ros.perception_process import PerceptionProcess
from camplan_ros.ros.stamps import header_at, now_of
from camplan_ros.state import Status

_ROUTINE = {Status.IDLE, Status.MOVING, Status.ONWARD, Status.ARRIVED, Status.SEARCHING, Status.LOOKING}
_FAULTS = {Status.SCAN_STALE, Status.SENSOR_COVERED, Status.ODOMETRY_STALE}
_PERIOD = 0.5  # seconds
_TICKS_KEPT = 500


class Diagnostics:
    def __init__(self, node: Node, perception: PerceptionProcess) -> None:
        self._node, self._perception = node, perception
        self._status, self._reason = Status.ODOMETRY_STALE, "No tick has run yet. Is the clock running?"
        self._announced: tuple[Status, str] | None = None
        self._tick_times: deque[float] = deque(maxlen=_TICKS_KEPT)
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        every(_PERIOD, node, self._publish)

    def record_tick(self, seconds: float) -> None:
        self._tick_times.append(seconds)

    def set_status(self, status: Status, reason: str, source: str = "") -> None:
        """`source` names what is at fault. A new status or source is announced; a new reason is not."""
        self._status, self._reason = status, reason
        if (status, source) == self._announced:
            return
        self._announced = status, source
        if status in _ROUTINE:
            self._node.get_logger().info(f"{status.name}: {reason}")
        else:
            self._node.get_logger().warning(f"{status.name}: {reason}")
        self._publish()

    def _publish(self) -> None:
        if not self._publisher.get_subscription_count():
            return
        status = DiagnosticStatus(
            level=_level(self._status),
            name=self._node.get_fully_qualified_name(),
            message=self._reason,
            hardware_id="camplan",
            values=[KeyValue(key=key, value=str(value)) for key, value in self._values().items()],
        )
        self._publisher.publish(DiagnosticArray(header=header_at(now_of(self._node), ""), status=[status]))

    def _values(self) -> dict[str, object]:
        perception, report = self._perception, self._perception.report
        p50, p99 = 1e3 * np.percentile(self._tick_times or [0.0], [50, 99])
        return {
            "status": self._status.name,
            "tick_p50_ms": f"{p50:.3f}",
            "tick_p99_ms": f"{p99:.3f}",
            "scan_ms": f"{1e3 * report.scan_time:.1f}",
            "spheres": len(perception.snapshot.obstacles.radii),
            "clouds_received": report.clouds_received,
            "clouds_refused": report.clouds_refused,
            "perception_pid": perception.pid,
            "perception_restarts": perception.restarts,
        }


def _level(status: Status) -> bytes:
    if status in _FAULTS:
        return DiagnosticStatus.ERROR
    return DiagnosticStatus.OK if status in _ROUTINE else DiagnosticStatus.WARN
