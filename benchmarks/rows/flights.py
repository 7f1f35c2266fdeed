"""Simulated flights through the built-in scenes and among balls: how they end, and what they cost."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from camplan_ros import Navigator, Status
from camplan_ros.files.scene import Scene
from camplan_ros.jit import Array
from camplan_ros.sim.catalog import BUILT_IN, load_scene
from camplan_ros.sim.simulation import Simulation
from rows import Figure

P99_MS, LONGEST_MS, SCAN_MS = 1, 5, 20
FLIGHTS = 10
BALLS = "100 balls"
COURSES = (*BUILT_IN, BALLS)
_HALL = {
    "start": [0, 0, 3],
    "goal": [40, 0, 3],
    "time_limit": 30,
    "parameters": {
        "vehicle": {"max_speed": 5, "max_acceleration": 6},
        "fence": {"min_y": -8, "max_y": 8, "min_z": 1, "max_z": 5},
    },
}
_LOW, _HIGH = np.array([4, -8, 0.7]), np.array([36, 8, 5.5])  # the box in which the balls bounce


class Times(NamedTuple):
    """Milliseconds."""

    ticks: list[float]
    busy: list[float]  # the processor time of each tick
    scans: list[float]
    clearances: list[float]  # metres: the least of each flight that reached its end


def arrivals() -> Iterator[Figure]:
    """Flights through each built-in scene, on ten seeds. One counts if it arrives, or stays with its subject
    to the end, and the true body has touched nothing. The balls fly at 1 to 3 m/s, and the drone at 5.
    """
    for course in COURSES:
        clear = [clearance for clearance in _flown(course).clearances if clearance > 0]
        measured = f"{len(clear)} of {FLIGHTS}; least clearance {min(clear, default=0):.2f} m"
        yield Figure(f"arrivals, {course}", "", measured, "all", len(clear) == FLIGHTS)


def ticks() -> Iterator[Figure]:
    """`Navigator.step` by the wall clock, over those flights. In brackets is the longest by
    processor time, which leaves out any wait for a core.
    """
    for course in COURSES:
        times = _flown(course)
        p50, p99, longest = np.percentile(times.ticks, [50, 99, 100])
        measured = f"p50 {p50:.2f}, p99 {p99:.2f}, longest {longest:.1f} ({max(times.busy):.1f}) ms"
        aim, met = f"p99 < {P99_MS}, all < {LONGEST_MS} ms", p99 < P99_MS and longest < LONGEST_MS
        yield Figure(f"tick, {course}", "20 ms period", measured, aim, met)


def scans() -> Iterator[Figure]:
    """`Navigator.observe` by the wall clock, over those flights, with each scene's own sensor."""
    for course in COURSES:
        p50, p99 = np.percentile(_flown(course).scans, [50, 99])
        measured = f"p50 {p50:.1f}, p99 {p99:.1f} ms"
        yield Figure(f"scan, {course}", "100 ms period", measured, f"p50 < {SCAN_MS} ms", p50 < SCAN_MS)


@cache
def _flown(course: str) -> Times:
    times, scene = Times([], [], [], []), Scene.from_dict(_HALL) if course == BALLS else load_scene(course)
    for seed in range(scene.seed, scene.seed + FLIGHTS):
        simulation, random = Simulation(replace(scene, seed=seed)), np.random.default_rng(seed)
        for _ in range(100 if course == BALLS else 0):
            heading = random.normal(size=3) * (1, 1, 0.3)
            velocity = random.uniform(1, 3) * heading / np.linalg.norm(heading)
            simulation.add_ball(
                random.uniform(0.2, 0.5), partial(_bounced, random.uniform(_LOW, _HIGH), velocity)
            )
        _fly(simulation, times)
    return times


def _bounced(start: Array, velocity: Array, seconds: float) -> Array:
    size = _HIGH - _LOW
    return _HIGH - np.abs((start - _LOW + velocity * seconds) % (2 * size) - size)


def _fly(simulation: Simulation, times: Times) -> None:
    scene, navigator = simulation.scene, Navigator(simulation.scene.config)
    gc.freeze()  # as the node does
    least = np.inf
    if scene.subject is None:
        navigator.set_target(scene.goal, 0.0)
    while simulation.time < (simulation.subject.duration if simulation.subject else scene.time_limit):
        for position, stamp in simulation.new_updates():
            navigator.set_target(position, stamp)
        for scan in simulation.new_scans():
            began = time.perf_counter()
            navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, times=scan.times)
            times.scans.append(1e3 * (time.perf_counter() - began))
        busy, began = time.thread_time(), time.perf_counter()
        setpoint = navigator.step(simulation.odometry(), simulation.time)
        times.ticks.append(1e3 * (time.perf_counter() - began))
        times.busy.append(1e3 * (time.thread_time() - busy))
        if setpoint.finished:
            break
        simulation.advance(setpoint)
        least = min(least, simulation.clearance())
    if setpoint.status in (Status.ARRIVED, Status.FOLLOWING):
        times.clearances.append(least)
