"""One moment of a replay, from above: the vehicle's outline, what it saw, and what held it back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.tools.drawing.base import circles, dots, frame_round, png_of
from camplan_ros.tools.drawing.colors import (
    BACKGROUND,
    FAINT,
    MOVING_SPHERE,
    OBSTRUCTION,
    PATH,
    SOLID,
    SPHERE,
    TRACK,
    VEHICLE,
)
from camplan_ros.tools.viewer.timeline import Keyframe

_SLICE = 0.5  # metres above and below the vehicle
_ROUND, _NEAR_GOAL = 1.8, 6.0  # metres that are shown round the vehicle; and within which its goal is


def picture_of_stop(keyframe: Keyframe, track: Array, vehicle: VehicleConfig) -> bytes:
    """A PNG. `track` is (K, 3), up to that moment."""

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        _draw_moment(axes, keyframe, vehicle)
        axes.plot(*(track - keyframe.position)[:, :2].T, color=TRACK, linewidth=1.5, label="recorded track")
        shown = [np.add(keyframe.position, side * (_ROUND + vehicle.body_radius)) for side in (-1, 1)]
        shown += [keyframe.obstruction.place] if keyframe.obstruction else []
        if keyframe.goal is not None and math.dist(keyframe.goal, keyframe.position) < _NEAR_GOAL:
            shown.append(keyframe.goal)
        frame_round(axes, (np.array(shown) - keyframe.position)[:, :2])
        axes.set(xlabel="x from the vehicle (m)", ylabel="y (m)")
        axes.legend(loc="upper right", ncol=2, fontsize=8, facecolor=BACKGROUND, edgecolor=FAINT)

    return png_of(draw, (6.4, 4.8))


def picture_of_movers(keyframes: Sequence[Keyframe], vehicle: VehicleConfig) -> bytes:
    """A PNG, with a panel for each moment, all at one scale."""

    def draw(figure: Figure) -> None:
        movers = [each.spheres[each.spheres[:, 4:].any(axis=1), :2] - each.position[:2] for each in keyframes]
        shown = np.vstack([*movers, (-1.0, -1.0), (1.0, 1.0)])
        for axes, keyframe in zip(
            figure.subplots(1, len(keyframes), squeeze=False)[0], keyframes, strict=True
        ):
            _draw_moment(axes, keyframe, vehicle)
            frame_round(axes, shown)
            axes.set(title=f"{keyframe.time:.1f} s", xlabel="x from the vehicle (m)")

    return png_of(draw, (3.25 * len(keyframes), 3.6))


def _draw_moment(axes: Axes, keyframe: Keyframe, vehicle: VehicleConfig) -> None:
    origin, found = keyframe.position, keyframe.obstruction
    height = found.place[2] if found and not vehicle.wheeled else origin[2]
    points, spheres = at_height(keyframe, height)
    dots(axes, (points - origin)[:, :2], SOLID, zorder=3)
    moves = spheres[:, 4:].any(axis=1)
    draw_spheres(axes, spheres[~moves], origin, SPHERE, "spheres")
    if moves.any():
        draw_spheres(axes, spheres[moves], origin, MOVING_SPHERE, "moving, and in 1 s")
        starts = (spheres[moves, :3] - origin)[:, :2]
        axes.plot(
            *np.stack([starts, starts + spheres[moves, 4:6]]).transpose(2, 0, 1),
            color=MOVING_SPHERE,
            linewidth=0.8,
        )
    if len(keyframe.path):
        axes.plot(*(keyframe.path - origin)[:, :2].T, color=PATH, label="path")
    if keyframe.goal is not None:
        axes.plot(*(keyframe.goal - origin)[:2], "*", color=PATH, markersize=12, label="goal")
    draw_outline(axes, np.zeros(3), keyframe.yaw, vehicle)
    if found:
        axes.plot(
            *(found.span - origin)[:, :2].T, color=OBSTRUCTION, linewidth=2.5, zorder=5, label="what stops it"
        )
        label = f"{found.measure:.2f} m" if found.measure else ""
        axes.plot(*(found.place - origin)[:2], "o", color=OBSTRUCTION, markersize=5, zorder=5)
        look: dict[str, Any] = {
            "color": OBSTRUCTION,
            "weight": "bold",
            "backgroundcolor": BACKGROUND,
            "zorder": 6,
        }
        axes.annotate(label, tuple((found.place - origin)[:2]), (14, 14), textcoords="offset points", **look)


def at_height(keyframe: Keyframe, height: float) -> tuple[Array, Array]:
    """Its points and its spheres, in a slice about that z."""
    points, spheres = keyframe.points, keyframe.spheres
    return points[abs(points[:, 2] - height) < _SLICE], spheres[
        abs(spheres[:, 2] - height) < _SLICE + spheres[:, 3]
    ]


def draw_spheres(axes: Axes, spheres: Array, origin: Array, color: str, label: str) -> None:
    look = {"facecolor": "none", "edgecolor": to_rgba(color, 0.7), "linewidth": 0.6}
    circles(axes, spheres[:, :2] - origin[:2], spheres[:, 3], **look)
    axes.plot([], [], "o", color=color, fillstyle="none", label=label)


def draw_outline(axes: Axes, position: Array, yaw: float, vehicle: VehicleConfig) -> None:
    """Its box or its disc, with a line from the middle to the nose."""
    if vehicle.wheeled and vehicle.length:
        corners = np.array([(1, 0), (1, 1), (-1, 1), (-1, -1), (1, -1), (1, 0)])
        rim = corners * (vehicle.length / 2, vehicle.width / 2) + (vehicle.offset, 0.0)
    else:
        angles = np.linspace(0, math.tau, 49)
        rim = vehicle.body_radius * np.column_stack([np.cos(angles), np.sin(angles)])
    outline = np.vstack([(0.0, 0.0), rim]) @ about_z(yaw)[:2, :2].T + position[:2]
    axes.plot(*outline.T, color=VEHICLE, linewidth=1.3, zorder=4, label="vehicle")
