"""Serves a Timeline to a browser on this machine, as a viser scene with a time slider."""

from __future__ import annotations

import html
import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import numpy as np
import viser
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from scipy.spatial import ConvexHull

from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.angles import about_z
from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.jit import Array
from camplan_ros.tools.drawing.colors import (
    BACKGROUND,
    MOVER,
    MOVING_SPHERE,
    OBSTRUCTION,
    PATH,
    RAY,
    SOLID,
    TRACK,
    VEHICLE,
)
from camplan_ros.tools.viewer.timeline import Keyframe, Timeline, at_most

_LOOPBACK = "127.0.0.1"
_STEP = 0.1  # seconds, of the slider and of playing
LAYERS = ("points", "solids", "spheres", "rays")
MOST_POINTS, MOST_RAYS = 300_000, 300
_TO_CAMERA = np.array([-0.8, -0.65, 0.8])  # the direction to the camera, in sizes of the scene
_FROM_BEHIND = np.array([-0.65, -0.2, 0.75])
_NO_STOP = "none"
_NO_SHADOW: dict[str, Any] = {"cast_shadow": False, "receive_shadow": False}


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Viser would publish the view through a relay on the internet."""


class Page:
    """Served on a free port from its construction until `close`."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._lock = timeline, threading.Lock()
        self._shown: Keyframe | None = None
        self._times = np.array([keyframe.time for keyframe in timeline.keyframes])
        with redirect_stdout(StringIO()):  # viser's banner
            self._server = _PrivateServer(host=_LOOPBACK, port=0, label="camplan", verbose=False)
        self._scene = ViewerScene(self._server, timeline)
        if timeline.opens_at is not None:
            self._scene.close_in(self._server.initial_camera, self._keyframe_at(timeline.opens_at))
        self._add_controls(self._server.gui)
        self._show()

    @property
    def url(self) -> str:
        return f"http://{self._server.get_host()}:{self._server.get_port()}"

    def serve(self) -> None:
        """Play whenever the user asks for it, until interrupted."""
        while True:
            time.sleep(_STEP)
            if self._playing.value:
                is_over = self._slider.value >= self._slider.max
                later = round(self._slider.value + _STEP, 1)
                self._slider.value = self._slider.min if is_over else later

    def close(self) -> None:
        with redirect_stdout(StringIO()):
            self._server.stop()

    def _add_controls(self, gui: viser.GuiApi) -> None:
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        gui.add_html(_paragraph(self._timeline.title))
        first, last = round(float(self._times[0]), 1), round(float(self._times[-1]), 1)
        opens_at = self._timeline.opens_at
        opening = first if opens_at is None else min(max(round(opens_at, 1), first), last)
        self._slider: Any = gui.add_slider("time (s)", first, max(last, first + _STEP), _STEP, opening)
        self._slider.on_update(lambda _: self._show())
        self._playing: Any = gui.add_checkbox("play", False)
        if self._timeline.stops:
            gui.add_dropdown("go to stop", [_NO_STOP, *self._timeline.stops]).on_update(self._go_to_stop)
        for name, layer in self._scene.layers.items():
            gui.add_checkbox(name, True).on_update(_switch(layer))
        self._caption = gui.add_html("")

    def _go_to_stop(self, event: Any) -> None:
        if (time := self._timeline.stops.get(event.target.value)) is not None:
            self._playing.value, self._slider.value = False, round(time, 1)
            for client in self._server.get_clients().values():
                self._scene.close_in(client.camera, self._keyframe_at(time))

    def _keyframe_at(self, time: float) -> Keyframe:
        return self._timeline.keyframes[int(np.abs(self._times - time).argmin())]

    def _show(self) -> None:
        with self._lock, self._server.atomic():
            if (keyframe := self._keyframe_at(self._slider.value)) is not self._shown:
                self._shown = keyframe
                self._scene.show(keyframe)
                self._caption.content = _paragraph(keyframe.caption)


def _switch(layer: viser.FrameHandle) -> Callable[[Any], None]:
    def switch(event: Any) -> None:
        layer.visible = event.target.value

    return switch


def _paragraph(text: str) -> str:
    style = "margin: 0.5em 0.8em; font-size: 0.85em; white-space: pre-line; overflow-wrap: anywhere"
    return f'<p style="{style}">{html.escape(text)}</p>'


class ViewerScene:
    """All is drawn from the vehicle's first position: 32-bit floats cannot hold map coordinates."""

    def __init__(self, server: viser.ViserServer, timeline: Timeline) -> None:
        self._scene, self._origin = server.scene, timeline.keyframes[0].position
        self._ball = hulls([icosphere(1)])
        self.layers = {name: self._scene.add_frame(f"/{name}", show_axes=False) for name in LAYERS}
        places = _samples(timeline)
        self._heights = float(np.percentile(places[:, 2], 2)), float(np.percentile(places[:, 2], 98))
        self._aim(server.initial_camera, places - self._origin, timeline.track - self._origin)
        self._scene.set_background_image(np.tile(rgb(BACKGROUND), (2, 2, 1)), format="png")
        self._points("/points/all", timeline.points)
        self._mesh("/solids/still", hulls(timeline.solids), SOLID, opacity=0.6)
        self._lines("/track", segments(timeline.track), TRACK, 3)
        self._vehicle = self._add_vehicle(timeline.vehicle)
        self._mark = self._scene.add_icosphere(
            "/obstruction/place", 0.08, color=rgb(OBSTRUCTION), **_NO_SHADOW
        )

    def show(self, keyframe: Keyframe) -> None:
        self._vehicle.position = keyframe.position - self._origin
        self._vehicle.wxyz = math.cos(keyframe.yaw / 2), 0.0, 0.0, math.sin(keyframe.yaw / 2)
        self._points("/points/scan", keyframe.points)
        self._mesh("/solids/moving", hulls(keyframe.movers), MOVER)
        self._spheres(keyframe.spheres)
        self._lines("/rays/cast", at_most(MOST_RAYS, keyframe.rays), RAY, 1)
        self._lines("/path", segments(keyframe.path), PATH, 4)
        found = keyframe.obstruction
        self._lines("/obstruction/span", found.span[None] if found else np.empty((0, 2, 3)), OBSTRUCTION, 8)
        self._mark.visible = found is not None
        self._mark.position = (found.place if found else keyframe.position) - self._origin

    def close_in(self, camera: Any, keyframe: Keyframe) -> None:
        """From above and behind, on the vehicle and what stops it."""
        place = keyframe.obstruction.place if keyframe.obstruction else keyframe.position
        middle = (keyframe.position + place) / 2 - self._origin
        x, y, _ = place - keyframe.position
        back = about_z(math.atan2(y, x) if math.hypot(x, y) > 0.1 else keyframe.yaw) @ _FROM_BEHIND
        camera.position = middle + (4.0 + math.dist(keyframe.position, place)) * back
        camera.look_at = middle

    def _aim(self, camera: Any, places: Array, track: Array) -> None:
        bounds = np.vstack([np.percentile(places, (2, 98), axis=0), track])
        low, high = bounds.min(axis=0), bounds.max(axis=0)
        size = max(math.dist(low, high), 4.0)
        camera.look_at, camera.position = (low + high) / 2, (low + high) / 2 + size * _TO_CAMERA
        camera.fov, camera.near, camera.far = math.radians(45), 0.1, max(1000.0, 10 * size)

    def _add_vehicle(self, vehicle: VehicleConfig) -> viser.FrameHandle:
        radius, look = vehicle.body_radius, {"color": rgb(VEHICLE), **_NO_SHADOW}
        frame = self._scene.add_frame("/vehicle", axes_length=2 * radius, axes_radius=radius / 10)
        if vehicle.wheeled and vehicle.length:
            size = vehicle.length, vehicle.width, vehicle.standing_height
            self._scene.add_box(
                "/vehicle/body", dimensions=size, position=(vehicle.offset, 0, size[2] / 2), **look
            )
        else:
            self._scene.add_icosphere("/vehicle/body", radius, **look)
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


def _samples(timeline: Timeline) -> Array:
    """Places that show how far the scene extends."""
    some = timeline.keyframes[:: len(timeline.keyframes) // 10 + 1]
    parts = [part for keyframe in some for part in (keyframe.spheres[:, :3], keyframe.points)]
    return np.vstack([at_most(1000, part) for part in (timeline.track, timeline.points, *parts)])


def hulls(shapes: Iterable[Array]) -> tuple[Array, Array]:
    """One mesh of the convex hulls of (V, 3) points: its vertices, and its faces, wound outwards."""
    vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), int)], 0
    for points in shapes:
        hull = ConvexHull(points, qhull_options="QJ")
        a, b, c = points[hull.simplices].transpose(1, 0, 2)
        outwards = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) > 0
        faces.append(np.where(outwards[:, None], hull.simplices, hull.simplices[:, ::-1]) + count)
        vertices.append(points)
        count += len(points)
    return np.vstack(vertices), np.vstack(faces)


def segments(line: Array) -> Array:
    """The (K - 1, 2, 3) legs between (K, 3) points."""
    return np.stack([line[:-1], line[1:]], axis=1)


def rgb(color: str) -> Array:
    return (255 * np.array(to_rgb(color))).astype(np.uint8)


def shades(values: Array, span: tuple[float, float], palette: str) -> Array:
    """(N, 3) bytes, from the brighter part of a Matplotlib palette."""
    shares = np.clip((values - span[0]) / max(span[1] - span[0], 0.1), 0, 1)
    return np.asarray(colormaps[palette](0.45 + 0.55 * shares, bytes=True))[:, :3]
