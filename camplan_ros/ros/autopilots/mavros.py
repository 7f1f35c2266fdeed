"""PX4 or ArduPilot Copter through MAVROS, which itself converts to and from NED."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from geometry_msgs.msg import Point, Vector3
from mavros_msgs.msg import EstimatorStatus, ExtendedState, PositionTarget, State
from mavros_msgs.srv import CommandTOL, MessageInterval, SetMode, VehicleInfoGet
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix, NavSatStatus

from camplan_ros.messages.stamps import seconds_of
from camplan_ros.ros.autopilots.autopilot_state import ALARMED, AutopilotState, FlightMode
from camplan_ros.ros.autopilots.frames import FlightSetpoint
from camplan_ros.ros.autopilots.link import LIFT_HEIGHT, Polling
from camplan_ros.ros.autopilots.messages import pose_of_odometry
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.inputs.subscription import Input

_IDENTITY_PERIOD = 1.0  # seconds


class MavrosLink:
    def __init__(self, node: Node, vehicle: AutopilotState) -> None:
        self._node, self._vehicle = node, vehicle
        self._inputs = {
            "mode": Input(node, State, "mavros/state", self._take_state),
            "position": Input(node, Odometry, "mavros/local_position/odom", self._take_odometry),
            "landed state": Input(node, ExtendedState, "mavros/extended_state", self._take_landed),
            # ArduPilot sends none, but no position either while it has none.
            "estimator's status": Input(
                node, EstimatorStatus, "mavros/estimator_status", self._take_estimator, warns=False
            ),
        }
        Input(node, NavSatFix, "mavros/global_position/global", self._take_fix, warns=False)
        self._setpoints = node.create_publisher(PositionTarget, "mavros/setpoint_raw/local", 1)
        self._set_mode: Any = node.create_client(SetMode, "mavros/set_mode")
        self._takeoff: Any = node.create_client(CommandTOL, "mavros/cmd/takeoff")
        self._interval: Any = node.create_client(MessageInterval, "mavros/set_message_interval")
        self._identity: Any = node.create_client(VehicleInfoGet, "mavros/vehicle_info_get")
        self._parameters: Any = node.create_client(GetParameters, "mavros/param/get_parameters")
        self._polling, self._identified_at = Polling(vehicle), -math.inf

    @property
    def trouble(self) -> str:
        quiet = self._inputs[self._vehicle.missing(now_of(self._node)) or "mode"]
        return f"{quiet.trouble} Check that MAVROS runs and is connected, and see {quiet.topic}.".strip()

    def poll(self, now: float) -> None:
        firmware = self._vehicle.firmware
        is_unknown = firmware.version is None or firmware.fault
        if (
            is_unknown
            and abs(now - self._identified_at) > _IDENTITY_PERIOD
            and self._identity.service_is_ready()
        ):
            self._identified_at = now
            self._identity.call_async(VehicleInfoGet.Request()).add_done_callback(self._take_identity)
        if self._interval.service_is_ready():
            streams, names, _ = self._polling.due(now)
            for number, rate in streams.items():
                self._interval.call_async(MessageInterval.Request(message_id=number, message_rate=rate))
            if names and self._parameters.service_is_ready():
                answer = self._parameters.call_async(GetParameters.Request(names=names))
                answer.add_done_callback(partial(self._take_parameters, names))

    def offer(self, target: FlightSetpoint) -> None:
        if self._vehicle.firmware.is_px4:
            self.send(target)

    def send(self, target: FlightSetpoint) -> None:
        message = PositionTarget(
            header=header_at(now_of(self._node), ""),
            coordinate_frame=PositionTarget.FRAME_LOCAL_NED,  # The numbers are east, north, up all the same.
            type_mask=0,
            position=filled(Point, target.position),
            velocity=filled(Vector3, target.velocity),
            acceleration_or_force=filled(Vector3, target.acceleration),
            yaw=float(target.yaw),
            yaw_rate=float(target.yaw_rate),
        )
        self._setpoints.publish(message)

    def lift(self) -> None:
        self._takeoff.call_async(CommandTOL.Request(altitude=LIFT_HEIGHT)).add_done_callback(self._take_ack)

    def land(self) -> None:
        mode = "AUTO.LAND" if self._vehicle.firmware.is_px4 else "LAND"
        self._set_mode.call_async(SetMode.Request(custom_mode=mode))

    def _take_state(self, message: Any) -> None:
        if message.connected:
            mode = FlightMode(
                message.mode in ("OFFBOARD", "GUIDED"), message.armed, message.system_status in ALARMED
            )
            self._vehicle.take_mode(mode, now_of(self._node))

    def _take_identity(self, answer: Any) -> None:
        firmware = self._vehicle.firmware
        for info in answer.result().vehicles:
            if info.available_info & info.HAVE_INFO_HEARTBEAT:
                firmware.autopilot, firmware.kind = info.autopilot, info.type
            if info.available_info & info.HAVE_INFO_AUTOPILOT_VERSION:
                firmware.take_version(info.flight_sw_version)

    def _take_parameters(self, names: list[str], answer: Any) -> None:
        for name, value in zip(names, answer.result().values, strict=False):
            if value.type in (ParameterType.PARAMETER_DOUBLE, ParameterType.PARAMETER_INTEGER):
                self._vehicle.firmware.take_parameter(name, value.double_value or value.integer_value)

    def _take_ack(self, answer: Any) -> None:
        self._vehicle.has_refused_take_off |= not answer.result().success

    def _take_estimator(self, message: Any) -> None:
        has_position = message.pos_horiz_rel_status_flag or message.pos_horiz_abs_status_flag
        self._vehicle.take_validity(has_position, now_of(self._node))

    def _take_fix(self, message: NavSatFix) -> None:
        if message.status.status != NavSatStatus.STATUS_NO_FIX:
            self._vehicle.on_fix(
                message.latitude, message.longitude, max(message.position_covariance[0], 0) ** 0.5
            )

    def _take_landed(self, message: Any) -> None:
        if message.landed_state != ExtendedState.LANDED_STATE_UNDEFINED:
            landed = message.landed_state == ExtendedState.LANDED_STATE_ON_GROUND
            self._vehicle.take_landed(landed, now_of(self._node))

    def _take_odometry(self, message: Odometry) -> None:
        self._vehicle.take_pose(
            pose_of_odometry(message, seconds_of(message.header.stamp)), now_of(self._node)
        )
