"""A simulated drone that the real node flies to and fro. It owns the clock, and can lose its messages."""

from __future__ import annotations

import math
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from live import NAMESPACE, Link
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros import Setpoint, Status
from camplan_ros.files.scene import Scene
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.simulator.flight import SETPOINT_LIFE
from camplan_ros.ros.simulator.vehicle_node import cloud_message, odometry_message
from camplan_ros.sim.simulation import Simulation

_ROUNDING = 1.001  # of a limit
_NEAR = 0.4  # metres from the goal at which it turns back


@dataclass
class Tally:
    """What has been seen of the setpoints, previews included, and of the vehicle."""

    setpoints: int = 0
    not_finite: int = 0
    peaks: np.ndarray = field(default_factory=lambda: np.zeros(3))  # each as a share of its limit
    clearance: float = math.inf

    def breaches(self) -> list[str]:
        peaks = zip(("speed", "acceleration", "yaw rate"), self.peaks, strict=True)
        found = [f"{name} at {peak:.1%} of its limit" for name, peak in peaks if peak > _ROUNDING]
        found += [f"{self.not_finite} setpoints were not finite"] if self.not_finite else []
        return found + ([f"contact, {-self.clearance:.2f} m deep"] if self.clearance <= 0 else [])


class Wire:
    """Loses the share `loss` of its messages, and holds the others for `delay` seconds, in their order."""

    def __init__(self, publisher: Publisher) -> None:
        self.loss = self.delay = 0.0
        self._publisher, self._random = publisher, random.Random(0)
        self._held: deque[tuple[float, Any]] = deque()

    def carry(self, messages: list[Any], now: float) -> None:
        self._held.extend((now, message) for message in messages if self._random.random() >= self.loss)
        while self._held and self._held[0][0] + self.delay <= now:
            self._publisher.publish(self._held.popleft()[1])


class Shuttle:
    """The clock reads `epoch` plus the simulation's time. `progress` is the metres gained on all goals."""

    def __init__(self, scene: Scene, link: Link) -> None:
        self.link, self.simulation, self.tally = link, Simulation(scene), Tally()
        self.epoch, self.progress = 1e5, 0.0
        self.odometry = Wire(link.odom)
        self.clouds = Wire(link.node.create_publisher(PointCloud2, f"{NAMESPACE}/points", 2))
        self._clock = link.node.create_publisher(Clock, f"{NAMESPACE}/clock", 1)
        self._ends, vehicle = deque([scene.goal, scene.start]), scene.config.vehicle
        self._limits = np.array([vehicle.max_speed, vehicle.max_acceleration, vehicle.max_yaw_rate])
        self._period, self._due = 1 / scene.config.control.rate, time.monotonic()
        self._newest: tuple[float, np.ndarray] | None = None  # the simulation's time, and a row of `_numbers`
        link.on_setpoint(self._take)

    def send_goal(self) -> None:
        self.link.send_target(self._ends[0], self.epoch + self.simulation.time)

    def fly(self, seconds: float, until: Callable[[], object] = lambda: False) -> float:
        """Returns the simulated seconds that passed before `until` held, or inf."""
        began = self.simulation.time
        while not until():
            if self.simulation.time > began + seconds:
                return math.inf
            self._step()
        return self.simulation.time - began

    def _step(self) -> None:
        simulation, now = self.simulation, self.simulation.time
        self._clock.publish(Clock(clock=header_at(self.epoch + now, "").stamp))
        self.odometry.carry([odometry_message(simulation, self.epoch)], now)
        self.clouds.carry(
            [cloud_message(s, simulation.sensor.model, self.epoch) for s in simulation.new_scans()], now
        )
        # When this process has been kept waiting, the clock falls behind; it does not race to catch up.
        self._due = max(self._due + self._period, time.monotonic() + self._period / 2)
        while (left := self._due - time.monotonic()) > 0:
            self.link.listen(left)
        before = math.dist(simulation.vehicle.position, self._ends[0])
        simulation.advance(self._carried_setpoint())
        after = math.dist(simulation.vehicle.position, self._ends[0])
        self.progress += before - after
        self.tally.clearance = min(self.tally.clearance, simulation.clearance())
        if after < _NEAR:
            self._ends.rotate()
            self.send_goal()

    def _take(self, message: MultiDOFJointTrajectory) -> None:
        rows, tally, stamp = (
            np.array([_numbers(point) for point in message.points]),
            self.tally,
            message.header.stamp,
        )
        tally.setpoints += 1
        if not np.isfinite(rows).all():
            tally.not_finite += 1
            return
        tally.peaks = np.maximum(tally.peaks, np.linalg.norm(rows[:, 1:4], axis=2).max(axis=0) / self._limits)
        made = stamp.sec + stamp.nanosec / 1e9 - self.epoch
        if abs(made - self.simulation.time) < 1:  # Any other was made before the clock jumped.
            self._newest = made, rows[0]

    def _carried_setpoint(self) -> Setpoint | None:
        """As an autopilot does, carry the newest forward for a moment, and then hold."""
        if self._newest is None:
            return None
        made, (position, velocity, acceleration, (_, _, yaw_rate), (_, _, yaw)) = self._newest
        age = min(self.simulation.time - made, SETPOINT_LIFE)
        alive = age < SETPOINT_LIFE
        return Setpoint(
            position=position + (velocity + acceleration * age / 2) * age,
            velocity=(velocity + acceleration * age) * alive,
            acceleration=acceleration * alive,
            yaw=yaw + yaw_rate * age,
            yaw_rate=yaw_rate * alive,
            twist=np.zeros(4),
            status=Status.MOVING,
            reason="",
        )


def _numbers(point: Any) -> list[Any]:
    """Position, velocity, acceleration, angular velocity, and the rotation as a vector along z."""
    pose, twist = point.transforms[0], point.velocities[0]
    vectors = pose.translation, twist.linear, point.accelerations[0].linear, twist.angular
    return [*((v.x, v.y, v.z) for v in vectors), (0, 0, 2 * math.atan2(pose.rotation.z, pose.rotation.w))]
