"""LaserScan messages, read as REP 117 defines them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.laser_misses import Misses
from camplan_ros.perception.deskew import LONGEST_SWEEP

_MOST_BEAMS = 100_000
_WIDEST_STEP = math.radians(5)  # Perception would take the space between sparser beams for open.
_MISCOUNT = 0.02  # of the sweep, and one beam more: drivers whose motor's speed varies are that far out


class Fan(NamedTuple):
    """(N, 3) `points` and their `view`, in the scanner's frame turned about its z by `middle` radians.

    `beams` marks those of the scan that the points are of.
    """

    points: Array
    view: SensorConfig
    middle: float
    beams: Array


def check_scan(scan: Any) -> None:
    """Raise CamplanError unless the scan says where its beams point and how far they reach."""
    count, step = len(scan.ranges), scan.angle_increment
    if not 2 <= count <= _MOST_BEAMS:
        raise CamplanError(f"It has {count:,} ranges, but must have 2 to {_MOST_BEAMS:,}. Check the driver.")
    if not 0 < abs(step) <= _WIDEST_STEP:
        raise CamplanError(
            f"Its angle_increment is {step:g}, but must be the step from beam to beam, not 0 and within "
            f"{_WIDEST_STEP:.3f} rad. Have the driver give radians."
        )
    first, last = scan.angle_min, scan.angle_max
    if not abs(last - first) <= (1 + _MISCOUNT) * math.tau:
        raise CamplanError(
            f"Its angles run from {first:g} to {last:g}, but must be finite and span one turn at most. "
            "Have the driver give radians."
        )
    if abs((stated := (last - first) / step + 1) - count) > 1.01 + _MISCOUNT * count:
        raise CamplanError(
            f"Its angles, from {first:g} to {last:g} in steps of {step:g}, make {stated:.0f} beams, but it "
            f"has {count:,} ranges. Check the driver, and any filter that crops its scans."
        )
    if not 0 <= scan.range_min < scan.range_max:
        raise CamplanError(
            f"Its range_min is {scan.range_min:g} and its range_max {scan.range_max:g}, but they must "
            "rise from 0 or more. Have the driver fill them in."
        )


def beam_times(scan: Any) -> Array | None:
    """Seconds from the stamp, which is the first beam's; None if it does not say. Raises CamplanError."""
    count, step = len(scan.ranges), scan.time_increment
    if not abs(step) * (count - 1) <= LONGEST_SWEEP:
        raise CamplanError(
            f"Its time_increment is {step:g}, but must be the seconds from beam to beam, and its {count:,} "
            f"beams must take {LONGEST_SWEEP:g} s at most."
        )
    return (step * np.arange(count)).astype(np.float32) if step else None


def fan_of(scan: Any, sensor: SensorConfig, misses: Misses | None = None) -> Fan:
    """A checked scan as Perception takes it, with its view centred on x. Raises CamplanError."""
    count, step = len(scan.ranges), scan.angle_increment
    is_round = (count + 1) * abs(step) >= (1 - _MISCOUNT) * math.tau
    middle = 0.0 if is_round else scan.angle_min + (count - 1) * step / 2
    view = _view_of(scan, math.tau if is_round else count * abs(step), sensor)
    angles = scan.angle_min - middle + step * np.arange(count)
    beams = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    in_view = beams[:, 0] >= math.cos(view.horizontal_fov / 2)
    depths = (misses or Misses()).depths_of(scan, view.max_range)
    return Fan((beams * depths[:, None])[in_view], view, middle, in_view)


def _view_of(scan: Any, width: float, sensor: SensorConfig) -> SensorConfig:
    # Unless it is planar, the `sensor` group describes the clouds, whose blind spots are not the laser's.
    nearest, widest = (sensor.min_range, sensor.horizontal_fov) if sensor.vertical_fov == 0 else (0.0, width)
    nearest, farthest = max(nearest, scan.range_min, 1.5 * UNSEEN), min(sensor.max_range, scan.range_max)
    if nearest >= farthest:
        raise CamplanError(
            f"It reaches from {scan.range_min:g} to {scan.range_max:g} m, of which sensor.min_range and "
            f"sensor.max_range, {sensor.min_range:g} and {sensor.max_range:g}, leave nothing. Widen them."
        )
    return replace(
        sensor,
        min_range=nearest,
        max_range=farthest,
        horizontal_fov=min(width, widest),
        vertical_fov=0.0,
        vertical_fov_center=0.0,
    )
