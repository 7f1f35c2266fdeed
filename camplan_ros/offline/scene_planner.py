"""Finds many paths through a scene with the ray finder. Metres and seconds, in the world frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from camplan_ros.files.obstacles import Numbers, SceneGround, Solid
from camplan_ros.files.scene import Scene
from camplan_ros.geometry.icosphere import ordered_directions
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.geometry.vectors import as_vector
from camplan_ros.jit import Array
from camplan_ros.offline.cover import cover
from camplan_ros.offline.plan import check_duration
from camplan_ros.offline.world import TICK, KnownWorld, Traffic, distances_to_shapes
from camplan_ros.planning.band import length_of, tightened
from camplan_ros.planning.search import DualSearch, Impatience
from camplan_ros.sim.placement import solids
from camplan_ros.sim.simulation import Simulation
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space, is_free

_VIA_POINTS = 48
_DELAYS = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0)  # seconds late at which the movers are met
_SWEEP = (-1.0, -0.5, 0.0, 0.5, 1.0)  # seconds about such a meeting
_BERTH = 0.3  # metres more round a mover, for the corners that smoothing cuts
_ROOM = 200.0  # metres that a search may stray, beyond the distance between the ends
_RAYS_A_LEG = 40_000
_WAYPOINTS = 16_384
_LEVELS = (
    Impatience(ordered_directions(2, thinned=False), 8.0, 0.6, 30_000),
    Impatience(ordered_directions(2, thinned=False), 4.0, 0.1, 100_000),
    Impatience(ordered_directions(3, thinned=False), 2.0, 0.0, 600_000),
    Impatience(ordered_directions(4, thinned=False), 1.0, 0.0, 1_000_000),
)


def paths_through(scene: Scene, start: Numbers, goal: Numbers) -> tuple[Iterator[Array], KnownWorld]:
    """Candidate paths, found as they are asked for, and their world. Raises CamplanError.

    Forests and crowds are laid out round the scene's own ends, so other ends meet the same world.
    """
    standing, traffic = solids(scene), Traffic(Simulation(scene).movers)
    world = KnownWorld(scene.config, distances_to_shapes(scene.ground, standing), traffic, scene.time_limit)
    world.check_ends(start, goal)
    check_duration(math.dist(start, goal), scene.config.vehicle.max_speed)
    return RayRouter(world, scene.ground, standing, start, goal).paths(), world


class RayRouter:
    """Paths are (N, 3) waypoints from the start to the goal, clear of what stands still."""

    def __init__(
        self,
        world: KnownWorld,
        ground: SceneGround | None,
        solids: Sequence[Solid],
        start: Numbers,
        goal: Numbers,
    ) -> None:
        self._site, self._ends = world, np.array([start, goal], dtype=float)
        room, (low, high) = _ROOM + math.dist(start, goal), world.corners
        self._box = np.clip([self._ends.min(axis=0) - room, self._ends.max(axis=0) + room], low, high)
        if ground and ground.slope >= 0:
            self._box[0, 2] = min(max(self._box[0, 2], ground.height + world.reach), high[2])
        self._spheres = cover(solids, ground, self._ends, self._box, world.reach)
        self._quick = DualSearch()

    def paths(self) -> Iterator[Array]:
        """The same ones each time; none if the start and the goal are cut off from each other."""
        space, (start, goal) = self._space(self._spheres), self._ends
        shortest = math.inf
        for path in self._at_each_level(space):
            shortest = min(shortest, length_of(path))
            yield path
        straight = is_free(space, as_vector(start), as_vector(goal), 0.0)
        if math.isinf(shortest) or (straight and not self._site.traffic.movers):
            return
        for via in self._via_points(shortest):
            there, onward = self._leg(space, start, via), self._leg(space, via, goal)
            if there is not None and onward is not None:
                yield np.vstack([there, onward[1:]])
        for delay in _DELAYS if self._site.traffic.movers else ():
            spheres = np.vstack([self._spheres, self._movers_as_met(delay)])
            if (round_movers := self._leg(self._space(spheres), start, goal)) is not None:
                yield round_movers

    def _space(self, spheres: Array) -> Space:
        space = Space.of(Snapshot.empty()._replace(spheres=build_index(spheres)), self._site.config)
        fence = space.fence._replace(low=as_vector(self._box[0]), high=as_vector(self._box[1]))
        return space._replace(fence=fence, seen=space.seen._replace(everything=True), optimism=0.0)

    def _at_each_level(self, space: Space) -> Iterator[Array]:
        """Where the live finder stops at its first path, this goes on with ever more directions."""
        search = DualSearch(_LEVELS, _WAYPOINTS)
        search.begin(as_vector(self._ends[0]), as_vector(self._ends[1]))
        while not search.gave_up:
            if (found := search.advance(space, _RAYS_A_LEG)) is not None:
                yield tightened(space, found)
                search.lose_patience()

    def _leg(self, space: Space, start: Array, end: Array) -> Array | None:
        self._quick.begin(as_vector(start), as_vector(end))
        found = self._quick.advance(space, _RAYS_A_LEG)
        return None if found is None else tightened(space, found)

    def _via_points(self, length: float) -> Array:
        """Free places round the straight line, from close beside it to half of `length` away."""
        random, count = np.random.default_rng(0), 20 * _VIA_POINTS
        start, goal = self._ends
        aside = random.normal(size=(count, 3)) * (1, 1, 0.5)
        reach = self._site.reach
        spread = 2 * reach * max(length / (4 * reach), 4) ** random.random((count, 1))
        points = start + random.random((count, 1)) * (goal - start)
        points += spread * aside / np.linalg.norm(aside, axis=1, keepdims=True)
        points = np.clip(points, *self._box)
        return points[self._site.distances(points, 2 * reach) > 1.2 * reach][:_VIA_POINTS]

    def _movers_as_met(self, delay: float) -> Array:
        """Spheres over each mover, about when it comes nearest to a straight flight that is `delay` late."""
        world, (start, goal) = self._site, self._ends
        flight = math.dist(start, goal) / (0.8 * world.config.vehicle.max_speed)
        ticks = np.linspace(delay / TICK, (delay + flight) / TICK, 100).astype(int)
        centers = np.array([world.traffic.at_tick(tick)[:, :3] for tick in ticks])
        nearest = np.linalg.norm(centers - np.linspace(start, goal, 100)[:, None], axis=2).argmin(axis=0)
        solids = [
            mover.solid_at(max(meeting + shift, 0.0))
            for mover, meeting in zip(world.traffic.movers, ticks[nearest] * TICK, strict=True)
            for shift in _SWEEP
        ]
        spheres = cover(solids, None, self._ends, self._box, world.reach + _BERTH)
        return spheres + np.array([0, 0, 0, _BERTH, 0])
