"""Draws the moments of a Reel in a viser scene."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import viser

from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.jit import Array
from camplan_ros.sim.animation import BACKGROUND, MOVER, MOVING_SPHERE, PATH, RAY, TRACK, VEHICLE
from camplan_ros.sim.backdrop import SOLID
from camplan_ros.tools.viewer.reel import Moment, Reel, at_most
from camplan_ros.tools.viewer.shapes import hulls, rgb, segments, shades

LAYERS = ("points", "solids", "spheres", "rays")
MOST_POINTS, MOST_RAYS = 300_000, 300
_ONLOOKER = np.array([-0.8, -0.65, 0.8])  # the way to the camera, in sizes of the scene
_NO_SHADOW: dict[str, Any] = {"cast_shadow": False, "receive_shadow": False}


class Stage:
    """All is drawn from the vehicle's first position: 32-bit floats cannot hold map coordinates."""

    def __init__(self, server: viser.ViserServer, reel: Reel) -> None:
        self._scene, self._origin = server.scene, reel.moments[0].position
        self._ball = hulls([icosphere(1)])
        self.layers = {name: self._scene.add_frame(f"/{name}", show_axes=False) for name in LAYERS}
        places = _samples(reel)
        self._heights = float(np.percentile(places[:, 2], 2)), float(np.percentile(places[:, 2], 98))
        self._aim(server.initial_camera, places - self._origin, reel.track - self._origin)
        self._scene.set_background_image(np.tile(rgb(BACKGROUND), (2, 2, 1)), format="png")
        self._points("/points/all", reel.points)
        self._mesh("/solids/still", hulls(reel.solids), SOLID, opacity=0.6)
        self._lines("/track", segments(reel.track), TRACK, 3)
        self._vehicle = self._add_vehicle(reel.vehicle_radius)

    def show(self, moment: Moment) -> None:
        self._vehicle.position = moment.position - self._origin
        self._vehicle.wxyz = math.cos(moment.yaw / 2), 0.0, 0.0, math.sin(moment.yaw / 2)
        self._points("/points/scan", moment.points)
        self._mesh("/solids/moving", hulls(moment.movers), MOVER)
        self._spheres(moment.spheres)
        self._lines("/rays/cast", at_most(MOST_RAYS, moment.rays), RAY, 1)
        self._lines("/path", segments(moment.path), PATH, 4)

    def _aim(self, camera: Any, places: Array, track: Array) -> None:
        bounds = np.vstack([np.percentile(places, (2, 98), axis=0), track])
        low, high = bounds.min(axis=0), bounds.max(axis=0)
        size = max(math.dist(low, high), 4.0)
        camera.look_at, camera.position = (low + high) / 2, (low + high) / 2 + size * _ONLOOKER
        camera.fov, camera.near, camera.far = math.radians(45), 0.1, max(1000.0, 10 * size)

    def _add_vehicle(self, radius: float) -> viser.FrameHandle:
        frame = self._scene.add_frame("/vehicle", axes_length=2 * radius, axes_radius=radius / 10)
        self._scene.add_icosphere("/vehicle/body", radius, color=rgb(VEHICLE), **_NO_SHADOW)
        return frame

    def _spheres(self, spheres: Array) -> None:
        centers, moves = spheres[:, :3], np.linalg.norm(spheres[:, 4:], axis=1) > 0
        colors = np.where(moves[:, None], rgb(MOVING_SPHERE), shades(centers[:, 2], self._heights, "winter"))
        self._scene.add_batched_meshes_simple(
            "/spheres/balls",
            *self._ball,
            batched_wxyzs=np.tile([1.0, 0.0, 0.0, 0.0], (len(spheres), 1)),
            batched_positions=centers - self._origin,
            batched_scales=spheres[:, 3],
            batched_colors=colors,
            lod="off",
            **_NO_SHADOW,
        )
        ahead = np.stack([centers[moves], centers[moves] + spheres[moves, 4:]], axis=1)
        self._lines("/spheres/velocities", ahead, MOVING_SPHERE, 1)

    def _points(self, name: str, points: Array) -> None:
        points = at_most(MOST_POINTS, points)
        colors = shades(points[:, 2], self._heights, "gray") if len(points) else rgb(SOLID)
        self._scene.add_point_cloud(name, points - self._origin, colors, point_size=0.04, precision="float32")

    def _mesh(self, name: str, mesh: tuple[Array, Array], color: str, opacity: float | None = None) -> None:
        vertices, faces = mesh
        look: dict[str, Any] = {"color": rgb(color), "opacity": opacity, "flat_shading": True}
        self._scene.add_mesh_simple(name, vertices - self._origin, faces, **look, **_NO_SHADOW)

    def _lines(self, name: str, ends: Array, color: str, pixels: float) -> None:
        self._scene.add_line_segments(
            name, ends - self._origin, rgb(color), thickness=pixels, thickness_units="screen"
        )


def _samples(reel: Reel) -> Array:
    """Places that show how far the scene extends."""
    some = reel.moments[:: len(reel.moments) // 10 + 1]
    parts = [part for moment in some for part in (moment.spheres[:, :3], moment.points)]
    return np.vstack([at_most(1000, part) for part in (reel.track, reel.points, *parts)])
