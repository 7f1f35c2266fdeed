"""What the tick may believe of perception, and which topic to blame when that is not enough."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.input_checks import faulty_sensor
from camplan_ros.jit import Array
from camplan_ros.ros.node.perception_process import PerceptionProcess
from camplan_ros.ros.node.pipe import DEPTH, POINTS, SCAN, SPHERES, main_sensor, topic_of
from camplan_ros.ros.outputs.status import Condition, Lack, blaming
from camplan_ros.state import Status
from camplan_ros.world.snapshot import SensorReport, Snapshot

_HINDERED = (Status.LOOKING, Status.BLOCKED, Status.NO_PATH)
_UNDER_WAY = (Status.MOVING, Status.SEARCHING, *_HINDERED)
_PROGRESS, _PATIENCE = 0.2, 3.0  # metres, within that many seconds


class PerceptionMonitor:
    """A topic that has once spoken stays needed, though a restart or a jump makes perception forget it."""

    def __init__(self, perception: PerceptionProcess, *, wheeled: bool) -> None:
        self.snapshot = Snapshot.empty()
        self._perception = perception
        self._usable = [name for name in (POINTS, SCAN, DEPTH, SPHERES) if wheeled or name != SCAN]
        self._needed: set[str] = set()
        self._jumped_at = -math.inf
        self._stood: tuple[Array, float] = np.full(3, math.inf), 0.0  # where, and since when

    def refresh(self) -> Snapshot:
        """The newest Snapshot that still holds, in which a needed topic that is missing counts as stale."""
        snapshot, report = self._perception.snapshot, self._perception.report
        self._needed |= {name for name in self._usable if report.supply(name).received}
        if snapshot.since < self._perception.valid_since:
            snapshot = Snapshot.empty()
        missing = sorted(self._needed - {sensor.name for sensor in snapshot.sensors})
        stale = (SensorReport(name, -math.inf, scans=False) for name in missing)
        self.snapshot = snapshot._replace(sensors=(*snapshot.sensors, *stale))
        return self.snapshot

    def note_jump(self, jumped_at: float, odometry_stamp: float) -> None:
        """Pass on the Controller's `valid_since`, which is minus infinity again once the clock is reset."""
        if jumped_at != self._jumped_at:
            self._jumped_at = jumped_at
            # Odometry's stamps may run a little ahead of this node's clock.
            since = max(jumped_at, odometry_stamp) if math.isfinite(jumped_at) else -math.inf
            self._perception.forget_before(since)

    def blame(self, status: Status, reason: str, now: float, config: Config) -> Condition:
        """`reason`, with the process, frame or topic behind a fault of the snapshot."""
        if self._perception.fault:
            return blaming("perception", self._perception.fault, status, reason)
        name = self._at_fault(now, config)
        supply, topic = self._perception.report.supply(name), self._perception.topics[topic_of(name)]
        if supply.lacks_transform:
            return Condition(Lack.NO_TRANSFORM, supply.trouble, topic)
        return blaming(topic, supply.trouble, status, reason)

    def hindrance(self, status: Status, position: Array, now: float) -> tuple[str, str] | None:
        """While the vehicle gets nowhere: the topic of a sensor that may leave open space unseen, and why."""
        place, since = self._stood
        if status not in _UNDER_WAY or math.dist(position, place) > _PROGRESS:
            self._stood = position, (since := now)
        if status not in _HINDERED and now - since < _PATIENCE:
            return None
        supplies, topics = self._perception.report.supplies, self._perception.topics
        return next(((topics[topic_of(name)], each.doubt) for name, each in supplies if each.doubt), None)

    def _at_fault(self, now: float, config: Config) -> str:
        if (faulty := faulty_sensor(self.snapshot, now, config)) and faulty[0]:
            return faulty[0]
        report = self._perception.report
        spoken = (
            name for name in (POINTS, DEPTH, SCAN) if name in self._needed or report.supply(name).received
        )
        return next(spoken, main_sensor(config))
