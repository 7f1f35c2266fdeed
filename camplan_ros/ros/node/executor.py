"""Spins a node, at little cost to the processor."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.clock import ClockType
from rclpy.executors import Executor, SingleThreadedExecutor, TimeoutException
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.waitable import Waitable
from rosgraph_msgs.msg import Clock

HOUSEKEEPING_PERIOD = 0.05  # seconds
_STALLED = 2.0  # seconds without progress, after which a stop is given up


class LowOverheadExecutor(SingleThreadedExecutor):
    """rclpy builds its whole wait set anew, in Python, twice for each callback.

    So QoS events and the timers of `clock.every` join it only once in HOUSEKEEPING_PERIOD.
    Spun with that as its time-out, it is at most two such periods late with one.
    """

    def __init__(self, node: Node) -> None:
        self._housekeeping_due_at, self._does_housekeeping = 0.0, True
        super().__init__(context=node.context)
        self.add_node(node)

    def catch_up(self, most_rounds: int) -> None:
        """Run what is ready, one callback of each in a round, until no message waits but the clock's."""
        for _ in range(most_rounds):
            if not any(map(_is_data_topic, self._spin_round())):
                return

    def get_nodes(self) -> list[Node]:
        """rclpy asks this as it begins each wait set."""
        self._does_housekeeping = time.monotonic() >= self._housekeeping_due_at
        if self._does_housekeeping:
            self._housekeeping_due_at = time.monotonic() + HOUSEKEEPING_PERIOD
        return super().get_nodes()

    def can_execute(self, entity: Any) -> bool:
        return (self._does_housekeeping or not _is_housekeeping(entity)) and super().can_execute(entity)

    def _spin_round(self) -> list[Any]:
        served = []
        with suppress(TimeoutException):
            while True:
                task, entity, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # raises what the callback did
                served.append(entity)
        return served


def spin_while(executor: Executor, is_braking: Callable[[], bool], progress: Callable[[], float]) -> None:
    """However long it takes, unless `progress` stands still, as it does when simulated time is paused."""
    reached, waited = progress(), 0.0
    while is_braking() and waited < _STALLED:
        started = time.monotonic()
        executor.spin_once(HOUSEKEEPING_PERIOD)
        waited += min(
            time.monotonic() - started, 2 * HOUSEKEEPING_PERIOD
        )  # A stall of this process is no pause.
        if progress() != reached:
            reached, waited = progress(), 0.0


def _is_data_topic(entity: Any) -> bool:
    return isinstance(entity, Subscription) and entity.msg_type is not Clock


def _is_housekeeping(entity: Any) -> bool:
    if isinstance(entity, Timer):
        return bool(entity.clock.clock_type == ClockType.STEADY_TIME)
    return isinstance(entity, Waitable)
