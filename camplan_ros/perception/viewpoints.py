"""Remembers from where the sensors have looked, for the places that the seen cells are too coarse for."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.perception.scan import Sight
from camplan_ros.world.body import reach_of
from camplan_ros.world.seen import Views

_MOST = 128
_MOVED, _TURNED = 0.25, 0.15  # metres and radians from one viewpoint to the next


class Viewpoints:
    def __init__(self) -> None:
        self._kept: deque[Array] = deque(maxlen=_MOST)
        self._last: dict[str, Array] = {}  # that was kept, for each sensor
        self._start: tuple[float, float, float] | None = None

    def add(self, sensor: str, sight: Sight, margin: float) -> Views:
        viewpoint, (x, y, z), body = sight.world_from_sensor.copy(), sight.body, sight.shape
        viewpoint[3] = *sight.fov, sight.sure_reach
        if body.height:  # Wheels plan in the plane z = 0.
            viewpoint[2, 3] = z = 0.0
        self._start = self._start or (x, y, z)
        poses, last = np.array([viewpoint, *self._kept]), self._last.get(sensor)
        if last is None or _differ(viewpoint, last):
            self._last[sensor] = viewpoint
            self._kept.appendleft(viewpoint)
        flank, blind = body.side + body.rounding + margin / 2, sight.min_range - reach_of(body)
        return Views(poses, flank, self._start, reach_of(body) + margin, blind)


def _differ(one: Array, other: Array) -> bool:
    has_turned = one[3, 0] < 3.0 and one[:3, 0] @ other[:3, 0] < math.cos(_TURNED)
    return bool(has_turned) or math.dist(one[:3, 3], other[:3, 3]) > _MOVED
