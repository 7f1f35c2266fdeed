"""The link to an autopilot: its settings, what each wire format must do, and the state that it reports."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Protocol

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import ConfigError
from camplan_ros.geometry.angles import wrapped
from camplan_ros.ros.autopilots.frames import FlightSetpoint, LevelTransform, PoseEstimate

POSE_TIMEOUT = 0.5  # seconds
_REPORT_TIMEOUT = 3.0  # seconds; the mode may come only once a second
_SAME_CLOCK = 0.25  # seconds between two clocks that count as one
_DRIFT = 1e-3  # the share by which two crystals may differ
_STEP, _TURN = 0.1, 0.1  # metres and radians between two poses, beyond their motion, that make a reset
_JITTER = 0.05  # seconds by which a stamp may be off
_NEAR = 0.15  # seconds for which a pose may be carried on
LIFT_HEIGHT = 1.0  # metres that ArduPilot is told to climb; the planner takes over on the way
# MAVLink's ATTITUDE, LOCAL_POSITION_NED, EXTENDED_SYS_STATE, GLOBAL_POSITION_INT and GPS_RAW_INT, in Hz.
# ArduPilot sends none unasked.
_STREAMS = {30: 50.0, 32: 50.0, 245: 5.0, 33: 5.0, 24: 1.0}
_ASKING_PERIOD = 2.0  # seconds between requests for streams that do not come
_MAVLINK_ONLY = ("link", "system_id")


class FlightMode(NamedTuple):
    """`offboard` is PX4's Offboard or ArduPilot's Guided."""

    offboard: bool = False
    armed: bool = False
    px4: bool = True

    @property
    def engaged(self) -> bool:
        return self.offboard and self.armed


class AutopilotState:
    """What it has reported, on this computer's clock and in a frame that never jumps.

    That frame starts as the autopilot's local one, and stays put when the estimator resets.
    """

    def __init__(self, on_pose: Callable[[PoseEstimate], object] = lambda _pose: None) -> None:
        self.mode, self.landed, self.resets = FlightMode(), True, 0
        self.from_local = LevelTransform()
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

    def take_pose(self, pose: PoseEstimate, now: float, reset_counter: int = 0) -> None:
        """`pose` is in the local frame, and on the autopilot's clock. One that is not finite is none."""
        last = self._reported
        elapsed = pose.stamp - last.stamp if last else -math.inf
        if -_SAME_CLOCK < elapsed <= 0 or not all((np.abs(part) <= FARTHEST).all() for part in pose[1:]):
            return
        if last and 0 < elapsed < POSE_TIMEOUT and (reset_counter != self._counter or _jumps(last, pose)):
            expected = self.from_local.pose(last).carried_to(pose.stamp)
            self.from_local = LevelTransform.taking(pose.position, expected.position, expected.yaw - pose.yaw)
            self.resets += 1
        self._reported, self._counter, self._heard_at["position"] = pose, reset_counter, now
        stamp = pose.stamp + self._offset(now - pose.stamp, elapsed)
        self._poses.append(self.from_local.pose(pose)._replace(stamp=stamp))
        self._on_pose(self.pose)

    def forget_clock(self) -> None:
        """This computer's clock has stepped."""
        self._clock_offset = None

    def missing(self, now: float) -> str:
        """The name of a report that has not come lately, or ""."""
        for name, heard_at in self._heard_at.items():
            if abs(now - heard_at) > (POSE_TIMEOUT if name == "position" else _REPORT_TIMEOUT):
                return name
        return ""

    def is_late(self, now: float) -> bool:
        return now - self.pose.stamp > POSE_TIMEOUT

    def _offset(self, lag: float, elapsed: float) -> float:
        """Seconds from the autopilot's clock to ours: the least lag seen, so that a backlog shows as age."""
        if self._clock_offset is None or elapsed < 0:
            self._clock_offset = 0.0 if abs(lag) < _SAME_CLOCK else lag
        elif self._clock_offset or lag < -_SAME_CLOCK:
            self._clock_offset = min(lag, self._clock_offset + _DRIFT * elapsed)
        return self._clock_offset


def _jumps(before: PoseEstimate, after: PoseEstimate) -> bool:
    """Only PX4's own odometry counts its resets; on other wires they show as steps."""
    velocity, rates = (before.velocity + after.velocity) / 2, (before.rates + after.rates) / 2
    expected = before._replace(velocity=velocity, rates=rates).carried_to(after.stamp)
    step, turn = math.dist(after.position, expected.position), abs(wrapped(after.yaw - expected.yaw))
    return step > _STEP + _JITTER * math.hypot(*velocity) or turn > _TURN + _JITTER * math.hypot(*rates)


class StreamRequests:
    """When to ask for the reports: once in any case, since what comes unasked may be too slow."""

    def __init__(self, vehicle: AutopilotState) -> None:
        self._vehicle, self._asked_at = vehicle, -math.inf

    def due(self, now: float) -> dict[int, float]:
        """Those to ask for now."""
        missing = self._vehicle.missing(now)
        is_due = (missing or self._asked_at == -math.inf) and abs(now - self._asked_at) >= _ASKING_PERIOD
        if not is_due or missing == "mode":
            return {}
        self._asked_at = now
        return _STREAMS


class Link(Protocol):
    """Setpoints are east, north and up in the autopilot's local frame. No call waits, or raises."""

    @property
    def trouble(self) -> str:
        """Where to look for the cause when reports are missing, in words."""

    def poll(self, now: float) -> None:
        """Called at the start of each tick."""

    def offer(self, target: FlightSetpoint) -> None:
        """Show that setpoints are to be had, which PX4 wants before it enters Offboard."""

    def send(self, target: FlightSetpoint) -> None: ...

    def lift(self) -> None:
        """Start ArduPilot's own take-off: on the ground it ignores setpoints."""

    def land(self) -> None:
        """Switch to the Land mode."""


@dataclass(frozen=True)
class AdapterSettings:
    link: str = ""
    system_id: int = 1
    world_frame: str = "odom"
    body_frame: str = "base_link"

    def __post_init__(self) -> None:
        if type(self.system_id) is not int or not 1 <= self.system_id <= 255:
            raise ConfigError(
                f"system_id is {self.system_id!r}, but must be a whole number from 1 to 255. "
                "Set it to the autopilot's MAVLink system id."
            )
        for name, frame in (("world_frame", self.world_frame), ("body_frame", self.body_frame)):
            if not (isinstance(frame, str) and re.fullmatch(r"[^/\s]\S*", frame)):
                raise ConfigError(f"{name} is {frame!r}, but must be a frame's name, with no leading slash.")
        if self.world_frame == self.body_frame:
            raise ConfigError(f"world_frame and body_frame are both {self.body_frame!r}. Rename one.")

    @classmethod
    def names(cls, adapter: str) -> list[str]:
        return [each.name for each in fields(cls) if adapter == "mavlink" or each.name not in _MAVLINK_ONLY]

    @classmethod
    def from_dict(cls, adapter: str, values: Mapping[str, Any]) -> AdapterSettings:
        """Raises ConfigError."""
        known = cls.names(adapter)
        for name in values:
            if name not in known:
                raise ConfigError(
                    f"The {adapter} adapter has no parameter {name!r}, only {', '.join(known)}. "
                    "Those of camplan_node go in a file of their own."
                )
        return cls(**values)
