"""Finds the moves that get a wheeled vehicle along its path where steering alone cannot.

It is A* over poses, with the true footprint. A car also tries to finish with a Dubins or a Reeds-Shepp
curve (Sánchez et al., section 4). The search can stop after any number of poses, and go on at the next tick.

A pose is a Vector of x, y and yaw. A move is one of metres forward, metres left and radians, made evenly.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.angles import turn_between, turned
from camplan_ros.geometry.lattice import NO_KEY, Table, clear, key_of, lookup, new_table, store
from camplan_ros.geometry.steering import MOST_ARCS, along_arc, shortest
from camplan_ros.geometry.vectors import Vector, add, norm, row, scale, set_row
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.planning.speed_profile import Wheels
from camplan_ros.world.body import Body, reach_of
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.flat import footprint_gap, is_on_seen_floor
from camplan_ros.world.space import Space

_MOST_POSES = 16_000
_GREED = 2.5  # the weight of what remains
_SECTORS = 72
_CURVE_EVERY = 4  # poses
_ALONG = 0.3  # radians off the path's direction with which a car may join it
_UNFINISHED, _FAILED = -1, -2
_POSES, _EXPANDED, _BEST = range(3)  # the tallies
STEERING_SPARE = 1.1  # a car's arcs are this much wider than its tightest, so that it can correct them
SPINNING = 10  # the gear of a turn on the spot to the left
_NOTCH = math.radians(10)
_SAMPLING = 0.06  # metres that any part of the body moves between checks
_ROOM, _CRAMPED = 0.1, 2.0  # metres on the margin that are wanted; and the cost of each metre with none
_NEAR = 0.5  # metres from the start, within which even a forward move needs seen floor
_REVERSING, _CHANGING = 1.6, 3.0  # costs: for each metre; and in strides, for a stop to change gear


class SearchGoal(NamedTuple):
    """To be within `tolerance` of the `guide` at its row `first` or a later one."""

    guide: Array  # (N, 3) poses along the path, evenly spaced
    spacing: float
    first: int
    tolerance: float
    turn: float  # radians by which the heading may differ from the guide's


class _Tree(NamedTuple):
    poses: Array
    moves: Array  # that led to each
    cost: Array
    priority: Array  # lowest first; inf once it is expanded
    remaining: Array
    parent: Array
    visited: Table
    tallies: Array
    curves: Array  # (2, MOST_ARCS, 2): the one that finishes the manoeuvre, and room to try another


class ManoeuvreSearch:
    """Call `begin`, then `advance` until it gives moves or `gave_up` is true."""

    def __init__(self) -> None:
        poses, moves = np.zeros((2, _MOST_POSES, 3))
        cost, priority, remaining = np.zeros((3, _MOST_POSES))
        parent, tallies = np.zeros(_MOST_POSES, np.int64), np.zeros(3, np.int64)
        visited, curves = new_table(_MOST_POSES), np.zeros((2, MOST_ARCS, 2))
        self._tree = _Tree(poses, moves, cost, priority, remaining, parent, visited, tallies, curves)
        self.gave_up = False

    @property
    def farthest(self) -> int:
        """The row of the guide at which the search got nearest to its aim."""
        return _nearest_row(self._aim, row(self._tree.poses, self._tree.tallies[_BEST]))[0]

    def begin(self, start: Vector, aim: SearchGoal) -> None:
        tree, self._aim, self.gave_up = self._tree, aim, False
        tree.poses[0], tree.priority[0], tree.remaining[0], tree.parent[0] = start, 0.0, math.inf, -1
        tree.tallies[:], tree.curves[:] = (1, 0, 0), 0.0
        clear(tree.visited)

    def advance(self, space: Space, wheels: Wheels, poses: int) -> Array | None:
        """Expand some more `poses`. Returns the (N, 3) moves, once there are any."""
        tree, stride = self._tree, stride_of(space.body, wheels)
        last = _grow(space, tree, self._aim, wheels, moves_of(stride, wheels), stride, poses)
        self.gave_up = last == _FAILED
        if last < 0:
            return None
        moves = [(length, 0.0, curvature * length) for curvature, length in tree.curves[0][::-1] if length]
        while last > 0:
            moves.append(tuple(tree.moves[last]))
            last = int(tree.parent[last])
        return np.array(moves[::-1]).reshape(-1, 3)


def joining(guide: Array, spacing: float, first: int, stride: float, wheels: Wheels) -> SearchGoal:
    return SearchGoal(guide, spacing, first, stride, _ALONG if wheels.turning_radius else math.pi)


@lean_kernel
def _grow(
    space: Space, tree: _Tree, aim: SearchGoal, wheels: Wheels, moves: Array, stride: float, poses: int
) -> int:
    """Returns the last pose of a manoeuvre, or _UNFINISHED or _FAILED."""
    for _ in range(poses):
        node = _most_promising(tree)
        if node < 0 or tree.tallies[_POSES] + len(moves) > len(tree.poses):
            return _FAILED
        curving = wheels.turning_radius > 0.0 and tree.tallies[_EXPANDED] % _CURVE_EVERY == 0
        if (curving and _finds_a_curve(space, tree, aim, wheels, node, stride)) or _has_met(aim, tree, node):
            return node
        tree.priority[node] = math.inf
        tree.tallies[_EXPANDED] += 1
        for move in range(len(moves)):
            _try_move(space, tree, aim, node, row(moves, move), stride)
    return _UNFINISHED


@lean_kernel
def _most_promising(tree: _Tree) -> int:
    best, least = -1, math.inf
    for node in range(tree.tallies[_POSES]):
        if tree.priority[node] < least:
            best, least = node, tree.priority[node]
    return best


@lean_kernel
def _nearest_row(aim: SearchGoal, pose: Vector) -> tuple[int, float]:
    nearest, least = 0, math.inf
    for index in range(len(aim.guide)):
        squared = (aim.guide[index, 0] - pose[0]) ** 2 + (aim.guide[index, 1] - pose[1]) ** 2
        if squared < least:
            nearest, least = index, squared
    return nearest, math.sqrt(least)


@lean_kernel
def _has_met(aim: SearchGoal, tree: _Tree, node: int) -> bool:
    index, apart = _nearest_row(aim, row(tree.poses, node))
    turn = abs(turn_between(tree.poses[node, 2], aim.guide[index, 2]))
    return node > 0 and index >= aim.first and apart <= aim.tolerance and turn <= aim.turn


@lean_kernel
def _try_move(space: Space, tree: _Tree, aim: SearchGoal, parent: int, move: Vector, stride: float) -> None:
    start, new = row(tree.poses, 0), tree.tallies[_POSES]
    x, y, yaw = pose = moved(row(tree.poses, parent), move)
    cell = 0.7 * stride
    sector = round((yaw - start[2]) / math.tau * _SECTORS) % _SECTORS
    key = key_of((round((x - start[0]) / cell), round((y - start[1]) / cell), sector))
    if lookup(tree.visited, key) != NO_KEY:
        return
    cost = cost_of_move(space, row(tree.poses, parent), move, row(tree.moves, parent), stride, start)
    if cost == math.inf:
        return
    store(tree.visited, key, new)
    index, apart = _nearest_row(aim, pose)
    askew = max(0.0, abs(turn_between(yaw, aim.guide[index, 2])) - aim.turn)
    tree.remaining[new] = max(aim.first - index, 0) * aim.spacing + apart + 3 * stride * askew
    set_row(tree.poses, new, pose)
    set_row(tree.moves, new, move)
    tree.cost[new], tree.parent[new] = tree.cost[parent] + cost, parent
    tree.priority[new] = tree.cost[new] + _GREED * tree.remaining[new]
    if tree.remaining[new] < tree.remaining[tree.tallies[_BEST]]:
        tree.tallies[_BEST] = new
    tree.tallies[_POSES] += 1


@lean_kernel
def _finds_a_curve(
    space: Space, tree: _Tree, aim: SearchGoal, wheels: Wheels, node: int, stride: float
) -> bool:
    """Put the cheapest safe curve from a pose to the aim into `tree.curves[0]`, if there is one."""
    least, arcs, radius = math.inf, tree.curves[1], STEERING_SPARE * wheels.turning_radius
    for index in (aim.first, (aim.first + len(aim.guide) - 1) // 2, len(aim.guide) - 1):
        for reversing in range(1 + (wheels.reverse_speed > 0.0)):
            shortest(row(tree.poses, node), row(aim.guide, index), radius, reversing > 0, arcs)
            cost = _cost_of_curve(space, tree, node, arcs, stride) - index * aim.spacing
            if cost < least:
                least = cost
                for arc in range(MOST_ARCS):
                    tree.curves[0, arc, 0], tree.curves[0, arc, 1] = arcs[arc, 0], arcs[arc, 1]
    return least < math.inf


@lean_kernel
def _cost_of_curve(space: Space, tree: _Tree, node: int, arcs: Array, stride: float) -> float:
    pose, last, cost = row(tree.poses, node), row(tree.moves, node), 0.0
    for arc in range(len(arcs)):
        move = arcs[arc, 1], 0.0, arcs[arc, 0] * arcs[arc, 1]
        if move[0] and cost < math.inf:
            cost += cost_of_move(space, pose, move, last, stride, row(tree.poses, 0))
            pose, last = moved(pose, move), move
    return cost


def stride_of(body: Body, wheels: Wheels) -> float:
    """The length of a move, in metres."""
    return max(0.08, 0.4 * (body.side + body.rounding), 0.13 * wheels.turning_radius)


def moves_of(stride: float, wheels: Wheels) -> Array:
    gears = (1, -1) if wheels.reverse_speed else (1,)
    if wheels.sideways:
        slides = [(x, y) for x in (0, *gears) for y in (0, 1, -1) if x or y]
        moves = [(*scale((x, y, 0.0), stride / math.hypot(x, y)),) for x, y in slides]
    else:
        turn = stride / (STEERING_SPARE * wheels.turning_radius) if wheels.turning_radius else _NOTCH
        moves = [(gear * stride, 0.0, side * turn) for gear in gears for side in (0, 1, -1)]
        # Beside a wall, any tighter turn would swing the tail into it.
        moves += [(4 * stride, 0.0, side * min(_NOTCH / 2, turn)) for side in (1, -1)]
    if not wheels.turning_radius:
        moves += [(0.0, 0.0, notches * _NOTCH) for notches in (1, -1, 3, -3, 9, -9)]
    return np.array(moves, float)


@lean_kernel
def moved(pose: Vector, move: Vector) -> Vector:
    forward, left, turn = move
    if forward and turn:
        return along_arc(pose, turn / forward, forward)
    return add(pose, turned((forward, left, turn), pose[2]))


@lean_kernel
def gear_of(move: Vector) -> int:
    """Moves in one gear follow each other with no stop. Spins have two of their own, and slides eight."""
    forward, left, turn = move
    if forward == 0.0 and left == 0.0:
        return SPINNING if turn > 0.0 else -SPINNING
    return int(np.sign(forward) + 3 * np.sign(left))


@lean_kernel
def cost_of_move(
    space: Space, pose: Vector, move: Vector, last: Vector, stride: float, start: Vector
) -> float:
    """In metres of plain driving, after the move `last`; inf if it is not safe. The vehicle is at `start`."""
    sweep = math.hypot(move[0], move[1]) + reach_of(space.body) * abs(move[2])
    cost, steps = sweep * (_REVERSING if move[0] < 0.0 else 1.0), math.ceil(sweep / _SAMPLING)
    cost += _CHANGING * stride if norm(last) and gear_of(move) != gear_of(last) else 0.0
    vehicle = start[0], start[1], 0.0
    for step in range(steps, 0, -1):
        x, y, yaw = moved(pose, scale(move, step / steps))
        spare = footprint_gap(space, (x, y, 0.0), yaw, space.margin + _ROOM) - space.margin
        if spare < 0.0 or fence_gap(space.fence, (x, y, 0.0), 0.0) < min(
            0.0, fence_gap(space.fence, vehicle, 0.0)
        ):
            return math.inf
        will_be_seen = move[0] > 0.0 and move[1] == 0.0 and math.hypot(x - start[0], y - start[1]) > _NEAR
        if not (will_be_seen or is_on_seen_floor(space, (x, y, 0.0), yaw, vehicle, start[2])):
            return math.inf
        cost += sweep / steps * _CRAMPED * (1.0 - spare / _ROOM)
    return cost
