"""Looks over the ROS graph, for a running node or for a robot's topics. It publishes nothing."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import rclpy
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from camplan_ros.errors import CamplanError
from camplan_ros.messages.node_setup import SETUP, STRING, NodeSetup
from camplan_ros.ros.inputs.listener import KINDS, endpoints_of, mute_node, own_context
from camplan_ros.ros.inputs.subscription import LATCHED
from camplan_ros.tools.doctor.capture import Endpoint
from camplan_ros.tools.recordings.records import BagTopic, Record

_QUICK, _SURE = 1.0, 3.2  # seconds in which discovery finds nothing new; Fast DDS repeats itself after 3
_PATIENCE = 8.0  # seconds
_PERIOD = 0.05


class Survey:
    """`topics` are those that are published. Those that the node could read have had a message."""

    def __init__(self, node: Node, executor: Executor) -> None:
        self.topics: list[BagTopic] = []
        self.silent: list[str] = []
        self.subscribers: dict[str, list[Endpoint]] = {}
        self._node, self._executor = node, executor
        self._firsts: dict[str, Any] = {}

    def discover(self, quiet: float) -> dict[str, list[Endpoint]]:
        """The publishers of each topic, once none has turned up for `quiet` seconds."""
        known: list[Any] = []
        settled_at = deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < min(settled_at, deadline):
            time.sleep(_PERIOD)
            latest = [
                each for each in self._node.get_topic_names_and_types() if each[0] != "/parameter_events"
            ]
            if latest != known:
                known, settled_at = latest, time.monotonic() + quiet
        node = self._node
        self.subscribers = {
            name: endpoints_of(node.get_subscriptions_info_by_topic(name)) for name, _ in known
        }
        return {name: endpoints_of(node.get_publishers_info_by_topic(name)) for name, _ in known}

    def sample(self) -> None:
        """Fill in the `topics`, and those that stay `silent`."""
        offers = {name: each for name, each in sorted(self.discover(_SURE).items()) if each}
        wanted = {
            name: (KINDS[each[0].type_name], _qos_for(each))
            for name, each in offers.items()
            if each[0].type_name in KINDS
        }
        self._firsts = self.first_messages(wanted)
        self.silent = [name for name in wanted if name not in self._firsts]
        self.topics = [
            BagTopic(name, each[0].type_name, 1) for name, each in offers.items() if name not in self.silent
        ]

    def first(self, topic: BagTopic) -> tuple[Record, Any]:
        return Record(topic.name, topic.kind, 0.0, b""), self._firsts[topic.name]

    def first_messages(self, topics: dict[str, tuple[type, QoSProfile]]) -> dict[str, Any]:
        """Each is subscribed to only until it has come, since a camera's may be many and large."""
        firsts: dict[str, Any] = {}
        waiting = {
            name: self._node.create_subscription(
                kind, name, lambda each, name=name: firsts.update({name: each}), qos
            )
            for name, (kind, qos) in topics.items()
        }
        deadline = time.monotonic() + _PATIENCE
        while waiting and time.monotonic() < deadline:
            self._executor.spin_once(_PERIOD)
            for name in waiting.keys() & firsts.keys():
                self._node.destroy_subscription(waiting.pop(name))
        return firsts


def _qos_for(offers: list[Endpoint]) -> QoSProfile:
    if all(offer.reliable for offer in offers):
        return LATCHED if all(offer.latched for offer in offers) else QoSProfile(depth=1)
    return QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


@contextmanager
def surveying() -> Iterator[Survey]:
    with own_context() as context:
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        with mute_node(context) as (node, executor):
            yield Survey(node, executor)


def tells_a_setup(offered: tuple[str, list[Endpoint]]) -> bool:
    """Whether a topic with those publishers may be a node's own."""
    topic, offers = offered
    return any(
        topic == f"{offer.node}/{SETUP}" and offer.type_name == STRING and offer.latched for offer in offers
    )


def running_node(ros_arguments: list[str]) -> NodeSetup | None:
    """The only one, or the only one in the namespace that the arguments name. Raises CamplanError."""
    with surveying() as survey:
        told = [name for name, _ in filter(tells_a_setup, survey.discover(_QUICK).items())]
        texts = survey.first_messages(dict.fromkeys(told, (String, LATCHED)))
    setups: list[NodeSetup] = []
    for message in texts.values():
        with suppress(CamplanError):  # another release's
            setups += filter(None, [NodeSetup.of_json(message.data)])
    remappings = [word.partition(":=") for word in ros_arguments]
    if namespace := next((value for name, _, value in remappings if name.endswith("__ns")), ""):
        setups = [setup for setup in setups if setup.node.rpartition("/")[0] == namespace.rstrip("/")]
    if len(nodes := sorted(setup.node for setup in setups)) > 1:
        example = f"namespace:={nodes[0].rpartition('/')[0] or '/'}"
        raise CamplanError(f"Several nodes are running: {', '.join(nodes)}. Choose one, as in {example}.")
    return setups[0] if setups else None
