"""Vehicles tell each other where they mean to be, on one topic and in one frame."""

from __future__ import annotations

import math
from collections import deque

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from camplan_ros.checks import MAX_TRAJECTORY, checked_trajectory
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.messages.condition import Condition, Lack, unplaced
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.poses import pose_of, xyz_of, xyzw_of
from camplan_ros.messages.stamps import OLDEST, frame_name, stamp_of
from camplan_ros.messages.tasks import Tasks
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.fields import filled
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.world.movers import MAX_PEERS

_TOPIC = "/fleet"
_PERIOD = 0.1  # seconds
_HOLD_TIME = 1.0  # seconds after the last word from a peer that cannot be placed
_COLOR = ColorRGBA(r=0.6, g=0.4, b=1.0, a=0.35)


class Fleet:
    """Announces this vehicle's intent, and hands it the others'. Does nothing while fleet.frame is empty."""

    def __init__(self, node: Node, tasks: Tasks, odometry: OdometryHistory, frames: Frames) -> None:
        self._node, self._tasks, self._odometry, self._frames = node, tasks, odometry, frames
        self._frame, self._name = tasks.controller.config.fleet.frame, node.get_fully_qualified_name()
        self._sent: deque[Marker] = deque(maxlen=round(OLDEST / _PERIOD))
        self._stranger: Condition | None = None
        self._stranger_heard_at = -math.inf
        if self._frame:
            self._publisher = node.create_publisher(Marker, _TOPIC, 1)
            self._input = Input(node, Marker, _TOPIC, self._take, depth=MAX_PEERS, optional=True)
            node.create_timer(_PERIOD, self._announce)

    def lack(self, now: float) -> Condition | None:
        """Why the vehicle must hold: it does not know where it is in the fleet, or where a peer is."""
        if not self._frame:
            return None
        try:
            self._frames.world_from(self._frame)
        except CamplanError as error:
            return unplaced("fleet", self._frame, error, "leave fleet.frame empty")
        return self._stranger if abs(now - self._stranger_heard_at) < _HOLD_TIME else None

    def _world_from_fleet(self) -> Array | None:
        """None while that is not known, which the status tells."""
        try:
            return self._frames.world_from(self._frame) if self._odometry else None
        except CamplanError:
            return None

    def _announce(self) -> None:
        controller, world_from_fleet = self._tasks.controller, self._world_from_fleet()
        times, positions = controller.intent()
        if len(times) and world_from_fleet is not None:
            positions = moved(np.linalg.inv(world_from_fleet), positions)
            marker = intent_marker(
                self._name, self._frame, times, positions, controller.config.vehicle.body_radius
            )
            self._sent.appendleft(marker)
            self._publisher.publish(marker)

    def _take(self, marker: Marker) -> None:
        if marker.ns == self._name and any(_is_echo(marker, sent) for sent in self._sent):
            return
        now = now_of(self._node)
        offsets, positions, radius = _intent_of(marker)
        try:
            stamp = self._stamp_of_peer(marker, now)
        except CamplanError as error:
            reason = f"Holding: the vehicle {marker.ns} cannot be placed. {error}"
            self._stranger = Condition(Lack.NO_TRANSFORM, reason, self._input.topic)
            self._stranger_heard_at = now
            raise
        if (world_from_fleet := self._world_from_fleet()) is not None:
            self._tasks.controller.peers.observe(
                marker.ns, stamp + offsets, moved(world_from_fleet, positions), radius
            )

    def _stamp_of_peer(self, marker: Marker, now: float) -> float:
        """Raises CamplanError for a vehicle on another frame or clock, or with the name of this one."""
        if (frame := frame_name(marker.header.frame_id)) != self._frame:
            raise CamplanError(
                f"Its frame is {frame!r}, but must be {self._frame!r}. Give all vehicles one fleet.frame."
            )
        stamp = stamp_of(marker.header, now)
        if marker.ns == self._name:
            raise CamplanError(f"It has this node's name, {self._name}. Give each vehicle its own namespace.")
        return stamp


def intent_marker(name: str, frame: str, times: Array, positions: Array, radius: float) -> Marker:
    """A ball at each of the (K, 3) `positions`. Of the evenly spaced `times`, the ends are sent."""
    return Marker(
        header=header_at(float(times[0]), frame),
        ns=name,
        type=Marker.SPHERE_LIST,
        points=[filled(Point, position) for position in positions],
        scale=Vector3(x=2.0 * radius, y=2.0 * radius, z=2.0 * radius),
        color=_COLOR,
        lifetime=Duration(nanoseconds=round((times[-1] - times[0]) * 1e9)).to_msg(),
    )


def _is_echo(marker: Marker, sent: Marker) -> bool:
    """The name alone would take a second vehicle of that name for this one."""
    return (marker.header, marker.points) == (sent.header, sent.points)


def _intent_of(marker: Marker) -> tuple[Array, Array, float]:
    """Seconds after the stamp, the places then, and the vehicle's radius. Raises CamplanError."""
    if not marker.ns:
        raise CamplanError("Its ns is empty, but must name the vehicle. Fill it in.")
    if marker.type != Marker.SPHERE_LIST or not 0 < len(marker.points) <= MAX_TRAJECTORY:
        raise CamplanError(
            f"It is of type {marker.type} with {len(marker.points)} points, but must be a SPHERE_LIST "
            f"({Marker.SPHERE_LIST}) of 1 to {MAX_TRAJECTORY}. Keep other markers off this topic."
        )
    span = marker.lifetime.sec + marker.lifetime.nanosec / 1e9
    if span <= 0 and len(marker.points) > 1:
        raise CamplanError(
            f"Its lifetime is {span:g} s, but must be the time from its first point to its last. Fill it in."
        )
    pose = pose_of(xyz_of(marker.pose.position), xyzw_of(marker.pose.orientation, "Set its w to 1."))
    with np.errstate(invalid="ignore"):
        positions = moved(pose, np.array([xyz_of(point) for point in marker.points]))
    return checked_trajectory(np.linspace(0, span, len(positions)), positions, marker.scale.x / 2)
