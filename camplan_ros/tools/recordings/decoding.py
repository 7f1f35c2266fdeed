"""Turns the bytes of a standard message into an object with the same fields as rclpy's."""

from __future__ import annotations

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from camplan_ros.errors import CamplanError

CLOUD, LASER = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/LaserScan"
IMAGE, CAMERA_INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"
ODOMETRY = "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


def decoded(data: bytes, kind: str, *, is_ros1: bool = False) -> Any:
    """Raises CamplanError."""
    types = _types(is_ros1)
    try:
        return types.deserialize_ros1(data, kind) if is_ros1 else types.deserialize_cdr(data, kind)
    except Exception as error:  # whichever the bytes happen to provoke
        raise CamplanError(f"It is damaged, or not a {kind}. Record or copy it again.") from error


@cache
def _types(is_ros1: bool) -> Typestore:
    """Not a bag's own definitions: older bags have none, and one odd type would spoil them all."""
    if not is_ros1:
        return get_typestore(Stores.ROS2_HUMBLE)
    types = get_typestore(Stores.ROS1_NOETIC)
    for kind in TRANSFORMS:
        types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return types
