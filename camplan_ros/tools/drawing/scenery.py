"""Draws the true world in a flight's picture, from above and from the side."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from scipy.spatial import ConvexHull, cKDTree

from camplan_ros.files.obstacles import Box, Cylinder, SceneGround, Solid
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.sim.flight import Flight
from camplan_ros.sim.worlds import CloudWorld, SolidWorld, thinned
from camplan_ros.tools.drawing.base import SIDE, TOP
from camplan_ros.tools.drawing.colors import FAINT, SOLID

_TURN = np.linspace(0, math.tau, 24, endpoint=False)
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN), np.zeros_like(_TURN)])
_BALL = np.vstack([_RING * math.cos(angle) + (0, 0, math.sin(angle)) for angle in _TURN])
_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


class PlotFrame:
    """The picture's frame: from the start, x toward the goal and z up."""

    def __init__(self, flight: Flight) -> None:
        scene = flight.simulation.scene
        self.origin = np.array(scene.start)
        self.heading = math.atan2(scene.goal[1] - scene.start[1], scene.goal[0] - scene.start[0])
        self.track, self.goal = self.local(flight.track), self.local(np.array(scene.goal))
        subject = flight.simulation.subject
        places = [subject.place_at(time) for time in flight.times] if subject else []
        self.walk = self.local(np.reshape(places, (-1, 3)))  # of the subject, if there is one

    def local(self, points: Array) -> Array:
        return turned(points - self.origin, -self.heading)

    def near_track(self, points: Array, view: list[int], reach: Array | float) -> Array:
        """Which points are within `reach` of the flight, in the coordinate that a view drops."""
        depth = 2 if view == TOP else 1
        beside = self.track[cKDTree(self.track[:, :1]).query(points[:, :1])[1]]
        return np.abs(points[:, depth] - beside[:, depth]) <= reach


def turned(points: Array, yaw: float) -> Array:
    return points @ about_z(yaw).T


def draw_scenery(axes: Axes, view: list[int], flight: Flight, plot: PlotFrame) -> None:
    world = flight.simulation.scenery
    if isinstance(world, CloudWorld):
        points = plot.local(thinned(world.points, 0.05))
        near = plot.near_track(points, view, 0.6)
        axes.plot(*points[~near][:, view].T, ",", color=FAINT, zorder=0)
        axes.plot(*points[near][:, view].T, ".", color=SOLID, markersize=2, markeredgewidth=0, zorder=1)
        return
    solids, vehicle = list(world.solids), flight.simulation.scene.config.vehicle
    if vehicle.wheeled and world.ground:
        high = [one for one in solids if _headroom(one, world.ground) > vehicle.standing_height]
        axes.add_collection(PolyCollection(list(outlines(high, view, plot)), facecolor=FAINT))
        solids = [one for one in solids if one not in high]
    shapes = list(outlines(solids, view, plot))
    axes.add_collection(PolyCollection(shapes, facecolor=SOLID if view == TOP else FAINT))
    if view == SIDE:
        _draw_ground(axes, world, plot)


def outlines(
    solids: Iterable[Solid], view: list[int], plot: PlotFrame, beside: float = 1.0
) -> Iterator[Array]:
    """A polygon for each solid; from the side, for those within `beside` metres of the track."""
    for solid in solids:
        surface = plot.local(surface_of(solid))
        # From above a solid hides nothing; from the side, only those beside the track are of interest.
        middle, half_width = surface.mean(axis=0, keepdims=True), np.ptp(surface[:, 1]) / 2
        if view == TOP or plot.near_track(middle, view, half_width + beside)[0]:
            yield surface[ConvexHull(surface[:, view], qhull_options="QJ").vertices][:, view]


def _draw_ground(axes: Axes, world: SolidWorld, plot: PlotFrame) -> None:
    if world.ground:
        along = np.linspace(*axes.get_xlim(), 200)
        heights = [world.ground.height_at(x) for x in plot.origin[0] + along * math.cos(plot.heading)]
        surface = np.array(heights) - plot.origin[2]
        axes.fill_between(along, surface, axes.get_ylim()[0], color=FAINT, linewidth=0)
        axes.plot(along, surface, color=SOLID, linewidth=1)


def _headroom(solid: Solid, ground: SceneGround) -> float:
    return float(min(z - ground.height_at(x) for x, _, z in surface_of(solid)))


def surface_of(solid: Solid) -> Array:
    """Points whose convex hull is the solid."""
    if isinstance(solid, Box):
        return turned(_CUBE * solid.size, solid.yaw) + solid.center
    if isinstance(solid, Cylinder):
        return np.vstack([_RING * solid.radius + (0, 0, z) for z in (0, solid.height)]) + solid.base
    return np.vstack([_BALL * solid.radius + end for end in (solid.start, solid.end)])
