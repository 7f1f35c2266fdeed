"""The timed path that a walker is to follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import distance_transform_edt, minimum_filter1d

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.offline.curve import stations_of

_STEP, _GRAIN = 1.0, 0.02  # m that a foot may be from the pelvis along the way, and to which that is measured


@dataclass(frozen=True)
class WalkPath:
    """In the world frame: metres, z up. It starts and ends at rest."""

    times: Array  # (N,) s, rising
    positions: Array  # (N, 3) of the ground under the pelvis, which on a ladder moves straight up
    headings: Array  # (N,) yaw in radians
    postures: Sequence[str]

    def __post_init__(self) -> None:
        count = len(self.postures)
        arrays = (self.times, self.positions, self.headings)
        if count < 2 or [np.shape(array) for array in arrays] != [(count,), (count, 3), (count,)]:
            raise CamplanError(
                "A course needs two or more times, each with a position, a heading and a posture."
            )
        if not (all(np.isfinite(array).all() for array in arrays) and np.all(np.diff(self.times) > 0)):
            raise CamplanError("A course needs finite values, and times that rise.")

    @property
    def slopes(self) -> Array:
        """(N,) radians uphill. A halt has the slope of the nearest movement."""
        steps = np.gradient(self.positions, axis=0)
        still = np.linalg.norm(steps, axis=1) < 1e-7
        if not still.all():
            steps = steps[distance_transform_edt(still, return_distances=False, return_indices=True)[0]]
        return np.arctan2(steps[:, 2], np.linalg.norm(steps[:, :2], axis=1))

    @property
    def floors(self) -> Array:
        """(N,) heights that no foot goes below: the lowest ground within a step along the way."""
        stations = stations_of(self.positions)
        marks = np.arange(0, stations[-1] + _GRAIN, _GRAIN)
        heights = np.interp(marks, stations, self.positions[:, 2])
        return np.interp(stations, marks, minimum_filter1d(heights, 2 * round(_STEP / _GRAIN) + 1))

    def resampled(self, frame_time: float) -> WalkPath:
        """At even times that cover all of it, with its headings unwrapped."""
        steps = max(int(np.ceil((self.times[-1] - self.times[0]) / frame_time - 1e-6)), 2)
        times = self.times[0] + np.arange(steps + 1) * frame_time
        within = np.minimum(times, self.times[-1])
        positions, headings = (
            PchipInterpolator(self.times, np.round(values, 12))(within)
            for values in (self.positions, np.unwrap(self.headings))
        )
        samples = np.searchsorted(self.times, within, side="right") - 1
        return WalkPath(times, positions, headings, [self.postures[sample] for sample in samples])
