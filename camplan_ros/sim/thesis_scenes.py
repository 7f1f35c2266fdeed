"""The four scenes of the thesis's appendix A.4, with one of its units as a metre.

The counts, radii, limits and distances are the published ones. The thesis gives no layouts and no speeds
of its objects, so those are chosen here, from its description.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.jit import Array

SUBJECT_RADIUS = 1.0
RATE = 60  # frames a second
_CAMERA_RADIUS = 0.02  # the least there is: the thesis's camera is a point
_CENTER_ACCELERATION = 5.0
_UNLIMITED_RATE = 20.0  # radians a second: the thesis publishes no limit on the view's turning
_LANE = 5.0  # metres between the columns of scene 2
_BOUNCE = 10.0  # seconds, in scene 3


class CameraSubject(NamedTuple):
    name: str
    position: Array
    interest: float = 1.0


class Sines(NamedTuple):
    """Places that swing about a middle, with one sine for each axis. All four broadcast together."""

    middle: Array
    amplitude: Array = np.zeros(3)
    frequency: Array = np.zeros(3)  # radians a second
    phase: Array = np.zeros(3)

    def position(self, time: float) -> Array:
        return self.middle + self.amplitude * np.sin(self.frequency * time + self.phase)

    def velocity(self, time: float) -> Array:
        swing = self.amplitude * self.frequency * np.cos(self.frequency * time + self.phase)
        return np.broadcast_to(swing, self.middle.shape)


@dataclass(frozen=True)
class CameraScene:
    config: Config
    start: Array
    obstacles: Sines
    radii: Array
    subjects: Callable[[float], list[CameraSubject]]  # at a time, in seconds
    duration: float = 30.0


def _cloud(random: np.random.Generator) -> CameraScene:
    """The subject swoops to and fro, at up to 21 m/s, through a cube of 30 m."""
    obstacles = Sines(random.uniform(-15, 15, (100, 3)))
    phase = np.array([-math.pi / 2, *random.uniform(0, math.tau, 2)])
    flight = Sines(np.zeros(3), np.array([30.0, 12.0, 8.0]), np.array([0.6, 0.8, 0.5]), phase)
    start = flight.position(0.0) - (15.0, 0.0, 0.0)
    return CameraScene(
        _camera(75, 300, 15),
        start,
        obstacles,
        np.ones(100),
        lambda t: [CameraSubject("A", flight.position(t))],
    )


def _columns(random: np.random.Generator) -> CameraScene:
    """The subject slaloms to and fro, at up to 7.5 m/s, through five rows of five columns."""
    lanes, heights = _LANE * np.arange(-2, 3), np.arange(16) - 7.5
    centers = np.stack(np.meshgrid(lanes, lanes, heights), axis=-1).reshape(-1, 3)
    row, phase = _LANE * random.integers(-1, 2), random.uniform(0, math.tau)

    def subjects(time: float) -> list[CameraSubject]:
        x = -13.0 * math.cos(0.3 * time)
        y = row + _LANE / 2 * math.cos(math.pi * x / _LANE)
        return [CameraSubject("A", np.array([x, y, 2.0 * math.sin(0.5 * time + phase)]))]

    start = subjects(0.0)[0].position - (7.0, 0.0, 0.0)
    return CameraScene(_camera(15, 25, 7), start, Sines(centers), random.uniform(0.5, 0.8, 400), subjects)


def _bounce(random: np.random.Generator) -> CameraScene:
    """A bounces on the obstacle, and is of more interest than B, 20 m away, while it is under 30 m."""
    still, since = np.array([20.0, 0.0, 2.0]), random.uniform(0.2, 0.8) * _BOUNCE
    bearing = random.uniform(0, math.tau)

    def subjects(time: float) -> list[CameraSubject]:
        height = 100.0 * abs(math.sin(math.pi * (time + since) / _BOUNCE))
        bouncing = np.array([0.0, 0.0, 1.0 + SUBJECT_RADIUS + height])
        return [CameraSubject("A", bouncing, 100.0 - height), CameraSubject("B", still, 70.0)]

    start = still + 10.0 * np.array([math.cos(bearing), math.sin(bearing), 0.0])
    return CameraScene(_camera(5, 30, 10), start, Sines(np.zeros((1, 3))), np.ones(1), subjects)


def _chaos(random: np.random.Generator) -> CameraScene:
    """Everything swings by 10 to 30 m on each axis, at 0.2 to 0.8 rad/s."""

    def swinging(*shape: int) -> Sines:
        ranges = (10.0, 30.0), (0.2, 0.8), (0.0, math.tau)
        return Sines(np.zeros(shape), *(random.uniform(low, high, shape) for low, high in ranges))

    obstacles, flight, radii = swinging(100, 3), swinging(3), random.uniform(1, 3, 100)
    start = np.array([-40.0, 0.0, 0.0])  # out of the swarm's reach
    return CameraScene(
        _camera(75, 125, 10), start, obstacles, radii, lambda t: [CameraSubject("A", flight.position(t))]
    )


def _camera(acceleration: float, speed: float, distance: float) -> Config:
    vehicle = {"radius": _CAMERA_RADIUS, "max_speed": speed, "max_acceleration": acceleration}
    return Config.from_dict(
        {
            "vehicle": {"kind": "camera", **vehicle},
            "target": {"distance": distance, "radius": SUBJECT_RADIUS},
            "gaze": {"max_acceleration": _CENTER_ACCELERATION, "max_rate": _UNLIMITED_RATE},
            "control.rate": RATE,
            "perception.clusterer": "numba",
        }
    )


THESIS_SCENES = {"thesis-1": _cloud, "thesis-2": _columns, "thesis-3": _bounce, "thesis-4": _chaos}


def thesis_scene(name: str, seed: int = 0) -> CameraScene:
    return THESIS_SCENES[name](np.random.default_rng(seed))
