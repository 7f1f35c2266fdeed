"""The stand-in's end of a MAVLink link, on a loopback port of its own."""

import math
import socket
from contextlib import suppress

import pytest

mavlink = pytest.importorskip("pymavlink.dialects.v20.ardupilotmega", reason="needs the `mavlink` extra")

PX4_MODES = {"pilot": 3 << 16, "offboard": 6 << 16, "land": 4 << 16 | 6 << 24, "failsafe": 4 << 16 | 3 << 24}
COPTER_MODES = {"pilot": 5, "offboard": 4, "land": 9}


class MavlinkEnd:
    """Its heartbeat comes once a second unless it is asked for, and other streams only then."""

    adapter = "mavlink"
    pose_age = 0.001  # seconds

    def __init__(self, vehicle, _node=None, system=1, kind=mavlink.MAV_TYPE_QUADROTOR):
        self.vehicle, self.kind, self.streams, self.is_cut = vehicle, kind, set(), False
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self.link = f"udpout:127.0.0.1:{self.socket.getsockname()[1]}"
        self.arguments = ["-p", f"link:={self.link}"]
        self.peer, self.mav, self.ticks = None, mavlink.MAVLink(self, system, 1), 0
        self.booted_for = 321.0  # seconds at the test's time 0

    def restart_clock(self):
        self.booted_for -= 1.0

    def write(self, data):
        if self.peer and not self.is_cut:
            self.socket.sendto(data, self.peer)

    def report(self):
        vehicle, self.ticks = self.vehicle, self.ticks + 1
        position, attitude, velocity, rates = vehicle.estimate()
        stamp = round((self.booted_for + vehicle.time) * 1e3)
        if self.ticks % (5 if mavlink.MAVLINK_MSG_ID_HEARTBEAT in self.streams else 50) == 0:
            firmware, modes = (12, PX4_MODES) if vehicle.px4 else (3, COPTER_MODES)
            mode = 1 + 128 * vehicle.armed, modes[vehicle.mode], vehicle.system_status
            self.mav.heartbeat_send(self.kind, firmware, *mode)
        if self.ticks % 10 == 0:
            flags = 831 if vehicle.has_estimate else 165
            if vehicle.px4 and mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS in self.streams:
                self.mav.estimator_status_send(stamp, flags, *[0.0] * 8)
            elif not vehicle.px4 and mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT in self.streams:
                self.mav.ekf_status_report_send(flags, *[0.0] * 5)
        if mavlink.MAVLINK_MSG_ID_ATTITUDE in self.streams:
            roll, yaw = math.atan2(*attitude[2, 1:]), math.atan2(attitude[1, 0], attitude[0, 0])
            self.mav.attitude_send(stamp, roll, -math.asin(attitude[2, 0]), yaw, *rates)
        if mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED in self.streams:
            self.mav.local_position_ned_send(stamp, *position, *velocity)
        if mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE in self.streams and self.ticks % 10 == 0:
            self.mav.extended_sys_state_send(0, 1 if vehicle.landed else 2)

    def listen(self):
        with suppress(BlockingIOError):
            while True:
                data, self.peer = self.socket.recvfrom(2048)
                for message in self.mav.parse_buffer(data) if not self.is_cut else ():
                    self.obey(message)

    def obey(self, m):
        if m.get_type() == "HEARTBEAT":
            return
        assert (m.target_system, m.target_component) == (self.mav.srcSystem, 1)
        if m.get_type() == "SET_POSITION_TARGET_LOCAL_NED":
            assert (m.coordinate_frame, m.type_mask) == (1, 0)
            self.vehicle.signal_at = self.vehicle.time
            self.vehicle.take_target(
                (m.x, m.y, m.z), (m.vx, m.vy, m.vz), (m.afx, m.afy, m.afz), m.yaw, m.yaw_rate
            )
        elif m.get_type() == "PARAM_REQUEST_READ":
            if m.param_id in self.vehicle.parameters:
                self.mav.param_value_send(m.param_id.encode(), self.vehicle.parameters[m.param_id], 9, 999, 0)
        elif m.command in (mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES):
            self.mav.autopilot_version_send(
                0, self.vehicle.flight_sw_version, 0, 0, 0, *[[0] * 8] * 3, 0, 0, 0
            )
        elif m.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            self.streams.add(m.param1)
        elif m.command == mavlink.MAV_CMD_NAV_TAKEOFF:
            is_accepted = self.vehicle.take_off(m.param7)
            self.mav.command_ack_send(m.command, mavlink.MAV_RESULT_FAILED * (not is_accepted))
        else:
            land = (1, 4, 6) if self.vehicle.px4 else (1, 9, 0)
            assert (m.command, m.param1, m.param2, m.param3) == (mavlink.MAV_CMD_DO_SET_MODE, *land)
            self.vehicle.land()

    def close(self):
        self.socket.close()
