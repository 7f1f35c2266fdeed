"""The queue for each type of message that a sensor may send."""

from __future__ import annotations

from camplan_ros.config import Config
from camplan_ros.messages.cloud_queue import CloudQueue
from camplan_ros.messages.clouds import is_deskewed
from camplan_ros.messages.depth_queue import DepthQueue
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.lasers import LaserQueue
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.scans import Scan, ScanQueue

QUEUES: dict[str, type[CloudQueue[Scan]]] = {
    "sensor_msgs/msg/PointCloud2": ScanQueue,
    "sensor_msgs/msg/LaserScan": LaserQueue,
    "sensor_msgs/msg/Image": DepthQueue,
}


def queue_for(
    type_name: str, sensor: str, odometry: OdometryHistory, frames: Frames, config: Config, topic: str = ""
) -> CloudQueue[Scan]:
    """`type_name` is one of QUEUES. Give its `take` the parameters `config.view_of(sensor)`."""
    queue = QUEUES[type_name](odometry, frames, config, sensor)
    queue.deskews &= not is_deskewed(topic)
    return queue
