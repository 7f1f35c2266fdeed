"""Lines of sight to a subject: an upright column that is solid to motion, and transparent to sight."""

from __future__ import annotations

import math
from typing import NamedTuple

from camplan_ros.geometry.box_tree import inverse_of, meets_box
from camplan_ros.geometry.sphere_index import RADIUS, ray_to_sphere
from camplan_ros.geometry.vectors import Vector, along, distance, norm, row, sub, unit
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.world.ground import ray_to_ground
from camplan_ros.world.movers import is_present, predicted
from camplan_ros.world.space import Space

_SKIN, _TRACKED_WITHIN = 0.1, 0.3  # metres outside the column in which still and moving spheres are its own
_TALL = 2.0  # metres above and below the subject, likewise
_SEAL = 0.04  # metres on each sphere: they cover the voxels of a wall, but rays slip between them
_GRASS = 0.2  # metres by which sight may dip into the ground, whose heights clear all that lies on it


class Subject(NamedTuple):
    """As it is estimated for now, in the world frame."""

    place: Vector
    velocity: Vector
    radius: float


@lean_kernel
def _is_own(subject: Subject, center: Vector, slack: float) -> bool:
    x, y, z = sub(center, subject.place)
    return x * x + y * y < (subject.radius + slack) ** 2 and abs(z) < subject.radius + _TALL


@lean_kernel
def _open_length(space: Space, subject: Subject, origin: Vector, direction: Vector, length: float) -> float:
    """How much of a ray meets no still sphere, but for those of the subject's own body."""
    spheres, boxes, links = space.spheres
    box, inverse = 0, inverse_of(direction)
    while box < len(boxes):
        if not meets_box(boxes, box, origin, inverse, length, _SEAL):
            box = links[box, 0]
            continue
        for sphere in range(links[box, 1], links[box, 2]):
            center, radius = row(spheres, sphere), spheres[sphere, RADIUS] + _SEAL
            free = ray_to_sphere(origin, direction, center, radius)
            if free < length and not _is_own(subject, center, _SKIN):
                length = free
        box += 1
    return length


@lean_kernel
def is_hidden(space: Space, subject: Subject, eye: Vector, place: Vector, time: float) -> bool:
    """Whether the subject could not be seen from `eye`, if it were at `place` in `time` seconds."""
    direction, length = unit(sub(place, eye)), distance(place, eye) - subject.radius
    return (
        _open_length(space, subject, eye, direction, length) < length
        or _mover_in_the_way(space.movers, subject, eye, direction, time) < length
        or ray_to_ground(space.ground, eye, direction, length, -_GRASS) < length
    )


@lean_kernel
def _mover_in_the_way(movers: Array, subject: Subject, eye: Vector, direction: Vector, time: float) -> float:
    nearest = math.inf
    for mover in range(len(movers)):
        free = ray_to_sphere(eye, direction, predicted(movers, mover, time), movers[mover, RADIUS])
        if free < nearest and is_present(movers, mover, time):
            nearest = nearest if _is_own(subject, predicted(movers, mover, 0.0), _TRACKED_WITHIN) else free
    return nearest


@lean_kernel
def walked(space: Space, subject: Subject, start: Vector, step: Vector) -> Vector:
    """Where the subject ends if it takes a `step` from `start`: it walks through no wall."""
    direction, length = unit(step), norm(step)
    free = _open_length(space, subject, start, direction, length + subject.radius)
    return along(start, direction, max(free - subject.radius, 0.0))
