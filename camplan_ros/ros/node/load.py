"""Keeps the node in time on a slow or busy computer: it sheds work, and slows down as its scans age.

Times are seconds on the node's clock, but for the computing time of a scan.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable
from statistics import median

from camplan_ros.config import Config
from camplan_ros.state import Status
from camplan_ros.world.snapshot import SensorReport, Snapshot

_RANGES = math.inf, 14.0, 11.0, 8.0  # metres; the work of a scan goes with about the square
_ROOM = 3.0  # metres beyond the body and its margin that are never cut
_AGING, _OLD = 0.4, 0.6  # the age of scans, from which work is shed, and the vehicle slows; in timeouts
_COSTLY = 0.15  # the computing time of a scan that is worth cutting; likewise
_SAMPLES = 5  # scans, of which the median counts: one that is lost is no load
_TICKS, _LATE_TICKS = 50, 5  # so many among so many, each over two periods after the last
_SETTLING = 0.7  # seconds from one cut to the next
_CALM, _LONGEST_CALM = 5.0, 40.0  # seconds without trouble before a step is undone; the second after relapses
_STALLS = 3  # so many stops for stale scans within _CALM are one long stop


class LoadGovernor:
    """Call `update` on each tick. `say` gets a sentence whenever it has something new to tell."""

    def __init__(self, say: Callable[[str], object]) -> None:
        self._say = say
        self.reset()

    def reset(self) -> None:
        self.speed_share, self.most_range, self.is_shedding = 1.0, math.inf, False
        self._scans: dict[str, _ScanAges] = defaultdict(_ScanAges)
        self._late: deque[bool] = deque(maxlen=_TICKS)
        self._cuts, self._patience, self._ticked_at = 0, _CALM, math.inf
        self._cut_at = self._widened_at = self._strained_at = self._slowed_at = self._busy_at = -math.inf

    @property
    def remark(self) -> str:
        """For the reason of a vehicle that is under way, or ""."""
        share = self.speed_share
        return f"Its speed is held to {share:.0%}, as scans are late." if share < 1.0 else ""

    def update(self, snapshot: Snapshot, scan_time: float, now: float, config: Config) -> None:
        self._late.append((now - self._ticked_at) * config.control.rate > 2)
        self._ticked_at, strain = now, 0
        for report in snapshot.sensors:
            scans, timeout = self._scans[report.name], config.view_of(report.name).timeout
            if report.scans and scans.note(report.stamp, scan_time, now, timeout):
                strain = max(strain, scans.strain)
        self._match_speed(max(self._scans.values(), key=lambda each: each.age, default=_ScanAges()), now)
        self._cut_range(strain, now)
        self.most_range = max(_RANGES[self._cuts], config.vehicle.body_radius + config.safety.margin + _ROOM)
        self._shed(now)

    def held(self, snapshot: Snapshot, now: float) -> Snapshot:
        """`snapshot`, in which a sensor that keeps going stale counts as stale in between too."""
        reports = (
            _stalling(each) if self._scans[each.name].is_held(now) else each for each in snapshot.sensors
        )
        return snapshot._replace(sensors=tuple(reports))

    def _match_speed(self, scans: _ScanAges, now: float) -> None:
        """So that it goes no farther on one scan than at full speed on one that is just not old."""
        share = math.floor(10 * _OLD / max(scans.age, _OLD) + 1e-9) / 10
        if share > self.speed_share and now - self._slowed_at < _CALM:
            return
        if share < 1.0 == self.speed_share:
            self._say(
                f"Slowing down: scans get {scans.seconds:.2f} s old, over {_OLD:.0%} of their timeout. "
                "Free the processor, send fewer points or more scans, or raise the sensor's timeout."
            )
        self.speed_share, self._slowed_at = share, now

    def _cut_range(self, strain: int, now: float) -> None:
        """Only a try shows whether there is time for more again. Each that fails puts the next off."""
        self._strained_at = now if strain else self._strained_at
        cuts = min(self._cuts + strain, len(_RANGES) - 1)
        if cuts > self._cuts and (strain > 1 or now - self._cut_at > _SETTLING):
            has_relapsed = now - self._widened_at < self._patience
            self._patience = min(2 * self._patience, _LONGEST_CALM) if has_relapsed else _CALM
            self._cuts, self._cut_at = cuts, now
        elif self._cuts and now - max(self._strained_at, self._widened_at) > self._patience:
            self._cuts, self._widened_at = self._cuts - 1, now

    def _shed(self, now: float) -> None:
        if self._cuts or sum(self._late) >= _LATE_TICKS:
            self._busy_at = now
        was_shedding, self.is_shedding = self.is_shedding, now - self._busy_at < _CALM
        if self.is_shedding and not was_shedding:
            self._say(
                "This computer is short of time. So the node sends fewer markers, keeps to the first path "
                f"that it finds, and may cut the sensors' range, to no less than {_RANGES[-1]:g} m."
            )


class _ScanAges:
    """How old a sensor's scans get, in `seconds`. Their `age` is that, as a share of its timeout.

    `strain` is by how many steps the range should be cut. One scan that is very slow does not wait for more.
    """

    def __init__(self) -> None:
        self.seconds, self.age, self.strain = 0.0, 0.0, 0
        self._samples: deque[tuple[float, float]] = deque([(0.0, 0.0)] * _SAMPLES, _SAMPLES)
        self._stalls: deque[float] = deque([-math.inf] * _STALLS, _STALLS)
        self._stamp = self._held_until = -math.inf

    def is_held(self, now: float) -> bool:
        return now < self._held_until

    def note(self, stamp: float, scan_time: float, now: float, timeout: float) -> bool:
        """True if that is the stamp of a new scan."""
        last, self._stamp = self._stamp, stamp
        if not stamp > last > -math.inf:
            return False
        self._samples.append((now - last, scan_time))
        self.seconds, cost = map(median, zip(*self._samples, strict=True))
        self.age = min(self.seconds / timeout, 1.0)
        is_swamped = now - last > _OLD * timeout and scan_time > 2 * _COSTLY * timeout
        self.strain = len(_RANGES) if is_swamped else int(self.age > _AGING and cost > _COSTLY * timeout)
        if now - last > timeout:
            self._stalls.append(now)
            self._held_until = now + _CALM if now - self._stalls[0] < _CALM else self._held_until
        return True


def _stalling(report: SensorReport) -> SensorReport:
    reason = (
        f"Holding: scans of {report.name!r} keep coming too late. It goes on {_CALM:g} s after that ends. "
        "Free the processor, send fewer points, or raise the sensor's timeout."
    )
    return report._replace(fault=report.fault or (Status.SCAN_STALE, reason))
