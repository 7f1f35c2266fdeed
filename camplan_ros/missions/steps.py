"""The steps of a mission, as data. Metres, radians and seconds; a height of NaN is the present one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array


class GeoPoint(NamedTuple):
    """Degrees on WGS 84, and metres above home."""

    latitude: float
    longitude: float
    height: float = math.nan


Place = Vector | GeoPoint


@dataclass(frozen=True)
class TakeOffStep:
    height: float | None = None


@dataclass(frozen=True)
class Go:
    place: Place
    speed: float = math.inf
    yaw: float | None = None  # in the place's frame, which for a GeoPoint has x east
    wait: float | None = None
    look_at: Place | None = None

    @property
    def stops(self) -> bool:
        return self.wait is not None or self.yaw is not None


@dataclass(frozen=True)
class Orbit:
    place: Place
    radius: float
    laps: float = 1.0  # anticlockwise, unless negative
    speed: float = math.inf


@dataclass(frozen=True)
class Home:
    speed: float = math.inf


@dataclass(frozen=True)
class LandStep:
    pass


@dataclass(frozen=True, eq=False)
class FollowPath:
    """Nav2's, as are the next two. `waypoints` is (N, 3)."""

    waypoints: Array
    yaw: float | None = None
    speed: float = math.inf

    @property
    def place(self) -> Vector:
        x, y, z = self.waypoints[-1].tolist()
        return x, y, z


@dataclass(frozen=True)
class Spin:
    angle: float


@dataclass(frozen=True)
class DriveOnHeading:
    distance: float  # backwards, if negative
    speed: float


Step = TakeOffStep | Go | Orbit | Home | LandStep | FollowPath | Spin | DriveOnHeading
WITH_PLACE = Go, Orbit, FollowPath


def places_of(step: Step) -> list[Place]:
    """Where it goes, and what it looks at."""
    look_at = [step.look_at] if isinstance(step, Go) and step.look_at else []
    return [step.place, *look_at] if isinstance(step, WITH_PLACE) else []
