"""One tick: from a Snapshot, a state and a task to a setpoint."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from camplan_ros.checks import checked_number, checked_state
from camplan_ros.config import Config, parameter_named
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.control.guidance import Guidance
from camplan_ros.control.input_checks import sensor_fault
from camplan_ros.control.odometry import Estimate, OdometryMonitor
from camplan_ros.control.safety_gate import SafetyGate
from camplan_ros.control.supervisor import Mode, Report, Supervisor
from camplan_ros.control.tracking import PositionTracking, WheelTracking
from camplan_ros.control.warm_up import warm_up
from camplan_ros.errors import ConfigError
from camplan_ros.geometry.vectors import ZERO, Vector, sub
from camplan_ros.jit import Array
from camplan_ros.missions.commands import Commands
from camplan_ros.missions.follow import Follow
from camplan_ros.missions.subjects import Chosen
from camplan_ros.missions.task import Context, Goal
from camplan_ros.missions.task_manager import TaskManager
from camplan_ros.motion.evasion import HORIZON
from camplan_ros.motion.gaze import Gimbal
from camplan_ros.motion.kinds import vehicle_for
from camplan_ros.state import Gaze, Setpoint, Status, VehicleState
from camplan_ros.world.fence import Fence
from camplan_ros.world.movers import Peers, within_reach
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

_INTENT_OFFSETS = np.linspace(0.0, HORIZON, 7)
_TOO_NEAR = 0.1  # metres from a point, within which there is no line to it
_REPELLING = 2.0  # metres beyond the margin


class Controller(Commands):
    """Reads no clock and does no I/O: the same calls give the same setpoints."""

    def __init__(self, config: Config, manager: TaskManager | None = None) -> None:
        self.manager = manager or TaskManager(config)
        super().__init__(self.manager)
        warm_up(config.vehicle.kind, config.planner.finder)
        self.odometry, self.peers, self.global_route = (
            OdometryMonitor(config.vehicle.virtual),
            Peers(),
            GlobalRoute(),
        )
        self._vehicle = vehicle_for(config)
        self._tracking = WheelTracking() if config.vehicle.wheeled else PositionTracking()
        self._supervisor, self._gate = Supervisor(self.manager, self._tracking), SafetyGate(self._vehicle)
        self._guidance = Guidance(config, self._vehicle, self._tracking, self.global_route)
        self._gimbal, self._elapsed, self._pace = Gimbal(0.0), 0.0, math.inf

    def step(self, snapshot: Snapshot, state: VehicleState, now: float) -> Setpoint:
        supervisor, guidance, gate = self._supervisor, self._guidance, self._gate
        estimate = self._advance(checked_state(state), checked_number("now", now))
        snapshot = snapshot if snapshot.since >= self.odometry.valid_since else Snapshot.empty()
        chosen = self.manager.choose_subject(estimate.now, self.position)
        supervisor.update(
            estimate.fault or self.odometry.recent_jump,
            sensor_fault(snapshot, estimate.now, self.config),
            estimate.state,
            still_for=estimate.now - snapshot.still_since,
        )
        if supervisor.has_entered:
            guidance.begin()
        context = self._context(snapshot, estimate, chosen)
        goal = supervisor.behaviour.goal(context)
        plan = guidance.plan(goal._replace(speed=min(goal.speed, self._pace)), context, gate.current)
        verdict = gate.select(self._vehicle.candidates(gate.current, plan), plan.space)
        progress = guidance.progress(goal, context, gate.current, verdict)
        return self._setpoint(supervisor.report(goal, progress, verdict, context), goal, chosen)

    @property
    def config(self) -> Config:
        return self.manager.config

    @property
    def position(self) -> tuple[float, float, float]:
        """The setpoint's, in the world frame."""
        return self._vehicle.in_world(self._gate.current.position)

    @property
    def path(self) -> Array:
        """(K, 3): the waypoints ahead, in the world frame."""
        plan = self._guidance.latest
        return self._lifted(plan.path if plan and not plan.direct else np.empty((0, 3)))

    @property
    def rays(self) -> Array:
        """(R, 2, 3): the ends of the rays that the path finder cast lately."""
        return self._lifted(self._guidance.finder.rays)

    @property
    def recoveries(self) -> int:
        """How often the robot has backed off from the place where it last stalled, in this task."""
        return self._supervisor.stalls.tries

    def reconfigure(self, config: Config) -> None:
        """Change parameters in flight. Raises ConfigError for one that can only be set at the start."""
        old, new = self.config.to_dict(), config.to_dict()
        if old.keys() != new.keys():
            raise ConfigError("Sensors cannot be added, renamed or removed in flight. Restart.")
        for name, value in new.items():
            if value != old[name] and not parameter_named(name).live:
                raise ConfigError(f"{name} cannot change from {old[name]!r} to {value!r} in flight. Restart.")
        self.manager.config = config
        self._vehicle.configure(config)

    def ease_off(self, speed_share: float, *, is_busy: bool) -> None:
        """Travel at that share of the top speed. If the computer `is_busy`, seek no better path."""
        self._pace = speed_share * self._vehicle.limits.speed if speed_share < 1.0 else math.inf
        self._guidance.finder.is_content = is_busy

    def restart_at(self, state: VehicleState) -> None:
        """Put the setpoint on the vehicle at once, as after a jump, and forget how well it has followed."""
        self._gate.restart(self._vehicle.restart(state, self._gate.current.knot))
        self.excuse_vehicle()

    def excuse_vehicle(self) -> None:
        """Forget how well it has followed, as for one that was recorded and cannot."""
        self._tracking.reset()

    def preview(self, offsets: Array) -> tuple[Array, Array, Array, Array]:
        """Positions, velocities, accelerations, and yaws with their rates, `offsets` seconds on."""
        current, times = self._gate.current, offsets.tolist()
        knots = np.array([current.knot_in(time)[:3] for time in times])
        headings = np.array([self._vehicle.heading(current, time) for time in times])
        return self._lifted(knots[:, 0]), knots[:, 1], knots[:, 2], headings

    def intent(self) -> tuple[Array, Array]:
        """Times, and the (K, 3) places where it means to be then, for other vehicles. Empty before a tick."""
        if not self.odometry.has_started:
            return np.empty(0), np.empty((0, 3))
        places = self._vehicle.intent(self._gate.current, self._guidance.latest, _INTENT_OFFSETS)
        return self.odometry.now + _INTENT_OFFSETS, places

    def _advance(self, measured: VehicleState, now: float) -> Estimate:
        """Move the setpoint on to `now`, and compare the vehicle with it."""
        vehicle, gate, is_first = self._vehicle, self._gate, not self.odometry.has_started
        self._elapsed = elapsed = max(now - self.odometry.now, 0.0)
        vehicle.advance(elapsed, gate.current)
        gate.advance(elapsed)
        estimate = self.odometry.update(measured, now, gate.current, vehicle)
        if is_first:
            gate.restart(vehicle.restart(estimate.state, None))
            self._gimbal = Gimbal(estimate.state.yaw)
        elif estimate.shift:
            self.restart_at(estimate.state)
            self.manager.shift(estimate.shift)
        if self.odometry.jumped_at == now:
            self.peers.forget()
            self.manager.georeference.forget()
            self.manager.subjects.forget()
        if not estimate.fault:
            commanded = self._supervisor.runs_task or self._supervisor.mode is Mode.RECOVERING
            self._tracking.measure(gate.current.knot, estimate.state, elapsed, self.config.vehicle, commanded)
            if anchor := vehicle.anchor(estimate.state, gate.current.knot):
                gate.move_onto(anchor)
        return estimate

    def _context(self, snapshot: Snapshot, estimate: Estimate, chosen: Chosen | None) -> Context:
        current, space = self._gate.current, self._space(snapshot, chosen, estimate.now)
        yaw, task = self._vehicle.heading(current)[0], self._supervisor.task
        context = Context(
            space,
            self.config,
            estimate.now,
            estimate.state,
            current.position,
            yaw,
            current.at_rest,
            task,
            chosen,
            self.manager.crossed_at,
            snapshot.edges,
            self.manager.speed_limit,
            snapshot.returns,
        )
        self.manager.update(None if estimate.fault else context)
        self.global_route.begin_tick(
            self.manager.context, self.position, self.manager.world_from_map, self.manager.boundaries
        )
        return context

    def _space(self, snapshot: Snapshot, chosen: Chosen | None, now: float) -> Space:
        config, position, speed = self.config, self.position, self._vehicle.limits.speed
        reach = HORIZON * speed + config.vehicle.body_radius + config.safety.margin + _REPELLING
        reach += config.target.distance  # what may hide the subject
        movers = within_reach(self.peers.added_to(snapshot.movers, now), now, position, reach, HORIZON)
        fence = Fence.placed(config.fence, self.manager.world_from_fence, position)
        fence = fence.with_zones(
            self._supervisor.stalls.marks, *(each.near(position) for each in self.manager.boundaries)
        )
        if chosen and not chosen.lost:
            fence = fence.with_zone(chosen.subject.place, chosen.subject.radius)
        if chosen and (not chosen.lost or isinstance(self.manager.task, Follow)):
            for place in chosen.elsewhere:
                fence = fence.with_zone(place, chosen.subject.radius)
        space = Space.of(snapshot, config, fence, movers)
        if self._supervisor.mode in (Mode.NAVIGATING, Mode.FOLLOWING, Mode.MANUAL, Mode.HOVERING):
            space = space._replace(margin=space.margin + self._tracking.extra_margin)
        return self._vehicle.own_space(space, position)

    def _setpoint(self, report: Report, goal: Goal, chosen: Chosen | None) -> Setpoint:
        current, vehicle, found = self._gate.current, self._vehicle, self._supervisor.obstruction
        return Setpoint(
            np.array(self.position),
            np.array(current.knot.velocity),
            np.array(current.knot.acceleration),
            *vehicle.heading(current),
            np.zeros(4) if goal.zero_twist else vehicle.twist(current, self.odometry.state),
            report.status,
            report.reason,
            report.finished,
            self._gaze(chosen, goal.look_at, report.status),
            chosen.name if chosen and not chosen.lost else "",
            found and replace(found, place=self._lifted(found.place), span=self._lifted(found.span)),
        )

    def _gaze(self, chosen: Chosen | None, look_at: Vector | None, status: Status) -> Gaze:
        """Turn the camera to a step's point or the subject, even a lost one that is sought; or else ahead."""
        yaw = self._vehicle.heading(self._gate.current)[0]
        line, rate = (math.cos(yaw), math.sin(yaw), 0.0), ZERO
        if look_at and math.dist(look_at, self.position) > _TOO_NEAR:
            line, rate = sub(look_at, self.position), sub(ZERO, self._gate.current.knot.velocity)
        elif chosen and (not chosen.lost or isinstance(self.manager.task, Follow)):
            line = sub(chosen.subject.place, self.position)
            rate = sub(chosen.subject.velocity, self._gate.current.knot.velocity)
        if status is Status.CUT:
            self._gimbal.snap(line)
        else:
            self._gimbal.advance(self._elapsed, line, rate, self.config.gaze)
        return self._gimbal.gaze(self.position)

    def _lifted(self, points: Array) -> Array:
        return points + np.array([0.0, 0.0, self._vehicle.lift])
