"""Compares the user's own odometry with the autopilot's estimate."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from camplan_ros.geometry.angles import about_z, wrapped
from camplan_ros.jit import Array
from camplan_ros.ros.autopilots.frames import LevelTransform, PoseEstimate

_TIMEOUT = 0.5  # seconds
_WINDOW, _SETTLING = 3.0, 2.0  # seconds of motion that are compared, and that must agree at first
_APART, _APART_SHARE = 0.5, 0.2  # metres by which two motions may differ, and the share of their length
_WEIGHTS = np.array([1.0, 1.0, 1 / 3])  # A barometer errs by a metre in the wash of a take-off.
_TURNED, _TILTED = 0.35, 1.0  # radians
_PROOF = 1.0  # metres of level motion that show that the directions agree
_POSITION_LAG, _HEADING_LAG = 0.5, 2.0  # seconds in which drift is followed


class Alignment:
    """Relates the user's own odometry to the autopilot's, and notices when the two disagree.

    `shift` leads from the user's frame to the autopilot's. It holds only while there is no `fault`.
    """

    def __init__(self) -> None:
        self.shift = LevelTransform()
        self._pairs: deque[tuple[PoseEstimate, PoseEstimate]] = deque()
        self._settled = False
        self._pose_fault = self._direction_fault = ""

    def compare(self, own: PoseEstimate, autopilots: PoseEstimate) -> None:
        """Two poses of the vehicle at one time. Their velocities are not used."""
        elapsed = own.stamp - self._pairs[-1][0].stamp if self._pairs else math.inf
        if -_TIMEOUT < elapsed <= 0:
            return
        if abs(elapsed) >= _TIMEOUT or self._disagrees(own, autopilots):
            self._pairs.clear()
            self._settled = False
            self.shift = LevelTransform.taking(own.position, autopilots.position, autopilots.yaw - own.yaw)
        else:
            self._follow(own, autopilots, elapsed)
        self._pairs.append((own, autopilots))
        if own.stamp - self._pairs[0][0].stamp >= _SETTLING:
            self._settled, self._pose_fault = True, ""
        while own.stamp - self._pairs[0][0].stamp > _WINDOW:
            self._pairs.popleft()

    def is_stale(self, now: float) -> bool:
        return not self._pairs or abs(now - self._pairs[-1][0].stamp) > _TIMEOUT

    @property
    def fault(self) -> str:
        settling = "" if self._settled else f"The two odometries must first agree for {_SETTLING:g} s."
        return self._direction_fault or self._pose_fault or settling

    def _disagrees(self, own: PoseEstimate, autopilots: PoseEstimate) -> bool:
        step = _apart(self.shift.point(own.position), autopilots.position)
        turn = abs(wrapped(own.yaw + self.shift.turn - autopilots.yaw))
        if own.rotation[2] @ autopilots.rotation[2] < math.cos(_TILTED):
            self._pose_fault = (
                "Your odometry and the autopilot disagree on which way is up. "
                "Give yours z up, in both its frames."
            )
            return True
        has_jumped = turn > _TURNED or math.dist(*self._motions(self._pairs[-1], own, autopilots)) > _APART
        if not has_jumped and self._moves_apart(own, autopilots):
            return True
        if step > _APART or has_jumped:
            self._pose_fault = (
                f"Your odometry and the autopilot's have come apart by over {_APART:g} m or {_TURNED:g} rad. "
                "Check both estimators."
            )
        return step > _APART or has_jumped

    def _motions(
        self, since: tuple[PoseEstimate, PoseEstimate], own: PoseEstimate, autopilots: PoseEstimate
    ) -> tuple[Array, Array]:
        """As each has measured it, in the autopilot's frame."""
        ours = about_z(self.shift.turn) @ (own.position - since[0].position)
        return ours, autopilots.position - since[1].position

    def _moves_apart(self, own: PoseEstimate, autopilots: PoseEstimate) -> bool:
        """Headings alone cannot show a sensor that is mounted askew; motion does."""
        ours, theirs = self._motions(self._pairs[0], own, autopilots)
        gap, length = _apart(ours, theirs), math.hypot(*theirs)
        if math.hypot(*theirs[:2]) > _PROOF and gap < _APART_SHARE * length:
            self._direction_fault = ""
        if gap <= _APART + _APART_SHARE * length:
            return False
        self._direction_fault = (
            "Your odometry and the autopilot disagree on which way, or how far, the vehicle moves. "
            "Yours must be level, with its child frame's x to the vehicle's front. "
            f"Correct it, and move the vehicle briskly by over {_PROOF:g} m to show that they agree."
        )
        return True

    def _follow(self, own: PoseEstimate, autopilots: PoseEstimate, elapsed: float) -> None:
        """It turns about the vehicle, so that noise in the heading moves no setpoint far from the origin."""
        place, turn = self.shift.point(own.position), self.shift.turn
        place += (autopilots.position - place) * -math.expm1(-elapsed / _POSITION_LAG)
        turn += wrapped(autopilots.yaw - own.yaw - turn) * -math.expm1(-elapsed / _HEADING_LAG)
        self.shift = LevelTransform.taking(own.position, place, turn)


def _apart(ours: Array, theirs: Array) -> float:
    return math.hypot(*(_WEIGHTS * (ours - theirs)))
