"""Level paths by the roadmap of a cylinder round the legs (Sánchez et al., section 5). Metres."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, LineString

from camplan_ros.jit import Array
from camplan_ros.offline.bezier import rounded
from camplan_ros.offline.curve import Curve, stations_of
from camplan_ros.routers.config_space import ConfigSpace
from camplan_ros.routers.registry import build_router
from camplan_ros.routers.shortening import eased
from camplan_ros.walkers.bodies import WalkerBody
from camplan_ros.walkers.contact_graph import Edge
from camplan_ros.walkers.obstacle_map import Floor, Part
from camplan_ros.walkers.terrain import rings_of
from camplan_ros.world.prior_map import PriorMap

ELBOW_ROOM = 0.7  # metres more than the body needs, where there is room: what corners are rounded in
_LONGEST_DETOUR = 1.1  # times the path by the contact points
_BESIDE = 3.0  # metres round that path in which the roadmap is sampled
_TOUCH = 0.002  # metres: contact points keep the body's radius exactly, and must count as free
_FLAT = np.array([1.0, 1.0, 0.0])


def by_roadmap(edge: Edge, body: WalkerBody, legs: float) -> list[Part]:
    """An edge as it is walked by a cylinder of radius `legs`, with room to spare.

    A roadmap can miss a tight gap. The path by the contact points, which is sure, then takes its place.
    """
    if (floor := edge.floor) is None:
        return list(edge.parts)
    taut = edge.points * _FLAT
    box = np.array([taut.min(axis=0) - _BESIDE, taut.max(axis=0) + _BESIDE])
    avoided = _avoided(floor, edge.parts)
    for radius in dict.fromkeys((max(legs, body.radius), body.radius)):
        # A shade is where the middle may not be, so it is shrunk by what the cylinder will add.
        walls = _walls(floor.room, *(area.buffer(-radius, join_style="mitre") for area in avoided))
        cylinder = ConfigSpace.of(walls, radius - _TOUCH, within=box)
        route = build_router("lazy-prm", cylinder).route(taut[0], taut[-1])
        if route is not None and stations_of(route)[-1] <= _LONGEST_DETOUR * stations_of(taut)[-1]:
            break
    else:
        route = taut
    spare = max(body.radius + ELBOW_ROOM - radius, _TOUCH)
    return floor.parts_along(eased(cylinder, route, spare) + np.array([0, 0, floor.height]))


def level_curve(parts: Sequence[Part], floors: Sequence[Floor], body: WalkerBody) -> Curve:
    """The parts as seen from above, in cubic Bézier curves that stay on the floors and in the passages."""
    allowed = []
    for floor in floors:
        if own := [part for part in parts if floor.height in part.points[:, 2]]:
            avoided = [area.buffer(-3 * _TOUCH) for area in _avoided(floor, own)]
            allowed.append(shapely.difference(floor.room.buffer(4 * _TOUCH - body.radius), _union(avoided)))
    for part in parts:
        if part.passage:
            play = max(min(part.passage.width / 2 - body.radius, body.radius), 2 * _TOUCH)
            allowed.append(LineString(part.points[:, :2]).buffer(play))
    line = LineString(np.vstack([part.points[:, :2] for part in parts])).simplify(1e-4)
    corners = shapely.get_coordinates(shapely.force_3d(line), include_z=True)
    return rounded(ConfigSpace.of(_walls(_union(allowed)), _TOUCH), corners)


def ladder_curve(points: Array) -> Curve:
    return rounded(ConfigSpace.of(_walls(), _TOUCH), points)


def _avoided(floor: Floor, parts: Sequence[Part]) -> list[Geometry]:
    """The shades that would change the posture, and that the parts keep out of."""
    lines = shapely.MultiLineString([part.points[:, :2] for part in parts])
    changing = [shade.area for shade in floor.shades if shade.posture != floor.gait]
    return [area for area in changing if not area.buffer(-3 * _TOUCH).intersects(lines)]


def _union(areas: Sequence[Geometry]) -> Geometry:
    return shapely.union_all([shapely.Polygon(), *areas])


def _walls(*areas: Geometry) -> PriorMap:
    """Their outlines as a flat map, in which an edge is a triangle with two corners."""
    edges = [np.stack([ring[:-1], ring[1:], ring[1:]], axis=1) for area in areas for ring in rings_of(area)]
    corners = np.concatenate([np.empty((0, 3, 2)), *edges])
    return PriorMap.of_triangles(np.pad(corners, ((0, 0), (0, 0), (0, 1))), flat=True)
