"""What happened in a replay. Times are seconds from its start."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from camplan_ros.config import VehicleConfig
from camplan_ros.jit import Array
from camplan_ros.messages.condition import Lack
from camplan_ros.messages.notices import without_figures
from camplan_ros.sim.worlds import Footprint
from camplan_ros.state import Status
from camplan_ros.tools.recordings.stops import Stop, StopFinder
from camplan_ros.tools.viewer.timeline import Keyframe
from camplan_ros.world.snapshot import Spheres

MOST_KEYFRAMES = 400
_LAG = 0.1  # seconds by which a recorded status may follow the request that ends it
_OF_THE_VEHICLE = "NOT_FOLLOWING", "ODOMETRY_FAULT", "NO_CLOCK"
_MOST_FAULTS = 20  # kinds of them; a text with a number in it can differ every time


class Tick(NamedTuple):
    time: float
    status: Status | Lack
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
    reasons: dict[Status | Lack, str] = field(default_factory=dict)
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)  # by topic and cause
    notes: list[str] = field(default_factory=list)
    guess: str = ""  # says so, if the goals are invented
    is_tuned: bool = False  # the user has given parameters or a goal
    replayed: StopFinder = field(default_factory=StopFinder)
    recorded: StopFinder = field(default_factory=StopFinder)
    recorded_statuses: list[tuple[float, str]] = field(default_factory=list)  # each with its start

    def add_note(self, note: str) -> None:
        if note and note not in self.notes:
            self.notes.append(note)

    def note_recorded(self, time: float, status: str, reason: str) -> None:
        """What the recorded node itself said."""
        self.recorded.note(time, status, reason)
        if not self.recorded_statuses or self.recorded_statuses[-1][1] != status:
            self.recorded_statuses.append((time, status))

    def verdict_on(self, recorded: Stop) -> str:
        """What the replay makes of a recorded stop, by its last second."""
        if recorded.status in _OF_THE_VEHICLE:
            return "A replay cannot judge that, as its vehicle moves as it was recorded."
        ticks = [tick for tick in self.ticks if tick.time < recorded.end - _LAG] or self.ticks[:1]
        last = [tick for tick in ticks if tick.time >= max(recorded.start, ticks[-1].time - 1.0)] or ticks[
            -1:
        ]
        status = Counter(tick.status for tick in last).most_common(1)[0][0]
        alike = {status.name, recorded.status} <= {"NO_PATH", "SEARCHING"} or status.name == recorded.status
        for number, stop in enumerate(self.replayed.stops, 1):
            if stop.status == status.name and stop.start <= last[-1].time and last[0].time <= stop.end:
                return f"It recurs, as stop {number}." if alike else f"In its place comes stop {number}."
        if alike or status is Status.SEARCHING:
            return f"The replay has just turned {status.name} by then, so it cannot tell."
        finds = "finds a path, and " if status in (Status.MOVING, Status.ONWARD) else ""
        doubt = "" if self.is_tuned else " Nothing was changed, so its cause is not in the bag."
        return f"It does not recur: the replay {finds}is {status.name}.{doubt}"

    @property
    def moments(self) -> list[Keyframe]:
        """The keyframes, with each stop's own in place of those next to it."""
        stops = [stop.keyframe for stop in self.replayed.stops if stop.keyframe]
        others = [each for each in self.keyframes if all(abs(each.time - stop.time) > 0.15 for stop in stops)]
        return sorted(stops + others, key=lambda keyframe: keyframe.time)

    def wants_keyframe(self, time: float) -> bool:
        return not self.keyframes or time > self.keyframes[-1].time + 0.99 * self.keyframe_period

    def add_keyframe(self, keyframe: Keyframe) -> None:
        self.keyframes.append(keyframe)
        if len(self.keyframes) > MOST_KEYFRAMES:
            self.keyframes, self.keyframe_period = self.keyframes[::2], 2 * self.keyframe_period

    def add_fault(self, topic: str, cause: str) -> None:
        """Causes that differ only in their numbers count as one."""
        alike = (
            known
            for known in self.faults
            if known[0] == topic and without_figures(known[1]) == without_figures(cause)
        )
        key = next(alike, (topic, cause))
        if key in self.faults or len(self.faults) < _MOST_FAULTS:
            self.faults[key] += 1

    def column(self, name: str) -> Array:
        """That field of every tick."""
        return np.array([getattr(tick, name) for tick in self.ticks])

    @property
    def shares(self) -> dict[Status | Lack, float]:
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


def _spread(seconds: list[float]) -> str:
    if not seconds:
        return "none"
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
