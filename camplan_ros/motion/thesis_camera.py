"""Schreiber's Algorithms 3 and 4 with their errata applied, as the reference to compare with.

It reacts to where things are now, plans afresh on every frame, and never checks its curve.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.sphere_index import build_index, nearest_surface
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.motion.camera import Camera, is_hit
from camplan_ros.motion.knots import flying
from camplan_ros.motion.local_path import NO_PATH
from camplan_ros.motion.rollout import following
from camplan_ros.motion.trajectory import Candidate, Purpose, Trajectory
from camplan_ros.motion.vehicle import Candidates, Plan
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.planning.thesis import ThesisSearch
from camplan_ros.world.fence import fence_gap
from camplan_ros.world.movers import STAMP, UNTIL, index_at
from camplan_ros.world.sight import Subject
from camplan_ros.world.space import Space

_DRAWS = 16  # random directions for each k
_FACTORS = (1.0, 1.5, 2.0)  # k
_TINY = 1e-9


class ThesisCamera(Camera):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._random, self._search, self._frame_time = np.random.default_rng(0), ThesisSearch(), 0.0

    def advance(self, seconds: float, current: Trajectory) -> None:
        super().advance(seconds, current)
        self._frame_time = seconds

    def candidates(self, current: Trajectory, plan: Plan) -> Candidates:
        if not plan.shot:
            yield from super().candidates(current, plan)
            return
        yield from self._cuts(current, plan)
        path = self._path(_frozen(plan.space), current.position, plan.shot.subject.place)
        distance = plan.shot.distance
        velocity = as_vector(
            next_velocity(np.array(current.knot.velocity), path, distance, self.limits, self._frame_time)
        )
        knot, coasting = flying(current.position, velocity, ZERO), np.array([(*velocity, math.inf)] * 2)
        self._face(knot, plan.shot.subject)
        spline = following(knot, NO_PATH, self.limits, 1.0, self._commitment, coasting)
        yield Candidate(spline, Purpose.FOLLOW, unchecked=True)

    def _new_place(self, space: Space, eye: Vector, subject: Subject) -> Vector | None:
        directions = self._random.normal(size=(len(_FACTORS) * _DRAWS, 3))
        lengths = (
            self._config.target.distance * np.repeat(_FACTORS, _DRAWS) / np.linalg.norm(directions, axis=1)
        )
        places = map(as_vector, subject.place + lengths[:, None] * directions)
        return next((p for p in places if not is_hit(space, p) and fence_gap(space.fence, p, 0.0) >= 0), None)

    def _path(self, space: Space, eye: Vector, subject: Vector) -> Array:
        """Algorithm 2's; or straight at the subject, if that is in an obstacle or there is none."""
        path = None
        if nearest_surface(space.spheres, subject, 1.0)[0] > 0.0:
            self._search.begin(eye, subject)
            path = self._search.advance(space, 0)
        return np.array([eye, subject]) if path is None else path


def _frozen(space: Space) -> Space:
    """The thesis's world: spheres that stand where they are now, with no margin and no zones."""
    spheres, movers = space.spheres, space.movers
    if len(movers):
        present = movers[(movers[:, STAMP] <= 0.0) & (movers[:, UNTIL] >= 0.0)]
        spheres = build_index(np.concatenate([spheres.table, index_at(present, 0.0).table]))
    return space._replace(spheres=spheres, margin=0.0, fence=space.fence._replace(zones=np.empty((0, 3))))


def next_velocity(velocity: Array, path: Array, distance: float, limits: Limits, seconds: float) -> Array:
    """Algorithm 4: the velocity for the next `seconds`, along an (N, 3) `path` from the eye to the subject.

    The eye comes to rest `distance` metres before the path's end. As in the thesis, it never reverses,
    and the acceleration limits the change of its speed, but not of its direction.
    """
    legs = np.diff(path, axis=0)
    lengths, speed = np.linalg.norm(legs, axis=1), math.hypot(*velocity)
    remaining = max(0.0, float(lengths.sum()) - distance)
    wanted = min(limits.speed, math.sqrt(2 * limits.acceleration * remaining))
    change = limits.acceleration * seconds
    new_speed = min(max(wanted, speed - change), speed + change)
    start_tangent = new_speed * _unit(velocity if speed > _TINY else legs[0])
    end_tangent = legs[1] if len(legs) > 1 else _unit(legs[0])
    # Half the polygon, as printed. Tau only steers, and with the whole the eye can spiral away.
    polygon = new_speed + math.dist(start_tangent, legs[0])
    tau = min(1.0, 2 * new_speed * seconds / max(polygon, _TINY))
    return new_speed * _unit(
        cubic_hermite(start_tangent, legs[0], end_tangent, tau) if tau else start_tangent
    )


def cubic_hermite(start_tangent: Array, end: Array, end_tangent: Array, tau: float) -> Array:
    """Equation 2.4, for a curve that starts at the origin."""
    return tau * (1 - tau) ** 2 * start_tangent + tau**2 * ((3 - 2 * tau) * end + (tau - 1) * end_tangent)


def _unit(vector: Array) -> Array:
    return vector / max(math.hypot(*vector), 1e-300)
