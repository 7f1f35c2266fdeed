"""The one copy of what has been asked, and of how far it has got."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.missions.column import UNKNOWN_GAP, is_crossed
from camplan_ros.missions.follow import Follow
from camplan_ros.missions.georeference import Georeference
from camplan_ros.missions.hold import Seat
from camplan_ros.missions.landing import Landing
from camplan_ros.missions.manual import RelativeMove, Teleop
from camplan_ros.missions.route import Route
from camplan_ros.missions.run import MissionRun
from camplan_ros.missions.site import check_vehicle
from camplan_ros.missions.steps import TakeOffStep
from camplan_ros.missions.subjects import Chosen, Subjects
from camplan_ros.missions.take_off import TakeOff
from camplan_ros.missions.task import Context, Report, Task
from camplan_ros.state import Status
from camplan_ros.world.boundary import Boundary
from camplan_ros.world.space import ground_gap

_ALOFT, _ALOFT_FOR = 0.6, 1.0  # metres and seconds above the seen ground; a table is lower
_STREAMED = 0.5  # seconds between two goals
_UNMEANT = 0.005  # metres and radians by which even a lone one is not meant to differ

Destination = tuple[Array, float | None]  # (N, 3) waypoints, and a final yaw


class TaskManager:
    """`count` rises with each new task, and `attempt` whenever the user asks anew for what may have failed.

    `finished` is as of the last tick that carried the task out. `outcome` is the status with which it first
    was, and is final. `run` is the latest mission, which chooses the tasks until the user asks for another.
    """

    def __init__(self, config: Config) -> None:
        self.config, self.subjects = config, Subjects()
        self.task: Task | None = None
        self._last_task: Task | None = None  # even if it was cancelled
        self.outcome: Status | None = None
        self.count = self.attempt = 0
        self.finished = self.is_paused = self.is_airborne = False
        self.is_held = False  # by the node, which lacks a transform, or whose autopilot does not follow it
        self.is_closed = False  # the program is ending, so a drone must come to rest even among movers
        self.seat: Seat | None = None  # from a touch-down to the start of the next task
        self.world_from_fence, self.world_from_map = np.eye(4), np.eye(4)
        self.context: Context | None = None  # at the last tick; None without odometry
        self.crossed_at = -math.inf  # when something last headed for the space below or above the vehicle
        self._low_at, self.is_on_the_ground = math.inf, False
        self._stood_at: float | None = None  # the z
        self.run: MissionRun | None = None
        self.georeference, self.speed_limit = Georeference(), math.inf
        self.keep_out: Boundary | None = None
        self._is_on_mission = False  # or has been, with no request since
        self._sent_at = -math.inf

    @property
    def kind(self) -> str:
        return "mission" if self.running else self.task.kind if self.task else "none"

    @property
    def running(self) -> MissionRun | None:
        return self.run if self.run and self.run.is_running else None

    @property
    def boundaries(self) -> list[Boundary]:
        geofence = self.running and self.running.site.geofence
        return [each for each in (self.keep_out, geofence and geofence.boundary) if each]

    @property
    def is_on_hold(self) -> bool:
        return self.is_paused or self.is_held

    def begin(self, task: Task | None) -> None:
        """The same task again changes nothing, and a route to the same place is no new attempt."""
        if self.run:
            self.run.end("cancelled")
        self.subjects.overrule()
        self.outcome, self._is_on_mission = None, False
        self._switch_to(task)

    def is_repeat(self, standing: Destination | None, sent: Destination) -> bool:
        """Whether a goal or route that is `sent` is the `standing` one again. Call it for each.

        In a stream of them, jitter is no change: the vehicle would never come to rest.
        """
        now, tolerance = self.context.now if self.context else -math.inf, self.config.target.tolerance
        is_streamed, self._sent_at = not now - self._sent_at > _STREAMED, now
        if not standing or standing[0].shape != sent[0].shape or (standing[1] is None) != (sent[1] is None):
            return False
        slack = tolerance / 4 if is_streamed else min(tolerance / 4, _UNMEANT)
        turn = abs(wrapped((standing[1] or 0.0) - (sent[1] or 0.0)))
        return bool(max(np.linalg.norm(standing[0] - sent[0], axis=1).max(), turn) <= slack)

    def start(self, run: MissionRun) -> None:
        """Raises CamplanError, and the last task then stands. Without odometry it is checked later."""
        check_vehicle(run.mission, self.config.vehicle)
        if self.context:
            self._begin_run(run, self.context)
        self.begin(run.task)
        self.run, self._is_on_mission, self.attempt, self.finished = run, True, self.attempt + 1, False

    def pause(self) -> None:
        self.attempt += not self.is_paused
        self.is_paused = True

    def choose_subject(self, now: float, vehicle: Vector) -> Chosen | None:
        """Take in their updates, of which one that is accepted starts the following."""
        task = self.task
        if self.config.target.distance == 0:
            if isinstance(task, Follow):
                self.begin(None)
            return None
        stands = isinstance(task, (Follow, Landing)) or (isinstance(task, TakeOff) and task.under_way)
        if self.subjects.take_updates(now, self.config.target.timeout, vehicle) and not stands:
            self.begin(Follow())
        return self.subjects.choose(now, self.config)

    def update(self, context: Context | None) -> None:
        """Learn whether a drone is in the air, has touched down, or has left its seat."""
        self.context, task, vehicle = context, self.task, self.config.vehicle
        if context and self.running and self.running.has_begun:
            self.running.place(context)
        if context and isinstance(task, Teleop) and task.is_over(context):
            self.begin(None)
        if context is None or vehicle.wheeled or vehicle.virtual:
            return
        gap = ground_gap(context.space, as_vector(context.state.position))
        self._low_at = min(self._low_at, context.now) if _ALOFT < gap < UNKNOWN_GAP else context.now
        if self.seat and self.seat.has_left:
            if isinstance(task, Landing):
                self.begin(Landing() if self.seat.has_sunk else None)
            self.seat = None
        elif (
            isinstance(task, Landing)
            and task is context.task
            and task.touches_down(context, self.is_airborne)
        ):
            self.seat = self.seat or Seat(as_vector(context.state.position), context.setpoint)
        is_grounded = isinstance(task, Landing) or (isinstance(task, TakeOff) and not task.has_risen)
        self.is_on_the_ground = bool(self.seat) or gap < 0.0
        if self.is_on_the_ground or (isinstance(task, TakeOff) and not task.has_risen):
            self._stood_at = float(context.state.position[2])
        flies = (context.task and not is_grounded) or context.now - self._low_at > _ALOFT_FOR
        if is_crossed(context.space, context.setpoint):
            self.crossed_at = context.now
        self.is_airborne = bool(self.is_airborne or flies) and not self.seat and gap > context.space.margin

    def note(self, report: Report, task: Task | None, detour: float, has_failed: bool) -> Report:
        """Learn how a tick of that `task` has gone. A mission is finished only with its last step."""
        if (run := self.running) and self.context:
            if has_failed:
                run.fail(report)
            elif not run.has_begun:
                try:
                    self._begin_run(run, self.context)
                except CamplanError as error:
                    run.end("failed", str(error))
            elif task is run.task:
                run.note(report, self.context, detour, self.is_airborne)
            self._switch_to(run.task)
            report = report._replace(finished=False)
        elif self.run and self._is_on_mission:
            ending = f"{report.reason} The mission has {self.run.outcome}. {self.run.reason}".rstrip()
            report = Report(
                report.status, ending, self.finished or bool(self.context and self.context.resting)
            )
        self.finished = report.finished
        self.outcome = self.outcome or (report.status if report.finished else None)
        return report

    def shift(self, offset: Vector) -> None:
        """Odometry has jumped by `offset`. A column moves with it; the user's goals keep their numbers."""
        if self._stood_at is not None:
            self._stood_at += offset[2]
        for held in (self.task, self.seat, self.running):
            if isinstance(held, (TakeOff, Landing, RelativeMove, Seat, MissionRun)):
                held.shift(offset)

    def _begin_run(self, run: MissionRun, context: Context) -> None:
        """Raises CamplanError. In the air, home has the height at which the drone last stood."""
        if self.is_on_the_ground and not isinstance(run.mission.steps[run.mission.first_step], TakeOffStep):
            raise CamplanError("The drone is on the ground, but steps[0] is no take_off. Put one first.")
        stood_at = self._stood_at if self.is_airborne else None
        run.begin(
            context, self.is_airborne, float(context.state.position[2]) if stood_at is None else stood_at
        )

    def _switch_to(self, task: Task | None) -> None:
        if task is not self.task:
            if task and not (isinstance(task, Route) and task.replans(self._last_task)):
                self.attempt += 1
            self._last_task = task or self._last_task
            self.task, self.count, self.finished = task, self.count + 1, False
