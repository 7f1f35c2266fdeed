"""A drone under a plain PD controller, which a wind holds off its setpoint by a quarter of its strength."""

import math

import numpy as np
import pytest
from point_mass import PointMass

from camplan_ros import Status


def after_a_gust(steady, target=None, balls=()):
    drone = PointMass(balls=balls)
    if target:
        drone.navigator.set_target(target, 0.0)
    return drone.run(2, (steady, 0, 0)).run(2, (4.5 + steady / 2, 0, 0)).run(12, (steady, 0, 0))


@pytest.mark.parametrize("target", [None, (0, 0, 2)])
@pytest.mark.parametrize("steady", [0.6, 4.0])
def test_a_gust_draws_no_setpoint_into_a_known_obstacle(steady, target):
    drone = after_a_gust(steady, target, [(1.8, 0, 2, 1)])
    assert np.linalg.norm(drone.places - (1.8, 0, 2), axis=1).min() > 1.39


@pytest.mark.parametrize("steady", [0.6, 2.0, 4.0])
def test_a_steady_wind_does_not_lead_an_idle_drone_away(steady):
    drone = after_a_gust(steady)
    assert np.ptp(drone.places[-200:], axis=0).max() < 0.01
    assert drone.setpoint.status is Status.IDLE


@pytest.mark.parametrize("steady", [0.0, 1.3, 2.0, 2.9, 4.0, 6.0])
def test_it_takes_up_its_task_after_a_gust_and_arrives_in_a_steady_wind(steady):
    drone = after_a_gust(steady, (0, 8, 2)).run(20)
    assert Status.NOT_FOLLOWING in {setpoint.status for setpoint in drone.setpoints}
    assert drone.setpoint.status is Status.ARRIVED
    assert math.dist(drone.position, (0, 8, 2)) < 0.25


@pytest.mark.parametrize("paused", [False, True])
def test_gust_after_gust_leaves_a_holding_drone_where_it_was(paused):
    drone = PointMass()
    if paused:
        drone.navigator.pause()
    for _ in range(6):
        drone.run(2, (4.5, 0, 0)).run(2, (0.6, 0, 0))
    assert np.ptp(drone.places, axis=0).max() < 0.05


def test_a_wind_that_swings_to_and_fro_is_not_blamed_on_odometry():
    drone = PointMass()
    drone.navigator.set_target((15, 0, 2), 0.0)
    while drone.now < 20:
        drone.run(0.02, (-5 * math.sin(drone.now * math.tau / 4), 0, 0))
    assert drone.run(15, (0, 0, 0)).setpoint.status is Status.ARRIVED


def test_the_margin_grows_by_a_steady_error():
    drone = PointMass(balls=[(0.9, 14, 2, 0.5)])
    drone.navigator.set_target((0, 20, 2), 0.0)
    track = [drone.run(0.1, (2.4, 0, 0)).position for _ in range(280)]
    assert np.linalg.norm(np.array(track) - (0.9, 14, 2), axis=1).min() > 0.8
    assert drone.setpoint.status is Status.ARRIVED
