"""PX4 over uXRCE-DDS. Every timestamp that is sent is 0, which PX4 replaces by its own time."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
from px4_msgs.msg import (
    OffboardControlMode,
    TrajectorySetpoint,
    VehicleCommand,
    VehicleGlobalPosition,
    VehicleLandDetected,
    VehicleLocalPosition,
    VehicleOdometry,
    VehicleStatus,
)
from rclpy.node import Node

from camplan_ros.errors import CamplanError
from camplan_ros.messages.poses import rotation_of
from camplan_ros.ros.autopilots.autopilot_state import AutopilotState, FlightMode
from camplan_ros.ros.autopilots.firmware import Firmware
from camplan_ros.ros.autopilots.frames import FlightSetpoint, PoseEstimate
from camplan_ros.ros.autopilots.settings import AdapterSettings
from camplan_ros.ros.clock import now_of
from camplan_ros.ros.inputs.subscription import Input

_ONBOARD_COMPUTER = 191
_VERSION = r"_v\d+$"
_LAND = {"param1": 1.0, "param2": 4.0, "param3": 6.0}  # a custom mode: Auto, Land


def _topic(kind: Any, name: str) -> str:
    version = getattr(kind, "MESSAGE_VERSION", 0)
    return f"fmu/{name}_v{version}" if version else f"fmu/{name}"


class Px4Link:
    def __init__(self, node: Node, settings: AdapterSettings, vehicle: AutopilotState) -> None:
        vehicle.firmware = Firmware.of_px4(settings.px4_parameters)
        self._node, self._vehicle, self._system = node, vehicle, 1
        self._inputs = {
            report: Input(node, kind, _topic(kind, name), take)
            for report, kind, name, take in (
                ("mode", VehicleStatus, "out/vehicle_status", self._take_status),
                ("position", VehicleOdometry, "out/vehicle_odometry", self._take_odometry),
                ("landed state", VehicleLandDetected, "out/vehicle_land_detected", self._take_landed),
                (
                    "estimator's status",
                    VehicleLocalPosition,
                    "out/vehicle_local_position",
                    self._take_validity,
                ),
            )
        }
        topic = _topic(VehicleGlobalPosition, "out/vehicle_global_position")
        Input(
            node, VehicleGlobalPosition, topic, lambda it: vehicle.on_fix(it.lat, it.lon, it.eph), warns=False
        )
        self._heartbeats, self._setpoints, self._commands = (
            node.create_publisher(kind, _topic(kind, name), 1)
            for kind, name in (
                (OffboardControlMode, "in/offboard_control_mode"),
                (TrajectorySetpoint, "in/trajectory_setpoint"),
                (VehicleCommand, "in/vehicle_command"),
            )
        )

    @property
    def trouble(self) -> str:
        quiet = self._inputs[self._vehicle.missing(now_of(self._node)) or "mode"]
        plain = re.sub(_VERSION, "", quiet.topic)
        for topic, _ in self._node.get_topic_names_and_types():
            if topic != quiet.topic and re.sub(_VERSION, "", topic) == plain:
                return (
                    f"PX4 has {topic}, but px4_msgs is for {quiet.topic}. Build the firmware's branch of it."
                )
        if quiet.refused and quiet.received == quiet.refused:
            return quiet.trouble
        return (
            f"{quiet.trouble} Check that MicroXRCEAgent runs, that px4_msgs is of the firmware's release, "
            f"and that PX4's dds_topics.yaml has {quiet.topic}."
        ).strip()

    def poll(self, now: float) -> None:
        return

    def offer(self, target: FlightSetpoint) -> None:
        """The heartbeat alone: in any other mode, PX4 would mix our setpoints with its own."""
        self._heartbeats.publish(OffboardControlMode(position=True))

    def send(self, target: FlightSetpoint) -> None:
        self.offer(target)
        ned = target.in_ned()
        message = TrajectorySetpoint(yaw=float(ned.yaw), yawspeed=float(ned.yaw_rate))
        message.position, message.velocity, message.acceleration = np.array(ned[:3], np.float32)
        self._setpoints.publish(message)

    def lift(self) -> None:
        """PX4 takes off on setpoints."""

    def land(self) -> None:
        command = VehicleCommand(command=VehicleCommand.VEHICLE_CMD_DO_SET_MODE, from_external=True, **_LAND)
        command.target_system = command.source_system = self._system
        command.target_component, command.source_component = 1, _ONBOARD_COMPUTER
        self._commands.publish(command)

    def _take_status(self, message: Any) -> None:
        if message.vehicle_type != VehicleStatus.VEHICLE_TYPE_ROTARY_WING:
            raise CamplanError(
                f"Its vehicle_type is {message.vehicle_type}, but must be a multirotor's. "
                "Wheels follow cmd_vel, with no adapter."
            )
        offboard = message.nav_state == VehicleStatus.NAVIGATION_STATE_OFFBOARD
        armed = message.arming_state == VehicleStatus.ARMING_STATE_ARMED
        self._system = message.system_id
        self._vehicle.take_mode(FlightMode(offboard, armed, message.failsafe), now_of(self._node))

    def _take_landed(self, message: Any) -> None:
        self._vehicle.take_landed(message.landed, now_of(self._node))

    def _take_validity(self, message: Any) -> None:
        is_valid = message.xy_valid and message.z_valid and message.v_xy_valid
        self._vehicle.take_validity(is_valid, now_of(self._node))

    def _take_odometry(self, message: Any) -> None:
        """A world of forward, right, down is one of north, east, down with another north."""
        wxyz, velocity = np.array(message.q, float), np.array(message.velocity, float)
        is_finite = np.isfinite([*message.position, *velocity]).all() and 0.9 < math.hypot(*wxyz) < 1.1
        if not (is_finite and message.pose_frame and message.velocity_frame):
            raise CamplanError("It holds no valid estimate. PX4 needs GPS or another source of position.")
        rotation = rotation_of(np.roll(wxyz, -1) / math.hypot(*wxyz))
        if message.velocity_frame == VehicleOdometry.VELOCITY_FRAME_BODY_FRD:
            velocity = rotation @ velocity
        stamp, rates = message.timestamp_sample / 1e6, np.nan_to_num(message.angular_velocity)
        pose = PoseEstimate.from_ned(stamp, message.position, rotation, velocity, rates)
        self._vehicle.take_pose(pose, now_of(self._node), message.reset_counter)
