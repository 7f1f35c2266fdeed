"""A Navigator that is carried through a simulated scene, and steers nothing."""

import numpy as np

from camplan_ros import Navigator, VehicleState
from camplan_ros.files.scene import Scene
from camplan_ros.sim.simulation import Simulation


def carried(seconds, velocity=(0, 0, 0), start=(0, 0, 1.5), spoil=None, **scene):
    """The time and the Navigator, after each scan. `spoil` may alter the points."""
    scene = Scene.from_dict({"start": list(start), "goal": [1, 0, start[2]]} | scene)
    simulation, navigator, velocity = Simulation(scene), Navigator(scene.config), np.array(velocity, float)
    while simulation.time < seconds:
        simulation.vehicle.position = start + velocity * simulation.time
        # A step would take the growing way to its own setpoint for a jump of the odometry.
        navigator._poses.add(VehicleState(simulation.vehicle.position, velocity), simulation.time)
        for scan in simulation.new_scans():
            points = spoil(scan.points) if spoil else scan.points
            navigator.observe(points, scan.world_from_sensor, scan.stamp, times=scan.times)
            yield simulation.time, navigator
        simulation.advance(None)


def gaps(spheres, places):
    """From each place to the nearest sphere."""
    apart = np.linalg.norm(np.atleast_2d(places)[:, None] - spheres.centers, axis=2) - spheres.radii
    return apart.min(axis=1, initial=np.inf)


def moving(shape, velocity):
    return {kind: values | {"velocity": list(velocity)} for kind, values in shape.items()}
