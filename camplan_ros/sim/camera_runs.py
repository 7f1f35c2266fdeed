"""Runs the virtual or the octree camera through a scene, and judges each frame by the scene's geometry."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.triangle_tree import sweep_is_clear
from camplan_ros.geometry.vectors import as_vector
from camplan_ros.jit import Array
from camplan_ros.navigator import Navigator
from camplan_ros.octree_camera import OctreeCamera
from camplan_ros.routers.chase import hidden_by_boxes
from camplan_ros.routers.router import Progress
from camplan_ros.sim.hall import ChaseScene
from camplan_ros.sim.thesis_scenes import CameraScene, CameraSubject
from camplan_ros.state import Gaze, Setpoint, Status, VehicleState
from camplan_ros.world.prior_map import PriorMap

FIELD_OF_VIEW = math.radians(60)  # of a square picture
_SIGHT_LINE = 1e-6  # its radius, in metres


class CameraFrame(NamedTuple):
    """One frame."""

    time: float
    setpoint: Setpoint
    world_from_camera: Array
    subject: CameraSubject  # the one of most interest, which the camera may not have turned to yet
    framed: bool  # its centre is in the picture
    hidden: bool  # an obstacle is before its centre
    clearance: float  # metres between the camera and the nearest obstacle
    seconds: float  # that the Navigator took, by the wall clock
    cpu_seconds: float  # and by its thread's


@dataclass(frozen=True)
class CameraRun:
    scene: CameraScene
    frames: list[CameraFrame]

    @property
    def in_view(self) -> float:
        """The share of frames that show the subject."""
        return float(np.mean([frame.framed and not frame.hidden for frame in self.frames]))

    @property
    def cuts(self) -> int:
        return sum(frame.setpoint.status is Status.CUT for frame in self.frames)

    @property
    def frames_inside(self) -> int:
        """Frames shot from within an obstacle."""
        return sum(frame.clearance < 0.0 for frame in self.frames)

    @property
    def distance_error(self) -> float:
        """Mean metres by which the distance to the subject is off `target.distance`."""
        distances = np.array(
            [math.dist(frame.setpoint.position, frame.subject.position) for frame in self.frames]
        )
        return float(np.abs(distances - self.scene.config.target.distance).mean())


def film(scene: CameraScene) -> CameraRun:
    navigator, state = Navigator(scene.config), VehicleState(scene.start, np.zeros(3))
    rate, frames = scene.config.control.rate, []
    for frame in range(round(scene.duration * rate)):
        now = frame / rate
        centers, velocities = scene.obstacles.position(now), scene.obstacles.velocity(now)
        subjects = scene.subjects(now)
        began, cpu_began = time.perf_counter(), time.thread_time()
        navigator.observe_spheres(centers, scene.radii, velocities, now)
        for name, position, interest in subjects:
            navigator.observe_subject(name, position, now, interest=interest)
        setpoint = navigator.step(state, now)
        spent = time.perf_counter() - began, time.thread_time() - cpu_began
        eye, pose = setpoint.position, setpoint.gaze.world_from_camera
        subject = max(subjects, key=lambda subject: subject.interest)
        clearance = float((np.linalg.norm(centers - eye, axis=1) - scene.radii).min())
        verdict = is_framed(pose, subject.position), is_hidden(eye, subject.position, centers, scene.radii)
        frames.append(CameraFrame(now, setpoint, pose, subject, *verdict, clearance, *spent))
    return CameraRun(scene, frames)


def is_framed(world_from_camera: Array, point: Array) -> bool:
    ahead, left, up = (point - world_from_camera[:3, 3]) @ world_from_camera[:3, :3]
    return bool(max(abs(left), abs(up)) < ahead * math.tan(FIELD_OF_VIEW / 2))


def is_hidden(eye: Array, point: Array, centers: Array, radii: Array) -> bool:
    span = point - eye
    shares = np.clip((centers - eye) @ span / max(span @ span, 1e-12), 0.0, 1.0)
    return bool((np.linalg.norm(eye + shares[:, None] * span - centers, axis=1) < radii).any())


class ChaseFrame(NamedTuple):
    time: float
    gaze: Gaze
    speed: float
    subject: Array
    boxes: Array  # (M, 2, 3)
    corridor: Array  # the numbers of its cells
    excluded: Array  # and of these
    in_view: bool
    clearance: float  # metres from the camera's ball to the nearest wall or box
    seconds: float  # that the step took


@dataclass(frozen=True)
class ChaseRun:
    scene: ChaseScene
    cells: Array  # (N, 6)
    frames: list[ChaseFrame]

    @property
    def in_view(self) -> float:
        return float(np.mean([frame.in_view for frame in self.frames]))

    @property
    def contacts(self) -> int:
        """How often a contact begins."""
        touching = [int(frame.clearance <= 0) for frame in self.frames]
        return int((np.diff(touching, prepend=0) > 0).sum())


def film_chase(scene: ChaseScene, progress: Progress) -> ChaseRun:
    config, (vertices, triangles) = scene.config, scene.mesh
    camera = OctreeCamera(config, scene.start, mesh=scene.mesh, progress=progress)
    walls, chase, frames = PriorMap.of_triangles(vertices[triangles]), camera.chase, []
    for now in np.arange(0, scene.duration, 1 / config.control.rate).tolist():
        progress("Filming", now / scene.duration)
        subject, boxes, began = scene.subject(now), scene.boxes.at(now), time.perf_counter()
        gaze = camera.step(subject, boxes, now)
        seconds, speed = time.perf_counter() - began, float(np.linalg.norm(chase.velocity))
        cells = chase.planner.cells, np.flatnonzero(chase.excluded)
        in_view, gap = _is_in_view(walls, boxes, gaze, subject), _gap(walls, boxes, gaze.eye)
        clearance = gap - config.vehicle.body_radius
        frames.append(ChaseFrame(now, gaze, speed, subject, boxes, *cells, in_view, clearance, seconds))
    progress("Filming", 1.0)
    return ChaseRun(scene, chase.graph.cells.items, frames)


def _is_in_view(walls: PriorMap, boxes: Array, gaze: Gaze, subject: Array) -> bool:
    return (
        is_framed(gaze.world_from_camera, subject)
        and sweep_is_clear(walls.tree, as_vector(gaze.eye), as_vector(subject), _SIGHT_LINE)
        and not hidden_by_boxes(gaze.eye, subject, boxes.mean(axis=1), (boxes[:, 1] - boxes[:, 0]) / 2)
    )


def _gap(walls: PriorMap, boxes: Array, eye: Array) -> float:
    to_boxes = np.linalg.norm(np.clip(eye, boxes[:, 0], boxes[:, 1]) - eye, axis=1)
    return float(to_boxes.min(initial=walls.distances(eye[None])[0]))
