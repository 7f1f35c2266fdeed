"""The discrete determined path finder, made dependable.

As in the thesis, rays leave a waypoint in the order of an icosphere about the line to the other end,
impatience grows when they fail, and two searches run towards each other (section 3.3). Unlike there,
a ray that hits still yields a waypoint, the most promising waypoint casts next, no cell is visited
twice, and the search can stop after any number of rays and go on at the next tick.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.icosphere import icosphere, ordered_directions, ordered_fan
from camplan_ros.geometry.lattice import Table, cell_of, clear, key_of, new_table, store
from camplan_ros.geometry.vectors import Vector, along, distance, left_and_up, row, scale, set_row, sub, unit
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.space import Space, free_length, gap_and_normal, is_free

RAYS_SHOWN = 64
_MOST_WAYPOINTS = 4096
_RAYS_PER_TURN = 21
_ORDERED_SETBACK = 400  # over the number of directions: the cells that a turn adds to a waypoint's priority
_SWEEP_SETBACK = 60  # the cells that it adds on a sweeping level
_STEEPEST = 0.9  # of the slope that is in view, which leaves the band some play
_STAND_OFF = 0.2  # metres on the margin, where the vehicle is to wait short of its goal
_FROM_START, _FROM_GOAL = 0, 1  # the two sides, and the rows of their roots
_WAYPOINTS, _GOAL_WAYPOINTS, _RAYS, _TURNS = range(4)  # the tallies
_FOUND, _UNFINISHED, _ENCLOSED = range(3)


class Impatience(NamedTuple):
    """One level of effort. Lengths are multiples of the vehicle's radius and margin."""

    directions: Array
    cell: float
    extra: float  # on the margin: roomy paths are tried first
    most_rays: int
    sweeping: bool = False  # its directions go from coarse to fine, and each waypoint waits for the rest


_LEVELS = (
    Impatience(ordered_directions(1, thinned=False), 6.0, 0.2, 12_000),
    Impatience(ordered_directions(2, thinned=True), 4.0, 0.1, 30_000),
    # In order of angle, a dead end near the goal would use up the rays before any looked back.
    Impatience(icosphere(3), 2.0, 0.0, 250_000, sweeping=True),
)
FLAT_LEVELS = (
    Impatience(ordered_fan(12), 3.0, 0.5, 3_000),
    Impatience(ordered_fan(21), 1.5, 0.1, 20_000),
    Impatience(ordered_fan(42), 0.7, 0.0, 100_000),
)


class SearchTrees(NamedTuple):
    """The waypoints of both sides, a row each."""

    places: Array
    travelled: Array  # metres from its root
    priority: Array  # lowest first; inf once all its rays are cast
    parent: Array
    side: Array
    cast: Array  # how many of its rays are
    visited: Table  # each side's cells
    tallies: Array
    rays: Array  # the latest, for drawing


class DualSearch:
    """Call `begin`, then `advance` until it gives a path or `gave_up` is true.

    It works through the `levels`, with room for `count` waypoints. The defaults suit a tick.
    """

    def __init__(self, levels: tuple[Impatience, ...] = _LEVELS, count: int = _MOST_WAYPOINTS) -> None:
        self._levels = levels
        places, (travelled, priority) = np.zeros((count, 3)), np.zeros((2, count))
        parent, side, cast = np.zeros((3, count), np.int64)
        tallies, rays = np.zeros(4, np.int64), np.zeros((RAYS_SHOWN, 6))
        self._trees = SearchTrees(
            places, travelled, priority, parent, side, cast, new_table(count), tallies, rays
        )
        self._impatience, self._longest = 0, math.inf
        self.gave_up = False

    @property
    def rays(self) -> Array:
        """(R, 2, 3): the ends of the latest rays."""
        return self._trees.rays[: self._trees.tallies[_RAYS]].reshape(-1, 2, 3).copy()

    def begin(self, start: Vector, goal: Vector, longest: float = math.inf) -> None:
        """Start afresh, for a path of about `longest` metres at most."""
        self._trees.places[:2] = start, goal
        self._impatience, self._longest, self.gave_up = 0, longest, False
        self._plant()

    def advance(self, space: Space, rays: int) -> Array | None:
        """Cast about `rays` more. Returns the waypoints from start to goal, once there are any."""
        tallies = self._trees.tallies
        while rays > 0 and not self.gave_up:
            level, before = self._levels[self._impatience], int(tallies[_RAYS])
            until = min(before + rays, level.most_rays)
            outcome, near, far = _grow(space, self._trees, level, self._longest, until)
            if outcome == _FOUND:
                return self._trees.places[self._ancestry(near)[::-1] + self._ancestry(far)]
            rays -= int(tallies[_RAYS]) - before
            if outcome == _ENCLOSED or tallies[_RAYS] >= level.most_rays:
                self.lose_patience()
        return None

    def nearest_approach(self, space: Space) -> Array:
        """The path from the start that ends nearest to the goal."""
        best, end = _nearest_approach(space._replace(optimism=0.0), self._trees)
        return np.vstack([self._trees.places[self._ancestry(best)[::-1]], end])

    def lose_patience(self) -> None:
        """Start again with more directions and smaller cells, or give up."""
        self.gave_up = self._impatience == len(self._levels) - 1
        if not self.gave_up:
            self._impatience += 1
            self._plant()

    def _plant(self) -> None:
        trees = self._trees
        trees.travelled[:2], trees.priority[:2], trees.parent[:2], trees.cast[:2] = 0.0, 0.0, -1, 0
        trees.side[:2], trees.tallies[:] = (_FROM_START, _FROM_GOAL), (2, 1, 0, 0)
        clear(trees.visited)

    def _ancestry(self, waypoint: int) -> list[int]:
        line = []
        while waypoint >= 0:
            line.append(waypoint)
            waypoint = int(self._trees.parent[waypoint])
        return line


@lean_kernel
def _grow(
    space: Space, trees: SearchTrees, level: Impatience, longest: float, until: int
) -> tuple[int, int, int]:
    """Let the sides take turns until `until` rays are cast. Gives the waypoints where they meet."""
    size = space.radius + space.margin
    while trees.tallies[_RAYS] < until:
        # Half of the turns go to the smaller tree: it is the one that may be trapped.
        smaller = int(2 * trees.tallies[_GOAL_WAYPOINTS] < trees.tallies[_WAYPOINTS])
        side = trees.tallies[_TURNS] % 4 if trees.tallies[_TURNS] % 4 < 2 else smaller
        trees.tallies[_TURNS] += 1
        if _is_full(trees, side):  # a side in the open must not crowd out one that is feeling for a door
            side = 1 - side
        waypoint = _most_promising(trees, side)
        if waypoint < 0 or _is_full(trees, side):
            return _ENCLOSED, 0, 0
        if trees.cast[waypoint] == 0:
            for other in (1 - side, _nearest_opposite(trees, waypoint)):
                near, far = (waypoint, other) if side == _FROM_START else (other, waypoint)
                if _joins(space, trees, near, far, level.extra * size, longest):
                    return _FOUND, near, far
        _fan_out(space, trees, level, waypoint, longest)
    return _UNFINISHED, 0, 0


@lean_kernel
def _nearest_approach(space: Space, trees: SearchTrees) -> tuple[int, Vector]:
    """The waypoint of the start's side whose ray at the goal ends nearest to it, and that end."""
    best, best_end, goal = _FROM_START, row(trees.places, _FROM_START), row(trees.places, _FROM_GOAL)
    least, roomy = math.inf, space.margin + _STAND_OFF
    for waypoint in range(trees.tallies[_WAYPOINTS]):
        origin = row(trees.places, waypoint)
        if trees.side[waypoint] == _FROM_START and gap_and_normal(space, origin, 2 * roomy)[0] >= roomy:
            direction, length = unit(sub(goal, origin)), distance(origin, goal)
            free = free_length(space, origin, direction, length, _STAND_OFF, False)
            if length - free + 0.01 * trees.travelled[waypoint] < least:
                best, best_end = waypoint, along(origin, direction, free)
                least = length - free + 0.01 * trees.travelled[waypoint]
    return best, best_end


@lean_kernel
def _is_full(trees: SearchTrees, side: int) -> bool:
    goals = trees.tallies[_GOAL_WAYPOINTS]
    count = goals if side == _FROM_GOAL else trees.tallies[_WAYPOINTS] - goals
    return count + _RAYS_PER_TURN > len(trees.places) // 2


@lean_kernel
def _most_promising(trees: SearchTrees, side: int) -> int:
    best, least = -1, math.inf
    for waypoint in range(trees.tallies[_WAYPOINTS]):
        if trees.priority[waypoint] < least and trees.side[waypoint] == side:
            best, least = waypoint, trees.priority[waypoint]
    return best


@lean_kernel
def _nearest_opposite(trees: SearchTrees, waypoint: int) -> int:
    best, least = 0, math.inf
    for other in range(trees.tallies[_WAYPOINTS]):
        if trees.side[other] != trees.side[waypoint]:
            apart = distance(row(trees.places, waypoint), row(trees.places, other))
            if apart < least:
                best, least = other, apart
    return best


@lean_kernel
def _joins(space: Space, trees: SearchTrees, near: int, far: int, extra: float, longest: float) -> bool:
    start, end = row(trees.places, near), row(trees.places, far)
    short = trees.travelled[near] + distance(start, end) + trees.travelled[far] <= longest
    return short and is_free(space, start, end, extra)


@lean_kernel
def _fan_out(space: Space, trees: SearchTrees, level: Impatience, waypoint: int, longest: float) -> None:
    """Cast a waypoint's next rays, and add a waypoint on each."""
    size, side, origin = space.radius + space.margin, trees.side[waypoint], row(trees.places, waypoint)
    cell, other_end = level.cell * size, row(trees.places, 1 - side)
    forward = unit(sub(other_end, origin))
    left, up = left_and_up(forward)
    radius = min(max(distance(origin, other_end), 3 * cell), 60 * size)
    first, is_steep = trees.cast[waypoint], _is_too_steep(space, trees)
    cells = cell, cell * (min(-space.seen.slopes[0], space.seen.slopes[1]) if is_steep else 1.0)
    trees.cast[waypoint] = min(first + _RAYS_PER_TURN, len(level.directions))
    for index in range(first, trees.cast[waypoint]):
        x, y, z = scale(row(level.directions, index), radius)
        end = inside_fence(space.fence, along(along(along(origin, forward, x), left, y), up, z), size / 2)
        end = _within_view(space, origin, end, side) if is_steep else end
        direction, length = unit(sub(end, origin)), distance(end, origin)
        free = free_length(space, origin, direction, length, level.extra * size, side == _FROM_GOAL)
        _note_ray(trees, origin, along(origin, direction, free))
        _add_waypoint(trees, waypoint, along(origin, direction, min(0.8 * free, radius / 2)), cells, longest)
    finished = trees.cast[waypoint] == len(level.directions)
    setback = _SWEEP_SETBACK if level.sweeping else _ORDERED_SETBACK / len(level.directions)
    trees.priority[waypoint] += math.inf if finished else setback * cell


@lean_kernel
def _is_too_steep(space: Space, trees: SearchTrees) -> bool:
    """Whether the goal lies above or below the view, so that the path must be a zigzag."""
    slope, (least, most) = (
        unit(sub(row(trees.places, _FROM_GOAL), row(trees.places, _FROM_START)))[2],
        space.seen.slopes,
    )
    return not (space.seen.everything or least <= slope <= most) and least < 0.0 < most


@lean_kernel
def _within_view(space: Space, origin: Vector, end: Vector, side: int) -> Vector:
    """`end`, raised or lowered to the steepest slope that is in view. Few rays would hit on that."""
    (x, y, z), (least, most) = sub(end, origin), space.seen.slopes
    least, most = (least, most) if side == _FROM_START else (-most, -least)
    run = math.hypot(x, y)
    return end[0], end[1], origin[2] + min(max(z, _STEEPEST * least * run), _STEEPEST * most * run)


@lean_kernel
def _note_ray(trees: SearchTrees, start: Vector, end: Vector) -> None:
    set_row(trees.rays, trees.tallies[_RAYS] % RAYS_SHOWN, start)
    set_row(trees.rays, trees.tallies[_RAYS] % RAYS_SHOWN, end, 3)
    trees.tallies[_RAYS] += 1


@lean_kernel
def _add_waypoint(
    trees: SearchTrees, parent: int, place: Vector, cells: tuple[float, float], longest: float
) -> None:
    """`cells` are the width and the height of those that hold one waypoint each."""
    side, new, (cell, height) = trees.side[parent], trees.tallies[_WAYPOINTS], cells
    step = distance(place, row(trees.places, parent))
    travelled, remaining = trees.travelled[parent] + step, distance(place, row(trees.places, 1 - side))
    if step < cell / 8 or travelled + remaining > longest:
        return
    offset = sub(place, row(trees.places, side))
    x, y, z = cell_of(along((offset[0], offset[1], offset[2] * cell / height), (0.5, 0.5, 0.5), cell), cell)
    if store(trees.visited, key_of((2 * x + side, y, z)), new) == new:
        set_row(trees.places, new, place)
        trees.travelled[new], trees.priority[new] = travelled, travelled + 2 * remaining
        trees.parent[new], trees.side[new], trees.cast[new] = parent, side, 0
        trees.tallies[_WAYPOINTS] += 1
        trees.tallies[_GOAL_WAYPOINTS] += side
