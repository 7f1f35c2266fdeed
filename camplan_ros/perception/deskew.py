"""Places each return of a sweeping sensor with the pose of its own moment."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import Vector, between, to_world
from camplan_ros.jit import Array, lean_kernel

LONGEST_SWEEP = 1.0  # seconds, from the first point to the last, and from the stamp to either
_KNOTS = 5  # poses to a sweep; an odd number, so that one is in the middle


class Sweep(NamedTuple):
    """When each point was taken, and where the sensor was meanwhile. Times are seconds from the stamp."""

    times: Array  # (N,)
    first: float
    last: float
    poses: Array  # (K, 4, 4): world_from_sensor, at even steps from `first` to `last`

    @staticmethod
    def of(times: Array, pose_at: Callable[[float], Array]) -> Sweep:
        """`times` come from `checked_times`, and `pose_at` gives the sensor's 4x4 pose at such a time."""
        first, last = (float(times.min()), float(times.max())) if len(times) else (0.0, 0.0)
        poses = [pose_at(moment) for moment in np.linspace(first, last, _KNOTS).tolist()]
        return Sweep(times, first, last, np.array(poses, float))

    @property
    def middle(self) -> float:
        return (self.first + self.last) / 2

    @property
    def middle_pose(self) -> Array:
        return self.poses[_KNOTS // 2]


def checked_times(times: Any, count: int) -> Array:
    """(`count`,) seconds from the stamp, in single precision. Raises CamplanError."""
    try:
        with np.errstate(over="ignore"):
            array = np.require(times, np.float32, ["C", "W", "A", "E"])
    except (TypeError, ValueError) as error:
        raise CamplanError(f"times must be an array of seconds from the stamp: {error}") from error
    if array.shape != (count,):
        raise CamplanError(
            f"times has shape {array.shape}, but there are {count:,} points. Give one time for each."
        )
    first, last = (float(array.min()), float(array.max())) if count else (0.0, 0.0)
    if not all(seconds <= LONGEST_SWEEP for seconds in (last - first, -first, last)):
        raise CamplanError(
            f"times run from {first:g} to {last:g}, but must be finite, and lie within {LONGEST_SWEEP:g} s "
            "of each other and of 0. Give seconds from the stamp."
        )
    return array


@lean_kernel
def carried(motions: Array, share: float, point: Vector) -> Vector:
    """`point`, moved by the 4x4 motion that lies a `share` of the way through the evenly spaced `motions`."""
    at = share * (len(motions) - 1)
    knot = min(int(at), len(motions) - 2)
    return between(to_world(motions[knot], point), to_world(motions[knot + 1], point), at - knot)
