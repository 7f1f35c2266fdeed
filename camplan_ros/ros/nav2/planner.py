"""The action compute_path_to_pose: by the map if there is one, and else among what has been seen."""

from __future__ import annotations

import math
import time
from itertools import pairwise
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.messages.poses import turn_of
from camplan_ros.messages.tasks import goal_of
from camplan_ros.missions.route import too_far
from camplan_ros.missions.substitute_goal import is_safe
from camplan_ros.missions.task import Context
from camplan_ros.planning.finder import PathFinder, PathState
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.nav2.action import AbortError, Job, duration_of
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.movers import NO_MOVERS

_SPACING, _MOST_POSES = 0.1, 1000  # metres
_ROUNDS = 3  # of the finder, at each poll
_PATIENCE = 20.0  # seconds by the wall clock, in which a router may have to be built


class ComputePathToPose(Job):
    _path: Path | None = None

    def start(self) -> None:
        context, routing, controller = self._context, self.robot.routing, self.robot.tasks.controller
        here, level = controller.position, (1, 1, not context.space.flat)
        start = self._located(self.goal.start, here[2]) if self.goal.use_start else here
        end = self._located(self.goal.goal, start[2])
        self._start, self._end = as_vector(np.multiply(start, level)), as_vector(np.multiply(end, level))
        if refusal := too_far("The goal", np.array([end]), start, context.config):
            raise AbortError(refusal, "GOAL_OUTSIDE_MAP")
        if fence_gap(context.space.fence, self._end, 0.0) < 0:
            raise AbortError("The goal is outside the fence.", "GOAL_OUTSIDE_MAP")
        if not is_safe(context.space, self._end, -context.space.margin):
            raise AbortError("The goal is in an obstacle, a zone or the ground.", "GOAL_OCCUPIED")
        self._finder = PathFinder(context.config.planner.finder, context.space.flat)
        self._deadline, request = time.monotonic() + _PATIENCE, controller.global_route.request
        self._ticket = (
            routing.ask_once(request._replace(vehicle=start, goal=end)) if routing and request else 0
        )

    def poll(self) -> bool:
        corners = self._by_map() if self._ticket else self._by_finder()
        if corners is not None:
            self._path = self._path_along(corners)
        elif time.monotonic() > self._deadline:
            raise AbortError(f"No path was found in {_PATIENCE:g} s.", "TIMEOUT")
        return corners is not None

    def result(self) -> dict[str, Any]:
        return {"planning_time": duration_of(self.elapsed)} | ({"path": self._path} if self._path else {})

    @property
    def _context(self) -> Context:
        if (context := self.robot.tasks.manager.context) is None or self.robot.tasks.manager.is_held:
            raise AbortError(
                "There is no fresh odometry, or a transform is missing. See the status topic.", "TF_ERROR"
            )
        return context

    def _located(self, pose: PoseStamped, height: float) -> Vector:
        target = goal_of(pose, use_heading=False, keeps_height=False)
        x, y, z = moved(self.robot.frames.world_from(target.frame), target.waypoints[0]).tolist()
        return x, y, z if pose.pose.position.z and not self._context.space.flat else height

    def _by_map(self) -> Array | None:
        reply = self.robot.routing and self.robot.routing.reply_to(self._ticket)
        if reply and not len(reply.waypoints):
            raise AbortError(reply.trouble or "The map shows no route.", "NO_VALID_PATH")
        return moved(self.robot.tasks.manager.world_from_map, reply.waypoints) if reply else None

    def _by_finder(self) -> Array | None:
        context = self._context
        space, limits = context.space._replace(movers=NO_MOVERS), Limits.of(context.config)
        for _ in range(_ROUNDS):
            state = self._finder.update(space, self._start, ZERO, self._end, limits)
            if state is PathState.UNREACHABLE:
                raise AbortError("No path reaches the goal among what has been seen.", "NO_VALID_PATH")
            if state is PathState.COMPLETE:
                return self._finder.path
        return None

    def _path_along(self, corners: Array) -> Path:
        """In the goal's frame, and at z = 0 if the goal is."""
        goal = self.goal.goal
        try:
            corners = moved(
                np.linalg.inv(self.robot.frames.world_from(goal.header.frame_id.lstrip("/"))), corners
            )
        except CamplanError as error:
            raise AbortError(str(error), "TF_ERROR") from error
        spacing = max(_SPACING, sum(math.dist(*pair) for pair in pairwise(corners)) / _MOST_POSES)
        is_level = self._context.space.flat or (not goal.pose.position.z and np.ptp(corners[:, 2]) < _SPACING)
        header, poses = header_at(now_of(self.robot.node), goal.header.frame_id), []
        for start, end in pairwise(corners * (1, 1, not is_level)):
            facing = filled(Quaternion, turn_of(0.0, 0.0, math.atan2(end[1] - start[1], end[0] - start[0])))
            points = np.linspace(start, end, math.ceil(math.dist(start, end) / spacing), endpoint=False)
            poses += [Pose(position=filled(Point, point), orientation=facing) for point in points]
        poses.append(
            Pose(
                position=filled(Point, corners[-1] * (1, 1, not is_level)), orientation=goal.pose.orientation
            )
        )
        return Path(header=header, poses=[PoseStamped(header=header, pose=pose) for pose in poses])
