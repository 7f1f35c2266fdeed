"""A node that plays a simulated vehicle, apart from any other ROS in this process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions


@contextmanager
def private_node(name: str) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """A node in a context of its own, which leaves signals alone, and the executor that spins it.

    End its peers first. They drop their subscriptions when it goes, and the wheels' Fast DDS can spin for
    ever if it hears of that while it closes.
    """
    with ExitStack() as cleanup:
        context = Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(context.try_shutdown)
        node = Node(name, context=context, start_parameter_services=False)
        cleanup.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        cleanup.callback(executor.shutdown)
        executor.add_node(node)
        yield node, executor
