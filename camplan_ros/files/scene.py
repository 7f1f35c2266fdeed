"""A scene: a world, a vehicle with its sensor, and where to fly. Metres, seconds and radians."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from camplan_ros.config import Config, flattened
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import read_yaml, reading
from camplan_ros.files.obstacles import Numbers, Obstacle, SceneGround, parse_ground, parse_obstacles
from camplan_ros.files.section import Section
from camplan_ros.files.sensor import DEVICES, SensorModel, parse_sensor
from camplan_ros.files.subject import SceneSubject, parse_subject
from camplan_ros.files.tum import TimedPathFiles
from camplan_ros.files.vehicle import VehicleModel, parse_vehicle
from camplan_ros.files.weather import Weather, parse_weather
from camplan_ros.jit import Array

VERSION = 1
MAX_SEED = 2**32 - 1

_KEYS = (
    *("version", "start", "start_yaw_degrees", "goal", "subject", "time_limit", "seed"),
    *("parameters", "sensor", "vehicle", "weather", "ground", "obstacles"),
)


@dataclass(frozen=True, eq=False)
class Scene:
    """Where `cloud` holds a recorded scan, (N, 3), its points are the world in place of the shapes.

    With a `subject`, the `goal` is where that ends its walk.
    """

    start: Numbers
    goal: Numbers
    start_yaw: float = 0.0
    time_limit: float = 60.0
    seed: int = 0
    config: Config = field(default_factory=Config)
    sensor: SensorModel = field(default_factory=SensorModel)
    vehicle: VehicleModel = field(default_factory=VehicleModel)
    ground: SceneGround | None = field(default_factory=SceneGround)
    obstacles: tuple[Obstacle, ...] = ()
    cloud: Array | None = None
    subject: SceneSubject | None = None
    weather: Weather = field(default_factory=Weather)

    def __post_init__(self) -> None:
        self.sensor.check(self.config.sensor)
        if self.weather.puddles and (self.ground is None or self.cloud is not None):
            raise CamplanError("weather.puddles need a ground to lie on. Give one, or leave them out.")
        if self.config.vehicle.wheeled and (self.ground is None or self.cloud is not None):
            lack = "has `ground: false`" if self.cloud is None else "is a recorded scan"
            raise CamplanError(
                f"vehicle.kind is {self.config.vehicle.kind!r}, which needs a ground to drive on, but the "
                f"scene {lack}. Give a scene with a ground, or set vehicle.kind to 'multirotor'."
            )
        if self.subject and not self.config.target.distance:
            raise CamplanError(
                "The scene has a subject, but the parameter target.distance is 0, which means a goal. "
                "Set it, as in `parameters: {target: {distance: 4, radius: 0.4}}`."
            )

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], folder: Path = Path()) -> Scene:
        """The scene that a file with these keys describes, if it lay in `folder`. Raises CamplanError."""
        if isinstance(values, Mapping) and values.get("version", VERSION) != VERSION:
            # Before the other keys, which a later version may have changed.
            rule = f"{VERSION}; for a later one, upgrade camplan"
            Section({"version": values["version"]}, "", _KEYS).refuse("version", rule)
        scene, tracks = Section(values, "", _KEYS), TimedPathFiles(folder)
        start = scene.numbers("start", "x, y, z")
        subject, ground, sensor = parse_subject(scene, tracks), parse_ground(scene), parse_sensor(scene)
        return cls(
            start=start,
            goal=subject.last_middle(ground) if subject else _parse_goal(scene),
            start_yaw=math.radians(scene.number("start_yaw_degrees", 0, low=-360, high=360)),
            time_limit=scene.number("time_limit", cls.time_limit, low=0.1, high=3600),
            seed=scene.count("seed", cls.seed, high=MAX_SEED),
            config=_parse_parameters(scene, sensor),
            sensor=sensor,
            vehicle=parse_vehicle(scene),
            ground=ground,
            obstacles=parse_obstacles(scene, tracks),
            subject=subject,
            weather=parse_weather(scene),
        )

    @classmethod
    def from_file(cls, path: Path | str) -> Scene:
        """The scene in a YAML file. Raises CamplanError."""
        with reading(Path(path)):
            return cls.from_dict(read_yaml(Path(path)), Path(path).parent)


def _parse_goal(scene: Section) -> Numbers:
    if "goal" not in scene.values:
        scene.refuse("goal", "[x, y, z], unless the scene has a `subject`")
    return scene.numbers("goal", "x, y, z")


def _parse_parameters(scene: Section, sensor: SensorModel) -> Config:
    """A device gives the defaults of the parameters that describe it."""
    given = scene.values.get("parameters") or {}
    names = {name for name, _ in flattened(given)}
    described = DEVICES[sensor.device].parameters if sensor.device else {}
    return Config.from_dict({**{key: each for key, each in described.items() if key not in names}, **given})
