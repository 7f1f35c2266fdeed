"""What a task tells the Controller on each tick."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.subjects import Chosen
from camplan_ros.state import Status, VehicleState
from camplan_ros.world.space import Space


class Situation(NamedTuple):
    space: Space
    config: Config
    now: float
    state: VehicleState
    setpoint: Vector
    resting: bool  # the setpoint is
    chosen: Chosen | None = None  # the most interesting subject


class Leg(NamedTuple):
    """Where to go for now."""

    end: Vector | None  # None asks for a stop
    status: Status
    onward: Array = np.empty((0, 3))  # the waypoints after `end`, which is passed without stopping
    yaw: float | None = None  # the heading to finish with
    vertical: bool = False  # slow and straight, and exempt from the ground, the floor of the fence and sight
    shot: Shot | None = None  # a subject to watch on the way
    engaged: bool = False  # it is near enough to manoeuvre round it, with no path


class Task(Protocol):
    def leg(self, situation: Situation) -> Leg: ...
