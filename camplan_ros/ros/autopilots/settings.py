"""The adapter's few parameters."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from camplan_ros.errors import ConfigError

_MAVLINK_ONLY = ("link", "system_id")


@dataclass(frozen=True)
class Settings:
    link: str = ""
    system_id: int = 1
    world_frame: str = "odom"
    body_frame: str = "base_link"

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

    @classmethod
    def names(cls, adapter: str) -> list[str]:
        return [each.name for each in fields(cls) if adapter == "mavlink" or each.name not in _MAVLINK_ONLY]

    @classmethod
    def from_dict(cls, adapter: str, values: Mapping[str, Any]) -> Settings:
        """Raises ConfigError."""
        known = cls.names(adapter)
        for name in values:
            if name not in known:
                raise ConfigError(
                    f"The {adapter} adapter has no parameter {name!r}, only {', '.join(known)}. "
                    "Those of camplan_node go in a file of their own."
                )
        return cls(**values)
