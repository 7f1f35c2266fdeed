"""The real node flies to and fro through a wood, on loopback, while one fault follows another.

It fails if a setpoint is not finite or breaks a limit, on contact, if a fault that should stop the
vehicle goes unreported, if the flight does not resume, or if a process's resident memory grows.
"""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial

import click
import numpy as np
from live import Link, linked_node, python
from shuttle import Shuttle, Tally

from camplan_ros.files.scene import Scene
from camplan_ros.ros.simulator.flight import START_TIME
from camplan_ros.ros.simulator.vehicle_node import SENSOR

FAULT_TIME = 4.0  # seconds: long enough to come to rest, so that coasting cannot pass for recovery
PATIENCE = 60.0  # seconds after a fault, in which the vehicle must gain
RECOVERED = 2.0  # these metres on its goal
MOST_GROWTH_MB = 20
WOOD = {
    "start": [0, 0, 1.5],
    "goal": [20, 0, 1.5],
    "seed": 1,
    "parameters": {"sensor.max_range": 8, "fence.max_z": 3, "mount.frame": SENSOR},
    "sensor": {"columns": 180, "rows": 16, "rate": 5},
    "obstacles": [{"forest": {"x": [2, 18], "y": [-6, 6], "trees": 24, "gap": 1.5}}],
}


@contextmanager
def killed(shuttle: Shuttle) -> Iterator[None]:
    (perception,) = shuttle.link.processes[1:]
    perception.kill()
    yield


@contextmanager
def spoiled(shuttle: Shuttle, wire: str, loss: float = 0.0, delay: float = 0.0) -> Iterator[None]:
    carrier = getattr(shuttle, wire)
    carrier.loss, carrier.delay = loss, delay
    yield
    carrier.loss = carrier.delay = 0.0


@contextmanager
def jumped(shuttle: Shuttle, seconds: float) -> Iterator[None]:
    shuttle.epoch += seconds
    yield
    if seconds < 0:  # The node takes that for a reset, and drops its task.
        shuttle.send_goal()


def loaded(_: Shuttle) -> AbstractContextManager[object]:
    return python("-c", f"import time\nwhile time.process_time() < {PATIENCE}: pass")


@dataclass
class Fault:
    """`status` is what the node must report, if anything. The other fields are what came of it."""

    name: str
    cause: Callable[[Shuttle], AbstractContextManager[object]]
    status: str = ""
    tally: Tally = field(default_factory=Tally)
    recoveries: list[float] = field(default_factory=list)  # seconds
    unreported: int = 0

    def inflict(self, shuttle: Shuttle) -> None:
        shuttle.tally = self.tally
        shuttle.link.statuses.clear()
        with self.cause(shuttle):
            shuttle.fly(FAULT_TIME)
        wanted = shuttle.progress + RECOVERED
        self.recoveries.append(shuttle.fly(PATIENCE, until=lambda: shuttle.progress > wanted))
        self.unreported += bool(self.status) and self.status not in shuttle.link.statuses

    def breaches(self) -> list[str]:
        counts = {
            "no recovery": self.recoveries.count(math.inf),
            f"no {self.status}": self.unreported,
        }
        found = [f"{what} in {count} of {len(self.recoveries)}" for what, count in counts.items() if count]
        return found + self.tally.breaches() if self.recoveries else ["never tried; give it more --minutes"]

    def row(self) -> str:
        peaks = "".join(f"{peak:>8.1%}" for peak in self.tally.peaks)
        return (
            f"{self.name:<24}{len(self.recoveries):>6}{self.tally.setpoints:>11,}{peaks}"
            f"{self.tally.clearance:>13.2f}{max(self.recoveries, default=math.nan):>12.1f}"
        )


HEADER = f"{'fault':<24} times  setpoints   speed  accel.     yaw  clearance m  recovery s"
FAULTS = (
    Fault("perception killed", killed, "SCAN_STALE"),
    Fault("clouds lost", partial(spoiled, wire="clouds", loss=1), "SCAN_STALE"),
    Fault("half of clouds lost", partial(spoiled, wire="clouds", loss=0.5)),
    Fault("clouds 1 s late", partial(spoiled, wire="clouds", delay=1), "SCAN_STALE"),
    Fault("odometry lost", partial(spoiled, wire="odometry", loss=1), "ODOMETRY_STALE"),
    Fault("half of odometry lost", partial(spoiled, wire="odometry", loss=0.5)),
    Fault("odometry 0.15 s late", partial(spoiled, wire="odometry", delay=0.15)),
    Fault("odometry 1 s late", partial(spoiled, wire="odometry", delay=1), "ODOMETRY_STALE"),
    Fault("clock back 100 s", partial(jumped, seconds=-100), "CLOCK_JUMPED"),
    Fault("clock forward 100 s", partial(jumped, seconds=100)),
    Fault("a core loaded", loaded),
)


def soak(shuttle: Shuttle, seconds: float) -> np.ndarray:
    """Returns the resident megabytes of the node and of perception after each fault."""
    began, memory = time.monotonic(), []
    for fault in itertools.cycle(FAULTS):
        if (elapsed := time.monotonic() - began) > seconds:
            break
        if fault.cause is killed and elapsed > seconds / 2:  # A leak in perception needs time to show.
            continue
        fault.inflict(shuttle)
        print(f"{elapsed / 60:5.1f} min  {fault.name:<24}recovery {fault.recoveries[-1]:4.1f} s", end="  ")
        if math.isinf(fault.recoveries[-1]):
            print(f"\n{shuttle.link.health}\n{shuttle.link.log_end}")
            break
        memory.append(resident_mb(shuttle.link))
        news = [*sorted(shuttle.link.statuses), *fault.breaches()]
        print("{:.0f} + {:.0f} MB ".format(*memory[-1]), *news, flush=True)
        shuttle.fly(1 + len(memory) % 3)  # so that each fault comes at another place
    return np.array(memory)


def resident_mb(link: Link) -> tuple[float, float]:
    node, *others = (process.memory_info().rss / 1e6 for process in link.processes)
    return node, sum(others)


def growth_breaches(memory: np.ndarray) -> list[str]:
    """Prints the second fifth of the run, when the wood is known, beside the last."""
    if len(memory) < 5:
        return ["memory: the run was too short to judge it"]
    fifths, found = [np.median(part, axis=0) for part in np.array_split(memory, 5)], []
    for name, early, late in zip(("the node", "perception"), fifths[1], fifths[-1], strict=True):
        print(f"Resident memory of {name}: {early:.0f} MB early, {late:.0f} MB at the end.")
        found += [f"memory: {name} grew by {late - early:.0f} MB"] if late - early > MOST_GROWTH_MB else []
    return found


@click.command(help=__doc__)
@click.option("--minutes", type=click.FloatRange(2, 1e4), default=30, show_default=True)
def main(minutes: float) -> None:
    scene = Scene.from_dict(WOOD)
    print("Starting the node. Its first start compiles, for a minute or two.", flush=True)
    with linked_node(scene.config, "-p", "use_sim_time:=true") as link:
        shuttle = Shuttle(scene, link)
        shuttle.fly(
            START_TIME, until=lambda: shuttle.tally.setpoints and link.target.get_subscription_count()
        )
        shuttle.send_goal()
        if math.isinf(shuttle.fly(PATIENCE, until=lambda: shuttle.progress > RECOVERED)):
            raise click.ClickException(f"The vehicle did not set off. {link.log_end}")
        breaches = [f"setting off: {breach}" for breach in shuttle.tally.breaches()]
        memory = soak(shuttle, 60 * minutes)
    print("", HEADER, *(fault.row() for fault in FAULTS), sep="\n")
    print("Speed, acceleration and yaw rate are the highest share of the limit; recovery is the slowest.")
    print(f"It gained {shuttle.progress:,.0f} m on its goals.")
    breaches += [f"{fault.name}: {breach}" for fault in FAULTS for breach in fault.breaches()]
    breaches += growth_breaches(memory)
    print("\n".join(f"BREACH {breach}" for breach in breaches) or "No breach.")
    raise SystemExit(bool(breaches))


if __name__ == "__main__":
    main()
