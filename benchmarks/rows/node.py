"""The real node, over DDS on loopback: what it costs under load, and how soon it starts."""

from __future__ import annotations

import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
import lidar
import numpy as np
from live import NAMESPACE, Link, linked_node, python
from nav_msgs.msg import Odometry
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros import Config
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.loopback import adopted
from camplan_ros.ros.simulator.flight import START_TIME
from camplan_ros.ros.simulator.vehicle_node import BODY, WORLD
from rows import ONE_THREAD, Figure

CORE_SHARE, MEMORY_MB, GAP_MS, START_S = 0.5, 800, 40, 4
SECONDS, STARTS = 30, 3
HEIGHT = 1.5  # metres
_HEARD = 0.9  # the share of the clouds that must arrive, or else the load was not the one named
_PATIENCE = 30.0  # seconds


class Vehicle:
    """Follows each setpoint exactly, from one clearing to the other, and notes when each came."""

    def __init__(self, link: Link) -> None:
        self.link, self.distance = link, 0.0
        self.arrivals: list[float] = []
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
    with _vehicle() as vehicle, python(lidar.__file__, NAMESPACE):
        link = vehicle.link
        link.node.create_timer(0.5, vehicle.keep_flying)
        vehicle.require(lambda: vehicle.distance > 1, "set off")
        gc.freeze()
        processes, before, peak = link.processes, _counters(vehicle), 0.0
        for _ in range(SECONDS):
            vehicle.wait(1)
            peak = max(peak, sum(process.memory_info().rss for process in processes) / 1e6)
        after = _counters(vehicle)
    seconds, busy, clouds, metres = after - before
    gaps = 1e3 * np.diff([before[0], *(at for at in vehicle.arrivals if at > before[0]), after[0]])
    share, loaded = busy / seconds, clouds / seconds >= _HEARD * lidar.RATE
    measured = f"{share:.0%} of it, at {clouds / seconds:.1f} clouds a second over {metres:.0f} m"
    yield Figure(
        "node, processor", "one core", measured, f"< {CORE_SHARE:.0%}", loaded and share < CORE_SHARE
    )
    measured = f"{peak:.0f} MB in {len(processes)} processes"
    yield Figure("node, memory", "", measured, f"< {MEMORY_MB} MB", loaded and peak < MEMORY_MB)
    measured = f"p99 {np.percentile(gaps, 99):.1f}, longest {gaps.max():.1f} ms"
    yield Figure("node, gap", "20 ms period", measured, f"all < {GAP_MS} ms", loaded and gaps.max() < GAP_MS)


def starts() -> Iterator[Figure]:
    """From starting the node's process to hearing its first setpoint, with odometry waiting: the median of
    three starts, after one that fills the caches. The last start has an empty cache, and is cut short.
    """
    seconds = [_start_time() for _ in range(1 + STARTS)][1:]
    measured = f"{np.median(seconds):.1f} s; slowest {max(seconds):.1f} s"
    yield Figure("start, compiled", "", measured, f"< {START_S} s", np.median(seconds) < START_S)
    with tempfile.TemporaryDirectory() as empty, _vehicle(NUMBA_CACHE_DIR=empty) as vehicle:
        began = time.monotonic()
        said = vehicle.wait(_PATIENCE, lambda: "compil" in vehicle.link.log_end.lower())
        measured = f"{'says so after' if said else 'silent for'} {time.monotonic() - began:.1f} s"
    yield Figure("start, first", "", measured, "says that it compiles", said)


def _start_time() -> float:
    with _vehicle() as vehicle:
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
