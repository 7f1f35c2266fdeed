"""The perception process: scans and spheres in, Snapshots down the pipe.

It is a process apart because every Open3D call holds the GIL, and would make the tick late.
"""

from __future__ import annotations

import gc
import sys
import time

import rclpy
from nav_msgs.msg import Odometry
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2

from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.notices import Notices
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import DetectionQueue
from camplan_ros.perception.pipeline import Perception
from camplan_ros.ros.clock import ClockResets, every, now_of
from camplan_ros.ros.inputs.sensor_feeds import SensorFeed, SensorFeeds
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.ros.node.child_process import ParentPipe
from camplan_ros.ros.node.executor import HOUSEKEEPING_PERIOD, LowOverheadExecutor
from camplan_ros.ros.node.perception_process import SPHERES, PerceptionReport, PerceptionSetup
from camplan_ros.ros.node.startup import companion_options
from camplan_ros.ros.outputs.display import Display, Overlay
from camplan_ros.ros.recorder.archive import Archive
from camplan_ros.ros.recorder.tap import TappedNode
from camplan_ros.world.snapshot import Snapshot

_ODOMETRY_DEPTH = 200  # messages that may pile up behind one scan
_REPORT_PERIOD = 0.25  # seconds
_MARKER_PERIOD, _BUSY_MARKER_PERIOD = 0.5, 3.0
_DETECTION_PERIOD = 0.025  # a faster feed would flood the pipe with Snapshots


class PerceptionLoop:
    """Takes in the newest scan of each sensor in turn, and the newest spheres, whenever it is free."""

    def __init__(self, node: TappedNode, perception: Perception, parent: ParentPipe) -> None:
        self._node, self._perception, self._parent = node, perception, parent
        self._archive = Archive(node, perception.config.recorder, parent.setup.recording)
        config, tree = perception.config, TfListener(node)
        self._odometry = OdometryHistory(config.odometry, tree)
        self._frames, self._clock_resets = Frames(tree, self._odometry), ClockResets()
        self._scan_time = self._detection_due = self._marked_at = 0.0
        self._clearings = parent.setup.clearings
        self._notices = Notices(lambda text: node.get_logger().warning(text))
        self._display = Display(node, self._odometry, self._frames)
        placing = self._odometry, self._frames, config
        self._sensors = SensorFeeds(node, *placing)
        self._spheres = SensorFeed(node, SPHERES, PointCloud2, DetectionQueue(*placing))
        # The tick's process reads the same topic, and does the warning.
        self._odom = Input(node, Odometry, "odom", self._take_odometry, depth=_ODOMETRY_DEPTH, warns=False)
        every(_REPORT_PERIOD, node, self._report)
        every(_MARKER_PERIOD, node, self._send_markers)

    def run(self) -> None:
        executor = LowOverheadExecutor(self._node)
        while not self._parent.is_gone:
            if not self._has_scans:
                executor.spin_once(HOUSEKEEPING_PERIOD)
            if self._has_scans:
                executor.catch_up(_ODOMETRY_DEPTH)  # so that the next scan is the newest
            if self._clock_resets.happened(now_of(self._node)):
                self._reset()
            self._apply(self._parent.setup)
            if self._spheres.queue.has_work and time.monotonic() > self._detection_due:
                self._take_detection()
            if feed := self._sensors.next_with_work():
                self._take_scan(feed)

    @property
    def _has_scans(self) -> bool:
        return any(feed.queue.has_work for feed in self._sensors)

    def _apply(self, setup: PerceptionSetup) -> None:
        known, self._perception.config = self._perception.snapshot, setup.config
        self._perception.most_range = setup.most_range
        self._perception.forget_before(setup.valid_since)
        if setup.clearings != self._clearings:
            self._clearings = setup.clearings
            self._perception.forget_obstacles()
        if self._perception.snapshot is not known:
            self._report(self._perception.snapshot)
        self._archive.update(
            setup.recording, self._perception.snapshot.spheres.table, self._odometry.world_frame
        )

    def _take_scan(self, feed: SensorFeed) -> None:
        try:
            if scan := feed.queue.take(self._perception.config.view_of(feed.name)):
                started = time.perf_counter()
                snapshot = scan.feed_to(self._perception, feed.name)
                self._scan_time = time.perf_counter() - started
                self._share(scan.stamp)
                self._notices.add(feed.source.topic, feed.queue.notice)
                self._notices.add_learnt(feed.source.topic, feed.name, snapshot)
        except CamplanError as error:
            feed.source.refuse(error)

    def _take_detection(self) -> None:
        try:
            if detection := self._spheres.queue.take(self._perception.config.sensor):
                (centers, radii, velocities), stamp = detection
                self._perception.observe_spheres(centers, radii, velocities, stamp, source=SPHERES)
                self._share(stamp)
                self._detection_due = time.monotonic() + _DETECTION_PERIOD
        except CamplanError as error:
            self._spheres.source.refuse(error)

    def _take_odometry(self, message: Odometry) -> None:
        self._odometry.add(message, now_of(self._node))

    def _reset(self) -> None:
        """The clock was reset, and with it the simulated world."""
        for memory in (self._odometry, self._frames):
            memory.forget()
        for feed in (*self._sensors, self._spheres):
            feed.queue.forget()
        self._perception.reset()
        self._archive.rewind()
        self._report(self._perception.snapshot)

    def _share(self, stamp: float) -> None:
        self._report(self._perception.snapshot)
        self._display.send_obstacles(self._perception.snapshot, stamp)

    def _send_markers(self) -> None:
        if self._parent.setup.is_busy and time.monotonic() < self._marked_at + _BUSY_MARKER_PERIOD:
            return
        self._marked_at = time.monotonic()
        self._display.send_markers(
            self._perception.snapshot, self._parent.latest, self._perception.config.fence
        )

    def _report(self, snapshot: Snapshot | None = None) -> None:
        topic_health = self._sensors.topic_health(self._odom.topic) | {
            SPHERES: self._spheres.health(self._odom.topic)
        }
        report = PerceptionReport(
            snapshot,
            self._scan_time,
            tuple(topic_health.items()),
            self._display.wants_markers,
            self._archive.saved,
        )
        self._parent.send(report)


def main() -> None:
    """Arguments: the pipe's file descriptor, then the node's own, for their log settings."""
    parent = ParentPipe(latest=Overlay())
    try:
        perception = Perception(parent.setup.config)
    except CamplanError as error:
        parent.send(error)
        return
    rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    setup = parent.setup
    options = companion_options(setup.namespace, setup.topics, setup.use_sim_time)
    node = TappedNode(f"{setup.node_name}_perception", start_parameter_services=False, **options)
    loop = PerceptionLoop(node, perception, parent)
    gc.freeze()
    loop.run()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
