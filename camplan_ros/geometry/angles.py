"""Angles, in radians."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array, lean_kernel


def wrapped(angle: float) -> float:
    """The same direction, from -pi to pi."""
    return math.remainder(angle, math.tau)


@lean_kernel
def turn_between(start: float, end: float) -> float:
    """The shortest turn from one direction to another."""
    return (end - start + math.pi) % math.tau - math.pi


def about_z(angle: float) -> Array:
    """The 3x3 rotation."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def yaw_of(rotation: Array) -> float:
    """The heading of the x axis of a 3x3 rotation, or of a 4x4 pose."""
    return math.atan2(rotation[1, 0], rotation[0, 0])


@lean_kernel
def turned(vector: Vector, angle: float) -> Vector:
    """About z."""
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * vector[0] - sin * vector[1], sin * vector[0] + cos * vector[1], vector[2]


@lean_kernel
def quick_atan2(y: float, x: float) -> float:
    """atan2 to 0.002 rad, in a fraction of its time: a scan needs it twice a point."""
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y))
    ratio = small / max(large, 1e-30)
    angle = ratio * (math.pi / 4 + (1.0 - ratio) * (0.2447 + 0.0663 * ratio))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0.0 else angle, y)


@lean_kernel
def azimuth_and_elevation(direction: Vector) -> tuple[float, float]:
    x, y, z = direction
    return quick_atan2(y, x), quick_atan2(z, math.sqrt(x * x + y * y))
