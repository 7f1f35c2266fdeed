"""What a user can ask of the vehicle. Bad input raises CamplanError, and the last task then stands."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from camplan_ros.checks import checked_number, checked_pose, checked_position, checked_waypoints
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.missions.follow import Follow
from camplan_ros.missions.route import Route
from camplan_ros.missions.subjects import Chosen, Subjects
from camplan_ros.missions.task import Situation, Task
from camplan_ros.missions.vertical import Landing, TakeOff, check_take_off


@dataclass
class Orders:
    """What has been asked, for the Controller to read."""

    config: Config
    task: Task | None = None
    subjects: Subjects = field(default_factory=Subjects)
    paused: bool = False
    world_from_fence: Array = field(default_factory=lambda: np.eye(4))
    world_from_map: Array = field(default_factory=lambda: np.eye(4))
    situation: Situation | None = None  # at the last tick; None without odometry

    def begin(self, task: Task | None) -> None:
        self.task = task
        self.subjects.overrule()

    def heed_subjects(self, now: float, vehicle: Vector) -> Chosen | None:
        """Take in their updates, of which one that is accepted starts the following."""
        task = self.task
        if self.config.target.distance == 0:
            self.task = None if isinstance(task, Follow) else task
            return None
        stands = isinstance(task, (Follow, Landing)) or (isinstance(task, TakeOff) and task.under_way)
        if self.subjects.take_updates(now, self.config.target.timeout, vehicle) and not stands:
            self.task = Follow()
        return self.subjects.choose(now, self.config)


class Commands:
    """A new task replaces the last. Metres, radians and seconds, in the world frame."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders

    def set_target(self, position: Any, stamp: float, *, yaw: float | None = None) -> None:
        """Go to `position` and come to rest there, heading `yaw` if that is given.

        With `target.distance` above 0, this is an update of the subject named "target" instead, and
        `yaw` has no effect.
        """
        if self._orders.config.target.distance > 0:
            self.observe_subject("target", position, stamp)
        else:
            checked_number("The target's stamp", stamp)
            self.set_route([checked_position("The target", position)], yaw=yaw)

    def observe_subject(self, name: str, position: Any, stamp: float, *, interest: float = 1.0) -> None:
        """Say where a subject was at `stamp`. The one with the highest `interest` is followed.

        If the next step accepts its stamp, it replaces a goal or a route, but no take-off or landing.
        """
        orders = self._orders
        if orders.config.target.distance == 0:
            raise CamplanError("target.distance is 0, so there are no subjects. Set the distance to keep.")
        if not (isinstance(name, str) and name):
            raise CamplanError(f"A subject's name is {name!r}, but must be text, and not empty.")
        orders.subjects.observe(
            name,
            checked_position(f"Subject {name!r}", position),
            checked_number(f"The stamp of subject {name!r}", stamp),
            checked_number(f"The interest of subject {name!r}", interest),
        )

    def set_route(self, waypoints: Any, *, yaw: float | None = None) -> None:
        """Pass the (N, 3) `waypoints` in order, and come to rest on the last. A repeat changes nothing."""
        waypoints, last = checked_waypoints(waypoints), self._orders.task
        yaw = None if yaw is None else checked_number("The target's yaw", yaw)
        repeats = isinstance(last, Route) and last.yaw == yaw and np.array_equal(last.waypoints, waypoints)
        self._orders.begin(last if repeats else Route(waypoints, yaw))

    def place_task(self, world_from_frame: Any) -> None:
        """The present target or route is in another frame, whose 4x4 pose this is.

        Call it again as that moves, and after each new target or route, which starts in the world frame.
        """
        pose = checked_pose("world_from_frame", world_from_frame)
        if isinstance(self._orders.task, Route):
            self._orders.task.world_from_frame = pose

    def place_fence(self, world_from_frame: Any) -> None:
        """The fence is in another frame, whose 4x4 pose this is. Call it again as that moves."""
        self._orders.world_from_fence = checked_pose("world_from_frame", world_from_frame)

    def place_map(self, world_from_frame: Any) -> None:
        """The map is in another frame, whose 4x4 pose this is. Call it again as that moves."""
        self._orders.world_from_map = checked_pose("world_from_frame", world_from_frame)

    def take_off(self) -> None:
        """Climb straight up by `takeoff.height`, and hover."""
        situation, task = self._located("take off"), self._orders.task
        if not (isinstance(task, TakeOff) and task.under_way) or task.is_astray(situation.state):
            check_take_off(situation.space, situation.setpoint)
            self._orders.begin(TakeOff())

    def land(self) -> None:
        """Stop, and sink straight down until the ground holds the vehicle."""
        self._located("land")
        if not (isinstance(self._orders.task, Landing) and self._orders.task.under_way):
            self._orders.begin(Landing())

    def pause(self) -> None:
        """Brake to a hold. The task, or any that replaces it, waits for `resume`."""
        self._orders.paused = True

    def resume(self) -> None:
        self._orders.paused = False

    def cancel(self) -> None:
        """Drop the task, and brake to a hold."""
        self._orders.begin(None)

    def _located(self, verb: str) -> Situation:
        if self._orders.config.vehicle.virtual:
            raise CamplanError(f"A virtual camera cannot {verb}. Give it a route instead.")
        if self._orders.config.vehicle.wheeled:
            raise CamplanError(f"A vehicle on wheels cannot {verb}. Give it a target instead.")
        if self._orders.situation is None:
            raise CamplanError(f"Cannot {verb} without fresh odometry. Ask again once it arrives.")
        return self._orders.situation
