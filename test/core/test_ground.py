"""The ground under reflections, noise and sparse rings; and what stands on it."""

import numpy as np
import pytest
from driving import SMALL
from flying import box
from hypothesis import given, settings
from hypothesis import strategies as st
from looking import carried, gaps

from camplan_ros import Config
from camplan_ros.perception.pipeline import Perception
from camplan_ros.world.ground import height_at

generators = st.integers(0, 2**32).map(np.random.default_rng)
ABOVE = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1.7], [0, 0, 0, 1]])


def road(slope=0.0):
    x, y = np.mgrid[-9:9:0.12, -9:9:0.12]
    return np.column_stack([x.ravel(), y.ravel(), slope * x.ravel() - 1.7])[np.hypot(x, y).ravel() > 2]


def seen(points, scans=5):
    perception = Perception(Config.from_dict({"sensor.vertical_fov": 1.6}))
    return [perception.observe(points, ABOVE, scan / 10) for scan in range(scans)][-1]


@settings(max_examples=15)
@given(generators, st.sampled_from([0.0, 0.1, -0.1]), st.floats(0.4, 12))
def test_returns_from_below_do_not_move_the_ground(rng, slope, depth):
    points = road(slope)
    wet = points[rng.choice(np.flatnonzero(points[:, 2] < -0.5), 6)]  # seen from well above
    puddles = wet.repeat(30, axis=0) + rng.normal(0, (0.3, 0.3, 0.03), (180, 3))
    snapshot = seen(np.vstack([points, puddles - (0, 0, depth + 2 * abs(slope))]))
    x, _, z = snapshot.obstacles.centers.T
    assert (z < slope * x - 0.15).all()
    for place in rng.uniform(2.5, 6, (20, 3)).tolist():
        assert height_at(snapshot.ground, tuple(place)) == pytest.approx(slope * place[0], abs=0.12)


def seen_after(first, points):
    """The Snapshots of five scans of `points`, after two of the `first`."""
    perception = Perception(Config.from_dict({"sensor.vertical_fov": 1.6}))
    scans = [each.repeat(6, axis=0) for each in [first] * 2 + [points] * 5]
    return [perception.observe(each, ABOVE, number / 10) for number, each in enumerate(scans)][2:]


def to_the_left():
    return road()[road()[:, 1] > 0]


def test_a_floor_that_comes_into_view_under_a_known_ceiling_is_no_obstacle():
    ceiling = road() * (1, 1, -0.5)
    for snapshot in seen_after(ceiling, np.vstack([ceiling, road()])):
        assert (snapshot.obstacles.centers[:, 2] > 2).all()


@pytest.mark.parametrize("beyond", [0.0, 7.0])
def test_ground_that_comes_into_view_between_two_fits_is_no_obstacle(beyond):
    snapshots = seen_after(to_the_left(), road()[np.hypot(*road()[:, :2].T) > beyond])
    assert not any(len(snapshot.obstacles.radii) for snapshot in snapshots)
    assert height_at(snapshots[-1].ground, (0.0, -8.0, 0.0)) == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    ("place", "scans"),
    [((3, 3, 1), 1), ((3, -1, 1), 1), ((3, 3, 0.3), 3), ((3, -14, 1), 3)],
    ids=["over known ground", "near", "low", "far"],
)
def test_only_what_is_low_or_far_waits_for_the_next_fit_of_the_ground(place, scans):
    bar = np.linspace((0, -0.3, -1.7), (0, 0.3, -1.7), 20) + place
    snapshots = seen_after(to_the_left(), np.vstack([to_the_left(), bar]))
    assert gaps(snapshots[scans - 1].obstacles, place)[0] < 0.05


def test_a_sheet_of_reflections_beyond_a_sparsely_seen_road_is_no_lower_ground():
    ranges, angles = np.meshgrid([3.0, 3.4, 3.9, 4.5, 5.3, 6.4, 8.0], np.linspace(-3.14, 3.14, 400))
    rings = np.column_stack(
        [(ranges * np.cos(angles)).ravel(), (ranges * np.sin(angles)).ravel(), np.full(2800, -1.7)]
    )
    x, y = np.mgrid[8.5:13:0.15, -4:4:0.15]
    sheet = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, -4.5)])
    assert (seen(np.vstack([rings, sheet])).obstacles.centers[:, 2] < -0.5).all()


def test_specks_that_fall_twice_in_one_place_are_no_step():
    perception, floor = Perception(Config.from_dict(SMALL)), np.vstack([road() / 2, (1.52, 0.02, -0.75)])
    pose = ABOVE * (1, 1, 1, 0.5) + np.diag([0, 0, 0, 0.5])
    for scan in range(2):
        snapshot = perception.observe(floor, pose, scan / 10, body_position=(0, 0, 0))
    assert len(snapshot.obstacles.radii) == 0


def test_a_wide_hedge_whose_foot_is_hidden_is_no_hill():
    x, y = np.mgrid[6:9:0.08, -5:5:0.08]
    top = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, -0.5)])
    front = np.vstack([top[x.ravel() == 6] - (0, 0, drop) for drop in np.arange(0.1, 1.0, 0.08)])
    spheres = seen(np.vstack([road()[road()[:, 0] < 2], top, front])).obstacles
    assert gaps(spheres, [(6, y, z) for y in (-3, 0, 3) for z in (0.6, 0.9, 1.2)]).max() < 0.05


@pytest.mark.parametrize("slope", [0, 12, -12])
def test_a_hill_is_open_between_the_rings_of_a_16_beam_lidar(slope):
    velocity = 2, 0, 2 * np.tan(np.radians(slope))
    for time, navigator in carried(2, velocity, sensor={"device": "vlp16"}, ground={"slope_degrees": slope}):
        assert len(navigator.obstacles.radii) == 0 or time < 0.25


@pytest.mark.parametrize("mount", [{"roll_degrees": 180}, {"pitch_degrees": 35}], ids=["inverted", "tilted"])
def test_a_wet_floor_that_is_seen_densely_and_noisily_holds_only_what_stands_on_it(mount):
    sensor = {"device": "mid360", "position": [0, 0, 0.8], "mount_error": {"pitch_degrees": 0.5}} | mount
    obstacles = [box((-1.5, 0, 1), (0.2, 6, 2)), box((2.6, 1, 0.15), (0.6, 0.6, 0.3))]
    scene = {"sensor": sensor, "parameters": SMALL, "obstacles": obstacles, "weather": {"puddles": {}}}
    *_, (_, navigator) = carried(3, (0.1, 0, 0), (0, 0, 0), **scene)
    assert gaps(navigator.obstacles, (2.3, 1, 0.25)) < 0.05
    assert (
        gaps(navigator.obstacles, [(x, y, 0) for x in np.arange(-0.8, 1.9, 0.1) for y in (-1, 0, 1)]).min()
        > 0.2
    )
