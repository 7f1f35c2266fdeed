"""The node's end of the routing process, and what crosses the pipe between them.

The node sends the MapConfig, and is sent the map's description, or a CamplanError if it cannot be read.
From then on it sends a RouteQuery whenever the last has had its RouteAnswer.
"""

from __future__ import annotations

import math
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from camplan_ros.config import MapConfig
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.ros.node.child_process import ChildProcess, ProcessSpec, send
from camplan_ros.routers.route_request import ASKED_EVERY, RouteReply, RouteRequest

SENSOR_ALONE = "The vehicle goes on with its sensor alone."

# It has no longest silence, since a build may take any time, and nothing waits for it.
_SPEC = ProcessSpec(
    "routing",
    "camplan_ros.ros.node.routing_worker",
    environment=dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    most_restarts=3,
    fallback=SENSOR_ALONE,
)


class Epoch(NamedTuple):
    """How many resets of the clock, and how many tasks, there had been when a query was made."""

    resets: int = 0
    tasks: int = 0


class RouteQuery(NamedTuple):
    epoch: Epoch
    request: RouteRequest


class RouteAnswer(NamedTuple):
    """If the router has `failed`, the reply's trouble says how."""

    epoch: Epoch
    reply: RouteReply
    seconds: float = 0.0
    failed: bool = False


class RoutingProcess(ChildProcess):
    """Put the newest `query` here, and find the newest `answer` of the process that now runs."""

    def __init__(self, source: MapConfig, logger: Any) -> None:
        self.query: RouteQuery | None = None
        self._answer: RouteAnswer | None = None
        self._is_free = self._is_built = False
        self._asked: RouteQuery | None = None
        super().__init__(_SPEC, source, logger)

    @property
    def answer(self) -> RouteAnswer | None:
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

    def _listen(self, pipe: Connection) -> str:
        self._answer, self._is_free, self._is_built = None, False, False
        return super()._listen(pipe)

    def _send_pending(self, pipe: Connection) -> None:
        if self._is_free and (query := self.query) and query is not self._asked:
            self._is_free, self._asked = False, query
            send(pipe, query)

    def _take(self, message: RouteAnswer | str, pipe: Connection) -> None:
        self._is_free = True
        if isinstance(message, str):
            self._logger.info(message)
            return
        if not (self._is_built or message.failed):
            self._logger.info(f"The router {self.setup.router} is ready, built in {message.seconds:.1f} s.")
        self._answer, self._is_built = message, not message.failed


class RouteClient:
    """Carries a tick's requests to the routing process, and its replies back, without waiting for either."""

    def __init__(self, process: RoutingProcess, logger: Any) -> None:
        self._process, self._logger = process, logger
        self._resets, self._asked_at = 0, -math.inf
        self._taken: RouteAnswer | None = None
        self._warned_of: tuple[Epoch, bool] | None = None

    def forget(self) -> None:
        """The clock was reset. What was asked before is void, even if its answer is still to come."""
        self._resets, self._asked_at, self._process.query = self._resets + 1, -math.inf, None

    def deliver(self, global_route: GlobalRoute, tasks: int) -> None:
        """Before a step: pass on the newest answer, or withdraw one that is void. `tasks` counts them."""
        answer = self._process.answer
        if answer and answer.epoch.resets != self._resets:
            answer = None
        if answer is not self._taken:
            self._taken = answer
            global_route.take(answer.reply if answer else RouteReply())
        is_troubled = answer and answer.reply.trouble and answer.epoch.tasks == tasks
        if answer and is_troubled and (answer.epoch, answer.failed) != self._warned_of:
            self._warned_of = answer.epoch, answer.failed
            self._logger.warning(answer.reply.trouble)

    def ask(self, global_route: GlobalRoute, tasks: int, now: float) -> None:
        """After a step in which the map and the fence were in their places."""
        if now - self._asked_at >= ASKED_EVERY and (request := global_route.request):
            self._asked_at, self._process.query = now, RouteQuery(Epoch(self._resets, tasks), request)
