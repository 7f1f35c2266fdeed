"""What one parameter means and takes, and the dataclass fields that carry that."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import ConfigError

Value = float | bool | str | tuple[float, ...]
MAX_ZONES = 100
_CAMERA_LIMIT = 1000  # m/s, and m/s^2


@dataclass(frozen=True)
class Parameter:
    """What one parameter means and which values it takes. Its default gives its type."""

    default: Value
    description: str
    unit: str = ""
    limits: tuple[float, float] = (-math.inf, math.inf)
    choices: tuple[str, ...] = ()
    live: bool = True  # it may change in flight
    robot_limit: float = math.inf  # only the virtual camera may pass it
    text: tuple[str, str] = (r"\S{0,255}", "a frame's name, or empty")  # its pattern, and that in words

    @property
    def rule(self) -> str:
        """The values that it takes, in words."""
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.default, tuple):
            return f"a list of x, y and a radius above 0, in m, for each of up to {MAX_ZONES} zones"
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, str):
            return self.text[1]
        low, high = self.limits
        if self.robot_limit < high:
            return f"a number from {low:g} to {self.robot_limit:g} {self.unit}, or to {high:g} for a camera"
        return f"a number from {low:g} to {high:g} {self.unit}".strip()

    def for_kind(self, kind: object) -> Parameter:
        """With the limits that hold for that `vehicle.kind`."""
        if self.robot_limit == math.inf:
            return self
        high = self.limits[1] if str(kind).lower() == "camera" else self.robot_limit
        return replace(self, limits=(self.limits[0], high), robot_limit=math.inf)

    def checked(self, name: str, value: object) -> Value:
        """`value` in this parameter's type, or a ConfigError that gives the rule."""
        if isinstance(self.default, bool):
            if isinstance(value, bool):
                return value
        elif self.choices:
            if isinstance(value, str) and value.lower() in self.choices:
                return value.lower()
        elif isinstance(self.default, str):
            if isinstance(value, str) and re.fullmatch(self.text[0], value):
                return value.lstrip("/") if self.text == Parameter.text else value
        elif isinstance(self.default, tuple):
            if (zones := _zones(value)) is not None:
                return zones
        elif isinstance(value, Real) and not isinstance(value, bool):
            number: Any = value
            if self.limits[0] <= number <= self.limits[1]:
                return float(number)
        raise ConfigError(f"{name} is {value!r}, but must be {self.rule}. Its default is {self.default!r}.")


def _zones(value: Any) -> tuple[float, ...] | None:
    """`value`, flat or in threes, as a flat tuple; None if it is not zones."""
    try:
        numbers = np.asarray(value)
        zones = numbers.astype(float).reshape(-1, 3)
    except (TypeError, ValueError, OverflowError):
        return None
    in_range = len(zones) <= MAX_ZONES and (np.abs(zones) <= FARTHEST).all() and (zones[:, 2] > 0).all()
    return tuple(zones.ravel().tolist()) if in_range and numbers.dtype.kind in "fiu" else None


def field_of(parameter: Parameter) -> Any:
    return field(default=parameter.default, metadata={"": parameter})


def parameters_of(group: Any) -> dict[str, Parameter]:
    """Those among a dataclass's fields, by name."""
    return {member.name: member.metadata[""] for member in fields(group) if member.metadata}


def a_number(default: float, unit: str, low: float, high: float, description: str, live: bool = True) -> Any:
    return field_of(Parameter(default, description, unit, (low, high), live=live))


def a_motion_limit(default: float, unit: str, low: float, high: float, description: str) -> Any:
    return field_of(Parameter(default, description, unit, (low, _CAMERA_LIMIT), robot_limit=high))


def a_choice(choices: tuple[str, ...], description: str, live: bool = False) -> Any:
    return field_of(Parameter(choices[0], description, choices=choices, live=live))


def a_switch(default: bool, description: str, live: bool = True) -> Any:
    return field_of(Parameter(default, description, live=live))


def a_frame(description: str) -> Any:
    return field_of(Parameter("", description, live=False))


def a_text(pattern: str, rule: str, description: str, live: bool = False) -> Any:
    return field_of(Parameter("", description, live=live, text=(pattern, rule)))
