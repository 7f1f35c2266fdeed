"""A wheeled vehicle's trajectories: it steers along the path, and manoeuvres where that fails."""

from __future__ import annotations

import math
from itertools import islice

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.angles import turned, wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, add, as_vector, capped, level, sub
from camplan_ros.jit import Array
from camplan_ros.missions.task import Twist
from camplan_ros.motion.base_response import BaseResponse, DeadBand
from camplan_ros.motion.evasion import HORIZON
from camplan_ros.motion.heading import turn_to_look
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import NO_PATH, LocalPath, Pursuit, local_path_along
from camplan_ros.motion.manoeuvre import ALIGNED, GoalCriteria, Manoeuvre
from camplan_ros.motion.pursuit import SHARES, Settling, options_along, works_out
from camplan_ros.motion.rollout import twisting
from camplan_ros.motion.sliding import twists_for
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.motion.vehicle import AT_REST, Candidates, Plan, Vehicle
from camplan_ros.motion.wheels import STEADY, posed, rolled, twist_of
from camplan_ros.state import VehicleState
from camplan_ros.world.flat import Flattener, footprint_gap
from camplan_ros.world.space import Space

_SPARE = 0.025  # metres on the margin at which steering stops, which leaves room to manoeuvre
_CAUTIOUS, _ROOMY = 0.4, 0.15  # a manoeuvre's share of its speed at the margin; and metres more for all of it
_CREEPING, _LONGEST_CREEP = 0.002, 2.0  # m/s and rad/s that get it nowhere; and seconds
_BACKING = 0.3  # metres a second
_NEW_GOAL = 1.0  # metres
_SET_OFF = 0.1  # metres from the start


class Wheeled(Vehicle):
    """Wheels obey a twist and no position. So only the twist continues from tick to tick, and the pose is
    the measured one, as it will be when the wheels have caught up. It moves in the plane z = 0.
    """

    def __init__(self, config: Config) -> None:
        self._manoeuvre, self._config = Manoeuvre(), config
        self._response, self._dead_band = BaseResponse(config.vehicle.response_time), DeadBand()
        super().__init__(config)
        self._flattener, self._settling = Flattener(), Settling()
        self._goal, self._final_yaw, self._elapsed = ZERO, math.nan, 0.0
        self._sent, self._sent_speed, self._is_raised = (math.nan, 0.0), 0.0, False
        self._crept, self._is_turning, self._could_not_look_at = 0.0, False, (math.inf, 0.0, 0.0)

    def configure(self, config: Config) -> None:
        if config.vehicle != self._config.vehicle:
            self._manoeuvre.forget()
        if config.vehicle.response_time != self._config.vehicle.response_time:
            self._response = BaseResponse(config.vehicle.response_time)
        super().configure(config)

    def advance(self, seconds: float, current: Trajectory) -> None:
        super().advance(seconds, current)
        self._elapsed = seconds
        self._response.advance(seconds, (0.0, 0.0) if math.isnan(self._sent[0]) else self._sent)
        creeps = not current.braking and current.speed + abs(current.knot.yaw_rate) < _CREEPING
        self._crept = self._crept + seconds if creeps else 0.0
        self._manoeuvre.advance(seconds)
        self._settling.advance(seconds)

    def candidates(self, current: Trajectory, plan: Plan) -> Candidates:
        if not len(plan.path):
            self._manoeuvre.drop()
            yield from self._stops(current, Purpose.STOP, current.local_path)
            return
        if plan.direct or plan.twist:
            yield from (
                self._obeys(current, plan, plan.twist) if plan.twist else self._straight_there(current, plan)
            )
            return
        plan = plan._replace(speed_share=min(plan.speed_share, plan.speed / self.limits.speed))
        if (shot := plan.shot) and plan.engaged:
            self._manoeuvre.drop()
            if self._settling.has_its_shot(shot, current.knot, not self.limits.wheels.turning_radius):
                plan = plan._replace(path=np.array([current.position] * 2))
            else:
                yield from self._chases(current, plan, shot)
        for candidate in self._along(current, plan):
            yield candidate._replace(purpose=Purpose.HOLD) if self._crept > _LONGEST_CREEP else candidate

    def restart(self, state: VehicleState, setpoint: Knot | None) -> Knot:
        self._manoeuvre.forget()
        self._response.forget_the_pose()
        forward, left, _ = turned(as_vector(state.velocity), -state.yaw)
        twist = max(forward, -self.limits.wheels.reverse_speed), left * self.limits.wheels.sideways, 0.0
        twist = capped(twist, self.limits.speed) if math.hypot(*twist) > AT_REST else ZERO
        return self.anchor(state, setpoint or Knot(ZERO, twist, ZERO, 0.0, 0.0, 0.0))

    def anchor(self, state: VehicleState, setpoint: Knot) -> Knot:
        self.lift, self._is_turning = float(state.position[2]), abs(state.yaw_rate) > ALIGNED
        (x, y, _), velocity = as_vector(state.position), level(as_vector(state.velocity))
        measured = Knot((x, y, 0.0), velocity, ZERO, state.yaw, state.yaw_rate, 0.0)
        later = rolled(measured, STEADY, self._response.seconds)
        distance, turn = self._response.under_way()
        # A base that is slowing is not trusted to have been told in time.
        distance *= distance * twist_of(setpoint)[0] > 0.0
        position = add(later.position, turned((distance, 0.0, 0.0), later.yaw))
        return posed(setpoint, position, later.yaw + turn)

    def predicted(self, state: VehicleState, age: float) -> VehicleState:
        forward = turned(as_vector(state.velocity), -state.yaw)[0]
        self._dead_band.learn(self._elapsed, (forward, state.yaw_rate), self._response.seconds)
        return self._response.corrected(state, age)

    def heading(self, current: Trajectory, seconds: float = 0.0) -> tuple[float, float]:
        knot = current.knot_in(seconds) if seconds else current.knot
        return wrapped(knot.yaw), knot.yaw_rate

    def faces(self, current: Trajectory, yaw: float) -> bool:
        return abs(wrapped(yaw - current.knot.yaw)) < ALIGNED and not self._is_turning

    def own_space(self, space: Space, position: Vector) -> Space:
        return self._flattener.flat(space, position, self.limits.wheels.sideways, HORIZON)

    def search_space(self, space: Space, goal: Vector, yaw: float | None) -> Space:
        moved, yaw = math.dist(goal, self._goal), math.nan if yaw is None else yaw
        swung = (
            math.isnan(yaw) != math.isnan(self._final_yaw) or abs(wrapped(yaw - self._final_yaw)) > ALIGNED
        )
        if moved > _NEW_GOAL or (
            self._manoeuvre.final and (swung or moved > self._config.target.tolerance / 2)
        ):
            self._manoeuvre.forget()
        if not self._manoeuvre.under_way:
            self._goal, self._final_yaw = goal, yaw
        return self._manoeuvre.barred(space)

    def twist(self, current: Trajectory, state: VehicleState | None) -> Array:
        (forward, left, rate), wheels = twist_of(current.knot), self.limits.wheels
        slides = abs(left) > abs(forward)
        factor = self._dead_band.factor((0.0, 0.0) if current.braking or slides else (forward, rate))
        if factor > 1.0 or self._is_raised:
            wanted, change = (
                min(factor * forward, max(forward, self.limits.speed)),
                self._elapsed * self.limits.acceleration,
            )
            forward = min(max(wanted, self._sent[0] - change), self._sent[0] + change)
            self._is_raised = factor > 1.0 or forward != wanted
        rate *= factor / (1.0 if wheels.turning_radius else self._response.gain)
        # The spline has a ripple where a tick cuts into one of its pieces. A lowered limit is met by braking.
        forward = (
            forward if math.isnan(self._sent[0]) else max(forward, min(-wheels.reverse_speed, self._sent[0]))
        )
        forward, left, _ = capped((forward, left, 0.0), max(self.limits.speed, self._sent_speed))
        self._sent_speed = math.hypot(forward, left)
        most = abs(forward) / wheels.turning_radius if wheels.turning_radius else math.inf
        most = min(most, max(wheels.yaw_rate, min(abs(self._sent[1]), abs(current.knot.yaw_rate))))
        self._sent = forward, min(max(rate, -most), most)
        return np.array([forward, left if wheels.sideways else 0.0, 0.0, self._sent[1]])

    def _along(self, current: Trajectory, plan: Plan) -> Candidates:
        manoeuvre = self._manoeuvre
        if self._can_steer_again(current, plan):
            manoeuvre.drop()
        outlook = self._outlook(current, plan)
        if len(plan.space.movers) and self._needs_a_dodge(current, plan, outlook):
            manoeuvre.drop()
            yield from self._dodges(current, plan, outlook)
        if not manoeuvre.under_way:
            if not self._is_at_the_end(current, plan):
                yield from self._looks(current, plan)
                yield from self._steers(current, plan, outlook)
            elif (yaw := self._yaw_to_park_at(current, plan)) is None:
                yield from self._stops(current, Purpose.STOP, outlook)
                return
            elif not self.limits.wheels.turning_radius:
                yield from self._steps(current, plan, _standing(current, yaw), 1.0)
            if plan.engaged or manoeuvre.has_just_failed or not current.at_rest:
                yield from self._stops(current, Purpose.HOLD, outlook)
                return
            manoeuvre.begin(plan.space, current.knot, plan.path, self.limits, self._ending(plan))
        yield from self._manoeuvres(current, plan, outlook)

    def _straight_there(self, current: Trajectory, plan: Plan) -> Candidates:
        """Slowly, and without turning."""
        self._manoeuvre.forget()
        plan, yaw = plan._replace(speed_share=min(_BACKING / self.limits.speed, 1.0)), current.knot.yaw
        gear = math.copysign(1.0, turned(sub(as_vector(plan.path[-1]), current.position), -yaw)[0])
        pursuit = Pursuit(gear, yaw if self.limits.wheels.sideways else math.nan, 1.0)
        yield from self._steps(current, plan, self._forward(plan)._replace(pursuit=pursuit), 1.0)
        yield from self._stops(current, Purpose.HOLD, NO_PATH)

    def _obeys(self, current: Trajectory, plan: Plan, twist: Twist) -> Candidates:
        self._manoeuvre.forget()
        limits, way = (
            self._cruising(plan),
            turned(sub(as_vector(plan.path[-1]), current.position), -current.knot.yaw),
        )
        for aim, seconds in twists_for(twist, way, plan.speed, limits):
            spline = twisting(current.knot, aim, limits, max(seconds, self._commitment))
            yield Candidate(spline, Purpose.FOLLOW, roomy=True, margin=plan.space.margin + _SPARE)
        yield from self._stops(current, Purpose.HOLD, NO_PATH)

    def _looks(self, current: Trajectory, plan: Plan) -> Candidates:
        """The floor just ahead of the start is presumed free. So it first turns to see what it can of it."""
        start = plan.space.seen.views.start
        may_turn = not self.limits.wheels.turning_radius and start != self._could_not_look_at
        is_at_start = may_turn and math.dist(current.position, start) < _SET_OFF
        if is_at_start and (turn := turn_to_look(plan.space.seen, plan.path, plan.space.body.ahead)):
            for spin in self._steps(current, plan, _standing(current, current.knot.yaw + turn), 1.0):
                yield spin._replace(purpose=Purpose.LOOK)
            self._could_not_look_at = start

    def _steers(self, current: Trajectory, plan: Plan, outlook: LocalPath) -> Candidates:
        space, limits = plan.space, self._cruising(plan)
        for local_path, share in options_along(space, current.knot, outlook, limits, self._ending(plan)):
            yield from self._steps(current, plan, local_path, share, space.margin + _SPARE)

    def _manoeuvres(self, current: Trajectory, plan: Plan, outlook: LocalPath) -> Candidates:
        manoeuvre, space = self._manoeuvre, plan.space
        if manoeuvre.searching and not manoeuvre.search_on(space, self.limits):
            yield from self._stops(current, Purpose.HOLD, outlook)
            return
        purpose = Purpose.SEARCH if manoeuvre.searching else Purpose.STOP
        if segment := manoeuvre.local_path_from(current.knot, current.at_rest):
            spare = (
                footprint_gap(space, current.position, current.knot.yaw, space.margin + _ROOMY) - space.margin
            )
            boldest = _CAUTIOUS + (1.0 - _CAUTIOUS) * max(spare, 0.0) / _ROOMY
            for share in SHARES[::2]:
                yield from self._steps(current, plan, segment, boldest * share, manoeuvre.margin)
            if current.at_rest:
                manoeuvre.drop()
                purpose = Purpose.HOLD
        yield from self._stops(current, purpose, outlook, manoeuvre.margin)

    def _outlook(self, current: Trajectory, plan: Plan) -> LocalPath:
        if self._manoeuvre.under_way:
            return self._manoeuvre.local_path_from(current.knot, current.at_rest) or _standing(current)
        return _standing(current) if self._is_at_the_end(current, plan) else self._forward(plan)

    def _forward(self, plan: Plan) -> LocalPath:
        pursuit = Pursuit(1.0, math.nan, max(0.25, 0.5 * self.limits.wheels.turning_radius))
        return local_path_along(plan.space, plan.path, self._cruising(plan), 0.0, HORIZON)._replace(
            pursuit=pursuit
        )

    def _is_at_the_end(self, current: Trajectory, plan: Plan) -> bool:
        return self._settling.is_at_the_end(
            plan.path, current.knot, current.at_rest, self._config.target.tolerance
        )

    def _ending(self, plan: Plan) -> GoalCriteria:
        is_goal = as_vector(plan.path[-1]) == self._goal
        return GoalCriteria(self._config.target.tolerance, self._final_yaw if is_goal else math.nan)

    def _yaw_to_park_at(self, current: Trajectory, plan: Plan) -> float | None:
        """The final heading, if it has yet to turn to that and is slow enough to."""
        yaw, knot = self._ending(plan).yaw, current.knot
        spinning = knot.yaw_rate and not current.braking and not self.limits.wheels.turning_radius
        is_off = abs(wrapped(yaw - knot.yaw)) > (0.2 if spinning else 0.9) * ALIGNED
        return yaw if current.speed < 0.01 and is_off else None

    def _can_steer_again(self, current: Trajectory, plan: Plan) -> bool:
        if not self._manoeuvre.may_be_left or self._is_at_the_end(current, plan):
            return False
        space, knot, limits = plan.space, current.knot, self._cruising(plan)
        best = islice(options_along(space, knot, self._forward(plan), limits, self._ending(plan)), 2)
        roomy = space._replace(margin=space.margin + _SPARE)
        return any(option[1] > 0.5 and works_out(roomy, knot, option, limits) for option in best)


def _standing(current: Trajectory, yaw: float | None = None) -> LocalPath:
    """On the spot, and turning to `yaw` if that is given."""
    pursuit = NO_PATH.pursuit if yaw is None else Pursuit(1.0, yaw, 1.0)
    return NO_PATH._replace(points=np.array([(*current.position, 0.0)]), pursuit=pursuit)
