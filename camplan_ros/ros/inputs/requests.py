"""The topics and services through which tasks are asked for.

Requests are carried out in the order in which they were sent, whatever their topic or service.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from std_srvs.srv import Trigger

from camplan_ros.errors import CamplanError
from camplan_ros.files.mission import mission_of_json
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import xyz_of
from camplan_ros.messages.stamps import stamp_of
from camplan_ros.messages.subjects import update_of_cloud, update_of_pose
from camplan_ros.messages.tasks import Tasks, goal_of, route_of
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.site import NoGpsError
from camplan_ros.missions.subjects import MAX_SUBJECTS
from camplan_ros.ros.clock import now_of
from camplan_ros.ros.inputs.gps import GpsFeed
from camplan_ros.ros.inputs.subject_feed import DetectionSource, FrameSource, SubjectFeed
from camplan_ros.ros.inputs.subscription import Input

QUEUE_DEPTH = 256  # requests that may wait on each topic and service

_Pending = tuple[int, Callable[[], object]]  # DDS's source timestamp, and what carries it out


class Requests:
    """Passes each request on to `tasks`, and keeps the record that the status topic shows."""

    def __init__(self, node: Node, tasks: Tasks, frames: Frames, odometry: OdometryHistory) -> None:
        self._node, self._tasks = node, tasks
        self._count = self._resumes = self._cancels = 0
        self._refusal = self._refused_stamp = ""
        self._is_closed = False
        self._queue = RequestQueue(node)
        ordered = partial(Input, node, depth=QUEUE_DEPTH, command=True, group=self._queue)
        for kind, name, take in (
            (PoseStamped, "goal_pose", partial(self._take_goal, keeps_height=True)),
            (Path, "route", partial(self._take_route)),
            (String, "mission", partial(self._take_mission)),
        ):
            ordered(kind, name, take)
        self._teleop = ordered(TwistStamped, "cmd_vel_teleop", self._take_velocity, or_else=Twist)
        self.keep_out = ordered(OccupancyGrid, "keepout_filter_mask", tasks.take_keep_out, depth=1)
        self._gps = GpsFeed(node, tasks, odometry)
        target = ordered(PoseStamped, "target", self._take_target)
        subjects = ordered(PointCloud2, "subjects", self._take_subjects, depth=MAX_SUBJECTS)
        self._one = SubjectFeed.on(target, node, tasks, update_of_pose)
        self._several = SubjectFeed.on(subjects, node, tasks, update_of_cloud)
        self._frame = FrameSource(node, tasks, frames, self._is_open)
        detections = DetectionSource(node, tasks, self._is_open)
        self._feeds = self._one, self._several, self._frame.feed, detections.feed
        self._serve("takeoff", partial(self._change_task, tasks.take_off), "Taking off.")
        self._serve("land", partial(self._change_task, tasks.land), "Landing.")
        self._serve("cancel", self.cancel, "Cancelled.")
        self._serve("pause", lambda: tasks.controller.pause(), "Braking to a hold.")
        self._serve("resume", self._resume, "Resumed.")

    @property
    def prompts(self) -> int:
        """How often the user has asked for a task, or to resume one."""
        return self._count - self._cancels + self._resumes

    def start_mission(self, mission: Mission | Callable[[], Mission]) -> None:
        """Raises CamplanError."""
        with self._request():
            mission = mission if isinstance(mission, Mission) else mission()
            try:
                self._tasks.start(mission)
            except NoGpsError as error:
                raise CamplanError(f"{error} {self._gps.source.trouble}".rstrip()) from error

    def cancel(self) -> None:
        self._cancels += 1
        self._change_task(self._tasks.cancel)

    def record(self, subject: str) -> dict[str, object]:
        """The standing task with its target as that was sent, and how the latest request fared."""
        sent: dict[str, object] = dict.fromkeys(("frame", "stamp", "x", "y", "z"), "")
        if route := self._tasks.route:
            target = route.target
            x, y, z = target.waypoints[-1].tolist()
            sent = {"frame": target.frame, "stamp": _text(target.stamp), "x": x, "y": y, "z": z}
        latest = {"requests": self._count, "refusal": self._refusal, "refused_stamp": self._refused_stamp}
        kind, step = self._tasks.manager.kind, self._tasks.manager.task
        more = {"step": step.kind if step else "none", "resumes": self._resumes, "cancels": self._cancels}
        return {"task": kind, "subject": subject if kind == "follow" else "", **sent, **latest, **more}

    def dropped_update(self, now: float) -> tuple[str, str] | None:
        """The topic on which a subject's update was dropped lately, and why."""
        troubles = ((feed.topic, feed.trouble(now)) for feed in self._feeds)
        return next((pair for pair in troubles if pair[1]), None)

    def poll(self) -> None:
        """Carry out all that has come, and look up the subject's frame, of which no message tells."""
        self._queue.carry_out()
        self._frame.poll()

    def close(self) -> None:
        """Refuse every task from now on."""
        self._is_closed = True

    def _resume(self) -> None:
        self._resumes += 1
        self._tasks.controller.resume()

    def _is_open(self) -> bool:
        return not self._is_closed

    def _take_target(self, message: PoseStamped) -> None:
        if not self._tasks.controller.config.target.distance:
            self._take_goal(message, keeps_height=False)
        elif not self._is_closed:
            self._one.take(message)

    def _take_subjects(self, message: PointCloud2) -> None:
        if not self._is_closed:
            self._several.take(message)

    def _take_goal(self, message: PoseStamped, *, keeps_height: bool) -> None:
        with self._request(_text(message.header.stamp)):
            self._tasks.go("goal", goal_of(message, use_heading=self._use_heading, keeps_height=keeps_height))

    def _take_route(self, message: Path) -> None:
        with self._request(_text(message.header.stamp)):
            self._tasks.go("route", route_of(message, use_heading=self._use_heading))

    def _take_mission(self, message: String) -> None:
        self.start_mission(partial(mission_of_json, message.data))

    def _take_velocity(self, message: TwistStamped | Twist) -> None:
        """A stream, of which only the command that takes over counts as a request."""
        now, manager, twist = now_of(self._node), self._tasks.manager, getattr(message, "twist", message)
        tasks = manager.count
        try:
            stamp = stamp_of(message.header, now) if isinstance(message, TwistStamped) else now
            if not self._is_closed:
                self._tasks.controller.set_velocity(xyz_of(twist.linear), stamp, yaw_rate=twist.angular.z)
        except CamplanError as error:
            self._teleop.refuse(error, streams=True)
        if manager.count != tasks:
            self._change_task(self._tasks.subjects.forget)

    def _change_task(self, change: Callable[[], None]) -> None:
        with self._request():
            change()

    @property
    def _use_heading(self) -> bool:
        return self._tasks.controller.config.target.use_heading

    @contextmanager
    def _request(self, stamp: str = "") -> Iterator[None]:
        self._count += 1
        self._refusal = self._refused_stamp = ""
        try:
            if self._is_closed:
                raise CamplanError("The node is stopping, and takes no more tasks. Start it again.")
            yield
        except CamplanError as error:
            self._refusal, self._refused_stamp = str(error), stamp
            raise

    def _serve(self, name: str, act: Callable[[], None], done: str) -> None:
        def answer(_request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
            try:
                act()
            except CamplanError as error:
                self._node.get_logger().warning(f"Refused {name}. {error}")
                return Trigger.Response(success=False, message=str(error))
            waits = " The vehicle is paused until resume is called." if self._tasks.manager.is_paused else ""
            return Trigger.Response(success=True, message=done + waits)

        qos = QoSProfile(depth=QUEUE_DEPTH)
        self._node.create_service(Trigger, name, answer, qos_profile=qos, callback_group=self._queue)


def _text(stamp: Time) -> str:
    """Every digit, so that a sender can recognise its own."""
    return f"{stamp.sec}.{stamp.nanosec:09d}"


class RequestQueue(CallbackGroup):
    """The callback group of the subscriptions and services whose order matters.

    An executor would serve them in the order of their creation, one message of each a round. No callback
    of a service is told when its request was sent, so this takes them from rclpy's handles itself.
    """

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node

    def can_execute(self, entity: Any) -> bool:
        return True

    def ending_execution(self, entity: Any) -> None:
        """Never called, since no execution begins."""

    def beginning_execution(self, entity: Any) -> bool:
        """The executor has found one of them ready. It is left nothing to do."""
        self.carry_out()
        return False

    def carry_out(self) -> None:
        """Take until all are empty at once, since an earlier request may reach one that was just tried."""
        pending: list[_Pending] = []
        for _ in range(2 * QUEUE_DEPTH):  # so that a flood cannot hold up the tick for ever
            taken = [_take_message(each) for each in self._node.subscriptions if each.callback_group is self]
            taken += [_take_call(each) for each in self._node.services if each.callback_group is self]
            if not any(taken):
                break
            pending += filter(None, taken)
        for _, act in sorted(pending, key=lambda request: request[0]):
            act()


def _take_message(subscription: Any) -> _Pending | None:
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return (taken[1]["source_timestamp"], partial(subscription.callback, taken[0])) if taken else None


def _take_call(service: Any) -> _Pending | None:
    def answer() -> None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)

    with service.handle:
        request, header = service.handle.service_take_request(service.srv_type.Request)
    return None if header is None else (header.source_timestamp, answer)
