"""The topics that place the world frame on the Earth: `fix`, or `gps_origin`."""

from __future__ import annotations

import math

from rclpy.node import Node
from sensor_msgs.msg import NavSatFix, NavSatStatus

from camplan_ros.checks import checked_degrees
from camplan_ros.errors import CamplanError
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.stamps import stamp_of
from camplan_ros.messages.tasks import Tasks
from camplan_ros.missions.georeference import USUAL_ACCURACY
from camplan_ros.missions.steps import GeoPoint
from camplan_ros.ros.clock import now_of
from camplan_ros.ros.inputs.subscription import Input


class GpsFeed:
    """A receiver without a fix is no fault until a mission needs one, so `source` does not warn."""

    def __init__(self, node: Node, tasks: Tasks, odometry: OdometryHistory) -> None:
        self._node, self._tasks, self._odometry = node, tasks, odometry
        self.source = Input(node, NavSatFix, "fix", self._take_fix, optional=True, warns=False)
        Input(node, NavSatFix, "gps_origin", self._take_origin, command=True)

    def _take_fix(self, message: NavSatFix) -> None:
        if message.status.status == NavSatStatus.STATUS_NO_FIX or not (message.latitude or message.longitude):
            raise CamplanError("The receiver has no fix.")
        fix = GeoPoint(*checked_degrees(message.latitude, message.longitude), 0.0)
        stamp, variance = (
            stamp_of(message.header, now_of(self._node)),
            max(message.position_covariance[[0, 4]]),
        )
        is_stated = (
            message.position_covariance_type != NavSatFix.COVARIANCE_TYPE_UNKNOWN and 0 < variance < math.inf
        )
        if self._odometry:
            then, manager = self._odometry.world_from_body(stamp), self._tasks.manager
            position = (self._odometry.newest_pose if then is None else then)[:3, 3]
            accuracy = math.sqrt(variance) if is_stated else USUAL_ACCURACY
            manager.georeference.observe(fix, position, stamp, accuracy, manager.config.gps)

    def _take_origin(self, message: NavSatFix) -> None:
        self._tasks.controller.set_origin(message.latitude, message.longitude)
