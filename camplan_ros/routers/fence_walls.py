"""The fence and its keep-out zones, as walls that a router knows. Metres."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import moved
from camplan_ros.jit import Array
from camplan_ros.routers.config_space import LINEAR, ConfigSpace, Steering
from camplan_ros.world.fence import Fence
from camplan_ros.world.prior_map import PriorMap

_BEYOND = 1000.0  # from the map, where a fence with no end is cut off
_ZONE_SIDES = 32
_SAME = 0.25


class FenceWalls(NamedTuple):
    """In the map's frame."""

    walls: Array  # (T, 3, 3)
    box: Array  # (2, 3): the lowest and the highest corner round the fence

    @staticmethod
    def of(
        fence: Fence,
        prior: PriorMap,
        clearance: float,
        map_from_world: Array,
        boundaries: Array = np.empty((0, 3)),  # noqa: B008
    ) -> FenceWalls:
        """The fence bounds the position and not the body, so its walls stand `clearance` outside it."""
        world_from_fence = np.eye(4)
        world_from_fence[:2] = (fence.cos, -fence.sin, 0, fence.x), (fence.sin, fence.cos, 0, fence.y)
        map_from_fence = map_from_world @ world_from_fence
        around = moved(np.linalg.inv(map_from_fence), _corners_of(prior.bounds))
        low, high = np.clip(
            (fence.low, fence.high), around.min(axis=0) - _BEYOND, around.max(axis=0) + _BEYOND
        )
        middle = np.clip(around.mean(axis=0), low, high)
        outside = clearance + prior.thickness + 1e-6
        (left, near, _), (right, far, _) = low - outside, high + outside
        outlines = [moved(map_from_fence, [(x, y, middle[2]) for x, y in _rectangle(left, near, right, far)])]
        outlines += [moved(map_from_world, _polygon(x, y, radius, middle[2])) for x, y, radius in fence.zones]
        heights = (0.0, 0.0) if prior.flat else prior.bounds[:, 2] + (-_BEYOND, _BEYOND)
        corners = moved(map_from_fence, _corners_of(np.array([low, high])))
        box = np.array([corners.min(axis=0), corners.max(axis=0)])
        box[:, 2] = moved(map_from_fence, [(*middle[:2], z) for z in (low[2], high[2])])[:, 2]
        walls = [_walls(outline, np.roll(outline, -1, axis=0), *heights) for outline in outlines]
        centers = moved(map_from_world, boundaries * (1, 1, 0) + (0, 0, middle[2]))
        for arms in (
            boundaries[:, 2:] * axis for axis in np.eye(3)[:2]
        ):  # A cross closes a gap as a circle does.
            walls.append(_walls(centers - arms, centers + arms, *heights))
        return FenceWalls(np.concatenate(walls), box)

    def is_near(self, other: FenceWalls) -> bool:
        return all(
            a.shape == b.shape and np.allclose(a, b, 1e-2, _SAME) for a, b in zip(self, other, strict=True)
        )

    def cspace(
        self, prior: PriorMap, clearance: float, steering: Steering = LINEAR, revised: PriorMap | None = None
    ) -> ConfigSpace:
        """Inside the fence, and round about `prior`, whose surfaces a `revised` map may replace."""
        cspace = ConfigSpace.of(prior, clearance, steering, within=self.box)
        low, high = np.subtract(cspace.low, 2 * clearance), np.add(cspace.high, 2 * clearance)
        matter = ((self.walls.max(axis=1) >= low) & (self.walls.min(axis=1) <= high)).all(axis=1)
        return cspace._replace(tree=(revised or prior).with_triangles(self.walls[matter]).tree)


def _corners_of(box: Array) -> Array:
    return np.array(list(itertools.product(*box.T)))


def _rectangle(left: float, near: float, right: float, far: float) -> list[tuple[float, float]]:
    return [(left, near), (right, near), (right, far), (left, far)]


def _polygon(x: float, y: float, radius: float, z: float) -> Array:
    angles = np.linspace(0, math.tau, _ZONE_SIDES, endpoint=False)
    reach = radius / math.cos(math.pi / _ZONE_SIDES)
    return np.column_stack([x + reach * np.cos(angles), y + reach * np.sin(angles), np.full(_ZONE_SIDES, z)])


def _walls(starts: Array, ends: Array, bottom: float, top: float) -> Array:
    low, high, next_low, next_high = (
        each * (1, 1, 0) + (0, 0, z) for each in (starts, ends) for z in (bottom, top)
    )
    return np.concatenate([np.stack([low, next_low, high], 1), np.stack([next_low, next_high, high], 1)])
