"""Standard messages, to and from poses and setpoints."""

from __future__ import annotations

import math

from geometry_msgs.msg import Point, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from trajectory_msgs.msg import MultiDOFJointTrajectoryPoint

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import yaw_of
from camplan_ros.messages.poses import quaternion_of, rotation_of, xyz_of, xyzw_of
from camplan_ros.ros.autopilots.frames import FlightSetpoint, PoseEstimate
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.fields import filled


def pose_of_odometry(message: Odometry, stamp: float) -> PoseEstimate:
    """Raises CamplanError."""
    pose, twist = message.pose.pose, message.twist.twist
    position, rotation = xyz_of(pose.position), rotation_of(xyzw_of(pose.orientation, "Check the estimator."))
    if not math.isfinite(math.hypot(*position)):
        raise CamplanError(f"Its position is {position.tolist()}, but must be finite. Check the estimator.")
    return PoseEstimate(stamp, position, rotation, rotation @ xyz_of(twist.linear), xyz_of(twist.angular))


def odometry_of(pose: PoseEstimate, world: str, body: str) -> Odometry:
    message = Odometry(header=header_at(pose.stamp, world), child_frame_id=body)
    message.pose.pose.position = filled(Point, pose.position)
    message.pose.pose.orientation = filled(Quaternion, quaternion_of(pose.rotation))
    message.twist.twist.linear = filled(Vector3, pose.velocity @ pose.rotation)
    message.twist.twist.angular = filled(Vector3, pose.rates)
    return message


def transform_of(odometry: Odometry) -> TransformStamped:
    message = TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id)
    message.transform.translation = filled(Vector3, xyz_of(odometry.pose.pose.position))
    message.transform.rotation = odometry.pose.pose.orientation
    return message


def target_of(point: MultiDOFJointTrajectoryPoint) -> FlightSetpoint:
    """Raises CamplanError."""
    if not (point.transforms and point.velocities and point.accelerations):
        raise CamplanError("Each point must have a transform, a velocity and an acceleration.")
    pose, twist = point.transforms[0], point.velocities[0]
    rotation = rotation_of(xyzw_of(pose.rotation, "Check its publisher."))
    position, velocity, acceleration = map(
        xyz_of, (pose.translation, twist.linear, point.accelerations[0].linear)
    )
    return FlightSetpoint(position, velocity, acceleration, yaw_of(rotation), twist.angular.z)
