"""Chooses which of a bag's topics serve as the node's inputs, and what serves as its clock."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.messages.queues import CAMERA_INFO, CLOUD, IMAGE, LASER, ODOMETRY
from camplan_ros.messages.stamps import NEWEST, OLDEST, seconds_of
from camplan_ros.tools.recordings.bag import TRANSFORMS, Bag, BagTopic, Record

_NODES_OWN = {CLOUD: "points", IMAGE: "depth", LASER: "scan", ODOMETRY: "odom"}  # its name for each kind
_NOT_SCANS = ("obstacles", "spheres", "subjects")  # the node's other topics of clouds
_DEPTHS = ("16UC1", "32FC1")  # the encodings that no other image has


class SensorTopic(NamedTuple):
    name: str  # a further sensor's, or else its topic's
    topic: BagTopic
    info: BagTopic | None  # of a depth image


class TopicChoice(NamedTuple):
    sensors: list[SensorTopic]
    odometry: BagTopic | None
    transforms: list[BagTopic]
    notes: list[str]  # on what was left out

    @property
    def topics(self) -> list[BagTopic]:
        sensors = [topic for sensor in self.sensors for topic in (sensor.topic, sensor.info)]
        return list(dict.fromkeys(filter(None, [*sensors, self.odometry, *self.transforms])))

    @property
    def leader(self) -> BagTopic:
        """Its first message begins the replay."""
        return self.odometry or self.sensors[0].topic

    @property
    def is_planar(self) -> bool:
        return all(sensor.topic.kind == LASER for sensor in self.sensors)


def choose(bag: Bag, names: Sequence[str], config: Config) -> TopicChoice:
    """The topics that `names` and `config` give, and for the rest whichever is the only one of its kind."""
    usable = [topic for topic in bag.topics if topic.kind in _NODES_OWN]
    sensing = [topic for topic in usable if topic.kind != ODOMETRY]
    further = {_further(each.name, each.topic or each.name, sensing): each.name for each in config.sensors}
    named = list(dict.fromkeys(_named(name, usable) for name in names))
    odometry = _of_kind(ODOMETRY, named) or _likely(ODOMETRY, usable)
    if len(odometry) > 1:
        raise CamplanError(_several(odometry))
    first = [topic for topic in named if topic in sensing and topic not in further]
    left = [topic for topic in sensing if topic not in further]
    notes: list[str] = []
    if not first:
        first, notes = _only_ones(bag, left, config.vehicle.wheeled)
    if not first and (config.sensor.required or not further):
        raise CamplanError(
            " ".join(notes) or _no_sensor([each for each in bag.topics if each not in further])
        )
    sensors = [
        SensorTopic(further.get(each, each.name), each, _info_of(each, bag)) for each in (*first, *further)
    ]
    transforms = [topic for topic in bag.topics if topic.kind in TRANSFORMS]
    return TopicChoice(sensors, odometry[0] if odometry else None, transforms, notes)


def _only_ones(bag: Bag, topics: Sequence[BagTopic], wheeled: bool) -> tuple[list[BagTopic], list[str]]:
    """A cloud or else a depth image; and a laser, on wheels or for want of both."""
    kinds = [_likely(CLOUD, topics)]
    if len(kinds[-1]) != 1:
        depths = [each for each in _of_kind(IMAGE, topics) if bag.first(each)[1].encoding in _DEPTHS]
        kinds.append(_likely(IMAGE, depths))
    if len(kinds[-1]) != 1 or wheeled:
        kinds.append(_likely(LASER, topics))
    return [kind[0] for kind in kinds if len(kind) == 1], [_several(kind) for kind in kinds if len(kind) > 1]


def _likely(kind: str, topics: Sequence[BagTopic]) -> list[BagTopic]:
    """Those of the kind; or among several, the one that the node itself would read."""
    found = [topic for topic in _of_kind(kind, topics) if topic.name.rpartition("/")[2] not in _NOT_SCANS]
    return [topic for topic in found if topic.name.lstrip("/") == _NODES_OWN[kind]] or found


def _of_kind(kind: str, topics: Sequence[BagTopic]) -> list[BagTopic]:
    return [topic for topic in topics if topic.kind == kind]


def _named(name: str, topics: Sequence[BagTopic]) -> BagTopic:
    """A name with no leading slash may be in a namespace."""
    exact = [topic for topic in topics if topic.name.lstrip("/") == name.lstrip("/")]
    found = exact or [topic for topic in topics if topic.name.endswith(f"/{name}")]
    if len(found) != 1:
        listed = ", ".join(topic.name for topic in topics) or "none"
        raise CamplanError(f"It has no usable topic {name}. Those that it has are: {listed}.")
    return found[0]


def _further(sensor: str, name: str, topics: Sequence[BagTopic]) -> BagTopic:
    try:
        return _named(name, topics)
    except CamplanError as error:
        raise CamplanError(f"{error} Set sensors.{sensor}.topic, or leave that sensor out.") from error


def _info_of(topic: BagTopic, bag: Bag) -> BagTopic | None:
    if topic.kind != IMAGE:
        return None
    infos = {each.name: each for each in _of_kind(CAMERA_INFO, bag.topics)}
    beside = "".join([*topic.name.rpartition("/")[:2], "camera_info"])
    only = next(iter(infos.values())) if len(infos) == 1 else None
    if info := infos.get(f"{topic.name}/camera_info") or infos.get(beside) or only:
        return info
    raise CamplanError(f"It has no CameraInfo to say where the pixels of {topic.name} look. Record {beside}.")


def _no_sensor(topics: Sequence[BagTopic]) -> str:
    listed = ", ".join(f"{topic.name} ({_short(topic.kind)})" for topic in topics) or "nothing else"
    return f"It has no PointCloud2, LaserScan or depth image, only {listed}. Record the sensor's topic."


def _several(topics: Sequence[BagTopic]) -> str:
    return (
        f"It has several topics of {_short(topics[0].kind)}: {', '.join(topic.name for topic in topics)}. "
        f"Choose one, as in --topic {topics[0].name}."
    )


def _short(kind: str) -> str:
    return kind.rpartition("/")[2]


class BagClock:
    """The time of recording, unless the leading topic's stamps are on another clock, and not by design.

    They are where a simulation was recorded without use_sim_time, or a bag was recorded from another.
    `began` is the time of recording at the `start`. `note` tells the user of such a clock, or is "".
    """

    def __init__(self, bag: Bag, choice: TopicChoice, config: Config) -> None:
        record, message = bag.first(choice.leader)
        stamp = seconds_of(message.header.stamp) or record.time
        source = config.odometry if choice.odometry else config.view_of(choice.sensors[0].name)
        self._leader, self.began, lag = record.topic, record.time, record.time - stamp
        self._follows_stamps = source.clock != "own" and not -NEWEST <= lag <= OLDEST
        self.start = stamp if self._follows_stamps else record.time
        self.note = _explanation(record.topic, lag) if self._follows_stamps else ""

    def time_of(self, record: Record, message: Any) -> float:
        """Seconds; minus infinity for a message that does not move the clock."""
        if not self._follows_stamps:
            return record.time
        return seconds_of(message.header.stamp) if record.topic == self._leader else -math.inf


def _explanation(topic: str, lag: float) -> str:
    return (
        f"The stamps on {topic} are {abs(lag):,.1f} s {'behind' if lag > 0 else 'ahead of'} the recorder's "
        "clock, so they serve as the clock. Live, the node would need use_sim_time, or the clock parameter "
        "of that sensor or odometry set to own."
    )
