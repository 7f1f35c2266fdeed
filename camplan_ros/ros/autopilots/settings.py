"""The adapter's own parameters."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from camplan_ros.errors import ConfigError
from camplan_ros.ros.autopilots.firmware import PX4_DEFAULTS

_NAMES = {
    "mavlink": ("link", "system_id", "world_frame", "body_frame"),
    "mavros": ("world_frame", "body_frame"),
    "px4": ("world_frame", "body_frame", *PX4_DEFAULTS),
}


@dataclass(frozen=True)
class AdapterSettings:
    link: str = ""
    system_id: int = 1
    world_frame: str = "odom"
    body_frame: str = "base_link"
    px4_parameters: Mapping[str, float] = field(default_factory=PX4_DEFAULTS.copy)  # DDS cannot read them

    def __post_init__(self) -> None:
        if type(self.system_id) is not int or not 1 <= self.system_id <= 255:
            raise ConfigError(
                f"system_id is {self.system_id!r}, but must be a whole number from 1 to 255. "
                "Set it to the autopilot's MAVLink system id."
            )
        for name, frame in (("world_frame", self.world_frame), ("body_frame", self.body_frame)):
            if not (isinstance(frame, str) and re.fullmatch(r"[^/\s]\S*", frame)):
                raise ConfigError(f"{name} is {frame!r}, but must be a frame's name, with no leading slash.")
        if self.world_frame == self.body_frame:
            raise ConfigError(f"world_frame and body_frame are both {self.body_frame!r}. Rename one.")
        for name, value in self.px4_parameters.items():
            if type(value) not in (int, float) or not 0 < value < 1000:
                raise ConfigError(f"{name} is {value!r}, but must be a number above 0. Copy it from PX4.")

    def values(self, adapter: str) -> dict[str, Any]:
        """Those that it has, by name."""
        return {name: {**vars(self), **self.px4_parameters}[name] for name in _NAMES[adapter]}

    @classmethod
    def from_dict(cls, adapter: str, values: Mapping[str, Any]) -> AdapterSettings:
        """Raises ConfigError."""
        known = _NAMES[adapter]
        for name in values:
            if name not in known:
                raise ConfigError(
                    f"The {adapter} adapter has no parameter {name!r}, only {', '.join(known)}. "
                    "Those of camplan_node go in a file of their own."
                )
        px4 = {name: values.get(name, default) for name, default in PX4_DEFAULTS.items()}
        return cls(**{name: value for name, value in values.items() if name not in px4}, px4_parameters=px4)
