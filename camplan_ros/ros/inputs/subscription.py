"""A subscription that matches its publishers' QoS, and can say why nothing comes of it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from camplan_ros.errors import CamplanError
from camplan_ros.messages.notices import without_figures
from camplan_ros.ros.clock import every, now_of

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_LOOK_PERIOD = 0.25  # seconds between looks at the graph
_PATIENCE = 3.0  # seconds of silence from a publisher before a warning
_WARNING_PERIOD = 5.0
_CLOSING_TIME = 2.0  # seconds that a publisher's process may take to close


def type_name_of(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Input:
    """Hands a topic's messages to `take`, which refuses one by raising CamplanError.

    No fixed QoS serves: a reliable subscriber gets nothing from a best-effort driver, and a
    best-effort one loses large clouds. A `command` topic, unlike a sensor's, may fall silent,
    may be latched, and has each of its refusals logged. An `optional` one need never be published.
    It takes the kind `or_else` instead, if that is what is published.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        name: str,
        take: Callable[[Any], object],
        *,
        depth: int = 1,
        command: bool = False,
        optional: bool = False,
        warns: bool = True,
        group: CallbackGroup | None = None,
        or_else: type | None = None,
    ) -> None:
        self.topic = node.resolve_topic_name(name)
        self.received = 0
        self.refused = 0
        self._node, self._kind, self._name, self._take = node, kind, name, take
        self._depth, self._command, self._optional, self._warns = depth, command, optional, warns
        self._type_name, self._group, self._other_kind = type_name_of(kind), group, or_else
        self._publishers: list[Any] = []
        self._heard_at, self._offered_at = self._clocks(), -math.inf
        self._warned_at: dict[str, float] = {}
        self._refusal = ""
        self._silence = ""
        self._reliable, self._latched = command, False
        self._subscription = self._subscribe()
        every(_LOOK_PERIOD, node, self._look)

    @property
    def trouble(self) -> str:
        """Why the topic yields nothing, in words, or "" if no reason is known."""
        if not self._publishers:
            return f"Nothing publishes {self.topic}."
        return self._silence or self._refusal

    def refuse(self, error: CamplanError, *, streams: bool = False) -> None:
        """`streams` says that a command topic is carrying a stream, whose faults repeat."""
        self.refused += 1
        self._refusal = f"Dropped a message on {self.topic}. {error}"
        fault = without_figures(str(error))[:24]
        is_due = time.monotonic() - self._warned_at.get(fault, -math.inf) > _WARNING_PERIOD
        if is_due or (self._command and not streams):
            self._warned_at[fault] = time.monotonic()
            self._warn(self._refusal)

    def _receive(self, message: Any) -> None:
        self.received += 1
        self._heard_at, self._refusal, self._silence = self._clocks(), "", ""
        try:
            self._take(message)
        except CamplanError as error:
            self.refuse(error)

    def _subscribe(self) -> Any:
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if self._reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if self._latched else DurabilityPolicy.VOLATILE,
        )
        return self._node.create_subscription(
            self._kind, self._name, self._receive, qos, callback_group=self._group
        )

    def _look(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if not self._publishers:
            self._heard_at = self._clocks()
        if self._other_kind and {each.topic_type for each in publishers} == {type_name_of(self._other_kind)}:
            self._kind, self._other_kind = self._other_kind, self._kind
            self._type_name = type_name_of(self._kind)
            self._subscribe_anew()
        self._match([each.qos_profile for each in publishers if each.topic_type == self._type_name])
        self._publishers = publishers
        silence = self._explain_silence()
        if silence and silence != self._silence:
            self._warn(silence)
        self._silence = silence

    def _match(self, offers: list[QoSProfile]) -> None:
        reliable, latched = self._command, False
        if offers:
            self._offered_at = time.monotonic()
            reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
            # Asking a known publisher for its history again would bring an old command back.
            wants_history = self._command and (self._latched or not self._publishers)
            latched = wants_history and all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
        elif time.monotonic() - self._offered_at < _CLOSING_TIME:
            return  # Fast DDS can spin for ever if it hears of a new subscription while it closes.
        if (reliable, latched) != (self._reliable, self._latched):
            self._reliable, self._latched = reliable, latched
            self._subscribe_anew()

    def _subscribe_anew(self) -> None:
        self._node.destroy_subscription(self._subscription)
        self._subscription = self._subscribe()

    def _explain_silence(self) -> str:
        types = sorted({each.topic_type for each in self._publishers})
        if types and self._type_name not in types:
            return f"{self.topic} carries {types[0]}, but must carry {self._type_name}. Remap {self._name}."
        quiet = min(now - then for now, then in zip(self._clocks(), self._heard_at, strict=True))
        is_expected = not self._command and (self.received or not self._optional)
        if not types or not is_expected or quiet < _PATIENCE:
            return ""
        silence = f"{self.topic} has a publisher, but nothing arrives. Check that it is sending."
        if self._reliable or self._kind.__name__ not in ("PointCloud2", "Image"):
            return silence
        return (
            f"{silence} Large best-effort messages get lost: make it reliable, or start it with "
            "FASTRTPS_DEFAULT_PROFILES_FILE at this package's config/fastdds_large_clouds.xml."
        )

    def _clocks(self) -> tuple[float, float]:
        """Silence must last on both: simulated time may be paused or slow, or leap."""
        return time.monotonic(), now_of(self._node)

    def _warn(self, text: str) -> None:
        if self._warns:
            self._node.get_logger().warning(text)
