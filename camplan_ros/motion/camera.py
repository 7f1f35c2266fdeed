"""A virtual camera's trajectories: a multirotor's, but it is always on its setpoint, and it may cut."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.geometry.sphere_index import nearest_surface
from camplan_ros.geometry.vectors import ZERO, Vector, along, row, sub, unit
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.missions.shot import Director, Shot, misframing
from camplan_ros.motion.chase import Chase
from camplan_ros.motion.heading import Heading
from camplan_ros.motion.knots import flying
from camplan_ros.motion.multirotor import Multirotor
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.motion.vehicle import Candidates, Plan
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.movers import distance_to_movers
from camplan_ros.world.sight import Subject, is_hidden
from camplan_ros.world.space import Space, gap_and_normal

_SETTLED = 4.0  # seconds in which a shot swings round to any bearing
_DIRECTIONS = icosphere(2)
_FACTORS = (1.0, 1.5, 2.0, 0.5)  # of the distance: the thesis's k, and a close-up for a small room
_TIMES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)  # seconds for which a viewpoint should stay good
_NEW_ANGLE = math.radians(30)  # a smaller change looks like a stutter, not like another camera
_STUTTER, _SWING = 10.0, 0.3  # as misframing: for such a change; and for each radian from the old side


class Camera(Multirotor):
    def candidates(self, current: Trajectory, plan: Plan) -> Candidates:
        yield from self._cuts(current, plan)
        yield from super().candidates(current, plan)

    def _cuts(self, current: Trajectory, plan: Plan) -> Candidates:
        """To a new viewpoint, if it is hit (thesis, section 2.7)."""
        if plan.shot and is_hit(plan.space, current.position):
            subject = plan.shot.subject
            if place := self._new_place(plan.space, current.position, subject):
                self._heading = Heading(math.atan2(subject.place[1] - place[1], subject.place[0] - place[0]))
                self._chase = Chase()
                yield Candidate(self.braking(flying(place, ZERO, ZERO)), Purpose.CUT, unchecked=True)

    def _new_place(self, space: Space, eye: Vector, subject: Subject) -> Vector | None:
        """A cut need not swing round, so it goes to where the shot would settle."""
        director = Director()
        director.shot(subject, eye, self._config, 0.0)
        return cut_to(space, eye, director.shot(subject, eye, self._config, _SETTLED))


def cut_to(space: Space, eye: Vector, shot: Shot) -> Vector | None:
    """The best of 648 places round the subject; None if none is free.

    It is the one that sees the subject and stays free for longest; of those, the nearest to the shot.
    """
    offsets = np.concatenate([k * shot.distance * _DIRECTIONS for k in _FACTORS])
    angles = np.arccos(np.clip(_DIRECTIONS @ unit(sub(eye, shot.subject.place)), -1.0, 1.0))
    costs = np.tile(_STUTTER * (angles < _NEW_ANGLE) + _SWING * angles, len(_FACTORS))
    _add_misframing(shot, offsets, costs)
    found, place = _best(space, shot.subject, offsets[np.argsort(costs, kind="stable")])
    return place if found else None


@lean_kernel
def _add_misframing(shot: Shot, offsets: Array, costs: Array) -> None:
    for index in range(len(offsets)):
        costs[index] += misframing(shot, row(offsets, index), 0.0)


@lean_kernel
def is_hit(space: Space, eye: Vector) -> bool:
    """Only spheres count: the fence, its zones and the subject's column are nothing that a picture shows."""
    still = nearest_surface(space.spheres, eye, 2 * space.radius)[0]
    return min(still, distance_to_movers(space.movers, eye, 0.0)) < space.radius


@lean_kernel
def _is_free(space: Space, point: Vector) -> bool:
    still = gap_and_normal(space, point, 2 * space.margin)[0]
    gap = min(still, distance_to_movers(space.movers, point, 0.0) - space.radius)
    return gap >= space.margin and fence_gap(space.fence, point, 0.0) >= 0.0


@lean_kernel
def _best(space: Space, subject: Subject, offsets: Array) -> tuple[bool, Vector]:
    best, most = ZERO, -1
    for index in range(len(offsets)):
        point = along(subject.place, row(offsets, index), 1.0)
        if _is_free(space, point):
            lasts = _lasts(space, point, subject)
            if lasts > most:
                best, most = point, lasts
            if most == len(_TIMES):
                break
    return most >= 0, best


@lean_kernel
def _lasts(space: Space, point: Vector, subject: Subject) -> int:
    """For how many of the times in a row `point` is free and sees the subject."""
    for count, time in enumerate(_TIMES):
        struck = distance_to_movers(space.movers, point, time) < space.radius + space.margin
        if struck or is_hidden(space, subject, point, along(subject.place, subject.velocity, time), time):
            return count
    return len(_TIMES)
