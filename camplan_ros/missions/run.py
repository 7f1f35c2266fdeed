"""Carries out a mission: gives each step its task, and judges whether it was done or missed."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector, add, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.georeference import Georeference
from camplan_ros.missions.landing import Landing
from camplan_ros.missions.leg import Leg, Trail
from camplan_ros.missions.manual import RelativeMove
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.progress import MissionProgress, StepWatch
from camplan_ros.missions.site import Site
from camplan_ros.missions.steps import (
    WITH_PLACE,
    DriveOnHeading,
    FollowPath,
    GeoPoint,
    Go,
    Home,
    LandStep,
    Orbit,
    Place,
    Spin,
    Step,
    TakeOffStep,
)
from camplan_ros.missions.take_off import TakeOff, check_take_off
from camplan_ros.missions.task import Context, Report, Task
from camplan_ros.planning.band import length_of
from camplan_ros.state import Status

_LONGEST_TICK = 0.5  # seconds; more was a pause or a fault, which no step is blamed for
_BRIEFLY = 2.0  # seconds for which a way must stay shut, where there is another or none can open
_SETTLING = 2.0  # metres from a place on the Earth, within which it no longer moves with the fixes
_LOOKAHEAD = 3  # steps
_ROUGHLY = 1.3  # metres from the end of an orbit


class MissionRun:
    """`task` is the present step's. `misses` has the latest report of each step that was missed."""

    def __init__(self, mission: Mission, georeference: Georeference) -> None:
        self.mission, self.site = mission, Site(mission, georeference)
        self.outcome, self.reason, self.has_begun = "running", "", False
        self.task: Task | None = None
        self.misses: dict[int, Report] = {}
        self._index, self._round, self._noted_at = mission.first_step, 0, math.inf
        self._trail, self._watch, self._is_retracing = Trail(), StepWatch(), False
        self._waited: float | None = None
        self._needs_gps, self._gps_trouble = bool(mission.needs_gps), ""
        self._lengths, self._remaining = np.zeros(len(mission.steps)), 0.0

    @property
    def is_running(self) -> bool:
        return self.outcome == "running"

    @property
    def progress(self) -> MissionProgress:
        later = self._lengths[self._index + 1 :].sum() if self.mission.repeat else math.inf
        later += max(self.mission.repeat - self._round - 1, 0) * self._lengths.sum()
        left = 0.0 if self.outcome == "succeeded" else float(self._remaining + later)
        missed, name = sorted(self.misses), self.mission.name
        return MissionProgress(self.outcome, self._index, missed, left, self._round, self.reason, name)

    def begin(self, context: Context, is_airborne: bool, ground: float) -> None:
        """Check all of it, and take up the first step. `ground` is the z of home. Raises CamplanError."""
        vehicle = as_vector(context.state.position)
        self.site.set_home((vehicle[0], vehicle[1], ground))
        self.site.check_gps(context.config, context.now)
        self.site.check_places(vehicle, context.config)
        if isinstance(self._step, TakeOffStep) and not is_airborne:
            check_take_off(context.space, context.setpoint)
        tour = self.site.tour(vehicle)
        end = next((points[-1] for points in reversed(tour) if len(points)), vehicle)
        for index, points in enumerate(tour):
            way = np.vstack([end, points])
            self._lengths[index], end = length_of(way * (1, 1, not context.space.flat)), way[-1]
        self.has_begun = True
        self._take_up(context, is_airborne)

    def end(self, outcome: str, reason: str = "") -> None:
        """The first stands. A drone that has landed stays so."""
        if self.is_running:
            self.outcome, self.reason = outcome, reason or self.reason
            has_landed = outcome == "succeeded" and isinstance(self.task, Landing) and self.task.has_landed
            self.task = self.task if has_landed else None

    def shift(self, offset: Vector) -> None:
        """Odometry has jumped. Home is a place, not numbers; but a frame of its own moves with the jump."""
        if np.array_equal(self.site.world_from_frame, np.eye(4)):
            self.site.home, self._trail.crumbs = add(self.site.home, offset), self._trail.crumbs + offset
            if isinstance(self._step, Home) and isinstance(self.task, Leg):
                self.task.start_with(self.task.ahead + offset, None)

    def place(self, context: Context) -> None:
        """Before a tick: move the step and the fences with their frames."""
        task, fence, place = self.task, self.site.geofence, self._place
        self._gps_trouble = self.site.georeference.trouble(context.config.gps) if self._needs_gps else ""
        if fence and not self._gps_trouble:
            fence.boundary.world_from_frame = self.site.frame_of(fence.origin)
        if isinstance(task, Leg):
            task.refusal = self._gps_trouble or task.refusal
            if not (task.refusal or (isinstance(place, GeoPoint) and self._remaining < _SETTLING)):
                task.world_from_frame = self.site.frame_of(place)

    def note(self, report: Report, context: Context, detour: float, is_airborne: bool) -> None:
        """After a tick that was not paused. `detour` is how much longer the path is than a straight line."""
        seconds, self._noted_at = context.now - self._noted_at, context.now
        seconds = seconds if 0.0 < seconds < _LONGEST_TICK else 0.0
        if isinstance(self.task, Leg) and self.task.refusal:
            self._await_gps(report, context, seconds, is_airborne)
        elif self._waited is not None or self._is_done(report):
            self._waited = (self._waited or 0.0) + seconds
            if self._waited >= ((self._step.wait or 0.0) if isinstance(self._step, Go) else 0.0):
                self._go_on(context, is_airborne)
        else:
            self._watch_over(report, context, seconds, detour, is_airborne)

    def fail(self, report: Report) -> None:
        self._miss(report)
        self.end("failed")

    @property
    def _step(self) -> Step:
        return self.mission.steps[self._index]

    @property
    def _place(self) -> Place:
        return self._step.place if isinstance(self._step, WITH_PLACE) else self.site.home

    def _await_gps(self, report: Report, context: Context, seconds: float, is_airborne: bool) -> None:
        """No later step can be trusted either. The leg is made anew, as its frame was lost."""
        self._watch.update(seconds, math.inf, context.state, has_given_up=True)
        if not self._gps_trouble:
            self._take_up(context, is_airborne)
        elif self._watch.has_given_up_for(context.config.mission.timeout):
            self.fail(report)

    def _is_done(self, report: Report) -> bool:
        task = self.task
        if isinstance(task, RelativeMove):
            return task.is_done
        if isinstance(task, Leg) and isinstance(self._step, Orbit):
            return self._has_gone_round(task, report) and not task.missed
        if isinstance(task, Leg):
            return task.is_passed or (report.finished and report.status is Status.ARRIVED)
        return task is None or (report.finished and report.status in (Status.ARRIVED, Status.LANDED))

    def _has_gone_round(self, orbit: Leg, report: Report) -> bool:
        return orbit.is_passed or (report.finished and self._remaining < _ROUGHLY)

    def _watch_over(
        self, report: Report, context: Context, seconds: float, detour: float, is_airborne: bool
    ) -> None:
        task, step, vehicle = self.task, self._step, as_vector(context.state.position)
        remaining = task.remaining if isinstance(task, (Leg, RelativeMove)) else 0.0
        self._remaining = 0.0 if isinstance(step, Spin) else remaining + detour
        if isinstance(task, Leg) and not self._is_retracing:
            self._trail.add(self.site.in_frame(vehicle))
        is_held = report.finished or (isinstance(task, RelativeMove) and report.status is Status.BLOCKED)
        self._watch.update(seconds, remaining, context.state, is_held)
        is_missed, is_shut = (
            self._watch.is_missed(context.config.mission.timeout),
            self._watch.has_given_up_for(_BRIEFLY),
        )
        is_longer = self._remaining > self._trail.length + _SETTLING and detour > _SETTLING
        if isinstance(step, Home) and not self._is_retracing and (is_missed or is_shut or is_longer):
            self._take_up(context, is_airborne, retraces=True)
            return
        if isinstance(step, Orbit) and isinstance(task, Leg) and self._has_gone_round(task, report):
            report, is_missed = Report(Status.NO_PATH, "Part of its circle was out of reach."), True
        if is_missed or (is_shut and not isinstance(task, Leg)):
            is_grounded = isinstance(task, TakeOff) and not task.has_risen
            if self.mission.on_miss == "abort" or is_grounded or report.status is Status.NOT_FOLLOWING:
                self.fail(report)
            else:
                self._miss(report)
                self._go_on(context, is_airborne)

    def _miss(self, report: Report) -> None:
        self.misses[self._index] = report
        self.reason = f"steps[{self._index}] was missed. {report.reason}"

    def _following(self, index: int, round_: int) -> tuple[int, int] | None:
        if index + 1 < len(self.mission.steps):
            return index + 1, round_
        return None if round_ + 1 == self.mission.repeat else (0, round_ + 1)

    def _go_on(self, context: Context, is_airborne: bool) -> None:
        if following := self._following(self._index, self._round):
            self._index, self._round = following
            self._take_up(context, is_airborne)
        else:
            self.end("succeeded")

    def _take_up(self, context: Context, is_airborne: bool, *, retraces: bool = False) -> None:
        step, self._remaining = self._step, 0.0
        self._watch, self._waited, self._is_retracing = StepWatch(), None, retraces
        if isinstance(step, TakeOffStep):
            self.task = None if is_airborne else TakeOff(step.height)
        elif isinstance(step, LandStep):
            self.task = Landing()
        elif isinstance(step, Spin):
            self.task = RelativeMove(angle=step.angle)
        elif isinstance(step, DriveOnHeading):
            self.task = RelativeMove(distance=step.distance, speed=step.speed)
        else:
            self.task = self._leg(step, context)

    def _leg(self, step: Go | Orbit | Home | FollowPath, context: Context) -> Leg:
        site, here = self.site, as_vector(context.state.position) if context.space.flat else context.setpoint
        points, world_from_frame = site.waypoints(step, here), site.frame_of(self._place)
        if self._is_retracing:
            points = np.vstack([moved(site.world_from_frame, self._trail.crumbs[:0:-1]), points])
        frame_from_world, end = np.linalg.inv(world_from_frame), as_vector(points[-1])
        beyond = self._beyond(end)
        look_at = step.look_at if isinstance(step, Go) else step.place if isinstance(step, Orbit) else None
        target = look_at and as_vector(moved(frame_from_world, site.located(look_at, end[2])))
        waypoints = moved(frame_from_world, points)
        yaw = step.yaw if isinstance(step, (Go, FollowPath)) else None
        if yaw is None and target and isinstance(step, Go) and not len(beyond):
            yaw = math.atan2(target[1] - waypoints[-1, 1], target[0] - waypoints[-1, 0])
        leg = Leg(waypoints, yaw, is_dense=not isinstance(step, Orbit))
        leg.world_from_frame, leg.speed, leg.look_at = world_from_frame, step.speed, target
        leg.beyond, leg.refusal = moved(frame_from_world, beyond), self._gps_trouble
        self._remaining = length_of(np.vstack([here, points]) * (1, 1, not context.space.flat))
        return leg

    def _beyond(self, end: Vector) -> Array:
        """The waypoints after the present step, as far as the vehicle passes them without stopping."""
        points, step, at = [end], self._step, self._following(self._index, self._round)
        while (
            at
            and len(points) <= _LOOKAHEAD
            and not (isinstance(step, FollowPath) or (isinstance(step, Go) and step.stops))
        ):
            step = self.mission.steps[at[0]]
            onward = self.site.waypoints(step, points[-1])[:_LOOKAHEAD]
            points += map(as_vector, onward)
            at = self._following(*at) if len(onward) else None
        return np.array(points)[1:]
