"""A spinning lidar, a non-repeating one or a depth camera: its beams, and the faults of a real one."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.scene import Scene
from camplan_ros.files.sensor import SensorModel
from camplan_ros.files.weather import Particles
from camplan_ros.jit import Array
from camplan_ros.messages.poses import pose_of, turn_of
from camplan_ros.sim.clutter import OwnParts, WetGround, to_particles
from camplan_ros.sim.worlds import TrueWorld

DEPTH_NOISE_RANGE = 3.0  # metres at which a sensor that triangulates has its stated noise
SLICE = 0.005  # seconds of a sweep whose beams share an origin, and see the movers at one place
_GOLDEN = (math.sqrt(5) - 1) / 2  # no fraction comes close to it, so what steps by it never repeats
# These follow the scan pattern that Livox publishes for simulators.
_MID360_LASERS = 4
_MID360_TURNS = 182.2  # a second
_MID360_NODS = 10.0  # a second
_MID360_SPACING = 0.04  # from laser to laser, as a share of the view's height


@dataclass(frozen=True)
class SimScan:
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


class SimSensor:
    """`view` is what it truly sees, and `body_from_sensor` the 4x4 mount that it is said to have."""

    def __init__(self, model: SensorModel, view: SensorConfig, random: np.random.Generator) -> None:
        self.model, self.view, self._random = model, model.view(view), random
        self._fixed_pattern = pattern_of(model, self.view, 0.0) if repeats(model) else None
        error, xyzw = model.mount_error, turn_of(model.roll, model.pitch, model.yaw)
        self.body_from_sensor = pose_of(model.position or (0, 0, 0), xyzw)
        self._true_mount = self.body_from_sensor @ pose_of(error.position, turn_of(*error.angles))
        self._own_parts: OwnParts | None = None
        self._wet_ground: WetGround | None = None
        self._particles: list[tuple[Particles, np.random.Generator]] = []

    @classmethod
    def of(cls, scene: Scene) -> SimSensor:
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

    def scan(self, world: TrueWorld, world_from_body: Array, stamp: float) -> SimScan:
        """What the sensor sees in one instant from its mount, on a vehicle with that 4x4 pose."""
        beams, pose = self._pattern(stamp).beams, world_from_body @ self._true_mount
        truth = self._cast(world, pose[:3, 3], _turned(pose, beams))
        points, ranges = self._returns(beams, np.full(len(beams), stamp), truth)
        return SimScan(points, world_from_body @ self.body_from_sensor, stamp, ranges)

    def sweep(
        self, world_at: Callable[[float], TrueWorld], poses_at: Callable[[Array], Array], began: float
    ) -> SimScan:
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
        return SimScan(points, bodies[-1] @ self.body_from_sensor, began + to_stamp, ranges, times)

    def _pattern(self, began: float) -> Pattern:
        return self._fixed_pattern or pattern_of(self.model, self.view, began)

    def _cast(self, world: TrueWorld, origin: Array, directions: Array) -> Array:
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


class Pattern(NamedTuple):
    """(N, 3) unit `beams`, x forward and z up. `phases` rise from 0, and are shares of the sweep."""

    beams: Array
    phases: Array


def repeats(model: SensorModel) -> bool:
    """Whether every scan has the same pattern."""
    return model.kind != "livox" and not model.free_running


def pattern_of(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    """That of the scan which began at that time, in seconds."""
    if model.kind == "livox":
        return (_mid360 if model.device else _livox)(model, view, began)
    if model.kind == "depth":
        return _pixels(model, view)
    return _spinning(model, view, began)


def _spinning(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    width, rows = min(view.horizontal_fov, math.tau), model.rows if view.vertical_fov else 1
    azimuths = _spread(model.columns, width)
    elevations = _spread(rows, view.vertical_fov) + view.vertical_fov_center
    if not (model.rings or model.sweep):
        return _at_once(_directions(*np.meshgrid(azimuths, elevations)))
    if model.free_running:
        azimuths += (began * model.rate * _GOLDEN % 1 - 0.5) * width / model.columns
    # 3D lidars turn clockwise, and a LaserScan's beams are timed the other way round.
    azimuths = azimuths[::-1] if view.vertical_fov else azimuths
    elevation, azimuth = np.meshgrid(model.rings or elevations, azimuths)
    phases = np.repeat(np.arange(model.columns) / model.columns, elevation.shape[1])
    return Pattern(_directions(azimuth, elevation), phases)


def _livox(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    """A beam that turns while it nods, out of step, so that each scan falls in the gaps of those before."""
    width, phases = min(view.horizontal_fov, math.tau), np.arange(model.beams) / model.beams
    # About as far from line to line as from beam to beam, and no whole number of turns.
    turns_per_scan = round(math.sqrt(model.beams * view.vertical_fov / width)) + math.sqrt(2)
    turns = turns_per_scan * (began * model.rate + phases)
    nod = np.abs(2 * (turns * _GOLDEN % 1) - 1)
    elevation = (nod - 0.5) * view.vertical_fov + view.vertical_fov_center
    return Pattern(_directions((turns % 1 - 0.5) * width, elevation), phases)


def _mid360(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    """A short row of lasers spirals down the view and up again, and rolls over once in each turn."""
    phases = np.arange(model.beams) / model.beams
    seconds = began + phases / model.rate
    turns, outermost = -_MID360_TURNS * seconds, (_MID360_LASERS - 1) / 2
    aside = _MID360_SPACING * (np.arange(model.beams) % _MID360_LASERS - outermost)
    nod = (0.5 - _MID360_SPACING * outermost) * np.cos(math.tau * _MID360_NODS * seconds)
    elevation = (nod + aside * np.sin(math.tau * turns)) * view.vertical_fov + view.vertical_fov_center
    turns += aside * np.cos(math.tau * turns) * view.vertical_fov / math.tau
    azimuth = ((turns + 0.5) % 1 - 0.5) * min(view.horizontal_fov, math.tau)
    return Pattern(_directions(azimuth, elevation), phases)


def _pixels(model: SensorModel, view: SensorConfig) -> Pattern:
    left, up = np.meshgrid(
        _spread(model.columns, 2 * math.tan(view.horizontal_fov / 2)),
        _spread(model.rows, 2 * math.tan(view.vertical_fov / 2)),
    )
    cos, sin = math.cos(view.vertical_fov_center), math.sin(view.vertical_fov_center)
    beams = np.dstack([cos - sin * up, left, sin + cos * up]).reshape(-1, 3)
    return _at_once(beams / np.linalg.norm(beams, axis=1, keepdims=True))


def _at_once(beams: Array) -> Pattern:
    return Pattern(beams, np.zeros(len(beams)))


def _spread(count: int, width: float) -> Array:
    """The middles of `count` equal parts of an interval about 0."""
    return ((np.arange(count) + 0.5) / count - 0.5) * width


def _directions(azimuth: Array, elevation: Array) -> Array:
    level = np.cos(elevation)
    return np.dstack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)]).reshape(-1, 3)
