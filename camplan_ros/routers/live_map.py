"""A prior map as live scans revise it, and a router through that. Metres, in the map's frame."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial import cKDTree

from camplan_ros.geometry.box_tree import BoxTree
from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.triangle_tree import nearest_triangle
from camplan_ros.geometry.vectors import Vector, along, as_vector, level, moved, row, to_world
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.config_space import ConfigSpace, is_route_free
from camplan_ros.routers.fence_walls import FenceWalls
from camplan_ros.routers.registry import build_router
from camplan_ros.routers.route_request import RouteRequest
from camplan_ros.routers.router import Router
from camplan_ros.world.prior_map import PriorMap
from camplan_ros.world.seen import SEEN_CELL, is_seen
from camplan_ros.world.space import Space, gap_and_normal

_REVISED_EVERY = 0.9  # seconds
_SAME_LEVEL = 0.25  # metres
_ROUND_AN_OPENING = 0.25  # metres on the clearance that are cut out; scans put back what is there
_BLOCKING = 0.8  # of the clearance; less than all, since spheres shift a little with each fit
_GONE = 0.3  # metres from a sphere within which there is none any more
_MAP_ERROR = 0.2  # A sphere whose centre is this near to the map shows what the map shows.
_BULGE = 0.75  # So does one that is within this share of its radius, as round a corner.
_LOOKED_ROUND = (6.0, 6.0, 3.0)  # from the vehicle
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class LiveMap:
    """Building a router takes a while, so what scans add goes in only once it blocks the route.

    `level` is the user's map as this vehicle meets it. `router` is replaced at each revision.
    """

    def __init__(self, prior: PriorMap, request: RouteRequest) -> None:
        vehicle, self.clearance = request.config.vehicle, _clearance(request)
        self._floor = _floor(request) if vehicle.wheeled and not prior.flat else math.nan
        top = self._floor + vehicle.standing_height + request.space.margin
        self.level = prior.section(self._floor + vehicle.max_step, top) if vehicle.wheeled else prior
        self._opened, self._revised_at = self.level, -math.inf
        self._added, self._blocked = np.empty((0, 4)), np.empty((0, 4))
        self._fencing, self._name = self._fencing_of(request), request.config.map.router
        self.router = self._built()

    def fits(self, request: RouteRequest) -> bool:
        """Whether it was made for a vehicle of this size, on this floor."""
        return _clearance(request) == self.clearance and not abs(_floor(request) - self._floor) > _SAME_LEVEL

    def revise(self, request: RouteRequest, route: Array) -> None:
        """Bring `router` up to date, as far as that matters to the (N, 3) `route` or to a better one."""
        if 0 <= request.now - self._revised_at < _REVISED_EVERY:
            return
        self._revised_at, fencing = request.now, self._fencing_of(request)
        openings = find_openings(self._opened, request)
        self._opened = self._opened.with_holes(openings, self.clearance + _ROUND_AN_OPENING)
        live = live_spheres(self.level, request)
        added = unmapped(self._opened, live)
        if (
            len(openings)
            or not fencing.is_near(self._fencing)
            or self._has_lost(live)
            or self._blocks(added, route)
        ):
            self._added, self._fencing = added, fencing
            self.router = self._built()

    def block(self, place: Array) -> None:
        """Close a gap that the map has open, but that the vehicle does not get through."""
        sphere = *place[:2], 0.0 if self.level.flat else place[2], 2 * self.clearance
        self._blocked = np.vstack([self._blocked, sphere])
        self.router = self._built()

    def unblock(self) -> None:
        if len(self._blocked):
            self._blocked = self._blocked[:0]
            self.router = self._built()

    def _built(self) -> Router:
        added = as_triangles(np.vstack([self._added, self._blocked]), self.level.flat)
        cspace = self._fencing.cspace(self.level, self.clearance, revised=self._opened.with_triangles(added))
        return build_router(self._name, cspace)

    def _fencing_of(self, request: RouteRequest) -> FenceWalls:
        return FenceWalls.of(
            request.space.fence, self.level, self.clearance, request.map_from_world, request.boundaries
        )

    def _has_lost(self, live: Array) -> bool:
        """Whether something that scans had added is gone again."""
        return bool(
            (cKDTree(live[:, :3]).query(self._added[:, :3])[0] > self._added[:, RADIUS] + _GONE).any()
        )

    def _blocks(self, spheres: Array, route: Array) -> bool:
        things = PriorMap.of_triangles(as_triangles(spheres, self.level.flat))
        return not is_route_free(ConfigSpace.of(things, _BLOCKING * self.clearance), route)


def _clearance(request: RouteRequest) -> float:
    return request.space.radius + request.space.margin


def _floor(request: RouteRequest) -> float:
    return float(moved(request.map_from_world, request.vehicle)[2])


def live_spheres(prior: PriorMap, request: RouteRequest) -> Array:
    """(N, 4) centres and radii. What flies through a flat map meets only those at its own height."""
    space, table = request.space, request.space.spheres.table
    if prior.flat and not space.flat:
        table = table[np.abs(table[:, 2] - request.vehicle[2]) < table[:, RADIUS] + space.radius]
    return np.column_stack(
        [moved(request.map_from_world, table[:, :3]) * (1, 1, not prior.flat), table[:, RADIUS]]
    )


def unmapped(prior: PriorMap, spheres: Array) -> Array:
    """Those of the (N, 4) `spheres` that the map lacks."""
    explained = np.maximum(_MAP_ERROR, _BULGE * spheres[:, RADIUS])
    return spheres[prior.distances(spheres[:, :3], explained.max(initial=0.0) + 0.01) > explained]


def as_triangles(spheres: Array, flat: bool) -> Array:
    """Each sphere's diameters along the axes, which are enough to close a gap to a router."""
    arms = spheres[:, RADIUS, None, None] * np.eye(3)[: 2 if flat else 3]
    centers = spheres[:, None, :3]
    return np.stack([centers - arms, centers + arms, centers + arms], axis=2).reshape(-1, 3, 3)


def find_openings(prior: PriorMap, request: RouteRequest) -> Array:
    """(N, 3) places on the map's surfaces that have been seen through, and where the vehicle would fit."""
    space = request.space
    if space.seen.everything:
        return np.empty((0, 3))
    step = SEEN_CELL / 2 if prior.flat else SEEN_CELL
    counts = (np.divide(_LOOKED_ROUND, step) * (1, 1, not prior.flat)).astype(int)
    middle = (np.floor(np.divide(request.vehicle, step)) + 0.5) * step * (1, 1, not space.flat)
    places = middle + step * (np.indices(2 * counts + 1).reshape(3, -1).T - counts)
    near = prior.thickness + 0.6 * step
    found = _are_openings(
        space, prior.tree, prior.flat, request.map_from_world, np.ascontiguousarray(places), near
    )
    return moved(request.map_from_world, places[found]) * (1, 1, not prior.flat)


def tightest_place(request: RouteRequest, places: Array) -> tuple[Array, float]:
    """Where, of (N, 3) `places`, the vehicle would be nearest to what it has seen; and that gap."""
    space = request.space
    in_world = moved(np.linalg.inv(request.map_from_world), places) * (1, 1, not space.flat)
    gaps = [gap_and_normal(space, as_vector(place), 1.0)[0] for place in in_world]
    return places[np.argmin(gaps)], min(gaps)


@kernel
def _are_openings(
    space: Space, tree: BoxTree, flat: bool, map_from_world: Array, places: Array, near: float
) -> Array:
    found = np.zeros(len(places), np.bool_)
    for index in range(len(places)):
        place = row(places, index)
        if is_seen(space.seen, place) and _is_seen_all_round(space, place, flat):
            mapped = level(to_world(map_from_world, place)) if flat else to_world(map_from_world, place)
            on_surface = nearest_triangle(tree, mapped, near)[0] < near
            found[index] = on_surface and gap_and_normal(space, place, 2 * space.margin)[0] >= space.margin
    return found


@lean_kernel
def _is_seen_all_round(space: Space, place: Vector, flat: bool) -> bool:
    for axis in range(2 if flat else 3):
        for side in (-SEEN_CELL, SEEN_CELL):
            if not is_seen(space.seen, along(place, _AXES[axis], side)):
                return False
    return True
