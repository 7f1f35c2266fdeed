"""What the gate takes, and what it says of the rest."""

import numpy as np
from test_motion import REST, hop, open_space

from camplan_ros import Config
from camplan_ros.control.safety_gate import SafetyGate
from camplan_ros.motion.collision_check import MOVER, OBSTACLE
from camplan_ros.motion.kinds import vehicle_for
from camplan_ros.motion.trajectory import Candidate, Purpose

STAY = Candidate(None, Purpose.HOLD, braking=True)


def select(space, *ends):
    gate = SafetyGate(vehicle_for(Config()))
    gate.restart(REST)
    verdict = gate.select([*(Candidate(hop(*end), Purpose.FOLLOW) for end in ends), STAY], space)
    return tuple(gate.current.spline[-1, 1:4]), verdict


def with_mover(space, place, velocity):
    return space._replace(movers=np.array([(*place, 0.3, *velocity, 0, 0, np.inf)]))


def test_it_takes_the_first_that_is_safe_and_names_what_stopped_the_last():
    assert select(open_space((2, 0, 0, 0.3, 0)), (3, 0, 0), (0, 3, 0), (0, -3, 0)) == (
        (0, 3, 0),
        (Purpose.FOLLOW, OBSTACLE),
    )


def test_a_mover_that_would_be_met_late_in_a_trajectory_stops_it():
    late = hop(3, 0, 0)[-1, 0]
    space = with_mover(open_space(), (3, -late, 0), (0, 1, 0))
    assert late > 2
    assert select(space, (3, 0, 0)) == ((0, 0, 0), (Purpose.HOLD, MOVER))


def test_with_nothing_safe_it_flees_a_mover_but_never_into_an_obstacle():
    space = with_mover(open_space((0, 0.9, 0, 0.3, 0)), (2, 0, 0), (-2, 0, 0))
    assert select(space, (0, 1.5, 0))[0] == (0, 0, 0)
    assert select(space, (0, 1.5, 0), (0, -0.6, 0))[0] == (0, -0.6, 0)


def test_from_inside_a_zone_it_does_not_leave_through_an_obstacle():
    space = open_space((1.2, 0, 0, 0.2, 0))
    space = space._replace(fence=space.fence.with_zone((-0.1, 0.0, 0.0), 2.0))
    assert select(space, (1, 0, 0), (0, 1, 0))[0] == (0, 1, 0)


def test_a_mover_that_is_too_near_does_not_excuse_nearing_another():
    movers = [(-0.3, 0, 0, 0.3, -1, 0, 0, 0, 0, np.inf), (1.5, 0, 0, 0.3, 0, 0, 0, 0, 0, np.inf)]
    assert select(open_space()._replace(movers=np.array(movers)), (1, 0, 0))[0] == (0, 0, 0)
