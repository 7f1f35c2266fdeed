"""Publishes what the Controller decides."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Transform, Twist, Vector3
from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from camplan_ros.jit import Array
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import quaternion_of
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.fields import filled
from camplan_ros.state import Setpoint

Preview = Callable[[Array], tuple[Array, Array, Array, Array]]

_PREVIEW_OFFSETS = np.linspace(0.2, 1.0, 5)  # seconds after the tick
_DEPTH = 10


class Outputs:
    """The topics setpoint, setpoint_pose, camera_pose and path, in the frames of `odometry`."""

    def __init__(self, node: Node, odometry: OdometryHistory) -> None:
        self._odometry = odometry
        self._trajectory = node.create_publisher(MultiDOFJointTrajectory, "setpoint", _DEPTH)
        self._pose = node.create_publisher(PoseStamped, "setpoint_pose", _DEPTH)
        self._camera = node.create_publisher(PoseStamped, "camera_pose", _DEPTH)
        self._path = node.create_publisher(Path, "path", 1)

    def send(self, setpoint: Setpoint, now: float, preview: Preview | None = None) -> None:
        header = header_at(now, self._odometry.world_frame)
        if self._pose.get_subscription_count():
            self._pose.publish(pose_at(header, setpoint.position, setpoint.yaw))
        if self._camera.get_subscription_count():
            self._camera.publish(_camera_pose(header, setpoint.gaze.world_from_camera))
        motion = setpoint.position, setpoint.velocity, setpoint.acceleration
        points = [_point(0.0, motion, setpoint.yaw, setpoint.yaw_rate)]
        if preview and self._trajectory.get_subscription_count():
            ahead = zip(_PREVIEW_OFFSETS.tolist(), zip(*preview(_PREVIEW_OFFSETS), strict=True), strict=True)
            points += [_point(offset, motion[:3], *motion[3].tolist()) for offset, motion in ahead]
        joints = [self._odometry.body_frame]
        self._trajectory.publish(MultiDOFJointTrajectory(header=header, joint_names=joints, points=points))

    def send_path(self, corners: Array, now: float) -> None:
        if self._path.get_subscription_count():
            header = header_at(now, self._odometry.world_frame)
            self._path.publish(
                Path(header=header, poses=[pose_at(header, corner, 0.0) for corner in corners])
            )

    def send_stop(self, last: Setpoint, now: float) -> None:
        """Rest at the `last` setpoint: many controllers obey their last message for ever."""
        self.send(
            dataclasses.replace(last, velocity=np.zeros(3), acceleration=np.zeros(3), yaw_rate=0.0), now
        )


def _heading(yaw: float) -> Quaternion:
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def _twist(linear: Array, about_z: float) -> Twist:
    return Twist(linear=filled(Vector3, linear), angular=Vector3(z=float(about_z)))


def pose_at(header: Header, position: Array, yaw: float) -> PoseStamped:
    return PoseStamped(header=header, pose=Pose(position=filled(Point, position), orientation=_heading(yaw)))


def _camera_pose(header: Header, world_from_camera: Array) -> PoseStamped:
    position, turn = world_from_camera[:3, 3], quaternion_of(world_from_camera)
    pose = Pose(position=filled(Point, position), orientation=filled(Quaternion, turn))
    return PoseStamped(header=header, pose=pose)


def _point(
    offset: float, motion: tuple[Array, Array, Array], yaw: float, yaw_rate: float
) -> MultiDOFJointTrajectoryPoint:
    position, velocity, acceleration = motion
    return MultiDOFJointTrajectoryPoint(
        transforms=[Transform(translation=filled(Vector3, position), rotation=_heading(yaw))],
        velocities=[_twist(velocity, yaw_rate)],
        accelerations=[_twist(acceleration, 0.0)],
        time_from_start=Duration(nanoseconds=round(offset * 1e9)).to_msg(),
    )
