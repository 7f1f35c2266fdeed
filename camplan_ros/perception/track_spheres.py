"""The spheres of a track: a stack on each circle of its footprint."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import (
    bisect,
    bounds,
    row,
    set_row,
    sub,
)
from camplan_ros.geometry.welzl import enclosing_ball
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.outline import ROUND
from camplan_ros.perception.tracks import LEVEL, MOST_CIRCLES, position_sigma
from camplan_ros.world.movers import SPREAD, STAMP, UNTIL, VELOCITY

MOST_LEVELS = 6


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
            movers[count, SPREAD] = min(0.1 + 0.6 * math.sqrt(track.uncertainty[LEVEL, 2]), 1.0)
            movers[count, STAMP], movers[count, UNTIL] = now, math.inf
            count += 1
    return count
