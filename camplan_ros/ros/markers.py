"""Spheres and rays for RViz, capped because each marker is slow to build."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from camplan_ros.jit import Array

MOST_SPHERES = 150
MOST_RAYS = 200

_SPHERE_COLOR = ColorRGBA(r=0.95, g=0.55, b=0.15, a=0.45)
_RAY_COLOR = ColorRGBA(r=0.2, g=0.7, b=1.0, a=0.7)
_RAY_WIDTH = 0.015  # metres


def markers_of(header: Header, viewpoint: Array, centers: Array, radii: Array, rays: Array) -> MarkerArray:
    """The spheres nearest to `viewpoint` and the (R, 2, 3) `rays`, in place of all earlier markers."""
    nearest = np.argsort(np.linalg.norm(centers - viewpoint, axis=1) - radii)[:MOST_SPHERES]
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    markers += [_sphere(header, rank, centers[i], float(radii[i])) for rank, i in enumerate(nearest)]
    if len(rays):
        markers.append(_lines(header, rays[:MOST_RAYS]))
    return MarkerArray(markers=markers)


def _point(position: Array) -> Point:
    x, y, z = position.tolist()
    return Point(x=x, y=y, z=z)


def _sphere(header: Header, number: int, center: Array, radius: float) -> Marker:
    return Marker(
        header=header,
        ns="spheres",
        id=number,
        type=Marker.SPHERE,
        pose=Pose(position=_point(center)),
        scale=Vector3(x=2 * radius, y=2 * radius, z=2 * radius),
        color=_SPHERE_COLOR,
    )


def _lines(header: Header, rays: Array) -> Marker:
    return Marker(
        header=header,
        ns="rays",
        type=Marker.LINE_LIST,
        points=[_point(end) for end in rays.reshape(-1, 3)],
        scale=Vector3(x=_RAY_WIDTH),
        color=_RAY_COLOR,
    )
