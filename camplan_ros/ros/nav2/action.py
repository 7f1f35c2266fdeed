"""What every action server does: it accepts each goal, runs a Job for it, and ends it as Nav2 would."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from builtin_interfaces.msg import Duration
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.tasks import Tasks
from camplan_ros.messages.transforms import NoTransformError
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.inputs.requests import Requests
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.node.routing_process import RouteClient


class Robot(NamedTuple):
    """The parts of the node that the actions work through."""

    node: Node
    tasks: Tasks
    requests: Requests
    odometry: OdometryHistory
    frames: Frames
    routing: RouteClient | None
    preempt_teleop: Input


class AbortError(CamplanError):
    """`code` names a constant of the result; `number` stands in where this release has none."""

    def __init__(self, message: str, code: str = "UNKNOWN", number: int = 0) -> None:
        super().__init__(message)
        self.code, self.number = code, number


def with_fields(message: Any, **values: Any) -> Any:
    """`message`, with those of the `values` that it has fields for."""
    for name in values.keys() & message.get_fields_and_field_types():
        setattr(message, name, values[name])
    return message


def duration_of(seconds: float) -> Duration:
    stamp = header_at(min(max(seconds, 0.0), 1e9), "").stamp
    return Duration(sec=stamp.sec, nanosec=stamp.nanosec)


class Job(ABC):
    """One goal. `start` and `poll` abort it by raising CamplanError."""

    bad_goal: ClassVar[tuple[str, int]] = "UNKNOWN", 200  # its code, as in AbortError

    def __init__(self, robot: Robot, goal: Any) -> None:
        self.robot, self.goal, self._began = robot, goal, now_of(robot.node)

    @property
    def elapsed(self) -> float:
        return now_of(self.robot.node) - self._began

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def poll(self) -> bool:
        """True once it has succeeded."""

    def stop(self) -> None:  # noqa: B027
        """It is over, for whatever reason."""

    def feedback(self) -> dict[str, Any]:
        return {}

    def result(self) -> dict[str, Any]:
        return {}


class Action:
    """It aborts new goals while its `rival` is busy, and rejects them unless `is_active`."""

    def __init__(
        self, robot: Robot, name: str, kind: Any, job: type[Job], is_active: Callable[[], bool]
    ) -> None:
        self.name = name
        self.rival: Action | None = None
        self._robot, self._kind, self._job = robot, kind, job
        self._running: list[tuple[Any, Job]] = []
        self._endings: dict[bytes, Any] = {}
        self._server: Any = ActionServer(
            robot.node,
            kind,
            name,
            self._execute,
            goal_callback=lambda _: GoalResponse.ACCEPT if is_active() else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            handle_accepted_callback=self._start,
        )

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def poll(self) -> None:
        for handle, job in list(self._running):
            try:
                if handle.is_cancel_requested or job.poll():
                    self._end(handle, job, handle.canceled if handle.is_cancel_requested else handle.succeed)
                elif values := job.feedback():
                    handle.publish_feedback(with_fields(self._kind.Feedback(), **values))
            except CamplanError as error:
                self._end(handle, job, handle.abort, error)

    def abort(self, why: str) -> None:
        for handle, job in list(self._running):
            self._end(handle, job, handle.abort, CamplanError(why))

    def destroy(self) -> None:
        self._server.destroy()

    def _start(self, handle: Any) -> None:
        job = self._job(self._robot, handle.request)
        self._endings[bytes(handle.goal_id.uuid)] = Future(executor=self._robot.node.executor)
        self._running.append((handle, job))
        handle.execute()
        try:
            if self.rival and self.rival.is_busy:
                raise CamplanError(f"A goal of {self.rival.name} is running. Cancel it first.")
            job.start()
        except NoTransformError as error:
            self._end(handle, job, handle.abort, AbortError(str(error), "TF_ERROR", 102))
        except CamplanError as error:
            known = error if isinstance(error, AbortError) else AbortError(str(error), *job.bad_goal)
            self._end(handle, job, handle.abort, known)

    def _end(
        self, handle: Any, job: Job, ending: Callable[[], None], error: CamplanError | None = None
    ) -> None:
        self._running.remove((handle, job))
        job.stop()
        result = with_fields(self._kind.Result(), **job.result())
        if error:
            code, number = (error.code, error.number) if isinstance(error, AbortError) else Job.bad_goal
            with_fields(
                result, error_code=getattr(result, code, number or Job.bad_goal[1]), error_msg=str(error)
            )
            self._robot.node.get_logger().warning(f"Aborted {self.name}. {error}")
        self._endings[bytes(handle.goal_id.uuid)].set_result((ending, result))

    async def _execute(self, handle: Any) -> Any:
        ending, result = await self._endings[bytes(handle.goal_id.uuid)]
        del self._endings[bytes(handle.goal_id.uuid)]
        ending()
        return result
