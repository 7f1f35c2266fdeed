"""A topic on which subjects' updates come."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from camplan_ros.errors import CamplanError
from camplan_ros.messages.subjects import SubjectUpdate
from camplan_ros.ros.clock import now_of
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.inputs.tasks import Tasks

_MEMORY = 2.0  # seconds for which a refusal explains why nothing is followed


class SubjectFeed:
    """Updates are a stream, not requests: they are not counted, and a fault is logged once in a while.

    `read` takes a message and the time, and raises CamplanError. `warn` is told of each fault.
    """

    def __init__(
        self,
        node: Node,
        tasks: Tasks,
        topic: str,
        warn: Callable[[CamplanError], None],
        read: Callable[[Any, float], SubjectUpdate],
    ) -> None:
        self.topic, self.last_trouble, self._troubled_at = topic, "", 0.0
        self._node, self._tasks, self._warn, self._read = node, tasks, warn, read

    @classmethod
    def on(
        cls, source: Input, node: Node, tasks: Tasks, read: Callable[[Any, float], SubjectUpdate]
    ) -> SubjectFeed:
        return cls(node, tasks, source.topic, partial(source.refuse, streams=True), read)

    def take(self, message: Any) -> None:
        now, target = now_of(self._node), self._tasks.controller.config.target
        try:
            if not target.distance:
                raise CamplanError("target.distance is 0, so no subject is followed. Set it, say to 4.")
            update = self._read(message, now)
            if (age := now - update.stamp) > target.timeout:
                raise CamplanError(
                    f"Its stamp is {age:.2f} s old, but a subject is lost after {target.timeout:g} s. "
                    "Check that the tracker runs, and on this node's clock; or raise target.timeout."
                )
        except CamplanError as error:
            self.refuse(error)
        else:
            self._tasks.subjects.add(update, now, self.refuse)

    def trouble(self, now: float) -> str:
        """Why an update was dropped lately, or ""."""
        return self.last_trouble if abs(now - self._troubled_at) < _MEMORY else ""

    def refuse(self, error: CamplanError, what: str = "") -> None:
        self.last_trouble = f"{what or f'Dropped a message on {self.topic}.'} {error}"
        self._troubled_at = now_of(self._node)
        self._warn(error)
