"""Draws a flight as a GIF, with the planner's spheres, rays and path. Wheels are seen from above alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from camplan_ros.geometry.angles import wrapped
from camplan_ros.jit import Array
from camplan_ros.sim.flight import Flight, Frame
from camplan_ros.sim.worlds import Footprint
from camplan_ros.tools.drawing.base import DARK, SIDE, TOP, escaped, gif_of, paletted, shortened, styled
from camplan_ros.tools.drawing.colors import (
    BACKGROUND,
    MOVER,
    MOVING_SPHERE,
    PATH,
    RAY,
    SOLID,
    SPHERE,
    TRACK,
    VEHICLE,
)
from camplan_ros.tools.drawing.scenery import PlotFrame, draw_scenery, outlines, turned

MAX_FRAMES = 120
MAX_RAYS = 300
COLORS = 64
WIDTH, DPI = 9.0, 100  # inches
SIGHT, NO_SIGHT = "#ffffff", "#ff2d2d"
ARROW_TIME = 1.0  # seconds of travel that an arrow shows
ARROW_SPACING = 0.8  # metres: a walker is many spheres, which share an arrow
PRINT_TURN = 0.7  # radians from one footprint that is left behind to the next

_CIRCLE = np.column_stack([wave(np.linspace(0, math.tau, 25)) for wave in (np.cos, np.sin)])
_ARROW = np.array([[0, 0], [1, 0], [0.8, 0.1], [1, 0], [0.8, -0.1]])
_WEDGE = np.array([[0.75, 0, 0], [0, 0.55, 0], [0, -0.55, 0]])
_ROTORS = 0.42 * np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]])


def write_animation(flight: Flight, path: Path, title: str) -> None:
    """Plays in real time, and rests on its last picture."""
    chosen = np.linspace(0, len(flight.frames) - 1, min(len(flight.frames), MAX_FRAMES)).round()
    frames = [flight.frames[int(index)] for index in chosen]
    with styled(DARK):
        pictures = list(_pictures(flight, frames, title))
    palette = pictures[len(pictures) // 2].quantize(COLORS, method=2)
    seconds = np.append(np.diff([flight.times[frame.tick] for frame in frames]), 1.5)
    durations = [max(20, 10 * round(100 * duration)) for duration in seconds]
    path.write_bytes(gif_of((paletted(picture, palette) for picture in pictures), durations))


def _pictures(flight: Flight, frames: list[Frame], title: str) -> Iterator[Image.Image]:
    plot = PlotFrame(flight)
    wheeled = flight.simulation.scene.config.vehicle.wheeled
    figure, views = _layout(plot, with_side=not wheeled)
    panels = [_Panel(axes, view, flight, plot) for axes, view in zip(views, (TOP, SIDE), strict=False)]
    top = views[0]
    above: dict[str, Any] = {"transform": top.transAxes, "va": "bottom"}
    top.text(0, 1.02, escaped(shortened(title, 36)), color=VEHICLE, size=12, weight="bold", **above)
    readout = top.text(1, 1.02, "", ha="right", family="monospace", animated=True, **above)
    _add_legend(figure, frames, follows=bool(len(plot.walk)), wheeled=wheeled)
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
        for artist in (*(layer for panel in panels for layer in panel.show(frame)), readout):
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _layout(plot: PlotFrame, *, with_side: bool) -> tuple[Figure, list[Axes]]:
    """The view from above, then that from the side, at one scale and large enough for the whole flight."""
    places = np.vstack([plot.track, plot.walk if len(plot.walk) else plot.goal])
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    size = np.ptp(places, axis=0) + (4 if with_side else 5)
    size[0] = max(size[0], 1.8 * size[1], 3 * size[2])
    size[1] = max(size[1], (0.4 if with_side else 0.5) * size[0])
    left, bottom, between, header = 0.6, 0.8, 0.12, 0.42  # inches
    width, top_height, side_height = size * (WIDTH - left - 0.2) / size[0]
    below = side_height + between if with_side else 0.0
    height = bottom + below + top_height + header
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)
    views = []
    rows = [(1, "from above (m)", bottom + below, top_height), (2, "side (m)", bottom, side_height)]
    for axis, label, base, tall in rows[: 1 + with_side]:
        axes = figure.add_axes((left / WIDTH, base / height, width / WIDTH, tall / height), ylabel=label)
        axes.set_xlim(middle[0] - size[0] / 2, middle[0] + size[0] / 2)
        axes.set_ylim(middle[axis] - size[axis] / 2, middle[axis] + size[axis] / 2)
        views.append(axes)
    if with_side:
        views[0].set_xticks([])
    end = "the subject's last place" if len(plot.walk) else "the goal"
    views[-1].set_xlabel(f"from the start toward {end} (m)", labelpad=1)
    return figure, views


def _add_legend(figure: Figure, frames: list[Frame], *, follows: bool, wheeled: bool) -> None:
    """It names what moves only where the flight has any."""
    disc: dict[str, Any] = {"marker": "o", "linestyle": ""}
    ring: dict[str, Any] = disc | {"fillstyle": "none", "ms": 9}
    keys = [Line2D([], [], label="true obstacles", color=SOLID, **disc)]
    if any(frame.movers for frame in frames):
        keys.append(
            Line2D([], [], label="subject, movers" if follows else "true movers", color=MOVER, **disc)
        )
    keys.append(Line2D([], [], label="spheres", color=SPHERE, **ring))
    if any(frame.spheres[:, 4:].any() for frame in frames):
        keys.append(Line2D([], [], label=f"moving, {ARROW_TIME:g} s ahead", color=MOVING_SPHERE, **ring))
    keys += [
        Line2D([], [], label="search rays", color=RAY, linewidth=1),
        Line2D([], [], label="planned path", color=PATH, linewidth=2),
        Line2D([], [], label="driven" if wheeled else "flown", color=TRACK, linewidth=2),
        Line2D([], [], label="sight", color=SIGHT, linewidth=1)
        if follows
        else Line2D([], [], label="goal", color=PATH, marker="*", linestyle="", ms=11),
    ]
    spacing: dict[str, Any] = {
        "borderaxespad": 0.2,
        "columnspacing": 1.2,
        "handlelength": 1.2,
        "handletextpad": 0.5,
    }
    figure.legend(handles=keys, loc="lower center", ncol=len(keys), frameon=False, **spacing)


class _Panel:
    """One view, and the things that move in it."""

    def __init__(self, axes: Axes, view: list[int], flight: Flight, plot: PlotFrame) -> None:
        self._view, self._plot = view, plot
        self._vehicle = flight.simulation.scene.config.vehicle
        self._radius = self._vehicle.body_radius
        # From above, a column of spheres would hide its trunk, so only a thin slice is drawn.
        self._depth = self._radius / 3 if view == TOP else self._radius + 0.5
        if self._vehicle.wheeled:
            self._depth = self._vehicle.standing_height
        draw_scenery(axes, view, flight, plot)
        if len(plot.walk):
            axes.plot(*plot.walk[:, view].T, ":", color=MOVER, linewidth=1, zorder=0.5)
        else:
            axes.plot(*plot.goal[view], "*", color=PATH, markersize=14)
        self._in_view, self._sight = flight.score.in_view, LineCollection([], linewidth=1)
        self._movers = PolyCollection([], facecolor=to_rgba(MOVER, 1 if view == TOP else 0.5))
        self._still_spheres, self._moving_spheres = (
            PolyCollection([], facecolor=to_rgba(color, 0.1), edgecolor=color, linewidth=0.5)
            for color in (SPHERE, MOVING_SPHERE)
        )
        self._arrows = LineCollection([], color=MOVING_SPHERE, linewidth=1.5)
        self._rays = LineCollection([], color=to_rgba(RAY, 0.6), linewidth=0.6)
        self._lines = LineCollection([], colors=[PATH, TRACK], linewidth=2)
        self._body = PolyCollection([], facecolor=BACKGROUND, edgecolor=VEHICLE, linewidth=1.3)
        self._prints = PolyCollection([], facecolor="none", edgecolor=to_rgba(TRACK, 0.55), linewidth=0.7)
        self._stops = _footprints(flight, plot) if self._vehicle.wheeled else {}
        spheres, lines = (self._still_spheres, self._moving_spheres), (self._lines, self._sight)
        self._layers = self._prints, self._movers, *spheres, self._rays, self._arrows, *lines, self._body
        for collection in self._layers:
            axes.add_collection(collection, autolim=False).set_animated(True)

    def show(self, frame: Frame) -> tuple[Artist, ...]:
        plot, view = self._plot, self._view
        beside = math.inf if len(plot.walk) else 1.0  # a subject shows from any distance
        self._movers.set_verts(list(outlines(frame.movers, view, plot, beside)))
        self._show_spheres(frame.spheres)
        rays = frame.rays[:: len(frame.rays) // MAX_RAYS + 1]
        self._rays.set_segments(list(plot.local(rays)[..., view]))
        flown = plot.track[: frame.tick + 1]
        self._lines.set_segments([plot.local(frame.path)[:, view], flown[:, view]])
        if len(plot.walk):
            self._sight.set_segments([np.array([flown[-1], plot.walk[frame.tick]])[:, view]])
            self._sight.set_color(SIGHT if self._in_view[frame.tick] else NO_SIGHT)
        self._prints.set_verts([outline for tick, outline in self._stops.items() if tick <= frame.tick])
        self._body.set_verts(self._body_shapes(flown[-1], frame.yaw - plot.heading))
        return self._layers

    def _body_shapes(self, position: Array, yaw: float) -> Any:
        """A drone's rotors; or the footprint, with a wedge that points forward."""
        if not self._vehicle.wheeled:
            rotors = position + self._radius * turned(_ROTORS, yaw)
            return _circles(rotors[:, self._view], np.full(4, 0.4 * self._radius))
        body = Footprint.of(self._vehicle, position, yaw)
        wedge = turned(_WEDGE * np.append(body.halves + body.rounding, 0), yaw)
        return [_outline(body), body.center + wedge[:, TOP]]

    def _show_spheres(self, spheres: Array) -> None:
        plot, view = self._plot, self._view
        centers, radii = plot.local(spheres[:, :3]), spheres[:, 3]
        near, moves = plot.near_track(centers, view, radii + self._depth), spheres[:, 4:].any(axis=1)
        for collection, shown in (self._still_spheres, near & ~moves), (self._moving_spheres, near & moves):
            collection.set_verts(_circles(centers[shown][:, view], radii[shown]))
        runs = ARROW_TIME * turned(spheres[near & moves, 4:], -plot.heading)
        self._arrows.set_segments(list(_arrows(centers[near & moves][:, view], runs[:, view])))


def _footprints(flight: Flight, plot: PlotFrame) -> dict[int, Array]:
    """Outlines by their ticks, each a stride from the last, or turned well away from it."""
    vehicle = flight.simulation.scene.config.vehicle
    bodies: dict[int, Footprint] = {}
    last = None
    for frame in flight.frames:
        body = Footprint.of(vehicle, plot.track[frame.tick], frame.yaw - plot.heading)
        stride = math.dist(body.center, last.center) / (3 * vehicle.body_radius) if last else 1
        if stride >= 1 or (last and abs(wrapped(body.yaw - last.yaw)) > PRINT_TURN):
            bodies[frame.tick] = last = body
    return {tick: _outline(body) for tick, body in bodies.items()}


def _outline(body: Footprint) -> Array:
    return body.center + body.rounding * _CIRCLE if body.rounding else body.corners


def _arrows(tails: Array, runs: Array) -> Iterator[Array]:
    """Lines that draw (N, 2) arrows, with one for each group of tails that lie together."""
    while len(tails):
        together = np.linalg.norm(tails - tails[0], axis=1) < ARROW_SPACING
        tail, (dx, dy) = tails[together].mean(axis=0), runs[together].mean(axis=0)
        yield tail + _ARROW @ np.array([[dx, dy], [-dy, dx]])
        tails, runs = tails[~together], runs[~together]


def _circles(centers: Array, radii: Array) -> Any:
    return centers[:, None] + radii[:, None, None] * _CIRCLE
