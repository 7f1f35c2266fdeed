"""The adapter's side towards ROS: setpoints and status in; odometry, tf and its own status out."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix, NavSatStatus
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros.errors import CamplanError
from camplan_ros.messages.notices import without_figures
from camplan_ros.messages.stamps import frame_name, seconds_of, stamp_of
from camplan_ros.ros.autopilots.alignment import Alignment
from camplan_ros.ros.autopilots.autopilot_state import AutopilotState
from camplan_ros.ros.autopilots.external_odometry import ExternalOdometry
from camplan_ros.ros.autopilots.frames import PoseEstimate
from camplan_ros.ros.autopilots.link import Link
from camplan_ros.ros.autopilots.messages import odometry_of, target_of, transform_of
from camplan_ros.ros.autopilots.offboard import OffboardStateMachine, Phase
from camplan_ros.ros.autopilots.planner_state import PlannerState
from camplan_ros.ros.autopilots.settings import AdapterSettings
from camplan_ros.ros.autopilots.watchdog import Stalls, Watchdog
from camplan_ros.ros.clock import every, header_at, now_of, why_no_time
from camplan_ros.ros.inputs.subscription import LATCHED, Input
from camplan_ros.ros.inputs.tf import Broadcaster
from camplan_ros.ros.node.executor import HOUSEKEEPING_PERIOD, LowOverheadExecutor, spin_while
from camplan_ros.ros.node.startup import given_parameters, started_node

_PERIOD = 0.02  # seconds
_PATIENCE = 3.0  # seconds after the start, before what is missing is reported
_LASTING = 0.5  # seconds
_STALLED = "This computer has stalled. Give it less to do."


class Adapter:
    """Creates the topics, and ticks while the node spins. `connect` may raise CamplanError."""

    def __init__(
        self, node: Node, settings: AdapterSettings, connect: Callable[[AutopilotState], Link]
    ) -> None:
        self._node, self._started = node, time.monotonic()
        self._closing, self._resets, self._stalls = "", 0, Stalls()
        self._gist = self._logged = Phase.NOT_READY, ""
        self._since = self._started
        self._published: object = None
        self._vehicle = AutopilotState(self._publish_pose)
        link = connect(self._vehicle)
        self._odometry = node.create_publisher(Odometry, "autopilot/odom", 10)
        self._fixes = node.create_publisher(NavSatFix, "autopilot/fix", 10)
        self._vehicle.on_fix = self._publish_fix
        self._vehicle.on_warning = lambda text: node.get_logger().warning(f"The autopilot says: {text!r}")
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
        if self._stalls.is_recent(now, time.monotonic()):
            offboard.let_go(fault := _STALLED)
        offboard.tick(now, self._closing or fault)
        self._report(offboard.phase, offboard.cause)
        if self._resets != self._vehicle.resets:
            self._resets = self._vehicle.resets
            text = "The autopilot's estimate has jumped. Odometry and setpoints go on from the same place."
            self._node.get_logger().warning(text, throttle_duration_sec=5.0)

    @property
    def _has_waited(self) -> bool:
        return time.monotonic() - self._started > _PATIENCE

    def _watch_clock(self) -> None:
        if self._has_waited and (reason := why_no_time(self._node)):
            self._report(Phase.NOT_READY, reason)

    def _report(self, phase: Phase, cause: str) -> None:
        gist, text = (phase, without_figures(cause)), f"{cause} {phase.value}".strip()
        self._log(gist, text)
        self._publish_status(gist, text)

    def _log(self, gist: tuple[Phase, str], text: str) -> None:
        """What is missing only for a moment, as at the start, is not worth a line in the log."""
        phase, cause = gist
        if gist != self._gist:
            self._gist, self._since = gist, time.monotonic()
        has_lasted = self._has_waited and time.monotonic() - self._since > _LASTING
        if gist != self._logged and (phase is not Phase.NOT_READY or has_lasted):
            self._logged = gist
            if cause:
                self._node.get_logger().warning(text)
            else:
                self._node.get_logger().info(text)

    def _publish_status(self, gist: tuple[Phase, str], text: str) -> None:
        phase, cause = gist
        held_through = str(self._planner.prompts) if self.offboard.holds_task else ""
        values = {"status": phase.name, "limits": self._watchdog.limits, "held_through": held_through}
        if (gist, values) != self._published:
            self._published = gist, values
            message = DiagnosticStatus(name=self._node.get_fully_qualified_name(), message=text)
            message.level, message.hardware_id = (
                DiagnosticStatus.ERROR if cause else DiagnosticStatus.OK,
                "camplan",
            )
            message.values = [KeyValue(key=key, value=value) for key, value in values.items()]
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
        targets = [target_of(point) for point in message.points]
        self._planner.take_plan(stamp, targets, offsets, self.offboard.braking)

    def _take_status(self, message: DiagnosticStatus) -> None:
        if self._own:
            self._own.set_planner(message.name)
        self._planner.take_status({pair.key: pair.value for pair in message.values}, now_of(self._node))


def run(name: str, ros_arguments: list[str], should_stop: Callable[[], bool]) -> None:
    """Be the adapter of that `name` until `should_stop`. Raises CamplanError if it cannot start."""
    with started_node(partial(Node, "camplan_autopilot"), ros_arguments) as node:
        settings = _declare_settings(name, node)
        _spin(node, Adapter(node, settings, partial(_link, name, node, settings)), should_stop)


def _declare_settings(name: str, node: Node) -> AdapterSettings:
    given = {key: each.value for key, each in given_parameters(node).items()}
    settings = AdapterSettings.from_dict(name, given)
    for key, value in settings.values(name).items():
        node.declare_parameter(key, value, ParameterDescriptor(read_only=True), ignore_override=True)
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

    return Px4Link(node, settings, vehicle)


def _spin(node: Node, adapter: Adapter, should_stop: Callable[[], bool]) -> None:
    executor = LowOverheadExecutor(node)
    gc.collect()
    gc.freeze()  # A full collection would take several ticks.
    while not should_stop():
        executor.spin_once(HOUSEKEEPING_PERIOD)
    adapter.close()
    spin_while(executor, lambda: adapter.offboard.is_steering, lambda: now_of(node))
