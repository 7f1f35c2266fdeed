"""From a terrain and a body to a timed, animated walk; or to the obstacle that stops it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import shapely
from shapely import Geometry, Point

from camplan_ros.errors import CamplanError
from camplan_ros.walkers.animation.clip_set import ClipAnimation, ClipSet
from camplan_ros.walkers.bodies import SLOWEST, Closed, WalkerBody
from camplan_ros.walkers.catalog import DETOUR
from camplan_ros.walkers.contact_graph import GOAL, START, ContactGraph
from camplan_ros.walkers.entries import place_text
from camplan_ros.walkers.mannequin import StickFigure, mannequin
from camplan_ros.walkers.obstacle_map import ObstacleMap
from camplan_ros.walkers.routes import Connectedness, GraphPath, PathSearch, best_route, meaningful_paths
from camplan_ros.walkers.solids import Solids
from camplan_ros.walkers.terrain import Landscape, polygons_of
from camplan_ros.walkers.timing import TimedWalk, timed_walk

_SHOULDERS = 0.21  # of the height of a figure from clips
_CORNER = 2.0  # radii from an obstacle within which it may keep the body's middle away
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class WalkPlanner:
    """What Zhang et al. find for one body: its map, its graph and all its meaningful paths."""

    obstacles: ObstacleMap
    graph: ContactGraph
    found: PathSearch

    @classmethod
    def of(cls, terrain: Landscape, body: WalkerBody) -> WalkPlanner:
        """Raises StoppedError if there is no path."""
        obstacles = ObstacleMap(terrain, body)
        check_ends(obstacles)
        graph = ContactGraph(obstacles)
        found = meaningful_paths(graph.edges)
        if not found.routes:
            raise blocked_error(obstacles, graph)
        return cls(obstacles, graph, found)

    def best(self, connectedness: Connectedness | None = None, detour: float = DETOUR) -> GraphPath:
        return best_route(self.found.routes, connectedness, detour)

    def walk(self, route: GraphPath, clips: ClipSet | None = None, speed: float | None = None) -> TimedWalk:
        """At the clips' own speeds, or else the table's. `speed` is that of the body's gait, in m/s."""
        body = self.obstacles.body
        speeds = {one.name: one.speed for one in body.postures}
        if clips:
            speeds |= {
                name: max(clips.speed_of(name), SLOWEST) for name in filter(clips.library.knows, speeds)
            }
        if speed:
            speeds[body.gait.name] = speed
        return timed_walk(route, self.obstacles, speeds, legs=clips.lower_body[0] if clips else 0.0)


class Animation(NamedTuple):
    figure: StickFigure
    performance: ClipAnimation | None


def animate(planner: WalkPlanner, walk: TimedWalk, clips: ClipSet | None) -> Animation:
    if clips is None:
        return Animation(mannequin(walk.path, planner.obstacles.body), None)
    show = clips.perform(walk.path, Solids(planner.obstacles.terrain).distances)
    figure = StickFigure(
        show.times, show.joints, show.parents.tolist(), clips.stature, _SHOULDERS * clips.stature
    )
    return Animation(figure, show)


class BlockedError(CamplanError):
    """The input is sound, but this body cannot get through."""


def check_ends(obstacles: ObstacleMap) -> None:
    for name, end in (("start", obstacles.terrain.start), ("goal", obstacles.terrain.goal)):
        if not obstacles.floors[end[2]].holds(end):
            nearest = obstacles.nearest_to(Point(end[:2]), end[2], float("inf"))[0]
            raise BlockedError(
                f"The body {obstacles.body.name!r} cannot stand at the {name}, {place_text(end)}: it needs "
                f"{obstacles.body.radius:.2f} m round it, and {nearest} is in the way. Move the {name}."
            )


def blocked_error(obstacles: ObstacleMap, graph: ContactGraph) -> BlockedError:
    """Names what is closed on the route with least of that; or else what parts the start from the goal."""
    who = f"The body {obstacles.body.name!r} is stopped by"
    if routes := meaningful_paths(graph.edges, cap=1, with_closed=True).routes:
        reasons = {
            part.obstacle: part.posture for part in routes[0].parts if isinstance(part.posture, Closed)
        }
        named = "; and by ".join(f"{label}: {closed.reason}" for label, closed in reasons.items())
        return BlockedError(f"{who} {named}. There is no way round. Add one, or choose another body.")
    gap = shapely.shortest_line(_in_reach(obstacles, graph, START), _in_reach(obstacles, graph, GOAL))
    within = _CORNER * obstacles.body.radius
    labels = [label for z in obstacles.floors for label in obstacles.nearest_to(gap, z, within)]
    there = [one.label for one in obstacles.terrain.passages if one.label in obstacles.closed]
    closed = "".join(f" It cannot take {label}: {obstacles.closed[label]}." for label in there[:_MOST_NAMED])
    return BlockedError(
        f"{who} {' and '.join(dict.fromkeys(labels))} near {place_text(gap.centroid.coords[0])}.{closed} "
        f"Leave a gap of over {2 * obstacles.body.radius:.2f} m, or add a ladder, a bridge or a cave."
    )


def _in_reach(obstacles: ObstacleMap, graph: ContactGraph, end: int) -> Geometry:
    """Where the body could get to from one end if no passage were closed, as seen from above."""
    patches = [(z, patch) for z, floor in obstacles.floors.items() for patch in polygons_of(floor.free)]
    patch_of = [
        next(
            n for n, (z, patch) in enumerate(patches) if z == place[2] and patch.intersects(Point(place[:2]))
        )
        for place in graph.ends
    ]
    links = [{first, last} for first, last in zip(patch_of[2::2], patch_of[3::2], strict=True)]
    reached = {patch_of[end]}
    for _ in links:
        reached = reached.union(*(link for link in links if link & reached))
    return shapely.GeometryCollection([patches[n][1] for n in reached])
