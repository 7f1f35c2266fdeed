"""What the viewer shows. Metres and seconds, in one world frame with z up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.jit import Array
from camplan_ros.state import Obstruction, Setpoint


def _none(*shape: int) -> Array:
    return np.empty((0, *shape))


@dataclass(frozen=True)
class Keyframe:
    """`spheres` are (M, 7), as x, y, z, radius, vx, vy, vz. The `caption` is plain text.

    `points` (N, 3) are the latest scan's, the `path` is (K, 3), and `rays` are (R, 2, 3). Each of the
    `movers` is the convex hull of its (V, 3) points.
    """

    time: float
    caption: str
    position: Array
    yaw: float
    spheres: Array
    points: Array = field(default_factory=lambda: _none(3))
    path: Array = field(default_factory=lambda: _none(3))
    rays: Array = field(default_factory=lambda: _none(2, 3))
    movers: Sequence[Array] = ()
    obstruction: Obstruction | None = None
    goal: Array | None = None


@dataclass(frozen=True)
class Timeline:
    """`keyframes` in order of time. `points` (N, 3), and the hulls of the `solids`, show in all of them.

    `stops` are times by their names. The view `opens_at` a time, close to the vehicle; or at the start.
    """

    title: str
    vehicle: VehicleConfig
    keyframes: Sequence[Keyframe]
    points: Array = field(default_factory=lambda: _none(3))
    solids: Sequence[Array] = ()
    stops: Mapping[str, float] = field(default_factory=dict)
    opens_at: float | None = None

    @property
    def track(self) -> Array:
        return np.array([keyframe.position for keyframe in self.keyframes])


def caption_of(setpoint: Setpoint, clearance: float) -> str:
    gap = f", clearance {clearance:.2f} m" if np.isfinite(clearance) else ""
    return f"{setpoint.status.name}: {np.linalg.norm(setpoint.velocity):.1f} m/s{gap}\n{setpoint.reason}"


def at_most(count: int, rows: Array) -> Array:
    """A sample that is the same each time. A stride would keep only some of a lidar's beams."""
    return rows if len(rows) <= count else rows[np.random.default_rng(0).permutation(len(rows))[:count]]
