"""Shows what perception knows, to whoever subscribes: the topics obstacles and markers."""

from __future__ import annotations

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from camplan_ros.config import FenceConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import as_vector
from camplan_ros.jit import Array
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.ros.outputs.markers import markers_of
from camplan_ros.ros.outputs.sphere_cloud import sphere_cloud
from camplan_ros.ros.stamps import header_at
from camplan_ros.world.fence import Fence
from camplan_ros.world.snapshot import Snapshot


class Display:
    def __init__(self, node: Node, odometry: OdometryHistory, frames: Frames) -> None:
        self._odometry, self._frames = odometry, frames
        self._obstacles = node.create_publisher(PointCloud2, "obstacles", 1)
        self._markers = node.create_publisher(MarkerArray, "markers", 1)

    @property
    def wants_markers(self) -> bool:
        return self._markers.get_subscription_count() > 0

    def send_obstacles(self, snapshot: Snapshot, stamp: float) -> None:
        if self._obstacles.get_subscription_count():
            header = header_at(stamp, self._odometry.world_frame)
            self._obstacles.publish(sphere_cloud(header, *snapshot.obstacles))

    def send_markers(self, snapshot: Snapshot, rays: Array, fence: FenceConfig) -> None:
        if self.wants_markers and self._odometry:
            header = header_at(self._odometry.newest_stamp, self._odometry.world_frame)
            vehicle = self._odometry.newest_pose[:3, 3]
            zones = self._zones(fence, vehicle)
            self._markers.publish(markers_of(header, vehicle, snapshot.obstacles, rays, zones))

    def _zones(self, fence: FenceConfig, vehicle: Array) -> Array:
        """(K, 3) in the world frame. There are none to show while the status tells that tf lacks theirs."""
        try:
            world_from_fence = self._frames.world_from(fence.frame or self._odometry.world_frame)
        except CamplanError:
            return np.empty((0, 3))
        return Fence.placed(fence, world_from_fence, as_vector(vehicle)).zones
