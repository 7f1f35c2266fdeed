"""Owns the mode. The status and its reason are made here."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from camplan_ros.control.explainer import Explainer
from camplan_ros.control.guidance import Progress
from camplan_ros.control.recovery import BackOff, Stalls
from camplan_ros.control.safety_gate import Verdict
from camplan_ros.control.setpoint_reset import SetpointReset, Wait
from camplan_ros.control.tracking import Tracking
from camplan_ros.missions.follow import Follow
from camplan_ros.missions.hold import Hover, Stand
from camplan_ros.missions.landing import Landing
from camplan_ros.missions.manual import RelativeMove, Teleop
from camplan_ros.missions.route import Route
from camplan_ros.missions.take_off import TakeOff
from camplan_ros.missions.task import Behaviour, Context, Goal, Report, Task
from camplan_ros.missions.task_manager import TaskManager
from camplan_ros.motion.collision_check import FENCE, GROUND, MOVER, OBSTACLE, UNSEEN
from camplan_ros.motion.trajectory import Purpose
from camplan_ros.motion.vehicle import AT_REST
from camplan_ros.planning.finder import PathState
from camplan_ros.state import Fault, Obstruction, Status, VehicleState
from camplan_ros.world.body import reach_of
from camplan_ros.world.edges import DROP, SLOPE, to_nearest


class Mode(Enum):
    IDLE = auto()
    HOVERING = auto()  # in the air with no task: it gives way, and comes back
    PAUSED = auto()
    TAKING_OFF = auto()
    NAVIGATING = auto()
    FOLLOWING = auto()
    MANUAL = auto()  # it obeys a velocity
    LANDING = auto()
    LANDED = auto()
    RECOVERING = auto()  # a robot that has stalled backs off
    RESETTING = auto()  # the setpoint goes onto the vehicle, before a task starts from it
    WAITING = auto()  # the setpoint stays near a vehicle that does not follow
    STOPPED = auto()  # until its inputs are sound again
    ABORTED = auto()  # until the user asks anew


class Facts(NamedTuple):
    """What the transitions depend on."""

    task: Mode | None  # that the user asks for; None while it is paused
    odometry_fault: bool
    sensor_fault: bool
    has_failed: bool  # the vehicle is stuck, or moves against its commands
    may_recover: bool  # the scans confirm a stall, and there are tries left
    lags: bool  # by more than the limit of the tracking error
    is_back: bool  # the setpoint has been reset, or the vehicle has caught up or backed off
    is_new_attempt: bool
    stands: bool  # the vehicle, as measured
    is_paused: bool
    is_airborne: bool
    stays_down: bool


_ANY = frozenset(Mode)
_TASK_MODES = frozenset({Mode.TAKING_OFF, Mode.NAVIGATING, Mode.FOLLOWING, Mode.MANUAL, Mode.LANDING})

# To which mode, from which, and when. The first row that holds decides; if none does, the task's mode runs.
TRANSITIONS: tuple[tuple[Mode, frozenset[Mode] | set[Mode], Callable[[Facts], object]], ...] = (
    (Mode.ABORTED, {Mode.ABORTED}, lambda it: not it.is_new_attempt),
    (Mode.STOPPED, _ANY, lambda it: it.odometry_fault),
    (Mode.LANDED, _ANY, lambda it: it.stays_down),
    (Mode.RECOVERING, _TASK_MODES, lambda it: it.task and it.may_recover and not it.sensor_fault),
    (Mode.ABORTED, _TASK_MODES | {Mode.WAITING, Mode.RECOVERING}, lambda it: it.task and it.has_failed),
    (Mode.RECOVERING, {Mode.RECOVERING}, lambda it: it.task and not it.sensor_fault and not it.is_back),
    (Mode.RESETTING, {Mode.RESETTING}, lambda it: it.task and not it.sensor_fault and not it.is_back),
    (
        Mode.RESETTING,
        {Mode.WAITING},
        lambda it: it.task and not it.sensor_fault and it.is_new_attempt and it.stands,
    ),
    (
        Mode.RESETTING,
        _ANY,
        lambda it: it.task is Mode.TAKING_OFF and not it.sensor_fault and it.is_new_attempt,
    ),
    (Mode.WAITING, {Mode.WAITING}, lambda it: not it.is_back),
    (Mode.WAITING, _ANY, lambda it: it.lags),
    (Mode.STOPPED, _ANY, lambda it: it.task and it.sensor_fault),
    (Mode.PAUSED, _ANY, lambda it: it.is_paused),
    (Mode.HOVERING, _ANY, lambda it: not it.task and it.is_airborne and not it.sensor_fault),
    (Mode.IDLE, _ANY, lambda it: not it.task),
)

_FREE_IT = "then send a new target, or pause and resume."
_STUCK = f"The robot is stuck or its odometry is frozen, and it has stopped pushing. Free it; {_FREE_IT}"
_CONTRADICTED = (
    f"{Status.ODOMETRY_FAULT.value} The vehicle moves another way than it is told. Check that the odometry's "
    f"child frame faces forwards, or set odometry.yaw; {_FREE_IT}"
)
_MISTIMED = "A subject's updates are ignored: they are late or on another clock."
_HAZARDS = {OBSTACLE: "an obstacle", GROUND: "the ground", FENCE: "the fence", UNSEEN: "unseen space"}
_EDGES = {
    DROP: "It is at an edge: the floor beyond drops by more than vehicle.max_step, or does not show.",
    SLOPE: "It is at ground that is steeper than vehicle.max_slope.",
}
_BESIDE = 1.0  # metres
_TWITCH = 0.3  # seconds
_UNHINDERED = Status.MOVING, Status.ONWARD, Status.TARGET_IN_OBSTACLE, Status.TARGET_OUTSIDE_FENCE
_PATH_STATUSES = {
    PathState.SEARCHING: Status.SEARCHING,
    PathState.UNREACHABLE: Status.NO_PATH,
    PathState.BLOCKED: Status.BLOCKED,
}


class Supervisor:
    """`behaviour` gives the goals of the present `mode`. `has_entered` says that one or the other is new."""

    def __init__(self, manager: TaskManager, tracking: Tracking) -> None:
        self.mode, self.has_entered = Mode.IDLE, False
        self.behaviour: Behaviour = Stand()
        self.task: Task | None = None  # that is to be carried out: not paused, and with no fault
        self._manager, self._tracking, self._attempt = manager, tracking, manager.attempt
        self._fault: Fault | None = None
        self.stalls, self._explainer = Stalls(), Explainer()
        self.obstruction: Obstruction | None = None  # of the last report
        self._failure: Fault = Status.NOT_FOLLOWING, _STUCK
        self._hold: Report | None = None
        self._held_at = -math.inf

    @property
    def runs_task(self) -> bool:
        return self.mode in _TASK_MODES

    def update(
        self, odometry_fault: Fault | None, sensor_fault: Fault | None, state: VehicleState, still_for: float
    ) -> Mode:
        """The scans have shown the vehicle in one place for `still_for` seconds."""
        manager, tracking = self._manager, self._tracking
        if manager.attempt != self._attempt or odometry_fault:
            self.stalls = Stalls()
        is_stalled = tracking.is_stuck and still_for > tracking.stuck_for and self.mode is not Mode.MANUAL
        task = None if manager.is_on_hold else manager.task
        self._fault = odometry_fault or (sensor_fault if task else None)
        self.task = None if self._fault else task
        is_back = isinstance(self.behaviour, (SetpointReset, Wait, BackOff)) and self.behaviour.is_over
        if is_back and self.mode is Mode.RESETTING:
            self._attempt = manager.attempt
        facts = Facts(
            task=_mode_of(task),
            odometry_fault=odometry_fault is not None,
            sensor_fault=sensor_fault is not None,
            has_failed=tracking.is_stuck or tracking.is_contradicted,
            may_recover=is_stalled and self.stalls.may_try_again(state.position),
            lags=tracking.exceeds_limit,
            is_back=is_back,
            is_new_attempt=manager.attempt != self._attempt,
            stands=math.hypot(*state.velocity) < AT_REST,
            is_paused=manager.is_on_hold,
            is_airborne=manager.is_airborne and not manager.is_closed,
            stays_down=manager.seat is not None and (self.task is None or isinstance(self.task, Landing)),
        )
        rows = (to for to, sources, holds in TRANSITIONS if self.mode in sources and holds(facts))
        mode = next(rows, facts.task or Mode.IDLE)
        self.has_entered = mode is not self.mode or (mode in _TASK_MODES and self.behaviour is not task)
        if mode in _TASK_MODES or (mode is Mode.ABORTED and self.has_entered):
            self._attempt = manager.attempt
        if self.has_entered:
            self.mode, self.behaviour = mode, self._enter(mode)
        return mode

    def report(self, goal: Goal, progress: Progress, verdict: Verdict, context: Context) -> Report:
        """The TaskManager learns of it too, but not of a fault or a pause, which say nothing of the task."""
        self.obstruction = None
        if self._fault or not self.runs_task:
            self._explainer = Explainer()
        if self._fault:
            return Report(*self._fault)
        if self.mode is Mode.ABORTED and self.task:
            report = Report(*self._failure, progress.at_rest)
        elif self.runs_task:
            report = _with_edges(self._steadied(self._of_task(goal, progress, verdict), context), context)
            hazards = MOVER if progress.is_crowded_out else verdict.hazards | progress.hazards
            report = self._explainer.explained(report, goal, progress.ahead, hazards, context)
            self.obstruction = self._explainer.obstruction
            if isinstance(self.task, Route):
                report = _on_route(self.task, report, context.now)
        else:
            status = self._between_tasks(progress, context)
            mistimed = status is Status.IDLE and self._manager.subjects.are_mistimed(context.now)
            reason = f"{status.value} {_MISTIMED}" if mistimed else status.value
            report = Report(status, reason, status is Status.LANDED)
        if self._manager.is_on_hold:
            return report
        has_failed = self.mode is Mode.ABORTED and self.task is not None
        return self._manager.note(report, self.task, progress.detour, has_failed)

    def _enter(self, mode: Mode) -> Behaviour:
        manager, tracking = self._manager, self._tracking
        if mode is Mode.ABORTED:
            self._failure = (
                (Status.NOT_FOLLOWING, _STUCK)
                if tracking.is_stuck
                else (Status.ODOMETRY_FAULT, _CONTRADICTED)
            )
        if mode in (Mode.ABORTED, Mode.RESETTING, Mode.RECOVERING):
            tracking.reset()
        if mode is Mode.RECOVERING:
            return BackOff(self.stalls, tracking.pushing)
        if mode in (Mode.RESETTING, Mode.WAITING):
            return Wait(tracking) if mode is Mode.WAITING else SetpointReset(tracking)
        if mode in _TASK_MODES and manager.task:
            manager.seat = None
            return manager.task
        if mode is Mode.LANDED and manager.seat:
            return manager.seat
        return Hover() if mode is Mode.HOVERING else Stand(has_failed=mode is Mode.ABORTED)

    def _between_tasks(self, progress: Progress, context: Context) -> Status:
        task = self.task
        if self.mode is Mode.RECOVERING:
            return Status.RECOVERING
        if self.mode in (Mode.RESETTING, Mode.WAITING):
            lifts = isinstance(task, TakeOff) and task.may_be_spooling_up(context.now)
            return Status.TAKING_OFF if lifts else Status.NOT_FOLLOWING
        if self._manager.is_on_hold:
            return Status.PAUSED
        if self.mode is Mode.LANDED and task:
            return Status.LANDED
        return Status.EVADING if progress.is_evading else Status.IDLE

    def _of_task(self, goal: Goal, progress: Progress, verdict: Verdict) -> Report:
        status, follows = self._of_goal(goal), self.mode is Mode.FOLLOWING
        if goal.refusal and (progress.has_arrived or goal.position is None):
            return Report(Status.BLOCKED, goal.refusal, progress.at_rest and self.mode is not Mode.MANUAL)
        verdict = verdict._replace(hazards=verdict.hazards | progress.hazards)
        if status is Status.SUBJECT_LOST and not progress.is_evading:
            return Report(status, status.value, progress.at_rest)
        if progress.has_arrived and self.mode is Mode.NAVIGATING:
            status = Status.ARRIVED if status is Status.MOVING else status
            return Report(status, status.value, True)
        if progress.is_crowded_out:
            return Report(Status.BLOCKED, f"{Status.BLOCKED.value} In the way: what moves.", True)
        if verdict.purpose is Purpose.CUT:
            status = Status.CUT
        elif status is Status.MANUAL and progress.is_held:
            status = Status.BLOCKED
        elif status is not Status.SEEKING:
            status = _setback(progress, verdict) or status
        hazards = _HAZARDS | ({MOVER: "what moves"} if self.mode is Mode.MANUAL else {})
        in_the_way = " and ".join(words for hazard, words in hazards.items() if verdict.hazards & hazard)
        reason = (
            f"{status.value} In the way: {in_the_way}."
            if status is Status.BLOCKED and in_the_way
            else status.value
        )
        gave_up = progress.path in (PathState.UNREACHABLE, PathState.BLOCKED) or progress.is_stalled
        return Report(status, reason, progress.at_rest and gave_up and not follows)

    def _steadied(self, report: Report, context: Context) -> Report:
        """A hold lasts until the vehicle gets going: at the margin, every other plan may be safe."""
        if report.status is Status.BLOCKED:
            self._hold, self._held_at = report._replace(finished=False), context.now
        elif self.has_entered or math.hypot(*context.state.velocity) > AT_REST:
            self._hold = None
        is_twitch = report.status in _UNHINDERED and 0 <= context.now - self._held_at < _TWITCH
        return self._hold if self._hold and is_twitch and not report.finished else report

    def _of_goal(self, goal: Goal) -> Status:
        """The status while nothing hinders the vehicle."""
        if goal.yielding:
            return Status.EVADING
        if goal.subject_lost:
            return Status.SEEKING if goal.shot else Status.SUBJECT_LOST
        if goal.outside_fence or goal.in_obstacle:
            return Status.TARGET_OUTSIDE_FENCE if goal.outside_fence else Status.TARGET_IN_OBSTACLE
        if self.mode is Mode.NAVIGATING:
            return Status.ONWARD if goal.distant else Status.MOVING
        return Status[self.mode.name]


def _mode_of(task: Task | None) -> Mode | None:
    if isinstance(task, TakeOff) and task.under_way:
        return Mode.TAKING_OFF
    if isinstance(task, (Follow, Landing)):
        return Mode.FOLLOWING if isinstance(task, Follow) else Mode.LANDING
    if isinstance(task, (Teleop, RelativeMove)):
        return Mode.MANUAL
    return Mode.NAVIGATING if task else None


def _with_edges(report: Report, context: Context) -> Report:
    if report.status in (Status.NO_PATH, Status.BLOCKED, Status.TARGET_IN_OBSTACLE) and len(context.edges):
        near = reach_of(context.space.body) + context.space.margin + _BESIDE
        words = [
            words
            for kind, words in _EDGES.items()
            if to_nearest(context.edges, kind, context.setpoint) < near
        ]
        return report._replace(reason=" ".join([report.reason, *words]))
    return report


def _on_route(route: Route, report: Report, now: float) -> Report:
    """Only the last waypoint can finish a route."""
    finished = route.ends_here(report.finished, now)
    return Report(report.status, f"{report.reason} {route.missed}".rstrip(), finished)


def _setback(progress: Progress, verdict: Verdict) -> Status | None:
    if progress.is_evading:
        return Status.EVADING
    if progress.path in _PATH_STATUSES or not progress.is_held:
        return _PATH_STATUSES.get(progress.path)
    if verdict.purpose is Purpose.SEARCH:
        return Status.SEARCHING
    return Status.LOOKING if verdict.purpose is Purpose.LOOK or verdict.hazards == UNSEEN else Status.BLOCKED
