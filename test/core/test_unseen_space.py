"""It looks before it moves, and takes no sensor's word for what only another could see."""

import math

import numpy as np
import pytest
from driving import SMALL, robot
from flying import Loop, box, pole
from test_tasks import CAMERA

from camplan_ros import Config, ConfigError, Status
from camplan_ros.perception.pipeline import Perception
from camplan_ros.world.seen import is_seen

DEPTH = {"kind": "depth", "columns": 96}


@pytest.mark.parametrize("side", [1, -1])
def test_a_drone_looks_to_both_sides_before_it_sets_off(side):
    loop = Loop((5, 0, 1.5), parameters=CAMERA, sensor=DEPTH, obstacles=[pole(0.28, 0.36 * side, 0.07)])
    assert loop.run(14, until=Status.ARRIVED).setpoint.status is Status.ARRIVED
    assert Status.LOOKING in loop.statuses
    assert min(loop.clearances) > 0.06


def test_a_robot_with_a_camera_does_too():
    parameters = robot("differential", 0, 0, 0.4, radius=0.3) | CAMERA
    loop = Loop((4, 0, 0), (0, 0, 0), parameters=parameters, sensor=DEPTH, obstacles=[pole(0.28, 0.34, 0.06)])
    assert loop.run(20, until=Status.ARRIVED).setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.02


def test_what_is_too_near_to_show_at_the_start_is_crossed_slowly():
    loop = Loop((9, 0, 1.5), parameters={"sensor.min_range": 1.5}).run(12, until=Status.ARRIVED)
    speeds = {setpoint.position[0]: setpoint.velocity[0] for setpoint in loop.setpoints}
    assert max(speed for x, speed in speeds.items() if x < 1.15) < 0.52 < 1.9 < max(speeds.values())


def test_a_laser_clears_no_floor_that_the_camera_has_not_faced():
    camera = {"horizontal_fov": 1.5, "vertical_fov": 1.0}
    perception = Perception(
        Config.from_dict(SMALL | {"sensor.vertical_fov": 0, "sensors": {"camera": camera}})
    )
    angles, pose, body = np.linspace(-math.pi, math.pi, 360), np.eye(4), {"body_position": (0, 0, 0)}
    ring, pose[2, 3] = 5 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), 0.2
    assert is_seen(perception.observe(ring, pose, 0.0, **body).seen, (0.0, 2.0, 0.0))
    perception.observe(ring[abs(angles) < 0.75], pose, 0.05, sensor="camera", **body)
    seen = perception.observe(ring, pose, 0.1, **body).seen
    assert is_seen(seen, (2.0, 0.0, 0.0))
    assert not is_seen(seen, (0.0, 2.0, 0.0))
    assert not seen.all_round


def test_a_robot_keeps_off_the_far_corner_of_a_wall_that_stays_within_its_blind_range():
    parameters = {"vehicle.kind": "differential", "sensor.min_range": 2.0}
    loop = Loop((6, 0, 0), (0, 0, 0), parameters=parameters, obstacles=[box((7.1, 0, 2), (0.2, 6, 4))]).run(9)
    loop.navigator.set_target((10, 0, 0), loop.simulation.time)
    assert min(loop.run(12).clearances) > 0.03


def test_a_very_low_robot_does_not_take_the_foot_of_a_wall_for_ground():
    parameters = robot("differential", 0.3, 0.3, 0.04)
    loop = Loop((6, 0, 0), (0, 0, 0), parameters=parameters, obstacles=[box((3, 0, 1), (0.2, 2, 2))])
    assert loop.run(9, until=Status.ARRIVED).setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.03


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"vehicle.radius": 1.0, "sensor.max_range": 1.2}, "sensor.max_range is 1.2, but must be 2.1"),
        ({"vehicle.radius": 0.02, "safety.margin": 0.02}, "must add up to 0.1"),
    ],
)
def test_a_size_margin_and_range_that_cannot_be_safe_together_are_refused(values, words):
    with pytest.raises(ConfigError, match=words):
        Config.from_dict(values)
    assert Config.from_dict(values | {"sensor.required": False})
