import dataclasses

import numpy as np
import pytest

from camplan_ros.ros.outputs.cmd_vel import Handover
from camplan_ros.state import Setpoint, Status, VehicleState

RATE = 10
PARKED = VehicleState(np.zeros(3), np.zeros(3), yaw=3.1)


def tick(handover, speed, has_work=False):
    """The forward speed that is sent, if any."""
    velocity, twist = np.array([speed, 0.0, 0.0]), np.array([speed, 0.0, 0.0, 0.0])
    setpoint = Setpoint(np.zeros(3), velocity, np.zeros(3), 0.0, 0.0, twist, Status.IDLE, "")
    sent = handover.twist(setpoint, PARKED, has_work=has_work)
    return None if sent is None else sent[0]


def test_it_starts_silent_then_drives_brakes_stops_and_falls_silent_each_time():
    handover = Handover(RATE)
    assert tick(handover, 0.0) is None
    for _ in range(2):
        assert tick(handover, 1.0, has_work=True) == 1.0
        sent = [tick(handover, speed) for speed in (0.5, 0, 0, 0, 0, 0, 0, 0.5)]
        assert sent == [0.5, 0, 0, 0, 0, 0, None, None]


@pytest.mark.parametrize(
    ("change", "driven"),
    [
        ({"position": np.array([0.02, 0, 0]), "yaw": -3.13}, False),
        ({"position": np.array([0, 0.2, 0])}, True),
        ({"yaw": 2.9}, True),
        ({"velocity": np.array([0.2, 0, 0])}, True),
    ],
)
def test_only_real_motion_in_the_silence_counts_as_being_driven(change, driven):
    handover, state = Handover(RATE), dataclasses.replace(PARKED, **change)
    tick(handover, 1.0, has_work=True)
    assert not handover.was_driven(state)
    while tick(handover, 0.0) is not None:
        pass
    assert handover.was_driven(state) == driven
