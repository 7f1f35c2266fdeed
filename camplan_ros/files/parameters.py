"""Reads and writes ROS 2 parameter files, and finds those that the launch argument `presets` names."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from camplan_ros.config import PARAMETERS, Config, flattened, parameter_named
from camplan_ros.config.parameter import Parameter
from camplan_ros.errors import CamplanError, ConfigError
from camplan_ros.files.document import read_yaml, reading, value_of

SIM_TIME = "use_sim_time"
_MARKER = "ros__parameters"
_NODE = "camplan"
_OWNED_BY_ROS = (SIM_TIME, "qos_overrides", "start_type_description_service")
_GROUPS = {"sensors", *(name.partition(".")[0] for name in PARAMETERS)}
_LOG = logging.getLogger("camplan_ros")
_DEEPEST = 16
_LAYOUT = f"Begin with the line `/**:`, indent `{_MARKER}:` under it, and the parameters under that."


def read_parameters(path: Path, base: Config | None = None) -> Config:
    """`base`, or the defaults, with what the file gives the node laid over it. Raises CamplanError."""
    with reading(path):
        return overlaid(base, values_in(path))


def values_in(path: Path) -> dict[str, Any]:
    """What the file gives the node, unchecked. Call it inside `reading`."""
    sections, values = dict(_sections(read_yaml(path))), {}
    own = _own_names(list(sections))
    for name in own:
        values.update(_by_dotted_name(sections[name]))
    for warning in _warnings(path, sections, own, f"/{_NODE}"):
        _LOG.warning("%s", warning)
    return values


def overlaid(base: Config | None, values: Mapping[str, Any]) -> Config:
    """`base`, or the defaults, with those dotted `values`. Raises ConfigError."""
    under = base.to_dict() if base else {}
    if base and not base.vehicle.wheeled:  # If the values put it on wheels, their defaults take over.
        under = base.changes() | {name: each for name, each in under.items() if name.startswith("sensors.")}
    return Config.from_dict({**under, **values})


def read_layers(paths: Iterable[Path], base: Config | None = None) -> Config:
    """`base`, or the defaults, with each file laid over those before it. Raises CamplanError."""
    for path in paths:
        base = read_parameters(path, base)
    return base or Config()


def setting_of(text: str) -> tuple[str, Any]:
    """The name and value in `safety.margin=0.05`, or with ROS's `:=`. Raises ConfigError."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ConfigError(f"{text!r} must be NAME=VALUE, as in safety.margin=0.05.")
    name = name.removesuffix(":")
    parameter = Parameter(False, "") if name == SIM_TIME else parameter_named(name)
    typed = value if isinstance(parameter.default, str) else value_of(value)
    if parameter.robot_limit == math.inf:  # The others' range depends on the kind.
        parameter.checked(name, typed)
    return name, typed


def files_in(ros_arguments: list[str]) -> list[Path]:
    return [Path(value) for flag, value in pairwise(ros_arguments) if flag == "--params-file"]


def skipped_sections(ros_arguments: list[str], node: str) -> Iterator[str]:
    """A warning for each section that seems meant for the `node` with that full name, but that ROS skips."""
    for path in files_in(ros_arguments):
        with suppress(CamplanError, OSError):  # ROS has read it, by rules of its own.
            sections = dict(_sections(read_yaml(path)))
            yield from _warnings(path, sections, [name for name in sections if _matches(name, node)], node)


def groups_in(path: Path) -> set[str]:
    """The groups, such as `sensor`, of which the file sets anything. Raises CamplanError."""
    with reading(path):
        sections = (section for _, section in _sections(read_yaml(path)))
        return {name.partition(".")[0] for section in sections for name in _by_dotted_name(section)}


def write_parameters(path: Path, config: Config) -> None:
    """Write a file that gives any node these parameters."""
    path.write_text(yaml.safe_dump({"/**": {_MARKER: config.to_dict()}}), encoding="utf-8")


def _sections(tree: object, names: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Each node's full name, with what stands under its marker."""
    if not isinstance(tree, Mapping) or not tree or len(names) > _DEEPEST:
        place = repr(".".join(names)) if names else "The content"
        raise ConfigError(f"{place} is not under `{_MARKER}`, with two underscores. {_LAYOUT}")
    for key, value in tree.items():
        if key == _MARKER:
            yield "/".join(names), value
        else:
            yield from _sections(value, (*names, str(key)))


def _own_names(names: list[str]) -> list[str]:
    """Of the sections that ROS would give the node: wildcards, then its own. A lone one counts anyway."""
    named = [name for name in names if "*" not in name and name.rpartition("/")[2] == _NODE]
    node = f"/{named[0].strip('/')}" if named else f"/{_NODE}"
    own = [name for name in names if name not in named and _matches(name, node)] + named
    if len(names) == 1:
        return names
    if len(named) > 1 or not own:
        raise ConfigError(f"It has sections for {', '.join(names)}. Name exactly one of them `{_NODE}`.")
    return own


def _matches(section: str, node: str) -> bool:
    """In ROS, * stands for one word of a node's full name, and ** for any number."""
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    words = filter(None, re.sub(r"(/\*\*)+", "/**", f"/{section}").split("/"))
    return bool(re.fullmatch("".join(wildcards.get(word, f"/{re.escape(word)}") for word in words), node))


def _warnings(path: Path, sections: dict[str, Any], own: list[str], node: str) -> Iterator[str]:
    """Another vehicle's section is no mistake: it is for the same name, in another namespace."""
    short = node.rpartition("/")[2]
    for name, section in sections.items():
        keys = [str(key).partition(".")[0] for key in section] if isinstance(section, Mapping) else []
        is_ours = any(key in _GROUPS for key in keys) and all(
            key in (*_GROUPS, *_OWNED_BY_ROS) for key in keys
        )
        is_for_a_twin = own and name.rpartition("/")[2] in (short, "*", "**") and name.strip("/") != short
        if name not in own and is_ours and not is_for_a_twin:
            yield (
                f"{path}: The section `{name}` is skipped, as the node is named {node}. If it is meant for "
                f"this node, name it `/**/{short}`."
            )


def _by_dotted_name(section: object) -> dict[str, Any]:
    if not isinstance(section, Mapping):
        raise ConfigError(f"There are no `name: value` pairs under `{_MARKER}`. {_LAYOUT}")
    values: dict[str, Any] = {}
    ours = {key: each for key, each in section.items() if str(key).partition(".")[0] not in _OWNED_BY_ROS}
    for name, value in flattened(ours):
        if name in values:
            raise ConfigError(f"{name} is given twice, as {values[name]!r} and {value!r}. Keep one.")
        values[name] = value
    return values


def preset_files(text: str, folder: Path) -> list[Path]:
    """`text` has names in `folder`, or paths, with commas between. Raises CamplanError.

    launch/camplan.launch.py has the same rules.
    """
    names = filter(None, (name.strip() for name in text.split(",")))
    files = {name: _file_of(name, folder) for name in names}
    sensors = [name for name, file in files.items() if "sensor" in groups_in(file)]
    if len(sensors) > 1:
        raise CamplanError(
            f"presets has {sensors[0]!r} and {sensors[1]!r}, which both set the group `sensor` and would "
            'merge into one sensor. Keep one, and add the other as in "Several sensors" in docs/sensors.md.'
        )
    return list(files.values())


def _file_of(name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    if name not in shipped and not Path(name).is_file():
        raise CamplanError(f"presets has {name!r}, which is neither a file nor one of {', '.join(shipped)}.")
    return shipped.get(name, Path(name))
