"""What else a beam meets on its way: the vehicle's own parts, rain and dust, and puddles."""

from __future__ import annotations

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from camplan_ros.files.obstacles import SceneGround
from camplan_ros.files.scene import Props, VehicleModel
from camplan_ros.files.weather import Particles, Puddles
from camplan_ros.jit import Array
from camplan_ros.sim.worlds import SolidWorld, TrueWorld

_PROP_SPEED = 613.0  # rad/s, about 5,900 rpm
_PROP_MISMATCH = 0.027  # from one motor's speed to the next's, so that the blades do not keep in step
_BLADE_WIDTH = 0.2  # of its length
_PARTICLE_SHAPE = 3.0  # of the gamma law: a beam widens with range, while the echo of a drop fades
_TILE = 256  # cells along a side of the map of puddles, which repeats
_CELLS_PER_PUDDLE = 16
_ON_GROUND = 1e-6  # metres


class OwnParts:
    """A vehicle's masts and props, in its own frame."""

    def __init__(self, vehicle: VehicleModel) -> None:
        self._masts = SolidWorld(None, vehicle.masts) if vehicle.masts else None
        self._props = vehicle.props

    def encloses(self, point: Array) -> bool:
        return self._masts is not None and self._masts.distance(point) <= 0

    def cast(self, origin: Array, directions: Array, moments: Array) -> Array:
        """The range along each of (N, 3) unit directions at its own moment; infinite for a miss."""
        ranges = np.full(len(directions), np.inf)
        if self._masts:
            ranges = self._masts.cast(origin, directions, math.inf)
        if self._props:
            ranges = np.minimum(ranges, _to_blades(self._props, origin, directions, moments))
        return ranges


def _to_blades(props: Props, origin: Array, directions: Array, moments: Array) -> Array:
    ranges, rise = np.full(len(directions), np.inf), props.height - origin[2]
    toward = np.flatnonzero(directions[:, 2] * rise > 0)
    to_plane = rise / directions[toward, 2]
    crossings = complex(*origin[:2]) + to_plane * (directions[toward, 0] + 1j * directions[toward, 1])
    for motor in range(props.count):
        from_hub = crossings - props.arm * np.exp(1j * math.tau * (motor + 0.5) / props.count)
        on_disc = np.flatnonzero(np.abs(from_hub) <= props.radius)
        angles = (-1) ** motor * _PROP_SPEED * (1 + _PROP_MISMATCH * motor) * moments[toward[on_disc]]
        across_blade = (from_hub[on_disc] * np.exp(-1j * angles)).imag
        hit = on_disc[np.abs(across_blade) <= _BLADE_WIDTH * props.radius / 2]
        ranges[toward[hit]] = to_plane[hit]
    return ranges


def to_particles(particles: Particles, count: int, random: np.random.Generator) -> Array:
    """The range at which each of `count` beams meets a drop or a grain; infinite for most."""
    ranges, hit = np.full(count, np.inf), random.random(count) < particles.share
    ranges[hit] = random.gamma(_PARTICLE_SHAPE, particles.range / _PARTICLE_SHAPE, hit.sum())
    return ranges


class WetGround:
    """Puddles at seeded places on the level parts of a ground."""

    def __init__(self, puddles: Puddles, ground: SceneGround, random: np.random.Generator) -> None:
        self._puddles, self._random = puddles, random
        depths = gaussian_filter(random.standard_normal((_TILE, _TILE)), _CELLS_PER_PUDDLE / 4, mode="wrap")
        self._is_wet = depths.argsort(axis=None).argsort().reshape(depths.shape) < puddles.cover * _TILE**2
        ends = (-math.inf, ground.slope_to_x) if math.isfinite(ground.slope_to_x) else (-math.inf,)
        self._levels = sorted({ground.height_at(x) for x in ends})

    def is_wet(self, places: Array) -> Array:
        """For (N, 2) or (N, 3) places on level ground."""
        x, y = np.floor(places[:, :2] * (_CELLS_PER_PUDDLE / self._puddles.size)).astype(int).T % _TILE
        return self._is_wet[x, y]

    def mirror(self, world: TrueWorld, origin: Array, directions: Array, ranges: Array, reach: float) -> None:
        """Lengthen `ranges` in place: a mirrored beam ends on a solid's image under the ground, or never."""
        met = np.flatnonzero(np.isfinite(ranges) & (directions[:, 2] < 0))
        ends = origin + directions[met] * ranges[met, None]
        is_mirrored = self.is_wet(ends) & (self._random.random(len(met)) < self._puddles.mirrored)
        for level in self._levels:
            beams = met[is_mirrored & (np.abs(ends[:, 2] - level) < _ON_GROUND)]
            if len(beams):
                from_below = np.array([*origin[:2], 2 * level - origin[2]])
                images = world.cast(from_below, directions[beams] * (1, 1, -1), reach, ground=False)
                ranges[beams] = np.where(images > ranges[beams], images, np.inf)
