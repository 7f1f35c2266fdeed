"""What is above a take-off, and below a landing."""

import numpy as np
import pytest
from flying import Loop, box, pole, room
from point_mass import PointMass
from test_avoidance import walker
from test_tasks import CAMERA, settle

from camplan_ros import Status

DEPTH = {"parameters": CAMERA, "sensor": {"kind": "depth", "columns": 96}}


def take_off(obstacles, **scene):
    loop = Loop(start=(0, 0, 0.31), go=False, obstacles=obstacles, **scene).run(1)
    loop.navigator.take_off()
    return loop.run(9)


@pytest.mark.parametrize(
    ("roof", "scene"),
    [
        (box((0, 0, 1.1), (2.4, 2.4, 0.05)), {}),
        (box((0, 0, 1.7), (12, 12, 0.1)), {}),
        (box((0, 0, 1.7), (12, 12, 0.1)), DEPTH),
        (box((2.9, 0, 1.6), (6, 8, 0.2)), {}),
        (box((-2.8, 0, 1.5), (6, 8, 0.2)), DEPTH),
    ],
    ids=["table", "ceiling", "ceiling by camera", "balcony", "eave behind a camera"],
)
def test_a_take_off_stops_under_a_roof_that_it_cannot_see_overhead(roof, scene):
    loop = take_off([roof], **scene)
    assert (loop.setpoint.status, loop.setpoint.finished) == (Status.BLOCKED, True)
    assert "roof" in loop.setpoint.reason
    assert min(loop.clearances[-250:]) > 0.05


@pytest.mark.parametrize("obstacles", [room(0, 0, 3), [*room(0, 0, 8, 2.6), box((0, 0, 2.7), (8, 8, 0.2))]])
def test_walls_and_a_high_ceiling_do_not_stop_a_take_off(obstacles):
    assert take_off(obstacles).setpoint.status is Status.ARRIVED


@pytest.mark.parametrize(
    "scene", [{}, DEPTH, {"sensor": {"device": "vlp16"}}], ids=["lidar", "camera", "vlp16"]
)
def test_a_landing_steps_aside_to_look_and_comes_back(scene):
    loop = Loop(start=(0, 0, 2.5), go=False, **scene).run(1)
    loop.navigator.land()
    settle(loop, 40, Status.LANDED)
    assert np.abs(np.array(loop.track)[:, :2]).max() > 1
    assert np.abs(loop.position[:2]).max() < 0.1


@pytest.mark.parametrize("height", [0.5, 1.7])
def test_a_landing_refuses_a_place_that_is_taken(height):
    loop = Loop(start=(0, 0, 3), go=False, obstacles=[pole(0, 0, 0.2, height)]).run(1)
    loop.navigator.land()
    settle(loop, 25, Status.BLOCKED)
    assert "stands on the place" in loop.setpoint.reason
    assert min(loop.clearances) > 0.08


def test_a_landing_looks_again_after_someone_has_walked_under_the_drone():
    loop = Loop((0, 0, 3), (-8, 0, 3), obstacles=[walker(0, 14, 0, -1.4)]).run(13)
    assert loop.setpoint.status is Status.ARRIVED
    loop.navigator.land()
    assert np.abs(np.array(loop.run(12).track[650:])[:, :2]).max() > 1.5


def test_a_landing_that_can_see_its_place_from_nowhere_is_refused():
    fence = {"fence.min_x": -1, "fence.max_x": 1, "fence.min_y": -1, "fence.max_y": 1}
    loop = Loop(start=(0, 0, 2), go=False, sensor={"device": "mid360"}, parameters=fence).run(1)
    loop.navigator.land()
    settle(loop, 9, Status.BLOCKED)
    assert "cannot be seen" in loop.setpoint.reason


def test_a_drone_with_a_camera_sets_off_after_its_take_off():
    loop = take_off([], **DEPTH)
    loop.navigator.set_target((4, 0, 1.81), 0.0)
    assert loop.run(0.1).run(10, until=Status.ARRIVED).position[0] > 3.7


def test_an_updraught_that_stalls_a_descent_is_no_touch_down():
    drone = PointMass(floor=-6.0).run(0.1)
    drone.navigator.land()
    statuses = {setpoint.status for setpoint in drone.run(3).run(6, (0, 0, 2.5)).setpoints}
    assert Status.LANDED not in statuses


def test_it_lands_and_stays_down_in_an_updraught():
    drone = PointMass(floor=-3.0).run(2, (0, 0, 0.8))
    drone.navigator.land()
    while drone.run(0.02).setpoint.status is not Status.LANDED and drone.now < 30:
        pass
    assert drone.position[2] == drone.run(5).position[2] == -3.0
    assert drone.setpoint.status is Status.LANDED


@pytest.mark.parametrize("then", ["resume", "pause", "cancel"])
@pytest.mark.parametrize("drift", [(0, 0, -0.004), (0.004, 0, 0.004)])
def test_a_landed_drone_stays_down_as_its_odometry_drifts(then, drift):
    drone = PointMass(floor=1.0).run(0.1)
    drone.navigator.land()
    assert drone.run(8).setpoint.status is Status.LANDED
    getattr(drone.navigator, then)()
    for _ in range(300):
        drone.shift = drone.shift + drift
        assert drone.run(0.1).position[2] == 1.0
    assert abs(drone.setpoint.position[0] - drone.shift[0]) < 0.1
