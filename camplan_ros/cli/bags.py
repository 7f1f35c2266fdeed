"""What the commands that read a bag have in common: opening it, and settling its topics and parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from camplan_ros.cli.options import require
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.parameters import SIM_TIME, overlaid, values_in

if TYPE_CHECKING:
    from camplan_ros.tools.recordings.bag import Bag
    from camplan_ros.tools.recordings.topics import TopicChoice


class Tuning(NamedTuple):
    """The user's parameters: the values of each file, and then those of --set."""

    files: list[tuple[Path, dict[str, Any]]]
    settings: Mapping[str, Any]

    @staticmethod
    def read(paths: Sequence[Path], settings: Mapping[str, Any]) -> Tuning:
        """Raises CamplanError."""
        files = []
        for path in paths:
            with reading(path):
                files.append((path, values_in(path)))
        return Tuning(files, {name: each for name, each in settings.items() if name != SIM_TIME})

    def over(self, config: Config | None) -> Config:
        """Raises CamplanError."""
        for path, values in self.files:
            with reading(path):
                config = overlaid(config, values)
        return overlaid(config, self.settings)


def opened(path: Path) -> Bag:
    """Raises CamplanError."""
    if path.suffix.lower() in (".pcd", ".ply", ".cdr"):
        raise CamplanError(f"{click.format_filename(path)} is one cloud, not a bag. Use camplan inspect.")
    require("bags", "Reading a bag")
    from camplan_ros.tools.recordings.bag import Bag

    with reading(path):
        return Bag(path)


def chosen(bag: Bag, path: Path, names: Sequence[str], tuning: Tuning) -> tuple[TopicChoice, Config]:
    """The `tuning` lies over the recorded node's parameters, if the bag has them. Raises CamplanError."""
    from camplan_ros.tools.recordings.topics import choose, recorded_setup

    with reading(path):
        setup = recorded_setup(bag, names)
    config = tuning.over(setup and setup.config)
    with reading(path):
        choice = choose(bag, names, config, setup)
    if choice.is_planar and not config.vehicle.wheeled:
        config = tuning.over(Config.from_dict({"vehicle.kind": "differential"}))
        if not config.vehicle.wheeled:
            rule = f"A {config.vehicle.kind} cannot go by the LaserScan on {choice.sensors[0].topic.name}."
            raise CamplanError(" ".join([rule, *(choice.notes or ["Set vehicle.kind to one with wheels."])]))
        choice.notes.append("A LaserScan shows one plane, so vehicle.kind is taken to be differential.")
    return choice, config
