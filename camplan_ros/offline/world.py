"""The true world that a plan is smoothed in, timed in and checked against. Metres and seconds.

Distances to solids are exact, and negative inside.
The simulator measures them by its own code, which the tests judge a plan with.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Box, Cylinder, Numbers, SceneGround, Solid
from camplan_ros.geometry.vectors import Vector, distance, dot, norm, row, scale, sub
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.sim.movers import Mover
from camplan_ros.sim.worlds import to_ground

TICK = 0.02  # seconds between two poses of a plan

# From (N, 3) points to the nearest surface. It need not be exact beyond the second argument.
Distances = Callable[[Array, float], Array]
_HALF, _KIND, _DETAIL, _BOUND = 3, 6, 7, 8  # columns after the centre; the detail is a yaw or a radius
_BOX, _CYLINDER, _CAPSULE = range(3)
_RUN = 32  # points that follow each other on a path, and so share the solids near them


class Traffic:
    """All that moves. Its state at one moment is a table of solids, a row for each mover."""

    def __init__(self, movers: Sequence[Mover] = ()) -> None:
        self.movers = movers
        self._unmoved = solid_table([mover.solid for mover in movers])
        self._centers: dict[int, Array] = {}

    def at(self, time: float) -> Array:
        table = self._unmoved.copy()
        table[:, :3] += np.reshape([mover.offset_at(time) for mover in self.movers], (-1, 3))
        return table

    def at_tick(self, tick: int) -> Array:
        """As `at`, but remembered, since every path asks about the same moments."""
        if tick not in self._centers:
            self._centers[tick] = self.at(tick * TICK)[:, :3].copy()
        return np.hstack([self._centers[tick], self._unmoved[:, 3:]])

    def stride(self, tick: int) -> float:
        """How far the fastest mover goes in that tick."""
        moves = self.at_tick(tick + 1)[:, :3] - self.at_tick(tick)[:, :3]
        return float(np.linalg.norm(moves, axis=1).max(initial=0.0))


@dataclass(frozen=True)
class KnownWorld:
    """`config` gives the vehicle, the margin and the fence. A plan may lose `patience` seconds to traffic.

    A map has (2, 3) `bounds`, and is `flat` if the distances to it are the same at every height.
    """

    config: Config
    standing: Distances
    traffic: Traffic = field(default_factory=Traffic)
    patience: float = 0.0
    bounds: Array | None = None
    flat: bool = False

    @property
    def reach(self) -> float:
        """How far the position has to stay from every surface."""
        return self.config.vehicle.body_radius + self.config.safety.margin

    @property
    def corners(self) -> tuple[Array, Array]:
        """The lowest and the highest corner of the fence."""
        box = self.config.fence
        return np.array([box.min_x, box.min_y, box.min_z]), np.array([box.max_x, box.max_y, box.max_z])

    def distances(self, points: Array, enough: float = math.inf) -> Array:
        """From (N, 3) points to what stands still, keep-out zones included."""
        return np.minimum(self.standing(points, enough), self._to_zones(points))

    def check_ends(self, start: Numbers, goal: Numbers) -> None:
        """Raises CamplanError unless the vehicle may be at both."""
        if math.dist(start, goal) < 1e-3:
            raise CamplanError(f"The start and the goal are both at {_text(start)}. Move one of them.")
        for name, place in (("start", start), ("goal", goal)):
            point, (low, high) = np.array([place], dtype=float), self.corners
            for axis in np.flatnonzero((point[0] < low) | (point[0] > high)):
                raise CamplanError(
                    f"The {name}, {_text(place)}, is outside the fence, whose {'xyz'[axis]} runs from "
                    f"{low[axis]:g} to {high[axis]:g}. Move it, or widen the fence."
                )
            distances = {
                "an obstacle or the ground": self.standing(point, math.inf)[0],
                "a keep-out zone": self._to_zones(point)[0],
            }
            if name == "start":
                distances["a moving obstacle at time 0"] = to_solids(self.traffic.at(0), point, math.inf)[0]
            for what, gap in distances.items():
                if gap < self.reach - 1e-9:
                    where = "inside" if gap <= 0 else f"only {gap:.3g} m from"
                    raise CamplanError(
                        f"The {name}, {_text(place)}, is {where} {what}, but must be {self.reach:g} m "
                        "clear: the vehicle's radius and safety.margin. Move it."
                    )

    def _to_zones(self, points: Array) -> Array:
        nearest = np.full(len(points), math.inf)
        for x, y, radius in np.reshape(self.config.fence.keep_out, (-1, 3)):
            nearest = np.minimum(nearest, np.hypot(points[:, 0] - x, points[:, 1] - y) - radius)
        return nearest


def distances_to_shapes(ground: SceneGround | None, solids: Sequence[Solid]) -> Distances:
    table = solid_table(solids)

    def distances(points: Array, enough: float) -> Array:
        nearest = to_solids(table, np.ascontiguousarray(points), enough)
        return np.minimum(nearest, to_ground(ground, points)) if ground else nearest

    return distances


def _text(place: Numbers) -> str:
    return "(" + ", ".join(f"{number:.10g}" for number in place) + ")"


def solid_table(solids: Sequence[Solid]) -> Array:
    """A row for each solid, which begins with its centre."""
    return np.array([_row(solid) for solid in solids], dtype=float).reshape(-1, _BOUND + 1)


def _row(solid: Solid) -> tuple[float, ...]:
    if isinstance(solid, Box):
        return *solid.center, *np.divide(solid.size, 2), _BOX, solid.yaw, math.hypot(*solid.size) / 2
    if isinstance(solid, Cylinder):
        (x, y, z), up = solid.base, solid.height / 2
        return x, y, z + up, 0, 0, up, _CYLINDER, solid.radius, math.hypot(solid.radius, up)
    half = np.subtract(solid.end, solid.start) / 2
    return *(solid.start + half), *half, _CAPSULE, solid.radius, math.hypot(*half) + solid.radius


@kernel
def to_solids(table: Array, points: Array, enough: float) -> Array:
    """The distance from each of (N, 3) points to the nearest solid, up to `enough`."""
    distances, near = np.empty(len(points)), np.empty(len(table), np.int64)
    for first in range(0, len(points), _RUN):
        end = min(first + _RUN, len(points))
        count = _list_near(table, points, first, end, enough, near)
        for point in range(first, end):
            nearest = enough
            for solid in near[:count]:
                offset = sub(row(points, point), row(table, solid))
                if dot(offset, offset) < (max(nearest, 0.0) + table[solid, _BOUND]) ** 2:
                    nearest = min(nearest, _to_solid(table, solid, offset))
            distances[point] = nearest
    return distances


@lean_kernel
def _list_near(table: Array, points: Array, first: int, end: int, enough: float, near: Array) -> int:
    """Put the solids that may matter to a run of points into `near`, and count them."""
    middle, spread, count = row(points, (first + end) // 2), 0.0, 0
    for point in range(first, end):
        spread = max(spread, distance(row(points, point), middle))
    for solid in range(len(table)):
        offset = sub(middle, row(table, solid))
        if dot(offset, offset) < (spread + max(enough, 0.0) + table[solid, _BOUND]) ** 2:
            near[count], count = solid, count + 1
    return count


@lean_kernel
def _to_solid(table: Array, solid: int, offset: Vector) -> float:
    (x, y, z), detail = offset, table[solid, _DETAIL]
    half = table[solid, _HALF], table[solid, _HALF + 1], table[solid, _HALF + 2]
    if table[solid, _KIND] == _CAPSULE:
        share = min(max(dot(offset, half) / max(dot(half, half), 1e-30), -1.0), 1.0)
        return norm(sub(offset, scale(half, share))) - detail
    if table[solid, _KIND] == _CYLINDER:
        a, b, c = math.hypot(x, y) - detail, -math.inf, abs(z) - half[2]
    else:
        cos, sin = math.cos(detail), math.sin(detail)
        a, b, c = sub((abs(cos * x + sin * y), abs(cos * y - sin * x), abs(z)), half)
    return norm((max(a, 0.0), max(b, 0.0), max(c, 0.0))) + min(max(a, b, c), 0.0)
