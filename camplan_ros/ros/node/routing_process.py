"""The node's end of the routing process, and what crosses the pipe between them.

The node sends a RoutingSetup, and is sent the map's description, or a CamplanError if it cannot be read.
From then on it sends a RouteQuery whenever the last has had its RouteAnswer.
"""

from __future__ import annotations

import math
from collections import deque
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.config import MapConfig
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.messages.grids import Grid
from camplan_ros.ros.node.child_process import ChildProcess, ProcessSpec, send
from camplan_ros.routers.route_request import ASKED_EVERY, RouteReply, RouteRequest

SENSOR_ALONE = "The vehicle goes on with its sensor alone."
_OCCUPIED = 65  # of 100, as a map server's usual threshold is
_MOST_ONE_OFFS = 32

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


class RoutingSetup(NamedTuple):
    source: MapConfig
    occupied: Grid | None = None  # of the latest map on its topic


class RouteQuery(NamedTuple):
    """One with a `ticket` is apart from the route that is being flown."""

    epoch: Epoch
    request: RouteRequest
    ticket: int = 0


class RouteAnswer(NamedTuple):
    """If the router has `failed`, the reply's trouble says how."""

    epoch: Epoch
    reply: RouteReply
    seconds: float = 0.0
    failed: bool = False
    ticket: int = 0


class RoutingProcess(ChildProcess):
    """Put the newest `query` here, and find the newest `answer` of the process that now runs."""

    def __init__(self, source: MapConfig, logger: Any) -> None:
        self.query: RouteQuery | None = None
        self._answer: RouteAnswer | None = None
        self._is_free = self._is_built = False
        self._asked: RouteQuery | None = None
        self.one_offs: deque[RouteQuery] = deque(maxlen=_MOST_ONE_OFFS)
        self.one_off_answers: deque[RouteAnswer] = deque(maxlen=_MOST_ONE_OFFS)
        super().__init__(_SPEC, RoutingSetup(source), logger)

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
        if self._is_free and self.one_offs:
            self._is_free = False
            send(pipe, self.one_offs.popleft())
        elif self._is_free and (query := self.query) and query is not self._asked:
            self._is_free, self._asked = False, query
            send(pipe, query)

    def _take(self, message: RouteAnswer | str, pipe: Connection) -> None:
        self._is_free = True
        if isinstance(message, str):
            self._logger.info(message)
            return
        if message.ticket:
            self.one_off_answers.append(message)
            return
        if not (self._is_built or message.failed):
            self._logger.info(
                f"The router {self.setup.source.router} is ready, built in {message.seconds:.1f} s."
            )
        self._answer, self._is_built = message, not message.failed


class RouteClient:
    """Carries a tick's requests to the routing process, and its replies back, without waiting for either."""

    def __init__(self, process: RoutingProcess, logger: Any) -> None:
        self._process, self._logger = process, logger
        self._resets, self._asked_at, self._tickets = 0, -math.inf, 0
        self._taken: RouteAnswer | None = None
        self._warned_of: tuple[Epoch, bool] | None = None

    def forget(self) -> None:
        """The clock was reset. What was asked before is void, even if its answer is still to come."""
        self._resets, self._asked_at, self._process.query = self._resets + 1, -math.inf, None

    @property
    def has_map(self) -> bool:
        return bool(self._process.setup.source.file or self._process.setup.occupied)

    def take_map(self, grid: Grid) -> str:
        """From map.topic. What is unknown counts as free. Returns its frame, or "" if it shows nothing."""
        setup, occupied = self._process.setup, grid.at_least(_OCCUPIED)
        last = setup.occupied
        if not (last and last[:3] == occupied[:3] and np.array_equal(last.cells, occupied.cells)):
            self._process.setup = setup._replace(occupied=occupied if occupied.cells.size else None)
        return grid.frame if self.has_map else ""

    def ask_once(self, request: RouteRequest) -> int:
        """A ticket for `reply_to`, or 0 if there is no map."""
        if not self.has_map:
            return 0
        self._tickets += 1
        self._process.one_offs.append(RouteQuery(Epoch(self._resets), request, self._tickets))
        return self._tickets

    def reply_to(self, ticket: int) -> RouteReply | None:
        return next(
            (each.reply for each in self._process.one_off_answers.copy() if each.ticket == ticket), None
        )

    def deliver(self, global_route: GlobalRoute, tasks: int) -> None:
        """Before a step: pass on the newest answer, or withdraw one that is void. `tasks` counts them."""
        answer, global_route.has_map = self._process.answer, self.has_map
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
        if self.has_map and now - self._asked_at >= ASKED_EVERY and (request := global_route.request):
            self._asked_at, self._process.query = now, RouteQuery(Epoch(self._resets, tasks), request)
