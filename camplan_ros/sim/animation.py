"""Draws a flight as a GIF: from above and from the side, with the planner's spheres, rays and path."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from camplan_ros.jit import Array
from camplan_ros.sim.backdrop import FAINT, SIDE, SOLID, TOP, Course, draw_world, turned
from camplan_ros.sim.record import Flight, Frame

MAX_FRAMES = 120
MAX_RAYS = 300
COLORS = 64
WIDTH, DPI = 9.0, 100  # inches
BACKGROUND, TEXT = "#0d1117", "#9aa5b1"
SPHERE, RAY, PATH, TRACK, VEHICLE = "#3fa7ff", "#e3b341", "#4ade80", "#ff6b81", "#ffffff"

_STYLE: dict[Any, Any] = {
    "figure.facecolor": BACKGROUND,
    "axes.facecolor": BACKGROUND,
    "axes.edgecolor": FAINT,
    "font.size": 9,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), TEXT),
}
_NO_DITHER: Any = 0  # Pillow 9.0 has no Image.Dither
_CIRCLE = np.column_stack([wave(np.linspace(0, math.tau, 25)) for wave in (np.cos, np.sin)])
_ROTORS = 0.42 * np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]])


def write_animation(flight: Flight, path: Path, title: str) -> None:
    """Plays in real time, and rests on its last picture."""
    chosen = np.linspace(0, len(flight.frames) - 1, min(len(flight.frames), MAX_FRAMES)).round()
    frames = [flight.frames[int(index)] for index in chosen]
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a title in a script that the font lacks
        pictures = list(_pictures(flight, frames, title))
    # One palette and no dithering, so that what stands still is stored once.
    palette = pictures[len(pictures) // 2].quantize(COLORS, method=2)
    first, *rest = (picture.quantize(palette=palette, dither=_NO_DITHER) for picture in pictures)
    seconds = np.append(np.diff([flight.times[frame.tick] for frame in frames]), 1.5)
    durations = [max(20, 10 * round(100 * duration)) for duration in seconds]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def _pictures(flight: Flight, frames: list[Frame], title: str) -> Iterator[Image.Image]:
    course = Course(flight)
    figure, top, side = _layout(course)
    panels = [_Panel(top, TOP, flight, course), _Panel(side, SIDE, flight, course)]
    above: dict[str, Any] = {"transform": top.transAxes, "va": "bottom"}
    name = title if len(title) <= 36 else title[:35] + "…"
    top.text(0, 1.02, name.replace("$", r"\$"), color=VEHICLE, size=12, weight="bold", **above)
    readout = top.text(1, 1.02, "", ha="right", family="monospace", animated=True, **above)
    _add_legend(figure)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    still = canvas.copy_from_bbox(figure.bbox)
    for frame in frames:
        canvas.restore_region(still)
        setpoint = flight.setpoints[frame.tick]
        readout.set_text(
            f"{setpoint.status.name.lower().replace('_', ' ')}  {flight.times[frame.tick]:5.1f} s  "
            f"{np.linalg.norm(setpoint.velocity):4.1f} m/s  clearance {flight.clearances[frame.tick]:4.2f} m"
        )
        for artist in (*panels[0].show(frame), *panels[1].show(frame), readout):
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _layout(course: Course) -> tuple[Figure, Axes, Axes]:
    """Two views at one scale, each large enough for the whole flight."""
    places = np.vstack([course.track, course.goal])
    middle, size = (places.min(axis=0) + places.max(axis=0)) / 2, np.ptp(places, axis=0) + 4
    size[0] = max(size[0], 1.8 * size[1], 3 * size[2])
    size[1] = max(size[1], 0.4 * size[0])
    left, bottom, between, header = 0.6, 0.8, 0.12, 0.42  # inches
    width, top_height, side_height = size * (WIDTH - left - 0.2) / size[0]
    height = bottom + side_height + between + top_height + header
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)
    views = []
    for axis, label, base, tall in (
        (1, "from above (m)", bottom + side_height + between, top_height),
        (2, "side (m)", bottom, side_height),
    ):
        axes = figure.add_axes((left / WIDTH, base / height, width / WIDTH, tall / height), ylabel=label)
        axes.set_xlim(middle[0] - size[0] / 2, middle[0] + size[0] / 2)
        axes.set_ylim(middle[axis] - size[axis] / 2, middle[axis] + size[axis] / 2)
        views.append(axes)
    views[0].set_xticks([])
    views[1].set_xlabel("from the start toward the goal (m)", labelpad=1)
    return figure, views[0], views[1]


def _add_legend(figure: Figure) -> None:
    keys = [
        Line2D([], [], label="true obstacles", color=SOLID, marker="o", linestyle=""),
        Line2D([], [], label="spheres", color=SPHERE, marker="o", fillstyle="none", linestyle="", ms=9),
        Line2D([], [], label="search rays", color=RAY, linewidth=1),
        Line2D([], [], label="planned path", color=PATH, linewidth=2),
        Line2D([], [], label="flown", color=TRACK, linewidth=2),
        Line2D([], [], label="goal", color=PATH, marker="*", linestyle="", ms=11),
    ]
    figure.legend(handles=keys, loc="lower center", ncol=len(keys), frameon=False, borderaxespad=0.2)


class _Panel:
    """One view, and the things that move in it."""

    def __init__(self, axes: Axes, view: list[int], flight: Flight, course: Course) -> None:
        self._view, self._course = view, course
        self._radius = flight.simulation.scene.config.vehicle.body_radius
        # From above, a column of spheres would hide its trunk, so only a thin slice is drawn.
        self._depth = self._radius / 3 if view == TOP else self._radius + 0.5
        draw_world(axes, view, flight, course)
        axes.plot(*course.goal[view], "*", color=PATH, markersize=14)
        self._spheres = PolyCollection([], facecolor=to_rgba(SPHERE, 0.1), edgecolor=SPHERE, linewidth=0.5)
        self._rays = LineCollection([], color=to_rgba(RAY, 0.6), linewidth=0.6)
        self._lines = LineCollection([], colors=[PATH, TRACK], linewidth=2)
        self._rotors = PolyCollection([], facecolor=BACKGROUND, edgecolor=VEHICLE, linewidth=1.3)
        self._moving = self._spheres, self._rays, self._lines, self._rotors
        for collection in self._moving:
            axes.add_collection(collection, autolim=False).set_animated(True)

    def show(self, frame: Frame) -> tuple[Artist, ...]:
        course, view = self._course, self._view
        centers, radii = course.local(frame.spheres[:, :3]), frame.spheres[:, 3]
        near = course.near_track(centers, view, radii + self._depth)
        self._spheres.set_verts(_circles(centers[near][:, view], radii[near]))
        rays = frame.rays[:: len(frame.rays) // MAX_RAYS + 1]
        self._rays.set_segments(list(course.local(rays)[..., view]))
        flown = course.track[: frame.tick + 1]
        self._lines.set_segments([course.local(frame.path)[:, view], flown[:, view]])
        rotors = flown[-1] + self._radius * turned(_ROTORS, frame.yaw - course.heading)
        self._rotors.set_verts(_circles(rotors[:, view], np.full(4, 0.4 * self._radius)))
        return self._moving


def _circles(centers: Array, radii: Array) -> Any:
    return centers[:, None] + radii[:, None, None] * _CIRCLE
