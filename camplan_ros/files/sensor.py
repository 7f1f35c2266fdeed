"""The simulated sensor of a scene, and the real ones that it can name. Metres, seconds and radians."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from camplan_ros.config import SensorConfig, parameter_named
from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers

LONGEST_SWEEP = 1.0
MAX_RINGS = 1024
VIEW_KEYS = ("min_range", "max_range", "horizontal_fov", "vertical_fov", "vertical_fov_center")

_ANGLES = ("roll_degrees", "pitch_degrees", "yaw_degrees")
_KEYS = (
    *("device", "kind", "columns", "rows", "rings_degrees", "beams", "true_view"),
    *("position", *_ANGLES, "mount_error"),
    *("rate", "sweep", "stamp", "latency", "noise", "dropout", "speckle"),
)


@dataclass(frozen=True)
class Device:
    """A real sensor. `model` holds fields of a SensorModel, and `view` the true values of `sensor.*`.

    `stated` holds those that an owner would set otherwise, such as the range up to which it is dense.
    """

    model: Mapping[str, Any]
    view: Mapping[str, float]
    stated: Mapping[str, float] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, float]:
        return {f"sensor.{key}": value for key, value in {**self.view, **self.stated}.items()}


def _view(nearest: float, farthest: float, width: float, lowest: float, highest: float) -> dict[str, float]:
    """From angles in degrees."""
    return {
        "min_range": nearest,
        "max_range": farthest,
        "horizontal_fov": math.radians(width),
        "vertical_fov": math.radians(highest - lowest),
        "vertical_fov_center": math.radians(highest + lowest) / 2,
    }


def _rings(count: int, highest_degrees: float) -> tuple[float, ...]:
    return tuple(np.radians(np.linspace(-highest_degrees, highest_degrees, count)).tolist())


DEVICES = {
    # At 600 rpm. Its ROS 2 driver drops what is within 0.9 m, and stamps a cloud at its last packet.
    "vlp16": Device(
        {"rings": _rings(16, 15), "columns": 1800, "free_running": True, "stamp": "last", "noise": 0.015},
        _view(0.9, 100.0, 360, -15, 15),
        {"max_range": 15.0},
    ),
    # It reaches 40 m on a surface that sends back a tenth of the light.
    "mid360": Device(
        {"kind": "livox", "beams": 20_000, "noise": 0.02}, _view(0.1, 40.0, 360, -7, 52), {"max_range": 20.0}
    ),
    # An OS1-32 with evenly spaced beams, in the mode 1024x10.
    "os1": Device(
        {"rings": _rings(32, 21.2), "columns": 1024, "noise": 0.015},
        _view(0.5, 90.0, 360, -21.2, 21.2),
        {"max_range": 30.0},
    ),
    # 848 by 480, decimated by 6. The noise is 0.08 pixels of disparity, on a baseline of 50 mm.
    # The stated height is that at the image's sides, where it is least.
    "d435": Device(
        {"kind": "depth", "columns": 141, "rows": 80, "rate": 15.0, "noise": 0.032},
        _view(0.3, 10.0, 87, -29, 29),
        {"max_range": 5.0, "vertical_fov": math.radians(43.8)},
    ),
    # An A1.
    "rplidar": Device(
        {"columns": 720, "rate": 7.0, "noise": 0.015, "triangulates": True},
        _view(0.15, 12.0, 360, 0, 0),
        {"max_range": 6.0},
    ),
}


@dataclass(frozen=True)
class MountError:
    """Where a sensor truly is, in the frame in which it is said to be: a shift, and roll, pitch and yaw."""

    position: Numbers = (0.0, 0.0, 0.0)
    angles: Numbers = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class SensorModel:
    """How the simulated sensor samples and errs. Its view is the parameters `sensor.*`, but for `true_view`.

    A livox has `beams`, and the other kinds `columns` and `rows`, or the elevations of a lidar's `rings`.
    `position` is in the vehicle's frame; None is a drone's centre, or the top of a wheeled vehicle.
    A positive `pitch` looks down. A scan takes `sweep` seconds; its `stamp` is its first or last beam's.
    """

    kind: str = "lidar"
    columns: int = 360
    rows: int = 32
    beams: int = 20_000
    position: Numbers | None = None
    pitch: float = 0.0
    rate: float = 10.0
    latency: float = 0.05
    noise: float = 0.01
    dropout: float = 0.01
    speckle: float = 0.0002
    device: str = ""
    rings: Numbers = ()
    roll: float = 0.0
    yaw: float = 0.0
    mount_error: MountError = MountError()
    sweep: float = 0.0
    stamp: str = "first"
    true_view: Mapping[str, float] = field(default_factory=dict)
    free_running: bool = False  # its firing is not tied to its turning, so its columns shift between scans
    triangulates: bool = False  # its noise grows as a depth camera's does

    def view(self, stated: SensorConfig) -> SensorConfig:
        """What it truly sees, where the planner is told `stated`."""
        return replace(stated, **self.true_view)  # type: ignore[arg-type]

    def check(self, stated: SensorConfig) -> None:
        """Raise CamplanError if it cannot have the view that goes with those parameters."""
        view = self.view(stated)
        if self.kind == "depth" and max(view.horizontal_fov, view.vertical_fov) > 2.8:
            cure = (
                "horizontal_fov and vertical_fov under sensor.true_view"
                if self.true_view
                else "the parameters sensor.horizontal_fov and sensor.vertical_fov"
            )
            raise CamplanError(f"A depth camera sees at most 2.8 rad. Set {cure}, say to 1.5 and 1.0.")
        if (view.vertical_fov == 0) != (stated.vertical_fov == 0):
            raise CamplanError(
                f"The parameter sensor.vertical_fov is {stated.vertical_fov:g}, but the sensor's true one is "
                f"{view.vertical_fov:g}. A planar laser has 0 for both, and any other sensor for neither. "
                "Change the parameter, sensor.device or sensor.true_view."
            )
        if view.vertical_fov == 0 and self.kind != "lidar":
            raise CamplanError(
                f"sensor.kind is {self.kind!r}, but the parameter sensor.vertical_fov is 0, which "
                "means a planar laser. Set the kind to 'lidar', or give the view a height."
            )
        if view.vertical_fov == 0 and self.rings:
            raise CamplanError(
                "The sensor has rings, but the parameter sensor.vertical_fov is 0, which means a planar "
                "laser. Leave out sensor.rings_degrees, or give the view a height."
            )
        if view.min_range >= view.max_range:
            raise CamplanError(
                f"The sensor's true min_range is {view.min_range:g}, but must be under its true max_range, "
                f"{view.max_range:g}. Change sensor.true_view."
            )


def parse_sensor(scene: Section) -> SensorModel:
    sensor = scene.section("sensor", _KEYS)
    usual = _parse_device(sensor) if "device" in sensor.values else _parse_kind(sensor)
    _refuse_other_patterns(sensor, usual)
    rate = sensor.number("rate", usual.rate, low=1 / LONGEST_SWEEP if usual.device else 0.1, high=100)
    sweep = 1 / rate if usual.device and usual.kind != "depth" else 0.0
    rings = _parse_rings(sensor) if "rings_degrees" in sensor.values else usual.rings
    roll, pitch, yaw = _parse_angles(sensor, 360, 90, 360)
    return replace(
        usual,
        columns=sensor.count("columns", usual.columns, low=1, high=2048),
        rows=sensor.count("rows", usual.rows, low=1, high=MAX_RINGS),
        rings=rings,
        beams=sensor.count("beams", usual.beams, low=1, high=2_000_000),
        true_view={**usual.true_view, **_parse_true_view(sensor, rings)},
        position=_parse_position(sensor) if "position" in sensor.values else None,
        roll=roll,
        pitch=pitch,
        yaw=yaw,
        mount_error=_parse_mount_error(sensor),
        rate=rate,
        sweep=sensor.number("sweep", sweep, low=0, high=min(1 / rate, LONGEST_SWEEP)),
        stamp=sensor.choice("stamp", ("first", "last")) if "stamp" in sensor.values else usual.stamp,
        latency=sensor.number("latency", usual.latency, low=0, high=2),
        noise=sensor.number("noise", usual.noise, low=0, high=1),
        dropout=sensor.number("dropout", usual.dropout, low=0, high=1),
        speckle=sensor.number("speckle", usual.speckle, low=0, high=1),
    )


def _parse_device(sensor: Section) -> SensorModel:
    name = re.sub(r"[-_ ]", "", str(sensor.values["device"]).lower())  # as makers write it: VLP-16
    if name not in DEVICES:
        sensor.refuse("device", " or ".join(DEVICES))
    for key in ("kind", "stamp"):
        if key in sensor.values:
            sensor.refuse(key, "left out: the device decides it")
    return SensorModel(device=name, true_view=DEVICES[name].view, **DEVICES[name].model)


def _parse_kind(sensor: Section) -> SensorModel:
    kind = sensor.choice("kind", ("lidar", "depth", "livox"))
    return SensorModel(kind, columns=128, rows=80) if kind == "depth" else SensorModel(kind)


def _refuse_other_patterns(sensor: Section, usual: SensorModel) -> None:
    has_rings = usual.rings or "rings_degrees" in sensor.values
    counts = "a livox has `beams`, and other kinds have `columns` and `rows`"
    for key, applies, why in (
        ("columns", usual.kind != "livox", counts),
        ("rows", usual.kind != "livox", counts),
        ("beams", usual.kind == "livox", counts),
        ("rings_degrees", usual.kind == "lidar", "only a spinning lidar has rings"),
        ("rows", not has_rings, "its rows are its `rings_degrees`"),
        ("sweep", usual.kind != "depth", "a depth camera takes its image in one instant"),
    ):
        if key in sensor.values and not applies:
            sensor.refuse(key, f"left out: {why}")


def _parse_rings(sensor: Section) -> Numbers:
    return tuple(sorted(map(math.radians, sensor.series("rings_degrees", MAX_RINGS, low=-90, high=90))))


def _parse_true_view(sensor: Section, rings: Numbers) -> dict[str, float]:
    view = sensor.section("true_view", VIEW_KEYS)
    for key in view.values:
        if rings and key.startswith("vertical"):
            view.refuse(key, "left out: give the lidar's true `rings_degrees`")
    limits = {key: parameter_named(f"sensor.{key}").limits for key in view.values}
    return {key: view.number(key, low=low, high=high) for key, (low, high) in limits.items()}


def _parse_position(mount: Section, most: float = 10) -> Numbers:
    return mount.numbers("position", "x, y, z", (0, 0, 0), low=-most, high=most)


def _parse_angles(mount: Section, *most: float) -> Numbers:
    limits = zip(_ANGLES, most, strict=True)
    return tuple(math.radians(mount.number(key, 0, low=-limit, high=limit)) for key, limit in limits)


def _parse_mount_error(sensor: Section) -> MountError:
    error = sensor.section("mount_error", ("position", *_ANGLES))
    return MountError(_parse_position(error, 1), _parse_angles(error, 180, 180, 180))
