"""The simulated multirotor and rover, the wind, and odometry that drifts. Metres and seconds."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.files.obstacles import SceneGround
from camplan_ros.files.scene import OdometryDrift
from camplan_ros.files.weather import Wind
from camplan_ros.geometry.angles import about_z
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.sim.worlds import Footprint
from camplan_ros.state import Setpoint, VehicleState

GRAVITY = 9.81
POSITION_GAIN = 6.0  # 1/s^2
VELOCITY_GAIN = 5.0  # 1/s
YAW_GAIN = 5.0  # 1/s
TRIM_TIME = 4.5  # seconds in which the controller learns a steady drag, as PX4's integrator does
LONGEST_STEP = 0.01  # seconds
# The Dryden model at a height of 2 m, along x, y and z.
_EDDIES = np.array([15.0, 15.0, 2.0])  # metres
_STRENGTHS = np.array([1.0, 1.0, 0.5])
_CALMEST = 1.0  # m/s at which eddies pass a vehicle in still air
_WAVES = 64
_LINEAR_DRAG = 0.15  # 1/s: PX4's default EKF2_MCOEF
_SQUARE_DRAG = 1.225 / (2 * 100.0)  # 1/m: from the density of air, and PX4's default EKF2_BCOEF_X


class SimMultirotor:
    """Its thrust follows the controller `lag` seconds late, and its body leans along the thrust.

    With no `air` there is no drag. `thrust` is an acceleration, less that which bears the weight.
    """

    def __init__(self, position: Array, yaw: float, lag: float, air: Air | None = None) -> None:
        self.position, self.yaw = position, yaw
        self._lag, self._air = lag, air
        self._trim = -air.drag_on(np.zeros(3), 0.0) if air else np.zeros(3)  # as after a long hover
        self.halt()

    def halt(self) -> None:
        self.velocity: Array = np.zeros(3)
        self.thrust: Array = self._trim
        self.yaw_rate = 0.0

    def follow(self, setpoint: Setpoint, duration: float, time: float) -> None:
        """Fly for `duration` seconds from `time`, after a setpoint that holds then."""
        steps = max(1, math.ceil(duration / LONGEST_STEP))
        step = duration / steps
        response = 1 - math.exp(-step / self._lag) if self._lag else 1.0
        for age in np.arange(steps) * step:
            velocity = setpoint.velocity + setpoint.acceleration * age
            position = setpoint.position + (setpoint.velocity + velocity) / 2 * age
            feedback = POSITION_GAIN * (position - self.position) + VELOCITY_GAIN * (velocity - self.velocity)
            shortfall = setpoint.acceleration + feedback + self._trim - self.thrust
            acceleration = self.thrust = self.thrust + response * shortfall
            if self._air:
                drag = self._air.drag_on(self.velocity, time + age)
                self._trim = self._trim - (drag + self._trim) * step / TRIM_TIME
                acceleration = self.thrust + drag
            self.position = self.position + (self.velocity + acceleration * step / 2) * step
            self.velocity = self.velocity + acceleration * step

            yaw_error = math.remainder(setpoint.yaw + setpoint.yaw_rate * age - self.yaw, math.tau)
            self.yaw_rate += response * (setpoint.yaw_rate + YAW_GAIN * yaw_error - self.yaw_rate)
            self.yaw = math.remainder(self.yaw + self.yaw_rate * step, math.tau)

    @property
    def world_from_body(self) -> Array:
        """The 4x4 pose, x forward and z along the thrust."""
        up = np.append(self.thrust[:2], max(self.thrust[2] + GRAVITY, 0.1 * GRAVITY))
        return pose_of(self.position, self.yaw, up)


def pose_of(position: Array, yaw: float, up: Array) -> Array:
    """The 4x4 pose whose z is along `up`, and whose x has that yaw as seen from above."""
    forward = np.cross([-math.sin(yaw), math.cos(yaw), 0.0], up)
    axes = np.column_stack([forward, np.cross(up, forward), up])
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes / np.linalg.norm(axes, axis=0), position
    return pose


class SimRover:
    """Its wheels follow a twist `lag` seconds late, as far as its kind and limits let them, and never slip.

    `position` is on the ground. `velocity` is in the world frame.
    """

    def __init__(
        self, vehicle: VehicleConfig, ground: SceneGround, start: Array, yaw: float, lag: float
    ) -> None:
        self._vehicle, self._ground, self._lag = vehicle, ground, lag
        self.position: Array = np.array([*start[:2], ground.height_at(start[0])])
        self.yaw = yaw
        self.halt()

    def halt(self) -> None:
        self._speeds: Array = np.zeros(2)  # forward and left
        self.velocity: Array = np.zeros(3)
        self.yaw_rate = 0.0

    def follow(self, setpoint: Setpoint, duration: float) -> None:
        """Drive for `duration` seconds at the setpoint's twist."""
        steps = max(1, math.ceil(duration / LONGEST_STEP))
        for _ in range(steps):
            self._respond(setpoint.twist, duration / steps)
            self._roll(duration / steps)

    @property
    def world_from_body(self) -> Array:
        """The 4x4 pose, x forward and z square to the ground under the wheels."""
        low, high = self._span
        gradient = (self._ground.height_at(high) - self._ground.height_at(low)) / (high - low)
        return pose_of(self.position, self.yaw, np.array([-gradient, 0.0, 1.0]))

    @property
    def footprint(self) -> Footprint:
        """On a slope it stays upright, and reaches from the lowest wheel to the highest corner."""
        floor, crest = sorted(map(self._ground.height_at, self._span))
        return Footprint.of(self._vehicle, self.position, self.yaw)._replace(
            bottom=floor, top=crest + self._vehicle.standing_height
        )

    @property
    def _span(self) -> tuple[float, float]:
        """The least and the greatest x under the body."""
        shape = Footprint.of(self._vehicle, self.position, self.yaw)
        reach = shape.halves @ np.abs([math.cos(self.yaw), math.sin(self.yaw)]) + shape.rounding
        return shape.center[0] - reach, shape.center[0] + reach

    def _respond(self, twist: Array, step: float) -> None:
        vehicle = self._vehicle
        response = 1 - math.exp(-step / self._lag) if self._lag else 1.0
        wanted = np.array([max(twist[0], -vehicle.max_reverse_speed), twist[1] * (vehicle.kind == "omni")])
        change = response * (_no_longer(wanted, vehicle.max_speed) - self._speeds)
        self._speeds = self._speeds + _no_longer(change, vehicle.max_acceleration * step)
        fastest = vehicle.max_yaw_rate
        if vehicle.min_turning_radius:
            fastest = min(fastest, abs(self._speeds[0]) / vehicle.min_turning_radius)
        self.yaw_rate = min(max(self.yaw_rate + response * (twist[3] - self.yaw_rate), -fastest), fastest)

    def _roll(self, step: float) -> None:
        (forward, left), heading = self._speeds, self.yaw + self.yaw_rate * step / 2
        cos, sin = math.cos(heading), math.sin(heading)
        x, y = self.position[:2] + step * np.array([cos * forward - sin * left, sin * forward + cos * left])
        position = np.array([x, y, self._ground.height_at(x)])
        self.velocity, self.position = (position - self.position) / step, position
        self.yaw = math.remainder(self.yaw + self.yaw_rate * step, math.tau)


def _no_longer(vector: Array, most: float) -> Array:
    return vector * most / max(math.hypot(*vector), most)


class Air:
    """The same at every place. Its turbulence is a sum of seeded waves, so it is a function of time alone."""

    def __init__(self, wind: Wind, random: np.random.Generator) -> None:
        self._wind = wind
        corners = max(math.hypot(*wind.velocity), _CALMEST) / _EDDIES
        # Waves of equal power, one from each equal part of a first-order spectrum.
        quantiles = (np.arange(_WAVES)[:, None] + random.random((_WAVES, 3))) / _WAVES
        self._frequencies = corners * np.tan(quantiles * math.pi / 2)
        self._phases = random.uniform(0, math.tau, (_WAVES, 3))
        self._amplitudes = wind.turbulence * _STRENGTHS * math.sqrt(2 / _WAVES)

    def velocity_at(self, time: float) -> Array:
        waves = np.sin(self._frequencies * time + self._phases).sum(axis=0)
        velocity = self._wind.velocity + self._amplitudes * waves
        for gust in self._wind.gusts:
            if 0 < (share := (time - gust.time) / gust.duration) < 1:
                velocity += np.multiply(gust.velocity, math.sin(math.pi * share) ** 2)
        return velocity

    def drag_on(self, velocity: Array, time: float) -> Array:
        """The acceleration that it gives a small multirotor which moves at `velocity`."""
        flow = self.velocity_at(time) - velocity
        return flow * (_LINEAR_DRAG + _SQUARE_DRAG * math.hypot(*flow))


class Odometer:
    """`odom_from_world` is the 4x4 error that has built up, a shift and a yaw. At the start there is none."""

    def __init__(self, drift: OdometryDrift, position: Array) -> None:
        self._drift, self._position = drift, position
        self._corrections, self._yaw = 0, 0.0
        self.odom_from_world: Array = np.eye(4)

    def update(self, position: Array, time: float) -> None:
        """The vehicle has truly come to `position`."""
        believed = moved(self.odom_from_world, self._position) + self._counted(position - self._position)
        self._yaw += self._drift.yaw * math.dist(position, self._position)
        self._position, self.odom_from_world = position, np.eye(4)
        if (due := int(time // self._drift.corrected_every)) > self._corrections:
            self._corrections, self._yaw, believed = due, 0.0, position
        turn = about_z(self._yaw)
        self.odom_from_world[:3, :3], self.odom_from_world[:3, 3] = turn, believed - turn @ position

    def believed(self, state: VehicleState) -> VehicleState:
        """A true state, as odometry reports it."""
        return replace(
            state,
            position=moved(self.odom_from_world, state.position),
            velocity=self._counted(state.velocity),
            yaw=math.remainder(state.yaw + self._yaw, math.tau),
            yaw_rate=state.yaw_rate + self._drift.yaw * math.hypot(*state.velocity),
        )

    def obeyed(self, setpoint: Setpoint) -> Setpoint:
        """Where a setpoint in odometry's frame truly leads. A twist is in the body's frame, and stays."""
        world_from_odom = np.linalg.inv(self.odom_from_world)
        turn = world_from_odom[:3, :3] / (1 + self._drift.scale)
        return replace(
            setpoint,
            position=moved(world_from_odom, setpoint.position),
            velocity=turn @ setpoint.velocity,
            acceleration=turn @ setpoint.acceleration,
            yaw=setpoint.yaw - self._yaw,
        )

    def _counted(self, step: Array) -> Array:
        climb = np.array([0.0, 0.0, self._drift.height * math.hypot(*step)])
        return self.odom_from_world[:3, :3] @ step * (1 + self._drift.scale) + climb
