"""Runs every kernel of a router once, so that no route waits for the compiler."""

from __future__ import annotations

from functools import cache

import numpy as np

from camplan_ros.config import Config
from camplan_ros.routers import survey
from camplan_ros.routers.route_planner import RoutePlanner
from camplan_ros.routers.route_request import RouteRequest
from camplan_ros.world.prior_map import PriorMap
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space


@cache
def warm_up_routing(router: str) -> None:
    """Go round one triangle, twice."""
    config = Config.from_dict({"map.router": router})
    route_planner = RoutePlanner(PriorMap.of_triangles(np.array([[(2.0, -1, -1), (2, 1, -1), (2, 0, 1)]])))
    request = RouteRequest(
        Space.of(Snapshot.empty(), config), config, 0.0, (0.0, 0.0, 0.0), (4.0, 0.0, 0.0), np.eye(4)
    )
    route_planner.answer(request)
    survey.tightest_place(request, route_planner.answer(request).waypoints)
