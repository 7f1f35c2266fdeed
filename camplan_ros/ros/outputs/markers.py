"""Spheres, zones and rays for RViz, capped because each marker is slow to build."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from camplan_ros.jit import Array
from camplan_ros.ros.fields import filled
from camplan_ros.world.snapshot import Spheres

MOST_SPHERES = 150
MOST_RAYS = 200

_SPHERE_COLOR = ColorRGBA(r=0.95, g=0.55, b=0.15, a=0.45)
_MOVER_COLOR = ColorRGBA(r=0.9, g=0.1, b=0.6, a=0.6)
_ZONE_COLOR = ColorRGBA(r=1.0, g=0.1, b=0.1, a=0.25)
_RAY_COLOR = ColorRGBA(r=0.2, g=0.7, b=1.0, a=0.7)
_RAY_WIDTH = 0.015  # metres
_ZONE_HEIGHT = 10.0  # metres that are drawn of a zone, which has no top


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
