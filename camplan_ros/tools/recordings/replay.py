"""Plays a bag to Perception and the Controller, on the bag's clock. The vehicle moves as it was recorded."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.messages.condition import Condition
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.node_setup import MEMORY, NOTE, SETUP, NodeSetup
from camplan_ros.messages.odometry import LONGEST_GAP, OdometryHistory
from camplan_ros.messages.queues import CAMERA_INFO, ODOMETRY
from camplan_ros.messages.stamps import NEWEST, OLDEST, frame_name
from camplan_ros.messages.tasks import Tasks
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.missions.route import Route
from camplan_ros.navigator import MapRouter
from camplan_ros.state import Setpoint, Status, VehicleState
from camplan_ros.tools.recordings.bag import Bag
from camplan_ros.tools.recordings.log import Log, Tick, clearance_of
from camplan_ros.tools.recordings.records import TRANSFORMS, Record
from camplan_ros.tools.recordings.requests import LEAD, GivenGoal, GuessedGoals, RecordedRequests
from camplan_ros.tools.recordings.scan_feed import ScanFeed
from camplan_ros.tools.recordings.standing import standing_body, standing_odometry
from camplan_ros.tools.recordings.topics import BagClock, TopicChoice, values_of
from camplan_ros.tools.viewer.timeline import Keyframe, caption_of

_TF_PATIENCE = 3.0  # seconds after the first scan by which tf has named every frame
_LONGEST_SILENCE = 60.0  # seconds of ticks with no message, after which the rest of the silence is skipped
_ASTRAY, _PUT_BACK_EVERY = 0.1, 1.0  # metres between the setpoint and the recorded vehicle; and seconds
_RUN_OUT = 0.1  # seconds of ticks after the last message, for the scans that still wait
_MOST_SPHERES = 10_000  # in a keyframe: the nearest
_GUESSED = (
    f"The bag holds no goal, route or request, so the goals are invented: each is where the vehicle was "
    f"{LEAD:g} s later. A place that it never got past cannot show as a stop. Give --goal X,Y,Z."
)
_STANDS = "The recorded vehicle stands, and the bag does not say where it was to go."
_WRONG_TWIST = (
    "The odometry's twist disagrees with the change in its pose. Set odometry.twist to the frame that it is "
    "in, body or world; or to none, if it is not filled in."
)


class Replay:
    """Constructing one compiles the kernels. Raises CamplanError.

    `goal` takes the place of the bag's requests. `tuned` lays the user's parameters over those that the
    recorded node was given on the way.
    """

    def __init__(
        self,
        bag: Bag,
        choice: TopicChoice,
        config: Config,
        goal: tuple[float, ...] = (),
        tuned: Callable[[Config], Config] = lambda recorded: recorded,
    ) -> None:
        self._bag, self._choice, self._tuned = bag, choice, tuned
        self._clock = clock = BagClock(bag, choice, config)
        self._log = log = Log(notes=[*choice.notes, *filter(None, [clock.note])])
        self._now = self._next_tick = self._put_back_at = clock.start
        self._tree = TransformTree(lambda: self._now)
        self._odometry = OdometryHistory(config.odometry, self._tree if choice.odometry else None)
        self._standing_frame = ""
        if not choice.odometry:
            config = self._stand_still(config)
        frames, self._router = Frames(self._tree, self._odometry), self._router_for(config)
        self._senses = ScanFeed(choice, self._odometry, frames, config, log)
        self._controller = Controller(config)
        self._tasks = tasks = Tasks(self._controller, self._odometry, frames)
        tasks.map_frame = tasks.map_frame if self._router else ""
        self._requests: GivenGoal | RecordedRequests | GuessedGoals
        if goal:
            self._requests = GivenGoal(tasks, self._odometry, goal)
        elif choice.has_requests or (config.target.frame and config.target.distance):
            self._requests = RecordedRequests(tasks, frames, log)
        else:
            self._requests = GuessedGoals(tasks, self._odometry, bag, choice.odometry, clock)
            log.guess = _GUESSED

    def play(self, on_message: Callable[[], Any] = lambda: None) -> Log:
        """Raises CamplanError if not one scan could be used."""
        for record in self._bag.records(self._choice.topics):
            try:
                self._take(record, self._bag.message_of(record))
            except CamplanError as error:
                self._log.add_fault(record.topic, str(error))
            on_message()
        sweep = NEWEST if self._standing_frame else 0.0  # The last may end that long after its stamp.
        self._tick_until(self._now + sweep + max(_RUN_OUT, 1 / self._controller.config.control.rate))
        self._log.recorded.end_at(self._elapsed)
        self._log.notes += [*filter(None, [self._bag.damage]), *self._senses.troubles()]
        if not self._log.keyframes:
            raise CamplanError("\n".join(["Not one scan could be used.", *self._log.warnings]))
        return self._log

    @property
    def _elapsed(self) -> float:
        return self._now - self._clock.start

    def _stand_still(self, config: Config) -> Config:
        bag, tree, start = self._bag, TransformTree(lambda: self._now), self._clock.start
        early = takewhile(
            lambda each: each.time < self._clock.began + _TF_PATIENCE, bag.records(self._choice.transforms)
        )
        for record in early:
            with suppress(CamplanError):
                tree.add(bag.message_of(record), static=record.is_static)
        sensor = frame_name(bag.first(self._choice.leader)[1].header.frame_id)
        self._standing_frame, config = standing_body(sensor, tree, config)
        for stamp in np.arange(max(start - OLDEST, 1e-3), start, LONGEST_GAP / 2):  # for the first scans
            self._odometry.add(standing_odometry(self._standing_frame, stamp), stamp)
        self._log.add_note(f"It has no odometry, so {self._standing_frame!r} is taken to stand still.")
        return config

    def _router_for(self, config: Config) -> MapRouter | None:
        if config.map.topic:
            self._log.add_note(
                "map.topic is not used. Save the map, and give --set map.topic= --set map.file=FILE."
            )
        try:
            return MapRouter(config) if config.map.file else None
        except CamplanError as error:
            self._log.add_note(f"map.file is not used, as it cannot be read. {error}")
            return None

    def _take(self, record: Record, message: Any) -> None:
        self._tick_until(self._clock.time_of(record, message))
        if record.kind in TRANSFORMS:
            self._tree.add(message, static=record.is_static)
        elif record.kind == ODOMETRY:
            self._odometry.add(message, self._now)
        elif name := self._choice.name_of(record.topic):
            self._take_other(name, record.topic, message)
        elif record.time >= self._clock.began or record.kind == CAMERA_INFO:
            self._senses.add(record.topic, message, self._now)
        self._senses.work(self._elapsed)

    def _take_other(self, name: str, topic: str, message: Any) -> None:
        if name == "status":
            self._log.note_recorded(self._elapsed, values_of(message).get("status", ""), message.message)
        if name == NOTE:
            self._log.add_note(message.data)
        elif name == MEMORY:
            self._senses.remember(message)
        elif name == SETUP:
            if setup := NodeSetup.of_json(message.data):
                self._controller.reconfigure(config := self._tuned(setup.config))
                self._senses.perception.config = config
        elif isinstance(self._requests, RecordedRequests):
            self._requests.add(name, topic, message, self._now)

    def _tick_until(self, end: float) -> None:
        if end > self._now + _LONGEST_SILENCE:
            self._tick_until(self._now + _LONGEST_SILENCE / 2)
            self._next_tick = end
        while self._next_tick < end:
            self._now = self._next_tick
            self._next_tick += 1 / self._controller.config.control.rate
            if self._standing_frame:
                self._odometry.add(standing_odometry(self._standing_frame, self._now), self._now)
                self._senses.work(self._elapsed)
            if self._odometry:
                self._tick()
        self._now = max(self._now, end)

    def _tick(self) -> None:
        state, controller = self._odometry.state(), self._controller
        if controller.odometry.has_started:
            self._requests.update(self._now)
        self._put_setpoint_back()
        lack = self._tasks.place(state.position[2], self._now, None)
        began = time.perf_counter()
        setpoint = controller.step(self._senses.snapshot, state, self._now)
        self._note(state, setpoint, lack, time.perf_counter() - began)
        self._senses.forget_before(controller.odometry.valid_since)
        if self._router and self._tasks.is_site_placed:
            self._router.consult(controller.global_route)
        self._log.add_note(_WRONG_TWIST * self._odometry.twist_is_wrong)

    def _put_setpoint_back(self) -> None:
        """The recorded vehicle cannot follow, so the setpoint would soon only wait for it."""
        controller, context = self._controller, self._tasks.manager.context
        is_due = context and not context.resting and self._now > self._put_back_at + _PUT_BACK_EVERY
        state = controller.odometry.state
        controller.excuse_vehicle()
        if state and (is_due or math.dist(controller.position, state.position) > _ASTRAY):
            self._put_back_at = self._now
            controller.restart_at(state)

    def _note(self, state: VehicleState, setpoint: Setpoint, lack: Condition | None, seconds: float) -> None:
        if setpoint.status is Status.ARRIVED and isinstance(self._requests, GuessedGoals):
            setpoint = replace(setpoint, status=Status.IDLE, reason=_STANDS)
        status, reason = (lack.status, lack.reason) if lack else (setpoint.status, setpoint.reason)
        log, elapsed, vehicle = self._log, self._elapsed, self._controller.config.vehicle
        clearance = clearance_of(vehicle, state.position, state.yaw, self._senses.obstacles)
        speeds = math.hypot(*state.velocity), math.hypot(*setpoint.velocity)
        log.ticks.append(Tick(elapsed, status, *speeds, clearance, seconds))
        log.reasons[status] = reason
        picture = cache(lambda: self._keyframe(state, replace(setpoint, reason=reason), clearance))
        if log.scans or not self._choice.sensors:
            log.replayed.note(elapsed, status.name, reason, picture)
            if log.wants_keyframe(elapsed):
                log.add_keyframe(picture())

    def _keyframe(self, state: VehicleState, setpoint: Setpoint, clearance: float) -> Keyframe:
        obstacles, task = self._senses.obstacles, self._tasks.manager.task
        nearest = np.linalg.norm(obstacles.centers - state.position, axis=1).argsort()[:_MOST_SPHERES]
        return Keyframe(
            self._elapsed,
            caption_of(setpoint, clearance),
            state.position,
            state.yaw,
            np.column_stack(obstacles)[nearest],
            self._senses.latest_points(),
            self._controller.path,
            obstruction=setpoint.obstruction,
            goal=(task.world_from_frame @ (*task.waypoints[-1], 1))[:3]
            if isinstance(task, Route) and not self._log.guess
            else None,
        )
