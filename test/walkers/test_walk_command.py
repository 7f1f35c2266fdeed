"""camplan walk, and what becomes of its files."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image
from synthetic_clips import write_clip
from terrains import RIDGE, box, link

from camplan_ros.cli.main import camplan
from camplan_ros.files.scene import Scene
from camplan_ros.sim.flight import fly
from camplan_ros.walkers.animation.bvh import read_bvh

SHORT = {"start": [3.6, 1], "goal": [6.5, 2.5], "ground": box(0, 0, 12, 6)}
SHORT["barriers"] = [{"line": [[5, 0], [5, 2]], "height": 0.5}]
SHORT["trees"] = [{"name": "$\\oak <& \u6a39\u200d\x1b", "at": [10, 4], "shade": 1, "headroom": 2}]


def walk(folder, *arguments, scene=SHORT):
    (folder / "scene.yaml").write_text(yaml.safe_dump(scene))
    line = ["walk", str(folder / "scene.yaml"), f"--output={folder / 'new/out'}", *arguments]
    return CliRunner().invoke(camplan, line, catch_exceptions=False)


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    result = walk(folder)
    assert result.exit_code == 0, result.output
    return folder / "new/out", result.output


def test_it_prints_the_route_and_writes_the_path_and_the_pictures(walked):
    folder, output = walked
    poses = np.loadtxt(folder / "walk.tum")
    assert np.allclose(poses[[0, -1], 1:4], [(3.6, 1, 0), (6.5, 2.5, 0)])
    assert "0.5 s  (3.6, 1)        walk" in output
    assert f"and {poses[-1, 0]:.1f} s" in output
    assert "0.5 s  (3.6, 1)        walk" in (folder / "walk.txt").read_text()
    assert not (folder / "walk.bvh").exists()
    assert Image.open(folder / "walk.png").width > 500
    with Image.open(folder / "walk.gif") as film:
        assert film.n_frames == pytest.approx(poses[-1, 0] / 0.08, abs=8)


def test_the_actor_has_the_path_and_needs_only_its_own_folder(walked):
    folder, _ = walked
    poses, actor = np.loadtxt(folder / "walk.tum"), ElementTree.parse(folder / "walker.sdf")
    for waypoint in actor.iter("waypoint"):
        expected = [np.interp(float(waypoint.findtext("time")), poses[:, 0], axis) for axis in poses.T[1:4]]
        assert np.array(waypoint.findtext("pose").split()[:3], float) == pytest.approx(expected, abs=1e-3)
    world = ElementTree.parse(folder / "terrain.sdf")
    named = {one.text for tag in ("filename", "uri") for sdf in (actor, world) for one in sdf.iter(tag)}
    assert named == {path.name for path in folder.glob("*.dae")}


def test_the_drone_follows_the_exported_walker(walked):
    following = {
        "start": [0, 0, 1.9],
        "subject": {"path": "walk.tum"},
        "sensor": {"columns": 120},
        "parameters": {"target": {"distance": 3, "radius": 0.4}, "shot": {"height": 1}},
    }
    (walked[0] / "follow.yaml").write_text(yaml.safe_dump(following))
    flight = fly(Scene.from_file(walked[0] / "follow.yaml"))
    assert flight.arrived and not flight.touched
    assert flight.score.share_in_view > 0.9
    assert np.linalg.norm(flight.positions[-1][:2] - np.array(SHORT["goal"])) < 4


def test_with_a_clip_it_writes_a_bvh_that_follows_the_path_as_its_report_says(tmp_path):
    result = walk(tmp_path, f"--clip=Walk={write_clip(tmp_path / 'clip.bvh', unit=0.01)}")
    report = (tmp_path / "new/out/walk.txt").read_text()
    assert "0.01 times the BVH's (X, -Z, Y), and its frame 0 is at time 0" in report
    assert "No clip for stand" in result.output
    assert "A planted foot slides at" in result.output
    bvh, poses = read_bvh(tmp_path / "new/out/walk.bvh"), np.loadtxt(tmp_path / "new/out/walk.tum")
    times, roots = bvh.frame_time * np.arange(len(bvh.translations)), 0.01 * bvh.translations[:, 0]
    path = np.column_stack([np.interp(times, poses[:, 0], axis) for axis in poses.T[1:3]])
    assert np.linalg.norm(roots[:, [0, 2]] * (1, -1) - path, axis=1).max() < 0.1


def test_a_posture_of_ones_own_with_no_clip_keeps_its_speed_and_its_height(tmp_path, monkeypatch):
    monkeypatch.setattr("camplan_ros.cli.walk._files", lambda *_: {})  # pictures are slow
    (tmp_path / "bodies.yaml").write_text(
        "postures: {creep: {speed: 0.7, height: 0.5}}\n"
        "bodies: {spy: {height: 1.7, width: 0.3, thickness: 0.2, ground: creep,"
        " hillside: climb, cave: creep, bridge: creep, tree: creep}}"
    )
    clip = write_clip(tmp_path / "clip.bvh", "stand")
    output = walk(
        tmp_path, "--body=spy", f"--bodies={tmp_path / 'bodies.yaml'}", f"--clip=stand={clip}"
    ).output
    assert "at up to 0.7 m/s" in output
    assert "No clip for creep: it is shown as crawl" in output
    assert "source clips" not in output  # one that stands has no sliding to compare with


def test_a_body_that_is_stopped_gets_code_1_and_no_files(tmp_path):
    cave = link("hole", (5, 3), (7, 3), width=1, height=1)
    result = walk(tmp_path, "--body=wide", scene=SHORT | RIDGE | {"goal": [8, 3], "caves": [cave]})
    assert (result.exit_code, "stopped by the cave 'hole'" in result.output) == (1, True)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("argument", "text"),
    [
        ("--body=giant", "There is no body 'giant'. Use standard, child, wide, tall"),
        ("--clip=walk", "'walk' must be POSTURE=FILE"),
        ("--clip=wlak=a.bvh", "the posture 'wlak'. Use walk, run"),
        ("--clip=walk={}/none.bvh", "none.bvh: No such file"),
        ("--clip=walk={}/scene.yaml", "scene.yaml: "),
        ("--detour=50", "Add a --clip"),
        ("--detour=nan", "--detour is nan, but must be 0 or more"),
        ("--speed=nan", "--speed is nan, but must be a number from 0.1 to 6"),
        ("--output={}/scene.yaml/out", "is not a folder that can be written"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, argument, text):
    result = walk(tmp_path, argument.format(tmp_path))
    assert (result.exit_code, text in result.output) == (2, True), result.output
    assert [path.name for path in tmp_path.iterdir()] == ["scene.yaml"]


def test_a_clip_is_not_written_over(tmp_path):
    (tmp_path / "walk.bvh").write_text("mine")
    result = walk(tmp_path, f"--output={tmp_path}", f"--clip=walk={tmp_path / 'walk.bvh'}")
    assert "It is the input, which would be lost" in result.output
    assert (tmp_path / "walk.bvh").read_text() == "mine"


def test_an_old_shapely_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("shapely.__version__", "1.8.5")
    assert "version 1.8.5 is too old" in walk(tmp_path).output


def test_without_the_extra_the_command_loads_and_says_what_to_install():
    script = "import sys; sys.modules['shapely'] = None; from camplan_ros.cli.main import main; main()"
    run = subprocess.run([sys.executable, "-c", script, "walk", "park"], capture_output=True, text=True)
    assert (run.returncode, "pip install --upgrade shapely" in run.stderr) == (2, True), run.stderr
