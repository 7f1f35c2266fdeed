import math

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from camplan_ros import CamplanError, Config
from camplan_ros.files.cloud import read_cloud
from camplan_ros.sim.cloud_scene import scene_across


def grid(x, y, z):
    return np.mgrid[x[0] : x[1] : 0.1, y[0] : y[1] : 0.1, z[0] : z[1] : 0.1].reshape(3, -1).T


def yard():
    """A floor 16 m by 8 m with a pillar in its middle."""
    return np.vstack([grid((-8, 8), (-4, 4), (0, 0.1)), grid((-0.4, 0.4), (-0.4, 0.4), (0, 4))])


@pytest.mark.parametrize(("yaw", "tilt", "shift"), [(0, 0, 0), (2, 0.12, (551_000, 249_000, 1800))])
def test_the_crossing_is_long_low_and_obstructed_in_any_frame(yaw, tilt, shift):
    turn = Rotation.from_euler("yz", [tilt, yaw])
    points = turn.apply(yard()) + shift
    scene = scene_across(points, Config())
    start, goal = turn.inv().apply(np.array([scene.start, scene.goal]) - shift)
    assert start[0] * goal[0] < -36
    assert 0.7 < start[2] < 1.6 and 0.7 < goal[2] < 1.6
    assert cKDTree(points).query(np.linspace(scene.start, scene.goal))[0].min() < 0.4
    assert scene.config.fence.max_z - max(scene.start[2], scene.goal[2]) == pytest.approx(1)


def test_given_ends_and_a_given_fence_stand():
    config = Config.from_dict({"fence.max_z": 9})
    scene = scene_across(yard(), config, start=(7, 0, 2))
    assert (scene.start, scene.config) == ((7, 0, 2), config)
    assert scene.goal[0] < -6
    assert scene_across(yard(), config, goal=(7, 0, 2)).start == scene.goal


def test_a_scan_in_millimetres_is_refused():
    with pytest.raises(CamplanError, match="Are they in metres"):
        scene_across(yard() * 1000, Config())


def test_a_scan_with_no_way_across_is_refused():
    with pytest.raises(CamplanError, match="Give --start and --goal"):
        scene_across(yard(), Config.from_dict({"vehicle.radius": 4}))


def test_a_lidars_blind_circle_does_not_cut_the_crossing_short(shared_data):
    scene = scene_across(read_cloud(shared_data / "velodyne_hdl32_outdoor.ply"), Config())
    assert math.dist(scene.start, scene.goal) > 15
    assert np.dot(scene.start, scene.goal) < 0
