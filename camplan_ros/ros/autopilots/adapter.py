"""The adapter's side towards ROS: setpoints and status in; odometry, tf and its own status out."""

from __future__ import annotations

import gc
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix, NavSatStatus
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros.config import OdometryConfig
from camplan_ros.errors import CamplanError
from camplan_ros.messages.notices import without_figures
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.stamps import frame_name, seconds_of, stamp_of
from camplan_ros.ros.autopilots.frames import PoseEstimate
from camplan_ros.ros.autopilots.link import AdapterSettings, AutopilotState, Link
from camplan_ros.ros.autopilots.messages import odometry_of, target_of, transform_of
from camplan_ros.ros.autopilots.offboard import OffboardStateMachine, Phase, Watchdog
from camplan_ros.ros.autopilots.planner_state import Alignment, PlannerState
from camplan_ros.ros.clock import ClockResets, every, header_at, now_of, why_no_time
from camplan_ros.ros.inputs.subscription import LATCHED, Input
from camplan_ros.ros.inputs.tf import Broadcaster, TfListener
from camplan_ros.ros.node.executor import spin_while
from camplan_ros.ros.node.startup import given_parameters, started_node

_PERIOD = 0.02  # seconds
_PATIENCE = 3.0  # seconds after the start, before what is missing is reported
_SPIN_TIME = 0.05
_NAMES = ["odometry.roll", "odometry.pitch", "odometry.yaw", "odometry.clock"]
_FULL_NAME = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")
_ASKING_PERIOD = 1.0  # seconds; the planner may restart with other parameters


class Adapter:
    """Creates the topics, and ticks while the node spins. `connect` may raise CamplanError."""

    def __init__(
        self, node: Node, settings: AdapterSettings, connect: Callable[[AutopilotState], Link]
    ) -> None:
        self._node, self._started = node, time.monotonic()
        self._closing, self._resets = "", 0
        self._reported: tuple[Phase, str] | None = None
        self._vehicle = AutopilotState(self._publish_pose)
        link = connect(self._vehicle)
        self._odometry = node.create_publisher(Odometry, "autopilot/odom", 10)
        self._fixes = node.create_publisher(NavSatFix, "autopilot/fix", 10)
        self._vehicle.on_fix = self._publish_fix
        self._tf = Broadcaster(node)
        self._status = node.create_publisher(DiagnosticStatus, "autopilot/status", LATCHED)

        has_own = node.resolve_topic_name("odom") != node.resolve_topic_name("autopilot/odom")
        prefix = "autopilot_" * has_own  # In tf, the user's frames have their parents already.
        self._frames = prefix + settings.world_frame, prefix + settings.body_frame
        self._planner = PlannerState(Alignment() if has_own else None)
        self._own = ExternalOdometry(node, self._compare) if has_own else None
        self._setpoints = Input(node, MultiDOFJointTrajectory, "setpoint", self._take_setpoint)
        node.create_subscription(DiagnosticStatus, "status", self._take_status, LATCHED)

        self._watchdog = Watchdog(self._vehicle, self._planner, link)
        self.offboard = OffboardStateMachine(self._vehicle, self._planner, link)
        node.create_timer(_PERIOD, self._tick)
        every(1.0, node, self._watch_clock)

    def close(self) -> None:
        """Stop the vehicle, and then fall silent."""
        self._closing = "The adapter is shutting down."

    def _tick(self) -> None:
        now, offboard = now_of(self._node), self.offboard
        fault = self._watchdog.check(now, self._own.trouble if self._own else "", self._setpoints.trouble)
        offboard.tick(now, self._closing or fault)
        if offboard.phase is not Phase.NOT_READY or self._reported or self._has_waited:
            self._report(offboard.phase, offboard.cause)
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
        gist = phase, without_figures(cause)
        if gist == self._reported:
            return
        self._reported, text = gist, f"{cause} {phase.value}".strip()
        if cause:
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().info(text)
        message = DiagnosticStatus(name=self._node.get_fully_qualified_name(), message=text)
        message.level = DiagnosticStatus.ERROR if cause else DiagnosticStatus.OK
        message.hardware_id, message.values = "camplan", [KeyValue(key="status", value=phase.name)]
        self._status.publish(message)

    def _publish_pose(self, pose: PoseEstimate) -> None:
        odometry = odometry_of(pose, *self._frames)
        self._odometry.publish(odometry)
        self._tf.send([transform_of(odometry)])

    def _publish_fix(self, latitude: float, longitude: float, accuracy: float) -> None:
        fix = NavSatFix(
            header=header_at(now_of(self._node), self._frames[1]), latitude=latitude, longitude=longitude
        )
        fix.status.status, fix.altitude = NavSatStatus.STATUS_FIX, np.nan
        fix.position_covariance[[0, 4]] = accuracy**2
        fix.position_covariance_type = NavSatFix.COVARIANCE_TYPE_APPROXIMATED if accuracy else 0
        self._fixes.publish(fix)

    def _compare(self, own: PoseEstimate) -> None:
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
            self._own.set_planner(message.name)
        values = {pair.key: pair.value for pair in message.values}
        if {"status", "task"} <= values.keys() and values.get("requests", "").isdecimal():
            status, task, requests = values["status"], values["task"], int(values["requests"])
            finished, refused = values.get("finished") == "true", bool(values.get("refusal"))
            now = now_of(self._node)
            self._planner.take_status(status, task, requests, now, finished=finished, refused=refused)


def run(name: str, ros_arguments: list[str], should_stop: Callable[[], bool]) -> None:
    """Be the adapter of that `name` until `should_stop`. Raises CamplanError if it cannot start."""
    with started_node(partial(Node, "camplan_autopilot"), ros_arguments) as node:
        settings = _declare_settings(name, node)
        _spin(node, Adapter(node, settings, partial(_link, name, node, settings)), should_stop)


def _declare_settings(name: str, node: Node) -> AdapterSettings:
    given = {key: each.value for key, each in given_parameters(node).items()}
    settings = AdapterSettings.from_dict(name, given)
    for key in AdapterSettings.names(name):
        descriptor = ParameterDescriptor(read_only=True)
        node.declare_parameter(key, getattr(settings, key), descriptor, ignore_override=True)
    return settings


def _link(name: str, node: Node, settings: AdapterSettings, vehicle: AutopilotState) -> Link:
    """Each needs a package that the others do not."""
    if name == "mavlink":
        from camplan_ros.ros.autopilots.mavlink import MavlinkLink

        return MavlinkLink(settings, vehicle, lambda: now_of(node))
    if name == "mavros":
        from camplan_ros.ros.autopilots.mavros import MavrosLink

        return MavrosLink(node, vehicle)
    from camplan_ros.ros.autopilots.px4 import Px4Link

    return Px4Link(node, vehicle)


def _spin(node: Node, adapter: Adapter, should_stop: Callable[[], bool]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    gc.collect()
    gc.freeze()  # A full collection would take several ticks.
    while not should_stop():
        executor.spin_once(_SPIN_TIME)
    adapter.close()
    spin_while(executor, lambda: adapter.offboard.is_steering, lambda: now_of(node))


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
