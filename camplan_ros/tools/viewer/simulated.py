"""Timelines of what the simulator flew or filmed."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.files.obstacles import SceneGround
from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.jit import Array
from camplan_ros.sim.camera_runs import CameraFrame, CameraRun, ChaseFrame, ChaseRun
from camplan_ros.sim.flight import FRAME_PERIOD, Flight, Frame
from camplan_ros.sim.hall import HALL_SUBJECT_RADIUS, corners_of, pillars
from camplan_ros.sim.thesis_scenes import SUBJECT_RADIUS
from camplan_ros.sim.worlds import CloudWorld
from camplan_ros.tools.drawing.scenery import surface_of
from camplan_ros.tools.viewer.timeline import Keyframe, Timeline, caption_of

_AROUND, _SPACING = 6.0, 0.25  # metres of ground that are dotted round the track, and between the dots
_MOST_DOTS = 400  # along each side


def timeline_of_flight(flight: Flight, title: str) -> Timeline:
    world, vehicle = flight.simulation.scenery, flight.simulation.scene.config.vehicle
    keyframes = [_flight_keyframe(flight, frame) for frame in flight.frames]
    if isinstance(world, CloudWorld):
        return Timeline(title, vehicle, keyframes, world.points)
    ground = _dots(world.ground, flight.track) if world.ground else np.empty((0, 3))
    return Timeline(title, vehicle, keyframes, ground, [surface_of(solid) for solid in world.solids])


def timeline_of_film(film: CameraRun, title: str) -> Timeline:
    config = film.scene.config
    frames = film.frames[:: max(1, round(FRAME_PERIOD * config.control.rate))]
    return Timeline(title, config.vehicle, [_camera_keyframe(film, frame) for frame in frames])


def _flight_keyframe(flight: Flight, frame: Frame) -> Keyframe:
    tick = frame.tick
    return Keyframe(
        flight.times[tick],
        caption_of(flight.setpoints[tick], flight.clearances[tick]),
        flight.positions[tick],
        frame.yaw,
        frame.spheres,
        path=frame.path,
        rays=frame.rays,
        movers=[surface_of(solid) for solid in frame.movers],
        obstruction=flight.setpoints[tick].obstruction,
    )


def _camera_keyframe(film: CameraRun, frame: CameraFrame) -> Keyframe:
    scene, eye, (ahead_x, ahead_y) = film.scene, frame.setpoint.position, frame.world_from_camera[:2, 0]
    return Keyframe(
        frame.time,
        caption_of(frame.setpoint, frame.clearance),
        eye,
        math.atan2(ahead_y, ahead_x),
        np.column_stack(
            [scene.obstacles.position(frame.time), scene.radii, scene.obstacles.velocity(frame.time)]
        ),
        rays=np.array([[eye, frame.subject.position]]),
        movers=[each.position + SUBJECT_RADIUS * icosphere(1) for each in scene.subjects(frame.time)],
    )


def _dots(ground: SceneGround, track: Array) -> Array:
    xs, ys = (
        np.arange(low, high, max(_SPACING, (high - low) / _MOST_DOTS))
        for low, high in zip(track.min(axis=0)[:2] - _AROUND, track.max(axis=0)[:2] + _AROUND, strict=True)
    )
    return np.array([(x, y, ground.height_at(x)) for x in xs for y in ys])


def timeline_of_chase(film: ChaseRun, title: str) -> Timeline:
    config = film.scene.config
    frames = film.frames[:: max(1, round(FRAME_PERIOD * config.control.rate))]
    keyframes = [_chase_keyframe(film, frame) for frame in frames]
    return Timeline(title, config.vehicle, keyframes, solids=list(corners_of(pillars())))


def _chase_keyframe(film: ChaseRun, frame: ChaseFrame) -> Keyframe:
    """The path runs through the middles of the corridor's cells."""
    eye, (ahead_x, ahead_y, _) = frame.gaze.eye, frame.gaze.center - frame.gaze.eye
    return Keyframe(
        frame.time,
        f"{frame.speed:.1f} m/s, clearance {frame.clearance:.2f} m",
        eye,
        math.atan2(ahead_y, ahead_x),
        np.array([(*frame.subject, HALL_SUBJECT_RADIUS, 0.0, 0.0, 0.0)]),
        path=film.cells[frame.corridor].reshape(-1, 2, 3).mean(axis=1),
        rays=np.array([[eye, frame.subject]]),
        movers=list(corners_of(frame.boxes)),
    )
