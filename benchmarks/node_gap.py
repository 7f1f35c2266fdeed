"""The longest gap between the node's setpoints while 131,072-point clouds arrive at 10 Hz.

The node runs as a process of its own, on loopback. A third process sends the clouds, so that
sending one cannot delay the clock that times the setpoints.
"""

from __future__ import annotations

import argparse
import array
import contextlib
import gc
import os
import subprocess
import sys
import time

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2, PointField
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros.ros.loopback import loopback_environment
from camplan_ros.ros.stamps import header_at, now_of

BEAMS, COLUMNS = 128, 1024
HEIGHT = 1.5
ENDS = (0.0, 14.0)  # the vehicle shuttles between these x
WARM_UP = 100  # setpoints
AIM_MS = 60


def forest_scan(position: np.ndarray, trunks: np.ndarray, radius: float = 0.25) -> np.ndarray:
    """What a level lidar at `position` sees of the ground and of upright trunks. A miss is NaN."""
    azimuth = np.linspace(-np.pi, np.pi, COLUMNS, endpoint=False)
    flat = np.column_stack([np.cos(azimuth), np.sin(azimuth)])
    rise = np.tan(np.radians(np.linspace(-30, 30, BEAMS)))[:, None]
    offsets = trunks - position[:2]
    along = flat @ offsets.T
    with np.errstate(invalid="ignore"):
        hits = along - np.sqrt(radius**2 - (offsets**2).sum(axis=1) + along**2)
    to_trunk = np.fmin.reduce(np.where(hits > 0, hits, np.nan), axis=1)
    reach = np.fmin(to_trunk, np.where(rise < 0, -position[2] / rise, np.nan))
    return np.dstack([reach * flat[:, 0], reach * flat[:, 1], reach * rise]).astype(np.float32)


def play_lidar() -> None:
    """Scan from the newest odometry, ten times a second."""
    trunks = np.random.default_rng(1).uniform((-15, -20), (30, 20), (150, 2))
    trunks = trunks[np.all([np.linalg.norm(trunks - (x, 0), axis=1) > 1.5 for x in ENDS], axis=0)]
    fields = [
        PointField(name=n, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, n in enumerate("xyz")
    ]
    cloud = PointCloud2(height=BEAMS, width=COLUMNS, fields=fields, point_step=12, row_step=12 * COLUMNS)
    node = Node("lidar")
    publisher = node.create_publisher(PointCloud2, "points", 2)
    newest: dict[str, Odometry] = {}

    def scan() -> None:
        if odometry := newest.get("odom"):
            at = odometry.pose.pose.position
            cloud.header.stamp, cloud.header.frame_id = odometry.header.stamp, odometry.child_frame_id
            cloud.data = array.array("B", forest_scan(np.array([at.x, at.y, at.z]), trunks).tobytes())
            publisher.publish(cloud)

    node.create_subscription(Odometry, "odom", lambda message: newest.update(odom=message), 1)
    node.create_timer(0.1, scan)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


class Vehicle(Node):
    """Follows each setpoint exactly, and notes when it came."""

    def __init__(self) -> None:
        super().__init__("vehicle")
        self.arrivals: list[float] = []
        self.diagnostics: dict[str, str] = {}
        self.distance = 0.0
        self._odometry = Odometry(child_frame_id="base_link")
        self._odometry.pose.pose.position.z = HEIGHT
        self._odom = self.create_publisher(Odometry, "odom", 10)
        self._target = self.create_publisher(PoseStamped, "target", 1)
        self.create_subscription(MultiDOFJointTrajectory, "setpoint", self._follow, 100)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._note, 1)
        self.create_timer(0.02, self._send_odometry)

    def _follow(self, setpoint: MultiDOFJointTrajectory) -> None:
        self.arrivals.append(time.perf_counter())
        to, position = setpoint.points[0].transforms[0].translation, self._odometry.pose.pose.position
        self.distance += abs(to.x - position.x)
        position.x, position.y, position.z = to.x, to.y, to.z
        self._odometry.twist.twist.linear = setpoint.points[0].velocities[0].linear

    def _note(self, message: DiagnosticArray) -> None:
        self.diagnostics = {pair.key: pair.value for pair in message.status[0].values}
        if self.diagnostics["status"] in ("IDLE", "ARRIVED"):
            far_end = max(ENDS, key=lambda x: abs(x - self._odometry.pose.pose.position.x))
            pose = Pose(position=Point(x=far_end, z=HEIGHT))
            self._target.publish(PoseStamped(header=self._odometry.header, pose=pose))

    def _send_odometry(self) -> None:
        self._odometry.header = header_at(now_of(self), "odom")
        self._odom.publish(self._odometry)


def measure(seconds: float) -> None:
    vehicle, executor = Vehicle(), SingleThreadedExecutor()
    executor.add_node(vehicle)
    gc.freeze()
    print("Starting the node. Its first start compiles, for a minute or two.", flush=True)
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "camplan_ros.ros.node", "--ros-args", "--log-level", "error"]
        ),
        subprocess.Popen([sys.executable, __file__, "--lidar"]),
    ]
    try:
        while len(vehicle.arrivals) <= WARM_UP or time.perf_counter() < vehicle.arrivals[WARM_UP] + seconds:
            if any(process.poll() is not None for process in processes):
                sys.exit("The node or the lidar ended early.")
            executor.spin_once(0.1)
        gaps = 1e3 * np.diff([*vehicle.arrivals[WARM_UP:], time.perf_counter()])
    finally:
        for process in processes:
            process.terminate()
            process.wait()
    seen = vehicle.diagnostics
    print(f"{len(gaps)} setpoints in {seconds:g} s, over {vehicle.distance:.0f} m of forest")
    print(
        f"{seen['clouds_received']} clouds of {BEAMS * COLUMNS:,} points; the last took {seen['scan_ms']} ms"
    )
    print(f"gap between setpoints: p50 {np.median(gaps):.1f} ms, p99 {np.percentile(gaps, 99):.1f} ms")
    print(f"longest gap: {gaps.max():.1f} ms (aim: under {AIM_MS} ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30.0, help="how long to measure")
    parser.add_argument("--lidar", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.lidar:
        environment = loopback_environment()
        os.environ.clear()
        os.environ.update(environment)
    rclpy.init(args=[])
    if arguments.lidar:
        play_lidar()
    else:
        measure(arguments.seconds)


if __name__ == "__main__":
    main()
