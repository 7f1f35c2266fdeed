"""What the planner has published, brought into the autopilot's frame."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import about_z, wrapped
from camplan_ros.ros.autopilots.frames import FlightSetpoint, LevelTransform, PoseEstimate
from camplan_ros.ros.autopilots.setpoints import SetpointPlan

_TIMEOUT = 0.5  # seconds
_WINDOW, _SETTLING = 3.0, 2.0  # seconds of motion that are compared, and that must agree at first
_APART, _APART_SHARE = 0.5, 0.2  # metres by which two motions may differ, and the share of their length
_TURNED, _TILTED = 0.35, 1.0  # radians
_PROOF = 1.0  # metres of level motion that show that the directions agree
_POSITION_LAG, _HEADING_LAG = 0.5, 2.0  # seconds in which drift is followed
_PLAN_TIMEOUT = 0.5  # seconds
_MOST = 100.0  # m/s, m/s^2 and rad/s
_LONGEST = 2.0  # seconds
_RESTING = (
    *("", "IDLE", "PAUSED", "LANDED", "SUBJECT_LOST", "NO_TRANSFORM", "NO_CLOCK"),
    *("SCAN_STALE", "SENSOR_COVERED", "SENSOR_FAULT", "ODOMETRY_STALE", "ODOMETRY_JUMPED", "CLOCK_JUMPED"),
)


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
        step = math.dist(self.shift.point(own.position), autopilots.position)
        turn = abs(wrapped(own.yaw + self.shift.turn - autopilots.yaw))
        if own.rotation[2] @ autopilots.rotation[2] < math.cos(_TILTED):
            self._pose_fault = (
                "Your odometry and the autopilot disagree on which way is up. "
                "Give yours z up, in both its frames."
            )
        elif step > _APART or turn > _TURNED:
            self._pose_fault = (
                f"Your odometry and the autopilot's have come apart by over {_APART:g} m or {_TURNED:g} rad. "
                "Check both estimators."
            )
        else:
            return self._moves_apart(own, autopilots)
        return True

    def _moves_apart(self, own: PoseEstimate, autopilots: PoseEstimate) -> bool:
        """Headings alone cannot show a sensor that is mounted askew; motion does."""
        own_then, autopilots_then = self._pairs[0]
        ours = about_z(self.shift.turn) @ (own.position - own_then.position)
        theirs = autopilots.position - autopilots_then.position
        gap, length = math.dist(ours, theirs), math.hypot(*theirs)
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


class PlannerState:
    """It has an `alignment` if it flies on the user's own odometry.

    `status` and `task` are as on the node's status topic. `asked_at` is when it last took a request.
    """

    def __init__(self, alignment: Alignment | None = None) -> None:
        self.alignment = alignment
        self.plan = SetpointPlan(-math.inf, [FlightSetpoint.at_rest(np.zeros(3), 0.0)])
        self.status, self.task, self.asked_at = "", "none", -math.inf
        self._requests = math.inf
        self._has_finished = self._is_retired = self.was_disarmed = False  # each since the last request

    @property
    def has_work(self) -> bool:
        return self.task != "none" and self.status not in _RESTING

    @property
    def may_be_joined(self) -> bool:
        """Whether a vehicle that holds is to take up its task."""
        return self.has_work and not (self._is_retired or self.was_disarmed)

    def note_hand_back(self) -> None:
        """A task that has finished must not fetch the vehicle from where the pilot has left it."""
        self._is_retired = self._has_finished

    def take_plan(self, stamp: float, targets: Sequence[FlightSetpoint], offsets: Sequence[float]) -> None:
        """`targets` are in the planner's frame, `offsets` seconds after `stamp`. Raises CamplanError."""
        rises = all(early < late for early, late in itertools.pairwise(offsets))
        if not (offsets and offsets[0] == 0 and rises and offsets[-1] <= _LONGEST):
            raise CamplanError(
                f"Its times are {list(offsets)}, but must rise from 0 to {_LONGEST:g} s at most."
            )
        for target in targets:
            rates = np.abs([*target.velocity, *target.acceleration, target.yaw_rate])
            if not ((np.abs(target.position) <= FARTHEST).all() and (rates <= _MOST).all()):
                raise CamplanError(f"Its values must be finite, and its rates at most {_MOST:g}.")
        if self.alignment:
            targets = [self.alignment.shift.target(target) for target in targets]
        self.plan = SetpointPlan(stamp, targets, offsets)

    def take_status(
        self, status: str, task: str, requests: int, now: float, *, finished: bool, refused: bool = False
    ) -> None:
        if requests > self._requests and not refused:
            self.asked_at = now
            self._has_finished = self.was_disarmed = False
        if not self._has_finished and status != "NOT_FOLLOWING":  # or the setpoint is still coming back
            self._is_retired = False
        self._has_finished |= finished  # The node takes it back as the vehicle is flown away.
        if task == "follow":
            self._has_finished = self._is_retired = False
        self.status, self.task, self._requests = status, task, requests

    def is_silent(self, now: float) -> bool:
        return abs(now - self.plan.stamp) > _PLAN_TIMEOUT
