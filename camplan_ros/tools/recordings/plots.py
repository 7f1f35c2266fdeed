"""Plots a replay: the place from above, and speed, clearance, status and timing against time."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from camplan_ros.config import Config
from camplan_ros.sim.animation import BACKGROUND, MOVING_SPHERE, PATH, RAY, SPHERE, TEXT, TRACK, VEHICLE
from camplan_ros.sim.backdrop import FAINT
from camplan_ros.sim.worlds import thinned
from camplan_ros.tools.recordings.drawing import circles, dots, frame_round, png_of
from camplan_ros.tools.recordings.log import Log
from camplan_ros.tools.viewer.reel import at_most

_SLICE = 0.5  # metres above and below the vehicle
_MOST_DOTS = 200_000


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
    start, moments = log.moments[0].position, log.moments
    points = np.vstack([each.points[abs(each.points[:, 2] - each.position[2]) < _SLICE] for each in moments])
    spheres = np.vstack(
        [
            each.spheres[abs(each.spheres[:, 2] - each.position[2]) < _SLICE + each.spheres[:, 3]]
            for each in moments
        ]
    )
    track, moves = np.array([each.position for each in moments]) - start, spheres[:, 4:].any(axis=1)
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
    scans = np.array([(intake.time, 1e3 * intake.seconds) for intake in log.intakes])
    axes.plot(log.column("time"), 1e3 * log.column("seconds"), ".", color=PATH, markersize=2, label="tick")
    axes.plot(*scans.T, ".", color=SPHERE, markersize=4, label="scan")
    _draw_limit(axes, 1e3 / config.control.rate, "a tick's period")
    axes.set(xlabel="time (s)", ylabel="computing (ms)", yscale="log", ymargin=0.25)


def _draw_limit(axes: Axes, value: float, name: str) -> None:
    axes.axhline(value, color=TEXT, linestyle="--", linewidth=0.8, label=name)
