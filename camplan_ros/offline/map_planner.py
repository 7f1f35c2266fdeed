"""Plans through a prior map: a router's route, made smooth, timed, and checked against the map again.

Metres and radians, in the map's frame with z up.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import numpy as np

from camplan_ros.config import Config, VehicleConfig
from camplan_ros.errors import CamplanError, NoPathError
from camplan_ros.files.maps import up_axis
from camplan_ros.files.obstacles import Numbers
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.offline.bezier import ROUNDING, GearSegment, car_segments, lifted, rounded
from camplan_ros.offline.curve import Curve
from camplan_ros.offline.plan import OfflinePlan, check_duration, driven_plan, timed_plan
from camplan_ros.offline.world import KnownWorld
from camplan_ros.routers.config_space import (
    ConfigSpace,
    Steering,
    are_states_free,
    densified,
    edge_length,
    is_edge_free,
    route_length,
)
from camplan_ros.routers.fence_walls import FenceWalls
from camplan_ros.routers.registry import build_router
from camplan_ros.routers.router import Progress, eased, unreported
from camplan_ros.world.fence import Fence
from camplan_ros.world.prior_map import PriorMap

_SPARE = 0.15  # metres more clearance, where there is room for it
_SAME_PLACE = 1e-3  # metres
_MOST_PLACES = 150
_SKIPPED = 10  # places that one curve may pass by, which is room for a turn in three points
_NEGLIGIBLE = 1e-5


class MapPlanner:
    """One vehicle's path between two places. Constructing one raises CamplanError if they will not do.

    `headings` are a car's at both ends; without them, it faces from the start to the goal.
    """

    def __init__(
        self, prior: PriorMap, config: Config, start: Numbers, goal: Numbers, headings: Numbers | None = None
    ) -> None:
        self._prior, self._config = prior, config
        vehicle = config.vehicle
        if vehicle.wheeled:
            goal = _on_the_level(start, goal, vehicle.max_step)
            top = start[2] + vehicle.standing_height + config.safety.margin
            prior = prior.section(start[2] + vehicle.max_step, top)
        self._level, self._ends = prior, np.array([start, goal], dtype=float)
        self.world = KnownWorld(config, self._distances, bounds=prior.bounds, flat=prior.flat)
        self._states = self._ends * (1, 1, not prior.flat)
        if vehicle.min_turning_radius:
            self._states[:, 2] = headings or math.atan2(goal[1] - start[1], goal[0] - start[0])
        try:
            self.world.check_ends(start, goal)
            self.cspace = self._fenced_cspace()
            self._check_room()
        except CamplanError as error:
            raise CamplanError(f"{error} {self._whereabouts()}") from error
        check_duration(math.dist(start, goal), vehicle.max_speed)

    @property
    def caution(self) -> str:
        """Empty, unless an end lies outside the map, as it does when it is given in the wrong frame."""
        names = [name for name, out in zip(("start", "goal"), self._outside(self._ends), strict=True) if out]
        return f"The map does not reach the {' or the '.join(names)}. {self._whereabouts()}" if names else ""

    def route(self, progress: Progress = unreported) -> Array:
        """(N, 3) states of the terrain, from the router that `map.router` names. Raises NoPathError."""
        start, goal = self._states
        if is_edge_free(self.cspace, as_vector(start), as_vector(goal), 0.0):
            return self._states
        route = build_router(self._config.map.router, self.cspace, progress).route(start, goal)
        if route is None:
            raise NoPathError(
                f"No path was found that keeps {self.world.reach:g} m, the vehicle's radius and "
                "safety.margin, from the map and stays inside the fence. An end may be inside a thick wall "
                f"or a closed room. Move it, lower --radius, or try another --router. {self._whereabouts()}"
            )
        return route

    def plan(self, route: Array, look_at: Numbers | None = None) -> OfflinePlan:
        """Raises NoPathError if the timed poses fail their check."""
        if self.cspace.steering.radius:
            floor = self._ends[0, 2]
            if self.cspace.steering.may_reverse:
                route = quickest_gears(self.cspace, route, self._config.vehicle)
            segments = [
                GearSegment(lifted(curve, floor, floor), back)
                for curve, back in car_segments(self.cspace, route)
            ]
            found = driven_plan(segments, self.world)
        else:
            found = timed_plan(self._curve(route), self.world, look_at)
        if found is None:
            raise NoPathError(
                "The path that was found fails its check once it is timed. Try another --router."
            )
        return found

    def _curve(self, route: Array) -> Curve:
        if math.dist(route[0], route[-1]) < _SAME_PLACE:  # straight up or down, in a flat map
            return rounded(self.cspace, self._ends)
        curve = rounded(self.cspace, eased(self.cspace, route, _SPARE))
        return lifted(curve, *self._ends[:, 2]) if self._level.flat else curve

    def _fenced_cspace(self) -> ConfigSpace:
        vehicle, clearance = self._config.vehicle, self.world.reach + ROUNDING
        spanned = self._prior.bounds
        if vehicle.wheeled or self._config.fence.keep_out:  # which can need a detour beyond the map
            spanned = np.vstack([spanned, self._ends])
        extent = replace(self._level, tree=PriorMap.of_points(spanned * (1, 1, not self._level.flat)).tree)
        fencing = FenceWalls.of(
            Fence.placed(self._config.fence, np.eye(4), ZERO), extent, clearance, np.eye(4)
        )
        steering = Steering(vehicle.min_turning_radius, vehicle.max_reverse_speed > 0)
        return fencing.cspace(extent, clearance, steering, revised=self._level)

    def _check_room(self) -> None:
        """A router's clearance is a little wider than the world's."""
        for name, free in zip(("start", "goal"), are_states_free(self.cspace, self._states), strict=True):
            if not free:
                raise CamplanError(f"The {name} has no room to spare. Move it a few centimetres clearer.")

    def _distances(self, points: Array, enough: float) -> Array:
        distances = self._level.distances(points, enough)
        return np.where(self._outside(points), 0.0, distances) if self._prior.flat else distances

    def _outside(self, points: Array) -> Array:
        low, high = self._prior.bounds
        return ((points < low) | (points > high))[:, : 2 if self._level.flat else 3].any(axis=1)

    def _whereabouts(self) -> str:
        spans = zip("xy" if self._prior.flat else "xyz", *self._prior.bounds.round(2) + 0.0, strict=False)
        text = "The map spans " + ", ".join(f"{axis} {low:.10g} to {high:.10g}" for axis, low, high in spans)
        turn = " Its file has y up, so what is (x, y, z) there is (x, -z, y) here."
        return f"{text}, in metres with z up.{turn if up_axis(self._config.map) == 'y' else ''}"


def _on_the_level(start: Numbers, goal: Numbers, step: float) -> Numbers:
    if abs(goal[2] - start[2]) > step:
        raise CamplanError(
            f"The start is at z = {start[2]:g} and the goal at {goal[2]:g}, but wheels stay on one level. "
            "Give both the floor's z."
        )
    return goal[0], goal[1], start[2]


def quickest_gears(cspace: ConfigSpace, route: Array, vehicle: VehicleConfig) -> Array:
    """The quickest path through places on a Reeds-Shepp `route`, at which the car may face either way.

    A router goes by length, and so would as soon back the whole way.
    """
    spacing = max(cspace.steering.radius / 2, route_length(cspace, route) / _MOST_PLACES)
    states = densified(cspace, route, spacing)
    # For each place: the seconds, and the states that lead there, by the pose and whether it arrives backing.
    start = as_vector(states[0])
    reached = [{(start, backing): (0.0, [start]) for backing in (False, True)}]
    for index, (x, y, yaw) in enumerate(states[1:].tolist(), 2):
        poses = [(x, y, yaw)] if index == len(states) else [(x, y, yaw), (x, y, yaw + math.pi)]
        best: dict[tuple[Vector, bool], tuple[float, list[Vector]]] = {}
        for pose, earlier in itertools.product(poses, reached[-_SKIPPED:]):
            for (before, was_backing), (seconds, path) in earlier.items():
                more, backing = _timed(cspace, before, pose, was_backing, vehicle)
                is_quicker = seconds + more < best.get((pose, backing), (math.inf,))[0]
                if is_quicker and is_edge_free(cspace, before, pose, 0.0):
                    best[pose, backing] = seconds + more, [*path, pose]
        reached.append(best)
    return np.array(min(reached[-1].values())[1]) if reached[-1] else route


def _timed(
    cspace: ConfigSpace, start: Vector, end: Vector, backing: bool, vehicle: VehicleConfig
) -> tuple[float, bool]:
    """The seconds that the curve takes a car that is `backing` or not, and whether it ends up so."""
    edge_length(cspace, start, end)
    ahead, astern = vehicle.max_speed, min(vehicle.max_speed, vehicle.max_reverse_speed)
    seconds, stop = 0.0, (ahead + astern) / (2 * vehicle.max_acceleration)
    for length in cspace.arcs[:, 1].tolist():
        if abs(length) > _NEGLIGIBLE:
            seconds += abs(length) / (astern if length < 0 else ahead) + stop * (backing != (length < 0))
            backing = length < 0
    return seconds, backing
