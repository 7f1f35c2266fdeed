"""Draws spheres and lines as a pinhole camera sees them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from camplan_ros.jit import Array

_OVERSAMPLING = 2
_NEAR = 1e-2  # metres
_RIM = np.linspace(0, math.tau, 28, endpoint=False)
_SHADES = ((1.0, 0.55), (0.82, 0.8), (0.5, 1.0))  # shares of the radius and of the brightness
_LIGHT = np.array([-0.36, -0.48, 0.8])  # the direction to it


class PinholePicture:
    """A square of `size` pixels. What is drawn later covers what was drawn before."""

    def __init__(self, world_from_camera: Array, field_of_view: float, size: int, background: str) -> None:
        self._pose = world_from_camera
        self._middle = _OVERSAMPLING * size / 2
        self._focal_length = self._middle / math.tan(field_of_view / 2)
        self._image = Image.new("RGB", (_OVERSAMPLING * size,) * 2, background)
        self._pen = ImageDraw.Draw(self._image)

    def finished(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)

    def lines(self, segments: Array, color: str, width: int = 1) -> None:
        """(N, 2, 3) `segments` in the world frame."""
        for ends in self._local(segments):
            near, far = ends if ends[0, 0] < ends[1, 0] else ends[::-1]
            if far[0] > _NEAR:
                if near[0] < _NEAR:
                    near = near + (far - near) * (_NEAR - near[0]) / (far[0] - near[0])
                self._pen.line(self._pixels(np.array([near, far])).tolist(), color, _OVERSAMPLING * width)

    def spheres(self, centers: Array, radii: Array, colors: Sequence[str]) -> None:
        """The farthest first. One that holds the camera is not drawn."""
        centers, light = self._local(centers), _LIGHT @ self._pose[:3, :3]
        distances, edge = np.linalg.norm(centers, axis=1), self._middle / self._focal_length
        off_view = (np.abs(centers[:, 1:]).max(axis=1) - edge * centers[:, 0]) / math.hypot(1, edge)
        order = np.argsort(radii**2 - distances**2)
        order = order[((off_view < radii) & (distances > radii))[order]]
        layers = []
        for share, _ in _SHADES:
            shifted = centers[order] + 0.9 * (1 - share) * radii[order, None] * light
            layers.append(self._pixels(_silhouettes(shifted, share * radii[order])))
        for index, *outlines in zip(order, *layers, strict=True):
            for outline, (_, brightness) in zip(outlines, _SHADES, strict=True):
                shade = tuple(round(brightness * part) for part in ImageColor.getrgb(colors[index]))
                self._pen.polygon(outline.tolist(), shade)

    def _local(self, points: Array) -> Array:
        return (points - self._pose[:3, 3]) @ self._pose[:3, :3]

    def _pixels(self, outlines: Array) -> Array:
        """(..., K, 3) points in the camera's frame, as (..., 2 K) columns and rows in turn."""
        pixels = self._middle - self._focal_length * outlines[..., 1:] / np.maximum(outlines[..., :1], _NEAR)
        return pixels.reshape(*outlines.shape[:-2], 2 * outlines.shape[-2])


def looking(eye: Array, center: Array) -> Array:
    """The 4x4 pose of a camera, with x forward and a level horizon. The view must not be vertical."""
    forward = (center - eye) / math.dist(center, eye)
    left = np.array([-forward[1], forward[0], 0.0]) / math.hypot(*forward[:2])
    return np.vstack([np.column_stack([forward, left, np.cross(forward, left), eye]), (0, 0, 0, 1)])


def _silhouettes(centers: Array, radii: Array) -> Array:
    """(N, K, 3): the circles along which rays from the origin graze the spheres."""
    distances = np.linalg.norm(centers, axis=1, keepdims=True)
    cosines = np.sqrt(1 - (radii[:, None] / distances) ** 2)
    across = np.cross(centers, np.eye(3)[np.abs(centers).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    third = np.cross(centers / distances, across)
    rims = np.cos(_RIM)[:, None] * across[:, None] + np.sin(_RIM)[:, None] * third[:, None]
    return (centers * cosines**2)[:, None] + (radii[:, None] * cosines)[:, None] * rims
