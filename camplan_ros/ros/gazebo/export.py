"""Writes the files that Gazebo, ros_gz_bridge and the nodes start from."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree

import yaml

from camplan_ros.files.document import reading
from camplan_ros.files.parameters import write_parameters
from camplan_ros.ros.gazebo.vehicle import CLOCK, Vehicle


def export(folder: Path, sdf: Element, vehicles: Sequence[Vehicle]) -> None:
    """world.sdf, bridge.yaml, and parameters_1.yaml and so on for the vehicles. Raises CamplanError."""
    configs = [vehicle.config() for vehicle in vehicles]
    topics = [CLOCK, *(topic for vehicle in vehicles for topic in vehicle.topics)]
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)
        ElementTree(sdf).write(folder / "world.sdf", encoding="utf-8")
        (folder / "bridge.yaml").write_text(yaml.safe_dump([topic._asdict() for topic in topics]), "utf-8")
        for number, config in enumerate(configs, 1):
            write_parameters(folder / f"parameters_{number}.yaml", config)
