"""Makes a scene of a recorded scan: a start and a goal on opposite sides of it, among its obstacles."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from camplan_ros.config import Config, FenceConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers
from camplan_ros.files.scene import Scene
from camplan_ros.jit import Array
from camplan_ros.sim.worlds import thinned

# Lengths are in metres.
REACH = 20.0  # from the middle of the scan; beyond it a lidar's points are too sparse to make a world
CELL = 0.2
HEIGHT = 1.5  # of the flight, above the floor
HEADROOM = 1.0  # of the fence, above and below the start and the goal
SLACK = 0.3  # kept along the path, beyond the vehicle's margin; the ends have twice as much
DETOUR = 3.0  # a path must exist this near the straight line
SHORTEST = 4.0


def scene_across(
    points: Array, config: Config, start: Numbers | None = None, goal: Numbers | None = None
) -> Scene:
    """A flight through (N, 3) points with z up. An end that is not given is chosen. Raises CamplanError."""
    if start is None or goal is None:
        ends = _choose_ends(points, config.vehicle.body_radius + config.safety.margin)
        start = start or (_farther(ends, goal) if goal else ends[0])
        goal = goal or _farther(ends, start)
    if config.fence == FenceConfig():
        # A scan has no roof and a floor full of holes: unfenced, the easy path is over or under it.
        low, high = sorted((start[2], goal[2]))
        config = replace(config, fence=FenceConfig(min_z=low - HEADROOM, max_z=high + HEADROOM))
    return Scene(
        start=start,
        goal=goal,
        start_yaw=math.atan2(goal[1] - start[1], goal[0] - start[0]),
        time_limit=30 + 3 * math.dist(start, goal) / config.vehicle.max_speed,
        config=config,
        ground=None,
        cloud=points,
    )


def _farther(ends: Sequence[Numbers], place: Numbers) -> Numbers:
    return max(ends, key=lambda end: math.dist(end, place))


class _ClearanceGrid:
    """A grid at flying height over the scan's floor, with the room that each cell has."""

    def __init__(self, points: Array) -> None:
        floor = fit_floor(points)
        heights = points[:, 2] - points[:, :2] @ floor[:2] - floor[2]
        height = np.clip(np.percentile(heights, 95) / 2, HEIGHT / 2, HEIGHT)
        low, high = points[:, :2].min(axis=0) - DETOUR, points[:, :2].max(axis=0) + DETOUR
        self.xy = np.moveaxis(np.mgrid[low[0] : high[0] : CELL, low[1] : high[1] : CELL], 0, -1)
        self.places = np.dstack([self.xy, self.xy @ floor[:2] + floor[2] + height])
        self.room = cKDTree(points).query(self.places)[0]
        # A closing: the gaps between a lidar's rings count as scanned, and the back of a wall does not.
        near_points = ndimage.binary_fill_holes(cKDTree(points[:, :2]).query(self.xy)[0] < DETOUR - CELL)
        self.scanned = ndimage.distance_transform_edt(near_points, CELL) >= DETOUR - 2 * CELL

    def nearest(self, place: Array, room: float) -> tuple[int, ...]:
        distances = np.where(self.room >= room, np.linalg.norm(self.xy - place, axis=2), np.inf)
        return tuple(map(int, np.unravel_index(distances.argmin(), distances.shape)))

    def merit(self, start: tuple[int, ...], goal: tuple[int, ...], room: float) -> float:
        """High for a long crossing close to obstacles, with some in its way; 0 where there is no path."""
        run, offsets = self.xy[goal] - self.xy[start], self.xy - self.xy[start]
        length = float(np.linalg.norm(run))
        if length < SHORTEST:
            return 0.0
        along = np.clip(offsets @ run / length**2, 0, 1)
        aside = np.linalg.norm(offsets - along[..., None] * run, axis=2)
        at_an_end = np.minimum(along, 1 - along) * length + aside <= DETOUR / 2
        regions = ndimage.label((self.room >= room) & (aside <= DETOUR) & (self.scanned | at_an_end))[0]
        if not regions[start] or regions[start] != regions[goal]:
            return 0.0
        on_line = self.room[aside <= CELL]
        return length * float(np.mean(on_line < DETOUR)) * (4 if on_line.min() < room / 2 else 1)


def _choose_ends(points: Array, radius: float) -> tuple[Numbers, Numbers]:
    middle = np.median(points, axis=0)
    near = thinned(points[np.linalg.norm(points[:, :2] - middle[:2], axis=1) < REACH] - middle, CELL / 2)
    if len(near) < 100:
        raise CamplanError(
            f"Too few of its points are within {REACH:g} m of its middle to fly among. "
            "Are they in metres? If so, give --start and --goal."
        )
    layer = _ClearanceGrid(near)
    crossings = [[layer.nearest(end, radius + 2 * SLACK) for end in line] for line in _lines(near[:, :2])]
    merits = [layer.merit(start, goal, radius + SLACK) for start, goal in crossings]
    if not max(merits):
        raise CamplanError(
            f"No way of {SHORTEST:g} m or more across it is wide enough for the vehicle. "
            "Give --start and --goal, or a smaller vehicle.radius in --params."
        )
    start, goal = (layer.places[cell] + middle for cell in crossings[int(np.argmax(merits))])
    return tuple(start.tolist()), tuple(goal.tolist())


def _lines(xy: Array) -> Iterator[Array]:
    """Pairs of ends on opposite sides of the origin, out to where the points give out, or less far."""
    for heading in np.radians(np.arange(0, 180, 10)):
        ahead = np.array([math.cos(heading), math.sin(heading)])
        left = np.array([-ahead[1], ahead[0]])
        for shift, share in itertools.product((0, -1, 1, -2, 2), (1, 0.75, 0.5)):
            along = (xy @ ahead)[np.abs(xy @ left - shift) < DETOUR / 2]
            if len(along):
                ends = share * (np.percentile(along, (1, 99)) + np.array([-1, 1]))
                yield ends[:, None] * ahead + shift * left


def fit_floor(points: Array) -> Array:
    """(a, b, c) of z = a x + b y + c, through the lowest points of most square metres."""
    by_height = points[np.argsort(points[:, 2])]
    _, firsts, counts = np.unique(np.floor(by_height[:, :2]), axis=0, return_index=True, return_counts=True)
    lowest = by_height[firsts]
    terms = np.column_stack([lowest[:, :2], np.ones(len(lowest))])
    weights = np.ones(len(lowest))
    for _ in range(30):
        # Quantile regression by reweighting: treetops and ceilings lie above the floor, little lies below.
        plane = np.linalg.lstsq(terms * weights[:, None], lowest[:, 2] * weights, rcond=None)[0]
        above = lowest[:, 2] - terms @ plane
        weights = np.sqrt(np.sqrt(counts) * np.where(above > 0, 0.2, 0.8) / np.maximum(np.abs(above), 0.02))
    return plane
