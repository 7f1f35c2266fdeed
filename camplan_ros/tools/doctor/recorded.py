"""A bag, as the Capture that a listener would have made of it."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.messages.queues import CLOUD, IMAGE, LASER, ODOMETRY
from camplan_ros.messages.stamps import NEWEST, OLDEST, frame_name, seconds_of
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.tools.doctor.capture import Arrival, Capture, Stream, Unchecked, streams_of
from camplan_ros.tools.recordings.records import TRANSFORMS, BagTopic
from camplan_ros.tools.recordings.standing import standing_body, standing_odometry
from camplan_ros.tools.recordings.topics import TopicChoice

if TYPE_CHECKING:
    from camplan_ros.tools.recordings.bag import Bag

_CLOCK = "rosgraph_msgs/msg/Clock"
INPUTS = {CLOUD: "points", LASER: "scan", IMAGE: "depth"}
_LONGEST = 60.0  # seconds that are read
_PERIOD, _LEAD = 0.05, 1.0  # seconds between invented poses; and from the first of those to the first scan


class Recorded(NamedTuple):
    """`config` has a mount, if one had to be invented with the odometry."""

    capture: Capture
    tree: TransformTree
    config: Config
    notes: list[Unchecked]


def topics_of(choice: TopicChoice, config: Config) -> dict[str, BagTopic]:
    """By the node's names. Of two first sensors of a kind, it can read one."""
    further, topics = {each.name for each in config.sensors}, dict[str, BagTopic | None]()
    for name, topic, info in reversed(choice.sensors):
        key = f"sensors/{name}" if name in further else INPUTS[topic.kind]
        topics |= {key: topic, f"{key}/camera_info".removeprefix("depth/"): info}
    return {
        name: each
        for name, each in (topics | {"odom": choice.odometry, "spheres": choice.spheres}).items()
        if each
    }


def capture_of(bag: Bag, choice: TopicChoice, config: Config) -> Recorded:
    topics = topics_of(choice, config)
    names = defaultdict(str, {name: topic.name for name, topic in topics.items()} | {"/clock": "/clock"})
    streams = {stream.name: stream for stream in streams_of(config, names)}
    capture, tree = Capture(False, streams, names, is_recorded=True), TransformTree(lambda: capture.ended)
    notes = [Unchecked("bag", note) for note in choice.notes]
    wanted = [*topics.values(), *choice.transforms, *(each for each in bag.topics if each.kind == _CLOCK)]
    began = bag.first(choice.leader)[0].time
    for record in takewhile(lambda each: each.time < began + _LONGEST, bag.records(wanted)):
        with suppress(CamplanError):
            message = bag.message_of(record)
            if record.kind == _CLOCK:
                capture.ticks.append(Arrival(record.time, seconds_of(message.clock)))
            elif record.kind in TRANSFORMS and record.is_static:
                tree.add(message, static=True)
            elif record.kind in TRANSFORMS:
                capture.transforms.append(Arrival(record.time, 0.0, message))
            for stream in (each for each in streams.values() if each.topic == record.topic):
                stream.type_name, capture.ended = record.kind, record.time
                stream.add(record.time, message)
    heard = [stream for stream in streams.values() if stream.arrivals and not stream.describes]
    capture.use_sim_time = bool(capture.ticks) and any(_is_on_simulated_time(each, capture) for each in heard)
    notes += [Unchecked("bag", bag.damage)] * bool(bag.damage)
    return Recorded(capture, tree, config if choice.odometry else stand_still(capture, tree, config), notes)


def _is_on_simulated_time(stream: Stream, capture: Capture) -> bool:
    return bool(-NEWEST <= np.median(capture.simulated_time(stream.walls) - stream.stamps) <= OLDEST)


def stand_still(capture: Capture, tree: TransformTree, config: Config) -> Config:
    """Invent its odometry. Returns `config`, with a mount if no transform holds the sensor."""
    sensors = [each for each in capture.streams.values() if each.arrivals and each.group]
    if not sensors:
        return config
    for arrival in capture.transforms:
        with suppress(CamplanError):
            tree.add(arrival.message, static=False)
    body, config = standing_body(frame_name(sensors[0].arrivals[0].message.header.frame_id), tree, config)
    odom, first = capture.streams["odom"], min(each.arrivals[0].wall for each in sensors)
    walls = np.arange(first - _LEAD, capture.ended + _LEAD, _PERIOD)
    odom.type_name, odom.is_invented = ODOMETRY, True
    for wall, now in zip(walls.tolist(), capture.node_time(walls).tolist(), strict=True):
        odom.add(wall, standing_odometry(body, now))
    return config
