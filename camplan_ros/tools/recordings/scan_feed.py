"""Takes a bag's scans to Perception, through the node's own queues."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.sphere_index import NO_SPHERES, build_index
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import columns_of
from camplan_ros.messages.depth import DepthQueue
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.node_setup import MEMORY_FIELDS
from camplan_ros.messages.notices import Notices
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import DetectionQueue, queue_for
from camplan_ros.messages.scans import PosedScan
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.scan import LONGEST_REACH
from camplan_ros.tools.recordings.log import Log, ScanTiming
from camplan_ros.tools.recordings.topics import SensorTopic, TopicChoice
from camplan_ros.tools.viewer.timeline import at_most

_MOST_POINTS = 10_000  # of a scan, for drawing
_NEAREST_DRAWN = 0.05  # metres; a nearer point stands for a beam that measured nothing


class ScanFeed:
    """Unlike the node's, this Perception takes no time on the clock, so it skips no scan for being busy."""

    def __init__(
        self,
        choice: TopicChoice,
        odometry: OdometryHistory,
        frames: Frames,
        config: Config,
        log: Log,
    ) -> None:
        self.perception, self._log = Perception(config), log
        self._queues = {
            each: queue_for(each.topic.kind, each.name, odometry, frames, config, each.topic.name)
            for each in choice.sensors
        }
        self._detections, self._spheres_topic = DetectionQueue(odometry, frames, config), choice.spheres
        self._remembered, self._made_from = NO_SPHERES.table, self.perception.snapshot
        self.snapshot = self.perception.snapshot
        self._notices = Notices(lambda text: log.notes.append(text))
        self._latest: dict[SensorTopic, PosedScan] = {}
        self._unplaced: dict[SensorTopic, str] = {}
        self.obstacles = self.perception.snapshot.obstacles

    def add(self, topic: str, message: Any, now: float) -> None:
        """A scan, a CameraInfo or a detector's spheres. Raises CamplanError."""
        if self._spheres_topic and topic == self._spheres_topic.name:
            self._detections.add(message, now)
        for sensor, queue in self._queues.items():
            if isinstance(queue, DepthQueue) and sensor.info and topic == sensor.info.name:
                queue.add_info(message)
            elif topic == sensor.topic.name and (not isinstance(queue, DepthQueue) or queue.has_intrinsics):
                queue.add(message, now)

    def work(self, elapsed: float) -> None:
        """Take in whatever odometry and tf have caught up with, `elapsed` seconds into the replay."""
        for sensor, queue in self._queues.items():
            try:
                if queue.has_work and (scan := queue.take(self.perception.config.view_of(sensor.name))):
                    self._log.scans.append(ScanTiming(elapsed, sensor.name, self._observe(sensor, scan)))
            except CamplanError as error:
                self._log.add_fault(sensor.topic.name, str(error))
            if queue.missing_transform:
                self._unplaced[sensor] = queue.missing_transform
        with suppress(CamplanError):  # `add` has refused what is malformed.
            if self._detections.has_work and (found := self._detections.take(self.perception.config.sensor)):
                self.perception.observe_spheres(*found.spheres, found.stamp)
        self._refresh()

    def remember(self, cloud: Any) -> None:
        """The spheres that the recorded node knew from before the bag. Raises CamplanError."""
        table = columns_of(cloud, MEMORY_FIELDS).astype(float)
        self._remembered = table[np.isfinite(table).all(axis=1)]

    def forget_before(self, stamp: float) -> None:
        """Odometry jumped then."""
        if self.perception.snapshot.since < stamp:
            self._remembered = NO_SPHERES.table
        self.perception.forget_before(stamp)
        self._refresh()

    def _refresh(self) -> None:
        if (snapshot := self.perception.snapshot) is not self._made_from:
            self._made_from = snapshot
            if len(self._remembered):
                snapshot = snapshot._replace(
                    spheres=build_index(np.vstack([snapshot.spheres.table, self._remembered]))
                )
            self.snapshot, self.obstacles = snapshot, snapshot.obstacles

    def latest_points(self) -> Array:
        """(N, 3): some returns of each sensor's latest scan, in the world frame."""
        return np.vstack([np.empty((0, 3)), *(_drawn(scan) for scan in self._latest.values())])

    def troubles(self) -> Iterator[str]:
        refused = {topic for topic, _ in self._log.faults}
        for sensor in self._queues:
            topic = sensor.topic.name
            if unseen_hint := self._queues[sensor].unseen_hint:
                yield f"{topic}: {unseen_hint}"
            if sensor in self._unplaced:
                yield f"{topic}: {self._unplaced[sensor]}"
            elif sensor not in self._latest and topic not in refused:
                yield f"No scan on {topic} has odometry and tf of its time. Record them together."

    def _observe(self, sensor: SensorTopic, scan: PosedScan) -> float:
        """The seconds that it took."""
        began = time.perf_counter()
        snapshot = scan.feed_to(self.perception, sensor.name)
        seconds = time.perf_counter() - began
        self._latest[sensor] = scan
        queue, topic = self._queues[sensor], sensor.topic.name
        self._notices.add(topic, queue.notice)
        self._notices.add_learnt(topic, sensor.name, snapshot)
        return seconds


def _drawn(scan: PosedScan) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        ranges = np.linalg.norm(scan.points, axis=1)
    returns = np.flatnonzero((ranges > _NEAREST_DRAWN) & (ranges < LONGEST_REACH))
    return scan.world_points(at_most(_MOST_POINTS, returns))
