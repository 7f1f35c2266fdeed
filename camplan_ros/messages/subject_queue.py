"""Holds the updates of subjects back until their frame can be placed at their own stamp."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from camplan_ros.config import MountConfig, SensorConfig
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.messages.frames import FrameLocator, Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.subjects import SubjectUpdate
from camplan_ros.messages.transforms import NoTransformError

_MOST_WAITING = 128
_PATIENCE = 0.5  # seconds that odometry and tf have to catch up with an update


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
