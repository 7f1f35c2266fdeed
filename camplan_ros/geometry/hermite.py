"""Quintic Hermite splines: position, velocity and acceleration are all continuous at the knots.

A spline is a table with a row for each knot: time, position, velocity, acceleration.
"""

from __future__ import annotations

from camplan_ros.geometry.vectors import Vector, add, along, row, scale, set_row, sub
from camplan_ros.jit import Array, lean_kernel

Knot = tuple[Vector, Vector, Vector]  # position, velocity, acceleration
KNOT_COLUMNS = 10


@lean_kernel
def knot_at(spline: Array, index: int) -> Knot:
    return row(spline, index, 1), row(spline, index, 4), row(spline, index, 7)


@lean_kernel
def set_knot(spline: Array, index: int, time: float, knot: Knot) -> None:
    spline[index, 0] = time
    set_row(spline, index, knot[0], 1)
    set_row(spline, index, knot[1], 4)
    set_row(spline, index, knot[2], 7)


@lean_kernel
def interpolate(start: Knot, end: Knot, duration: float, time: float) -> Knot:
    """The state `time` seconds into the quintic that joins two knots."""
    position, velocity, acceleration = start
    # What the end differs by from coasting on, in units of the duration.
    off = along(along(sub(end[0], position), velocity, -duration), acceleration, -(duration**2) / 2)
    slope = scale(along(sub(end[1], velocity), acceleration, -duration), duration)
    bend = scale(sub(end[2], acceleration), duration**2)
    cubic = along(along(scale(off, 10.0), slope, -4.0), bend, 0.5)
    quartic = along(along(scale(off, -15.0), slope, 7.0), bend, -1.0)
    quintic = along(along(scale(off, 6.0), slope, -3.0), bend, 0.5)
    s = time / duration
    moved = along(cubic, along(quartic, quintic, s), s)
    sped = along(scale(cubic, 3.0), along(scale(quartic, 4.0), quintic, 5.0 * s), s)
    bent = along(scale(cubic, 6.0), along(scale(quartic, 12.0), quintic, 20.0 * s), s)
    return (
        add(position, along(along(scale(moved, s**3), velocity, time), acceleration, time**2 / 2)),
        along(along(velocity, acceleration, time), sped, s**2 / duration),
        along(acceleration, bent, s / duration**2),
    )


@lean_kernel
def sample(spline: Array, time: float) -> Knot:
    """The state at `time`. Outside the spline's times, its first or last knot holds."""
    if time <= spline[0, 0]:
        return knot_at(spline, 0)
    for index in range(1, len(spline)):
        began, ends = spline[index - 1, 0], spline[index, 0]
        if time < ends:
            return interpolate(knot_at(spline, index - 1), knot_at(spline, index), ends - began, time - began)
    return knot_at(spline, len(spline) - 1)
