"""The vehicle's recent poses, from which a sensor's pose at any moment of a sweep follows."""

from __future__ import annotations

import bisect
from collections import deque
from collections.abc import Callable

import numpy as np

from camplan_ros.control.input_checks import ODOMETRY_TIMEOUT
from camplan_ros.geometry.angles import about_z, wrapped
from camplan_ros.jit import Array
from camplan_ros.state import VehicleState

_KEPT = 3.0  # seconds
_LONGEST_SCAN_PERIOD = 0.25  # seconds between two scans, within which their tilts give a rate


class PoseHistory:
    """The states that the ticks were given, each at the time of its measurement."""

    def __init__(self) -> None:
        self._stamps: deque[float] = deque()
        self._states: deque[VehicleState] = deque()
        self._attitudes: dict[str, tuple[float, Array]] = {}  # each sensor's last, in the heading's frame

    def add(self, state: VehicleState, now: float) -> None:
        stamp = now if state.stamp is None else float(state.stamp)
        if not self._stamps or stamp > self._stamps[-1]:
            position, velocity = (
                np.array(each, float).reshape(3) for each in (state.position, state.velocity)
            )
            self._stamps.append(stamp)
            self._states.append(VehicleState(position, velocity, float(state.yaw), float(state.yaw_rate)))
        while self._stamps[0] < stamp - _KEPT:
            self._stamps.popleft()
            self._states.popleft()

    def knows(self, time: float) -> bool:
        slack = 2 * ODOMETRY_TIMEOUT
        return bool(self._stamps) and self._stamps[0] - slack <= time <= self._stamps[-1] + slack

    def pose_at(self, time: float) -> tuple[Array, float]:
        """The position and the yaw, between two states or carried on from the nearest."""
        index = bisect.bisect_left(self._stamps, time)
        if index in (0, len(self._stamps)):
            nearest = min(index, len(self._stamps) - 1)
            state, ahead = self._states[nearest], time - self._stamps[nearest]
            return state.position + state.velocity * ahead, state.yaw + state.yaw_rate * ahead
        before, after = self._states[index - 1], self._states[index]
        share = (time - self._stamps[index - 1]) / (self._stamps[index] - self._stamps[index - 1])
        position = before.position + share * (after.position - before.position)
        return position, before.yaw + share * wrapped(after.yaw - before.yaw)

    def sensor_motion(self, sensor: str, world_from_sensor: Array, stamp: float) -> Callable[[float], Array]:
        """The sensor's 4x4 pose, as a function of the seconds from `stamp`, at which it is given.

        A state has no roll or pitch. So the sensor goes on tilting as it has since its last scan.
        """
        position, yaw = self.pose_at(stamp)
        level_from_world = about_z(-yaw)
        attitude = level_from_world @ world_from_sensor[:3, :3]
        lever = level_from_world @ (world_from_sensor[:3, 3] - position)
        then, earlier = self._attitudes.get(sensor, (stamp, attitude))
        self._attitudes[sensor] = stamp, attitude
        is_recent = 0 < stamp - then <= _LONGEST_SCAN_PERIOD
        turn = attitude @ earlier.T
        spin = (turn - turn.T) / (2 * (stamp - then)) if is_recent else np.zeros((3, 3))

        def pose_at(seconds: float) -> Array:
            (place, heading), pose = self.pose_at(stamp + seconds), np.eye(4)
            half = spin * (seconds / 2)
            tilt = np.linalg.solve(np.eye(3) - half, np.eye(3) + half)  # Cayley's map gives a true rotation
            pose[:3, :3], pose[:3, 3] = about_z(heading) @ tilt @ attitude, place + about_z(heading) @ lever
            return pose

        return pose_at
