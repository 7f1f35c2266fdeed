"""Flies the real node through a scene: a separate process, over DDS on loopback, in real time."""

from __future__ import annotations

import math
import signal
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import LaserScan, PointCloud2
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import MarkerArray

from camplan_ros.config import Config, MountConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import write_parameters
from camplan_ros.files.scene import Scene
from camplan_ros.jit import Array
from camplan_ros.messages.poses import rotation_of, xyz_of, xyzw_of
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.fields import filled
from camplan_ros.ros.loopback import ChildProcesses, adopted, loopback_environment, node_command
from camplan_ros.ros.simulator.vehicle_node import (
    SENSOR,
    WORLD,
    cloud_message,
    laser_scan_message,
    odometry_message,
    private_node,
)
from camplan_ros.sim.flight import Flight, run_closed_loop
from camplan_ros.sim.simulation import Simulation
from camplan_ros.state import Gaze, Setpoint, Status

START_TIME = 600.0  # seconds: a small board compiles slowly
SETPOINT_LIFE = 0.3  # seconds for which an autopilot carries a setpoint forward, before it holds
COMMAND_LIFE = 0.5  # seconds for which a base obeys a cmd_vel, as diff_drive_controller does


def fly_node(scene: Scene, on_tick: Callable[[Flight], object] | None = None) -> Flight:
    """As `sim.flight.fly`, but `tick_times` stays empty. Raises CamplanError if the node fails."""
    parked, flight = Simulation(scene), Flight(Simulation(scene))
    config = _config_for(parked)
    with (
        adopted(loopback_environment()),
        private_node("camplan_simulator") as (node, executor),
        _node_process(config) as check_node,
    ):
        link = _NodeTopics(node, executor, config)
        parked.scan()  # compiles the sensor while the node compiles
        _wait_until_ready(link, parked, check_node)
        if scene.subject is None:
            link.send_target(scene.goal, time.time())
        simulation, epoch = flight.simulation, time.time()

        def step() -> Setpoint:
            link.send(simulation, epoch)
            for position, stamp in simulation.new_updates():
                link.send_target(position, epoch + stamp)
            return link.setpoint_at(epoch + simulation.time)

        def advance(_logged: Setpoint) -> None:
            check_node()
            link.listen_until(epoch + simulation.time + 1 / scene.config.control.rate)
            elapsed = time.time() - epoch - simulation.time
            simulation.advance(link.setpoint_at(epoch + simulation.time), elapsed)

        run_closed_loop(flight, step, lambda: (link.spheres, link.rays, link.path), advance, on_tick)
        flight.reported_tick_time = link.tick_time
        return flight


def _config_for(simulation: Simulation) -> Config:
    """The scene's, with no need of tf, which the simulator does not publish."""
    scene, (x, y, z) = simulation.scene, simulation.sensor.body_from_sensor[:3, 3].tolist()
    config, sensor = scene.config, scene.sensor
    distance = config.target.distance if scene.subject else 0.0  # Or the node takes the goal for a subject.
    return replace(
        config,
        mount=MountConfig(frame=SENSOR, x=x, y=y, z=z, roll=sensor.roll, pitch=sensor.pitch, yaw=sensor.yaw),
        target=replace(config.target, distance=distance, frame=""),
        fence=replace(config.fence, frame=""),
        fleet=replace(config.fleet, frame=""),
        map=replace(config.map, frame=""),
    )


def _wait_until_ready(link: _NodeTopics, parked: Simulation, check_node: Callable[[], None]) -> None:
    """Stand at the start until the node has compiled, receives from the vehicle, and has built any router."""
    epoch = time.time()
    while not link.is_ready:
        check_node()
        if parked.time > START_TIME:
            raise CamplanError(f"The node did not answer over DDS in {START_TIME:g} s. Try --in-process.")
        if link.has_listener:
            link.send(parked, epoch)
        link.listen_until(time.time() + 0.02)
        parked.advance(None, time.time() - epoch - parked.time)


@contextmanager
def _node_process(config: Config) -> Iterator[Callable[[], None]]:
    """Run the node. Yields a check that raises CamplanError, with the end of its log, once it has died."""
    with (
        tempfile.TemporaryDirectory(prefix="camplan_") as folder,
        closing(ChildProcesses(Path(folder), signal.SIGTERM)) as children,
    ):
        write_parameters(parameters := Path(folder, "parameters.yaml"), config)
        children.start("node", node_command(parameters))

        def check() -> None:
            if (code := children.exit_code("node")) is not None:
                raise CamplanError(f"The node ended with code {code}. Its log ends:\n{children.log('node')}")

        yield check


class _NodeTopics:
    """The vehicle's end of the topics, with the newest of all that the node has said."""

    def __init__(self, node: Node, executor: SingleThreadedExecutor, config: Config) -> None:
        self._executor = executor
        self._newest: dict[str, Any] = {}
        self._health: dict[str, str] = {}
        self._twist, self._commanded_at = Twist(), -math.inf
        self._points = node.create_publisher(PointCloud2, "points", 2)
        self._scan = node.create_publisher(LaserScan, "scan", 2)
        self._odom = node.create_publisher(Odometry, "odom", 50)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._target = node.create_publisher(PoseStamped, "target", latched)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._take_diagnostics, 1)
        command = TwistStamped if config.control.stamped_cmd_vel else Twist
        node.create_subscription(command, "cmd_vel", self._take_command, 1)
        for topic, kind in (
            ("setpoint", MultiDOFJointTrajectory),
            ("camera_pose", PoseStamped),
            ("obstacles", PointCloud2),
            ("path", PathMessage),
            ("markers", MarkerArray),
        ):
            node.create_subscription(kind, topic, self._keeper(topic), 1)

    def _keeper(self, topic: str) -> Callable[[Any], None]:
        return lambda message: self._newest.update({topic: message})

    def _take_command(self, message: Twist | TwistStamped) -> None:
        self._twist, self._commanded_at = getattr(message, "twist", message), time.time()

    def _take_diagnostics(self, message: DiagnosticArray) -> None:
        (status,) = message.status
        self._health = {"reason": status.message} | {pair.key: pair.value for pair in status.values}

    def listen_until(self, deadline: float) -> None:
        # Even when late, give each subscription its turn.
        for _ in range(len(self._newest) + 2):
            self._executor.spin_once(0)
        while (left := deadline - time.time()) > 0:
            self._executor.spin_once(left)

    def send(self, simulation: Simulation, epoch: float) -> None:
        """Publish odometry and new scans. The simulation's time 0 is `epoch` on the wall clock."""
        self._odom.publish(odometry_message(simulation, epoch))
        sensor = simulation.sensor
        for scan in simulation.new_scans():
            if sensor.view.vertical_fov:
                self._points.publish(cloud_message(scan, sensor.model, epoch))
            else:
                self._scan.publish(laser_scan_message(scan, sensor, epoch))

    def send_target(self, position: Iterable[float], stamp: float) -> None:
        pose = Pose(position=filled(Point, position))
        self._target.publish(PoseStamped(header=header_at(stamp, WORLD), pose=pose))

    @property
    def has_listener(self) -> bool:
        return self._target.get_subscription_count() > 0

    @property
    def is_ready(self) -> bool:
        is_ticking = {"setpoint", "camera_pose"} <= self._newest.keys()
        received = (int(self._health.get(key, 0)) for key in ("clouds_received", "scans_received"))
        return is_ticking and any(received) and self._health.get("map") != "loaded"

    def setpoint_at(self, stamp: float) -> Setpoint:
        """The newest setpoint, carried to `stamp`. Its twist is cmd_vel's, or 0 once that is silent."""
        if self._health["status"] not in Status.__members__:
            raise CamplanError(f"The node lacks what the simulator cannot give. {self._health['reason']}")
        message = self._newest["setpoint"]
        point, made = message.points[0], message.header.stamp
        pose, twist, age = point.transforms[0], point.velocities[0], stamp - made.sec - made.nanosec / 1e9
        position, velocity, acceleration = _rows(
            [pose.translation, twist.linear, point.accelerations[0].linear]
        )
        alive, age = age < SETPOINT_LIFE, min(age, SETPOINT_LIFE)
        command = self._twist if stamp - self._commanded_at < COMMAND_LIFE else Twist()
        return Setpoint(
            position=position + (velocity + acceleration * age / 2) * age,
            velocity=(velocity + acceleration * age) * alive,
            acceleration=acceleration * alive,
            yaw=2 * math.atan2(pose.rotation.z, pose.rotation.w) + twist.angular.z * age,
            yaw_rate=twist.angular.z * alive,
            twist=np.append(xyz_of(command.linear), command.angular.z),
            status=Status[self._health["status"]],
            reason=self._health["reason"],
            gaze=_gaze(self._newest["camera_pose"].pose),
        )

    @property
    def spheres(self) -> Array:
        """(M, 7): x, y, z, radius, vx, vy, vz."""
        cloud = self._newest.get("obstacles")
        if cloud is None:
            return np.empty((0, 7))
        return np.frombuffer(cloud.data, np.float32).reshape(-1, len(cloud.fields))[:, :7]

    @property
    def rays(self) -> Array:
        markers = self._newest.get("markers", MarkerArray()).markers
        ends = _rows(end for marker in markers if marker.ns == "rays" for end in marker.points)
        return ends.reshape(-1, 2, 3)

    @property
    def path(self) -> Array:
        return _rows(corner.pose.position for corner in self._newest.get("path", PathMessage()).poses)

    @property
    def tick_time(self) -> tuple[float, float]:
        return float(self._health["tick_p50_ms"]) / 1e3, float(self._health["tick_p99_ms"]) / 1e3


def _rows(vectors: Iterable[Any]) -> Array:
    return np.array([(vector.x, vector.y, vector.z) for vector in vectors]).reshape(-1, 3)


def _gaze(camera: Pose) -> Gaze:
    eye, axes = xyz_of(camera.position), rotation_of(xyzw_of(camera.orientation, "Check the node."))
    return Gaze(eye, eye + axes[:, 0], axes[:, 2])
