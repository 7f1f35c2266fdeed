"""Each point of a sweep is placed with the pose of its own moment."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from camplan_ros import CamplanError, Config, Navigator, VehicleState
from camplan_ros.perception.deskew import Sweep, checked_times
from camplan_ros.perception.scan import read_scan

generators = st.integers(0, 2**32).map(np.random.default_rng)


def pose_of(position, rotation_vector):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(rotation_vector).as_matrix(), position
    return pose


def as_swept(places, times, pose_at):
    """What a sensor would measure of each place at its time."""
    poses = np.array([pose_at(time) for time in times])
    return np.einsum("nji,nj->ni", poses[:, :3, :3], places - poses[:, :3, 3])


@settings(max_examples=20)
@given(generators, st.floats(-0.1, 0.0))
def test_a_deskewed_point_is_where_it_was_hit(rng, first):
    origin, velocity, spin = rng.uniform(-1e3, 1e3, 3), rng.uniform(-6, 6, 3), rng.uniform(-1, 1, 3)

    def pose_at(time):
        return pose_of(origin + velocity * time, spin * time)

    places = origin + Rotation.from_rotvec(rng.normal(0, 9, (200, 3))).apply((1, 0, 0)) * rng.uniform(2, 15)
    times = checked_times(first + rng.uniform(0, 0.1, 200), 200)
    scan = read_scan(
        as_swept(places, times, pose_at), pose_at(0), None, Config(), sweep=Sweep.of(times, pose_at)
    )
    assert scan.points == pytest.approx(places, abs=0.005)


def test_the_vehicles_own_parts_are_not_left_behind_by_a_sweep():
    prop, times = np.full((50, 3), (0.25, 0, 0)), checked_times(np.linspace(0, 0.1, 50), 50)
    sweep = Sweep.of(times, lambda time: pose_of((8 * time, 0, 0), (0, 0, 0)))
    assert len(read_scan(prop, np.eye(4), None, Config(), sweep=sweep).points) == 0


@pytest.mark.parametrize("first", [-0.1, 0.0], ids=["stamped last", "stamped first"])
@pytest.mark.parametrize("spin", [(0, 0, 1.5), (0, 0.5, 0)], ids=["turning", "tilting"])
def test_a_wall_stays_flat_while_the_vehicle_moves(first, spin):
    def pose_at(time):
        return pose_of((3 * time, 0, 0), np.multiply(spin, time))

    y, z = np.mgrid[-3:3:0.08, -1:1:0.08]
    wall, navigator = np.column_stack([np.full(y.size, 6.0), y.ravel(), z.ravel()]), Navigator()
    times, errors = first + np.linspace(0, 0.1, len(wall)), []
    for tick in range(-10, 30):
        now, stamp = tick / 50, tick / 50 - 0.1 - first
        navigator.step(VehicleState(pose_at(now)[:3, 3], np.array([3, 0, 0]), spin[2] * now, spin[2]), now)
        if tick % 5 == 0 and tick >= 0:
            points = as_swept(wall, stamp + times, pose_at)[: len(wall) if tick else 1]
            navigator.observe(points, pose_at(stamp), stamp, times=times[: len(points)])
            errors.extend(navigator.obstacles.centers[:, 0] - 6)
    assert len(errors) > 50
    assert np.abs(errors).max() < 0.01


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (np.zeros(4), r"shape \(4,\), but there are 5 points"),
        (np.linspace(-0.6, 0.6, 5), "from -0.6 to 0.6.*within 1 s"),
        (np.full(5, 1.8e9), "seconds from the stamp"),
        ([0, 0, np.nan, 0, 0], "finite"),
        ("soon", "array of seconds"),
    ],
)
def test_bad_times_are_refused_with_the_rule(times, message):
    with pytest.raises(CamplanError, match=message):
        Navigator().observe(np.ones((5, 3)), np.eye(4), 0.0, times=times)
