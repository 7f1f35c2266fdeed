"""What ten times the input costs."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from camplan_ros import Config, Navigator, VehicleState
from camplan_ros.files.sensor import SensorModel
from camplan_ros.sim.catalog import load_scene
from camplan_ros.sim.simulation import Simulation
from rows import Figure, timed

AIM = 10
INPUTS, TICKS = 20, 5  # a run has so many inputs, at 10 Hz, with so many ticks after each
START, GOAL = np.array([0, 0, 1.5]), (30, 0, 1.5)

Feed = Callable[[Navigator, int], None]  # gives a Navigator the input of that number


def tenfold() -> Iterator[Figure]:
    """Processor time for 2 s of flight, inputs and ticks together, the best of three. Memory is the peak of
    what Python, NumPy and Numba allocate meanwhile, beyond a new Navigator. The points are scans of the
    forest; the spheres and the movers come through `observe_spheres`, and crowd the same space.
    """
    for name, count, feed_of in (
        ("points", 12_800, _points),
        ("spheres", 1000, _spheres),
        ("movers", 50, _movers),
    ):
        few, many = _cost(*feed_of(count)), _cost(*feed_of(10 * count))
        slower, larger = many / few
        measured = f"time x{slower:.1f} ({many[0]:.0f} ms), memory x{larger:.1f} ({many[1]:.1f} MB)"
        met = slower <= AIM and larger <= AIM
        yield Figure(f"{10 * count:,} {name}", f"{count:,} {name}", measured, f"x{AIM} at most", met)


def _cost(config: Config, feed: Feed) -> np.ndarray:
    """Milliseconds and megabytes."""
    milliseconds = min(timed(_fly, Navigator(config), feed)[0] for _ in range(3))
    navigator = Navigator(config)
    tracemalloc.start()
    _fly(navigator, feed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([milliseconds, peak / 1e6])


def _fly(navigator: Navigator, feed: Feed) -> None:
    state = VehicleState(START, np.zeros(3))
    navigator.set_target(GOAL, 0.0)
    for tick in range(INPUTS * TICKS):
        if tick % TICKS == 0:
            feed(navigator, tick // TICKS)
        setpoint = navigator.step(state, tick / (10 * TICKS))
        state = VehicleState(setpoint.position, setpoint.velocity, setpoint.yaw, setpoint.yaw_rate)


def _points(count: int) -> tuple[Config, Feed]:
    scene, rows = load_scene("forest"), round(np.sqrt(count / 8))
    simulation = Simulation(replace(scene, sensor=SensorModel(rows=rows, columns=count // rows)))
    scans = [simulation.scan() for _ in range(INPUTS)]

    def feed(navigator: Navigator, number: int) -> None:
        navigator.observe(scans[number].points, scans[number].world_from_sensor, number / 10)

    return scene.config, feed


def _spheres(count: int, speed: float = 0.0, reach: float = 40.0) -> tuple[Config, Feed]:
    random = np.random.default_rng(0)
    centers = random.uniform((3, -reach / 2, 0), (3 + reach, reach / 2, 10), (count, 3))
    radii, velocities = random.uniform(0.1, 0.3, count), speed * random.normal(size=(count, 3))

    def feed(navigator: Navigator, number: int) -> None:
        navigator.observe_spheres(centers + velocities * number / 10, radii, velocities, number / 10)

    return Config.from_dict({"sensor.required": False, "fence.min_z": 0.5, "fence.max_z": 9}), feed


def _movers(count: int) -> tuple[Config, Feed]:
    return _spheres(count, speed=1.0, reach=20.0)
