"""A Navigator in closed loop with the simulator, whose setpoints are held to their limits on every tick."""

import math
from dataclasses import replace

import numpy as np

from camplan_ros import Navigator
from camplan_ros.files.scene import Scene
from camplan_ros.sim.flight import FollowScore
from camplan_ros.sim.simulation import Simulation


def unchanged(value):
    return value


def box(center, size):
    return {"box": {"center": list(center), "size": list(size)}}


def pole(x, y, radius=0.2, height=5):
    return {"cylinder": {"base": [x, y, 0], "radius": radius, "height": height}}


def room(x, y, width, height=4):
    """Four walls round a square."""
    half = width / 2
    return [
        *(box((x + side, y, height / 2), (0.2, width + 0.2, height)) for side in (-half, half)),
        *(box((x, y + side, height / 2), (width + 0.2, 0.2, height)) for side in (-half, half)),
    ]


class Loop:
    """With `subject={...}`, as in a scene file, it follows that in place of flying to `goal`.

    `yaw` is that of the start, in radians. A wheeled vehicle starts on the ground, whatever `start` says.
    """

    def __init__(self, goal=(8, 0, 1.5), start=(0, 0, 1.5), *, yaw=0.0, go=True, sensor=None, **scene):
        scene.setdefault("start_yaw_degrees", math.degrees(yaw))
        scene["parameters"] = {"sensor.max_range": 12} | scene.get("parameters", {})
        sensor = sensor or {}
        scene |= {"start": list(start), "sensor": sensor if "device" in sensor else {"columns": 240} | sensor}
        self.scene = Scene.from_dict(scene if "subject" in scene else scene | {"goal": list(goal)})
        self.simulation, self.navigator = Simulation(self.scene), Navigator(self.scene.config)
        self.setpoints, self.track, self.clearances = [], [], []
        self.watch = FollowScore(self.scene.config.target.distance)
        if go and not self.scene.subject:
            self.navigator.set_target(goal, 0.0)

    @property
    def setpoint(self):
        return self.setpoints[-1]

    @property
    def position(self):
        return self.simulation.vehicle.position

    @property
    def yaw(self):
        return self.simulation.vehicle.yaw

    @property
    def twists(self):
        return np.array([setpoint.twist for setpoint in self.setpoints])

    @property
    def statuses(self):
        return {setpoint.status for setpoint in self.setpoints}

    @property
    def subject_position(self):
        return self.simulation.subject.place_at(self.simulation.time)

    def run(
        self,
        seconds,
        *,
        until=None,
        points=unchanged,
        updates=unchanged,
        state=None,
        stuck=False,
        obey=unchanged,
    ):
        """`points` may alter a scan, and `updates` a subject's (position, stamp), or withhold it with None.

        `state` replaces the odometry, and `obey` alters the twist on its way to the wheels.
        """
        simulation = self.simulation
        for _ in range(round(seconds * self.scene.config.control.rate)):
            for scan in simulation.new_scans():
                if (altered := points(scan.points)) is not None:
                    times = scan.times if len(altered) == len(scan.points) else None
                    self.navigator.observe(altered, scan.world_from_sensor, scan.stamp, times=times)
            for update in simulation.new_updates():
                if (altered := updates(update)) is not None:
                    self.navigator.set_target(*altered)
            self.setpoints.append(self.navigator.step(state or simulation.odometry(), simulation.time))
            check_limits(
                self.scene.config.vehicle,
                1 / self.scene.config.control.rate,
                self.setpoints[-2:][0],
                self.setpoint,
            )
            simulation.advance(None if stuck else replace(self.setpoint, twist=obey(self.setpoint.twist)))
            self.track.append(self.position)
            self.clearances.append(simulation.clearance())
            if simulation.subject:
                axis = self.setpoint.gaze.world_from_camera[:3, 0]
                self.watch.log(self.subject_position - self.position, axis, simulation.sees_subject())
            if self.setpoint.status is until:
                break
        return self


def check_limits(vehicle, period, last, now):
    (_check_wheels if vehicle.wheeled else _check_flight)(vehicle, period, last, now)


def _check_wheels(vehicle, period, last, now):
    forward, left, up, yaw_rate = now.twist
    assert up == 0
    assert left == 0 or vehicle.kind == "omni"
    assert math.hypot(forward, left) <= 1.001 * vehicle.max_speed
    assert -forward <= 1.001 * vehicle.max_reverse_speed + 1e-9
    assert abs(yaw_rate) <= 1.001 * vehicle.max_yaw_rate
    assert abs(yaw_rate) * vehicle.min_turning_radius <= 1.001 * abs(forward) + 1e-6
    assert math.dist(now.twist[:2], last.twist[:2]) <= 1.01 * vehicle.max_acceleration * period


def _check_flight(vehicle, period, last, now):
    assert np.linalg.norm(now.velocity) <= 1.005 * vehicle.max_speed
    assert np.linalg.norm(now.twist[:3]) <= 1.001 * vehicle.max_speed
    assert np.linalg.norm(now.acceleration) <= 1.005 * vehicle.max_acceleration
    assert max(abs(now.yaw_rate), abs(now.twist[3])) <= vehicle.max_yaw_rate + 1e-9
    carried = last.position + (last.velocity + now.velocity) / 2 * period
    assert math.dist(now.position, carried) <= vehicle.max_acceleration * period**3
    assert math.dist(now.velocity, last.velocity) <= 1.01 * vehicle.max_acceleration * period
    assert math.dist(now.acceleration, last.acceleration) <= 7 * vehicle.max_acceleration * period
    assert abs(math.remainder(now.yaw - last.yaw, math.tau)) <= 1.01 * vehicle.max_yaw_rate * period
