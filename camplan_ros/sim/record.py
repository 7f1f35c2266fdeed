"""What happened on a flight."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from camplan_ros.files.obstacles import Solid
from camplan_ros.jit import Array
from camplan_ros.sim.simulation import ROUNDING, Simulation
from camplan_ros.sim.watching import Watch
from camplan_ros.state import Setpoint

FRAME_PERIOD = 0.1  # seconds
RESTING_SPEED = 0.1  # m/s
LINGER = 3.0  # seconds for which a subject is watched after it has stopped


@dataclass(frozen=True)
class Frame:
    """Where the true movers were at a tick, and what the planner held.

    `spheres` are (M, 7), as x, y, z, radius, vx, vy, vz; `rays` are (R, 2, 3), and the `path` is (K, 3).
    """

    tick: int
    yaw: float
    movers: Sequence[Solid]
    spheres: Array
    rays: Array
    path: Array


@dataclass
class Flight:
    """The record of a flight, with one entry a tick in each list but `frames` and `tick_times`.

    `tick_times` are the seconds of computing that ticks took. A flight ends at rest on its goal, soon
    after its subject has stopped, at its first contact, or at the scene's time limit.
    """

    simulation: Simulation
    times: list[float] = field(default_factory=list)
    positions: list[Array] = field(default_factory=list)
    clearances: list[float] = field(default_factory=list)
    setpoints: list[Setpoint] = field(default_factory=list)
    tick_times: list[float] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    reported_tick_time: tuple[float, float] | None = None
    watch: Watch = field(init=False)

    def __post_init__(self) -> None:
        self.watch = Watch(self.simulation.scene.config.target.distance)

    def log(self, setpoint: Setpoint) -> None:
        """Note the simulation's present state, and the setpoint that answers it."""
        self.times.append(self.simulation.time)
        self.positions.append(self.simulation.vehicle.position)
        self.clearances.append(self.simulation.clearance())
        self.setpoints.append(setpoint)
        if subject := self.simulation.subject:
            sight = subject.place_at(self.time) - self.positions[-1]
            self.watch.log(sight, setpoint.gaze.world_from_camera[:3, 0], self.simulation.sees_subject())

    def log_frame(self, spheres: Array, rays: Array, path: Array) -> None:
        """Keep a copy of what the planner holds at the tick just logged."""
        yaw, movers = self.simulation.vehicle.yaw, self.simulation.world.moving
        self.frames.append(Frame(len(self.times) - 1, yaw, movers, *map(np.array, (spheres, rays, path))))

    @property
    def wants_frame(self) -> bool:
        due = self.times[self.frames[-1].tick] + FRAME_PERIOD if self.frames else 0.0
        return self.time + ROUNDING >= due or self.over

    @property
    def time(self) -> float:
        return self.times[-1]

    @property
    def track(self) -> Array:
        """The true positions, (T, 3)."""
        return np.array(self.positions)

    @property
    def least_clearance(self) -> float:
        return min(self.clearances)

    @property
    def tick_time(self) -> tuple[float, float]:
        """The median and the 99th percentile in seconds: as a node last reported them, or as timed here."""
        p50, p99 = self.reported_tick_time or np.percentile(self.tick_times, [50, 99])
        return float(p50), float(p99)

    @property
    def remaining(self) -> float:
        """Metres from the goal by odometry, in a straight line; on wheels, as seen from above."""
        scene, position = self.simulation.scene, self.simulation.in_odometry(self.positions[-1])
        return math.hypot(*(position - scene.goal)[: 2 if scene.config.vehicle.wheeled else 3])

    @property
    def arrived(self) -> bool:
        """At rest on the goal, or in range of the subject when the time is up."""
        if self.simulation.subject:
            return self._is_time_up and self.watch.ends_in_range
        resting = float(np.linalg.norm(self.simulation.vehicle.velocity)) < RESTING_SPEED
        return resting and self.remaining <= self.simulation.scene.config.target.tolerance

    @property
    def touched(self) -> bool:
        return self.clearances[-1] <= 0

    @property
    def over(self) -> bool:
        return self.arrived or self.touched or self._is_time_up

    @property
    def _is_time_up(self) -> bool:
        subject = self.simulation.subject
        end = min(self.simulation.scene.time_limit, subject.duration + LINGER if subject else math.inf)
        return self.time + ROUNDING >= end
