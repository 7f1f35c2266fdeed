"""Draws a camera's run as a GIF: a thesis scene from outside or the hall from above, beside its view."""

from __future__ import annotations

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from camplan_ros.jit import Array
from camplan_ros.routers.router import Progress
from camplan_ros.sim.camera_runs import FIELD_OF_VIEW, CameraFrame, CameraRun, ChaseFrame, ChaseRun
from camplan_ros.sim.hall import FACES, HALL_SUBJECT_RADIUS, ROOM, corners_of, pillars
from camplan_ros.sim.thesis_scenes import SUBJECT_RADIUS
from camplan_ros.state import Status
from camplan_ros.tools.drawing.base import caption_font, gif_of, paletted
from camplan_ros.tools.drawing.colors import BACKGROUND, PATH, RAY, SPHERE, TEXT, TRACK, VEHICLE
from camplan_ros.tools.drawing.perspective import PinholePicture, looking

SIZE, BAR = 400, 26  # pixels of each view, and of the text above and below
PICTURE_TIME = 0.1  # seconds
OBSTACLE, GRID = "#b5714a", "#263140"
_COLORS = 32
_TRAIL, _CUT_SHOWN = 2.0, 0.6  # seconds
_OUTSIDE = np.array([-0.25, -0.7, 0.75])  # the direction to the outside camera
_OUTSIDE_VIEW = math.radians(35)
_CORNERS = math.tan(FIELD_OF_VIEW / 2) * np.array([[1, 1], [1, -1], [-1, -1], [-1, 1], [1, 1]])
BOX, STONE, WALL, SEAM = "#e8883a", "#aab4c0", "#43546b", "#4b5d75"
CELL, CELL_EDGE, EXCLUDED, CORRIDOR = "#111c26", "#1c2f3d", "#a8323e", "#2fae63"
_LEGEND = {"cells": "#4f7a99", "corridor": PATH, "excluded": "#e0525f", "boxes": BOX, "subject": SPHERE}
_HALL_COLORS, _SAMPLES, _OVERSAMPLING = 64, 6, 2  # all pictures share the colours of a few
_HALL_TRAIL, _SIGHT = 4.0, 2.0  # seconds of the trail, and metres of the view's edges
_LEVEL = 0.5  # metres above and below the camera, within which a box is drawn solid from above
_SHADES = (0.72, 0.8, 0.56, 0.62, 0.4, 1.0)  # of each of FACES
_NEAR = 0.02  # metres


def write_film(film: CameraRun, path: Path, title: str) -> None:
    """Plays in real time."""
    views = _ThesisViews(film)
    frames = range(0, len(film.frames), max(1, round(PICTURE_TIME * film.scene.config.control.rate)))
    pictures = (views.picture(frame, title) for frame in frames)
    path.write_bytes(
        gif_of((each.quantize(_COLORS, method=2) for each in pictures), round(1e3 * PICTURE_TIME))
    )


class _ThesisViews:
    def __init__(self, film: CameraRun) -> None:
        self._scene, self._frames = film.scene, film.frames
        subjects = [
            subject.position for current in film.frames for subject in film.scene.subjects(current.time)
        ]
        eyes = [current.setpoint.position for current in film.frames]
        places = np.vstack([film.scene.obstacles.position(0.0), subjects, eyes])
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        self._reach = reach = float(np.percentile(np.linalg.norm(places - middle, axis=1), 97))
        self._outside_camera = looking(middle + _OUTSIDE * reach / math.sin(_OUTSIDE_VIEW / 2), middle)
        self._floor = _grid(3 * reach) + np.append(middle[:2], places[:, 2].min() - 2.0)

    def picture(self, frame: int, title: str) -> Image.Image:
        current = self._frames[frame]
        cut = any(past.setpoint.status is Status.CUT for past in self._last(frame, _CUT_SHOWN))
        sight = "out of the picture" if not current.framed else "hidden" if current.hidden else "in view"
        color = RAY if cut else PATH if sight == "in view" else TRACK
        status = (Status.CUT if cut else current.setpoint.status).name.lower().replace("_", " ")
        speed = math.hypot(*current.setpoint.velocity)
        away = math.dist(current.setpoint.position, current.subject.position)
        outside = self._from_outside(frame).finished()
        inside = self._view(current, current.world_from_camera, FIELD_OF_VIEW).finished()
        footer = [
            (8, f"{current.time:04.1f} s    {speed:04.1f} m/s    {away:04.1f} m away", TEXT),
            (SIZE, f"{status}: {current.subject.name} is {sight}", color),
        ]
        return _side_by_side(outside, f"{title}, from outside", inside, color, footer)

    def _from_outside(self, frame: int) -> PinholePicture:
        current = self._frames[frame]
        picture, pose = self._view(current, self._outside_camera, _OUTSIDE_VIEW), current.world_from_camera
        steps = [
            (before.setpoint.position, after.setpoint.position)
            for before, after in pairwise(self._last(frame, _TRAIL))
            if after.setpoint.status is not Status.CUT
        ]
        picture.lines(np.reshape(steps, (-1, 2, 3)), TRACK, 2)
        eye = pose[:3, 3]
        corners = eye + 0.1 * self._reach * np.insert(_CORNERS, 0, 1.0, axis=1) @ pose[:3, :3].T
        picture.lines(np.array([(eye, current.subject.position)]), PATH)
        picture.lines(np.array([*pairwise(corners), *((eye, corner) for corner in corners)]), VEHICLE)
        return picture

    def _view(self, current: CameraFrame, world_from_camera: Array, field_of_view: float) -> PinholePicture:
        scene, picture = self._scene, PinholePicture(world_from_camera, field_of_view, SIZE, BACKGROUND)
        subjects = scene.subjects(current.time)
        picture.lines(self._floor, GRID)
        picture.spheres(
            np.vstack([scene.obstacles.position(current.time), [subject.position for subject in subjects]]),
            np.append(scene.radii, [SUBJECT_RADIUS] * len(subjects)),
            [OBSTACLE] * len(scene.radii)
            + [PATH if subject.name == current.subject.name else SPHERE for subject in subjects],
        )
        return picture

    def _last(self, frame: int, seconds: float) -> list[CameraFrame]:
        return self._frames[max(0, frame - round(seconds * self._scene.config.control.rate)) : frame + 1]


def _grid(reach: float) -> Array:
    """(N, 2, 3) level lines about the origin, which show how the camera moves. They are no obstacle."""
    along_y = np.array([[(x, -reach, 0.0), (x, reach, 0.0)] for x in np.linspace(-reach, reach, 13)])
    return np.concatenate([along_y, along_y[..., [1, 0, 2]]])


def _side_by_side(
    outside: Image.Image, title: str, inside: Image.Image, border: str, footer: list[tuple[int, str, str]]
) -> Image.Image:
    """The view from `outside`, and that through the camera. The `footer` has columns, texts and colours."""
    sheet, left = Image.new("RGB", (outside.width + SIZE, SIZE + 2 * BAR), BACKGROUND), outside.width
    sheet.paste(outside, (0, BAR))
    sheet.paste(inside, (left, BAR))
    pen, font = ImageDraw.Draw(sheet), caption_font(13)
    pen.rectangle((left, BAR, left + SIZE - 1, BAR + SIZE - 1), outline=border, width=2)
    pen.text((8, 5), title, VEHICLE, font)
    pen.text((left, 5), "through the camera", VEHICLE, font)
    for column, text, color in footer:
        pen.text((column, SIZE + BAR + 5), text, color, font)
    return sheet


def chase_gif(film: ChaseRun, progress: Progress) -> bytes:
    """Plays in real time."""
    rate = film.scene.config.control.rate
    stride, plan = max(1, round(PICTURE_TIME * rate)), _HallFromAbove(film.cells)

    def sheet(index: int) -> Image.Image:
        above = plan.picture(film.frames[max(0, index - round(_HALL_TRAIL * rate)) : index + 1])
        return _hall_sheet(film.frames[index], above)

    samples = [
        np.asarray(sheet(index)) for index in np.linspace(0, len(film.frames) - 1, _SAMPLES, dtype=int)
    ]
    palette, pictures = Image.fromarray(np.vstack(samples)).quantize(_HALL_COLORS, method=2), []
    for index in range(0, len(film.frames), stride):
        progress("Drawing", index / len(film.frames))
        pictures.append(paletted(sheet(index), palette))
    content = gif_of(pictures, round(1e3 * stride / rate))
    progress("Drawing", 1.0)
    return content


def _hall_sheet(frame: ChaseFrame, above: Image.Image) -> Image.Image:
    inside = _HallPicture(frame.gaze.world_from_camera, FIELD_OF_VIEW, SIZE, BACKGROUND).of(frame)
    away, color = math.dist(frame.gaze.eye, frame.subject), PATH if frame.in_view else TRACK
    footer = [
        *((8 + 95 * place, f"■ {name}", shade) for place, (name, shade) in enumerate(_LEGEND.items())),
        (above.width, f"{frame.time:04.1f} s    {frame.speed:.1f} m/s    {away:.1f} m away", TEXT),
        (above.width + 290, "in view" if frame.in_view else "not in view", color),
    ]
    return _side_by_side(above, "hall, from above, at the camera's height", inside, color, footer)


class _HallFromAbove:
    """The hall from above."""

    def __init__(self, cells: Array) -> None:
        self._cells = cells.reshape(-1, 2, 3)
        self._scale = _OVERSAMPLING * SIZE / (ROOM[1, 1] - ROOM[0, 1])
        self._size = round(self._scale * (ROOM[1, 0] - ROOM[0, 0])), _OVERSAMPLING * SIZE
        self._sliced_at, self._sliced = math.inf, Image.new("RGB", self._size)

    def picture(self, frames: list[ChaseFrame]) -> Image.Image:
        """The last of the `frames`, with a trail through all."""
        frame, height = frames[-1], frames[-1].gaze.eye[2]
        image, level = self._slice(height).copy(), _at_height(self._cells, height, 0.0)
        pen = ImageDraw.Draw(image, "RGBA")
        self._boxes(pen, self._cells[frame.excluded[level[frame.excluded]]], f"{EXCLUDED}38", f"{EXCLUDED}90")
        self._boxes(pen, self._cells[frame.corridor], f"{CORRIDOR}48", CORRIDOR)
        self._boxes(pen, frame.boxes, None, f"{BOX}70")
        self._boxes(pen, frame.boxes[_at_height(frame.boxes, height, _LEVEL)], BOX, None)
        self._boxes(pen, pillars(), STONE, None)
        self._boxes(pen, ROOM[None], None, STONE, 3)
        self._actors(pen, frames)
        return image.reduce(_OVERSAMPLING)

    def _slice(self, height: float) -> Image.Image:
        """The cells near that height. It is kept while it will do, since a GIF stores only what changes."""
        if abs(height - self._sliced_at) > _LEVEL:
            self._sliced_at, self._sliced = height, Image.new("RGB", self._size, BACKGROUND)
            pen, cells = ImageDraw.Draw(self._sliced), self._cells[_at_height(self._cells, height, 0.0)]
            self._boxes(pen, cells, CELL, None)
            self._boxes(pen, cells, None, CELL_EDGE)
        return self._sliced

    def _actors(self, pen: ImageDraw.ImageDraw, frames: list[ChaseFrame]) -> None:
        pose = frames[-1].gaze.world_from_camera
        eye = pose[:3, 3]
        ahead = _SIGHT * pose[:3, 0]
        aside = _SIGHT * math.tan(FIELD_OF_VIEW / 2) * pose[:3, 1]
        pen.polygon(self._pixels(np.array([eye, eye + ahead + aside, eye + ahead - aside])), f"{VEHICLE}30")
        subjects, eyes = np.array([(frame.subject, frame.gaze.eye) for frame in frames]).swapaxes(0, 1)
        for trail, color in ((subjects, SPHERE), (eyes, VEHICLE)):
            pen.line(self._pixels(trail), color, 3)
            pen.ellipse(
                self._pixels(trail[-1] + HALL_SUBJECT_RADIUS * np.array([(-1, 1, 0), (1, -1, 0)])), color
            )

    def _boxes(
        self, pen: ImageDraw.ImageDraw, boxes: Array, fill: str | None, edge: str | None, width: int = 2
    ) -> None:
        inks = [color and ImageColor.getrgb(color) for color in (fill, edge)]
        for left, bottom, right, top in np.reshape(self._pixels(boxes), (-1, 4)).tolist():
            pen.rectangle((left, top, right, bottom), inks[0], inks[1], width)

    def _pixels(self, points: Array) -> list[float]:
        return list(((points[..., :2] - (ROOM[0, 0], ROOM[1, 1])) * (self._scale, -self._scale)).ravel())


def _at_height(boxes: Array, height: float, reach: float) -> Array:
    return (boxes[:, 0, 2] - reach <= height) & (height <= boxes[:, 1, 2] + reach)


class _HallPicture(PinholePicture):
    """The hall through the camera."""

    def of(self, frame: ChaseFrame) -> Image.Image:
        for face, shade in zip(self._local(corners_of(ROOM[None]))[0][FACES], _SHADES, strict=True):
            self._face(face, WALL, shade)
        self.lines(_seams(), SEAM)
        eye, solids = frame.gaze.eye, np.concatenate([pillars(), frame.boxes])
        colors = [STONE] * len(pillars()) + [BOX] * len(frame.boxes)
        corners = self._local(corners_of(solids))
        facing = np.stack([eye < solids[:, 0], eye > solids[:, 1]], axis=2).reshape(-1, len(FACES))
        middles = np.clip(eye, solids[:, 0], solids[:, 1])
        middles[:, :2] = solids.mean(axis=1)[:, :2]
        for index in np.argsort(-np.linalg.norm(np.vstack([middles, frame.subject]) - eye, axis=1)):
            if index == len(solids):
                self.spheres(frame.subject[None], np.array([HALL_SUBJECT_RADIUS]), [SPHERE])
            elif corners[index, :, 0].max() > _NEAR:
                for face in np.flatnonzero(facing[index]):
                    self._face(corners[index, FACES[face]], colors[index], _SHADES[face])
        return self.finished()

    def _face(self, corners: Array, color: str, shade: float) -> None:
        """What is ahead of the camera of a polygon in its frame."""
        if corners[:, 0].min() < _NEAR:
            corners = _ahead(corners)
        if len(corners) > 2:
            ink = tuple(round(shade * part) for part in ImageColor.getrgb(color))
            self._pen.polygon(self._pixels(corners).tolist(), ink)


def _ahead(corners: Array) -> Array:
    kept = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if start[0] >= _NEAR:
            kept.append(start)
        if (start[0] >= _NEAR) != (end[0] >= _NEAR):
            kept.append(start + (end - start) * (_NEAR - start[0]) / (end[0] - start[0]))
    return np.array(kept)


def _seams() -> Array:
    """(N, 2, 3) lines between the floor's tiles."""
    (left, near, floor), (right, far, _) = ROOM
    across = [[(x, near, floor), (x, far, floor)] for x in np.arange(left, right + 1)]
    return np.array(across + [[(left, y, floor), (right, y, floor)] for y in np.arange(near, far + 1)])
