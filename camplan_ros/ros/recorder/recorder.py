"""The recorder's half in the tick's process: it keeps the requests and statuses, and says when to save."""

from __future__ import annotations

import math
import time
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from camplan_ros.geometry.angles import yaw_of
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.condition import Condition
from camplan_ros.messages.node_setup import ROUTE_AHEAD
from camplan_ros.messages.tasks import Tasks
from camplan_ros.missions.route import Route
from camplan_ros.ros.clock import every, header_at, now_of
from camplan_ros.ros.node.perception_process import PerceptionProcess
from camplan_ros.ros.outputs.setpoints import pose_at
from camplan_ros.ros.recorder.bag_file import MISSION_FAILED, REQUESTED
from camplan_ros.ros.recorder.ring import Entry, Ring
from camplan_ros.ros.recorder.saving import TICKS_SHARE, Saved, SaveRequest
from camplan_ros.ros.recorder.tap import TappedNode, entry_of

_KEPT_BY_PERCEPTION = "Odometry", "TFMessage"
_MOST_POSES = 1000
_POLL_PERIOD = 0.1  # seconds
_AFTERMATH, _APART = 1.0, 10.0  # seconds after a failure that are recorded too; and between two such files
_PATIENCE = 60.0  # seconds for the disk
_OFF = "The recorder is off, as recorder.max_files is 0. Raise that, and restart the node."


class Recorder:
    def __init__(self, node: TappedNode, tasks: Tasks, perception: PerceptionProcess) -> None:
        self._node, self._tasks, self._perception = node, tasks, perception
        config = tasks.controller.config.recorder
        self._ring, self._is_on = (
            Ring(config.duration, TICKS_SHARE * 1e6 * config.max_memory),
            config.max_files > 0,
        )
        self._grids: dict[str, Entry] = {}  # the latest on each topic
        self._ahead: Array | None = None
        self._failed_attempt, self._number = -1, 0
        self._cause, self._due_at, self._began_at = "", math.inf, -math.inf
        self._callers: list[Future] = []  # for the next file
        self._under_way: tuple[list[Future], int] | None = None  # its callers, and perception's restarts
        node.tap = self._take
        # In the node's own group, a call that waits for the disk would hold up every tick.
        node.create_service(Trigger, "save_recording", self._answer, callback_group=ReentrantCallbackGroup())
        every(_POLL_PERIOD, node, self.poll)

    @property
    def is_busy(self) -> bool:
        return bool(self._cause or self._under_way)

    def keep(self, topic: str, message: Any) -> None:
        """One that the node has published, and that holds until its next."""
        if self._is_on:
            self._ring.add(entry_of(now_of(self._node), topic, message, topic))

    def rewind(self) -> None:
        """The clock has been reset."""
        self._ring.rewind()

    def update(self, condition: Condition, frame: str) -> None:
        """After each tick, and before its status. `frame` is the world's."""
        if not self._is_on:
            return
        self._keep_route(frame)
        manager = self._tasks.manager
        mission_failed = manager.run is not None and manager.run.outcome == "failed" and manager.task is None
        if (
            condition.has_failed or (mission_failed and condition.finished)
        ) and manager.attempt != self._failed_attempt:
            self._failed_attempt = manager.attempt
            cause = MISSION_FAILED if mission_failed else condition.status.name.lower()
            self._ask(cause, max(time.monotonic() + _AFTERMATH, self._began_at + _APART))

    def hurry(self) -> None:
        """The node is stopping, so a recording that is due later is due now."""
        self._due_at = -math.inf if self._cause else math.inf

    def _take(self, topic: str, message: Any) -> None:
        """A large message must not push out the statuses. Of a long route, `_keep_route` has the corners."""
        if not self._is_on or type(message).__name__ in _KEPT_BY_PERCEPTION:
            return
        if isinstance(message, OccupancyGrid):
            self._grids[topic] = Entry(-math.inf, topic, OccupancyGrid, message, len(message.data), topic)
        elif not (isinstance(message, Path) and len(message.poses) > _MOST_POSES):
            self._ring.add(entry_of(now_of(self._node), topic, message))

    def _keep_route(self, frame: str) -> None:
        """What is left of it. The request itself may be long past, or have come through an action."""
        task, sent = self._tasks.manager.task, self._tasks.route
        route = task if isinstance(task, Route) and not (sent and not sent.frame) else None
        if (ahead := route.ahead if route else None) is not self._ahead:
            self._ahead, now = ahead, now_of(self._node)
            points = moved(route.world_from_frame, route.ahead) if route else np.empty((0, 3))
            yaw = route.yaw + yaw_of(route.world_from_frame) if route and route.yaw is not None else None
            topic = f"{self._node.get_fully_qualified_name()}/{ROUTE_AHEAD}"
            self._ring.add(
                Entry(now, topic, Path, partial(_path, now, frame, points, yaw), points.nbytes, topic)
            )

    async def _answer(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        if not self._is_on:
            return Trigger.Response(success=False, message=_OFF)
        caller: Any = Future(executor=self._node.executor)
        self._callers.append(caller)
        self._ask(REQUESTED, -math.inf)
        saved: Saved = await caller
        return Trigger.Response(success=not saved.trouble, message=saved.trouble or saved.path)

    def _ask(self, cause: str, due_at: float) -> None:
        self._cause, self._due_at = self._cause or cause, min(self._due_at, due_at)

    def poll(self) -> None:
        if self._under_way and (saved := self._outcome(self._under_way[1])):
            self._finish(self._under_way[0], saved)
        if not self._under_way and time.monotonic() >= self._due_at:
            self._number += 1
            name = self._node.get_fully_qualified_name()
            entries = [*self._grids.values(), *self._ring.entries()]
            self._perception.ask_to_save(
                SaveRequest(self._number, name, self._cause, entries, self._ring.start)
            )
            self._under_way, self._callers = (self._callers, self._perception.restarts), []
            self._cause, self._due_at, self._began_at = "", math.inf, time.monotonic()

    def _outcome(self, restarts: int) -> Saved | None:
        perception = self._perception
        if (saved := perception.report.saved) and saved.number == self._number:
            return saved
        if perception.fault or perception.restarts != restarts:
            return Saved(0, trouble="Cannot save a recording: perception has ended, and its scans are lost.")
        if time.monotonic() - self._began_at > _PATIENCE:
            return Saved(0, trouble=f"A recording is not written after {_PATIENCE:g} s. Check the disk.")
        return None

    def _finish(self, callers: list[Future], saved: Saved) -> None:
        self._under_way = None
        self._perception.ask_to_save(None)
        if saved.trouble:
            self._node.get_logger().error(saved.trouble)
        else:
            self._node.get_logger().info(
                f"Saved the last {saved.seconds:.0f} s, for camplan replay: {saved.path}"
            )
        for caller in callers:
            caller.set_result(saved)


def _path(stamp: float, frame: str, points: Array, yaw: float | None) -> Path:
    """Its orientations are all zeros where no heading is asked for."""
    header = header_at(stamp, frame)
    path = Path(header=header, poses=[pose_at(header, point, yaw or 0.0) for point in points])
    for each in path.poses if yaw is None else ():
        each.pose.orientation = Quaternion(w=0.0)
    return path
