import math

import numpy as np
import pytest
from flying import box, pole
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros import CamplanError, Config
from camplan_ros.files.scene import Scene
from camplan_ros.perception.clusters import clusterer
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.spheres import cover
from camplan_ros.sim.sensor import SimSensor
from camplan_ros.sim.simulation import Simulation
from camplan_ros.world.ground import height_at
from camplan_ros.world.seen import is_seen

generators = st.integers(0, 2**32).map(np.random.default_rng)


def pose(x=0.0, y=0.0, z=1.5, pitch=0.0, yaw=0.0):
    def turn(angle, axes):
        matrix = np.eye(4)
        matrix[np.ix_(axes, axes)] = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
        return matrix

    placed = turn(yaw, (0, 1)) @ turn(pitch, (2, 0))
    placed[:3, 3] = x, y, z
    return placed


class Watcher:
    """Perception, shown simulated scenes from chosen poses."""

    def __init__(self, **parameters):
        self.parameters = {f"sensor.{name}": value for name, value in parameters.items()}
        self.perception, self.stamp = Perception(Config.from_dict(self.parameters)), 0.0

    def look(self, obstacles=(), scans=8, at=None, **scene):
        ends = {"start": [0, 0, 1], "goal": [1, 0, 1]}
        scene = Scene.from_dict(ends | scene | {"obstacles": list(obstacles), "parameters": self.parameters})
        world, at = Simulation(scene).world, pose() if at is None else at
        sensor = SimSensor(scene.sensor, scene.config.sensor, np.random.default_rng(round(self.stamp * 10)))
        for _ in range(scans):
            self.stamp += 0.1
            self.snapshot = self.perception.observe(sensor.scan(world, at, self.stamp).points, at, self.stamp)
        return self

    def gap(self, *point):
        spheres = self.snapshot.obstacles
        return (np.linalg.norm(spheres.centers - point, axis=1) - spheres.radii).min(initial=np.inf)


@pytest.mark.parametrize("distance", [1, 3, 6])
@pytest.mark.parametrize("thickness", [0.05, 0.3])
def test_a_one_metre_door_stays_open_and_its_walls_closed(distance, thickness):
    walls = [box((distance, side, 2), (thickness, 10, 4)) for side in (-5.5, 5.5)]
    watcher = Watcher().look(walls)
    assert min(watcher.gap(distance + x, 0, 1.5) for x in np.linspace(-1, 1, 41)) > 0.3
    assert max(watcher.gap(distance - thickness / 2, y, 1.5) for y in np.linspace(0.6, 4, 60)) < 0.1


@pytest.mark.parametrize(("distance", "width"), [(3.2, 0.2), (4.8, 0.2), (4, 1.0)])
def test_a_low_box_on_the_floor_is_kept(distance, width):
    watcher = Watcher().look([box((distance, 0, 0.1), (width, width, 0.2))], scans=15)
    assert watcher.gap(distance, 0, 0.2) < 0.15
    assert np.linalg.norm(watcher.snapshot.obstacles.centers[:, :2] - (distance, 0), axis=1).max() < width


@pytest.mark.parametrize(("slope", "pitch"), [(0, 0.0), (0, 0.4), (15, 0.0), (-15, 0.2)])
def test_the_ground_is_no_obstacle_and_its_height_is_known(slope, pitch):
    watcher = Watcher().look(at=pose(pitch=pitch), ground={"slope_degrees": slope})
    assert (np.linalg.norm(watcher.snapshot.obstacles.centers, axis=1) > 15).all()
    for x, error in ((0.0, 0.3), (4.0, 0.1)):  # under the sensor, the ground is not seen
        height = x * math.tan(math.radians(slope))
        assert height_at(watcher.snapshot.ground, (x, 1.0, 0.0)) == pytest.approx(height, abs=error)


def test_a_ceiling_is_not_ground():
    watcher = Watcher().look([box((0, 0, 3), (30, 30, 0.2))])
    assert watcher.gap(5, 0, 2.9) < 0.05
    assert height_at(watcher.snapshot.ground, (5.0, 0.0, 0.0)) < 0.1


def test_speckle_blocks_nothing():
    watcher = Watcher()
    for _ in range(20):
        centers = watcher.look(scans=3, sensor={"speckle": 0.001}).snapshot.obstacles.centers
        assert (centers[:, 2] < 0.3).all()


def test_speckle_high_in_the_air_is_not_taken_for_ground():
    watcher = Watcher().look(at=pose(z=50), scans=30, sensor={"speckle": 0.001})
    assert height_at(watcher.snapshot.ground, (0.0, 0.0, 0.0)) < 0


def test_a_thin_wire_is_kept():
    wire = {"capsule": {"start": [3, -3, 1.6], "end": [3, 3, 1.4], "radius": 0.015}}
    watcher = Watcher()
    for scan in range(40):
        watcher.look([wire], scans=1, at=pose(z=1.5 + 0.06 * math.sin(scan)))
    assert max(watcher.gap(3, y, 1.5 - y / 30) for y in np.linspace(-2, 2, 41)) < 0.15


def test_what_leaves_the_view_is_remembered_and_what_is_seen_through_is_cleared():
    watcher = Watcher(horizontal_fov=1.5).look([pole(3, 0, height=2)])
    assert watcher.look(at=pose(yaw=3), scans=60).gap(2.8, 0, 1.5) < 0.05
    assert watcher.look(scans=25).gap(2.8, 0, 1.5) > 1


def test_space_is_seen_only_in_view_and_before_the_returns():
    seen = Watcher(horizontal_fov=1.5).look([box((3, 0, 2), (0.2, 1, 4))]).snapshot.seen
    assert is_seen(seen, (2.0, 0.0, 1.5))
    assert is_seen(seen, (5.0, 2.5, 1.5))
    assert not any(is_seen(seen, point) for point in [(4.0, 0.0, 1.5), (-2.0, 0.0, 1.5), (1.0, 0.0, 3.0)])


def test_the_vehicles_own_body_is_dropped_also_for_a_sensor_off_its_centre():
    arm = np.random.default_rng(0).normal((-0.5, 0, 0), 0.01, (200, 3))
    assert len(Perception(Config()).observe(arm, pose(), 0.0).obstacles.radii) > 0
    snapshot = Perception(Config()).observe(arm, pose(), 0.0, body_position=(-0.3, 0, 1.5))
    assert len(snapshot.obstacles.radii) == 0


def test_a_snapshot_does_not_change_afterwards():
    watcher = Watcher().look([pole(3, 0)])
    snapshot = watcher.snapshot
    arrays = snapshot.spheres.table, snapshot.ground.heights, snapshot.seen.cells
    before = [array.copy() for array in arrays]
    watcher.look([pole(0, 2)], at=pose(x=1))
    assert all(map(np.array_equal, arrays, before))
    with pytest.raises(ValueError, match="read-only"):
        snapshot.obstacles.radii[0] = 0


def test_repeated_and_overtaken_scans_change_nothing_and_one_wild_stamp_blocks_no_source():
    watcher = Watcher().look([pole(3, 0)], scans=30)
    for stamp in (watcher.stamp, watcher.stamp - 0.3):
        assert watcher.perception.observe(np.ones((99, 3)), pose(), stamp) is watcher.snapshot
    for step in range(7):
        snapshot = watcher.perception.observe_spheres([], [], None, 99 if step == 0 else step / 10)
    assert np.array_equal(snapshot.obstacles.radii, watcher.snapshot.obstacles.radii)
    assert snapshot.sensors[-1].stamp == 0.6


def test_what_lies_far_behind_is_forgotten():
    watcher = Watcher().look([pole(3, 0)]).look(at=pose(x=60), scans=55)
    assert watcher.gap(2.8, 0, 1.5) < 0.05
    assert watcher.look(at=pose(x=200), scans=55).gap(2.8, 0, 1.5) == np.inf


@pytest.mark.parametrize(
    ("points", "placed", "stamp", "message"),
    [
        (np.zeros((4, 2)), np.eye(4), 0.0, r"shape \(4, 2\).*\(N, 3\)"),
        ([[1, 2, 3], [1]], np.eye(4), 0.0, r"\(N, 3\)"),
        (np.broadcast_to(1.0, (5_000_001, 3)), np.eye(4), 0.0, "5,000,001 points.*limit of 5,000,000"),
        (np.ones((4, 3)), np.eye(3), 0.0, "4x4"),
        (np.ones((4, 3)), np.eye(4) * np.nan, 0.0, "finite"),
        (np.ones((4, 3)), pose().T, 0.0, "last row"),
        (np.ones((4, 3)), np.diag([2, 2, 2, 1]), 0.0, "rotation"),
        (np.ones((4, 3)), np.eye(4), math.nan, "stamp is nan"),
    ],
)
def test_a_bad_scan_is_refused_with_the_rule(points, placed, stamp, message):
    perception = Perception(Config())
    with pytest.raises(CamplanError, match=message):
        perception.observe(points, placed, stamp)
    assert perception.snapshot.sensors == ()


@given(generators, st.integers(1, 400), st.floats(0, 20))
def test_the_cover_holds_every_point_in_a_ball_that_hugs(rng, count, nearest):
    points = np.column_stack([rng.normal(size=(count, 3)) * rng.uniform(0, 1, 3), np.full(count, nearest)])
    spheres, _ = cover(points.copy(), np.array([0, count]), (9.0, 0.0, 0.0))
    gaps = np.linalg.norm(points[:, None, :3] - spheres[:, :3], axis=2) - spheres[:, 3]
    assert (gaps.min(axis=1) < 0).all()
    assert spheres[:, 3].max() < 0.25 + 0.035 * nearest


@settings(max_examples=20)
@given(generators)
def test_both_clusterers_agree(rng):
    cells = np.unique(rng.integers(0, 14, (200, 3)), axis=0)
    ours, theirs = clusterer("numba")(cells), clusterer("open3d")(cells)
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize(("masked", "depth", "covered"), [(60, 3, False), (250, 3, False), (360, 3, True)])
def test_a_laser_is_covered_only_if_it_is_blocked_all_round(masked, depth, covered):
    angles = np.radians(np.arange(360) + 0.5)
    ranges = np.where(np.arange(360) * (7 if masked > 180 else 1) % 360 < masked, 0.1, depth)
    points = ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(360)])
    perception = Perception(Config.from_dict({"vehicle.kind": "omni", "sensor.vertical_fov": 0}))
    assert (perception.observe(points, pose(), 0.0).sensors[0].fault is not None) == covered
