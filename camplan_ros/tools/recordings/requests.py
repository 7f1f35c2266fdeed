"""What the vehicle is asked to do in a replay: what the bag holds, a given goal, or else a guess."""

from __future__ import annotations

import bisect
import math
from collections import deque
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.mission import mission_of_json
from camplan_ros.jit import Array
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.node_setup import ROUTE_AHEAD
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import xyz_of
from camplan_ros.messages.stamps import stamp_of
from camplan_ros.messages.subjects import SubjectUpdate, update_of_cloud, update_of_pose, update_of_transform
from camplan_ros.messages.tasks import Target, Tasks, goal_of, route_of
from camplan_ros.tools.recordings.bag import Bag
from camplan_ros.tools.recordings.log import Log
from camplan_ros.tools.recordings.records import BagTopic
from camplan_ros.tools.recordings.topics import BagClock, values_of

LEAD, RENEWAL = 4.0, 1.0  # seconds: a guessed goal is where the vehicle was that much later, and how often
_SPACING = 0.2  # seconds between the places of a track
_LAST_WAYPOINT = "The bag tells only where a route ended, so that place serves as a goal. Record its topic."
_NO_MISSION = "A mission ran that is not in the bag, so the replay has no task meanwhile. Give --goal."


class RecordedRequests:
    """Carries out the bag's requests as the node does. Its statuses tell of the rest.

    That is the calls of services and actions, and whatever was asked before the bag begins.
    """

    def __init__(self, tasks: Tasks, frames: Frames, log: Log) -> None:
        self._tasks, self._frames, self._log = tasks, frames, log
        self._waiting: deque[tuple[str, str, Any, float]] = deque(maxlen=1000)
        self._status: dict[str, str] = {}
        self._ahead: Any = None
        self._follows_ahead, self._subject_stamp = False, 0.0

    def add(self, name: str, topic: str, message: Any, now: float) -> None:
        """`name` is the node's for that `topic`."""
        self._waiting.append((name, topic, message, now))

    def update(self, now: float) -> None:
        """Before each tick but the first, from which the Controller knows where the vehicle is."""
        while self._waiting:
            name, topic, message, came_at = self._waiting.popleft()
            try:
                self._carry_out(name, message, came_at)
            except CamplanError as error:
                self._log.add_fault(topic, str(error))
        target = self._tasks.controller.config.target
        with suppress(CamplanError):
            if target.frame and target.distance:
                base, transform = self._frames.latest(target.frame)
                if not transform.stamp or transform.stamp != self._subject_stamp:
                    self._subject_stamp = transform.stamp
                    self._observe(update_of_transform(target.frame, base, transform, now), now)

    def _carry_out(self, name: str, message: Any, now: float) -> None:
        tasks, target = self._tasks, self._tasks.controller.config.target
        if name == "status":
            self._take_status(values_of(message))
        elif name == ROUTE_AHEAD:
            self._ahead = message
            if self._follows_ahead:
                self._go_ahead()
        elif name == "keepout_filter_mask":
            tasks.take_keep_out(message)
        elif name == "subjects" or (name == "target" and target.distance):
            self._observe((update_of_cloud if name == "subjects" else update_of_pose)(message, now), now)
        elif name == "cmd_vel_teleop":
            twist, stamp = (
                (message.twist, stamp_of(message.header, now))
                if hasattr(message, "twist")
                else (message, now)
            )
            tasks.controller.set_velocity(xyz_of(twist.linear), stamp, yaw_rate=twist.angular.z)
        else:
            self._start(name, message, use_heading=target.use_heading)
            self._follows_ahead = False

    def _start(self, name: str, message: Any, *, use_heading: bool) -> None:
        if name == "mission":
            self._tasks.start(mission_of_json(message.data))
        elif name == "route":
            self._tasks.go("route", route_of(message, use_heading=use_heading))
        else:
            self._tasks.go(
                "goal", goal_of(message, use_heading=use_heading, keeps_height=name == "goal_pose")
            )

    def _observe(self, update: SubjectUpdate, now: float) -> None:
        self._tasks.subjects.add(update, now, lambda error: self._log.add_fault("a subject", str(error)))

    def _take_status(self, status: dict[str, str]) -> None:
        last, self._status, tasks = self._status, status, self._tasks
        if status.get("status") == "PAUSED":
            tasks.controller.pause()
        else:
            tasks.controller.resume()
        kind, step = status.get("task"), status.get("step", status.get("task"))
        if all(status.get(key) == last.get(key) for key in ("task", "step", "requests")):
            return
        if kind == "mission" and tasks.manager.running:
            return
        if step in ("takeoff", "land"):
            if status.get("finished") != "true":
                (tasks.take_off if step == "takeoff" else tasks.land)()
        elif kind == "none" and last:
            tasks.cancel()
        elif kind == "mission" or (kind in ("goal", "route") and not self._is_under_way(status)):
            self._adopt(status)

    def _is_under_way(self, status: dict[str, str]) -> bool:
        route = self._tasks.route
        return route is not None and math.dist(route.target.waypoints[-1], _place_in(status)) < 1e-3

    def _adopt(self, status: dict[str, str]) -> None:
        self._follows_ahead = self._ahead is not None
        if self._follows_ahead:
            self._go_ahead()
        elif status["task"] == "mission":
            self._log.add_note(_NO_MISSION)
            self._tasks.cancel()
        else:
            self._log.add_note(_LAST_WAYPOINT * (status["task"] == "route"))
            place = _place_in(status)
            self._tasks.go("goal", _goal_at(status.get("frame", ""), place, keeps_height=not place[2]))

    def _go_ahead(self) -> None:
        if not self._ahead.poses:
            self._tasks.cancel()
            return
        turn = self._ahead.poses[-1].pose.orientation
        self._tasks.go("route", route_of(self._ahead, use_heading=bool(turn.z or turn.w)))


def _place_in(status: dict[str, str]) -> Array:
    try:
        return np.array([float(status[axis]) for axis in "xyz"])
    except (KeyError, ValueError) as error:
        raise CamplanError("It names a goal, but not its x, y and z. Give --goal.") from error


def _goal_at(frame: str, place: Any, *, keeps_height: bool) -> Target:
    return Target(frame, SimpleNamespace(sec=0, nanosec=0), np.array([place], float), None, keeps_height)


class GivenGoal:
    """In the world frame. With two numbers, it is at the vehicle's height."""

    def __init__(self, tasks: Tasks, odometry: OdometryHistory, place: tuple[float, ...]) -> None:
        self._tasks, self._odometry, self._place = tasks, odometry, place

    def update(self, _now: float) -> None:
        if self._tasks.manager.task is None:
            place = (*self._place, self._odometry.state().position[2])[:3]
            self._tasks.controller.set_route([place])


class GuessedGoals:
    """Along the track that the recorded vehicle went."""

    def __init__(
        self, tasks: Tasks, odometry: OdometryHistory, bag: Bag, topic: BagTopic | None, clock: BagClock
    ) -> None:
        self._tasks, self._odometry, self._due_at = tasks, odometry, -math.inf
        self._times, self._places = (
            _track_of(bag, topic, clock, tasks.controller.config) if topic else ([], [])
        )

    def update(self, now: float) -> None:
        if now >= self._due_at:
            self._due_at, index = (
                now + RENEWAL,
                min(bisect.bisect(self._times, now + LEAD), len(self._times) - 1),
            )
            self._tasks.controller.set_route(
                [self._places[index] if self._places else self._odometry.state().position]
            )


def _track_of(bag: Bag, topic: BagTopic, clock: BagClock, config: Config) -> tuple[list[float], list[Array]]:
    times, places, odometry, due = [], [], OdometryHistory(config.odometry), -np.inf
    for record in bag.records([topic]):
        if record.time >= due:
            with suppress(CamplanError):
                message = bag.message_of(record)
                odometry.add(message, clock.time_of(record, message))
                times.append(odometry.newest_stamp)
                places.append(odometry.state().position)
                due = record.time + _SPACING
    return times, places
