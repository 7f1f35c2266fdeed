"""What goes into a tick and what comes out. SI units, in one world frame with z up."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from camplan_ros.jit import Array


class Status(Enum):
    """Why the vehicle does what it does. Each value is a sentence for the user."""

    IDLE = "Holding still: there is no target."
    MOVING = "On the way to the target."
    ONWARD = "Heading for a distant target, and planning on the way."
    ARRIVED = "At rest on the target."
    MANUAL = "Obeying velocity commands, as far as that is safe."
    FOLLOWING = "Following the subject."
    SEEKING = "The subject's updates have stopped: looking where it was heading."
    SUBJECT_LOST = (
        "Holding still: the subject is lost. Its updates are missing, later than target.timeout, or on "
        "another clock."
    )
    CUT = "The camera was hit, and has cut to a new viewpoint."
    PAUSED = "Holding still until resumed."
    TAKING_OFF = "Taking off."
    LANDING = "Landing."
    LANDED = "On the ground."
    SEARCHING = "Searching for a path."
    EVADING = "Giving way to something that moves."
    LOOKING = "Waiting to see the way ahead."
    RECOVERING = "The robot has stalled on something unseen: backing off, to try another way."
    BLOCKED = "Holding back: no trajectory keeps the safety margin."
    TARGET_IN_OBSTACLE = "The target is in an obstacle, a zone or the ground: using the nearest safe point."
    TARGET_OUTSIDE_FENCE = "The target is outside the fence: using the nearest point inside."
    NO_PATH = "No path reaches the target: using the nearest point that can be reached."
    NOT_FOLLOWING = (
        "The vehicle does not follow, so the setpoint waits. Is it stuck, disarmed, or its odometry frozen?"
    )
    SCAN_STALE = "Stopping: scans are missing or late."
    SENSOR_COVERED = "Stopping: the sensor shows nothing where there must be something. Is it covered?"
    SENSOR_FAULT = "Stopping: the sensor's scans cannot be true."
    ODOMETRY_JUMPED = "Stopping: odometry has jumped, so the surroundings must be seen again."
    CLOCK_JUMPED = "Stopping: the clock has stepped back, so the surroundings must be seen again."
    ODOMETRY_STALE = "Stopping: odometry is missing, late or not finite."
    ODOMETRY_FAULT = "Stopping: odometry contradicts the commands."


Fault = tuple[Status, str]  # why the vehicle must stop, and a sentence that names the source


@dataclass(frozen=True)
class VehicleState:
    """The vehicle as measured. Without a `stamp`, in seconds, it counts as measured now."""

    position: Array
    velocity: Array
    yaw: float = 0.0
    yaw_rate: float = 0.0
    stamp: float | None = None


@dataclass(frozen=True)
class Gaze:
    """A camera at `eye` that looks at `center`. `up` is a unit vector, square to that line."""

    eye: Array
    center: Array
    up: Array

    @property
    def world_from_camera(self) -> Array:
        """The 4x4 pose, x forward and z up."""
        forward, pose = (self.center - self.eye) / math.dist(self.center, self.eye), np.eye(4)
        pose[:3] = np.column_stack([forward, np.cross(self.up, forward), self.up, self.eye])
        return pose


@dataclass(frozen=True)
class Obstruction:
    """What holds the vehicle back is at `place`. `text` says so, and ends the reason.

    The (2, 3) `span` lies across a gap, or joins the place to what it is too near. `measure` is in metres:
    the width of that gap, or how near or far beyond; 0 where there is none.
    """

    place: Array
    span: Array
    measure: float
    text: str


@dataclass(frozen=True)
class Setpoint:
    """Where the vehicle should be now.

    `twist` is (forward, left, up, yaw rate) in the level frame of the measured heading, with
    position feedback included. `reason` is the status in words, and names the source of a fault.
    `finished` says that the vehicle rests where its task ends, or as near to that as it can get.
    `gaze` is the camera's: on the subject that is named `subject`, or else along the heading.
    """

    position: Array
    velocity: Array
    acceleration: Array
    yaw: float
    yaw_rate: float
    twist: Array
    status: Status
    reason: str
    finished: bool = False
    gaze: Gaze = field(default_factory=lambda: Gaze(np.zeros(3), np.eye(3)[0], np.eye(3)[2]))
    subject: str = ""
    obstruction: Obstruction | None = None
