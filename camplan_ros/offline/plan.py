"""From any router's paths to one plan: smooth them, rank them, and keep the best that passes the check."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from camplan_ros.errors import CamplanError, NoPathError
from camplan_ros.files.obstacles import Numbers
from camplan_ros.jit import Array
from camplan_ros.offline.bezier import GearSegment
from camplan_ros.offline.curve import Curve
from camplan_ros.offline.smoothing import smoothed
from camplan_ros.offline.timing import SpeedProfile, stations_in_traffic
from camplan_ros.offline.world import TICK, KnownWorld, to_solids

LONGEST = 3600.0  # seconds
_FOR_WAITING = 0.5  # the share of the acceleration that is set aside for giving way

Progress = Callable[[Iterable[Any], str], Iterable[Any]]  # wraps the items of a stage, as tqdm does
_ROUNDING = 1e-6
_LOOKS_A_REACH = 10


@dataclass(frozen=True, eq=False)
class OfflinePlan:
    """Poses in the world frame, a tick apart. Metres, seconds and radians."""

    positions: Array  # (N, 3)
    quaternions: Array  # (N, 4): x, y, z, w of a frame with x ahead and z up
    clearances: Array  # (N,): the true gap round the vehicle's ball
    segments: Sequence[Curve]  # from rest to rest; only a car has several
    tried: Sequence[Curve] = ()

    @property
    def length(self) -> float:
        return sum(curve.length for curve in self.segments)

    @property
    def turning(self) -> float:
        return sum(curve.turning for curve in self.segments)

    @property
    def times(self) -> Array:
        return TICK * np.arange(len(self.positions))


def best_plan(
    paths: Iterable[Array],
    world: KnownWorld,
    by: str = "length",
    look_at: Numbers | None = None,
    progress: Progress = lambda items, _: items,
) -> OfflinePlan:
    """The plan of least "length" or "turning" along one of the (N, 3) `paths`. Raises NoPathError."""
    pulls = (True, False) if world.traffic.movers else (True,)
    tried = [smoothed(path, world, taut) for path in progress(paths, "Searching") for taut in pulls]
    clear = [
        curve for curve in tried if world.distances(curve.points, world.reach).min() >= world.reach - 1e-9
    ]
    if not clear:
        raise NoPathError(
            f"No path was found that keeps {world.reach:g} m, the vehicle's radius and safety.margin, from "
            "every obstacle and stays inside the fence. Lower those, widen the fence, or move an end."
        )
    for curve in progress(_ranked(clear, by), "Timing"):
        if (found := timed_plan(curve, world, look_at)) is not None:
            return replace(found, tried=tried)
    if world.traffic.movers:
        raise NoPathError(
            f"No path was found that misses the moving obstacles, with up to {world.patience:g} s of "
            "waiting. Raise time_limit or the vehicle's limits, or move an end."
        )
    raise NoPathError("No path was found that keeps the margin once it is timed. Lower safety.margin.")


def timed_plan(curve: Curve, world: KnownWorld, look_at: Numbers | None = None) -> OfflinePlan | None:
    """Along that curve; or None if no timing of it passes the check."""
    views, turn_rate = views_along(curve, look_at), _turn_rate(world)
    for stations in _timings(curve, views, world, world.config.vehicle.max_speed):
        positions = curve.at(stations)
        if (clearances := checked_clearances(positions, world)) is not None:
            seen = _views_at(stations, curve, views)
            return OfflinePlan(positions, orientations(seen, turn_rate * TICK), clearances, [curve])
    return None


def driven_plan(segments: Sequence[GearSegment], world: KnownWorld) -> OfflinePlan | None:
    """A car's, which stops between its segments; or None if it fails the check."""
    vehicle, places, sights = world.config.vehicle, [], []
    for curve, backwards in segments:
        speed = min(vehicle.max_speed, vehicle.max_reverse_speed) if backwards else vehicle.max_speed
        views = views_along(curve, None) + np.array([math.pi * backwards, 0])
        stations = next(_timings(curve, views, world, speed))
        places.append(curve.at(stations))
        sights.append(_views_at(stations, curve, views))
    positions, seen = np.vstack(places), np.unwrap(np.vstack(sights), axis=0)
    if (clearances := checked_clearances(positions, world)) is None:
        return None
    curves = [segment.curve for segment in segments]
    return OfflinePlan(positions, orientations(seen, _turn_rate(world) * TICK), clearances, curves)


def _turn_rate(world: KnownWorld) -> float:
    return 0.999 * min(world.config.vehicle.max_yaw_rate, world.config.gaze.max_rate)


def _views_at(stations: Array, curve: Curve, views: Array) -> Array:
    return np.column_stack([np.interp(stations, curve.stations, angle) for angle in views.T])


def _ranked(curves: list[Curve], by: str) -> list[Curve]:
    """Best first, less those that smoothing has made the same."""
    distinct: list[Curve] = []
    for curve in sorted(curves, key=lambda curve: getattr(curve, by)):
        if not (distinct and np.abs(_outline(curve) - _outline(distinct[-1])).max() < 0.01):
            distinct.append(curve)
    return distinct


def _outline(curve: Curve) -> Array:
    return curve.at(np.linspace(0, curve.length, 20))


def _timings(curve: Curve, views: Array, world: KnownWorld, speed: float) -> Iterator[Array]:
    """Metres along the curve at each tick: flat out, and then giving way to what moves."""
    acceleration, turn_rate = world.config.vehicle.max_acceleration, _turn_rate(world)
    check_duration(curve.length, speed)
    profile = SpeedProfile(curve, views, speed, acceleration, turn_rate)
    yield profile.stations(TICK * np.arange(math.ceil(profile.duration / TICK) + 1))
    if world.traffic.movers:
        profile = SpeedProfile(curve, views, speed, (1 - _FOR_WAITING) * acceleration, turn_rate)
        if (stations := stations_in_traffic(curve, profile, world, _FOR_WAITING * acceleration)) is not None:
            yield stations


def check_duration(length: float, speed: float) -> None:
    if length / speed > LONGEST:
        raise CamplanError(
            f"The way is {length:,.0f} m long, which takes over {LONGEST:g} s at {speed:g} m/s. "
            "Plan it in parts, or raise vehicle.max_speed."
        )


def checked_clearances(positions: Array, world: KnownWorld) -> Array | None:
    """The gap round the vehicle's ball from each tick to the next, or None if any rule is broken.

    `positions` is (N, 3), a tick apart from time 0, with the vehicle at rest before and after.
    """
    vehicle, (low, high) = world.config.vehicle, world.corners
    resting = np.vstack([positions[0], positions, positions[-1]])
    speed, acceleration = (
        np.linalg.norm(np.diff(resting, n, axis=0), axis=1).max() / TICK**n for n in (1, 2)
    )
    within_limits = speed <= vehicle.max_speed and acceleration <= vehicle.max_acceleration
    if not (within_limits and (np.abs(positions - np.clip(positions, low, high)) <= _ROUNDING).all()):
        return None
    distances = np.empty(len(positions))
    for tick, (here, there) in enumerate(zip(positions, resting[2:], strict=True)):
        closing = math.dist(here, there) + world.traffic.stride(tick)
        looks = max(math.ceil(closing / world.reach * _LOOKS_A_REACH), 1) if tick < len(positions) - 1 else 1
        shares = np.arange(looks) / looks
        points = here + shares[:, None] * (there - here)
        distances[tick] = world.distances(points).min()
        for share, point in zip(shares, points, strict=True) if world.traffic.movers else ():
            movers = world.traffic.at((tick + share) * TICK) if share else world.traffic.at_tick(tick)
            distances[tick] = to_solids(movers, point[None], distances[tick])[0]
        if distances[tick] < world.reach - _ROUNDING:
            return None
    return distances - vehicle.body_radius


def views_along(curve: Curve, look_at: Numbers | None) -> Array:
    """(N, 2): at each station, the view along the curve or at that point."""
    sights = curve.tangents if look_at is None else look_at - curve.points
    level = np.hypot(sights[:, 0], sights[:, 1])
    # Straight up or down there is no yaw, so it is taken from before and after.
    known = np.flatnonzero(level > 1e-3 * np.abs(sights[:, 2]) + 1e-9)
    yaws = np.unwrap(np.arctan2(sights[known, 1], sights[known, 0]))
    yaws = np.interp(np.arange(len(sights)), known, yaws) if len(known) else np.zeros(len(sights))
    return np.column_stack([yaws, np.arctan2(sights[:, 2], level)])


def orientations(views: Array, most_turn: float) -> Array:
    """(N, 4) quaternions, x y z w, of a frame with x ahead and z up, at most `most_turn` apart.

    Where the views turn faster than that, the turn begins as much too early as it ends too late.
    """
    yaws, elevations = (_lagging(views, most_turn) + _lagging(views[::-1], most_turn)[::-1]).T / 2
    return Rotation.from_euler("ZY", np.column_stack([yaws, -elevations])).as_quat()


def _lagging(views: Array, most_turn: float) -> Array:
    followed = views.copy()
    for index in range(1, len(views)):
        turn = views[index] - followed[index - 1]
        if (angle := np.hypot(*turn)) > most_turn:
            followed[index] = followed[index - 1] + turn * most_turn / angle
    return followed
