"""Topics and their messages, as a bag has them. It imports no reader."""

from __future__ import annotations

from typing import NamedTuple

TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


class BagTopic(NamedTuple):
    name: str
    kind: str  # as in sensor_msgs/msg/LaserScan
    messages: int


class Record(NamedTuple):
    """A message as it is stored. `kind` is as in sensor_msgs/msg/LaserScan, and `time` is in seconds."""

    topic: str
    kind: str
    time: float
    data: bytes

    @property
    def is_static(self) -> bool:
        """Whether the transforms in it hold for good."""
        return self.topic.endswith("tf_static")
