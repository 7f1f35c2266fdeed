"""Plays a differential robot to the node: laser scans and odometry out, cmd_vel in."""

import math
from pathlib import Path

import numpy as np
from rig import Rig
from ros_messages import laser_scan, odometry, ranges_to
from sensor_msgs.msg import LaserScan

from camplan_ros.messages.poses import pose_of

DIFFERENTIAL = "--params-file", str(Path(__file__).parents[2] / "config/differential.yaml")
POST = (1.5, 0.1, 0.25)
POSTS = [POST, (1.0, 3.0, 0.5), (5.0, -2.0, 0.5)]
LASER_AHEAD = 0.1
UPSIDE_DOWN = ["-p", "mount.frame:=laser", "-p", f"mount.x:={LASER_AHEAD}", "-p", "mount.roll:=3.1416"]
_ANGLES = np.radians(np.arange(720) / 2)


class Rover(Rig):
    """Its laser hangs upside down. As some bases do, it obeys the last twist for ever.

    `joystick` is a speed and a yaw rate that take the place of the node's.
    """

    def __init__(self, node, log_file, *arguments, **options):
        super().__init__(node, log_file, *UPSIDE_DOWN, *arguments, namespace="/rover", **options)
        self.pose, self.trail, self.joystick = (0.0, 0.0, 0.0), [], None
        self.next_cloud, self.next_scan = None, self.scan
        self.laser = node.create_publisher(LaserScan, "/rover/scan", 10)
        node.create_timer(0.1, self._send_scan)

    @property
    def commands(self):
        """Rows of the speed and the yaw rate, for all that came on cmd_vel."""
        return np.reshape([_command(message) for message in self.heard["cmd_vel"]], (-1, 2))

    def scan(self):
        x, y, yaw = self.pose
        x, y = x + LASER_AHEAD * math.cos(yaw), y + LASER_AHEAD * math.sin(yaw)
        world_from_laser = pose_of((x, y, 0.0), np.array([math.cos(yaw / 2), math.sin(yaw / 2), 0.0, 0.0]))
        ranges = ranges_to(POSTS, world_from_laser, _ANGLES)
        return laser_scan(ranges, 0.0, float(_ANGLES[1]), stamp=self._moved_at, frame="laser")

    def until_silent(self):
        """Wait for 25 ticks in a row that bring no cmd_vel. A stop must have come before them."""
        self.until(lambda: not self.speaks())
        assert not self.commands[-10:].any()

    def speaks(self):
        before = len(self.heard["cmd_vel"])
        self.wait_for("setpoint", 25)
        return len(self.heard["cmd_vel"]) > before

    def _send_scan(self):
        if self.next_scan:
            self.laser.publish(self.next_scan())

    def _send_odometry(self):
        elapsed, self._moved_at = self.now - self._moved_at, self.now
        speed, rate = self.joystick or (
            _command(self.heard["cmd_vel"][-1]) if self.heard["cmd_vel"] else (0, 0)
        )
        x, y, yaw = self.pose
        yaw += rate * elapsed / 2
        x, y = x + speed * elapsed * math.cos(yaw), y + speed * elapsed * math.sin(yaw)
        self.pose, self.velocity = (x, y, yaw + rate * elapsed / 2), np.array([speed, 0.0, 0.0])
        self.trail.append((x, y))
        message = odometry(self._moved_at, (x, y, 0), self.pose[2], self.velocity)
        message.twist.twist.angular.z = float(rate)
        if self.sends_odometry:
            self.odom.publish(message)


def _command(message):
    twist = getattr(message, "twist", message)
    return twist.linear.x, twist.angular.z
