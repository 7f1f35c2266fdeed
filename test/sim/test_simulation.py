import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros import CamplanError, Setpoint, Status
from camplan_ros.files.scene import Scene
from camplan_ros.sim.catalog import BUILT_IN, load_scene
from camplan_ros.sim.placement import CLEARING, solids
from camplan_ros.sim.simulation import Simulation

PERFECT = {"noise": 0, "dropout": 0, "speckle": 0}
CAMERA = {"sensor": {"horizontal_fov": 1.5, "vertical_fov": 1.0}}


def simulate(**keys):
    return Simulation(Scene.from_dict({"start": [0, 0, 2], "goal": [9, 0, 2], **keys}))


def hold(position, yaw=0.0):
    return Setpoint(np.array(position), np.zeros(3), np.zeros(3), yaw, 0.0, np.zeros(4), Status.MOVING, "")


def returns(scan):
    return scan.points[np.isfinite(scan.points).all(axis=1)]


@pytest.mark.parametrize(("kind", "parameters"), [("lidar", {}), ("depth", CAMERA)])
def test_a_tilted_scan_placed_by_its_pose_lies_on_the_ground(kind, parameters):
    simulation = simulate(sensor={"kind": kind, **PERFECT}, parameters=parameters)
    simulation.advance(hold([1, 0, 2], yaw=1), 0.2)
    scan = simulation.scan()
    rotation, origin = scan.world_from_sensor[:3, :3], scan.world_from_sensor[:3, 3]
    assert rotation[0, 2] > 0.1, "it leans the way it accelerates"
    assert 1000 < len(returns(scan)) < len(scan.points)
    assert np.abs((returns(scan) @ rotation.T + origin)[:, 2]).max() < 1e-4


def test_returns_keep_to_the_view_and_the_range():
    view = {
        "horizontal_fov": 2,
        "vertical_fov": 1,
        "vertical_fov_center": -0.4,
        "min_range": 3,
        "max_range": 8,
    }
    x, y, z = returns(simulate(parameters={"sensor": view}).scan()).T
    ranges = np.sqrt(x**2 + y**2 + z**2)
    assert 3 <= ranges.min() < ranges.max() <= 8
    assert 0.95 < np.abs(np.arctan2(y, x)).max() <= 1
    assert np.arcsin(z / ranges).min() >= -0.9


def test_noise_dropouts_and_speckle_come_at_their_rates():
    def ranges(**faults):
        return np.linalg.norm(simulate(sensor=PERFECT | faults).scan().points, axis=1)

    truth = ranges()
    hit = np.isfinite(truth)
    assert np.nanstd(ranges(noise=0.05) - truth) == pytest.approx(0.05, rel=0.1)
    assert np.isnan(ranges(dropout=0.3)[hit]).mean() == pytest.approx(0.3, rel=0.1)
    assert np.isfinite(ranges(speckle=0.1)[~hit]).mean() == pytest.approx(0.1, rel=0.2)


def test_a_seed_decides_the_scans():
    first, again, other = (simulate(seed=seed).scan().points for seed in (1, 1, 2))
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)


def test_scans_and_odometry_come_late():
    simulation = simulate(sensor={"rate": 5, "latency": 0.06}, vehicle={"odometry_latency": 0.1})
    arrivals = []
    for _ in range(25):
        arrivals += [(scan.stamp, simulation.time) for scan in simulation.new_scans()]
        simulation.advance(None)
    np.testing.assert_allclose(arrivals, [(0, 0.06), (0.2, 0.26), (0.4, 0.46)])
    assert simulation.odometry().stamp == pytest.approx(0.4)


@given(st.floats(0, 0.3), st.floats(-3.14, 3.14))
def test_the_vehicle_lags_and_then_settles(lag, yaw):
    simulation = simulate(vehicle={"lag": lag})
    simulation.advance(hold([1, 0, 2], yaw))
    assert 0 < simulation.odometry().position[0] < 0.01
    simulation.advance(hold([1, 0, 2], yaw), 8)
    assert simulation.odometry().position == pytest.approx([1, 0, 2], abs=0.01)
    assert math.remainder(simulation.odometry().yaw - yaw, math.tau) == pytest.approx(0, abs=0.01)


def test_with_no_setpoint_the_vehicle_is_stuck():
    simulation = simulate()
    simulation.advance(hold([1, 0, 2]), 0.5)
    before = simulation.odometry().position
    simulation.advance(None, 1)
    assert np.array_equal(simulation.odometry().position, before)
    assert not simulation.odometry().velocity.any()


def test_clearance_is_measured_from_the_vehicles_ball():
    assert simulate(parameters={"vehicle.radius": 0.5}).clearance() == pytest.approx(1.5)


@given(st.integers(0, 2**32 - 1))
def test_a_forest_keeps_its_gaps_and_clearings(seed):
    scene = replace(load_scene("forest"), seed=seed, start=(10, 0, 1.5))
    (forest,), trunks = scene.obstacles, solids(scene)
    assert len(trunks) == forest.trees
    for one, other in itertools.combinations(trunks, 2):
        assert math.dist(one.base, other.base) >= one.radius + other.radius + forest.gap
    assert min(math.dist(trunk.base, (10, 0, 0)) - trunk.radius for trunk in trunks) >= CLEARING


def test_a_forest_that_cannot_fit_is_refused():
    with pytest.raises(CamplanError, match="of a forest's 50 trees fit"):
        simulate(obstacles=[{"forest": {"x": [3, 6], "y": [0, 3], "trees": 50}}])


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_scene_has_room_at_both_ends(name):
    simulation = Simulation(load_scene(name))
    assert simulation.clearance() > 0.5
    above_the_ground = (0, 0, 1) if simulation.scene.config.vehicle.wheeled else (0, 0, 0)
    assert simulation.world.distance(np.add(simulation.scene.goal, above_the_ground)) > 0.8


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_scene_has_a_real_device_that_sees_something(name):
    simulation = Simulation(load_scene(name))
    assert simulation.scene.sensor.device
    assert len(returns(simulation.scan())) > 500


def test_parameters_for_another_sensor_take_the_place_of_a_built_in_device(tmp_path):
    slow, rover = tmp_path / "slow.yaml", Path(__file__).parents[2] / "config/differential.yaml"
    slow.write_text("/**: {ros__parameters: {vehicle.max_speed: 0.5}}")
    scene = load_scene("door", [slow])
    assert (scene.sensor.device, scene.config.vehicle.max_speed) == ("mid360", 0.5)
    scan = Simulation(load_scene("door", [rover])).scan()
    assert len(returns(scan)) > 10 and not returns(scan)[:, 2].any()
    assert scan.world_from_sensor[2, 2] == 1
