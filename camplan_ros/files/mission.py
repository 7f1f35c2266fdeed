"""Reads a mission: our YAML, QGroundControl's .plan, or Mission Planner's .waypoints."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from camplan_ros.errors import CamplanError
from camplan_ros.files.document import MAX_BYTES, read_at_most, read_yaml, reading
from camplan_ros.files.ground_station import FAILSAFE_NOTE, TAKEOFF, WAYPOINT, Converter, Item
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.steps import GeoPoint

_LARGEST_PLAN = 5_000_000  # bytes
_PX4, _ON_THE_SURFACE = 12, (10, 11)  # MAV_AUTOPILOT; the MAV_TYPE of rovers and boats
_COLUMNS = 12


class MissionFile(NamedTuple):
    """`values` are for `Mission.from_dict`, and `home` is where a ground station planned that to be."""

    values: dict[str, Any]
    mission: Mission
    home: GeoPoint | None = None
    notes: tuple[str, ...] = ()


class _Contents(NamedTuple):
    values: Any
    home: Sequence[float] | None = None
    has_failsafe_points: bool = False


def read_mission(path: Path, fence: Path | None = None) -> MissionFile:
    """`fence` is a ground station's file, whose fences are added. Raises CamplanError."""
    with reading(path):
        values, home, has_points = _read(path)
        mission = Mission.from_dict(values)
    values = {str(key).lower(): value for key, value in values.items()}
    if fence:
        with reading(fence):
            more = _read(fence)
            if not (isinstance(more.values, dict) and more.values.get("fences")):
                raise CamplanError("It holds no fence. Is it the right file?")
            values["fences"] = [*(values.get("fences") or ()), *more.values["fences"]]
            mission, has_points = Mission.from_dict(values), has_points or more.has_failsafe_points
    is_placed = home and any(home[:2]) and abs(home[0]) < 89 and abs(home[1]) <= 180
    place = GeoPoint(home[0], home[1], 0.0) if home and is_placed else None
    return MissionFile(values, mission, place, (FAILSAFE_NOTE,) if has_points else ())


def mission_of_json(text: str) -> Mission:
    """As the node takes one: it parses faster than YAML. Raises CamplanError."""
    if len(text) > MAX_BYTES:
        raise CamplanError(f"It is longer than the limit of {MAX_BYTES:,} characters. Split it.")
    try:
        values = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CamplanError(f"It is not valid JSON: {error}. Send a file with `camplan mission`.") from error
    return Mission.from_dict(values)


def _read(path: Path) -> _Contents:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return _Contents(read_yaml(path))
    if suffix not in (".plan", ".waypoints", ".txt"):
        raise CamplanError("A mission's name must end in .yaml, .plan or .waypoints. Is it the right file?")
    try:
        text = read_at_most(path, _LARGEST_PLAN, "Is it the right file?").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CamplanError(f"It is not UTF-8 at byte {error.start}. Save it as UTF-8.") from error
    return _of_plan(text) if suffix == ".plan" else _of_waypoints(text)


def _contents(converter: Converter, home: Sequence[float] | None) -> _Contents:
    values = {"version": 1, "steps": converter.steps, "fences": converter.fences}
    return _Contents(values, home, converter.has_failsafe_points)


def _of_waypoints(text: str) -> _Contents:
    rows = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1)]
    rows = [(number, words) for number, words in rows if words and not words[0].startswith("#")]
    if not rows or " ".join(rows[0][1]).upper() != "QGC WPL 110":
        raise CamplanError("It does not begin with QGC WPL 110, as Mission Planner's files do. Is it one?")
    items, home = [], None
    for number, words in rows[1:]:
        try:
            index, _, frame, command, *values, _ = map(float, words)
            item = Item(f"Item {index:g}, on line {number},", int(command), int(frame), tuple(values))
        except (ValueError, OverflowError):
            item = None
        if item is None or len(words) != _COLUMNS:
            raise CamplanError(
                f"Line {number} is {' '.join(words)[:80]!r}, but must be {_COLUMNS} numbers between tabs, "
                "with decimal points. Save it again from the ground station."
            )
        if index == 0 and item.command == WAYPOINT and number == rows[1][0]:
            home = item.values[4:]
        else:
            items.append(item)
    converter = Converter(home, flies=any(each.command == TAKEOFF for each in items), is_px4=False)
    converter.take(items)
    return _contents(converter, home)


def _of_plan(text: str) -> _Contents:
    try:
        plan = json.loads(text)
        mission, fence = plan["mission"], plan.get("geoFence", {})
        if (versions := (plan.get("version", 1), mission.get("version", 2))) != (1, 2):
            raise CamplanError(f"It and its mission have the versions {versions}, but only 1 and 2 are read.")
        home = [float(each or 0) for each in mission.get("plannedHomePosition", (0, 0, 0))[:3]]
        flies = mission.get("vehicleType") not in _ON_THE_SURFACE
        converter = Converter(home, flies=flies, is_px4=mission.get("firmwareType") == _PX4)
        converter.take([each for n, entry in enumerate(mission["items"], 1) for each in _items_of(entry, n)])
        converter.fences += _fences_of(fence)
        converter.has_failsafe_points |= bool(
            plan.get("rallyPoints", {}).get("points") or "breachReturn" in fence
        )
    except CamplanError:
        raise
    except json.JSONDecodeError as error:
        raise CamplanError(f"It is not valid JSON: {error}. Save it again from QGroundControl.") from error
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise CamplanError(
            f"It is no plan as QGroundControl saves them ({error!r}). Save it again."
        ) from error
    return _contents(converter, home)


def _items_of(entry: dict[str, Any], number: int) -> Iterator[Item]:
    """A survey or a corridor scan holds the items that it stands for."""
    if entry["type"] == "SimpleItem":
        given = [*entry["params"][:4], *entry.get("coordinate", entry["params"][4:])]
        values = [math.nan if each is None else float(each) for each in given]
        a, b, c, d, latitude, longitude, altitude = values
        name = f"Item {entry.get('doJumpId', number)}"
        yield Item(
            name, int(entry["command"]), int(entry["frame"]), (a, b, c, d, latitude, longitude, altitude)
        )
    elif inner := entry.get("TransectStyleComplexItem", {}).get("Items"):
        yield from (each for part in inner for each in _items_of(part, number))
    else:
        raise CamplanError(
            f"Entry {number} is a {entry.get('complexItemType', entry['type'])!r}, which no step does. "
            "Replace it with waypoints in the ground station."
        )


def _fences_of(fence: dict[str, Any]) -> Iterator[dict[str, Any]]:
    oldest = [{"inclusion": True, "polygon": fence["polygon"]}] if fence.get("polygon") else []
    for area in (*oldest, *fence.get("polygons", ()), *fence.get("circles", ())):
        keep = {"keep": "in" if area["inclusion"] else "out"}
        if "circle" in area:
            latitude, longitude, *_ = area["circle"]["center"]
            yield keep | {"latitude": latitude, "longitude": longitude, "radius": area["circle"]["radius"]}
        else:
            yield keep | {"corners": [corner[:2] for corner in area["polygon"]]}
