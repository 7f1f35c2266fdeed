"""Every parameter, once. Python, YAML, ROS and the manual all use these dotted names."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from camplan_ros.bounds import FARTHEST
from camplan_ros.config.parameter import (
    Parameter,
    a_choice,
    a_frame,
    a_motion_limit,
    a_number,
    a_switch,
    a_text,
    field_of,
    parameters_of,
)

_LONGEST_RAMP = 0.4  # seconds from no acceleration to the most
WHEELED = ("differential", "ackermann", "omni")
_TOPIC = r"(/?[A-Za-z_][A-Za-z0-9_]{0,63}(/[A-Za-z_][A-Za-z0-9_]{0,63}){0,15})?", "a topic's name, or empty"


@dataclass(frozen=True, kw_only=True)
class VehicleConfig:
    kind: str = a_choice(
        ("multirotor", "differential", "ackermann", "omni", "camera"),
        "How the vehicle moves. Three kinds have wheels; a camera is virtual, and may cut.",
    )
    radius: float = a_number(
        0.3, "m", 0.02, 5, "A ball about the position that holds it all; on wheels, a disc if no box is set."
    )
    length: float = a_number(
        0.0, "m", 0, 10, "A box that stands on the position. A drone's ball grows to hold it."
    )
    width: float = a_number(0.0, "m", 0, 10, "The width of that box.")
    height: float = a_number(
        0.0, "m", 0, 10, "The height of that box. On wheels, 0 means as high as it is wide."
    )
    offset: float = a_number(0.0, "m", -5, 5, "How far the box's middle is ahead of the position.")
    max_speed: float = a_motion_limit(2.0, "m/s", 0.05, 30, "Limit on the length of the velocity.")
    max_reverse_speed: float = a_number(0.5, "m/s", 0, 30, "On wheels; 0 forbids reversing.")
    max_acceleration: float = a_motion_limit(
        3.0, "m/s^2", 0.2, 50, "Limit on the length of the acceleration."
    )
    max_climb_speed: float = a_number(0.0, "m/s", 0, 30, "A drone's; 0 leaves it to max_speed.")
    max_descent_speed: float = a_number(0.0, "m/s", 0, 30, "Likewise, downwards.")
    max_vertical_acceleration: float = a_number(
        0.0, "m/s^2", 0, 50, "A drone's; 0 leaves it to max_acceleration."
    )
    max_jerk: float = a_number(
        0.0,
        "m/s^3",
        0,
        250,
        "A drone's, which holds the acceleration to 0.4 s of it; 0 means 5 x that limit.",
    )
    max_yaw_rate: float = a_number(1.5, "rad/s", 0.05, 10, "Limit on the rate of turning.")
    min_turning_radius: float = a_number(
        0.0, "m", 0, 50, "Of an ackermann's position; other kinds have none."
    )
    max_step: float = a_number(0.06, "m", 0.03, 0.15, "The highest edge that wheels drive over, up or down.")
    max_slope: float = a_number(0.35, "rad", 0.05, 0.38, "The steepest ground that wheels drive on.")
    response_time: float = a_number(
        0.0, "s", 0, 1, "How far the vehicle lags a twist, which leads by this. On wheels the default is 0.1."
    )

    @property
    def virtual(self) -> bool:
        """It has no body to fly: it is always on its setpoint, and nothing that it is told goes stale."""
        return self.kind == "camera"

    @property
    def wheeled(self) -> bool:
        return self.kind in WHEELED

    @property
    def usable_acceleration(self) -> float:
        """In m/s^2. One that takes longer to ramp down would overshoot the speed."""
        return min(self.max_acceleration, _LONGEST_RAMP * (self.max_jerk or math.inf))

    @property
    def body_radius(self) -> float:
        """Metres from the position to the farthest part of the vehicle; on wheels, as seen from above."""
        corner = math.hypot(self.length / 2 + abs(self.offset), self.width / 2)
        if self.wheeled:
            return corner if self.length else self.radius
        return max(self.radius, math.hypot(corner, self.height))

    @property
    def standing_height(self) -> float:
        """Metres from the position to the top of a wheeled vehicle."""
        return self.height or self.width or 2 * self.radius


@dataclass(frozen=True, kw_only=True)
class SensorConfig:
    min_range: float = a_number(0.2, "m", 0, 10, "Nearer returns are dropped.")
    max_range: float = a_number(20.0, "m", 0.5, 1000, "How far it sees reliably. At most 30 m are used.")
    horizontal_fov: float = a_number(math.tau, "rad", 0.1, 6.3, "Full angle of the view, centred on x.")
    vertical_fov: float = a_number(
        math.pi / 3, "rad", 0, 3.15, "Full vertical angle of the view; 0 for a planar laser."
    )
    vertical_fov_center: float = a_number(0.0, "rad", -1.58, 1.58, "Elevation of the middle of the view.")
    timeout: float = a_number(0.5, "s", 0.05, 10, "The vehicle stops when the newest scan is older.")
    required: bool = a_switch(
        True, "If false, as for any camera, it needs no scans, and all space counts as seen.", live=False
    )
    axes: str = a_choice(
        ("auto", "forward", "optical"), "Whether its clouds, or its images' frame, have x or z forward."
    )
    clock: str = a_choice(("host", "own"), "Whose clock stamps its messages: the node's, or one of its own.")
    deskew: bool = a_switch(
        True, "The node places each point at its own time; false if the driver has done so.", live=False
    )


@dataclass(frozen=True, kw_only=True)
class MountConfig:
    frame: str = a_frame("The cloud's frame that this mount places on the vehicle, in place of tf.")
    x: float = a_number(0.0, "m", -10, 10, "The sensor's place in the odometry's child frame.", live=False)
    y: float = a_number(0.0, "m", -10, 10, "To the left.", live=False)
    z: float = a_number(0.0, "m", -10, 10, "Up.", live=False)
    roll: float = a_number(0.0, "rad", -6.3, 6.3, "With all angles 0, it looks ahead, upright.", live=False)
    pitch: float = a_number(0.0, "rad", -6.3, 6.3, "Positive looks down.", live=False)
    yaw: float = a_number(0.0, "rad", -6.3, 6.3, "Positive looks left.", live=False)


@dataclass(frozen=True, kw_only=True)
class FurtherSensor:
    """The group `sensors.<name>`: a topic, the keys of `sensor`, and under `mount` those of `mount`."""

    name: str
    topic: str = a_text(
        *_TOPIC,
        "Its clouds, laser scans or depth images; if empty, the topic has the sensor's name.",
    )
    view: SensorConfig = field(default_factory=SensorConfig)
    mount: MountConfig = field(default_factory=MountConfig)

    @classmethod
    def from_keys(cls, name: str, values: Mapping[str, Any]) -> FurtherSensor:
        view = {key: value for key, value in values.items() if key in parameters_of(SensorConfig)}
        mount = {key.removeprefix("mount."): value for key, value in values.items() if "mount." in key}
        topic = values.get("topic", "")
        return cls(name=name, topic=topic, view=SensorConfig(**view), mount=MountConfig(**mount))

    def to_dict(self) -> dict[str, Any]:
        mount = {f"mount.{key}": value for key, value in vars(self.mount).items()}
        values = {"topic": self.topic, **vars(self.view), **mount}
        return {f"sensors.{self.name}.{key}": values[key] for key in FURTHER_SENSOR_KEYS}


FURTHER_SENSOR_KEYS: dict[str, Parameter] = {
    **parameters_of(FurtherSensor),
    **{key: parameter for key, parameter in parameters_of(SensorConfig).items() if key != "required"},
    **{f"mount.{key}": parameter for key, parameter in parameters_of(MountConfig).items()},
}


@dataclass(frozen=True, kw_only=True)
class OdometryConfig:
    twist: str = a_choice(
        ("body", "world", "none"), "The frame of its twist; with none, that is worked out from the poses."
    )
    roll: float = a_number(
        0.0, "rad", -3.15, 3.15, "The tilt of its frame from level, as of a lidar's mount.", live=False
    )
    pitch: float = a_number(0.0, "rad", -1.58, 1.58, "Positive if that frame's x points down.", live=False)
    yaw: float = a_number(
        0.0, "rad", -6.3, 6.3, "How far left of ahead its child frame faces; if 0, tf tells.", live=False
    )
    clock: str = a_choice(("host", "own"), "Whose clock stamps it: the node's, or another, as a lidar's.")


@dataclass(frozen=True, kw_only=True)
class SafetyConfig:
    margin: float = a_number(
        0.1, "m", 0.02, 5, "Least gap to all things; more is kept at speed. On wheels the default is 0.05."
    )


@dataclass(frozen=True, kw_only=True)
class FenceConfig:
    min_x: float = a_number(-FARTHEST, "m", -FARTHEST, FARTHEST, "Least x of the setpoint.")
    max_x: float = a_number(FARTHEST, "m", -FARTHEST, FARTHEST, "Greatest x of the setpoint.")
    min_y: float = a_number(-FARTHEST, "m", -FARTHEST, FARTHEST, "Least y of the setpoint.")
    max_y: float = a_number(FARTHEST, "m", -FARTHEST, FARTHEST, "Greatest y of the setpoint.")
    min_z: float = a_number(-FARTHEST, "m", -FARTHEST, FARTHEST, "Lowest z of the setpoint.")
    max_z: float = a_number(FARTHEST, "m", -FARTHEST, FARTHEST, "Highest z of the setpoint.")
    keep_out: tuple[float, ...] = field_of(
        Parameter((), "Upright cylinders that the vehicle avoids as obstacles.")
    )
    frame: str = a_frame("The frame that the node's fence is in; if empty, the odometry's.")


@dataclass(frozen=True, kw_only=True)
class FleetConfig:
    frame: str = a_frame("The frame in which nodes share their trajectories; if empty, they share none.")


@dataclass(frozen=True, kw_only=True)
class TargetConfig:
    distance: float = a_number(0.0, "m", 0, 100, "0 makes the target a goal; more, a subject kept this far.")
    radius: float = a_number(0.0, "m", 0, 10, "A subject is a column of this radius; 0 takes up to 0.4.")
    timeout: float = a_number(1.5, "s", 0.1, 30, "A subject is lost after this long with no update.")
    tolerance: float = a_number(0.25, "m", 0.01, 10, "The vehicle has arrived when it rests this near.")
    max_distance: float = a_number(
        10_000.0, "m", 1, 2 * FARTHEST, "A goal or a mission's step farther from the vehicle is refused."
    )
    use_heading: bool = a_switch(False, "The node takes a target's orientation as the final heading.")
    frame: str = a_text(
        *Parameter.text, "A tf frame that the node follows as a subject; if empty, none.", live=True
    )
    class_id: str = a_text(
        r".{0,255}", "a class as text, or empty", "Which detections are subjects; if empty, all.", live=True
    )


@dataclass(frozen=True, kw_only=True)
class MissionConfig:
    timeout: float = a_number(
        20.0, "s", 2, 3600, "A step is missed when it has got no nearer for so long, with no way left to try."
    )


@dataclass(frozen=True, kw_only=True)
class GpsConfig:
    aligned: bool = a_switch(
        False, "The odometry's x is east and its y north, as an autopilot's are.", live=False
    )
    max_error: float = a_number(5.0, "m", 0.01, 100, "Fixes that are less accurate place no step.")


@dataclass(frozen=True, kw_only=True)
class Nav2Config:
    serve: bool = a_switch(
        True, "The node serves Nav2's actions, if nav2_msgs is installed and no Nav2 runs.", live=False
    )


@dataclass(frozen=True, kw_only=True)
class ShotConfig:
    kind: str = a_choice(
        ("free", "world", "travel", "orbit"), "From which side a subject is watched; free is any.", live=True
    )
    bearing: float = a_number(
        math.pi, "rad", -6.3, 6.3, "That side, anticlockwise from the world's x or the subject's travel."
    )
    height: float = a_number(0.0, "m", -100, 100, "How far above the subject to be.")
    orbit_rate: float = a_number(0.3, "rad/s", -3, 3, "How fast an orbit goes round, anticlockwise.")


@dataclass(frozen=True, kw_only=True)
class GazeConfig:
    max_rate: float = a_number(2.0, "rad/s", 0.05, 20, "Limit on how fast the camera turns.")
    max_acceleration: float = a_number(5.0, "rad/s^2", 0.1, 200, "Limit on how fast that rate changes.")


@dataclass(frozen=True, kw_only=True)
class TakeoffConfig:
    height: float = a_number(1.5, "m", 0.2, 100, "How far a take-off climbs.")
    speed: float = a_number(0.5, "m/s", 0.05, 3, "The speed of a take-off or a landing.")


@dataclass(frozen=True, kw_only=True)
class ControlConfig:
    rate: float = a_number(50.0, "Hz", 5, 200, "Ticks, and so setpoints, a second.", live=False)
    stamped_cmd_vel: bool = a_switch(
        True, "The node's cmd_vel is a TwistStamped; if false, a Twist.", live=False
    )


@dataclass(frozen=True, kw_only=True)
class RecorderConfig:
    folder: str = a_text(
        r"[^\0]{0,4096}",
        "a folder's path, or empty",
        "Where the node saves its recordings; if empty, camplan in $ROS_HOME or ~/.ros.",
    )
    max_files: float = a_number(10.0, "", 0, 1000, "Older ones are deleted; 0 records nothing.", live=False)
    duration: float = a_number(30.0, "s", 2, 600, "How much of the past a recording holds.", live=False)
    max_memory: float = a_number(100.0, "MB", 5, 10_000, "Past this, older scans are thinned.", live=False)


@dataclass(frozen=True, kw_only=True)
class PerceptionConfig:
    clusterer: str = a_choice(("open3d", "numba"), "Whose DBSCAN runs; numba suits boards without Open3D.")


@dataclass(frozen=True, kw_only=True)
class PlannerConfig:
    finder: str = a_choice(
        ("dependable", "thesis"), "The path finder; thesis is its algorithms as printed, to compare with."
    )


@dataclass(frozen=True, kw_only=True)
class MapConfig:
    file: str = a_text(
        r"[^\0]{0,4096}",
        "a file's path, or empty",
        "A mesh, a point cloud or a Nav2 map's YAML, to route by.",
    )
    topic: str = a_text(*_TOPIC, "The node's nav_msgs/OccupancyGrid to route by, in place of a file.")
    router: str = a_choice(
        ("visibility-prm", "octree", "prm", "gaussian-prm", "lazy-prm"), "What finds a route through the map."
    )
    units: str = a_choice(("m", "cm", "mm", "in", "ft"), "Of a mesh's or a cloud's coordinates.")
    up: str = a_choice(("auto", "z", "y"), "Their upward axis; auto is y for glTF, and z for all else.")
    origin_yaw: str = a_choice(
        ("auto", "apply", "ignore"),
        "Whether a Nav2 map's origin turns it; auto ignores it if `frame` is set.",
    )
    frame: str = a_frame("The frame that the node's map is in; if empty, the odometry's.")
