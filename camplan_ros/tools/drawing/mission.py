"""A mission from above and from the side, in straight lines: no obstacle is known yet."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from camplan_ros.geometry.vectors import Vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.site import Site
from camplan_ros.missions.steps import Go, Orbit, Step
from camplan_ros.tools.drawing.base import escaped, frame_round, png_of, shortened
from camplan_ros.tools.drawing.colors import PATH, RAY, SPHERE, TRACK, VEHICLE

_MOST_LABELS = 60


def mission_png(title: str, site: Site, steps: tuple[Step, ...], tour: list[Array], start: Vector) -> bytes:
    """`tour` has the (N, 3) waypoints of each step, at least one."""

    def draw(figure: Figure) -> None:
        above, side = figure.subplots(2, gridspec_kw={"height_ratios": (3, 1)})
        way = np.vstack([start, *tour])
        travelled = np.append(0, np.hypot(*np.diff(way[:, :2], axis=0).T).cumsum())
        ends = np.cumsum([len(points) for points in tour])
        for axes, places in ((above, way[:, :2]), (side, np.column_stack([travelled, way[:, 2]]))):
            axes.plot(*places.T, color=PATH, marker="o", markersize=4, markevery=ends.tolist())
            axes.plot(*places[0], "s", color=VEHICLE, label="home")
            _label(axes, places[ends])
        shown = [way[:, :2], *_fences(above, site), *_sights(above, site, steps, way[ends])]
        frame_round(above, np.vstack(shown))
        above.legend(*_once(above), loc="upper right", framealpha=0.3)
        above.set(title=escaped(shortened(title, 80)), xlabel="x, m", ylabel="y, m")
        side.set(xlabel="metres along the way", ylabel="z, m", ymargin=0.25)

    return png_of(draw, (8, 8))


def _label(axes: Axes, places: Array) -> None:
    at = defaultdict(list)
    for index in range(0, len(places), len(places) // _MOST_LABELS + 1):
        at[tuple(places[index].round(1))].append(str(index))
    for place, names in at.items():
        axes.annotate(", ".join(names), place, xytext=(5, 5), textcoords="offset points")


def _fences(axes: Axes, site: Site) -> list[Array]:
    if not (fence := site.geofence):
        return []
    pose = site.frame_of(fence.origin)
    outlines = [moved(pose, np.pad(each, ((0, 0), (0, 1))))[:, :2] for each in fence.outlines]
    for area, outline in zip(fence.areas, outlines, strict=True):
        color, label = (SPHERE, "keep in") if area.keeps_in else (TRACK, "keep out")
        axes.fill(
            *outline.T, edgecolor=color, facecolor="none" if area.keeps_in else f"{color}44", label=label
        )
    return outlines


def _sights(axes: Axes, site: Site, steps: tuple[Step, ...], ends: Array) -> list[Array]:
    points = []
    for step, end in zip(steps, ends, strict=True):
        if place := step.look_at if isinstance(step, Go) else step.place if isinstance(step, Orbit) else None:
            points.append(np.array([site.located(place, 0.0)[:2], end[:2]]))
            axes.plot(*points[-1].T, ":x", color=RAY, markevery=[0], label="looked at")
    return points


def _once(axes: Axes) -> tuple[list, list[str]]:
    handles = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    return list(handles.values()), list(handles)
