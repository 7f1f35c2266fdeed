"""Where live scans disagree with a map. Results are in the map's frame, in metres."""

from __future__ import annotations

import numpy as np

from camplan_ros.geometry.box_tree import BoxTree
from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.transforms import moved
from camplan_ros.geometry.triangle_tree import nearest_triangle
from camplan_ros.geometry.vectors import Vector, along, as_vector, level, row, to_world
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.routers.route_request import RouteRequest
from camplan_ros.world.prior_map import PriorMap
from camplan_ros.world.seen import SEEN_CELL, is_seen
from camplan_ros.world.space import Space, gap_and_way_out

_MAP_ERROR = 0.2  # A sphere whose centre is this near to the map shows what the map shows.
_BULGE = 0.75  # So does one that is within this share of its radius, as round a corner.
_LOOKED_ROUND = (6.0, 6.0, 3.0)  # from the vehicle
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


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


def openings(prior: PriorMap, request: RouteRequest) -> Array:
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
    gaps = [gap_and_way_out(space, as_vector(place), 1.0)[0] for place in in_world]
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
            found[index] = on_surface and gap_and_way_out(space, place, 2 * space.margin)[0] >= space.margin
    return found


@lean_kernel
def _is_seen_all_round(space: Space, place: Vector, flat: bool) -> bool:
    for axis in range(2 if flat else 3):
        for side in (-SEEN_CELL, SEEN_CELL):
            if not is_seen(space.seen, along(place, _AXES[axis], side)):
                return False
    return True
