"""Reels of what the simulator flew or filmed."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.files.obstacles import Ground
from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.jit import Array
from camplan_ros.sim.backdrop import surface_of
from camplan_ros.sim.filming import Film, Take
from camplan_ros.sim.record import FRAME_PERIOD, Flight, Frame
from camplan_ros.sim.thesis_scenes import SUBJECT_RADIUS
from camplan_ros.sim.worlds import CloudWorld
from camplan_ros.tools.viewer.reel import Moment, Reel, caption_of

_AROUND, _SPACING = 6.0, 0.25  # metres of ground that are dotted round the track, and between the dots
_MOST_DOTS = 400  # along each side


def reel_of_flight(flight: Flight, title: str) -> Reel:
    world, radius = flight.simulation.scenery, flight.simulation.scene.config.vehicle.body_radius
    moments = [_moment_of_frame(flight, frame) for frame in flight.frames]
    if isinstance(world, CloudWorld):
        return Reel(title, radius, moments, world.points)
    ground = _dots(world.ground, flight.track) if world.ground else np.empty((0, 3))
    return Reel(title, radius, moments, ground, [surface_of(solid) for solid in world.solids])


def reel_of_film(film: Film, title: str) -> Reel:
    config = film.scene.config
    takes = film.takes[:: max(1, round(FRAME_PERIOD * config.control.rate))]
    return Reel(title, config.vehicle.body_radius, [_moment_of_take(film, take) for take in takes])


def _moment_of_frame(flight: Flight, frame: Frame) -> Moment:
    tick = frame.tick
    return Moment(
        flight.times[tick],
        caption_of(flight.setpoints[tick], flight.clearances[tick]),
        flight.positions[tick],
        frame.yaw,
        frame.spheres,
        path=frame.path,
        rays=frame.rays,
        movers=[surface_of(solid) for solid in frame.movers],
    )


def _moment_of_take(film: Film, take: Take) -> Moment:
    scene, eye, (ahead_x, ahead_y) = film.scene, take.setpoint.position, take.world_from_camera[:2, 0]
    return Moment(
        take.time,
        caption_of(take.setpoint, take.clearance),
        eye,
        math.atan2(ahead_y, ahead_x),
        np.column_stack(
            [scene.obstacles.position(take.time), scene.radii, scene.obstacles.velocity(take.time)]
        ),
        rays=np.array([[eye, take.subject.position]]),
        movers=[each.position + SUBJECT_RADIUS * icosphere(1) for each in scene.subjects(take.time)],
    )


def _dots(ground: Ground, track: Array) -> Array:
    xs, ys = (
        np.arange(low, high, max(_SPACING, (high - low) / _MOST_DOTS))
        for low, high in zip(track.min(axis=0)[:2] - _AROUND, track.max(axis=0)[:2] + _AROUND, strict=True)
    )
    return np.array([(x, y, ground.height_at(x)) for x in xs for y in ys])
