"""The node's end of the perception process."""

from __future__ import annotations

from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from camplan_ros.config import Config
from camplan_ros.ros.node.child_process import Charter, ChildProcess
from camplan_ros.ros.node.pipe import Assignment, Report, send
from camplan_ros.world.snapshot import Snapshot

_LONGEST_SILENCE = 10.0  # seconds without a Report, after which the process counts as hung


class PerceptionProcess(ChildProcess):
    def __init__(self, assignment: Assignment, ros_arguments: list[str], logger: Any) -> None:
        self.snapshot = Snapshot.empty()
        self.report = Report()
        self.rays = np.empty((0, 2, 3))
        self._assignment = self._sent = assignment
        module, arguments = "camplan_ros.ros.node.perception_node", tuple(ros_arguments)
        super().__init__(Charter("perception", module, arguments, longest_silence=_LONGEST_SILENCE), logger)

    def reconfigure(self, config: Config) -> None:
        """For this process, and for any that replaces it."""
        self._assignment = self._assignment._replace(config=config)

    @property
    def topics(self) -> dict[str, str]:
        return self._assignment.topics

    @property
    def valid_since(self) -> float:
        return self._assignment.valid_since

    def forget_before(self, stamp: float) -> None:
        """Odometry jumped at `stamp`. This too holds for a process that replaces this one."""
        self._assignment = self._assignment._replace(valid_since=stamp)

    def _greet(self, pipe: Connection) -> None:
        self._sent = self._assignment
        send(pipe, self._sent)

    def _speak(self, pipe: Connection) -> None:
        if self._sent is not self._assignment:
            self._greet(pipe)

    def _take(self, message: Report, pipe: Connection) -> None:
        if message.snapshot is not None:
            self.snapshot = message.snapshot
        self.report = message
        if message.wants_rays:
            send(pipe, self.rays)
