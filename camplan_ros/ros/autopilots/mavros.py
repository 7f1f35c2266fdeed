"""PX4 or ArduPilot Copter through MAVROS, which itself converts to and from NED."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Point, Vector3
from mavros_msgs.msg import ExtendedState, PositionTarget, State
from mavros_msgs.srv import CommandTOL, MessageInterval, SetMode
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix, NavSatStatus

from camplan_ros.messages.stamps import seconds_of
from camplan_ros.ros.autopilots.frames import FlightSetpoint
from camplan_ros.ros.autopilots.link import LIFT_HEIGHT, AutopilotState, FlightMode, StreamRequests
from camplan_ros.ros.autopilots.messages import pose_of_odometry
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.inputs.subscription import Input

# MAVROS does not say which firmware it talks to, but the names of the modes do.
_PX4_MODES = ("OFFBOARD", "POSCTL", "ALTCTL", "MANUAL", "STABILIZED", "AUTO.")


class MavrosLink:
    def __init__(self, node: Node, vehicle: AutopilotState) -> None:
        self._node, self._vehicle = node, vehicle
        self._inputs = {
            "mode": Input(node, State, "mavros/state", self._take_state),
            "position": Input(node, Odometry, "mavros/local_position/odom", self._take_odometry),
            "landed state": Input(node, ExtendedState, "mavros/extended_state", self._take_landed),
        }
        Input(node, NavSatFix, "mavros/global_position/global", self._take_fix, warns=False)
        self._setpoints = node.create_publisher(PositionTarget, "mavros/setpoint_raw/local", 1)
        self._set_mode: Any = node.create_client(SetMode, "mavros/set_mode")
        self._takeoff: Any = node.create_client(CommandTOL, "mavros/cmd/takeoff")
        self._interval: Any = node.create_client(MessageInterval, "mavros/set_message_interval")
        self._streams = StreamRequests(vehicle)

    @property
    def trouble(self) -> str:
        quiet = self._inputs[self._vehicle.missing(now_of(self._node)) or "mode"]
        return f"{quiet.trouble} Check that MAVROS runs and is connected, and see {quiet.topic}.".strip()

    def poll(self, now: float) -> None:
        if self._interval.service_is_ready():
            for number, rate in self._streams.due(now).items():
                self._interval.call_async(MessageInterval.Request(message_id=number, message_rate=rate))

    def offer(self, target: FlightSetpoint) -> None:
        if self._vehicle.mode.px4:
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
        self._takeoff.call_async(CommandTOL.Request(altitude=LIFT_HEIGHT))

    def land(self) -> None:
        mode = "AUTO.LAND" if self._vehicle.mode.px4 else "LAND"
        self._set_mode.call_async(SetMode.Request(custom_mode=mode))

    def _take_state(self, message: Any) -> None:
        if message.connected:
            offboard, px4 = message.mode in ("OFFBOARD", "GUIDED"), message.mode.startswith(_PX4_MODES)
            self._vehicle.take_mode(FlightMode(offboard, message.armed, px4), now_of(self._node))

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
