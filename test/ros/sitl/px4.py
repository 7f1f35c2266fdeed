"""PX4 on its built-in simulator, SIH."""

import math
import os
import subprocess

import numpy as np
from firmware import HOME, Firmware, degrees_of, mavlink
from scipy.spatial.transform import Rotation
from stand_in import TICK

_MODES = {"pilot": (3, 0), "offboard": (6, 0), "land": (4, 6), "return": (4, 5)}
_STREAMS = {"ATTITUDE": 100, "HIL_STATE_QUATERNION": 100, "HEARTBEAT": 10, "ESTIMATOR_STATUS": 2}
_PARAMETERS = {
    "SDLOG_MODE": -1,
    "COM_RC_IN_MODE": 1,
    "UXRCE_DDS_SYNCT": 0,
    "COM_LOW_BAT_ACT": 2,
    "EKF2_EV_CTRL": 14,
    "EKF2_HGT_REF": 3,
    "EKF2_EVV_NOISE": 0.03,
    "EKF2_EVP_NOISE": 0.03,
    "EKF2_EVA_NOISE": 0.05,
    "EKF2_ACC_NOISE": 1.0,
    "EKF2_GYR_NOISE": 0.05,
    "COM_RC_LOSS_T": 5.0,  # seconds; its pilot is a busy test
    "SIH_KDV": 0.2,  # a small quadrotor's drag; the default is five times that
}
_MOST_LAG = 0.15  # seconds
_GROUND_STATION, _COMPANION, _AGENT = 18570, 14580, 8888  # the first instance's ports


class Px4(Firmware):
    """It is told its true velocity, height and heading, as by visual odometry: SIH's sensors are very noisy.

    It runs in real time, and wants the machine to itself. Its threads wake each other with SIGCONT, which
    stopping the process would discard.
    """

    px4, truth, modes, streams = True, "HIL_STATE_QUATERNION", _MODES, _STREAMS
    accuracy, has_vision = 0.7, True  # metres by which its estimate may be off

    def advance(self):
        """A test that has fallen behind, as at the start, leaps to the present."""
        self._read_pilots_link()
        self.ticks = (
            max(self.ticks, math.floor((self._truths[-1][0] - _MOST_LAG) / TICK))
            if self._truths
            else self.ticks
        )
        super().advance()
        if self.has_vision:
            frame, wxyz = (
                mavlink.MAV_FRAME_LOCAL_NED,
                np.roll(Rotation.from_matrix(self.attitude).as_quat(), 1),
            )
            motion, unstated = (*self.position, wxyz, *self.velocity, 0, 0, 0), [math.nan] * 21
            self.pilot.mav.odometry_send(
                0, frame, frame, *motion, unstated, unstated, 0, mavlink.MAV_ESTIMATOR_TYPE_VIO, 100
            )

    def reset_estimator(self):
        """Its origin moves by 3 m."""
        latitude, longitude = (round(1e7 * each) for each in degrees_of(3, 0))
        self.pilot.mav.set_gps_global_origin_send(self.system, latitude, longitude, round(1e3 * HOME[2]))

    def drain_battery(self):
        self.set("SIM_BAT_DRAIN", 5.0)
        self.set("SIM_BAT_MIN_PCT", 6.0)

    def lose_position(self):
        self.has_vision = False
        self.set("SIM_GPS_USED", 0)

    def set_fence(self, radius):
        self.set("GF_MAX_HOR_DIST", float(radius))
        self.set("GF_ACTION", 3)

    def set_limits(self, speed, climb_speed, tilt):
        for name, value in (("XY_VEL_MAX", speed), ("Z_VEL_MAX_UP", climb_speed), ("TILTMAX_AIR", tilt)):
            self.set(f"MPC_{name}", float(value))

    def _prepare(self, binary, instance, parameters):
        self.system, self._ground = instance + 1, HOME[2]
        self.arguments += ["-p", f"system_id:={self.system}"]
        self.pilot.peer = "127.0.0.1", _GROUND_STATION + instance
        self.companion.peer = "127.0.0.1", _COMPANION + instance
        settings = {
            "SYS_AUTOSTART": 10040,
            **dict(zip(("HOME_LAT", "HOME_LON", "HOME_ALT"), HOME, strict=True)),
            "UXRCE_DDS_PORT": _AGENT + instance,
            "UXRCE_DDS_NS": self.namespace.lstrip("/"),
            **{f"PARAM_{name}": value for name, value in (_PARAMETERS | parameters).items()},
        }
        environment = os.environ | {f"PX4_{name}": str(value) for name, value in settings.items()}
        return [binary, "-d", "-i", str(instance), "-w", self.folder, binary.parents[1] / "etc"], environment

    def _is_ready(self):
        estimator = self.newest.get("ESTIMATOR_STATUS")
        is_placed = estimator and estimator.flags & mavlink.ESTIMATOR_POS_HORIZ_ABS
        return is_placed and self.newest["HEARTBEAT"].system_status == mavlink.MAV_STATE_STANDBY

    def _move_sticks(self):
        forward, right, down = self.stick
        throttle = 500 - 500 * down if self.armed else 0
        self.pilot.mav.manual_control_send(
            self.system, *map(int, (1e3 * forward, 1e3 * right, throttle)), 0, 0
        )

    @staticmethod
    def _number(main, sub):
        return main << 16 | sub << 24

    @staticmethod
    def _truth_of(m):
        return (
            m.lat / 1e7,
            m.lon / 1e7,
            m.alt / 1e3,
            np.array([m.vx, m.vy, m.vz]) / 100,
            m.attitude_quaternion,
        )


class Px4OverDds(Px4):
    """Through MicroXRCEAgent."""

    adapter, pose_age = "px4", 0.2

    def __init__(self, binary, folder, instance, *others):
        with (folder / "agent.log").open("w") as log:
            command = [os.environ["XRCE_AGENT"], "udp4", "--port", str(_AGENT + instance)]
            self._agent = subprocess.Popen(command, stdout=log, stderr=log)
        super().__init__(binary, folder, instance, *others)
        self.arguments = []

    def close(self):
        super().close()
        self._agent.kill()
        self._agent.wait()
