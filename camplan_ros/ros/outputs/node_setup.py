"""The latched topic on which the node tells its parameters and its topics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from camplan_ros.config import Config
from camplan_ros.messages.node_setup import SETUP, NodeSetup
from camplan_ros.ros.inputs.subscription import LATCHED
from camplan_ros.ros.node.perception_process import resolved_topics

_OF_THE_TICK = (
    *("target", "goal_pose", "route", "mission", "subjects", "detections", "cmd_vel_teleop", "fix"),
    *("gps_origin", "keepout_filter_mask", "status", "setpoint", "setpoint_pose", "cmd_vel"),
)


def all_topics(config: Config, resolve: Callable[[str], str]) -> dict[str, str]:
    """The full name of each that a doctor or a replay may need. Raises ConfigError."""
    names = (*_OF_THE_TICK, *filter(None, [config.map.topic]))
    return resolved_topics(config, resolve) | {name: resolve(name) for name in names}


class SetupTopic:
    """`on_publish` gets the topic and each message."""

    def __init__(self, node: Node, config: Config) -> None:
        self.on_publish: Callable[[str, Any], None] = lambda _topic, _message: None
        self._publisher = node.create_publisher(String, f"~/{SETUP}", LATCHED)
        topics, simulated = (
            all_topics(config, node.resolve_topic_name),
            node.get_parameter("use_sim_time").value,
        )
        self._setup = NodeSetup(node.get_fully_qualified_name(), config, topics, bool(simulated))
        self.update(config)

    def update(self, config: Config) -> None:
        message = String(data=self._setup._replace(config=config).to_json())
        self._publisher.publish(message)
        self.on_publish(self._publisher.topic_name, message)
