"""Reads a prior map: a mesh, a point cloud or a Nav2 map."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.config import MapConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.cloud import all_points, upright
from camplan_ros.files.document import reading
from camplan_ros.files.mesh import MESHES, has_faces, read_triangles
from camplan_ros.files.occupancy import read_occupancy
from camplan_ros.jit import Array
from camplan_ros.world.prior_map import PriorMap

NARROWEST, WIDEST = 0.5, 2000.0  # metres, along the map's longest side
MOST_POINTS = 2_000_000  # a larger cloud is thinned to this

SURFACES, DOCUMENTS = (*MESHES, ".pcd"), (".yaml", ".yml")

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_FINEST_VOXEL = 0.01  # metres


def read_map(source: MapConfig) -> PriorMap:
    """In metres, with z up. Raises CamplanError."""
    path = map_path(source)
    with reading(path):
        if path.suffix.lower() in DOCUMENTS:
            corners = read_occupancy(path, source)
            _check_size(corners, "Check its resolution, which is in metres a pixel.")
            return PriorMap.of_triangles(corners, flat=True)
        if path.suffix.lower() not in SURFACES:
            raise CamplanError(
                f"A map's name must end in {', '.join(SURFACES)}, or for a Nav2 map, whose YAML names its "
                "image, in .yaml. Convert it, say with MeshLab or Blender."
            )
        if has_faces(path):
            return PriorMap.of_triangles(_converted(read_triangles(path), source))
        points, thickness = _thinned(_converted(all_points(path)[:, None], source)[:, 0])
        return PriorMap.of_points(points, thickness=thickness)


def map_path(source: MapConfig) -> Path:
    return Path(source.file).expanduser() if source.file.startswith("~/") else Path(source.file)


def up_axis(source: MapConfig) -> str:
    """The axis of the file that becomes z."""
    suffix = Path(source.file).suffix.lower()
    if source.up == "auto" or suffix in DOCUMENTS:
        return "y" if suffix in (".glb", ".gltf") else "z"
    return source.up


def _converted(corners: Array, source: MapConfig) -> Array:
    """Those of (N, K, 3) triangles or points that are finite, in metres with z up."""
    corners = corners[np.isfinite(corners).all(axis=(1, 2))]
    if not len(corners):
        raise CamplanError("It holds no triangle or point with finite coordinates. Is it the right file?")
    corners = upright(corners.reshape(-1, 3), up_axis(source)).reshape(corners.shape) * _METRES[source.units]
    advice = f"It was read in {source.units}. Give its units with --units or map.units: {', '.join(_METRES)}."
    _check_size(corners, advice)
    return corners


def _check_size(corners: Array, advice: str) -> None:
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    width = float((high / 2 - low / 2).max()) * 2  # in halves, which cannot overflow
    if not NARROWEST <= width <= WIDEST:
        raise CamplanError(
            f"It is {width:,.6g} m wide, but a map must be from {NARROWEST:g} to {WIDEST:,g} m. {advice}"
        )
    if (farthest := np.abs([low, high]).max()) > FARTHEST:
        raise CamplanError(f"It lies {farthest:.3g} m from the origin, past {FARTHEST:g} m. Move it nearer.")


def _thinned(points: Array) -> tuple[Array, float]:
    """At most MOST_POINTS, and the distance from them within which all the others lie."""
    if len(points) <= MOST_POINTS:
        return points, 0.0
    corner, size = points.min(axis=0), _FINEST_VOXEL
    voxels = _distinct(((points - corner) / size).astype(np.int64))
    while len(voxels) > MOST_POINTS:
        voxels, size = _distinct(voxels // 2), 2 * size
    return corner + (voxels + 0.5) * size, size * math.sqrt(3) / 2


def _distinct(voxels: Array) -> Array:
    shape = tuple(voxels.max(axis=0) + 1)
    keys = np.sort(np.ravel_multi_index(tuple(voxels.T), shape))
    return np.column_stack(np.unravel_index(keys[np.append(True, keys[1:] != keys[:-1])], shape))
