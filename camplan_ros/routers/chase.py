"""The chase camera of Hamazaki et al. (sections 2.2 and 3): a unit mass under three forces, with damping.

Metres and seconds. Movers are (M, 9): each box's centre, half its size, and its velocity.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.triangle_tree import sweep_is_clear
from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.routers.cell_space import cells_near, exclude, last_in_reach, nearest_cell
from camplan_ros.routers.chase_guard import HORIZON, CameraModel, next_velocity, safest
from camplan_ros.routers.octree import CellGraph, corridor, nearest_in_cell
from camplan_ros.world.prior_map import PriorMap

_DAMPING = 6.0  # per second
_SPRING = _DAMPING**2 / 4  # per second squared: the stiffest that does not swing
_LIFT, _PENALTY, _REPULSION = 0.5 * _SPRING, 1.0 * _SPRING, 1.0 * _SPRING
_EASING = 0.12  # seconds over which the forces are smoothed
_LEAD = 0.3  # seconds ahead of the camera at which the penalty acts
_FORESIGHT = 0.6  # seconds ahead at which the subject should be in sight too
_CLOSEST = 0.4  # of the distance: the spring's length while the view is blocked, or is about to be
_CLOSING, _OPENING = 0.5, 2.0  # seconds that the spring takes to shorten, and to lengthen again
_INFLATION = 0.5  # metres that a box's sphere reaches beyond its corners and the clearance
_MOST_MOVERS = 64
_UP = np.array([0.0, 0.0, 1.0])
_SIGHT, _SKIN = 1e-3, 0.05  # metres: a sight line's radius, and how far short of a subject it may end
_INTERVAL = 0.2  # seconds between searches among movers
_MOST_VISITED = 1500  # cells, in a search for a path round the movers
_VIEW_REACH, _MOST_TRIED = (
    4.0,
    40,
)  # clearances from a subject in no cell, and cells, among which one may see it
_ROUNDING = 1e-6


class ChaseCamera:
    """`excluded` marks the cells that movers touch now."""

    def __init__(self, config: Config, prior: PriorMap, graph: CellGraph, start: Vector) -> None:
        vehicle, self._config, self._prior, self.graph = config.vehicle, config, prior, graph
        clearance = vehicle.body_radius + config.safety.margin
        nothing = np.zeros(len(graph.cells.items), bool)
        limits = float(vehicle.max_speed), float(vehicle.max_acceleration)
        self._body = CameraModel(graph.cells, nothing, clearance, *limits, _DAMPING)
        self._watched = max(config.target.distance, vehicle.max_speed * HORIZON) + clearance + _INFLATION
        self._length, self._force, self._swerve = config.target.distance, np.zeros(3), np.zeros(3)
        self.position, self.velocity = np.array(start), np.zeros(3)
        self.planner, self.excluded = CorridorPlanner(graph, clearance, self._sees), nothing.copy()

    def advance(self, subject: Array, subject_velocity: Array, movers: Array, seconds: float) -> None:
        movers = self._nearby(movers)
        self._exclude(movers)
        ahead = self.planner.ahead(self.position, subject, self.excluded, seconds)
        spring = self._spring(ahead, subject, subject_velocity, movers, seconds)
        force = spring + self._penalty() + self._repulsion(movers)
        self._force += (force - self._force) * _share(seconds, _EASING)
        wanted = _capped(self._force / _DAMPING, self._body.max_speed)  # at which the damping balances it
        movers = np.vstack([movers, (*subject, *[self._config.target.radius] * 3, *subject_velocity)])
        self._swerve = safest(self._body, movers, self.position, self.velocity, wanted, self._swerve)
        state = as_vector(self.position), as_vector(self.velocity)
        self.velocity = np.array(
            next_velocity(self._body, *state, as_vector(wanted + self._swerve), seconds)[0]
        )
        self.position = self.position + seconds * self.velocity

    def warm_up(self) -> None:
        """Take a step that compiles every kernel: in the open, and after a subject that is in no cell."""
        for subject in (self.position, self.graph.cells.boxes[0, 3:] + 2 * self._watched):
            self.advance(subject, np.zeros(3), np.empty((0, 9)), 0.01)

    def _nearby(self, movers: Array) -> Array:
        """The nearest of those that touch the box round the camera."""
        gaps = (np.abs(movers[:, :3] - self.position) - movers[:, 3:6]).max(axis=1)
        nearest = gaps.argsort(kind="stable")[:_MOST_MOVERS]
        return np.asarray(movers[nearest[gaps[nearest] <= self._watched]])

    def _exclude(self, movers: Array) -> None:
        reach = movers[:, 3:6] + self._config.vehicle.body_radius
        low = np.maximum(movers[:, :3] - reach, self.position - self._watched)
        high = np.minimum(movers[:, :3] + reach, self.position + self._watched)
        exclude(self.graph.cells, np.hstack([low, high]), self.excluded)

    def _spring(self, ahead: Array, subject: Array, velocity: Array, movers: Array, seconds: float) -> Array:
        """Hooke's law along the corridor. The damper acts on the rate of stretching, so nothing lags."""
        line, in_sight = subject - self.position, self._sees(self.position, subject)
        clear = in_sight and self._stays_in_view(subject, velocity, movers)
        length = self._config.target.distance * (1.0 if clear else _CLOSEST)
        self._length += (length - self._length) * _share(seconds, _OPENING if clear else _CLOSING)
        remaining = float(np.linalg.norm(np.diff(ahead, axis=0), axis=1).sum())
        if not in_sight:
            return _SPRING * remaining * _unit(ahead[1] - ahead[0])
        pull = _SPRING * (math.hypot(*line) - self._length) + _DAMPING * float(velocity @ _unit(line))
        lift = _LIFT * (line[2] + self._config.shot.height * self._length / self._config.target.distance)
        along = (
            min(pull, _SPRING * remaining) * _unit(ahead[1] - ahead[0]) if pull > 0 else pull * _unit(line)
        )
        return np.asarray(along + lift * _UP * (pull < _SPRING * self._length))

    def _penalty(self) -> Array:
        """Towards the nearest cell that is not excluded, from where the camera is about to be."""
        soon = as_vector(self.position + _LEAD * self.velocity)
        cell = nearest_cell(self.graph.cells, self.excluded, soon, self._watched)
        inside = soon if cell < 0 else nearest_in_cell(self.graph.cells.items, cell, soon)
        return _PENALTY * np.subtract(inside, soon)

    def _repulsion(self, movers: Array) -> Array:
        """Along the normal of each box's sphere. A long box's sphere pushes no harder than a cube's."""
        away, inflation = self.position - movers[:, :3], self._body.clearance + _INFLATION
        distances = np.maximum(np.linalg.norm(away, axis=1), 1e-9)
        depths = np.clip(np.linalg.norm(movers[:, 3:6], axis=1) + inflation - distances, 0.0, _INFLATION)
        return np.asarray(_REPULSION * (depths / distances) @ away)

    def _stays_in_view(self, subject: Array, velocity: Array, movers: Array) -> bool:
        soon = subject + _FORESIGHT * velocity
        rounds_a_corner = self._sees(subject, soon) and not self._sees(self.position, soon)
        return not (rounds_a_corner or hidden_by_boxes(self.position, subject, movers[:, :3], movers[:, 3:6]))

    def _sees(self, eye: Array, subject: Array) -> bool:
        thickness = self._prior.thickness
        end = subject + _capped(eye - subject, _SKIN + 2 * thickness)
        return sweep_is_clear(self._prior.tree, as_vector(eye), as_vector(end), _SIGHT + thickness)


def hidden_by_boxes(eye: Array, subject: Array, centers: Array, halves: Array) -> bool:
    line = np.where(subject == eye, 1e-12, subject - eye)
    middles, spans = (centers - eye) / line, halves / np.abs(line)
    entries, exits = (middles - spans).max(axis=1, initial=0.0), (middles + spans).min(axis=1, initial=1.0)
    return bool((entries < exits).any())


def _share(seconds: float, time_constant: float) -> float:
    return -math.expm1(-seconds / time_constant)


def _unit(vector: Array) -> Array:
    return vector / max(math.hypot(*vector), 1e-9)


def _capped(vector: Array, limit: float) -> Array:
    return vector * (limit / max(math.hypot(*vector), limit))


class CorridorPlanner:
    """Keeps a corridor from the camera to its subject.

    `cells` are its numbers, and `searches` counts how often it has been sought.
    """

    def __init__(self, graph: CellGraph, clearance: float, sees: Callable[[Array, Array], bool]) -> None:
        self._graph, self._boxes, self._clearance, self._sees = graph, graph.cells.items, clearance, sees
        self._nothing = self._avoided = np.zeros(len(self._boxes), bool)
        self._doors, self._end, self._age, self._lost = np.empty((0, 3)), -1, math.inf, False
        self.cells, self.searches = np.empty(0, int), 0

    def ahead(self, position: Array, subject: Array, excluded: Array, seconds: float) -> Array:
        """(K, 3) points from `position` to the subject or as near as the cells go, straight where it can."""
        end, self._age = self._cell_of(subject), self._age + seconds
        unsettled = self._lost or excluded.any() or self._avoided.any()
        if end != self._end or (unsettled and self._age >= _INTERVAL):
            self._end, self._age = end, 0.0
            self._search(position, subject, excluded)
        points = np.vstack([self._doors, self._nearest(end, subject)])
        for left_out in (self._avoided, self._nothing):
            first = last_in_reach(self._graph.cells, left_out, as_vector(position), points)
            self._lost = first < 0
            if not self._lost:
                return np.vstack([position, points[first:]])
        return np.array([position, position])

    def _cell_of(self, subject: Array) -> int:
        """The last one while it holds the subject; or the nearest with a view; or the nearest."""
        if self._end >= 0 and (self._nearest(self._end, subject) == subject).all():
            return self._end
        for cell in cells_near(self._graph.cells, subject, _VIEW_REACH * self._clearance)[:_MOST_TRIED]:
            if self._sees(self._nearest(cell, subject), subject):
                return int(cell)
        return nearest_cell(self._graph.cells, self._nothing, as_vector(subject), math.inf)

    def _search(self, position: Array, subject: Array, excluded: Array) -> None:
        """The cells of both ends always count. Where movers leave no path, they are left to the forces."""
        starts, ends = cells_near(self._graph.cells, position, _ROUNDING), np.array([self._end])
        avoided, line = excluded.copy(), (as_vector(position), as_vector(subject))
        avoided[starts] = avoided[ends] = False
        found = corridor(self._graph, avoided, starts, ends, line, _MOST_VISITED) if avoided.any() else None
        self._avoided = avoided if found else self._nothing
        found = found or corridor(self._graph, self._nothing, starts, ends, line, len(avoided))
        self.cells, self.searches = found.cells if found else starts[:1], self.searches + 1
        # The middle of each overlap: the portals lie on the cells' edges, where a camera would catch.
        before, after = self._boxes[self.cells[:-1]], self._boxes[self.cells[1:]]
        self._doors = (np.maximum(before, after)[:, :3] + np.minimum(before, after)[:, 3:]) / 2

    def _nearest(self, cell: int, point: Array) -> Array:
        return np.asarray(np.minimum(np.maximum(point, self._boxes[cell, :3]), self._boxes[cell, 3:]))
