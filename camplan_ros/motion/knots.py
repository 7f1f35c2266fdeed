"""The states that a spline passes. A spline is a table with a row for each: its time, and then its fields."""

from __future__ import annotations

from typing import NamedTuple

from camplan_ros.geometry.vectors import Vector, row, set_row
from camplan_ros.jit import Array, lean_kernel

KNOT_COLUMNS = 13
STEP = 0.1  # seconds between knots


class Knot(NamedTuple):
    """Only on wheels is the heading part of the motion. In the air, it stays 0."""

    position: Vector
    velocity: Vector
    acceleration: Vector
    yaw: float
    yaw_rate: float
    yaw_acceleration: float


@lean_kernel
def flying(position: Vector, velocity: Vector, acceleration: Vector) -> Knot:
    return Knot(position, velocity, acceleration, 0.0, 0.0, 0.0)


@lean_kernel
def knot_at(spline: Array, index: int) -> Knot:
    position, velocity, acceleration = row(spline, index, 1), row(spline, index, 4), row(spline, index, 7)
    yaw, yaw_rate, yaw_acceleration = row(spline, index, 10)
    return Knot(position, velocity, acceleration, yaw, yaw_rate, yaw_acceleration)


@lean_kernel
def set_knot(spline: Array, index: int, time: float, knot: Knot) -> None:
    spline[index, 0] = time
    set_row(spline, index, knot.position, 1)
    set_row(spline, index, knot.velocity, 4)
    set_row(spline, index, knot.acceleration, 7)
    set_row(spline, index, knot[3:], 10)
