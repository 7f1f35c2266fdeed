"""Triangles, line segments and colours for the viewer."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from scipy.spatial import ConvexHull

from camplan_ros.jit import Array


def hulls(shapes: Iterable[Array]) -> tuple[Array, Array]:
    """One mesh of the convex hulls of (V, 3) points: its vertices, and its faces, wound outwards."""
    vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), int)], 0
    for points in shapes:
        hull = ConvexHull(points, qhull_options="QJ")
        a, b, c = points[hull.simplices].transpose(1, 0, 2)
        outwards = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) > 0
        faces.append(np.where(outwards[:, None], hull.simplices, hull.simplices[:, ::-1]) + count)
        vertices.append(points)
        count += len(points)
    return np.vstack(vertices), np.vstack(faces)


def segments(line: Array) -> Array:
    """The (K - 1, 2, 3) legs between (K, 3) points."""
    return np.stack([line[:-1], line[1:]], axis=1)


def rgb(color: str) -> Array:
    return (255 * np.array(to_rgb(color))).astype(np.uint8)


def shades(values: Array, span: tuple[float, float], palette: str) -> Array:
    """(N, 3) bytes, from the brighter part of a Matplotlib palette."""
    shares = np.clip((values - span[0]) / max(span[1] - span[0], 0.1), 0, 1)
    return np.asarray(colormaps[palette](0.45 + 0.55 * shares, bytes=True))[:, :3]
