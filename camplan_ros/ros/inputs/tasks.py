"""What the vehicle has been asked to do, kept in place for the Controller as the frames move."""

from __future__ import annotations

import numpy as np

from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.messages.subject_queue import SubjectQueue
from camplan_ros.ros.inputs.targets import Target
from camplan_ros.ros.outputs.status import Condition, unplaced
from camplan_ros.state import Setpoint, Status

# These say nothing of how far the task has got.
_INTERRUPTIONS = (
    Status.PAUSED,
    Status.SCAN_STALE,
    Status.SENSOR_COVERED,
    Status.SENSOR_FAULT,
    Status.ODOMETRY_STALE,
    Status.ODOMETRY_JUMPED,
    Status.CLOCK_JUMPED,
)


class Tasks:
    """A goal or route is taken at once, and reaches the Controller when its frame can be placed.

    `kind` is goal, route, follow, takeoff, land or none. `target` is the goal or route as it was sent,
    and `subject` the name of the one that is followed. `count` rises whenever the task changes.
    `is_site_placed` says whether the fence and the map are where they belong.
    """

    def __init__(self, controller: Controller, odometry: OdometryHistory, frames: Frames) -> None:
        self.controller = controller
        self.is_paused = self._has_finished = self._is_replanned = False
        self._odometry, self._frames = odometry, frames
        self.kind, self.count, self.is_site_placed = "none", 0, False
        self.target: Target | None = None
        self.subjects, self.subject = SubjectQueue(odometry, frames, controller.config.mount), ""
        self._frame = ""  # that the Controller has the target in, once it has it

    def has_work(self, setpoint: Setpoint) -> bool:
        """Whether there is a task that is neither finished nor paused by the user."""
        return self.kind != "none" and not (self.is_paused or self._is_finished(setpoint))

    def is_revived(self, setpoint: Setpoint) -> bool:
        """Whether a goal or route that had finished has work again. Ask before `note`."""
        return self._has_finished and self.has_work(setpoint) and not self.controller.is_following

    def go(self, kind: str, target: Target) -> None:
        # A step from the vehicle's own frame is a new one each time.
        if self.target and self._frame == target.frame and target.repeats(self.target):
            self.kind, self.target, self._has_finished = kind, target, False
        else:
            under_way = self.target if self.kind == "route" and not self._has_finished else None
            self.controller.cancel()
            self._begin(kind, target)
            self._is_replanned = under_way is not None and target.replans(under_way)

    def take_off(self) -> None:
        """Raises CamplanError if it cannot start."""
        if self._odometry and (lack := self._place_site()):
            raise CamplanError(lack.reason)
        self.controller.take_off()
        self._begin("takeoff")

    def land(self) -> None:
        """Raises CamplanError if it cannot start."""
        self.controller.land()
        self._begin("land")

    def cancel(self) -> None:
        self.controller.cancel()
        self._begin("none")

    def place(self, height: float, now: float, fleet_lack: Condition | None) -> Condition | None:
        """Ready the Controller for a tick. Holds it, and says why, while a transform is missing.

        `height` is the world z at which a goal or route that has none of its own is flown.
        """
        self.subjects.hand_over(self.controller, now)
        site_lack = self._place_site()
        self.is_site_placed = site_lack is None
        # A landing needs no fence, map or fleet, and must stay possible when localisation has failed.
        lack = None if self.kind == "land" else site_lack or self._place_target(height) or fleet_lack
        if lack or self.is_paused:
            self.controller.pause()
        else:
            self.controller.resume()
        return lack

    def note(self, setpoint: Setpoint) -> None:
        """Learn what only the Controller knows: when an update starts the following, or a task is dropped."""
        if self.controller.is_following:
            self._follow()
        elif setpoint.status is Status.IDLE and self.kind in ("goal", "route", "follow"):
            self._begin("none")
        self.subject = setpoint.subject if self.kind == "follow" else ""
        self._has_finished = self._is_finished(setpoint) and self.target is not None

    def _is_finished(self, setpoint: Setpoint) -> bool:
        return self._has_finished if setpoint.status in _INTERRUPTIONS else setpoint.finished

    def _follow(self) -> None:
        self.count += self.kind != "follow"
        self.kind, self.target, self._frame, self._has_finished = "follow", None, "", False

    def _begin(self, kind: str, target: Target | None = None) -> None:
        self.subjects.forget()  # An update that came before this task must not replace it.
        self.count += 1
        self.kind, self.target, self._frame, self._has_finished = kind, target, "", False

    def _place_site(self) -> Condition | None:
        config = self.controller.config
        for what, frame, place in (
            ("fence", config.fence.frame, self.controller.place_fence),
            ("map", config.map.file and config.map.frame, self.controller.place_map),
        ):
            try:
                if frame:
                    place(self._frames.world_from(frame))
            except CamplanError as error:
                return unplaced(what, frame, error, f"leave {what}.frame empty")
        return None

    def _place_target(self, height: float) -> Condition | None:
        if self.target:
            try:
                self._frame = self._frame or self._hand_over(self.target, height)
                self.controller.place_task(self._frames.world_from(self._frame))
            except CamplanError as error:
                cure = f"send the {self.kind} in {self._odometry.world_frame!r}"
                return unplaced(self.kind, self.target.frame, error, cure)
        return None

    def _hand_over(self, target: Target, height: float) -> str:
        """Give `target` to the Controller, and return the frame that it is to stay in."""
        if self._frames.is_on_vehicle(target.frame):
            # Kept in such a frame, it would run ahead of the vehicle for ever.
            world_from_frame = self._world_from_body(target) @ self._frames.body_from(target.frame)
            target = target.moved_to(self._odometry.world_frame, world_from_frame)
        world_from_frame = self._frames.world_from(target.frame)
        if target.keeps_height:
            target = target.at_height(height, world_from_frame)
        if self._is_replanned:
            # It starts where the vehicle was when planning began, and must not call the vehicle back there.
            target = target.joined_at((np.linalg.inv(world_from_frame) @ self._odometry.newest_pose)[:3, 3])
        self.controller.set_route(target.waypoints, yaw=target.yaw)
        return target.frame

    def _world_from_body(self, target: Target) -> Array:
        then = self._odometry.world_from_body(seconds_of(target.stamp))
        return self._odometry.newest_pose if then is None else then
