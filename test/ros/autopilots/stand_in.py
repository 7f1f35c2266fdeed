"""A multirotor and its autopilot, wholly in north, east, down. It shares no conversion with the package."""

import math

import numpy as np

TICK = 0.02
GRAVITY = np.array([0.0, 0.0, 9.81])
LEGS = 0.2  # metres from the ground, at z = 0, to the position
SPOOL_UP, SIGNAL_LOSS = 4.0, 1.0  # seconds
COPTER_PARAMETERS = {
    "WPNAV_SPEED": 1000.0,
    "WPNAV_SPEED_UP": 250.0,
    "WPNAV_SPEED_DN": 150.0,
    "WPNAV_ACCEL": 250.0,
    "WPNAV_ACCEL_Z": 100.0,
    "PSC_JERK_XY": 5.0,
    "PSC_JERK_Z": 5.0,
    "ATC_SLEW_YAW": 6000.0,
    "ANGLE_MAX": 3000.0,
    "PSC_ANGLE_MAX": 0.0,
    "GUID_OPTIONS": 0.0,
    "GUID_TIMEOUT": 0.5,
}
PX4_PARAMETERS = {
    "MPC_XY_VEL_MAX": 12.0,
    "MPC_Z_VEL_MAX_UP": 3.0,
    "MPC_Z_VEL_MAX_DN": 1.5,
    "MPC_ACC_HOR": 3.0,
    "MPC_ACC_UP_MAX": 4.0,
    "MPC_ACC_DOWN_MAX": 3.0,
    "MPC_JERK_AUTO": 4.0,
    "MPC_TILTMAX_AIR": 45.0,
}
NED_FROM_ENU = np.array([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
FRD_FROM_FLU = np.diag([1.0, -1.0, -1.0])


def about_down(angle):
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


class Multirotor:
    """It has a true `position`, `velocity` and `attitude`."""

    @property
    def speed(self):
        return np.linalg.norm(self.velocity)

    @property
    def in_enu(self):
        """The true 4x4 pose, with z up and a body of forward, left, up."""
        pose = np.eye(4)
        pose[:3, :3] = NED_FROM_ENU.T @ self.attitude @ FRD_FROM_FLU
        pose[:3, 3] = NED_FROM_ENU.T @ self.position
        return pose


class StandIn(Multirotor):
    """`mode` is pilot, offboard, land or failsafe. Its state is the truth; `estimate` is what it reports.

    As PX4, it enters Offboard only with a signal, fails safe without, and takes off for a target above it.
    As ArduPilot, it stays in Guided, and takes off only on a command, which any setpoint ends. It limits
    its jerk, and flies on at the last velocity for GUID_TIMEOUT. Both report a position that is not valid.
    """

    def __init__(self, px4=True, height=LEGS, yaw=0.3):
        self.px4, self.time = px4, 0.0
        self.position, self.yaw, self.yaw_rate = np.array([0.0, 0.0, -height]), yaw, 0.0
        self.velocity, self.acceleration, self.stick = np.zeros((3, 3))
        self.landed = height <= LEGS
        self.mode, self.armed = "pilot", not self.landed
        self.origin, self.heading_error, self.resets = np.zeros(3), 0.0, 0
        self.target, self.signal_at, self.climbs_to, self.spooled = None, -math.inf, None, 0.0
        self.tied_down, self.has_estimate, self.refuses = False, True, False
        self.parameters = dict(PX4_PARAMETERS if px4 else COPTER_PARAMETERS)
        self.version = (1, 16) if px4 else (4, 7)
        self.commands, self.targets = [], []

    @property
    def has_signal(self):
        return self.time - self.signal_at < SIGNAL_LOSS

    @property
    def attitude(self):
        """The 3x3 rotation of a body of forward, right, down, which leans along its thrust."""
        x, y, z = (GRAVITY - self.acceleration) @ about_down(self.yaw)
        forward, down = np.array([z, 0, -x]), np.array([x, y, z])
        axes = np.column_stack([forward, [-x * y, x * x + z * z, -y * z], down])
        return about_down(self.yaw) @ (axes / np.linalg.norm(axes, axis=0))

    @property
    def flight_sw_version(self):
        return self.version[0] << 24 | self.version[1] << 16

    @property
    def system_status(self):
        return 5 if self.mode == "failsafe" else 4

    def estimate(self):
        """Position, attitude, velocity and body rates."""
        attitude = self.attitude
        rates = attitude[2] * self.yaw_rate
        return self.position + self.origin, about_down(self.heading_error) @ attitude, self.velocity, rates

    def reset_estimator(self, step, turn=0.0):
        """North stays north: only its heading turns."""
        self.origin, self.heading_error = self.origin + step, self.heading_error + turn
        self.resets += 1

    def switch_to_offboard(self):
        if self.has_signal or not self.px4:
            self.mode, self.armed, self.target = "offboard", True, None

    def take_target(self, position, velocity, acceleration, yaw, yaw_rate):
        assert np.isfinite([*position, *velocity, *acceleration, yaw, yaw_rate]).all()
        assert abs(yaw) <= math.pi + 1e-6
        if self.mode == "offboard":
            vectors = np.array([np.subtract(position, self.origin), velocity, acceleration])
            self.target, self.climbs_to = (*vectors, yaw - self.heading_error, yaw_rate), None
            self.targets.append(self.target)

    def take_off(self, height):
        self.commands.append("takeoff")
        if is_accepted := self.mode == "offboard" and self.landed and not (self.px4 or self.refuses):
            self.climbs_to = self.position[2] - height
        return is_accepted

    def land(self):
        self.commands.append("land")
        self.mode = self.mode if self.refuses else "land"

    def advance(self):
        self.time += TICK
        if self.px4 and self.mode == "offboard" and not self.has_signal:
            self.mode = "failsafe"
        if self.landed:
            self._spool()
        else:
            self._fly(*self._wanted())

    def _spool(self):
        above = self.target and (self.target[0][2] < self.position[2] or self.target[1][2] < 0)
        wants_up = self.mode == "offboard" and (above if self.px4 else self.climbs_to is not None)
        self.spooled = self.spooled + TICK if wants_up else 0.0
        self.landed = self.spooled < SPOOL_UP or self.tied_down
        self.armed &= self.mode != "land"

    def _wanted(self):
        """The acceleration and the yaw rate."""
        if self.mode == "offboard" and self.climbs_to is not None:
            return 2 * (np.array([0.0, 0.0, self.climbs_to - self.position[2]]) - self.velocity), 0.0
        if self.mode == "offboard" and self.target:
            position, velocity, acceleration, yaw, yaw_rate = self.target
            if not self.px4 and (age := self.time - self.signal_at) > 1.5 * TICK:
                flown = min(age, self.parameters["GUID_TIMEOUT"])
                position, velocity, acceleration = position + velocity * flown, velocity * (flown == age), 0.0
            stiffness, damping = (4, 4) if self.px4 else (1, 2)
            feedback = stiffness * (position - self.position) + damping * (velocity - self.velocity)
            return acceleration + feedback, yaw_rate + 4 * math.remainder(yaw - self.yaw, math.tau)
        velocity = {"pilot": self.stick, "land": np.array([0.0, 0.0, 0.7])}.get(self.mode, 0.0)
        return 2 * (velocity - self.velocity), 0.0

    def _fly(self, acceleration, yaw_rate):
        change = 0.2 * (acceleration - self.acceleration)
        most = self.parameters.get("PSC_JERK_XY", math.inf) * TICK
        self.acceleration = self.acceleration + change / max(np.linalg.norm(change) / most, 1.0)
        self.position = self.position + (self.velocity + self.acceleration * TICK / 2) * TICK
        self.velocity = self.velocity + self.acceleration * TICK
        self.yaw_rate += 0.2 * (yaw_rate - self.yaw_rate)
        self.yaw += self.yaw_rate * TICK
        if self.position[2] > -LEGS:
            self.position[2], self.yaw_rate = -LEGS, 0.0
            self.velocity, self.acceleration = np.zeros((2, 3))
            self.landed = self.mode != "offboard"  # A land detector is slow to trust a target's thrust.
