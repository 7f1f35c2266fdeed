"""Where the world frame lies on the Earth, from GPS fixes and the odometry of their moments.

Level places are complex numbers here: east and north, or x and y.
"""

from __future__ import annotations

import cmath
import math
from collections import deque
from functools import lru_cache

import numpy as np

from camplan_ros.config import GpsConfig
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.missions.steps import GeoPoint

USUAL_ACCURACY = 2.5  # metres, of a receiver that states none
_STRIDE, _STRIDES = 0.5, 200  # metres between the fixes that give the heading; and how many those are
_RECENT = 30  # fixes that give the position
_FINEST = 0.1  # metres; odometry is no better than this
_HEADING_KNOWN, _HEADING_SURE = 0.15, 0.05  # radians, one sigma
_STALE = 10.0  # seconds
_OUTLIER, _MOST_OUTLIERS = 5.0, 10  # metres and sigmas off; and fixes in a row, after which it starts anew


@lru_cache(maxsize=4096)
def east_north(origin: GeoPoint, point: GeoPoint) -> complex:
    """Metres, true in length and bearing from the `origin`."""
    from geographiclib.geodesic import Geodesic

    line = Geodesic.WGS84.Inverse(*origin[:2], *point[:2])
    return cmath.rect(line["s12"], math.radians(90 - line["azi1"]))


class Georeference:
    def __init__(self) -> None:
        self._has_origin = False
        self.forget()

    def forget(self) -> None:
        """Odometry has jumped. An origin is of the frame, and so stands."""
        if not self._has_origin:
            self._reference: GeoPoint | None = None
            self._track: deque[tuple[complex, complex]] = deque(maxlen=_STRIDES)  # on the Earth; in the world
            self._recent: deque[tuple[complex, complex, float]] = deque(maxlen=_RECENT)  # and the accuracy
            self._anchor, self._accuracy = (0j, 0j), math.inf
            self._heading, self._heading_error, self._fixed_at, self._outliers = 0.0, math.inf, -math.inf, 0

    def set_origin(self, origin: GeoPoint) -> None:
        """The world frame has its origin there, with x east and y north. Fixes are then ignored."""
        self._has_origin, self._reference, self._anchor = True, origin, (0j, 0j)
        self._accuracy = self._heading = self._heading_error = 0.0
        self._fixed_at = math.inf

    def observe(self, fix: GeoPoint, position: Array, stamp: float, accuracy: float, gps: GpsConfig) -> None:
        """The vehicle was at `position` at `stamp`. `accuracy` is one sigma, in metres."""
        if self._has_origin:
            return
        if self._outliers >= _MOST_OUTLIERS or (self._accuracy > gps.max_error >= accuracy):
            self.forget()
        elif accuracy > gps.max_error >= self._accuracy:
            return
        self._reference = self._reference or fix
        earth, world = east_north(self._reference, fix), complex(*position[:2])
        # Lengths are compared, which needs no heading.
        off = abs(abs(earth - self._anchor[0]) - abs(world - self._anchor[1])) if self._recent else 0.0
        self._outliers = self._outliers + 1 if off > _OUTLIER * (1 + accuracy) else 0
        if self._outliers:
            return
        self._recent.append((earth, world, accuracy))
        earth_mean, world_mean, accuracy_mean = np.mean(self._recent, axis=0).tolist()
        self._anchor, self._accuracy, self._fixed_at = (earth_mean, world_mean), accuracy_mean.real, stamp
        if not self._track or abs(world - self._track[-1][1]) > _STRIDE:
            self._track.append((earth, world))
            self._fit_heading(gps.aligned)

    def trouble(self, gps: GpsConfig, now: float | None = None) -> str:
        """Why no place on the Earth can be found yet, or "". Given `now`, fixes must also be fresh."""
        if self._reference is None:
            return "There has been no GPS fix. Send fixes, or the autopilot's origin."
        if now is not None and now - self._fixed_at > _STALE:
            return f"The last usable GPS fix is {now - self._fixed_at:.0f} s old. Wait for another."
        if self._accuracy > gps.max_error:
            return (
                f"GPS is accurate to {self._accuracy:.1f} m, but gps.max_error is {gps.max_error:g} m. "
                "Wait for a better fix."
            )
        if self._heading_error > _HEADING_KNOWN:
            needed = math.ceil(math.sqrt(3) * max(self._accuracy, _FINEST) / _HEADING_KNOWN)
            return (
                f"Which way north lies is not known yet. First move the vehicle about {needed} m in a line; "
                "or set gps.aligned, if the odometry's x is east and its y north."
            )
        return ""

    def world_from(self, point: GeoPoint) -> Array:
        """The 4x4 pose of a frame at `point`, with x east and the world's z. There must be no `trouble`."""
        earth = east_north(self._reference or point, point._replace(height=0.0))
        place, pose = (earth - self._anchor[0]) * cmath.rect(1, self._heading) + self._anchor[1], np.eye(4)
        pose[:3, :3], pose[:2, 3] = about_z(self._heading), (place.real, place.imag)
        return pose

    def _fit_heading(self, is_aligned: bool) -> None:
        """The errors of fixes wander slowly, so their number helps little: only the track's length does."""
        earth, world = (np.array(self._track) - np.mean(self._track, axis=0)).T
        heading = cmath.phase(np.vdot(earth, world))
        misfit = np.std(earth * cmath.rect(1, heading) - world)
        error = float(max(self._accuracy, misfit, _FINEST) / max(2 * np.std(world), 1e-9))
        is_trusted = is_aligned and error > _HEADING_SURE and abs(heading) < 3 * error
        self._heading, self._heading_error = (0.0, _HEADING_SURE) if is_trusted else (heading, error)
