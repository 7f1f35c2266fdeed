"""The vehicle's measured state, and its pose at any recent time."""

from __future__ import annotations

import bisect
import math
from collections import deque
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.config import OdometryConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.messages.poses import pose_of, rotation_of, slerp, turn_of, xyz_of, xyzw_of
from camplan_ros.messages.stamps import OLDEST, DeviceClock, frame_name, seconds_of, stamp_of
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.state import VehicleState

LONGEST_GAP = 0.5  # seconds between two poses; across more, the pose between them is a guess
_STEP, _TURN = 0.5, 0.5  # metres and radians between two poses, beyond their twist, that make a jump
_AGREEING, _PATIENCE = 0.3, 1.0  # m/s, and share of the speed, by which a twist may be off; and seconds
_SHORTEST, _LONGEST = 0.08, 0.5  # seconds between two poses: less amplifies noise, and more says little
_NOISE, _HARDEST = 0.3, 10.0  # m/s and m/s^2, or as many radians; what changes faster is a step of the pose


class _OdometrySample(NamedTuple):
    position: Array  # this and `xyzw` are in the odometry's own frame
    xyzw: Array
    spin: float  # rad/s about any axis
    state: VehicleState
    stamp: float
    written: float  # the stamp in its header, which may be on another clock


class OdometryHistory:
    """The last few seconds of odometry. The first message fixes its frames.

    `frame` is the odometry's own, and `body_frame` its child. All results are in `world_frame`. That is
    `frame`, or if that is tilted a level one with the same origin, in which it has the pose `levelling`.
    The vehicle is at the child's origin, and faces as `base_frame` does, which `tree` may show to be another.
    """

    def __init__(self, config: OdometryConfig | None = None, tree: TransformTree | None = None) -> None:
        self._config = config = config or OdometryConfig()
        self.frame = self.world_frame = self.body_frame = self.base_frame = ""
        self.levelling = pose_of((0, 0, 0), turn_of(config.roll, config.pitch, 0.0))
        self.body_from_base = pose_of((0, 0, 0), turn_of(config.roll, config.pitch, config.yaw)).T
        self._tree = None if config.yaw else tree
        self.clock, self._rates = DeviceClock(), PoseRates()
        self._samples: deque[_OdometrySample] = deque()
        self._twist_agreed_at = -math.inf

    def __bool__(self) -> bool:
        return bool(self._samples)

    @property
    def newest_stamp(self) -> float:
        return self._samples[-1].stamp if self._samples else -math.inf

    @property
    def newest_pose(self) -> Array:
        return self.levelling @ pose_of(self._samples[-1].position, self._samples[-1].xyzw)

    @property
    def twist_is_wrong(self) -> bool:
        """Whether its velocity has disagreed with the change in its position for a while."""
        return self.newest_stamp > self._twist_agreed_at + _PATIENCE

    def forget(self) -> None:
        self._samples.clear()
        self.clock.forget()
        self._rates.forget()

    def add(self, message: Any, now: float) -> None:
        """Take in a message, unless a newer one has overtaken it. Raises CamplanError."""
        frames, vectors = self._frames_of(message), _vectors_of(message, self._config.twist != "none")
        xyzw = xyzw_of(message.pose.pose.orientation, "Check the estimator.")
        written = seconds_of(message.header.stamp)
        if written and self._config.clock == "own":
            stamp = written + self.clock.note(written, now)
        else:
            stamp = stamp_of(message.header, now, "odometry.clock")
        self.frame, self.body_frame = frames
        self.world_frame = f"{self.frame}_level" if self._config.roll or self._config.pitch else self.frame
        self._find_base()
        if stamp > self.newest_stamp:
            state = self._state_of(vectors, xyzw, stamp, written or stamp)
            spin = max(math.hypot(*vectors[2]), abs(state.yaw_rate))
            self._samples.append(_OdometrySample(vectors[0], xyzw, spin, state, stamp, written))
        while self._samples[0].stamp < self.newest_stamp - OLDEST:
            self._samples.popleft()

    def state(self) -> VehicleState:
        """The newest state, with its velocity in the world frame."""
        return self._samples[-1].state

    def world_from_body(self, stamp: float) -> Array | None:
        """The 4x4 pose at `stamp`, or None where no odometry lies close on both sides, or it has jumped."""
        index = bisect.bisect_left(self._samples, stamp, key=lambda sample: sample.stamp)
        if index == len(self._samples):
            return None
        after = self._samples[index]
        if after.stamp == stamp:
            return self.levelling @ pose_of(after.position, after.xyzw)
        before = self._samples[index - 1]
        if index == 0 or after.stamp - before.stamp > LONGEST_GAP or _is_jump(before, after):
            return None
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        position = before.position + share * (after.position - before.position)
        return self.levelling @ pose_of(position, slerp(before.xyzw, after.xyzw, share))

    def upright(self, world_from_body: Array) -> Array:
        """The vehicle's own pose, with x forward, where the child may be a lidar that is tilted or turned."""
        return world_from_body @ self.body_from_base

    def registered_at(self, written: float, duration: float) -> float | None:
        """The stamp of the pose that was made from a sweep, with that stamp and `duration`, if one was.

        KISS-ICP sends one pose a sweep, with no twist, and copies the cloud's header to it.
        """
        if self._config.twist == "none":
            for after, before in pairwise(reversed(self._samples)):
                if after.written <= written:
                    is_alone = after.written == written and written - before.written > 0.75 * duration
                    return after.stamp if is_alone else None
        return None

    def _find_base(self) -> None:
        self.base_frame = self.body_frame
        if self._tree:
            self.base_frame, body_from_base = self._tree.base_of(self.body_frame, self.frame)
            if self.base_frame != self.body_frame:
                self.body_from_base[:3, :3] = body_from_base[:3, :3]

    def _frames_of(self, message: Any) -> tuple[str, str]:
        frames = frame_name(message.header.frame_id), frame_name(message.child_frame_id)
        if not frames[0]:
            raise CamplanError("Its header.frame_id is empty, but must name the world frame. Fill it in.")
        if self and frames != (self.frame, self.body_frame):
            raise CamplanError(
                f"It places {frames[1]!r} in {frames[0]!r}, but earlier odometry placed {self.body_frame!r} "
                f"in {self.frame!r}. Keep one publisher on the topic, or restart this node."
            )
        return frames

    def _state_of(self, vectors: Array, xyzw: Array, stamp: float, written: float) -> VehicleState:
        """Rates go by the stamp as it was `written`, which no estimate of a clock's offset disturbs."""
        level, twist = self.levelling[:3, :3], self._config.twist
        world_from_body = level @ rotation_of(xyzw)
        position, forward = level @ vectors[0], world_from_body @ self.body_from_base[:3, 0]
        yaw = math.atan2(forward[1], forward[0])
        moving, turning = self._rates.add(written, position, yaw)
        world_from_twist = world_from_body if twist == "body" and self.body_frame != self.frame else level
        velocity = moving if twist == "none" else world_from_twist @ vectors[1]
        # Estimators that give a velocity in the world frame give no rate of turning, or not in that frame.
        yaw_rate = float(world_from_twist[2] @ vectors[2]) if twist == "body" else turning
        if not self or math.dist(velocity, moving) <= _AGREEING * max(1.0, math.hypot(*moving)):
            self._twist_agreed_at = stamp
        return VehicleState(position, velocity, yaw, yaw_rate, stamp)


def _is_jump(before: _OdometrySample, after: _OdometrySample) -> bool:
    elapsed = after.stamp - before.stamp
    speed = max(math.hypot(*before.state.velocity), math.hypot(*after.state.velocity))
    step = math.dist(before.position, after.position)
    turn = 2 * math.acos(min(abs(float(before.xyzw @ after.xyzw)), 1.0))
    return step > _STEP + speed * elapsed or turn > _TURN + max(before.spin, after.spin) * elapsed


def _vectors_of(message: Any, has_twist: bool) -> Array:
    """Its position, velocity and turn rate, as rows."""
    vectors, twist = np.zeros((3, 3)), message.twist.twist
    vectors[0] = xyz_of(message.pose.pose.position)
    if has_twist:
        vectors[1:] = xyz_of(twist.linear), xyz_of(twist.angular)
    if not (np.abs(vectors) <= FARTHEST).all():
        raise CamplanError(
            f"Its position, velocity and turn rate are {vectors.tolist()}, but must be finite "
            f"and within {FARTHEST:g} of 0. Check the estimator."
        )
    return vectors


class _RateSample(NamedTuple):
    stamp: float
    position: Array
    yaw: float
    measured: Array  # velocity and yaw rate, as the poses gave them; NaN if they gave none
    believed: Array


class PoseRates:
    """A velocity and a yaw rate, worked out from poses.

    A step of the pose, as from a loop closure, is no speed: it would set a hovering vehicle moving.
    """

    def __init__(self) -> None:
        self._past: deque[_RateSample] = deque()

    def forget(self) -> None:
        self._past.clear()

    def add(self, stamp: float, position: Array, yaw: float) -> tuple[Array, float]:
        """The velocity, in the frame of `position`, and the yaw rate. Both are 0 until poses show them."""
        past = self._past
        if past and not 0 < stamp - past[-1].stamp <= _LONGEST:
            past.clear()
        while len(past) > 1 and stamp - past[1].stamp >= _SHORTEST:
            past.popleft()
        measured, believed = np.full(4, math.nan), np.zeros(4)
        if past and (elapsed := stamp - past[0].stamp) >= _SHORTEST:
            measured = np.append(position - past[0].position, wrapped(yaw - past[0].yaw)) / elapsed
            believed = _believed(measured, past[0], _NOISE + _HARDEST * elapsed)
        past.append(_RateSample(stamp, position, yaw, measured, believed))
        return believed[:3], float(believed[3])


def _believed(measured: Array, before: _RateSample, most: float) -> Array:
    """A surprising rate counts only when it is measured twice running."""
    believed = before.believed.copy()
    for part in (slice(0, 3), slice(3, 4)):
        if any(math.dist(measured[part], earlier[part]) <= most for earlier in before[3:]):
            believed[part] = measured[part]
    return believed
