"""Meshes, clouds and Nav2 maps, as people save them."""

import base64
import json
import math

import numpy as np
import open3d
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import cKDTree

from camplan_ros.config import MapConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files import maps, mesh, occupancy
from camplan_ros.files.maps import read_map

# An L of area 3, which a fan from its first corner would overfill.
ELL = ["2 1 0", "1 1 0", "1 2 0", "0 2 0", "0 0 0", "2 0 0"]
PLY = "ply\nformat ascii 1.0\nelement vertex {}\nproperty double x\nproperty double y\nproperty double z\n"
FACES = "element face {}\nproperty list uchar int vertex_indices\n"
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 0\nendloop\nendfacet\n"


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def obj(*faces, vertices=ELL):
    return lines([*(f"v {vertex}" for vertex in vertices), *(f"f {face}" for face in faces)])


def ply(*faces, vertices=ELL):
    return PLY.format(len(vertices)) + FACES.format(len(faces)) + lines(["end_header", *vertices, *faces])


TEXTS = {
    "obj": obj("1 2 3 4 5 6"),
    "ply": ply("6 0 1 2 3 4 5"),
    "off": lines(["OFF", "6 1 0", *ELL, "6 0 1 2 3 4 5"]),
    "stl": f"solid a\n{FACET}endsolid a\n",
}


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_map(MapConfig(file=str(path), **options))


def area(prior):
    a, b, c = prior.triangles.transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def box_file(path):
    box = open3d.geometry.TriangleMesh.create_box(1, 2, 3).compute_triangle_normals()
    if path.suffix == ".glb":  # what open3d.io writes, Open3D cannot read
        assert open3d.t.io.write_triangle_mesh(str(path), open3d.t.geometry.TriangleMesh.from_legacy(box))
    else:
        assert open3d.io.write_triangle_mesh(str(path), box)
    return path


@pytest.mark.parametrize("kind", TEXTS)
def test_polygons_are_cut_into_triangles_whatever_the_case_and_the_line_ends(tmp_path, kind, capfd):
    assert area(read(tmp_path / f"a.{kind}", TEXTS[kind])) == pytest.approx(3)
    assert area(read(tmp_path / f"B.{kind.upper()}", TEXTS[kind].replace("\n", "\r\n"))) == pytest.approx(3)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", TEXTS)
def test_a_byte_order_mark_changes_nothing_or_is_named(tmp_path, kind):
    if kind in ("ply", "off"):
        with pytest.raises(CamplanError, match="byte-order mark"):
            read(tmp_path / f"a.{kind}", "\ufeff" + TEXTS[kind])
    else:
        assert area(read(tmp_path / f"a.{kind}", "\ufeff" + TEXTS[kind])) == pytest.approx(3)


@pytest.mark.parametrize("kind", ["ply", "stl", "obj", "off", "glb"])
def test_units_and_the_up_axis_apply_to_every_mesh(tmp_path, kind):
    path = box_file(tmp_path / f"box.{kind}")
    assert read(path, up="z", units="ft").bounds == pytest.approx(0.3048 * np.array([(0, 0, 0), (1, 2, 3)]))
    assert read(path, up="y").bounds.tolist() == [[0, -3, 0], [1, 0, 2]]
    assert read(path).bounds[1, 2] == (2 if kind == "glb" else 3)


def test_the_nodes_of_a_gltf_place_its_meshes(tmp_path):
    corners = base64.b64encode(np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "<f4").tobytes()).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 2]}],
        "scene": 0,
        "nodes": [{"translation": [10, 0, 0], "children": [1]}, {"mesh": 0, "scale": [2, 2, 2]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": f"data:application/octet-stream;base64,{corners}"}],
    }
    prior = read(tmp_path / "a.gltf", json.dumps(document))
    assert (area(prior), prior.bounds.tolist()) == (2.5, [[0, 0, 0], [12, 0, 2]])


def test_degenerate_triangles_are_solid_and_those_not_finite_are_dropped(tmp_path):
    text = "mtllib lost.mtl\n" + obj("1 2 3", "5 5 6", "1 2 7", vertices=[*ELL, "nan 0 0"])
    prior = read(tmp_path / "a.obj", text)
    assert len(prior.triangles) == 2
    assert prior.distances(np.array([(1.0, 0.0, 0.5)])) == pytest.approx(0.5)


@pytest.mark.parametrize("kind", ["ply", "stl", "off", "glb"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.95])
def test_a_mesh_that_is_cut_short_is_refused(tmp_path, kind, share):
    content = box_file(tmp_path / f"box.{kind}").read_bytes()
    with pytest.raises(CamplanError, match=rf"cut\.{kind}: .*(cut short|no PLY header|no fields)"):
        read(tmp_path / f"cut.{kind}", content[: int(share * len(content))])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", None, "No such file"),
        ("a.fbx", "", "must end in .ply"),
        ("a.pgm", "", "whose YAML names its image"),
        ("a.stl", "", "It is empty"),
        ("a.stl", f"solid a\n{FACET}", "cut short"),
        ("a.obj", obj("1 2 3") + "f 1 2", "breaks off"),
        ("a.obj", obj("1 2 33"), "out of range"),
        ("a.obj", obj("1 2 3").encode("utf-16"), "UTF-16"),
        ("a.obj", obj(), "faces"),
        ("a.obj", obj("1 2 3", vertices=["nan 0 0"] * 3), "finite"),
        ("a.obj", obj("1 2 3", vertices=["0 0 0", "9000 0 0", "0 1 0"]), "9,000 m wide.* --units"),
        ("a.obj", obj("1 2 3", vertices=["0 0 0", "0.01 0 0", "0 0.01 0"]), "0.01 m wide.* --units"),
        ("a.obj", obj("1 2 3", vertices=[".5 0 0", *ELL]), "no digit before the point"),
        ("a.obj", obj("1 2 3", vertices=["0 5e6 0", "9 5e6 0", "0 5e6 9"]), "PLY of doubles"),
        ("a.ply", ply("3 0 1 2", vertices=["0 5e7 0", "9 5e7 0", "0 5e7 9"]), "from the origin"),
        ("a.ply", ply("3 0 1 99"), "a vertex that it lacks"),
        ("a.ply", ply("4 0 0 1 1"), "Export it as triangles"),
        ("a.ply", ply("3 0 1 2").replace("face 1", "face 6000000"), "6,000,000 faces, past the limit"),
        ("a.off", "OFF\n# large\n3 6000000 0\n", "6,000,000 faces, past the limit"),
        ("a.yaml", "goal: [1, 2, 3]", "no key 'image'"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(CamplanError, match=f"{name}: .*{cause}"):
        read(tmp_path / name, content)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.obj").open("wb") as file:
        file.truncate(mesh.MAX_BYTES + 1)
    with pytest.raises(CamplanError, match="bytes, past the limit"):
        read(tmp_path / "a.obj")


def test_a_ply_of_doubles_keeps_its_millimetres_far_from_the_origin(tmp_path):
    prior = read(tmp_path / "a.ply", ply("3 0 1 2", vertices=["0 5000000.123 0", "9 5e6 0", "0 5e6 9"]))
    assert prior.bounds[1, 1] == 5000000.123


@pytest.mark.parametrize("faces", ["", FACES.format(0)])
def test_a_ply_without_faces_is_a_cloud_in_which_the_origin_counts(tmp_path, faces):
    text = PLY.format(3) + faces + lines(["end_header", "0 0 0", "3000 0 0", "nan 0 0"])
    prior = read(tmp_path / "a.ply", text, units="mm")
    assert prior.distances(np.array([(0, 0, 1.0), (1.5, 0, 0)])) == pytest.approx([1, 1.5])


def test_a_thinned_cloud_never_overstates_the_clearance(tmp_path, monkeypatch):
    monkeypatch.setattr(maps, "MOST_POINTS", 500)
    points, probes = np.random.default_rng(0).uniform(-1, 1, (2, 5000, 3)) * [[(1, 1, 0.01)], [(2, 2, 2)]]
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    open3d.io.write_point_cloud(str(tmp_path / "a.pcd"), cloud)
    prior = read(tmp_path / "a.pcd")
    lost = cKDTree(points).query(probes)[0] - prior.distances(probes)
    assert 100 < len(prior.triangles) <= 500
    assert -1e-6 <= lost.min() < lost.max() <= 2 * prior.thickness


def nav2(folder, pixels, image="map.pgm", **keys):
    (folder / image).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(folder / image)
    usual = {"resolution": 1, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    document = {key: value for key, value in ({"image": image} | usual | keys).items() if value is not None}
    (folder / "map.yaml").write_text(yaml.safe_dump(document))
    return folder / "map.yaml"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(-4, 4), st.floats(0.1, 2))
def test_a_nav2_map_is_solid_wherever_no_cell_is_free(tmp_path_factory, seed, yaw, resolution):
    random = np.random.default_rng(seed)
    pixels = random.choice(np.uint8([0, 205, 254, 254]), (7, 11))
    path = nav2(tmp_path_factory.mktemp("map"), pixels, resolution=resolution, origin=[3, -5, yaw])
    prior = read(path, units="mm", up="y")
    points = random.uniform(*prior.bounds, (500, 3))
    cells = (
        ((points[:, 0] - 3) + 1j * (points[:, 1] + 5)) * complex(math.cos(yaw), -math.sin(yaw)) / resolution
    )
    free = {(column, 6 - row) for row, column in np.argwhere(pixels == 254)}
    expected = [(math.floor(cell.real), math.floor(cell.imag)) in free for cell in cells]
    assert prior.flat
    assert (prior.distances(points + np.array([0, 0, 9])) > 1e-9).tolist() == expected


@pytest.mark.parametrize(
    ("keys", "is_turned"),
    [
        ({}, True),
        ({"frame": "map"}, False),
        ({"origin_yaw": "ignore"}, False),
        ({"frame": "map", "origin_yaw": "apply"}, True),
    ],
)
def test_in_a_localisers_frame_a_map_lies_as_in_nav2s_costmap(tmp_path, caplog, keys, is_turned):
    prior = read(nav2(tmp_path, np.full((1, 4), 254, np.uint8), origin=[3, -5, math.pi / 2]), **keys)
    assert prior.bounds.mean(axis=0)[:2] == pytest.approx((2.5, -3) if is_turned else (5, -4.5))
    assert ("map.origin_yaw" in caplog.text) == ("origin_yaw" not in keys)


@pytest.mark.parametrize(
    ("pixels", "keys", "free"),
    [
        (np.uint8([0, 205, 206, 255]), {}, [2, 3]),
        (np.uint8([0, 205, 206, 255]), {"free_thresh": 0.25, "made_by": "slam"}, [1, 2, 3]),
        (np.uint8([0, 49, 50, 255]), {"negate": True}, [0, 1]),
        (np.uint8([0, 19, 20, 255]), {"mode": "RAW", "negate": 1}, [0, 1]),
        (np.uint16([0, 300, 52000, 65535]), {"image": "in/map.png"}, [3]),
        (np.uint16([0, 300, 52000, 65535]), {}, [3]),
        (np.uint8([(255, 0, 0), (255, 255, 99), (255, 255, 200), (0, 0, 0)]), {"image": "map.png"}, [2]),
        (np.uint8([(255, 255), (255, 0), (128, 255), (0, 255)]), {"image": "map.png", "mode": "scale"}, [0]),
    ],
)
def test_which_cells_are_free(tmp_path, pixels, keys, free):
    prior = read(nav2(tmp_path, pixels[None], **keys))
    centres = np.array([(column + 0.5, 0.5, 0) for column in range(4)])
    within = (prior.bounds[0, 0] < centres[:, 0]) & (centres[:, 0] < prior.bounds[1, 0])
    assert np.flatnonzero(within & (prior.distances(centres) > 0)).tolist() == free


def test_a_room_in_a_sea_of_unknown_is_a_few_rectangles_round_the_room(tmp_path):
    pixels = np.full((1000, 1000), 205, np.uint8)
    pixels[400:500, 200:400] = 254
    prior = read(nav2(tmp_path, pixels, resolution=0.05))
    assert len(prior.triangles) <= 12
    assert prior.bounds == pytest.approx(np.array([(9.95, 24.95, 0), (20.05, 30.05, 0)]))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"resolution": None}, "resolution is missing"),
        ({"resolution": "0,05"}, "decimal comma"),
        ({"resolution": 50}, "m wide.*metres a pixel"),
        ({"origin": [1, 2]}, r"must be \[x, y, yaw\]"),
        ({"negate": 2}, "negate is 2"),
        ({"negate": 1}, "None of its cells is free"),
        ({"mode": "binary"}, "trinary or scale or raw"),
        ({"free_thresh": 25}, "from 0 to 1"),
    ],
)
def test_bad_descriptions_are_refused(tmp_path, keys, cause):
    with pytest.raises(CamplanError, match=f"map.yaml: .*{cause}"):
        read(nav2(tmp_path, np.full((50, 50), 254, np.uint8), **keys))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"words", "no PGM"),
        (b"P5 9 9 255 short", "cut short"),
        (b"P5 13000 13000 255 ", f"{occupancy.MAX_PIXELS:,}"),
        (b"P5 90000 90000 255 ", f"{occupancy.MAX_PIXELS:,}"),
    ],
)
def test_bad_images_are_refused(tmp_path, content, cause):
    path = nav2(tmp_path, np.zeros((1, 1), np.uint8))
    (tmp_path / "map.pgm").unlink()
    if content:
        (tmp_path / "map.pgm").write_bytes(content)
    with pytest.raises(CamplanError, match=f"map.pgm: .*{cause}"):
        read(path)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_number_may_have_an_exponent(tmp_path, kind):
    text = TEXTS[kind].replace("2 0 0\n", "2000e-3 0.0E+00 0\n")
    assert text != TEXTS[kind]
    assert area(read(tmp_path / f"a.{kind}", text)) == pytest.approx(3)
