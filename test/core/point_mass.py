"""Vehicles with no sensor and the plainest controllers, whose odometry can be made to lie."""

import numpy as np

from camplan_ros import Config, Navigator, VehicleState
from camplan_ros.geometry.angles import about_z

TICK = 0.02


class PointMass:
    """It obeys the position under a PD controller, or else the twist. `wind` is in m/s^2."""

    def __init__(self, kind="multirotor", *, by_twist=False, balls=(), floor=-np.inf):
        self.navigator = Navigator(Config.from_dict({"sensor.required": False, "vehicle.kind": kind}))
        self.position, self.velocity = np.array([0.0, 0.0, 2.0 * (kind == "multirotor")]), np.zeros(3)
        self.yaw = self.yaw_rate = self.heading_error = self.now = 0.0
        self.wind, self.shift, self.frozen, self.jammed = np.zeros(3), np.zeros(3), None, False
        self.by_twist, self.balls, self.floor = by_twist or kind != "multirotor", np.array(balls), floor
        self.setpoints = []

    @property
    def setpoint(self):
        return self.setpoints[-1]

    @property
    def places(self):
        return np.array([setpoint.position for setpoint in self.setpoints])

    def odometry(self):
        return VehicleState(
            self.position + self.shift, self.velocity, self.yaw + self.heading_error, self.yaw_rate
        )

    def run(self, seconds, wind=None):
        self.wind = self.wind if wind is None else np.array(wind, float)
        for _ in range(round(seconds / TICK)):
            if len(self.balls):
                self.navigator.observe_spheres(self.balls[:, :3], self.balls[:, 3], None, self.now)
            self.setpoints.append(self.navigator.step(self.frozen or self.odometry(), self.now))
            self.now += TICK
            if not self.jammed:
                self._obey(self.setpoint)
        return self

    def _obey(self, setpoint):
        if self.by_twist:
            push = 10 * (about_z(self.yaw) @ setpoint.twist[:3] - self.velocity)
        else:
            error = setpoint.position - self.position - self.shift
            push = setpoint.acceleration + 4 * error + 4 * (setpoint.velocity - self.velocity)
        self.velocity = self.velocity + (push + self.wind) * TICK
        self.position = self.position + self.velocity * TICK
        self.yaw_rate += 10 * (setpoint.twist[3] - self.yaw_rate) * TICK
        self.yaw += self.yaw_rate * TICK
        if self.position[2] <= self.floor:
            self.position[2], self.velocity = self.floor, np.zeros(3)
