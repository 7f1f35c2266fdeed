"""The solid things in a scene, and how they move. Metres, seconds and radians, in the world frame."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from camplan_ros.config.section import Section, Span
from camplan_ros.errors import CamplanError
from camplan_ros.files.tum import TimedPath, TimedPathFiles

MOTION_KEYS = ("velocity", "sway", "path")
FASTEST = 100.0  # m/s along an axis
SHORTEST_PERIOD = 0.1  # seconds
MAX_OBSTACLES = 5_000
MAX_MOVERS = 500
THINNEST = 1e-4

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class ObstacleMotion:
    """A constant velocity and a sine, each with numbers for x, y and z, and a timed path. They add up."""

    velocity: tuple[float, ...] = (0.0, 0.0, 0.0)
    amplitude: tuple[float, ...] = (0.0, 0.0, 0.0)
    period: tuple[float, ...] = (1.0, 1.0, 1.0)
    phase: tuple[float, ...] = (0.0, 0.0, 0.0)
    track: TimedPath | None = None

    def offset_at(self, time: float) -> tuple[float, ...]:
        """What is added to the obstacle's place."""
        place = self.track.place_at(time) if self.track else (0.0, 0.0, 0.0)
        axes = zip(place, self.velocity, self.amplitude, self.period, self.phase, strict=True)
        return tuple(
            along + velocity * time + amplitude * math.sin(math.tau * time / period + phase)
            for along, velocity, amplitude, period, phase in axes
        )


def parse_motion(shape: Section, tracks: TimedPathFiles) -> ObstacleMotion | None:
    """None for a shape that stands still."""
    if not any(key in shape.values for key in MOTION_KEYS):
        return None
    velocity = shape.numbers("velocity", "vx, vy, vz", ObstacleMotion.velocity, low=-FASTEST, high=FASTEST)
    track = tracks.named_in(shape) if "path" in shape.values else None
    if "sway" not in shape.values:
        return ObstacleMotion(velocity, track=track)
    sway = shape.section("sway", ("amplitude", "period", "phase_degrees"))
    return ObstacleMotion(
        velocity,
        amplitude=sway.numbers("amplitude", "x, y, z"),
        period=sway.per_axis("period", low=SHORTEST_PERIOD),
        phase=tuple(map(math.radians, sway.per_axis("phase_degrees", 0, low=-360, high=360))),
        track=track,
    )


@dataclass(frozen=True)
class SceneGround:
    """Level at `height` up to x = `slope_from_x`, rising at the angle `slope` to `slope_to_x`, then level."""

    height: float = 0.0
    slope: float = 0.0
    slope_from_x: float = 0.0
    slope_to_x: float = math.inf

    def height_at(self, x: float) -> float:
        return self.height + math.tan(self.slope) * max(0.0, min(x, self.slope_to_x) - self.slope_from_x)


@dataclass(frozen=True)
class Box:
    center: Numbers
    size: Numbers
    yaw: float = 0.0


@dataclass(frozen=True)
class Cylinder:
    """Upright, with flat ends. `base` is the middle of the lower one."""

    base: Numbers
    radius: float
    height: float


@dataclass(frozen=True)
class Capsule:
    """All within `radius` of a segment: a wire, a branch or, where the ends meet, a sphere."""

    start: Numbers
    end: Numbers
    radius: float


@dataclass(frozen=True)
class Forest:
    """Trunks at seeded random places, at least `gap` apart."""

    x: Span
    y: Span
    trees: int
    radius: Span
    height: Span
    gap: float


@dataclass(frozen=True)
class Crowd:
    """People who walk to and fro across a region, on seeded random lines."""

    x: Span
    y: Span
    people: int
    speed: Span
    height: Span
    radius: float


Solid = Box | Cylinder | Capsule


@dataclass(frozen=True)
class Moving:
    solid: Solid
    motion: ObstacleMotion


Obstacle = Solid | Moving | Forest | Crowd

_KEYS = {
    "box": ("center", "size", "yaw_degrees", *MOTION_KEYS),
    "cylinder": ("base", "radius", "height", *MOTION_KEYS),
    "capsule": ("start", "end", "radius", *MOTION_KEYS),
    "sphere": ("center", "radius", *MOTION_KEYS),
    "forest": ("x", "y", "trees", "radius", "height", "gap"),
    "crowd": ("x", "y", "people", "speed", "height", "radius"),
}


def parse_ground(scene: Section) -> SceneGround | None:
    if scene.values.get("ground") is False:
        return None
    ground = scene.section("ground", ("height", "slope_degrees", "slope_from_x", "slope_to_x"))
    slope = math.radians(ground.number("slope_degrees", 0, low=-60, high=60))
    first = ground.number("slope_from_x", 0)
    last = ground.number("slope_to_x") if "slope_to_x" in ground.values else math.inf
    if last <= first:
        ground.refuse("slope_to_x", f"above slope_from_x, {first:g}, or left out for a slope with no end")
    return SceneGround(ground.number("height", 0), slope, first, last)


def parse_obstacles(scene: Section, tracks: TimedPathFiles) -> tuple[Obstacle, ...]:
    entries = scene.values.get("obstacles")
    if entries is None:
        return ()
    if not isinstance(entries, (list, tuple)):
        scene.refuse("obstacles", "a list, with a dash before each entry")
    obstacles = tuple(_parse_entry(one, f"obstacles[{index}]", tracks) for index, one in enumerate(entries))
    total = sum(obstacle.trees if isinstance(obstacle, Forest) else 1 for obstacle in obstacles)
    if total > MAX_OBSTACLES:
        raise CamplanError(f"There are {total:,} obstacles and trees. Keep to {MAX_OBSTACLES:,}.")
    movers = sum(one.people if isinstance(one, Crowd) else isinstance(one, Moving) for one in obstacles)
    if movers > MAX_MOVERS:
        raise CamplanError(f"There are {movers:,} moving obstacles and people. Keep to {MAX_MOVERS:,}.")
    return obstacles


def _parse_entry(values: object, name: str, tracks: TimedPathFiles) -> Obstacle:
    if isinstance(values, Mapping) and (strays := [key for key in MOTION_KEYS if key in values]):
        raise CamplanError(f"{name}.{strays[0]} stands beside its shape. Put it among the shape's own keys.")
    entry = Section(values, name, tuple(_KEYS))
    if len(entry.values) != 1:
        raise CamplanError(f"{name} must be one shape, as in `- sphere: {{center: [5, 0, 1], radius: 1}}`.")
    (kind,) = entry.values
    shape = entry.section(kind, _KEYS[kind])
    if kind == "forest":
        return _parse_forest(shape)
    if kind == "crowd":
        return _parse_crowd(shape)
    solid, motion = _parse_solid(kind, shape), parse_motion(shape, tracks)
    return Moving(solid, motion) if motion else solid


def _parse_solid(kind: str, shape: Section) -> Solid:
    if kind == "box":
        yaw = math.radians(shape.number("yaw_degrees", 0, low=-360, high=360))
        return Box(shape.numbers("center", "x, y, z"), shape.numbers("size", "x, y, z", low=THINNEST), yaw)
    radius = shape.number("radius", low=THINNEST)
    if kind == "cylinder":
        return Cylinder(shape.numbers("base", "x, y, z"), radius, shape.number("height", low=THINNEST))
    if kind == "capsule":
        return Capsule(shape.numbers("start", "x, y, z"), shape.numbers("end", "x, y, z"), radius)
    center = shape.numbers("center", "x, y, z")
    return Capsule(center, center, radius)


def _parse_forest(forest: Section) -> Forest:
    return Forest(
        x=forest.span("x"),
        y=forest.span("y"),
        trees=forest.count("trees", high=MAX_OBSTACLES),
        radius=forest.span("radius", (0.15, 0.35), low=THINNEST),
        height=forest.span("height", (5, 7), low=THINNEST),
        gap=forest.number("gap", 1.5, low=0),
    )


def _parse_crowd(crowd: Section) -> Crowd:
    x, y = crowd.span("x"), crowd.span("y")
    for key, (least, most) in (("x", x), ("y", y)):
        if not 1 <= most - least <= 1000:
            crowd.refuse(key, "[least, most], from 1 to 1000 m apart")
    return Crowd(
        x=x,
        y=y,
        people=crowd.count("people", high=MAX_MOVERS),
        speed=crowd.span("speed", (0.8, 1.6), low=0.1, high=10),
        height=crowd.span("height", (1.6, 1.9), low=THINNEST),
        radius=crowd.number("radius", 0.25, low=THINNEST),
    )
