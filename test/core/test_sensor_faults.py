"""Scans that cannot be true hold the vehicle, and a view that is stated too wide is learnt."""

import math
import re

import numpy as np
import pytest
from flying import Loop, box, pole
from looking import carried

from camplan_ros import CamplanError, Config, Navigator, Status
from camplan_ros.perception.pipeline import Perception
from camplan_ros.world.seen import is_seen


def held_by(loop, status, *words):
    assert loop.setpoint.status is status
    assert all(word in loop.setpoint.reason for word in ("'points'", *words))
    assert not loop.setpoint.velocity.any()


@pytest.mark.parametrize("fill", [0.0, np.nan, np.inf, -np.inf, 1e300])
def test_a_sensor_that_has_never_returned_anything_holds_the_vehicle_until_it_does(fill):
    loop = Loop().run(1, points=lambda points: np.full(points.shape, fill))
    held_by(loop, Status.SENSOR_COVERED, "valid return")
    assert loop.position[0] < 0.05
    assert loop.run(1).setpoint.status is Status.MOVING


def test_a_cloud_in_millimetres_holds_the_vehicle():
    loop = Loop().run(1, points=lambda points: 1000 * points)
    held_by(loop, Status.SENSOR_FAULT, "millimetres")
    assert loop.position[0] < 0.05


def test_a_single_empty_cloud_does_not_brake_the_vehicle():
    loop = Loop((20, 0, 1.5)).run(2)
    loop.run(0.1, points=lambda points: points[:0]).run(0.5)
    assert {setpoint.status for setpoint in loop.setpoints[100:]} == {Status.MOVING}
    assert min(setpoint.velocity[0] for setpoint in loop.setpoints[100:]) > 1.9


@pytest.mark.parametrize(("obstacles", "noise"), [([pole(4, 3)], 0.0), ([], 0.01)], ids=["a pole", "noise"])
def test_a_repeated_cloud_holds_the_vehicle_until_it_changes(obstacles, noise):
    loop = Loop((30, 0, 1.5), obstacles=obstacles, sensor={"noise": noise, "speckle": 0, "dropout": 0}).run(1)
    frozen = loop.simulation.scan().points
    held_by(loop.run(3, points=lambda _: frozen), Status.SENSOR_FAULT, "repeats")
    assert loop.position[0] < 3.5
    assert loop.run(1).setpoint.status is Status.MOVING


@pytest.mark.parametrize("rows", [11, 21, 32])
def test_a_flawless_floor_may_give_the_same_cloud_from_everywhere(rows):
    loop = Loop(sensor={"rows": rows, "noise": 0, "speckle": 0, "dropout": 0})
    floor = loop.simulation.scan().points
    perception, pose = Perception(Config()), loop.simulation.scan().world_from_sensor.copy()
    for step in range(10):
        pose[0, 3] += 0.3
        assert perception.observe(floor, pose, step / 10).sensors[0].fault is None


def test_a_sensors_name_must_be_text():
    with pytest.raises(CamplanError, match="sensor is None, but must be text"):
        Navigator().observe(np.ones((5, 3)), np.eye(4), 0.0, sensor=None)


@pytest.mark.parametrize(
    ("true_view", "unseen", "words"),
    [
        ({"horizontal_fov": 1.0}, (2, 3, 1.5), "outside 5[68]° of width, where its parameters say 360°"),
        ({"vertical_fov": 0.5}, (4, 0, 0.1), "below -1[35]°, where its parameters say .*-30°"),
        ({"max_range": 4.0}, (5.5, 0, 1.5), "beyond [34].. m, where its parameters say 20.0 m"),
    ],
)
def test_what_the_sensor_cannot_see_is_unseen_and_logged_once(true_view, unseen, words, caplog):
    *_, (_, navigator) = carried(1.5, sensor={"true_view": true_view})
    seen = navigator._perception.snapshot.seen
    assert is_seen(seen, (2.5, 0.0, 1.5))
    assert not is_seen(seen, tuple(map(float, unseen)))
    (message,) = caplog.messages
    assert re.search(f"'points' returns nothing .*{words}", message)


def test_the_short_range_of_an_inverted_lidar_is_not_taken_for_a_low_view(caplog):
    *_, (_, navigator) = carried(1.5, sensor={"roll_degrees": 180, "true_view": {"max_range": 4.0}})
    assert navigator._perception.snapshot.seen.fov.lowest < -0.5
    assert "beyond" in caplog.text


@pytest.mark.parametrize("device", ["vlp16", "os1", "mid360", "d435"])
def test_a_true_view_is_kept(device, caplog):
    list(carried(2, (2, 0, 0), sensor={"device": device}, obstacles=[pole(5, 1), box((12, 0, 2), (1, 8, 4))]))
    assert not caplog.messages


def test_a_view_that_was_drawn_in_widens_with_the_returns():
    clear = []

    def fog(points):
        return (
            points if clear else np.where(np.linalg.norm(points, axis=1, keepdims=True) < 4, points, np.nan)
        )

    for time, navigator in carried(2, spoil=fog):
        if 0.9 < time < 1.4:
            assert not is_seen(navigator._perception.snapshot.seen, (5.5, 0.0, 1.5))
        clear += [True] * (time > 1.4)
    assert is_seen(navigator._perception.snapshot.seen, (5.5, 0.0, 1.5))


@pytest.mark.parametrize("stated", [0.2, 3.0])
def test_a_wall_is_kept_inside_the_range_that_a_driver_drops(stated):
    wall, sensor = box((7, 0, 2.5), (0.2, 6, 5)), {"true_view": {"min_range": 3.0}}
    loop = Loop((6, 0, 1.5), obstacles=[wall], sensor=sensor, parameters={"sensor.min_range": stated}).run(7)
    loop.navigator.set_target((10, 0, 1.5), loop.simulation.time)
    assert min(loop.run(5).clearances) > 0.03  # It has not seen the wall's end.


def test_a_fast_drone_slows_to_stop_within_the_range_that_its_sensor_truly_has():
    parameters = {"vehicle.max_speed": 8, "sensor.max_range": 20, "fence.max_z": 3}
    scene = {"obstacles": [box((25, 0, 2.5), (0.2, 30, 5))], "sensor": {"true_view": {"max_range": 5}}}
    loop = Loop((40, 0, 1.5), parameters=parameters, **scene).run(9)
    assert math.dist(loop.position, (0, 0, 1.5)) > 20
    assert min(loop.clearances) > 0.1
