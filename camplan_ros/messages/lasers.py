"""LaserScan messages, read as REP 117 defines them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import UNSEEN
from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.messages.message_queue import TimedMessage
from camplan_ros.messages.scans import PosedScan, SensorQueue
from camplan_ros.perception.deskew import LONGEST_SWEEP

_MOSTLY = 2 / 3  # of the beams, which is more than a filter masks
_FADING = 0.85  # of the reach, beyond which a wall is about to pass out of range
_CLOSE = 0.1  # metres beyond range_min, within which a wall is about to come too near
_FEW = 0.02  # of the beams, which are bridged
_MOST_BEAMS = 100_000
_WIDEST_STEP = math.radians(5)  # Perception would take the space between sparser beams for open.
_MISCOUNT = 0.02  # of the sweep, and one beam more: drivers whose motor's speed varies are that far out


class MissClassifier:
    """Learns what a laser sends for a beam that met nothing. REP 117 asks for +inf, but not all obey.

    0 and too large a range also stand for masked and failed beams, so each is a miss only on evidence.

    That is a laser that has never sent +inf, and that sends the value where a wall passes out of its range,
    or for most of its beams while others return. `warning` tells of beams left unseen for lack of it.
    """

    def __init__(self) -> None:
        self.warning = ""
        self._follows_the_standard = False
        self._proven: set[str] = set()

    def depths_of(self, scan: Any, reach: float) -> Array:
        """The ranges, with NaN for a beam that met nothing and UNSEEN for one that measured nothing.

        A miss is not given as a far return, which would clear memory at once: some drivers also send
        infinity for a dark surface, and for a covered window.
        """
        ranges = np.asarray(scan.ranges, np.float32)
        nearest, farthest = np.float32(scan.range_min), np.float32(scan.range_max)
        missed = (ranges == np.inf) | (ranges == farthest)
        measured = (ranges >= nearest) & (ranges > UNSEEN) & (ranges < farthest)
        self._follows_the_standard |= bool(missed.any())
        self.warning = ""
        if not self._follows_the_standard:
            fading = measured & (ranges > _FADING * reach)
            close = (ranges == -np.inf) | ((ranges > UNSEEN) & (ranges < nearest + _CLOSE))
            for name, sent in (("0", ranges == 0), ("more than its range_max", ranges > farthest)):
                if (sent & _beside(fading)).any() or (measured.any() and sent.mean() > _MOSTLY):
                    self._proven.add(name)
                if name not in self._proven:
                    self._note_unseen(name, sent)
                elif measured.any():  # A covered laser sends the same, but on every beam.
                    missed |= sent & ~_runs_with(sent, _beside(close))
            self._note_unseen("NaN", np.isnan(ranges))
        return np.where(missed, np.nan, np.where(measured, ranges, UNSEEN))

    def _note_unseen(self, name: str, sent: Array) -> None:
        if not self.warning and sent.mean() > _FEW:
            self.warning = (
                f"The laser sends {name} for some beams and never +inf, so they count as unseen. If they met "
                "nothing, have the driver or a filter send +inf."
            )


def _beside(beams: Array) -> Array:
    return np.roll(beams, 1) | np.roll(beams, -1)


def _runs_with(beams: Array, seeds: Array) -> Array:
    """Those of `beams` in an unbroken run that holds one of `seeds`. The last beam is beside the first."""
    runs = np.cumsum(~beams)
    runs[runs == runs[-1]] = 0
    return beams & np.isin(runs, runs[beams & seeds])


class LaserFan(NamedTuple):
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


def fan_of(scan: Any, sensor: SensorConfig, misses: MissClassifier | None = None) -> LaserFan:
    """A checked scan as Perception takes it, with its view centred on x. Raises CamplanError."""
    count, step = len(scan.ranges), scan.angle_increment
    is_round = (count + 1) * abs(step) >= (1 - _MISCOUNT) * math.tau
    middle = 0.0 if is_round else scan.angle_min + (count - 1) * step / 2
    view = _view_of(scan, math.tau if is_round else count * abs(step), sensor)
    angles = scan.angle_min - middle + step * np.arange(count)
    beams = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    in_view = beams[:, 0] >= math.cos(view.horizontal_fov / 2)
    depths = (misses or MissClassifier()).depths_of(scan, view.max_range)
    return LaserFan((beams * depths[:, None])[in_view], view, middle, in_view)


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


class LaserQueue(SensorQueue):
    contents = "laser scans"

    def forget(self) -> None:
        super().forget()
        self._misses = MissClassifier()

    def _check(self, scan: Any) -> None:
        if not self._vehicle.wheeled:
            raise CamplanError(
                f"A LaserScan shows one plane, but vehicle.kind is {self._vehicle.kind!r}, which must see "
                "in 3D. Send a PointCloud2 or a depth image, or set the kind of a vehicle with wheels."
            )
        check_scan(scan)

    def _times_of(self, scan: Any) -> Array | None:
        return beam_times(scan)

    def _placed(self, timed: TimedMessage, world_from_body: Array, sensor: SensorConfig) -> PosedScan:
        sensor = replace(sensor, vertical_fov=0.0) if self._is_further else sensor  # its group is all its own
        fan, laser_from_fan = fan_of(timed.message, sensor, self._misses), np.eye(4)
        laser_from_fan[:3, :3], self.unseen_hint = about_z(fan.middle), self._misses.warning

        def body_from_fan(stamp: float) -> Array:
            return self._locator.body_from(timed.frame, stamp) @ laser_from_fan

        if timed.times is not None:
            timed = timed._replace(times=timed.times[fan.beams])
        return self._scan_of(timed, fan.points, body_from_fan, fan.view)
