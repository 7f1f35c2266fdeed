"""When each point of a PointCloud2 was measured.

Velodyne's `time` is seconds from the stamp, which is by default the last packet's. Ouster's `t` is
nanoseconds from it. Hesai's `timestamp` is seconds, and Livox's nanoseconds, on the stamp's clock. FAST-LIO
keeps times in `curvature`, which is not read, as it has moved the points already.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import TIME_FIELDS, columns_of
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.perception.deskew import LONGEST_SWEEP

_DESKEWED_TOPIC = re.compile("deskew|undistort|registered|rectified", re.IGNORECASE)
_SHORTEST = 1e-3  # seconds; nanoseconds that end sooner are some other unit


def is_deskewed(topic: str) -> bool:
    """Whether its name says so. A node that corrects a cloud often leaves the times in it."""
    return bool(_DESKEWED_TOPIC.search(topic))


def times_of(cloud: Any) -> Array | None:
    """(N,) seconds from the stamp; None if it has none, or only one for all. Raises CamplanError."""
    given = {field.name for field in cloud.fields}
    if not (name := next((each for each in TIME_FIELDS if each in given), "")):
        return None
    values = columns_of(cloud, (name,))[:, 0]
    # A slot with no return may hold 0 or NaN, whatever the clock.
    filled = values[np.isfinite(values) & (values != 0)]
    if not len(filled) or values.min() == values.max():
        return None
    low, high = float(filled.min()), float(filled.max())
    unit, origin = _scale_of(name, low, high, seconds_of(cloud.header.stamp), values.dtype.kind == "f")
    low, high = (low, high) if origin else (min(low, 0.0), max(high, 0.0))
    # NaN comes out of fmax as `low`.
    times = np.fmin(np.fmax(values, low, dtype=float), high)
    return ((times - origin / unit) * unit).astype(np.float32)


def _scale_of(name: str, low: float, high: float, stamp: float, is_float: bool) -> tuple[float, float]:
    """The seconds in a unit, and the stamp's time on the points' clock. Raises CamplanError."""
    scales = [(1.0, 0.0), (1.0, stamp), (1e-9, stamp)] if is_float else []
    scales += [(1e-9, 0.0)] * (1e-9 * max(high, -low) >= _SHORTEST)

    def reach(scale: tuple[float, float]) -> float:
        first, last = low * scale[0] - scale[1], high * scale[0] - scale[1]
        return max(last - first, -first, last)

    if fitting := [scale for scale in scales if reach(scale) <= LONGEST_SWEEP]:
        return min(fitting, key=reach)
    raise CamplanError(
        f"Its field {name!r} runs from {low:.12g} to {high:.12g}, but must be seconds or nanoseconds, from "
        f"the stamp or on its clock, and within {LONGEST_SWEEP:g} s of the stamp and of each other."
    )
