"""A prior map as live scans revise it, and a router through that."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial import cKDTree

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.routers import survey
from camplan_ros.routers.fencing import Fencing
from camplan_ros.routers.kinds import build_router
from camplan_ros.routers.route_request import RouteRequest
from camplan_ros.routers.router import Router
from camplan_ros.routers.terrain import Terrain, is_route_free
from camplan_ros.world.prior_map import PriorMap

_SURVEYED_EVERY = 0.9  # seconds
_SAME_LEVEL = 0.25  # metres
_ROUND_AN_OPENING = 0.25  # metres on the clearance that are cut out; scans put back what is there
_BLOCKING = 0.8  # of the clearance; less than all, since spheres shift a little with each fit
_GONE = 0.3  # metres from a sphere within which there is none any more


class LiveMap:
    """Building a router takes a while, so what scans add goes in only once it blocks the route.

    `level` is the user's map as this vehicle meets it. `router` is replaced at each revision.
    """

    def __init__(self, prior: PriorMap, request: RouteRequest) -> None:
        vehicle, self.clearance = request.config.vehicle, _clearance(request)
        self._floor = _floor(request) if vehicle.wheeled and not prior.flat else math.nan
        top = self._floor + vehicle.standing_height + request.space.margin
        self.level = prior.section(self._floor + vehicle.max_step, top) if vehicle.wheeled else prior
        self._opened, self._surveyed_at = self.level, -math.inf
        self._added, self._plugs = np.empty((0, 4)), np.empty((0, 4))
        self._fencing, self._name = self._fencing_of(request), request.config.map.router
        self.router = self._built()

    def fits(self, request: RouteRequest) -> bool:
        """Whether it was made for a vehicle of this size, on this floor."""
        return _clearance(request) == self.clearance and not abs(_floor(request) - self._floor) > _SAME_LEVEL

    def revise(self, request: RouteRequest, route: Array) -> None:
        """Bring `router` up to date, as far as that matters to the (N, 3) `route` or to a better one."""
        if 0 <= request.now - self._surveyed_at < _SURVEYED_EVERY:
            return
        self._surveyed_at, fencing = request.now, self._fencing_of(request)
        openings = survey.openings(self._opened, request)
        self._opened = self._opened.with_holes(openings, self.clearance + _ROUND_AN_OPENING)
        live = survey.live_spheres(self.level, request)
        added = survey.unmapped(self._opened, live)
        if (
            len(openings)
            or not fencing.is_near(self._fencing)
            or self._has_lost(live)
            or self._blocks(added, route)
        ):
            self._added, self._fencing = added, fencing
            self.router = self._built()

    def plug(self, place: Array) -> None:
        """Close a gap that the map has open, but that the vehicle does not get through."""
        plug = *place[:2], 0.0 if self.level.flat else place[2], 2 * self.clearance
        self._plugs = np.vstack([self._plugs, plug])
        self.router = self._built()

    def unplug(self) -> None:
        if len(self._plugs):
            self._plugs = self._plugs[:0]
            self.router = self._built()

    def _built(self) -> Router:
        added = survey.as_triangles(np.vstack([self._added, self._plugs]), self.level.flat)
        terrain = self._fencing.terrain(
            self.level, self.clearance, revised=self._opened.with_triangles(added)
        )
        return build_router(self._name, terrain)

    def _fencing_of(self, request: RouteRequest) -> Fencing:
        return Fencing.of(request.space.fence, self.level, self.clearance, request.map_from_world)

    def _has_lost(self, live: Array) -> bool:
        """Whether something that scans had added is gone again."""
        return bool(
            (cKDTree(live[:, :3]).query(self._added[:, :3])[0] > self._added[:, RADIUS] + _GONE).any()
        )

    def _blocks(self, spheres: Array, route: Array) -> bool:
        things = PriorMap.of_triangles(survey.as_triangles(spheres, self.level.flat))
        return not is_route_free(Terrain.of(things, _BLOCKING * self.clearance), route)


def _clearance(request: RouteRequest) -> float:
    return request.space.radius + request.space.margin


def _floor(request: RouteRequest) -> float:
    return float(moved(request.map_from_world, request.vehicle)[2])
