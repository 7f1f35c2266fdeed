"""One tick: from a Snapshot, a state and a task to a setpoint."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.checks import checked_number
from camplan_ros.config import Config, parameter_named
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.control.guidance import Guidance
from camplan_ros.control.input_checks import sensor_fault
from camplan_ros.control.odometry import Continuity
from camplan_ros.control.recall import Recall
from camplan_ros.control.warm_up import warm_up
from camplan_ros.errors import ConfigError
from camplan_ros.geometry.vectors import ZERO, sub
from camplan_ros.jit import Array
from camplan_ros.missions.follow import Follow
from camplan_ros.missions.mission import Commands, Orders
from camplan_ros.missions.subjects import Chosen
from camplan_ros.missions.task import Situation, Task
from camplan_ros.missions.vertical import Landing, TakeOff
from camplan_ros.motion.base import Motion
from camplan_ros.motion.costs import HORIZON
from camplan_ros.motion.gaze import Gimbal
from camplan_ros.state import Gaze, Setpoint, Status, VehicleState
from camplan_ros.world.fence import Fence
from camplan_ros.world.movers import within_reach
from camplan_ros.world.peers import Peers
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

_INTENT_OFFSETS = np.linspace(0.0, HORIZON, 7)
_REPELLING = 2.0  # metres beyond the margin
_MISTIMED = "A subject's updates are ignored: they are late or on another clock."


class Controller(Commands):
    """Reads no clock and does no I/O: the same calls give the same setpoints."""

    def __init__(self, config: Config, orders: Orders | None = None) -> None:
        super().__init__(orders or Orders(config))
        self.continuity, self.peers, self.global_route = Continuity(), Peers(), GlobalRoute()
        self._guidance, self._recall, self._now = Guidance(config, self.global_route), Recall(), math.inf
        self._gimbal: Gimbal | None = None
        warm_up(config.vehicle.kind, config.planner.finder)

    @property
    def config(self) -> Config:
        return self._orders.config

    @property
    def is_following(self) -> bool:
        """Whether the task is to follow a subject, even one that is lost."""
        return isinstance(self._orders.task, Follow)

    def step(self, snapshot: Snapshot, state: VehicleState, now: float) -> Setpoint:
        now, orders = checked_number("now", now), self._orders
        motion, state, lost = self.continuity.advance(state, now, self.config)
        if self.continuity.jumped_at == now:
            self.peers.forget()
            orders.subjects.forget()
            if isinstance(orders.task, (TakeOff, Landing)):
                orders.task.shift(self.continuity.shift)
        if snapshot.since < self.continuity.valid_since:
            snapshot = Snapshot.empty()
        chosen = orders.heed_subjects(now, motion.world_position)
        space, task = self._space(snapshot, motion, chosen, now), None if orders.paused else orders.task
        jump, sensing = self.continuity.recent_jump(), task and not self.config.vehicle.virtual
        fault = lost or jump or (sensor_fault(snapshot, now, self.config) if sensing else None)
        elapsed, self._now = max(now - self._now, 0.0), now
        finished, pulling = False, task is not None and not fault
        if not lost:
            motion.measure(state, task, pulling)
        if task is None or jump:
            self._guidance.forget()
        situation = Situation(space, self.config, now, state, motion.position, motion.at_rest, chosen)
        orders.situation = None if lost else situation
        self.global_route.begin_tick(orders.situation, motion.world_position, orders.world_from_map)
        if self._recall.steer(task if pulling else None, situation, motion):
            status = Status.TAKING_OFF if isinstance(task, TakeOff) else Status.NOT_FOLLOWING
        elif motion.leash.taut and not lost:
            status = _wait(task, situation, motion, pulling)
            finished = bool(motion.leash.final_words) and motion.at_rest
        elif fault or task is None:
            motion.stop(space)
            status = Status.PAUSED if orders.paused else Status.IDLE
        else:
            status, finished = self._guidance.steer(task, situation, motion)
        status, reason = fault or (status, self._reason(status, motion, now))
        return Setpoint(
            np.array(motion.world_position),
            np.array(motion.knot.velocity),
            np.array(motion.knot.acceleration),
            *motion.heading_in(0.0),
            motion.twist(None if lost else state),
            status,
            reason,
            finished,
            self._look(motion, chosen, elapsed, status),
            chosen.name if chosen and not chosen.lost else "",
        )

    def reconfigure(self, config: Config) -> None:
        """Change parameters in flight. Raises ConfigError for one that can only be set at the start."""
        old, new = self.config.to_dict(), config.to_dict()
        if old.keys() != new.keys():
            raise ConfigError("Sensors cannot be added, renamed or removed in flight. Restart.")
        for name, value in new.items():
            if value != old[name] and not parameter_named(name).live:
                raise ConfigError(f"{name} cannot change from {old[name]!r} to {value!r} in flight. Restart.")
        self._orders.config = config
        if self.continuity.motion:
            self.continuity.motion.configure(config)

    @property
    def path(self) -> Array:
        """(K, 3): the waypoints ahead, in the world frame."""
        return self._guidance.path + self._lift

    @property
    def rays(self) -> Array:
        """(R, 2, 3): the ends of the rays that the path finder cast lately."""
        return self._guidance.rays + self._lift

    def preview(self, offsets: Array) -> tuple[Array, Array, Array, Array]:
        """Positions, velocities, accelerations, and yaws with their rates, `offsets` seconds on."""
        motion, times = self.continuity.motion, offsets.tolist()
        knots = [motion.state_in(time)[:3] for time in times] if motion else []
        positions, velocities, accelerations = np.array(knots).reshape(-1, 3, 3).transpose(1, 0, 2)
        headings = np.array([motion.heading_in(time) for time in times] if motion else []).reshape(-1, 2)
        return positions + self._lift, velocities, accelerations, headings

    def intent(self) -> tuple[Array, Array]:
        """Times, and the (K, 3) places where it means to be then, for other vehicles. Empty before a tick."""
        if self.continuity.motion is None:
            return np.empty(0), np.empty((0, 3))
        return self._now + _INTENT_OFFSETS, self.continuity.motion.intent(_INTENT_OFFSETS)

    @property
    def _lift(self) -> Array:
        return np.array([0.0, 0.0, self.continuity.motion.lift if self.continuity.motion else 0.0])

    def _reason(self, status: Status, motion: Motion, now: float) -> str:
        if status is Status.NOT_FOLLOWING:
            return motion.leash.final_words or status.value
        unheeded = status is Status.IDLE and self._orders.subjects.are_mistimed(now)
        return f"{status.value} {_MISTIMED}" if unheeded else status.value

    def _look(self, motion: Motion, chosen: Chosen | None, elapsed: float, status: Status) -> Gaze:
        """Turn the camera to the subject; or along the heading, unless a lost one is being sought."""
        yaw = motion.heading_in(0.0)[0]
        self._gimbal = self._gimbal or Gimbal(yaw)
        line, rate = (math.cos(yaw), math.sin(yaw), 0.0), ZERO
        if chosen and (not chosen.lost or self.is_following):
            line = sub(chosen.subject.place, motion.world_position)
            rate = sub(chosen.subject.velocity, motion.knot.velocity)
        if status is Status.CUT:
            self._gimbal.snap(line)
        else:
            self._gimbal.advance(elapsed, line, rate, self.config.gaze)
        return self._gimbal.gaze(motion.world_position)

    def _space(self, snapshot: Snapshot, motion: Motion, chosen: Chosen | None, now: float) -> Space:
        config = self.config
        reach = HORIZON * motion.limits.speed + config.vehicle.body_radius + config.safety.margin + _REPELLING
        reach += config.target.distance  # what may hide the subject
        position = motion.world_position
        movers = within_reach(self.peers.added_to(snapshot.movers, now), now, position, reach, HORIZON)
        fence = Fence.placed(config.fence, self._orders.world_from_fence, position)
        if chosen and not chosen.lost:
            fence = fence.with_zone(chosen.subject.place, chosen.subject.radius)
        if chosen and (not chosen.lost or self.is_following):
            for place in chosen.elsewhere:
                fence = fence.with_zone(place, chosen.subject.radius)
        return motion.own_space(Space.of(snapshot, config, fence, movers))


def _wait(task: Task | None, situation: Situation, motion: Motion, pulling: bool) -> Status:
    """Keep the setpoint with a vehicle that does not follow."""
    landed = pulling and isinstance(task, Landing) and task.feel_for_the_ground(situation)
    motion.wait(situation.space, situation.state, pulling and not landed)
    spooling_up = isinstance(task, TakeOff) and task.may_be_spooling_up(situation.now)
    return Status.TAKING_OFF if spooling_up else Status.NOT_FOLLOWING
