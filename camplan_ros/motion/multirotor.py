"""The motion of a multirotor: Hermite splines, with a heading that turns by itself."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.angles import about_z, turned, wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, along, as_vector, capped, sub
from camplan_ros.jit import Array
from camplan_ros.missions.task import Task
from camplan_ros.motion.base import AT_REST, Kind, Motion
from camplan_ros.motion.candidates import NO_DODGE, arriving, following
from camplan_ros.motion.costs import HORIZON
from camplan_ros.motion.heading import LAG, Heading
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.leash import Leash
from camplan_ros.motion.local_path import NO_PATH, LocalPath, local_path_along, point_at
from camplan_ros.motion.verify import risk_of
from camplan_ros.planning.speed_profile import GENTLE, Limits
from camplan_ros.state import Status, VehicleState
from camplan_ros.world.sight import Subject
from camplan_ros.world.space import Space

_UNRELATED = 0.5  # metres a second
_POSITION_GAIN = 1.5  # per second, in the twist
_LONGEST_TICK = 0.25  # seconds
_ALIGNED = 0.05  # radians from the final heading


class Multirotor(Motion):
    """Each tick continues from the last setpoint, and not from noisy odometry."""

    def __init__(self, config: Config, state: VehicleState) -> None:
        self.configure(config)
        self.leash = Leash()
        self._appear(as_vector(state.position), as_vector(self._starting_velocity(state)), state.yaw)

    def _appear(self, position: Vector, velocity: Vector, yaw: float) -> None:
        self._heading = Heading(yaw)
        self._begin(Knot(position, velocity, ZERO, 0.0, 0.0))

    @property
    def at_rest(self) -> bool:
        return self.knot.velocity == ZERO and self._rests_at(self.position)

    def heading_in(self, seconds: float) -> tuple[float, float]:
        return self._heading.yaw, 0.0 if seconds else self._heading.rate

    def advance(self, seconds: float) -> None:
        self._heading.advance(min(seconds, _LONGEST_TICK), self._vehicle.max_yaw_rate)
        super().advance(seconds)

    def measure(self, state: VehicleState, task: Task | None, pulling: bool) -> None:
        self.leash.measure(self.knot, state, pulling)

    def restart_at(self, state: VehicleState) -> None:
        """It keeps the setpoint's velocity, if that still fits."""
        turn = state.yaw - self._heading.yaw
        rotation = about_z(turn)
        velocity, acceleration = np.array(self.knot[1:3])
        if math.dist(rotation @ velocity, state.velocity) < math.dist(velocity, state.velocity) - AT_REST:
            velocity, acceleration = rotation @ velocity, rotation @ acceleration
        if math.dist(velocity, state.velocity) > _UNRELATED + 0.3 * self.speed:
            velocity, acceleration = self._starting_velocity(state), np.zeros(3)
        self.knot = Knot(as_vector(state.position), as_vector(velocity), as_vector(acceleration), 0.0, 0.0)
        self._heading.yaw = wrapped(state.yaw) if abs(wrapped(turn)) > 0.2 else self._heading.yaw
        self._brake_afresh()

    def follow(self, space: Space, path: Array, speed_share: float) -> Status | None:
        end, limits, cruising = as_vector(path[-1]), self.limits, self._cruising(speed_share)
        self._local_path = local_path = local_path_along(
            space, path, cruising, self._excess_error(space), 0.0
        )
        self._way = space, path, cruising
        self._look_along(path, local_path)
        if len(space.movers) and self._evades(space, self._outlook(*self._way), cruising):
            return Status.EVADING
        if self._kind is not Kind.FOLLOWING and self._rests_at(end) and self._present_risk(space) == 0.0:
            return None
        for spline, kind in self._ways_on(local_path, end, cruising):
            if len(spline) and risk_of(space, spline, 0.0, limits, True) == 0.0:
                self._take(spline, kind)
                return None
        if self._kind is not Kind.ARRIVING or self.at_rest or self._present_risk(space) > 0.0:
            self._brake(space)
        if self.speed > 0.05:
            return None
        return Status.LOOKING if local_path.blind and len(local_path.points) < 6 else Status.BLOCKED

    def turn_to(self, yaw: float) -> bool:
        self._heading.aim = yaw
        return abs(wrapped(yaw - self._heading.yaw)) < _ALIGNED

    def face(self, subject: Subject) -> None:
        x, y, _ = along(sub(subject.place, self.position), sub(subject.velocity, self.knot.velocity), LAG)
        self._heading.aim = math.atan2(y, x)

    def stop(self, space: Space) -> None:
        self._heading.aim = None
        super().stop(space)

    def wait(self, space: Space, state: VehicleState, pulling: bool) -> None:
        """The setpoint returns to the vehicle, unless that way leads to a known obstacle."""
        position = self.leash.waiting_place(space, self.position, state, pulling)
        receding = np.dot(self.knot.velocity, np.subtract(position, self.position)) < 0.0
        spline = arriving(self.knot, position, self.limits, True)
        # The vehicle is there already, be that on the ground, in unseen space or outside the fence.
        obstacles = space.obstacles_alone()
        is_safe = len(spline) > 0 and risk_of(obstacles, spline, 0.0, self.limits, False) == 0.0
        if (receding and self.speed > AT_REST) or not is_safe:
            self.stop(space)
        elif math.dist(self._spline[-1, 1:4], position) > 0.03:
            self._take(spline, Kind.FOLLOWING)
        self._heading.aim, self._way = state.yaw, None

    def twist(self, state: VehicleState | None) -> Array:
        heading, knot = self._heading, self.knot
        velocity = along(knot.velocity, knot.acceleration, float(self._vehicle.response_time))
        yaw, turn = heading.yaw, heading.rate
        if state is not None:
            velocity = along(velocity, sub(knot.position, as_vector(state.position)), _POSITION_GAIN)
            yaw, turn = state.yaw, turn + 2 * _POSITION_GAIN * wrapped(yaw - state.yaw)
        most = max(self._vehicle.max_yaw_rate, abs(heading.rate))
        limited = capped(velocity, max(self.limits.speed, self.speed))
        return np.array([*turned(limited, -yaw), min(max(turn, -most), most)])

    def _outlook(self, space: Space, path: Array, limits: Limits) -> LocalPath:
        return local_path_along(space, path, limits, self._excess_error(space), HORIZON)

    def _excess_error(self, space: Space) -> float:
        """Metres by which the vehicle is farther off its setpoint than the margin allows for."""
        return max(0.0, self.leash.error - 0.6 * space.margin)

    def _starting_velocity(self, state: VehicleState) -> Array:
        speed = math.hypot(*state.velocity)
        return state.velocity * (min(1.0, self.limits.speed / speed) if speed > AT_REST else 0.0)

    def _ways_on(self, local_path: LocalPath, end: Vector, limits: Limits) -> Iterator[tuple[Array, Kind]]:
        """Splines that make progress, the best first."""
        remaining = local_path.spacing * (len(local_path.points) - 1)
        if local_path.whole and remaining < self.speed**2 / (2 * GENTLE * limits.acceleration) + 0.8:
            yield arriving(self.knot, end, limits, False), Kind.ARRIVING
        if remaining < 0.01:
            return
        for share in (1.0, 0.7, 0.45, 0.2):
            yield following(self.knot, local_path, limits, share, self._commitment, NO_DODGE), Kind.FOLLOWING
        if self.at_rest:  # steering cuts corners; a straight hop does not
            for ahead in (0.4, 0.2, 0.1):
                yield arriving(self.knot, point_at(local_path, ahead)[0], limits, False), Kind.ARRIVING

    def _coast(self, velocity: Vector) -> None:
        """Take `velocity` at once and unchecked, as only a virtual vehicle can; brake if no tick follows."""
        self.knot, hold = Knot(self.position, velocity, ZERO, 0.0, 0.0), np.array([(*velocity, math.inf)] * 2)
        self._take(following(self.knot, NO_PATH, self.limits, 1.0, self._commitment, hold), Kind.FOLLOWING)

    def _rests_at(self, point: Vector) -> bool:
        return math.dist(self._spline[-1, 1:4], point) < 1e-6

    def _look_along(self, path: Array, local_path: LocalPath) -> None:
        """Face the way ahead; or, where that is unseen, the first stretch that is."""
        reach = max(1.2, 0.6 * self.speed)
        if local_path.blind:
            reach = min(reach, local_path.spacing * len(local_path.points))
        offsets = [(x - self.position[0], y - self.position[1]) for x, y, _ in path[1:6].tolist()]
        x, y = next((offset for offset in offsets if math.hypot(*offset) >= reach), offsets[-1])
        if math.hypot(x, y) > (0.02 if local_path.blind else 0.5):
            self._heading.aim = math.atan2(y, x)
