"""The queue for each type of message that a sensor, or the user's own detector, may send."""

from __future__ import annotations

from typing import Any, NamedTuple

from camplan_ros.config import Config, SensorConfig
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import is_deskewed, spheres_of
from camplan_ros.messages.depth import DepthQueue
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.lasers import LaserQueue
from camplan_ros.messages.message_queue import MessageQueue, TimedMessage
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.scans import PointCloudQueue, PosedScan
from camplan_ros.messages.stamps import stamp_of
from camplan_ros.world.snapshot import Spheres

CLOUD, LASER = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/LaserScan"
IMAGE, CAMERA_INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"
ODOMETRY = "nav_msgs/msg/Odometry"
QUEUES: dict[str, type[MessageQueue[PosedScan]]] = {
    CLOUD: PointCloudQueue,
    LASER: LaserQueue,
    IMAGE: DepthQueue,
}


def queue_for(
    type_name: str, sensor: str, odometry: OdometryHistory, frames: Frames, config: Config, topic: str = ""
) -> MessageQueue[PosedScan]:
    """`type_name` is one of QUEUES. Give its `take` the parameters `config.view_of(sensor)`."""
    queue = QUEUES[type_name](odometry, frames, config, sensor)
    queue.deskews &= not is_deskewed(topic)
    return queue


class Detection(NamedTuple):
    """All that the detector knew at `stamp`."""

    spheres: Spheres
    stamp: float


class DetectionQueue(MessageQueue[Detection]):
    """Velocities are over the ground, so a frame turns them, but its own motion adds nothing."""

    contents = "spheres"

    def _stamp_of(self, header: Any, last: float, now: float) -> float:
        return stamp_of(header, now)  # A detector is not the sensor, and has not its clock.

    def _check(self, cloud: Any) -> None:
        spheres_of(cloud)

    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> Detection:
        world_from_frame = self._locator.world_from(timed.frame, timed.stamp, world_from_body, sensor)
        centers, radii, velocities = spheres_of(timed.message)
        turned = velocities @ world_from_frame[:3, :3].T
        return Detection(Spheres(moved(world_from_frame, centers), radii, turned), timed.stamp)
