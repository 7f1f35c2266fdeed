"""The only code that makes a trajectory current. It checks a real vehicle's every one, in every mode."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from camplan_ros.geometry.vectors import ZERO
from camplan_ros.motion.collision_check import MOVER, mover_risk, rolling_risk, static_risk
from camplan_ros.motion.knots import Knot, flying, knot_at
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.motion.vehicle import Vehicle
from camplan_ros.motion.wheels import moved_onto
from camplan_ros.world.space import Space

_STANDING_FOR = 1.5  # seconds from now, for which the place where a short trajectory ends must stay clear


class Verdict(NamedTuple):
    purpose: Purpose  # of the candidate that was taken
    hazards: int  # that stopped the last one to make progress, as in `collision_check`


class _Risk(NamedTuple):
    """Ordered: what is known to stand there is never traded for a zone, nor that for a mover.

    A robot on wheels that cannot keep clear of a mover meets it at rest.
    """

    solid: float
    static: float
    rolling: float
    moving: float
    hazards: int


class SafetyGate:
    """`current` holds the setpoint."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self.restart(flying(ZERO, ZERO, ZERO))

    def restart(self, knot: Knot) -> None:
        """Brake from a `knot` in a new frame. The `select` of the same tick checks that too."""
        self.current = Trajectory.of(self._vehicle.braking(knot), self._vehicle.limits)

    def advance(self, seconds: float) -> None:
        current = self.current
        self.current = current._replace(age=current.age + seconds, knot=current.knot_in(seconds))

    def move_onto(self, anchor: Knot) -> None:
        """Shift and turn the trajectory of a vehicle that obeys only its twist."""
        spline = moved_onto(self.current.spline, self.current.knot, anchor)
        self.current = self.current._replace(spline=spline, knot=anchor)

    def select(self, candidates: Iterable[Candidate], space: Space) -> Verdict:
        """Take the first that is safe. If none is, take the least risky of them and the current one."""
        refused, hazards = [], 0
        for candidate in candidates:
            if candidate.spline is not None and not len(candidate.spline):
                continue
            trajectory = self._trajectory_of(candidate)
            own = space if candidate.margin is None else space._replace(margin=candidate.margin)
            if candidate.unchecked or not (found := _risk_of(trajectory, own, candidate.roomy).hazards):
                self.current = trajectory
                return Verdict(candidate.purpose, hazards)
            refused.append((trajectory, candidate.purpose))
            hazards = hazards if candidate.braking else found
        refused.append((self.current, refused[-1][1] if self.current.braking else self.current.purpose))
        self.current, purpose = min(refused, key=lambda each: _risk_of(each[0], space, False)[:-1])
        return Verdict(purpose, hazards)

    def _trajectory_of(self, candidate: Candidate) -> Trajectory:
        spline, purpose, local_path, braking, *_ = candidate
        if spline is None:
            return self.current
        return Trajectory(spline, self._vehicle.limits, knot_at(spline, 0), purpose, local_path, braking)


def _risk_of(trajectory: Trajectory, space: Space, roomy: bool) -> _Risk:
    spline, age = trajectory.spline, trajectory.age
    static, hazards = static_risk(space, spline, age, trajectory.limits, roomy)
    solid = static
    if len(space.fence.zones):  # From inside a zone, the same depth in a wall would pass as no closer.
        bare = space._replace(fence=space.fence._replace(zones=space.fence.zones[:0]))
        solid, more = static_risk(bare, spline, age, trajectory.limits, roomy)
        hazards |= more
    seconds = max(spline[-1, 0] - age, _STANDING_FOR)
    moving = mover_risk(space, spline, age, seconds) if len(space.movers) else 0.0
    rolling = rolling_risk(space, spline, age) if moving and space.flat else 0.0
    return _Risk(solid, static, rolling, moving, hazards | (MOVER if moving else 0))
