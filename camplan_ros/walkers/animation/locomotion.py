"""The locomotion controller: blends cycles in phase, by posture, speed and turning along a timed path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import distance_transform_edt, gaussian_filter1d, maximum_filter1d, minimum_filter1d

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.offline.curve import stations_of
from camplan_ros.walkers.animation.cycle import Cycle
from camplan_ros.walkers.animation.library import GAITS, Library
from camplan_ros.walkers.animation.poses import Poses
from camplan_ros.walkers.animation.rotations import LEFT, UP, about, average, unit

_STEP, _GRAIN = 1.0, 0.02  # m that a foot may be from the pelvis on the path, and to which that is measured
SMOOTHING = 0.12  # s, of the speed and the heading
PIVOT = 0.3  # leg lengths that the feet step for each radian turned on the spot
NOTABLE = 0.1  # the weight from which a made cycle is reported
JOIN = 0.6  # s from one posture to another of the same height
JOIN_PER_METRE = 0.8  # s more for each metre between their heights
BRISK = 1.3  # times its speed that a real walk is hurried before a made run takes over
MIN_TURN_RATE = 0.3  # rad/s
LEVEL, STEEP = np.radians([20, 45])

Weights = list[tuple[Cycle, Array]]


@dataclass(frozen=True)
class WalkPath:
    """In the world frame: metres, z up. It starts and ends at rest."""

    times: Array  # (N,) s, rising
    positions: Array  # (N, 3) of the ground under the pelvis, which on a ladder moves straight up
    headings: Array  # (N,) yaw in radians
    postures: Sequence[str]

    def __post_init__(self) -> None:
        count = len(self.postures)
        arrays = (self.times, self.positions, self.headings)
        if count < 2 or [np.shape(array) for array in arrays] != [(count,), (count, 3), (count,)]:
            raise CamplanError(
                "A timed path needs two or more times, each with a position, a heading and a posture."
            )
        if not (all(np.isfinite(array).all() for array in arrays) and np.all(np.diff(self.times) > 0)):
            raise CamplanError("A timed path needs finite values, and times that rise.")

    @property
    def slopes(self) -> Array:
        """(N,) radians uphill. A halt has the slope of the nearest movement."""
        steps = np.gradient(self.positions, axis=0)
        still = np.linalg.norm(steps, axis=1) < 1e-7
        if not still.all():
            steps = steps[distance_transform_edt(still, return_distances=False, return_indices=True)[0]]
        return np.arctan2(steps[:, 2], np.linalg.norm(steps[:, :2], axis=1))

    @property
    def floors(self) -> Array:
        """(N,) heights that no foot goes below: the lowest ground within a step along the path."""
        stations = stations_of(self.positions)
        marks = np.arange(0, stations[-1] + _GRAIN, _GRAIN)
        heights = np.interp(marks, stations, self.positions[:, 2])
        return np.interp(stations, marks, minimum_filter1d(heights, 2 * round(_STEP / _GRAIN) + 1))

    def resampled(self, frame_time: float) -> WalkPath:
        """At even times that cover all of it, with its headings unwrapped."""
        steps = max(int(np.ceil((self.times[-1] - self.times[0]) / frame_time - 1e-6)), 2)
        times = self.times[0] + np.arange(steps + 1) * frame_time
        within = np.minimum(times, self.times[-1])
        positions, headings = (
            PchipInterpolator(self.times, np.round(values, 12))(within)
            for values in (self.positions, np.unwrap(self.headings))
        )
        samples = np.searchsorted(self.times, within, side="right") - 1
        return WalkPath(times, positions, headings, [self.postures[sample] for sample in samples])


@dataclass(frozen=True)
class Blend:
    motion: Poses  # in the world, with its feet not yet held to the ground
    headings: Array  # (F,)
    floors: Array  # (F,) as a WalkPath's
    phases: Array  # (F,) cycles since the start
    stances: Array  # (F, 2, 2), as a Cycle's
    stepping: Array  # (F,) 0 at rest, 1 in full stride
    on_hands: Array  # (F,) 0 to 1
    top_speeds: Array  # (F,) m/s that no joint should exceed
    notes: list[str]


def blend(library: Library, path: WalkPath) -> Blend:
    """Along a path that has one sample for each frame."""
    frame_time = path.times[1] - path.times[0]

    def smooth(values: Array) -> Array:
        return gaussian_filter1d(values, SMOOTHING / frame_time, axis=0, mode="nearest")

    headings = smooth(path.headings)
    turn_rates = np.gradient(headings, frame_time)
    speeds = np.linalg.norm(np.gradient(path.positions, frame_time, axis=0), axis=1)
    speeds = np.hypot(speeds, PIVOT * library["walk"][0].motion.skeleton.leg_length * turn_rates)
    from_rest = ease(np.minimum(path.times - path.times[0], path.times[-1] - path.times) / JOIN * 2)
    weights = blend_weights(library, path, smooth(speeds) * from_rest**2, smooth(turn_rates))

    stepping, strides, stances = _footwork(weights, library["walk"][0])
    phases = cumulative_trapezoid(speeds * from_rest / np.maximum(strides, 0.05), path.times, initial=0)
    crawling = total([(cycle.on_hands and not cycle.rises, weight) for cycle, weight in weights])
    pitches = crawling * smooth(np.clip(path.slopes, -STEEP, STEEP))
    motion = _mix(weights, phases, path.times, frame_time).bent(0, about(LEFT, -pitches))
    return Blend(
        motion.yawed(headings).shifted(path.positions),
        headings,
        path.floors,
        phases,
        stances,
        stepping,
        on_hands=total([(cycle.on_hands, weight) for cycle, weight in weights]),
        top_speeds=_top_speeds(weights, speeds, frame_time),
        notes=list(dict.fromkeys(c.note for c, weight in weights if c.note and weight.max() > NOTABLE)),
    )


def _footwork(weights: Weights, walk: Cycle) -> tuple[Array, Array, Array]:
    """For each frame: the weight of the cycles that step, their stride, and their stances."""
    moving = [(cycle, weight) for cycle, weight in weights if cycle.length]
    stepping = total([(1.0, weight) for _, weight in moving])
    strides = total([(cycle.length, weight) for cycle, weight in moving])
    stances = total([(cycle.stances, weight[:, None, None]) for cycle, weight in moving])
    return stepping, strides, (stances + 1e-9 * walk.stances) / (stepping[:, None, None] + 1e-9)


def _top_speeds(weights: Weights, speeds: Array, frame_time: float) -> Array:
    """The cycles' own, or more where the path hurries them. There is no limit at rest."""
    width = 1 + 2 * round(JOIN / frame_time)
    near = [(cycle, maximum_filter1d(weight, width) > NOTABLE) for cycle, weight in weights]
    fastest = np.max([cycle.speed * used for cycle, used in near], axis=0)
    tops = np.max([cycle.top_speed * used for cycle, used in near], axis=0)
    return np.where(fastest > 0, tops * np.maximum(speeds / np.maximum(fastest, 1e-6), 1), np.inf)


def _mix(weights: Weights, phases: Array, times: Array, frame_time: float) -> Poses:
    """The weighted sum of the poses, as high above the ground as they are."""
    first = weights[-1][0].motion
    reference = average(first.rotations)
    pelvis, rotations = np.zeros((len(times), 3)), np.zeros((len(times), *reference.shape))
    lowest = np.zeros(len(times))
    for cycle, weight in weights:
        if (used := weight > 1e-9).any():
            poses = cycle.at((phases if cycle.length else times / cycle.duration)[used])
            signs = np.where(np.sum(average(cycle.motion.rotations) * reference, axis=-1) < 0, -1, 1)
            rotations[used] += weight[used, None, None] * signs[:, None] * poses.rotations
            pelvis[used] += weight[used, None] * poses.pelvis
            lowest[used] += weight[used] * poses.lowest
    motion = Poses(first.skeleton, pelvis, unit(rotations))
    return motion.shifted(np.outer(gaussian_filter1d(lowest - motion.lowest, 0.05 / frame_time), UP))


def total(terms: Sequence[tuple[Array | float, Array]]) -> Array:
    return np.sum([value * weight for value, weight in terms], axis=0)


def ease(shares: Array) -> Array:
    shares = np.clip(shares, 0, 1)
    return shares**2 * (3 - 2 * shares)


def blend_weights(library: Library, path: WalkPath, speeds: Array, turn_rates: Array) -> Weights:
    """They sum to 1. A low posture is taken up before its stretch begins, and kept to its end."""
    frame_time, upright = path.times[1] - path.times[0], library["walk"][0].height
    weights: Weights = []
    spare = np.ones(len(speeds))
    for cycles, frames in sorted(_stretches(library, path), key=lambda stretch: stretch[0][0].height):
        join = JOIN + JOIN_PER_METRE * abs(upright - cycles[0].height)
        share = ease(1 - distance_transform_edt(~frames) * frame_time / join)
        rungs = [(cycle.speed, cycle) for cycle in cycles]
        weights += [(c, spare * share * weight) for c, weight in _by_speed(cycles[0].halted(), rungs, speeds)]
        spare = spare * (1 - share)
    return weights + [(cycle, spare * weight) for cycle, weight in _gait(library, speeds, turn_rates)]


def _stretches(library: Library, path: WalkPath) -> Iterator[tuple[list[Cycle], Array]]:
    """The cycles of each posture that is no gait, with a mask of its frames. What is steep is a ladder."""
    slopes, postures = path.slopes, np.array(path.postures)
    steep = np.abs(slopes) > STEEP
    stretches = [(library.ladder, steep)] if steep.any() else []
    for posture in sorted(set(postures[~steep]) - set(GAITS)):
        cycles, frames = library[str(posture)], (postures == posture) & ~steep
        stretches.append((cycles, frames & (np.abs(slopes) > LEVEL) if cycles[0].rises else frames))
    for cycles, frames in stretches:
        down = frames & (slopes < 0) & cycles[0].rises
        if down.any():
            yield [cycle.backwards() for cycle in cycles], down
        if (frames & ~down).any():
            yield cycles, frames & ~down


def _gait(library: Library, speeds: Array, turn_rates: Array) -> Weights:
    walks = library["walk"]
    rungs = [(cycle.speed, cycle) for cycle in (*walks, *library["run"])]
    if library["run"][0].note:
        fastest = max(walks, key=lambda cycle: cycle.speed)
        brisk = BRISK * fastest.speed
        rungs[-1:] = [(brisk, fastest), (max(rungs[-1][0], BRISK * brisk), rungs[-1][1])]
    weights = _by_speed(library["stand"][0], rungs, speeds)
    walking = [any(cycle is walk for walk in walks) for cycle, _ in weights]
    walked = total([(is_walk, weight) for is_walk, (_, weight) in zip(walking, weights, strict=True)])
    turns: Weights = []
    for side in (1, -1):
        cycles = library.turns(side)
        rates = [0.0, *(max(abs(cycle.turn_rate), MIN_TURN_RATE) for cycle in cycles)]
        turns += zip(cycles, _between(rates, side * turn_rates)[1:], strict=True)
    straight = 1 - total([(1.0, weight) for _, weight in turns])
    weights = [(c, w * straight if is_walk else w) for is_walk, (c, w) in zip(walking, weights, strict=True)]
    return weights + [(cycle, walked * weight) for cycle, weight in turns]


def _by_speed(rest: Cycle, rungs: list[tuple[float, Cycle]], speeds: Array) -> Weights:
    """Below the slowest cycle's speed, people shorten their steps and slow them in about equal measure."""
    knots, cycles = zip(*sorted(rungs, key=lambda rung: rung[0]), strict=True)
    slow = np.sqrt(speeds / knots[0] + 0.01) - 0.1
    speeds = np.where(speeds < knots[0], knots[0] * slow / (np.sqrt(1.01) - 0.1), speeds)
    return list(zip((rest, *cycles), _between([0.0, *knots], speeds), strict=True))


def _between(knots: list[float], values: Array) -> list[Array]:
    """Each knot's weight in linear interpolation."""
    return [np.interp(values, knots, row) for row in np.eye(len(knots))]
