"""The true world that a plan is smoothed in, timed in and checked against. Metres and seconds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers, SceneGround, Solid
from camplan_ros.jit import Array
from camplan_ros.offline.solids import solid_table, to_solids
from camplan_ros.sim.movers import Mover
from camplan_ros.sim.worlds import to_ground

TICK = 0.02  # seconds between two poses of a plan

# From (N, 3) points to the nearest surface. It need not be exact beyond the second argument.
Distances = Callable[[Array, float], Array]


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
            for what, distance in distances.items():
                if distance < self.reach - 1e-9:
                    where = "inside" if distance <= 0 else f"only {distance:.3g} m from"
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
