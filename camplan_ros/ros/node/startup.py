"""What the planner's node and the adapter's do alike as they start."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from camplan_ros.errors import CamplanError

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")
NO_EVENTS = "/parameter_events:=/_camplan/unread"  # for a stand-in, whose would pass for the real node's
_FILE = "--params-file"


def create_node(name: str, ros_arguments: list[str]) -> Node:
    """Start ROS, and leave signals to the caller. Raises CamplanError."""
    try:
        # rclpy's own handlers would shut ROS down before the stop could be sent.
        rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
        return node_with_ordered_parameters(lambda **options: Node(name, **options), ros_arguments)
    except Exception as error:  # rclpy has no public base class for these.
        raise CamplanError(f"ROS cannot start with the arguments {ros_arguments}: {error}") from error


def node_with_ordered_parameters(make: Callable[..., Node], ros_arguments: list[str]) -> Node:
    """A node for which each parameter file and `-p` overrides those before it. `make` takes Node's options.

    ROS pools them by section instead, so a `camplan:` section can beat a later preset's `/**`.
    """
    node = make()
    sources = [pair for pair in pairwise(ros_arguments) if pair[0] in (_FILE, "-p", "--param")]
    if len(sources) < 2 or not any(flag == _FILE for flag, _ in sources):
        return node
    names = ["-r", f"__node:={node.get_name()}", "-r", f"__ns:={node.get_namespace()}", "-r", NO_EVENTS]
    ordered: dict[str, Parameter] = {}
    for source in sources:
        reader = Node(
            node.get_name(),
            context=node.context,
            cli_args=["--ros-args", *names, *source],
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        ordered |= reader._parameter_overrides
        reader.destroy_node()
    pooled = node._parameter_overrides
    if all(name in pooled and pooled[name].value == each.value for name, each in ordered.items()):
        return node
    node.destroy_node()
    return make(parameter_overrides=list(ordered.values()))


def given_parameters(node: Node) -> dict[str, Parameter]:
    """Those of the files and the command line, but for ROS's own."""
    # Only here does a misspelt name show. The public way, to declare all overrides, fails on an empty list.
    return {name: each for name, each in node._parameter_overrides.items() if not name.startswith(ROS_OWN)}
