"""A drone under a plain PD controller, which a wind holds off its setpoint."""

import numpy as np
import pytest

from camplan_ros import Config, Navigator, VehicleState

TICK = 0.02


def setpoints_in_a_gust(steady, ball, target=None):
    """The wind blows along x, in m/s^2. From 2 s to 4 s it is a gust that carries the drone off."""
    navigator = Navigator(Config.from_dict({"sensor.required": False}))
    position, velocity, setpoints = np.array([0.0, 0.0, 2.0]), np.zeros(3), []
    if target:
        navigator.set_target(target, 0.0)
    for now in np.arange(0, 20, TICK):
        navigator.observe_spheres([ball], [1.0], None, now)
        setpoint = navigator.step(VehicleState(position, velocity), now)
        feedback = 4 * (setpoint.position - position) + 4 * (setpoint.velocity - velocity)
        velocity = (
            velocity + (setpoint.acceleration + feedback + (4.5 if 2 < now < 4 else steady, 0, 0)) * TICK
        )
        position = position + velocity * TICK
        setpoints.append(setpoint.position)
    return np.array(setpoints)


@pytest.mark.parametrize("target", [None, (0, 0, 2)])
def test_a_gust_draws_no_setpoint_into_a_known_obstacle(target):
    setpoints = setpoints_in_a_gust(0.6, (1.8, 0, 2), target)
    assert np.linalg.norm(setpoints - (1.8, 0, 2), axis=1).min() > 1.39


@pytest.mark.parametrize(("steady", "target"), [(0.6, None), (2.0, None), (2.0, (0, 0, 2))])
def test_a_steady_wind_after_a_gust_does_not_lead_the_setpoint_away(steady, target):
    setpoints = setpoints_in_a_gust(steady, (50, 0, 2), target)
    assert np.ptp(setpoints[-400:], axis=0).max() < 0.01
