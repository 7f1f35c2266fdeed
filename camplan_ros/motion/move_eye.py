"""Schreiber's Algorithm 4 with its errata applied: one step of the eye along a cubic Hermite curve."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.planning.speed_profile import Limits

_TINY = 1e-9


def next_velocity(velocity: Array, path: Array, distance: float, limits: Limits, seconds: float) -> Array:
    """The velocity for the next `seconds`, along an (N, 3) `path` from the eye to the subject.

    The eye comes to rest `distance` metres before the path's end. As in the thesis, it never reverses,
    and the acceleration limits the change of its speed, but not of its direction.
    """
    legs = np.diff(path, axis=0)
    lengths, speed = np.linalg.norm(legs, axis=1), math.hypot(*velocity)
    remaining = max(0.0, float(lengths.sum()) - distance)
    wanted = min(limits.speed, math.sqrt(2 * limits.acceleration * remaining))
    change = limits.acceleration * seconds
    new_speed = min(max(wanted, speed - change), speed + change)
    start_tangent = new_speed * _unit(velocity if speed > _TINY else legs[0])
    end_tangent = legs[1] if len(legs) > 1 else _unit(legs[0])
    # Half the polygon, as printed. Tau only steers, and with the whole the eye can spiral away.
    polygon = new_speed + math.dist(start_tangent, legs[0])
    tau = min(1.0, 2 * new_speed * seconds / max(polygon, _TINY))
    return new_speed * _unit(
        cubic_hermite(start_tangent, legs[0], end_tangent, tau) if tau else start_tangent
    )


def cubic_hermite(start_tangent: Array, end: Array, end_tangent: Array, tau: float) -> Array:
    """Equation 2.4, for a curve that starts at the origin."""
    return tau * (1 - tau) ** 2 * start_tangent + tau**2 * ((3 - 2 * tau) * end + (tau - 1) * end_tangent)


def _unit(vector: Array) -> Array:
    return vector / max(math.hypot(*vector), 1e-300)
