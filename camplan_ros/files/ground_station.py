"""Turns a ground station's MAVLink mission items into the values of a mission. Nothing is dropped unsaid."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from camplan_ros.errors import CamplanError
from camplan_ros.missions.mission import Mission

WAYPOINT, _TURNS, _LOITER, _RETURN, _LAND, TAKEOFF, _SPLINE = 16, 18, 19, 20, 21, 22, 82
_SPEED, _ROI_LOCATION, _ROI_NONE, _ROI = 178, 195, 197, 201
_POLYGONS, _CIRCLES = {5001: "in", 5002: "out"}, {5003: "in", 5004: "out"}
_FAILSAFE_POINTS = 5000, 5100  # a fence's return point, and a rally point
_ABOVE_HOME, _ABOVE_THE_SEA = (3, 6), (0, 5)  # MAV_FRAME
_OTHERS = {
    17: "NAV_LOITER_UNLIM",
    31: "NAV_LOITER_TO_ALT",
    84: "NAV_VTOL_TAKEOFF",
    85: "NAV_VTOL_LAND",
    93: "NAV_DELAY",
    94: "NAV_PAYLOAD_PLACE",
    112: "CONDITION_DELAY",
    114: "CONDITION_DISTANCE",
    115: "CONDITION_YAW",
    177: "DO_JUMP",
    179: "DO_SET_HOME",
    181: "DO_SET_RELAY",
    183: "DO_SET_SERVO",
    189: "DO_LAND_START",
    203: "DO_DIGICAM_CONTROL",
    205: "DO_MOUNT_CONTROL",
    211: "DO_GRIPPER",
    206: "DO_SET_CAM_TRIGG_DIST",
    530: "SET_CAMERA_MODE",
    1000: "DO_GIMBAL_MANAGER_PITCHYAW",
    2000: "IMAGE_START_CAPTURE",
    2001: "IMAGE_STOP_CAPTURE",
    2500: "VIDEO_START_CAPTURE",
    2501: "VIDEO_STOP_CAPTURE",
    3000: "DO_VTOL_TRANSITION",
}
FAILSAFE_NOTE = (
    "Its rally and return points are for the autopilot's failsafes. Upload those to the autopilot."
)


class Item(NamedTuple):
    """`name` is for messages. `values` are its four parameters, the latitude, longitude and altitude."""

    name: str
    command: int
    frame: int
    values: tuple[float, ...]

    def refuse(self, why: str) -> NoReturn:
        raise CamplanError(f"{self.name} {why}")


class Converter:
    """Fills `steps` and `fences`. `home` is the planned one: latitude, longitude and altitude.

    A return lands a vehicle that `flies`. Only PX4 takes a yaw of 0 for north, and not for none.
    """

    def __init__(self, home: Sequence[float] | None, *, flies: bool, is_px4: bool) -> None:
        self.steps: list[dict[str, Any]] = []
        self.fences: list[dict[str, Any]] = []
        self.has_failsafe_points = False
        self._home, self._flies, self._is_px4 = home, flies, is_px4
        self._speed: dict[str, float] = {}
        self._look_at: dict[str, Any] = {}

    def take(self, items: Sequence[Item]) -> None:
        """Raises CamplanError, which names the item."""
        rest = iter(items)
        for item in rest:
            if item.command in _POLYGONS:
                self._take_polygon(item, rest)
            elif item.command in _CIRCLES:
                self.fences.append(
                    {"keep": _CIRCLES[item.command], **_degrees(item), "radius": item.values[0]}
                )
            elif item.command in _FAILSAFE_POINTS:
                self.has_failsafe_points = True
            elif steps := self._steps_of(item):
                try:
                    Mission.from_dict({"version": 1, "steps": steps})
                except CamplanError as error:
                    item.refuse(f"is out of range: {str(error).partition('].')[2]}")
                self.steps += steps

    def _steps_of(self, item: Item) -> list[dict[str, Any]]:
        command, (first, second, third, *_) = item.command, item.values
        if command in (WAYPOINT, _SPLINE, _LOITER):
            wait = {"wait": first} if first > 0 else {}
            # To ArduPilot an altitude of 0 is the present one.
            place = self._place(item) if self._is_px4 or item.values[6] else _degrees(item)
            return [{"go": place | self._yaw(item) | wait | self._speed | self._look_at}]
        if command == _TURNS:
            circle = {
                "radius": abs(third),
                "laps": first,
                "direction": "clockwise" if third > 0 else "anticlockwise",
            }
            return [{"orbit": self._place(item) | circle | self._speed}]
        if command == TAKEOFF:
            onward = [{"go": self._place(item) | self._speed}] if self._is_px4 and _has_place(item) else []
            return [{"take_off": {"height": self._height(item)}}, *onward]
        if command == _LAND:
            if self.steps and "land" in self.steps[-1]:  # that of a return
                del self.steps[-1]
            return [*([{"go": _degrees(item) | self._speed}] if _has_place(item) else []), {"land": {}}]
        if command == _RETURN:
            return [{"home": dict(self._speed)}, *([{"land": {}}] if self._flies else [])]
        if command == _SPEED and not first > 1:  # 2 and 3 are the speeds of climb and descent
            self._speed = {"speed": second} if second > 0 else {} if second == -2 else self._speed
        elif command in (_ROI, _ROI_LOCATION, _ROI_NONE):
            self._look_at = (
                {"look_at": self._place(item)} if command != _ROI_NONE and _has_place(item) else {}
            )
        else:
            name = (
                "a vertical DO_CHANGE_SPEED"
                if command == _SPEED
                else _OTHERS.get(command, "an unknown command")
            )
            item.refuse(
                f"is {name} (MAV_CMD {command}), which no step does. Remove it in the ground station."
            )
        return []

    def _take_polygon(self, first: Item, rest: Iterator[Item]) -> None:
        count = int(first.values[0]) if 3 <= first.values[0] < 1e6 else 0
        corners = [first, *islice(rest, max(count - 1, 0))]
        if len(corners) != count or any(each.command != first.command for each in corners):
            first.refuse(
                f"begins a fence of {first.values[0]:g} corners, but they do not follow. Save it again."
            )
        points = [list(_degrees(each).values()) for each in corners]
        self.fences.append({"keep": _POLYGONS[first.command], "corners": points})

    def _place(self, item: Item) -> dict[str, Any]:
        return _degrees(item) | {"height": self._height(item)}

    def _height(self, item: Item) -> float:
        if item.frame in _ABOVE_HOME:
            return item.values[6]
        if not (item.frame in _ABOVE_THE_SEA and self._home and self._home[2]):
            item.refuse(
                f"has MAV_FRAME {item.frame}, but its altitude must be above home; or above the sea, if the "
                "planned home has one too. Choose relative altitudes in the ground station."
            )
        return item.values[6] - self._home[2]

    def _yaw(self, item: Item) -> dict[str, float]:
        degrees = item.values[3]
        if item.command != WAYPOINT or not math.isfinite(degrees) or not (degrees or self._is_px4):
            return {}
        return {"yaw": math.remainder(math.radians(90 - degrees), math.tau)}


def _has_place(item: Item) -> bool:
    return any(item.values[4:6]) and not any(map(math.isnan, item.values[4:6]))


def _degrees(item: Item) -> dict[str, Any]:
    if not _has_place(item):
        item.refuse("has no latitude and longitude. Give it a place in the ground station.")
    return {"latitude": item.values[4], "longitude": item.values[5]}
