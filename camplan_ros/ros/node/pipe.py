"""What crosses the private pipe between the node and its perception process.

The node sends an Assignment, and another at each change. Perception sends Reports, and is answered
with the finder's rays whenever one asks for them; or it sends a CamplanError, if it cannot start.
"""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.errors import ConfigError
from camplan_ros.world.snapshot import Snapshot

# Perception's topics. The node resolves them, so that remappings mean what the user intends.
POINTS, SCAN, DEPTH, SPHERES = "points", "scan", "depth", "spheres"
_OTHER_TOPICS = ("camera_info", "odom", "obstacles", "markers", "/clock", "/tf", "/tf_static")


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


class Assignment(NamedTuple):
    """All that the perception process needs. It forgets what was seen before `valid_since`."""

    config: Config
    node_name: str
    namespace: str
    topics: dict[str, str]
    use_sim_time: bool
    valid_since: float = -math.inf


class Supply(NamedTuple):
    """How one topic of perception's fares. `trouble` says why it yields nothing."""

    received: int = 0
    refused: int = 0
    trouble: str = ""
    lacks_transform: bool = False
    doubt: str = ""  # why open space may count as unseen


class Report(NamedTuple):
    """A new Snapshot, or without one a sign of life."""

    snapshot: Snapshot | None = None
    scan_time: float = 0.0
    supplies: tuple[tuple[str, Supply], ...] = ()
    wants_rays: bool = False

    def supply(self, name: str) -> Supply:
        return dict(self.supplies).get(name, Supply())


def send(pipe: Connection, message: object) -> None:
    # Protocol 5 keeps a read-only array read-only; numba would compile anew for a changed one.
    pipe.send_bytes(pickle.dumps(message, protocol=5))
