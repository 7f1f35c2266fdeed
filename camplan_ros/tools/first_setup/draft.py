"""The parameters as far as they are known, each with where it is from, and their text as a file."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from itertools import groupby
from typing import Any, NamedTuple

from camplan_ros.config import Config, parameter_named
from camplan_ros.errors import ConfigError
from camplan_ros.files.parameters import SIM_TIME, setting_of

_WIDTH, _INDENT = 108, " " * 4

# Gets a question and its default, and gives the answer; or None with nobody to ask.
Ask = Callable[[str, str], str | None]


class Origin(Enum):
    GIVEN = "Given"
    MEASURED = "Measured"
    ASSUMED = "ASSUMED"


class Setting(NamedTuple):
    value: Any
    origin: Origin
    remark: str


class Draft:
    """What the user has `given` is never replaced."""

    def __init__(self, given: Mapping[str, Any], ask: Ask, tell: Callable[[str], object]) -> None:
        self.settings = {
            name: Setting(value, Origin.GIVEN, "The node goes by /clock." * (name == SIM_TIME))
            for name, value in given.items()
        }
        self._ask, self._tell = ask, tell

    def __getitem__(self, name: str) -> Any:
        return self.settings[name].value if name in self.settings else parameter_named(name).default

    @property
    def values(self) -> dict[str, Any]:
        return {name: each.value for name, each in self.settings.items() if name != SIM_TIME}

    @property
    def config(self) -> Config:
        """Raises ConfigError."""
        return Config.from_dict(self.values)

    @property
    def assumed(self) -> list[str]:
        return [name for name in self._names() if self.settings[name].origin is Origin.ASSUMED]

    def put(self, name: str, value: Any, origin: Origin, remark: str) -> bool:
        """Returns whether that has changed its value."""
        last = self.settings.get(name)
        if last and (last.origin is Origin.GIVEN or last.value == value):
            return False
        self.settings[name] = Setting(value, origin, remark)
        return True

    def ask(self, name: str, default: Any, question: str) -> None:
        """Unless it is given. With nobody to ask, it is assumed."""
        parameter = parameter_named(name).for_kind(self["vehicle.kind"])
        unit = ", ".join(parameter.choices) or parameter.unit
        while not (name in self.settings and self.settings[name].origin is Origin.GIVEN):
            if (answer := self._ask(f"{question} ({unit})", str(default))) is None:
                self.put(name, default, Origin.ASSUMED, f"{question} ({unit})")
                return
            try:
                self.settings[name] = Setting(
                    parameter.checked(*setting_of(f"{name}={answer}")), Origin.GIVEN, ""
                )
            except ConfigError as error:
                self._tell(str(error))

    def choose(self, question: str, options: list[str]) -> str | None:
        """One of the `options`, of which the first is the default; or None with nobody to ask."""
        while (answer := self._ask(f"{question} ({', '.join(options)})", options[0])) not in (None, *options):
            self._tell(f"{answer!r} is none of those.")
        return answer

    def text(self, heading: list[str]) -> str:
        """A ROS parameter file. The `heading` is lines of plain text."""
        lines, checked = [f"# {_plain(line)}".rstrip() for line in heading], self.config.to_dict()
        lines += ["", "/**:", "  ros__parameters:"]
        for number, (_, group) in enumerate(groupby(self._names(), lambda name: name.rpartition(".")[0])):
            lines += [""] * bool(number)
            for comment, names in groupby(group, self._comment):
                lines += textwrap.wrap(
                    comment, _WIDTH, initial_indent=f"{_INDENT}# ", subsequent_indent=f"{_INDENT}# "
                )
                lines += [f"{_INDENT}{name}: {_as_yaml(checked.get(name, self[name]))}" for name in names]
        return "\n".join(lines) + "\n"

    def _comment(self, name: str) -> str:
        _, origin, remark = self.settings[name]
        return f"{origin.value}: {_plain(remark or parameter_named(name).description)}"

    def _names(self) -> Iterator[str]:
        return (name for name in (SIM_TIME, *self.config.to_dict()) if name in self.settings)


def _plain(text: str) -> str:
    """A topic's or a frame's name must not end its comment."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _as_yaml(value: Any) -> str:
    if isinstance(value, str):
        return f'"{_plain(json.dumps(value, ensure_ascii=False)[1:-1])}"'
    return json.dumps(value)
