"""What makes the chase camera's forces safe, which the paper leaves to chance. Metres and seconds.

Movers are (M, 9): each box's centre, half its size, and its velocity.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.box_tree import BoxTree
from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.geometry.vectors import ZERO, Vector, add, along, as_vector, capped, dot, norm, row, sub
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.routers.cell_space import stays_in_cells

HORIZON = 1.2
# Short at first: a long step would turn past a door's jamb at which the real, short ones must brake.
_FIRST_STEP, _GROWTH, _LONGEST_STEP = 0.02, 1.25, 0.15
_SPARE = 0.25  # metres beyond the clearance, within which a box begins to cost
_DANGER = 400.0  # the cost of a second at the clearance from a box, where a swerve at full speed costs 1
_FADING = 0.1  # seconds ahead, at which a box seems half as near
_BRAKING, _SOON = 2.0, 0.3  # the cost of a second of braking for the cells' edge, and for how long it counts
_SWITCHING = 0.5  # the cost of changing the swerve, over that of the swerve itself
_SWERVES = np.vstack([ZERO, *(share * icosphere(1) for share in (0.08, 0.2, 0.45, 1.0, 2.0))])


class CameraModel(NamedTuple):
    """The camera, in its cells."""

    cells: BoxTree
    nothing: Array  # a mask that excludes no cell
    clearance: float
    max_speed: float
    max_acceleration: float
    damping: float  # per second


def safest(
    body: CameraModel, movers: Array, position: Array, velocity: Array, wanted: Array, last: Array
) -> Array:
    """What to add to the `wanted` velocity, so as to miss the movers and slide along the cells' edge.

    It is zero while the forces do well. `last` is the swerve of the step before.
    """
    swerves = np.vstack([body.max_speed * _SWERVES, last, 0.8 * last, -wanted])
    costs = np.linalg.norm(swerves, axis=1) + _SWITCHING * np.linalg.norm(swerves - last, axis=1)
    order = costs.argsort(kind="stable")
    state = as_vector(position), as_vector(velocity)
    best = _cheapest(body, movers, *state, wanted + swerves[order], costs[order] / body.max_speed)
    return np.asarray(swerves[order[best]])


@lean_kernel
def next_velocity(
    body: CameraModel, position: Vector, velocity: Vector, wanted: Vector, seconds: float
) -> tuple[Vector, bool]:
    """One step towards `wanted`, if a straight stop from there ends in the cells; and whether it does.

    If not, the camera brakes along the line that was checked before. So it never leaves the cells.
    """
    most = body.max_acceleration * seconds
    change = along(ZERO, sub(capped(wanted, body.max_speed), velocity), -math.expm1(-body.damping * seconds))
    steered = add(velocity, capped(change, most))
    stop = along(position, steered, seconds + norm(steered) / (2 * body.max_acceleration))
    if stays_in_cells(body.cells, body.nothing, position, stop):
        return steered, True
    return sub(velocity, capped(velocity, most)), False


@lean_kernel
def _cheapest(
    body: CameraModel, movers: Array, position: Vector, velocity: Vector, tries: Array, costs: Array
) -> int:
    best, least = 0, math.inf
    for index in range(len(tries)):
        if costs[index] >= least:
            break
        cost = costs[index] + _rollout_cost(
            body, movers, position, velocity, row(tries, index), least - costs[index]
        )
        if cost < least:
            best, least = index, cost
    return best


@lean_kernel
def _rollout_cost(
    body: CameraModel, movers: Array, position: Vector, velocity: Vector, wanted: Vector, enough: float
) -> float:
    """The cost of steering for `wanted` while the movers keep their velocities. The sooner, the dearer."""
    cost, time, step = 0.0, 0.0, _FIRST_STEP
    while time < HORIZON and cost < enough:
        velocity, free = next_velocity(body, position, velocity, wanted, step)
        nearness = (
            max(body.clearance + _SPARE - _least_gap(movers, position, velocity, time, step), 0.0) / _SPARE
        )
        cost += step * (
            _DANGER * (nearness / (1 + time / _FADING)) ** 2 + _BRAKING * (not free and time < _SOON)
        )
        position, time = along(position, velocity, step), time + step
        step = min(_GROWTH * step, _LONGEST_STEP)
    return cost


@lean_kernel
def _least_gap(movers: Array, position: Vector, velocity: Vector, time: float, step: float) -> float:
    """To any box, over the step that begins at `time`; negative inside one."""
    least = math.inf
    for box in range(len(movers)):
        offset = sub(position, along(row(movers, box), row(movers, box, 6), time))
        closing = sub(velocity, row(movers, box, 6))
        nearest = min(max(-dot(offset, closing) / max(dot(closing, closing), 1e-12), step / 2), step)
        x, y, z = along(offset, closing, nearest)
        x, y, z = sub((abs(x), abs(y), abs(z)), row(movers, box, 3))
        least = min(least, norm((max(x, 0.0), max(y, 0.0), max(z, 0.0))) + min(max(x, y, z), 0.0))
    return least
