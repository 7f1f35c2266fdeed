"""A spinning lidar, a non-repeating one or a depth camera, with the faults of a real one."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers
from camplan_ros.files.scene import Scene
from camplan_ros.files.sensor import SensorModel
from camplan_ros.files.weather import Particles
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.sim.clutter import OwnParts, WetGround, to_particles
from camplan_ros.sim.patterns import Pattern, pattern_of, repeats
from camplan_ros.sim.worlds import World

DEPTH_NOISE_RANGE = 3.0  # metres at which a sensor that triangulates has its stated noise
SLICE = 0.005  # seconds of a sweep whose beams share an origin, and see the movers at one place


@dataclass(frozen=True)
class Scan:
    """(N, 3) points in the sensor's frame, x forward and z up, NaN for no return; a 4x4 pose; seconds.

    `ranges` tell the misses apart, as REP 117 does: inf is open space, -inf too near, and NaN a lost beam.
    `times` are the seconds from the stamp to each point of a sweep; None for a scan taken in one instant.
    The pose is that at the stamp as the vehicle believes it, so with the errors of its mount and odometry.
    """

    points: Array
    world_from_sensor: Array
    stamp: float
    ranges: Array
    times: Array | None = None


class Sensor:
    """`view` is what it truly sees, and `body_from_sensor` the 4x4 mount that it is said to have."""

    def __init__(self, model: SensorModel, view: SensorConfig, random: np.random.Generator) -> None:
        self.model, self.view, self._random = model, model.view(view), random
        self._fixed_pattern = pattern_of(model, self.view, 0.0) if repeats(model) else None
        self.body_from_sensor = _pose(model.position or (0, 0, 0), model.roll, model.pitch, model.yaw)
        self._true_mount = self.body_from_sensor @ _pose(
            model.mount_error.position, *model.mount_error.angles
        )
        self._own_parts: OwnParts | None = None
        self._wet_ground: WetGround | None = None
        self._particles: list[tuple[Particles, np.random.Generator]] = []

    @classmethod
    def of(cls, scene: Scene) -> Sensor:
        """On the scene's vehicle, in its weather. Each fault draws from a random stream of its own."""
        model, vehicle, weather = scene.sensor, scene.config.vehicle, scene.weather
        if vehicle.wheeled and model.position is None:
            model = replace(model, position=(0, 0, vehicle.standing_height))
        sensor = cls(model, scene.config.sensor, np.random.default_rng([scene.seed, 1]))
        if scene.vehicle.props or scene.vehicle.masts:
            sensor._own_parts = OwnParts(scene.vehicle)
            if sensor._own_parts.encloses(sensor._true_mount[:3, 3]):
                raise CamplanError(
                    "The sensor lies inside one of vehicle.masts, and would see nothing. "
                    "End the mast more than its radius short of sensor.position."
                )
        if weather.puddles and scene.ground:
            sensor._wet_ground = WetGround(
                weather.puddles, scene.ground, np.random.default_rng([scene.seed, 10])
            )
        for stream, particles in enumerate(weather.particles):
            sensor._particles.append((particles, np.random.default_rng([scene.seed, 11, stream])))
        return sensor

    def scan(self, world: World, world_from_body: Array, stamp: float) -> Scan:
        """What the sensor sees in one instant from its mount, on a vehicle with that 4x4 pose."""
        beams, pose = self._pattern(stamp).beams, world_from_body @ self._true_mount
        truth = self._cast(world, pose[:3, 3], _turned(pose, beams))
        points, ranges = self._returns(beams, np.full(len(beams), stamp), truth)
        return Scan(points, world_from_body @ self.body_from_sensor, stamp, ranges)

    def sweep(
        self, world_at: Callable[[float], World], poses_at: Callable[[Array], Array], began: float
    ) -> Scan:
        """The scan that began then. `poses_at` gives the vehicle's (K, 4, 4) poses at K times."""
        (beams, phases), duration = self._pattern(began), self.model.sweep
        count, since = math.ceil(duration / SLICE), phases * duration
        to_stamp = float(since[-1]) if self.model.stamp == "last" else 0.0
        edges = began + np.linspace(0, duration, count + 1)
        bodies = poses_at(np.append(edges, began + to_stamp))
        poses, truth = bodies @ self._true_mount, np.empty(len(beams))
        slices, shares = np.divmod(phases * count, 1)
        firsts = np.searchsorted(slices, np.arange(count + 1))
        for index in np.flatnonzero(np.diff(firsts)):
            part, before, after = slice(*firsts[index : index + 2]), poses[index], poses[index + 1]
            # Each beam has its own direction, since an error of angle grows with the range.
            directions = _turned(before, beams[part]) + shares[part, None] * _turned(
                after - before, beams[part]
            )
            directions /= np.sqrt(np.einsum("ij,ij->i", directions, directions))[:, None]
            share = shares[part].mean()
            world = world_at(float(edges[index] + share * duration / count))
            truth[part] = self._cast(world, (before + share * (after - before))[:3, 3], directions)
        points, ranges = self._returns(beams, began + since, truth)
        times = (since - to_stamp).astype(np.float32)
        return Scan(points, bodies[-1] @ self.body_from_sensor, began + to_stamp, ranges, times)

    def _pattern(self, began: float) -> Pattern:
        return self._fixed_pattern or pattern_of(self.model, self.view, began)

    def _cast(self, world: World, origin: Array, directions: Array) -> Array:
        ranges = world.cast(origin, directions, self.view.max_range)
        if self._wet_ground:
            self._wet_ground.mirror(world, origin, directions, ranges, self.view.max_range)
        return ranges

    def _returns(self, beams: Array, moments: Array, truth: Array) -> tuple[Array, Array]:
        """The points and ranges of beams that would meet the world at the ranges `truth`."""
        if self._own_parts:
            mount = self._true_mount
            truth = np.minimum(truth, self._own_parts.cast(mount[:3, 3], _turned(mount, beams), moments))
        for particles, random in self._particles:
            truth = np.minimum(truth, to_particles(particles, len(beams), random))
        ranges = self._measured(truth)
        return (beams * np.where(np.isfinite(ranges), ranges, np.nan)[:, None]).astype(np.float32), ranges

    def _measured(self, truth: Array) -> Array:
        model, view, random = self.model, self.view, self._random
        ranges = np.where(np.isfinite(truth), truth, np.nan)
        grows = model.kind == "depth" or model.triangulates
        spread = model.noise * (ranges / DEPTH_NOISE_RANGE) ** 2 if grows else model.noise
        ranges += spread * random.standard_normal(len(ranges))
        speckle = random.random(len(ranges)) < model.speckle
        free = np.minimum(truth[speckle], view.max_range)
        ranges[speckle] = free * random.random(len(free))
        ranges[~(ranges <= view.max_range)] = np.inf
        ranges[ranges < view.min_range] = -np.inf
        ranges[random.random(len(ranges)) < model.dropout] = np.nan
        return ranges


def _turned(pose: Array, beams: Array) -> Array:
    # Not a matrix product: BLAS would leave threads spinning on the cores that the planner needs.
    return np.einsum("ij,nj->ni", pose[:3, :3], beams)


def _pose(position: Numbers, roll: float, pitch: float, yaw: float) -> Array:
    """Turned about the fixed x, y and z axes, in that order."""
    about_x, about_y = np.roll(about_z(roll), 1, (0, 1)), np.roll(about_z(pitch), 2, (0, 1))
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = about_z(yaw) @ about_y @ about_x, position
    return pose
