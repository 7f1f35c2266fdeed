"""The user's own odometry, read as the planner reads it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from camplan_ros.config import OdometryConfig
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.ros.autopilots.frames import PoseEstimate
from camplan_ros.ros.clock import ClockResets, every, now_of
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.inputs.tf import TfListener

_NAMES = ["odometry.roll", "odometry.pitch", "odometry.yaw", "odometry.clock"]
_FULL_NAME = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")
_ASKING_PERIOD = 1.0  # seconds; the planner may restart with other parameters


class ExternalOdometry:
    """Hands the vehicle's level poses to `take`. It asks the planner for its angles and clock."""

    def __init__(self, node: Node, take: Callable[[PoseEstimate], None]) -> None:
        self._node, self._take, self._clock_resets = node, take, ClockResets()
        self._planner = ""
        self._client: Any = None
        self._config: OdometryConfig | None = None
        self._history, self._tree = OdometryHistory(), TfListener(node, moving=False)
        self._source = Input(node, Odometry, "odom", self._take_message, depth=10)
        every(_ASKING_PERIOD, node, self._ask)

    @property
    def frame(self) -> str:
        """The planner's world frame, or "" before it is known."""
        return self._history.world_frame

    @property
    def trouble(self) -> str:
        return self._source.trouble if self._config else "It cannot be read until camplan_node is ready."

    def set_planner(self, planner: str) -> None:
        """`planner` is the full name of its node."""
        if planner != self._planner and _FULL_NAME.fullmatch(planner):
            self._planner = planner
            self._client = self._node.create_client(GetParameters, f"{planner}/get_parameters")

    def _ask(self) -> None:
        if self._client and self._client.service_is_ready():
            self._client.call_async(GetParameters.Request(names=_NAMES)).add_done_callback(self._configure)

    def _configure(self, answer: Any) -> None:
        if len(values := answer.result().values) == len(_NAMES):
            roll, pitch, yaw = (value.double_value for value in values[:3])
            config = OdometryConfig(
                twist="none", roll=roll, pitch=pitch, yaw=yaw, clock=values[3].string_value
            )
            if config != self._config:
                self._config, self._history = config, OdometryHistory(config, self._tree)

    def _take_message(self, message: Odometry) -> None:
        history, now = self._history, now_of(self._node)
        if self._clock_resets.happened(now):
            history.forget()
        if self._config:
            history.add(message, now)
            pose = history.upright(history.newest_pose)
            self._take(
                PoseEstimate(history.newest_stamp, pose[:3, 3], pose[:3, :3], np.zeros(3), np.zeros(3))
            )
