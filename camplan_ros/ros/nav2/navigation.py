"""The actions that go to poses. Each is a mission."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

import nav2_msgs.msg
import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path

from camplan_ros.checks import checked_degrees
from camplan_ros.errors import CamplanError
from camplan_ros.messages.poses import quaternion_of
from camplan_ros.messages.tasks import Target, facing_of, route_of
from camplan_ros.missions.mission import MAX_STEPS, Mission
from camplan_ros.missions.run import MissionRun
from camplan_ros.missions.steps import FollowPath, GeoPoint, Go
from camplan_ros.missions.task import Report
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.nav2.action import AbortError, Job, Robot, duration_of, with_fields
from camplan_ros.state import Status

_CODES = {Status.NO_PATH: 208, Status.TARGET_IN_OBSTACLE: 206, Status.TARGET_OUTSIDE_FENCE: 204}
_NO_PROGRESS = 105
_PENDING, _COMPLETED, _FAILED = 0, 1, 3  # of a WaypointStatus
_PAUSE = 0.2  # seconds at each waypoint


class MissionJob(Job):
    run: MissionRun | None = None

    @abstractmethod
    def mission(self) -> Mission: ...

    def failure(self, report: Report) -> AbortError:
        """A failed navigation passes on its planner's or its controller's code."""
        return AbortError(report.reason, "", _CODES.get(report.status, _NO_PROGRESS))

    def start(self) -> None:
        self.robot.requests.start_mission(self.mission())
        self.run, self._placed_at = self.robot.tasks.manager.run, 0.0

    def poll(self) -> bool:
        run, manager = self.run, self.robot.tasks.manager
        if run is None or run.outcome == "cancelled":
            raise AbortError("Another goal or request has replaced it.")
        if run.outcome == "failed":
            raise self.failure(run.misses[run.progress.step])
        if not manager.is_held:
            self._placed_at = self.elapsed
        elif self.elapsed - self._placed_at > manager.config.mission.timeout:
            raise AbortError("A transform has stopped coming. See the status topic.", "TF_ERROR", 102)
        return run.outcome == "succeeded"

    def stop(self) -> None:
        if self.run and self.run.is_running:
            self.robot.tasks.cancel()

    def travel(self) -> dict[str, Any]:
        """The feedback that several of the actions share."""
        left = self.run.progress.distance_left if self.run else 0.0
        speed = math.hypot(*self.robot.odometry.state().velocity) if self.robot.odometry else 0.0
        return {
            "current_pose": _current_pose(self.robot),
            "navigation_time": duration_of(self.elapsed),
            "estimated_time_remaining": duration_of(left / speed if speed > 0.01 and left > 0.1 else 0.0),
            "number_of_recoveries": min(self.robot.tasks.controller.recoveries, 2**15 - 1),
            "distance_remaining": left,
            "distance_to_goal": left,
            "speed": speed,
        }


class NavigateToPose(MissionJob):
    def mission(self) -> Mission:
        frame, steps = _stops_at([self.goal.pose])
        return Mission(tuple(steps), on_miss="abort", frame=frame)

    def feedback(self) -> dict[str, Any]:
        return self.travel()


class NavigateThroughPoses(MissionJob):
    _told: tuple[int, dict[str, Any]] = -1, {}  # the statuses, as of that step

    @property
    def _poses(self) -> Sequence[PoseStamped]:
        return getattr(self.goal.poses, "goals", self.goal.poses)

    def mission(self) -> Mission:
        frame, (*passed, last) = _stops_at(self._poses, getattr(self.goal.poses, "header", None))
        return Mission((*(replace(step, yaw=None) for step in passed), last), on_miss="abort", frame=frame)

    def feedback(self) -> dict[str, Any]:
        step = self.run.progress.step if self.run else 0
        if step != self._told[0]:
            self._told = step, self.result()
        return self.travel() | self._told[1] | {"number_of_poses_remaining": len(self._poses) - step}

    def result(self) -> dict[str, Any]:
        if not (self.run and hasattr(nav2_msgs.msg, "WaypointStatus")):
            return {}
        done = self.run.progress.step + (self.run.outcome == "succeeded")
        return {
            "waypoint_statuses": [
                _waypoint(self.run, n, pose, n < done) for n, pose in enumerate(self._poses)
            ]
        }


class FollowWaypoints(MissionJob):
    @property
    def _poses(self) -> Sequence[PoseStamped]:
        return self.goal.poses

    def stops(self) -> tuple[str, list[Go]]:
        return _stops_at(self._poses)

    def mission(self) -> Mission:
        if not self._poses:
            raise AbortError("It has no waypoints.", "UNKNOWN" if self._is_before_kilted else "", 602)
        (frame, stops), first = self.stops(), getattr(self.goal, "goal_index", 0)
        if first >= len(stops):
            raise CamplanError(f"goal_index is {first}, but there are only {len(stops)} waypoints.")
        steps, rounds = (
            tuple(replace(step, wait=_PAUSE) for step in stops),
            getattr(self.goal, "number_of_loops", 0) + 1,
        )
        return Mission(steps, rounds, frame=frame, first_step=first)

    def failure(self, report: Report) -> AbortError:
        return AbortError(report.reason)

    def feedback(self) -> dict[str, Any]:
        return {"current_waypoint": self.run.progress.step if self.run else 0}

    def result(self) -> dict[str, Any]:
        run = self.run
        return (
            {"missed_waypoints": [_waypoint(run, n, self._poses[n], False) for n in sorted(run.misses)]}
            if run
            else {}
        )

    @property
    def _is_before_kilted(self) -> bool:
        return not hasattr(nav2_msgs.msg, "WaypointStatus")


class FollowGpsWaypoints(FollowWaypoints):
    """A pose's altitude is ignored, and its heading is from the east."""

    @property
    def _poses(self) -> Sequence[PoseStamped]:
        """For the result, which has no field for a place on the Earth."""
        return [PoseStamped()] * len(self.goal.gps_poses)

    def stops(self) -> tuple[str, list[Go]]:
        _check_count(self._poses)
        return "", [
            Go(GeoPoint(*checked_degrees(each.position.latitude, each.position.longitude)), yaw=_yaw_of(each))
            for each in self.goal.gps_poses
        ]


class FollowPathJob(MissionJob):
    bad_goal: ClassVar[tuple[str, int]] = "INVALID_PATH", 103

    def mission(self) -> Mission:
        target = route_of(self.goal.path, use_heading=True)
        if self.robot.odometry and not self.robot.frames.is_on_vehicle(target.frame):
            frame_from_world = np.linalg.inv(self.robot.frames.world_from(target.frame))
            target = target.joined_at((frame_from_world @ self.robot.odometry.newest_pose)[:3, 3])
        return Mission((FollowPath(_waypoints(target), target.yaw),), on_miss="abort", frame=target.frame)

    def failure(self, report: Report) -> AbortError:
        return AbortError(report.reason, "FAILED_TO_MAKE_PROGRESS")

    def feedback(self) -> dict[str, Any]:
        travel = self.travel()
        if tracking := getattr(nav2_msgs.msg, "TrackingFeedback", None):
            known = {
                "robot_pose": travel["current_pose"],
                "remaining_path_length": travel["distance_to_goal"],
            }
            travel["tracking_feedback"] = with_fields(tracking(), **travel, **known)
        return travel


def _waypoints(target: Target) -> np.ndarray:
    return target.waypoints * (1, 1, math.nan if target.keeps_height else 1)


def _yaw_of(pose: Any) -> float:
    x, y, _ = facing_of(pose, "Fill it in: w is 1 for a heading along x.")
    return math.atan2(y, x)


def _check_count(poses: Sequence[PoseStamped]) -> None:
    if not 0 < len(poses) <= MAX_STEPS:
        raise CamplanError(f"It has {len(poses):,} poses, but must have from 1 to {MAX_STEPS:,}.")


def _stops_at(poses: Sequence[PoseStamped], header: Any = None) -> tuple[str, list[Go]]:
    """Their frame, and a step for each."""
    _check_count(poses)
    target = route_of(Path(header=header or poses[0].header, poses=list(poses)), use_heading=False)
    places = _waypoints(target).tolist()
    return target.frame, [
        Go((x, y, z), yaw=_yaw_of(each.pose)) for (x, y, z), each in zip(places, poses, strict=True)
    ]


def _waypoint(run: MissionRun, index: int, pose: PoseStamped, is_done: bool) -> Any:
    """As this release tells of one: a WaypointStatus, a MissedWaypoint, or its index."""
    kind = getattr(nav2_msgs.msg, "WaypointStatus", None) or getattr(nav2_msgs.msg, "MissedWaypoint", None)
    if kind is None:
        return index
    message = with_fields(kind(), index=index, goal=pose, waypoint_index=index, waypoint_pose=pose)
    if miss := run.misses.get(index):
        code = _CODES.get(miss.status, _NO_PROGRESS)
        return with_fields(message, waypoint_status=_FAILED, error_code=code, error_msg=miss.reason)
    return with_fields(message, waypoint_status=_COMPLETED if is_done else _PENDING)


def _current_pose(robot: Robot) -> PoseStamped:
    """In `map`, where there is one."""
    frame, pose = robot.odometry.world_frame, robot.odometry.newest_pose if robot.odometry else np.eye(4)
    with suppress(CamplanError):
        frame, pose = "map", np.linalg.inv(robot.frames.world_from("map")) @ pose
    place = Pose(position=filled(Point, pose[:3, 3]), orientation=filled(Quaternion, quaternion_of(pose)))
    return PoseStamped(header=header_at(now_of(robot.node), frame), pose=place)
