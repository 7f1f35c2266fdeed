"""The node from start to stop: read the parameters, compile, fly, brake."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

from rclpy.node import Node

from camplan_ros.config import Config
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.ros.node.child_process import ChildProcess
from camplan_ros.ros.node.control_loop import ControlLoop
from camplan_ros.ros.node.executor import HOUSEKEEPING_PERIOD, LowOverheadExecutor, spin_while
from camplan_ros.ros.node.parameters import declare_config, describe_changes
from camplan_ros.ros.node.perception_process import PerceptionProcess, PerceptionSetup, resolved_topics
from camplan_ros.ros.node.routing_process import RoutingProcess
from camplan_ros.ros.node.startup import started_node

_SLOW_START = 8.0  # seconds
_POLL_PERIOD = 0.05


def run(ros_arguments: list[str], should_stop: Callable[[], bool]) -> None:
    """Be the node until `should_stop`. Raises CamplanError if it cannot start."""
    with started_node(partial(Node, "camplan"), ros_arguments) as node, ExitStack() as stack:
        config = declare_config(node)
        node.get_logger().info(describe_changes(config))
        perception = stack.enter_context(closing(_start_perception(node, config, ros_arguments)))
        routing = None
        if config.map.file:
            routing = stack.enter_context(closing(RoutingProcess(config.map, node.get_logger())))
        if controller := _compile(node, config, [perception, *filter(None, [routing])], should_stop):
            _fly(node, ControlLoop(node, config, controller, perception, routing), should_stop)


def _start_perception(node: Node, config: Config, ros_arguments: list[str]) -> PerceptionProcess:
    setup = PerceptionSetup(
        config=config,
        node_name=node.get_name(),
        namespace=node.get_namespace(),
        topics=resolved_topics(config, node.resolve_topic_name),
        use_sim_time=bool(node.get_parameter("use_sim_time").value),
    )
    return PerceptionProcess(setup, ros_arguments, node.get_logger())


def _compile(
    node: Node, config: Config, children: list[ChildProcess], should_stop: Callable[[], bool]
) -> Controller | None:
    """The Controller, once all has compiled and any map is read; None if told to stop first."""
    # On a thread, because the compiler would keep a signal waiting.
    controller = ThreadPoolExecutor(max_workers=1).submit(Controller, config)
    started = time.monotonic()
    while not (controller.done() and all(child.has_run for child in children)):
        if should_stop():
            return None
        for child in children:
            if child.fault and not child.has_run:
                raise CamplanError(child.fault)
        if time.monotonic() - started > _SLOW_START:
            text = "Compiling. The first start can take a minute or two; later ones load the result."
            node.get_logger().info(text, once=True)
        time.sleep(_POLL_PERIOD)
    return controller.result()


def _fly(node: Node, loop: ControlLoop, should_stop: Callable[[], bool]) -> None:
    executor = LowOverheadExecutor(node)
    gc.collect()
    gc.freeze()  # A full collection of the compiler's objects would take several ticks.
    node.get_logger().info("Ready.")
    try:
        while not should_stop():
            executor.spin_once(HOUSEKEEPING_PERIOD)
        loop.halt()
        spin_while(executor, lambda: not loop.is_at_rest, lambda: loop.ticks)
    finally:
        loop.send_stop()
    node.get_logger().info("Stopped.")
