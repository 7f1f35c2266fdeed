"""The node's end of the perception process, and what crosses the pipe between them.

The node sends a PerceptionSetup, and another at each change. Perception sends PerceptionReports, and is
answered with an Overlay whenever one asks for that; or it sends a CamplanError, if it cannot start.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.input_checks import faulty_sensor
from camplan_ros.errors import ConfigError
from camplan_ros.jit import Array
from camplan_ros.messages.condition import Condition, Lack, blaming
from camplan_ros.ros.node.child_process import ChildProcess, ProcessSpec, send
from camplan_ros.ros.outputs.display import Overlay
from camplan_ros.ros.recorder.saving import Saved, SaveRequest
from camplan_ros.state import Status
from camplan_ros.world.snapshot import SensorReport, Snapshot

# Perception's topics. The node resolves them, so that remappings mean what the user intends.
POINTS, SCAN, DEPTH, SPHERES = "points", "scan", "depth", "spheres"
_OTHER_TOPICS = ("camera_info", "odom", "obstacles", "markers", "/clock", "/tf", "/tf_static")
_LONGEST_SILENCE = 10.0  # seconds without a report, after which the process counts as hung
_HELD_UP = (Status.LOOKING, Status.BLOCKED, Status.NO_PATH)
_UNDER_WAY = (Status.MOVING, Status.SEARCHING, *_HELD_UP)
_PROGRESS, _PATIENCE = 0.2, 3.0  # metres, within that many seconds


def resolved_topics(config: Config, resolve: Callable[[str], str]) -> dict[str, str]:
    """The full name of each topic of perception's. Raises ConfigError."""
    topics = {name: resolve(name) for name in (POINTS, SCAN, DEPTH, SPHERES)}
    for sensor in config.sensors:
        topic = resolve(sensor.topic or sensor.name)
        for other in (name.rpartition("/")[2] for name, taken in topics.items() if taken == topic):
            raise ConfigError(
                f"The sensor {sensor.name!r} has the topic {topic}, which is read as {other!r} already. "
                f"Give sensors.{sensor.name}.topic another, or remap {other} away from it."
            )
        topics[topic_of(sensor.name)] = topic
    topics |= {name: resolve(name) for name in _OTHER_TOPICS}
    for sensor in config.sensors:
        topic = topics[topic_of(sensor.name)]
        beside = resolve(f"{topic.rpartition('/')[0]}/camera_info")
        is_taken = beside == topics["camera_info"]  # by the first sensor
        topics[info_of(sensor.name)] = resolve(f"{topic}/camera_info") if is_taken else beside
    return topics


def topic_of(sensor: str) -> str:
    """Its name in perception, and among `resolved_topics`."""
    return sensor if sensor in (POINTS, SCAN, DEPTH, SPHERES) else f"sensors/{sensor}"


def info_of(sensor: str) -> str:
    return "camera_info" if sensor == DEPTH else f"{topic_of(sensor)}/camera_info"


def main_sensor(config: Config) -> str:
    """The topic that the `sensor` parameters describe."""
    return SCAN if config.sensor.vertical_fov == 0 else POINTS


class PerceptionSetup(NamedTuple):
    """All that the perception process needs. It forgets what was seen before `valid_since`."""

    config: Config
    node_name: str
    namespace: str
    topics: dict[str, str]
    use_sim_time: bool
    valid_since: float = -math.inf
    clearings: int = 0  # how often the user has asked it to forget the obstacles
    recording: SaveRequest | None = None
    most_range: float = math.inf  # metres
    is_busy: bool = False  # the computer is short of time


class TopicHealth(NamedTuple):
    """How one topic of perception's fares. `trouble` says why it yields nothing."""

    received: int = 0
    refused: int = 0
    trouble: str = ""
    lacks_transform: bool = False
    unseen_hint: str = ""  # why open space may count as unseen


class PerceptionReport(NamedTuple):
    """A new Snapshot, or without one a sign of life."""

    snapshot: Snapshot | None = None
    scan_time: float = 0.0
    topic_health: tuple[tuple[str, TopicHealth], ...] = ()
    wants_overlay: bool = False
    saved: Saved | None = None

    def health_of(self, name: str) -> TopicHealth:
        return dict(self.topic_health).get(name, TopicHealth())


class PerceptionProcess(ChildProcess):
    setup: PerceptionSetup

    def __init__(self, setup: PerceptionSetup, ros_arguments: list[str], logger: Any) -> None:
        self.snapshot = Snapshot.empty()
        self.report = PerceptionReport()
        self.overlay = Overlay()
        module, arguments = "camplan_ros.ros.node.perception_worker", tuple(ros_arguments)
        super().__init__(
            ProcessSpec("perception", module, arguments, longest_silence=_LONGEST_SILENCE), setup, logger
        )

    def reconfigure(self, config: Config) -> None:
        """For this process, and for any that replaces it."""
        self.setup = self.setup._replace(config=config)

    def forget_before(self, stamp: float) -> None:
        """Odometry jumped at `stamp`. This too holds for a process that replaces this one."""
        self.setup = self.setup._replace(valid_since=stamp)

    def forget_obstacles(self) -> None:
        self.setup = self.setup._replace(clearings=self.setup.clearings + 1)

    def shed(self, most_range: float, *, is_busy: bool) -> None:
        if (most_range, is_busy) != (self.setup.most_range, self.setup.is_busy):
            self.setup = self.setup._replace(most_range=most_range, is_busy=is_busy)

    def ask_to_save(self, request: SaveRequest | None) -> None:
        self.setup = self.setup._replace(recording=request)

    def _take(self, message: PerceptionReport, pipe: Connection) -> None:
        if message.snapshot is not None:
            self.snapshot = message.snapshot
        self.report = message
        if message.wants_overlay:
            send(pipe, self.overlay)


class PerceptionMonitor:
    """What the tick may believe of perception, and which topic to blame when that is not enough.

    A topic that has once published stays needed, though a restart or a jump makes perception forget it.
    """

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
        self._needed |= {name for name in self._usable if report.health_of(name).received}
        if snapshot.since < self._perception.setup.valid_since:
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
        health, topic = self._perception.report.health_of(name), self._topic_of(name)
        if health.lacks_transform:
            return Condition(Lack.NO_TRANSFORM, health.trouble, topic)
        return blaming(topic, health.trouble, status, reason)

    def unseen_hint(self, status: Status, position: Array, now: float) -> tuple[str, str] | None:
        """While the vehicle gets nowhere: the topic of a sensor that may leave open space unseen, and why."""
        place, since = self._stood
        if status not in _UNDER_WAY or math.dist(position, place) > _PROGRESS:
            self._stood = position, (since := now)
        if status not in _HELD_UP and now - since < _PATIENCE:
            return None
        for name, health in self._perception.report.topic_health:
            if health.unseen_hint:
                return self._topic_of(name), health.unseen_hint
        return None

    def _topic_of(self, sensor: str) -> str:
        return self._perception.setup.topics[topic_of(sensor)]

    def _at_fault(self, now: float, config: Config) -> str:
        if (faulty := faulty_sensor(self.snapshot, now, config)) and faulty[0]:
            return faulty[0]
        return next(
            (name for name in (POINTS, DEPTH, SCAN) if self._has_published(name)), main_sensor(config)
        )

    def _has_published(self, name: str) -> bool:
        return name in self._needed or self._perception.report.health_of(name).received > 0
