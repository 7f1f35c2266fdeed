"""Small valid files of every kind that camplan reads, for the fuzzers to damage."""

import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
CORNERS = np.array([(0, 0, 1), (2, 0, 1), (2, 3, 1), (0, 3, 2.5)], "<f4")
ROWS = "".join(f"{x} {y} {z}\n" for x, y, z in CORNERS).encode()
NAV2 = (
    b"image: map.pgm\nmode: trinary\nresolution: 0.5\norigin: [-1.0, 2.0, 0.3]\n"
    b"negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
)
TRACK = b"# t x y z qx qy qz qw\n0.0 0 0 0 0 0 0 1\n1.5 2 0 0 0 0 0 1\n3.0 2 2 0 0 0 0 1\n"
WALKED = b"start: [0, 0, 1]\nsubject: {path: walk.tum}\nparameters: {target: {distance: 4}}\n"
STORM = b"""\
start: [0, 0, 1.5]
goal: [9, 0, 1.5]
sensor:
  device: vlp16
  rings_degrees: [-15, -2.5, 0, 15]
  sweep: 0.05
  true_view: {min_range: 2.0}
  roll_degrees: 180
  mount_error: {position: [0.01, 0, 0], pitch_degrees: 0.5}
vehicle:
  odometry_drift: {scale: 0.02, yaw_degrees: 0.1, height: 0.005, corrected_every: 9}
  props: {count: 6, arm: 0.3}
  masts:
    - {start: [-0.2, 0, 0], end: [-0.2, 0, 0.3], radius: 0.01}
weather:
  rain: {share: 0.004}
  dust: {range: 1.25}
  puddles: {cover: 0.5}
  wind:
    velocity: [3, -4, 0]
    gusts:
      - {time: 5, velocity: [0, 10, 0]}
"""


def pcd(form, body):
    return (
        b"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 4\nHEIGHT 1\n"
        b"VIEWPOINT 0 0 0 1 0 0 0\nPOINTS 4\nDATA %b\n%b" % (form, body)
    )


def compressed(columns):
    """As LZF's literal runs, which hold up to 32 bytes."""
    runs = b"".join(b"\x0f" + column.tobytes() for column in columns)
    return struct.pack("<II", len(runs), columns.nbytes) + runs


def ply(form, vertices, face=b""):
    faces = b"element face 1\nproperty list uchar int vertex_indices\n" if face else b""
    fields = b"element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    return b"ply\nformat %b 1.0\n%b%bend_header\n%b%b" % (form, fields, faces, vertices, face)


def glb():
    data = CORNERS.tobytes() + struct.pack("<6H", 0, 1, 2, 0, 2, 3)
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"translation": [1, 0, 0], "children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 4}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 12}],
        "buffers": [{"byteLength": 60}],
    }
    return json.dumps(document).encode(), data


def packed_glb(text, data):
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def image(form):
    file = io.BytesIO()
    Image.fromarray(np.uint8([(0, 254, 254, 205), (254, 254, 0, 254)] * 2)).save(file, form)
    return file.getvalue()


def vertex_lines(word):
    return [b"%b %b\n" % (word, row) for row in ROWS.splitlines()]


CLOUDS = [
    ("a.pcd", pcd(b"ascii", ROWS)),
    ("a.pcd", pcd(b"binary", CORNERS.tobytes())),
    ("a.pcd", pcd(b"binary_compressed", compressed(CORNERS.T))),
    ("a.ply", ply(b"ascii", ROWS)),
    ("a.ply", ply(b"binary_little_endian", CORNERS.tobytes())),
]
FACET = b"facet normal 0 0 1\nouter loop\n%bendloop\nendfacet\n" % b"".join(vertex_lines(b"vertex")[:3])
MESHES = [
    ("a.ply", ply(b"ascii", ROWS, b"4 0 1 2 3\n")),
    ("a.ply", ply(b"binary_little_endian", CORNERS.tobytes(), struct.pack("<B3i", 3, 0, 1, 2))),
    ("a.off", b"OFF\n4 2 0\n%b3 0 1 2\n3 0 2 3\n" % ROWS),
    ("a.obj", b"o a\n%bvn 0 0 1\nvt 0 0\nf 1 2 3 4\nf 1/1/1 2/1/1 -1/1/1\n" % b"".join(vertex_lines(b"v"))),
    ("a.stl", b"solid a\n%bendsolid a\n" % FACET),
    ("a.stl", bytes(80) + struct.pack("<I", 1) + CORNERS.tobytes() + bytes(2)),
    ("a.glb", packed_glb(*glb())),
    ("a.gltf", glb()[0].replace(b'"byteLength": 60', b'"byteLength": 60, "uri": "a.bin"')),
]
NAV2_MAPS = [
    ("map.yaml", NAV2),
    ("map.pgm", b"P2\n3 2\n255\n0 254 254\n254 205 254\n"),
    *(("map.pgm", image(form)) for form in ("PPM", "PNG", "BMP", "JPEG", "TIFF")),
]
SCENES = [
    *(("scene.yaml", path.read_bytes()) for path in sorted(ROOT.glob("camplan_ros/sim/scenes/*.yaml"))),
    ("scene.yaml", WALKED),
    ("scene.yaml", STORM),
    ("walk.tum", TRACK),
]
PARAMETERS = [
    *(("a.yaml", (ROOT / f"config/{name}.yaml").read_bytes()) for name in ("ackermann", "follow", "omni")),
    ("a.yaml", b"a:\n camplan:\n  ros__parameters:\n   fence.keep_out: [4, 0, 1]\n   map: {file: a.obj}\n"),
    ("a.yaml", b"/**:\n ros__parameters:\n  sensors:\n   rear: {max_range: 9, mount: {frame: a, x: 1}}\n"),
]
# What a sample names, or is named by.
NEIGHBOURS = {
    "map.yaml": NAV2,
    "map.pgm": image("PPM"),
    "scene.yaml": WALKED,
    "walk.tum": TRACK,
    "a.bin": glb()[1],
}
