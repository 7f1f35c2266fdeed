"""The tick, on ROS: odometry, a target and the newest Snapshot in; setpoints out."""

from __future__ import annotations

import time
from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.pilot import Pilot
from camplan_ros.ros.diagnostics import Diagnostics
from camplan_ros.ros.inputs import Input
from camplan_ros.ros.markers import MOST_RAYS
from camplan_ros.ros.odometry import OdometryHistory
from camplan_ros.ros.outputs import Outputs
from camplan_ros.ros.perception_process import PerceptionProcess
from camplan_ros.ros.stamps import frame_name, now_of
from camplan_ros.state import Setpoint, Status

_TARGET_DEPTH = 10
_DISPLAY_PERIOD = 0.1  # seconds
_AT_REST = 1e-3  # m/s and rad/s


class PilotLoop:
    """Creates the node's topics, and ticks while the node spins."""

    def __init__(self, node: Node, config: Config, pilot: Pilot, perception: PerceptionProcess) -> None:
        self._node, self._pilot, self._perception = node, pilot, perception
        self._odometry = OdometryHistory()
        self._setpoint: Setpoint | None = None
        self._halted = False
        # A target's frame can be judged only once odometry has named the world's.
        self._targets: deque[PoseStamped] = deque(maxlen=_TARGET_DEPTH)
        self._points_topic = node.resolve_topic_name("points")
        self._outputs = Outputs(node, self._odometry, stamped_cmd_vel=config.control.stamped_cmd_vel)
        self._diagnostics = Diagnostics(node, perception)
        self._odom = Input(node, Odometry, "odom", lambda message: self._odometry.add(message, now_of(node)))
        self._target = Input(
            node, PoseStamped, "target", self._targets.append, depth=_TARGET_DEPTH, command=True
        )
        node.create_timer(1 / config.control.rate, self._tick)
        node.create_timer(_DISPLAY_PERIOD, self._display)

    @property
    def is_at_rest(self) -> bool:
        last = self._setpoint
        return last is None or np.abs([*last.velocity, last.yaw_rate]).max() < _AT_REST

    def halt(self) -> None:
        """Brake to rest, and take no more targets."""
        self._halted = True
        self._pilot.halt()

    def send_stop(self) -> None:
        self._outputs.send_stop(self._setpoint, now_of(self._node))

    def _tick(self) -> None:
        if not self._odometry:
            reason = f"No setpoint can be made before the first odometry on {self._odom.topic}."
            self._diagnostics.set_status(Status.ODOMETRY_STALE, reason, source="start")
            return
        now = now_of(self._node)
        self._hand_over_targets(now)
        started = time.perf_counter()
        self._setpoint = self._pilot.step(self._perception.snapshot, self._odometry.state(), now)
        self._diagnostics.record_tick(time.perf_counter() - started)
        self._outputs.send(self._setpoint, now, self._pilot.preview)
        self._explain(self._setpoint)

    def _hand_over_targets(self, now: float) -> None:
        while self._targets and not self._halted:
            try:
                self._set_target(self._targets.popleft(), now)
            except CamplanError as error:
                self._target.refuse(error)

    def _set_target(self, target: PoseStamped, now: float) -> None:
        frame, world = frame_name(target.header.frame_id), self._odometry.world_frame
        if frame != world:
            raise CamplanError(
                f"The target is in frame {frame!r}, which has no known transform to odometry's {world!r}. "
                f"Send it in {world!r}. The last target stands."
            )
        position = target.pose.position
        self._pilot.set_target(np.array([position.x, position.y, position.z]), now)

    def _explain(self, setpoint: Setpoint) -> None:
        """Pass the status on, with the topic or process behind a fault."""
        source = detail = ""
        if setpoint.status is Status.ODOMETRY_STALE:
            source, detail = self._odom.topic, self._odom.trouble
        elif setpoint.status is Status.SCAN_STALE and (fault := self._perception.fault):
            source, detail = "perception", fault
        elif setpoint.status in (Status.SCAN_STALE, Status.SENSOR_COVERED):
            source, detail = self._points_topic, self._perception.report.trouble
        reason = f"{setpoint.reason} {detail or f'Check {source}.'}" if source else setpoint.reason
        self._diagnostics.set_status(setpoint.status, reason, source)

    def _display(self) -> None:
        if self._setpoint is None:
            return
        self._outputs.send_path(self._pilot.path, now_of(self._node))
        if self._perception.report.wants_rays:
            self._perception.rays = self._pilot.rays[-MOST_RAYS:].copy()
