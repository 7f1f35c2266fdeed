"""All meaningful paths, by Algorithm 1 of Zhang et al., and the best of them. Metres.

Level paths may also come from the roadmap of a cylinder round the legs (Sánchez et al., section 5).
"""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString

from camplan_ros.jit import Array
from camplan_ros.offline.bezier import rounded
from camplan_ros.offline.curve import Curve, stations_of
from camplan_ros.routers.config_space import ConfigSpace
from camplan_ros.routers.registry import build_router
from camplan_ros.routers.router import eased
from camplan_ros.walkers.bodies import Posture, WalkerBody
from camplan_ros.walkers.contact_graph import FORBIDDEN, GOAL, START, Edge
from camplan_ros.walkers.obstacle_map import Floor, Part
from camplan_ros.walkers.terrain import rings_of
from camplan_ros.world.prior_map import PriorMap

MAX_PATHS = 1_000
_STEPS_A_PATH = 20  # so that dead ends cannot take for ever

Connectedness = Callable[[list[tuple[str, float]]], float]  # of the postures and their metres; lowest is best
Leaving = dict[tuple[int, bool], list[Edge]]
ELBOW_ROOM = 0.7  # metres more than the body needs, where there is room: what corners are rounded in
_LONGEST_DETOUR = 1.1  # times the path by the contact points
_BESIDE = 3.0  # metres round that path in which the roadmap is sampled
_TOUCH = 0.002  # metres: contact points keep the body's radius exactly, and must count as free
_FLAT = np.array([1.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class GraphPath:
    """From start to goal: an edge across a floor, then one through a passage, and so on."""

    edges: tuple[Edge, ...]

    @cached_property
    def parts(self) -> list[Part]:
        return [part for edge in self.edges for part in edge.parts]

    @cached_property
    def length(self) -> float:
        return sum(part.length for part in self.parts)

    @cached_property
    def cost(self) -> float:
        return sum(edge.cost for edge in self.edges)

    @property
    def postures(self) -> list[tuple[str, float]]:
        """Each stretch in one posture, with its metres."""
        named = [(part.posture.name, part.length) for part in self.parts if isinstance(part.posture, Posture)]
        return [(name, sum(metres for _, metres in run)) for name, run in groupby(named, lambda one: one[0])]


class PathSearch(NamedTuple):
    """The cheapest route of all comes first, even if the search was `capped`."""

    routes: list[GraphPath]
    capped: bool


def meaningful_paths(edges: Sequence[Edge], cap: int = MAX_PATHS, with_closed: bool = False) -> PathSearch:
    """Depth first, every route that passes no contact point twice, up to `cap` of them."""
    leaving = _leaving([edge for edge in edges if with_closed or edge.cost < FORBIDDEN])
    routes: list[GraphPath] = []
    taken: list[Edge] = []
    visited: set[object] = {START}
    stack: list[Iterator[Edge]] = [iter(leaving[START, True])]
    for _ in range(cap * _STEPS_A_PATH):
        edge = next((edge for edge in stack[-1] if _leads_on(edge, leaving, visited)), None)
        if edge is None:
            if not taken:
                return PathSearch(routes, False)
            stack.pop()
            edge = taken.pop()
            visited -= {edge.last, *edge.contacts}
        elif edge.last != GOAL:
            taken.append(edge)
            visited |= {edge.last, *edge.contacts}
            stack.append(iter(leaving[edge.last, edge.floor is None]))
        elif len(routes) < cap:
            routes.append(GraphPath((*taken, edge)))
        else:
            break
    return PathSearch(routes, True)


def best_route(routes: Sequence[GraphPath], connectedness: Connectedness | None, detour: float) -> GraphPath:
    """The best connected of those that cost at most `detour` percent more than the cheapest.

    Without that bound, a walker would go any distance round to keep its posture. Of equals, and with no
    measure of connectedness, it is the cheapest.
    """
    cheapest = min(routes, key=lambda route: route.cost)
    if connectedness is None:
        return cheapest
    near = (route for route in routes if route.cost <= (1 + detour / 100) * cheapest.cost)
    return min(near, key=lambda route: (float(f"{connectedness(route.postures):.6g}"), route.cost))


def _leads_on(edge: Edge, leaving: Leaving, visited: set[object]) -> bool:
    """Whether the goal is still in reach. Without this, the search can spend all its steps in dead ends."""
    seen, stack = set(), [iter([edge])]
    while stack:
        if (step := next(stack[-1], None)) is None:
            stack.pop()
            continue
        state = step.last, step.floor is None
        if state not in seen and step.last not in visited and visited.isdisjoint(step.contacts):
            if step.last == GOAL:
                return True
            seen.add(state)
            stack.append(iter(leaving[state]))
    return False


def _leaving(edges: Sequence[Edge]) -> Leaving:
    """By end, and by whether a floor is due: the edges on from which the goal is in reach, cheapest first."""
    arriving = defaultdict(list)
    for edge in edges:
        cost = edge.cost
        for directed in (edge, edge.reversed()):
            arriving[directed.last, edge.floor is None].append((directed, cost))
    to_go: dict[tuple[int, bool], float] = {}
    options: dict[tuple[int, bool], list[tuple[float, Edge]]] = defaultdict(list)
    queue = [(0.0, (GOAL, False))]
    while queue:
        rest, state = heapq.heappop(queue)
        if rest < to_go.get(state, math.inf):
            to_go[state] = rest
            for edge, cost in arriving[state]:
                before = edge.first, edge.floor is not None
                options[before].append((cost + rest, edge))
                heapq.heappush(queue, (cost + rest, before))
    ordered = {
        key: [edge for _, edge in sorted(ones, key=lambda one: one[0])] for key, ones in options.items()
    }
    return defaultdict(list, ordered)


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
