"""Goals and routes: checked as they come, and then put in terms that the Controller takes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import Path

from camplan_ros.checks import checked_position, checked_waypoints
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.transforms import moved
from camplan_ros.jit import Array
from camplan_ros.messages.poses import rotation_of, xyz_of, xyzw_of
from camplan_ros.messages.stamps import frame_name

_FLAT = 1e-3  # metres from z = 0, within which a route has no heights
_OVERTAKEN = 3.0  # metres that a vehicle may cover while its route is planned


class Target(NamedTuple):
    """(N, 3) `waypoints` in `frame`. `facing` is the direction to end in, if one is asked for."""

    frame: str
    stamp: Time
    waypoints: Array
    facing: Array | None
    keeps_height: bool  # its z means nothing, and the vehicle's is to be used

    @property
    def yaw(self) -> float | None:
        return None if self.facing is None else math.atan2(self.facing[1], self.facing[0])

    def repeats(self, other: Target) -> bool:
        alike = (self.frame, self.yaw, self.keeps_height) == (other.frame, other.yaw, other.keeps_height)
        return alike and np.array_equal(self.waypoints, other.waypoints)

    def joined_at(self, position: Array) -> Target:
        """Without the first waypoints, if a vehicle at `position` has passed them."""
        steps = np.linalg.norm(np.diff(self.waypoints, axis=0), axis=1)
        early = self.waypoints[: 1 + np.count_nonzero(steps.cumsum() < _OVERTAKEN)]
        return self._replace(waypoints=self.waypoints[np.linalg.norm(early - position, axis=1).argmin() :])

    def moved_to(self, frame: str, new_from_old: Array) -> Target:
        facing = None if self.facing is None else new_from_old[:3, :3] @ self.facing
        return self._replace(frame=frame, waypoints=moved(new_from_old, self.waypoints), facing=facing)

    def at_height(self, world_z: float, world_from_frame: Array) -> Target:
        """Every waypoint lifted or lowered, straight, to `world_z`."""
        lifts = world_z - moved(world_from_frame, self.waypoints)[:, 2]
        return self._replace(waypoints=self.waypoints + np.outer(lifts, world_from_frame[2, :3]))


def goal_of(message: PoseStamped, *, use_heading: bool, keeps_height: bool) -> Target:
    """Raises CamplanError."""
    position = checked_position("The target", xyz_of(message.pose.position))
    facing = _facing(message.pose) if use_heading else None
    frame = _only_frame([message.header.frame_id])
    return Target(frame, message.header.stamp, np.array([position]), facing, keeps_height)


def route_of(message: Path, *, use_heading: bool) -> Target:
    """Raises CamplanError. A 2D planner's path lies at z = 0, and is flown at the present height."""
    if not message.poses:
        raise CamplanError("The route has no poses, but needs one at least. To stop, call cancel.")
    waypoints = checked_waypoints([xyz_of(each.pose.position) for each in message.poses])
    facing = _facing(message.poses[-1].pose) if use_heading else None
    frame = _only_frame([each.header.frame_id for each in (message, *message.poses)])
    return Target(frame, message.header.stamp, waypoints, facing, bool(np.abs(waypoints[:, 2]).max() < _FLAT))


def _facing(pose: Pose) -> Array:
    return rotation_of(xyzw_of(pose.orientation, "Fill it in, or set target.use_heading to false."))[:, 0]


def _only_frame(frame_ids: list[str]) -> str:
    frames = sorted({frame_name(frame_id) for frame_id in frame_ids} - {""})
    if not frames:
        raise CamplanError("Its header.frame_id is empty, but must name the frame that it is in. Fill it in.")
    if len(frames) > 1:
        raise CamplanError(f"Its poses are in the frames {frames}, but must all be in one. Transform them.")
    return frames[0]
