"""The motion of a wheeled vehicle: it steers along the path, and manoeuvres where that fails."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.angles import turned, wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector, capped
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.task import Task
from camplan_ros.motion.base import AT_REST, Kind, Motion
from camplan_ros.motion.candidates import NO_DODGE, following
from camplan_ros.motion.costs import HORIZON
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import NO_PATH, LocalPath, Pursuit, local_path_along
from camplan_ros.motion.manoeuvre import ALIGNED, Ending, Manoeuvre
from camplan_ros.motion.pursuit import SHARES, Option, options_along, works_out
from camplan_ros.motion.settling import Settling
from camplan_ros.motion.traction import Traction
from camplan_ros.motion.verify import risk_of
from camplan_ros.motion.wheels import move_onto, rolled, twist_of
from camplan_ros.motion.yaw_prediction import YawPrediction
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.state import Status, VehicleState
from camplan_ros.world.flat import Flattener
from camplan_ros.world.footprint import footprint_gap
from camplan_ros.world.space import Space

_SPARE = 0.025  # metres on the margin at which steering stops, which leaves room to manoeuvre
_CAUTIOUS, _ROOMY = 0.4, 0.15  # a manoeuvre's share of its speed at the margin; and metres more for all of it
_DAWDLING, _LONGEST_DAWDLE = 0.002, 2.0  # m/s and rad/s that get it nowhere; and seconds
_NEW_GOAL = 1.0  # metres


class Wheeled(Motion):
    """Wheels obey a twist and no position. So only the twist continues from tick to tick, and the pose is
    the measured one, as it will be when the wheels have caught up. It moves in the plane z = 0.
    """

    leash: Traction

    def __init__(self, config: Config, state: VehicleState) -> None:
        self._manoeuvre, self._vehicle = Manoeuvre(), config.vehicle
        self.configure(config)
        self.leash, self._flattener, self._yaw_prediction = Traction(state), Flattener(), YawPrediction()
        self._goal, self._final_yaw, self._settling = ZERO, math.nan, Settling()
        self._elapsed, self.lift = 0.0, float(state.position[2])
        self._dawdled, self._turning = 0.0, False
        self._begin(self._anchored(state, self._starting_twist(state)))

    @property
    def at_rest(self) -> bool:
        return self._kind is Kind.STOPPING and self.knot.velocity == ZERO and not self.knot.yaw_rate

    def heading_in(self, seconds: float) -> tuple[float, float]:
        knot = self.state_in(seconds) if seconds else self.knot
        return wrapped(knot.yaw), knot.yaw_rate

    def configure(self, config: Config) -> None:
        if config.vehicle != self._vehicle:
            self._manoeuvre.forget()
        super().configure(config)
        self._tolerance = config.target.tolerance

    def advance(self, seconds: float) -> None:
        self._yaw_prediction.advance(seconds, self.knot.yaw_rate, self._vehicle.response_time)
        super().advance(seconds)
        dawdling = self._kind is Kind.FOLLOWING and self.speed + abs(self.knot.yaw_rate) < _DAWDLING
        self._dawdled = self._dawdled + seconds if dawdling else 0.0
        self._manoeuvre.advance(seconds)
        self._settling.advance(seconds)
        self._elapsed = seconds

    def caught_up(self, state: VehicleState, age: float) -> VehicleState:
        return self._yaw_prediction.corrected(state, age)

    def measure(self, state: VehicleState, task: Task | None, pulling: bool) -> None:
        self.leash.watch(self.knot, state, task, self._elapsed, self._vehicle)
        self._turning = abs(state.yaw_rate) > ALIGNED
        anchor = self._anchored(state, twist_of(self.knot))
        move_onto(self._spline, self.knot, anchor.position, anchor.yaw)
        self.knot, self.lift = self.state_in(0.0), float(state.position[2])

    def restart_at(self, state: VehicleState) -> None:
        self.knot, self.lift = self._anchored(state, twist_of(self.knot)), float(state.position[2])
        self.leash.start_over(state)
        self._manoeuvre.forget()
        self._brake_afresh()

    def own_space(self, space: Space) -> Space:
        return self._flattener.flat(space, self.world_position, self.limits.wheels.sideways, HORIZON)

    def head_for(self, space: Space, goal: Vector, yaw: float | None) -> Space:
        moved, yaw = math.dist(goal, self._goal), math.nan if yaw is None else yaw
        swung = (
            math.isnan(yaw) != math.isnan(self._final_yaw) or abs(wrapped(yaw - self._final_yaw)) > ALIGNED
        )
        if moved > _NEW_GOAL or (self._manoeuvre.final and (swung or moved > self._tolerance / 2)):
            self._manoeuvre.forget()
        if not self._manoeuvre.under_way:
            self._goal, self._final_yaw = goal, yaw
        return self._manoeuvre.barred(space)

    def follow(self, space: Space, path: Array, speed_share: float) -> Status | None:
        held = self._follow(space, path, self._cruising(speed_share))
        return held or (Status.BLOCKED if self._dawdled > _LONGEST_DAWDLE else None)

    def _follow(self, space: Space, path: Array, limits: Limits) -> Status | None:
        manoeuvre = self._manoeuvre
        if self._can_steer_again(space, path, limits):
            manoeuvre.drop()
        self._way, self._local_path = (space, path, limits), self._outlook(space, path, limits)
        if len(space.movers) and self._evades(space, self._local_path, limits):
            manoeuvre.drop()
            return Status.EVADING
        if manoeuvre.under_way:
            return self._manoeuvre_on(space, limits)
        if (self._parks if self._is_at_the_end(path) else self._steers)(space, path, limits):
            return None
        self._brake(space)
        if not self.at_rest:
            return None
        if manoeuvre.has_just_failed:
            return self._why_held(space, limits)
        manoeuvre.begin(space, self.knot, path, self.limits, self._ending(path))
        return self._manoeuvre_on(space, limits)

    def turn_to(self, yaw: float) -> bool:
        return abs(wrapped(yaw - self.knot.yaw)) < ALIGNED and not self._turning

    def chase(self, space: Space, shot: Shot) -> Status | None:
        self._manoeuvre.drop()
        if not self._settling.has_its_shot(shot, self.knot, not self.limits.wheels.turning_radius):
            return super().chase(space, shot)
        self._local_path, self._way = self._standing(), None
        if len(space.movers) and self._evades(space, self._local_path, self._cruising(1.0)):
            return Status.EVADING
        self._brake(space)
        return None

    def stop(self, space: Space) -> None:
        self._manoeuvre.drop()
        super().stop(space)

    def wait(self, space: Space, state: VehicleState, pulling: bool) -> None:
        self.stop(space)

    def twist(self, state: VehicleState | None) -> Array:
        (forward, left, rate), wheels = twist_of(self.knot), self.limits.wheels
        # The knots keep to this, but for the instant in which a car changes gear.
        most = abs(forward) / wheels.turning_radius if wheels.turning_radius else math.inf
        return np.array([forward, left if wheels.sideways else 0.0, 0.0, min(max(rate, -most), most)])

    def _outlook(self, space: Space, path: Array, limits: Limits) -> LocalPath:
        if self._manoeuvre.under_way:
            return self._manoeuvre.local_path_from(self.knot, self.at_rest) or self._standing()
        if self._is_at_the_end(path):
            return self._standing()
        return self._along(space, path, limits)

    def _along(self, space: Space, path: Array, limits: Limits) -> LocalPath:
        lookahead = max(0.25, 0.5 * limits.wheels.turning_radius)
        return local_path_along(space, path, limits, 0.0, HORIZON)._replace(
            pursuit=Pursuit(1.0, math.nan, lookahead)
        )

    def _standing(self) -> LocalPath:
        return NO_PATH._replace(points=np.array([(*self.position, 0.0)]))

    def _anchored(self, state: VehicleState, twist: Vector) -> Knot:
        (x, y, _), (vx, vy, _) = as_vector(state.position), as_vector(state.velocity)
        measured = Knot((x, y, 0.0), (vx, vy, 0.0), ZERO, state.yaw, state.yaw_rate)
        position, _, _, yaw, _ = rolled(measured, ZERO, float(self._vehicle.response_time))
        return Knot(position, turned((twist[0], twist[1], 0.0), yaw), ZERO, yaw, twist[2])

    def _starting_twist(self, state: VehicleState) -> Vector:
        forward, left, _ = turned(as_vector(state.velocity), -state.yaw)
        twist = max(forward, -self.limits.wheels.reverse_speed), left * self.limits.wheels.sideways, 0.0
        return capped(twist, self.limits.speed) if math.hypot(*twist) > AT_REST else ZERO

    def _is_at_the_end(self, path: Array) -> bool:
        return self._settling.is_at_the_end(path, self.knot, self.at_rest, self._tolerance)

    def _ending(self, path: Array) -> Ending:
        return Ending(self._tolerance, self._final_yaw if as_vector(path[-1]) == self._goal else math.nan)

    def _parks(self, space: Space, path: Array, limits: Limits) -> bool:
        """Rest at the end of the path, and turn to the final heading. False if that needs a manoeuvre."""
        yaw, car = self._ending(path).yaw, limits.wheels.turning_radius > 0.0
        spinning = self.knot.yaw_rate and self._kind is Kind.FOLLOWING and not car
        if self.speed < 0.01 and abs(wrapped(yaw - self.knot.yaw)) > (0.2 if spinning else 0.9) * ALIGNED:
            spin = self._standing()._replace(pursuit=Pursuit(1.0, yaw, 1.0))
            return not car and self._drives(space, [(spin, 1.0)], limits)
        self._brake(space)
        return True

    def _steers(self, space: Space, path: Array, limits: Limits) -> bool:
        options = options_along(space, self.knot, self._local_path, limits, self._ending(path))
        return self._drives(space._replace(margin=space.margin + _SPARE), options, limits)

    def _can_steer_again(self, space: Space, path: Array, limits: Limits) -> bool:
        if not self._manoeuvre.may_be_left or self._is_at_the_end(path):
            return False
        roomy = space._replace(margin=space.margin + _SPARE)
        best = islice(
            options_along(space, self.knot, self._along(space, path, limits), limits, self._ending(path)), 2
        )
        return any(option[1] > 0.5 and works_out(roomy, self.knot, option, limits) for option in best)

    def _drives(self, space: Space, options: Iterable[Option], limits: Limits) -> bool:
        """Take the first of the `options` that is safe, if any is."""
        for local_path, share in options:
            spline = following(self.knot, local_path, limits, share, self._commitment, NO_DODGE)
            if risk_of(space, spline, 0.0, self.limits, True) == 0.0:
                self._local_path = local_path
                self._take(spline, Kind.FOLLOWING)
                return True
        return False

    def _manoeuvre_on(self, space: Space, limits: Limits) -> Status | None:
        manoeuvre = self._manoeuvre
        if manoeuvre.searching and not manoeuvre.search_on(space, self.limits):
            return self._why_held(space, limits)
        local_path, tight = (
            manoeuvre.local_path_from(self.knot, self.at_rest),
            space._replace(margin=manoeuvre.margin),
        )
        spare = footprint_gap(space, self.position, self.knot.yaw, space.margin + _ROOMY) - space.margin
        boldest = _CAUTIOUS + (1.0 - _CAUTIOUS) * max(spare, 0.0) / _ROOMY
        if local_path is None or not self._drives(
            tight, [(local_path, boldest * share) for share in SHARES[::2]], limits
        ):
            self._brake(tight)
            if local_path is not None and self.at_rest:
                manoeuvre.drop()
                return Status.BLOCKED
        return Status.SEARCHING if manoeuvre.searching else None

    def _why_held(self, space: Space, limits: Limits) -> Status:
        spline = following(self.knot, self._local_path, limits, SHARES[-1], self._commitment, NO_DODGE)
        seeing = space._replace(seen=space.seen._replace(everything=True))
        risks = [risk_of(either, spline, 0.0, self.limits, False) for either in (space, seeing)]
        return Status.LOOKING if risks[0] > risks[1] == 0.0 else Status.BLOCKED
