"""A replay's report with its plots: one HTML file that needs no other, and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import cKDTree

from camplan_ros.config import Config
from camplan_ros.jit import Array
from camplan_ros.tools.drawing.base import dots, escaped, frame_round, png_of, shortened
from camplan_ros.tools.drawing.colors import (
    BACKGROUND,
    FAINT,
    OBSTRUCTION,
    PATH,
    RAY,
    SOLID,
    SPHERE,
    TEXT,
    TRACK,
)
from camplan_ros.tools.drawing.moments import (
    at_height,
    draw_outline,
    draw_spheres,
    picture_of_movers,
    picture_of_stop,
)
from camplan_ros.tools.recordings.log import Log
from camplan_ros.tools.recordings.records import BagTopic
from camplan_ros.tools.recordings.stops import MOST_PICTURED
from camplan_ros.tools.viewer.timeline import Keyframe, at_most

_HEAD = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<style>
body {{ background: {BACKGROUND}; color: {SOLID}; font: 15px sans-serif; max-width: 90em; margin: 1em auto }}
img {{ max-width: 100% }}
td {{ padding: 0.15em 1.5em 0.15em 0; vertical-align: top }}
.warning {{ color: {RAY} }}
</style>"""
_PLOTTED = "The place from above, and plots of speed, clearance, status and timing"
_MOST_DOTS, _MOST_PANELS = 200_000, 4
_NUMBER: dict[str, Any] = {
    "color": BACKGROUND,
    "size": 8,
    "weight": "bold",
    "xytext": (-12, 12),
    "textcoords": "offset points",
    "va": "center",
    "bbox": {"boxstyle": "circle,pad=0.15", "color": OBSTRUCTION},
}


def report_of(log: Log, config: Config, title: str, topics: Iterable[BagTopic]) -> bytes:
    statuses = [(status.name, f"{share:.1%}", log.reasons[status]) for status, share in log.shares.items()]
    parts = [
        _HEAD,
        f"<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in (*log.warnings, log.guess) if warning),
        _image(plots_of(log, config), _PLOTTED),
        *_timeline(log, config),
        *_movers(log, config),
        _table("Figures", log.figures.items()),
        _table("Status", statuses),
        _table("Topics", [(each.name, each.kind, f"{each.messages:,} messages") for each in topics]),
        _table("Parameters that differ from the defaults", list(config.changes().items()) or [("none", "")]),
    ]
    return "\n".join(parts).encode(errors="replace")


def _timeline(log: Log, config: Config) -> Iterator[str]:
    if recorded := log.recorded.stops:
        yield _table(
            "Stops that were recorded",
            [(each.heading, each.reason, log.verdict_on(each)) for each in recorded],
        )
    yield "<h2>Timeline of the replay's stops</h2>"
    if not log.replayed.stops:
        yield "<p>It has none.</p>"
    for number, stop in enumerate(log.replayed.stops, 1):
        yield f'<section id="stop-{number}"><h3>{number}. {escape(stop.heading)}</h3>'
        yield f"<p>{escape(stop.reason)}</p>"
        if keyframe := stop.keyframe:
            track = np.array([each.position for each in log.moments if each.time <= keyframe.time])
            yield _image(picture_of_stop(keyframe, track, config.vehicle), f"Stop {number}, from above")
            yield f"<p>To see it in 3D, add <code>--view --at {keyframe.time:.1f}</code> to the command.</p>"
        yield "</section>"


def _movers(log: Log, config: Config) -> Iterator[str]:
    """From each part of the replay, the moment at which the most moves."""
    counts = np.array([np.count_nonzero(each.spheres[:, 4:].any(axis=1)) for each in log.keyframes])
    (lively,) = np.nonzero(counts)
    if len(lively):
        parts = np.array_split(lively, min(len(lively) // 10 + 1, _MOST_PANELS))
        keyframes = [log.keyframes[part[counts[part].argmax()]] for part in parts]
        yield "<h2>What moved</h2>"
        yield _image(picture_of_movers(keyframes, config.vehicle), "What moved, at a few moments")


def _image(png: bytes, words: str) -> str:
    return f'<img alt="{words}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def _table(heading: str, rows: Iterable[Iterable[object]]) -> str:
    lines = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
    return f"<h2>{heading}</h2>\n<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def plots_of(log: Log, config: Config) -> bytes:
    """A PNG."""
    return png_of(lambda figure: _draw(figure, log, config), (13, 7.5))


def _draw(figure: Figure, log: Log, config: Config) -> None:
    grid = figure.add_gridspec(4, 2, width_ratios=(1, 1.1))
    place, first = figure.add_subplot(grid[:, 0]), figure.add_subplot(grid[0, 1])
    clearance, status, timing = (figure.add_subplot(grid[row, 1], sharex=first) for row in (1, 2, 3))
    _draw_place(place, log, config)
    _draw_speed(first, log, config)
    _draw_clearance(clearance, log, config)
    _draw_status(status, log, config)
    _draw_timing(timing, log, config)
    for axes in (place, first, clearance, status, timing):
        axes.legend(loc="upper right", ncol=3, fontsize=8, facecolor=BACKGROUND, edgecolor=FAINT)


def _draw_place(axes: Axes, log: Log, config: Config) -> None:
    """What moves, or stood only for a while, is left to the moments."""
    last = log.keyframes[-1]
    spheres = _standing(log.keyframes)
    points = np.vstack([at_height(each, each.position[2])[0] for each in log.keyframes])
    points = at_most(_MOST_DOTS, points)
    if len(spheres) and len(points):
        gaps, nearest = cKDTree(spheres[:, :2]).query(points[:, :2])
        dots(axes, points[gaps < spheres[nearest, 3], :2], TEXT, zorder=0, alpha=0.6)
    draw_spheres(axes, at_most(_MOST_DOTS // 10, spheres), np.zeros(3), SPHERE, "spheres")
    track = np.array([each.position for each in log.keyframes])
    axes.plot(*track[:, :2].T, color=TRACK, linewidth=2, label="recorded track")
    draw_outline(axes, track[-1], last.yaw, config.vehicle)
    for number, stop in enumerate(log.replayed.stops, 1):
        if stop.keyframe:
            axes.annotate(str(number), tuple(stop.keyframe.position[:2]), **_NUMBER)
    shown = [track, spheres[:, :3]]
    if last.goal is not None:
        axes.plot(*last.goal[:2], "*", color=PATH, markersize=10, label="last goal")
    frame_round(axes, np.vstack(shown)[:, :2])
    axes.set(title="what stands, at the vehicle's height", xlabel="x (m)", ylabel="y (m)")


def _standing(keyframes: list[Keyframe]) -> Array:
    """Each place as it was last known: by the latest of the keyframes whose spheres reach that far."""
    kept, covered = [], list[tuple[Array, float]]()
    for keyframe in keyframes[:: -(len(keyframes) // 20 + 1)]:
        spheres = at_height(keyframe, keyframe.position[2])[1]
        spheres = spheres[~spheres[:, 4:].any(axis=1)]
        for place, reach in covered:
            spheres = spheres[np.linalg.norm(spheres[:, :3] - place, axis=1) > reach]
        ranges = np.linalg.norm(keyframe.spheres[:, :3] - keyframe.position, axis=1)
        kept.append(spheres)
        covered.append((keyframe.position, ranges.max(initial=0.0)))
    return np.vstack(kept)


def _draw_speed(axes: Axes, log: Log, config: Config) -> None:
    times = log.column("time")
    axes.plot(times, log.column("recorded_speed"), color=TRACK, label="recorded")
    axes.plot(times, log.column("setpoint_speed"), color=PATH, linewidth=1, label="setpoint")
    _draw_limit(axes, config.vehicle.max_speed, "vehicle.max_speed")
    axes.set(ylabel="speed (m/s)", ymargin=0.25)
    axes.set_ylim(bottom=-0.03 * config.vehicle.max_speed)


def _draw_clearance(axes: Axes, log: Log, config: Config) -> None:
    axes.plot(log.column("time"), log.column("clearance"), color=SPHERE, label="to the nearest sphere")
    _draw_limit(axes, config.safety.margin, "safety.margin")
    axes.set(ylabel="clearance (m)", ymargin=0.25)


def _draw_status(axes: Axes, log: Log, config: Config) -> None:
    end = log.ticks[-1].time + 1 / config.control.rate
    replayed = [
        (next(ticks).time, status.name) for status, ticks in groupby(log.ticks, lambda tick: tick.status)
    ]
    names = list(
        dict.fromkeys([*(status.name for status in log.shares), *(name for _, name in log.recorded_statuses)])
    )
    lanes = [(replayed, RAY, "replay"), (log.recorded_statuses, TRACK, "recorded")][
        : 1 + bool(log.recorded_statuses)
    ]
    for lane, (changes, color, label) in enumerate(lanes):
        starts, height = np.array([time for time, _ in changes]), 0.7 / len(lanes)
        rows = [names.index(name) - 0.35 + (lane + 0.5) * height for _, name in changes]
        axes.barh(
            rows,
            np.diff(starts, append=end),
            height,
            starts,
            color=color,
            edgecolor=color,
            linewidth=0.5,
            label=label,
        )
    for number, stop in enumerate(log.replayed.stops[:MOST_PICTURED], 1):
        axes.annotate(str(number), (stop.start, names.index(stop.status)), **_NUMBER)
    axes.set_yticks(range(len(names)), [escaped(shortened(name, 24)) for name in names], size=7)
    axes.set(ylabel="status", ylim=(max(len(names), 3) - 0.5, -0.5 - 0.5 * max(len(names), 3)))


def _draw_timing(axes: Axes, log: Log, config: Config) -> None:
    scans = np.reshape([(scan.time, 1e3 * scan.seconds) for scan in log.scans], (-1, 2))
    axes.plot(log.column("time"), 1e3 * log.column("seconds"), ".", color=PATH, markersize=2, label="tick")
    axes.plot(*scans.T, ".", color=SPHERE, markersize=4, label="scan")
    _draw_limit(axes, 1e3 / config.control.rate, "a tick's period")
    axes.set(xlabel="time (s)", ylabel="computing (ms)", yscale="log", ymargin=0.4)


def _draw_limit(axes: Axes, value: float, name: str) -> None:
    axes.axhline(value, color=TEXT, linestyle="--", linewidth=0.8, label=name)
