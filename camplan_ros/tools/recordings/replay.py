"""Plays a bag to Perception and the Controller, on the bag's clock. The vehicle moves as it was recorded."""

from __future__ import annotations

import bisect
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from camplan_ros.config import Config, MountConfig
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import LONGEST_GAP, OdometryHistory
from camplan_ros.messages.queues import CAMERA_INFO, ODOMETRY
from camplan_ros.messages.stamps import NEWEST, OLDEST, frame_name
from camplan_ros.messages.transforms import BASES, TransformTree, lineage
from camplan_ros.state import Setpoint, VehicleState
from camplan_ros.tools.recordings.bag import TRANSFORMS, Bag, BagTopic, Record
from camplan_ros.tools.recordings.log import Log, Tick, clearance_of
from camplan_ros.tools.recordings.scan_feed import ScanFeed
from camplan_ros.tools.recordings.topics import BagClock, TopicChoice
from camplan_ros.tools.viewer.timeline import Keyframe, caption_of

_SPACING = 0.2  # seconds between the places of a track
_TF_PATIENCE = 3.0  # seconds after the first scan by which tf has named every frame
_ZERO, _LEVEL = Message(x=0.0, y=0.0, z=0.0), Message(x=0.0, y=0.0, z=0.0, w=1.0)
LEAD, RENEWAL = 4.0, 1.0  # seconds: the goal is where the vehicle was that much later, and is set this often
_LONGEST_SILENCE = 60.0  # seconds of ticks with no message, after which the rest of the silence is skipped
_ASTRAY = 0.1  # metres between the setpoint and the recorded vehicle
_RUN_OUT = 0.1  # seconds of ticks after the last message, for the scans that still wait
_MOST_SPHERES = 10_000  # in a keyframe: the nearest
_NO_MAP = "map.file is not used: a replay's goals lie along the recorded track, so it needs no route."
_WRONG_TWIST = (
    "The odometry's twist disagrees with the change in its pose. Set odometry.twist to the frame that it is "
    "in, body or world; or to none, if it is not filled in."
)


class RecordedTrack:
    """Where the recorded vehicle was, in the world frame."""

    def __init__(self, bag: Bag, topic: BagTopic, clock: BagClock, config: Config) -> None:
        self._times: list[float] = []
        self._places: list[Array] = []
        odometry, due = OdometryHistory(config.odometry), -np.inf
        for record in bag.records([topic]):
            if record.time >= due:
                with suppress(CamplanError):
                    message = bag.message_of(record)
                    odometry.add(message, clock.time_of(record, message))
                    self._times.append(odometry.newest_stamp)
                    self._places.append(odometry.state().position)
                    due = record.time + _SPACING

    def place_at(self, time: float) -> Array | None:
        """Or its last."""
        index = min(bisect.bisect(self._times, time), len(self._times) - 1)
        return self._places[index] if self._places else None


class StationaryOdometry:
    """Fills `odometry` as a level vehicle would that stands at the origin."""

    def __init__(self, odometry: OdometryHistory, body_frame: str, start: float) -> None:
        self._odometry, self._body_frame = odometry, body_frame
        for stamp in np.arange(max(start - OLDEST, 1e-3), start, LONGEST_GAP / 2):  # for the first scans
            self.report(stamp)

    def report(self, now: float) -> None:
        odometry = Message(
            header=Message(stamp=Message(sec=now, nanosec=0), frame_id="standing_still"),
            child_frame_id=self._body_frame,
            pose=Message(pose=Message(position=_ZERO, orientation=_LEVEL)),
            twist=Message(twist=Message(linear=_ZERO, angular=_ZERO)),
        )
        self._odometry.add(odometry, now)


def standing_body(bag: Bag, choice: TopicChoice, clock: BagClock, config: Config) -> tuple[str, Config]:
    """The frame that odometry would have named, and `config` with a mount if that is the sensor's own."""
    tree, sensor = TransformTree(lambda: clock.start), frame_name(bag.first(choice.leader)[1].header.frame_id)
    for record in takewhile(
        lambda each: each.time < clock.began + _TF_PATIENCE, bag.records(choice.transforms)
    ):
        with suppress(CamplanError):
            tree.add(bag.message_of(record), static=record.is_static)
    above = lineage(sensor, tree.parents())
    body = next((frame for frame in reversed(above) if frame.endswith(BASES)), above[-1])
    if config.mount.frame:
        return body if body.endswith(BASES) else BASES[0], config
    # A mount looks ahead whatever its frame's axes, whereas an optical frame would look at the sky.
    return body, replace(config, mount=MountConfig(frame=sensor)) if body == sensor else config


class Replay:
    """Constructing one compiles the kernels. Raises CamplanError."""

    def __init__(self, bag: Bag, choice: TopicChoice, config: Config) -> None:
        self._bag, self._choice, self._clock = bag, choice, BagClock(bag, choice, config)
        self._log = Log(notes=[*choice.notes, *filter(None, [self._clock.note])])
        self._tree = TransformTree(lambda: self._now)
        self._odometry = OdometryHistory(config.odometry, self._tree if choice.odometry else None)
        self._track = RecordedTrack(bag, choice.odometry, self._clock, config) if choice.odometry else None
        self._stand: StationaryOdometry | None = None
        if not choice.odometry:
            body, config = standing_body(bag, choice, self._clock, config)
            self._stand = StationaryOdometry(self._odometry, body, self._clock.start)
            self._log.notes.append(f"It has no odometry, so {body!r} is taken to stand still.")
        if config.map.file:
            self._log.notes.append(_NO_MAP)
        self._config, self._frames = config, Frames(self._tree, self._odometry)
        self._senses = ScanFeed(choice.sensors, self._odometry, self._frames, config, self._log)
        self._controller = Controller(config)
        self._now = self._next_tick = self._next_goal = self._clock.start

    def play(self, on_message: Callable[[], Any] = lambda: None) -> Log:
        """Raises CamplanError if not one scan could be used."""
        for record in self._bag.records(self._choice.topics):
            try:
                self._take(record, self._bag.message_of(record))
            except CamplanError as error:
                self._log.add_fault(record.topic, str(error))
            on_message()
        sweep = NEWEST if self._stand else 0.0  # The last may end that long after its stamp.
        self._tick_until(self._now + sweep + max(_RUN_OUT, 1 / self._config.control.rate))
        self._log.notes += [*filter(None, [self._bag.damage]), *self._senses.troubles()]
        if not self._log.keyframes:
            raise CamplanError("\n".join(["Not one scan could be used.", *self._log.warnings]))
        return self._log

    def _take(self, record: Record, message: Any) -> None:
        self._tick_until(self._clock.time_of(record, message))
        if record.kind in TRANSFORMS:
            self._tree.add(message, static=record.is_static)
        elif record.kind == ODOMETRY:
            self._odometry.add(message, self._now)
        elif record.time >= self._clock.began or record.kind == CAMERA_INFO:
            self._senses.add(record.topic, message, self._now)
        self._senses.work(self._now - self._clock.start)

    def _tick_until(self, end: float) -> None:
        if end > self._now + _LONGEST_SILENCE:
            self._tick_until(self._now + _LONGEST_SILENCE / 2)
            self._next_tick = end
        while self._next_tick < end:
            self._now = self._next_tick
            self._next_tick += 1 / self._config.control.rate
            if self._stand:
                self._stand.report(self._now)
                self._senses.work(self._now - self._clock.start)
            if self._odometry:
                self._tick()
        self._now = max(self._now, end)

    def _tick(self) -> None:
        state, is_renewal = self._odometry.state(), self._now >= self._next_goal
        if is_renewal:
            self._renew_goal(state)
        self._put_setpoint_back(anyway=is_renewal)
        self._place_fence()
        began = time.perf_counter()
        setpoint = self._controller.step(self._senses.perception.snapshot, state, self._now)
        self._note(state, setpoint, time.perf_counter() - began)
        self._senses.perception.forget_before(self._controller.odometry.valid_since)

    def _renew_goal(self, state: VehicleState) -> None:
        self._next_goal = self._now + RENEWAL
        goal = self._track.place_at(self._now + LEAD) if self._track else None
        self._controller.set_route([state.position if goal is None else goal])
        if self._odometry.twist_is_wrong and _WRONG_TWIST not in self._log.notes:
            self._log.notes.append(_WRONG_TWIST)

    def _put_setpoint_back(self, *, anyway: bool) -> None:
        """The recorded vehicle cannot follow, so the setpoint would soon only wait for it."""
        state = self._controller.odometry.state
        if state and (anyway or math.dist(self._controller.position, state.position) > _ASTRAY):
            self._controller.restart_at(state)

    def _place_fence(self) -> None:
        if frame := self._config.fence.frame:
            try:
                self._controller.place_fence(self._frames.world_from(frame))
            except CamplanError as error:
                self._log.add_fault("fence.frame", str(error))

    def _note(self, state: VehicleState, setpoint: Setpoint, seconds: float) -> None:
        log, elapsed, obstacles = self._log, self._now - self._clock.start, self._senses.obstacles
        clearance = clearance_of(self._config.vehicle, state.position, state.yaw, obstacles)
        speeds = math.hypot(*state.velocity), math.hypot(*setpoint.velocity)
        log.ticks.append(Tick(elapsed, setpoint.status, *speeds, clearance, seconds))
        log.reasons[setpoint.status] = setpoint.reason
        if log.scans and log.wants_keyframe(elapsed):
            nearest = np.linalg.norm(obstacles.centers - state.position, axis=1).argsort()[:_MOST_SPHERES]
            seen = np.column_stack(obstacles)[nearest], self._senses.latest_points(), self._controller.path
            log.add_keyframe(
                Keyframe(elapsed, caption_of(setpoint, clearance), state.position, state.yaw, *seen)
            )
