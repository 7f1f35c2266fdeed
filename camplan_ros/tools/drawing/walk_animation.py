"""Animates a walk in sunlight, without perspective: the whole scene, and beside it the walker close by.

Metres, pixels and radians.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import open3d
from PIL import Image, ImageColor, ImageDraw

from camplan_ros.jit import Array
from camplan_ros.tools.drawing.base import caption_font, gif_of, paletted
from camplan_ros.tools.drawing.walk_picture import posture_colors
from camplan_ros.walkers.mannequin import Rod, StickFigure
from camplan_ros.walkers.solids import COLORS
from camplan_ros.walkers.timing import TICK, TimedWalk

MAX_FRAMES = 800

_TICKS_A_FRAME = 4
_WHOLE, _CLOSE, _HEADER = (560, 380), (420, 380), 34  # pixels
_SHOT = 2.2  # body heights of path in one close shot
_MOST_SHOTS = 30
_EXACT = 90  # colours
_TEXT = "#24303a"
SKY = "#eef4f8"

_tensor = open3d.core.Tensor.from_numpy

_FINE = 2  # pixels drawn for each that is shown, along a side
_SUN = np.array([-0.35, -0.45, 0.82])
_SHADOW = 0.68
_THROUGH = 0.45  # how much of a hidden figure shows
_TILE = 0.045  # how much darker every other square metre is, so that motion shows


def film(walk: TimedWalk, figure: StickFigure, triangles: Mapping[str, Array], title: str) -> bytes:
    """A GIF in real time; or, for a walk of over MAX_FRAMES, a whole number of times as fast."""
    haste = math.ceil(len(walk.path.times) / _TICKS_A_FRAME / MAX_FRAMES)
    ticks = np.arange(0, len(walk.path.times), haste * _TICKS_A_FRAME)
    title += f", {haste} times as fast" if haste > 1 else ""
    frames = _paletted(_pictures(walk, figure, RaycastScene(triangles), ticks, title))
    durations = [round(1000 * TICK * _TICKS_A_FRAME)] * (len(ticks) - 1) + [1500]
    return gif_of(frames, durations)


def _paletted(pictures: Iterator[tuple[Image.Image, bool]]) -> Iterator[Image.Image]:
    """With one palette from each cut to the next."""
    for picture, is_cut in pictures:
        if is_cut:
            palette = _palette_of(picture)
        yield paletted(picture, palette)


def _palette_of(picture: Image.Image) -> Image.Image:
    """Its commonest colours exactly, so that no surface changes at a cut, and a spread of the rest."""
    counted: Any = picture.getcolors(picture.width * picture.height)
    common = [channel for _, color in sorted(counted, reverse=True)[:_EXACT] for channel in color]
    palette = picture.quantize(255 - _EXACT, method=1)
    palette.putpalette(common + (palette.getpalette() or [])[: 3 * (255 - _EXACT)])
    return palette


def _pictures(
    walk: TimedWalk, figure: StickFigure, raycaster: RaycastScene, ticks: Array, title: str
) -> Iterator[tuple[Image.Image, bool]]:
    path, colors = walk.path, posture_colors(walk)
    dots = np.searchsorted(walk.stations, np.arange(0, walk.stations[-1], 0.25))
    trail = path.positions[dots], [colors[path.postures[dot]] for dot in dots]
    whole = FixedCamera(
        raycaster,
        axes_of(math.radians(76), math.radians(48)),
        raycaster.corners,
        0.02 * raycaster.size,
        _WHOLE,
    )
    whole.trace(*trail, 1.4)
    font = caption_font(15)
    length = max(_SHOT * figure.height, walk.stations[-1] / _MOST_SHOTS)
    scenes = (
        walk.stations[ticks] / walk.stations[-1] * math.ceil(walk.stations[-1] / length) * 0.9999
    ).astype(int)
    for scene in np.unique(scenes):
        shown = ticks[scenes == scene]
        poses = figure.at(path.times[shown])
        close = FixedCamera(
            raycaster, _best_view(raycaster, poses), poses.reshape(-1, 3), 0.45 * figure.height, _CLOSE
        )
        close.trace(*trail, 2.2)
        for tick, joints in zip(shown, poses, strict=True):
            picture = Image.new("RGB", (_WHOLE[0] + _CLOSE[0], _HEADER + _WHOLE[1]), SKY)
            for shot, left in ((whole, 0), (close, _WHOLE[0])):
                picture.paste(shot.picture(joints, figure.rods, path.positions[tick, 2]), (left, _HEADER))
            now = next(stretch for stretch in walk.stretches[::-1] if stretch.first <= tick)
            pen = ImageDraw.Draw(picture)
            pen.text((12, 9), title, _TEXT, font)
            pen.text((_WHOLE[0] - 70, 9), f"{path.times[tick]:5.1f} s", _TEXT, font)
            pen.ellipse((_WHOLE[0], 12, _WHOLE[0] + 12, 24), colors[now.posture])
            pen.text((_WHOLE[0] + 20, 9), ": ".join(filter(None, (now.posture, now.obstacle))), _TEXT, font)
            yield picture, tick == shown[0]


def _best_view(raycaster: RaycastScene, poses: Array) -> Array:
    """The camera's axes: with little of the figure hidden, from its side, and near the view of the whole."""
    travel = (poses[-1, 0] - poses[0, 0])[:2]
    travel /= max(float(np.linalg.norm(travel)), 1e-9)
    joints = poses[:: max(1, len(poses) // 12)].reshape(-1, 3) + np.array([0, 0, 0.05])

    def fault(axes: Array) -> float:
        hidden = raycaster.hides(joints, -axes[2]).mean()
        return float(3 * hidden + 0.6 * (axes[2, :2] @ travel) ** 2 - 0.25 * axes[2, 1] - 0.5 * axes[2, 2])

    views = (axes_of(*np.radians([bearing, tilt])) for bearing in range(15, 360, 30) for tilt in (20, 35))
    return min(views, key=fault)


class RaycastScene:
    """Triangles to cast rays at. Open3D has single precision, so it gets them about their middle."""

    def __init__(self, triangles: Mapping[str, Array]) -> None:
        self.corners = np.concatenate(list(triangles.values())).reshape(-1, 3)
        self._middle = self.corners.mean(axis=0)
        self.size = float(np.linalg.norm(np.ptp(self.corners, axis=0)))
        self._colors = np.array([ImageColor.getrgb(COLORS[material]) for material in triangles], dtype=float)
        self._tiled = np.isin(list(triangles), ("grass", "terrace"))
        self._scene = open3d.t.geometry.RaycastingScene()
        for corners in triangles.values():
            points = (corners.reshape(-1, 3) - self._middle).astype(np.float32)
            indices = np.arange(len(points), dtype=np.uint32).reshape(-1, 3)
            self._scene.add_triangles(_tensor(points), _tensor(indices))

    def hides(self, points: Array, toward: Array) -> Array:
        return self._scene.test_occlusions(self._rays(points, toward)).numpy()

    def seen(self, points: Array, ahead: Array) -> tuple[Array, Array]:
        """The (N, 3) colours on the lines through the points, and how far ahead of each point that is."""
        hits = self._scene.cast_rays(self._rays(points - self.size * ahead, ahead))
        depths, colors = hits["t_hit"].numpy() - self.size, np.empty((len(points), 3))
        met = np.isfinite(depths)
        normals = hits["primitive_normals"].numpy()[met]
        places = points[met] + depths[met, None] * ahead + 0.005 * normals
        sun = np.where(self.hides(places, _SUN), 0, normals @ _SUN).clip(min=0)
        materials = hits["geometry_ids"].numpy()[met]
        tiles = self._tiled[materials] * (np.floor(places[:, :2]).sum(axis=1) % 2)
        light = _SHADOW + 0.05 * normals[:, 0] + (1 - _SHADOW) * sun / _SUN[2] - _TILE * tiles
        colors[:] = ImageColor.getrgb(SKY)
        colors[met] = self._colors[materials] * light[:, None]
        return colors, depths

    def _rays(self, origins: Array, direction: Array) -> open3d.core.Tensor:
        rays = np.hstack([origins - self._middle, np.broadcast_to(direction, origins.shape)])
        return _tensor(rays.astype(np.float32))


def axes_of(bearing: float, tilt: float) -> Array:
    """The rows right, down and ahead, of a camera that looks along a bearing and down by `tilt`."""
    ahead = np.array([np.cos(bearing) * np.cos(tilt), np.sin(bearing) * np.cos(tilt), -np.sin(tilt)])
    right = np.array([np.sin(bearing), -np.cos(bearing), 0.0])
    return np.array([right, np.cross(ahead, right), ahead])


class FixedCamera:
    """A camera that stands still, and holds all the (N, 3) `points` with a `margin` round them."""

    def __init__(
        self, raycaster: RaycastScene, axes: Array, points: Array, margin: float, size: tuple[int, int]
    ) -> None:
        self._axes, self._size = axes, _FINE * np.array(size)
        seen = points @ axes.T
        self._middle = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ axes
        self._scale = float((self._size / (np.ptp(seen[:, :2], axis=0) + 2 * margin)).min())
        grid = np.stack(np.meshgrid(*(np.arange(n) - n / 2 for n in self._size)), axis=-1).reshape(-1, 2)
        colors, depths = raycaster.seen(self._middle + grid / self._scale @ axes[:2], axes[2])
        self._depths = depths.reshape(self._size[::-1])
        self._backdrop = Image.fromarray(colors.clip(0, 255).astype(np.uint8).reshape(*self._depths.shape, 3))
        self._shown = self._backdrop.reduce(_FINE)

    def trace(self, points: Array, colors: Sequence[str], radius: float) -> None:
        """Dots that stay in the picture, each where it is not hidden."""
        pen = ImageDraw.Draw(self._backdrop)
        radius *= _FINE
        for (x, y, depth), color in zip(self._projected(points), colors, strict=True):
            inside = 0 <= x < self._size[0] and 0 <= y < self._size[1]
            if inside and depth < self._depths[int(y), int(x)] + 0.1 + 3 / self._scale:
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), color)
        self._shown = self._backdrop.reduce(_FINE)

    def picture(self, joints: Array, rods: Sequence[Rod], floor: float) -> Image.Image:
        """With the figure, which shows faintly where it is hidden, and its shadow at the height `floor`."""
        cast = joints - np.outer((joints[:, 2] - floor) / _SUN[2], _SUN)
        figure, shadow = self._projected(joints), self._projected(cast)
        both, pad = np.vstack([figure, shadow])[:, :2], self._scale * max(rod.radius for rod in rods) + 6
        low = ((both.min(axis=0) - pad).clip(0, self._size - _FINE) // _FINE * _FINE).astype(int)
        high = ((both.max(axis=0) + pad).clip(low + _FINE, self._size) // _FINE * _FINE).astype(int)
        patch = self._backdrop.crop((*low, *high))
        behind = self._depths[low[1] : high[1], low[0] : high[0]]
        _, depths = self._drawn(shadow - (*low, 0), rods, patch.size)
        with np.errstate(invalid="ignore"):
            patch.paste("#203020", mask=_mask(0.25 * (np.abs(depths - behind) < 0.6)))
        colors, depths = self._drawn(figure - (*low, 0), rods, patch.size)
        patch.paste(colors, mask=_mask(np.isfinite(depths) * np.where(depths < behind + 0.25, 1, _THROUGH)))
        shown = self._shown.copy()
        shown.paste(patch.reduce(_FINE), tuple((low // _FINE).tolist()))
        return shown

    def _projected(self, points: Array) -> Array:
        """x and y in fine pixels, and metres ahead."""
        return (points - self._middle) @ self._axes.T * (self._scale, self._scale, 1) + (*self._size / 2, 0)

    def _drawn(self, joints: Array, rods: Sequence[Rod], size: tuple[int, int]) -> tuple[Image.Image, Array]:
        """The rods' colours and depths. The far ones are darker, which tells left from right."""
        colors, depths = Image.new("RGB", size), Image.new("F", size, np.inf)
        pens = ImageDraw.Draw(colors), ImageDraw.Draw(depths)
        for rod in sorted(rods, key=lambda rod: 2 * rod.radius - joints[rod.first, 2] - joints[rod.last, 2]):
            ends, radius = joints[[rod.first, rod.last]], max(rod.radius * self._scale, 1.5)
            depth = float(ends[:, 2].mean())
            light = float(np.clip(1 - 1.2 * (depth - joints[:, 2].mean()), 0.75, 1))
            color = tuple(int(light * channel) for channel in ImageColor.getrgb(rod.color))
            inks: tuple[Any, Any] = color, depth - rod.radius
            for pen, ink in zip(pens, inks, strict=True):
                pen.line(ends[:, :2].ravel().tolist(), ink, round(2 * radius))
                for x, y, _ in ends:
                    pen.ellipse((x - radius, y - radius, x + radius, y + radius), ink)
        return colors, np.asarray(depths)


def _mask(shares: Array) -> Image.Image:
    return Image.fromarray((255 * shares).astype(np.uint8))
