"""Subscribes to all that the node would, and keeps it for `camplan doctor`. It publishes nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from nav_msgs.msg import Odometry
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from camplan_ros.config import Config
from camplan_ros.files.parameters import files_in
from camplan_ros.messages.node_setup import NodeSetup
from camplan_ros.messages.queues import CAMERA_INFO, CLOUD, IMAGE, LASER, ODOMETRY
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.ros.node.parameters import declare_config
from camplan_ros.ros.node.startup import NO_EVENTS, companion_options, started_node
from camplan_ros.ros.outputs.node_setup import all_topics
from camplan_ros.tools.doctor.capture import Arrival, Capture, Endpoint, streams_of

KINDS = {ODOMETRY: Odometry, CLOUD: PointCloud2, LASER: LaserScan, IMAGE: Image, CAMERA_INFO: CameraInfo}
_PATIENCE = 5.0  # seconds for DDS to find the publishers
_LOOK_PERIOD = 0.1  # seconds between looks at the graph
_DEPTH, _LARGE_DEPTH = 500, 30  # so that a busy machine does not make this listener lose messages


class _Setup(NamedTuple):
    config: Config
    capture: Capture
    namespace: str


@contextmanager
def listening(ros_arguments: list[str], running: NodeSetup | None = None) -> Iterator[Listener]:
    """A Listener for a node that is started with `ros_arguments`. Raises CamplanError.

    What those leave open is as on the node that is `running`.
    """
    with ExitStack() as cleanup:
        context = cleanup.enter_context(own_context())
        setup = _set_up(ros_arguments, running, context)
        shared = {name: setup.capture.topics[name] for name in ("/tf", "/tf_static", "/clock")}
        options = companion_options(setup.namespace, shared, setup.capture.use_sim_time)
        node, executor = cleanup.enter_context(mute_node(context, **options))
        yield Listener(node, executor, setup.config, setup.capture)


@contextmanager
def own_context() -> Iterator[Context]:
    if os.environ.get("ROS_DISCOVERY_SERVER"):  # It tells a plain client only of the topics that it uses.
        os.environ["ROS_SUPER_CLIENT"] = "TRUE"
    context = Context()
    try:
        yield context
    finally:
        context.try_shutdown()


@contextmanager
def mute_node(context: Context, **options: Any) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """One with no publisher at all."""
    with ExitStack() as cleanup:
        node = _silent_node("camplan_doctor", context, **options)
        cleanup.callback(node.destroy_node)
        for publisher in list(node.publishers):
            node.destroy_publisher(publisher)
        executor = SingleThreadedExecutor(context=context)
        cleanup.callback(executor.shutdown)
        executor.add_node(node)
        yield node, executor


def _set_up(ros_arguments: list[str], running: NodeSetup | None, context: Context) -> _Setup:
    """For a moment this has the node's own name, as parameters and remappings may be addressed to that."""
    namespace, _, name = running.node.rpartition("/") if running else ("", "", "camplan")
    make = partial(_silent_node, name, context, namespace=namespace, cli_args=["--ros-args", "-r", NO_EVENTS])
    with started_node(make, ros_arguments, context) as node:
        has_a_file = bool(files_in(ros_arguments))
        config = declare_config(node, running.config if running and not has_a_file else None)
        topics = all_topics(config, node.resolve_topic_name)
        simulated = bool(node.get_parameter("use_sim_time").value)
        if running:
            unmapped = all_topics(config, partial(node.resolve_topic_name, only_expand=True))
            kept = (each for each in topics if topics[each] == unmapped[each] and each in running.topics)
            topics |= {
                each: running.topics[each]
                for each in kept
                if not (has_a_file and each.startswith("sensors/"))
            }
            simulated = simulated if "use_sim_time" in node._parameter_overrides else running.use_sim_time
        streams = {stream.name: stream for stream in streams_of(config, topics)}
        return _Setup(config, Capture(simulated, streams, topics), node.get_namespace())


def _silent_node(name: str, context: Context, **options: Any) -> Node:
    return Node(name, context=context, enable_rosout=False, start_parameter_services=False, **options)


class Listener:
    def __init__(
        self, node: Node, executor: SingleThreadedExecutor, config: Config, capture: Capture
    ) -> None:
        self.config, self.tree = config, TfListener(node)
        self._node, self._executor, self.capture = node, executor, capture
        self._subscribed: set[str] = set()
        self._next_look = 0.0
        self._subscribe(Clock, capture.topics["/clock"], self._take_tick, _DEPTH, reliable=False)

    def listen(self, seconds: float) -> None:
        """Wait a while for every needed topic to publish, and then listen for that long."""
        deadline = time.monotonic() + _PATIENCE
        while any(map(self.capture.is_missed, self.capture.streams.values())) and time.monotonic() < deadline:
            self.spin()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.spin()

    def spin(self, timeout: float = _LOOK_PERIOD) -> None:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_PERIOD
            self._join_new_topics()
        self._executor.spin_once(timeout)

    def finish(self) -> Capture:
        """All that was heard, with the graph as it is now."""
        capture, node = self.capture, self._node
        capture.ended = time.time()
        self._drain_queues()
        ended = self.tree.clock()
        self.tree.clock = lambda: ended  # or tf would seem to fall silent while the checks run
        for topic, _ in node.get_topic_names_and_types():
            capture.publishers[topic] = endpoints_of(node.get_publishers_info_by_topic(topic))
            capture.subscribers[topic] = endpoints_of(node.get_subscriptions_info_by_topic(topic))
        return capture

    def _drain_queues(self) -> None:
        """A message that is still in a queue would pass for a gap."""
        for _ in range(_LARGE_DEPTH * (len(self._subscribed) + 1)):
            self._executor.spin_once(0)

    def _join_new_topics(self) -> None:
        """With the QoS that the node would choose, and so with the losses that it would have."""
        for stream in (each for each in self.capture.streams.values() if each.name not in self._subscribed):
            offers = endpoints_of(self._node.get_publishers_info_by_topic(stream.topic))
            if offers := stream.fitting(offers):
                self._subscribed.add(stream.name)
                stream.type_name = offers[0].type_name
                depth = _LARGE_DEPTH if stream.may_be_large else _DEPTH
                reliable = all(offer.reliable for offer in offers)
                self._subscribe(KINDS[stream.type_name], stream.topic, stream.add, depth, reliable=reliable)

    def _subscribe(
        self, kind: type, topic: str, take: Callable[[float, Any], None], depth: int, *, reliable: bool
    ) -> None:
        def take_with_info(message: Any, info: Any) -> None:
            """The time at which DDS received it does not depend on how busy this process is."""
            take(info["received_timestamp"] / 1e9 or time.time(), message)

        has_info = hasattr(Subscription, "CallbackType")  # Humble gives a callback none.
        callback: Any = take_with_info if has_info else lambda message: take(time.time(), message)
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._node.create_subscription(
            kind, topic, callback, QoSProfile(depth=depth, reliability=reliability)
        )

    def _take_tick(self, wall: float, message: Clock) -> None:
        self.capture.ticks.append(Arrival(wall, seconds_of(message.clock)))


def endpoints_of(infos: list[Any]) -> list[Endpoint]:
    return [
        Endpoint(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}",
            info.topic_type,
            info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
            info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )
        for info in infos
    ]
