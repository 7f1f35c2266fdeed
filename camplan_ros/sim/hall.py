"""A pillared hall, a subject that walks round the pillars, and boxes that drift through it all."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from camplan_ros.config import Config
from camplan_ros.jit import Array

HALL_SUBJECT_RADIUS = 0.25
CAMERA = {
    "vehicle": {"kind": "camera", "radius": 0.2, "max_speed": 5.0, "max_acceleration": 12.0},
    "target": {"distance": 3.0, "radius": HALL_SUBJECT_RADIUS},
    "shot": {"height": 0.7},
    "gaze": {"max_rate": 4.0, "max_acceleration": 20.0},
}
CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))  # of a box: 0 is low, and 1 is high
FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
ROOM = np.array([(-12.0, -8.0, 0.0), (12.0, 8.0, 5.0)])
_PILLAR_XS, _PILLAR_Y, _PILLAR_WIDTH = (-7.5, -2.5, 2.5, 7.5), 3.5, 1.0
_SIDES, _SPEEDS = (0.3, 0.8), (0.4, 1.6)  # of the boxes, in m and m/s
_CLEAR_START = 2.0  # metres from the camera's start to the nearest box's centre
_WALKING_SPEED, _SUBJECT_HEIGHT = 1.4, 1.3


@dataclass(frozen=True)
class BouncingBoxes:
    """Boxes that fly straight and bounce off the sides of a `room`. They ignore all else."""

    room: Array  # (2, 3)
    starts: Array
    velocities: Array
    halves: Array

    @staticmethod
    def seeded(rng: np.random.Generator, room: Array, camera: Array, count: int = 100) -> BouncingBoxes:
        halves = rng.uniform(*_SIDES, (2 * count, 3)) / 2
        starts = rng.uniform(room[0] + halves, room[1] - halves)
        directions = rng.normal(size=starts.shape) * (1, 1, 0.3)
        velocities = (
            directions
            * (rng.uniform(*_SPEEDS, len(directions)) / np.linalg.norm(directions, axis=1))[:, None]
        )
        kept = np.flatnonzero(np.linalg.norm(starts - camera, axis=1) > _CLEAR_START)[:count]
        return BouncingBoxes(room, starts[kept], velocities[kept], halves[kept])

    def at(self, time: float) -> Array:
        """(M, 2, 3): the lowest and the highest corners."""
        low, span = self.room[0] + self.halves, self.room[1] - self.room[0] - 2 * self.halves
        centers = low + span - np.abs((self.starts - low + self.velocities * time) % (2 * span) - span)
        return np.stack([centers - self.halves, centers + self.halves], axis=1)


@dataclass(frozen=True)
class ChaseScene:
    config: Config
    mesh: tuple[Array, Array]
    start: Array
    subject: Callable[[float], Array]
    boxes: BouncingBoxes
    duration: float = 30.0


def hall(seed: int) -> ChaseScene:
    rng = np.random.default_rng(seed)
    sides = rng.choice((-1, 1)) * (-1) ** np.arange(len(_PILLAR_XS))
    row = [(x, _PILLAR_Y + side * rng.uniform(1.4, 2.0)) for x, side in zip(_PILLAR_XS, sides, strict=True)]
    places = [(-10.0, 0.0), (-10.0, _PILLAR_Y), *row, (10.0, _PILLAR_Y)]
    subject = walk(np.array([(sign * x, sign * y, _SUBJECT_HEIGHT) for sign in (1, -1) for x, y in places]))
    start = np.array([-9.5, -2.5, 2.0])
    mesh = mesh_of_boxes(np.array([ROOM, *pillars()]))
    return ChaseScene(Config.from_dict(CAMERA), mesh, start, subject, BouncingBoxes.seeded(rng, ROOM, start))


def pillars() -> Array:
    """(K, 2, 3): the lowest and the highest corners."""
    feet = np.array([(x, y, 0.0) for x in _PILLAR_XS for y in (-_PILLAR_Y, _PILLAR_Y)])
    half = np.array([_PILLAR_WIDTH, _PILLAR_WIDTH, 0.0]) / 2
    return np.stack([feet - half, feet + half + (0, 0, ROOM[1, 2])], axis=1)


def walk(places: Array) -> Callable[[float], Array]:
    """A smooth loop through (N, 3) places, as the position at each time."""
    loop = np.vstack([places, places[0]])
    times = np.cumsum([0, *(math.dist(*leg) for leg in itertools.pairwise(loop))]) / _WALKING_SPEED
    spline: Callable[[float], Array] = CubicSpline(times, loop, bc_type="periodic")
    return spline


def corners_of(boxes: Array) -> Array:
    """(K, 8, 3), of (K, 2, 3) boxes."""
    return boxes[:, CORNERS, np.arange(3)]


def mesh_of_boxes(boxes: Array) -> tuple[Array, Array]:
    triangles = np.vstack([FACES[:, :3], FACES[:, [0, 2, 3]]]) + 8 * np.arange(len(boxes))[:, None, None]
    return corners_of(boxes).reshape(-1, 3), triangles.reshape(-1, 3)
