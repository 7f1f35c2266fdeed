"""Takes a bag's scans to Perception, through the node's own queues."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.depth import DepthQueue
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.notices import Notices
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import queue_for
from camplan_ros.messages.scans import PosedScan
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.scan import LONGEST_REACH
from camplan_ros.tools.recordings.log import Log, ScanTiming
from camplan_ros.tools.recordings.topics import SensorTopic
from camplan_ros.tools.viewer.timeline import at_most

_MOST_POINTS = 10_000  # of a scan, for drawing
_NEAREST_DRAWN = 0.05  # metres; a nearer point stands for a beam that measured nothing


class ScanFeed:
    """Unlike the node's, this Perception takes no time on the clock, so it skips no scan for being busy."""

    def __init__(
        self,
        sensors: Sequence[SensorTopic],
        odometry: OdometryHistory,
        frames: Frames,
        config: Config,
        log: Log,
    ) -> None:
        self.perception, self._log = Perception(config), log
        self._queues = {
            each: queue_for(each.topic.kind, each.name, odometry, frames, config, each.topic.name)
            for each in sensors
        }
        self._notices = Notices(lambda text: log.notes.append(text))
        self._latest: dict[SensorTopic, PosedScan] = {}
        self._unplaced: dict[SensorTopic, str] = {}
        self.obstacles = self.perception.snapshot.obstacles

    def add(self, topic: str, message: Any, now: float) -> None:
        """A scan or a CameraInfo. Raises CamplanError."""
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

    def latest_points(self) -> Array:
        """(N, 3): some returns of each sensor's latest scan, in the world frame."""
        return np.vstack([_drawn(scan) for scan in self._latest.values()])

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
        self._latest[sensor], self.obstacles = scan, snapshot.obstacles
        queue, topic = self._queues[sensor], sensor.topic.name
        self._notices.add(topic, queue.notice)
        self._notices.add_learnt(topic, sensor.name, snapshot)
        return seconds


def _drawn(scan: PosedScan) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        ranges = np.linalg.norm(scan.points, axis=1)
    returns = np.flatnonzero((ranges > _NEAREST_DRAWN) & (ranges < LONGEST_REACH))
    return scan.world_points(at_most(_MOST_POINTS, returns))
