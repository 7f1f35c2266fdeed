"""Headers, to and from plain seconds and frame names."""

from __future__ import annotations

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header

from camplan_ros.errors import CamplanError

OLDEST = 5.0  # seconds behind the node's clock
NEWEST = 0.25  # seconds ahead of it: two machines' clocks never quite agree


def now_of(node: Node) -> float:
    return node.get_clock().now().nanoseconds / 1e9


def seconds_of(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def frame_name(frame_id: str) -> str:
    """Without the leading slash that drivers from ROS 1 still write."""
    return frame_id.lstrip("/")


def header_at(stamp: float, frame: str) -> Header:
    whole, fraction = divmod(stamp, 1)
    nanoseconds = min(round(fraction * 1e9), 999_999_999)
    return Header(stamp=Time(sec=int(whole), nanosec=nanoseconds), frame_id=frame)


def stamp_of(header: Header, now: float) -> float:
    """When a message was measured, in seconds; `now` if it has no stamp. Refuses another clock's stamp."""
    stamp = seconds_of(header.stamp) or now
    if not now - OLDEST <= stamp <= now + NEWEST:
        side = "behind" if stamp < now else "ahead of"
        raise CamplanError(
            f"Its stamp is {abs(now - stamp):.2f} s {side} this node's clock, and must be on that clock. "
            "Have the driver stamp with the host's time, or set use_sim_time alike on every node."
        )
    return stamp
