"""The node's input streams, and all that the listener has received on them. Times are in seconds.

A check of them yields findings: a fault with its cure, or a word on what could not be checked.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.jit import Array
from camplan_ros.messages.queues import CAMERA_INFO, CLOUD, IMAGE, LASER, ODOMETRY
from camplan_ros.messages.stamps import seconds_of

_MOST_KEPT = 24
UNUSED = "unused/"  # begins the topic to which an input is remapped that the node is not to read


class Endpoint(NamedTuple):
    """A publisher or a subscription."""

    node: str
    type_name: str
    reliable: bool = True
    latched: bool = False


class Arrival(NamedTuple):
    """`wall` is when a message came. `stamp` is its own, or 0."""

    wall: float
    stamp: float
    message: Any = None


@dataclass
class Stream:
    """One of the node's inputs: `name` before remapping, `topic` after. Its parameters are under `group`.

    Of the `types` that it may carry, it came in `type_name`. A camera_info `describes` another stream.
    Odometry `is_invented` where a bag has none.
    """

    name: str
    topic: str
    types: tuple[str, ...]
    group: str = ""
    needed: bool = False
    describes: str = ""
    type_name: str = ""
    arrivals: list[Arrival] = field(default_factory=list)
    is_invented: bool = False
    _stride: int = 1

    def add(self, wall: float, message: Any) -> None:
        """Of a sensor's messages, which may be large, a few are kept, evenly spread."""
        is_kept = len(self.arrivals) % self._stride == 0
        self.arrivals.append(Arrival(wall, seconds_of(message.header.stamp), message if is_kept else None))
        if ODOMETRY not in self.types and len(self.arrivals) > _MOST_KEPT * self._stride:
            self._stride *= 2
            for index in range(self._stride // 2, len(self.arrivals), self._stride):
                self.arrivals[index] = self.arrivals[index]._replace(message=None)

    def fitting(self, offers: list[Endpoint]) -> list[Endpoint]:
        return [offer for offer in offers if offer.type_name in self.types]

    @property
    def may_be_large(self) -> bool:
        return (self.type_name or self.types[0]) in (CLOUD, IMAGE)

    @property
    def mount_group(self) -> str:
        return f"{self.group}.mount" if self.group.startswith("sensors.") else "mount"

    @property
    def walls(self) -> Array:
        return np.array([arrival.wall for arrival in self.arrivals])

    @property
    def stamps(self) -> Array:
        return np.array([arrival.stamp for arrival in self.arrivals])


@dataclass
class Capture:
    """`topics` resolves the node's other names, and `ticks` holds what came on /clock.

    One that `is_recorded` has no graph, and its moving `transforms` are still to be put into the tree.
    """

    use_sim_time: bool
    streams: dict[str, Stream]
    topics: dict[str, str]
    ticks: list[Arrival] = field(default_factory=list)
    publishers: dict[str, list[Endpoint]] = field(default_factory=dict)
    subscribers: dict[str, list[Endpoint]] = field(default_factory=dict)
    ended: float = 0.0
    is_recorded: bool = False
    transforms: list[Arrival] = field(default_factory=list)

    def is_missed(self, stream: Stream) -> bool:
        """Whether it is needed and silent. Any one of a sensor's topics will do."""
        if stream.describes:
            return self.streams[stream.describes].type_name == IMAGE and not stream.arrivals
        kin = (each for each in self.streams.values() if each.group == stream.group)
        return stream.needed and not any(each.arrivals for each in kin)

    def simulated_time(self, walls: Array) -> Array:
        """What /clock said at those times. Its first message also stands for the time before."""
        came, said = np.array([(tick.wall, tick.stamp) for tick in self.ticks]).T
        return said[np.maximum(np.searchsorted(came, walls, side="right") - 1, 0)]

    def node_time(self, walls: Array) -> Array:
        """What the node's clock would have said at those times."""
        return self.simulated_time(walls) if self.use_sim_time and self.ticks else walls


def streams_of(config: Config, topics: Mapping[str, str]) -> Iterator[Stream]:
    """`topics` are perception's, as the namespace and the remappings make them."""
    yield Stream("odom", topics["odom"], (ODOMETRY,), "odometry", needed=True)
    main = "scan" if config.sensor.vertical_fov == 0 else "points"
    for name, type_name in (("points", CLOUD), ("scan", LASER), ("depth", IMAGE)):
        if name != "scan" or config.vehicle.wheeled:
            yield Stream(name, topics[name], (type_name,), "sensor", name == main and config.sensor.required)
    yield Stream("camera_info", topics["camera_info"], (CAMERA_INFO,), describes="depth")
    for sensor in config.sensors:
        topic = topics[f"sensors/{sensor.name}"]
        yield Stream(sensor.name, topic, (CLOUD, LASER, IMAGE), f"sensors.{sensor.name}", needed=True)
        info = topics[f"sensors/{sensor.name}/camera_info"]
        yield Stream(info, info, (CAMERA_INFO,), describes=sensor.name)
    yield Stream("spheres", topics["spheres"], (CLOUD,))


@dataclass(frozen=True)
class Fault:
    """`cure` is in words. It leads up to `settings`, for the parameter file, or to a `line` for the shell."""

    kind: str
    text: str
    cure: str
    settings: Mapping[str, float | bool | str] = field(default_factory=dict)
    line: str = ""
    is_sure: bool = True  # or else it may pass by itself, and its settings are only one of two cures


@dataclass(frozen=True)
class Unchecked:
    """Why something could not be told, and what would tell it."""

    kind: str
    text: str


@dataclass(frozen=True)
class Note(Unchecked):
    """What the node copes with, but had better be told. The `text` leads up to the `settings`."""

    settings: Mapping[str, float] = field(default_factory=dict)


Findings = Iterator[Fault | Unchecked]


def rounded(value: float, digits: int = 3) -> float:
    return round(float(value), digits) + 0.0  # The sum turns -0 into 0.
