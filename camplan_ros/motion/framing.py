"""What a manoeuvre round a subject costs: danger first, then a lost view, then the shot, then effort.

A manoeuvre has two phases, a row each: the offset from the subject to make for, and when that ENDS.
"""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import quick_atan2, turn_between
from camplan_ros.geometry.vectors import (
    UP,
    ZERO,
    Vector,
    add,
    along,
    between,
    capped,
    distance,
    dot,
    left_and_up,
    norm,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.missions.shot import Shot, misframing
from camplan_ros.motion.evasion import STEPS, danger_of, encounter, out_of_sight
from camplan_ros.motion.knots import STEP, Knot
from camplan_ros.motion.local_path import FREELY, Pursuit
from camplan_ros.motion.rollout import ENDS, steered
from camplan_ros.planning.speed_profile import GENTLE, Limits
from camplan_ros.world.fence import fence_gap, inside_fence
from camplan_ros.world.sight import Subject, is_hidden, walked
from camplan_ros.world.space import Space, gap_and_normal

BEARING, REACH, HEIGHT = range(3)  # the columns before ENDS; REACH is level, in metres
FUTURE_COLUMNS = 9
_AHEAD, _LEFT, _RIGHT = 0, 3, 6  # where the subject will be: if it keeps on; and if it turns either way
_GAIN, _FENCE_GAIN = 1.0, 1.6  # per second
_EAGERNESS = 0.5  # the share of a change in velocity that is asked for at once: footage should be calm
_LOOK_EVERY = 3  # steps
_HIDDEN, _AT_RISK = 14.0, 5.0  # for each second without a view of where it is heading; of where it may turn
_TURNING = 0.75  # the share of its travel by which a subject may stray sideways,
_TURNING_FOR = 1.3  # for these seconds
_FADING = 2.0  # seconds
_EFFORT, _SWINGING, _BLINDNESS = 3.0, 1.5, 3.0  # each for a second: at full acceleration; a radian a second
_ABREAST = 1.2  # for each second beside a subject that travels, if any side will do
_JOLTING = 3.0  # for each second at full jerk
_LOOKING_AWAY = 4.0  # for each second that wheels point a radian off the subject
_ROOM, _ROOM_PER_SPEED, _BERTH = 0.08, 0.055, 0.6  # metres on the margin: from obstacles; from the subject
_COMFORT, _CRAMPED = 0.5, 3.0  # metres on the margin that are wanted; and the cost of each second with none
_TIGHTENING = 0.12  # metres


@lean_kernel
def predict_subject(space: Space, shot: Shot, vehicle: Vector, futures: Array) -> None:
    """Fill a row of `futures` for each step."""
    subject, speed = shot.subject, norm(shot.subject.velocity)
    travel = _travel_of(space, subject, speed * STEPS * STEP)
    left = left_and_up(unit(along(subject.velocity, unit(sub(subject.place, vehicle)), 0.2)))[0]
    for step in range(STEPS + 1):
        ahead = along(subject.place, unit(travel), min(speed * step * STEP, norm(travel)))
        set_row(futures, step, ahead, _AHEAD)
        if step % _LOOK_EVERY == 1:
            astray = min(
                0.08 * shot.distance + _TURNING * speed * min(step * STEP, _TURNING_FOR), 0.4 * shot.distance
            )
            set_row(futures, step, walked(space, subject, ahead, scale(left, astray)), _LEFT)
            set_row(futures, step, walked(space, subject, ahead, scale(left, -astray)), _RIGHT)


@lean_kernel
def _travel_of(space: Space, subject: Subject, length: float) -> Vector:
    """The subject's next `length` metres. It veers a little sooner than walk into something."""
    forward, longest = unit(subject.velocity), ZERO
    for veer in (0.0, 0.12, -0.12, 0.27, -0.27, 0.5, -0.5):
        step = scale(unit(along(forward, left_and_up(forward)[0], veer)), length)
        travel = sub(walked(space, subject, subject.place, step), subject.place)
        if norm(travel) >= 0.999 * length:
            return travel
        longest = travel if norm(travel) > norm(longest) else longest
    return longest


@lean_kernel
def velocity_for(
    space: Space, shot: Shot, futures: Array, manoeuvre: Array, step: int, knot: Knot, limits: Limits
) -> Vector:
    """Keep pace with the subject, and close on the phase's offset: round the subject, not through it."""
    phase, subject = int(step * STEP >= manoeuvre[0, ENDS]), row(futures, step)
    position, velocity = knot.position, knot.velocity
    x, y, z = sub(position, subject)
    reach, outward = math.hypot(x, y), unit((x + 1e-9, y, 0.0))
    aim = manoeuvre[phase, BEARING] + shot.rate * step * STEP
    error = scale(outward, manoeuvre[phase, REACH] - reach)
    around = -outward[1], outward[0], 0.0
    error = along(
        along(error, around, reach * turn_between(quick_atan2(y, x), aim)), UP, manoeuvre[phase, HEIGHT] - z
    )
    closing = capped(scale(error, _GAIN), math.sqrt(GENTLE * limits.acceleration * norm(error)))
    pace = along(scale(sub(row(futures, step + 1), subject), 1 / STEP), around, shot.rate * reach)
    inside = inside_fence(space.fence, along(position, add(pace, closing), 1 / _FENCE_GAIN), 2 * _ROOM)
    wanted = scale(sub(inside, position), _FENCE_GAIN)
    return capped(between(velocity, wanted, _EAGERNESS), limits.speed)


@lean_kernel
def watching(subject: Vector, vehicle: Vector) -> Pursuit:
    return Pursuit(0.0, quick_atan2(subject[1] - vehicle[1], subject[0] - vehicle[0]), FREELY.lookahead)


@lean_kernel
def cost_of(
    space: Space,
    movers: Array,
    start: Knot,
    shot: Shot,
    futures: Array,
    manoeuvre: Array,
    limits: Limits,
    enough: float,
) -> float:
    """It is cut short past `enough`."""
    knot, cost = start, 0.0
    for step in range(1, STEPS + 1):
        time, before, pushed = step * STEP, knot.position, knot.acceleration
        wanted = velocity_for(space, shot, futures, manoeuvre, step - 1, knot, limits)
        knot = steered(knot, wanted, watching(row(futures, step), before), limits)
        offset = sub(knot.position, row(futures, step))
        rate = misframing(shot, offset, time) + _effort_cost(shot, knot, offset, limits)
        if limits.wheels.fitted:
            rate += _LOOKING_AWAY * turn_between(knot.yaw, watching(ZERO, offset).facing) ** 2
        else:
            rate += _JOLTING * (distance(knot.acceleration, pushed) / (STEP * limits.jerk)) ** 2
        rate += _BLINDNESS * out_of_sight(space, knot)
        if step % _LOOK_EVERY == 1 and not shot.insistent:
            # From nearer, a lost view is regained sooner.
            lost = _lost_view(space, shot, futures, step, knot.position)
            rate += _LOOK_EVERY * lost * norm(offset) / shot.distance
        spare = _spare_room(space, knot.position, start.position)
        rate += _CRAMPED * max(0.0, 1.0 - spare / _COMFORT) ** 2
        struck = encounter(movers, space.radius + space.margin, before, knot.position, time)[0]
        crowding = max(_crowding(space, shot, knot, offset, spare), struck)
        cost += STEP * rate * math.exp(-time / _FADING) + danger_of(crowding, time)
        if cost > enough:
            break
    return cost


@lean_kernel
def _effort_cost(shot: Shot, knot: Knot, offset: Vector, limits: Limits) -> float:
    x, y, _ = sub(knot.velocity, shot.subject.velocity)
    swing = (offset[0] * y - offset[1] * x) / shot.distance**2 - shot.rate
    cost = _EFFORT * dot(knot.acceleration, knot.acceleration) / limits.acceleration**2 + _SWINGING * swing**2
    if math.isnan(shot.bearing):  # in the subject's wake, the path is free and the view is open
        travel = capped(shot.subject.velocity, 1.0)
        cost += _ABREAST * norm(travel) * (norm(travel) + dot(travel, unit(offset)))
    return cost


@lean_kernel
def _lost_view(space: Space, shot: Shot, futures: Array, step: int, eye: Vector) -> float:
    if is_hidden(space, shot.subject, eye, row(futures, step, _AHEAD), step * STEP):
        return _HIDDEN + 2 * _AT_RISK
    left = is_hidden(space, shot.subject, eye, row(futures, step, _LEFT), step * STEP)
    return _AT_RISK * (left + is_hidden(space, shot.subject, eye, row(futures, step, _RIGHT), step * STEP))


@lean_kernel
def _spare_room(space: Space, position: Vector, vehicle: Vector) -> float:
    """Metres beyond the margin. The spheres farther from the `vehicle` will be tighter when it gets there."""
    tightening = _TIGHTENING * min(1.0, distance(position, vehicle) / 2)
    return gap_and_normal(space, position, space.margin + _COMFORT)[0] - space.margin + tightening


@lean_kernel
def _crowding(space: Space, shot: Shot, knot: Knot, offset: Vector, spare: float) -> float:
    """Of what stands, the fence and the subject: 0 is far enough, and 1 is the bare margin."""
    room = _ROOM + _ROOM_PER_SPEED * norm(knot.velocity)
    gap = min(spare, 2 * fence_gap(space.fence, knot.position, 0.0) + room)
    touching = shot.subject.radius + space.radius + space.margin
    berth = min(_BERTH, max(shot.distance - touching, 1e-3) / 2)
    return max(1.0 - gap / room, 1.0 - (math.hypot(offset[0], offset[1]) - touching) / berth)
