"""What a user can ask of the vehicle. Bad input raises CamplanError, and the last task then stands."""

from __future__ import annotations

import math
from typing import Any

from camplan_ros.checks import (
    checked_degrees,
    checked_number,
    checked_pose,
    checked_position,
    checked_velocity,
    checked_waypoints,
)
from camplan_ros.errors import CamplanError
from camplan_ros.missions.landing import Landing
from camplan_ros.missions.manual import Teleop, is_timely, twist_for
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.progress import MissionProgress
from camplan_ros.missions.route import Route
from camplan_ros.missions.run import MissionRun
from camplan_ros.missions.steps import GeoPoint
from camplan_ros.missions.take_off import TakeOff, check_take_off
from camplan_ros.missions.task import Context
from camplan_ros.missions.task_manager import TaskManager


class Commands:
    """A new task replaces the last. Metres, radians and seconds, in the world frame."""

    def __init__(self, manager: TaskManager) -> None:
        self._manager = manager

    def set_target(self, position: Any, stamp: float, *, yaw: float | None = None) -> None:
        """Go to `position` and come to rest there, heading `yaw` if that is given.

        With `target.distance` above 0, this is an update of the subject named "target" instead, and
        `yaw` has no effect.
        """
        if self._manager.config.target.distance > 0:
            self.observe_subject("target", position, stamp)
        else:
            checked_number("The target's stamp", stamp)
            self.set_route([checked_position("The target", position)], yaw=yaw)

    def observe_subject(self, name: str, position: Any, stamp: float, *, interest: float = 1.0) -> None:
        """Say where a subject was at `stamp`. The one with the highest `interest` is followed.

        If the next step accepts its stamp, it replaces a goal or a route, but no take-off or landing.
        """
        manager = self._manager
        if manager.config.target.distance == 0:
            raise CamplanError("target.distance is 0, so there are no subjects. Set the distance to keep.")
        if not (isinstance(name, str) and name):
            raise CamplanError(f"A subject's name is {name!r}, but must be text, and not empty.")
        manager.subjects.observe(
            name,
            checked_position(f"Subject {name!r}", position),
            checked_number(f"The stamp of subject {name!r}", stamp),
            checked_number(f"The interest of subject {name!r}", interest),
        )

    def set_route(self, waypoints: Any, *, yaw: float | None = None) -> None:
        """Pass the (N, 3) `waypoints` in order, and come to rest on the last.

        A repeat changes nothing. One that begins as the present route did is joined where the vehicle is.
        """
        waypoints, last = checked_waypoints(waypoints), None if self._manager.running else self._manager.task
        yaw = None if yaw is None else checked_number("The target's yaw", yaw)
        standing = (last.waypoints, last.yaw) if isinstance(last, Route) else None
        repeats = self._manager.is_repeat(standing, (waypoints, yaw))
        route = last if repeats and isinstance(last, Route) else Route(waypoints, yaw)
        if not repeats and isinstance(last, Route) and not last.is_done:
            route.join(last)
        self._manager.begin(route)

    def set_mission(self, mission: Mission, *, world_from_frame: Any = None) -> None:
        """Check all of a mission, and carry it out. Its positions may be in a frame with that 4x4 pose."""
        if not isinstance(mission, Mission):
            raise CamplanError(f"mission is a {type(mission).__name__}, but must be from Mission.from_dict.")
        run = MissionRun(mission, self._manager.georeference)
        if world_from_frame is not None:
            run.site.world_from_frame = checked_pose("world_from_frame", world_from_frame)
        self._manager.start(run)

    @property
    def progress(self) -> MissionProgress | None:
        """Of the latest mission; None before the first."""
        return self._manager.run.progress if self._manager.run else None

    def set_velocity(self, velocity: Any, stamp: float, *, yaw_rate: float = 0.0) -> None:
        """Move forward, left and up, and turn, as far as is safe. It brakes 0.5 s after the last `stamp`.

        A command that is not zero replaces any task.
        """
        manager, stamp = self._manager, checked_number("The velocity's stamp", stamp)
        twist = twist_for(
            manager.config.vehicle, checked_velocity(velocity), checked_number("yaw_rate", yaw_rate)
        )
        if not isinstance(manager.task, Teleop):
            is_late = manager.context and not is_timely(stamp, manager.context.now)
            if twist.is_zero or (is_late and manager.task):
                return
            if manager.is_on_the_ground:
                raise CamplanError("The drone is on the ground, and obeys no velocity. Take off first.")
            manager.begin(Teleop())
        if isinstance(manager.task, Teleop):
            manager.task.command(twist, stamp)

    def set_speed_limit(self, speed: float | None) -> None:
        """Keep under that many metres a second in every task; None lifts the limit."""
        if speed is not None and checked_number("The speed limit", speed) <= 0:
            raise CamplanError(f"The speed limit is {speed:g} m/s, but must be above 0. To stop, pause.")
        self._manager.speed_limit = math.inf if speed is None else float(speed)

    def set_origin(self, latitude: float, longitude: float) -> None:
        """The world frame has its origin at these degrees, with x east and y north, as an autopilot's has."""
        self._manager.georeference.set_origin(GeoPoint(*checked_degrees(latitude, longitude), 0.0))

    def place_task(self, world_from_frame: Any) -> None:
        """The present target, route or mission is in another frame, whose 4x4 pose this is.

        Call it again as that moves, and after each new target or route, which starts in the world frame.
        """
        pose = checked_pose("world_from_frame", world_from_frame)
        if self._manager.running:
            self._manager.running.site.world_from_frame = pose
        elif isinstance(self._manager.task, Route):
            self._manager.task.world_from_frame = pose

    def place_fence(self, world_from_frame: Any) -> None:
        """The fence is in another frame, whose 4x4 pose this is. Call it again as that moves."""
        self._manager.world_from_fence = checked_pose("world_from_frame", world_from_frame)

    def place_map(self, world_from_frame: Any) -> None:
        """The map is in another frame, whose 4x4 pose this is. Call it again as that moves."""
        self._manager.world_from_map = checked_pose("world_from_frame", world_from_frame)

    def take_off(self) -> None:
        """Climb straight up by `takeoff.height`, and hover."""
        context, task = self._located("take off"), self._manager.task
        if not (isinstance(task, TakeOff) and task.under_way) or task.is_beside(context.state):
            check_take_off(context.space, context.setpoint)
            self._manager.begin(TakeOff())
        elif self._manager.running:
            self._manager.begin(task)

    def land(self) -> None:
        """Stop, look at the place below, and sink straight down until the ground holds the vehicle."""
        self._located("land")
        task = self._manager.task
        self._manager.begin(task if isinstance(task, Landing) and task.under_way else Landing())

    def pause(self) -> None:
        """Brake to a hold. The task, or any that replaces it, waits for `resume`."""
        self._manager.pause()

    def resume(self) -> None:
        self._manager.is_paused = False

    def cancel(self) -> None:
        """Drop the task, and brake to a hold."""
        self._manager.begin(None)

    def _located(self, verb: str) -> Context:
        if self._manager.config.vehicle.virtual:
            raise CamplanError(f"A virtual camera cannot {verb}. Give it a route instead.")
        if self._manager.config.vehicle.wheeled:
            raise CamplanError(f"A vehicle on wheels cannot {verb}. Give it a target instead.")
        if self._manager.context is None:
            raise CamplanError(f"Cannot {verb} without fresh odometry. Ask again once it arrives.")
        return self._manager.context
