"""One tracked thing: an upright cylinder under a constant-velocity Kalman filter, and its spheres."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.kalman import corrected, predicted
from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import (
    Vector,
    add,
    along,
    bisect,
    bounds,
    capped,
    dot,
    norm,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from camplan_ros.geometry.welzl import enclosing_ball
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.outline import ROUND, Outline, center_of
from camplan_ros.world.movers import SPREAD, STAMP, UNTIL, VELOCITY

MOST_CIRCLES = EDGES = 16
NORMALS = np.array([(math.cos(turn), math.sin(turn), 0.0) for turn in np.arange(EDGES) * math.tau / EDGES])
LEVEL, VERTICAL = 0, 1  # the rows of `uncertainty`
_ACCELERATION = 2.5  # m/s^2, one sigma
_FIRST_SPEED = 3.0  # m/s, one sigma
_NIMBLEST = 0.3  # m/s by which one detection may change a known velocity, from rest
_CREEPING, _STEADY_PACE, _DRIVING = 0.2, 0.4, 2.0  # metres a second
_JUST_NOW = 2.0  # seconds
_SMALLEST = 0.3  # metres of radius and half height together
_LANE_SPARE = 0.25  # metres
_GROUNDED = 0.3  # metres
_TALLEST, _HALF_A_WALKER = 2.4, 0.7  # metres
_SLIVER, _PAIR = 0.17, 0.6  # metres of radius: less than any walker; and more than most single things

TRACK_RECORD = np.dtype(
    [
        ("state", np.float64, (2, 3)),  # the centre, and its velocity
        ("uncertainty", np.float64, (2, 3)),  # variance of the place, covariance, variance of the speed
        ("half_width", np.float64),  # as the sensor sees it
        ("half_height", np.float64),
        ("edges", np.float64, (EDGES, 2)),  # how far it reaches along each of the NORMALS, and how surely
        ("radius", np.float64),
        ("circles", np.float64, (MOST_CIRCLES, 3)),  # its footprint: x and y from the centre, and radius
        ("circle_count", np.int64),
        ("landmark", np.float64, (1, 5)),  # a point of its surface, when it was there, and its range
        ("born_at", np.float64),
        ("seen_at", np.float64),
        ("moved_at", np.float64),  # when it last took or left space
        ("number", np.int32),
        ("detections", np.int32),
        ("long_for", np.int32),  # detections for which it still counts as long, as a cyclist is from behind
        ("steady", np.int32),  # how sure its width is, in detections
        ("motion_count", np.int32),
        ("drifts", np.int32),  # scans in which it only seemed to move, which proves nothing
        ("misses", np.int32),  # scans in a row that looked at its place and saw nothing
        ("travelled", np.bool_),  # it has had a speed that no error of the pose explains
    ],
    align=True,
)
MOST_LEVELS = 6


@lean_kernel
def begin(track: Any, outline: Outline, now: float) -> None:
    set_row(track.state, 0, center_of(outline, outline.half_width))
    set_row(track.state, 1, (0.0, 0.0, 0.0))
    set_row(track.uncertainty, LEVEL, (0.1**2, 0.0, _FIRST_SPEED**2))
    set_row(track.uncertainty, VERTICAL, (0.15**2, 0.0, 1.0))
    track.half_width, track.half_height = outline.half_width, outline.half_height
    track.radius = max(outline.half_width, outline.half_depth)
    track.seen_at, track.moved_at, track.landmark[0, 3] = now, -math.inf, -math.inf
    track.born_at, track.detections, track.travelled = now, 1, False
    track.motion_count = track.drifts = track.misses = track.circle_count = track.steady = track.long_for = 0


@lean_kernel
def predict(track: Any, seconds: float) -> None:
    set_row(track.state, 0, along(row(track.state, 0), row(track.state, 1), seconds))
    for axis, acceleration in ((LEVEL, _ACCELERATION), (VERTICAL, 0.7 * _ACCELERATION)):
        noise = 0.1 * acceleration**2 * seconds
        set_row(track.uncertainty, axis, predicted(row(track.uncertainty, axis), seconds, noise))


@lean_kernel
def is_round(track: Any) -> bool:
    """Whether it is small, and has shown the same size for long enough to be told from a neighbour."""
    return track.radius <= ROUND and track.steady >= 3


@lean_kernel
def may_be_two(track: Any) -> bool:
    """Whether it is wide, and no car. If that falls into pieces, two things have more likely parted."""
    return track.radius > _PAIR and (track.state[1, 2] != 0.0 or norm(row(track.state, 1)) < _DRIVING)


@lean_kernel
def is_aloft(track: Any, ground: float) -> bool:
    return track.state[0, 2] - track.half_height - ground > _GROUNDED


@lean_kernel
def is_upright(track: Any) -> bool:
    """As a person is."""
    return track.half_height > 2.2 * track.radius


@lean_kernel
def moves_steadily(track: Any, ground: float) -> bool:
    """Whether a ball or a walker has kept its size and a pace. It may be too slow to be seen taking space."""
    is_ball = is_aloft(track, ground) and track.half_height > 0.6 * track.radius
    has_the_shape = (
        track.radius > _SLIVER and 2 * track.half_height < _TALLEST if is_upright(track) else is_ball
    )
    return has_the_shape and is_round(track) and norm(row(track.state, 1)) > _STEADY_PACE


@lean_kernel
def keep_level(track: Any, ground: float) -> None:
    """What stands on the ground, or is upright, neither rises nor sinks."""
    is_a_group = (
        track.half_height > _HALF_A_WALKER and track.state[0, 2] + track.half_height - ground < _TALLEST
    )
    if is_upright(track) or is_a_group or not is_aloft(track, ground):
        track.state[1, 2] = 0.0


@lean_kernel
def weigh_in(track: Any, axis: int, innovation: Vector, sigma: float) -> None:
    covariance, place_gain, speed_gain = corrected(row(track.uncertainty, axis), sigma**2)
    set_row(track.state, 0, along(row(track.state, 0), innovation, place_gain))
    velocity, change = row(track.state, 1), scale(innovation, speed_gain)
    # However the detection jumps, as when a neighbour hides or joins it, the thing itself has inertia.
    most = _NIMBLEST + 0.15 * norm(velocity) if track.detections > 3 else math.inf
    set_row(track.state, 1, add(velocity, capped(change, most)))
    # A velocity that has just changed much may have been misled, as by a neighbour.
    misled = (speed_gain * norm(innovation)) ** 2 * (track.detections > 2)
    set_row(track.uncertainty, axis, along(covariance, (0.0, 0.0, 1.0), misled))


@lean_kernel
def outside(track: Any, point: Vector) -> float:
    """Metres from the track's cylinder to `point`; negative inside, by the depth from its side."""
    x, y, z = sub(point, row(track.state, 0))
    beside, above = math.sqrt(x * x + y * y) - track.radius, abs(z) - track.half_height
    return beside if above <= 0.0 else math.sqrt(max(beside, 0.0) ** 2 + above**2)


@lean_kernel
def is_driving(track: Any) -> bool:
    """Whether it is a car or a cyclist, whose side slides along itself and so seems to stand."""
    return track.long_for > 0 and track.state[1, 2] == 0.0 and norm(row(track.state, 1)) > _DRIVING


@lean_kernel
def is_in_lane(track: Any, point: Vector, ahead: float, behind: float) -> bool:
    """Whether `point` lies on its footprint, drawn out by so many metres `ahead` and `behind`."""
    forward, offset = unit(row(track.state, 1)), sub(point, row(track.state, 0))
    inside = -0.7 < offset[2] + track.half_height < 2 * track.half_height + 0.3
    for edge in range(EDGES if inside else 0):
        normal = row(NORMALS, edge)
        lengthwise = max(ahead * dot(normal, forward), -behind * dot(normal, forward))
        inside &= dot(normal, offset) < track.edges[edge, 0] + _LANE_SPARE + lengthwise
    return inside


@lean_kernel
def is_alongside(track: Any, point: Vector) -> bool:
    """Whether `point` lies on a car that the track follows. Its side, seen at a graze, comes in strips."""
    return is_driving(track) and is_in_lane(track, point, 1.2, 1.2)


@lean_kernel
def is_sizeable(track: Any, planar: bool) -> bool:
    """Whether it is more than a leaf or a piece of wire. A `planar` laser shows only thin legs."""
    return planar or (track.radius + track.half_height > _SMALLEST and track.half_height > _SMALLEST / 2.5)


@lean_kernel
def has_travelled(track: Any, error: float, now: float) -> bool:
    """Whether its speed is more than a misplacement by `error` metres could feign."""
    x, y, z = row(track.state, 1)
    return (norm((x, y, z / 2)) - _CREEPING) * min(now - track.born_at, 1.0) > error


@lean_kernel
def has_passed_over(track: Any, point: Vector, height: float) -> bool:
    """Whether it has just passed over `point`, which is at most a `height` above its foot."""
    x, y, z = sub(point, row(track.state, 0))
    if not -0.7 < z + track.half_height < height:
        return False
    back = -_JUST_NOW * track.state[1, 0], -_JUST_NOW * track.state[1, 1], 0.0
    share = min(max(dot((x, y, 0.0), back) / max(dot(back, back), 1e-9), 0.0), 1.0)
    return norm(along((x, y, 0.0), back, -share)) < min(track.radius, 1.0) + 0.1


@lean_kernel
def reach_of_trail(track: Any) -> float:
    """Level metres from its centre, beyond which it has passed over nothing, and its lane does not lie."""
    extent = min(track.radius, 1.0)
    for edge in range(EDGES):
        extent = max(extent, track.edges[edge, 0])
    return (extent + _LANE_SPARE + _JUST_NOW * norm(row(track.state, 1))) / math.cos(math.pi / EDGES)


@lean_kernel
def position_sigma(track: Any) -> float:
    """One sigma of its level place, in metres."""
    return math.sqrt(track.uncertainty[LEVEL, 0])


@kernel
def fit_footprint(track: Any, points: Array, first: int, end: int) -> None:
    """One circle for a round thing, and Welzl circles along a long one. It flattens the points."""
    if track.radius <= ROUND:
        set_row(track.circles, 0, (0.0, 0.0, track.radius))
        track.circle_count = 1
        return
    points[first:end, 2] = 0.0
    ends, depth, count = np.empty(end - first + 1, np.int64), 1, 0
    ends[0], largest = end, max(ROUND, track.radius / 3)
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
    center, vague = row(track.state, 0), min(0.6 * position_sigma(track), 0.45)
    for circle in range(track.circle_count):
        x, y, radius = row(track.circles, circle)
        half = max(0.0, track.half_height - radius * (1.0 if track.circle_count == 1 else 0.5))
        levels = 1 if half < 0.25 * radius else min(math.ceil(2 * half / (1.2 * radius)) + 1, MOST_LEVELS)
        spacing = 2 * half / max(levels - 1, 1)
        padded = radius + half if levels == 1 else math.hypot(radius, spacing / 2)
        for level in range(levels):
            z = center[2] + spacing * (level - (levels - 1) / 2)
            set_row(movers, count, (center[0] + x, center[1] + y, z))
            movers[count, RADIUS] = vague + padded
            set_row(movers, count, row(track.state, 1), VELOCITY)
            movers[count, SPREAD] = min(0.1 + 0.6 * math.sqrt(track.uncertainty[LEVEL, 2]), 1.0)
            movers[count, STAMP], movers[count, UNTIL] = now, math.inf
            count += 1
    return count
