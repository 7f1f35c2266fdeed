"""What a running node tells of itself, so that the doctor and a replay need not be told again."""

from __future__ import annotations

import json
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError

# The last words of topics under the node's own name. Only the first is published; a recording has them all.
SETUP, ROUTE_AHEAD, MEMORY, NOTE = "parameters", "route_ahead", "remembered_spheres", "recording_note"
MEMORY_FIELDS = "x", "y", "z", "radius", "slack"
STRING = "std_msgs/msg/String"
_MARK, _VERSION = "camplan_ros", 1


class NodeSetup(NamedTuple):
    """`topics` maps the node's names, such as `points`, to what its namespace and remappings make of them."""

    node: str
    config: Config
    topics: dict[str, str]
    use_sim_time: bool

    def to_json(self) -> str:
        values = self._asdict() | {"parameters": self.config.to_dict()}
        return json.dumps({_MARK: _VERSION} | {key: each for key, each in values.items() if key != "config"})

    @staticmethod
    def of_json(text: str) -> NodeSetup | None:
        """None for a text that is another program's. Raises CamplanError."""
        if not text.startswith(f'{{"{_MARK}": '):
            return None
        try:
            values = json.loads(text)
            topics = {str(name): str(topic) for name, topic in values["topics"].items()}
            config = Config.from_dict(values["parameters"])
            return NodeSetup(str(values["node"]), config, topics, bool(values["use_sim_time"]))
        except (CamplanError, ValueError, LookupError, AttributeError, RecursionError) as error:
            raise CamplanError(
                f"The node's parameters cannot be read: {error} Use the release that the node runs."
            ) from error
