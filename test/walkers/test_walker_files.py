"""The scene file and the table of bodies."""

import numpy as np
import pytest
from terrains import FIELD, RIDGE, RIVER, box, hill, link

from camplan_ros.errors import CamplanError
from camplan_ros.walkers.bodies import load_body
from camplan_ros.walkers.catalog import scene_file
from camplan_ros.walkers.planner import WalkPlanner
from camplan_ros.walkers.solids import FAR, Solids
from camplan_ros.walkers.terrain_file import parse_terrain, read_terrain

BOW_TIE = [[2, 1], [4, 3], [4, 1], [2, 3]]
CAVE = link("hole", (5, 3), (7, 3), width=1, height=1)
ROBOT = """
postures:
  trot: {speed: 1.8}
  creep: {speed: 0.3, cost: 4, height: 0.5}
bodies:
  Dog: {height: 0.6, width: 0.3, thickness: 0.7, ground: trot, hillside: Cannot pass, cave: creep, bridge: walk, tree: trot}
"""  # noqa: E501


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (
            {"hills": [hill("knot", (1, BOW_TIE))]},
            r"layer 1 of the hill 'knot' .* crosses .* itself at \(3, 2\)",
        ),
        ({"barriers": [{"outline": BOW_TIE}]}, r"barriers\[0\] .* crosses or touches itself"),
        ({"ground": BOW_TIE}, "outline of the ground .* crosses"),
        ({"ground": [[0, 0], [1, 1], [2, 2]]}, "has no area"),
        ({"ground": box(0, 0, 5000, 6)}, "5,000 m across. Keep to 1,000"),
        ({"ground": [[0, 0], [1], [2, 2]]}, r"ground\[1\] is \[1\], but must be \[x, y\]"),
        (
            {"hills": [hill("cap", (1, box(4, 1, 6, 3)), (2, box(5, 1, 7, 3)))]},
            r"Layer 2 of the hill 'cap' overhangs the one below near \(6.5, ",
        ),
        ({"hills": [hill("cape", (1, box(4, 5, 6, 8)))]}, "Layer 1 of the hill 'cape' overhangs the ground"),
        ({"hills": [hill("pit", (2, box(4, 1, 6, 3)), (1, box(5, 1, 6, 3)))]}, "above the layer below, at 2"),
        ({"hills": [{"name": "bare"}]}, r"hills\[0\].layers is missing"),
        ({"goal": [13, 3]}, "goal is .* inside the outline of `ground`"),
        ({"goal": [1, 3]}, "at least 0.5 m from the start"),
        ({"ladders": [link("idle", (2, 1), (3, 1))]}, "nothing to climb at the ladder 'idle'"),
        (RIDGE | {"bridges": [link("b", (4, 3), (8, 3), width=1)]}, "in the way of the bridge 'b'"),
        (RIDGE | {"bridges": [link("b", (4, 3), (6, 3), width=1)]}, "slope of the bridge 'b' is 63 degrees"),
        ({"caves": [CAVE]}, "no level way through a hill for the cave 'hole'"),
        (RIDGE | {"caves": [CAVE | {"height": 3}]}, "at most that of the hill over the cave 'hole', 2"),
        (RIDGE | {"caves": [CAVE | {"name": "a\nb"}]}, "one line of up to 40"),
        ({"trees": [{"at": [3, 3], "shade": 1}]}, r"trees\[0\].headroom is missing"),
        ({"trees": [{}] * 101}, "a list of up to 100,"),
        ({"tree": []}, "Did you mean 'trees'"),
        ({"version": 2, "lakes": []}, "version is 2, but must be 1"),
    ],
)
def test_a_mistake_is_refused_by_name(change, text):
    with pytest.raises(CamplanError, match=text):
        parse_terrain(FIELD | change)


def test_outlines_may_run_either_way_close_themselves_and_lie_far_from_the_origin():
    def length(order, shift):
        def moved(places):
            return (np.array(places) + shift).tolist()

        scene = {key: moved(value) for key, value in FIELD.items()}
        scene["hills"] = [hill("mesa", (1, moved(order(box(5, 0, 7, 4)))), (2, moved(box(5, 0, 6, 4))))]
        found = WalkPlanner.of(parse_terrain(scene), load_body("standard"))
        return found.walk(found.best()).stations[-1]

    assert length(lambda ring: [ring[0], *ring[::-1]], (5e5, 5e6)) == pytest.approx(length(list, 0), abs=0.1)


def test_a_scene_saved_on_windows_is_the_same(tmp_path):
    path = tmp_path / "valley.yaml"
    path.write_bytes(b"\xef\xbb\xbf" + scene_file("VALLEY").read_bytes().replace(b"\n", b"\r\n"))
    assert read_terrain(path).barriers == read_terrain(scene_file("valley")).barriers


def test_a_users_robot_takes_its_own_postures(tmp_path):
    (tmp_path / "dog.yaml").write_text(ROBOT)
    terrain = parse_terrain(FIELD | RIDGE | {"caves": [CAVE | {"height": 0.4}]})
    found = WalkPlanner.of(terrain, load_body("dog", tmp_path / "dog.yaml"))
    assert [one.posture for one in found.walk(found.best()).stretches] == [
        "stand",
        "trot",
        "creep",
        "trot",
        "stand",
    ]


def test_a_users_posture_replaces_that_of_the_built_in_bodies(tmp_path):
    (tmp_path / "slow.yaml").write_text("postures: {crawl: {speed: 0.2, height: 0.3}}")
    assert load_body("tall", tmp_path / "slow.yaml").table["cave"].speed == 0.2


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        (
            "cave: creep",
            "cave: slide",
            "dog.yaml: bodies.Dog.cave is 'slide', but must be walk or .* or go round",
        ),
        ("cave: creep,", "", "bodies.Dog.cave is missing"),
        ("height: 0.6", "height: 60", "bodies.Dog.height is 60, but must be a number from 0.02 to 5"),
        ("Dog", "my dog", "the name 'my dog'"),
        ("Dog", "cat", "no body 'dog'. Use standard, child, wide, tall, cat"),
    ],
)
def test_a_mistake_in_the_table_is_refused(tmp_path, old, new, text):
    (tmp_path / "dog.yaml").write_text(ROBOT.replace(old, new))
    with pytest.raises(CamplanError, match=text):
        load_body("dog", tmp_path / "dog.yaml")


def test_distances_are_to_walls_and_roofs_but_not_to_floors_or_water():
    rock = Solids(parse_terrain(FIELD | RIDGE | {"caves": [CAVE]}))
    points = np.array([(4, 1, 1), (6, 3, 0.8), (6, 3.4, 0.1), (5.2, 1, 1), (6, 1, 2.1), (1, 1, 0.1)])
    assert rock.distances(points) == pytest.approx([1, 0.2, 0.1, -0.2, FAR, FAR])
    assert (Solids(parse_terrain(FIELD | RIVER)).distances(points) == FAR).all()
