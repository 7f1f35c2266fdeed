"""Chooses which of a bag's topics serve as the node's inputs, and what serves as its clock."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.messages.node_setup import MEMORY, NOTE, ROUTE_AHEAD, SETUP, STRING, NodeSetup
from camplan_ros.messages.queues import CAMERA_INFO, CLOUD, IMAGE, LASER, ODOMETRY
from camplan_ros.messages.stamps import NEWEST, OLDEST, seconds_of
from camplan_ros.tools.recordings.records import TRANSFORMS, BagTopic, Record

_NODES_OWN = {CLOUD: "points", IMAGE: "depth", LASER: "scan", ODOMETRY: "odom"}  # its name for each kind
_POSE, _PATH = "geometry_msgs/msg/PoseStamped", "nav_msgs/msg/Path"
TWISTS = "geometry_msgs/msg/TwistStamped", "geometry_msgs/msg/Twist"
_REQUESTS: dict[str, tuple[str, ...]] = {
    "goal_pose": (_POSE,),
    "target": (_POSE,),
    "route": (_PATH,),
    "mission": (STRING,),
    "subjects": (CLOUD,),
    "cmd_vel_teleop": TWISTS,
    "status": ("diagnostic_msgs/msg/DiagnosticStatus",),
}
_OF_A_NODE = {SETUP: (STRING,), NOTE: (STRING,), ROUTE_AHEAD: (_PATH,), MEMORY: (CLOUD,)}
_FURTHER_INPUTS = {"spheres": (CLOUD,), "keepout_filter_mask": ("nav_msgs/msg/OccupancyGrid",), **_OF_A_NODE}
_NOT_SCANS = ("obstacles", "spheres", "subjects", MEMORY)  # the node's other topics of clouds
_DEPTHS = ("16UC1", "32FC1")  # the encodings that no other image has


class SensorTopic(NamedTuple):
    name: str  # a further sensor's, or else its topic's
    topic: BagTopic
    info: BagTopic | None  # of a depth image


class AmbiguousTopicsError(CamplanError):
    def __init__(self, text: str, topics: Sequence[BagTopic] = ()) -> None:
        super().__init__(text)
        self.topics = topics


class Source(Protocol):
    """A bag, or what a live robot publishes."""

    topics: list[BagTopic]

    def first(self, topic: BagTopic) -> tuple[Record, Any]: ...


class TopicChoice(NamedTuple):
    sensors: list[SensorTopic]
    odometry: BagTopic | None
    transforms: list[BagTopic]
    notes: list[str]  # on what was left out
    spheres: BagTopic | None
    others: dict[str, BagTopic]  # the node's requests, and what it told of itself, by its names for them

    @property
    def topics(self) -> list[BagTopic]:
        sensors = [topic for sensor in self.sensors for topic in (sensor.topic, sensor.info)]
        inputs = [*sensors, self.spheres, self.odometry, *self.transforms, *self.others.values()]
        return list(dict.fromkeys(filter(None, inputs)))

    @property
    def leader(self) -> BagTopic:
        """Its first message begins the replay."""
        return self.odometry or self.sensors[0].topic

    @property
    def is_planar(self) -> bool:
        return bool(self.sensors) and all(sensor.topic.kind == LASER for sensor in self.sensors)

    @property
    def has_requests(self) -> bool:
        return any(name in _REQUESTS for name in self.others)

    def name_of(self, topic: str) -> str:
        """Among the `others`, or ""."""
        return next((name for name, each in self.others.items() if each.name == topic), "")


def recorded_setup(bag: Source, names: Sequence[str] = ()) -> NodeSetup | None:
    """Of the node that ran: the only one, or the one whose odometry is among `names`. Raises CamplanError."""
    told = [each for each in _of_kind(STRING, bag.topics) if each.name.endswith(f"/{SETUP}")]
    setups = [setup for each in told if (setup := NodeSetup.of_json(bag.first(each)[1].data))]
    if len(setups) > 1:
        ends = tuple(f"/{name.lstrip('/')}" for name in names)
        setups = [setup for setup in setups if setup.topics.get("odom", "").endswith(ends)]
    return setups[0] if len(setups) == 1 else None


def choose(bag: Source, names: Sequence[str], config: Config, setup: NodeSetup | None = None) -> TopicChoice:
    """The topics that `names` and `config` give, or that the recorded node read.

    For the rest it takes whichever is the only one of its kind.
    """
    present = {topic.name: topic for topic in bag.topics}
    read = {
        name: present[topic] for name, topic in (setup.topics if setup else {}).items() if topic in present
    }
    usable = [topic for topic in bag.topics if topic.kind in _NODES_OWN]
    sensing = [topic for topic in usable if topic.kind != ODOMETRY]
    further = {
        read.get(f"sensors/{each.name}") or _further(each.name, each.topic or each.name, sensing): each.name
        for each in config.sensors
    }
    nameable = [topic for topic in bag.topics if topic.kind in (*_NODES_OWN, _POSE, _PATH)]
    named = list(dict.fromkeys(_named(name, nameable) for name in names))
    own = [each for kind, name in _NODES_OWN.items() if (each := read.get(name)) and each.kind == kind]
    odometry = _of_kind(ODOMETRY, named) or _of_kind(ODOMETRY, own) or _likely(ODOMETRY, usable)
    if len(odometry) > 1:
        raise AmbiguousTopicsError(_several(odometry), odometry)
    first = [topic for topic in named if topic in sensing and topic not in further]
    first = first or [
        each for each in own if each in sensing and (each.kind != LASER or config.vehicle.wheeled)
    ]
    rivals: list[list[BagTopic]] = []
    if not (first or setup):
        first, rivals = _only_ones(
            bag, [each for each in sensing if each not in further], config.vehicle.wheeled
        )
    if not first and (config.sensor.required or not (further or odometry)):
        if rivals:
            raise AmbiguousTopicsError(" ".join(map(_several, rivals)), rivals[0])
        raise CamplanError(_no_sensor([each for each in bag.topics if each not in further]))
    sensors = []
    for each in (*first, *further):
        info = read.get(f"sensors/{further[each]}/camera_info" if each in further else "camera_info")
        sensors.append(SensorTopic(further.get(each, each.name), each, _info_of(each, bag, info)))
    others = _others(bag, named, setup, odometry[0].name if odometry else "")
    transforms = [topic for topic in bag.topics if topic.kind in TRANSFORMS]
    spheres = others.pop("spheres", None)
    return TopicChoice(
        sensors, odometry[0] if odometry else None, transforms, list(map(_several, rivals)), spheres, others
    )


def _others(
    bag: Source, named: list[BagTopic], setup: NodeSetup | None, odometry: str
) -> dict[str, BagTopic]:
    """Among several with the node's name for one, that whose namespace the `odometry` is in."""
    others = {}
    for name, kinds in (_REQUESTS | _FURTHER_INPUTS).items():
        fitting = [each for each in bag.topics if each.kind in kinds]
        if setup:
            found = [each for each in fitting if each.name == setup.topics.get(name, f"{setup.node}/{name}")]
        else:
            ends = (f"/{name}", *["/move_base_simple/goal"] * (name == "goal_pose"))
            found = [each for each in fitting if f"/{each.name}".endswith(ends) and name not in _OF_A_NODE]
        if name == "status":
            found = [each for each in found if "requests" in values_of(bag.first(each)[1])]
        if len(found) > 1:
            found = [each for each in found if odometry.startswith(each.name.rpartition("/")[0] + "/")]
        if found:
            others[name] = max(found, key=lambda each: len(each.name))
    for topic in (each for each in named if each.kind in (_POSE, _PATH) and each not in others.values()):
        others["route" if topic.kind == _PATH else "goal_pose" if "goal" in topic.name else "target"] = topic
    return others


def values_of(status: Any) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


def _only_ones(
    bag: Source, topics: Sequence[BagTopic], wheeled: bool
) -> tuple[list[BagTopic], list[list[BagTopic]]]:
    """A cloud or else a depth image; and a laser, on wheels or for want of both. Then any rivals."""
    kinds = [_likely(CLOUD, topics)]
    if len(kinds[-1]) != 1:
        depths = [each for each in _of_kind(IMAGE, topics) if bag.first(each)[1].encoding in _DEPTHS]
        kinds.append(_likely(IMAGE, depths))
    if len(kinds[-1]) != 1 or wheeled:
        kinds.append(_likely(LASER, topics))
    return [kind[0] for kind in kinds if len(kind) == 1], [kind for kind in kinds if len(kind) > 1]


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


def _info_of(topic: BagTopic, bag: Source, known: BagTopic | None) -> BagTopic | None:
    if topic.kind != IMAGE:
        return None
    infos = {each.name: each for each in _of_kind(CAMERA_INFO, bag.topics)}
    beside = "".join([*topic.name.rpartition("/")[:2], "camera_info"])
    only = next(iter(infos.values())) if len(infos) == 1 else None
    if info := known or infos.get(f"{topic.name}/camera_info") or infos.get(beside) or only:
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

    def __init__(self, bag: Source, choice: TopicChoice, config: Config) -> None:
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
