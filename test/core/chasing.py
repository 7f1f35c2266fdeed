"""Scenes for the octree camera, and a judge that shares no geometry with it."""

from typing import NamedTuple

import numpy as np
import open3d

from camplan_ros import Config
from camplan_ros.sim.camera_runs import is_framed
from camplan_ros.sim.hall import CAMERA, BouncingBoxes, ChaseScene, walk

RATE = 50


class Verdict(NamedTuple):
    to_mesh: float  # least distances from the eye
    to_boxes: float
    in_view: float
    speed: float  # greatest
    acceleration: float
    farthest: float  # from the subject


def run(camera, subject, boxes=lambda time: None, seconds=10.0):
    times = np.arange(round(seconds * RATE)) / RATE
    return [camera.step(subject(time), boxes(time), time) for time in times]


def judged(scene, gazes):
    times = np.arange(len(gazes)) / RATE
    eyes, subjects = np.array([gaze.eye for gaze in gazes]), np.array([scene.subject(time) for time in times])
    boxes, lines = np.array([scene.boxes.at(time) for time in times]), subjects - eyes
    rays = open3d.t.geometry.RaycastingScene(nthreads=1)
    rays.add_triangles(scene.mesh[0].astype(np.float32), scene.mesh[1].astype(np.uint32))
    behind_walls = rays.cast_rays(np.hstack([eyes, lines]).astype(np.float32), 1)["t_hit"].numpy() < 1
    with np.errstate(divide="ignore"):
        crossings = (boxes - eyes[:, None, None]) / lines[:, None, None]
    entries, exits = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
    behind_boxes = (np.maximum(entries, 0) < np.minimum(exits, 1)).any(axis=1)
    framed = [is_framed(gaze.world_from_camera, at) for gaze, at in zip(gazes, subjects, strict=True)]
    return Verdict(
        rays.compute_distance(eyes.astype(np.float32), 1).numpy().min(),
        np.linalg.norm(np.clip(eyes[:, None], boxes[:, :, 0], boxes[:, :, 1]) - eyes[:, None], axis=2).min(),
        np.mean(framed & ~behind_walls & ~behind_boxes),
        np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() * RATE,
        np.linalg.norm(np.diff(eyes, 2, axis=0), axis=1).max() * RATE**2,
        np.linalg.norm(lines, axis=1).max(),
    )


def sibenik_mesh(folder):
    mesh = open3d.io.read_triangle_mesh(str(folder / "sibenik.glb"))
    return np.asarray(mesh.vertices)[:, [0, 2, 1]] * (1, -1, 1), np.asarray(mesh.triangles)


def sibenik(mesh, seed):
    """The subject weaves down one row of the nave's pillars, and back up the other."""
    rng, pillars = np.random.default_rng(seed), (-15.9, -12.1, -8.4, -4.6, 0.1)
    sides = rng.choice((-1, 1)) * (-1) ** np.arange(len(pillars))
    row = [(x, 3.9 + side * rng.uniform(1.3, 1.7)) for x, side in zip(pillars, sides, strict=True)]
    places = [(-17.8, 0.0), (-17.8, 3.9), *row, (2.0, 3.9), (2.0, 0.0), (2.0, -3.9)]
    places += [(x, -y) for x, y in row[::-1]] + [(-17.8, -3.9)]
    start, nave = np.array([-15.0, 0.0, -13.0]), np.array([(-19.0, -7.0, -15.2), (3.5, 7.0, -10.5)])
    subject = walk(np.array([(x, y, -13.8) for x, y in places]))
    return ChaseScene(Config.from_dict(CAMERA), mesh, start, subject, BouncingBoxes.seeded(rng, nave, start))
