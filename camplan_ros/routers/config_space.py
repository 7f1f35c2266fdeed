"""Where one body may be in a map, and how it gets from one state to the next.

A state is (x, y, z), or for a car (x, y, yaw). Metres and radians, in the map's frame.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.box_tree import BoxTree
from camplan_ros.geometry.steering import MOST_ARCS, along_arc, shortest
from camplan_ros.geometry.triangle_tree import sweep_is_clear
from camplan_ros.geometry.vectors import Vector, as_vector, between, distance, level, row, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.world.prior_map import PriorMap

_ROUND_ABOUT = 3.0  # times the clearance: the room beside and above a map, for paths round it
_SAG = 0.005  # metres by which an arc may leave the chords that it is checked on


class Steering(NamedTuple):
    """Straight lines; or with a `radius` a car's curves: Reeds-Shepp if it `may_reverse`, or else Dubins."""

    radius: float = 0.0
    may_reverse: bool = True


LINEAR = Steering()


class ConfigSpace(NamedTuple):
    """The body is a ball. In a flat map that is a disc, and so stands for an upright cylinder."""

    tree: BoxTree
    clearance: float  # from the position to every triangle
    low: Vector  # of the box that routes are sought in; their ends may lie outside it
    high: Vector
    steering: Steering
    checks: Array  # (1,): how many states and edges have been checked for collision
    arcs: Array  # (MOST_ARCS, 2): the curve that was last steered

    @staticmethod
    def of(
        prior: PriorMap, clearance: float, steering: Steering = LINEAR, *, within: Array | None = None
    ) -> ConfigSpace:
        """`within` is the lowest and the highest corner of a fence. A car needs a flat map."""
        beside = _ROUND_ABOUT * (clearance + prior.thickness) + 2 * steering.radius
        box = prior.bounds + beside * np.array([(-1, -1, 0), (1, 1, 1)])
        low, high = (box if within is None else np.clip(box, *within)) * (1, 1, not prior.flat)
        return ConfigSpace(
            prior.tree,
            float(clearance + prior.thickness),
            as_vector(low),
            as_vector(high),
            Steering(float(steering.radius), bool(steering.may_reverse)),
            np.zeros(1, np.int64),
            np.zeros((MOST_ARCS, 2)),
        )


@lean_kernel
def place_of(cspace: ConfigSpace, state: Vector) -> Vector:
    return level(state) if cspace.steering.radius else state


@lean_kernel
def clamped(point: Vector, low: Vector, high: Vector) -> Vector:
    x, y, z = point
    return min(max(x, low[0]), high[0]), min(max(y, low[1]), high[1]), min(max(z, low[2]), high[2])


@lean_kernel
def is_state_free(cspace: ConfigSpace, state: Vector) -> bool:
    cspace.checks[0] += 1
    place = place_of(cspace, state)
    return sweep_is_clear(cspace.tree, place, place, cspace.clearance)


@lean_kernel
def edge_length(cspace: ConfigSpace, start: Vector, end: Vector) -> float:
    """For a car, this leaves the curve in `cspace.arcs`."""
    radius, may_reverse = cspace.steering
    return shortest(start, end, radius, may_reverse, cspace.arcs) if radius else distance(start, end)


@lean_kernel
def is_edge_free(cspace: ConfigSpace, start: Vector, end: Vector, spare: float) -> bool:
    """Whether the steered edge keeps the clearance, and `spare` metres more."""
    cspace.checks[0] += 1
    if not cspace.steering.radius:
        return sweep_is_clear(cspace.tree, start, end, cspace.clearance + spare)
    edge_length(cspace, start, end)
    for arc in range(MOST_ARCS):
        curvature, length = cspace.arcs[arc, 0], cspace.arcs[arc, 1]
        if length and not _is_arc_free(cspace, start, curvature, length, spare):
            return False
        start = along_arc(start, curvature, length)
    return True


@lean_kernel
def _is_arc_free(cspace: ConfigSpace, pose: Vector, curvature: float, length: float, spare: float) -> bool:
    chords = max(math.ceil(abs(length) * math.sqrt(abs(curvature) / (8 * _SAG))), 1)
    for _ in range(chords):
        before, pose = level(pose), along_arc(pose, curvature, length / chords)
        strays = curvature != 0.0 and _outside(cspace, level(pose)) > _outside(cspace, before)
        if strays or not sweep_is_clear(cspace.tree, before, level(pose), cspace.clearance + spare + _SAG):
            return False
    return True


@lean_kernel
def _outside(cspace: ConfigSpace, place: Vector) -> float:
    return distance(place, clamped(place, cspace.low, cspace.high))


@kernel
def are_states_free(cspace: ConfigSpace, states: Array) -> Array:
    free = np.empty(len(states), np.bool_)
    for index in range(len(states)):
        free[index] = is_state_free(cspace, row(states, index))
    return free


@lean_kernel
def route_length(cspace: ConfigSpace, route: Array) -> float:
    length = 0.0
    for index in range(1, len(route)):
        length += edge_length(cspace, row(route, index - 1), row(route, index))
    return length


@lean_kernel
def is_route_free(cspace: ConfigSpace, route: Array) -> bool:
    for index in range(1, len(route)):
        if not is_edge_free(cspace, row(route, index - 1), row(route, index), 0.0):
            return False
    return True


@kernel
def densified(cspace: ConfigSpace, route: Array, spacing: float) -> Array:
    """The same route, with states added so that none are over `spacing` metres apart."""
    states, count = np.empty((int(route_length(cspace, route) / spacing) + 2 * len(route), 3)), 0
    for index in range(1, len(route)):
        start, end = row(route, index - 1), row(route, index)
        length = edge_length(cspace, start, end)
        steps = max(math.ceil(length / spacing), 1)
        for step in range(steps):
            if cspace.steering.radius:
                set_row(states, count + step, _driven(start, cspace.arcs, length * step / steps))
            else:
                set_row(states, count + step, between(start, end, step / steps))
        count += steps
    set_row(states, count, row(route, len(route) - 1))
    return states[: count + 1]


@lean_kernel
def _driven(pose: Vector, arcs: Array, length: float) -> Vector:
    for arc in range(MOST_ARCS):
        part = min(length, abs(arcs[arc, 1]))
        pose, length = along_arc(pose, arcs[arc, 0], math.copysign(part, arcs[arc, 1])), length - part
    return pose
