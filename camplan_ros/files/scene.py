"""A scene: a world, a vehicle with its sensor, and where to fly or whom to follow.

Metres, seconds and radians, in the world frame.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from camplan_ros.config import Config, flattened
from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import read_yaml, reading
from camplan_ros.files.obstacles import (
    THINNEST,
    Capsule,
    Numbers,
    Obstacle,
    SceneGround,
    parse_ground,
    parse_obstacles,
)
from camplan_ros.files.sensor import DEVICES, SensorModel, parse_sensor
from camplan_ros.files.tum import TimedPath, TimedPathFiles
from camplan_ros.files.weather import Weather, parse_weather
from camplan_ros.jit import Array

MAX_WAYPOINTS = 1_000

_SUBJECT_KEYS = ("waypoints", "path", "speed", "height", "radius", "rate", "latency", "noise")
MAX_MASTS = 50
VERSION = 1
MAX_SEED = 2**32 - 1

_KEYS = (
    *("version", "start", "start_yaw_degrees", "goal", "subject", "time_limit", "seed"),
    *("parameters", "sensor", "vehicle", "weather", "ground", "obstacles"),
)


@dataclass(frozen=True)
class SceneSubject:
    """An upright cylinder that walks on the ground through (x, y) `waypoints`, or its feet along a `track`.

    Its middle is reported `rate` times a second, `latency` late, with `noise` as each axis's deviation.
    """

    waypoints: tuple[Numbers, ...]
    speed: float = 1.4
    height: float = 1.8
    radius: float = 0.25
    rate: float = 10.0
    latency: float = 0.05
    noise: float = 0.05
    track: TimedPath | None = None

    def middle_over(self, place: Numbers, ground: SceneGround | None) -> Numbers:
        x, y = place
        return x, y, (ground.height_at(x) if ground else 0.0) + self.height / 2

    def last_middle(self, ground: SceneGround | None) -> Numbers:
        if self.track is None:
            return self.middle_over(self.waypoints[-1], ground)
        x, y, z = self.track.axes[:, -1].tolist()
        return x, y, z + self.height / 2


def parse_subject(scene: Section, tracks: TimedPathFiles) -> SceneSubject | None:
    if "subject" not in scene.values:
        return None
    if "goal" in scene.values:
        scene.refuse("goal", "left out of a scene that has a `subject`")
    subject = scene.section("subject", _SUBJECT_KEYS)
    track = _parse_track(subject, tracks)
    return SceneSubject(
        waypoints=() if track else _parse_waypoints(subject),
        speed=track.top_speed if track else subject.number("speed", SceneSubject.speed, low=0.1, high=30),
        height=subject.number("height", SceneSubject.height, low=THINNEST, high=100),
        radius=subject.number("radius", SceneSubject.radius, low=THINNEST, high=10),
        rate=subject.number("rate", SceneSubject.rate, low=0.1, high=100),
        latency=subject.number("latency", SceneSubject.latency, low=0, high=2),
        noise=subject.number("noise", SceneSubject.noise, low=0, high=10),
        track=track,
    )


def _parse_track(subject: Section, tracks: TimedPathFiles) -> TimedPath | None:
    if "path" not in subject.values:
        return None
    for key in ("waypoints", "speed"):
        if key in subject.values:
            subject.refuse(key, "left out beside a `path`, which has its own places and times")
    return tracks.named_in(subject)


def _parse_waypoints(subject: Section) -> tuple[Numbers, ...]:
    entries = subject.values.get("waypoints")
    if not isinstance(entries, (list, tuple)) or not 1 <= len(entries) <= MAX_WAYPOINTS:
        subject.refuse("waypoints", f"a list of 1 to {MAX_WAYPOINTS:,} places, as in [[4, 0], [20, 5]]")
    named = {f"waypoints[{index}]": entry for index, entry in enumerate(entries)}
    places = Section(named, "subject", tuple(named))
    return tuple(places.numbers(name, "x, y") for name in named)


@dataclass(frozen=True)
class OdometryDrift:
    """What odometry counts too much for each metre travelled: metres along it, radians left, metres up.

    It jumps back to the truth every `corrected_every` seconds, as a localiser makes it.
    """

    scale: float = 0.0
    yaw: float = 0.0
    height: float = 0.0
    corrected_every: float = math.inf


@dataclass(frozen=True)
class Props:
    """Two-bladed, of that `radius`, evenly round a circle of radius `arm` at `height` on the body. Metres."""

    count: int = 4
    arm: float = 0.16
    radius: float = 0.09
    height: float = -0.02


@dataclass(frozen=True)
class VehicleModel:
    """`lag` is the time constant of the response, if it is not the kind's usual one. Seconds.

    The `masts` are in the vehicle's frame.
    """

    lag: float | None = None
    odometry_latency: float = 0.0
    odometry_drift: OdometryDrift | None = None
    props: Props | None = None
    masts: tuple[Capsule, ...] = ()


def parse_vehicle(scene: Section) -> VehicleModel:
    vehicle = scene.section("vehicle", tuple(vars(VehicleModel())))
    return VehicleModel(
        lag=vehicle.number("lag", low=0, high=0.5) if "lag" in vehicle.values else None,
        odometry_latency=vehicle.number("odometry_latency", 0, low=0, high=2),
        odometry_drift=_parse_drift(vehicle) if "odometry_drift" in vehicle.values else None,
        props=_parse_props(vehicle) if "props" in vehicle.values else None,
        masts=tuple(map(_parse_mast, vehicle.sections("masts", ("start", "end", "radius"), MAX_MASTS))),
    )


def _parse_drift(vehicle: Section) -> OdometryDrift:
    drift = vehicle.section("odometry_drift", ("scale", "yaw_degrees", "height", "corrected_every"))
    is_corrected = "corrected_every" in drift.values
    return OdometryDrift(
        scale=drift.number("scale", 0, low=-0.5, high=0.5),
        yaw=math.radians(drift.number("yaw_degrees", 0, low=-10, high=10)),
        height=drift.number("height", 0, low=-0.5, high=0.5),
        corrected_every=drift.number("corrected_every", low=0.1, high=3600) if is_corrected else math.inf,
    )


def _parse_props(vehicle: Section) -> Props:
    props = vehicle.section("props", tuple(vars(Props())))
    return Props(
        count=props.count("count", Props.count, low=1, high=12),
        arm=props.number("arm", Props.arm, low=0, high=5),
        radius=props.number("radius", Props.radius, low=0.01, high=2),
        height=props.number("height", Props.height, low=-2, high=2),
    )


def _parse_mast(mast: Section) -> Capsule:
    start, end = (mast.numbers(key, "x, y, z", low=-10, high=10) for key in ("start", "end"))
    return Capsule(start, end, mast.number("radius", low=THINNEST, high=1))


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
