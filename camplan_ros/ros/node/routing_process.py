"""The node's end of the routing process, and what crosses the pipe between them.

The node sends the MapConfig, and is sent the map's description, or a CamplanError if it cannot be read.
From then on it sends a Question whenever the last has had its Answer.
"""

from __future__ import annotations

from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from camplan_ros.config import MapConfig
from camplan_ros.ros.node.child_process import Charter, ChildProcess
from camplan_ros.ros.node.pipe import send
from camplan_ros.routers.route_request import RouteReply, RouteRequest

SENSOR_ALONE = "The vehicle goes on with its sensor alone."

# It has no longest silence, since a build may take any time, and nothing waits for it.
_CHARTER = Charter(
    "routing",
    "camplan_ros.ros.node.routing_worker",
    environment=dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    most_restarts=3,
    meanwhile=SENSOR_ALONE,
)


class Occasion(NamedTuple):
    """How many resets of the clock, and how many tasks, there have been."""

    resets: int = 0
    tasks: int = 0


class Question(NamedTuple):
    occasion: Occasion
    request: RouteRequest


class Answer(NamedTuple):
    """If the router has `failed`, the replies' trouble says how."""

    occasion: Occasion
    reply: RouteReply
    seconds: float = 0.0
    failed: bool = False


class RoutingProcess(ChildProcess):
    """Put the newest `question` here, and find the newest `answer` of the process that now runs."""

    def __init__(self, source: MapConfig, logger: Any) -> None:
        self.question: Question | None = None
        self._answer: Answer | None = None
        self._source, self._is_free, self._is_built = source, False, False
        self._asked: Question | None = None
        super().__init__(_CHARTER, logger)

    @property
    def answer(self) -> Answer | None:
        return None if self.fault else self._answer

    @property
    def health(self) -> dict[str, object]:
        """For the diagnostics."""
        fault, answer = self.fault, self.answer
        state = "down" if fault else "loaded" if answer is None else "failed" if answer.failed else "ready"
        return {
            "map": state,
            "map_trouble": answer.reply.trouble if answer else fault,
            "route_ms": f"{1e3 * answer.seconds if answer else 0:.1f}",
            "routing_pid": self.pid,
            "routing_restarts": self.restarts,
        }

    def _greet(self, pipe: Connection) -> None:
        self._answer, self._is_free, self._is_built = None, False, False
        send(pipe, self._source)

    def _speak(self, pipe: Connection) -> None:
        if self._is_free and (question := self.question) and question is not self._asked:
            self._is_free, self._asked = False, question
            send(pipe, question)

    def _take(self, message: Answer | str, pipe: Connection) -> None:
        self._is_free = True
        if isinstance(message, str):
            self._logger.info(message)
            return
        if not (self._is_built or message.failed):
            self._logger.info(f"The router {self._source.router} is ready, built in {message.seconds:.1f} s.")
        self._answer, self._is_built = message, not message.failed
