"""Times a curve from rest to rest, as quickly as the limits allow. Metres, seconds and radians.

To miss what moves, the timed curve is played like a film, at a rate from 0 to 1 that changes by at most one
gear in a step of time. Step by step, the search keeps every place in the film that can be reached in each
gear, so the first arrival that it finds is the earliest.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.interpolate import PPoly

from camplan_ros.jit import Array
from camplan_ros.offline.curve import Curve
from camplan_ros.offline.world import TICK, KnownWorld, to_solids

_SLOWEST_TO_LOOK = 0.02  # m/s: a view that flips, straight up or down, would ask for a standstill
_IN_BENDS = 0.9  # the share of the acceleration that a bend may take
_SPARE_REACH = 0.1  # of the reach: the spacing of the places that are tested, and kept on top of it
_MOST_GEARS = 24


class SpeedProfile:
    """How far along the curve the vehicle is at each time up to `duration`.

    `speed` and `acceleration` limit the vectors' lengths, and `turn_rate` how fast the (N, 2) `views` change.
    """

    def __init__(
        self, curve: Curve, views: Array, speed: float, acceleration: float, turn_rate: float
    ) -> None:
        steps = np.diff(curve.stations)
        bends = np.maximum(np.maximum(curve.curvatures[1:], curve.curvatures[:-1]), 1e-12)
        turns = np.maximum(np.linalg.norm(np.diff(views, axis=0), axis=1) / steps, 1e-12)
        looking = np.maximum(turn_rate / turns, _SLOWEST_TO_LOOK)
        squares = np.minimum(np.minimum(speed, looking) ** 2, _IN_BENDS * acceleration / bends)
        squares = np.concatenate([[0], np.minimum(squares[1:], squares[:-1]), [0]])
        squares = _within_reach(squares, steps, bends, acceleration)
        speeds = np.sqrt(_within_reach(squares[::-1], steps[::-1], bends[::-1], acceleration)[::-1])
        seconds = 2 * steps / (speeds[1:] + speeds[:-1])
        coefficients = [np.diff(speeds) / (2 * seconds), speeds[:-1], curve.stations[:-1]]
        self._station_at = PPoly(np.array(coefficients), np.append(0, seconds.cumsum()))
        self._quickest = float(self._station_at.x[-1])

        # The stations can miss the peak of a bend, so the result is measured, and slowed by any excess.
        times, interval = np.linspace(0, self._quickest, math.ceil(self._quickest / 0.01) + 3, retstep=True)
        points = curve.at(self._station_at(times))
        fastest, hardest = (np.linalg.norm(np.diff(points, n, axis=0), axis=1).max() for n in (1, 2))
        excess = max(fastest / speed, math.sqrt(hardest / acceleration)) / interval
        self.duration = self._quickest * max(1.0, float(excess)) * 1.002

    def stations(self, times: Array) -> Array:
        return self._station_at(np.clip(times / self.duration, 0, 1) * self._quickest)


def _within_reach(squares: Array, steps: Array, bends: Array, acceleration: float) -> Array:
    """The squared speeds, lowered to what the acceleration that the bends leave over can build up."""
    reached = squares.tolist()
    for index, (step, bend) in enumerate(zip(steps.tolist(), bends.tolist(), strict=True)):
        highest = min(reached[index + 1], reached[index] + 2 * step * acceleration)
        spare = math.sqrt(acceleration**2 - (max(highest, reached[index]) * bend) ** 2)
        reached[index + 1] = min(highest, reached[index] + 2 * step * spare)
    return np.array(reached)


def stations_in_traffic(
    curve: Curve, profile: SpeedProfile, world: KnownWorld, acceleration: float
) -> Array | None:
    """How far along to be at each tick, or None. Changing the rate takes up to `acceleration`."""
    run_up = world.config.vehicle.max_speed / acceleration
    half_step = max(3, math.ceil(run_up / _MOST_GEARS / (2 * TICK)))  # ticks
    step = 2 * half_step * TICK
    gears = math.ceil(run_up / step)
    frame = step / (2 * gears)  # so that a step from gear a to gear b plays a + b frames
    last = math.ceil(profile.duration / frame)
    road = _Blockage(curve, profile.stations(frame * np.arange(last + 2 * gears)), world)

    reached = np.zeros((gears + 1, last + 2 * gears), bool)
    reached[:, 0] = True  # the film begins at rest, so any rate will do
    history: list[tuple[int, Array]] = []
    for now in range(math.ceil((profile.duration + world.patience) / step) + 2):
        first = max(0, math.floor((now * step - world.patience) / frame) - 2 * gears)
        window = slice(first, min(2 * gears * now + 1, reached.shape[1]))
        ticks = range(max(0, (2 * now - 1) * half_step), (2 * now + 1) * half_step + 1)
        states = reached[:, window] & road.free(window, gears, ticks)
        if not states.any():
            return None
        history.append((first, np.packbits(states, axis=1)))
        for gear, beyond in np.argwhere(states[:, max(last - first, 0) :])[-1:]:
            rates = _gears_taken(history, int(gear), max(last, first) + int(beyond)) / gears
            each_tick = np.interp(
                np.arange(2 * half_step * now + 1), 2 * half_step * np.arange(now + 1), rates
            )
            played = np.append(0, np.cumsum(each_tick[1:] + each_tick[:-1]) * TICK / 2)
            return profile.stations(played[: np.searchsorted(played, profile.duration) + 1])
        reached = _one_step_on(states, first, reached.shape[1])
    return None


class _Blockage:
    """Which frames of the film the movers block."""

    def __init__(self, curve: Curve, stations: Array, world: KnownWorld) -> None:
        self._site, spacing = world, _SPARE_REACH * world.reach
        self._points = curve.at(np.linspace(0, curve.length, math.ceil(curve.length / spacing) + 1))
        self._point_of = np.rint(stations / curve.length * (len(self._points) - 1)).astype(int)

    def free(self, window: slice, gears: int, ticks: range) -> Array:
        """For each gear and frame: whether all that is passed within half a step is clear in those ticks."""
        frames, passing = np.arange(window.start, window.stop), np.arange(1, gears + 2)[:, None]
        behind = self._point_of.take(frames - passing, mode="clip")
        ahead = self._point_of.take(frames + passing, mode="clip")
        first, traffic = behind.min(), self._site.traffic
        movers = np.vstack([traffic.at_tick(tick) for tick in ticks])
        # Between two ticks, a fast mover passes closer than it is at either.
        wanted = math.hypot((1 + _SPARE_REACH) * self._site.reach, traffic.stride(ticks[0]) / 2)
        blocked = to_solids(movers, self._points[first : ahead.max() + 1], wanted) < wanted
        blocked_before = np.append(0, blocked.cumsum())
        return blocked_before[ahead + 1 - first] == blocked_before[behind - first]


def _one_step_on(states: Array, first: int, frames: int) -> Array:
    gears, width = states.shape
    reached = np.zeros((gears, frames + 2 * gears), bool)
    for gear in range(gears):
        for before in range(max(gear - 1, 0), min(gear + 2, gears)):
            reached[gear, first + before + gear :][:width] |= states[before]
    return reached[:, :frames]


def _gears_taken(history: list[tuple[int, Array]], gear: int, frame: int) -> Array:
    """The gear at each step of a path to that last state. High gears late mean that it waits early."""
    taken = [gear]
    for first, packed in history[-2::-1]:
        states = np.unpackbits(packed, axis=1)
        for before in (gear + 1, gear, gear - 1):
            column = frame - gear - before - first
            if 0 <= before < len(states) and 0 <= column < states.shape[1] and states[before, column]:
                gear, frame = before, column + first
                break
        taken.append(gear)
    return np.array(taken[::-1])
