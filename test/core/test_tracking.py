"""What moves gets a velocity and leaves no trail; what stands gets neither."""

import math

import numpy as np
import pytest
from flying import box, pole

from camplan_ros import Config
from camplan_ros.files.cloud import read_cloud
from camplan_ros.files.scene import Scene
from camplan_ros.geometry.angles import about_z
from camplan_ros.perception.association import assign
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.scan import read_scan
from camplan_ros.perception.tracks import TRACK_RECORD, moves_steadily
from camplan_ros.perception.voxel_filter import thin
from camplan_ros.sim.simulation import Simulation
from camplan_ros.world.ground import Ground

MID_360 = {"sensor.vertical_fov": 1.03, "sensor.vertical_fov_center": 0.393}


def watch(obstacles, seconds, speed=0.0, period=0.1, **scene):
    """The spheres after each scan of a sensor that travels along x."""
    scene = Scene.from_dict({"start": [0, 0, 1.5], "goal": [1, 0, 1.5], "obstacles": obstacles} | scene)
    simulation, perception = Simulation(scene), Perception(scene.config)
    for _ in range(round(seconds / period)):
        simulation.advance(None, period)
        simulation.vehicle.position = np.array([speed * simulation.time, 0, 1.5])
        scan = simulation.scan()
        yield simulation.time, perception.observe(scan.points, scan.world_from_sensor, scan.stamp).obstacles


def moving(shape, velocity):
    return {kind: values | {"velocity": list(velocity)} for kind, values in shape.items()}


@pytest.mark.parametrize(
    ("shape", "velocity", "error"),
    [
        (pole(5, -3, 0.25, 1.8), (0, 1.4, 0), 0.25),
        (pole(17, -3, 0.28, 1.8), (0, 1.4, 0), 0.5),
        (pole(3, 0, 0.25, 1.8), (1.4, 0, 0), 0.25),
        (box((-10, 4, 0.9), (1.8, 0.5, 1.8)), (6, 0, 0), 0.9),
        (box((-18, 5, 0.75), (4.4, 1.8, 1.5)), (10, 0, 0), 1.5),
        ({"sphere": {"center": [6, 2, 1], "radius": 0.4}}, (-1, -1, 0.4), 0.3),
    ],
    ids=["walker", "far walker", "receding walker", "cyclist", "car", "ball"],
)
def test_a_mover_gets_its_velocity_and_leaves_no_trail(shape, velocity, error):
    errors = []
    for time, spheres in watch([moving(shape, velocity)], 3.2):
        if time > 1.5:
            tracked = spheres.velocities.any(axis=1)
            errors.append(np.linalg.norm(spheres.velocities[tracked] - velocity, axis=1).mean())
    assert np.median(errors) < error
    left_behind = np.linalg.norm(spheres.centers - spheres.centers[tracked].mean(axis=0), axis=1) > 3
    assert (spheres.centers[left_behind, 2] < 0.5).all()
    assert np.count_nonzero(~tracked) <= (6 if error > 1 else 0)


def test_a_lidar_of_16_rows_at_5_hz_tracks_a_walker():
    walker = moving(pole(4, -3, 0.25, 1.8), (0, 1.4, 0))
    scans = list(watch([walker], 4, period=0.2, sensor={"columns": 180, "rows": 16}))
    assert all(spheres.velocities[:, 1].max() > 1 for time, spheres in scans if time > 1.5)


def test_a_wall_is_bulky_to_a_lidar_whose_rows_lie_far_apart():
    ends = {"start": [0, 0, 1.5], "goal": [1, 0, 1.5], "ground": False}
    scene = Scene.from_dict(ends | {"obstacles": [box((4, 0, 1.5), (0.2, 2, 2))], "sensor": {"rows": 16}})
    scan = Simulation(scene).scan()
    hits = thin(read_scan(scan.points, scan.world_from_sensor, None, scene.config), Ground.unknown())
    assert hits["bulky"].mean() > 0.8


def test_a_mover_against_open_sky_leaves_no_trail():
    ball = moving({"sphere": {"center": [6, -4, 3], "radius": 0.4}}, (0, 2, 0))
    *_, (time, spheres) = watch([ball], 4, ground=False)
    assert np.linalg.norm(spheres.centers - (6, 2 * time - 4, 3), axis=1).max() < 0.5


@pytest.mark.parametrize("behind", [0.9, 1.5, 2.0])
def test_what_turns_up_in_the_wake_of_a_mover_is_no_trail(behind):
    ends = {"start": [0, 0, 1.5], "goal": [1, 0, 1.5]}
    walker, other = moving(pole(4, -3, 0.25, 1.8), (0, 1.4, 0)), pole(4, -0.2 - behind, 0.25, 1.8)
    scenes = [Scene.from_dict(ends | {"obstacles": shapes}) for shapes in ([walker], [walker, other])]
    before, after = map(Simulation, scenes)
    perception, chest = Perception(scenes[0].config), (3.8, -0.2 - behind, 1.2)
    for number in range(30):
        for simulation in (before, after):
            simulation.advance(None, 0.1)
        scan = (before if number < 20 else after).scan()
        spheres = perception.observe(scan.points, scan.world_from_sensor, scan.stamp).obstacles
        if number >= 20:
            assert (np.linalg.norm(spheres.centers - chest, axis=1) - spheres.radii).min() < 0.05


def test_a_slow_ball_that_is_neared_fast_gets_a_velocity():
    ball = moving({"sphere": {"center": [18, 1, 2], "radius": 0.2}}, (0, -0.5, 0))
    near = [spheres.velocities.any() for time, spheres in watch([ball], 3, speed=5) if time > 2.45]
    assert all(near)


def test_a_slow_ball_gets_a_velocity_though_others_crowd_its_outline():
    ball = moving({"sphere": {"center": [18, 1, 2], "radius": 0.2}}, (0, -0.5, 0))
    beam = box((17, 0, 2.8), (0.2, 8, 1))
    scans = watch([ball, beam], 3, speed=5)
    assert all(spheres.velocities.any() for time, spheres in scans if time > 2.45)


@pytest.mark.parametrize(
    ("velocity", "tracks_after"),
    [((3, 0, 0.1), 2), ((1, 0, 0), 2), ((3, 0, 0), 1)],
    ids=["balls", "walkers", "a car"],
)
def test_a_wide_track_that_falls_apart_is_two_things_unless_it_drives(velocity, tracks_after):
    tracks = np.zeros(1, TRACK_RECORD)
    tracks["state"] = (5, 0, 2), velocity
    tracks["radius"] = tracks["half_width"] = tracks["half_height"] = 0.9
    points = np.array([(4.8, y, 2, 0) for y in (-0.6, -0.5, -0.4, 0.5, 0.6, 0.7)])
    starts, eye = np.array([0, 3, 6]), (0.0, 0.0, 2.0)
    assert assign(tracks, np.array([True]), points, starts, eye, np.ones(6, bool))[1] == tracks_after


def test_a_slow_walker_who_was_hidden_gets_a_velocity_soon():
    screen, walker = box((3, -3.6, 1.5), (0.2, 6, 3)), moving(pole(7.5, -3.6, 0.28, 1.85), (-0.3, 0.45, 0))
    scans = watch([screen, walker], 1.7, speed=3)
    assert all(spheres.velocities.any() for time, spheres in scans if time > 1.45)


@pytest.mark.parametrize(("radius", "drifts"), [(0.09, False), (0.28, True)], ids=["sliver", "walker"])
def test_a_sliver_of_a_trunk_is_no_walker(radius, drifts):
    track = np.zeros(1, TRACK_RECORD)[0]
    track["state"] = (2, 0, 1.2), (-1.2, -1.1, 0)
    track["radius"], track["half_height"], track["steady"] = radius, 0.88, 8
    assert moves_steadily(track, 0.0) == drifts


def test_posts_of_a_walkers_size_stand_still_as_they_come_into_view():
    posts = [pole(x, y, 0.28, 1.85) for x, y in np.random.default_rng(0).uniform((4, 1), (20, 7), (25, 2))]
    scans = watch([box((3, 3.6, 1.5), (0.2, 6, 3)), *posts], 5, speed=3)
    assert np.mean([spheres.velocities.any() for _, spheres in scans]) < 0.1


def test_a_young_track_keeps_its_points_in_one_segment_with_a_mover():
    tracks = np.zeros(2, TRACK_RECORD)
    tracks["state"][:, 0] = (5, 0, 2), (5, 0.7, 2)
    tracks["radius"] = tracks["half_width"] = tracks["half_height"] = 0.3
    tracks["steady"] = 5, 1
    points = np.array([(4.8, y, 2, 0) for y in (-0.2, -0.1, 0, 0.1, 0.2, 0.6, 0.7, 0.8)])
    owners, count = assign(
        tracks, np.array([True, False]), points, np.array([0, 8]), (0.0, 0.0, 2.0), np.ones(8, bool)
    )
    assert (owners.tolist(), count) == ([0] * 5 + [1] * 3, 2)


def test_speckle_does_not_keep_the_track_of_a_walker_who_has_gone():
    ends = {"start": [0, 0, 1.5], "goal": [1, 0, 1.5]}
    scene = Scene.from_dict(ends | {"obstacles": [moving(pole(2, -3, 0.25, 1.8), (0, 1, 0))]})
    before, after, perception = Simulation(scene), Simulation(Scene.from_dict(ends)), Perception(scene.config)
    counts = []
    for time in np.arange(1, 36) / 10:
        before.advance(None, 0.1)
        scan = (before if time < 2.5 else after).scan()
        points = scan.points if time < 2.5 else np.vstack([scan.points, (1.75, time - 3, -0.5)])
        counts.append(len(perception.observe(points, scan.world_from_sensor, time).movers))
    assert counts[23] > 0 == counts[-1]


def test_walls_that_come_into_view_through_doors_do_not_drift():
    walls = [box((x, side * 3.05, 1.5), (0.16, 5, 3)) for x in (4, 9) for side in (-1, 1)]
    hall = [box((14, 0, 1.5), (0.2, 11, 3)), box((7, 0, 2.9), (15, 11, 0.2))]
    sides = [box((7, y, 1.5), (15, 0.2, 3)) for y in (-2.5, 2.5)]
    lintels = [box((x, 0, 2.55), (0.16, 1.2, 0.9)) for x in (4, 9)]
    scans = watch([*walls, *hall, *sides, *lintels], 6, speed=2)
    assert not any(spheres.velocities.any() for _, spheres in scans)


def test_a_walker_who_has_stood_for_long_leaves_no_ghost():
    swaying = pole(5, 0, 0.25, 1.8)
    swaying["cylinder"]["sway"] = {"amplitude": [0, 12, 0], "period": 60, "phase_degrees": -102}
    swaying["cylinder"]["base"] = [5, 12, 0]
    *_, (_, spheres) = watch([swaying], 9)
    above_the_ankles = spheres.centers[:, 2] > 0.3
    assert spheres.velocities[above_the_ankles].any(axis=1).all()
    assert spheres.centers[above_the_ankles, 1].min() > 2


def test_a_wall_that_comes_into_view_beside_a_walker_is_remembered_and_stands_still():
    scene = Scene.from_dict(
        {
            "start": [0, 0, 1.5],
            "goal": [1, 0, 1.5],
            "obstacles": [box((5, 1.7, 2), (2.3, 2.3, 4)), moving(pole(6.7, -5, 0.28, 1.85), (0, 1.4, 0))],
        }
    )
    simulation, perception, widest = Simulation(scene), Perception(scene.config), 0.0
    for _ in range(50):
        simulation.advance(None, 0.1)
        simulation.vehicle.position = np.array([min(1.6 * simulation.time, 6.9), -2.5, 1.5])
        scan = simulation.scan()
        snapshot = perception.observe(scan.points, scan.world_from_sensor, scan.stamp)
        widest = max(widest, snapshot.movers[:, 3].max(initial=0))
    still = snapshot.spheres.table
    for y in np.linspace(0.6, 2.8, 12):
        assert (np.linalg.norm(still[:, :3] - (6.15, y, 1.4), axis=1) - still[:, 3]).min() < 0.2
    assert 0.28 < widest < 0.75


def test_a_wall_that_comes_into_view_and_cars_passed_at_speed_stand_still():
    cars = [box((x, 2.5, 0.75), (4.4, 1.8, 1.5)) for x in range(6, 50, 7)]
    scenery = [*cars, box((35, -4, 2), (40, 0.3, 4)), *(pole(x, -2) for x in range(5, 50, 6))]
    assert not any(spheres.velocities.any() for _, spheres in watch(scenery, 5, speed=8))


def test_the_gaps_of_a_tilted_non_repeating_scan_erase_nothing_that_stands():
    wire = {"capsule": {"start": [4, -2, 2.2], "end": [4, 2, 2.0], "radius": 0.015}}
    sensor, on_wire = (
        {"kind": "livox", "pitch_degrees": 20},
        np.linspace((4, -1.5, 2.175), (4, 1.5, 2.025), 16),
    )
    places = np.vstack([on_wire, np.linspace((7.95, 3, 1), (7.95, 3, 3), 11), (-4.9, 0, 4)])
    scenery = [wire, pole(8, 3, 0.05), box((-5, 0, 3), (0.2, 4, 6))]
    for time, spheres in watch(scenery, 10, sensor=sensor, parameters=MID_360):
        assert not spheres.velocities.any()
        if time > 2:
            gaps = np.linalg.norm(places[:, None] - spheres.centers, axis=2) - spheres.radii
            assert gaps.min(axis=1).max() < 0.2


def visible(points, resolution=0.004):
    """The nearest point in each direction, as a lidar at the origin would return it."""
    ranges = np.linalg.norm(points, axis=1)
    angles = np.column_stack([np.arctan2(points[:, 1], points[:, 0]), np.arcsin(points[:, 2] / ranges)])
    order = np.argsort(ranges)
    bins = (angles[order] // resolution) @ (1, 10_000)
    return points[order[np.unique(bins, return_index=True)[1]]]


@pytest.mark.parametrize("name", ["velodyne_vls128_street.pcd", "velodyne_hdl32_outdoor.ply"])
def test_a_real_street_stands_still_under_odometry_that_drifts_and_jitters(shared_data, name):
    street, rng = read_cloud(shared_data / name), np.random.default_rng(1)
    perception, shares = Perception(Config.from_dict({"sensor.vertical_fov": 0.9})), []
    for time in np.arange(0, 4, 0.1):
        place, believed = np.array([3 * time - 6, 0, 0]), np.eye(4)
        points = visible(street[rng.random(len(street)) < 0.5] - place)
        believed[:3, :3] = about_z(rng.normal(0, math.radians(0.15)))
        believed[:3, 3] = place + np.array([0.03, -0.02, 0.01]) * time + rng.normal(0, 0.02, 3)
        spheres = perception.observe(
            points * rng.normal(1, 0.001, (len(points), 1)), believed, time
        ).obstacles
        shares.append(np.mean(np.linalg.norm(spheres.velocities, axis=1) > 0.3))
    assert len(spheres.radii) > 500
    assert max(shares) < 0.005
