"""Small simulations with one fault each, and ways to read their scans."""

import numpy as np

from camplan_ros import Setpoint, Status
from camplan_ros.files.scene import Scene
from camplan_ros.geometry.vectors import moved
from camplan_ros.sim.simulation import Simulation

PERFECT = {"noise": 0, "dropout": 0, "speckle": 0}
ON_WHEELS = {"vehicle.kind": "differential", "vehicle.max_speed": 2, "vehicle.max_yaw_rate": 2}
HALF_ROOM = 4.0
# Its floor is the ground, its walls are HALF_ROOM from the start, and its ceiling is twice as high.
ROOM = [
    {"box": {"center": np.add(side * 4.5 * axis, (0, 0, 4)), "size": 11 - 10 * axis}}
    for axis in np.eye(3)
    for side in (-1, 1)
    if side * axis[2] >= 0
]


def simulate(sensor=None, **keys):
    scene = {"start": [0, 0, 2], "sensor": PERFECT | (sensor or {})}
    return Simulation(Scene.from_dict(scene | ({} if "subject" in keys else {"goal": [3, 0, 2]}) | keys))


def command(position=(0, 0, 2), velocity=(0, 0, 0), twist=(0, 0, 0, 0)):
    position, velocity, twist = (np.array(each, float) for each in (position, velocity, twist))
    return Setpoint(position, velocity, np.zeros(3), 0.0, 0.0, twist, Status.MOVING, "")


def placed(scan):
    """Its returns, put in the world by the pose at its stamp."""
    return moved(scan.world_from_sensor, scan.points[np.isfinite(scan.ranges)])


def off_the_room(points):
    return np.abs(np.abs(points - (0, 0, HALF_ROOM)).max(axis=1) - HALF_ROOM)


def angles(scan):
    """The azimuth and the elevation of each beam, in degrees."""
    x, y, z = scan.points.astype(float).T
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
