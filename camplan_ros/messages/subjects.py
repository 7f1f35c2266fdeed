"""Messages about subjects: checked as they come, and held until their frame can be placed at their stamp."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.checks import checked_number, checked_position
from camplan_ros.config import MountConfig, SensorConfig, TargetConfig
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import columns_of
from camplan_ros.messages.frames import FrameLocator, Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import xyz_of
from camplan_ros.messages.stamps import checked_stamp, frame_name, stamp_of
from camplan_ros.messages.transforms import NoTransformError, Transform
from camplan_ros.missions.subjects import MAX_SUBJECTS

_TARGET_NAME = "target"
_UNTRACKED = "detection"  # the name of the one that is followed among those with no id
_NEAR, _FASTEST = 1.0, 3.0  # metres, and metres a second, that it may seem to move
_MOST_WAITING = 128
_PATIENCE = 0.5  # seconds that odometry and tf have to catch up with an update


class SubjectUpdate(NamedTuple):
    """Where the named subjects were at `stamp`: (N, 3) `positions` in `frame`."""

    frame: str
    stamp: float
    names: list[str]
    positions: Array
    interests: list[float]


def update_of_pose(message: Any, now: float) -> SubjectUpdate:
    """Raises CamplanError."""
    position = checked_position("The subject", xyz_of(message.pose.position))
    return SubjectUpdate(*frame_and_stamp(message.header, now), [_TARGET_NAME], np.array([position]), [1.0])


def update_of_transform(frame: str, base: str, transform: Transform, now: float) -> SubjectUpdate:
    """A subject that is the tf `frame`, as `transform` places it in `base`. Raises CamplanError."""
    position = checked_position("The subject", transform.pose[:3, 3])
    return SubjectUpdate(
        base, checked_stamp(transform.stamp or now, now), [frame], np.array([position]), [1.0]
    )


def update_of_cloud(cloud: Any, now: float) -> SubjectUpdate:
    """A point for each subject, with the fields x y z id and, optionally, interest. Raises CamplanError."""
    if (count := cloud.width * cloud.height) > MAX_SUBJECTS:
        raise CamplanError(f"It has {count:,} subjects, and the limit is {MAX_SUBJECTS}. Send fewer.")
    optional = [field.name for field in cloud.fields if field.name == "interest"]
    rows = columns_of(cloud, ("x", "y", "z", "id", *optional[:1])).astype(float)
    names = [_name(number) for number in rows[:, 3].tolist()]
    interests = rows[:, 4].tolist() if optional else [1.0] * count
    for name, position, interest in zip(names, rows[:, :3], interests, strict=True):
        checked_position(f"Subject {name}", position)
        checked_number(f"The interest of subject {name}", interest)
        if names.count(name) > 1:
            raise CamplanError(f"The id {name} is given {names.count(name)} times. Give each its own.")
    return SubjectUpdate(*frame_and_stamp(cloud.header, now), names, rows[:, :3], interests)


def _name(number: float) -> str:
    if not number.is_integer():
        raise CamplanError(f"An id is {number:g}, but must be a whole number. Check the field's type.")
    return str(int(number))


def frame_and_stamp(header: Any, now: float) -> tuple[str, float]:
    if not (frame := frame_name(header.frame_id)):
        raise CamplanError("Its header.frame_id is empty, but must name the frame that it is in. Fill it in.")
    return frame, stamp_of(header, now)


class _ScoredDetection(NamedTuple):
    score: float
    name: str
    position: Array


class DetectedSubjects:
    """Of a Detection3DArray. All are equally interesting, so the vehicle starts and stays with the surest."""

    def __init__(self) -> None:
        self._last: tuple[float, Array] | None = None

    def update_of(self, message: Any, now: float, target: TargetConfig) -> SubjectUpdate:
        """Raises CamplanError."""
        detections = list(message.detections)
        header = message.header if message.header.frame_id or not detections else detections[0].header
        frame, stamp = frame_and_stamp(header, now)
        wanted = (found for each in detections if (found := _found(each, target.class_id)))
        surest = sorted(wanted, key=lambda found: -found.score)
        places = {found.name: found.position for found in surest if found.name}
        if len(places) < sum(bool(found.name) for found in surest):
            raise CamplanError("Two detections have the same id. Give each its own, or leave them all empty.")
        untracked = self._same_as_last([each.position for each in surest if not each.name], stamp, target)
        if untracked is not None:
            places[_UNTRACKED], self._last = untracked, (stamp, untracked)
        names = list(places)[:MAX_SUBJECTS]
        return SubjectUpdate(
            frame, stamp, names, np.reshape([places[n] for n in names], (-1, 3)), [1.0] * len(names)
        )

    def _same_as_last(self, places: list[Array], stamp: float, target: TargetConfig) -> Array | None:
        if not places:
            return None
        if self._last is None or not 0 <= (elapsed := stamp - self._last[0]) <= target.timeout:
            return places[0]
        gaps = [math.dist(place, self._last[1]) for place in places]
        return places[int(np.argmin(gaps))] if min(gaps) <= _NEAR + _FASTEST * elapsed else None


def _found(detection: Any, class_id: str) -> _ScoredDetection | None:
    """None if it is most likely of another class, or has no place, as when the depth there is missing."""
    best = max(detection.results, key=lambda result: result.hypothesis.score, default=None)
    if class_id and (best is None or best.hypothesis.class_id != class_id):
        return None
    position = xyz_of(detection.bbox.center.position)
    if best is not None and not position.any():
        position = xyz_of(best.pose.pose.position)
    if not (position.any() and np.isfinite(position).all()):
        return None
    checked_position("A detection", position)
    return _ScoredDetection(0.0 if best is None else best.hypothesis.score, detection.id, position)


class _Waiting(NamedTuple):
    update: SubjectUpdate
    deadline: float
    refuse: Callable[[CamplanError], None]


class SubjectQueue:
    """Unlike a cloud, no update gives way to a newer one, which may tell of other subjects."""

    def __init__(self, odometry: OdometryHistory, frames: Frames, mount: MountConfig) -> None:
        self._odometry, self._placer = odometry, FrameLocator(odometry, frames, mount)
        self._waiting: deque[_Waiting] = deque(maxlen=_MOST_WAITING)

    def add(self, update: SubjectUpdate, now: float, refuse: Callable[[CamplanError], None]) -> None:
        """`refuse` is told later if the update cannot be used."""
        self._waiting.append(_Waiting(update, now + _PATIENCE, refuse))

    def forget(self) -> None:
        self._waiting.clear()

    def hand_over(self, controller: Controller, now: float) -> bool:
        """Give the Controller all that can be placed, in the world frame. Returns whether there was any."""
        handed = False
        for _ in range(len(self._waiting)):
            update, deadline, refuse = waiting = self._waiting.popleft()
            try:
                places = moved(self._world_from(update, controller.config.sensor), update.positions)
                for name, place, interest in zip(update.names, places, update.interests, strict=True):
                    controller.observe_subject(name, place, update.stamp, interest=interest)
                    handed = True
            except NoTransformError as error:
                if now < deadline:
                    self._waiting.append(waiting)
                else:
                    refuse(CamplanError(error.or_else(f"send subjects in {self._odometry.world_frame!r}")))
            except CamplanError as error:
                refuse(error)
        return handed

    def _world_from(self, update: SubjectUpdate, sensor: SensorConfig) -> Array:
        if update.frame == self._odometry.world_frame:
            return np.eye(4)
        world_from_body = self._odometry.world_from_body(update.stamp)
        if world_from_body is None:
            raise NoTransformError(f"No odometry places {update.frame!r} at its stamp. Publish it steadily.")
        return self._placer.world_from(update.frame, update.stamp, world_from_body, sensor)
