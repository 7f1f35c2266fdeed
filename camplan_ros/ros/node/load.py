"""Keeps the node in time on a slow or busy computer: it sheds work, and slows down as its scans age.

Times are seconds on the node's clock, but for the computing time of a scan.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from statistics import median

from camplan_ros.config import Config
from camplan_ros.state import Status
from camplan_ros.world.snapshot import SensorReport, Snapshot

_RANGES = math.inf, 18.0, 12.0, 8.0  # metres; the work of a scan goes with about the square
_ROOM = 3.0  # metres beyond the body and its margin that are never cut
# Shares of a sensor's timeout:
_AGING, _OLD = 0.4, 0.6  # the age of its scans, from which work is shed, and the vehicle slows
_COSTLY, _CHEAP = (
    0.15,
    0.06,
)  # the time of a scan, over which its range is cut, and under which that is undone
_SAMPLES = 5  # scans, of which the median counts: one that is lost is no load
_TICKS, _LATE_TICKS = 50, 5  # so many among so many, each over two periods after the last
_SETTLING, _CALM = (
    1.5,
    5.0,
)  # seconds from one cut to the next; and without trouble, before anything is undone
_STALLS, _STALLS_WITHIN = 3, 10.0  # so many stops for stale scans in so many seconds are one long stop


class LoadGovernor:
    """Call `update` on each tick. `say` gets a sentence whenever it has something new to tell."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self.reset()

    def reset(self) -> None:
        self.speed_share, self.most_range, self.is_shedding = 1.0, math.inf, False
        self._scans: dict[str, _ScanAges] = {}
        self._late: deque[bool] = deque(maxlen=_TICKS)
        self._cuts, self._ticked_at = 0, math.inf
        self._cut_at = self._costly_at = self._slowed_at = self._busy_at = -math.inf

    @property
    def remark(self) -> str:
        """For the reason of a vehicle that is under way, or ""."""
        share = self.speed_share
        return f"Its speed is held to {share:.0%}, as scans are late." if share < 1.0 else ""

    def update(self, snapshot: Snapshot, scan_time: float, now: float, config: Config) -> Snapshot:
        """Returns `snapshot`, in which a sensor that keeps going stale counts as stale in between too."""
        self._late.append((now - self._ticked_at) * config.control.rate > 2)
        self._ticked_at, reports = now, []
        for report in snapshot.sensors:
            if report.scans:
                timeout = config.view_of(report.name).timeout
                report = self._scans.setdefault(report.name, _ScanAges()).note(
                    report, scan_time, now, timeout
                )
            reports.append(report)
        oldest = max(self._scans.values(), key=lambda each: each.age, default=_ScanAges())
        self._match_speed(oldest, now)
        self._shed(oldest.age, max((each.cost for each in self._scans.values()), default=0.0), now, config)
        return snapshot._replace(sensors=tuple(reports))

    def _match_speed(self, scans: _ScanAges, now: float) -> None:
        """So that it goes no farther on one scan than at full speed on one that is just not old."""
        share = max(math.floor(10 * _OLD / max(scans.age, _OLD) + 1e-9), 1) / 10
        if share > self.speed_share and now - self._slowed_at < _CALM:
            return
        if share < 1.0 == self.speed_share:
            self._say(
                f"Slowing down: scans get {scans.seconds:.2f} s old, over {_OLD:.0%} of their timeout. "
                "Free the processor, send fewer points or more scans, or raise the sensor's timeout."
            )
        self.speed_share, self._slowed_at = share, now

    def _shed(self, age: float, cost: float, now: float, config: Config) -> None:
        if cost > _CHEAP:
            self._costly_at = now
        if age > _AGING and cost > _COSTLY and now - self._cut_at > _SETTLING:
            self._cuts, self._cut_at = min(self._cuts + 1, len(_RANGES) - 1), now
        elif self._cuts and now - max(self._costly_at, self._cut_at) > _CALM:
            self._cuts, self._cut_at = self._cuts - 1, now
        self.most_range = max(_RANGES[self._cuts], config.vehicle.body_radius + config.safety.margin + _ROOM)
        if self._cuts or sum(self._late) >= _LATE_TICKS:
            self._busy_at = now
        was_shedding, self.is_shedding = self.is_shedding, now - self._busy_at < _CALM
        if self.is_shedding and not was_shedding:
            self._say(
                "This computer is short of time. So the node sends fewer markers, keeps to the first path "
                f"that it finds, and may cut the sensors' range, to no less than {_RANGES[-1]:g} m."
            )


class _ScanAges:
    """How old a sensor's scans get, in `seconds`. Their `age` and `cost` are shares of its timeout."""

    def __init__(self) -> None:
        self.seconds = self.age = self.cost = 0.0
        self._samples: deque[tuple[float, float]] = deque([(0.0, 0.0)] * _SAMPLES, _SAMPLES)
        self._stalls: deque[float] = deque([-math.inf] * _STALLS, _STALLS)
        self._stamp = self._held_until = -math.inf

    def note(self, report: SensorReport, scan_time: float, now: float, timeout: float) -> SensorReport:
        if report.stamp > self._stamp > -math.inf:
            self._samples.append((now - self._stamp, scan_time))
            self.seconds, cost = map(median, zip(*self._samples, strict=True))
            self.age, self.cost = min(self.seconds / timeout, 1.0), cost / timeout
            if now - self._stamp > timeout:
                self._stalls.append(now)
                if now < max(self._held_until, self._stalls[0] + _STALLS_WITHIN):
                    self._held_until = now + _CALM
        self._stamp = report.stamp
        if report.fault or now >= self._held_until:
            return report
        reason = (
            f"Holding: scans of {report.name!r} keep getting over {timeout:g} s old. It goes on after "
            f"{_CALM:g} s without that. Free the processor, send fewer points, or raise the sensor's timeout."
        )
        return report._replace(fault=(Status.SCAN_STALE, reason))
