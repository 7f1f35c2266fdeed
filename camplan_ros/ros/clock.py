"""The node's time in plain seconds. It may be simulated: then it can stand still, restart, or never come."""

from __future__ import annotations

import math
from collections.abc import Callable

from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from camplan_ros.bounds import CLOCK_SLIP


def now_of(node: Node) -> float:
    return node.get_clock().now().nanoseconds / 1e9


def header_at(stamp: float, frame: str) -> Header:
    whole, fraction = divmod(stamp, 1)
    nanoseconds = min(round(fraction * 1e9), 999_999_999)
    return Header(stamp=Time(sec=int(whole), nanosec=nanoseconds), frame_id=frame)


def every(period: float, node: Node, callback: Callable[[], None]) -> None:
    """Call back on the steady clock, which runs even when simulated time does not."""
    node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def why_no_time(node: Node) -> str:
    """Why simulated time has not begun, and the cure; "" if it has."""
    if now_of(node) > 0:
        return ""
    topic = node.resolve_topic_name("/clock")
    if node.count_publishers(topic):
        return f"use_sim_time is true, and {topic} has not left 0. Unpause the simulation."
    return (
        f"use_sim_time is true, but nothing publishes {topic}. "
        "Bridge the simulator's clock, play the bag with --clock, or set use_sim_time to false."
    )


class ClockResets:
    """Notices when time starts again, after which every stored stamp would pass for fresh."""

    def __init__(self) -> None:
        self._latest = -math.inf

    def happened(self, now: float) -> bool:
        """True once for each step back."""
        rewound = now < self._latest - CLOCK_SLIP
        self._latest = now if rewound else max(self._latest, now)
        return rewound
