import math

import numpy as np
import pytest
from scipy.spatial import cKDTree

from camplan_ros.files.scene import Scene
from camplan_ros.sim.simulation import Simulation

MID_360 = {"vertical_fov": math.radians(59), "vertical_fov_center": math.radians(22.5)}
ROOM = [
    {"box": {"center": center, "size": size}}
    for side in (-5, 5)
    for center, size in zip(side * np.eye(3), 11 - 10 * np.eye(3), strict=True)
]


def scene(view, obstacles=(), **sensor):
    sensor |= {"noise": 0, "dropout": 0, "speckle": 0}
    ends = {"start": [0, 0, 0], "goal": [3, 0, 0], "start_yaw_degrees": 70, "ground": {"height": -2}}
    return Scene.from_dict(ends | {"parameters": {"sensor": view}, "sensor": sensor, "obstacles": obstacles})


def livox_directions(scans, view=MID_360):
    simulation = Simulation(scene(view, ROOM, kind="livox"))
    for _ in range(scans):
        points = simulation.scan().points
        yield points / np.linalg.norm(points, axis=1, keepdims=True)
        simulation.advance(None, 0.1)


@pytest.mark.parametrize("width", [360, 70])
def test_a_livox_fills_its_view_and_keeps_to_it(width):
    (beams,) = livox_directions(1, MID_360 | {"horizontal_fov": math.radians(width)})
    azimuth, elevation = np.degrees([np.arctan2(beams[:, 1], beams[:, 0]), np.arcsin(beams[:, 2])])
    assert len(beams) == 20_000
    assert (elevation.min(), elevation.max()) == pytest.approx((-7, 52), abs=0.05)
    assert (azimuth.min(), azimuth.max()) == pytest.approx((-width / 2, width / 2), abs=0.1)
    assert np.histogram2d(azimuth, elevation, bins=(36, 12))[0].min() > 0


def test_a_livox_never_repeats_and_so_closes_its_gaps():
    *earlier, latest = livox_directions(21)
    gaps = [np.median(cKDTree(np.vstack(scans)).query(latest[::10])[0]) for scans in (earlier[:1], earlier)]
    assert math.radians(0.02) < gaps[1] < gaps[0] / 3


@pytest.mark.parametrize("kind", ["lidar", "depth", "livox"])
def test_a_pitched_sensor_looks_down_and_its_pose_says_so(kind):
    scan = Simulation(scene({"horizontal_fov": 1.5}, kind=kind, pitch_degrees=60)).scan()
    yaw = math.radians(70)
    assert scan.world_from_sensor[:3, 0] == pytest.approx(
        np.array([math.cos(yaw), math.sin(yaw), -(3**0.5)]) / 2
    )
    assert scan.points @ scan.world_from_sensor[2, :3] == pytest.approx(-2, abs=1e-4)
