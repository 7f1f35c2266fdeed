"""Where other frames are, in the world and on the vehicle. No call waits, and none guesses.

A camera's cloud is turned to the axes that Perception wants: x forward and z up.
"""

from __future__ import annotations

import math
from itertools import takewhile

import numpy as np

from camplan_ros.config import MountConfig, SensorConfig
from camplan_ros.jit import Array
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import pose_of, turn_of
from camplan_ros.messages.transforms import BASES, NoTransformError, Transform, TransformTree, lineage

# An optical frame has z forward, x to the right and y down (REP 103).
OPTICAL_FROM_FORWARD = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
_SAMPLES = 2000
_BEHIND = -0.01  # metres


class Frames:
    """The world and the body are the frames of `odometry`, and `tree` has the rest."""

    def __init__(self, tree: TransformTree, odometry: OdometryHistory) -> None:
        self._tree, self._odometry = tree, odometry

    def forget(self) -> None:
        self._tree.forget()

    def world_from(self, frame: str, stamp: float | None = None) -> Array:
        """The 4x4 pose of `frame` at `stamp`, or its latest if tf has none that new.

        Raises NoTransformError, also once a transform on the way has stopped coming.
        """
        if frame == self._odometry.world_frame:
            return np.eye(4)
        base, levelling = self._odometry.frame, self._odometry.levelling
        if frame == base:
            return levelling.copy()
        latest = self._tree.look_up(base, frame)
        if latest.stale_link:
            raise NoTransformError(
                f"The transform from {latest.stale_link} has stopped coming. Restart the localiser or other "
                "node that sends it, or publish it on /tf_static if it never changes."
            )
        is_past = stamp is not None and stamp < latest.stamp
        return levelling @ (self._tree.look_up(base, frame, stamp) if is_past else latest).pose

    def latest(self, frame: str) -> tuple[str, Transform]:
        """`frame` in the odometry's frame, or else in its parent; and which. Raises NoTransformError."""
        try:
            return self._odometry.frame, self._tree.look_up(self._odometry.frame, frame)
        except NoTransformError:
            if not (parent := self._tree.parents().get(frame)):
                raise
        return parent, self._tree.look_up(parent, frame)

    def body_from(self, frame: str, stamp: float | None = None) -> Array:
        """The 4x4 pose on the vehicle of `frame` at `stamp`, or by default its latest."""
        body = self._odometry.body_frame
        if frame == body:
            return np.eye(4)
        latest = self._tree.look_up(body, frame)
        return (latest if stamp is None else self._tree.look_up(body, frame, stamp)).pose

    def is_on_vehicle(self, frame: str) -> bool:
        """Whether `frame` travels with the vehicle, as a sensor's does and the map's does not."""
        world, body = self._odometry.frame, self._odometry.body_frame
        if frame in (world, body, self._odometry.world_frame):
            return frame == body != world
        parents = self._tree.parents()
        above_world = lineage(world, parents)
        # KISS-ICP hangs its frame under the vehicle, which so need not give up the parent that it has.
        is_inverted = any(each == body or each.endswith(BASES) for each in above_world[1:])
        scene = [world] if is_inverted else above_world
        carriers = list(takewhile(lambda each: each not in scene, lineage(frame, parents)))
        is_carried = bool(parents) and any(each == body or each.endswith(BASES) for each in carriers)
        return is_carried or any(self._latest_stamp(body, each) == 0 for each in carriers)

    def is_in_scene(self, frame: str) -> bool:
        """Whether `frame` is known to stay behind as the vehicle moves."""
        world, body = self._odometry.frame, self._odometry.body_frame
        if frame in (world, self._odometry.world_frame):
            return True
        parents = self._tree.parents()
        roots = {lineage(base, parents)[-1] for base in (world, body) if base}
        is_known = not roots.isdisjoint(lineage(frame, parents))
        return is_known and not self.is_on_vehicle(frame)

    def _latest_stamp(self, base: str, frame: str) -> float | None:
        try:
            return self._tree.look_up(base, frame).stamp
        except NoTransformError:
            return None


def mount_pose(mount: MountConfig) -> Array:
    """The sensor's 4x4 pose on the vehicle."""
    return pose_of((mount.x, mount.y, mount.z), turn_of(mount.roll, mount.pitch, mount.yaw))


class FrameLocator:
    """Places a frame by the `mount` parameters if they name it, and else by tf."""

    def __init__(self, odometry: OdometryHistory, frames: Frames, mount: MountConfig) -> None:
        self._odometry, self._frames = odometry, frames
        self.mounted_frame, self.body_from_mount = mount.frame, mount_pose(mount)

    def stays_behind(self, frame: str) -> bool:
        """Whether `frame` belongs to the scene, and not to the vehicle."""
        if frame in (self._odometry.world_frame, self._odometry.frame):
            return True
        return frame != self.mounted_frame and not is_optical(frame) and self._frames.is_in_scene(frame)

    def body_from(self, frame: str, stamp: float) -> Array:
        """The 4x4 pose at `stamp` of a `frame` on the vehicle. Raises NoTransformError."""
        return self.body_from_mount if frame == self.mounted_frame else self._frames.body_from(frame, stamp)

    def world_from(self, frame: str, stamp: float, world_from_body: Array, sensor: SensorConfig) -> Array:
        """The 4x4 pose of a detector's `frame` at `stamp`, given the vehicle's. Raises NoTransformError."""
        if self.stays_behind(frame):
            return self._frames.world_from(frame, stamp)
        if frame != self.mounted_frame:
            return world_from_body @ self._frames.body_from(frame, stamp)
        # A few detections cannot show which way they look, as a scan's points do.
        optical = is_optical(frame) if sensor.axes == "auto" else sensor.axes == "optical"
        return world_from_body @ self.body_from_mount @ (OPTICAL_FROM_FORWARD.T if optical else np.eye(4))


class AxesDetector:
    """Tells which way a sensor's points look.

    A frame's name does not settle it: Gazebo's depth cloud has x forward under an optical frame.
    But a camera sees nothing behind itself, so its forward axis is the one that is never negative.
    """

    def __init__(self) -> None:
        self._proven: dict[str, bool] = {}

    def are_optical(self, points: Array, frame: str, sensor: SensorConfig, *, placed_by_tf: bool) -> bool:
        if sensor.axes != "auto":
            return sensor.axes == "optical"
        # Under tf a wrong answer for another name turns only the view, and moves no point.
        if not (is_optical(frame) or (placed_by_tf and sensor.horizontal_fov < math.pi)):
            return False
        x, _, z = _some_returns(points).T
        x_is_sideways, z_is_sideways = bool((x < _BEHIND).any()), bool((z < _BEHIND).any())
        if x_is_sideways != z_is_sideways:
            self._proven[frame] = x_is_sideways
        likely = is_optical(frame) if x_is_sideways or not len(x) else bool(z.sum() > x.sum())
        return self._proven.get(frame, likely)


def is_optical(frame: str) -> bool:
    return "optical" in frame.lower()


def turned_forward(optical_points: Array) -> Array:
    """By columns, because a matrix product would spread an infinite coordinate as NaN."""
    right, down, ahead = optical_points.T
    return np.column_stack([ahead, -right, -down])


def _some_returns(points: Array) -> Array:
    returns = np.flatnonzero(np.isfinite(points[:, 0]) & np.isfinite(points[:, 2]) & (points[:, 0] != 0))
    return points[returns[:: len(returns) // _SAMPLES + 1]]
