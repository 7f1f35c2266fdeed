"""The perception process: clouds in, Snapshots down the pipe.

It is a process apart because every Open3D call holds the GIL, and would make the tick late.
"""

from __future__ import annotations

import contextlib
import gc
import math
import os
import sys
import threading
import time
from multiprocessing.connection import Connection

import numpy as np
import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.perception.perception import Perception
from camplan_ros.ros.clock import Rewinds, every
from camplan_ros.ros.clouds import sphere_cloud
from camplan_ros.ros.frames import Frames
from camplan_ros.ros.inputs import Input
from camplan_ros.ros.markers import markers_of
from camplan_ros.ros.odometry import OdometryHistory
from camplan_ros.ros.pipe import Assignment, Report, send
from camplan_ros.ros.scans import Scan, ScanQueue
from camplan_ros.ros.stamps import header_at, now_of
from camplan_ros.world.snapshot import Snapshot

_ODOMETRY_DEPTH = 200  # messages that may pile up behind one scan
_SOURCES = 4  # clouds, odometry, tf and the clock, which the executor serves in turn
_REPORT_PERIOD = 0.25  # seconds
_MARKER_PERIOD = 0.5
_SPIN_TIME = 0.05
_EXIT_TIME = 0.5


class Parent:
    """This end of the pipe. The process ends when the pipe closes, so it cannot be orphaned."""

    def __init__(self, pipe: Connection) -> None:
        self.assignment: Assignment = pipe.recv()
        self.config = self.assignment.config
        self.rays = np.empty((0, 2, 3))
        self.is_gone = False
        self._pipe = pipe
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: Report | CamplanError) -> None:
        with contextlib.suppress(OSError):
            send(self._pipe, message)

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                message = self._pipe.recv()
                if isinstance(message, Config):
                    self.config = message
                else:
                    self.rays = message
        self.is_gone = True
        time.sleep(_EXIT_TIME)
        os._exit(0)  # The main thread is deep in a scan or in the compiler.


class PerceptionLoop:
    """Takes in the newest cloud whenever it is free, and publishes obstacles and markers."""

    def __init__(self, node: Node, perception: Perception, parent: Parent) -> None:
        self._node, self._perception, self._parent = node, perception, parent
        self._odometry = OdometryHistory()
        self._frames, self._rewinds = Frames(node, self._odometry), Rewinds()
        self._scans = ScanQueue(self._odometry, self._frames, perception.config.mount)
        self._scan_time = 0.0
        self._marked_at = -math.inf
        self._obstacles = node.create_publisher(PointCloud2, "obstacles", 1)
        self._markers = node.create_publisher(MarkerArray, "markers", 1)
        self._points = Input(node, PointCloud2, "points", lambda cloud: self._scans.add(cloud, now_of(node)))
        # The tick's process reads the same topic, and does the warning.
        self._odom = Input(node, Odometry, "odom", self._take_odometry, depth=_ODOMETRY_DEPTH, warns=False)
        every(_REPORT_PERIOD, node, self._report)

    def run(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        while not self._parent.is_gone:
            executor.spin_once(_SPIN_TIME)
            if self._rewinds.happened(now_of(self._node)):
                self._start_again()
            if self._scans.has_work:
                self._catch_up(executor)
                self._take_scan()

    def _take_scan(self) -> None:
        config = self._perception.config = self._parent.config
        try:
            if scan := self._scans.take(config.sensor):
                self._perceive(scan)
        except CamplanError as error:
            self._points.refuse(error)

    def _take_odometry(self, message: Odometry) -> None:
        self._odometry.add(message, now_of(self._node))

    def _catch_up(self, executor: SingleThreadedExecutor) -> None:
        """Read all that came during the last scan, so that the next is the newest."""
        for _ in range(_ODOMETRY_DEPTH):
            before = self._points.received, self._odom.received
            for _turn in range(_SOURCES):
                executor.spin_once(0)
            if (self._points.received, self._odom.received) == before:
                return

    def _start_again(self) -> None:
        """The clock was reset, and with it the simulated world."""
        for memory in (self._odometry, self._frames, self._scans):
            memory.forget()
        self._perception.reset()
        self._report(self._perception.snapshot)

    def _perceive(self, scan: Scan) -> None:
        started = time.perf_counter()
        snapshot = self._perception.observe(
            scan.points, scan.world_from_sensor, scan.stamp, body_position=scan.body_position
        )
        self._scan_time = time.perf_counter() - started
        self._report(snapshot)
        self._show(snapshot, scan)

    def _report(self, snapshot: Snapshot | None = None) -> None:
        trouble = self._scans.missing_transform or self._points.trouble
        if not trouble and self._scans.lacks_odometry:
            trouble = f"Clouds on {self._points.topic} wait for odometry of their time on {self._odom.topic}."
        report = Report(
            snapshot=snapshot,
            scan_time=self._scan_time,
            clouds_received=self._points.received,
            clouds_refused=self._points.refused,
            trouble=trouble,
            lacks_transform=bool(self._scans.missing_transform),
            wants_rays=self._markers.get_subscription_count() > 0,
        )
        self._parent.send(report)

    def _show(self, snapshot: Snapshot, scan: Scan) -> None:
        header, spheres = header_at(scan.stamp, self._odometry.world_frame), snapshot.obstacles
        if self._obstacles.get_subscription_count():
            self._obstacles.publish(sphere_cloud(header, spheres.centers, spheres.radii, spheres.velocities))
        if self._markers.get_subscription_count() and time.monotonic() - self._marked_at > _MARKER_PERIOD:
            self._marked_at = time.monotonic()
            viewpoint, rays = scan.world_from_sensor[:3, 3], self._parent.rays
            self._markers.publish(markers_of(header, viewpoint, spheres.centers, spheres.radii, rays))


def _create_node(assignment: Assignment) -> Node:
    remappings = [word for name, topic in assignment.topics.items() for word in ("-r", f"{name}:={topic}")]
    return Node(
        f"{assignment.node_name}_perception",
        namespace=assignment.namespace,
        cli_args=["--ros-args", *remappings],
        use_global_arguments=False,
        start_parameter_services=False,
        parameter_overrides=[Parameter("use_sim_time", value=assignment.use_sim_time)],
    )


def main() -> None:
    """Arguments: the pipe's file descriptor, then the node's own, for their log settings."""
    parent = Parent(Connection(int(sys.argv[1])))
    try:
        perception = Perception(parent.assignment.config)
    except CamplanError as error:
        parent.send(error)
        return
    rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    node = _create_node(parent.assignment)
    loop = PerceptionLoop(node, perception, parent)
    gc.freeze()
    loop.run()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
