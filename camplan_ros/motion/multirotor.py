"""A multirotor's trajectories: Hermite splines, with a heading that turns by itself."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.angles import about_z, turned, wrapped
from camplan_ros.geometry.vectors import ZERO, along, as_vector, between, capped, sub
from camplan_ros.jit import Array
from camplan_ros.motion.evasion import HORIZON
from camplan_ros.motion.heading import LAG, Heading, turn_to_look
from camplan_ros.motion.knots import Knot, flying
from camplan_ros.motion.local_path import LocalPath, local_path_along, point_at
from camplan_ros.motion.rollout import arriving
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.motion.vehicle import AT_REST, Candidates, Plan, Vehicle
from camplan_ros.planning.band import length_of
from camplan_ros.planning.speed_profile import GENTLE
from camplan_ros.state import VehicleState
from camplan_ros.world.sight import Subject

_UNRELATED, _STALLED = 0.5, 0.05  # metres a second
_POSITION_GAIN = 1.5  # per second, in the twist
_LONGEST_TICK = 0.25  # seconds
_ALIGNED = 0.05  # radians from the final heading
_ROUND_TRIP = 0.5  # metres by which a path is longer than the way to its end
_FACING = 0.5  # metres from a viewpoint, within which a sensor need not look along the path


class Multirotor(Vehicle):
    """Each tick continues from the last setpoint, and not from noisy odometry."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._heading = Heading(0.0)

    def advance(self, seconds: float, current: Trajectory) -> None:
        super().advance(seconds, current)
        self._heading.advance(min(seconds, _LONGEST_TICK), self._config.vehicle.max_yaw_rate)

    def candidates(self, current: Trajectory, plan: Plan) -> Candidates:
        if plan.direct or not len(plan.path):
            self._heading.aim = plan.yaw
            yield from self._straight_there(current, plan) if plan.direct else ()
            yield from self._stops(current, Purpose.STOP, current.local_path)
            return
        local_path = local_path_along(plan.space, plan.path, self._pacing(plan), plan.error, 0.0)
        self._turn(current, plan, local_path)
        if plan.shot and plan.engaged:
            yield from self._chases(current, plan, plan.shot)
        elif len(plan.space.movers) and self._needs_a_dodge(
            current, plan, outlook := self._outlook(current, plan)
        ):
            yield from self._dodges(current, plan, outlook)
        yield from self._along(current, plan, local_path)
        purpose = Purpose.LOOK if local_path.blind and len(local_path.points) < 6 else Purpose.HOLD
        if current.purpose is Purpose.ARRIVE and not current.at_rest:
            yield Candidate(None, purpose)
        yield from self._stops(current, purpose, local_path)

    def restart(self, state: VehicleState, setpoint: Knot | None) -> Knot:
        """It keeps the setpoint's velocity, if that still fits."""
        turn, position = wrapped(state.yaw - self._heading.yaw), as_vector(state.position)
        self._heading.yaw = self._heading.yaw if setpoint and abs(turn) <= 0.2 else wrapped(state.yaw)
        if setpoint:
            rotation, (velocity, acceleration) = about_z(turn), np.array(setpoint[1:3])
            if math.dist(rotation @ velocity, state.velocity) < math.dist(velocity, state.velocity) - AT_REST:
                velocity, acceleration = rotation @ velocity, rotation @ acceleration
            if math.dist(velocity, state.velocity) <= _UNRELATED + 0.3 * math.hypot(*velocity):
                return flying(position, as_vector(velocity), as_vector(acceleration))
        moves = math.hypot(*state.velocity) > AT_REST
        return flying(position, capped(as_vector(state.velocity), self.limits.speed) if moves else ZERO, ZERO)

    def heading(self, current: Trajectory, seconds: float = 0.0) -> tuple[float, float]:
        return self._heading.yaw, 0.0 if seconds else self._heading.rate

    def faces(self, current: Trajectory, yaw: float) -> bool:
        return abs(wrapped(yaw - self._heading.yaw)) < _ALIGNED

    def twist(self, current: Trajectory, state: VehicleState | None) -> Array:
        heading, knot, vehicle = self._heading, current.knot, self._config.vehicle
        velocity = along(knot.velocity, knot.acceleration, float(vehicle.response_time))
        yaw, turn = heading.yaw, heading.rate
        if state is not None:
            velocity = along(velocity, sub(knot.position, as_vector(state.position)), _POSITION_GAIN)
            yaw, turn = state.yaw, turn + 2 * _POSITION_GAIN * wrapped(yaw - state.yaw)
        most = max(vehicle.max_yaw_rate, abs(heading.rate))
        limited = capped(velocity, max(self.limits.speed, current.speed))
        return np.array([*turned(limited, -yaw), min(max(turn, -most), most)])

    def _outlook(self, current: Trajectory, plan: Plan) -> LocalPath:
        return local_path_along(plan.space, plan.path, self._pacing(plan), plan.error, HORIZON)

    def _along(self, current: Trajectory, plan: Plan, local_path: LocalPath) -> Candidates:
        end, limits = as_vector(plan.path[-1]), self._pacing(plan)
        is_round_trip = length_of(plan.path) > math.dist(current.position, end) + _ROUND_TRIP
        if (
            (current.braking or current.purpose is Purpose.ARRIVE)
            and current.ends_at(end)
            and not is_round_trip
        ):
            yield Candidate(None, Purpose.ARRIVE)
        remaining = local_path.spacing * (len(local_path.points) - 1)
        if local_path.whole and remaining < current.speed**2 / (2 * GENTLE * limits.acceleration) + 0.8:
            yield Candidate(
                arriving(current.knot, end, limits, False), Purpose.ARRIVE, local_path, roomy=True
            )
        if remaining < 0.01:
            return
        # Steering takes the speed of the point that it aims at, which is 0 at the end.
        steers = remaining > local_path.pursuit.lookahead or current.speed > AT_REST
        for share in (1.0, 0.7, 0.45, 0.2) if steers else ():
            yield from self._steps(current, plan, local_path, share)
        for ahead in (
            (0.4, 0.2, 0.1) if current.at_rest else ()
        ):  # Steering cuts corners; a straight hop does not.
            hop = arriving(current.knot, point_at(local_path, ahead)[0], limits, False)
            yield Candidate(hop, Purpose.ARRIVE, local_path, roomy=True)

    def _straight_there(self, current: Trajectory, plan: Plan) -> Candidates:
        """Or as near to there as is safe. A setpoint that is heading away brakes first."""
        end = as_vector(plan.path[-1])
        if current.speed > AT_REST and np.dot(current.knot.velocity, sub(end, current.position)) < 0.0:
            return
        if current.ends_at(end, 0.03):
            yield Candidate(None, Purpose.ARRIVE)
        yield Candidate(arriving(current.knot, end, self.limits, True), Purpose.ARRIVE)
        if current.purpose is Purpose.ARRIVE and not current.at_rest:
            yield Candidate(None, Purpose.ARRIVE)
        for share in (0.7, 0.4) if current.at_rest and math.dist(current.position, end) > 0.2 else ():
            nearer = between(current.position, end, share)
            yield Candidate(arriving(current.knot, nearer, self.limits, True), Purpose.ARRIVE)

    def _turn(self, current: Trajectory, plan: Plan, local_path: LocalPath) -> None:
        """Face what must be seen before going on, or the subject, or the path ahead."""
        seen, here, heading = plan.space.seen, current.position, self._heading
        is_there = math.dist(here, plan.path[-1]) < _FACING
        must_look = (local_path.blind or current.speed < _STALLED) and not (plan.engaged and is_there)
        if plan.twist:
            heading.turn_at(plan.twist.yaw_rate, self._config.vehicle.max_yaw_rate)
        elif plan.yaw is not None:
            heading.aim = plan.yaw
        elif must_look and (turn := turn_to_look(seen, plan.path, 0.0)):
            heading.aim = heading.yaw + turn
        elif plan.shot and (plan.engaged or seen.all_round or is_there):
            self._face(current.knot, plan.shot.subject)
        elif plan.look_at and seen.all_round:
            self._face(current.knot, Subject(plan.look_at, ZERO, 0.0))
        else:
            reach = max(1.2, 0.6 * current.speed)
            reach = min(reach, local_path.spacing * len(local_path.points)) if local_path.blind else reach
            offsets = [(x - here[0], y - here[1]) for x, y, _ in plan.path[1:6].tolist()]
            x, y = next((offset for offset in offsets if math.hypot(*offset) >= reach), offsets[-1])
            if math.hypot(x, y) > (0.02 if local_path.blind else 0.5):
                heading.aim = math.atan2(y, x)

    def _face(self, knot: Knot, subject: Subject) -> None:
        x, y, _ = along(sub(subject.place, knot.position), sub(subject.velocity, knot.velocity), LAG)
        self._heading.aim = math.atan2(y, x)
