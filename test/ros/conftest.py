import gc
import os
import sys
from pathlib import Path

import pytest

from camplan_ros.ros.loopback import loopback_environment

sys.path.append(str(Path(__file__).parents[1] / "core"))  # for its maze


@pytest.fixture
def ros_node(monkeypatch):
    """A real node on a private loopback domain, which processes that the test starts inherit."""
    rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
    environment = loopback_environment()
    for name in set(os.environ) - set(environment):
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    from rclpy.executors import SingleThreadedExecutor

    gc.freeze()  # a full collection would hold up the rig's odometry until it is stale
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("test", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    yield node
    executor.shutdown()
    node.destroy_node()
    context.shutdown()


@pytest.fixture
def tf(ros_node):
    """Sends transforms from the test's node."""
    pytest.importorskip("tf2_msgs.msg", reason="needs tf2_msgs: run scripts/make_tf2_msgs.sh")
    from ros_messages import Tf

    return Tf(ros_node)


@pytest.fixture
def start(ros_node, tmp_path):
    """Starts the node with the given arguments, and returns its Rig, which is of that `kind`."""
    from rig import Rig

    rigs = []

    def start(*arguments, kind=Rig, **options):
        rigs.append(kind(ros_node, tmp_path / f"node{len(rigs)}.log", *arguments, **options))
        return rigs[-1]

    yield start
    for rig in rigs:
        rig.close()
        assert "Traceback" not in rig.log
