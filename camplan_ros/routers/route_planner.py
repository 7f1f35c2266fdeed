"""Answers the tick's requests with a route through the map, which it keeps while that serves."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.triangle_tree import nearest_triangle
from camplan_ros.geometry.vectors import Vector, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.routers.config_space import ConfigSpace, densified, is_edge_free, is_route_free, route_length
from camplan_ros.routers.live_map import LiveMap, tightest_place
from camplan_ros.routers.route_request import RouteReply, RouteRequest
from camplan_ros.routers.router import Router, eased
from camplan_ros.world.prior_map import PriorMap
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

_NO_ROUTE = np.empty((0, 3))
_COMFORT = 0.4  # metres on the clearance, where there is room
_SAME_GOAL = 0.5  # metres
_CLEARLY_SHORTER = 0.9
_TRIED_AGAIN = 3.0  # metres from where no route was found
_TIGHT, _LOOKED_AHEAD = 0.1, 8.0  # metres: on the margin; and along the route
_NUDGES = 8
_UNROUTED = (
    "The map shows no route from ({:.1f}, {:.1f}, {:.1f}) to ({:.1f}, {:.1f}, {:.1f}) in its frame, so the "
    "way is sought with the sensor alone. Check map.frame, map.up and map.units."
)
_SUSPENDED = "The map's route has led no farther, so for a while the way is sought with the sensor alone."
_PROGRESS, _STALLED = 0.3, 6.0  # metres; and seconds without them
_MOST_STALLS = 3  # in a row, after which the map is set aside
_FIRST_SUSPENSION = 30.0  # seconds for which it is; each later one is twice as long


class RoutePlanner:
    """Call it off the tick: an answer takes milliseconds, but seconds if the router is built anew."""

    def __init__(self, prior: PriorMap) -> None:
        self._prior = prior
        self._live_map: LiveMap | None = None
        self._router: Router | None = None  # that was last asked
        self._route, self._ends = _NO_ROUTE, np.full((2, 3), math.inf)
        self._progress = ProgressChecker()

    def answer(self, request: RouteRequest) -> RouteReply:
        if self._live_map is None or not self._live_map.fits(request):
            self._live_map, self._route = LiveMap(self._prior, request), _NO_ROUTE
        live_map = self._live_map
        if request.goal is None:
            self._route, self._router, self._progress = _NO_ROUTE, None, ProgressChecker()
            return RouteReply()
        ends = moved(request.map_from_world, np.array([request.vehicle, request.goal]))
        if math.dist(ends[1], self._ends[1]) > _SAME_GOAL:
            live_map.unblock()
            self._router, self._progress = None, ProgressChecker()
        self._update(live_map, ends)
        live_map.revise(request, self._route)
        if self._progress.has_stalled(live_map.router.cspace, self._route, request.now):
            self._block_a_tight_gap(live_map, request)
        if live_map.router is not self._router:
            self._update(live_map, ends)
        if self._progress.is_map_suspended:
            return RouteReply(as_vector(ends[1]), trouble=_SUSPENDED)
        if not len(self._route):
            return RouteReply(as_vector(ends[1]), trouble=_UNROUTED.format(*self._ends.ravel()))
        return RouteReply(
            as_vector(ends[1]), _lifted(self._route, ends) if live_map.level.flat else self._route
        )

    def route_once(self, request: RouteRequest) -> RouteReply:
        """From any `request.vehicle`, leaving the route that is being flown alone."""
        live_map = self._live_map or LiveMap(self._prior, request)
        ends = moved(request.map_from_world, np.array([request.vehicle, request.goal]))
        router, flat = live_map.router, live_map.level.flat
        found = router.route(*(_nudged(router.cspace, end) for end in ends * (1, 1, not flat)))
        if found is None:
            return RouteReply(as_vector(ends[1]), trouble=_UNROUTED.format(*ends.ravel()))
        found = eased(router.cspace, found, _COMFORT)
        return RouteReply(as_vector(ends[1]), _lifted(found, ends) if flat else found)

    def _update(self, live_map: LiveMap, ends: Array) -> None:
        router, cspace = live_map.router, live_map.router.cspace
        start, goal = (_nudged(cspace, end) for end in ends * (1, 1, not live_map.level.flat))
        kept = _remainder(cspace, self._route, start, goal)
        is_new_router = router is not self._router
        has_failed_here = not len(self._route) and math.dist(ends[0], self._ends[0]) < _TRIED_AGAIN
        if is_new_router or not (len(kept) or has_failed_here):
            found, self._router, self._ends = router.route(start, goal), router, ends
            if found is not None:
                found = eased(cspace, found, _COMFORT)
                if not len(kept) or route_length(cspace, found) < _CLEARLY_SHORTER * route_length(
                    cspace, kept
                ):
                    kept = found
                    if is_new_router:
                        self._progress.begin()
        self._route = kept

    def _block_a_tight_gap(self, live_map: LiveMap, request: RouteRequest) -> None:
        """A gap may be wide enough on the map, and yet too tight between the spheres."""
        ahead = densified(live_map.router.cspace, self._progress.best, _TIGHT)[: int(_LOOKED_AHEAD / _TIGHT)]
        place, gap = tightest_place(request, _lifted(ahead, self._ends) if live_map.level.flat else ahead)
        is_by_the_goal = math.dist(place[:2], self._route[-1, :2]) <= 4 * live_map.clearance
        if gap < request.space.margin + _TIGHT and not is_by_the_goal:
            live_map.block(place)


def _nudged(cspace: ConfigSpace, place: Array) -> Vector:
    """`place`, or if the map is a little off and has it too near to a wall, the nearest that is free."""
    for _ in range(_NUDGES):
        room, away = nearest_triangle(cspace.tree, as_vector(place), 1.01 * cspace.clearance)
        if room > cspace.clearance:
            break
        place = place + (1.05 * cspace.clearance - room) * np.array(away)
    return as_vector(place)


def _remainder(cspace: ConfigSpace, route: Array, start: Vector, goal: Vector) -> Array:
    """What is left of `route` between new ends, if that is free."""
    if not len(route):
        return route
    ahead = np.vstack([route[1:-1], goal])
    while len(ahead) > 1:
        spare = _COMFORT / 2 if math.dist(start, ahead[0]) > 2 * cspace.clearance else 0.0
        is_behind = math.dist(start, ahead[1]) < math.dist(ahead[0], ahead[1])
        if not is_edge_free(cspace, start, as_vector(ahead[1]), 0.0 if is_behind else spare):
            break
        ahead = ahead[1:]
    route = np.vstack([start, ahead])
    return route if is_route_free(cspace, route) else _NO_ROUTE


def _lifted(route: Array, ends: Array) -> Array:
    """A flat route that climbs evenly from the height of one end to that of the other."""
    travelled = np.append(0, np.linalg.norm(np.diff(route, axis=0), axis=1).cumsum())
    return np.column_stack([route[:, :2], np.interp(travelled, (0, travelled[-1]), ends[:, 2])])


class ProgressChecker:
    """Whether a vehicle gets on along its routes to one goal. `best` is the shortest that one has been."""

    def __init__(self) -> None:
        self._now, self._suspension, self._suspended_for = math.inf, _FIRST_SUSPENSION, 0.0
        self.begin()

    def begin(self, route: Array = np.empty((0, 3))) -> None:  # noqa: B008
        self.best, self._stalled_for, self._stalls = route, 0.0, 0

    @property
    def is_map_suspended(self) -> bool:
        """Each suspension is longer, so in the end it gets wherever its sensor alone would take it."""
        return self._suspended_for > 0

    def has_stalled(self, cspace: ConfigSpace, route: Array, now: float) -> bool:
        """True once for each spell in which what is left of the `route` has got no shorter."""
        elapsed, self._now = min(max(now - self._now, 0.0), 1.0), now
        self._stalled_for, self._suspended_for = self._stalled_for + elapsed, self._suspended_for - elapsed
        is_shorter = route_length(cspace, route) < route_length(cspace, self.best) - _PROGRESS
        if is_shorter or self.is_map_suspended or not (len(route) and len(self.best)):
            self.begin(route)
        if self._stalled_for <= _STALLED:
            return False
        self._stalled_for, self._stalls = 0.0, self._stalls + (len(route) > 2)
        if self._stalls == _MOST_STALLS:
            self._suspended_for, self._suspension = self._suspension, 2 * self._suspension
        return True


@cache
def warm_up_routing(router: str) -> None:
    """Run every kernel of a router once, round one triangle, so that no route waits for the compiler."""
    config = Config.from_dict({"map.router": router})
    route_planner = RoutePlanner(PriorMap.of_triangles(np.array([[(2.0, -1, -1), (2, 1, -1), (2, 0, 1)]])))
    request = RouteRequest(
        Space.of(Snapshot.empty(), config), config, 0.0, (0.0, 0.0, 0.0), (4.0, 0.0, 0.0), np.eye(4)
    )
    route_planner.answer(request)
    tightest_place(request, route_planner.answer(request).waypoints)
