"""A file of timed poses moves a scene's subject, or any shape."""

import numpy as np
import pytest
import yaml

from camplan_ros.errors import CamplanError
from camplan_ros.files.scene import Scene
from camplan_ros.sim.placement import solids
from camplan_ros.sim.simulation import Simulation

POSES = "# timestamp tx ty tz qx qy qz qw\n100 4 0 0 0 0 0 1\n102 8 0 1 0 0 0 1\n106 8 4 1 0 0 0 1\n"
FOLLOWING = {"start": [0, 0, 2], "parameters": {"target.distance": 4}, "subject": {"path": "out/walk.tum"}}


def scene_in(folder, values=FOLLOWING, poses=POSES):
    (folder / "out").mkdir()
    (folder / "out/walk.tum").write_bytes(poses.encode())
    (folder / "scene.yaml").write_text(yaml.safe_dump(values))
    return Scene.from_file(folder / "scene.yaml")


@pytest.mark.parametrize("poses", [POSES, "\ufeff" + POSES.replace("\n", "\r\n\r\n").replace(" ", "\t")])
def test_a_subject_keeps_to_the_file_beside_its_scene(tmp_path, poses):
    scene = scene_in(tmp_path, poses=poses)
    figure = Simulation(scene).subject
    places = [figure.place_at(time) for time in (-1, 1, 4, 9)]
    assert np.allclose(places, [(4, 0, 0.9), (6, 0, 1.4), (8, 2, 1.9), (8, 4, 1.9)])
    assert (figure.duration, scene.goal) == (6, (8, 4, 1.9))


def test_a_forest_leaves_its_way_free(tmp_path):
    forest = {"forest": {"x": [3, 10], "y": [-2, 5], "trees": 25, "gap": 0.2}}
    scene = scene_in(tmp_path, FOLLOWING | {"obstacles": [forest]})
    way = np.array([Simulation(scene).subject.place_at(time)[:2] for time in np.linspace(0, 6, 30)])
    assert min(np.linalg.norm(way - one.base[:2], axis=1).min() - one.radius for one in solids(scene)) > 0.7


def test_a_shape_has_the_path_added_to_its_place(tmp_path):
    person = {"cylinder": {"base": [0, 10, 0], "radius": 0.25, "height": 2, "path": "out/walk.tum"}}
    (mover,) = Simulation(
        scene_in(tmp_path, {"start": [0, 0, 2], "goal": [9, 0, 2], "obstacles": [person]})
    ).movers
    assert mover.center_at(1) == pytest.approx((6, 10, 1.5))
    assert mover.velocity_at(3) == pytest.approx((0, 1, 0))


@pytest.mark.parametrize(
    ("subject", "poses", "text"),
    [
        ({"path": "walk.tum"}, POSES, "scene.yaml: .*walk.tum: No such file"),
        ({"path": 7}, POSES, "subject.path is 7, but must be the name of a file"),
        ({"speed": 2}, POSES, "subject.speed is 2, but must be left out beside a `path`"),
        ({}, "", "two or more lines"),
        ({}, POSES + "107 1 2\n", "walk.tum: Line 5 is '107 1 2', but must be eight finite numbers"),
        ({}, POSES.replace("8 4", "nan 4"), "Line 4 is"),
        ({}, POSES.replace("106", "102"), "time on line 4 is 102, but must be after"),
    ],
)
def test_a_bad_path_is_refused(tmp_path, subject, poses, text):
    with pytest.raises(CamplanError, match=text):
        scene_in(tmp_path, FOLLOWING | {"subject": FOLLOWING["subject"] | subject}, poses)
