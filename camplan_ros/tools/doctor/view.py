"""A sensor's view and range, as far as its returns prove them."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.tools.doctor.capture import rounded
from camplan_ros.tools.doctor.scans import PlacedScan

_STRAYS = 0.05  # percent of the returns, at each end
_ALL_ROUND = math.radians(160)  # to each side
_PINHOLE = math.radians(70)  # to each side, under which it may be a camera


def view_shown_by(scans: list[PlacedScan]) -> dict[str, float]:
    """By the keys of `sensor`. Open sky returns nothing, so the true view may be wider and longer."""
    x, y, z = np.vstack([scan.points for scan in scans]).T
    right, left = _ends(np.arctan2(y, x))
    half_width = math.pi if min(left, -right) > _ALL_ROUND else max(min(left, -right), 0.05)
    low, high = _ends(np.arctan2(z, np.hypot(x, y)))
    if max(left, -right) < _PINHOLE:  # An image's corners reach less high and low than its middle does.
        low, high = (math.atan(slope * math.cos(half_width)) for slope in _ends(z / np.maximum(x, 1e-3)))
    return {
        "max_range": math.ceil(10 * _ends(np.sqrt(x * x + y * y + z * z))[1]) / 10,
        "horizontal_fov": rounded(2 * half_width, 4),
        "vertical_fov": rounded(high - low),
        "vertical_fov_center": rounded((low + high) / 2),
    }


def _ends(values: Array) -> tuple[float, float]:
    low, high = np.percentile(values, (_STRAYS, 100 - _STRAYS))
    return float(low), float(high)
