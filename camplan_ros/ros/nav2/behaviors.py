"""The actions of Nav2's behavior server. Collision checks cannot be switched off."""

from __future__ import annotations

import math
from typing import Any, ClassVar

from camplan_ros.errors import CamplanError
from camplan_ros.messages.stamps import seconds_of
from camplan_ros.missions import steps
from camplan_ros.missions.manual import RelativeMove
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.task import Report
from camplan_ros.ros.nav2.action import AbortError, Job, duration_of
from camplan_ros.ros.nav2.navigation import MissionJob

_MOST = 1000.0  # metres or radians


def _check_time(job: Job) -> None:
    if 0 < (allowed := seconds_of(job.goal.time_allowance)) < job.elapsed:
        raise AbortError(f"Its time_allowance of {allowed:g} s has run out.", "TIMEOUT")


class _Move(MissionJob):
    bad_goal: ClassVar[tuple[str, int]] = "INVALID_INPUT", 700

    def start(self) -> None:
        super().start()
        self._move = self.run and self.run.task

    def poll(self) -> bool:
        if super().poll():
            return True
        _check_time(self)
        return False

    def failure(self, report: Report) -> AbortError:
        return AbortError(report.reason, "COLLISION_AHEAD")

    def feedback(self) -> dict[str, Any]:
        covered = self._move.covered if isinstance(self._move, RelativeMove) else 0.0
        angle = math.copysign(covered, getattr(self.goal, "target_yaw", 0.0))
        return {"distance_traveled": covered, "angular_distance_traveled": angle}

    def result(self) -> dict[str, Any]:
        return {"total_elapsed_time": duration_of(self.elapsed)}


class Spin(_Move):
    def mission(self) -> Mission:
        if not abs(angle := self.goal.target_yaw) <= _MOST:
            raise CamplanError(f"target_yaw is {angle:g}, but must be within {_MOST:g} rad.")
        return Mission((steps.Spin(angle),), on_miss="abort")


class DriveOnHeading(_Move):
    def distance(self) -> float:
        if self.goal.target.x * self.goal.speed < 0:
            raise CamplanError("target.x and speed have different signs, but must agree.")
        return self.goal.target.x

    def mission(self) -> Mission:
        target, speed = self.goal.target, abs(self.goal.speed)
        if target.y or target.z or not (abs(target.x) <= _MOST and 0 < speed < math.inf):
            raise CamplanError(
                f"target is ({target.x:g}, {target.y:g}, {target.z:g}) and speed {speed:g}, but only x may "
                f"be set, within {_MOST:g} m, and the speed must not be 0."
            )
        return Mission((steps.DriveOnHeading(self.distance(), speed),), on_miss="abort")


class BackUp(DriveOnHeading):
    def distance(self) -> float:
        return -abs(self.goal.target.x)


class AssistedTeleop(Job):
    """The node guards `cmd_vel_teleop` at all times, so this only ends the task, and then waits."""

    def start(self) -> None:
        self.robot.requests.cancel()
        self._preempts = self.robot.preempt_teleop.received

    def poll(self) -> bool:
        if self.robot.tasks.manager.kind not in ("none", "teleop"):
            raise AbortError("Another goal or request has replaced it.")
        _check_time(self)
        return self.robot.preempt_teleop.received > self._preempts

    def stop(self) -> None:
        if self.robot.tasks.manager.kind == "teleop":
            self.robot.tasks.cancel()

    def feedback(self) -> dict[str, Any]:
        return {"current_teleop_duration": duration_of(self.elapsed)}

    def result(self) -> dict[str, Any]:
        return {"total_elapsed_time": duration_of(self.elapsed)}
