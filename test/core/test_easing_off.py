"""What the core does when the node tells it that time is short."""

import numpy as np
import pytest

from camplan_ros import Navigator, Status
from camplan_ros.files.scene import Scene
from camplan_ros.sim.simulation import Simulation


def ticks(seconds, prepare, **scene):
    simulation = Simulation(
        Scene.from_dict({"goal": [12, 0, 1.5], "parameters": {"control.rate": 20}} | scene)
    )
    navigator = Navigator(simulation.scene.config)
    prepare(navigator)
    while simulation.time < seconds:
        for scan in simulation.new_scans():
            navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, times=scan.times)
        setpoint = navigator.step(simulation.odometry(), simulation.time)
        simulation.advance(setpoint)
        yield navigator, setpoint, simulation.time


def cut_to_8_m(navigator):
    navigator._perception.most_range = 8.0


def test_it_keeps_to_its_share_of_the_speed_round_a_post():
    def prepare(navigator):
        navigator._controller.ease_off(0.6, is_busy=True)
        navigator.set_target((12, 0, 1.5), 0.0)

    post = {"cylinder": {"base": [5, 0, 0], "radius": 0.4, "height": 8}}
    flown = [each[1] for each in ticks(14, prepare, start=[0, 0, 1.5], obstacles=[post])]
    assert flown[-1].status is Status.ARRIVED
    assert max(np.linalg.norm(each.velocity) for each in flown) == pytest.approx(1.2, abs=0.1)


def test_a_cut_range_drops_far_points_once_the_ground_is_known():
    *_, (navigator, _, _) = ticks(1, cut_to_8_m, start=[0, 0, 1.5])
    assert navigator._perception.snapshot.seen.views.poses[0, 3, 3] == 8


def test_a_cut_range_still_reaches_the_landing_place():
    for navigator, setpoint, time in ticks(40, cut_to_8_m, start=[0, 0, 3], sensor={"device": "vlp16"}):
        if 1 < time < 1.06:
            navigator.land()
        if time > 2 and (setpoint.finished or setpoint.position[2] < 0.6):
            break
    assert setpoint.status is Status.LANDING and np.hypot(*setpoint.position[:2]) < 0.1
