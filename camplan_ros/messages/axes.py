"""Turns a camera's cloud to the axes that Perception wants: x forward and z up."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.jit import Array

# An optical frame has z forward, x to the right and y down (REP 103).
OPTICAL_FROM_FORWARD = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
_SAMPLES = 2000
_BEHIND = -0.01  # metres


class AxesDetector:
    """Tells which way a sensor's points look.

    A frame's name does not settle it: Gazebo's depth cloud has x forward under an optical frame.
    But a camera sees nothing behind itself, so its forward axis is the one that is never negative.
    """

    def __init__(self) -> None:
        self._proven: dict[str, bool] = {}

    def are_optical(self, points: Array, frame: str, sensor: SensorConfig, *, placed_by_tf: bool) -> bool:
        if sensor.axes != "auto":
            return sensor.axes == "optical"
        # Under tf a wrong answer for another name turns only the view, and moves no point.
        if not (is_optical(frame) or (placed_by_tf and sensor.horizontal_fov < math.pi)):
            return False
        x, _, z = _some_returns(points).T
        x_is_sideways, z_is_sideways = bool((x < _BEHIND).any()), bool((z < _BEHIND).any())
        if x_is_sideways != z_is_sideways:
            self._proven[frame] = x_is_sideways
        likely = is_optical(frame) if x_is_sideways or not len(x) else bool(z.sum() > x.sum())
        return self._proven.get(frame, likely)


def is_optical(frame: str) -> bool:
    return "optical" in frame.lower()


def turned_forward(optical_points: Array) -> Array:
    """By columns, because a matrix product would spread an infinite coordinate as NaN."""
    right, down, ahead = optical_points.T
    return np.column_stack([ahead, -right, -down])


def _some_returns(points: Array) -> Array:
    returns = np.flatnonzero(np.isfinite(points[:, 0]) & np.isfinite(points[:, 2]) & (points[:, 0] != 0))
    return points[returns[:: len(returns) // _SAMPLES + 1]]
