"""Flies a Navigator through a scene in this process, as fast as it computes."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter

import numpy as np

from camplan_ros.files.scene import Scene
from camplan_ros.navigator import Navigator
from camplan_ros.sim.record import Flight
from camplan_ros.sim.simulation import Simulation


def fly(scene: Scene, on_tick: Callable[[Flight], object] | None = None) -> Flight:
    """Fly from the start until arrival, contact or the time limit. `on_tick` sees the record grow."""
    simulation = Simulation(scene)
    flight = Flight(simulation)
    navigator = Navigator(scene.config)
    if scene.subject is None:
        navigator.set_route([scene.goal])
    while True:
        for scan in simulation.new_scans():
            navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, times=scan.times)
        for update in simulation.new_updates():
            navigator.set_target(update.position, update.stamp)
        began = perf_counter()
        setpoint = navigator.step(simulation.odometry(), simulation.time)
        flight.tick_times.append(perf_counter() - began)
        flight.log(setpoint)
        if flight.wants_frame:
            obstacles = navigator.obstacles
            spheres = np.column_stack([obstacles.centers, obstacles.radii, obstacles.velocities])
            flight.log_frame(spheres, navigator.rays, navigator.path)
        if on_tick:
            on_tick(flight)
        if flight.over:
            return flight
        simulation.advance(setpoint)
