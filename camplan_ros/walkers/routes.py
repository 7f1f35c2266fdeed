"""All meaningful paths, by Algorithm 1 of Zhang et al., and the best of them. Metres."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from camplan_ros.walkers.bodies import Posture
from camplan_ros.walkers.contact_graph import FORBIDDEN, GOAL, START, Edge
from camplan_ros.walkers.obstacle_map import Part

MAX_PATHS = 1_000
_STEPS_A_PATH = 20  # so that dead ends cannot take for ever

Connectedness = Callable[[list[tuple[str, float]]], float]  # of the postures and their metres; lowest is best
Leaving = dict[tuple[int, bool], list[Edge]]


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
