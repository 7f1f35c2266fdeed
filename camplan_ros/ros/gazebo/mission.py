"""Sends one vehicle by its goals or after a subject, and judges it by Gazebo."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, Pose, PoseStamped
from gz.msgs11.contacts_pb2 import Contacts
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Trigger

from camplan_ros.files.obstacles import Numbers
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import points_of
from camplan_ros.messages.frames import mount_pose
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import rotation_of, xyzw_of
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.steps import Go, Orbit
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.gazebo.autopilot import Autopilot, SubjectRelay
from camplan_ros.ros.gazebo.bridge import Transport
from camplan_ros.ros.gazebo.vehicle import WORLD_FRAME, SdfVehicle
from camplan_ros.ros.mission_client import MissionClient
from camplan_ros.sim.flight import FollowScore

_OLDEST_OBSTACLES = 0.19  # seconds: a scan is taken in before the next but one is due
_PATIENCE = 60.0  # simulated seconds for a leg, beyond those that a straight line at a quarter speed takes
_SLACK = 0.05  # metres beyond target.tolerance: the vehicle moves on while the status travels
FOLLOW_TIME = 40.0  # simulated seconds
_STANDING = 0.2  # seconds since the ground was last touched
_DEPTH = 10
_MOST_WAITING = 3  # scans


class LegResult(NamedTuple):
    """How a take-off, a goal, a pursuit or a landing ended: the simulated time, and Gazebo's position."""

    name: str
    succeeded: bool
    outcome: str
    ended: float
    position: Numbers


class _PlannedLeg(NamedTuple):
    name: str
    send: Callable[[], object]
    goal: Numbers | None = None


class MissionRunner:
    """Call `advance` after each step. `contact` names what the vehicle has hit, which ends the mission.

    What it stands on at the start is the ground. A drone may touch that while taking off and landing; the
    hull of a wheeled vehicle may touch nothing.
    A vehicle that follows has a `follow_monitor`, and follows for FOLLOW_TIME in place of visiting goals.
    `goals` may be the values of a mission instead, which then does any take-off and landing.
    """

    def __init__(
        self,
        node: Node,
        transport: Transport,
        vehicle: SdfVehicle,
        goals: Sequence[Numbers] | Mapping[str, Any],
        on_leg: Callable[[LegResult], object],
    ) -> None:
        values, goals = (goals, []) if isinstance(goals, Mapping) else (None, goals)
        self.goals, self.contact = goals, ""
        self._client = MissionClient(node, vehicle.ros_name("")) if values else None
        self.legs: list[LegResult] = []
        self.track: list[Numbers] = []
        self._name, self._config, self._on_leg = vehicle.name, vehicle.config(), on_leg
        self._autopilot = Autopilot(node, vehicle)
        self._leg: _PlannedLeg | None = None
        self._began = self._deadline = math.inf
        self._requests = 0  # that the node had counted when the leg began
        self._ground: set[str] = set()
        self._grounded_at = -math.inf
        self._status: dict[str, str] = {}
        self._stamps = {"setpoint_pose": -math.inf, "obstacles": -math.inf}

        self._target = node.create_publisher(PoseStamped, vehicle.ros_name("target"), 1)
        self._services: list[Any] = []
        visits = [
            _PlannedLeg(f"goal {n}", partial(self._send, goal), goal) for n, goal in enumerate(goals, 1)
        ]
        self.follow_monitor = FollowMonitor(node, vehicle) if vehicle.follows else None
        self._pursuit = (
            _PlannedLeg("following", SubjectRelay(node, vehicle).start) if vehicle.follows else None
        )
        self._planned = [self._pursuit] if self._pursuit else visits
        if self._client and values:
            self._mission = Mission.from_dict(values)
            places = [step.place for step in self._mission.steps if isinstance(step, (Go, Orbit))]
            self.goals = [(x, y, 0.0 if math.isnan(z) else z) for x, y, z in places]
            self._planned = [_PlannedLeg("mission", partial(self._client.send, values))]
        elif not self._config.vehicle.wheeled:
            self._services = [node.create_client(Trigger, vehicle.ros_name(n)) for n in ("takeoff", "land")]
            take_off, land = (partial(service.call_async, Trigger.Request()) for service in self._services)
            self._planned = [_PlannedLeg("take-off", take_off), *self._planned, _PlannedLeg("landing", land)]

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(DiagnosticStatus, vehicle.ros_name("status"), self._take_status, latched)
        for topic, kind in (("setpoint_pose", PoseStamped), ("obstacles", PointCloud2)):
            node.create_subscription(kind, vehicle.ros_name(topic), partial(self._take_stamp, topic), 1)
        transport.subscribe(Contacts, vehicle.contact_topic, self._take_contacts)

    @property
    def time(self) -> float:
        return self._autopilot.time

    @property
    def has_node(self) -> bool:
        listens = self._target.get_subscription_count() and all(s.service_is_ready() for s in self._services)
        return bool(listens and self._status and (not self._client or self._client.is_connected))

    @property
    def keeps_up(self) -> bool:
        """Whether the node has ticked for this moment, and taken in a recent scan."""
        ticked = self.time - self._stamps["setpoint_pose"] < 1 / self._config.control.rate - 1e-6
        return ticked and self.time - self._stamps["obstacles"] < _OLDEST_OBSTACLES

    @property
    def over(self) -> bool:
        return len(self.legs) == len(self._planned) or bool(self.contact and self._leg is None)

    @property
    def succeeded(self) -> bool:
        return self.over and not self.contact and all(leg.succeeded for leg in self.legs)

    @property
    def summary(self) -> str:
        reached = sum(
            result.succeeded for result, leg in zip(self.legs, self._planned, strict=False) if leg.goal
        )
        flown = sum(math.dist(*pair) for pair in pairwise(self.track))
        contact = f"contact with {self.contact}" if self.contact else "no contact"
        went = "Drove" if self._config.vehicle.wheeled else "Flew"
        if self._client:
            return f"{went} {flown:.0f} m, with {contact}."
        if self.follow_monitor:
            return "\n".join([f"{went} {flown:.0f} m, with {contact}.", *self.follow_monitor.score.summary()])
        return f"Reached {reached} of {len(self.goals)} goals in {flown:.0f} m, with {contact}."

    def advance(self) -> None:
        if self.over:
            return
        position = self._autopilot.position
        self.track.append(position)
        if self.follow_monitor and self._leg is self._pursuit:
            self.follow_monitor.look()
        if self._leg is None:
            self._leg = self._planned[len(self.legs)]
            self._deadline = self.time + _PATIENCE + 4 * self._least_time(self._leg, position)
            self._began, self._requests = self.time, int(self._status["requests"])
            self._leg.send()
        elif verdict := self._verdict(self._leg, position):
            self.legs.append(LegResult(self._leg.name, *verdict, self.time, position))
            self._leg = None
            self._on_leg(self.legs[-1])

    def _least_time(self, leg: _PlannedLeg, position: Numbers) -> float:
        if leg.goal:
            return self._distance(position, leg.goal) / self._config.vehicle.max_speed
        return max(self._config.takeoff.height, position[2] - self.track[0][2]) / self._config.takeoff.speed

    def _verdict(self, leg: _PlannedLeg, position: Numbers) -> tuple[bool, str] | None:
        """Whether the leg succeeded, and how it ended; None while it goes on."""
        status = self._status
        if self.contact:
            return False, f"contact with {self.contact}"
        if self._client:
            return _mission_verdict(self._client)
        if self.time > self._deadline:
            return False, f"out of time, {status['status']}"
        if self.follow_monitor and leg is self._pursuit:
            is_over = self.time >= self._began + FOLLOW_TIME
            return (self.follow_monitor.score.ends_in_range, status["status"]) if is_over else None
        if int(status["requests"]) <= self._requests:
            return None
        if status["refusal"]:
            return False, f"refused ({status['refusal']})"
        if status["finished"] != "true":
            return None
        if leg.goal:
            miss = self._distance(position, leg.goal)
            return miss <= self._config.target.tolerance + _SLACK, f"{status['status']}, {miss:.2f} m off,"
        stands = self.time - self._grounded_at < _STANDING
        return stands == (leg is self._planned[-1]), status["status"]

    def _distance(self, position: Numbers, goal: Numbers) -> float:
        axes = 2 if self._config.vehicle.wheeled else 3
        return math.dist(position[:axes], goal[:axes])

    def _send(self, goal: Numbers) -> None:
        x, y, z = map(float, goal)
        pose = Pose(position=Point(x=x, y=y, z=z))
        self._target.publish(PoseStamped(header=header_at(self.time, WORLD_FRAME), pose=pose))

    def _take_status(self, status: DiagnosticStatus) -> None:
        self._status = {pair.key: pair.value for pair in status.values}

    def _take_stamp(self, topic: str, message: Any) -> None:
        self._stamps[topic] = seconds_of(message.header.stamp)

    def _take_contacts(self, contacts: Any) -> None:
        pairs = [(each.collision1.name, each.collision2.name) for each in contacts.contact]
        names = {name for pair in pairs if f"{self._name}::base_link::hull" in pair for name in pair}
        touched = {name for name in names if not name.startswith(f"{self._name}::")}
        if not self.track and not self._config.vehicle.wheeled:
            self._ground |= touched
        if touched & self._ground:
            self._grounded_at = self.time
        flies = bool(self._leg and (self._leg.goal or self._leg is self._pursuit))
        if self._client:
            flies = self._status.get("status") in ("MOVING", "ONWARD", "EVADING")
        hit = touched if flies else touched - self._ground
        self.contact = self.contact or min(hit, default="").partition("::")[0]


def _mission_verdict(client: MissionClient) -> tuple[bool, str] | None:
    if client.refusal:
        return False, f"refused ({client.refusal})"
    if not (client.progress and client.is_over):
        return None
    outcome, reason = client.progress.outcome, client.progress.reason
    return (
        outcome == "succeeded" and not client.progress.missed,
        f"{outcome} ({reason})" if reason else outcome,
    )


class FollowMonitor:
    """The subject is unhidden in a scan that has a return within `target.radius` of it, or, for a
    planar laser, of its axis.

    `score` has an entry for each scan that `look` has judged, and `sight_lines` the vehicle's and the
    subject's places then.
    """

    def __init__(self, node: Node, vehicle: SdfVehicle) -> None:
        config = vehicle.config()
        self.score = FollowScore(config.target.distance)
        self.sight_lines: list[tuple[Numbers, Numbers]] = []
        self._radius, self._body_from_sensor = config.target.radius, mount_pose(config.mount)
        self._vehicle, self._subject = OdometryHistory(), OdometryHistory()
        self._clouds: deque[PointCloud2 | LaserScan] = deque(maxlen=_MOST_WAITING)
        self._camera_axis = np.zeros(3)
        for topic, history in (("odom", self._vehicle), ("subject_odom", self._subject)):
            node.create_subscription(Odometry, vehicle.ros_name(topic), partial(_note, history), _DEPTH)
        self._axes = 3 if config.sensor.vertical_fov else 2
        for kind, topic in ((PointCloud2, "points"), (LaserScan, "scan")):
            node.create_subscription(kind, vehicle.ros_name(topic), self._take_cloud, _DEPTH)
        node.create_subscription(PoseStamped, vehicle.ros_name("camera_pose"), self._take_camera, 1)

    def look(self) -> None:
        """Judge the scans whose poses have come."""
        known_until = min(self._vehicle.newest_stamp, self._subject.newest_stamp)
        while self._clouds and (stamp := seconds_of(self._clouds[0].header.stamp)) <= known_until:
            cloud = self._clouds.popleft()
            body, subject = (each.world_from_body(stamp) for each in (self._vehicle, self._subject))
            if body is not None and subject is not None:
                self._judge(_returns(cloud), body, subject[:3, 3])

    def _judge(self, points: Array, world_from_body: Array, subject: Array) -> None:
        seen = moved(np.linalg.inv(world_from_body @ self._body_from_sensor), subject)
        unhidden = bool((np.linalg.norm((points - seen)[:, : self._axes], axis=1) < self._radius).any())
        position = world_from_body[:3, 3]
        self.score.log(subject - position, self._camera_axis, unhidden)
        self.sight_lines.append((tuple(position), tuple(subject)))

    def _take_cloud(self, cloud: PointCloud2 | LaserScan) -> None:
        self._clouds.append(cloud)

    def _take_camera(self, camera: PoseStamped) -> None:
        self._camera_axis = rotation_of(xyzw_of(camera.pose.orientation, "Check the node."))[:, 0]


def _returns(message: PointCloud2 | LaserScan) -> Array:
    if isinstance(message, PointCloud2):
        return points_of(message)
    ranges = np.asarray(message.ranges)
    hits = np.flatnonzero(np.isfinite(ranges))
    angles = message.angle_min + message.angle_increment * hits
    return ranges[hits, None] * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(hits))])


def _note(history: OdometryHistory, odometry: Odometry) -> None:
    history.add(odometry, seconds_of(odometry.header.stamp))
