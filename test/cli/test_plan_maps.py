"""camplan plan, through small maps whose walls are known as boxes."""

import math
import re
from pathlib import Path

import numpy as np
import open3d
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from camplan_ros.cli.main import camplan
from camplan_ros.routers.registry import ROUTERS

# A room of 8 m by 5, parted but for a door under a lintel. Each box is its lowest and its highest corner.
SHELL = [((-0.2, -0.2, z - 0.1), (8.2, 5.2, z + 0.1)) for z in (-0.1, 2.6)]
SHELL += [((x - 0.1, 0, 0), (x + 0.1, 5, 2.5)) for x in (-0.1, 8.1)]
SHELL += [((0, y - 0.1, 0), (8, y + 0.1, 2.5)) for y in (-0.1, 5.1)]
PARTITION, LINTEL = ((3.5, 0, 0), (4.5, 3.5, 2.5)), ((3.5, 3.5, 1.5), (4.5, 5, 2.5))
ROOM = [*SHELL, PARTITION, LINTEL]
ACROSS, ON_THE_FLOOR = "--from 1.5 1.5 1 --to 6.5 1.5 2", "--from 1.5 1.5 0 --to 6.5 1.5 0"
CAR = {"kind": "ackermann", "min_turning_radius": 0.6}


@pytest.fixture(autouse=True)
def maps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_mesh("room.ply", ROOM)
    pixels = np.full((50, 80), 254, np.uint8)
    pixels[15:, 35:45] = 0
    Image.fromarray(pixels).save("floor.png")
    keys = "resolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    Path("floor.yaml").write_text(f"image: floor.png\n{keys}")


def save_mesh(name, boxes, to_file=np.eye(3)):  # noqa: B008
    mesh = open3d.geometry.TriangleMesh()
    for low, high in boxes:
        mesh += open3d.geometry.TriangleMesh.create_box(*np.subtract(high, low)).translate(low)
    mesh.vertices = open3d.utility.Vector3dVector(np.asarray(mesh.vertices) @ to_file)
    open3d.io.write_triangle_mesh(name, mesh)


def plan(words, **groups):
    if groups:
        Path("params.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": groups}}))
        words += " --params params.yaml"
    return CliRunner().invoke(camplan, ["plan", *words.split()], catch_exceptions=False)


def planned(words, **groups):
    """The saved positions and yaws."""
    result = plan(words, **groups)
    assert result.exit_code == 0, result.output
    poses = np.loadtxt("plan.tum")
    return poses[:, 1:4], np.unwrap(2 * np.arctan2(poses[:, 6], poses[:, 7]))


def gap(places, boxes, axes=3):
    low, high = np.array(boxes).transpose(1, 0, 2)[:, :, None]
    return np.linalg.norm((places - np.clip(places, low, high))[..., :axes], axis=2).min()


def greatest(places, derivative):
    return np.linalg.norm(np.diff(places, derivative, axis=0), axis=1).max() / 0.02**derivative


@pytest.mark.parametrize("router", ROUTERS)
def test_each_router_leads_through_the_door_with_room_to_spare(router):
    places, _ = planned(f"room.ply {ACROSS} --radius 0.4 --router {router}")
    assert places[[0, -1]] == pytest.approx(np.array([(1.5, 1.5, 1), (6.5, 1.5, 2)]))
    assert gap(places, ROOM) > 0.42 + 0.03
    assert greatest(places, 1) <= 2 and greatest(places, 2) <= 3.001


def test_the_same_input_gives_the_same_bytes_with_progress_and_a_picture_of_the_walls():
    results = [plan(f"room.ply {ACROSS} --output {name}.tum") for name in "ab"]
    assert "Placing guards" in results[0].stderr
    assert all(Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes() for kind in ("tum", "png"))
    with Image.open("a.png") as picture:
        counts = {
            colour: count for count, colour in picture.crop((0, 0, 990, 450)).convert("RGB").getcolors(2**24)
        }
    assert counts[0x57, 0x60, 0x6A] > 3000 and counts[0x09, 0x69, 0xDA] > 500


def test_units_and_axes_come_from_options_or_parameters_and_ends_are_in_metres_with_z_up():
    save_mesh("cad.ply", ROOM, 1000 * np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)]))
    assert re.search("8,400 m wide.*--units", plan(f"cad.ply {ACROSS}").output)
    assert gap(planned(f"cad.ply {ACROSS} --up y", map={"units": "mm", "up": "z"})[0], ROOM) >= 0.4
    refused = plan("cad.ply --units mm --up y --from 1 0.1 1 --to 6 1 1").output
    assert "x -0.2 to 8.2, y -0.2 to 5.2, z -0.2 to 2.7" in refused and "(x, -z, y)" in refused


def test_parameters_set_the_limits_the_margin_the_fence_and_its_zones():
    fence, vehicle = {"min_z": 0.95, "keep_out": [2.5, 2.8, 0.4]}, {"max_speed": 0.8, "max_acceleration": 0.5}
    places, _ = planned(
        f"room.ply {ACROSS} --radius 0.2", fence=fence, vehicle=vehicle, safety={"margin": 0.25}
    )
    assert min(gap(places, ROOM), np.linalg.norm(places[:, :2] - (2.5, 2.8), axis=1).min() - 0.4) >= 0.45
    assert places[:, 2].min() >= 0.95
    assert 0.7 < greatest(places, 1) <= 0.8 and greatest(places, 2) <= 0.501


def test_what_flies_through_a_flat_map_climbs_evenly():
    places, _ = planned(f"floor.yaml {ACROSS}")
    covered = np.append(0, np.linalg.norm(np.diff(places[:, :2], axis=0), axis=1).cumsum())
    assert places[:, 2] == pytest.approx(1 + covered / covered[-1], abs=1e-3)
    assert gap(places, [PARTITION], axes=2) >= 0.32
    assert planned("floor.yaml --from 1 1 0 --to 1 1 9")[0][-1] == pytest.approx([1, 1, 9])


def test_wheels_stay_on_the_floor_cross_a_sill_and_pass_under_a_lintel_only_if_low_enough():
    save_mesh("sill.ply", [*ROOM, ((3.5, 3.5, 0), (4.5, 5, 0.04))])
    places, _ = planned(
        f"sill.ply {ON_THE_FLOOR} --radius 0.3", vehicle={"kind": "differential", "height": 1.4}
    )
    assert not places[:, 2].any() and gap(places, [PARTITION, *SHELL[2:]], axes=2) >= 0.35
    assert (
        plan(f"sill.ply {ON_THE_FLOOR} --radius 0.3", vehicle={"kind": "omni", "height": 1.6}).exit_code == 1
    )


@pytest.mark.parametrize(("name", "reverse_speed"), [("room.ply", 0.3), ("floor.yaml", 0)])
def test_a_car_goes_where_it_points_within_its_turning_circle_and_its_reversing_speed(name, reverse_speed):
    places, yaws = planned(
        f"{name} {ON_THE_FLOOR} --headings 0 1.5", vehicle=CAR | {"max_reverse_speed": reverse_speed}
    )
    steps = np.diff(places[:, 0] + 1j * places[:, 1]) * np.exp(-0.5j * (yaws[1:] + yaws[:-1]))
    assert np.exp(1j * yaws[[0, -1]]) == pytest.approx(np.exp([0, 1.5j]), abs=1e-3)
    assert places[-1] == pytest.approx([6.5, 1.5, 0], abs=1e-4)
    assert np.abs(steps.imag).max() < 1e-3
    assert (np.abs(np.diff(yaws)) <= 1.01 * np.abs(steps) / 0.6 + 1e-6).all()
    assert -steps.real.min(initial=0) / 0.02 == pytest.approx(reverse_speed, abs=0.01)
    assert gap(places, [PARTITION, *SHELL[2:]], axes=2) >= 0.35 and greatest(places, 2) <= 3.001


@pytest.mark.parametrize(("reverse_speed", "turns_round"), [(0.1, True), (2.0, False)])
def test_a_car_backs_a_long_way_only_if_that_is_quicker_than_turning_round(reverse_speed, turns_round):
    car = CAR | {"max_speed": 2.0, "max_reverse_speed": reverse_speed}
    places, yaws = planned("floor.yaml --from 1.5 4.2 0 --to 6.5 4.2 0 --headings 3.14 3.14", vehicle=car)
    assert (np.cos(yaws).max() > 0.9) == turns_round and np.cos(yaws[[0, -1]]) == pytest.approx(-1, abs=1e-3)
    assert 0.02 * len(places) < 25 and gap(places, [PARTITION, *SHELL[2:]], axes=2) >= 0.35


def test_ends_outside_a_mesh_are_planned_with_a_caution():
    save_mesh("wall.ply", [PARTITION])
    result = plan(f"wall.ply {ACROSS}")
    assert "does not reach the start or the goal. The map spans x 3.5 to 4.5" in result.stderr
    assert gap(np.loadtxt("plan.tum")[:, 1:4], [PARTITION]) >= 0.32


@pytest.mark.parametrize("words", ["--from 4 1 1 --to 6 1 1", "--from 1 1 1 --to 6 1 1 --radius 0.8"])
def test_with_no_route_nothing_is_written(words):
    result = plan(f"room.ply {words}")
    assert result.exit_code == 1 and "inside a thick wall or a closed room" in result.output
    assert not list(Path().glob("plan.*"))


@pytest.mark.parametrize(
    ("words", "vehicle", "message"),
    [
        ("room.ply --from 1 1 1", None, "Give both"),
        (
            "room.ply --from 3.4 1 1 --to 6 1 1",
            None,
            r"only 0.1 m from .* 0.32 m clear.* spans x -0.2 to 8.2",
        ),
        ("room.ply --from 3.1795 1 1 --to 6 1 1", None, "start has no room to spare"),
        ("floor.yaml --from 1 1 1 --to 4 1 1", None, "goal.* is inside an obstacle"),
        ("floor.yaml --from 1 1 1 --to 40 1 1", None, r"goal.* is inside.* y -0.1 to 5.1, in metres"),
        (f"floor.yaml {ACROSS} --output floor.tum", None, "floor.png: It is the input"),
        (f"floor.png {ACROSS}", None, "whose YAML names its image"),
        (f"lost.stl {ACROSS}", None, "lost.stl: No such file"),
        (f"room.ply {ACROSS} --output room.ply", None, "It is the input"),
        (f"room.ply {ACROSS} --output params.yaml", {"max_speed": 1}, "It is the input"),
        (f"room.ply {ACROSS} --router rrt", None, "'rrt' is not one of"),
        (f"room.ply {ACROSS} --radius nan", None, "--radius is nan"),
        (f"room.ply {ACROSS} --by turning", None, "a router gives one"),
        (f"room.ply {ACROSS} --headings 0 1", None, "is for a car"),
        (f"room.ply {ACROSS}", CAR, "wheels stay on one level"),
        (f"room.ply {ON_THE_FLOOR} --headings 0 90", CAR, "must be radians"),
        (f"room.ply {ON_THE_FLOOR} --headings 0 {math.nan}", CAR, "must be radians"),
        (f"room.ply {ON_THE_FLOOR} --look-at 1 1 1", CAR, "is for what flies"),
        ("door --router prm", None, "--router is for a map"),
        ("door", {"kind": "omni"}, "plans through a scene are for what flies"),
    ],
)
def test_bad_input_is_refused_by_name(words, vehicle, message):
    result = plan(words, **({"vehicle": vehicle} if vehicle else {}))
    assert result.exit_code == 2 and re.search(message, result.output), result.output
    assert not list(Path().glob("plan.*"))
