"""Tells the user how things stand: in the log when that changes, and on /diagnostics all the time."""

from __future__ import annotations

import time
from collections import deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from camplan_ros.messages.condition import Condition
from camplan_ros.ros.clock import every, header_at, now_of
from camplan_ros.ros.node.load import LoadGovernor
from camplan_ros.ros.node.perception_process import (
    DEPTH,
    POINTS,
    SCAN,
    SPHERES,
    PerceptionProcess,
    PerceptionReport,
)
from camplan_ros.ros.node.routing_process import RoutingProcess
from camplan_ros.ros.outputs.status import status_message
from camplan_ros.state import Status

_PERIOD = 0.5  # seconds
_TICKS_KEPT = 500
_MOST_LINES, _LINES_WITHIN = 10, 10.0  # in the log, and seconds
_COUNTED = {POINTS: "clouds", SCAN: "scans", DEPTH: "images"}


class Diagnostics:
    def __init__(
        self,
        node: Node,
        perception: PerceptionProcess,
        routing: RoutingProcess | None,
        load: LoadGovernor,
        condition: Condition,
    ) -> None:
        self._node, self._perception, self._routing = node, perception, routing
        self._load, self._condition, self._is_unlogged = load, condition, False
        self._logged: deque[tuple[float, object]] = deque(maxlen=_MOST_LINES)
        self._tick_times: deque[float] = deque(maxlen=_TICKS_KEPT)
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        every(_PERIOD, node, self._publish)

    def record_tick(self, seconds: float) -> None:
        self._tick_times.append(seconds)

    def update(self, condition: Condition) -> None:
        """A new status or source is announced, and so are a failure and what holds up a search."""
        last, self._condition = self._condition, condition
        is_news = condition.reason != last.reason and (
            (condition.has_failed and not last.has_failed) or last.reason == Status.SEARCHING.value
        )
        if (condition.status, condition.source) == (last.status, last.source) and not is_news:
            return
        self._is_unlogged = True
        self._publish()

    def _log(self) -> None:
        """Statuses that take turns would flood the log. So a repeat may wait, and be overtaken."""
        condition, now, logged = self._condition, time.monotonic(), self._logged
        kind = condition.status, condition.source, condition.has_failed
        if (
            len(logged) == _MOST_LINES
            and now - logged[0][0] < _LINES_WITHIN
            and kind in dict(logged).values()
        ):
            return
        logged.append((now, kind))
        self._is_unlogged = False
        if condition.is_routine:
            self._node.get_logger().info(f"{condition.status.name}: {condition.reason}")
        else:
            self._node.get_logger().warning(f"{condition.status.name}: {condition.reason}")

    def _publish(self) -> None:
        if self._is_unlogged:
            self._log()
        if not self._publisher.get_subscription_count():
            return
        status = status_message(self._node, self._condition, self._values())
        self._publisher.publish(DiagnosticArray(header=header_at(now_of(self._node), ""), status=[status]))

    def _values(self) -> dict[str, object]:
        perception, report = self._perception, self._perception.report
        p50, p99 = 1e3 * np.percentile(self._tick_times or [0.0], [50, 99])
        return {
            "tick_p50_ms": f"{p50:.3f}",
            "tick_p99_ms": f"{p99:.3f}",
            "scan_ms": f"{1e3 * report.scan_time:.1f}",
            "spheres": len(perception.snapshot.obstacles.radii),
            "speed_share": f"{self._load.speed_share:g}",
            "range_limit": f"{self._load.most_range:g}",
            **_counts(report),
            "perception_pid": perception.pid,
            "perception_restarts": perception.restarts,
            **(self._routing.health if self._routing else {}),
        }


def _counts(report: PerceptionReport) -> dict[str, int]:
    further = {name: f"sensors.{name}" for name, _ in report.topic_health if name not in (*_COUNTED, SPHERES)}
    counts = {}
    for name, label in (_COUNTED | further).items():
        counts[f"{label}_received"], counts[f"{label}_refused"] = report.health_of(name)[:2]
    return counts
