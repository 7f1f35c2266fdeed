"""One tick: from a Snapshot, a state and a task to a setpoint."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.checks import checked_number
from camplan_ros.config import PARAMETERS, Config
from camplan_ros.errors import CamplanError, ConfigError
from camplan_ros.geometry.vectors import ZERO
from camplan_ros.guidance import Guidance
from camplan_ros.inputs import Fault, carried_forward, sensor_fault
from camplan_ros.jit import Array
from camplan_ros.motion.evasion import HORIZON
from camplan_ros.motion.leash import Leash
from camplan_ros.motion.multirotor import Multirotor
from camplan_ros.rehearsal import rehearse
from camplan_ros.state import Setpoint, Status, VehicleState
from camplan_ros.tasks.commands import Commands, Orders
from camplan_ros.tasks.task import Situation
from camplan_ros.world.movers import within_reach
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

_CLOCK_SLIP = 0.2  # seconds; a clock that steps back by more has been reset


class Pilot(Commands):
    """Reads no clock and does no I/O: the same calls give the same setpoints."""

    def __init__(self, config: Config, orders: Orders | None = None) -> None:
        super().__init__(orders or Orders())
        self.config = config
        self._guidance, self._leash = Guidance(config), Leash()
        self._motion: Multirotor | None = None
        self._now = -math.inf
        rehearse(config.planner.finder)

    def step(self, snapshot: Snapshot, state: VehicleState, now: float) -> Setpoint:
        now, orders, leash = checked_number("now", now), self._orders, self._leash
        state, lost = carried_forward(state, now, self._motion.knot[2] if self._motion else ZERO)
        motion = self._continued_motion(state, now, lost)
        space = Space.of(snapshot, self.config).fenced_in(orders.world_from_fence, motion.position)
        reach = HORIZON * motion.limits.speed + space.radius + space.margin + 1.5
        space = space._replace(movers=within_reach(snapshot.movers, now, motion.position, reach, HORIZON))
        task = None if orders.paused else orders.task
        fault = lost or (task and sensor_fault(snapshot, now, self.config.sensor.timeout))
        orders.located, finished = not lost, False
        if leash.taut and not lost:
            motion.return_to(space, leash.waiting_place(space, motion.position, state, bool(task)), state.yaw)
            status = Status.NOT_FOLLOWING
        elif fault or task is None:
            motion.stop(space)
            status = Status.PAUSED if orders.paused else Status.IDLE
        else:
            situation = Situation(space, self.config, now, state, motion.position, motion.at_rest)
            status, finished = self._guidance.steer(task.leg(situation), situation, motion, leash)
        if task is None:
            self._guidance.forget()
        status, reason = fault or (status, status.value)
        position, velocity, acceleration = np.array(motion.knot)
        yaw, yaw_rate, twist = motion.heading.yaw, motion.heading.rate, motion.twist(None if lost else state)
        return Setpoint(position, velocity, acceleration, yaw, yaw_rate, twist, status, reason, finished)

    def reconfigure(self, config: Config) -> None:
        """Change parameters in flight. Raises ConfigError for one that can only be set at the start."""
        old = self.config.to_dict()
        for name, value in config.to_dict().items():
            if value != old[name] and not PARAMETERS[name].live:
                raise ConfigError(f"{name} cannot change from {old[name]!r} to {value!r} in flight. Restart.")
        self.config = config
        if self._motion:
            self._motion.configure(config)

    @property
    def path(self) -> Array:
        """(K, 3): the waypoints ahead, in the world frame."""
        return self._guidance.path.copy()

    @property
    def rays(self) -> Array:
        """(R, 2, 3): the ends of the rays that the path finder cast lately."""
        return self._guidance.rays

    def preview(self, offsets: Array) -> tuple[Array, Array, Array]:
        """Positions, velocities and accelerations at `offsets` seconds after the last tick."""
        knots = [self._motion.state_in(float(offset)) for offset in offsets] if self._motion else []
        positions, velocities, accelerations = np.array(knots).reshape(-1, 3, 3).transpose(1, 0, 2)
        return positions, velocities, accelerations

    def _continued_motion(self, state: VehicleState, now: float, lost: Fault | None) -> Multirotor:
        """The motion, advanced to `now`. It starts anew from the vehicle if that has jumped, or time has."""
        motion, vehicle, elapsed = self._motion, self.config.vehicle, now - self._now
        if motion is not None and elapsed >= -_CLOCK_SLIP:
            motion.advance(max(elapsed, 0.0))
            if not lost:
                self._leash.measure(motion.knot, state)
            if lost or self._leash.error < 3.0 + vehicle.max_speed**2 / vehicle.max_acceleration:
                self._now = now
                return motion
        if not np.isfinite(state.position).all():
            raise CamplanError("The vehicle's state is not finite, and there is no earlier one to hold at.")
        if elapsed < -_CLOCK_SLIP:
            self.cancel()
        self._motion, self._now = Multirotor(self.config, state), now
        self._leash.measure(self._motion.knot, state)
        self._guidance.forget()
        return self._motion
