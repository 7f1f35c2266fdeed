"""The simulated vehicle of a scene: its response, its odometry, and the parts of it that a sensor sees."""

from __future__ import annotations

import math
from dataclasses import dataclass

from camplan_ros.files.obstacles import THINNEST, Capsule
from camplan_ros.files.section import Section

MAX_MASTS = 50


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
