"""Runs the node as a process of its own, and plays a perfect vehicle to it over DDS."""

import math
import pathlib
import subprocess
import sys
import time
from collections import defaultdict

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_messages import as_array, cloud, odometry, spin_until, target
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros.geometry.angles import about_z
from camplan_ros.ros.clock import header_at, now_of

NODE = [sys.executable, "-m", "camplan_ros.ros.node", "--ros-args"]
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
COMPILE_TIME = 900.0
START = np.array([0.0, 0.0, 1.5])
ON_GROUND = 0.15  # the z at which the floor stops the vehicle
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


def is_running(pid):
    """A process that has ended but was not yet reaped has no command line."""
    try:
        return bool(pathlib.Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


def values_of(status):
    values = {pair.key: pair.value for pair in status.values}
    return {"message": status.message, "level": status.level, **values}


class Rig:
    """Everything is in a namespace, and the clouds are remapped, as on a real robot.

    With `simulated`, the rig owns the clock: `time` runs at `pace` times the wall's, or not at all for None.
    With an `odometry_error`, the vehicle obeys cmd_vel, and reports its place wrong by that much.
    """

    def __init__(
        self,
        node,
        log_file,
        *arguments,
        cmd_vel=TwistStamped,
        simulated=False,
        position=START,
        namespace="/drone",
    ):
        self.node, self.log_file, self.namespace = node, log_file, namespace
        self.position, self.velocity = position, np.zeros(3)
        self.yaw, self.turns = 0.0, False
        self.simulated, self.time, self.pace = simulated, 0.0, None
        self._clock, self._scanned_at = None, -np.inf
        self.body_frame = "base_link"
        self.sends_odometry = True
        self.odometry_error, self._moved_at = None, self.now
        self.next_cloud = self.scan
        self.heard = defaultdict(list)
        self.odom = node.create_publisher(Odometry, f"{namespace}/odom", 10)
        self.points = node.create_publisher(PointCloud2, f"{namespace}/lidar", 10)
        self.target = node.create_publisher(PoseStamped, f"{namespace}/target", 10)
        self.goal_pose = node.create_publisher(PoseStamped, f"{namespace}/goal_pose", 10)
        self.route = node.create_publisher(Path, f"{namespace}/route", 10)
        self.listen(DiagnosticStatus, f"{namespace}/status", LATCHED)
        self.listen(MultiDOFJointTrajectory, f"{namespace}/setpoint")
        self.listen(PoseStamped, f"{namespace}/setpoint_pose")
        self.listen(cmd_vel, f"{namespace}/cmd_vel")
        self.listen(Path, f"{namespace}/path")
        node.create_subscription(DiagnosticArray, "/diagnostics", self._take_diagnostics, 1000)
        node.create_timer(0.02, self._step)
        # The long time-out keeps a busy machine from stopping the flight.
        settings = ["-r", f"__ns:={namespace}", "-r", "camplan:points:=lidar", "-p", "sensor.timeout:=1"]
        settings += ["-p", f"use_sim_time:={simulated}"]
        with log_file.open("w") as log:
            self.process = subprocess.Popen([*NODE, *settings, *arguments], stdout=log, stderr=log)

    def listen(self, kind, topic, qos=1000):
        self.node.create_subscription(kind, topic, self.heard[topic.rpartition("/")[2]].append, qos)

    def scan(self):
        return cloud(lidar_scan(self.position))

    def send_target(self, position, frame="odom"):
        self.send(self.target, target(position, frame))

    def send(self, publisher, message):
        self.until(publisher.get_subscription_count)
        publisher.publish(message)

    def ask(self, publisher, message):
        """Send a target, and wait until the status topic tells of it."""
        self.until(lambda: self.status)
        before = self.status["requests"]
        self.send(publisher, message)
        self.until(lambda: self.status["requests"] != before)

    def call(self, service, kind=Trigger, **fields):
        client = self.node.create_client(kind, f"{self.namespace}/{service}")
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()

    def set(self, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call("camplan/set_parameters", SetParameters, parameters=[parameter]).results[0]

    def until_finished(self):
        self.until(lambda: self.status["finished"] == "true")

    def until_speed(self, speed):
        self.until(lambda: abs(np.linalg.norm(self.velocity) - speed) <= 0.4 * speed + 1e-6)

    def wait_for(self, topic, count):
        wanted = len(self.heard[topic]) + count
        self.until(lambda: len(self.heard[topic]) >= wanted)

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
    def now(self):
        return self.time if self.simulated else now_of(self.node)

    @property
    def age(self):
        """Seconds since `position` and `yaw` were true."""
        return self.now - self._moved_at

    @property
    def diagnostics(self):
        return values_of(self.heard["diagnostics"][-1].status[0]) if self.heard["diagnostics"] else {}

    @property
    def status(self):
        return values_of(self.heard["status"][-1]) if self.heard["status"] else {}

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

    def _take_diagnostics(self, message):
        if message.status[0].name.startswith(self.namespace):
            self.heard["diagnostics"].append(message)

    def _step(self):
        if self.simulated and not self._advance_clock():
            return
        self._send_odometry()
        if self.next_cloud and abs(self.now - self._scanned_at) > 0.09:
            message, self._scanned_at = self.next_cloud(), self.now
            message.header = header_at(self.now, message.header.frame_id)
            self.points.publish(message)

    def _advance_clock(self):
        if self.pace is not None:
            self._clock = self._clock or self.node.create_publisher(Clock, "/clock", 1)
            self.time += 0.02 * self.pace
            self._clock.publish(Clock(clock=header_at(self.time, "").stamp))
        return bool(self.pace)

    def _send_odometry(self):
        elapsed, self._moved_at = max(self.now - self._moved_at, 0), self.now
        if self.odometry_error is not None:
            self.position = self.position + self.velocity * elapsed
            self.velocity = as_array((self.heard["cmd_vel"] or [TwistStamped()])[-1].twist.linear)
        elif self.heard["setpoint"]:
            point = self.heard["setpoint"][-1].points[0]
            self.position = as_array(point.transforms[0].translation)
            self.velocity = as_array(point.velocities[0].linear)
            rotation = point.transforms[0].rotation
            self.yaw = 2 * math.atan2(rotation.z, rotation.w) * self.turns
            if self.position[2] < ON_GROUND:
                self.position[2], self.velocity[2] = ON_GROUND, 0.0
        if self.sends_odometry:
            position, velocity = self.position + (self.odometry_error or 0), self.velocity
            self.odom.publish(
                odometry(self.now, position, self.yaw, velocity @ about_z(self.yaw), child=self.body_frame)
            )
