"""PX4 or ArduPilot Copter over MAVLink. Importing this needs pymavlink."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.spatial.transform import Rotation

from camplan_ros.ros.autopilots.autopilot_state import ALARMED, AutopilotState, FlightMode
from camplan_ros.ros.autopilots.frames import FlightSetpoint, PoseEstimate
from camplan_ros.ros.autopilots.link import LIFT_HEIGHT, Polling
from camplan_ros.ros.autopilots.ports import open_port
from camplan_ros.ros.autopilots.settings import AdapterSettings

_PX4_OFFBOARD, _PX4_LAND = 6, (4, 6)  # the main mode; main and sub-mode
_COPTER_GUIDED, _COPTER_LAND = 4, (9,)
_ATTITUDE_AGE = 0.2  # seconds
_ALL_FIELDS = 0


class MavlinkLink:
    """Raises CamplanError if the link cannot be opened."""

    def __init__(
        self, settings: AdapterSettings, vehicle: AutopilotState, clock: Callable[[], float]
    ) -> None:
        self._name, self._vehicle, self._clock = settings.link, vehicle, clock
        self._address = settings.system_id, mavlink.MAV_COMP_ID_AUTOPILOT1
        self._port = open_port(settings.link)
        self._mavlink = mavlink.MAVLink(self._port, settings.system_id, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._mavlink.robust_parsing = True
        self._attitude: Any = None
        self._gps: Any = None
        self._wrong_autopilot = ""
        self._now = self._beat_at = self._heard_at = -math.inf
        self._polling = Polling(vehicle)

    @property
    def trouble(self) -> str:
        if abs(self._now - self._heard_at) < 0.25 and self._vehicle.missing(self._now) != "mode":
            return "The link is up: wait for its estimator, which needs GPS or another source of position."
        silence = f"Check the link {self._name}: its cable or address, and its baud rate."
        return self._port.trouble or self._wrong_autopilot or silence

    def poll(self, now: float) -> None:
        arrivals = self._port.read()
        self._now = self._clock()  # A time from before the reading would bias every later stamp.
        for data, origin in arrivals:
            for message in self._mavlink.parse_buffer(data) or ():
                self._take(message, origin)
        if abs(now - self._beat_at) >= 1.0:
            self._beat_at = now
            kind, firmware = mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID
            self._mavlink.heartbeat_send(kind, firmware, 0, 0, mavlink.MAV_STATE_ACTIVE)
        questions = self._polling.due(self._now)
        for number, rate in questions.streams.items():
            self._command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate)
        for name in questions.parameters:
            self._mavlink.param_request_read_send(*self._address, name.encode(), -1)
        if questions.version:  # A firmware that is too old knows only the second way to ask.
            self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION)
            self._command(mavlink.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES, 1)

    def offer(self, target: FlightSetpoint) -> None:
        if self._vehicle.firmware.is_px4:
            self.send(target)

    def send(self, target: FlightSetpoint) -> None:
        position, velocity, acceleration, yaw, yaw_rate = target.in_ned()
        header = 0, *self._address, mavlink.MAV_FRAME_LOCAL_NED, _ALL_FIELDS
        self._mavlink.set_position_target_local_ned_send(
            *header, *position, *velocity, *acceleration, yaw, yaw_rate
        )

    def lift(self) -> None:
        self._command(mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, LIFT_HEIGHT)

    def land(self) -> None:
        mode = _PX4_LAND if self._vehicle.firmware.is_px4 else _COPTER_LAND
        self._command(mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *mode)

    def close(self) -> None:
        self._port.close()

    def _command(self, command: int, *parameters: float) -> None:
        self._mavlink.command_long_send(*self._address, command, 0, *parameters, *[0] * (7 - len(parameters)))

    def _take(self, message: Any, origin: Any) -> None:
        kind, sender = message.get_type(), (message.get_srcSystem(), message.get_srcComponent())
        if sender != self._address:
            if kind == "HEARTBEAT" and message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
                self._wrong_autopilot = (
                    f"System {sender[0]} is heard, but system_id is {self._address[0]}. Set it."
                )
            return
        self._port.answer(origin)
        self._heard_at = self._now
        if kind == "HEARTBEAT":
            self._take_heartbeat(message)
        elif kind == "ATTITUDE":
            self._attitude = message
        elif kind == "LOCAL_POSITION_NED" and self._attitude:
            self._take_position(message, self._attitude)
        elif kind == "GPS_RAW_INT":
            self._gps = message if message.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX else None
        elif kind == "GLOBAL_POSITION_INT" and self._gps:
            self._vehicle.on_fix(message.lat / 1e7, message.lon / 1e7, self._gps.h_acc / 1e3)
        elif kind == "EXTENDED_SYS_STATE" and message.landed_state != mavlink.MAV_LANDED_STATE_UNDEFINED:
            self._vehicle.take_landed(message.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND, self._now)
        elif kind in ("ESTIMATOR_STATUS", "EKF_STATUS_REPORT"):
            self._vehicle.take_estimator_flags(message.flags, self._now)
        else:
            self._take_answer(kind, message)

    def _take_answer(self, kind: str, message: Any) -> None:
        vehicle = self._vehicle
        if kind == "PARAM_VALUE":
            vehicle.firmware.take_parameter(message.param_id, message.param_value)
        elif kind == "AUTOPILOT_VERSION":
            vehicle.firmware.take_version(message.flight_sw_version)
        elif kind == "COMMAND_ACK" and message.command == mavlink.MAV_CMD_NAV_TAKEOFF:
            is_ours = message.target_component in (0, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
            vehicle.has_refused_take_off |= is_ours and message.result != mavlink.MAV_RESULT_ACCEPTED
        elif kind == "STATUSTEXT" and message.severity <= mavlink.MAV_SEVERITY_NOTICE:
            vehicle.on_warning(message.text)

    def _take_heartbeat(self, message: Any) -> None:
        firmware, mode = self._vehicle.firmware, message.custom_mode
        firmware.autopilot, firmware.kind, self._wrong_autopilot = message.autopilot, message.type, ""
        offboard = (mode >> 16 & 0xFF) == _PX4_OFFBOARD if firmware.is_px4 else mode == _COPTER_GUIDED
        armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
        self._vehicle.take_mode(FlightMode(offboard, armed, message.system_status in ALARMED), self._now)

    def _take_position(self, place: Any, attitude: Any) -> None:
        age = (place.time_boot_ms - attitude.time_boot_ms) / 1e3
        angles = attitude.roll, attitude.pitch, attitude.yaw
        rates = np.array([attitude.rollspeed, attitude.pitchspeed, attitude.yawspeed])
        if abs(age) < _ATTITUDE_AGE and np.isfinite([*angles, *rates]).all():
            rotation = (Rotation.from_euler("xyz", angles) * Rotation.from_rotvec(rates * age)).as_matrix()
            position, velocity = (place.x, place.y, place.z), (place.vx, place.vy, place.vz)
            pose = PoseEstimate.from_ned(place.time_boot_ms / 1e3, position, rotation, velocity, rates)
            self._vehicle.take_pose(pose, self._now)
