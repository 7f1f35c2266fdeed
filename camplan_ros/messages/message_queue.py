"""Holds clouds, laser scans and depth images back until the vehicle's pose at their own stamp is known."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from camplan_ros.config import Config, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.frames import FrameLocator, Frames
from camplan_ros.messages.odometry import LONGEST_GAP, OdometryHistory
from camplan_ros.messages.stamps import NEWEST, DeviceClock, frame_name, seconds_of, stamp_of
from camplan_ros.messages.transforms import NoTransformError

Placed = TypeVar("Placed")

_MOST_WAITING = 16  # a 60 Hz camera's worth, while odometry is a quarter of a second late
_SAME_CLOCK = 0.25  # seconds between the offsets of two clocks, within which they are one
_ROUNDING = 1e-6  # seconds; stamps since 1970 are that coarse, and must not outrun the odometry by it
_PATIENCE = 0.5  # seconds of clouds that tf may leave unplaced before that is a fault


class TimedMessage(NamedTuple):
    """A message, and when it was measured: at `stamp`, or from `half` a sweep before that to as long after.

    Times are seconds, on the node's clock. `times` are those of its points, from `stamp`.
    """

    message: Any
    stamp: float
    times: Array | None = None
    half: float = 0.0

    @property
    def frame(self) -> str:
        return frame_name(self.message.header.frame_id)

    @property
    def end(self) -> float:
        return self.stamp + self.half


class _NoPoseError(Exception):
    """The odometry had not begun at some moment of a sweep, or had a gap or a jump there."""


class MessageQueue(ABC, Generic[Placed]):
    """Clouds wait here until odometry and tf have caught up with them. Only the newest is ever placed.

    `missing_transform` says why none can be placed, once that has lasted; else it is "". `sensor` names
    a further sensor; any other name stands for the first. `notice` says why the points' own times are not
    used, and `unseen_hint` why open space may count as unseen; each may be "".
    """

    contents: str  # what the user calls them
    notice = unseen_hint = ""

    def __init__(self, odometry: OdometryHistory, frames: Frames, config: Config, sensor: str = "") -> None:
        self._odometry, self._frames, self._vehicle = odometry, frames, config.vehicle
        self._locator = FrameLocator(odometry, frames, config.mount_of(sensor))
        self._has_own_clock = config.view_of(sensor).clock == "own"
        self.deskews = config.view_of(sensor).deskew
        self._is_further = any(each.name == sensor for each in config.sensors)
        self._group = f"sensors.{sensor}" if self._is_further else "sensor"
        self.forget()

    def forget(self) -> None:
        self.missing_transform = ""
        self._waiting: deque[TimedMessage] = deque()
        self._clock = DeviceClock()
        self._unplaced_since = math.inf
        self._tried_at = -math.inf

    def add(self, cloud: Any, now: float) -> None:
        """Raises CamplanError for a cloud that cannot be used, which so displaces none that can."""
        self._check(cloud)
        if not frame_name(cloud.header.frame_id):
            raise CamplanError("Its header.frame_id is empty, but must name the sensor's frame. Fill it in.")
        self._waiting.append(self._timed(cloud, now))
        if len(self._waiting) > _MOST_WAITING:
            # If the oldest always gave way, late odometry would never reach one of a fast camera's.
            has_had_its_turn = self._paired(self._waiting[0]).end <= self._odometry.newest_stamp
            del self._waiting[0 if has_had_its_turn else _MOST_WAITING // 2]
        self._tried_at = -math.inf

    @property
    def has_work(self) -> bool:
        """Whether odometry has reached a cloud. One that lacks tf is tried again with each new pose."""
        newest = self._odometry.newest_stamp
        return (
            bool(self._waiting) and self._tried_at < newest and self._paired(self._waiting[0]).end <= newest
        )

    @property
    def lacks_odometry(self) -> bool:
        """Whether clouds have run far ahead of the odometry."""
        return bool(self._waiting) and self._waiting[-1].stamp > self._odometry.newest_stamp + LONGEST_GAP

    def take(self, sensor: SensorConfig) -> Placed | None:
        """The newest cloud that can be placed, dropping all before it. Raises CamplanError."""
        self._tried_at = newest = self._odometry.newest_stamp
        for index, timed in reversed(list(enumerate(map(self._paired, self._waiting)))):
            if timed.end > newest:
                continue
            try:
                placed = self._placed(timed, self._world_from_body(timed.stamp), sensor)
            except _NoPoseError:
                placed = None
            except NoTransformError as error:
                self._note_missing(error, timed.stamp, timed.frame)
                continue
            except CamplanError:
                self._drop_through(index)
                raise
            self._drop_through(index)
            self.missing_transform, self._unplaced_since = "", math.inf
            return placed
        return None

    @abstractmethod
    def _check(self, cloud: Any) -> None:
        """Raise CamplanError unless `_placed` can read the cloud."""

    @abstractmethod
    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> Placed:
        """Raises NoTransformError."""

    def _times_of(self, cloud: Any) -> Array | None:
        """Seconds from its stamp to each point, if they are to be deskewed. Raises CamplanError."""
        return None

    def _world_from_body(self, stamp: float) -> Array:
        if (pose := self._odometry.world_from_body(stamp)) is None:
            raise _NoPoseError
        return pose

    def _timed(self, cloud: Any, now: float) -> TimedMessage:
        """Times that cannot be right are left out, and the stamp then stands for every point."""
        try:
            times = self._times_of(cloud) if self.deskews else None
        except CamplanError as error:
            times = None
            self._note_bad_times(str(error))
        if times is None:
            return TimedMessage(cloud, self._stamp_of(cloud.header, 0.0, now))
        first, last = float(times.min()), float(times.max())
        stamp = self._stamp_of(cloud.header, last, now)
        if stamp + last > now + NEWEST:
            self._note_bad_times("Its last point is timed later than it arrived.")
            return TimedMessage(cloud, stamp)
        middle = (first + last) / 2
        return TimedMessage(
            cloud, stamp + middle, times - np.float32(middle), max((last - first) / 2 - _ROUNDING, 0.0)
        )

    def _note_bad_times(self, why: str) -> None:
        self.notice = self.notice or (
            f"{why} So all its points are placed at its stamp, which smears them while the vehicle moves. "
            f"Check the driver, or set {self._group}.deskew to false."
        )

    def _paired(self, timed: TimedMessage) -> TimedMessage:
        """Odometry that is made from a sweep bears the sweep's stamp, but is the pose at its end."""
        written = seconds_of(timed.message.header.stamp)
        end = self._odometry.registered_at(written, 2 * timed.half) if timed.half else None
        return timed if end is None else timed._replace(stamp=end - timed.half - _ROUNDING)

    def _stamp_of(self, header: Any, last: float, now: float) -> float:
        """On the node's clock. The `last` point was measured that many seconds after it."""
        if not (written := seconds_of(header.stamp)):
            return now - last
        if not self._has_own_clock:
            return stamp_of(header, now, f"{self._group}.clock")
        offset, shared = self._clock.note(written + last, now), self._odometry.clock.offset
        # Odometry that is made from these scans is on their clock, and one offset keeps the two paired.
        return written + (shared if shared is not None and abs(shared - offset) < _SAME_CLOCK else offset)

    def _drop_through(self, index: int) -> None:
        for _ in range(index + 1):
            self._waiting.popleft()

    def _note_missing(self, error: NoTransformError, stamp: float, frame: str) -> None:
        self._unplaced_since = min(self._unplaced_since, stamp)
        if stamp - self._unplaced_since >= _PATIENCE:
            mount = f"{self._group}.mount" if self._is_further else "mount"
            cure = f"set {mount}.frame to {frame!r}, with the sensor's pose on {self._odometry.body_frame!r}"
            self.missing_transform = f"Holding: {self.contents} cannot be placed. {error.or_else(cure)}"
