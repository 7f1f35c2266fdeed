"""The solid things in a scene. Metres and radians, in the world frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

from camplan_ros.errors import CamplanError
from camplan_ros.files.section import Section

MAX_OBSTACLES = 5_000
THINNEST = 1e-4

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Ground:
    """Level at `height` up to x = `slope_from_x`, and rising at the angle `slope` beyond it."""

    height: float = 0.0
    slope: float = 0.0
    slope_from_x: float = 0.0

    def height_at(self, x: float) -> float:
        return self.height + math.tan(self.slope) * max(0.0, x - self.slope_from_x)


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
    """Trunks at seeded random places, at least `gap` apart. Each pair is (least, most)."""

    x: Numbers
    y: Numbers
    trees: int
    radius: Numbers
    height: Numbers
    gap: float


Obstacle = Box | Cylinder | Capsule | Forest

_KEYS = {
    "box": ("center", "size", "yaw_degrees"),
    "cylinder": ("base", "radius", "height"),
    "capsule": ("start", "end", "radius"),
    "sphere": ("center", "radius"),
    "forest": ("x", "y", "trees", "radius", "height", "gap"),
}


def parse_ground(scene: Section) -> Ground | None:
    if scene.values.get("ground") is False:
        return None
    ground = scene.section("ground", ("height", "slope_degrees", "slope_from_x"))
    slope = math.radians(ground.number("slope_degrees", 0, low=-60, high=60))
    return Ground(ground.number("height", 0), slope, ground.number("slope_from_x", 0))


def parse_obstacles(scene: Section) -> tuple[Obstacle, ...]:
    entries = scene.values.get("obstacles")
    if entries is None:
        return ()
    if not isinstance(entries, (list, tuple)):
        scene.refuse("obstacles", "a list, with a dash before each entry")
    obstacles = tuple(_parse_entry(entry, f"obstacles[{index}]") for index, entry in enumerate(entries))
    total = sum(obstacle.trees if isinstance(obstacle, Forest) else 1 for obstacle in obstacles)
    if total > MAX_OBSTACLES:
        raise CamplanError(f"There are {total:,} obstacles and trees. Keep to {MAX_OBSTACLES:,}.")
    return obstacles


def _parse_entry(values: object, name: str) -> Obstacle:
    entry = Section(values, name, tuple(_KEYS))
    if len(entry.values) != 1:
        raise CamplanError(f"{name} must be one shape, as in `- sphere: {{center: [5, 0, 1], radius: 1}}`.")
    (kind,) = entry.values
    shape = entry.section(kind, _KEYS[kind])
    if kind == "forest":
        return _parse_forest(shape)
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
        x=tuple(sorted(forest.numbers("x", "least, most"))),
        y=tuple(sorted(forest.numbers("y", "least, most"))),
        trees=forest.count("trees", high=MAX_OBSTACLES),
        radius=tuple(sorted(forest.numbers("radius", "least, most", (0.15, 0.35), low=THINNEST))),
        height=tuple(sorted(forest.numbers("height", "least, most", (5, 7), low=THINNEST))),
        gap=forest.number("gap", 1.5, low=0),
    )
