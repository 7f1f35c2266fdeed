"""Runs every kernel of a tick once, so that none is compiled in flight."""

from __future__ import annotations

from functools import cache

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.input_checks import carried_forward
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.geometry.vectors import ZERO, capped, level, sub
from camplan_ros.missions.shot import Shot
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.viewpoint import is_past_a_thin_shadow, viewpoint
from camplan_ros.motion.base import Motion
from camplan_ros.motion.kinds import motion_for
from camplan_ros.motion.local_path import local_path_along, point_at
from camplan_ros.motion.manoeuvre import Ending, Manoeuvre
from camplan_ros.motion.segments import segments_of
from camplan_ros.planning.band import straightened
from camplan_ros.planning.finder import PathFinder
from camplan_ros.planning.search import DualSearch
from camplan_ros.state import VehicleState
from camplan_ros.world.movers import MOVER_COLUMNS, within_reach
from camplan_ros.world.sight import Subject, is_hidden, walked
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space, ground_gap


@cache
def warm_up(kind: str, finder: str) -> None:
    """Meet a ball with a goal in it, a goal behind it, and a way that has not been seen."""
    turning = {"vehicle.min_turning_radius": 1} if kind == "ackermann" else {}
    config = Config.from_dict(
        {"vehicle.kind": kind, "planner.finder": finder, "target.distance": 3, "fence.max_z": 0.2} | turning
    )
    state = VehicleState(np.zeros(3), np.zeros(3))
    motion = motion_for(config, state)
    space = Space.of(Snapshot.empty()._replace(spheres=build_index(np.array([2.0, 0, 0, 0.3, 0]))), config)
    space = motion.own_space(space)
    SubstituteGoal().safe_point(space, (2.0, 0.0, 1.0), ZERO)
    ground_gap(space, ZERO)
    PathFinder(finder).update(space, ZERO, ZERO, (4.0, 0.0, 0.0), motion.limits)
    straightened(space, np.zeros((2, 3)))
    search = DualSearch()
    search.begin(ZERO, (4.0, 0.0, 0.0))
    search.nearest_approach(space)
    motion.advance(0.02)
    motion.measure(carried_forward(state, 0.0, ZERO)[0], None, False)
    motion.twist(state)
    space = space._replace(movers=within_reach(np.zeros((1, MOVER_COLUMNS)), 0.0, ZERO, 1.0, 1.0))
    motion.follow(space, np.array([ZERO, (1.0, 0.0, 0.0)]), 1.0)
    point_at(local_path_along(space, np.zeros((2, 3)), motion.limits, 0.0, 0.0), 0.0)
    _follow(space, motion)
    motion.wait(space, state, False)
    if config.vehicle.wheeled:
        _manoeuvre(space, motion)


def _manoeuvre(space: Space, motion: Motion) -> None:
    manoeuvre = Manoeuvre()
    manoeuvre.begin(space, motion.knot, np.array([ZERO, (1.0, 0.0, 0.0)]), motion.limits, Ending(0.2, 0.0))
    manoeuvre.search_on(space, motion.limits)  # nothing has been seen, so it fails
    segments_of(ZERO, np.array([(0.1, 0.0, 0.1)]), motion.limits)[0].local_path_from(motion.knot)
    capped(level(ZERO), 1.0)


def _follow(space: Space, motion: Motion) -> None:
    subject = Subject((3.0, 0.0, 0.0), ZERO, 0.3)
    shot = Shot(subject, 3.0, 0.0, 0.0, 0.0)
    is_hidden(space, subject, ZERO, walked(space, subject, subject.place, sub(ZERO, ZERO)), 0.0)
    is_past_a_thin_shadow(space, shot, ZERO)
    viewpoint(space, shot, ZERO, ZERO)
    motion.chase(space, shot)
    motion.take_over(space, subject)  # a camera is hit by the mover
    motion.take_over(space, subject)
