"""A scene's subject walks smoothly, is solid, and is reported as the scene says."""

import math

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from camplan_ros.cli.main import camplan
from camplan_ros.errors import CamplanError
from camplan_ros.files.scene import Scene
from camplan_ros.sim.catalog import load_scene
from camplan_ros.sim.flight import FollowScore
from camplan_ros.sim.movers import TURN_TIME
from camplan_ros.sim.simulation import Simulation

FOLLOWING = {"start": [0, 0, 1.5], "parameters": {"target.distance": 4}}


def simulate(subject, **scene):
    return Simulation(Scene.from_dict(FOLLOWING | {"subject": subject} | scene))


def test_it_walks_from_rest_to_rest_at_its_speed_and_rounds_the_corners():
    waypoints = [[4, 0], [10, 0], [10, 0], [10, 6], [10, 0]]
    figure = simulate({"waypoints": waypoints, "speed": 3}).subject
    times = np.arange(-1, figure.duration + 1, 0.01)
    places = np.array([figure.place_at(time) for time in times])
    velocities = np.diff(places, axis=0) / 0.01
    assert figure.duration == pytest.approx(18 / 3 + TURN_TIME)
    np.testing.assert_allclose(places[[0, -1]], [[4, 0, 0.9], [10, 0, 0.9]], atol=1e-9)
    assert np.linalg.norm(velocities, axis=1).max() == pytest.approx(3)
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / 0.01 <= 1.001 * 2 * 3 / TURN_TIME


def test_it_keeps_to_a_slope_and_with_one_waypoint_it_stands():
    figure = simulate({"waypoints": [[5, 1]], "height": 2}, ground={"slope_degrees": 45}).subject
    np.testing.assert_allclose(figure.place_at(7.0), [5, 1, 6])
    assert figure.duration == math.inf


def test_the_lidar_sees_it():
    points = simulate({"waypoints": [[4, 0]], "radius": 0.3}, ground=False).scan().points
    assert np.nanmedian(points[:, 0]) == pytest.approx(3.75, abs=0.06)


def test_updates_have_the_rate_the_latency_and_the_noise():
    simulation = simulate({"waypoints": [[4, 0], [40, 0]], "rate": 20, "latency": 0.2, "noise": 0.1})
    ages, errors = [], []
    for _ in range(510):
        for position, stamp in simulation.new_updates():
            ages.append(simulation.time - stamp)
            errors.append(position - simulation.subject.place_at(stamp))
        simulation.advance(None)
    assert len(ages) == 200
    assert 0.199 < min(ages) < max(ages) < 0.221
    assert np.std(errors) == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize(("x", "seen"), [(2, False), (6, True)])
def test_only_what_stands_between_hides_it(x, seen):
    wall = {"box": {"center": [x, 0, 2], "size": [0.2, 3, 4]}}
    assert simulate({"waypoints": [[4, 0]]}, obstacles=[wall]).sees_subject() is seen


def test_the_built_in_subject_walks_into_nothing():
    simulation = Simulation(load_scene("follow"))
    figure = simulation.subject
    gaps = [simulation.scenery.distance(figure.place_at(time)) for time in np.arange(0, figure.duration, 0.1)]
    assert min(gaps) > simulation.scene.subject.radius + 0.4


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"goal": [9, 0, 1]}, "goal is .* left out of a scene that has a `subject`"),
        ({"parameters": {}}, "target.distance is 0"),
        ({"subject": None}, "subject.waypoints is missing"),
        ({"subject": {"waypoints": []}}, r"subject.waypoints is \[\], but must be a list of 1 to"),
        ({"subject": {"waypoints": [[1, 2], [1, 2, 3]]}}, r"subject.waypoints\[1\] is .* must be \[x, y\]"),
        ({"subject": {"waypoints": [[1, 2]], "speed": 0}}, "subject.speed is 0, but must be a number"),
        ({"subject": {"waypoint": [[1, 2]]}}, "Did you mean 'waypoints'"),
    ],
)
def test_a_mistake_is_refused_by_its_key(change, text):
    with pytest.raises(CamplanError, match=text):
        Scene.from_dict(FOLLOWING | {"subject": {"waypoints": [[4, 0]]}} | change)


def test_in_view_takes_a_clear_line_and_a_camera_that_points_there():
    watch, ahead = FollowScore(4.0), np.array([1.0, 0, 0])
    for sight, unhidden in [((4, 2, 0), True), ((4, 2.5, 0), True), ((4, 0, 0), False), ((6.5, 0, 0), True)]:
        watch.log(np.array(sight), ahead, unhidden)
    assert watch.in_view == [True, False, False, True]
    assert (watch.share_in_view, watch.share_in_range, watch.ends_in_range) == (0.5, 0.75, False)


@pytest.mark.parametrize(
    ("fence", "code", "verdict"),
    [({}, 0, "Followed the subject."), ({"max_x": 0.2}, 1, "out of the subject's")],
)
def test_the_demo_follows_reports_and_draws(tmp_path, fence, code, verdict):
    scene = {
        "start": [0, 0, 1.5],
        "time_limit": 3,
        "subject": {"waypoints": [[4, 0], [20, 0]]},
        "sensor": {"columns": 120},
        "parameters": {"target": {"distance": 4, "radius": 0.4}, "fence": fence},
    }
    path, out = tmp_path / "scene.yaml", tmp_path / "follow.gif"
    path.write_text(yaml.safe_dump(scene))
    result = CliRunner().invoke(camplan, ["demo", str(path), "--in-process", f"--out={out}"])
    assert (result.exit_code, verdict in result.output) == (code, True), result.output
    assert "in view          100%" in result.output
    assert ("in range         100%" in result.output) is (code == 0)
    assert Image.open(out).n_frames > 20
