import copy

import mazes
import numpy as np
import open3d
import pytest
from chasing import RATE, judged, run, sibenik, sibenik_mesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from camplan_ros import CamplanError, Config
from camplan_ros.config import flattened
from camplan_ros.geometry.box_tree import overlapping
from camplan_ros.octree_camera import OctreeCamera
from camplan_ros.routers.cell_space import stays_in_cells
from camplan_ros.routers.octree import divided
from camplan_ros.sim.hall import CAMERA, BouncingBoxes, ChaseScene, corners_of, hall, mesh_of_boxes

RADIUS, CLEARANCE = 0.2, 0.3
START = (2.5, 2.5, 1.5)
seeds = st.integers(0, 2**32)


def maze(doors, rooms):
    walls = [np.add(at, np.outer((-0.5, 0.5), size)) for at, size in mazes.walls(doors, rooms)]
    return mesh_of_boxes(np.array([*walls, [(0, 0, 0), (5 * rooms, 5 * rooms, 3)]]))


ROOMS = maze([((0, 0), (0, 1)), ((0, 1), (1, 1))], rooms=2)  # the room at (1, 0) is shut


def configured(**changes):
    return Config.from_dict(dict(flattened(CAMERA)) | dict(flattened(changes)))


def cube(center, side=0.6):
    return np.add(center, [[[-side / 2] * 3, [side / 2] * 3]])


def still(place):
    return lambda time: np.array(place, float)


def holds(cells, point):
    return ((cells[:, :3] - 1e-6 <= point) & (point <= cells[:, 3:] + 1e-6)).all(axis=1)


def touch(cells, low, high):
    return ((cells[:, :3] <= high) & (cells[:, 3:] >= low)).all(axis=1)


@pytest.fixture(scope="module")
def built():
    return OctreeCamera(configured(), START, mesh=ROOMS)


@pytest.fixture
def camera(built):
    return copy.deepcopy(built)


@pytest.mark.parametrize("building", ["hall", "sibenik"])
def test_it_chases_round_pillars_among_100_boxes_that_would_hit_it(building, request):
    scene = (
        hall(0) if building == "hall" else sibenik(sibenik_mesh(request.getfixturevalue("shared_data")), 0)
    )
    camera = OctreeCamera(scene.config, scene.start, mesh=scene.mesh)
    blind = judged(scene, run(copy.deepcopy(camera), scene.subject, seconds=24))
    verdict = judged(scene, run(camera, scene.subject, scene.boxes.at, seconds=24))
    assert len(scene.boxes.at(0)) == 100 and blind.to_boxes < RADIUS
    assert verdict.to_boxes > CLEARANCE and min(verdict.to_mesh, blind.to_mesh) > CLEARANCE - 1e-4
    assert verdict.in_view > 0.8 and verdict.farthest < 6 < np.linalg.norm(scene.subject(24) - scene.start)
    assert verdict.speed <= 5 + 1e-6 and verdict.acceleration <= 12 + 1e-6


def test_it_foresees_its_own_braking_in_a_door_that_boxes_cross():
    boxes = BouncingBoxes.seeded(
        np.random.default_rng(42), np.array([(0, 0, 0), (15, 15, 3)]), np.array(START), 80
    )
    scene = ChaseScene(configured(), maze(mazes.DOORS, rooms=3), START, still((12.5, 7.5, 1.3)), boxes)
    gazes = run(OctreeCamera(scene.config, START, mesh=scene.mesh), scene.subject, boxes.at, seconds=3.6)
    assert judged(scene, gazes).to_boxes > CLEARANCE + 0.05 and gazes[-1].eye[1] > 5


def test_every_cell_is_free(built):
    cells, rays = built.chase.graph.cells.items.reshape(-1, 2, 3), open3d.t.geometry.RaycastingScene(1)
    rays.add_triangles(ROOMS[0].astype(np.float32), ROOMS[1].astype(np.uint32))
    inside = np.random.default_rng(0).uniform(cells[:, 0], cells[:, 1])
    points = np.vstack([corners_of(cells).reshape(-1, 3), inside]).astype(np.float32)
    assert CLEARANCE - 1e-4 < rays.compute_distance(points, 1).numpy().min() < CLEARANCE + 0.1


@given(seed=seeds)
def test_cells_are_adjacent_if_they_overlap(built, seed):
    (cells, _, _), firsts, neighbors = built.chase.graph
    cell = seed % len(cells)
    met = np.flatnonzero(touch(cells, cells[cell, :3], cells[cell, 3:]))
    assert sorted(neighbors[firsts[cell] : firsts[cell + 1]]) == met.tolist() and len(met) > 1


@given(seed=seeds)
def test_a_divided_cell_is_the_same_space_in_small_pieces(seed):
    rng = np.random.default_rng(seed)
    low, high = np.sort(rng.uniform(-4, 4, (2, 3)), axis=0)
    pieces = divided(np.array([[*low, *high]]), 0.8)
    assert (pieces[:, :3] >= low).all() and (pieces[:, 3:] <= high).all()
    assert (pieces[:, 3:] - pieces[:, :3]).max() <= 1.25 * 0.8 + 1e-5
    assert all(holds(pieces, point).any() for point in rng.uniform(low, high, (20, 3)))


def test_a_line_stays_in_the_cells_only_if_all_its_points_do(built):
    tree, rng, answers = built.chase.graph.cells, np.random.default_rng(0), []
    for start, end in rng.uniform((0.5, 2, 0.5), (4.5, 7, 2.5), (40, 2, 3)):
        near = tree.items[touch(tree.items, np.minimum(start, end), np.maximum(start, end))]
        answers.append(stays_in_cells(tree, np.zeros(len(tree.items), bool), tuple(start), tuple(end)))
        assert answers[-1] == all(holds(near, point).any() for point in np.linspace(start, end, 150))
    assert 5 < sum(answers) < 35


def test_cells_are_excluded_near_the_camera_and_restored(camera):
    cells, near = camera.chase.graph.cells.items, cube((1.5, 3.5, 1.5))
    far = cube((9.9, 9, 1.5), 0.8)  # beyond the box round the camera
    assert touch(cells, *far[0] + [[-RADIUS], [RADIUS]]).any()
    camera.step((4, 4, 1), None, 0.0)
    for time, boxes in enumerate([near, np.vstack([near + 0.7, far])], 1):
        camera.step((4, 4, 1), boxes, time / RATE)
        expected = touch(cells, boxes[0, 0] - RADIUS, boxes[0, 1] + RADIUS)
        assert expected.any() and (camera.chase.excluded == expected).all()
    camera.step((4, 4, 1), [], 0.1)
    assert not camera.chase.excluded.any()


def test_the_corridor_is_a_chain_of_cells_round_those_that_are_excluded(camera):
    subject, cells, box = (3.5, 7.5, 1.5), camera.chase.graph.cells.items, cube((2.9, 3.9, 1.5))
    unhindered = copy.deepcopy(camera)
    run(unhindered, still(subject), seconds=2 / RATE)
    run(camera, still(subject), lambda time: box, seconds=2 / RATE)
    chain, excluded = cells[camera.chase.planner.cells], camera.chase.excluded
    assert excluded[unhindered.chase.planner.cells].any() and not excluded[camera.chase.planner.cells].any()
    assert (
        holds(chain, START)[0]
        and holds(chain, subject)[-1]
        and touch(chain[1:], *np.hsplit(chain[:-1], 2)).all()
    )


def test_it_searches_when_the_subject_changes_cell_and_at_intervals_among_movers(camera):
    planner, place = camera.chase.planner, np.array([2.5, 7.5, 1.5])
    run(camera, still(place), seconds=1)
    cell = camera.chase.graph.cells.items[planner.cells[-1]].reshape(2, 3)
    run(camera, lambda time: cell.mean(axis=0) + 0.45 * np.sin(3 * time) * (cell[1] - cell[0]), seconds=3)
    assert planner.searches == 1
    run(camera, still((3.5, 8.5, 1.5)), seconds=1)
    assert planner.searches == 2
    run(camera, still((3.5, 8.5, 1.5)), lambda time: cube((1, 9, 1)), seconds=2)
    assert 11 <= planner.searches <= 12


@pytest.mark.parametrize("subject", [(8, 8, 1), (8, 8, 0), (9.89, 9.89, 1)], ids=["cell", "floor", "corner"])
def test_it_comes_to_rest_at_its_distance_two_doors_on(camera, subject):
    before, last = run(camera, still(subject), seconds=9)[-2:]
    assert (last.eye[:2] > 5).all() and np.linalg.norm(last.eye - subject) == pytest.approx(3, abs=0.3)
    assert last.center == pytest.approx(subject, abs=0.05) and last.eye == pytest.approx(before.eye, abs=5e-3)


@pytest.mark.parametrize("beyond", [(6, 2.5, 1.5), (1e6, 2.5, 1.5)], ids=["shut in", "far outside"])
def test_it_waits_near_a_subject_that_it_cannot_reach_and_then_goes_on(camera, beyond):
    waiting = run(camera, still(beyond), seconds=6)[-1].eye
    assert waiting[0] > 4 and not (waiting[0] > 5 and waiting[1] < 5)
    assert np.linalg.norm(run(camera, still((1, 1, 1)), seconds=6)[-1].eye - (1, 1, 1)) < 3.3


def test_it_gets_out_of_a_box_that_appears_round_it(camera):
    box = cube(START, 1.0)
    eye = run(camera, still((1, 0.6, 1)), lambda time: box, seconds=2)[-1].eye
    assert np.linalg.norm(np.clip(eye, *box[0]) - eye) > CLEARANCE
    assert not camera.chase.excluded[holds(camera.chase.graph.cells.items, eye)].all()


@pytest.mark.parametrize("seed", range(2))
def test_nothing_drives_it_out_of_the_cells_or_past_its_limits(built, camera, seed):
    """The subject jumps about, boxes are thrown at the camera, and the frame rate is wild."""
    rng, twin, tree = np.random.default_rng(seed), copy.deepcopy(built), built.chase.graph.cells
    now, eye, velocity = 0.0, camera.step(START, None, 0.0).eye, np.zeros(3)
    twin.step(START, None, 0.0)
    for subject in np.repeat(rng.uniform(-2, 12, (10, 3)), 20, axis=0):
        seconds, boxes = rng.uniform(0.002, 0.1), cube(eye + rng.normal(0, 0.7, 3))
        now += seconds
        before, eye = eye, camera.step(subject, boxes, now).eye
        assert len(overlapping(tree, tuple(eye - 1e-7), tuple(eye + 1e-7)))
        assert (twin.step(subject, boxes, now).eye == eye).all()
        assert np.linalg.norm((eye - before) / seconds - velocity) <= 12 * seconds + 1e-6
        velocity = (eye - before) / seconds
        assert np.linalg.norm(velocity) <= 5 + 1e-6


def test_it_stands_still_when_the_clock_does_or_steps_back(camera):
    eye = run(camera, still((2.5, 8, 1)), seconds=0.5)[-1].eye
    assert [(camera.step((2.5, 8, 1), None, now).eye == eye).all() for now in (-5, -5, -4.9)] == [1, 1, 0]


def test_it_reads_map_file_and_keeps_the_fence(tmp_path):
    file = mazes.saved(tmp_path / "room.obj", [((4, 2.5, 1.5), (8, 5, 3))])
    config = configured(map={"file": file}, fence={"max_z": 1.6, "keep_out": [4, 2.5, 0.5]})
    eyes = np.array(
        [gaze.eye for gaze in run(OctreeCamera(config, (1, 2.5, 1)), still((7.5, 2.5, 2)), seconds=4)]
    )
    assert eyes[:, 2].max() <= 1.6 + 1e-6 and np.linalg.norm(eyes[-1] - (7.5, 2.5, 2)) < 3.3
    assert np.linalg.norm(eyes[:, :2] - (4, 2.5), axis=1).min() > 0.5 + RADIUS


@pytest.mark.parametrize(
    ("changes", "start", "mesh", "message"),
    [
        ({}, (5, 2.5, 1.5), ROOMS, "in a wall"),
        ({}, (1, 1, 1), mesh_of_boxes(cube((1, 1, 1), 1.2)), "inside a pillar"),
        ({}, (50, 2, 1), ROOMS, "must lie between"),
        ({"fence": {"max_x": 2}}, START, ROOMS, "inside the fence"),
        ({}, (np.nan, 0, 0), ROOMS, "must be finite"),
        ({}, START, None, "needs one map"),
        ({"map": {"file": "a.obj"}}, START, ROOMS, "not both"),
        ({}, START, ROOMS[0], "must be a pair"),
        ({}, START, (ROOMS[0], ROOMS[1] + 1), "indices of vertices"),
        ({"target": {"distance": 0}}, START, ROOMS, "above 0"),
    ],
)
def test_a_bad_start_or_map_is_refused(changes, start, mesh, message):
    with pytest.raises(CamplanError, match=message):
        OctreeCamera(configured(**changes), start, mesh=mesh)


def test_a_flat_map_is_refused(tmp_path):
    Image.new("L", (50, 50), 254).save(tmp_path / "floor.png")
    keys = "resolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    (tmp_path / "floor.yaml").write_text(f"image: floor.png\n{keys}")
    with pytest.raises(CamplanError, match="is flat, but a camera needs a mesh or a cloud"):
        OctreeCamera(configured(map={"file": str(tmp_path / "floor.yaml")}), (2, 2, 0))


@pytest.mark.parametrize(
    ("subject", "boxes", "now", "message"),
    [
        ((1, np.nan, 1), None, 0, "The subject .* must be finite"),
        ((1, 1), None, 0, "three numbers"),
        (START, np.zeros((2, 6)), 0, r"\(M, 2, 3\)"),
        (START, "boxes", 0, "must be numbers"),
        (START, np.zeros((20_001, 2, 3)), 0, "up to 20,000"),
        (START, cube((1, np.inf, 1)), 0, "Box 0 .* finite"),
        (START, cube(START, -1), 0, "lowest corner first"),
        (START, None, np.nan, "now is nan"),
    ],
)
def test_a_bad_step_is_refused(built, subject, boxes, now, message):
    with pytest.raises(CamplanError, match=message):
        built.step(subject, boxes, now)
