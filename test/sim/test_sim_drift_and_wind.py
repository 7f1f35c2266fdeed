import math

import numpy as np
import pytest
from faults import ON_WHEELS, command, placed, simulate
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros.files.weather import Wind
from camplan_ros.sim.flight import Flight
from camplan_ros.sim.vehicles import Air


def driven(seconds, drift, sensor=None, **keys):
    """Straight along x at 1 m/s."""
    vehicle = {"odometry_drift": drift} | keys.pop("vehicle", {})
    simulation = simulate(sensor, parameters=ON_WHEELS | keys.pop("parameters", {}), vehicle=vehicle, **keys)
    for _ in range(round(seconds / 0.05)):
        simulation.advance(command(twist=(1, 0, 0, 0)), 0.05)
    return simulation


def test_odometry_counts_too_far_and_too_high():
    simulation = driven(5, {"scale": 0.02, "height": -0.01})
    gone, state = simulation.vehicle.position[0], simulation.odometry()
    assert state.position == pytest.approx(gone * np.array([1.02, 0, -0.01]))
    assert state.velocity == pytest.approx([1.02, 0, -0.01])
    assert simulation.odometry_pose()[:3, 3] == pytest.approx(state.position)


def test_a_drift_of_yaw_bends_a_straight_way_into_an_arc():
    simulation = driven(5, {"yaw_degrees": 2})
    radius, state = 1 / math.radians(2), simulation.odometry()
    turn = simulation.vehicle.position[0] / radius
    assert (state.yaw, state.yaw_rate) == pytest.approx((turn, 1 / radius))
    assert state.position == pytest.approx(
        radius * np.array([math.sin(turn), 1 - math.cos(turn), 0]), abs=0.01
    )


def test_a_correction_is_a_jump_back_to_the_truth():
    before, after = (driven(seconds, {"scale": 0.1, "corrected_every": 3}) for seconds in (2.95, 3))
    assert before.odometry().position[0] - before.vehicle.position[0] > 0.2
    assert after.odometry().position == pytest.approx(after.vehicle.position)


def test_late_odometry_has_the_drift_of_its_own_time():
    late, then = driven(3, {"yaw_degrees": 2}, vehicle={"odometry_latency": 1}), driven(2, {"yaw_degrees": 2})
    assert late.odometry().position == pytest.approx(then.odometry().position)
    assert late.odometry_pose() == pytest.approx(then.odometry_pose())


@pytest.mark.parametrize("sweep", [0, 0.1])
def test_scans_and_a_subject_drift_with_odometry(sweep):
    subject = {"waypoints": [[9, 0]], "noise": 0}
    simulation = driven(
        5,
        {"height": 0.1},
        {"sweep": sweep, "stamp": "last"},
        parameters={"target.distance": 4},
        subject=subject,
    )
    risen = simulation.odometry().position[2]
    assert risen > 0.4
    assert placed(simulation.scan())[:, 2].min() == pytest.approx(risen, abs=0.006)
    assert simulation.new_updates()[-1].position == pytest.approx([9, 0, 0.9 + risen])


@settings(max_examples=10)
@given(st.floats(-0.1, 0.1), st.floats(-3, 3), st.floats(-0.05, 0.05))
def test_a_drone_arrives_where_its_odometry_says(scale, yaw, height):
    simulation = simulate(vehicle={"odometry_drift": {"scale": scale, "yaw_degrees": yaw, "height": height}})
    for _ in range(80):
        simulation.advance(command(position=(3, 0, 2)), 0.1)
    flight = Flight(simulation)
    flight.log(command())
    assert flight.arrived and flight.remaining < 0.005
    assert simulation.odometry().yaw == pytest.approx(0, abs=0.001)
    assert math.dist(simulation.vehicle.position, (0, 0, 2)) == pytest.approx(3 / (1 + scale), abs=0.02)


def hovered(seconds, wind, seed=0):
    simulation, track = simulate(weather={"wind": wind}, seed=seed), []
    for _ in range(round(10 * seconds)):
        simulation.advance(command(), 0.1)
        track.append(simulation.vehicle.position - (0, 0, 2))
    return simulation, np.array(track)


def test_a_drone_leans_into_a_steady_wind_and_keeps_its_place():
    simulation, track = hovered(2, {"velocity": [10, 0, 0], "turbulence": 0})
    up = simulation.vehicle.world_from_body[:3, 2]
    assert np.abs(track).max() < 1e-9
    assert up[0] / up[2] == pytest.approx(-(1.5 + 0.6125) / 9.81)


def test_a_gust_pushes_a_drone_downwind_and_it_comes_back():
    _, track = hovered(20, {"gusts": [{"time": 1, "duration": 3, "velocity": [0, 15, 0]}]})
    assert not track[:10].any() and not track[:, [0, 2]].any()
    assert 0.3 < track[:, 1].max() < 0.6
    assert abs(track[-1, 1]) < 0.02


def test_turbulence_shakes_a_drone_as_its_seed_decides():
    first, again, other = (hovered(3, {"velocity": [7, 0, 0]}, seed)[1] for seed in (1, 1, 2))
    assert 0.01 < np.abs(first).max() < 0.3
    assert np.array_equal(first, again) and not np.allclose(first, other, atol=0.005)


def test_turbulence_has_its_strength_and_the_eddies_size():
    air = Air(Wind((6, 0, 0), 1.2), np.random.default_rng(0))
    velocities = np.array([air.velocity_at(time) for time in np.arange(4000) * 0.5])
    assert velocities.mean(axis=0) == pytest.approx([6, 0, 0], abs=0.2)
    assert velocities.std(axis=0) == pytest.approx([1.2, 1.2, 0.6], rel=0.1)
    one_eddy_later = np.corrcoef(velocities[:-5, 0], velocities[5:, 0])[0, 1]  # 15 m at 6 m/s
    assert one_eddy_later == pytest.approx(1 / math.e, abs=0.1)
