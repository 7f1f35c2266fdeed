"""Runs every kernel of a tick once, so that none is compiled in flight."""

from __future__ import annotations

from functools import cache

import numpy as np

from camplan_ros.config import Config
from camplan_ros.control.safety_gate import SafetyGate
from camplan_ros.geometry.angles import turned
from camplan_ros.geometry.kalman import corrected, predicted
from camplan_ros.geometry.sphere_index import build_index, nearest_surface
from camplan_ros.geometry.vectors import ZERO, add, along, between, capped, dot, level, scale, sub, unit
from camplan_ros.missions.column import roof_over, was_viewed
from camplan_ros.missions.shot import Shot, is_past_a_thin_shadow, viewpoint
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Twist
from camplan_ros.motion.collision_check import rolling_risk
from camplan_ros.motion.heading import turn_to_look
from camplan_ros.motion.kinds import vehicle_for
from camplan_ros.motion.local_path import local_path_along, point_at
from camplan_ros.motion.manoeuvre import GoalCriteria, Manoeuvre, segments_of
from camplan_ros.motion.rollout import arriving
from camplan_ros.motion.sliding import slide
from camplan_ros.motion.trajectory import Trajectory
from camplan_ros.motion.vehicle import Plan, Vehicle
from camplan_ros.planning.band import length_of, straightened
from camplan_ros.planning.finder import PathFinder
from camplan_ros.planning.search import DualSearch
from camplan_ros.planning.speed_profile import resampled
from camplan_ros.planning.widest_gap import WidestWay, narrowest, room_at
from camplan_ros.state import VehicleState
from camplan_ros.world.body import reach_of
from camplan_ros.world.fence import nearest_zone
from camplan_ros.world.flat import footprint_gap
from camplan_ros.world.ground import height_at
from camplan_ros.world.movers import MOVER_COLUMNS, distance_to_movers, within_reach
from camplan_ros.world.seen import is_seen
from camplan_ros.world.sight import Subject, is_hidden, walked
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space, free_length, ground_gap, is_free

_PATH = np.array([ZERO, (1.0, 0.0, 0.0)])
_SHOT = Shot(Subject((3.0, 0.0, 0.0), ZERO, 0.3), 3.0, 0.0, 0.0, 0.0)


@cache
def warm_up(kind: str, finder: str) -> None:
    """Meet a ball with a goal in it, a goal behind it, a mover, and a path that has not been seen."""
    turning = {"vehicle.min_turning_radius": 1} if kind == "ackermann" else {}
    config = Config.from_dict(
        {"vehicle.kind": kind, "planner.finder": finder, "target.distance": 3, "fence.max_z": 0.2} | turning
    )
    vehicle = vehicle_for(config)
    space = Space.of(Snapshot.empty()._replace(spheres=build_index(np.array([2.0, 0, 0, 0.3, 0]))), config)
    space = vehicle.own_space(space, ZERO)
    _vectors()
    _tasks(space)
    _paths(space, finder, vehicle)
    _obstructions(space)
    movers = within_reach(np.zeros((1, MOVER_COLUMNS)), 0.0, ZERO, 1.0, 1.0)
    current = _trajectories(space._replace(movers=movers), vehicle)
    if config.vehicle.wheeled:
        manoeuvre = Manoeuvre()
        manoeuvre.begin(space, current.knot, _PATH, vehicle.limits, GoalCriteria(0.2, 0.0))
        manoeuvre.search_on(space, vehicle.limits)  # nothing has been seen, so it fails
        segments_of(ZERO, np.array([(0.1, 0.0, 0.1)]), vehicle.limits)[0].local_path_from(current.knot)


def _vectors() -> None:
    dot(add(ZERO, sub(ZERO, ZERO)), capped(level(along(ZERO, between(ZERO, ZERO, 0.0), 0.0)), 1.0))
    turned(scale(unit(ZERO), 1.0), 0.0)
    corrected(predicted(ZERO, 0.0, 0.0), 1.0)


def _tasks(space: Space) -> None:
    SubstituteGoal().safe_point(space, (2.0, 0.0, 1.0), ZERO)
    is_hidden(space, _SHOT.subject, ZERO, walked(space, _SHOT.subject, ZERO, ZERO), 0.0)
    is_past_a_thin_shadow(space, _SHOT, ZERO)
    viewpoint(space, _SHOT, ZERO, ZERO)
    was_viewed(space, ZERO, ground_gap(space, ZERO) - height_at(space.ground, ZERO), 0.0)
    is_free(space, ZERO, ZERO, 0.0)
    roof_over(space, ZERO)


def _paths(space: Space, finder: str, vehicle: Vehicle) -> None:
    PathFinder(finder).update(space, ZERO, ZERO, (4.0, 0.0, 0.0), vehicle.limits)
    search = DualSearch()
    search.begin(ZERO, (4.0, 0.0, 0.0))
    search.nearest_approach(space)
    point_at(local_path_along(space, straightened(space, _PATH), vehicle.limits, 0.0, 0.0), 0.0)
    turn_to_look(space.seen, _PATH, 0.0)


def _obstructions(space: Space) -> None:
    WidestWay(space, ZERO, (4.0, 0.0, 0.0), 0.1, 0.5).advance(1)
    narrowest(space, resampled(_PATH, length_of(_PATH), 0.5)[0][:, :3].copy(), 0.5)
    footprint_gap(space, ZERO, 0.0, distance_to_movers(np.zeros((1, MOVER_COLUMNS)), ZERO, 0.0))
    is_seen(space.seen, ZERO)
    free_length(space, ZERO, room_at(space, ZERO)[1], reach_of(space.body), 0.0, False)
    nearest_zone(space.fence, nearest_surface(space.spheres, ZERO, 1.0)[1])


def _trajectories(space: Space, vehicle: Vehicle) -> Trajectory:
    gate, state = SafetyGate(vehicle), VehicleState(np.zeros(3), np.zeros(3))
    gate.restart(vehicle.restart(state, None))
    rolling_risk(space, gate.current.spline, 0.0)
    gate.advance(0.02)
    if anchor := vehicle.anchor(state, gate.current.knot):
        gate.move_onto(anchor)
    arriving(gate.current.knot, ZERO, vehicle.limits, True)
    chase = Plan(space, _PATH, shot=_SHOT, engaged=True)
    slide(space, gate.current.knot, (1.0, 0.0, 0.0), vehicle.limits, True)
    manual = Plan(space, _PATH, speed=1.0, twist=Twist((1.0, 0.0, 0.0), 0.0))
    for plan in (
        Plan(space, _PATH),
        manual,
        chase,
        chase,
    ):  # A camera is hit by the mover, and cuts away from it.
        gate.select(list(vehicle.candidates(gate.current, plan)), space)
    vehicle.twist(gate.current, state)
    return gate.current
