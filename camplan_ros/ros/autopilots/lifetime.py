"""The adapter from start to stop."""

from __future__ import annotations

import gc
from collections.abc import Callable

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from camplan_ros.ros.autopilots.adapter import Adapter
from camplan_ros.ros.autopilots.link import Link
from camplan_ros.ros.autopilots.settings import Settings
from camplan_ros.ros.autopilots.vehicle import Vehicle
from camplan_ros.ros.node.executor import spin_while
from camplan_ros.ros.node.startup import create_node, given_parameters
from camplan_ros.ros.stamps import now_of

_SPIN_TIME = 0.05


def run(name: str, ros_arguments: list[str], should_stop: Callable[[], bool]) -> None:
    """Be the adapter of that `name` until `should_stop`. Raises CamplanError if it cannot start."""
    node = create_node("camplan_autopilot", ros_arguments)
    try:
        settings = _declare_settings(name, node)
        adapter = Adapter(node, settings, lambda vehicle: _link(name, node, settings, vehicle))
        _spin(node, adapter, should_stop)
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def _declare_settings(name: str, node: Node) -> Settings:
    given = {key: each.value for key, each in given_parameters(node).items()}
    settings = Settings.from_dict(name, given)
    for key in Settings.names(name):
        descriptor = ParameterDescriptor(read_only=True)
        node.declare_parameter(key, getattr(settings, key), descriptor, ignore_override=True)
    return settings


def _link(name: str, node: Node, settings: Settings, vehicle: Vehicle) -> Link:
    """Each needs a package that the others do not."""
    if name == "mavlink":
        from camplan_ros.ros.autopilots.mavlink import MavlinkLink

        return MavlinkLink(settings, vehicle, lambda: now_of(node))
    if name == "mavros":
        from camplan_ros.ros.autopilots.mavros import MavrosLink

        return MavrosLink(node, vehicle)
    from camplan_ros.ros.autopilots.px4 import Px4Link

    return Px4Link(node, vehicle)


def _spin(node: Node, adapter: Adapter, should_stop: Callable[[], bool]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    gc.collect()
    gc.freeze()  # A full collection would take several ticks.
    while not should_stop():
        executor.spin_once(_SPIN_TIME)
    adapter.close()
    spin_while(executor, lambda: adapter.supervisor.is_steering, lambda: now_of(node))
