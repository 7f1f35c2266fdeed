"""What can be wrong with values that are each within their range."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from camplan_ros.bounds import LONGEST_STOP
from camplan_ros.config.groups import MountConfig, SensorConfig, VehicleConfig

if TYPE_CHECKING:
    from camplan_ros.config import Config

MAX_FURTHER_SENSORS = 7
_OF_DRONES = "max_climb_speed", "max_descent_speed", "max_vertical_acceleration", "max_jerk"
_LEAST_LIMIT = 0.1
_FINEST, _LOOKAHEAD = 0.1, 1.0  # metres


def contradictions(config: Config) -> Iterator[str]:
    sensor, fence = config.sensor, config.fence
    kind = config.vehicle.kind
    yield from _contradictions_of_kind(config.vehicle)
    for key in _OF_DRONES:
        if (value := getattr(config.vehicle, key)) and (kind != "multirotor" or value < _LEAST_LIMIT):
            rule = (
                f"0, or at least {_LEAST_LIMIT:g}" if kind == "multirotor" else "0 unless it is a multirotor"
            )
            yield f"vehicle.{key} is {value:g}, but must be {rule}."
    if config.recorder.max_files % 1:
        yield f"recorder.max_files is {config.recorder.max_files:g}, but must be a whole number. Round it."
    if config.map.file and config.map.topic:
        yield f"map.file and map.topic ({config.map.topic!r}) are both set, but one map is used. Clear one."
    nearest = config.target.radius + config.vehicle.body_radius + config.safety.margin
    if 0 < (distance := config.target.distance) <= nearest:
        yield (
            f"target.distance is {distance:g}, but must be over {nearest:g}: the radii of the subject "
            "and the vehicle, and safety.margin. Raise it."
        )
    if 0 < distance <= abs(config.shot.height) and not config.vehicle.wheeled:
        yield (
            f"shot.height is {config.shot.height:g}, but must be less than target.distance, {distance:g}, "
            "which is measured in a straight line. Raise the distance."
        )
    if (braking := config.vehicle.max_speed / config.vehicle.usable_acceleration) > LONGEST_STOP:
        cure = ", or raise vehicle.max_jerk" if config.vehicle.max_jerk else ""
        yield (
            f"vehicle.max_speed over vehicle.max_acceleration is {braking:g} s, but a stop may take "
            f"{LONGEST_STOP:g} s at most. Lower the speed{cure}."
        )
    if sensor.vertical_fov == 0 and not config.vehicle.wheeled:
        yield f"sensor.vertical_fov is 0, a planar laser, but a {kind} needs a sensor that sees in 3D."
    yield from _contradictions_of_sensor("sensor", sensor, "mount", config.mount)
    yield from _contradictions_of_further_sensors(config)
    if sensor.required and not config.vehicle.virtual:
        yield from _contradictions_of_size(config)
    for low, high in (("min_x", "max_x"), ("min_y", "max_y"), ("min_z", "max_z")):
        if (least := getattr(fence, low)) > (most := getattr(fence, high)):
            yield f"fence.{low} ({least:g}) must not be above fence.{high} ({most:g}). Swap them."


def _contradictions_of_size(config: Config) -> Iterator[str]:
    vehicle, margin = config.vehicle, config.safety.margin
    if (
        half := vehicle.width / 2 if vehicle.wheeled and vehicle.length else vehicle.body_radius
    ) + margin < _FINEST:
        yield (
            f"The vehicle's half width, {half:g} m, and safety.margin, {margin:g}, must add up to "
            f"{_FINEST:g}: a wall is kept as points that far apart. Raise the margin."
        )
    farthest = max(config.sensor.max_range, *(each.view.max_range for each in config.sensors), 0.0)
    if farthest < (needed := vehicle.body_radius + margin + _LOOKAHEAD):
        yield (
            f"sensor.max_range is {config.sensor.max_range:g}, but must be {needed:g} or more: the vehicle's "
            f"radius, safety.margin, and {_LOOKAHEAD:g} m to see an obstacle in. Raise it."
        )


def _contradictions_of_sensor(
    group: str, view: SensorConfig, place: str, mount: MountConfig
) -> Iterator[str]:
    if view.min_range >= view.max_range:
        yield f"{group}.min_range is {view.min_range:g}. Set it below max_range, {view.max_range:g}."
    if not mount.frame and mount != MountConfig():
        yield f"{place}.* is set, but {place}.frame is empty. Set it to the frame_id of the sensor's clouds."


def _contradictions_of_further_sensors(config: Config) -> Iterator[str]:
    if len(config.sensors) > MAX_FURTHER_SENSORS:
        yield f"There are {len(config.sensors)} further sensors, and the limit is {MAX_FURTHER_SENSORS}."
    for each in config.sensors:
        group = f"sensors.{each.name}"
        yield from _contradictions_of_sensor(group, each.view, f"{group}.mount", each.mount)
        if each.view.vertical_fov == 0 and not config.vehicle.wheeled:
            yield f"{group}.vertical_fov is 0, a planar laser, but a {config.vehicle.kind} must see in 3D."


def _contradictions_of_kind(vehicle: VehicleConfig) -> Iterator[str]:
    kind, tightest = vehicle.kind, vehicle.min_turning_radius
    if kind == "ackermann" and tightest == 0:
        yield (
            "vehicle.min_turning_radius is 0, but an ackermann cannot turn on the spot. "
            "Set it to the wheelbase over the tangent of the greatest steering angle."
        )
    if kind != "ackermann" and tightest > 0:
        yield (
            f"vehicle.min_turning_radius is {tightest:g}, but a {kind} turns on the spot. "
            "Set it to 0, or vehicle.kind to 'ackermann'."
        )
    if vehicle.wheeled and (vehicle.length == 0) != (vehicle.width == 0):
        yield (
            f"vehicle.length is {vehicle.length:g} and vehicle.width is {vehicle.width:g}, but a footprint "
            "needs both. Set both, or neither for a disc of vehicle.radius."
        )
    if abs(vehicle.offset) > vehicle.length / 2:
        yield (
            f"vehicle.offset is {vehicle.offset:g}, but the position must lie within the box, whose "
            f"vehicle.length is {vehicle.length:g}. Set it to the distance from the position to the middle."
        )
