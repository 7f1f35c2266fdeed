"""A Controller, the adapter's logic and a mock autopilot in lock-step, with MAVLink between them."""

import math

import numpy as np
from mavlink_end import MavlinkEnd
from scipy.spatial.transform import Rotation
from stand_in import TICK, StandIn

from camplan_ros import Config, VehicleState
from camplan_ros.control.controller import Controller
from camplan_ros.ros.autopilots.alignment import Alignment
from camplan_ros.ros.autopilots.autopilot_state import AutopilotState
from camplan_ros.ros.autopilots.frames import FlightSetpoint, PoseEstimate
from camplan_ros.ros.autopilots.mavlink import MavlinkLink
from camplan_ros.ros.autopilots.offboard import OffboardStateMachine, Phase
from camplan_ros.ros.autopilots.planner_state import PlannerState
from camplan_ros.ros.autopilots.settings import AdapterSettings
from camplan_ros.ros.autopilots.watchdog import Watchdog
from camplan_ros.world.snapshot import Snapshot

CONFIG = Config.from_dict({"sensor.required": False, "vehicle.max_speed": 3.0})
OFFSETS = np.linspace(0.0, 1.0, 6)


def transform(position=(0, 0, 0), roll=0.0, yaw=0.0):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xz", [roll, yaw]).as_matrix(), position
    return pose


class Bench:
    """With `own_from_enu` the Controller flies on odometry at 10 Hz in that frame, of a sensor at `mount`."""

    def __init__(self, *, own_from_enu=None, mount=None, end=None, **vehicle):
        self.drone = StandIn(**vehicle)
        self.end = MavlinkEnd(self.drone, **end or {})
        self.own_from_enu, self.mount = own_from_enu, np.eye(4) if mount is None else mount
        self.vehicle, self.planner = (
            AutopilotState(),
            PlannerState(None if own_from_enu is None else Alignment()),
        )
        self.link = MavlinkLink(AdapterSettings(link=self.end.link), self.vehicle, lambda: self.now)
        self.watchdog = Watchdog(self.vehicle, self.planner, self.link)
        self.offboard = OffboardStateMachine(self.vehicle, self.planner, self.link)
        self.controller, self.limits, self.resumes, self.cancels = Controller(CONFIG), "", 0, 0
        self.task, self.requests, self.planner_runs, self.clock = "none", 0, True, 1000.0
        self.odometry, self.setpoint, self.takes_limits = None, None, True
        self.statuses, self.track, self.accelerations = set(), [], []

    @property
    def phase(self):
        return self.offboard.phase

    @property
    def now(self):
        return self.clock + self.drone.time

    def ask(self, task, *goal):
        acts = {
            "takeoff": self.controller.take_off,
            "land": self.controller.land,
            "none": self.controller.cancel,
        }
        acts.get(task, lambda: self.controller.set_target(goal, self.now))()
        self.task, self.requests = task, self.requests + 1
        self.cancels += task == "none"

    def resume(self):
        self.controller.resume()
        self.resumes += 1
        return self

    def engage(self):
        self.until(lambda: self.phase is Phase.READY).run(0.1)
        self.drone.switch_to_offboard()
        return self.until(lambda: self.offboard.is_steering)

    def cruise(self):
        """At full speed to the east."""
        self.engage().ask("goal", 60, 0, 1.5)
        return self.until(lambda: self.drone.speed > 2.9).run(1.0)

    def fly_by_hand(self, velocity, seconds):
        """The pilot takes over, flies north, east and down at `velocity`, and comes to a hover."""
        self.drone.mode, self.drone.stick = "pilot", np.array(velocity, float)
        self.run(seconds).drone.stick = np.zeros(3)
        return self.run(3)

    def carry(self, north, turn=0.0):
        for _ in range(200):
            self.drone.position[0] += north / 200
            self.drone.yaw += turn / 200
            self.tick()
        return self.run(1)

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.tick()
        return self

    def until(self, condition, patience=20.0):
        deadline = self.drone.time + patience
        while not condition():
            assert self.drone.time < deadline, (self.phase, self.offboard.cause, self.setpoint)
            self.tick()
        return self

    def forget(self):
        self.statuses, self.track, self.accelerations = set(), [], []
        self.drone.targets.clear()

    def tick(self):
        self.drone.advance()
        self.end.report()
        fault = self.watchdog.check(self.now)
        self._measure()
        if self.odometry and self.planner_runs:
            self._plan()
        self.offboard.tick(self.now, fault)
        self.end.listen()
        self.track.append(self.drone.in_enu[:3, 3])
        self.accelerations.append(np.linalg.norm(self.drone.acceleration))

    def close(self):
        self.link.close()
        self.end.close()

    def _measure(self):
        if self.own_from_enu is None:
            self.odometry = self.vehicle.pose_at(self.now) or self.odometry
        elif self.end.ticks % 5 == 0:
            pose = self.own_from_enu @ self.drone.in_enu @ self.mount
            north, east, down = self.drone.velocity
            velocity = self.own_from_enu[:3, :3] @ [east, north, -down]
            self.odometry = PoseEstimate(self.now, pose[:3, 3], pose[:3, :3], velocity, np.zeros(3))
            if autopilots := self.vehicle.pose_at(self.now):
                self.planner.alignment.compare(self.odometry, autopilots)

    def _plan(self):
        if self.takes_limits and self.limits != self.watchdog.limits:
            self.limits = self.watchdog.limits
            self.controller.reconfigure(CONFIG.within(self.vehicle.firmware.limits))
        is_unasked = self.requests - self.cancels + self.resumes <= self.planner.prompts
        self.controller.manager.is_held = self.offboard.holds_task and is_unasked and self.task != "none"
        pose = self.odometry
        state = VehicleState(pose.position, pose.velocity, pose.yaw, 0.0, pose.stamp)
        self.setpoint = self.controller.step(Snapshot.empty(), state, self.now)
        targets = [
            FlightSetpoint(*knot[:3], *knot[3])
            for knot in zip(*self.controller.preview(OFFSETS), strict=True)
        ]
        self.planner.take_plan(self.now, targets, OFFSETS.tolist(), self.offboard.braking)
        counts = {name: str(getattr(self, name)) for name in ("requests", "resumes", "cancels")}
        values = {
            "status": self.setpoint.status.name,
            "task": self.task,
            "step": self.task,
            "limits": self.limits,
        }
        self.planner.take_status(values | counts, self.now)
        self.statuses.add(values["status"])

    def strayed(self):
        """The farthest that the vehicle has been from where it was at `forget`."""
        return max(math.dist(place, self.track[0]) for place in self.track)
