"""What the autopilot has reported of its mode and its motion."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.ros.autopilots.firmware import Firmware
from camplan_ros.ros.autopilots.frames import PoseEstimate

POSE_TIMEOUT = 0.5  # seconds
_REPORT_TIMEOUT = 3.0  # seconds; the mode may come only once a second
_SAME_CLOCK = 0.25  # seconds between two clocks that count as one
_DRIFT = 1e-3  # the share by which two crystals may differ
_STEP = 0.1  # metres between two poses, beyond their motion, that make a reset
_JITTER = 0.05  # seconds by which a stamp may be off
_NEAR = 0.15  # seconds for which a pose may be carried on
# MAVLink's ESTIMATOR_STATUS_FLAGS, and ArduPilot's own: a horizontal position, and one to be had in flight.
HAS_POSITION, EXPECTS_POSITION = 8 | 16, 256 | 512
ALARMED = 5, 6  # MAV_STATE: critical, and emergency


class FlightMode(NamedTuple):
    """`offboard` is PX4's Offboard or ArduPilot's Guided."""

    offboard: bool = False
    armed: bool = False
    failsafe: bool = False

    @property
    def engaged(self) -> bool:
        return self.offboard and self.armed


class AutopilotState:
    """What it has reported, on this computer's clock and in a frame that never jumps.

    That frame is the autopilot's local one plus an `offset`, which takes up each reset of its position
    while it is armed. Before that the estimator is only finding its origin, which goals count from.
    A reset of the heading corrects a mistake, so it shows: to hide it would turn every goal by as much.
    """

    def __init__(self, on_pose: Callable[[PoseEstimate], object] = lambda _pose: None) -> None:
        self.mode, self.landed, self.resets = FlightMode(), True, 0
        self.firmware, self.offset = Firmware(), np.zeros(3)
        self.has_estimate: bool | None = None  # None until it says
        self.has_refused_take_off = False
        self.on_warning: Callable[[str], object] = lambda _text: None  # in its own words
        self.on_fix: Callable[[float, float, float], object] = lambda *_: None  # degrees, and a sigma or 0
        self._on_pose = on_pose
        self._poses: deque[PoseEstimate] = deque(maxlen=200)
        self._reported: PoseEstimate | None = None
        self._counter = 0
        self._clock_offset: float | None = None
        self._heard_at = dict.fromkeys(("mode", "position", "landed state"), -math.inf)

    @property
    def pose(self) -> PoseEstimate:
        return self._poses[-1]

    def pose_at(self, stamp: float) -> PoseEstimate | None:
        nearest = min(self._poses, key=lambda pose: abs(pose.stamp - stamp), default=None)
        return nearest.carried_to(stamp) if nearest and abs(nearest.stamp - stamp) < _NEAR else None

    def take_mode(self, mode: FlightMode, now: float) -> None:
        self.mode, self._heard_at["mode"] = mode, now

    def take_landed(self, landed: bool, now: float) -> None:
        self.landed, self._heard_at["landed state"] = landed, now

    def take_estimator_flags(self, flags: int, now: float) -> None:
        """On the ground, optical flow can only promise a position."""
        self.take_validity(bool(flags & (HAS_POSITION | (0 if self.mode.armed else EXPECTS_POSITION))), now)

    def take_validity(self, has_estimate: bool, now: float) -> None:
        """PX4 goes on sending finite positions that it does not believe."""
        self.has_estimate, self._heard_at["estimator's status"] = has_estimate, now

    def take_pose(self, pose: PoseEstimate, now: float, reset_counter: int = 0) -> None:
        """`pose` is in the local frame, and on the autopilot's clock. One that is not finite is none."""
        last = self._reported
        elapsed = pose.stamp - last.stamp if last else -math.inf
        is_sound = self.has_estimate is not False and all(
            (np.abs(part) <= FARTHEST).all() for part in pose[1:]
        )
        if -_SAME_CLOCK < elapsed <= 0 or not is_sound:
            return
        is_continued = self.mode.armed and 0 < elapsed < POSE_TIMEOUT
        if last and is_continued and (reset_counter != self._counter or _jumps(last, pose)):
            self.offset = self.offset + last.carried_to(pose.stamp).position - pose.position
            self.resets += 1
        self._reported, self._counter, self._heard_at["position"] = pose, reset_counter, now
        stamp = pose.stamp + self._clock_shift(now - pose.stamp, elapsed)
        self._poses.append(pose._replace(stamp=stamp, position=pose.position + self.offset))
        self._on_pose(self.pose)

    def forget_clock(self) -> None:
        """This computer's clock has stepped."""
        self._clock_offset = None

    def missing(self, now: float) -> str:
        """The name of a report that has not come lately, or ""."""
        for name, heard_at in self._heard_at.items():
            if abs(now - heard_at) > (POSE_TIMEOUT if name == "position" else _REPORT_TIMEOUT):
                return name
        return "estimator's status" if self.firmware.is_px4 and self.has_estimate is None else ""

    @property
    def is_late(self) -> bool:
        """Whether the newest pose was old already when it came."""
        return self._heard_at["position"] - self.pose.stamp > POSE_TIMEOUT

    def _clock_shift(self, lag: float, elapsed: float) -> float:
        """Seconds from the autopilot's clock to ours: the least lag seen, so that a backlog shows as age."""
        if self._clock_offset is None or elapsed < 0:
            self._clock_offset = 0.0 if abs(lag) < _SAME_CLOCK else lag
        elif self._clock_offset or lag < -_SAME_CLOCK:
            self._clock_offset = min(lag, self._clock_offset + _DRIFT * elapsed)
        return self._clock_offset


def _jumps(before: PoseEstimate, after: PoseEstimate) -> bool:
    """Only PX4's own odometry counts its resets; on other wires they show as steps."""
    velocity = (before.velocity + after.velocity) / 2
    expected = before.position + velocity * (after.stamp - before.stamp)
    return math.dist(after.position, expected) > _STEP + _JITTER * math.hypot(*velocity)
