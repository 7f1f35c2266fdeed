"""The adapter's side towards ROS: setpoints and status in; odometry, tf and its own status out."""

from __future__ import annotations

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros.errors import CamplanError
from camplan_ros.messages.stamps import frame_name, seconds_of, stamp_of
from camplan_ros.ros.autopilots.alignment import Alignment
from camplan_ros.ros.autopilots.frames import Pose
from camplan_ros.ros.autopilots.link import Link
from camplan_ros.ros.autopilots.messages import odometry_of, target_of, transform_of
from camplan_ros.ros.autopilots.own_odometry import OwnOdometry
from camplan_ros.ros.autopilots.planner import Planner
from camplan_ros.ros.autopilots.settings import Settings
from camplan_ros.ros.autopilots.supervisor import Phase, Supervisor
from camplan_ros.ros.autopilots.vehicle import Vehicle
from camplan_ros.ros.autopilots.watchdog import Watchdog
from camplan_ros.ros.clock import every, why_no_time
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.inputs.tf import Broadcaster
from camplan_ros.ros.stamps import now_of

_PERIOD = 0.02  # seconds
_PATIENCE = 3.0  # seconds after the start, before what is missing is reported


class Adapter:
    """Creates the topics, and ticks while the node spins. `connect` may raise CamplanError."""

    def __init__(self, node: Node, settings: Settings, connect: Callable[[Vehicle], Link]) -> None:
        self._node, self._started = node, time.monotonic()
        self._closing, self._resets = "", 0
        self._said: tuple[Phase, str] | None = None
        self._vehicle = Vehicle(self._publish_pose)
        link = connect(self._vehicle)
        self._odometry = node.create_publisher(Odometry, "autopilot/odom", 10)
        self._tf = Broadcaster(node)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._status = node.create_publisher(DiagnosticStatus, "autopilot/status", latched)

        has_own = node.resolve_topic_name("odom") != node.resolve_topic_name("autopilot/odom")
        prefix = "autopilot_" * has_own  # In tf, the user's frames have their parents already.
        self._frames = prefix + settings.world_frame, prefix + settings.body_frame
        self._planner = Planner(Alignment() if has_own else None)
        self._own = OwnOdometry(node, self._compare) if has_own else None
        self._setpoints = Input(node, MultiDOFJointTrajectory, "setpoint", self._take_setpoint)
        node.create_subscription(DiagnosticStatus, "status", self._take_status, latched)

        self._watchdog = Watchdog(self._vehicle, self._planner, link)
        self.supervisor = Supervisor(self._vehicle, self._planner, link)
        node.create_timer(_PERIOD, self._tick)
        every(1.0, node, self._watch_clock)

    def close(self) -> None:
        """Stop the vehicle, and then fall silent."""
        self._closing = "The adapter is shutting down."

    def _tick(self) -> None:
        now, supervisor = now_of(self._node), self.supervisor
        fault = self._watchdog.check(now, self._own.trouble if self._own else "", self._setpoints.trouble)
        supervisor.tick(now, self._closing or fault)
        if supervisor.phase is not Phase.NOT_READY or self._said or self._has_waited:
            self._report(supervisor.phase, supervisor.cause)
        if self._resets != self._vehicle.resets:
            self._resets = self._vehicle.resets
            text = "The autopilot's estimate has jumped. Odometry and setpoints go on without the jump."
            self._node.get_logger().warning(text, throttle_duration_sec=5.0)

    @property
    def _has_waited(self) -> bool:
        return time.monotonic() - self._started > _PATIENCE

    def _watch_clock(self) -> None:
        if self._has_waited and (reason := why_no_time(self._node)):
            self._report(Phase.NOT_READY, reason)

    def _report(self, phase: Phase, cause: str) -> None:
        news = phase, "".join(filter(str.isalpha, cause))  # Figures change from tick to tick.
        if news == self._said:
            return
        self._said, text = news, f"{cause} {phase.value}".strip()
        if cause:
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().info(text)
        message = DiagnosticStatus(name=self._node.get_fully_qualified_name(), message=text)
        message.level = DiagnosticStatus.ERROR if cause else DiagnosticStatus.OK
        message.hardware_id, message.values = "camplan", [KeyValue(key="status", value=phase.name)]
        self._status.publish(message)

    def _publish_pose(self, pose: Pose) -> None:
        odometry = odometry_of(pose, *self._frames)
        self._odometry.publish(odometry)
        self._tf.send([transform_of(odometry)])

    def _compare(self, own: Pose) -> None:
        if self._planner.alignment and (autopilots := self._vehicle.pose_at(own.stamp)):
            self._planner.alignment.compare(own, autopilots)

    def _take_setpoint(self, message: MultiDOFJointTrajectory) -> None:
        world = self._own.frame if self._own else self._frames[0]
        if not world:
            return
        if (frame := frame_name(message.header.frame_id)) != world:
            raise CamplanError(
                f"It is in {frame!r}, but the odometry on {self._node.resolve_topic_name('odom')} is in "
                f"{world!r}. Give this node and camplan_node the same odom."
            )
        offsets = [seconds_of(point.time_from_start) for point in message.points]
        stamp = stamp_of(message.header, now_of(self._node))
        self._planner.take_plan(stamp, [target_of(point) for point in message.points], offsets)

    def _take_status(self, message: DiagnosticStatus) -> None:
        if self._own:
            self._own.meet(message.name)
        values = {pair.key: pair.value for pair in message.values}
        if {"status", "task"} <= values.keys() and values.get("requests", "").isdecimal():
            status, task, requests = values["status"], values["task"], int(values["requests"])
            finished, refused = values.get("finished") == "true", bool(values.get("refusal"))
            now = now_of(self._node)
            self._planner.take_status(status, task, requests, now, finished=finished, refused=refused)
