"""What an adapter tells the node on `autopilot/status`: the autopilot's limits, and whether it follows."""

from __future__ import annotations

import json
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.messages.condition import Condition
from camplan_ros.missions.landing import Landing
from camplan_ros.missions.task_manager import TaskManager
from camplan_ros.ros.inputs.subscription import LATCHED
from camplan_ros.state import Status

_HELD = Condition(
    Status.PAUSED,
    "The task waits, as the autopilot has not been following it. "
    "Once the vehicle is armed in Offboard or Guided, call resume or send a new task.",
)


class AutopilotFeed:
    """Hands `apply` the user's Config within the autopilot's `limits`, which are kept as they were sent."""

    def __init__(self, node: Node, config: Config, apply: Callable[[Config], None]) -> None:
        self._logger, self._config, self._apply = node.get_logger(), config, apply
        self.limits, self._held_through = "", -1
        node.create_subscription(DiagnosticStatus, "autopilot/status", self._take, LATCHED)

    def configure(self, config: Config) -> None:
        """The user's own. Raises ConfigError."""
        self._fit(config, self.limits)

    def hold(self, manager: TaskManager, prompts: int) -> Condition | None:
        """Hold the task, and say why, if the user has not asked for it since the adapter let go of it."""
        if (
            manager.kind == "none"
            or prompts > self._held_through
            or (manager.seat and manager.kind == "land")
        ):
            return None
        manager.is_held = True
        if isinstance(manager.task, Landing):  # The pilot may have left its place for a reason.
            manager.task.restart()
        return _HELD

    def _take(self, message: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in message.values}
        held, limits = values.get("held_through", ""), values.get("limits", "")
        self._held_through = int(held) if held.isdecimal() else -1
        if limits and limits != self.limits:
            try:
                self._fit(self._config, limits)
            except (CamplanError, ValueError, TypeError, AttributeError) as error:
                self._logger.error(f"Cannot plan within the autopilot's limits, {limits}. {error}")

    def _fit(self, config: Config, limits: str) -> None:
        fitted = config.within(json.loads(limits)) if limits else config
        self._apply(fitted)
        self._config, self.limits, given = config, limits, config.to_dict()
        if lowered := [
            f"{name}={value:g}" for name, value in fitted.to_dict().items() if value != given[name]
        ]:
            self._logger.info(f"The autopilot's limits make {', '.join(lowered)}.")
