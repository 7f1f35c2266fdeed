"""Carries a tick's requests to the routing process, and its replies back, without waiting for either."""

from __future__ import annotations

import math
from typing import Any

from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.ros.node.routing_process import Answer, Occasion, Question, RoutingProcess
from camplan_ros.routers.route_request import ASKED_EVERY, RouteReply


class Routing:
    def __init__(self, process: RoutingProcess, logger: Any) -> None:
        self._process, self._logger = process, logger
        self._resets, self._asked_at = 0, -math.inf
        self._taken: Answer | None = None
        self._warned_of: tuple[Occasion, bool] | None = None

    def forget(self) -> None:
        """The clock was reset. What was asked before is void, even if its answer is still to come."""
        self._resets, self._asked_at, self._process.question = self._resets + 1, -math.inf, None

    def direct(self, global_route: GlobalRoute, tasks: int) -> None:
        """Before a step: pass on the newest answer, or withdraw one that is void. `tasks` counts them."""
        answer = self._process.answer
        if answer and answer.occasion.resets != self._resets:
            answer = None
        if answer is not self._taken:
            self._taken = answer
            global_route.take(answer.reply if answer else RouteReply())
        is_troubled = answer and answer.reply.trouble and answer.occasion.tasks == tasks
        if answer and is_troubled and (answer.occasion, answer.failed) != self._warned_of:
            self._warned_of = answer.occasion, answer.failed
            self._logger.warning(answer.reply.trouble)

    def ask(self, global_route: GlobalRoute, tasks: int, now: float) -> None:
        """After a step in which the map and the fence were in their places."""
        if now - self._asked_at >= ASKED_EVERY and (request := global_route.request):
            self._asked_at, self._process.question = now, Question(Occasion(self._resets, tasks), request)
