"""A walk as a Gazebo actor, and a world with its terrain. Metres, seconds and radians.

Gazebo can play BVH only on a skin that has the same skeleton, so the skin and its motion are both COLLADA.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from PIL import ImageColor
from scipy.spatial.transform import Rotation

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.locomotion import WalkPath
from camplan_ros.walkers.animation.rotations import unit
from camplan_ros.walkers.mannequin import Rod, StickFigure
from camplan_ros.walkers.solids import COLORS, band

# Not actor.sdf or world.sdf: Gazebo would find its own schemas of those names first.
ACTOR, SKIN, WORLD, TERRAIN = "walker.sdf", "walker.dae", "terrain.sdf", "terrain.dae"

_KEY_INTERVAL = 0.06
# Gazebo 9 hangs on a script that does not loop, so this one loops after a day at the goal.
_AGAIN = 86_400.0
_SIDES = 10
_COLUMNS = {"XYZ": ("float", 3), "TIME": ("float", 1), "WEIGHT": ("float", 1), "TRANSFORM": ("float4x4", 16)}


def gazebo_files(path: WalkPath, figure: StickFigure, triangles: Mapping[str, Array]) -> dict[str, bytes]:
    """By their names. They find each other in one folder, and need nothing else."""
    times = np.append(np.arange(0, path.times[-1] + _KEY_INTERVAL, _KEY_INTERVAL), _AGAIN)
    poses = np.column_stack([np.interp(times, path.times, x) for x in (*path.positions.T, path.headings)])
    actor = _actor(times, poses)
    return {
        ACTOR: _document(actor),
        SKIN: _skin(figure, times, poses),
        WORLD: _document(_world(actor)),
        TERRAIN: collada({COLORS[material]: corners for material, corners in triangles.items()}),
    }


def _actor(times: Array, poses: Array) -> Element:
    actor = Element("actor", name="walker")
    add(actor, "skin/filename", SKIN)
    add(add(actor, "animation", name="route"), "filename", SKIN)
    script = add(actor, "script")
    add(script, "loop", "true")
    trajectory = add(script, "trajectory", id="0", type="route")
    for time, (*position, heading) in zip(times, poses, strict=True):
        waypoint = add(trajectory, "waypoint")
        # Gazebo cuts times down to whole milliseconds, and spaces its spline's points evenly.
        add(waypoint, "time", time + 1e-4)
        add(waypoint, "pose", (*position, 0, 0, heading))
    return actor


def _world(actor: Element) -> Element:
    world = Element("world", name="walk")
    add(world, "scene/grid", "false")
    sun = add(world, "light", name="sun", type="directional")
    add(sun, "cast_shadows", "true")
    add(sun, "direction", (0.35, 0.45, -0.82))
    terrain = add(world, "model", name="terrain")
    add(terrain, "static", "true")
    link = add(terrain, "link", name="link")
    for role in ("collision", "visual"):
        add(add(link, role, name=role), "geometry/mesh/uri", TERRAIN)
    world.append(actor)  # An <include> would not be looked for beside the world.
    return world


def _document(content: Element) -> bytes:
    root = Element("sdf", version="1.9")
    root.append(content)
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _skin(figure: StickFigure, times: Array, path: Array) -> bytes:
    """Each rod is a bone, in the frame that the actor's trajectory moves along the (F, 4) `path`."""
    turns = Rotation.from_rotvec(np.outer(path[:, 3], (0, 0, 1))).as_matrix()
    joints = (figure.at(times) - path[:, None, :3]) @ turns
    rods = sorted(figure.rods, key=lambda rod: rod.color)
    firsts = joints[:, [rod.first for rod in rods]]
    runs = joints[:, [rod.last for rod in rods]] - firsts
    poses = np.tile(np.eye(4), (*runs.shape[:2], 1, 1))
    poses[..., :3, :3], poses[..., :3, 3] = _carried(runs), firsts
    capsules = [_capsule(rod, start, run) for rod, start, run in zip(rods, firsts[0], runs[0], strict=True)]
    triangles = {
        color: np.concatenate([one for one, rod in zip(capsules, rods, strict=True) if rod.color == color])
        for color in dict.fromkeys(rod.color for rod in rods)
    }
    return collada(triangles, SkinBinding(times, poses, np.arange(len(rods)).repeat(len(capsules[0]))))


def _carried(runs: Array) -> Array:
    """The (F, B, 3, 3) rotations that carry each rod on from its first direction, without twist."""
    directions = unit(runs)
    axes = np.cross(directions[:-1], directions[1:])
    sines, cosines = np.linalg.norm(axes, axis=2), (directions[:-1] * directions[1:]).sum(axis=2)
    turns = [Rotation.identity(runs.shape[1])]
    for step in axes * (np.arctan2(sines, cosines) / np.maximum(sines, 1e-12))[..., None]:
        turns.append(Rotation.from_rotvec(step) * turns[-1])
    return np.array([turn.as_matrix() for turn in turns])


def _capsule(rod: Rod, start: Array, run: Array) -> Array:
    along = run / np.linalg.norm(run)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    across /= np.linalg.norm(across)
    angles = np.linspace(0, 2 * np.pi, _SIDES + 1)
    circle = np.outer(np.cos(angles), across) + np.outer(np.sin(angles), np.cross(along, across))
    rings = [
        end + rod.radius * (np.cos(latitude) * circle + np.sin(latitude) * along)
        for end, latitudes in ((start, (-88, -60, -30, 0)), (start + run, (0, 30, 60, 88)))
        for latitude in np.radians(latitudes)
    ]
    return np.concatenate([band(*pair) for pair in pairwise(rings)])


class SkinBinding(NamedTuple):
    """The (F, B, 4, 4) `poses` of bones that hang on one root, at (F,) `times`; the mesh is in the first.

    `owners` has the bone of each triangle, in their order.
    """

    times: Array
    poses: Array
    owners: Array


def add(parent: Element, path: str, text: Any = None, **attributes: str) -> Element:
    """Adds a chain of elements, as in `a/b`. The last has the attributes and the text, or numbers."""
    *outer, tag = path.split("/")
    for name in outer:
        parent = SubElement(parent, name)
    element = SubElement(parent, tag, attributes)
    if isinstance(text, str):
        element.text = text
    elif text is not None:
        element.text = " ".join(f"{number:.12g}" for number in (np.round(text, 4) + 0).ravel().tolist())
    return element


def collada(triangles: Mapping[str, Array], rig: SkinBinding | None = None) -> bytes:
    """From (T, 3, 3) corners for each colour."""
    root = Element("COLLADA", xmlns="http://www.collada.org/2005/11/COLLADASchema", version="1.4.1")
    asset = add(root, "asset")
    for stamp in ("created", "modified"):
        add(asset, stamp, "1970-01-01T00:00:00Z")
    add(asset, "unit", name="meter", meter="1")
    add(asset, "up_axis", "Z_UP")
    _add_materials(root, triangles)
    _add_mesh(root, triangles)
    if rig:
        _add_skin(root, rig)
        _add_animation(root, rig)
    scene = add(root, "library_visual_scenes/visual_scene", id="scene")
    if rig:
        pelvis = _joint(scene, "root", np.eye(4))
        for bone, pose in enumerate(rig.poses[0]):
            _joint(pelvis, f"bone{bone}", pose)
        instance = add(add(scene, "node", id="body", name="body"), "instance_controller", url="#skin")
        add(instance, "skeleton", "#root")
    else:
        instance = add(add(scene, "node", id="body", name="body"), "instance_geometry", url="#mesh")
    bound = add(instance, "bind_material/technique_common")
    for index in range(len(triangles)):
        add(bound, "instance_material", symbol=f"paint{index}", target=f"#paint{index}")
    add(root, "scene/instance_visual_scene", url="#scene")
    return tostring(root, "utf-8", xml_declaration=True)


def _add_materials(root: Element, colors: Iterable[str]) -> None:
    effects, materials = add(root, "library_effects"), add(root, "library_materials")
    for index, color in enumerate(colors):
        effect = add(effects, "effect", id=f"effect{index}")
        look = add(add(effect, "profile_COMMON/technique", sid="common"), "lambert")
        for light in ("ambient", "diffuse"):
            add(look, f"{light}/color", np.append(ImageColor.getrgb(color), 255) / 255)
        add(add(materials, "material", id=f"paint{index}"), "instance_effect", url=f"#effect{index}")


def _add_mesh(root: Element, triangles: Mapping[str, Array]) -> None:
    corners = np.concatenate(list(triangles.values()))
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-15)
    mesh = add(add(root, "library_geometries/geometry", id="mesh"), "mesh")
    _source(mesh, "places", corners, "XYZ")
    _source(mesh, "normals", normals, "XYZ")
    add(add(mesh, "vertices", id="corners"), "input", semantic="POSITION", source="#places")
    first = 0
    for index, some in enumerate(triangles.values()):
        faces = add(mesh, "triangles", material=f"paint{index}", count=str(len(some)))
        add(faces, "input", semantic="VERTEX", source="#corners", offset="0")
        add(faces, "input", semantic="NORMAL", source="#normals", offset="1")
        numbers = first + np.arange(3 * len(some))
        add(faces, "p", np.column_stack([numbers, numbers // 3]))
        first += len(numbers)


def _add_skin(root: Element, rig: SkinBinding) -> None:
    skin = add(add(root, "library_controllers/controller", id="skin"), "skin", source="#mesh")
    add(skin, "bind_shape_matrix", np.eye(4))
    _names(skin, "bones", ["root", *(f"bone{bone}" for bone in range(rig.poses.shape[1]))], "JOINT")
    _source(skin, "binds", np.linalg.inv([np.eye(4), *rig.poses[0]]), "TRANSFORM")
    _source(skin, "weights", np.ones(1), "WEIGHT")
    joints = add(skin, "joints")
    add(joints, "input", semantic="JOINT", source="#bones")
    add(joints, "input", semantic="INV_BIND_MATRIX", source="#binds")
    owners = rig.owners.repeat(3) + 1
    weights = add(skin, "vertex_weights", count=str(len(owners)))
    add(weights, "input", semantic="JOINT", source="#bones", offset="0")
    add(weights, "input", semantic="WEIGHT", source="#weights", offset="1")
    add(weights, "vcount", np.ones_like(owners))
    add(weights, "v", np.column_stack([owners, np.zeros_like(owners)]))


def _add_animation(root: Element, rig: SkinBinding) -> None:
    whole = add(root, "library_animations/animation", id="walk")
    tracks = [(f"bone{bone}", rig.times, poses) for bone, poses in enumerate(rig.poses.swapaxes(0, 1))]
    for name, times, poses in (("root", rig.times[[0, -1]], np.array([np.eye(4)] * 2)), *tracks):
        animation = add(whole, "animation", id=f"{name}-motion")
        _source(animation, f"{name}-INPUT", times, "TIME")
        _source(animation, f"{name}-OUTPUT", poses, "TRANSFORM")
        _names(animation, f"{name}-INTERPOLATION", ["LINEAR"] * len(times), "INTERPOLATION")
        sampler = add(animation, "sampler", id=f"{name}-sampler")
        for semantic in ("INPUT", "OUTPUT", "INTERPOLATION"):
            add(sampler, "input", semantic=semantic, source=f"#{name}-{semantic}")
        add(animation, "channel", source=f"#{name}-sampler", target=f"{name}/pose")


def _joint(parent: Element, name: str, pose: Array) -> Element:
    node = add(parent, "node", id=name, sid=name, name=name, type="JOINT")
    add(node, "matrix", pose, sid="pose")
    return node


def _source(parent: Element, name: str, values: Array, meaning: str) -> None:
    (kind, stride), source = _COLUMNS[meaning], add(parent, "source", id=name)
    add(source, "float_array", values, id=f"{name}-all", count=str(values.size))
    count = str(values.size // stride)
    accessor = add(
        source, "technique_common/accessor", source=f"#{name}-all", count=count, stride=str(stride)
    )
    for column in meaning if meaning == "XYZ" else (meaning,):
        add(accessor, "param", name=column, type=kind)


def _names(parent: Element, name: str, names: list[str], meaning: str) -> None:
    source, count = add(parent, "source", id=name), str(len(names))
    add(source, "Name_array", " ".join(names), id=f"{name}-all", count=count)
    accessor = add(source, "technique_common/accessor", source=f"#{name}-all", count=count, stride="1")
    add(accessor, "param", name=meaning, type="name")
