"""What a task is told on each tick, and what it answers."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.subjects import Chosen
from camplan_ros.state import VehicleState
from camplan_ros.world.edges import NO_EDGES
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
    crossed_at: float = -math.inf  # as the Mission has it
    edges: Array = NO_EDGES


class Goal(NamedTuple):
    """Where to go for now, and why there."""

    position: Vector | None = None  # None asks for a stop
    onward: Array = np.empty((0, 3))  # the waypoints after `position`, which is passed without stopping
    yaw: float | None = None  # the heading to finish with
    shot: Shot | None = None  # a subject to watch meanwhile
    engaged: bool = False  # it is near enough to manoeuvre round it
    vertical: bool = False  # slow and straight, and exempt from the ground, the floor of the fence and sight
    direct: bool = False  # the vehicle is there already, so only obstacles can keep the setpoint away
    spare: float = 0.0  # metres on the margin, while a gust may be carrying the vehicle on
    zero_twist: bool = False  # a drone is not to be drawn to its setpoint
    in_obstacle: bool = False  # it is a substitute, for a target that is so
    outside_fence: bool = False  # likewise
    distant: bool = False
    yielding: bool = False  # it is where to wait, while something crosses
    subject_lost: bool = False
    refusal: str = ""  # why the task ends here, short of what was asked


class Behaviour(Protocol):
    def goal(self, context: Context) -> Goal: ...


class Task(Behaviour, Protocol):
    """A behaviour that the user asked for."""

    kind: str  # goal, route, follow, takeoff or land
