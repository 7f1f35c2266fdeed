"""What every kind of vehicle does: it turns a plan into candidate trajectories, the best first."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.task import Twist
from camplan_ros.motion.chase import Chase
from camplan_ros.motion.evasion import HORIZON, Evasion, SamplingProblem
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import NO_PATH, LocalPath
from camplan_ros.motion.rollout import NO_DODGE, following
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.state import VehicleState
from camplan_ros.world.space import Space

AT_REST = 0.3  # metres a second below which measured motion is noise or drift
_CRUISE = 0.995  # of the speed limit
_SLOWEST = 0.01  # metres a second
_LONGER = 0.5, 1.0  # seconds more before braking, so that a trajectory may end clear of a mover's lane

Candidates = Iterator[Candidate]


class Plan(NamedTuple):
    """What the vehicle is to do on this tick."""

    space: Space
    path: Array = np.empty((0, 3))  # from the setpoint on; none asks for a stop
    speed_share: float = 1.0
    error: float = 0.0  # metres by which the vehicle is beside its setpoint, which narrows every gap
    yaw: float | None = None  # to turn to now, if it can without changing its path
    shot: Shot | None = None  # a subject to keep in view
    engaged: bool = False  # which is near enough to manoeuvre round
    direct: bool = False  # the setpoint goes straight to the path's end, where the vehicle is
    speed: float = math.inf  # m/s along the path, which unlike the share does not hold back a drone's dodge
    look_at: Vector | None = None
    twist: Twist | None = None  # that was commanded; the path is then as much of it as is free


class Vehicle(ABC):
    """Knots lie `lift` metres below their place in the world."""

    lift = 0.0

    def __init__(self, config: Config) -> None:
        self._evasion, self._chase = Evasion(), Chase()
        self.configure(config)

    def configure(self, config: Config) -> None:
        self.limits, self._config = Limits.of(config), config
        self._commitment = max(0.2, 1.5 / config.control.rate)  # seconds before a trajectory starts to brake

    def advance(self, seconds: float, current: Trajectory) -> None:
        """`current` has held for these `seconds`."""
        self._evasion.advance(seconds)
        self._chase.advance(seconds)

    @abstractmethod
    def candidates(self, current: Trajectory, plan: Plan) -> Candidates:
        """Each is asked for only once the gate has refused the last. The final ones brake."""

    @abstractmethod
    def restart(self, state: VehicleState, setpoint: Knot | None) -> Knot:
        """The setpoint on the vehicle: at the start, or in place of one that a jump has left behind."""

    @abstractmethod
    def heading(self, current: Trajectory, seconds: float = 0.0) -> tuple[float, float]:
        """The setpoint's yaw, from -pi to pi, and its rate, some `seconds` on."""

    @abstractmethod
    def faces(self, current: Trajectory, yaw: float) -> bool: ...

    @abstractmethod
    def twist(self, current: Trajectory, state: VehicleState | None) -> Array:
        """Forward, left, up and yaw rate that take the vehicle after the setpoint; open loop if None."""

    @abstractmethod
    def _outlook(self, current: Trajectory, plan: Plan) -> LocalPath:
        """The local path of the next seconds, seen or not."""

    def anchor(self, state: VehicleState, setpoint: Knot) -> Knot | None:
        """The pose onto which the trajectory must be moved, if the vehicle obeys no position."""
        return None

    def predicted(self, state: VehicleState, age: float) -> VehicleState:
        """A better guess at a `state` that was carried forward by `age` seconds, if there is one."""
        return state

    def own_space(self, space: Space, position: Vector) -> Space:
        """`space` as this vehicle meets it, from its `position` in the world."""
        return space

    def search_space(self, space: Space, goal: Vector, yaw: float | None) -> Space:
        """Where to seek a path that is to end at `goal`, heading `yaw`."""
        return space

    def in_world(self, position: Vector) -> Vector:
        return position[0], position[1], position[2] + self.lift

    def braking(self, knot: Knot, local_path: LocalPath = NO_PATH) -> Array:
        return following(knot, local_path, self.limits, 0.0, 0.0, NO_DODGE)

    def intent(self, current: Trajectory, plan: Plan | None, offsets: Array) -> Array:
        """Where it means to be at `offsets` seconds from now. Its trajectory brakes sooner, for safety."""
        if (
            plan
            and len(plan.path)
            and not plan.engaged
            and current.purpose in (Purpose.FOLLOW, Purpose.EVADE)
        ):
            outlook, limits = self._outlook(current, plan), self._cruising(plan)
            spline = following(current.knot, outlook, limits, 1.0, HORIZON, self._evasion.dodge)
            current = Trajectory.of(spline, limits)
        return np.array([self.in_world(current.knot_in(float(offset)).position) for offset in offsets])

    def _cruising(self, plan: Plan) -> Limits:
        return self.limits._replace(speed=_CRUISE * self.limits.speed * max(plan.speed_share, 0.02))

    def _pacing(self, plan: Plan) -> Limits:
        """For the path."""
        limits = self._cruising(plan)
        return limits._replace(speed=min(limits.speed, max(plan.speed, _SLOWEST)))

    def _commitments(self, plan: Plan) -> list[float]:
        return [self._commitment + more for more in (0.0, *_LONGER)[: 3 if len(plan.space.movers) else 1]]

    def _needs_a_dodge(self, current: Trajectory, plan: Plan, outlook: LocalPath) -> bool:
        limits, pace = self._cruising(plan), self._pacing(plan).speed
        return self._evasion.is_needed(
            SamplingProblem(plan.space, current.knot, outlook, limits, self._commitment, pace)
        )

    def _dodges(self, current: Trajectory, plan: Plan, outlook: LocalPath) -> Candidates:
        for seconds in self._commitments(plan):
            spline = following(current.knot, outlook, self._cruising(plan), 1.0, seconds, self._evasion.dodge)
            yield Candidate(spline, Purpose.EVADE, outlook)

    def _chases(self, current: Trajectory, plan: Plan, shot: Shot) -> Candidates:
        knot, limits = current.knot, self._cruising(plan)
        watching = self._chase.update(plan.space, knot, shot, plan.path, limits, self._commitment)
        for seconds in self._commitments(plan):
            yield Candidate(
                following(knot, watching, limits, 1.0, seconds, self._chase.dodge), Purpose.FOLLOW
            )

    def _steps(
        self,
        current: Trajectory,
        plan: Plan,
        local_path: LocalPath,
        share: float,
        margin: float | None = None,
    ) -> Candidates:
        """Along `local_path`, at a `share` of its speeds."""
        for seconds in self._commitments(plan)[:: 2 if math.isclose(share, 1.0) else 3]:
            spline = following(current.knot, local_path, self._cruising(plan), share, seconds, NO_DODGE)
            yield Candidate(spline, Purpose.FOLLOW, local_path, roomy=True, margin=margin)

    def _stops(
        self, current: Trajectory, purpose: Purpose, local_path: LocalPath, margin: float | None = None
    ) -> Candidates:
        """Go on braking; or brake along `local_path`, or in a straight line."""
        if current.braking:
            yield Candidate(None, purpose, braking=True, margin=margin)
        for each in (local_path, NO_PATH)[local_path is NO_PATH :]:
            yield Candidate(self.braking(current.knot, each), purpose, braking=True, margin=margin)
