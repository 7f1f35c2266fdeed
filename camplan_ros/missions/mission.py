"""A mission: its steps and fences, and how they are read from the values of a file."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.missions.geofence import Area
from camplan_ros.missions.steps import (
    GeoPoint,
    Go,
    Home,
    LandStep,
    Orbit,
    Place,
    Step,
    TakeOffStep,
    places_of,
)

MAX_STEPS = 1000
_MOST_AREAS, _MOST_CORNERS = 50, 200
_GEO = ("latitude", "longitude", "height")
_KEYS = {
    "take_off": ("height",),
    "go": ("position", *_GEO, "yaw", "speed", "wait", "look_at"),
    "orbit": ("center", *_GEO, "radius", "laps", "direction", "speed"),
    "home": ("speed",),
    "land": (),
}


@dataclass(frozen=True)
class Mission:
    """Build one with `from_dict`. `repeat` counts the rounds, and 0 is for ever.

    `frame` is the tf frame of its positions, for the node; `name` comes back in its progress.
    The first round begins at `first_step`.
    """

    steps: tuple[Step, ...]
    repeat: int = 1
    on_miss: str = "skip"
    fences: tuple[Area, ...] = ()
    frame: str = ""
    name: str = ""
    first_step: int = 0

    @classmethod
    def from_dict(cls, values: Any) -> Mission:
        """Raises CamplanError, which names the step and the key."""
        if not isinstance(values, Mapping):
            raise CamplanError(
                f"The mission is {reprlib.repr(values)}, but must hold `version: 1` and a list of `steps`."
            )
        top = _section(values, "", ("version", "steps", "repeat", "on_miss", "fences", "frame", "name"))
        if top.values.get("version") != 1 or top.values["version"] is True:
            top.refuse("version", "1, the only one that this release reads")
        steps = _entries(top, "steps", MAX_STEPS)
        if not steps:
            top.refuse("steps", "a list of one step or more, with a dash before each")
        mission = cls(
            tuple(_step(entry, f"steps[{index}]") for index, entry in enumerate(steps)),
            top.count("repeat", 1, high=1_000_000),
            top.choice("on_miss", ("skip", "abort")),
            tuple(
                _area(entry, f"fences[{n}]") for n, entry in enumerate(_entries(top, "fences", _MOST_AREAS))
            ),
            _text(top, "frame").lstrip("/"),
            _text(top, "name"),
        )
        _check_order(mission)
        return mission

    @property
    def needs_gps(self) -> str:
        """The name of the first part that does, or ""."""
        for index, step in enumerate(self.steps):
            if any(isinstance(place, GeoPoint) for place in places_of(step)):
                return f"steps[{index}]"
        return "fences[0]" if self.fences else ""


def _section(values: Any, name: str, keys: Sequence[str]) -> Section:
    """Keys are read in any letter case."""
    if isinstance(values, Mapping):
        lowered = {str(key).lower(): value for key, value in values.items()}
        if len(lowered) < len(values):
            raise CamplanError(f"{name or 'The mission'} has a key twice, in two letter cases. Keep one.")
        values = lowered
    return Section(values, name, keys)


def _entries(section: Section, key: str, most: int) -> list[Any]:
    """Without the empty ones, which a lone dash makes."""
    entries = section.values.get(key)
    if entries is not None and not (isinstance(entries, (list, tuple)) and len(entries) <= most):
        section.refuse(key, f"a list of up to {most:,}, with a dash before each entry")
    return [entry for entry in entries or () if entry is not None]


def _text(section: Section, key: str) -> str:
    text = section.values.get(key, "")
    if not (isinstance(text, str) and len(text) <= 255 and text.isprintable()):
        section.refuse(key, "one line of text, of up to 255 characters")
    return text


def _step(entry: Any, name: str) -> Step:
    entry = {entry: None} if isinstance(entry, str) else entry
    if not (isinstance(entry, Mapping) and len(entry) == 1):
        raise CamplanError(
            f"{name} is {reprlib.repr(entry)}, but must be one of {', '.join(_KEYS)}, with its keys indented "
            "under it or in braces, as in `- go: {position: [5, 0, 2]}`."
        )
    ((kind, values),) = _section(entry, name, tuple(_KEYS)).values.items()
    if kind == "land" and values:
        raise CamplanError(f"{name}.land is {reprlib.repr(values)}, but takes no keys. Put a `go` before it.")
    step = _section(values, f"{name}.{kind}", _KEYS[kind])
    speed = _optional(step, "speed", 0.05, 30) or math.inf
    if kind == "go":
        yaw, wait = _optional(step, "yaw", -6.3, 6.3), _optional(step, "wait", 0, 86_400)
        return Go(_place(step, "position"), speed, yaw, wait, _look_at(step))
    if kind == "orbit":
        sense = -1 if step.choice("direction", ("anticlockwise", "clockwise")) == "clockwise" else 1
        radius, laps = step.number("radius", low=0.5, high=500), step.number("laps", 1, low=0.05, high=100)
        return Orbit(_place(step, "center"), radius, sense * laps, speed)
    if kind == "take_off":
        return TakeOffStep(_optional(step, "height", 0.2, 500))
    return Home(speed) if kind == "home" else LandStep()


def _optional(section: Section, key: str, low: float, high: float) -> float | None:
    return section.number(key, low=low, high=high) if key in section.values else None


def _place(section: Section, key: str) -> Place:
    geo = [each for each in _GEO if each in section.values]
    if geo and key in section.values:
        raise CamplanError(
            f"{section.name_of(key)} and {section.name_of(geo[0])} are both given. Give either {key}, or "
            "latitude, longitude and height."
        )
    return _geo_point(section) if geo else _position(section, key)


def _position(section: Section, key: str) -> Place:
    value = section.values.get(key)
    is_level = isinstance(value, (list, tuple)) and len(value) == 2
    x, y, z, *_ = *section.numbers(key, "x, y" if is_level else "x, y, z"), math.nan
    return x, y, z


def _geo_point(section: Section) -> GeoPoint:
    height = _optional(section, "height", -1000, 10_000)
    latitude, longitude = (
        section.number("latitude", low=-89, high=89),
        section.number("longitude", low=-180, high=180),
    )
    return GeoPoint(latitude, longitude, math.nan if height is None else height)


def _look_at(step: Section) -> Place | None:
    if isinstance(values := step.values.get("look_at"), Mapping):
        return _geo_point(_section(values, step.name_of("look_at"), _GEO))
    return _position(step, "look_at") if "look_at" in step.values else None


def _area(entry: Any, name: str) -> Area:
    area = _section(entry, name, ("keep", "corners", "latitude", "longitude", "radius"))
    keeps_in = area.choice("keep", ("in", "out")) == "in"
    if "corners" not in area.values:
        return Area(keeps_in, (_geo_point(area),), area.number("radius", low=0.5, high=100_000))
    corners = _entries(area, "corners", _MOST_CORNERS)
    if len(corners) < 3 or set(area.values) - {"keep", "corners"}:
        area.refuse("corners", "three or more of [latitude, longitude], with no circle's keys beside them")
    pairs = (
        Section({f"corners[{n}]": each}, name, [f"corners[{n}]"]).numbers(
            f"corners[{n}]", "latitude, longitude", low=-180, high=180
        )
        for n, each in enumerate(corners)
    )
    points = (Section(dict(zip(_GEO, pair, strict=False)), f"{name}.corners", _GEO) for pair in pairs)
    return Area(keeps_in, tuple(map(_geo_point, points)))


def _check_order(mission: Mission) -> None:
    count = len(mission.steps)
    for index in range(count if mission.repeat != 1 else count - 1):
        following = (index + 1) % count
        if isinstance(mission.steps[index], LandStep) and not isinstance(
            mission.steps[following], TakeOffStep
        ):
            raise CamplanError(
                f"steps[{following}] comes after the landing of steps[{index}]"
                f"{'' if following else ', in the next round'}, but is no take_off. Put one before it."
            )
