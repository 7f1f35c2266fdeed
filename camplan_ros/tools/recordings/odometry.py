"""The vehicle that carried a bag's sensors: its odometry, and where it went."""

from __future__ import annotations

import bisect
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from types import SimpleNamespace as Message

import numpy as np

from camplan_ros.config import Config, MountConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.odometry import LONGEST_GAP, OdometryHistory
from camplan_ros.messages.stamps import OLDEST, frame_name
from camplan_ros.messages.transforms import BASES, TransformTree, lineage
from camplan_ros.tools.recordings.bag import Bag, BagTopic
from camplan_ros.tools.recordings.topics import BagClock, TopicChoice

_SPACING = 0.2  # seconds between the places of a track
_TF_PATIENCE = 3.0  # seconds after the first scan by which tf has named every frame
_ZERO, _LEVEL = Message(x=0.0, y=0.0, z=0.0), Message(x=0.0, y=0.0, z=0.0, w=1.0)


class RecordedTrack:
    """Where the recorded vehicle was, in the world frame."""

    def __init__(self, bag: Bag, topic: BagTopic, clock: BagClock, config: Config) -> None:
        self._times: list[float] = []
        self._places: list[Array] = []
        odometry, due = OdometryHistory(config.odometry), -np.inf
        for record in bag.records([topic]):
            if record.time >= due:
                with suppress(CamplanError):
                    message = bag.message_of(record)
                    odometry.add(message, clock.time_of(record, message))
                    self._times.append(odometry.newest_stamp)
                    self._places.append(odometry.state().position)
                    due = record.time + _SPACING

    def place_at(self, time: float) -> Array | None:
        """Or its last."""
        index = min(bisect.bisect(self._times, time), len(self._times) - 1)
        return self._places[index] if self._places else None


class StationaryOdometry:
    """Fills `odometry` as a level vehicle would that stands at the origin."""

    def __init__(self, odometry: OdometryHistory, body_frame: str, start: float) -> None:
        self._odometry, self._body_frame = odometry, body_frame
        for stamp in np.arange(max(start - OLDEST, 1e-3), start, LONGEST_GAP / 2):  # for the first scans
            self.report(stamp)

    def report(self, now: float) -> None:
        odometry = Message(
            header=Message(stamp=Message(sec=now, nanosec=0), frame_id="standing_still"),
            child_frame_id=self._body_frame,
            pose=Message(pose=Message(position=_ZERO, orientation=_LEVEL)),
            twist=Message(twist=Message(linear=_ZERO, angular=_ZERO)),
        )
        self._odometry.add(odometry, now)


def standing_body(bag: Bag, choice: TopicChoice, clock: BagClock, config: Config) -> tuple[str, Config]:
    """The frame that odometry would have named, and `config` with a mount if that is the sensor's own."""
    tree, sensor = TransformTree(lambda: clock.start), frame_name(bag.first(choice.leader)[1].header.frame_id)
    for record in takewhile(
        lambda each: each.time < clock.began + _TF_PATIENCE, bag.records(choice.transforms)
    ):
        with suppress(CamplanError):
            tree.add(bag.message_of(record), static=record.is_static)
    above = lineage(sensor, tree.parents())
    body = next((frame for frame in reversed(above) if frame.endswith(BASES)), above[-1])
    if config.mount.frame:
        return body if body.endswith(BASES) else BASES[0], config
    # A mount looks ahead whatever its frame's axes, whereas an optical frame would look at the sky.
    return body, replace(config, mount=MountConfig(frame=sensor)) if body == sensor else config
