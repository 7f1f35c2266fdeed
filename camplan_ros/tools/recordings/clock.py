"""What the node's clock would have shown while a bag was recorded."""

from __future__ import annotations

import math
from typing import Any

from camplan_ros.config import Config
from camplan_ros.messages.stamps import NEWEST, OLDEST, seconds_of
from camplan_ros.tools.recordings.bag import Bag
from camplan_ros.tools.recordings.salvage import Record
from camplan_ros.tools.recordings.topics import Choice


class Clock:
    """The time of recording, unless the leading topic's stamps are on another clock, and not by design.

    They are where a simulation was recorded without use_sim_time, or a bag was recorded from another.
    `began` is the time of recording at the `start`. `note` tells the user of such a clock, or is "".
    """

    def __init__(self, bag: Bag, choice: Choice, config: Config) -> None:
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
