import os

import pytest

from camplan_ros.ros.loopback import loopback_environment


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

    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("test", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    yield node
    executor.shutdown()
    node.destroy_node()
    context.shutdown()
