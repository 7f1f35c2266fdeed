import math
import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from camplan_ros import Config
from camplan_ros.cli.main import camplan
from camplan_ros.sim.camera_runs import film, is_framed, is_hidden
from camplan_ros.sim.thesis_scenes import THESIS_SCENES, thesis_scene
from camplan_ros.tools.drawing.perspective import PinholePicture, looking


def filmed(name, finder):
    scene = thesis_scene(name)
    return film(replace(scene, config=Config.from_dict(scene.config.to_dict() | {"planner.finder": finder})))


@pytest.mark.parametrize(
    ("name", "limits", "count", "least", "most"),
    [
        ("thesis-1", (75, 300, 15), 100, 1, 1),
        ("thesis-2", (15, 25, 7), 400, 0.5, 0.8),
        ("thesis-3", (5, 30, 10), 1, 1, 1),
        ("thesis-4", (75, 125, 10), 100, 1, 3),
    ],
)
def test_the_scenes_have_the_published_numbers(name, limits, count, least, most):
    scene = thesis_scene(name, seed=3)
    config = scene.config
    assert (config.vehicle.max_acceleration, config.vehicle.max_speed, config.target.distance) == limits
    assert (config.gaze.max_acceleration, config.target.radius) == (5, 1)
    assert scene.obstacles.position(1.0).shape == scene.obstacles.velocity(1.0).shape == (count, 3)
    assert least <= scene.radii.min() <= scene.radii.max() <= most


def test_the_bouncing_subject_is_of_more_interest_under_30_m():
    subjects = [thesis_scene("thesis-3").subjects(time) for time in np.arange(0, 10, 0.01)]
    heights = np.array([a.position[2] - 2 for a, _ in subjects])
    assert (heights.min(), heights.max()) == pytest.approx((0, 100), abs=0.3)
    assert [a.interest > b.interest for a, b in subjects] == (heights < 30).tolist()


@pytest.mark.parametrize("name", THESIS_SCENES)
def test_the_thesis_has_its_troubles_and_the_default_camera_does_no_worse(name):
    thesis, ours = filmed(name, "thesis"), filmed(name, "dependable")
    if name in ("thesis-1", "thesis-2"):
        assert np.mean([frame.hidden for frame in thesis.frames]) > 0.03
    if name == "thesis-3":
        assert {frame.setpoint.subject for frame in ours.frames} == {"A", "B"}
    if name == "thesis-4":
        assert thesis.cuts > 0
    assert ours.in_view >= thesis.in_view and ours.cuts <= thesis.cuts
    assert ours.frames_inside == thesis.frames_inside == 0
    limits = ours.scene.config.vehicle
    assert max(math.hypot(*frame.setpoint.velocity) for frame in ours.frames) <= limits.max_speed
    assert (
        max(math.hypot(*frame.setpoint.acceleration) for frame in ours.frames)
        <= limits.max_acceleration + 1e-6
    )


def test_the_judge_knows_what_a_picture_shows():
    assert [is_framed(np.eye(4), np.array(p)) for p in ((10, 5, -5), (10, 6, 0), (-10, 0, 0))] == [1, 0, 0]
    eye, subject, balls = (
        np.zeros(3),
        np.array([10.0, 0, 0]),
        [(5, 0.9, 0), (5, 1.1, 0), (12, 0, 0), (-2, 0, 0)],
    )
    assert [is_hidden(eye, subject, np.array([ball]), np.ones(1)) for ball in balls] == [1, 0, 0, 0]


def test_a_picture_has_left_on_the_left_and_the_near_before_the_far():
    picture = PinholePicture(looking(np.zeros(3), np.array([0.0, 1.0, 0.0])), math.pi / 2, 100, "black")
    centers = np.array([(-5.0, 10.0, 5.0), (-10.0, 20.0, 10.0), (0.0, -5.0, 0.0)])
    picture.spheres(centers, np.array([1.0, 6.0, 1.0]), ["red", "blue", "white"])
    image = np.asarray(picture.finished())
    assert (image[25, 25] > 0).tolist() == [1, 0, 0] and (image[25, 35] > 0).tolist() == [0, 0, 1]
    assert not image[50:].any() and not image[:, 50:].any()


def test_the_demo_draws_both_views(tmp_path):
    result = CliRunner().invoke(camplan, ["demo", "thesis-3", "--out", str(tmp_path / "a.gif")])
    assert result.exit_code == 0 and "subject in view" in result.output, result.output
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 300 and gif.width > 1.5 * gif.height


def test_the_demo_refuses_what_does_not_suit_a_camera(tmp_path):
    (tmp_path / "p.yaml").write_text("/**:\n  ros__parameters:\n    target.distance: 0\n")
    for options, message in (["--goal", "1,2,3"], "no goal"), (["--params", f"{tmp_path}/p.yaml"], "above 0"):
        result = CliRunner().invoke(camplan, ["demo", "thesis-2", *options])
        assert result.exit_code == 2 and message in result.output


def test_the_example_follows_the_runner_round_the_house(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "chase_camera.py"), run_name="__main__")
    figures = re.fullmatch(r"FOLLOWING from (.*) m, having kept (.*) m .*\n", capsys.readouterr().out)
    assert abs(float(figures[1]) - 6) < 1.5 and float(figures[2]) > 0.2
