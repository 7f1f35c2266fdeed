"""Shows what perception knows, to whoever subscribes: the topics obstacles and markers."""

from __future__ import annotations

import array
import sys
import textwrap
from functools import partial
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from camplan_ros.config import FenceConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import as_vector
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import SPHERE_FIELDS
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.fields import filled
from camplan_ros.state import Obstruction
from camplan_ros.world.fence import Fence
from camplan_ros.world.snapshot import Snapshot, Spheres

MOST_SPHERES = 150  # Each marker is slow to build.
MOST_RAYS = 200

_SPHERE_COLOR = ColorRGBA(r=0.95, g=0.55, b=0.15, a=0.45)
_MOVER_COLOR = ColorRGBA(r=0.9, g=0.1, b=0.6, a=0.6)
_ZONE_COLOR = ColorRGBA(r=1.0, g=0.1, b=0.1, a=0.25)
_RAY_COLOR = ColorRGBA(r=0.2, g=0.7, b=1.0, a=0.7)
_OBSTRUCTION_COLOR = ColorRGBA(r=1.0, g=0.2, b=0.2, a=1.0)
_RAY_WIDTH, _SPAN_WIDTH = 0.015, 0.04  # metres
_WORDS_UP, _WORDS_HEIGHT, _WORDS_WIDTH = 0.7, 0.15, 40  # metres, metres and letters
_ZONE_HEIGHT = 10.0  # metres that are drawn of a zone, which has no top


class Overlay(NamedTuple):
    """What the tick adds to the markers."""

    rays: Array = np.empty((0, 2, 3))
    obstruction: Obstruction | None = None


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

    def send_markers(self, snapshot: Snapshot, overlay: Overlay, fence: FenceConfig) -> None:
        if self.wants_markers and self._odometry:
            header = header_at(self._odometry.newest_stamp, self._odometry.world_frame)
            vehicle = self._odometry.newest_pose[:3, 3]
            zones = self._zones(fence, vehicle)
            markers = markers_of(header, vehicle, snapshot.obstacles, overlay.rays, zones)
            markers.markers += _obstruction(header, overlay.obstruction) if overlay.obstruction else []
            self._markers.publish(markers)

    def _zones(self, fence: FenceConfig, vehicle: Array) -> Array:
        """(K, 3) in the world frame. There are none to show while the status tells that tf lacks theirs."""
        try:
            world_from_fence = self._frames.world_from(fence.frame or self._odometry.world_frame)
        except CamplanError:
            return np.empty((0, 3))
        return Fence.placed(fence, world_from_fence, as_vector(vehicle)).zones


def markers_of(header: Header, vehicle: Array, spheres: Spheres, rays: Array, zones: Array) -> MarkerArray:
    """The spheres nearest to `vehicle`, moving ones first, the (K, 3) `zones` and the (R, 2, 3) `rays`.

    They replace all earlier markers.
    """
    centers, radii, velocities = spheres
    moves = np.linalg.norm(velocities, axis=1) > 0
    shown = np.lexsort((np.linalg.norm(centers - vehicle, axis=1) - radii, ~moves))[:MOST_SPHERES]
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    markers += [_sphere(header, rank, centers[i], float(radii[i]), moves[i]) for rank, i in enumerate(shown)]
    markers += [_zone(header, number, zone, float(vehicle[2])) for number, zone in enumerate(zones)]
    if len(rays):
        markers.append(_lines(header, rays[:MOST_RAYS]))
    return MarkerArray(markers=markers)


def _sphere(header: Header, number: int, center: Array, radius: float, moves: bool) -> Marker:
    return Marker(
        header=header,
        ns="movers" if moves else "spheres",
        id=number,
        type=Marker.SPHERE,
        pose=Pose(position=filled(Point, center)),
        scale=Vector3(x=2 * radius, y=2 * radius, z=2 * radius),
        color=_MOVER_COLOR if moves else _SPHERE_COLOR,
    )


def _zone(header: Header, number: int, zone: Array, height: float) -> Marker:
    x, y, radius = zone.tolist()
    return Marker(
        header=header,
        ns="zones",
        id=number,
        type=Marker.CYLINDER,
        pose=Pose(position=Point(x=x, y=y, z=height)),
        scale=Vector3(x=2 * radius, y=2 * radius, z=_ZONE_HEIGHT),
        color=_ZONE_COLOR,
    )


def _lines(header: Header, rays: Array) -> Marker:
    return Marker(
        header=header,
        ns="rays",
        type=Marker.LINE_LIST,
        points=[filled(Point, end) for end in rays.reshape(-1, 3)],
        scale=Vector3(x=_RAY_WIDTH),
        color=_RAY_COLOR,
    )


def _obstruction(header: Header, found: Obstruction) -> list[Marker]:
    """A ball on the place, its span, and the words above it."""
    marker = partial(Marker, header=header, ns="obstruction", color=_OBSTRUCTION_COLOR)
    place, above = (Pose(position=filled(Point, np.add(found.place, (0, 0, up)))) for up in (0.0, _WORDS_UP))
    words = textwrap.fill(found.text, _WORDS_WIDTH)
    return [
        marker(id=0, type=Marker.SPHERE, pose=place, scale=filled(Vector3, [4 * _SPAN_WIDTH] * 3)),
        marker(
            id=1,
            type=Marker.LINE_LIST,
            points=[filled(Point, end) for end in found.span],
            scale=Vector3(x=_SPAN_WIDTH),
        ),
        marker(id=2, type=Marker.TEXT_VIEW_FACING, pose=above, text=words, scale=Vector3(z=_WORDS_HEIGHT)),
    ]


def sphere_cloud(header: Header, centers: Array, radii: Array, velocities: Array) -> PointCloud2:
    """One point a sphere, with the float32 fields x y z radius vx vy vz."""
    return cloud_of(header, SPHERE_FIELDS, np.column_stack([centers, radii, velocities]).astype(np.float32))


def cloud_of(header: Header, names: tuple[str, ...], rows: Array) -> PointCloud2:
    """A point for each of the `rows` of floats, whose columns have those `names`."""
    datatype = PointField.FLOAT32 if rows.itemsize == 4 else PointField.FLOAT64
    fields = [
        PointField(name=name, offset=rows.itemsize * column, datatype=datatype, count=1)
        for column, name in enumerate(names)
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=fields,
        is_bigendian=sys.byteorder == "big",
        point_step=rows.itemsize * len(fields),
        row_step=rows.nbytes,
        data=array.array("B", rows.tobytes()),
        is_dense=True,
    )
