"""The heading: turning a drone within its limits, and turning any vehicle to look."""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import azimuth_and_elevation, wrapped
from camplan_ros.geometry.vectors import origin_of, row, sub, turned_into
from camplan_ros.jit import Array, kernel
from camplan_ros.planning.band import length_of
from camplan_ros.planning.speed_profile import resampled
from camplan_ros.world.seen import CLOSE, SeenSpace, unviewed_flank

_SPIN_UP = 0.3  # seconds from rest to the full rate
_GAIN = 4.0  # per second, close to the aim
_WELL_IN_VIEW, _FINE = 0.2, 0.04  # radians inside the view's edge; and metres between the places looked at
LAG = 1 / _GAIN  # seconds by which it trails an aim that moves


class Heading:
    """`yaw` and `rate` are the setpoint's. With `aim` None, it comes to rest wherever it points."""

    def __init__(self, yaw: float) -> None:
        self.yaw, self.rate = wrapped(yaw), 0.0
        self.aim: float | None = None

    def turn_at(self, rate: float, max_rate: float) -> None:
        """Call it on each tick: it aims as far ahead as gives that rate."""
        rate = math.copysign(min(abs(rate), max_rate), rate)
        lead = max(abs(rate) / _GAIN, rate**2 * _SPIN_UP / max_rate)
        self.aim = self.yaw + math.copysign(min(lead, 3.0), rate) if rate else None

    def advance(self, seconds: float, max_rate: float) -> None:
        error = 0.0 if self.aim is None else wrapped(self.aim - self.yaw)
        if abs(error) > 3.0 and error * self.rate < 0.0:
            error = -error  # straight behind, either way is as short: keep turning
        change = max_rate / _SPIN_UP
        wanted = math.copysign(min(max_rate, math.sqrt(change * abs(error)), _GAIN * abs(error)), error)
        rate = min(max(wanted, self.rate - change * seconds), self.rate + change * seconds)
        self.yaw, self.rate = wrapped(self.yaw + (self.rate + rate) / 2 * seconds), rate


@kernel
def turn_to_look(seen: SeenSpace, path: Array, nose: float) -> float:
    """Radians to turn, to see the first flank of the start of `path` that no sensor has faced; or 0.

    It looks a little wider than the gate checks. The body reaches `nose` metres ahead of its position.
    """
    points, pose = resampled(path, min(length_of(path), CLOSE + nose), _FINE)[0], seen.world_from_sensor
    for index in range(1, len(points)):
        flank = unviewed_flank(seen, row(points, index), row(path, 0), _FINE)
        if not math.isnan(flank[0]):
            azimuth = azimuth_and_elevation(turned_into(pose, sub(flank, origin_of(pose))))[0]
            turn = max(abs(azimuth) - seen.fov.half_width, 0.0) + min(_WELL_IN_VIEW, seen.fov.half_width)
            return math.copysign(turn, azimuth * pose[2, 2])
    return 0.0
