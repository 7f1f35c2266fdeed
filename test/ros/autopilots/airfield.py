"""The real node and a real adapter, each a process, fly the stand-in or firmware, in lock-step."""

import math
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from rig import COMPILE_TIME, LATCHED, NODE, values_of
from ros_ends import odometry_of
from ros_messages import as_array, cloud, spin_until, target
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from stand_in import NED_FROM_ENU, about_down
from std_srvs.srv import Trigger
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros import Config
from camplan_ros.files.parameters import write_parameters
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.ros.mission_client import MissionClient
from camplan_ros.sim.catalog import load_scene
from camplan_ros.sim.simulation import Simulation

ADAPTER = [sys.executable, "-m", "camplan_ros.ros.autopilots.node"]
ELSEWHERE = np.block([[about_down(math.pi / 2), np.array([[3.0], [4.0], [0.0]])], [np.eye(4)[3]]])


class Airfield:
    """With `own_from_enu`, the node flies on the user's own odometry, in that frame."""

    def __init__(self, node, folder, scene, end, own_from_enu=None):
        self.node, self.end, self.drone, self.own_from_enu = node, end, end.vehicle, own_from_enu
        self.simulation, self.ticks, self.clearances = Simulation(scene), 0, []
        self.config, self.missions = scene.config, MissionClient(node)
        self.newest, self.statuses, self.awaited, self.on_tick = {}, set(), [], lambda: None
        self.clock = node.create_publisher(Clock, "clock", 1)
        self.points = node.create_publisher(PointCloud2, "points", 2)
        self.odom = node.create_publisher(Odometry, "odom", 10)
        self.target = node.create_publisher(PoseStamped, "target", 1)
        for kind, topic, qos in (
            (MultiDOFJointTrajectory, "setpoint", 1),
            (Odometry, "autopilot/odom", 1),
            (PointCloud2, "obstacles", 1),
            (DiagnosticStatus, "status", LATCHED),
            (DiagnosticStatus, "autopilot/status", LATCHED),
        ):
            node.create_subscription(kind, topic, lambda m, topic=topic: self.newest.update({topic: m}), qos)
        shared = ["-p", "use_sim_time:=true", *(["-r", "odom:=autopilot/odom"] * (own_from_enu is None))]
        shared += ["-r", f"__ns:={node.get_namespace()}", "-r", "/clock:=clock", "-r", "fix:=autopilot/fix"]
        config = replace(scene.config, perception=replace(scene.config.perception, clusterer="numba"))
        write_parameters(folder / "node.yaml", config)
        self.logs = folder / "node.log", folder / "adapter.log"
        self.planner = _start([*NODE, "--params-file", folder / "node.yaml", *shared], self.logs[0])
        self.adapter = _start([*ADAPTER, end.adapter, "--ros-args", *end.arguments, *shared], self.logs[1])

    @property
    def log(self):
        return "\n".join(each.read_text() for each in self.logs)

    @property
    def status(self):
        return values_of(self.newest["status"]) if "status" in self.newest else {}

    @property
    def phase(self):
        return (
            values_of(self.newest["autopilot/status"])["status"] if "autopilot/status" in self.newest else ""
        )

    @property
    def message(self):
        """The adapter's."""
        return self.newest["autopilot/status"].message if self.phase else ""

    @property
    def setpoint(self):
        """The node's position, velocity and acceleration."""
        point = self.newest["setpoint"].points[0]
        parts = point.transforms[0].translation, point.velocities[0].linear, point.accelerations[0].linear
        return np.array([as_array(part) for part in parts])

    def connect(self):
        self.wait(lambda: self.status or self.planner.poll() is not None, COMPILE_TIME)
        self.wait(lambda: self.node.count_publishers("autopilot/status"))

    def start(self):
        """Time runs freely until all have spoken."""
        topics = ["setpoint", "autopilot/odom", *["obstacles"] * self.config.sensor.required]
        self.connect()
        self.wait(lambda: self.tick() or (self.phase == "READY" and set(topics) <= set(self.newest)))
        # Twice running, since a timer that has missed a tick fires again at once.
        self.wait(lambda: self._falls_into_step() and self._falls_into_step())
        self.awaited = topics
        self.run(1.0).until(lambda: self.phase == "READY")

    def go_to(self, position, frame="odom"):
        self.wait(self.target.get_subscription_count)
        requests = self.status["requests"]
        self.target.publish(target(position, frame))
        self.until(lambda: self.status["requests"] != requests)

    def fly(self, *steps, patience):
        """A mission, to its end."""
        self.wait(lambda: self.missions.is_connected)
        self.missions.send({"version": 1, "on_miss": "abort", "steps": list(steps)})
        self.until(lambda: self.missions.is_over or self.missions.refusal, patience)
        assert not self.missions.refusal
        assert self.missions.progress.outcome == "succeeded", self.missions.progress

    def call(self, service):
        client, count = (
            self.node.create_client(Trigger, service),
            "resumes" if service == "resume" else "requests",
        )
        before = self.status[count]
        self.wait(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.wait(answer.done)
        assert answer.result().success, answer.result().message
        self.until(lambda: self.status[count] != before)

    def run(self, seconds):
        end = self.drone.time + seconds
        return self.until(lambda: self.drone.time >= end)

    def until(self, condition, patience=40.0):
        deadline = self.drone.time + patience
        while not condition():
            assert self.drone.time < deadline, self._explain()
            self.tick()
        return self

    def wait(self, condition, patience=30.0):
        spin_until(self.node, condition, patience, explain=self._explain)

    def tick(self):
        self.drone.advance()
        self.end.report()
        self.ticks += 1
        self._sense()
        self.clock.publish(Clock(clock=Time(nanoseconds=round(self.drone.time * 1e3) * 1_000_000).to_msg()))
        self.wait(self._have_answered)
        for _ in range(3):
            self.node.executor.spin_once(0)
        self.end.listen()
        self.statuses.add(self.status.get("status"))
        self.on_tick()

    def close(self):
        for process in (self.planner, self.adapter):
            process.terminate()
        for process in (self.planner, self.adapter):
            try:
                process.wait(30)
            finally:
                process.kill()
        self.end.close()

    def _falls_into_step(self):
        """An adapter that lagged has misjudged the autopilot's clock, until that starts again."""
        self.end.restart_clock()
        self.tick()
        deadline = time.monotonic() + 0.5
        self.wait(lambda: self._has_answered("autopilot/odom") or time.monotonic() > deadline)
        return self._has_answered("autopilot/odom")

    def _explain(self):
        ages = {topic: self._age(topic) for topic in self.awaited}
        place = f"{self.drone.position} in the mode {self.drone.mode}"
        return f"At {self.drone.time:.2f} s, {place}: {ages}\n{self.status}\n{self.log}"

    def _age(self, topic):
        return self.drone.time - seconds_of(self.newest[topic].header.stamp)

    def _have_answered(self):
        has_ended = self.adapter.poll() is not None
        return has_ended or all(map(self._has_answered, self.awaited))

    def _has_answered(self, topic):
        most = {
            "setpoint": 0.001,
            "autopilot/odom": self.end.pose_age,
            "obstacles": 0.21 + self.end.pose_age,
        }[topic]
        return abs(self._age(topic)) < most

    def _sense(self):
        simulation, pose, now = self.simulation, self.drone.in_enu, self.drone.time
        simulation.vehicle.position = pose[:3, 3]
        self.clearances.append(simulation.clearance())
        if self.own_from_enu is not None:
            self.odom.publish(self._own_odometry(pose))
        if self.ticks % 5 == 0 and self.config.sensor.required:
            points = simulation.sensor.scan(simulation.world, pose, now).points
            self.points.publish(cloud(np.asarray(points), stamp=now))

    def _own_odometry(self, pose):
        """As the parameters describe it: from a lidar that may be pitched, and may have its own clock."""
        described, mount = self.config.odometry, np.eye(4)
        mount[:3, :3] = Rotation.from_euler("y", described.pitch).as_matrix()
        velocity = self.drone.velocity @ NED_FROM_ENU @ (pose @ mount)[:3, :3]
        stamp = self.drone.time + 5000 * (described.clock == "own")
        reported = mount.T @ self.own_from_enu @ pose @ mount
        return odometry_of(stamp, reported, velocity, frames=("odom", "base_link"))


@contextmanager
def airfields(ros_node, folder):
    """Yields a function that makes one in the forest, for an end that it builds on the airfield's node."""
    # A namespace and a clock of its own, in case other tests have drawn the same domain.
    node, fields = Node("airfield", namespace=f"/uav{os.getpid()}", context=ros_node.context), []
    ros_node.executor.add_node(node)

    def make(end_on, own_from_enu=None, **parameters):
        scene = load_scene("forest")
        scene = replace(scene, config=Config.from_dict(scene.config.to_dict() | parameters))
        fields.append(Airfield(node, folder, scene, end_on(node), own_from_enu))
        return fields[-1]

    try:
        yield make
    finally:
        for field in fields:
            field.close()
        ros_node.executor.remove_node(node)
        node.destroy_node()
    assert not any("Traceback" in field.log for field in fields)


def _start(command, log_file):
    with log_file.open("w") as log:
        # Under nohup it would inherit a deafness to SIGHUP.
        return subprocess.Popen(["env", "--default-signal=HUP", *command], stdout=log, stderr=log)
