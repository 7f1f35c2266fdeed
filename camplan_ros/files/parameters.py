"""Reads and writes ROS 2 parameter files, and finds those that the launch argument `presets` names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from camplan_ros.config import Config, flattened, parameter_named
from camplan_ros.errors import CamplanError, ConfigError
from camplan_ros.files.document import read_yaml, reading

_MARKER = "ros__parameters"
_NODE = "camplan"
_OWNED_BY_ROS = ("use_sim_time", "qos_overrides", "start_type_description_service")
_DEEPEST = 16
_LAYOUT = f"Begin with the line `/**:`, indent `{_MARKER}:` under it, and the parameters under that."


def read_parameters(path: Path, base: Config | None = None) -> Config:
    """`base`, or the defaults, with what the file gives the node laid over it. Raises CamplanError."""
    values = base.to_dict() if base else {}
    if base and not base.vehicle.wheeled:  # If the file puts it on wheels, their defaults take over.
        values = {
            name: value
            for name, value in values.items()
            if value != parameter_named(name).default or name.startswith("sensors.")
        }
    with reading(path):
        for section in _own_sections(dict(_sections(read_yaml(path)))):
            values.update(_by_dotted_name(section))
        return Config.from_dict(values)


def read_layers(paths: Iterable[Path], base: Config | None = None) -> Config:
    """`base`, or the defaults, with each file laid over those before it. Raises CamplanError."""
    for path in paths:
        base = read_parameters(path, base)
    return base or Config()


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


def _own_sections(sections: dict[str, Any]) -> list[Any]:
    """The wildcards' sections, then the node's own. A lone section counts under any name."""
    wild = [name for name in sections if name.endswith("*")]
    named = [name for name in sections if name.rpartition("/")[2] == _NODE]
    if len(sections) == 1:
        return list(sections.values())
    if len(named) > 1 or not wild + named:
        raise ConfigError(f"It has sections for {', '.join(sections)}. Name exactly one of them `{_NODE}`.")
    return [sections[name] for name in wild + named]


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
