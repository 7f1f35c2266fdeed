"""One tracked thing: an upright cylinder under a constant-velocity Kalman filter, and its spheres."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import (
    Vector,
    along,
    bisect,
    bounds,
    dot,
    left_and_up,
    norm,
    row,
    set_row,
    sub,
    unit,
)
from camplan_ros.geometry.welzl import enclosing_ball
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.capsule_fit import fit_capsule
from camplan_ros.world.movers import SPREAD, STAMP, UNTIL, VELOCITY

MOST_CIRCLES, MOST_LEVELS = 16, 6
_LEVEL, _VERTICAL = 0, 1  # the rows of `doubt`
_ACCELERATION = 2.5  # m/s^2, one sigma
_FIRST_SPEED = 3.0  # m/s, one sigma
_GROUNDED = 0.3  # metres
_TRAVELLING = 1.0  # metres a second, from which a long thing points the way that it goes
_ROUND = 0.7  # metres; a narrower thing is taken to be as deep as it is wide, and gets one circle

TRACK_RECORD = np.dtype(
    [
        ("state", np.float64, (2, 3)),  # the centre, and its velocity
        ("doubt", np.float64, (2, 3)),  # variance of the place, covariance, variance of the speed
        ("half_width", np.float64),  # as the sensor sees it
        ("half_height", np.float64),
        ("half_sides", np.float64, 2),  # of a long thing, along and across its travel
        ("radius", np.float64),
        ("circles", np.float64, (MOST_CIRCLES, 3)),  # its footprint: x and y from the centre, and radius
        ("circle_count", np.int64),
        ("witness", np.float64, (1, 4)),  # a point of its surface, and when it was there
        ("seen_at", np.float64),
        ("stirred_at", np.float64),  # when it last took or left space
        ("number", np.int32),
        ("sightings", np.int32),
        ("steady", np.int32),  # how sure its width is, in sightings
        ("stirrings", np.int32),
        ("misses", np.int32),  # scans in a row that looked at its place and saw nothing
    ],
    align=True,
)


class Outline(NamedTuple):
    """Points as the sensor sees them. The middle of a silhouette, unlike a centroid, ignores the view."""

    front: Vector  # the middle of their width and height, at their least depth
    forward: Vector  # level, away from the sensor
    half_width: float
    half_height: float
    half_depth: float
    range: float


@lean_kernel
def outline_of(points: Array, first: int, end: int, eye: Vector) -> Outline:
    low, high = bounds(points, first, end)
    forward = unit(((low[0] + high[0]) / 2 - eye[0], (low[1] + high[1]) / 2 - eye[1], 0.0))
    left, _ = left_and_up(forward)
    near, far, right, leftmost = math.inf, -math.inf, math.inf, -math.inf
    for index in range(first, end):
        offset = sub(row(points, index), eye)
        near, far = min(near, dot(offset, forward)), max(far, dot(offset, forward))
        right, leftmost = min(right, dot(offset, left)), max(leftmost, dot(offset, left))
    x, y, _ = along(along(eye, forward, near), left, (right + leftmost) / 2)
    front = x, y, (low[2] + high[2]) / 2
    depth = norm(sub(front, eye))
    half_width, half_height = (leftmost - right) / 2, (high[2] - low[2]) / 2
    # The true edge lies about half a beam's spacing beyond the last return.
    half_width, half_height = half_width + 0.02 + 0.004 * depth, half_height + 0.02 + 0.01 * depth
    return Outline(front, forward, half_width, half_height, (far - near) / 2, depth)


@lean_kernel
def center_of(outline: Outline, half_width: float) -> Vector:
    return along(outline.front, outline.forward, max(outline.half_depth, min(half_width, _ROUND)))


@lean_kernel
def begin(track: Any, outline: Outline, now: float) -> None:
    set_row(track.state, 0, center_of(outline, outline.half_width))
    set_row(track.state, 1, (0.0, 0.0, 0.0))
    set_row(track.doubt, _LEVEL, (0.1**2, 0.0, _FIRST_SPEED**2))
    set_row(track.doubt, _VERTICAL, (0.15**2, 0.0, 1.0))
    track.half_width, track.half_height = outline.half_width, outline.half_height
    track.radius = max(outline.half_width, outline.half_depth)
    track.half_sides[:] = min(track.radius, _ROUND)
    track.seen_at, track.stirred_at, track.witness[0, 3] = now, -math.inf, -math.inf
    track.sightings, track.stirrings, track.misses, track.circle_count, track.steady = 1, 0, 0, 0, 0


@lean_kernel
def predict(track: Any, seconds: float) -> None:
    set_row(track.state, 0, along(row(track.state, 0), row(track.state, 1), seconds))
    for axis, acceleration in ((_LEVEL, _ACCELERATION), (_VERTICAL, 0.7 * _ACCELERATION)):
        place, both, speed = row(track.doubt, axis)
        noise = 0.1 * acceleration**2 * seconds
        place += seconds * (2 * both + seconds * (speed + noise / 3))
        set_row(track.doubt, axis, (place, both + seconds * (speed + noise / 2), speed + noise))


@lean_kernel
def is_round(track: Any) -> bool:
    """Whether it is small, and has shown the same size for long enough to be told from a neighbour."""
    return track.radius <= _ROUND and track.steady >= 3


@lean_kernel
def correct(track: Any, points: Array, first: int, end: int, eye: Vector, cut: bool) -> None:
    """Take in a sighting. One that is smaller than the track, or `cut` by the view's edge, says less."""
    outline = outline_of(points, first, end, eye)
    narrower, shorter = track.half_width - outline.half_width, track.half_height - outline.half_height
    whole = abs(narrower) < 0.06 + 0.004 * outline.range and abs(shorter) < 0.08 + 0.02 * outline.range
    center, level, vertical = row(track.state, 0), 0.03 + 0.004 * outline.range, 0.04 + 0.012 * outline.range
    fitted, share = center, 0.0
    if track.radius <= _ROUND and track.sightings > 2 and (cut or not whole):
        fitted, share = fit_capsule(points, first, end, center, track.half_width, track.half_height)
    if max(track.radius, outline.half_depth) > _ROUND and math.hypot(*row(track.state, 1)[:2]) > _TRAVELLING:
        x, y, _ = _offset_of_box(track, points, first, end, eye)
        offset, level, vertical = (
            (x, y, _beyond(outline.front[2] - center[2], shorter)),
            2 * level,
            2 * vertical,
        )
    elif share > 0.7:
        offset, level, vertical = sub(fitted, center), 1.7 * level, 1.7 * vertical
    else:
        offset = sub(center_of(outline, max(track.half_width, outline.half_width)), center)
        left, _ = left_and_up(outline.forward)
        x, y, _ = along(offset, left, _beyond(dot(offset, left), narrower) - dot(offset, left))
        offset = x, y, _beyond(offset[2], shorter)
        level, vertical = math.hypot(level, narrower), math.hypot(vertical, shorter) + (0.15 if cut else 0.0)
    _weigh_in(track, _LEVEL, (offset[0], offset[1], 0.0), level)
    _weigh_in(track, _VERTICAL, (0.0, 0.0, offset[2]), vertical)
    track.steady = min(track.steady + 1, 8) if abs(narrower) < 0.08 else max(track.steady - (not cut), 0)
    shrinking = 0.02 if cut or share > 0.7 else 0.2
    track.half_width -= narrower * (shrinking if narrower > 0.0 and not whole else 0.4)
    track.half_height -= shorter * (shrinking / 2 if shorter > 0.0 and not whole else 0.4)
    track.radius = max(track.half_width, outline.half_depth)
    if track.radius <= _ROUND:
        track.half_sides[:] = track.radius
    track.sightings, track.misses = track.sightings + 1, 0


@lean_kernel
def _offset_of_box(track: Any, points: Array, first: int, end: int, eye: Vector) -> Vector:
    """How far a car is off its prediction, by the sides that face the `eye`: its far ones are hidden."""
    heading, offset = unit((track.state[1, 0], track.state[1, 1], 0.0)), (0.0, 0.0, 0.0)
    for side, axis in enumerate((heading, left_and_up(heading)[0])):
        center, low, high = row(track.state, 0), math.inf, -math.inf
        for index in range(first, end):
            reach = dot(sub(row(points, index), center), axis)
            low, high = min(low, reach), max(high, reach)
        viewpoint, half = dot(sub(eye, center), axis), track.half_sides[side]
        away, larger = 1.0 if viewpoint < low else -1.0 if viewpoint > high else 0.0, (high - low) / 2 - half
        error = (
            low + half
            if away > 0.0
            else high - half
            if away < 0.0
            else _beyond((low + high) / 2, abs(larger))
        )
        growth = larger * (1.0 if larger > 0.0 else 0.05)
        # Learning its size moves its centre, and must not pass for speed.
        shift = (
            away * growth if away else math.copysign(min(max(growth, 0.0), abs(low + high) / 2), low + high)
        )
        set_row(track.state, 0, along(center, axis, shift))
        track.half_sides[side], offset = half + growth, along(offset, axis, error)
    return offset


@lean_kernel
def keep_level(track: Any, ground: float) -> None:
    """What stands on the ground, or is as upright as a person, neither rises nor sinks."""
    foot = track.state[0, 2] - track.half_height
    if foot - ground < _GROUNDED or track.half_height > 2.2 * track.radius:
        track.state[1, 2] = 0.0


@lean_kernel
def _beyond(offset: float, hidden: float) -> float:
    """The part of an `offset` that `hidden` metres of the shape cannot explain."""
    return math.copysign(max(abs(offset) - max(hidden - 0.03, 0.0), 0.0), offset)


@lean_kernel
def _weigh_in(track: Any, axis: int, innovation: Vector, sigma: float) -> None:
    place, both, speed = row(track.doubt, axis)
    place_gain, speed_gain = place / (place + sigma**2), both / (place + sigma**2)
    set_row(track.state, 0, along(row(track.state, 0), innovation, place_gain))
    set_row(track.state, 1, along(row(track.state, 1), innovation, speed_gain))
    set_row(track.doubt, axis, (place * (1 - place_gain), both * (1 - place_gain), speed - speed_gain * both))


@lean_kernel
def outside(track: Any, point: Vector) -> float:
    """Metres from the track's cylinder to `point`; negative inside, by the depth from its side."""
    x, y, z = sub(point, row(track.state, 0))
    beside, above = math.hypot(x, y) - track.radius, abs(z) - track.half_height
    return beside if above <= 0.0 else math.hypot(max(beside, 0.0), above)


@lean_kernel
def was_underfoot(track: Any, point: Vector) -> bool:
    """Whether it has just passed over `point`. Beams cannot clear that: the ground is too close behind."""
    x, y, z = sub(point, row(track.state, 0))
    if not -0.7 < z + track.half_height < 0.3:
        return False
    back = -1.2 * track.state[1, 0], -1.2 * track.state[1, 1], 0.0
    share = min(max(dot((x, y, 0.0), back) / max(dot(back, back), 1e-9), 0.0), 1.0)
    return norm(along((x, y, 0.0), back, -share)) < min(track.radius, 1.0) + 0.1


@lean_kernel
def place_doubt(track: Any) -> float:
    """One sigma of its level place, in metres."""
    return math.sqrt(track.doubt[_LEVEL, 0])


@kernel
def fit_footprint(track: Any, points: Array, first: int, end: int) -> None:
    """One circle for a round thing, and Welzl circles along a long one. It flattens the points."""
    if track.radius <= _ROUND:
        set_row(track.circles, 0, (0.0, 0.0, track.radius))
        track.circle_count = 1
        return
    points[first:end, 2] = 0.0
    ends, depth, count = np.empty(end - first + 1, np.int64), 1, 0
    ends[0], largest = end, max(_ROUND, track.radius / 3)
    while depth:
        center, radius = enclosing_ball(points, first, ends[depth - 1])
        if radius <= largest or count + depth >= MOST_CIRCLES:
            x, y, _ = sub(center, row(track.state, 0))
            set_row(track.circles, count, (x, y, max(radius + 0.05, 0.3)))
            first, depth, count = ends[depth - 1], depth - 1, count + 1
        else:
            low, high = bounds(points, first, ends[depth - 1])
            ends[depth], depth = bisect(points, first, ends[depth - 1], low, high), depth + 1
    track.circle_count = count


@lean_kernel
def write_spheres(track: Any, now: float, movers: Array, count: int) -> int:
    """Stack spheres on each circle, into `movers` from row `count`. Returns the new count."""
    center, vague = row(track.state, 0), min(0.5 * place_doubt(track), 0.3)
    for circle in range(track.circle_count):
        x, y, radius = row(track.circles, circle)
        half = max(0.0, track.half_height - radius * (1.0 if track.circle_count == 1 else 0.5))
        levels = 1 if half < 0.25 * radius else min(math.ceil(2 * half / (1.2 * radius)) + 1, MOST_LEVELS)
        spacing = 2 * half / max(levels - 1, 1)
        for level in range(levels):
            set_row(
                movers,
                count,
                (center[0] + x, center[1] + y, center[2] + spacing * (level - (levels - 1) / 2)),
            )
            movers[count, RADIUS] = vague + (
                radius + half if levels == 1 else math.hypot(radius, spacing / 2)
            )
            set_row(movers, count, row(track.state, 1), VELOCITY)
            movers[count, SPREAD] = min(0.1 + 0.6 * math.sqrt(track.doubt[_LEVEL, 2]), 1.0)
            movers[count, STAMP], movers[count, UNTIL] = now, math.inf
            count += 1
    return count
