"""Checks on the arguments that users pass. Each returns the value in the form that the core takes."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np

from camplan_ros.config import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array

MAX_WAYPOINTS = 20_000


def checked_number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise CamplanError(f"{name} is {value!r}, but must be a finite number.")
    return float(value)


def checked_position(name: str, value: Any) -> tuple[float, float, float]:
    numbers = _numbers(value)
    if numbers.size != 3:
        raise CamplanError(f"{name} is {value!r}, but must be three numbers: x, y and z in metres.")
    x, y, z = numbers.ravel().tolist()
    if not (np.abs(numbers) <= FARTHEST).all():
        raise CamplanError(
            f"{name} is ({x:g}, {y:g}, {z:g}), but must be finite, within {FARTHEST:g} m of 0."
        )
    return x, y, z


def checked_waypoints(value: Any) -> Array:
    waypoints = _numbers(value)
    if waypoints.ndim != 2 or waypoints.shape[1] != 3 or not 0 < len(waypoints) <= MAX_WAYPOINTS:
        raise CamplanError(
            f"The route has shape {waypoints.shape}, but must be 1 to {MAX_WAYPOINTS:,} rows of x, y and z."
        )
    for index in np.flatnonzero(~(np.abs(waypoints) <= FARTHEST).all(axis=1)):
        checked_position(f"Waypoint {index}", waypoints[index])
    return waypoints


def checked_pose(name: str, value: Any) -> Array:
    pose = _numbers(value)
    if pose.shape == (4, 4) and (np.abs(pose) <= FARTHEST).all():
        rotation = pose[:3, :3]
        square = np.abs(rotation @ rotation.T - np.eye(3)).max() < 0.01 and np.linalg.det(rotation) > 0
        if square and np.abs(pose[3] - (0, 0, 0, 1)).max() < 1e-6:
            return pose
    raise CamplanError(
        f"{name} is {value!r}, but must be a finite 4x4 pose: "
        "a rotation, a translation in the last column, and a last row of 0 0 0 1."
    )


def _numbers(value: Any) -> Array:
    """A copy of `value` as floats; empty if it is no array of numbers."""
    try:
        return np.array(value, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)
