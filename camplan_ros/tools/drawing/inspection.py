"""Draws an inspected cloud: from above, from the side, and as its sensor sees it. Metres from the sensor."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from camplan_ros.jit import Array
from camplan_ros.tools.drawing.base import SIDE, TOP, circles, dots, escaped, frame_round, png_of
from camplan_ros.tools.drawing.colors import BACKGROUND, FAINT, RAY, SOLID, SPHERE, TRACK, VEHICLE
from camplan_ros.tools.recordings.inspection import Inspection, PointLabel

SLICE = 0.5  # metres above and below the sensor; from above, a ceiling's spheres would hide all others
_COLORS = {
    PointLabel.TOO_FAR: FAINT,
    PointLabel.GROUND: "#3f7d4e",
    PointLabel.COVERED: SOLID,
    PointLabel.TOO_NEAR: RAY,
    PointLabel.LEFT_OUT: TRACK,
}


def picture_of(inspection: Inspection) -> bytes:
    """A PNG."""
    return png_of(lambda figure: _draw(figure, inspection), (13, 9))


def _draw(figure: Figure, inspection: Inspection) -> None:
    grid = figure.add_gridspec(2, 2, height_ratios=(2, 1))
    top, side, around = (figure.add_subplot(cell) for cell in (grid[0, 0], grid[0, 1], grid[1, :]))
    centers, radii = inspection.spheres[:, :3] - inspection.sensor, inspection.spheres[:, 3]
    level = np.abs(centers[:, 2]) < SLICE + radii
    _draw_view(top, TOP, inspection, centers[level], radii[level], highest=SLICE)
    top.set(title=f"from {SLICE:g} m above the sensor, with the spheres at about its height")
    _draw_view(side, SIDE, inspection, centers, radii, highest=np.inf)
    side.set(title="from the side, with all spheres")
    _draw_panorama(around, inspection, centers, radii)
    keys = [
        Line2D([], [], label=label.value, color=_COLORS[label], marker="o", linestyle="")
        for label in PointLabel
    ]
    top.legend(handles=keys, loc="upper left", facecolor=BACKGROUND, edgecolor=FAINT)
    figure.suptitle(escaped(inspection.timeline.title[:100]), color=VEHICLE, size=13, weight="bold")


def _draw_view(
    axes: Axes, view: list[int], inspection: Inspection, centers: Array, radii: Array, highest: float
) -> None:
    for label, color in _COLORS.items():
        points = inspection.by_label[label] - inspection.sensor
        dots(axes, points[points[:, 2] < highest][:, view], color, zorder=1)
    circles(
        axes,
        centers[:, view],
        radii,
        facecolor="none",
        edgecolor=to_rgba(SPHERE, 0.8),
        linewidth=0.6,
        zorder=2,
    )
    axes.plot(0, 0, "+", color=VEHICLE, markersize=12, zorder=3)
    frame_round(axes, np.vstack([inspection.timeline.points - inspection.sensor, np.zeros(3)])[:, view])
    axes.set(xlabel="x from the sensor (m)", ylabel=f"{'xyz'[view[1]]} (m)")


def _draw_panorama(axes: Axes, inspection: Inspection, centers: Array, radii: Array) -> None:
    dots(
        axes,
        _bearings(inspection.by_label[PointLabel.GROUND] - inspection.sensor),
        _COLORS[PointLabel.GROUND],
        zorder=0,
    )
    ranges = np.linalg.norm(centers, axis=1)
    far_first = np.argsort(-ranges)
    sizes = np.degrees(np.arctan2(radii, ranges))
    balls = circles(
        axes, _bearings(centers)[far_first], sizes[far_first], edgecolor=BACKGROUND, linewidth=0.2
    )
    balls.set_array(ranges[far_first])
    balls.set_cmap("turbo_r")
    balls.set_clim(0, ranges.max(initial=1.0))
    axes.figure.colorbar(balls, ax=axes, label="range (m)", pad=0.01)
    bearings = _bearings(inspection.timeline.points - inspection.sensor)
    (right, low), (left, high) = bearings.min(axis=0, initial=0) - 5, bearings.max(axis=0, initial=0) + 5
    axes.set(xlim=(left, right), ylim=(low, high), aspect="equal", anchor="C")
    axes.set(title="as the sensor sees them", xlabel="to the left of x (°)", ylabel="elevation (°)")


def _bearings(offsets: Array) -> Array:
    """(N, 2) degrees of azimuth and elevation."""
    x, y, z = offsets.T
    return np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]))
