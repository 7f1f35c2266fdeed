"""Takes names, places and outlines out of the sections of a walker's files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely
from shapely import Polygon

from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array

VERSION = 1
MAX_ENTRIES = 200
MAX_CORNERS = 1_000
_LONGEST_NAME = 40


def document(values: object, keys: Sequence[str]) -> Section:
    """The top of a file. Its version comes before its other keys, which a later one may have changed."""
    if isinstance(values, Mapping) and values.get("version", VERSION) != VERSION:
        rule = f"{VERSION}; for a later one, upgrade camplan"
        Section({"version": values["version"]}, "", ("version",)).refuse("version", rule)
    return Section(values, "", ("version", *keys))


def labelled(
    scene: Section, noun: str, keys: Sequence[str], most: int = MAX_ENTRIES
) -> Iterator[tuple[str, Section]]:
    """The entries under the noun's plural, each with what messages call it: `the cave 'tunnel'`."""
    for index, entry in enumerate(scene.sections(f"{noun}s", ("name", *keys), most)):
        name = entry.values.get("name", "")
        if isinstance(name, (list, dict)) or not re.fullmatch(f".{{0,{_LONGEST_NAME}}}", str(name)):
            entry.refuse("name", f"one line of up to {_LONGEST_NAME} characters")
        yield f"{noun}s[{index}]" if name in ("", None) else f"the {noun} {str(name)!r}", entry


def places(entry: Section, key: str, least: int) -> Array:
    """(N, 2)"""
    values = entry.values.get(key)
    if not isinstance(values, list) or not least <= len(values) <= MAX_CORNERS:
        entry.refuse(key, f"a list of {least} to {MAX_CORNERS:,} places, as in [[0, 0], [4, 0], [4, 3]]")
    named = {f"{entry.name_of(key)}[{index}]": value for index, value in enumerate(values)}
    corners = Section(named, "", tuple(named))
    return np.array([corners.numbers(name, "x, y") for name in named])


def outline(entry: Section, key: str, label: str) -> Polygon:
    corners = places(entry, key, 3)
    what = f"The outline of {label} ({entry.name_of(key)})"
    if shapely.multipoints(corners).convex_hull.area < 1e-4:
        raise CamplanError(f"{what} has no area. Give three or more corners that are not in one line.")
    polygon = Polygon(corners)
    if not polygon.is_valid:
        x, y = map(float, re.findall(r"-?\d[-+.e\d]*", shapely.is_valid_reason(polygon))[-2:])
        raise CamplanError(
            f"{what} crosses or touches itself at {place_text((x, y))}. List its corners in order round it."
        )
    return polygon


def place_text(place: Sequence[float] | Array) -> str:
    return "({:.10g}, {:.10g})".format(*(round(float(number), 2) + 0.0 for number in place[:2]))
