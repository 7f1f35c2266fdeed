"""What a flight controller, and a tracker of the subject, would do between the node and Gazebo."""

from __future__ import annotations

import math

from geometry_msgs.msg import PoseStamped, Quaternion, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node
from scipy.spatial.transform import Rotation

from camplan_ros.messages.stamps import seconds_of
from camplan_ros.ros.gazebo.vehicle import SdfVehicle

_DEPTH = 10
_COMMAND_LIFE = 0.5  # seconds
_SETTLING = 0.06  # seconds for which Gazebo's velocity includes a leap from the origin to the start
_SPIKE = 20.0  # rad/s. Where its quaternion changes sign, Gazebo reports a whole turn in 0.04 s


class Autopilot:
    """Turns cmd_vel into body_cmd_vel, and halts when it falls silent: Gazebo would obey the last for ever.

    It passes raw_odom on as odom, once that is sound. `time` and `position` are those of the newest.
    """

    def __init__(self, node: Node, vehicle: SdfVehicle) -> None:
        self.time, self.position = -math.inf, (math.nan,) * 3
        self._attitude, self._turning = Quaternion(), Vector3()
        self._commanded_at: float | None = None
        self._output = node.create_publisher(Twist, vehicle.ros_name("body_cmd_vel"), 1)
        self._odometry = node.create_publisher(Odometry, vehicle.ros_name("odom"), _DEPTH)
        config = vehicle.config()
        self._is_wheeled = config.vehicle.wheeled
        kind = TwistStamped if config.control.stamped_cmd_vel else Twist
        node.create_subscription(kind, vehicle.ros_name("cmd_vel"), self._obey, 1)
        node.create_subscription(Odometry, vehicle.ros_name("raw_odom"), self._take_odometry, _DEPTH)

    def _obey(self, command: Twist | TwistStamped) -> None:
        self._commanded_at = self.time
        twist = command.twist if isinstance(command, TwistStamped) else command
        self._output.publish(twist if self._is_wheeled else in_body_frame(twist, self._attitude))

    def _take_odometry(self, odometry: Odometry) -> None:
        pose = odometry.pose.pose
        self.time, self._attitude = seconds_of(odometry.header.stamp), pose.orientation
        self.position = pose.position.x, pose.position.y, pose.position.z
        twist = odometry.twist.twist
        if math.hypot(twist.angular.x, twist.angular.y, twist.angular.z) < _SPIKE:
            self._turning = twist.angular
        twist.angular = self._turning
        if self.time > _SETTLING:
            self._odometry.publish(odometry)
        if self._commanded_at is not None and abs(self.time - self._commanded_at) > _COMMAND_LIFE:
            self._commanded_at = None
            self._output.publish(Twist())


def in_body_frame(level: Twist, attitude: Quaternion) -> Twist:
    """Gazebo takes a velocity in the tilted frame, where "forward" would dive as the vehicle speeds up."""
    _, pitch, roll = Rotation.from_quat([attitude.x, attitude.y, attitude.z, attitude.w]).as_euler("ZYX")
    level_from_body = Rotation.from_euler("YX", [pitch, roll])
    x, y, z = level_from_body.apply([level.linear.x, level.linear.y, level.linear.z], inverse=True).tolist()
    return Twist(linear=Vector3(x=x, y=y, z=z), angular=level.angular)


class SubjectRelay:
    """Silent until `start`: a vehicle on the ground would set off after the subject with no take-off."""

    def __init__(self, node: Node, vehicle: SdfVehicle) -> None:
        self._is_on = False
        self._target = node.create_publisher(PoseStamped, vehicle.ros_name("target"), _DEPTH)
        node.create_subscription(Odometry, vehicle.ros_name("subject_odom"), self._pass_on, _DEPTH)

    def start(self) -> None:
        self._is_on = True

    def _pass_on(self, odometry: Odometry) -> None:
        if self._is_on:
            self._target.publish(PoseStamped(header=odometry.header, pose=odometry.pose.pose))
