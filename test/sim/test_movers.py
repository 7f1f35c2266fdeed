import math
from dataclasses import replace

import numpy as np
import pytest

from camplan_ros import CamplanError, Setpoint, Status
from camplan_ros.files.scene import Scene
from camplan_ros.sim.catalog import load_scene
from camplan_ros.sim.placement import CLEARING, REVERSAL_TIME, ToAndFro
from camplan_ros.sim.simulation import Simulation

ONE_BEAM = {"columns": 1, "rows": 1, "noise": 0, "dropout": 0, "speckle": 0}


def simulate(*obstacles, **keys):
    scene = {"start": [0, 0, 9], "goal": [30, 0, 9], "sensor": ONE_BEAM, "obstacles": obstacles}
    return Simulation(Scene.from_dict(scene | keys))


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("box", {"center": [8, 0, 9], "size": [2, 2, 2]}),
        ("cylinder", {"base": [8, 0, 8], "radius": 1, "height": 2}),
        ("capsule", {"start": [8, -1, 9], "end": [8, 1, 9], "radius": 1}),
        ("sphere", {"center": [8, 0, 9], "radius": 1}),
    ],
)
def test_scans_and_clearance_follow_a_shape_that_approaches(kind, shape):
    simulation = simulate({kind: shape | {"velocity": [-2, 0, 0]}})
    for gap in (7, 5, 3):
        assert simulation.scan().points[0] == pytest.approx([gap, 0, 0])
        assert simulation.clearance() == pytest.approx(gap - 0.3)
        simulation.advance(None, 1)
    assert simulation.world_at(4).distance(np.array([0, 0, 9])) == pytest.approx(-1)
    assert simulation.movers[0].center_at(1) == pytest.approx([6, 0, 9])


def test_a_sway_is_a_sine_on_each_axis_and_adds_to_a_velocity():
    sway = {"amplitude": [1, 2, 3], "period": [4, 2, 8], "phase_degrees": [0, 90, -45]}
    (mover,) = simulate(
        {"sphere": {"center": [5, 0, 1], "radius": 1, "velocity": [1, 0, 0], "sway": sway}}
    ).movers
    assert mover.center_at(1) == pytest.approx([7, -2, 1])
    assert mover.velocity_at(1) == pytest.approx([1, 0, 3 * math.tau / 8], abs=1e-6)


def test_what_stands_hides_a_mover_behind_it():
    simulation = simulate({"sphere": {"center": [5, 0, 9], "radius": 1}})
    simulation.add_ball(0.5, lambda time: (8 - time, 0, 9))
    assert simulation.scan().points[0, 0] == pytest.approx(4)
    simulation.advance(None, 6)
    assert simulation.scan().points[0, 0] == pytest.approx(1.5)


def test_a_vehicle_sees_another_where_it_has_flown():
    watcher, other = simulate(), simulate(start=[5, 0, 9], parameters={"vehicle.radius": 0.5})
    mover = watcher.add_vehicle(other)
    other.advance(
        Setpoint(np.array([3, 0, 9]), np.zeros(3), np.zeros(3), 0, 0, np.zeros(4), Status.MOVING, ""), 0.5
    )
    watcher.advance(None, 0.5)
    assert other.vehicle.position[0] < 4.8
    assert watcher.scan().points[0, 0] == pytest.approx(other.vehicle.position[0] - 0.5)
    assert mover.velocity_at(0.5) == pytest.approx(other.vehicle.velocity)


@pytest.mark.parametrize("length", [0.5, 10])
def test_a_walk_reaches_both_ends_and_turns_without_a_jump(length):
    walk, step = ToAndFro((0, 0), (length, 0), 1.5, 0.3, None), 0.01
    x = np.array([walk.feet_at(time)[0] for time in np.arange(0, 30, step)])
    assert (x.min(), x.max()) == pytest.approx((0, length), abs=1e-3)
    assert np.abs(np.diff(x)).max() / step == pytest.approx(1.5, rel=0.02)
    assert np.abs(np.diff(x, 2)).max() / step**2 <= 1.01 * max(2 * 1.5 / REVERSAL_TIME, 1.5**2 / length)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_walks_in_its_region_and_misses_what_stands(seed):
    simulation = Simulation(replace(load_scene("crowd"), seed=seed, start=(8, 0, 1.2)))
    assert len(simulation.movers) == 15
    for person in simulation.movers:
        waists = np.array([person.center_at(time) for time in np.arange(0, 60, 0.5)])
        assert (np.abs(waists[:, :2] - (13, 0)) <= (10 + 1e-9, 5 + 1e-9)).all()
        assert 0.8 <= np.linalg.norm(np.diff(waists, axis=0), axis=1).max() / 0.5 <= 1.6
        assert min(map(simulation.scenery.distance, waists)) >= 0.25
        assert np.linalg.norm(waists[:, :2] - (8, 0), axis=1).min() >= CLEARING + 0.25


def test_a_crowd_keeps_its_feet_on_a_slope():
    crowd = {"crowd": {"x": [5, 15], "y": [-5, 5], "people": 4}}
    simulation = simulate(crowd, ground={"slope_degrees": 45, "slope_from_x": 10})
    x, _, z = np.array([body.base for time in range(9) for body in simulation.world_at(time).moving]).T
    assert z.any() and z == pytest.approx(np.maximum(x - 10, 0))


def test_a_seed_decides_the_crowd():
    first, again, other = (
        Simulation(replace(load_scene("crowd"), seed=seed)).world_at(3).moving for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_crowd_with_no_way_across_is_refused():
    with pytest.raises(CamplanError, match=r"crowd has no straight way.*Move or widen"):
        simulate({"crowd": {"x": [-1, 1], "y": [-1, 1], "people": 1}})
