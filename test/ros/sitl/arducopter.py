"""ArduPilot's SITL."""

import fcntl
import os
import signal

import numpy as np
from firmware import A_DEGREE, HOME, Firmware, mavlink

_MODES = {"pilot": (5,), "offboard": (4,), "land": (9,), "return": (6,)}
_STREAMS = {"ATTITUDE": 50, "SIM_STATE": 50, "HEARTBEAT": 10, "SYS_STATUS": 2, "EKF_STATUS_REPORT": 2}
# A calibrated quadcopter with two receivers, set up as docs/hardware.md says.
_PARAMETERS = {
    "FRAME_CLASS": 1,
    "FRAME_TYPE": 0,
    "BATT_MONITOR": 4,
    "SERIAL1_BAUD": 921,
    "LOG_BACKEND_TYPE": 0,
    **{f"INS_ACC{imu}OFFS_{axis}": 0.001 for imu in ("", "2") for axis in "XYZ"},
    **{f"INS_ACC{imu}SCAL_{axis}": 1.001 for imu in ("", "2") for axis in "XYZ"},
    **{f"RC{channel}_{end}": pwm for channel in "1234" for end, pwm in (("MIN", 1000), ("MAX", 2000))},
    "GPS2_TYPE": 1,
    "SIM_GPS2_ENABLE": 1,
    "GPS_AUTO_SWITCH": 0,
    "SIM_GPS2_GLTCH_X": 3.0 / A_DEGREE[0],
    "BATT_LOW_VOLT": 10.5,
    "BATT_LOW_TIMER": 1,
    "BATT_FS_LOW_ACT": 1,
    "GUID_TIMEOUT": 0.5,
}


class ArduCopter(Firmware):
    """It is stopped between ticks, so a slow machine only takes longer."""

    px4, truth, modes, streams = False, "SIM_STATE", _MODES, _STREAMS
    accuracy = 0.5  # metres by which its estimate may be off

    def reset_estimator(self):
        """It goes over to a receiver that is 3 m off."""
        self.set("GPS_PRIMARY", 1)

    def drain_battery(self):
        self.set("SIM_BATT_VOLTAGE", 10.0)

    def lose_position(self):
        self.set("SIM_GPS1_ENABLE", 0)
        self.set("SIM_GPS2_ENABLE", 0)

    def set_fence(self, radius):
        for name, value in (("TYPE", 2), ("RADIUS", radius), ("ACTION", 1), ("ENABLE", 1)):
            self.set(f"FENCE_{name}", value)

    def set_limits(self, speed, climb_speed, tilt):
        for name, value in (("WPNAV_SPEED", speed), ("WPNAV_SPEED_UP", climb_speed), ("ANGLE_MAX", tilt)):
            self.set(name, 100 * value)

    def _start(self):
        """The kernel stops it with each datagram. By the time that a test could, it has run far ahead."""
        super()._start()
        fcntl.fcntl(self.pilot.socket, fcntl.F_SETOWN, self.process.pid)
        fcntl.fcntl(self.pilot.socket, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(self.pilot.socket, fcntl.F_SETFL, os.O_NONBLOCK | os.O_ASYNC)

    def _has_spoken(self):
        self.process.send_signal(signal.SIGCONT)
        return super()._has_spoken()

    def _prepare(self, binary, instance, parameters):
        lines = (f"{name} {value}\n" for name, value in (_PARAMETERS | parameters).items())
        (self.folder / "copter.parm").write_text("".join(lines))
        wires = self.pilot, self.companion
        links = [f"--serial{n}=udpclient:127.0.0.1:{wire.port}" for n, wire in enumerate(wires)]
        home = "--home={},{},{},20".format(*HOME)
        options = ["--model=+", "--speedup=100", f"--instance={instance}", "--defaults=copter.parm"]
        return [binary, *options, home, *links], None

    def _is_ready(self):
        status, estimator = self.newest.get("SYS_STATUS"), self.newest.get("EKF_STATUS_REPORT")
        passes = status and status.onboard_control_sensors_health & mavlink.MAV_SYS_STATUS_PREARM_CHECK
        return passes and estimator and estimator.flags & mavlink.EKF_POS_HORIZ_ABS

    def _move_sticks(self):
        forward, right, down = self.stick
        throttle = 1500 - 500 * down if self.armed else 1000
        channels = 1500 + 500 * right, 1500 - 500 * forward, throttle, 1500
        self.pilot.mav.rc_channels_override_send(1, 1, *map(int, channels), 0, 0, 0, 0)

    @staticmethod
    def _number(mode):
        return mode

    @staticmethod
    def _truth_of(m):
        velocity = np.array([m.vn, m.ve, m.vd])
        return m.lat_int / 1e7, m.lon_int / 1e7, m.alt, velocity, [m.q1, m.q2, m.q3, m.q4]
