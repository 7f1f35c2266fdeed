"""The reel of the octree camera's chase through the hall."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.sim.chasing import ChaseFilm, ChaseFrame
from camplan_ros.sim.hall import SUBJECT_RADIUS, corners_of, pillars
from camplan_ros.sim.record import FRAME_PERIOD
from camplan_ros.tools.viewer.reel import Moment, Reel


def reel_of_chase(film: ChaseFilm, title: str) -> Reel:
    config = film.scene.config
    frames = film.frames[:: max(1, round(FRAME_PERIOD * config.control.rate))]
    moments = [_moment(film, frame) for frame in frames]
    return Reel(title, config.vehicle.body_radius, moments, solids=list(corners_of(pillars())))


def _moment(film: ChaseFilm, frame: ChaseFrame) -> Moment:
    """The path runs through the middles of the corridor's cells."""
    eye, (ahead_x, ahead_y, _) = frame.gaze.eye, frame.gaze.center - frame.gaze.eye
    return Moment(
        frame.time,
        f"{frame.speed:.1f} m/s, clearance {frame.clearance:.2f} m",
        eye,
        math.atan2(ahead_y, ahead_x),
        np.array([(*frame.subject, SUBJECT_RADIUS, 0.0, 0.0, 0.0)]),
        path=film.cells[frame.corridor].reshape(-1, 2, 3).mean(axis=1),
        rays=np.array([[eye, frame.subject]]),
        movers=list(corners_of(frame.boxes)),
    )
