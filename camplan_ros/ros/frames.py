"""Where other frames are, by tf2_ros if that is installed. No call waits, and none guesses."""

from __future__ import annotations

import re

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.ros.odometry import OdometryHistory
from camplan_ros.ros.poses import pose_of, xyz_of, xyzw_of
from camplan_ros.ros.stamps import now_of, seconds_of

try:
    import tf2_ros
except ImportError:
    tf2_ros = None

_POSTDATED = 3.0  # seconds; a localiser stamps its correction up to about one ahead
_BASES = ("base_link", "base_footprint")  # REP 105 and 120; the odometry may name a frame beneath them
_PARENTS = re.compile(r"^(\S+): *\n +parent: '(.*)'", re.MULTILINE)


class NoTransformError(CamplanError):
    """Two frames are not connected, or not yet. The text ends in a cure."""

    def or_else(self, cure: str) -> str:
        """The text, with a second cure that needs no tf."""
        return f"{str(self).removesuffix('.')}, or {cure}."


class Frames:
    """Listens to tf while the node spins. The world and the body are the frames of `odometry`."""

    def __init__(self, node: Node, odometry: OdometryHistory) -> None:
        self._node, self._odometry = node, odometry
        self._buffer = tf2_ros.Buffer() if tf2_ros else None
        self._listener = tf2_ros.TransformListener(self._buffer, node) if tf2_ros else None

    def forget(self) -> None:
        """Drop all but the static transforms, which are not sent again."""
        if self._buffer:
            self._buffer.clear()

    def world_from(self, frame: str, stamp: float | None = None) -> Array:
        """The 4x4 pose of `frame` at `stamp`, or its latest if tf has none that new."""
        world = self._odometry.world_frame
        if frame == world:
            return np.eye(4)
        latest = self._look_up(world, frame)
        is_past = stamp is not None and stamp < seconds_of(latest.header.stamp)
        return _pose(self._look_up(world, frame, stamp) if is_past else latest)

    def body_from(self, frame: str, stamp: float | None = None) -> Array:
        """The 4x4 pose on the vehicle of `frame` at `stamp`, or by default its latest."""
        body = self._odometry.body_frame
        if frame == body:
            return np.eye(4)
        latest = self._look_up(body, frame)
        return _pose(latest if stamp is None else self._look_up(body, frame, stamp))

    def is_on_vehicle(self, frame: str) -> bool:
        """Whether `frame` travels with the vehicle, as a sensor's does and the map's does not."""
        world, body = self._odometry.world_frame, self._odometry.body_frame
        if frame in (world, body) or not self._buffer:
            return frame == body != world
        parents = dict(_PARENTS.findall(self._buffer.all_frames_as_yaml()))
        if frame in _lineage(world, parents):
            return False
        is_carried = any(each == body or each.endswith(_BASES) for each in _lineage(frame, parents))
        return is_carried or self._is_static(body, frame)

    def is_in_scene(self, frame: str) -> bool:
        """Whether `frame` is known to stay behind as the vehicle moves."""
        world, body = self._odometry.world_frame, self._odometry.body_frame
        if frame == world or not self._buffer:
            return frame == world
        is_known = any(self._buffer.can_transform(base, frame, Time()) for base in (world, body) if base)
        return is_known and not self.is_on_vehicle(frame)

    def _is_static(self, base: str, frame: str) -> bool:
        try:
            return seconds_of(self._look_up(base, frame).header.stamp) == 0
        except NoTransformError:
            return False

    def _look_up(self, base: str, frame: str, stamp: float | None = None) -> TransformStamped:
        missing = f"There is no transform from {frame!r} to {base!r}"
        if not self._buffer:
            raise NoTransformError(f"{missing}, as tf2_ros is not installed. Install it.")
        try:
            found = self._buffer.lookup_transform(base, frame, Time(nanoseconds=round((stamp or 0) * 1e9)))
        except tf2_ros.ExtrapolationException as error:
            raise NoTransformError(
                f"{missing} for the time needed. Publish it steadily, on this node's clock."
            ) from error
        except tf2_ros.TransformException as error:
            topic = self._node.resolve_topic_name("/tf")
            raise NoTransformError(f"{missing} on {topic}. Publish one.") from error
        if seconds_of(found.header.stamp) > now_of(self._node) + _POSTDATED:
            self.forget()  # One left over from before a reset of the clock would hide all that follow.
            raise NoTransformError(f"{missing} on this node's clock. Set use_sim_time alike on every node.")
        return found


def _pose(stamped: TransformStamped) -> Array:
    transform = stamped.transform
    return pose_of(xyz_of(transform.translation), xyzw_of(transform.rotation, "Check tf."))


def _lineage(frame: str, parents: dict[str, str]) -> set[str]:
    """`frame` and all above it."""
    lineage = {frame}
    while (frame := parents.get(frame, frame)) not in lineage:
        lineage.add(frame)
    return lineage
