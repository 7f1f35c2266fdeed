import re

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from camplan_ros import Config
from camplan_ros.cli.main import camplan
from camplan_ros.tools.recordings.inspection import PointLabel, inspect_cloud


def grid(xs, ys, zs):
    return np.stack(np.meshgrid(xs, ys, zs), axis=-1).reshape(-1, 3)


FLOOR = grid(np.arange(1.5, 3.7, 0.1), np.arange(-1, 1, 0.1), -1.0)
WALL = grid(4.0, np.arange(-1, 1, 0.05), np.arange(-0.5, 1, 0.05))
ROOM = np.vstack([FLOOR, WALL])


def write_ply(path, points):
    fields = "".join(f"property double {axis}\n" for axis in "xyz")
    header = f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{fields}end_header"
    np.savetxt(path, points, "%.3f", header=header, comments="")
    return path


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(camplan, ["inspect", *map(str, words)], catch_exceptions=False)


def figure(name, result):
    assert result.exit_code == 0, result.output
    return float(re.search(rf"^ +{name} +([-\d.,]+\d)", result.output, re.MULTILINE)[1].replace(",", ""))


def test_each_point_meets_its_fate():
    near, far = [[0.1, 0.0, 0.0]], [[25.0, 0.0, 0.0], [0.0, 25.0, 0.0]]
    inspection = inspect_cloud(np.vstack([ROOM, near, far]), np.eye(4), np.zeros(3), Config(), "room")
    counts = {label: len(points) for label, points in inspection.by_label.items() if len(points)}
    assert counts == {
        PointLabel.COVERED: len(WALL),
        PointLabel.GROUND: len(FLOOR),
        PointLabel.TOO_NEAR: 1,
        PointLabel.TOO_FAR: 2,
    }
    assert 3.3 < inspection.clearance < 3.7


def test_a_cameras_cloud_is_turned_and_its_parameters_apply(inspect, tmp_path):
    optical = write_ply(tmp_path / "$a^$.ply", ROOM[:, [1, 2, 0]] * (-1, -1, 1))
    (tmp_path / "wide.yaml").write_text("/**: {ros__parameters: {vehicle.radius: 1.0}}")
    result = inspect(optical, "--params", "wide.yaml")
    assert "add --up=z" in result.output
    assert figure("ground", result) == pytest.approx(100 * len(FLOOR) / len(ROOM), abs=1)
    assert 2.6 < figure("clearance", result) < 3.0
    red, _, blue = np.asarray(Image.open("spheres.png").convert("RGB"), int).transpose(2, 0, 1)
    assert np.count_nonzero(blue > red + 100) > 2000


def test_a_map_is_seen_from_within(inspect, tmp_path):
    result = inspect(write_ply(tmp_path / "map.ply", ROOM + np.array([551_155, 5_249_123, 1830])))
    assert "taken as a map" in result.output
    assert figure("in spheres", result) + figure("ground", result) > 99


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("flight.bag", "use camplan replay"),
        ("notes.txt", "must end in .pcd or .ply"),
        ("notes.cdr", "not a sensor_msgs/msg/PointCloud2"),
        ("absent.pcd", "Check the path"),
        ("centimetres.ply", "Are they in metres"),
        ("millimetres.ply", "Are they in metres"),
    ],
)
def test_what_is_no_cloud_is_refused_with_a_cure(inspect, tmp_path, name, cure):
    for text in ("flight.bag", "notes.txt", "notes.cdr"):
        (tmp_path / text).write_text("some words")
    write_ply(tmp_path / "centimetres.ply", 100 * FLOOR / 3)
    write_ply(tmp_path / "millimetres.ply", 1000 * ROOM)
    result = inspect(name)
    assert result.exit_code == 2
    assert name in result.output and cure in result.output
    assert not (tmp_path / "spheres.png").exists()


@pytest.mark.parametrize(
    ("name", "least_ground"),
    [("kinect_five_people.pcd", 10), ("tree_georeferenced.pcd", 3), ("pointcloud2_step26.cdr", 0)],
)
def test_real_clouds_need_no_other_argument(inspect, shared_data, name, least_ground):
    result = inspect(shared_data / name)
    assert figure("ground", result) >= least_ground
    assert figure("in spheres", result) > 50
    assert figure("left out", result) < 1
