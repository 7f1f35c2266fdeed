"""Time and memory at the start and the end of a long simulated flight that keeps entering new ground."""

from __future__ import annotations

import math
import resource
import time
from dataclasses import dataclass, field
from pathlib import Path

import click
import numpy as np
from tqdm import trange

from camplan_ros import Navigator
from camplan_ros.files.scene import Scene
from camplan_ros.sim.placement import movers, solids
from camplan_ros.sim.simulation import Simulation
from camplan_ros.sim.worlds import SolidWorld

AIM_MB = 600
WINDOW = 3.0  # minutes over which each row is measured
WARM_UP = 2.0  # minutes before the early row, in which the planner's memory fills
PLOT = 40.0  # metres of ground made at a time, well beyond the sensor's range
HEIGHT = 1.5

FLIGHT = {
    "start": [0, 0, HEIGHT],
    "goal": [2 * PLOT, 0, HEIGHT],
    "parameters": {"sensor.max_range": 10, "fence.max_z": 3, "control.rate": 25},
    "sensor": {"columns": 180, "rows": 16, "rate": 5},
}


@dataclass
class Window:
    """The figures of a part of the flight, which begins and ends at those minutes."""

    begin: float
    end: float
    tick_times: list[float] = field(default_factory=list)
    scan_times: list[float] = field(default_factory=list)
    most_spheres: int = 0
    resident_mb: float = 0.0

    def row(self) -> str:
        times = [*np.percentile(self.tick_times, [50, 99]), np.median(self.scan_times)]
        return (
            f"{f'{self.begin:.3g} to {self.end:.3g}':<14}"
            + "".join(f"{1e3 * seconds:>13.2f}" for seconds in times)
            + f"{self.most_spheres:>13,}{self.resident_mb:>13.0f}"
        )


class EndlessFlight:
    """Along x, through a world that holds only the plots behind, under and ahead of the vehicle."""

    def __init__(self) -> None:
        scene = Scene.from_dict(FLIGHT)
        self.simulation, self.navigator = Simulation(scene), Navigator(scene.config)
        self.least_clearance = math.inf
        self._plot = -1

    def fly_until(self, seconds: float, window: Window) -> None:
        simulation, navigator = self.simulation, self.navigator
        while simulation.time < seconds:
            if (plot := int(simulation.vehicle.position[0] // PLOT)) > self._plot:
                self._enter(plot)
            for scan in simulation.new_scans():
                began = time.perf_counter()
                navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, times=scan.times)
                window.scan_times.append(time.perf_counter() - began)
            began = time.perf_counter()
            setpoint = navigator.step(simulation.odometry(), simulation.time)
            window.tick_times.append(time.perf_counter() - began)
            simulation.advance(setpoint)
            self.least_clearance = min(self.least_clearance, simulation.clearance())
        window.most_spheres = max(window.most_spheres, len(navigator.obstacles.radii))
        window.resident_mb = resident_mb()

    def _enter(self, plot: int) -> None:
        self._plot, simulation = plot, self.simulation
        plots = [(scene, solids(scene)) for scene in map(plot_scene, range(max(plot - 1, 0), plot + 2))]
        simulation.scenery = SolidWorld(
            simulation.scene.ground, [tree for _, trees in plots for tree in trees]
        )
        simulation.movers = [walker for scene, trees in plots for walker in movers(scene, trees)]
        # The target moves on before it is reached, so the vehicle never stops.
        self.navigator.set_target(((plot + 2) * PLOT, 0, HEIGHT), simulation.time)


def plot_scene(plot: int) -> Scene:
    """Trees and walkers, the same each time that they are asked for."""
    region = {"x": [plot * PLOT + 1, (plot + 1) * PLOT - 1], "y": [-10, 10]}
    obstacles = [{"forest": region | {"trees": 30}}, {"crowd": region | {"people": 2}}]
    return Scene.from_dict(FLIGHT | {"seed": plot, "obstacles": obstacles})


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


@click.command(help=__doc__)
@click.option("--minutes", type=click.IntRange(min=1), default=60, show_default=True, help="Simulated time.")
def main(minutes: int) -> None:
    warm_up, length = min(WARM_UP, minutes / 4), min(WINDOW, minutes / 4)
    windows = Window(warm_up, warm_up + length), Window(minutes - length, minutes)
    flight = EndlessFlight()
    for second in trange(60 * minutes, unit="s", desc="simulated", mininterval=1):
        measuring = (window for window in windows if window.begin <= second / 60 < window.end)
        flight.fly_until(second + 1, next(measuring, Window(0, 0)))

    headings = "tick p50 ms", "tick p99 ms", "scan p50 ms", "spheres", "resident MB"
    print(f"{'minutes':<14}" + "".join(f"{heading:>13}" for heading in headings))
    for window in windows:
        print(window.row())
    print(f"distance         {flight.simulation.vehicle.position[0]:,.0f} m")
    print(f"least clearance  {flight.least_clearance:.2f} m")
    print(f"peak memory      {peak_mb():.0f} MB; the aim is under {AIM_MB} MB")


if __name__ == "__main__":
    main()
