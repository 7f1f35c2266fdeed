"""Draws a walk: the obstacle map with its pruned graph and the route, then height and speed over time."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from camplan_ros.tools.drawing.base import LIGHT, escaped, png_of
from camplan_ros.walkers.contact_graph import FORBIDDEN, ContactGraph
from camplan_ros.walkers.obstacle_map import ObstacleMap
from camplan_ros.walkers.solids import COLORS
from camplan_ros.walkers.terrain import Landscape, rings_of
from camplan_ros.walkers.timing import TimedWalk

_POSTURES = {"stand": "#57606a", "walk": "#0b5fd0", "climb": "#d6249f", "crawl": "#e8500c", "bend": "#7a3fd6"}
_OTHERS = ("#00838f", "#a67c00", "#8d3b2f", "#222222")
_GROUND, _GRAPH, _CLOSED = "#eef5e4", "#8c959f", "#cf222e"
_MOST_LABELS = 40


def posture_colors(walk: TimedWalk) -> dict[str, str]:
    others = cycle(_OTHERS)
    return {name: _POSTURES.get(name) or next(others) for name in dict.fromkeys(walk.path.postures)}


def picture(walk: TimedWalk, obstacles: ObstacleMap, graph: ContactGraph, title: str) -> bytes:
    """A PNG."""

    def draw(figure: Figure) -> None:
        top, heights, speeds = figure.subplots(3, gridspec_kw={"height_ratios": (6.5, 1, 1)})
        top.set_title(escaped(title), loc="left", weight="bold")
        _draw_terrain(top, obstacles.terrain)
        _draw_labels(top, obstacles)
        _draw_graph(top, graph)
        _draw_walk(top, heights, speeds, walk)
        top.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
        top.margins(0.01)
        figure.legend(
            *top.get_legend_handles_labels(), loc="upper right", ncol=8, frameon=False, columnspacing=1
        )

    return png_of(draw, (10, 8.4), LIGHT)


def _draw_terrain(axes: Axes, terrain: Landscape) -> None:
    axes.fill(*terrain.land.ground.exterior.xy, color=_GROUND)
    for layer in terrain.land.layers:
        axes.fill(*layer.outline.exterior.xy, facecolor=COLORS["rock"], edgecolor=COLORS["trunk"], alpha=0.45)
    for barrier in terrain.barriers:
        rings = rings_of(barrier.outline & terrain.land.ground)
        # A wall may close on itself, and then has a hole: all its rings are filled as one.
        joined = np.vstack([np.empty((0, 2)), *(np.vstack([ring, rings[0][0]]) for ring in rings)])
        axes.fill(*joined.T, color=COLORS["barrier" if barrier.height else "water"], linewidth=0)
    for passage in terrain.passages:
        color = "#ffffff" if passage.kind == "cave" else COLORS["wood"]
        axes.fill(*passage.strip.exterior.xy, facecolor=color, edgecolor=COLORS["trunk"], linewidth=0.6)
    for tree in terrain.trees:
        center = tuple(tree.foot[:2])
        axes.add_patch(Circle(center, tree.shade, color=COLORS["crown"], alpha=0.3, linewidth=0))
        axes.add_patch(Circle(center, tree.trunk, color=COLORS["trunk"]))


def _draw_labels(axes: Axes, obstacles: ObstacleMap) -> None:
    terrain = obstacles.terrain
    named = [(one.label, one.strip.centroid.x, one.strip.bounds[1]) for one in terrain.passages]
    named += [(one.label, one.foot[0], one.foot[1] + one.shade) for one in terrain.trees]
    ends = [(name, *end[:2]) for name, end in (("start", terrain.start), ("goal", terrain.goal))]
    for label, x, y in ends + named[:_MOST_LABELS]:
        look: dict[str, Any] = {"color": _CLOSED if label in obstacles.closed else "black", "size": 8}
        look["path_effects"] = [withStroke(linewidth=2, foreground="white")]
        text = escaped(label.removeprefix("the ").replace("'", ""))
        axes.annotate(text, (x, y), (0, -5), textcoords="offset points", ha="center", va="top", **look)


def _draw_graph(axes: Axes, graph: ContactGraph) -> None:
    for is_open, color, dashes, label in (
        (True, _GRAPH, "-", "pruned graph"),
        (False, _CLOSED, ":", "closed"),
    ):
        if lines := [edge.points[:, :2] for edge in graph.edges if (edge.cost < FORBIDDEN) == is_open]:
            look: dict[str, Any] = {"linestyles": dashes, "linewidths": 0.6 if is_open else 1.5}
            axes.add_collection(LineCollection(lines, colors=color, label=label, **look))
    axes.plot(*graph.contacts[:, :2].T, ".", color=_GRAPH, markersize=3, label="contact points")


def _draw_walk(top: Axes, heights: Axes, speeds: Axes, walk: TimedWalk) -> None:
    path, colors = walk.path, posture_colors(walk)
    speed, unlisted = np.gradient(walk.stations, path.times), set(colors) - {"stand"}
    for first, last, posture, _ in walk.stretches:
        span, color = slice(first, last + 1), colors[posture]
        label = escaped(posture) if posture in unlisted else None
        unlisted.discard(posture)
        top.plot(*path.positions[span, :2].T, color=color, linewidth=2.5, label=label)
        heights.plot(path.times[span], path.positions[span, 2], color=color)
        speeds.plot(path.times[span], speed[span], color=color)
    top.plot(*path.positions[[0, -1], :2].T, "o", color="black", markersize=4)
    highest = path.positions[:, 2].max()
    heights.set(xlim=(0, path.times[-1]), ylim=(-0.2, max(1, 1.15 * highest)), ylabel="z (m)")
    speeds.set(xlim=(0, path.times[-1]), ylim=(0, None), xlabel="time (s)", ylabel="speed (m/s)")
