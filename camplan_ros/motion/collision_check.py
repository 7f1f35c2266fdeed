"""Checks a spline against the limits and the world, apart from how it was made."""

from __future__ import annotations

import math

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import Vector, distance, norm
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.motion.knots import Knot, knot_at
from camplan_ros.motion.rollout import between_knots, sample
from camplan_ros.planning.speed_profile import CRAWL, GAP_PER_SPEED, Limits
from camplan_ros.world.body import reach_of
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.flat import footprint_gap, is_on_seen_floor
from camplan_ros.world.movers import distance_to_movers, is_present, predicted
from camplan_ros.world.seen import may_enter
from camplan_ros.world.space import Space, ground_gap, obstacle_gap

LIMITS, OBSTACLE, GROUND, FENCE, UNSEEN, MOVER = (1 << bit for bit in range(6))  # the hazards
_SAMPLING, _MOVER_SAMPLING = 0.08, 0.04  # metres, and seconds, between checks
_ROUNDING = 1e-6
_RIPPLE = 0.02  # metres by which a gap may dip as it widens: a row of spheres is not flat
_SOON = 0.3  # seconds ahead at which a risk counts half
_FENCE_TOLERANCE = 0.01
_BLIND = 0.05  # the metres of lost margin that count as much as being in unseen space


@lean_kernel
def static_risk(space: Space, spline: Array, since: float, limits: Limits, roomy: bool) -> tuple[float, int]:
    """0 if the spline is safe from the time `since`, or inf if it breaks a limit; and its hazards.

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
    risk, hazards = 0.0, 0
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
                return math.inf, LIMITS
            room = 0.6 * GAP_PER_SPEED * max(0.0, speed - 2 * CRAWL) if roomy else 0.0
            gap = _gap(space, knot, space.margin + room + _RIPPLE)
            too_near, too_low = off_spheres + room - gap, off_ground - ground_gap(space, position)
            outside, unseen = (
                off_fence - fence_gap(space.fence, position, 0.0),
                not _is_seen(space, knot, first),
            )
            hazards |= (
                OBSTACLE * (too_near > 0.0)
                | GROUND * (too_low > 0.0)
                | FENCE * (outside > 0.0)
                | UNSEEN * unseen
            )
            lost = max(too_near, too_low, 0.0) + max(outside, 0.0) + _BLIND * unseen
            risk += lost * duration / steps / (_SOON + ahead)
            off_spheres = max(off_spheres, min(space.margin, gap - _RIPPLE))
    return risk, hazards


@lean_kernel
def mover_risk(space: Space, spline: Array, since: float, seconds: float) -> float:
    """The same for the movers' predicted places, over some `seconds` from `since`."""
    origin, risk = sample(spline, since, space.flat).position, 0.0
    for step in range(1, round(seconds / _MOVER_SAMPLING) + 1):
        ahead = step * _MOVER_SAMPLING
        position = sample(spline, since + ahead, space.flat).position
        risk += _margin_lost(space, origin, position, ahead) * _MOVER_SAMPLING / (_SOON + ahead)
    return risk


@lean_kernel
def _margin_lost(space: Space, origin: Vector, position: Vector, ahead: float) -> float:
    """To the worst mover. One that is inside the margin already excuses nearness to itself alone."""
    movers, lost = space.movers, 0.0
    for mover in range(len(movers)):
        apart = distance(position, predicted(movers, mover, ahead))
        needed = movers[mover, RADIUS] + space.radius + space.margin
        if apart < needed and is_present(movers, mover, ahead):
            lost = max(lost, min(needed, distance(origin, predicted(movers, mover, 0.0)) - _RIPPLE) - apart)
    return lost


@lean_kernel
def rolling_risk(space: Space, spline: Array, since: float) -> float:
    """The part of the movers' risk that is run while the wheels turn. A robot at rest runs nobody over."""
    risk = 0.0
    for step in range(1, math.ceil((spline[-1, 0] - since) / _MOVER_SAMPLING)):
        ahead = step * _MOVER_SAMPLING
        knot = sample(spline, since + ahead, space.flat)
        lost = space.radius + space.margin - distance_to_movers(space.movers, knot.position, ahead)
        risk += max(lost, 0.0) * min(norm(knot.velocity) / CRAWL, 1.0) * _MOVER_SAMPLING
    return risk


@lean_kernel
def _gap(space: Space, knot: Knot, enough: float) -> float:
    if space.flat:
        return footprint_gap(space, knot.position, knot.yaw, enough)
    return obstacle_gap(space, knot.position, enough)[0]


@lean_kernel
def _is_seen(space: Space, knot: Knot, vehicle: Knot) -> bool:
    if space.flat:
        return is_on_seen_floor(space, knot.position, knot.yaw, vehicle.position, vehicle.yaw)
    return may_enter(space.seen, knot.position, vehicle.position)
