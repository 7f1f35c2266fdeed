"""On a signal the node brakes to rest, and nothing kills it meanwhile."""

import ast
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from camplan_ros.bounds import LONGEST_STOP

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")


def test_a_long_stop_is_flown_to_its_end(start):
    rig = start(
        "-p", "vehicle.max_speed:=2", "-p", "vehicle.max_acceleration:=0.4", "-p", "sensor.required:=false"
    )
    rig.next_cloud = None
    rig.until_ready()
    rig.send_target((-500, 0, 1.5))
    rig.until(lambda: np.linalg.norm(rig.velocity) > 1.8)

    rig.process.send_signal(signal.SIGTERM)
    rig.until_exit()
    speeds = np.linalg.norm(rig.flown()[1], axis=1)
    assert speeds[-1] == 0
    assert speeds[-2] < 0.01, "it was at rest before the final stop"


@pytest.mark.parametrize("name", ["camplan", "_adapter", "gazebo"])
def test_the_launch_files_wait_for_the_longest_stop(name):
    """Read as text, since the ROS wheels have no launch_ros."""
    tree = ast.parse((Path(__file__).parents[2] / f"launch/{name}.launch.py").read_text())
    calls = [each for each in ast.walk(tree) if isinstance(each, ast.Call)]
    options = [{word.arg: getattr(word.value, "value", None) for word in call.keywords} for call in calls]
    (node,) = (each for each in options if each.get("executable") in ("camplan_node", "camplan_autopilot"))
    assert float(node["sigterm_timeout"]) > 2 * LONGEST_STOP


HANGS = """
import ctypes
from functools import partial
from rclpy.node import Node
from camplan_ros.ros.node import startup

startup.CLOSING_TIME = 0.2
with startup.started_node(partial(Node, "camplan"), []) as node:
    node.destroy_node = lambda: ctypes.PyDLL(None).sleep(600)  # It keeps the interpreter's lock.
"""


@pytest.mark.usefixtures("ros_node")
def test_a_middleware_that_hangs_as_it_closes_does_not_keep_the_process():
    ended = subprocess.run([sys.executable, "-c", HANGS], capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert "_close_or_exit" in ended.stderr
