"""Turns a route into a timed path, from standing to standing. Metres, seconds and radians."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from camplan_ros.errors import CamplanError
from camplan_ros.files.tum import tum_file
from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.offline.curve import Curve, along, stations_of
from camplan_ros.offline.timing import SpeedProfile
from camplan_ros.walkers.animation.locomotion import WalkPath
from camplan_ros.walkers.bodies import Posture
from camplan_ros.walkers.obstacle_map import ObstacleMap, Part
from camplan_ros.walkers.routes import GraphPath, by_roadmap, ladder_curve, level_curve

TICK = 0.02
LONGEST = 900.0
ACCELERATION = 2.2
TURN_RATE = 2.8

_PAUSE = 0.5  # of standing, at each end
_SHARPEST = math.radians(120)  # of a corner that is taken without stopping
_IN_BENDS = 0.85  # the share of the acceleration that a bend may take
_BEND, _CELL = 1.4, 0.05  # metres over which the speed in a bend is evened out, and in which steps
_GRAIN = 0.01  # metres to which a curve is matched with its parts
_LOOK_AHEAD = 400  # grains


class _PoseSample(NamedTuple):
    position: Array
    heading: float
    posture: str
    obstacle: str = ""


class Stretch(NamedTuple):
    """The ticks from `first` to `last`, in one posture and at one obstacle, if any."""

    first: int
    last: int
    posture: str
    obstacle: str


class TimedWalk(NamedTuple):
    path: WalkPath
    stretches: list[Stretch]

    @property
    def stations(self) -> Array:
        return stations_of(self.path.positions)

    def tum(self) -> bytes:
        turns = Rotation.from_rotvec(np.outer(self.path.headings, (0, 0, 1))).as_quat()
        return tum_file(self.path.times, self.path.positions, turns)


def timed_walk(
    route: GraphPath, obstacles: ObstacleMap, speeds: Mapping[str, float], legs: float = 0.0
) -> TimedWalk:
    """`speeds` are by posture, and `legs` is the radius of the cylinder round the lower body."""
    if (seconds := sum(metres / speeds[name] for name, metres in route.postures)) > LONGEST:
        raise CamplanError(f"The walk takes over {seconds:,.0f} s. Keep to {LONGEST:g}: plan it in parts.")
    samples: list[_PoseSample] = []
    for leg in _legs([part for edge in route.edges for part in by_roadmap(edge, obstacles.body, legs)]):
        ahead = _timed(leg, obstacles, speeds)
        if samples:
            samples += _turn(samples[-1], ahead[0], on_ladder=_is_ladder(leg[0]))
        samples += ahead
    first, last = (
        [end._replace(posture="stand", obstacle="") if end.posture == obstacles.body.gait.name else end]
        * round(_PAUSE / TICK)
        for end in (samples[0], samples[-1])
    )
    return _gathered(first + samples + last)


def _is_ladder(part: Part) -> bool:
    return bool(part.passage and part.passage.kind == "hillside" and part.obstacle == part.passage.label)


def _legs(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """What is walked without a stop. It stops at each end of a ladder, and to turn back."""
    leg: list[Part] = []
    for part in parts:
        if part.length < _GRAIN / 10:
            continue
        if leg and (_is_ladder(part) or _is_ladder(leg[-1]) or _turns_back(leg[-1], part)):
            yield leg
            leg = []
        leg.append(part)
    yield leg


def _turns_back(before: Part, after: Part) -> bool:
    headings = _heading(before.points[-1] - before.points[-2]), _heading(after.points[1] - after.points[0])
    return abs(wrapped(headings[1] - headings[0])) > _SHARPEST


def _timed(leg: Sequence[Part], obstacles: ObstacleMap, speeds: Mapping[str, float]) -> list[_PoseSample]:
    if ladder := _is_ladder(leg[0]) and leg[0].passage:
        curve = ladder_curve(leg[0].points)
        heights, owners = curve.points[:, 2], np.zeros(len(curve.points), dtype=int)
        # It faces the rungs, also on its way down.
        facing = ladder.direction if np.ptp(heights) > _GRAIN else curve.tangents[0]
        headings = np.full(len(heights), _heading(facing))
    else:
        curve = level_curve(leg, list(obstacles.floors.values()), obstacles.body)
        heights, owners = _matched(curve, leg)
        headings = np.unwrap(np.arctan2(curve.tangents[:, 1], curve.tangents[:, 0]))
    names = [part.posture.name for part in leg if isinstance(part.posture, Posture)]
    limits = np.array([speeds[name] for name in names])[owners]
    if not ladder:
        limits = np.minimum(limits, _speeds_in_bends(curve, limits.max()))
    steps = np.diff(stations_of(np.column_stack([curve.points[:, :2], heights])))
    # SpeedProfile keeps its "views" from changing by over 1 a second. Here they are the seconds that are due.
    due = np.append(0, np.cumsum(steps / limits[1:]))[:, None]
    profile = SpeedProfile(curve, due, float(limits.max()), ACCELERATION, 1.0)
    stations = profile.stations(TICK * np.arange(math.ceil(profile.duration / TICK) + 1))
    positions = np.column_stack([curve.at(stations)[:, :2], np.interp(stations, curve.stations, heights)])
    owned = owners[np.searchsorted(curve.stations, stations).clip(max=len(owners) - 1)]
    rows = zip(positions, np.interp(stations, curve.stations, headings), owned, strict=True)
    return [
        _PoseSample(position, heading, names[owner], leg[owner].obstacle) for position, heading, owner in rows
    ]


def _speeds_in_bends(curve: Curve, fastest: float) -> Array:
    """At each station. It slows once for a bend, and not for each corner of it."""
    bends = np.maximum(curve.curvatures, 1e-9)
    speeds = np.minimum(np.minimum(TURN_RATE / bends, np.sqrt(_IN_BENDS * ACCELERATION / bends)), fastest)
    cells = (curve.stations / _CELL).astype(int)
    slowest = np.full(cells[-1] + 1, fastest)
    np.minimum.at(slowest, cells, speeds)
    span = round(_BEND / _CELL) | 1
    evened = uniform_filter1d(minimum_filter1d(slowest, span), span)
    return np.minimum(np.interp(curve.stations / _CELL - 0.5, np.arange(len(evened)), evened), speeds)


def _matched(curve: Curve, leg: Sequence[Part]) -> tuple[Array, Array]:
    """The height at each of the curve's stations, and the part that it is in.

    The match only moves on, since a path may cross over itself.
    """
    grains = [along(one.points, np.linspace(0, one.length, int(one.length / _GRAIN) + 2)) for one in leg]
    points, owners = np.vstack(grains), np.repeat(np.arange(len(leg)), [len(one) for one in grains])
    nearest = [0]
    for point in curve.points[1:, :2]:
        ahead = points[nearest[-1] : nearest[-1] + _LOOK_AHEAD, :2]
        nearest.append(nearest[-1] + int(np.linalg.norm(ahead - point, axis=1).argmin()))
    return points[nearest, 2], owners[nearest]


def _turn(before: _PoseSample, after: _PoseSample, on_ladder: bool) -> list[_PoseSample]:
    """On the spot, and off the ladder."""
    angle = wrapped(after.heading - before.heading)
    shares = np.linspace(0, 1, math.ceil(1.5 * abs(angle) / TURN_RATE / TICK) + 1)[1:]
    spot = (before if on_ladder else after)._replace(position=after.position)
    return [spot._replace(heading=before.heading + angle * s * s * (3 - 2 * s)) for s in shares]


def _gathered(samples: Sequence[_PoseSample]) -> TimedWalk:
    positions, headings, postures, _ = zip(*samples, strict=True)
    path = WalkPath(TICK * np.arange(len(samples)), np.array(positions), np.unwrap(headings), postures)
    stretches, first = [], 0
    for (posture, obstacle), run in groupby(samples, lambda sample: (sample.posture, sample.obstacle)):
        last = first + len(list(run))
        stretches.append(Stretch(first, min(last, len(samples) - 1), posture, obstacle))
        first = last
    return TimedWalk(path, stretches)


def _heading(direction: Array) -> float:
    return math.atan2(direction[1], direction[0])
