"""Sends a mission to a running node, and follows it to its end."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import Executor
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from camplan_ros.errors import CamplanError
from camplan_ros.missions.progress import MissionProgress
from camplan_ros.ros.inputs.subscription import LATCHED
from camplan_ros.ros.outputs.progress import progress_of

_SPIN_TIME, _ANSWER_TIME = 0.1, 10.0  # seconds


class MissionClient:
    """`progress` is of the mission that it has sent, and `status` the node's latest. It does not spin."""

    def __init__(self, node: Node, prefix: str = "") -> None:
        self.progress: MissionProgress | None = None
        self.status: DiagnosticStatus | None = None
        self._name: str | None = None
        self._missions = node.create_publisher(String, f"{prefix}mission", 1)
        self._cancel: Any = node.create_client(Trigger, f"{prefix}cancel")
        self._statuses = node.create_subscription(
            DiagnosticStatus, f"{prefix}status", self._take_status, LATCHED
        )
        node.create_subscription(DiagnosticStatus, f"{prefix}progress", self._take_progress, LATCHED)
        self._node, self._requests = node, 0

    @property
    def topic(self) -> str:
        return self._missions.topic_name

    @property
    def has_node(self) -> bool:
        """False too once one that has restarted has taken its place, and so knows nothing of the mission."""
        is_the_same = int(self._value("requests")) > self._requests
        return is_the_same and bool(self._node.count_publishers(self._statuses.topic_name))

    @property
    def is_connected(self) -> bool:
        return bool(
            self.status and self._missions.get_subscription_count() and self._cancel.service_is_ready()
        )

    @property
    def is_ready(self) -> bool:
        """Whether the node listens, and has all its inputs."""
        return self.is_connected and self.status is not None and self.status.level != DiagnosticStatus.ERROR

    @property
    def refusal(self) -> str:
        is_answered = self.progress is None and int(self._value("requests")) > self._requests
        return self._value("refusal") if is_answered else ""

    @property
    def is_over(self) -> bool:
        return self.progress is not None and self.progress.outcome != "running"

    def send(self, values: Mapping[str, Any]) -> None:
        """Its name gets a tag, by which its progress is told from that of any other."""
        self._requests, self.progress = int(self._value("requests")), None
        named = {str(key).lower(): value for key, value in values.items()}
        self._name = f"{named.get('name', '')[:200]} {uuid.uuid4().hex[:8]}".strip()
        self._missions.publish(String(data=json.dumps(named | {"name": self._name})))

    def cancel(self) -> Any:
        return self._cancel.call_async(Trigger.Request())

    def _value(self, key: str) -> str:
        return next(pair.value for pair in self.status.values if pair.key == key) if self.status else "0"

    def _take_status(self, message: DiagnosticStatus) -> None:
        self.status = message

    def _take_progress(self, message: DiagnosticStatus) -> None:
        if (progress := progress_of(message)).name == self._name:
            self.progress = progress
        elif self.progress and not self.is_over:
            self.progress = replace(
                self.progress, outcome="cancelled", reason="Another mission has replaced it."
            )


def carry_out(
    client: MissionClient,
    executor: Executor,
    values: Mapping[str, Any],
    patience: float,
    show: Callable[[], None],
) -> MissionProgress:
    """Calls `show` as it goes, and cancels on KeyboardInterrupt. Raises CamplanError."""

    def wait(done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            executor.spin_once(_SPIN_TIME)
        return bool(done())

    if not wait(lambda: client.is_ready, patience):
        if client.status:
            raise CamplanError(f"The node is not ready after {patience:g} s. {client.status.message}")
        raise CamplanError(f"No node listens on {client.topic}. Start it, or give its --namespace.")
    try:
        client.send(values)
        if not wait(lambda: client.progress or client.refusal, _ANSWER_TIME):
            raise CamplanError(f"The node has not answered in {_ANSWER_TIME:g} s. See its log.")
        while client.progress and not client.is_over:
            executor.spin_once(_SPIN_TIME)
            show()
            if not wait(lambda: client.has_node or client.is_over, _ANSWER_TIME):
                raise CamplanError("The node has gone, with the mission unfinished. See its log.")
    except KeyboardInterrupt:
        if not (client.is_over or client.refusal):
            wait(client.cancel().done, _ANSWER_TIME)
            if not wait(lambda: client.is_over, _ANSWER_TIME):
                raise CamplanError(
                    "The node has not confirmed the cancelling. Stop the vehicle another way."
                ) from None
    if client.progress is None:
        raise CamplanError(f"The node has refused it. {client.refusal}")
    return client.progress
