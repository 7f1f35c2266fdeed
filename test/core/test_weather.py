"""Rain, dust and the vehicle's own parts block nothing, while thin things still do."""

import numpy as np
import pytest
from driving import SMALL
from flying import Loop, box, pole
from looking import carried, gaps

from camplan_ros import Status

HALL = [box((5, y, 2), (20, 0.2, 4)) for y in (-3, 3)]
DRIFT = {"odometry_latency": 0.06, "odometry_drift": {"scale": 0.003, "yaw_degrees": 0.02}}


def bar(x, z, radius):
    return {"capsule": {"start": [x, -3, z + 0.1], "end": [x, 3, z - 0.1], "radius": radius}}


@pytest.mark.parametrize("device", ["vlp16", "mid360", "os1"])
@pytest.mark.parametrize("weather", [{"dust": {}}, {"rain": {"share": 0.02}}], ids=["dust", "heavy rain"])
def test_the_air_stays_open_and_a_wire_in_it_is_kept(device, weather):
    scene = {"sensor": {"device": device}, "weather": weather, "obstacles": [*HALL, bar(2.5, 1.8, 0.015)]}
    blocked = []
    for _, navigator in carried(3, (0.2, 0, 0.05), **scene):
        x, y, z = navigator.obstacles.centers.T
        blocked.append(((abs(x - 2.5) > 0.25) & (abs(y) < 2.7) & (z > 0.3)).any())
        assert not navigator.obstacles.velocities.any()
    assert np.mean(blocked) < 0.1
    assert gaps(navigator.obstacles, [(2.5, y, 1.8 - y / 30) for y in np.linspace(-1, 1, 11)]).max() < 0.1


def test_props_that_reach_the_edge_of_the_ball_are_the_vehicles_own():
    sensor = {"device": "mid360", "position": [0.03, 0, 0.05], "pitch_degrees": 30}
    scene = {"sensor": sensor, "vehicle": {"props": {}}, "parameters": {"vehicle.radius": 0.25}}
    assert not any(len(navigator.obstacles.radii) for _, navigator in carried(2, **scene))


def test_a_mast_above_a_robots_body_is_its_own():
    vehicle = {"masts": [{"start": [-0.2, 0, 0.3], "end": [-0.2, 0, 1.0], "radius": 0.02}]}
    scene = {
        "sensor": {"device": "mid360", "position": [0.15, 0, 0.5]},
        "vehicle": vehicle,
        "parameters": SMALL,
    }
    assert not any(len(navigator.obstacles.radii) for _, navigator in carried(1, start=(0, 0, 0), **scene))


def test_a_drone_in_dust_and_wind_passes_a_pipe_that_lies_between_its_rings():
    weather = {"dust": {}, "wind": {"velocity": [2, 2, 0]}}
    scene = {"sensor": {"device": "vlp16"}, "weather": weather, "vehicle": DRIFT}
    loop = Loop(obstacles=[*HALL, bar(4.5, 1.5, 0.04)], **scene).run(15, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.1


def test_a_drone_with_a_tilted_livox_dodges_no_tree():
    trees = [pole(x, y, 0.2, 7) for x, y in np.random.default_rng(0).uniform((2, -5), (14, 5), (16, 2))]
    sensor = {"device": "mid360", "pitch_degrees": 20, "mount_error": {"pitch_degrees": 0.5}}
    scene = {"sensor": sensor, "vehicle": DRIFT | {"props": {}}, "parameters": {"vehicle.max_speed": 3}}
    loop = Loop((16, 0, 1.5), obstacles=trees, **scene).run(15, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert Status.EVADING not in loop.statuses
    assert min(loop.clearances) > 0.1
