"""A safe place with a view of the subject, for a vehicle that has to find its way there."""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import turn_between
from camplan_ros.geometry.vectors import Vector, add, distance, scale, sub
from camplan_ros.jit import lean_kernel
from camplan_ros.missions.shot import Shot, misframing
from camplan_ros.missions.substitute_goal import is_safe
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.sight import is_hidden, walked
from camplan_ros.world.space import Space

_BEARINGS = 24
_LEAD = 1.0  # seconds of the subject's travel: a path ends at rest
_HIDDEN, _KEPT = 12.0, 0.6  # the cost of having no view; and what a new choice must save
_THIN = 0.7  # radians
_ROOM = 0.15  # metres on the margin


@lean_kernel
def viewpoint(space: Space, shot: Shot, vehicle: Vector, kept: Vector) -> tuple[Vector, Vector]:
    """The place, which is unsafe only if all are; and its offset from the subject, to be `kept` next time."""
    subject = shot.subject
    ahead = walked(space, subject, subject.place, scale(subject.velocity, _LEAD))
    best, least = kept, _cost(space, shot, ahead, kept, vehicle, math.inf) - _KEPT
    for nearness, rise in ((1.0, 0.0), (0.7, 0.0), (1.0, 0.35)):
        reach = nearness * shot.distance
        height = min(max(shot.height + rise * reach, -0.95 * reach), 0.95 * reach)
        level = math.sqrt(reach**2 - height**2)
        for index in range(_BEARINGS):
            bearing = math.tau * index / _BEARINGS
            offset = level * math.cos(bearing), level * math.sin(bearing), height
            cost = _cost(space, shot, ahead, offset, vehicle, least)
            if cost < least:
                best, least = offset, cost
    return inside_fence(space.fence, add(ahead, best), _ROOM), best


@lean_kernel
def is_past_a_thin_shadow(space: Space, shot: Shot, vehicle: Vector) -> bool:
    """Whether the shot's bearing has a view, and the way round to it nearly all along."""
    subject, reach = shot.subject, math.sqrt(shot.distance**2 - shot.height**2)
    present = math.atan2(vehicle[1] - subject.place[1], vehicle[0] - subject.place[0])
    turn = turn_between(present, shot.bearing)
    steps, shadow, hidden = math.ceil(abs(turn) / 0.05), 0.0, False
    for step in range(1, steps + 1):
        bearing = present + turn * step / steps
        eye = add(subject.place, (reach * math.cos(bearing), reach * math.sin(bearing), shot.height))
        hidden = is_hidden(space, subject, eye, subject.place, 0.0)
        shadow += hidden * abs(turn) / steps
    return not hidden and 0.0 < shadow < _THIN


@lean_kernel
def _cost(space: Space, shot: Shot, ahead: Vector, offset: Vector, vehicle: Vector, enough: float) -> float:
    place = inside_fence(space.fence, add(ahead, offset), _ROOM)
    cost = 3 * distance(place, vehicle) / shot.distance + misframing(shot, sub(place, ahead), _LEAD)
    if cost < enough and not is_safe(space, place, _ROOM):
        cost += 4 * _HIDDEN
    if cost < enough and is_hidden(space, shot.subject, place, ahead, _LEAD):
        cost += _HIDDEN
    return cost
