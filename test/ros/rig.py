"""Runs the node as a process of its own, and plays a perfect vehicle to it over DDS."""

import subprocess
import sys
import time
from collections import defaultdict

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry, Path
from ros_messages import as_array, cloud, odometry, spin_until, target
from sensor_msgs.msg import PointCloud2
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros.ros.stamps import header_at, now_of

NODE = [sys.executable, "-m", "camplan_ros.ros.node", "--ros-args"]
COMPILE_TIME = 900.0
START = np.array([0.0, 0.0, 1.5])
PILLAR, PILLAR_RADIUS = np.array([3.0, 0.1]), 0.4

_azimuth, _elevation = np.meshgrid(np.linspace(-np.pi, np.pi, 360), np.radians(np.linspace(-30, 30, 32)))
_FLAT = np.column_stack([np.cos(_azimuth).ravel(), np.sin(_azimuth).ravel()])
_RISE = np.tan(_elevation).ravel()


def lidar_scan(position):
    """A floor at z = 0 and the pillar, relative to `position`. A miss is NaN."""
    to_pillar = PILLAR - position[:2]
    along = _FLAT @ to_pillar
    with np.errstate(invalid="ignore"):
        pillar = along - np.sqrt(PILLAR_RADIUS**2 - to_pillar @ to_pillar + along**2)
    reach = np.fmin(*(np.where(hit > 0, hit, np.nan) for hit in (pillar, -position[2] / _RISE)))
    return np.column_stack([_FLAT, _RISE]) * reach[:, None]


class Rig:
    """Everything is in a namespace, and the clouds are remapped, as on a real robot."""

    def __init__(self, node, log_file, *arguments, cmd_vel=TwistStamped):
        self.node, self.log_file = node, log_file
        self.position, self.velocity = START, np.zeros(3)
        self.body_frame = "base_link"
        self.sends_odometry = True
        self.next_cloud = self.scan
        self.heard = defaultdict(list)
        self.odom = node.create_publisher(Odometry, "/drone/odom", 10)
        self.points = node.create_publisher(PointCloud2, "/drone/lidar", 10)
        self.target = node.create_publisher(PoseStamped, "/drone/target", 10)
        self.listen(MultiDOFJointTrajectory, "/drone/setpoint")
        self.listen(PoseStamped, "/drone/setpoint_pose")
        self.listen(cmd_vel, "/drone/cmd_vel")
        self.listen(Path, "/drone/path")
        self.listen(DiagnosticArray, "/diagnostics")
        node.create_timer(0.02, self._send_odometry)
        node.create_timer(0.1, self._send_cloud)
        # The long time-out keeps a busy machine from stopping the flight.
        settings = ["-r", "__ns:=/drone", "-r", "camplan:points:=lidar", "-p", "sensor.timeout:=1"]
        with log_file.open("w") as log:
            self.process = subprocess.Popen([*NODE, *settings, *arguments], stdout=log, stderr=log)

    def listen(self, kind, topic):
        self.node.create_subscription(kind, topic, self.heard[topic.rpartition("/")[2]].append, 1000)

    def scan(self):
        return cloud(lidar_scan(self.position))

    def send_target(self, position, frame="odom"):
        self.until(self.target.get_subscription_count)
        self.target.publish(target(position, frame))

    def until(self, condition, patience=60.0):
        spin_until(self.node, condition, patience, explain=lambda: self.log)

    def until_ready(self):
        self.until(lambda: "Ready." in self.log or self.process.poll() is not None, COMPILE_TIME)
        assert self.process.poll() is None, self.log

    def until_exit(self):
        """Wait for a clean exit, and for the messages that were still on their way."""
        self.until(lambda: self.process.poll() is not None)
        assert self.process.returncode == 0, self.log
        settled = time.monotonic() + 0.5
        self.until(lambda: time.monotonic() > settled)

    def until_status(self, status, saying=""):
        self.until(lambda: self.diagnostics.get("status") == status and saying in self.diagnostics["message"])

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def diagnostics(self):
        if not self.heard["diagnostics"]:
            return {}
        status = self.heard["diagnostics"][-1].status[0]
        return {"message": status.message, **{pair.key: pair.value for pair in status.values}}

    def flown(self):
        """Positions, velocities and accelerations of all setpoints so far."""
        points = [message.points[0] for message in self.heard["setpoint"]]
        parts = [
            (p.transforms[0].translation, p.velocities[0].linear, p.accelerations[0].linear) for p in points
        ]
        return np.array([[as_array(vector) for vector in part] for part in parts]).swapaxes(0, 1)

    def close(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def _send_odometry(self):
        if self.heard["setpoint"]:
            point = self.heard["setpoint"][-1].points[0]
            self.position = as_array(point.transforms[0].translation)
            self.velocity = as_array(point.velocities[0].linear)
        if self.sends_odometry:
            now = now_of(self.node)
            self.odom.publish(odometry(now, self.position, velocity=self.velocity, child=self.body_frame))

    def _send_cloud(self):
        if self.next_cloud:
            message = self.next_cloud()
            message.header = header_at(now_of(self.node), message.header.frame_id)
            self.points.publish(message)
