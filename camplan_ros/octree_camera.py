"""A chase camera for a known building, after Hamazaki et al. Metres and seconds, with z up."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.checks import checked_boxes, checked_config, checked_mesh, checked_number, checked_position
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.maps import read_map
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.motion.gaze import Gimbal
from camplan_ros.routers.cell_space import movement_space
from camplan_ros.routers.chase import ChaseCamera
from camplan_ros.routers.config_space import ConfigSpace
from camplan_ros.routers.fence_walls import FenceWalls
from camplan_ros.routers.router import Progress, unreported
from camplan_ros.state import Gaze
from camplan_ros.world.fence import Fence
from camplan_ros.world.prior_map import PriorMap

_LONGEST_STEP = 0.1
_JUMP = 5.0  # times vehicle.max_speed: what moves faster has been put there, and counts as still


class OctreeCamera:
    """Keeps `target.distance` from a subject, within the free cells of a map and away from moving boxes.

    The map is `map.file`, or else a `mesh` of (N, 3) vertices and (T, 3) indices. Building the cells takes
    seconds, and calls `progress` with each stage and the share of it that is done. Raises CamplanError.
    Its `chase` is for this package's own pictures, and is not public.
    """

    def __init__(
        self,
        config: Config,
        start: Any,
        *,
        mesh: tuple[Any, Any] | None = None,
        progress: Progress = unreported,
    ) -> None:
        if checked_config(config).target.distance == 0:
            raise CamplanError("target.distance is 0, but a chase camera needs one above 0. Set it.")
        start, prior = checked_position("The camera's start", start), _map_of(config, mesh)
        graph, start = movement_space(_cspace(config, prior, start), start, config.target.distance, progress)
        ChaseCamera(config, prior, graph, start).warm_up()
        self._config, self.chase, self._gimbal = config, ChaseCamera(config, prior, graph, start), Gimbal(0.0)
        self._time, self._subject, self._centers = math.nan, np.empty((0, 3)), np.empty((0, 3))

    def step(self, subject: Any, boxes: Any, now: float) -> Gaze:
        """Move on to the time `now`, and look at the point `subject`.

        `boxes` is (M, 2, 3), or None: the lowest and the highest corner of each, as it is now. Their motion
        is worked out from one step to the next, so keep each in its row.
        """
        subject, boxes = np.array([checked_position("The subject", subject)]), checked_boxes(boxes)
        seconds, chase, centers = checked_number("now", now) - self._time, self.chase, boxes.mean(axis=1)
        if math.isnan(seconds):
            self._gimbal.snap(as_vector(subject[0] - chase.position))
        elif seconds > 0:
            velocity = self._velocities(self._subject, subject, seconds)[0]
            velocities = self._velocities(self._centers, centers, seconds)
            seconds = min(seconds, _LONGEST_STEP)
            chase.advance(
                subject[0], velocity, np.hstack([centers, boxes[:, 1] - centers, velocities]), seconds
            )
            line, line_rate = as_vector(subject[0] - chase.position), as_vector(velocity - chase.velocity)
            self._gimbal.advance(seconds, line, line_rate, self._config.gaze)
        self._time, self._subject, self._centers = float(now), subject, centers
        return self._gimbal.gaze(as_vector(chase.position))

    def _velocities(self, before: Array, after: Array, seconds: float) -> Array:
        moves = after - before if before.shape == after.shape else np.zeros_like(after)
        jumped = (
            np.linalg.norm(moves, axis=1, keepdims=True) > _JUMP * self._config.vehicle.max_speed * seconds
        )
        return np.where(jumped, 0.0, moves) / seconds


def _map_of(config: Config, mesh: Any) -> PriorMap:
    if (mesh is None) != bool(config.map.file):
        raise CamplanError("The octree camera needs one map. Set map.file or pass a mesh, but not both.")
    if mesh is not None:
        if not isinstance(mesh, tuple | list) or len(mesh) != 2:
            raise CamplanError("The mesh must be a pair: (N, 3) vertices, and (T, 3) indices of triangles.")
        return PriorMap.of_triangles(checked_mesh(*mesh))
    prior = read_map(config.map)
    if prior.flat:
        raise CamplanError(f"map.file, {config.map.file!r}, is flat, but a camera needs a mesh or a cloud.")
    return prior


def _cspace(config: Config, prior: PriorMap, start: Vector) -> ConfigSpace:
    """Within the fence, with room to stand back from a subject at the map's edge or on its top."""
    clearance = config.vehicle.body_radius + config.safety.margin
    fence = Fence.placed(config.fence, np.eye(4), start)
    fencing = FenceWalls.of(fence, prior, clearance, np.eye(4))
    room = (config.target.distance + 2 * clearance) * np.array([(-1, -1, 0), (1, 1, 1)])
    low, high = np.clip(prior.bounds + room, *fencing.box)
    if (start < low).any() or (start > high).any():
        corners = ("({:g}, {:g}, {:g})".format(*point) for point in (start, low, high))
        raise CamplanError(
            "The camera's start, {}, must lie between {} and {}: by the map, and inside the fence. "
            "Move it, or check map.units and map.up.".format(*corners)
        )
    walled = prior.with_triangles(fencing.walls) if len(fence.zones) else prior
    return ConfigSpace.of(walled, clearance)._replace(low=as_vector(low), high=as_vector(high))
