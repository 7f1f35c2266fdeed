"""Checks a spline against the limits and the world, apart from how it was made."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import distance, norm
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.motion.knots import Knot, knot_at
from camplan_ros.motion.spline import between_knots, sample
from camplan_ros.planning.speed_profile import CRAWL, GAP_PER_SPEED, Limits
from camplan_ros.world.body import reach_of
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.footprint import footprint_gap, is_on_seen_floor
from camplan_ros.world.movers import distance_to_movers
from camplan_ros.world.seen import may_enter
from camplan_ros.world.space import Space, ground_gap, obstacle_gap

_SAMPLING = 0.08  # metres between checks
_ROUNDING = 1e-6
_RIPPLE = 0.02  # metres by which a gap may dip as it widens: a row of spheres is not flat
_SURE = 0.3  # seconds for which a spline will surely be flown; Evasion looks farther among movers
_FENCE_TOLERANCE = 0.01
_UNSEEN = 0.05  # the metres of lost margin that count as much as being in unseen space


@lean_kernel
def risk_of(space: Space, spline: Array, since: float, limits: Limits, roomy: bool) -> float:
    """0 if the spline is safe from the time `since`; inf if it breaks a limit.

    Otherwise it grows with how deeply and how soon the spline cuts into the margin, leaves the fence
    or enters unseen space. From inside the margin, it is safe to move out without getting closer.
    `roomy` asks for a wider margin at speed, where the vehicle follows less exactly.
    """
    first = sample(spline, since, space.flat)
    origin, velocity, acceleration = first[:3]
    fastest = max(limits.speed, norm(velocity) + norm(acceleration) ** 2 / limits.jerk) + _ROUNDING
    hardest = max(limits.acceleration, norm(acceleration)) + _ROUNDING
    off_spheres = min(space.margin, _gap(space, first, space.margin) - _ROUNDING)
    off_ground = min(space.margin, ground_gap(space, origin) - _ROUNDING)
    off_fence = min(-_FENCE_TOLERANCE, fence_gap(space.fence, origin, 0.0) - _ROUNDING)
    off_movers = min(space.radius + space.margin, distance_to_movers(space.movers, origin, 0.0) - _RIPPLE)
    risk = 0.0
    for piece in range(1, len(spline)):
        start, end, began = knot_at(spline, piece - 1), knot_at(spline, piece), spline[piece - 1, 0]
        duration = spline[piece, 0] - began
        sweep = distance(start.position, end.position) + reach_of(space.body) * abs(end.yaw - start.yaw)
        steps = max(3, math.ceil(1.5 * sweep / _SAMPLING), math.ceil(duration / 0.1))
        for step in range(1, steps + 1):
            ahead = began + duration * step / steps - since
            if ahead <= 0.0:
                continue
            knot = between_knots(start, end, duration, duration * step / steps, space.flat)
            position, speed = knot.position, norm(knot.velocity)
            if not (speed <= fastest and norm(knot.acceleration) <= hardest):
                return math.inf
            room = 0.6 * GAP_PER_SPEED * max(0.0, speed - 2 * CRAWL) if roomy else 0.0
            gap = _gap(space, knot, space.margin + room + _RIPPLE)
            lost = max(off_spheres + room - gap, off_ground - ground_gap(space, position), 0.0)
            if ahead < _SURE:
                lost += max(off_movers - distance_to_movers(space.movers, position, ahead), 0.0)
            lost += max(off_fence - fence_gap(space.fence, position, 0.0), 0.0)
            lost += 0.0 if _is_in_seen_space(space, knot, first) else _UNSEEN
            risk += lost * duration / steps / (0.3 + ahead)
            off_spheres = max(off_spheres, min(space.margin, gap - _RIPPLE))
    return risk


@lean_kernel
def _gap(space: Space, knot: Knot, enough: float) -> float:
    if space.flat:
        return footprint_gap(space, knot.position, knot.yaw, enough)
    return obstacle_gap(space, knot.position, enough)[0]


@lean_kernel
def _is_in_seen_space(space: Space, knot: Knot, vehicle: Knot) -> bool:
    if space.flat:
        return is_on_seen_floor(space, knot.position, knot.yaw, vehicle.position, vehicle.yaw)
    return may_enter(space.seen, knot.position, vehicle.position)
