"""Vans, cyclists and walkers on the patterns of real lidars; and scenery that only seems to move."""

import numpy as np
import pytest
from flying import box, pole
from looking import carried, gaps, moving

from camplan_ros import Config, Navigator, VehicleState
from camplan_ros.perception import pipeline as perception

VAN, CYCLIST = (5, 2, 2.2), (0.5, 1.8, 1.8)


def velocity_errors(scans, velocity, since):
    moved = [each.obstacles.velocities for time, each in scans if time > since]
    return [np.linalg.norm(np.median(each, axis=0) - velocity) if len(each) else np.inf for each in moved]


@pytest.mark.parametrize("device", ["vlp16", "os1", "mid360"])
@pytest.mark.parametrize(
    ("start", "size", "velocity"),
    [((8, 0), VAN, (6, 0, 0)), ((19, 4), VAN, (-10, 0, 0)), ((13, -9), CYCLIST, (0, 6, 0))],
    ids=["van ahead", "van oncoming", "cyclist crossing"],
)
def test_traffic_gets_its_velocity_from_a_moving_vehicle(device, start, size, velocity):
    thing = moving(box((*start, size[2] / 2), size), velocity)
    scans = carried(2.2, (4, 0, 0), (0, 0, 1.2), sensor={"device": device}, obstacles=[thing])
    assert np.mean(np.less(velocity_errors(scans, velocity, since=1.2), 1.0)) > 0.85


@pytest.mark.parametrize("velocity", [(-1.4, 0, 0), (-0.5, 1.2, 0)])
def test_a_walker_is_tracked_with_rows_8_degrees_apart(velocity):
    sensor = {"rings_degrees": list(range(-28, 29, 8)), "columns": 360}
    scans = carried(3, sensor=sensor, obstacles=[moving(pole(6, -1, 0.25, 1.8), velocity)])
    assert np.mean(np.less(velocity_errors(scans, velocity, since=1.5), 0.5)) > 0.85


@pytest.mark.parametrize("device", ["vlp16", "mid360"])
def test_shelves_chairs_and_leaves_stand_still(device):
    rng = np.random.default_rng(0)
    boards = [box((7, 1.8, z), (10, 0.6, 0.04)) for z in np.arange(0.3, 2.6, 0.45)]
    uprights = [pole(x, y, 0.03, 2.6) for x in range(2, 13, 2) for y in (1.5, 2.1)]
    chairs = [box((x, -1.5, 0.45), (0.45, 0.45, 0.05)) for x in (3, 5, 7)]
    backs = [box((x + 0.2, -1.5, 0.7), (0.05, 0.45, 0.5)) for x in (3, 5, 7)]
    leaves = [
        {"sphere": {"center": at, "radius": 0.06}} for at in rng.normal((9, -2.5, 2), 0.5, (150, 3)).tolist()
    ]
    sensor = {"device": device, "mount_error": {"pitch_degrees": 0.5, "yaw_degrees": 0.5}}
    scenery = [*boards, *uprights, *chairs, *backs, *leaves]
    for _, navigator in carried(4, (2.5, 0, 0), (0, 0, 1), sensor=sensor, obstacles=scenery):
        assert not navigator.obstacles.velocities.any()


def test_the_configured_clusterer_decides_what_a_mover_is(monkeypatch):
    def spread():
        walkers = [moving(pole(5, y, 0.25, 1.8), (0, 1.4, 0)) for y in (-4, -1)]
        *_, (_, navigator) = carried(1.5, obstacles=walkers)
        return len(
            np.unique(navigator.obstacles.velocities[navigator.obstacles.velocities.any(axis=1)], axis=0)
        )

    assert spread() == 2
    monkeypatch.setattr(perception, "clusterer", lambda _: lambda cells: np.zeros(len(cells), np.int64))
    assert spread() < 2


def test_a_real_road_is_open_and_its_cyclist_is_tracked(shared_data):
    drive = np.load(shared_data / "kitti_drive.npz")
    scans = np.split(drive["steps"].T.cumsum(axis=0) / 100, drive["counts"].cumsum()[:-1])
    poses, cyclist = drive["poses"], drive["boxes"][drive["boxes"][:, 1] == 1]
    view = {"min_range": 2.8, "max_range": 25, "vertical_fov": 0.47, "vertical_fov_center": -0.2}
    navigator, errors = Navigator(Config.from_dict({"sensor": view, "vehicle.max_speed": 6})), []
    for number, scan in enumerate(scans):
        navigator.step(VehicleState(poses[number, :3, 3], np.zeros(3)), number / 10)
        navigator.observe(scan, poses[number], number / 10)
        spheres, (label,) = navigator.obstacles, cyclist[cyclist[:, 0] == number]
        still = type(spheres)(*(each[~spheres.velocities.any(axis=1)] for each in spheres))
        if number >= 8:
            assert gaps(still, poses[number : number + 18, :3, 3] - (0, 0, 1)).min() > 0.6
            own = np.linalg.norm(spheres.centers[:, :2] - label[2:4], axis=1) < 1
            errors.append(np.linalg.norm(np.median(spheres.velocities[own, :2], axis=0) - label[9:]))
    assert np.mean(np.less(errors, 1)) > 0.85


def test_walkers_who_part_are_both_predicted_throughout():
    pair = [moving(pole(5, y, 0.25, 1.8), (1, side, 0)) for y, side in ((-0.1, -0.25), (0.1, 0.25))]
    for time, navigator in carried(3.5, obstacles=pair):
        spheres = navigator.obstacles
        movers = type(spheres)(*(each[spheres.velocities.any(axis=1)] for each in spheres))
        places = [(5 + time, side * (0.1 + 0.25 * time), 1) for side in (-1, 1)]
        assert time < 1 or gaps(movers, places).max() < 0.1


def test_people_who_walk_side_by_side_each_get_their_own_velocity():
    speeds = -1.0, -1.4, -1.0
    group = [
        moving(pole(7 - 2 * (speed + 1), y, 0.25, 1.8), (speed, 0, 0))
        for y, speed in zip((-0.7, 0, 0.7), speeds, strict=True)
    ]
    *_, (time, navigator) = carried(2.2, sensor={"device": "mid360"}, obstacles=group)
    spheres = navigator.obstacles
    for y, speed in zip((-0.7, 0, 0.7), speeds, strict=True):
        own = np.linalg.norm(spheres.centers - (7 - 2 * (speed + 1) + speed * time, y, 1.5), axis=1).argmin()
        assert np.linalg.norm(spheres.velocities[own] - (speed, 0, 0)) < 0.25
