"""The real sensors that a scene can name. Metres, seconds and radians."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Device:
    """`model` holds fields of a SensorModel, and `view` the true values of the parameters `sensor.*`.

    `stated` holds those that an owner would set otherwise, such as the range up to which it is dense.
    """

    model: Mapping[str, Any]
    view: Mapping[str, float]
    stated: Mapping[str, float] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, float]:
        return {f"sensor.{key}": value for key, value in {**self.view, **self.stated}.items()}


def _view(nearest: float, farthest: float, width: float, lowest: float, highest: float) -> dict[str, float]:
    """From angles in degrees."""
    return {
        "min_range": nearest,
        "max_range": farthest,
        "horizontal_fov": math.radians(width),
        "vertical_fov": math.radians(highest - lowest),
        "vertical_fov_center": math.radians(highest + lowest) / 2,
    }


def _rings(count: int, highest_degrees: float) -> tuple[float, ...]:
    return tuple(np.radians(np.linspace(-highest_degrees, highest_degrees, count)).tolist())


DEVICES = {
    # At 600 rpm. Its ROS 2 driver drops what is within 0.9 m, and stamps a cloud at its last packet.
    "vlp16": Device(
        {"rings": _rings(16, 15), "columns": 1800, "free_running": True, "stamp": "last", "noise": 0.015},
        _view(0.9, 100.0, 360, -15, 15),
        {"max_range": 15.0},
    ),
    # It reaches 40 m on a surface that sends back a tenth of the light.
    "mid360": Device(
        {"kind": "livox", "beams": 20_000, "noise": 0.02},
        _view(0.1, 40.0, 360, -7, 52),
        {"max_range": 20.0},
    ),
    # An OS1-32 with evenly spaced beams, in the mode 1024x10.
    "os1": Device(
        {"rings": _rings(32, 21.2), "columns": 1024, "noise": 0.015},
        _view(0.5, 90.0, 360, -21.2, 21.2),
        {"max_range": 30.0},
    ),
    # 848 by 480, decimated by 6. The noise is 0.08 pixels of disparity, on a baseline of 50 mm.
    # The stated height is that at the image's sides, where it is least.
    "d435": Device(
        {"kind": "depth", "columns": 141, "rows": 80, "rate": 15.0, "noise": 0.032},
        _view(0.3, 10.0, 87, -29, 29),
        {"max_range": 5.0, "vertical_fov": math.radians(43.8)},
    ),
    # An A1.
    "rplidar": Device(
        {"columns": 720, "rate": 7.0, "noise": 0.015, "triangulates": True},
        _view(0.15, 12.0, 360, 0, 0),
        {"max_range": 6.0},
    ),
}
