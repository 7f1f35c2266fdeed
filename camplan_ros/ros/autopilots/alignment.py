"""Relates the user's own odometry to the autopilot's, and notices when the two tell different stories."""

from __future__ import annotations

import math
from collections import deque

from camplan_ros.geometry.angles import about_z, wrapped
from camplan_ros.ros.autopilots.frames import Pose, Shift

_TIMEOUT = 0.5  # seconds
_WINDOW, _SETTLING = 3.0, 2.0  # seconds of motion that are compared, and that must agree at first
_APART, _APART_SHARE = 0.5, 0.2  # metres by which two motions may differ, and the share of their length
_TURNED, _TILTED = 0.35, 1.0  # radians
_PROOF = 1.0  # metres of level motion that clear a doubt about directions
_POSITION_LAG, _HEADING_LAG = 0.5, 2.0  # seconds in which drift is followed


class Alignment:
    """`shift` leads from the user's frame to the autopilot's. It holds only while there is no `fault`."""

    def __init__(self) -> None:
        self.shift = Shift()
        self._pairs: deque[tuple[Pose, Pose]] = deque()
        self._settled = False
        self._upset = self._doubt = ""

    def compare(self, own: Pose, autopilots: Pose) -> None:
        """Two poses of the vehicle at one time. Their velocities are not used."""
        elapsed = own.stamp - self._pairs[-1][0].stamp if self._pairs else math.inf
        if -_TIMEOUT < elapsed <= 0:
            return
        if abs(elapsed) >= _TIMEOUT or self._disagrees(own, autopilots):
            self._pairs.clear()
            self._settled = False
            self.shift = Shift.taking(own.position, autopilots.position, autopilots.yaw - own.yaw)
        else:
            self._follow(own, autopilots, elapsed)
        self._pairs.append((own, autopilots))
        if own.stamp - self._pairs[0][0].stamp >= _SETTLING:
            self._settled, self._upset = True, ""
        while own.stamp - self._pairs[0][0].stamp > _WINDOW:
            self._pairs.popleft()

    def is_stale(self, now: float) -> bool:
        return not self._pairs or abs(now - self._pairs[-1][0].stamp) > _TIMEOUT

    @property
    def fault(self) -> str:
        settling = "" if self._settled else f"The two odometries must first agree for {_SETTLING:g} s."
        return self._doubt or self._upset or settling

    def _disagrees(self, own: Pose, autopilots: Pose) -> bool:
        step = math.dist(self.shift.point(own.position), autopilots.position)
        turn = abs(wrapped(own.yaw + self.shift.turn - autopilots.yaw))
        if own.rotation[2] @ autopilots.rotation[2] < math.cos(_TILTED):
            self._upset = (
                "Your odometry and the autopilot disagree on which way is up. "
                "Give yours z up, in both its frames."
            )
        elif step > _APART or turn > _TURNED:
            self._upset = (
                f"Your odometry and the autopilot's have come apart by over {_APART:g} m or {_TURNED:g} rad. "
                "Check both estimators."
            )
        else:
            return self._moves_apart(own, autopilots)
        return True

    def _moves_apart(self, own: Pose, autopilots: Pose) -> bool:
        """Headings alone cannot show a sensor that is mounted askew; motion does."""
        own_then, autopilots_then = self._pairs[0]
        ours = about_z(self.shift.turn) @ (own.position - own_then.position)
        theirs = autopilots.position - autopilots_then.position
        gap, length = math.dist(ours, theirs), math.hypot(*theirs)
        if math.hypot(*theirs[:2]) > _PROOF and gap < _APART_SHARE * length:
            self._doubt = ""
        if gap <= _APART + _APART_SHARE * length:
            return False
        self._doubt = (
            "Your odometry and the autopilot disagree on which way, or how far, the vehicle moves. "
            "Yours must be level, with its child frame's x to the vehicle's front. "
            f"Correct it, and move the vehicle briskly by over {_PROOF:g} m to show that they agree."
        )
        return True

    def _follow(self, own: Pose, autopilots: Pose, elapsed: float) -> None:
        """It turns about the vehicle, so that noise in the heading moves no setpoint far from the origin."""
        place, turn = self.shift.point(own.position), self.shift.turn
        place += (autopilots.position - place) * -math.expm1(-elapsed / _POSITION_LAG)
        turn += wrapped(autopilots.yaw - own.yaw - turn) * -math.expm1(-elapsed / _HEADING_LAG)
        self.shift = Shift.taking(own.position, place, turn)
