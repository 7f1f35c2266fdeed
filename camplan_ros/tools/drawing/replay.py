"""A replay's report with its plots: one HTML file that needs no other, and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from camplan_ros.config import Config
from camplan_ros.sim.worlds import thinned
from camplan_ros.tools.drawing.base import circles, dots, frame_round, png_of
from camplan_ros.tools.drawing.colors import (
    BACKGROUND,
    FAINT,
    MOVING_SPHERE,
    PATH,
    RAY,
    SOLID,
    SPHERE,
    TEXT,
    TRACK,
    VEHICLE,
)
from camplan_ros.tools.recordings.bag import BagTopic
from camplan_ros.tools.recordings.log import Log
from camplan_ros.tools.viewer.timeline import at_most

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
_SLICE = 0.5  # metres above and below the vehicle
_MOST_DOTS = 200_000


def report_of(log: Log, config: Config, title: str, topics: Iterable[BagTopic]) -> bytes:
    plots = base64.b64encode(plots_of(log, config)).decode()
    usual = Config().to_dict()
    changed = [(name, value) for name, value in config.to_dict().items() if value != usual.get(name)]
    statuses = [(status.name, f"{share:.1%}", log.reasons[status]) for status, share in log.shares.items()]
    parts = [
        _HEAD,
        f"<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in log.warnings),
        f'<img alt="{_PLOTTED}" src="data:image/png;base64,{plots}">',
        _table("Figures", log.figures.items()),
        _table("Status", statuses),
        _table("Topics", [(each.name, each.kind, f"{each.messages:,} messages") for each in topics]),
        _table("Parameters that differ from the defaults", changed or [("none", "")]),
    ]
    return "\n".join(parts).encode(errors="replace")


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
    for axes in (place, first, clearance, timing):
        axes.legend(loc="upper right", ncol=3, fontsize=8, facecolor=BACKGROUND, edgecolor=FAINT)


def _draw_place(axes: Axes, log: Log, config: Config) -> None:
    """From where the vehicle started, with all that was ever at its height."""
    start, keyframes = log.keyframes[0].position, log.keyframes
    points = np.vstack(
        [each.points[abs(each.points[:, 2] - each.position[2]) < _SLICE] for each in keyframes]
    )
    spheres = np.vstack(
        [
            each.spheres[abs(each.spheres[:, 2] - each.position[2]) < _SLICE + each.spheres[:, 3]]
            for each in keyframes
        ]
    )
    track, moves = np.array([each.position for each in keyframes]) - start, spheres[:, 4:].any(axis=1)
    dots(axes, (at_most(_MOST_DOTS, points) - start)[:, :2], TEXT, zorder=0, alpha=0.6)
    for shown, color in (spheres[~moves], SPHERE), (spheres[moves], MOVING_SPHERE):
        unique = at_most(_MOST_DOTS // 10, thinned(shown[:, :4], 0.1))
        look = {"facecolor": "none", "edgecolor": to_rgba(color, 0.6), "linewidth": 0.5}
        circles(axes, unique[:, :2] - start[:2], unique[:, 3], **look)
        axes.plot(
            [], [], "o", color=color, fillstyle="none", label="spheres" if color == SPHERE else "moving"
        )
    axes.plot(*track[:, :2].T, color=TRACK, linewidth=2, label="recorded track")
    circles(axes, track[-1:, :2], np.array([config.vehicle.body_radius]), facecolor="none", edgecolor=VEHICLE)
    frame_round(axes, np.vstack([track, spheres[:, :3] - start])[:, :2])
    axes.set(title="from above, at the vehicle's height", xlabel="x from the start (m)", ylabel="y (m)")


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
    times, statuses, shares = log.column("time"), log.column("status"), log.shares
    for row, status in enumerate(shares):
        starts, ends = (
            np.flatnonzero(np.diff(statuses == status, prepend=False, append=False)).reshape(-1, 2).T
        )
        spans = zip(times[starts], times[ends - 1] - times[starts] + 1 / config.control.rate, strict=True)
        axes.broken_barh(list(spans), (row - 0.35, 0.7), color=RAY, linewidth=0.5)
    axes.set_yticks(range(len(shares)), [status.name for status in shares], size=7)
    axes.set(ylabel="status", ylim=(max(len(shares), 3) - 0.5, -0.5))


def _draw_timing(axes: Axes, log: Log, config: Config) -> None:
    scans = np.array([(scan.time, 1e3 * scan.seconds) for scan in log.scans])
    axes.plot(log.column("time"), 1e3 * log.column("seconds"), ".", color=PATH, markersize=2, label="tick")
    axes.plot(*scans.T, ".", color=SPHERE, markersize=4, label="scan")
    _draw_limit(axes, 1e3 / config.control.rate, "a tick's period")
    axes.set(xlabel="time (s)", ylabel="computing (ms)", yscale="log", ymargin=0.25)


def _draw_limit(axes: Axes, value: float, name: str) -> None:
    axes.axhline(value, color=TEXT, linestyle="--", linewidth=0.8, label=name)
