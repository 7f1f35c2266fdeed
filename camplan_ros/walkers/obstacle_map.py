"""The terrain as one body meets it, flattened: step 2 of Zhang et al. Metres, in the world frame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from camplan_ros.jit import Array
from camplan_ros.offline.curve import along, stations_of
from camplan_ros.walkers.bodies import Closed, Posture, WalkerBody
from camplan_ros.walkers.terrain import Landscape, Passage, Tree, disc

SLACK = 1e-5  # metres by which a line that runs along an outline may seem to cross it
_TO_STOOP = 0.3  # metres before a tree's shade at which the head is down
_LEADS = (0.6, 0.3, 0.05)  # metres of straight approach to a passage, on top of the body's radius
_BESIDE = 0.5  # metres from that approach within which something counts as on it
_STEP = 0.05  # metres: what is lower is no obstacle


class Part(NamedTuple):
    """(N, 3) points that are passed in one posture, and the label of the `obstacle` there, if any."""

    points: Array
    posture: Posture | Closed
    obstacle: str = ""
    passage: Passage | None = None

    @property
    def length(self) -> float:
        return float(stations_of(self.points)[-1])


class Shade(NamedTuple):
    """Where the body's middle is when it is under a tree."""

    label: str
    area: Polygon
    posture: Posture | Closed


@dataclass(frozen=True, eq=False)
class Floor:
    """A terrace: the `room` that nothing takes up, and how much is `free` for the body's middle."""

    height: float
    room: Geometry
    free: Geometry
    shades: list[Shade]
    gait: Posture

    def holds(self, point: Array) -> bool:
        return bool(point[2] == self.height and shapely.intersects_xy(self.free, *point[:2]))

    def parts_along(self, points: Array) -> list[Part]:
        """A broken line on this floor, cut where it enters and leaves the shades."""
        line = LineString(points[:, :2])
        shades = [shade for shade in self.shades if shade.area.intersects(line)]
        crossings = shapely.get_coordinates(shapely.intersection(line, [one.area.boundary for one in shades]))
        stations = stations_of(points)
        cuts = np.unique([*stations, *shapely.line_locate_point(line, shapely.points(crossings))])
        if len(cuts) < 2:
            return []

        def shade_over(step: tuple[float, float]) -> Shade | None:
            middle = line.interpolate(sum(step) / 2)
            over = (shade for shade in shades if shade.area.contains(middle))
            return min(over, key=lambda shade: _lowness(shade.posture), default=None)

        parts = []
        for shade, steps in groupby(pairwise(cuts), shade_over):
            piece = along(points, np.unique(list(steps)))
            parts.append(Part(piece, shade.posture, shade.label) if shade else Part(piece, self.gait))
        return parts


class ObstacleMap:
    """`floors` by height, and the `crossings` of the passages from one doorstep to the other.

    `closed` says why the body cannot take an obstacle, by its label.
    """

    def __init__(self, terrain: Landscape, body: WalkerBody) -> None:
        self.terrain, self.body = terrain, body
        self.floors = {height: self._floor(height, area) for height, area in terrain.land.terraces.items()}
        self.closed: dict[str, str] = {}
        self.crossings = [parts for passage in terrain.passages if (parts := self._crossing(passage))]
        for shade in (shade for floor in self.floors.values() for shade in floor.shades):
            if isinstance(shade.posture, Closed):
                self.closed[shade.label] = shade.posture.reason

    def footprints(self, height: float) -> Iterator[tuple[str, Polygon]]:
        """What stands on the terrace at that height, or hangs too low over it."""
        yield from ((post.label, post.outline) for post in self.terrain.posts)
        for passage in self.terrain.passages:
            samples = passage.samples()
            low = samples[(samples[:, 2] > height + _STEP) & (samples[:, 2] < height + self.body.height)]
            if len(low) > 1 and passage.points[:, 2].min() < height + self.body.height:
                strip = LineString(low[[0, -1], :2]).buffer(passage.width / 2, cap_style="flat")
                yield passage.label, strip

    def _floor(self, height: float, area: Geometry) -> Floor:
        room = area - shapely.union_all([Polygon(), *(outline for _, outline in self.footprints(height))])
        # A mitre keeps one contact point for each corner.
        free = room.buffer(-self.body.radius, join_style="mitre", mitre_limit=1.5)
        shapely.prepare(free)
        shades = [self._shade(tree, height) for tree in self.terrain.trees if height < tree.high]
        return Floor(height, room, free, [one for one in shades if one.area.intersects(free)], self.body.gait)

    def _shade(self, tree: Tree, height: float) -> Shade:
        area = disc(tree.foot, tree.shade + self.body.radius + _TO_STOOP, corners=12)
        return Shade(tree.label, area, self.body.posture_at("tree", headroom=max(tree.low - height, 0.0)))

    def _track(self, passage: Passage) -> Array:
        points = passage.points.copy()
        if passage.kind == "hillside" and points[0, 2] < points[-1, 2]:
            points[:-1] -= self.body.radius * passage.direction  # The body hangs before the rungs.
        return points

    def _crossing(self, passage: Passage) -> list[Part]:
        points, ahead, gait = self._track(passage), passage.direction, self.body.gait
        posture = self._posture_in(passage)
        first, last = self._doorstep(points[0], -ahead), self._doorstep(points[-1], ahead)
        if isinstance(posture, Closed):
            self.closed[passage.label] = posture.reason
        if first is None or last is None:
            self.closed.setdefault(passage.label, "it has no room to stand at an end of that")
            return []
        if _lowness(posture) < gait.height and passage.kind != "hillside":  # It gets down beforehand.
            return [Part(np.vstack([first, points, last]), posture, passage.label, passage)]
        before, after = (
            [part._replace(passage=passage) for part in self.floors[end[0, 2]].parts_along(end)]
            for end in (np.array([first, points[0]]), np.array([points[-1], last]))
        )
        return [*before, Part(points, posture, passage.label, passage), *after]

    def _posture_in(self, passage: Passage) -> Posture | Closed:
        samples = passage.samples()
        for post in self.terrain.posts:
            near = samples[shapely.dwithin(post.outline, shapely.points(samples[:, :2]), self.body.width / 2)]
            for point in near[:: max(1, len(near) // 20)]:
                above = point[2] - self.terrain.land.height_at(point)
                if 0 <= above < post.height or (above == post.height == 0 and passage.kind == "cave"):
                    return Closed(f"{post.label} stands in that")
        postures = [self.body.posture_at(passage.kind, passage.width, passage.headroom)]
        for tree in self.terrain.trees if passage.kind != "cave" else ():
            under = samples[
                np.linalg.norm(samples[:, :2] - tree.foot[:2], axis=1) < tree.shade + self.body.radius
            ]
            if len(under) and under[:, 2].min() < tree.high:
                posture = self._shade(tree, under[:, 2].max()).posture
                on_rungs = passage.kind == "hillside" and posture != self.body.gait
                if isinstance(posture, Closed) or on_rungs:
                    return Closed(f"{tree.label} hangs too low over that")
                postures.append(posture)
        return min(postures, key=_lowness)

    def _doorstep(self, end: Array, outward: Array) -> Array | None:
        """The contact point before an end of a passage."""
        if floor := self.floors.get(end[2]):
            reaches, limit = self.body.radius + np.array(_LEADS), self._next_stop(end, outward)
            for step in end + np.outer([*np.minimum(reaches, limit), *reaches[::-1]], outward):
                approach = LineString([end[:2] + SLACK * outward[:2], step[:2]])
                if floor.holds(step) and floor.room.covers(approach):
                    return step
        return None

    def _next_stop(self, end: Array, outward: Array) -> float:
        """Metres to the start, the goal or halfway to another passage: from beyond, it would turn back."""
        mouths = [(end + self._track(one)[index]) / 2 for one in self.terrain.passages for index in (0, -1)]
        offsets = np.array([self.terrain.start, self.terrain.goal, *mouths]) - end
        ahead = offsets @ outward
        near = np.linalg.norm(offsets - np.outer(ahead, outward), axis=1) < _BESIDE
        level = np.abs(offsets[:, 2]) < SLACK
        return float(ahead[near & level & (ahead > _STEP)].min(initial=np.inf))

    def nearest_to(self, place: Geometry, height: float, within: float) -> list[str]:
        """The labels of what bounds the floor at that height within some distance of a place."""
        edges = [(layer.label, layer.outline.boundary) for layer in self.terrain.land.layers]
        rim = ("the edge of the ground", self.terrain.land.ground.boundary)
        found = [(label, one.distance(place)) for label, one in (*self.footprints(height), *edges, rim)]
        return list(
            dict.fromkeys(label for label, gap in sorted(found, key=lambda one: one[1]) if gap <= within)
        )


def _lowness(posture: Posture | Closed) -> float:
    """Of two postures that are asked for at once, the lesser holds."""
    return -1.0 if isinstance(posture, Closed) else posture.height
