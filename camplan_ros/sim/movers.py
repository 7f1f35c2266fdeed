"""Solids that move without turning, a scene's subject among them. Metres and seconds, in the world frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from camplan_ros.files.obstacles import Box, Capsule, Cylinder, Numbers, SceneGround, Solid
from camplan_ros.files.scene import SceneSubject
from camplan_ros.jit import Array

PlaceAt = Callable[[float], Sequence[float] | Array]

_INSTANT = 1e-4  # seconds
TURN_TIME = 1.5  # seconds that it takes to start, to round a corner and to stop
_SHORTEST_LEG = 1e-3


@dataclass(frozen=True)
class Mover:
    """A solid, and what is added to its place at each time."""

    solid: Solid
    offset_at: PlaceAt

    @staticmethod
    def ball(radius: float, center_at: PlaceAt) -> Mover:
        return Mover(Capsule((0, 0, 0), (0, 0, 0), radius), center_at)

    def solid_at(self, time: float) -> Solid:
        solid, (dx, dy, dz) = self.solid, self.offset_at(time)

        def moved(place: Numbers) -> Numbers:
            return place[0] + dx, place[1] + dy, place[2] + dz

        if isinstance(solid, Box):
            return Box(moved(solid.center), solid.size, solid.yaw)
        if isinstance(solid, Cylinder):
            return Cylinder(moved(solid.base), solid.radius, solid.height)
        return Capsule(moved(solid.start), moved(solid.end), solid.radius)

    def center_at(self, time: float) -> Array:
        solid = self.solid_at(time)
        if isinstance(solid, Box):
            return np.array(solid.center, dtype=float)
        if isinstance(solid, Cylinder):
            return np.add(solid.base, (0, 0, solid.height / 2))
        return np.add(solid.start, solid.end) / 2

    def velocity_at(self, time: float) -> Array:
        return np.subtract(self.offset_at(time + _INSTANT), self.offset_at(time - _INSTANT)) / (2 * _INSTANT)


class SubjectPath(NamedTuple):
    """Where the subject's middle is at any time. From `duration` on it stands, if it moves at all."""

    place_at: Callable[[float], Array]
    duration: float


class TargetReport(NamedTuple):
    position: Array
    stamp: float


def subject_path(subject: SceneSubject, ground: SceneGround | None) -> SubjectPath:
    """Its track as it is; or straight legs at an even speed, averaged over TURN_TIME to round the corners."""
    if track := subject.track:
        to_middle = np.array([0, 0, subject.height / 2])
        return SubjectPath(lambda time: to_middle + track.place_at(time), float(track.times[-1]))
    corners = np.array(subject.waypoints, dtype=float)
    corners = corners[np.linalg.norm(np.diff(corners, axis=0, prepend=np.inf), axis=1) > _SHORTEST_LEG]
    times = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))) / subject.speed
    end = float(times[-1]) + TURN_TIME
    offsets = np.vstack([corners[0], corners, corners[-1]]) - corners[0]
    integral = make_interp_spline([-TURN_TIME, *times, end], offsets, k=1).antiderivative()

    def place_at(time: float) -> Array:
        time = min(max(time, 0.0), end)
        x, y = corners[0] + (integral(time) - integral(time - TURN_TIME)) / TURN_TIME
        return np.array(subject.middle_over((x, y), ground))

    return SubjectPath(place_at, end if len(corners) > 1 else math.inf)


class SimSubject:
    """The subject as a solid, and as a tracker reports it."""

    def __init__(self, subject: SceneSubject, path: SubjectPath, random: np.random.Generator) -> None:
        self.place_at, self.duration = path
        body = Cylinder((0, 0, -subject.height / 2), subject.radius, subject.height)
        self.mover = Mover(body, path.place_at)
        self._subject, self._random, self._sent = subject, random, 0

    def new_updates(self, now: float) -> list[TargetReport]:
        """Those that have arrived since the last call, oldest first."""
        subject = self._subject
        due = max(self._sent, math.floor((now - subject.latency) * subject.rate) + 1)
        stamps, self._sent = [count / subject.rate for count in range(self._sent, due)], due
        return [
            TargetReport(self.place_at(stamp) + self._random.normal(0, subject.noise, 3), stamp)
            for stamp in stamps
        ]
