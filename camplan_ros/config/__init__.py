"""All parameters together, and their dotted names. `groups.py` lists them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from camplan_ros.config.contradictions import contradictions
from camplan_ros.config.groups import (
    FURTHER_SENSOR_KEYS,
    WHEELED,
    ControlConfig,
    FenceConfig,
    FleetConfig,
    FurtherSensor,
    GazeConfig,
    GpsConfig,
    MapConfig,
    MissionConfig,
    MountConfig,
    Nav2Config,
    OdometryConfig,
    PerceptionConfig,
    PlannerConfig,
    RecorderConfig,
    SafetyConfig,
    SensorConfig,
    ShotConfig,
    TakeoffConfig,
    TargetConfig,
    VehicleConfig,
)
from camplan_ros.config.parameter import Parameter, parameters_of
from camplan_ros.errors import ConfigError

_SENSOR_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_TAKEN_NAMES = ("points", "scan", "depth", "spheres")  # the first sensor's topics, and a detector's
_WHEELED_DEFAULTS = {("safety", "margin"): 0.05, ("vehicle", "response_time"): 0.1}


@dataclass(frozen=True, kw_only=True)
class Config:
    """All parameters, checked. Build one with `from_dict`."""

    vehicle: VehicleConfig = field(default_factory=VehicleConfig)
    sensor: SensorConfig = field(default_factory=SensorConfig)
    mount: MountConfig = field(default_factory=MountConfig)
    sensors: tuple[FurtherSensor, ...] = ()
    odometry: OdometryConfig = field(default_factory=OdometryConfig)
    safety: SafetyConfig = field(default_factory=SafetyConfig)
    fence: FenceConfig = field(default_factory=FenceConfig)
    fleet: FleetConfig = field(default_factory=FleetConfig)
    target: TargetConfig = field(default_factory=TargetConfig)
    mission: MissionConfig = field(default_factory=MissionConfig)
    gps: GpsConfig = field(default_factory=GpsConfig)
    nav2: Nav2Config = field(default_factory=Nav2Config)
    shot: ShotConfig = field(default_factory=ShotConfig)
    gaze: GazeConfig = field(default_factory=GazeConfig)
    takeoff: TakeoffConfig = field(default_factory=TakeoffConfig)
    control: ControlConfig = field(default_factory=ControlConfig)
    recorder: RecorderConfig = field(default_factory=RecorderConfig)
    perception: PerceptionConfig = field(default_factory=PerceptionConfig)
    planner: PlannerConfig = field(default_factory=PlannerConfig)
    map: MapConfig = field(default_factory=MapConfig)

    def __post_init__(self) -> None:
        for name, value in self.to_dict().items():
            spelt = parameter_named(name).for_kind(self.vehicle.kind).checked(name, value)
            if isinstance(value, str) and spelt != value:
                raise ConfigError(f"{name} is {value!r}. Spell it {spelt!r}, or use Config.from_dict.")
        for problem in contradictions(self):
            raise ConfigError(problem)
        if self.vehicle.virtual:
            object.__setattr__(self, "sensor", replace(self.sensor, required=False))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Config:
        """The defaults, overridden by nested groups or dotted names. Raises ConfigError."""
        groups: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS}
        further: dict[str, dict[str, Any]] = {}
        pairs = list(flattened(values))
        kind = dict(pairs).get("vehicle.kind")
        for name, value in pairs:
            parameter = parameter_named(name).for_kind(kind)
            group, key = name.removeprefix("sensors.").split(".", 1)
            given = groups[group] if name in PARAMETERS else further.setdefault(group, {})
            if key in given:
                raise ConfigError(f"{name} is given twice, as {given[key]!r} and {value!r}. Keep one.")
            given[key] = parameter.checked(name, value)
        if groups["vehicle"].get("kind") in WHEELED:
            for (group, key), default in _WHEELED_DEFAULTS.items():
                groups[group].setdefault(key, default)
        sensors = tuple(FurtherSensor.from_keys(name, further[name]) for name in sorted(further))
        return cls(sensors=sensors, **{group: _GROUPS[group](**given) for group, given in groups.items()})

    def to_dict(self) -> dict[str, Any]:
        """Every value, under its dotted name."""
        values = {
            f"{group}.{key}": value for group in _GROUPS for key, value in vars(vars(self)[group]).items()
        }
        return values | {name: value for each in self.sensors for name, value in each.to_dict().items()}

    def changes(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        return {name: each for name, each in self.to_dict().items() if each != parameter_named(name).default}

    def within(self, limits: Mapping[str, float]) -> Config:
        """With each of those `vehicle` limits, where it is the lower. Raises ConfigError."""
        values = self.to_dict()
        for key, limit in limits.items():
            parameter_named(name := f"vehicle.{key}")
            values[name] = min(values[name] or limit, limit)
        return Config.from_dict(values)

    def view_of(self, sensor: str) -> SensorConfig:
        """A further sensor's own parameters, and for any other name those of `sensor`."""
        return next((each.view for each in self.sensors if each.name == sensor), self.sensor)

    def mount_of(self, sensor: str) -> MountConfig:
        return next((each.mount for each in self.sensors if each.name == sensor), self.mount)


_GROUPS: dict[str, Any] = {
    group.name: group.default_factory for group in fields(Config) if group.name != "sensors"
}
PARAMETERS: dict[str, Parameter] = {
    f"{group}.{key}": parameter
    for group, kind in _GROUPS.items()
    for key, parameter in parameters_of(kind).items()
}


def parameter_named(name: str) -> Parameter:
    """One of PARAMETERS, or of a further sensor's. Raises ConfigError."""
    if name in PARAMETERS:
        return PARAMETERS[name]
    group, sensor, key = [*name.split(".", 2), "", ""][:3]
    if group != "sensors":
        raise ConfigError(f"There is no parameter {name!r}. Did you mean {_nearest_name(name)!r}?")
    if not key or sensor == "mount":
        raise ConfigError(
            f"There is no parameter {name!r}. The first sensor's are under `sensor` and `mount`, and a "
            "further one's under its name, as in 'sensors.rear.max_range'."
        )
    if not _SENSOR_NAME.fullmatch(sensor) or sensor in _TAKEN_NAMES:
        raise ConfigError(
            f"A sensor is named {sensor!r}, but a name must be in lower case, as front_left is, and none of "
            f"{', '.join(_TAKEN_NAMES)}. Rename it."
        )
    if key not in FURTHER_SENSOR_KEYS:
        nearest = f"sensors.{sensor}.{_nearest_name(key, FURTHER_SENSOR_KEYS)}"
        raise ConfigError(f"There is no parameter {name!r}. Did you mean {nearest!r}?")
    return FURTHER_SENSOR_KEYS[key]


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in nested groups, with its dotted name."""
    if not isinstance(values, Mapping):
        raise ConfigError(
            f"Parameters must map names to values, as {{'safety.margin': 0.2}}, not {values!r}."
        )
    for key, value in values.items():
        is_group = not prefix or (prefix.startswith("sensors.") and prefix.count(".") < 3)
        if isinstance(value, Mapping) and is_group and (value or not prefix):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _nearest_name(name: str, names: Mapping[str, Parameter] = PARAMETERS) -> str:
    elsewhere = [known for known in names if known.endswith("." + name.rpartition(".")[2].lower())]
    return difflib.get_close_matches(name.lower(), elsewhere or names, n=1, cutoff=0)[0]
