"""Where subjects' updates come from: a topic, a tf frame, or vision_msgs detections."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.subjects import DetectedSubjects, SubjectUpdate, update_of_transform
from camplan_ros.messages.tasks import Tasks
from camplan_ros.ros.clock import every, now_of
from camplan_ros.ros.inputs.subscription import Input

_MEMORY = 2.0  # seconds for which a refusal explains why nothing is followed
try:
    from vision_msgs.msg import Detection3DArray
except ImportError:
    Detection3DArray = None

_LOOK_PERIOD = 1.0  # seconds
_WARNING_PERIOD = 5.0
_DEPTH = 10


class SubjectFeed:
    """Updates are a stream, not requests: they are not counted, and a fault is logged once in a while.

    `read` takes a message and the time, and raises CamplanError. `warn` is told of each fault.
    """

    def __init__(
        self,
        node: Node,
        tasks: Tasks,
        topic: str,
        warn: Callable[[CamplanError], None],
        read: Callable[[Any, float], SubjectUpdate],
    ) -> None:
        self.topic, self.last_trouble, self._troubled_at = topic, "", 0.0
        self._node, self._tasks, self._warn, self._read = node, tasks, warn, read

    @classmethod
    def on(
        cls, source: Input, node: Node, tasks: Tasks, read: Callable[[Any, float], SubjectUpdate]
    ) -> SubjectFeed:
        return cls(node, tasks, source.topic, partial(source.refuse, streams=True), read)

    def take(self, message: Any) -> None:
        now, target = now_of(self._node), self._tasks.controller.config.target
        try:
            if not target.distance:
                raise CamplanError("target.distance is 0, so no subject is followed. Set it, say to 4.")
            update = self._read(message, now)
            if (age := now - update.stamp) > target.timeout:
                raise CamplanError(
                    f"Its stamp is {age:.2f} s old, but a subject is lost after {target.timeout:g} s. "
                    "Check that the tracker runs, and on this node's clock; or raise target.timeout."
                )
        except CamplanError as error:
            self.refuse(error)
        else:
            self._tasks.subjects.add(update, now, self.refuse)

    def trouble(self, now: float) -> str:
        """Why an update was dropped lately, or ""."""
        return self.last_trouble if abs(now - self._troubled_at) < _MEMORY else ""

    def refuse(self, error: CamplanError, what: str = "") -> None:
        self.last_trouble = f"{what or f'Dropped a message on {self.topic}.'} {error}"
        self._troubled_at = now_of(self._node)
        self._warn(error)


class FrameSource:
    """Each new transform of `target.frame` is an update. One that is no longer sent is a subject lost."""

    def __init__(self, node: Node, tasks: Tasks, frames: Frames, is_open: Callable[[], bool]) -> None:
        self._node, self._tasks, self._frames, self._is_open = node, tasks, frames, is_open
        self.feed = SubjectFeed(node, tasks, node.resolve_topic_name("/tf"), self._warn, _update_of_frame)
        self._taken = "", 0.0

    def poll(self) -> None:
        if not ((frame := self._tasks.controller.config.target.frame) and self._is_open()):
            return
        try:
            base, transform = self._frames.latest(frame)
        except CamplanError as error:
            self.feed.refuse(error, f"The subject {frame!r} cannot be placed.")
            return
        if not transform.stamp or (frame, transform.stamp) != self._taken:
            self._taken = frame, transform.stamp
            self.feed.take((frame, base, transform))

    def _warn(self, _error: CamplanError) -> None:
        self._node.get_logger().warning(self.feed.last_trouble, throttle_duration_sec=_WARNING_PERIOD)


class DetectionSource:
    """The topic `detections`. Without vision_msgs it has no subscriber, and a publisher is warned of."""

    def __init__(self, node: Node, tasks: Tasks, is_open: Callable[[], bool]) -> None:
        self._node, self._tasks, self._is_open, self._subjects = node, tasks, is_open, DetectedSubjects()
        topic = node.resolve_topic_name("detections")
        self.feed = SubjectFeed(node, tasks, topic, self._refuse, self._read)
        if Detection3DArray:
            self._input = Input(node, Detection3DArray, "detections", self._take, depth=_DEPTH, optional=True)
        else:
            every(_LOOK_PERIOD, node, self._look)

    def _take(self, message: Any) -> None:
        # Detectors run for many purposes, so with nothing to follow their messages are no fault.
        if self._is_open() and self._tasks.controller.config.target.distance:
            self.feed.take(message)

    def _read(self, message: Any, now: float) -> SubjectUpdate:
        return self._subjects.update_of(message, now, self._tasks.controller.config.target)

    def _refuse(self, error: CamplanError) -> None:
        self._input.refuse(error)

    def _look(self) -> None:
        if self._tasks.controller.config.target.distance and self._node.count_publishers(self.feed.topic):
            text = f"{self.feed.topic} cannot be read, as vision_msgs is not installed. Install it."
            self._node.get_logger().warning(text, once=True)


def _update_of_frame(detection: Any, now: float) -> SubjectUpdate:
    frame, base, transform = detection
    return update_of_transform(frame, base, transform, now)
