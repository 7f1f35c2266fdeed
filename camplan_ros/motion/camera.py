"""The motion of a virtual camera: a multirotor's, but it is always on its setpoint, and it may cut."""

from __future__ import annotations

import math

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import ZERO, Vector
from camplan_ros.missions.shot import Director
from camplan_ros.motion.cut import cut_to, is_hit
from camplan_ros.motion.multirotor import Multirotor
from camplan_ros.state import Status
from camplan_ros.world.sight import Subject
from camplan_ros.world.space import Space

_SETTLED = 4.0  # seconds in which a shot swings round to any bearing


class Camera(Multirotor):
    def configure(self, config: Config) -> None:
        super().configure(config)
        self._config, self._distance = config, float(config.target.distance)

    def take_over(self, space: Space, subject: Subject) -> Status | None:
        """Cut to a new viewpoint if it is hit (thesis, section 2.7)."""
        place = self._new_place(space, subject) if is_hit(space, self.position) else None
        if place is None:
            return None
        self._appear(place, ZERO, math.atan2(subject.place[1] - place[1], subject.place[0] - place[0]))
        return Status.CUT

    def _new_place(self, space: Space, subject: Subject) -> Vector | None:
        """A cut need not swing round, so it goes to where the shot would settle."""
        director = Director()
        director.shot(subject, self.position, self._config, 0.0)
        return cut_to(space, self.position, director.shot(subject, self.position, self._config, _SETTLED))
