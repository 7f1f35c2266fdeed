"""A virtual camera's trajectories: a multirotor's, but it is always on its setpoint, and it may cut."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import ZERO, Vector
from camplan_ros.missions.shot import Director
from camplan_ros.motion.chase import Chase
from camplan_ros.motion.cut import cut_to, is_hit
from camplan_ros.motion.heading import Heading
from camplan_ros.motion.knots import flying
from camplan_ros.motion.multirotor import Multirotor
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.motion.vehicle import Candidates, Plan
from camplan_ros.world.sight import Subject
from camplan_ros.world.space import Space

_SETTLED = 4.0  # seconds in which a shot swings round to any bearing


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
