"""The closed loop of a flight through a scene, and its record. `fly` runs it in this process."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from camplan_ros.files.obstacles import Solid
from camplan_ros.files.scene import Scene
from camplan_ros.jit import Array
from camplan_ros.navigator import Navigator
from camplan_ros.sim.simulation import ROUNDING, Simulation
from camplan_ros.state import Setpoint

FRAME_PERIOD = 0.1  # seconds
RESTING_SPEED = 0.1  # m/s
LINGER = 3.0  # seconds for which a subject is watched after it has stopped
RANGE = (0.5, 1.5)  # times target.distance
HALF_VIEW = math.radians(30)  # from the camera's axis to the edge of its picture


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
    score: FollowScore = field(init=False)

    def __post_init__(self) -> None:
        self.score = FollowScore(self.simulation.scene.config.target.distance)

    def log(self, setpoint: Setpoint) -> None:
        """Note the simulation's present state, and the setpoint that answers it."""
        self.times.append(self.simulation.time)
        self.positions.append(self.simulation.vehicle.position)
        self.clearances.append(self.simulation.clearance())
        self.setpoints.append(setpoint)
        if subject := self.simulation.subject:
            sight = subject.place_at(self.time) - self.positions[-1]
            self.score.log(sight, setpoint.gaze.world_from_camera[:3, 0], self.simulation.sees_subject())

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
            return self._is_time_up and self.score.ends_in_range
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


@dataclass
class FollowScore:
    """One entry for each of evenly spaced moments. `wanted` and `distances` are metres to the subject."""

    wanted: float
    distances: list[float] = field(default_factory=list)
    in_view: list[bool] = field(default_factory=list)

    def log(self, sight: Array, camera_axis: Array, unhidden: bool) -> None:
        """`sight` runs from the vehicle to the subject. `camera_axis` is a unit vector in the same frame."""
        self.distances.append(float(np.linalg.norm(sight)))
        is_in_picture = float(sight @ camera_axis) >= self.distances[-1] * math.cos(HALF_VIEW)
        self.in_view.append(unhidden and is_in_picture)

    @property
    def range(self) -> tuple[float, float]:
        return RANGE[0] * self.wanted, RANGE[1] * self.wanted

    @property
    def ends_in_range(self) -> bool:
        return bool(self.distances) and self._is_in_range(self.distances[-1])

    @property
    def share_in_view(self) -> float:
        return sum(self.in_view) / len(self.in_view)

    @property
    def share_in_range(self) -> float:
        return sum(map(self._is_in_range, self.distances)) / len(self.distances)

    def summary(self) -> list[str]:
        """Lines of a report; none before the first entry."""
        if not self.distances:
            return []
        near, far = self.range
        return [
            f"  in view          {self.share_in_view:.0%} of the time",
            f"  in range         {self.share_in_range:.0%} of the time ({near:g} to {far:g} m)",
        ]

    def _is_in_range(self, distance: float) -> bool:
        return self.range[0] <= distance <= self.range[1]


def fly(scene: Scene, on_tick: Callable[[Flight], object] | None = None) -> Flight:
    """Fly from the start until arrival, contact or the time limit. `on_tick` sees the record grow."""
    simulation = Simulation(scene)
    flight, navigator = Flight(simulation), Navigator(scene.config)
    if scene.subject is None:
        navigator.set_route([scene.goal])

    def step() -> Setpoint:
        for scan in simulation.new_scans():
            navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, times=scan.times)
        for update in simulation.new_updates():
            navigator.set_target(update.position, update.stamp)
        began = perf_counter()
        setpoint = navigator.step(simulation.odometry(), simulation.time)
        flight.tick_times.append(perf_counter() - began)
        return setpoint

    def planner_state() -> tuple[Array, Array, Array]:
        return np.column_stack(navigator.obstacles), navigator.rays, navigator.path

    return run_closed_loop(flight, step, planner_state, simulation.advance, on_tick)


def run_closed_loop(
    flight: Flight,
    step: Callable[[], Setpoint],
    planner_state: Callable[[], tuple[Array, Array, Array]],
    advance: Callable[[Setpoint], None],
    on_tick: Callable[[Flight], object] | None,
) -> Flight:
    """Tick until the flight is over. `planner_state` gives a `Frame`'s spheres, rays and path."""
    while True:
        flight.log(setpoint := step())
        if flight.wants_frame:
            flight.log_frame(*planner_state())
        if on_tick:
            on_tick(flight)
        if flight.over:
            return flight
        advance(setpoint)
