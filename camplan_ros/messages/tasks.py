"""Passes requests on to the TaskManager, and keeps its goal, fence and map in place as their frames move.

Goals and routes are checked as they come, and then put in terms that the Controller takes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.checks import checked_position, checked_waypoints
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import about_z, yaw_of
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.condition import Condition, unplaced
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.grids import grid_of
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import rotation_of, xyz_of, xyzw_of
from camplan_ros.messages.stamps import frame_name, seconds_of
from camplan_ros.messages.subjects import SubjectQueue
from camplan_ros.missions.landing import Landing
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.route import Route
from camplan_ros.missions.task_manager import TaskManager
from camplan_ros.world.boundary import Boundary

_FLAT = 1e-3  # metres from z = 0, within which a route has no heights
_FORBIDDEN = 100  # of a mask; lesser values only cost more in Nav2
_OVERTAKEN = 3.0  # metres that a vehicle may cover while its route is planned


class Target(NamedTuple):
    """(N, 3) `waypoints` in `frame`. `facing` is the direction to end in, if one is asked for."""

    frame: str
    stamp: Any
    waypoints: Array
    facing: Array | None
    keeps_height: bool  # its z means nothing, and the vehicle's is to be used

    @property
    def yaw(self) -> float | None:
        return None if self.facing is None else math.atan2(self.facing[1], self.facing[0])

    def joined_at(self, position: Array) -> Target:
        """Without the first waypoints, if a vehicle at `position` has passed them."""
        steps = np.linalg.norm(np.diff(self.waypoints, axis=0), axis=1)
        early = self.waypoints[: 1 + np.count_nonzero(steps.cumsum() < _OVERTAKEN)]
        return self._replace(waypoints=self.waypoints[np.linalg.norm(early - position, axis=1).argmin() :])

    def moved_to(self, frame: str, new_from_old: Array) -> Target:
        facing = None if self.facing is None else new_from_old[:3, :3] @ self.facing
        return self._replace(frame=frame, waypoints=moved(new_from_old, self.waypoints), facing=facing)

    def at_height(self, world_z: float, world_from_frame: Array) -> Target:
        """Every waypoint lifted or lowered, straight, to `world_z`."""
        lifts = world_z - moved(world_from_frame, self.waypoints)[:, 2]
        return self._replace(waypoints=self.waypoints + np.outer(lifts, world_from_frame[2, :3]))


def goal_of(message: Any, *, use_heading: bool, keeps_height: bool) -> Target:
    """Raises CamplanError."""
    position = checked_position("The target", xyz_of(message.pose.position))
    facing = facing_of(message.pose) if use_heading else None
    frame = _only_frame([message.header.frame_id])
    return Target(frame, message.header.stamp, np.array([position]), facing, keeps_height)


def route_of(message: Any, *, use_heading: bool) -> Target:
    """Raises CamplanError. A 2D planner's path lies at z = 0, and is flown at the present height."""
    if not message.poses:
        raise CamplanError("The route has no poses, but needs one at least. To stop, call cancel.")
    waypoints = checked_waypoints([xyz_of(each.pose.position) for each in message.poses])
    facing = facing_of(message.poses[-1].pose) if use_heading else None
    frame = _only_frame([each.header.frame_id for each in (message, *message.poses)])
    return Target(frame, message.header.stamp, waypoints, facing, bool(np.abs(waypoints[:, 2]).max() < _FLAT))


def facing_of(pose: Any, cure: str = "Fill it in, or set target.use_heading to false.") -> Array:
    return rotation_of(xyzw_of(pose.orientation, cure))[:, 0]


def _only_frame(frame_ids: list[str]) -> str:
    frames = sorted({frame_name(frame_id) for frame_id in frame_ids} - {""})
    if not frames:
        raise CamplanError("Its header.frame_id is empty, but must name the frame that it is in. Fill it in.")
    if len(frames) > 1:
        raise CamplanError(f"Its poses are in the frames {frames}, but must all be in one. Transform them.")
    return frames[0]


class FramedRoute(Route):
    """A goal or route as it was sent. It starts once its frame can be placed, and then stays in `frame`."""

    def __init__(self, kind: str, target: Target) -> None:
        super().__init__(target.waypoints, target.yaw)
        self.kind, self.target, self.frame = kind, target, ""
        self.first_sent = target.waypoints, target.yaw  # `target` is its latest repeat
        self.replaces: Route | None = None  # an unfinished one in the same frame, until this one starts


class Tasks:
    """`is_site_placed` says whether the fence and the map are where they belong."""

    def __init__(self, controller: Controller, odometry: OdometryHistory, frames: Frames) -> None:
        self.controller, self.is_site_placed = controller, False
        self._odometry, self._frames = odometry, frames
        self.subjects = SubjectQueue(odometry, frames, controller.config.mount)
        self.map_frame = controller.config.map.file and controller.config.map.frame
        self._keep_out_frame = ""

    @property
    def manager(self) -> TaskManager:
        return self.controller.manager

    @property
    def route(self) -> FramedRoute | None:
        return task if isinstance(task := self.manager.task, FramedRoute) else None

    @property
    def has_work(self) -> bool:
        """Whether there is a task that is neither finished nor paused by the user."""
        return self.manager.task is not None and not (self.manager.is_paused or self.manager.finished)

    def go(self, kind: str, target: Target) -> None:
        route = self.route
        # A step from the vehicle's own frame is a new one each time.
        is_alike = route and (route.frame, route.target.keeps_height) == (target.frame, target.keeps_height)
        standing = route.first_sent if route and is_alike else None
        if self.manager.is_repeat(standing, (target.waypoints, target.yaw)) and route:
            route.kind, route.target = kind, target
        else:
            is_under_way = route is not None and route.kind == "route" and not self.manager.finished
            same_frame = route is not None and route.target.frame == target.frame
            last, route = route, FramedRoute(kind, target)
            route.replaces = (last.replaces or last) if last and is_under_way and same_frame else None
        self._change(partial(self.manager.begin, route))

    def start(self, mission: Mission) -> None:
        """Raises CamplanError if it cannot start."""
        if self.manager.context is None:
            raise CamplanError("Cannot start a mission without fresh odometry. Ask again once it arrives.")
        frame = mission.frame or self._odometry.world_frame
        if self._frames.is_on_vehicle(frame):  # Kept in such a frame, it would run ahead for ever.
            pose, mission = (
                self._odometry.newest_pose @ self._frames.body_from(frame),
                replace(mission, frame=""),
            )
            pose[:3, :3] = about_z(yaw_of(pose))
        else:
            pose = self._frames.world_from(frame)
        self._change(partial(self.controller.set_mission, mission, world_from_frame=pose))

    def take_keep_out(self, message: Any) -> None:
        """A mask replaces the last. Raises CamplanError."""
        mask = grid_of(message).at_least(_FORBIDDEN)
        boundary = Boundary.round_cells(mask.cells, mask.resolution, mask.origin) if mask.cells.size else None
        self.manager.keep_out, self._keep_out_frame = boundary, mask.frame if boundary else ""

    def take_off(self) -> None:
        """Raises CamplanError if it cannot start."""
        if self._odometry and (lack := self._place_site()):
            raise CamplanError(lack.reason)
        self._change(self.controller.take_off)

    def land(self) -> None:
        """Raises CamplanError if it cannot start."""
        self._change(self.controller.land)

    def cancel(self) -> None:
        self._change(self.controller.cancel)

    def place(self, height: float, now: float, fleet_lack: Condition | None) -> Condition | None:
        """Ready the Controller for a tick. Holds it, and says why, while a transform is missing.

        `height` is the world z at which a goal or route that has none of its own is flown.
        """
        self.subjects.hand_over(self.controller, now)
        site_lack = self._place_site()
        self.is_site_placed = site_lack is None
        # A landing needs no fence, map or fleet, and must stay possible when localisation has failed.
        lack = site_lack or self._place_route(height) or self._place_mission() or fleet_lack
        lack = None if isinstance(self.manager.task, Landing) else lack
        self.manager.is_held = lack is not None
        return lack

    def _change(self, change: Callable[[], None]) -> None:
        change()
        self.subjects.forget()  # An update that came before this task must not replace it.

    def _place_site(self) -> Condition | None:
        controller = self.controller
        for what, frame, place, cure in (
            ("fence", controller.config.fence.frame, controller.place_fence, "leave fence.frame empty"),
            (
                "map",
                self.map_frame,
                controller.place_map,
                f"leave map.{'topic' if controller.config.map.topic else 'frame'} empty",
            ),
            (
                "keep-out mask",
                self._keep_out_frame,
                self._place_keep_out,
                "publish it in the odometry's frame",
            ),
        ):
            try:
                if frame:
                    place(self._frames.world_from(frame))
            except CamplanError as error:
                return unplaced(what, frame, error, cure)
        return None

    def _place_keep_out(self, world_from_frame: Array) -> None:
        if self.manager.keep_out:
            self.manager.keep_out.world_from_frame = world_from_frame

    def _place_mission(self) -> Condition | None:
        if (run := self.manager.running) and (frame := run.mission.frame):
            try:
                run.site.world_from_frame = self._frames.world_from(frame)
            except CamplanError as error:
                return unplaced("mission", frame, error, "leave its frame out")
        return None

    def _place_route(self, height: float) -> Condition | None:
        if route := self.route:
            try:
                route.frame = route.frame or self._start(route, height)
                route.world_from_frame = self._frames.world_from(route.frame)
            except CamplanError as error:
                cure = f"send the {route.kind} in {self._odometry.world_frame!r}"
                return unplaced(route.kind, route.target.frame, error, cure)
        return None

    def _start(self, route: FramedRoute, height: float) -> str:
        """Settle its waypoints, and return the frame that they are to stay in."""
        target = route.target
        if self._frames.is_on_vehicle(target.frame):
            # Kept in such a frame, it would run ahead of the vehicle for ever.
            world_from_frame = self._world_from_body(target) @ self._frames.body_from(target.frame)
            target = target.moved_to(self._odometry.world_frame, world_from_frame)
        world_from_frame = self._frames.world_from(target.frame)
        if target.keeps_height:
            target = target.at_height(height, world_from_frame)
        last, route.replaces = route.replaces, None
        if route.replans(last):
            # It starts where the vehicle was when planning began, and must not call the vehicle back there.
            target = target.joined_at((np.linalg.inv(world_from_frame) @ self._odometry.newest_pose)[:3, 3])
        route.start_with(checked_waypoints(target.waypoints), target.yaw)
        if last:
            route.join(last)
        return target.frame

    def _world_from_body(self, target: Target) -> Array:
        then = self._odometry.world_from_body(seconds_of(target.stamp))
        return self._odometry.newest_pose if then is None else then
