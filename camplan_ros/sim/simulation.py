"""A scene in motion, one tick at a time."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from camplan_ros.files.scene import Scene
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.sim.movers import Mover, PlaceAt, SimSubject, TargetReport, subject_path
from camplan_ros.sim.placement import movers, solids
from camplan_ros.sim.sensor import SimScan, SimSensor
from camplan_ros.sim.vehicles import Air, Odometer, SimMultirotor, SimRover
from camplan_ros.sim.worlds import CloudWorld, Scenery, SolidWorld, TrueWorld
from camplan_ros.state import Setpoint, VehicleState

ROUNDING = 1e-9  # seconds: a sum of ticks falls just short of the time that it means
THRUST_LAG = 0.1  # seconds


class _Measurement(NamedTuple):
    time: float
    state: VehicleState
    world_from_body: Array
    odom_from_world: Array | None  # None where odometry does not drift


class Simulation:
    """The same scene and setpoints give the same results. `time` is in seconds from 0.

    simulation = Simulation(scene)
    for scan in simulation.new_scans():
        navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, times=scan.times)
    simulation.advance(navigator.step(simulation.odometry(), simulation.time))

    Scans, odometry, a subject's updates and setpoints are in odometry's frame, which drift takes away
    from the world's. All else is the truth.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.time = 0.0
        standing = solids(scene)
        self.scenery: Scenery = (
            SolidWorld(scene.ground, standing) if scene.cloud is None else CloudWorld(scene.cloud)
        )
        self.movers = movers(scene, standing)
        self.subject: SimSubject | None = None
        if scene.subject:
            path = subject_path(scene.subject, scene.ground)
            self.subject = SimSubject(scene.subject, path, np.random.default_rng([scene.seed, 3]))
            self.movers.append(self.subject.mover)
        self.vehicle = _vehicle(scene)
        self.sensor, drift = SimSensor.of(scene), scene.vehicle.odometry_drift
        self._odometer = Odometer(drift, self.vehicle.position) if drift else None
        self._next_scan_time = 1 / scene.sensor.rate if scene.sensor.sweep else 0.0
        self._scans_under_way: deque[tuple[float, SimScan]] = deque()  # each with the time of its last beam
        self._states = deque([self._measure()])  # from the one that odometry reports
        self._past = self._states.copy()  # as far back as a sweep can begin

    @property
    def world(self) -> TrueWorld:
        return self.world_at(self.time)

    def world_at(self, time: float) -> TrueWorld:
        """The truth at any time, past or to come."""
        return TrueWorld(self.scenery, [mover.solid_at(time) for mover in self.movers])

    def add_ball(self, radius: float, center_at: PlaceAt) -> Mover:
        """From now on there is a ball whose centre, in the world frame, is that function of time."""
        self.movers.append(Mover.ball(radius, center_at))
        return self.movers[-1]

    def add_vehicle(self, other: Simulation) -> Mover:
        """From now on the other's vehicle is a ball here. At other times it is taken to hold its velocity."""

        def center_at(time: float) -> Array:
            return other.vehicle.position + other.vehicle.velocity * (time - other.time)

        return self.add_ball(other.scene.config.vehicle.body_radius, center_at)

    def scan(self) -> SimScan:
        """A scan that ends now, whatever the sensor's rate and latency."""
        return self._scan_ending(self.time)

    def new_scans(self) -> list[SimScan]:
        """The scans that have arrived since the last call. Call it on every tick."""
        model, now = self.scene.sensor, self.time + ROUNDING
        if now >= self._next_scan_time:
            finished = now * model.rate // 1
            ended = finished / model.rate if model.sweep else self.time
            self._scans_under_way.append((ended, self._scan_ending(ended)))
            self._next_scan_time = (finished + 1) / model.rate
        arrived = sum(ended + model.latency <= now for ended, _ in self._scans_under_way)
        return [self._scans_under_way.popleft()[1] for _ in range(arrived)]

    def new_updates(self) -> list[TargetReport]:
        """The `position` and `stamp` of each update of the subject that has arrived since the last call."""
        updates = self.subject.new_updates(self.time + ROUNDING) if self.subject else []
        return [TargetReport(self.in_odometry(position), stamp) for position, stamp in updates]

    def in_odometry(self, place: Array) -> Array:
        """Where odometry now puts a true place."""
        return moved(self._odometer.odom_from_world, place) if self._odometer else place

    def sees_subject(self) -> bool:
        """Whether nothing lies on the straight line from the sensor to the subject's middle."""
        if self.subject is None:
            return False
        others = [mover.solid_at(self.time) for mover in self.movers if mover is not self.subject.mover]
        eye = (self.vehicle.world_from_body @ self.sensor.body_from_sensor)[:3, 3]
        sight = self.subject.place_at(self.time) - eye
        reach = max(float(np.linalg.norm(sight)), ROUNDING)
        ranges = TrueWorld(self.scenery, others).cast(eye, sight[None] / reach, reach)
        return bool(np.isinf(ranges[0]))

    def odometry(self) -> VehicleState:
        """The vehicle's state, as late as the scene makes it."""
        return self._states[0].state

    def odometry_pose(self) -> Array:
        """The 4x4 world-from-body pose that goes with `odometry`, tilt included."""
        _, _, pose, error = self._states[0]
        return pose if error is None else error @ pose

    def advance(self, setpoint: Setpoint | None, duration: float | None = None) -> None:
        """Let one control period pass, or `duration` seconds. With no setpoint the vehicle is stuck."""
        duration = 1 / self.scene.config.control.rate if duration is None else duration
        if setpoint is None:
            self.vehicle.halt()
        elif isinstance(self.vehicle, SimRover):
            self.vehicle.follow(setpoint, duration)
        else:
            self.vehicle.follow(
                self._odometer.obeyed(setpoint) if self._odometer else setpoint, duration, self.time
            )
        self.time += duration
        if self._odometer:
            self._odometer.update(self.vehicle.position, self.time + ROUNDING)
        self._states.append(self._measure())
        self._past.append(self._states[-1])
        _forget(self._states, self.time - self.scene.vehicle.odometry_latency + ROUNDING)
        _forget(self._past, self.time - self.scene.sensor.sweep - 1 / self.scene.sensor.rate)

    def clearance(self) -> float:
        """True metres between the vehicle's ball, or footprint, and the nearest thing; 0 is contact."""
        if isinstance(self.vehicle, SimRover):
            return self.world.gap(self.vehicle.footprint)
        return self.world.distance(self.vehicle.position) - self.scene.config.vehicle.body_radius

    def _measure(self) -> _Measurement:
        vehicle = self.vehicle
        state = VehicleState(vehicle.position, vehicle.velocity, vehicle.yaw, vehicle.yaw_rate, self.time)
        if self._odometer is None:
            return _Measurement(self.time, state, vehicle.world_from_body, None)
        odometer = self._odometer
        return _Measurement(
            self.time, odometer.believed(state), vehicle.world_from_body, odometer.odom_from_world
        )

    def _scan_ending(self, time: float) -> SimScan:
        if sweep := self.scene.sensor.sweep:
            scan = self.sensor.sweep(self.world_at, self._poses_at, time - sweep)
        else:
            scan = self.sensor.scan(self.world, self.vehicle.world_from_body, time)
        then = next(
            (each for each in reversed(self._past) if each.time <= scan.stamp + ROUNDING), self._past[0]
        )
        error = then.odom_from_world
        return scan if error is None else replace(scan, world_from_sensor=error @ scan.world_from_sensor)

    def _poses_at(self, times: Array) -> Array:
        """The vehicle's true poses, (K, 4, 4), between those of its ticks. Before time 0 it stood still."""
        known = {each.time: each.world_from_body for each in self._past}
        ticks, poses = np.array(list(known)), np.array(list(known.values()))
        between = np.repeat(poses[:1], len(times), axis=0)
        if len(ticks) > 1:
            turn_at = Slerp(ticks, Rotation.from_matrix(poses[:, :3, :3]))
            between[:, :3, :3] = turn_at(np.clip(times, ticks[0], ticks[-1])).as_matrix()
            between[:, :3, 3] = np.column_stack([np.interp(times, ticks, axis) for axis in poses[:, :3, 3].T])
        return between


def _forget(measurements: deque[_Measurement], time: float) -> None:
    """Keep them from the last that is no later than `time`."""
    while len(measurements) > 1 and measurements[1].time <= time:
        measurements.popleft()


def _vehicle(scene: Scene) -> SimMultirotor | SimRover:
    vehicle, start, lag = scene.config.vehicle, np.array(scene.start, dtype=float), scene.vehicle.lag
    if vehicle.wheeled and scene.ground:
        lag = vehicle.response_time if lag is None else lag
        return SimRover(vehicle, scene.ground, start, scene.start_yaw, lag)
    wind = scene.weather.wind
    air = Air(wind, np.random.default_rng([scene.seed, 12])) if wind else None
    return SimMultirotor(start, scene.start_yaw, THRUST_LAG if lag is None else lag, air)
