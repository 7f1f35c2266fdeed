"""The small moves that a wheeled vehicle's manoeuvres are made of.

A pose is a Vector of x, y and yaw. A move is one of metres forward, metres left and radians, made evenly.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.angles import turned
from camplan_ros.geometry.steering import along_arc
from camplan_ros.geometry.vectors import Vector, add, norm, scale
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.planning.speed_profile import Wheels
from camplan_ros.world.body import Body, reach_of
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.footprint import footprint_gap, is_on_seen_floor
from camplan_ros.world.space import Space

STEERING_SPARE = 1.1  # a car's arcs are this much wider than its tightest, so that it can correct them
SPINNING = 10  # the gear of a turn on the spot to the left
_NOTCH = math.radians(10)
_SAMPLING = 0.06  # metres that any part of the body moves between checks
_ROOM, _CRAMPED = 0.1, 2.0  # metres on the margin that are wanted; and the cost of each metre with none
_NEAR = 0.5  # metres from the start, within which even a forward move needs seen floor
_REVERSING, _CHANGING = 1.6, 3.0  # costs: for each metre; and in strides, for a stop to change gear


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
