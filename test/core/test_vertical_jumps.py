"""A take-off or a landing keeps its place in the world when the odometry jumps."""

from dataclasses import replace

import numpy as np
import pytest
from flying import Loop

from camplan_ros import Status

JUMPS = [(4, 0, 0), (0, -1, 3), (1, 1, -3)]


def track_after_a_jump(loop, jump, seconds):
    """The true places, while the odometry is off by `jump`."""
    simulation, navigator, track = loop.simulation, loop.navigator, []
    for _ in range(seconds * 50):
        for scan in simulation.new_scans():
            pose = scan.world_from_sensor.copy()
            pose[:3, 3] += jump
            navigator.observe(scan.points, pose, scan.stamp)
        state = simulation.odometry()
        setpoint = navigator.step(replace(state, position=state.position + jump), simulation.time)
        simulation.advance(replace(setpoint, position=setpoint.position - jump))
        track.append(loop.position)
    return np.array(track)


@pytest.mark.parametrize("jump", JUMPS)
def test_a_take_off_ends_where_it_would_have(jump):
    loop = Loop(start=(0, 0, 0.31), go=False).run(0.3)
    loop.navigator.take_off()
    track = track_after_a_jump(loop.run(1.5), jump, 5)
    assert np.abs(track[:, :2]).max() < 0.15
    assert track[-1, 2] == pytest.approx(1.81, abs=0.15)


@pytest.mark.parametrize("jump", JUMPS)
def test_a_landing_stays_in_its_column(jump):
    loop = Loop((0, 0, 4), (-8, 0, 4)).run(8, until=Status.ARRIVED)
    loop.navigator.land()
    track = track_after_a_jump(loop.run(1), jump, 4)
    assert np.abs(track[:, :2]).max() < 0.15
    assert track[-1, 2] < 2.5
