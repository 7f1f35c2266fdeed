"""One tick: from a Snapshot, a state and a target to a setpoint."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import ZERO
from camplan_ros.inputs import Fault, carried_forward, sensor_fault
from camplan_ros.jit import Array
from camplan_ros.motion.leash import Leash
from camplan_ros.motion.multirotor import Multirotor
from camplan_ros.planning.finder import PathFinder
from camplan_ros.rehearsal import rehearse
from camplan_ros.state import Setpoint, Status, VehicleState, checked_position, checked_time
from camplan_ros.tasks.goal import Goal
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

_DOUBT_AFTER = 0.7  # seconds of being blocked, after which the path may not count on spheres shrinking


class Pilot:
    """Reads no clock and does no I/O: the same calls give the same setpoints."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._finder, self._leash = PathFinder(config), Leash()
        self._goal: Goal | None = None
        self._motion: Multirotor | None = None
        self._now = self._unblocked = -math.inf
        self._doubting_at: tuple[float, float, float] | None = None
        self._arrived = False
        rehearse(config.planner.finder)

    @property
    def path(self) -> Array:
        """(K, 3): the waypoints ahead, in the world frame."""
        return self._finder.path.copy()

    @property
    def rays(self) -> Array:
        """(R, 2, 3): the ends of the path finder's latest rays."""
        return self._finder.rays

    def set_target(self, position: Any, stamp: float) -> None:
        """Raises CamplanError for a position that is not finite; the last target then stands."""
        checked_time("The target's stamp", stamp)
        position = checked_position("The target", position)
        if self._goal is None or self._goal.position != position:
            self._goal, self._arrived = Goal(position), False

    def halt(self) -> None:
        """Drop the target, and brake to a hold."""
        self._goal = None
        self._finder.reset()

    def preview(self, offsets: Array) -> tuple[Array, Array, Array]:
        """Positions, velocities and accelerations at `offsets` seconds after the last tick."""
        knots = [self._motion.state_in(float(offset)) for offset in offsets] if self._motion else []
        positions, velocities, accelerations = np.array(knots).reshape(-1, 3, 3).transpose(1, 0, 2)
        return positions, velocities, accelerations

    def step(self, snapshot: Snapshot, state: VehicleState, now: float) -> Setpoint:
        now = checked_time("now", now)
        state, blind = carried_forward(state, now, self._motion.knot[2] if self._motion else ZERO)
        motion = self._continued_motion(state, now, blind)
        space = Space.of(snapshot, self.config, hope=self._hope(motion))
        fault = blind or (self._goal and sensor_fault(snapshot, now, self.config.sensor.timeout))
        if self._leash.taut and not blind:
            place = self._leash.waiting_place(space, motion.position, state, pulling=self._goal is not None)
            motion.return_to(space, place, state.yaw)
            status = Status.NOT_FOLLOWING
        elif fault or self._goal is None:
            motion.stop(space)
            status = Status.IDLE
        else:
            status = self._go(self._goal, space, motion)
        status, reason = fault or (status, status.value)
        if status is not Status.BLOCKED:
            self._unblocked = now
        position, velocity, acceleration = np.array(motion.knot)
        heading, twist = motion.heading, motion.twist(None if blind else state)
        return Setpoint(position, velocity, acceleration, heading.yaw, heading.rate, twist, status, reason)

    def _go(self, goal: Goal, space: Space, motion: Multirotor) -> Status:
        tolerance, leash = self.config.target.tolerance, self._leash
        destination, status = goal.destination(space, motion.position, tolerance)
        short = self._finder.update(space, motion.position, motion.knot[1], destination)
        held = motion.follow(space, self._finder.path, leash.speed_share, leash.error)
        there = motion.at_rest and math.dist(motion.position, goal.position) <= tolerance
        self._arrived = there and (self._arrived or leash.error <= tolerance)
        return Status.ARRIVED if self._arrived else short or held or status

    def _continued_motion(self, state: VehicleState, now: float, fault: Fault | None) -> Multirotor:
        """The motion, advanced to `now`. It starts anew from the vehicle if that is lost, or time is."""
        motion, vehicle = self._motion, self.config.vehicle
        if motion is not None and now >= self._now:
            motion.advance(now)
            if not fault:
                self._leash.measure(motion.knot, state)
            if fault or self._leash.error < 3.0 + vehicle.max_speed**2 / vehicle.max_acceleration:
                self._now = now
                return motion
        if not np.isfinite(state.position).all():
            raise CamplanError("The vehicle's state is not finite, and there is no earlier one to hold at.")
        self._motion, self._leash, self._now = Multirotor(self.config, state, now), Leash(), now
        self._finder.reset()
        return self._motion

    def _hope(self, motion: Multirotor) -> float:
        """0 round a place where the vehicle was blocked on a path that looked free; else 1."""
        if self._now - self._unblocked > _DOUBT_AFTER:
            self._doubting_at = motion.position
        return float(self._doubting_at is None or math.dist(self._doubting_at, motion.position) > 2.0)
