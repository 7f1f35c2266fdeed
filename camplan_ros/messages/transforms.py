"""The tree of transforms, live or in a bag, kept as tf2 keeps it. tf2 itself does not install without ROS."""

from __future__ import annotations

import bisect
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.poses import pose_of, slerp, xyzw_of
from camplan_ros.messages.stamps import frame_name, seconds_of

BASES = ("base_link", "base_footprint")  # REP 105 and 120; the odometry may name a frame beneath them
_KEPT = 10.0  # seconds
_POSTDATED = 5.0  # seconds; a localiser stamps its correction ahead, most by about one
_REWOUND = 1.0  # seconds behind a link's newest stamp, at which its publisher's clock has started again
_TIMEOUT, _MISSED = 2.0, 2.5  # seconds of silence that make a link stale; or of its periods, if that is more


class NoTransformError(CamplanError):
    """Two frames are not connected, not yet, or no longer. The text ends in a cure."""

    def or_else(self, cure: str) -> str:
        """The text, with a second cure that needs no tf."""
        return f"{str(self).removesuffix('.')}, or {cure}."


class Transform(NamedTuple):
    pose: Array  # 4x4
    stamp: float  # seconds; 0 if it is static
    stale_link: str = ""  # as "'odom' to 'map'", if one on the way has stopped coming


class _TransformSample(NamedTuple):
    stamp: float  # 0 if it is static
    position: tuple[float, float, float]
    xyzw: Array


@dataclass
class _FrameHistory:
    """A frame's poses in its parent. Silence is timed from their arrival, as stamps may be a lidar's."""

    heard_at: float
    period: float = 0.0
    samples: deque[_TransformSample] = field(default_factory=deque)

    @property
    def newest(self) -> float:
        return self.samples[-1].stamp

    def add(self, sample: _TransformSample, now: float) -> None:
        if not self.samples or sample.stamp > self.newest:
            self.period, self.heard_at = now - self.heard_at, now
            self.samples.append(sample)
        elif self.samples[index := self._index_of(sample.stamp)].stamp == sample.stamp:
            self.samples[index] = sample
        else:
            self.samples.insert(index, sample)
        while self.samples[0].stamp < self.newest - _KEPT:
            self.samples.popleft()

    def is_stale(self, now: float) -> bool:
        return now > max(self.newest, self.heard_at + min(max(_TIMEOUT, _MISSED * self.period), _KEPT))

    def pose_at(self, stamp: float) -> Array:
        index = self._index_of(stamp) if self.newest else 0
        before, after = self.samples[index - 1], self.samples[index]
        if index == 0 or after.stamp == stamp:
            return pose_of(after.position, after.xyzw)
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        position = np.multiply(before.position, 1 - share) + np.multiply(after.position, share)
        return pose_of(position, slerp(before.xyzw, after.xyzw, share))

    def _index_of(self, stamp: float) -> int:
        if stamp == self.newest:
            return len(self.samples) - 1
        return bisect.bisect_left(self.samples, stamp, key=lambda sample: sample.stamp)


class TransformTree:
    """`clock` gives the node's time in seconds. `advice` ends the sentence that tells of a missing link."""

    def __init__(
        self, clock: Callable[[], float], advice: str = "in the bag. Record /tf and /tf_static"
    ) -> None:
        self.clock, self._advice = clock, advice
        self._parents: dict[str, str] = {}
        self._links: dict[str, _FrameHistory] = {}
        self._bases: dict[tuple[str, str], tuple[str, Array]] = {}

    def add(self, message: Any, *, static: bool) -> None:
        """Take in a TFMessage. Raises CamplanError, once it has taken all that is sound in it."""
        errors, now = [], self.clock()
        for stamped in message.transforms:
            try:
                self._add(stamped, 0.0 if static else seconds_of(stamped.header.stamp), now)
            except CamplanError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def parents(self) -> dict[str, str]:
        """The parent of each frame that has one."""
        return self._parents

    def forget(self) -> None:
        """Drop all but the static transforms, which are not sent again."""
        for frame in [frame for frame, link in self._links.items() if link.newest]:
            del self._parents[frame], self._links[frame]

    def look_up(self, base: str, frame: str, stamp: float | None = None) -> Transform:
        """The pose of `frame` in `base` at `stamp`, or by default its latest. Raises NoTransformError."""
        missing = f"There is no transform from {frame!r} to {base!r}"
        ours, theirs = lineage(base, self._parents), lineage(frame, self._parents)
        if (root := next((each for each in ours if each in theirs), None)) is None:
            raise NoTransformError(f"{missing} {self._advice}.")
        ours, theirs = ours[: ours.index(root)], theirs[: theirs.index(root)]
        moving = {each: link for each in ours + theirs if (link := self._links[each]).newest}
        now = self.clock()
        if any(link.newest > now + _POSTDATED for link in moving.values()):
            raise NoTransformError(f"{missing} on this node's clock. Set use_sim_time alike on every node.")
        stamp = (stamp or min(link.newest for link in moving.values())) if moving else 0.0
        if not all(link.samples[0].stamp <= stamp <= link.newest for link in moving.values()):
            raise NoTransformError(
                f"{missing} for the time needed. Publish it steadily, on this node's clock."
            )
        stale = (
            f"{each!r} to {self._parents[each]!r}" for each, link in moving.items() if link.is_stale(now)
        )
        pose = np.linalg.inv(self._chained(ours, stamp)) @ self._chained(theirs, stamp)
        return Transform(pose, stamp, next(stale, ""))

    def base_of(self, frame: str, world: str) -> tuple[str, Array]:
        """The frame that shows which way the vehicle under `frame` faces, and its 4x4 pose in `frame`.

        It is the base_link that is fixed to `frame`, or else the topmost frame that is: for an Ouster's
        os_lidar, which faces backwards, that is os_sensor.
        """
        if (frame, world) not in self._bases:
            fixed = {each: parent for each, parent in self._parents.items() if not self._links[each].newest}
            fixed = {each: parent for each, parent in fixed.items() if world not in (each, parent)}
            top = lineage(frame, fixed)[-1]
            bases = (each for each in (frame, top, *sorted(fixed)) if each.endswith(BASES))
            base = next((each for each in bases if lineage(each, fixed)[-1] == top), top)
            self._bases[frame, world] = base, self.look_up(frame, base).pose
        return self._bases[frame, world]

    def _add(self, stamped: Any, stamp: float, now: float) -> None:
        frame, parent = frame_name(stamped.child_frame_id), frame_name(stamped.header.frame_id)
        if not frame or not parent or frame == parent:
            raise CamplanError(f"It places {frame!r} in {parent!r}, but must name two frames. Check tf.")
        place, xyzw = stamped.transform.translation, xyzw_of(stamped.transform.rotation, "Check tf.")
        position = place.x, place.y, place.z
        if not math.hypot(*position) <= 2 * FARTHEST:
            raise CamplanError(f"It places {frame!r} at {list(position)}, which must be finite. Check tf.")
        link = self._links.get(frame) if self._parents.get(frame) == parent else None
        if link is None or not (stamp and link.newest) or stamp < link.newest - _REWOUND:
            link = self._links[frame] = _FrameHistory(now)
            self._parents[frame] = parent
            self._bases.clear()
        link.add(_TransformSample(stamp, position, xyzw), now)

    def _chained(self, frames: list[str], stamp: float) -> Array:
        pose = np.eye(4)
        for frame in frames:
            pose = self._links[frame].pose_at(stamp) @ pose
        return pose


def lineage(frame: str, parents: dict[str, str]) -> list[str]:
    """`frame` and all above it, upwards."""
    frames = [frame]
    while (frame := parents.get(frame, frame)) not in frames:
        frames.append(frame)
    return frames
