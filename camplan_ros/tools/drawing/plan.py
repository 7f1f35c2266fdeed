"""Draws a plan: from above, from the side, and its speed and clearance over time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from camplan_ros.jit import Array
from camplan_ros.offline.plan import OfflinePlan
from camplan_ros.offline.world import TICK, KnownWorld, to_solids
from camplan_ros.tools.drawing.base import LIGHT, escaped, png_of, shortened
from camplan_ros.tools.drawing.colors import MOVER

_SOLID, _CLOSE, _TOO_NEAR = "#57606a", "#afb8c1", "#e1e4e8"
_PATH, _TRIED, _FENCE = "#0969da", "#9ec5f0", "#8250df"
_PIXELS = 500
_MOST_MOVERS = 20
_ARROWS = 16


def picture(plan: OfflinePlan, world: KnownWorld, title: str) -> bytes:
    """A PNG. Obstacles are cut where the path runs, so one that it passes over does not hide it."""

    def draw(figure: Figure) -> None:
        heights = (5.7, 1.3) if world.flat else (4, 1.7, 1.3)
        top, *sides, chart = figure.subplots(len(heights), gridspec_kw={"height_ratios": heights})
        name = "".join(filter(str.isprintable, shortened(title, 60)))
        top.set_title(escaped(name), loc="left", weight="bold")
        _draw_from_above(top, plan, world)
        for side in sides:
            _draw_from_the_side(side, plan, world)
        _draw_over_time(chart, plan, world)

    return png_of(draw, (9, 8.5), LIGHT)


def _draw_from_above(axes: Axes, plan: OfflinePlan, world: KnownWorld) -> None:
    level = plan.positions[:, :2]
    low, high = _window(level, world)
    rows = round(_PIXELS * (high - low)[1] / (high - low)[0])
    x, y = np.meshgrid(np.linspace(low[0], high[0], _PIXELS), np.linspace(low[1], high[1], rows))
    grid = np.column_stack([x.ravel(), y.ravel()])
    heights = plan.positions[cKDTree(level).query(grid, eps=1e-4)[1], 2]
    _draw_cut(axes, x, y, np.column_stack([grid, heights]), world)
    for index, curve in enumerate(plan.tried):
        axes.plot(*curve.points[:, :2].T, color=_TRIED, linewidth=0.6, label=None if index else "tried")
    _draw_movers(axes, x, y, plan, world)
    axes.plot(*level.T, color=_PATH, linewidth=2, label="plan, and its view")
    shown = np.linspace(0, len(level) - 1, _ARROWS).astype(int)
    ahead = Rotation.from_quat(plan.quaternions[shown]).apply((1, 0, 0))
    axes.quiver(*level[shown].T, *ahead[:, :2].T, color=_PATH, scale=35, width=0.003, zorder=3)
    for name, place, offset in (("start", level[0], 6), ("goal", level[-1], -13)):
        axes.plot(*place, "o", color="black", markersize=4, zorder=4)
        axes.annotate(name, place, (0, offset), textcoords="offset points", ha="center")
    (left, near, _), (right, far, _) = world.corners
    axes.plot((left, right, right, left, left), (near, near, far, far, near), ":", color=_FENCE)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=3, frameon=False, borderaxespad=0)


def _window(level: Array, world: KnownWorld) -> tuple[Array, Array]:
    """The corners of the view from above. It takes in a map as far as that leaves the path large enough."""
    low, high = level.min(axis=0) - 4 * world.reach, level.max(axis=0) + 4 * world.reach
    if world.bounds is not None:
        beside = (high - low).max() / 2
        low = np.clip(world.bounds[0, :2] - 2 * world.reach, low - beside, low)
        high = np.clip(world.bounds[1, :2] + 2 * world.reach, high, high + beside)
    middle, (wide, tall), aspect = (low + high) / 2, high - low, 1.35 if world.flat else 2.1
    half = np.array([max(wide, aspect * tall), max(tall, wide / aspect)]) / 2
    return middle - half, middle + half


def _draw_movers(axes: Axes, x: Array, y: Array, plan: OfflinePlan, world: KnownWorld) -> None:
    """The movers that come nearest, each where it is at that moment, and tied to where the vehicle is."""
    ticks = np.unique(np.linspace(0, len(plan.positions) - 1, 400).astype(int))
    tables = np.array([world.traffic.at_tick(tick) for tick in ticks])
    apart = np.linalg.norm(tables[:, :, :3] - plan.positions[ticks, None], axis=2)
    for rank, mover in enumerate(apart.min(axis=0).argsort()[:_MOST_MOVERS]):
        moment = apart[:, mover].argmin()
        solid, vehicle = tables[moment, mover], plan.positions[ticks[moment]]
        cut = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, solid[2])])
        axes.contourf(x, y, to_solids(solid[None], cut, 1.0).reshape(x.shape), (-1e9, 0), colors=MOVER)
        axes.plot(*tables[:, mover, :2].T, color=MOVER, linewidth=0.5, alpha=0.3)
        tie = np.array([solid[:2], vehicle[:2]])
        axes.plot(*tie.T, "--", color=MOVER, linewidth=0.8, label=None if rank else "a mover at its nearest")


def _draw_from_the_side(axes: Axes, plan: OfflinePlan, world: KnownWorld) -> None:
    (curve,) = plan.segments
    stations, heights = np.linspace(0, curve.length, _PIXELS), curve.points[:, 2]
    low, high = heights.min() - 5 * world.reach, heights.max() + 5 * world.reach
    along, z = np.meshgrid(stations, np.linspace(low, high, _PIXELS // 4))
    _draw_cut(
        axes, along, z, np.column_stack([np.tile(curve.at(stations)[:, :2], (len(z), 1)), z.ravel()]), world
    )
    axes.plot(curve.stations, heights, color=_PATH, linewidth=2)
    for corner in world.corners:
        axes.axhline(corner[2], linestyle=":", color=_FENCE)
    axes.set(ylim=(low, high), xlabel="along the path (m)", ylabel="z (m)")


def _draw_cut(axes: Axes, across: Array, up: Array, points: Array, world: KnownWorld) -> None:
    bands = {_SOLID: 0.0, _TOO_NEAR: world.reach}
    if world.bounds is not None:  # A map's surfaces have no inside, and a cloud's have gaps.
        skin = 0.7 * math.hypot(across[0, 1] - across[0, 0], up[1, 0] - up[0, 0])
        reach = max(world.reach, 3 * skin)
        bands = {_SOLID: max(skin, reach / 8), _CLOSE: reach / 2, _TOO_NEAR: reach}
    enough = 2 * bands[_TOO_NEAR]
    distances = world.distances(points, enough).clip(max=enough).reshape(across.shape)
    axes.contourf(across, up, distances, (-1e9, *bands.values()), colors=tuple(bands))


def _draw_over_time(axes: Axes, plan: OfflinePlan, world: KnownWorld) -> None:
    speeds = np.linalg.norm(np.gradient(plan.positions, TICK, axis=0), axis=1)
    axes.plot(plan.times, speeds, color=_PATH)
    axes.set(xlim=(0, plan.times[-1]), ylim=(0, 1.1 * world.config.vehicle.max_speed), xlabel="time (s)")
    axes.set_ylabel("speed (m/s)", color=_PATH)
    if math.isfinite(plan.clearances.min()):
        gaps: Any = axes.twinx()
        gaps.plot(plan.times, plan.clearances, color=_SOLID, linewidth=1)
        gaps.axhline(world.config.safety.margin, linestyle=":", color=_SOLID, linewidth=1)
        gaps.set_ylim(bottom=0)
        gaps.set_ylabel("clearance (m)", color=_SOLID)
