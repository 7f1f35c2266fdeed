"""What a task is told on each tick, and what it answers."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import ZERO, Vector
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.subjects import Chosen
from camplan_ros.state import Status, VehicleState
from camplan_ros.world.edges import NO_EDGES
from camplan_ros.world.snapshot import NO_RETURNS
from camplan_ros.world.space import Space


class Context(NamedTuple):
    space: Space
    config: Config
    now: float
    state: VehicleState  # as measured
    setpoint: Vector
    yaw: float  # the setpoint's
    resting: bool  # the setpoint is
    task: Task | None = None  # that is being carried out: not paused, and with no fault
    subject: Chosen | None = None  # the most interesting
    crossed_at: float = -math.inf  # as the TaskManager has it
    edges: Array = NO_EDGES
    speed_limit: float = math.inf  # m/s
    returns: Array = NO_RETURNS  # as in the Snapshot


class Twist(NamedTuple):
    """Forward, left and up in the level frame of the heading, in m/s; and rad/s."""

    linear: Vector
    yaw_rate: float
    slides: bool = True  # along what is in the way, rather than stop before it

    @property
    def is_zero(self) -> bool:
        return self.linear == ZERO and not self.yaw_rate


class Goal(NamedTuple):
    """Where to go for now, and why there."""

    position: Vector | None = None  # None asks for a stop
    onward: Array = np.empty((0, 3))  # the waypoints after `position`, which is passed without stopping
    yaw: float | None = None  # the heading to finish with
    speed: float = math.inf  # m/s on the way; a drone may exceed it to dodge
    look_at: Vector | None = None  # meanwhile
    twist: Twist | None = None  # to obey as far as is safe, in place of a position
    shot: Shot | None = None  # a subject to watch meanwhile
    engaged: bool = False  # it is near enough to manoeuvre round it
    vertical: bool = False  # slow and straight, and exempt from the ground, the floor of the fence and sight
    direct: bool = False  # the vehicle is there already, so only obstacles can keep the setpoint away
    spare: float = 0.0  # metres on the margin, while a gust may be carrying the vehicle on
    zero_twist: bool = False  # a drone is not to be drawn to its setpoint
    in_obstacle: bool = False  # it is a substitute, for a target that is so
    outside_fence: bool = False  # likewise
    wanted: Vector | None = None  # that target
    distant: bool = False
    yielding: bool = False  # it is where to wait, while something crosses
    subject_lost: bool = False
    refusal: str = ""  # why the task ends here, short of what was asked


class Report(NamedTuple):
    """How a tick has gone."""

    status: Status
    reason: str
    finished: bool = False


class Behaviour(Protocol):
    def goal(self, context: Context) -> Goal: ...


class Task(Behaviour, Protocol):
    """A behaviour that the user asked for."""

    kind: str  # goal, route, follow, takeoff, land, teleop or mission
