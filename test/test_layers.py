"""Imports run up the list of layers, never down, and only one layer knows ROS."""

import ast
import re
from pathlib import Path

import camplan_ros

PACKAGE = Path(camplan_ros.__file__).parent
LAYERS = (
    *("errors", "jit", "bounds", "config", "state", "checks", "geometry", "world", "perception"),
    *("planning", "missions", "routers", "motion", "control", "files", "navigator", "octree_camera"),
    *("__init__", "messages", "sim", "offline", "walkers", "tools", "ros", "cli"),
)


def imports():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path}: the kernel cache follows absolute imports only"
                yield layer, node.module
            elif isinstance(node, ast.Import):
                yield from ((layer, alias.name) for alias in node.names)


def test_imports_run_up_the_layers():
    own = {(layer, f"{name}.__init__".split(".")[1]) for layer, name in imports() if "camplan_ros" in name}
    assert [pair for pair in own if LAYERS.index(pair[1]) > LAYERS.index(pair[0])] == []


def test_only_the_ros_layer_imports_ros():
    assert {
        layer for layer, name in imports() if re.match(r"rclpy|tf2_|\w+_(msgs|srvs|interfaces)", name)
    } == {"ros"}


def test_the_controller_reads_only_the_snapshot():
    layers = {"missions", "planning", "motion", "control"}
    assert not [name for layer, name in imports() if layer in layers and ".perception" in name]


def test_only_the_command_imports_the_walkers_so_the_node_never_does():
    users = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if re.search(
            r"(from|import) (camplan_ros\.(walkers|tools\.drawing\.walk_)|shapely)", path.read_text()
        )
    }
    assert [user for user in users if not user.startswith(("walkers/", "cli/", "tools/drawing/walk_"))] == []


def test_no_call_needs_a_later_matplotlib_or_pillow_than_ubuntu_22_04s():
    later = {
        ("subplots", "height_ratios"),
        ("subplots", "width_ratios"),
        ("legend", "ncols"),
        ("text", "font_size"),
    }
    trees = (ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py"))
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    assert not later & {
        (getattr(call.func, "attr", ""), word.arg) for call in calls for word in call.keywords
    }
