"""A world's SDF: the places that it names, a copy with vehicles in it, and the files to start that from."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import yaml

from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.obstacles import Numbers
from camplan_ros.files.parameters import write_parameters
from camplan_ros.ros.gazebo.shipped import shipped
from camplan_ros.ros.gazebo.vehicle import CLOCK, SUBJECT_TOPIC, WORLD_FRAME, SdfVehicle

_SYSTEMS = {
    "Physics": "physics",
    "UserCommands": "user-commands",
    "SceneBroadcaster": "scene-broadcaster",
    "Contact": "contact",
    "Sensors": "sensors",
}
_SUBJECT_ODOMETRY = f"""
    <plugin name="gz::sim::systems::OdometryPublisher" filename="gz-sim-odometry-publisher-system">
      <dimensions>3</dimensions>
      <xyz_offset>0 0 1</xyz_offset>
      <odom_topic>{SUBJECT_TOPIC}</odom_topic>
      <odom_publish_frequency>10</odom_publish_frequency>
      <odom_frame>{WORLD_FRAME}</odom_frame>
      <robot_base_frame>subject</robot_base_frame>
    </plugin>"""
_SENSORS = {"dock": "lidar"}  # in place of the rover's usual laser, which sees no edges
_ORIGIN = (0.0,) * 6
_DEFAULT_STEP = 0.001  # seconds, as SDF has it


class SdfWorld:
    """A shipped world by its name, or any by its path. Raises CamplanError.

    Its frames `start_1`, `start_2`... place the vehicles, and `goal_1`, `goal_2`... are its tour.
    A model named `subject` is there to be followed. `sensor` is the one that a shipped world calls for.
    """

    def __init__(self, name: str) -> None:
        path = Path(name) if Path(name).suffix or "/" in name else shipped("world", name)
        self._folder = path.resolve().parent
        with reading(path):
            try:
                self._root = ElementTree.parse(path).getroot()
            except (ElementTree.ParseError, LookupError, ValueError) as error:
                raise CamplanError(f"It is not valid XML: {error}. Give a world in SDF.") from error
            worlds = self._root.findall("world[@name]")
            if len(worlds) != 1:
                raise CamplanError(f'It has {len(worlds)} <world name="...">, but must have one.')
            (self._world,) = worlds
            self.name = self._world.attrib["name"]
            self.sensor = _SENSORS.get(path.stem, "")
            self.starts = self._numbered("start") or [_ORIGIN]
            self.goals = [pose[:3] for pose in self._numbered("goal")]
            self.overview = self._pose("overview")
            self.has_subject = _subject_in(self._world) is not None
            self.step = self._step()

    def with_vehicles(self, vehicles: Sequence[SdfVehicle]) -> Element:
        """The whole SDF, with the systems that the vehicles need. It may be written to any folder."""
        self._check_room(vehicles)
        root = copy.deepcopy(self._root)
        (world,) = root.findall("world[@name]")
        for uri in world.iter("uri"):
            if uri.text and (beside := self._folder / uri.text.strip()).exists():
                uri.text = str(beside)
        present = {plugin.get("name", "").rpartition("::")[2] for plugin in world.findall("plugin")}
        for system, file in _SYSTEMS.items():
            if system not in present:
                SubElement(
                    world, "plugin", name=f"gz::sim::systems::{system}", filename=f"gz-sim-{file}-system"
                )
        if (subject := _subject_in(world)) is not None:
            subject.append(ElementTree.fromstring(_SUBJECT_ODOMETRY))
        for vehicle, (x, y, z, *angles) in zip(vehicles, self.starts, strict=False):
            model = vehicle.model()
            (pose,) = model.findall("pose")
            standing = float(model.findtext("pose", "").split()[2])
            pose.text = " ".join(map(str, (x, y, z + standing, *angles)))
            world.append(model)
        return root

    def _check_room(self, vehicles: Sequence[SdfVehicle]) -> None:
        if len(vehicles) > len(self.starts):
            raise CamplanError(
                f"The world {self.name!r} has room for {len(self.starts)} of the {len(vehicles)} vehicles. "
                f'Add <frame name="start_{len(self.starts) + 1}"> with a <pose> to a copy of it.'
            )
        taken = {child.get("name") or child.findtext("name") for child in self._world}
        for vehicle in vehicles:
            if vehicle.name in taken:
                raise CamplanError(
                    f"The name {vehicle.name!r} is taken in this world. Use another namespace."
                )
            taken.add(vehicle.name)

    def _numbered(self, kind: str) -> list[Numbers]:
        poses = (self._pose(f"{kind}_{number}") for number in count(1))
        return list(takewhile(bool, poses))

    def _pose(self, frame: str) -> Numbers:
        """x, y, z, roll, pitch and yaw; empty if there is no such frame."""
        pose = self._world.find(f"frame[@name='{frame}']/pose")
        if pose is None:
            return ()
        numbers = _numbers(pose.text or "")
        if len(numbers) != len(_ORIGIN) or pose.attrib:
            raise CamplanError(
                f"The pose of {frame} is {pose.text!r}, but must be a plain <pose> of six numbers: "
                "x, y and z in metres, then roll, pitch and yaw in radians."
            )
        return numbers

    def _step(self) -> float:
        text = self._world.findtext("physics/max_step_size", str(_DEFAULT_STEP))
        numbers = _numbers(text)
        if len(numbers) != 1 or not 0 < numbers[0] <= 0.005:
            raise CamplanError(
                f"max_step_size is {text!r}, but rotors need a step of up to 0.005 s. Use 0.004."
            )
        return numbers[0]


def _subject_in(world: Element) -> Element | None:
    found = world.findall("model[@name='subject']") + world.findall("include[name='subject']")
    return found[0] if found else None


def _numbers(text: str) -> Numbers:
    """Empty unless every word is a finite number."""
    try:
        numbers = tuple(map(float, text.split()))
    except ValueError:
        return ()
    return numbers if all(map(math.isfinite, numbers)) else ()


def export(folder: Path, sdf: Element, vehicles: Sequence[SdfVehicle]) -> None:
    """world.sdf, bridge.yaml, and parameters_1.yaml and so on for the vehicles. Raises CamplanError."""
    configs = [vehicle.config() for vehicle in vehicles]
    topics = [CLOCK, *(topic for vehicle in vehicles for topic in vehicle.topics)]
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)
        ElementTree.ElementTree(sdf).write(folder / "world.sdf", encoding="utf-8")
        (folder / "bridge.yaml").write_text(yaml.safe_dump([topic._asdict() for topic in topics]), "utf-8")
        for number, config in enumerate(configs, 1):
            write_parameters(folder / f"parameters_{number}.yaml", config)
