"""The real node, over DDS on loopback: what it costs under load, and how soon it starts."""

from __future__ import annotations

import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

import click
import lidar
import numpy as np
import psutil
from hindrances import busy_cores, half_a_core
from live import NAMESPACE, Link, linked_node, python
from nav_msgs.msg import Odometry
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros import Config
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.loopback import adopted
from camplan_ros.ros.simulator.flight import START_TIME
from camplan_ros.ros.simulator.vehicle_node import BODY, WORLD
from rows import ONE_THREAD, Figure

CORE_SHARE, MEMORY_MB, GAP_MS, START_S, FIRST_START_S = 0.35, 450, 40, 4, 45
STARVED_GAP_MS = 100
SECONDS, STARTS = 30, 3
HEIGHT = 1.5  # metres
_HEARD = 0.9  # the share of the clouds that must arrive, or else the load was not the one named


class Flight(NamedTuple):
    share: float  # of one core
    memory: float  # megabytes
    own_memory: float
    clouds: float  # a second
    metres: float
    clearance: float
    gaps: np.ndarray  # milliseconds
    stops: int
    lines: int
    health: dict[str, str]


class Vehicle:
    """Follows each setpoint exactly, from one clearing to the other, and notes when each came."""

    def __init__(self, link: Link) -> None:
        self.link, self.distance = link, 0.0
        self.arrivals: list[float] = []
        self.track: list[tuple[float, float]] = []
        self._odometry = Odometry(child_frame_id=BODY)
        self._odometry.pose.pose.position.z = HEIGHT
        link.on_setpoint(self._follow)
        link.node.create_timer(0.02, self._send_odometry)

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            self.link.listen(0.1)
        return bool(until())

    def require(self, condition: Callable[[], object], what: str) -> None:
        if not self.wait(START_TIME, condition):
            raise click.ClickException(f"The node did not {what}. {self.link.log_end}")

    def keep_flying(self) -> None:
        if self.link.health.get("status") in ("IDLE", "ARRIVED"):
            far_end = max(lidar.ENDS, key=lambda x: abs(x - self._odometry.pose.pose.position.x))
            self.link.send_target((far_end, 0, HEIGHT), time.time())

    def _follow(self, setpoint: MultiDOFJointTrajectory) -> None:
        self.arrivals.append(time.monotonic())
        to, position = setpoint.points[0].transforms[0].translation, self._odometry.pose.pose.position
        self.track.append((to.x, to.y))
        self.distance += abs(to.x - position.x)
        position.x, position.y, position.z = to.x, to.y, to.z
        self._odometry.twist.twist.linear = setpoint.points[0].velocities[0].linear

    def _send_odometry(self) -> None:
        self._odometry.header = header_at(time.time(), WORLD)
        self.link.odom.publish(self._odometry)


def under_load() -> Iterator[Figure]:
    """30 s of flight in a forest at 50 Hz, while another process sends 131,072 points at 10 Hz. Processor
    time and the peak of resident memory are summed over the node's processes, so shared libraries count
    twice. Gaps are timed where the setpoints arrive. Nothing is met unless nine clouds in ten arrive.
    """
    _start_time()  # A node that has had to compile keeps the compiler's memory.
    flight = _flown(lambda _: nullcontext())
    loaded, gaps = flight.clouds >= _HEARD * lidar.RATE, flight.gaps
    measured = f"{flight.share:.0%} of it, at {flight.clouds:.1f} clouds a second over {flight.metres:.0f} m"
    met = loaded and flight.share < CORE_SHARE
    yield Figure("node, processor", "one core", measured, f"< {CORE_SHARE:.0%}", met)
    measured = f"{flight.memory:.0f} MB; {flight.own_memory:.0f} MB with shared pages counted once"
    yield Figure("node, memory", "", measured, f"< {MEMORY_MB} MB", loaded and flight.memory < MEMORY_MB)
    measured = f"p99 {np.percentile(gaps, 99):.1f}, longest {gaps.max():.1f} ms"
    yield Figure("node, gap", "20 ms period", measured, f"all < {GAP_MS} ms", loaded and gaps.max() < GAP_MS)


def starved() -> Iterator[Figure]:
    """The same flight, with the node's processes on one core and stopped for half of every 20 ms; and then
    beside two endless loops for each core. It must touch no trunk, and may stop once as the load sets in.
    """
    for name, hindrance in (("half a core", half_a_core), ("busy cores", busy_cores)):
        flight = _flown(hindrance)
        measured = (
            f"longest gap {flight.gaps.max():.0f} ms; {flight.metres:.0f} m, {flight.clearance:.2f} m clear; "
            f"{flight.stops} stops, {flight.lines} lines of log; range {flight.health['range_limit']} m, "
            f"speed x{flight.health['speed_share']}"
        )
        met = flight.gaps.max() < STARVED_GAP_MS and flight.clearance > 0 and flight.stops <= 1
        yield Figure(f"node, {name}", "", measured, f"gaps < {STARVED_GAP_MS} ms, 1 stop", met)


def _flown(hindrance: Callable[[list[psutil.Process]], AbstractContextManager[object]]) -> Flight:
    with _vehicle() as vehicle, python(lidar.__file__, NAMESPACE):
        link = vehicle.link
        link.node.create_timer(0.5, vehicle.keep_flying)
        vehicle.require(lambda: vehicle.distance > 1, "set off")
        gc.freeze()
        processes, logged, peak = link.processes, len(link.log), np.zeros(2)
        with hindrance(processes):
            before = _counters(vehicle)
            for _ in range(SECONDS):
                vehicle.wait(1)
                peak[0] = max(peak[0], sum(process.memory_info().rss for process in processes))
            after, health, lines = _counters(vehicle), link.health, link.log[logged:].splitlines()
        peak[1] = sum(process.memory_full_info().pss for process in processes)
    seconds, busy, clouds, metres = after - before
    gaps = 1e3 * np.diff([before[0], *(at for at in vehicle.arrivals if before[0] < at < after[0]), after[0]])
    clearance = lidar.distance_to_trunks(np.array(vehicle.track)) - Config().vehicle.radius
    stops = sum("_STALE" in line for line in lines)
    usage = busy / seconds, *peak / 1e6, clouds / seconds
    return Flight(*usage, metres, clearance, gaps, stops, len(lines), health)


def starts() -> Iterator[Figure]:
    """From starting the node's process to hearing its first setpoint, with odometry waiting: the median of
    three starts, after one that fills the caches. The last start has an empty cache.
    """
    seconds = [_start_time() for _ in range(1 + STARTS)][1:]
    measured = f"{np.median(seconds):.1f} s; slowest {max(seconds):.1f} s"
    yield Figure("start, compiled", "", measured, f"< {START_S} s", np.median(seconds) < START_S)
    with tempfile.TemporaryDirectory() as empty:
        first = _start_time(NUMBA_CACHE_DIR=empty)
    yield Figure("start, first", "", f"{first:.0f} s", f"< {FIRST_START_S} s", first < FIRST_START_S)


def _start_time(**variables: str) -> float:
    with _vehicle(**variables) as vehicle:
        vehicle.require(lambda: vehicle.arrivals, "send a setpoint")
        return vehicle.arrivals[0] - vehicle.link.started


@contextmanager
def _vehicle(**variables: str) -> Iterator[Vehicle]:
    """Its node is free to use as many threads as a user's would."""
    usual = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
    with adopted(usual | variables), linked_node(Config()) as link:
        yield Vehicle(link)


def _counters(vehicle: Vehicle) -> np.ndarray:
    """The time, the node's seconds of processor time, the clouds that it has had, and the metres flown."""
    busy = sum(sum(process.cpu_times()[:2]) for process in vehicle.link.processes)
    return np.array([time.monotonic(), busy, int(vehicle.link.health["clouds_received"]), vehicle.distance])
