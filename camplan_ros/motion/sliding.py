"""How much of a commanded velocity is free, and which way it slides along what is not. The gate decides."""

from __future__ import annotations

import math
from collections.abc import Iterator

from camplan_ros.geometry.angles import turned
from camplan_ros.geometry.vectors import ZERO, Vector, along, capped, dot, level, norm, scale, sub, unit
from camplan_ros.jit import lean_kernel
from camplan_ros.missions.task import Twist
from camplan_ros.motion.collision_check import FENCE, GROUND, OBSTACLE, UNSEEN
from camplan_ros.motion.knots import Knot
from camplan_ros.planning.speed_profile import GENTLE, Limits
from camplan_ros.world.fence import fence_gap, inside_fence
from camplan_ros.world.ground import ray_to_ground
from camplan_ros.world.seen import ray_in_sight
from camplan_ros.world.space import Space, free_length

_FAN, _FAN_STEP = 11, math.radians(7.5)  # rays to each side
_SPARE = 0.08  # metres on the margin
_SHORT_OF = 0.05  # metres before the end of a ray
_LEEWAY = 1.2  # seconds of travel that are looked at, beyond the braking distance
_FORESEEN = 1.0  # seconds for which a twist must be safe, to be obeyed as it is
_STEERING = 3.0  # rad/s for each radian that the free way is off the heading
_SHARES = 1.0, 0.7, 0.45, 0.25, 0.1


def within_limits(twist: Twist, limits: Limits) -> Twist:
    """Wheels keep the curve that was asked for."""
    (forward, left, up), wheels = twist.linear, limits.wheels
    if not wheels.fitted:
        return twist._replace(linear=capped((forward, left, up), limits.speed))
    excess = max(1.0, math.hypot(forward, left) / limits.speed, abs(twist.yaw_rate) / wheels.yaw_rate)
    forward = max(forward / excess, -wheels.reverse_speed)
    return twist._replace(linear=(forward, left / excess, 0.0), yaw_rate=twist.yaw_rate / excess)


@lean_kernel
def slide(
    space: Space, knot: Knot, velocity: Vector, limits: Limits, slides: bool
) -> tuple[Vector, float, int]:
    """The end of the straight way that gives the most of `velocity`, its speed, and the hazard ahead."""
    here, wanted, gentle = knot.position, unit(velocity), GENTLE * limits.acceleration
    fastest = max(norm(velocity), norm(knot.velocity))
    reach = fastest**2 / (2 * gentle) + _LEEWAY * fastest + 1.0
    end, speed, most = here, 0.0, 0.0
    for index in range(4 * _FAN + 4 if slides else 1):
        direction = _free_of_the_fence(space, here, _direction(space, wanted, index), reach)
        length = free_length(space, here, unit(direction), norm(direction), _SPARE, False) - _SHORT_OF
        share = dot(unit(direction), wanted)
        allowed = min(share * norm(velocity), math.sqrt(2 * gentle * max(length, 0.0)))
        if share > 0.1 and length > _SHORT_OF and allowed * share > most + 1e-6:
            end, speed, most = along(here, unit(direction), length), allowed, allowed * share
    if most >= 0.5 * norm(velocity):
        return end, speed, 0
    on_the_level = _hazard(space, here, unit(level(wanted)), reach) if wanted[2] else 0
    return end, speed, _hazard(space, here, wanted, reach) | on_the_level


@lean_kernel
def _direction(space: Space, wanted: Vector, index: int) -> Vector:
    """First `wanted`; then its vertical part; then fans, as steep as can be seen, and level."""
    if index < 2:
        return (0.0, 0.0, math.copysign(1.0, wanted[2])) if index else wanted
    fan, ray = divmod(index - 2, 2 * _FAN + 1)
    low, high = (-1.0, 1.0) if space.seen.everything else space.seen.slopes
    rise = 0.0 if fan else min(max(wanted[2], 0.95 * low), 0.95 * high)
    x, y, _ = scale(unit(level(wanted)), math.sqrt(1 - rise**2))
    return turned((x, y, rise), _FAN_STEP * ((ray + 1) // 2) * (1 if ray % 2 else -1))


@lean_kernel
def _free_of_the_fence(space: Space, here: Vector, direction: Vector, reach: float) -> Vector:
    """The offset to where it meets the fence. Along a face, it is pressed flat against that."""
    for _ in range(8):
        if fence_gap(space.fence, along(here, direction, reach), 0.0) >= -1e-9 or reach < 4 * _SHORT_OF:
            break
        reach *= 0.6
    return sub(inside_fence(space.fence, along(here, direction, reach), 0.0), here)


@lean_kernel
def _hazard(space: Space, here: Vector, wanted: Vector, reach: float) -> int:
    length = free_length(space, here, wanted, reach, _SPARE, False)
    if fence_gap(space.fence, along(here, wanted, length), 0.0) < 0.0:
        return FENCE
    if length >= reach or wanted == ZERO:
        return 0
    if ray_to_ground(space.ground, here, wanted, reach, space.radius + space.margin) <= length:
        return GROUND
    return UNSEEN if ray_in_sight(space.seen, here, wanted, reach, False) <= length else OBSTACLE


def twists_for(twist: Twist, way: Vector, speed: float, limits: Limits) -> Iterator[tuple[Vector, float]]:
    """For wheels, the best first: forward, left and yaw rate; and for how long each must be safe.

    `way` and `speed` are from `slide`, in the body's frame.
    """
    asked, rate = capped(twist.linear, limits.speed), twist.yaw_rate
    curve = rate / norm(twist.linear) if twist.linear != ZERO else 0.0
    yield (asked[0], asked[1], curve * norm(asked) or rate), _FORESEEN
    linear, steering = scale(unit(way), min(speed, limits.speed)), 0.0
    if not limits.wheels.sideways and norm(linear):
        gear = math.copysign(1.0, asked[0])
        linear, steering = (
            (gear * norm(linear), 0.0, 0.0),
            _STEERING * math.atan2(gear * way[1], gear * way[0]),
        )
    for share in _SHARES if norm(linear) else ():
        forward, left, _ = scale(linear, share)
        yield (forward, left, curve * share * norm(linear) + steering), 0.0
    if (rate or abs(steering) > 0.1) and not limits.wheels.turning_radius:
        yield from (((0.0, 0.0, share * (rate or steering)), 0.0) for share in _SHARES[::2])
