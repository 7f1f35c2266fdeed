"""What a manoeuvre costs, in seconds of delay: lost time, effort, blindness, and danger.

Movers repel (thesis, section 3.2), more widely the farther ahead, and danger fades with the time
that is left to think again.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import Vector, along, distance, dot, norm, row, scale, sub, unit
from camplan_ros.jit import Array, lean_kernel, wide_kernel
from camplan_ros.motion.knots import STEP, Knot, knot_at, set_knot
from camplan_ros.motion.local_path import LocalPath, point_at, progress_of
from camplan_ros.motion.rollout import stepped
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.movers import SPREAD, VELOCITY, is_present, predicted
from camplan_ros.world.space import Space, gap_and_way_out

HORIZON = 2.2  # seconds
STEPS = round(HORIZON / STEP)
_ROOM = 0.38  # metres on the margin at which a mover starts to repel, before any uncertainty
_OVERHEAD = 0.6  # more of that room above and below, where a sensor is blind
_LANE = 1.8  # seconds of its travel for which the way ahead of a mover is its own
_RACING = 1.5  # for each second spent there, so that yielding or passing behind is cheaper
_PARKING = 1.5  # metres from the goal, within which there is no lane to cross: it stays until one comes near
_DANGER = 70.0  # for each second at the bare margin
_FADING = 0.55  # seconds
_EFFORT = 0.25  # for each second at full acceleration
_BLINDNESS = 3.0  # for each second, and each radian, that the sensor looks off the way
_GRAVITY = 9.81
_GRAIN = 1e-6


@lean_kernel
def fly(
    space: Space,
    movers: Array,
    start: Knot,
    local_path: LocalPath,
    limits: Limits,
    dodge: Array,
    enough: float,
    spline: Array,
) -> tuple[float, float]:
    """Fill `spline` with a manoeuvre. Returns its delay and its danger, cut short past `enough` in all."""
    knot, progress, delay, danger = start, 0.0, 0.0, 0.0
    end = point_at(local_path, math.inf)[0]
    set_knot(spline, 0, 0.0, knot)
    for step in range(1, STEPS + 1):
        time, before = step * STEP, knot.position
        knot = stepped(knot, local_path, progress, limits, 1.0, dodge, time - STEP)
        progress = progress_of(local_path, knot.position, progress)
        set_knot(spline, step, time, knot)
        late = _lateness(local_path, knot.position, progress, time, limits.speed)
        delay += late * (0.5 / STEPS + (step == STEPS))
        delay += STEP * _EFFORT * (norm(knot.acceleration) / limits.acceleration) ** 2
        delay += STEP * _BLINDNESS * out_of_sight(space, knot)
        crowding, racing = encounter(movers, space.radius + space.margin, before, knot.position, time)
        parking = local_path.whole and distance(knot.position, end) < _PARKING
        danger += danger_of(crowding, time) + (0.0 if parking else STEP * _RACING * racing)
        if delay + danger > enough:
            break
    return delay, danger


@lean_kernel
def fixed_danger(space: Space, spline: Array) -> float:
    """The danger from what stands still, the ground and the fence. Among movers, it may be one too."""
    danger, room = 0.0, _ROOM
    for step in range(1, len(spline)):
        position = knot_at(spline, step).position
        gap = gap_and_way_out(space, position, space.margin + room)[0] - space.margin
        danger += danger_of(
            1.0 - min(gap, 2 * fence_gap(space.fence, position, 0.0) + room) / room, spline[step, 0]
        )
    return danger


@lean_kernel
def danger_of(crowding: float, time: float) -> float:
    return STEP * _DANGER * math.exp(-time / _FADING) * max(crowding, 0.0) ** 2


@lean_kernel
def _lateness(local_path: LocalPath, position: Vector, progress: float, time: float, speed: float) -> float:
    """Seconds behind a vehicle that flew the local path at full speed."""
    length = local_path.spacing * (len(local_path.points) - 1)
    ahead = min(progress + 4.0, length)
    remaining = length - ahead + distance(position, point_at(local_path, ahead)[0])
    return max(0.0, remaining - max(0.0, length - speed * time)) / speed


@lean_kernel
def out_of_sight(space: Space, knot: Knot) -> float:
    """The angle by which the way nears the view's edge. The view tilts with the acceleration."""
    velocity, acceleration = knot.velocity, knot.acceleration
    slope = unit(velocity)[2] + dot(acceleration, unit((velocity[0], velocity[1], 0.0))) / _GRAVITY
    least, most = 0.8 * space.seen.slopes[0], 0.8 * space.seen.slopes[1]
    return 0.0 if space.seen.everything else min(norm(velocity), 1.0) * max(0.0, slope - most, least - slope)


@wide_kernel
def encounter(
    movers: Array, clearance: float, start: Vector, end: Vector, time: float
) -> tuple[float, float]:
    """How near the worst mover comes in the step that ends at `time`, and how squarely it is crossed ahead.

    For both, 0 is far enough; and 1 is the bare margin. It has no branch, so that with `movers` stored
    column by column it takes several at once.
    """
    worst, racing, stride = np.int32(0), np.int32(0), sub(end, start)
    for mover in range(len(movers)):
        offset, velocity = sub(start, predicted(movers, mover, time - STEP)), row(movers, mover, VELOCITY)
        touching, present = movers[mover, RADIUS] + clearance, is_present(movers, mover, time - STEP / 2)
        lane = scale(velocity, _LANE)
        ahead = dot(offset, lane) / max(dot(lane, lane), 1e-9)
        aside = along(offset, lane, -ahead)
        crosses = present & (ahead > 0.0) & (dot(aside, aside) < (touching + _ROOM) ** 2)
        racing = max(racing, _in_grains(1.0 - ahead if crosses else 0.0))
        closing = along(stride, velocity, -STEP)
        share = min(max(-dot(offset, closing) / max(dot(closing, closing), 1e-12), 0.0), 1.0)
        nearest = along(offset, closing, share)
        apart = math.sqrt(dot(nearest, nearest)) + 1e-12
        room = (_ROOM + movers[mover, SPREAD] * time) * (apart + _OVERHEAD * abs(nearest[2]))
        worst = max(worst, _in_grains(1.0 - (apart - touching) * apart / room if present else 0.0))
    return worst * _GRAIN, racing * _GRAIN


@wide_kernel
def _in_grains(share: float) -> np.int32:
    """The compiler takes the greatest of several whole numbers at once, but not of several floats."""
    return np.int32(min(max(share, 0.0), 1000.0) / _GRAIN)
