"""A smooth path, by the distance along it. Metres and radians, in the world frame."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import BPoly, BSpline, CubicHermiteSpline

from camplan_ros.jit import Array

STATIONS_A_PIECE = 16


class Curve:
    """A spline, sampled closely at its `parameters`, which lie at `stations`: metres from its start."""

    def __init__(self, spline: BSpline | BPoly, parameters: Array) -> None:
        first, second = spline(parameters, 1), spline(parameters, 2)
        rate = np.maximum(np.linalg.norm(first, axis=1), 1e-9)
        halfway = np.linalg.norm(spline((parameters[1:] + parameters[:-1]) / 2, 1), axis=1)
        self.stations = np.append(
            0, np.cumsum((rate[:-1] + 4 * halfway + rate[1:]) / 6 * np.diff(parameters))
        )
        self.points, self.tangents = spline(parameters), first / rate[:, None]
        self.curvatures = np.linalg.norm(np.cross(first, second), axis=1) / rate**3
        self.length = float(self.stations[-1])
        self.turning = float(np.linalg.norm(np.diff(self.tangents, axis=0), axis=1).sum())
        self._span = parameters[0], parameters[-1]
        # In a hairpin the rate is near 0, and a slope over three times the secants' would overshoot.
        secants = np.pad(np.diff(parameters) / np.diff(self.stations), 1, mode="edge")
        slopes = np.minimum(1 / rate, 3 * np.minimum(secants[1:], secants[:-1]))
        self._spline, self._parameter_at = spline, CubicHermiteSpline(self.stations, parameters, slopes)

    def at(self, stations: Array) -> Array:
        return self._spline(np.clip(self._parameter_at(stations), *self._span))


def stations_of(points: Array) -> Array:
    """Metres along a broken line, at each of its points."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def along(points: Array, stations: Array) -> Array:
    known = stations_of(points)
    return np.column_stack([np.interp(stations, known, axis) for axis in points.T])
