"""What the nodes of the planner, the adapter and the doctor do alike as they start."""

from __future__ import annotations

import faulthandler
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeVar

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from camplan_ros.errors import CamplanError

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")
NO_EVENTS = (
    "/parameter_events:=/_camplan/unread"  # for a temporary node, whose events would pass for the real one's
)
CLOSING_TIME = 10.0  # seconds
_FILE = "--params-file"

AnyNode = TypeVar("AnyNode", bound=Node)


@contextmanager
def started_node(
    make: Callable[..., AnyNode], ros_arguments: list[str], context: Context | None = None
) -> Iterator[AnyNode]:
    """Start ROS, and leave signals to the caller. `make` takes Node's options. Raises CamplanError."""
    try:
        # rclpy's own handlers would shut ROS down before the stop could be sent.
        rclpy.init(args=ros_arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = node_with_ordered_parameters(make, ros_arguments)
    except Exception as error:  # rclpy has no public base class for these.
        raise CamplanError(f"ROS cannot start with the arguments {ros_arguments}: {error}") from error
    try:
        yield node
    finally:
        if context is None:
            _close_or_exit(node)
        else:  # The caller shuts down a context of its own.
            node.destroy_node()


def _close_or_exit(node: Node) -> None:
    """The middleware can hang as it closes, and hold the interpreter's lock. This timer needs none."""
    faulthandler.dump_traceback_later(CLOSING_TIME, exit=True)
    node.destroy_node()
    rclpy.try_shutdown()
    faulthandler.cancel_dump_traceback_later()


def node_with_ordered_parameters(make: Callable[..., AnyNode], ros_arguments: list[str]) -> AnyNode:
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


def companion_options(namespace: str, topics: Mapping[str, str], use_sim_time: bool) -> dict[str, Any]:
    """Node's options for one that reads the `topics` that another has resolved, on that one's clock."""
    remappings = [word for name, topic in topics.items() for word in ("-r", f"{name}:={topic}")]
    return {
        "namespace": namespace,
        "cli_args": ["--ros-args", *remappings],
        "use_global_arguments": False,
        "parameter_overrides": [Parameter("use_sim_time", value=use_sim_time)],
    }


def given_parameters(node: Node) -> dict[str, Parameter]:
    """Those of the files and the command line, but for ROS's own."""
    # Only here does a misspelt name show. The public way, to declare all overrides, fails on an empty list.
    return {name: each for name, each in node._parameter_overrides.items() if not name.startswith(ROS_OWN)}
