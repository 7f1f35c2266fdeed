"""Nav2's speed limits: those of the `speed_limit` topic, and those of a speed filter's mask."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np
from nav2_msgs.msg import CostmapFilterInfo, SpeedLimit
from nav_msgs.msg import OccupancyGrid
from rclpy.exceptions import InvalidTopicNameException

from camplan_ros.errors import CamplanError
from camplan_ros.messages.grids import Grid, grid_of
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.nav2.action import Robot

_KEEP_OUT, _PERCENT, _METRES_A_SECOND = range(3)
_INFO_TOPICS = "costmap_filter_info", "keepout_costmap_filter_info", "speed_costmap_filter_info"


class SpeedLimits:
    """The lower of the two holds. A filter's info also tells of a keep-out mask under another name."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self._sent, self._masked = robot, math.inf, math.inf
        self._mask: Grid | None = None
        self._info: Any = None
        self._topics = {robot.requests.keep_out.topic}
        Input(robot.node, SpeedLimit, "speed_limit", self._take_limit, depth=10, command=True)
        for name in _INFO_TOPICS:
            Input(robot.node, CostmapFilterInfo, name, self._take_info, command=True)

    def poll(self) -> None:
        robot, mask, info = self._robot, self._mask, self._info
        if mask and robot.odometry:
            with suppress(CamplanError):  # The last limit stands.
                x, y = (np.linalg.inv(robot.frames.world_from(mask.frame)) @ robot.odometry.newest_pose)[
                    :2, 3
                ]
                if (value := mask.value_at(x, y)) >= 0:
                    self._masked = self._speed(
                        value and info.base + info.multiplier * value, info.type == _PERCENT
                    )
        robot.tasks.manager.speed_limit = min(self._sent, self._masked)

    def _speed(self, limit: float, is_percentage: bool) -> float:
        if not 0 <= limit < math.inf:
            raise CamplanError(f"Its limit is {limit:g}, but must be above 0, or 0 to lift it.")
        return (
            limit / 100 * self._robot.tasks.manager.config.vehicle.max_speed if is_percentage else limit
        ) or math.inf

    def _take_limit(self, message: Any) -> None:
        self._sent = self._speed(message.speed_limit, message.percentage)

    def _take_info(self, message: Any) -> None:
        node, name, is_speed = (
            self._robot.node,
            message.filter_mask_topic,
            message.type in (_PERCENT, _METRES_A_SECOND),
        )
        if not (is_speed or message.type == _KEEP_OUT):
            raise CamplanError(f"Its type is {message.type}, but only keep-out and speed filters are read.")
        try:
            topic = node.resolve_topic_name(name)
        except (InvalidTopicNameException, RuntimeError) as error:
            raise CamplanError(f"Its filter_mask_topic, {name!r}, is no topic's name. Correct it.") from error
        self._info = message if is_speed else self._info
        if topic not in self._topics:
            self._topics.add(topic)
            Input(
                node,
                OccupancyGrid,
                name,
                self._take_mask if is_speed else self._robot.tasks.take_keep_out,
                command=True,
            )

    def _take_mask(self, message: OccupancyGrid) -> None:
        self._mask = grid_of(message)
