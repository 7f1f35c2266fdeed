"""Plays a lidar of 131,072 beams in a forest. Its one argument is the namespace of the topics."""

from __future__ import annotations

import array
import sys

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2, PointField

from camplan_ros.ros.command import catch_stop_signals
from camplan_ros.ros.simulator.vehicle_node import private_node

BEAMS, COLUMNS, RATE = 128, 1024, 10
ENDS = (0.0, 14.0)  # the x of two clearings
RADIUS = 0.25  # metres, of a trunk


def distance_to_trunks(track: np.ndarray) -> float:
    """From the nearest of (N, 2) places."""
    return np.linalg.norm(track[:, None] - _trunks(), axis=2).min() - RADIUS


def _trunks() -> np.ndarray:
    trunks = np.random.default_rng(1).uniform((-15, -20), (30, 20), (150, 2))
    return trunks[np.all([np.linalg.norm(trunks - (x, 0), axis=1) > 1.5 for x in ENDS], axis=0)]


def forest_scan(position: np.ndarray, trunks: np.ndarray, radius: float = RADIUS) -> np.ndarray:
    """What a level lidar at `position` sees of the ground and of upright trunks. A miss is NaN."""
    azimuth = np.linspace(-np.pi, np.pi, COLUMNS, endpoint=False)
    flat = np.column_stack([np.cos(azimuth), np.sin(azimuth)])
    rise = np.tan(np.radians(np.linspace(-30, 30, BEAMS)))[:, None]
    offsets = trunks - position[:2]
    along = flat @ offsets.T
    with np.errstate(invalid="ignore"):
        hits = along - np.sqrt(radius**2 - (offsets**2).sum(axis=1) + along**2)
    to_trunk = np.fmin.reduce(np.where(hits > 0, hits, np.nan), axis=1)
    reach = np.fmin(to_trunk, np.where(rise < 0, -position[2] / rise, np.nan))
    return np.dstack([reach * flat[:, 0], reach * flat[:, 1], reach * rise]).astype(np.float32)


def play(node: Node, namespace: str) -> None:
    """Scan from the newest odometry, ten times a second."""
    trunks = _trunks()
    fields = [
        PointField(name=n, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, n in enumerate("xyz")
    ]
    cloud = PointCloud2(height=BEAMS, width=COLUMNS, fields=fields, point_step=12, row_step=12 * COLUMNS)
    publisher = node.create_publisher(PointCloud2, f"{namespace}/points", 2)
    newest: dict[str, Odometry] = {}

    def scan() -> None:
        if odometry := newest.get("odom"):
            at = odometry.pose.pose.position
            cloud.header.stamp, cloud.header.frame_id = odometry.header.stamp, odometry.child_frame_id
            cloud.data = array.array("B", forest_scan(np.array([at.x, at.y, at.z]), trunks).tobytes())
            publisher.publish(cloud)

    node.create_subscription(Odometry, f"{namespace}/odom", lambda message: newest.update(odom=message), 1)
    node.create_timer(1 / RATE, scan)


def main() -> None:
    should_stop = catch_stop_signals()
    with private_node("lidar") as (node, executor):
        play(node, sys.argv[1])
        while not should_stop():
            executor.spin_once(0.1)


if __name__ == "__main__":
    main()
