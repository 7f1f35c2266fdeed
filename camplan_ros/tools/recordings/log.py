"""What happened in a replay. Times are seconds from its start."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.jit import Array
from camplan_ros.sim.worlds import Footprint
from camplan_ros.state import Status
from camplan_ros.tools.viewer.timeline import Keyframe
from camplan_ros.world.snapshot import Spheres

MOST_KEYFRAMES = 400
_MOST_FAULTS = 20  # kinds of them; a text with a number in it can differ every time


class Tick(NamedTuple):
    time: float
    status: Status
    recorded_speed: float
    setpoint_speed: float
    clearance: float  # metres from the recorded vehicle to the nearest sphere
    seconds: float  # of computing


class ScanTiming(NamedTuple):
    """A scan that Perception took in."""

    time: float
    sensor: str
    seconds: float  # of computing


@dataclass
class Log:
    """`keyframes` are `keyframe_period` apart, which grows so that a long bag needs no more memory."""

    ticks: list[Tick] = field(default_factory=list)
    scans: list[ScanTiming] = field(default_factory=list)
    keyframes: list[Keyframe] = field(default_factory=list)
    keyframe_period: float = 0.1
    reasons: dict[Status, str] = field(default_factory=dict)
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)  # by topic and cause
    notes: list[str] = field(default_factory=list)

    def wants_keyframe(self, time: float) -> bool:
        return not self.keyframes or time > self.keyframes[-1].time + 0.99 * self.keyframe_period

    def add_keyframe(self, keyframe: Keyframe) -> None:
        self.keyframes.append(keyframe)
        if len(self.keyframes) > MOST_KEYFRAMES:
            self.keyframes, self.keyframe_period = self.keyframes[::2], 2 * self.keyframe_period

    def add_fault(self, topic: str, cause: str) -> None:
        """Causes that differ only in their numbers count as one."""
        alike = (known for known in self.faults if known[0] == topic and _words(known[1]) == _words(cause))
        key = next(alike, (topic, cause))
        if key in self.faults or len(self.faults) < _MOST_FAULTS:
            self.faults[key] += 1

    def column(self, name: str) -> Array:
        """That field of every tick."""
        return np.array([getattr(tick, name) for tick in self.ticks])

    @property
    def shares(self) -> dict[Status, float]:
        """Of the ticks, the greatest first."""
        counts = Counter(tick.status for tick in self.ticks)
        return {status: count / len(self.ticks) for status, count in counts.most_common()}

    @property
    def warnings(self) -> list[str]:
        dropped = [f"{count:,} dropped on {topic}: {cause}" for (topic, cause), count in self.faults.items()]
        return [*self.notes, *dropped]

    @property
    def figures(self) -> dict[str, str]:
        closest = min(self.ticks, key=lambda tick: tick.clearance)
        least = f"{closest.clearance:.2f} m at {closest.time:.1f} s"
        return {
            "time": f"{self.ticks[-1].time:.1f} s",
            "scans": f"{len(self.scans):,}",
            "least clearance": least if math.isfinite(closest.clearance) else "no sphere at its height",
            "scan time": _spread([scan.seconds for scan in self.scans]),
            "tick time": _spread([tick.seconds for tick in self.ticks]),
        }


def _words(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def _spread(seconds: list[float]) -> str:
    p50, p99 = 1e3 * np.percentile(seconds, (50, 99))
    return f"{p50:.2f} ms median, {p99:.2f} ms p99"


def clearance_of(vehicle: VehicleConfig, position: Array, yaw: float, spheres: Spheres) -> float:
    """Metres from the body to the nearest sphere; on wheels, to the nearest at its height. Else infinite."""
    centers, radii, _ = spheres
    if vehicle.wheeled:
        bases = centers - np.outer(radii, (0, 0, 1))
        gaps = Footprint.of(vehicle, position, yaw).to_cylinders(bases, radii, 2 * radii)
    else:
        gaps = np.linalg.norm(centers - position, axis=1) - radii - vehicle.body_radius
    return float(gaps.min(initial=math.inf))
