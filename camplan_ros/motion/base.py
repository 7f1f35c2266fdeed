"""What all vehicles' motion shares: a spline that always ends at rest, and is checked on every tick."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from enum import Enum, auto

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.task import Task
from camplan_ros.motion.candidates import NO_DODGE, following
from camplan_ros.motion.chase import Chase
from camplan_ros.motion.costs import HORIZON
from camplan_ros.motion.evasion import Evasion
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.leash import Leash
from camplan_ros.motion.local_path import NO_PATH, LocalPath
from camplan_ros.motion.spline import sample
from camplan_ros.motion.verify import risk_of
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.state import Status, VehicleState
from camplan_ros.world.sight import Subject
from camplan_ros.world.space import Space

AT_REST = 0.3  # metres a second below which measured motion is noise or drift
_CRUISE = 0.995  # of the speed limit


class Kind(Enum):
    FOLLOWING = auto()
    ARRIVING = auto()
    STOPPING = auto()


class Motion(ABC):
    """Call `advance` and `measure` each tick, and then one of `follow`, `chase`, `stop` and `wait`.

    `knot` is the setpoint, `lift` metres below where it is in the world.
    """

    leash: Leash
    lift = 0.0
    _way: tuple[Space, Array, Limits] | None  # what the last `follow` was given

    def _begin(self, knot: Knot) -> None:
        self.knot, self._evasion, self._chase = knot, Evasion(), Chase()
        self._brake_afresh()

    @property
    def position(self) -> Vector:
        return self.knot.position

    @property
    def world_position(self) -> Vector:
        x, y, z = self.knot.position
        return x, y, z + self.lift

    @property
    def speed(self) -> float:
        return math.hypot(*self.knot.velocity)

    @property
    @abstractmethod
    def at_rest(self) -> bool: ...

    @abstractmethod
    def heading_in(self, seconds: float) -> tuple[float, float]:
        """The yaw, from -pi to pi, and its rate."""

    @abstractmethod
    def measure(self, state: VehicleState, task: Task | None, pulling: bool) -> None:
        """Compare with sound odometry. `pulling` says that the `task` is being carried out."""

    @abstractmethod
    def restart_at(self, state: VehicleState) -> None:
        """Odometry has jumped: brake from where the vehicle now is."""

    @abstractmethod
    def follow(self, space: Space, path: Array, speed_share: float) -> Status | None:
        """Go along `path` as fast as is safe, up to a share of the limit. Says why, if it cannot move on."""

    @abstractmethod
    def turn_to(self, yaw: float) -> bool:
        """Call it after `follow`, at the goal. True once the vehicle has that heading."""

    @abstractmethod
    def wait(self, space: Space, state: VehicleState, pulling: bool) -> None:
        """Keep the setpoint with a vehicle that does not follow."""

    @abstractmethod
    def twist(self, state: VehicleState | None) -> Array:
        """Forward, left, up and yaw rate that take the vehicle after the setpoint; open loop if None."""

    @abstractmethod
    def _outlook(self, space: Space, path: Array, limits: Limits) -> LocalPath:
        """The local path of the next seconds, seen or not."""

    def configure(self, config: Config) -> None:
        self.limits, self._vehicle = Limits.of(config), config.vehicle
        self._commitment = max(0.2, 1.5 / config.control.rate)  # seconds before a spline starts to brake

    def advance(self, seconds: float) -> None:
        self._evasion.advance(seconds)
        self._chase.advance(seconds)
        self._age += seconds
        self.knot = self.state_in(0.0)

    def state_in(self, seconds: float) -> Knot:
        return sample(self._spline, self._age + seconds, self._vehicle.wheeled)

    def intent(self, offsets: Array) -> Array:
        """Where it means to be at `offsets` seconds from now. Its spline brakes sooner, for safety."""
        spline, age = self._spline, self._age
        if self._way and self._kind is Kind.FOLLOWING:
            local_path, limits = self._outlook(*self._way), self._way[2]
            spline, age = following(self.knot, local_path, limits, 1.0, HORIZON, self._evasion.dodge), 0.0
        knots = [sample(spline, age + float(offset), self._vehicle.wheeled) for offset in offsets]
        return np.array([knot.position for knot in knots]) + np.array([0.0, 0.0, self.lift])

    def caught_up(self, state: VehicleState, age: float) -> VehicleState:
        """A better guess at a `state` that was carried forward by `age` seconds, if there is one."""
        return state

    def own_space(self, space: Space) -> Space:
        """`space` as this vehicle meets it."""
        return space

    def head_for(self, space: Space, goal: Vector, yaw: float | None) -> Space:
        """Call it before `follow`, with where and how the path is to end. Returns where to seek that path."""
        return space

    def chase(self, space: Space, shot: Shot) -> Status | None:
        """Manoeuvre round a near subject. Says why, if it cannot."""
        self._local_path, self._way, limits = NO_PATH, None, self._cruising(1.0)
        spline = self._chase.spline(space, self.knot, shot, limits, self._commitment)
        if risk_of(space, spline, 0.0, self.limits, False) <= self._present_risk(space):
            self._take(spline, Kind.FOLLOWING)
            return None
        self._brake(space)
        return Status.BLOCKED if self.speed < 0.05 else None

    def take_over(self, space: Space, subject: Subject) -> Status | None:
        """A status, if this kind has a way of its own to spend this tick of following. A robot has none."""
        return None

    def face(self, subject: Subject) -> None:
        """Call it after `follow` or `chase`. Only what flies can turn without changing its way."""
        return

    def stop(self, space: Space) -> None:
        """Come to rest by the safest way."""
        self._way = None
        self._brake(space)
        self._local_path = NO_PATH

    def _cruising(self, speed_share: float) -> Limits:
        share = max(speed_share * self.leash.speed_share, 0.02)
        return self.limits._replace(speed=_CRUISE * self.limits.speed * share)

    def _evades(self, space: Space, outlook: LocalPath, limits: Limits) -> bool:
        if not self._evasion.is_needed(space, self.knot, outlook, limits, self._commitment):
            return False
        spline = following(self.knot, outlook, limits, 1.0, self._commitment, self._evasion.dodge)
        if risk_of(space, spline, 0.0, self.limits, False) > self._present_risk(space):
            return False
        self._take(spline, Kind.FOLLOWING)
        return True

    def _brake(self, space: Space) -> None:
        present = self._present_risk(space)
        if self._kind is Kind.STOPPING and present == 0.0:
            return
        limits, splines = self.limits, (self._braking(self._local_path), self._braking(NO_PATH))
        risks = [risk_of(space, spline, 0.0, limits, False) for spline in splines]
        if min(risks) <= present:
            self._take(splines[risks.index(min(risks))], Kind.STOPPING)

    def _brake_afresh(self) -> None:
        self._local_path, self._way = NO_PATH, None
        self._take(self._braking(NO_PATH), Kind.STOPPING)

    def _braking(self, local_path: LocalPath) -> Array:
        return following(self.knot, local_path, self.limits, 0.0, 0.0, NO_DODGE)

    def _present_risk(self, space: Space) -> float:
        return risk_of(space, self._spline, self._age, self._made_for, False)

    def _take(self, spline: Array, kind: Kind) -> None:
        self._spline, self._kind, self._age, self._made_for = spline, kind, 0.0, self.limits
