"""Reads a walker's scene from YAML: its land, and all that is laid on it. Metres, in the world frame."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from shapely import LineString, Point, Polygon

from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import read_yaml, reading
from camplan_ros.jit import Array
from camplan_ros.walkers.entries import MAX_CORNERS, document, labelled, outline, place_text, places
from camplan_ros.walkers.terrain import Barrier, HillLayer, Land, Landscape, Passage, Tree, disc

WIDEST = 1_000.0  # metres across the ground
HIGHEST = 100.0
NEAREST_GOAL = 0.5

_KEYS = ("start", "goal", "ground", "hills", "ladders", "bridges", "caves", "trees", "barriers")
_FLUSH = 1e-6  # metres by which a layer that is flush with the one below may seem to stick out
MAX_OF_A_KIND = 30
STEEPEST_BRIDGE = 1.0  # rise over run: stairs

_ENDS = ("from", "to", "width")
_LANDING = 0.3  # metres past a ladder's top edge at which the climb is over
_NUDGE = 1e-4


def read_terrain(path: Path) -> Landscape:
    """Raises CamplanError."""
    with reading(path):
        return parse_terrain(read_yaml(path))


def parse_terrain(values: object) -> Landscape:
    scene = document(values, _KEYS)
    ground = outline(scene, "ground", "the ground")
    if (size := np.ptp(shapely.get_coordinates(ground), axis=0).max()) > WIDEST:
        raise CamplanError(f"The ground is {size:,.0f} m across. Keep to {WIDEST:,.0f}, and give metres.")
    land = Land(ground, tuple(_layers(scene, ground)))
    barriers = tuple(_barriers(scene))
    outlines = [ground, *(layer.outline for layer in land.layers), *(one.outline for one in barriers)]
    if (corners := shapely.get_num_coordinates(outlines).sum()) > 2 * MAX_CORNERS:
        raise CamplanError(f"The outlines have {corners:,} corners in all. Keep to {2 * MAX_CORNERS:,}.")
    start, goal = _on_land(scene, "start", land), _on_land(scene, "goal", land)
    if np.linalg.norm(goal - start) < NEAREST_GOAL:
        scene.refuse("goal", f"at least {NEAREST_GOAL:g} m from the start")
    return Landscape(land, start, goal, parse_passages(scene, land), tuple(_trees(scene, land)), barriers)


def _layers(scene: Section, ground: Polygon) -> Iterator[HillLayer]:
    for label, hill in labelled(scene, "hill", ("layers",)):
        entries = hill.sections("layers", ("height", "outline"), most=20)
        if not entries:
            hill.refuse("layers", "a list from the bottom up, each entry with a `height` and an `outline`")
        below = HillLayer("the ground", ground, 0.0, 0.0)
        for number, entry in enumerate(entries, 1):
            name = f"layer {number} of {label}"
            shape, height = outline(entry, "outline", name), entry.number("height", low=0.01, high=HIGHEST)
            if height <= below.high:
                entry.refuse("height", f"above the layer below, at {below.high:g}: all count from the ground")
            if not (beyond := shape - below.outline.buffer(_FLUSH)).is_empty:
                raise CamplanError(
                    f"Layer {number} of {label} overhangs {'the one below' if number > 1 else 'the ground'} "
                    f"near {place_text(beyond.representative_point().coords[0])}. Keep its outline inside."
                )
            below = HillLayer(label, shape, below.high, height)
            yield below


def _barriers(scene: Section) -> Iterator[Barrier]:
    for label, entry in labelled(scene, "barrier", ("line", "thickness", "outline", "height")):
        height = entry.number("height", 1.0, low=0, high=HIGHEST)
        if "outline" in entry.values:
            for key in entry.values.keys() & {"line", "thickness"}:
                entry.refuse(key, "left out beside an `outline`")
            yield Barrier(label, outline(entry, "outline", label), height)
            continue
        line, half = places(entry, "line", 1), entry.number("thickness", 0.1, low=0.01, high=100) / 2
        if np.ptp(line, axis=0).any():
            wall = LineString(line).buffer(half, cap_style="square", join_style="mitre", mitre_limit=2)
            yield Barrier(label, wall, height)
        else:
            yield Barrier(label, disc(line[0], half), height)


def _trees(scene: Section, land: Land) -> Iterator[Tree]:
    for label, entry in labelled(scene, "tree", ("at", "trunk", "shade", "headroom"), most=100):
        foot, trunk = _on_land(entry, "at", land), entry.number("trunk", 0.15, low=0.01, high=10)
        shade = entry.number("shade", low=trunk, high=50)
        low = foot[2] + entry.number("headroom", low=0.1, high=HIGHEST)
        yield Tree(label, foot, trunk, shade, low, low + 1.2 * shade)


def _on_land(entry: Section, key: str, land: Land) -> Array:
    place = np.array(entry.numbers(key, "x, y"))
    if not land.ground.covers(Point(place)):
        entry.refuse(key, "inside the outline of `ground`")
    return np.append(place, land.height_at(place))


def parse_passages(scene: Section, land: Land) -> tuple[Passage, ...]:
    kinds = (("ladder", _ladder, _ENDS), ("bridge", _bridge, _ENDS), ("cave", _cave, (*_ENDS, "height")))
    return tuple(
        build(label, entry, land)
        for noun, build, keys in kinds
        for label, entry in labelled(scene, noun, keys, MAX_OF_A_KIND)
    )


def _ladder(label: str, entry: Section, land: Land) -> Passage:
    """From its foot up, whichever end is given first."""
    line = _line(entry, land)
    if land.height_at(np.array(line.coords[0])) > land.height_at(np.array(line.coords[1])):
        line = line.reverse()
    profile = _profile(line, land)
    if not np.ptp(profile[:, 1]):
        raise CamplanError(f"There is nothing to climb at {label}. Put its ends on different terraces.")
    top = _taut(profile, label)
    if top[0, 1] < top[-1, 1] == top[-2, 1]:
        top[-1, 0] = min(top[-1, 0], top[-2, 0] + _LANDING)
    return Passage(label, "hillside", _placed(top, line), entry.number("width", 0.5, low=0.05, high=50))


def _bridge(label: str, entry: Section, land: Land) -> Passage:
    line = _line(entry, land)
    deck = _taut(_profile(line, land), label)
    runs, rises = np.abs(np.diff(deck, axis=0)).T
    if (rises > STEEPEST_BRIDGE * runs + 1e-9).any():
        raise CamplanError(
            f"The slope of {label} is {np.degrees(np.arctan2(rises, runs).max()):.0f} degrees, but must "
            "be 45 at most. Move its lower end farther out, or make it a ladder."
        )
    return Passage(label, "bridge", _placed(deck, line), entry.number("width", low=0.05, high=50))


def _cave(label: str, entry: Section, land: Land) -> Passage:
    line, headroom = _line(entry, land), entry.number("height", low=0.1, high=100)
    heights = _profile(line, land, beyond=_NUDGE)[:, 1]
    floor = heights[0]
    if heights[-1] != floor or heights.min() < floor or heights.max() == floor:
        raise CamplanError(
            f"There is no level way through a hill for {label}. "
            "Put its ends on either side of one, just outside it and at the same height."
        )
    if (roof := heights[heights > floor].min() - floor) < headroom:
        entry.refuse("height", f"at most that of the hill over {label}, {roof:g}")
    points = _placed(np.array([[0, floor], [line.length, floor]]), line)
    return Passage(label, "cave", points, entry.number("width", low=0.05, high=50), headroom)


def _line(entry: Section, land: Land) -> LineString:
    for key in ("from", "to"):
        if not land.ground.covers(Point(entry.numbers(key, "x, y"))):
            entry.refuse(key, "inside the outline of `ground`")
    line = LineString([entry.numbers("from", "x, y"), entry.numbers("to", "x, y")])
    if line.length < 0.1:
        entry.refuse("to", "at least 0.1 m from `from`, as seen from above")
    return line


def _profile(line: LineString, land: Land, beyond: float = 0.0) -> Array:
    """Rows of metres along the line and the land's height there: its ends, and each side of every edge."""
    edges = shapely.intersection(line, [layer.outline.boundary for layer in land.layers])
    crossings = shapely.line_locate_point(line, shapely.points(shapely.get_coordinates(edges)))
    sides = np.concatenate([crossings - _NUDGE, crossings + _NUDGE])
    stations = np.unique([-beyond, *sides[(sides > 0) & (sides < line.length)], line.length + beyond])
    spots = _placed(np.column_stack([stations, stations]), line)
    return np.column_stack([stations, [land.height_at(spot) for spot in spots]])


def _taut(profile: Array, label: str) -> Array:
    """A string stretched over the profile, from end to end."""
    if profile[:, 1].max() > profile[[0, -1], 1].max():
        raise CamplanError(f"A hill higher than both its ends is in the way of {label}. Move an end.")
    corners = [0]
    while corners[-1] < len(profile) - 1:
        runs, rises = (profile[corners[-1] + 1 :] - profile[corners[-1]]).T
        corners.append(len(profile) - 1 - int((rises / runs)[::-1].argmax()))
    return profile[corners]


def _placed(profile: Array, line: LineString) -> Array:
    first, last = np.array(line.coords)
    share = profile[:, :1] / line.length
    return np.column_stack([(1 - share) * first + share * last, profile[:, 1]])
